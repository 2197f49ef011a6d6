//! The types of PCM samples.

use crate::simd::dispatch;

/// A type of mono PCM sample: `f32` in [-1, 1), or `i16`, which is divided by 32768.
pub trait Sample: Copy + Send + Sync + sealed::Convert + 'static {}

impl Sample for f32 {}
impl Sample for i16 {}

pub(crate) mod sealed {
    pub trait Convert: Sized {
        fn convert(samples: &[Self], out: &mut [f32]);

        /// The samples themselves, if they need no conversion.
        fn as_floats(_samples: &[Self]) -> Option<&[f32]> {
            None
        }
    }
}

impl sealed::Convert for f32 {
    #[inline]
    fn convert(samples: &[f32], out: &mut [f32]) {
        out.copy_from_slice(samples);
    }

    fn as_floats(samples: &[f32]) -> Option<&[f32]> {
        Some(samples)
    }
}

impl sealed::Convert for i16 {
    fn convert(samples: &[i16], out: &mut [f32]) {
        dispatch!(_simd => for (slot, sample) in out.iter_mut().zip(samples) {
            *slot = f32::from(*sample) * (1.0 / 32768.0);
        });
    }
}
