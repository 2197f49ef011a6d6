//! The loudness and the zero crossings of a frame.

use crate::{
    signal::dsp::{music::Level, steps::framed::Measure},
    simd::{dispatch, sums::dot},
};

impl Measure for Level {
    type Memory = ();

    fn memory(&self) {}

    fn measure(&self, frame: &[f32], _: bool, out: &mut [f32], _: &mut ()) {
        let length = frame.len() as f32;
        out[0] = match *self {
            Self::RootMeanSquare => (dispatch!(simd => dot(simd, frame, frame)) / length).sqrt(),
            Self::ZeroCrossings { threshold, zero_is_positive, counts_first } => {
                let count = dispatch!(_simd => crossings(frame, threshold, zero_is_positive));
                count.map_or(f32::NAN, |count| (count + u32::from(counts_first)) as f32 / length)
            }
        };
    }
}

/// `None` if the frame holds a NaN.
#[inline(always)]
fn crossings(frame: &[f32], threshold: f32, zero_is_positive: bool) -> Option<u32> {
    let (mut count, mut spoiled) = (0u32, frame[0].is_nan());
    for (&before, &after) in frame.iter().zip(&frame[1..]) {
        let crosses_below = (before < -threshold) != (after < -threshold);
        let crosses_above = (before > threshold) != (after > threshold);
        count = count.wrapping_add(u32::from(crosses_below | (crosses_above & !zero_is_positive)));
        spoiled |= after.is_nan();
    }
    (!spoiled).then_some(count)
}
