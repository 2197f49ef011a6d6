//! `librosa.cqt`: from the top octave down, each is a matrix on an STFT, and the rate is halved between them.

use std::ops::Range;

use super::{Cqt, Norm, Stft, Window, WindowName, music::lower_tuned};
use crate::{
    error::{Result, ensure},
    limits,
    signal::{
        dsp::{Branches, Length, Reframe, Stage, design::wavelets::Wavelets, music::Scale},
        recipe::{Lowering, lowering::size},
    },
};

/// The note C1.
const LOWEST_HERTZ: f64 = 32.703_195_662_574_83;

/// The rate at which an octave is computed.
#[derive(Clone, Copy)]
struct Rate {
    /// How often the audio's rate has been halved.
    halvings: u32,
    hop: usize,
}

struct Design<'a> {
    call: &'a Cqt,
    /// The centre of each bin, as a fraction of the audio's rate.
    centres: Vec<f64>,
    wavelets: Wavelets<'a>,
}

impl Cqt {
    pub(super) fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        lowering.shape.need_samples()?;
        size("hop_length", self.hop_length, limits::HOP)?;
        size("n_bins", self.n_bins, limits::BANDS)?;
        let steps_per_octave = size("bins_per_octave", self.bins_per_octave, limits::BANDS)?;
        let are_positive = self.sr > 0.0 && self.filter_scale > 0.0 && self.fmin.is_none_or(|fmin| fmin > 0.0);
        ensure!(are_positive, "sr, fmin and filter_scale must be positive");
        ensure!((0.0..1.0).contains(&self.sparsity), "sparsity must be from 0 to below 1");
        ensure!(
            !matches!(self.window, Window::Values(_)),
            "window cannot be numbers, since each filter has its length"
        );
        let (call, scale) = (self.clone(), Scale { sample_rate: self.sr, steps_per_octave });
        let spectra = vec![Stft::new().stage()?, Stage::Abs];
        lower_tuned(lowering, self.tuning, (spectra, scale), move |tuning| call.stages(tuning))
    }

    fn stages(&self, tuning: f64) -> Result<Vec<Stage>> {
        let steps = self.bins_per_octave as f64;
        let lowest = self.fmin.unwrap_or(LOWEST_HERTZ) / self.sr;
        let centres: Vec<_> = (0..self.n_bins).map(|bin| lowest * libm::exp2((bin as f64 + tuning) / steps)).collect();
        let two_steps = libm::exp2(2.0 / steps);
        let quality = self.filter_scale * (two_steps + 1.0) / (two_steps - 1.0);
        let cutoff = centres[self.n_bins - 1] * (1.0 + 0.5 * self.window.bandwidth()? / quality);
        ensure!(
            cutoff <= 0.5,
            "the top bin reaches {:.0} Hz, above half of sr; lower n_bins or fmin",
            cutoff * self.sr
        );

        // Spare octaves above the top bin go first, as far as the hop can still be halved for each later one.
        let spare_octaves = (libm::log2(0.5 / cutoff).ceil() - 2.0).max(0.0) as u32;
        let later_halvings = (self.n_bins.div_ceil(self.bins_per_octave) - 1) as u32;
        let early_halvings = spare_octaves.min(self.hop_length.trailing_zeros().saturating_sub(later_halvings));
        let mut stages = Vec::new();
        if early_halvings > 0 {
            stages.push(Stage::Reframe(Reframe::requiring(1 << early_halvings)));
            stages.push(self.res_type.library().stage(1 << early_halvings, 1, true)?);
        }
        let window = |length: usize| self.window.weights(length);
        let wavelets = Wavelets { quality, norm: self.norm.map(Norm::p), sparsity: self.sparsity, window: &window };
        let design = Design { call: self, centres, wavelets };
        let rate = Rate { halvings: early_halvings, hop: self.hop_length >> early_halvings };
        stages.extend(design.octaves(self.n_bins, rate, &mut 0)?);
        Ok(stages)
    }
}

impl Design<'_> {
    /// The stages that give the lowest `bins` bins. `weights` counts those of all octaves so far.
    fn octaves(&self, mut bins: usize, rate: Rate, weights: &mut usize) -> Result<Vec<Stage>> {
        let mut branches = Vec::new();
        while bins > 0 {
            let octave = bins.saturating_sub(self.call.bins_per_octave)..bins;
            bins = octave.start;
            let stages = self.octave(octave, rate)?;
            *weights += stages.iter().map(Stage::weights).sum::<usize>();
            limits::check("the number of matrix weights", *weights, limits::MATRIX_WEIGHTS)?;
            branches.push(stages);
            if bins > 0 && rate.hop.is_multiple_of(2) {
                let halving = self.call.res_type.library().stage(2, 1, true)?;
                let lower = self.octaves(bins, Rate { halvings: rate.halvings + 1, hop: rate.hop / 2 }, weights)?;
                branches.push([vec![halving], lower].concat());
                break;
            }
        }
        branches.reverse();
        Ok(match branches.len() {
            1 => branches.remove(0),
            _ => vec![Stage::Branches(Branches { branches, length: Length::Shortest })],
        })
    }

    fn octave(&self, bins: Range<usize>, Rate { halvings, hop }: Rate) -> Result<Vec<Stage>> {
        let slowing = libm::exp2(f64::from(halvings));
        let centres = &self.centres[bins];
        // librosa's factors for each halving and for the filters add up to these, wherever the halving was done.
        let gain = |filter: usize| match self.call.scale {
            true => slowing / (self.wavelets.quality / centres[filter]).sqrt(),
            false => slowing,
        };
        let (n_fft, matrix) = self.wavelets.octave(centres.iter().map(|centre| centre * slowing).collect(), &gain)?;
        let stft = Stft::new().n_fft(n_fft).hop_length(hop).pad_mode(self.call.pad_mode);
        Ok(vec![stft.window(Window::Periodic(WindowName::Boxcar)).stage()?, Stage::ComplexMatrix(matrix)])
    }
}
