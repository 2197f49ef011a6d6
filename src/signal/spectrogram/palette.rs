//! Features as pixels.

use super::Spectrogram;
use crate::{
    error::{Result, ensure},
    signal::dsp::FeatureKind,
};

/// Decibels shown below the loudest value.
const DECIBEL_RANGE: f32 = 80.0;
/// For NaN.
const GREY: u32 = 0xff96_9696;

/// The colours of the `melwright` command's pictures: magma, from black at one level to pale yellow at another.
///
/// Levels are decibels where the spectrogram has a [`decibel_factor`](Spectrogram::decibel_factor), and else the
/// values themselves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Palette {
    low: f32,
    high: f32,
}

impl Palette {
    /// A fixed scale, as a live picture needs. Levels beyond its ends get the colours of the ends.
    pub fn new(low: f32, high: f32) -> Result<Self> {
        ensure!(low < high && low.is_finite() && high.is_finite(), "a palette cannot run from {low} to {high}");
        Ok(Self { low, high })
    }

    /// The level that is black.
    pub fn low(self) -> f32 {
        self.low
    }

    /// The level that is brightest.
    pub fn high(self) -> f32 {
        self.high
    }

    /// A level's colour as `0xAARRGGBB`, opaque. NaN is grey.
    pub fn colour(self, level: f32) -> u32 {
        let share = (f64::from(level) - f64::from(self.low)) / (f64::from(self.high) - f64::from(self.low));
        if share.is_nan() {
            return GREY;
        }
        let [red, green, blue] = colorous::MAGMA.eval_continuous(share.clamp(0.0, 1.0)).into_array();
        u32::from_be_bytes([0xff, red, green, blue])
    }
}

impl Spectrogram {
    /// The scale that the command draws these frames with: from their least finite level to their largest, but over
    /// no more than 80 dB.
    pub fn palette_for(&self, values: &[f32]) -> Result<Palette> {
        let finite = self.levels(values)?.filter(|level| level.is_finite());
        let ends = finite.map(|level| (level, level)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (least, high) = ends.unwrap_or_default();
        let low = if self.decibel_factor().is_some() { least.max(high - DECIBEL_RANGE) } else { least };
        // Equal levels are all black.
        Ok(Palette { low, high: if high > low { high } else { (low + 1.0).max(low.next_up()) } })
    }

    /// Draws frames of this spectrogram to the start of `out`, and returns how many. It does not allocate.
    ///
    /// The picture is a column wide for each frame, and a row high for each bin, with the highest bin on top. Its
    /// pixels are `0xAARRGGBB`, row after row, as Android's `Bitmap.setPixels` takes them.
    ///
    /// ```
    /// let spectrogram = melwright::Spectrogram::new(&melwright::Recipe::preset("yamnet")?)?;
    /// let features = spectrogram.compute(&[0i16; 16_000])?;
    /// let mut pixels = vec![0; features.frames() * features.bins()];
    /// spectrogram.paint(features.values(), spectrogram.palette_for(features.values())?, &mut pixels)?;
    /// # Ok::<(), melwright::Error>(())
    /// ```
    pub fn paint(&self, values: &[f32], palette: Palette, out: &mut [u32]) -> Result<usize> {
        let (mut levels, bins, frames) = (self.levels(values)?, self.bins(), values.len() / self.values_per_frame());
        let (given, needed) = (out.len(), frames * bins);
        ensure!(given >= needed, "the output holds {given} pixels, but {frames} frames of {bins} bins need {needed}");
        for frame in 0..frames {
            for (row, level) in (0..bins).rev().zip(&mut levels) {
                out[row * frames + frame] = palette.colour(level);
            }
        }
        Ok(frames)
    }

    /// One for each bin of each frame.
    fn levels<'a>(&self, values: &'a [f32]) -> Result<impl Iterator<Item = f32> + use<'a>> {
        ensure!(self.kind() != FeatureKind::Samples, "the recipe makes no frames, so there is no spectrogram to draw");
        let (width, factor) = (self.values_per_frame(), self.decibel_factor());
        ensure!(values.len().is_multiple_of(width), "{} values are no whole number of frames of {width}", values.len());
        Ok(values.chunks_exact(width / self.bins()).map(move |bin| {
            let value = if let [real, imaginary] = bin { real.hypot(*imaginary) } else { bin[0] };
            factor.map_or(value, |factor| factor * value.abs().clamp(1e-30, f32::MAX).log10())
        }))
    }
}
