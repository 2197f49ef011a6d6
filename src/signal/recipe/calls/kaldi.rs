//! Kaldi, as `torchaudio.compliance.kaldi` 2.11 computes it.
//!
//! Kaldi reads samples at int16 scale. If the training code did, put `Scale::new(32768.0)` first.

use std::f64::consts::SQRT_2;

use crate::{
    error::{Result, ensure},
    limits,
    signal::{
        dsp::{
            ClipStage, Conditioning, Energy, Framing, Map, Matrix, Padding, Stage, Stft,
            design::{
                dct::{Scaling, dct, lifter},
                mel::{single_precision_mel, triangles},
                window::{Taper, povey},
            },
        },
        recipe::{Lowering, calls, choices, lowering::size, slips::Slips},
    },
};

choices! {
    /// A symmetric window.
    Window {
        Povey = "povey",
        Hamming = "hamming",
        Hanning = "hanning",
        Rectangular = "rectangular",
        Blackman = "blackman",
    }
}

/// Both calls, with the arguments that they share after their own.
macro_rules! kaldi_calls {
    ($($type:ident = $name:literal { $($own:tt)* })*) => {
        calls! {$(
            $type = $name {
                optional {
                    $($own)*
                    num_mel_bins: usize = 23,
                    sample_frequency: f64 = 16000.0 => Slips::SampleRate,
                    frame_length: f64 = 25.0,
                    frame_shift: f64 = 10.0,
                    snip_edges: bool = true => Slips::Any,
                    window_type: Window = Window::Povey => Slips::Any,
                    blackman_coeff: f64 = 0.42,
                    round_to_power_of_two: bool = true => Slips::Any,
                    remove_dc_offset: bool = true => Slips::Any,
                    preemphasis_coefficient: f32 = 0.97 => Slips::Numbers(&[0.0, 0.95]),
                    low_freq: f64 = 20.0 => Slips::LowEdge,
                    high_freq: f64 = 0.0 => Slips::HighEdge,
                    use_energy: bool = false => Slips::Any,
                    raw_energy: bool = true => Slips::Any,
                    energy_floor: f32 = 1.0 => Slips::Numbers(&[0.0]),
                    htk_compat: bool = false => Slips::Any,
                    subtract_mean: bool = false => Slips::Any,
                    min_duration: f64 = 0.0,
                    vtln_warp: f64 = 1.0,
                    vtln_low: f64 = 100.0,
                    vtln_high: f64 = -500.0,
                }
                restricted {
                    "dither": [0] "dither is random noise, so no run can equal another",
                    "channel": [(-1), 0] "the audio is mono",
                }
            }
        )*}
    };
}

kaldi_calls! {
    Fbank = "torchaudio.compliance.kaldi.fbank" {
        use_log_fbank: bool = true => Slips::Any,
        use_power: bool = true => Slips::Any,
    }
    Mfcc = "torchaudio.compliance.kaldi.mfcc" {
        num_ceps: usize = 13,
        cepstral_lifter: f64 = 22.0 => Slips::Numbers(&[0.0]),
    }
}

impl Fbank {
    pub(super) fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        self.lower_bands(lowering)?;
        let bands = self.num_mel_bins;
        if self.use_energy {
            lowering.push(Stage::AppendEnergy)?;
            if !self.htk_compat {
                lowering.push(Stage::Select([bands].into_iter().chain(0..bands).collect()))?;
            }
        }
        self.lower_mean(lowering)
    }

    fn lower_mean(&self, lowering: &mut Lowering) -> Result<()> {
        if !self.subtract_mean {
            return Ok(());
        }
        lowering.push_advising(
            Stage::Clip(ClipStage::SubtractBinMeans),
            "use sliding_window_cmn in place of \"subtract_mean\"",
        )
    }

    fn lower_bands(&self, lowering: &mut Lowering) -> Result<()> {
        ensure!(self.sample_frequency > 0.0, "sample_frequency must be positive");
        let samples = |milliseconds: f64| (self.sample_frequency * milliseconds * 0.001) as usize;
        let length = size("frame_length in samples", samples(self.frame_length), limits::FFT_LENGTH)?;
        let hop = size("frame_shift in samples", samples(self.frame_shift), limits::HOP)?;
        let fft_length = if self.round_to_power_of_two { length.next_power_of_two() } else { length };
        ensure!(fft_length.is_multiple_of(2), "frame_length gives an FFT of odd length {fft_length}");
        let preemphasis = self.preemphasis_coefficient;
        ensure!((0.0..=1.0).contains(&preemphasis), "preemphasis_coefficient must be from 0 to 1");
        ensure!(self.energy_floor >= 0.0, "energy_floor must not be negative");

        let mut framing = Framing { min_samples: length, ..Framing::unpadded(length, hop) };
        if !self.snip_edges {
            // Each frame is centred on the middle of its hop, and there is one for each hop that is half full.
            let (length, hop) = (length as isize, hop as isize);
            let before = length / 2 - hop / 2;
            framing =
                Framing { before, after: length - before - hop + hop / 2, padding: Padding::Symmetric, ..framing };
        }
        let conditioning = Conditioning {
            remove_mean: self.remove_dc_offset,
            preemphasis,
            energy: self
                .use_energy
                .then_some(Energy { raw: self.raw_energy, floor: self.energy_floor.max(f32::EPSILON) }),
            skip_below: (self.min_duration * self.sample_frequency).ceil() as usize,
        };
        limits::check("min_duration in samples", conditioning.skip_below, limits::CONTEXT_VALUES)?;
        lowering
            .push(Stage::ConditionedStft(Stft { framing, window: self.window(length), fft_length }, conditioning))?;
        lowering.magnitude(if self.use_power { 2.0 } else { 1.0 })?;
        lowering.matrix(self.filter_bank(fft_length)?)?;
        if self.use_log_fbank {
            lowering.map(Map::AtLeast(f32::EPSILON))?;
            lowering.map(Map::Ln)?;
        }
        Ok(())
    }

    fn window(&self, length: usize) -> Vec<f32> {
        let weights = |taper: Taper| taper.weights(length, false);
        match self.window_type {
            Window::Povey => povey(length),
            Window::Hamming => weights(Taper::HAMMING),
            Window::Hanning => weights(Taper::HANN),
            Window::Rectangular => weights(Taper::RECTANGLE),
            Window::Blackman => weights(Taper::Cosines(&[self.blackman_coeff, 0.5, 0.5 - self.blackman_coeff])),
        }
    }

    fn filter_bank(&self, fft_length: usize) -> Result<Matrix> {
        let (bands, nyquist) = (size("num_mel_bins", self.num_mel_bins, limits::BANDS)?, self.sample_frequency / 2.0);
        let (low, high) =
            (self.low_freq, if self.high_freq <= 0.0 { self.high_freq + nyquist } else { self.high_freq });
        ensure!(bands > 3, "num_mel_bins must be at least 4");
        ensure!(0.0 <= low && low < high, "low_freq must be from 0 to below high_freq, which is {high}");
        ensure!(high <= nyquist, "high_freq {high} is above half the sample_frequency");
        let mel = |hertz: f64| 1127.0 * libm::log(1.0 + hertz / 700.0);
        let spacing = ((mel(high) - mel(low)) / (bands + 1) as f64) as f32;
        let mut corners: Vec<f32> = (0..bands + 2).map(|corner| mel(low) as f32 + corner as f32 * spacing).collect();
        if self.vtln_warp != 1.0 {
            let warp = self.vocal_tract_warp(low, high)?;
            for corner in &mut corners {
                *corner = single_precision_mel(warp(700.0 * (libm::exp(f64::from(*corner / 1127.0)) as f32 - 1.0)));
            }
        }
        let hertz_per_bin = (self.sample_frequency / fft_length as f64) as f32;
        let places = (0..fft_length / 2).map(|bin| single_precision_mel(hertz_per_bin * bin as f32).into());
        // The Nyquist bin has no weight.
        let places: Vec<f64> = places.chain([-1.0]).collect();
        triangles(&places, &corners.into_iter().map(f64::from).collect::<Vec<_>>())
    }

    /// Scales the middle frequencies, and joins them to the fixed limits with straight lines.
    fn vocal_tract_warp(&self, low: f64, high: f64) -> Result<impl Fn(f32) -> f32> {
        let factor = self.vtln_warp;
        let upper = if self.vtln_high < 0.0 { self.vtln_high + self.sample_frequency / 2.0 } else { self.vtln_high };
        ensure!(factor > 0.0, "vtln_warp must be positive");
        let ordered = low < self.vtln_low && self.vtln_low < upper && upper < high;
        ensure!(ordered, "low_freq, vtln_low, vtln_high and high_freq must rise in that order");
        let (lower, upper) = (self.vtln_low * factor.max(1.0), upper * factor.min(1.0));
        let line = |limit: f64, knee: f64| (limit as f32, ((knee / factor - limit) / (knee - limit)) as f32);
        let (below, above) = (line(low, lower), line(high, upper));
        Ok(move |hertz: f32| match hertz {
            _ if hertz < below.0 || hertz > above.0 => hertz,
            _ if hertz < lower as f32 => below.0 + below.1 * (hertz - below.0),
            _ if hertz < upper as f32 => factor.recip() as f32 * hertz,
            _ => above.0 + above.1 * (hertz - above.0),
        })
    }
}

impl Mfcc {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        macro_rules! fbank_with {
            ($($shared:ident)*) => { Fbank { use_log_fbank: true, use_power: true, $($shared: self.$shared),* } };
        }
        let fbank = fbank_with!(num_mel_bins sample_frequency frame_length frame_shift snip_edges window_type
            blackman_coeff round_to_power_of_two remove_dc_offset preemphasis_coefficient low_freq high_freq use_energy
            raw_energy energy_floor htk_compat subtract_mean min_duration vtln_warp vtln_low vtln_high);
        fbank.lower_bands(lowering)?;
        let (bands, count) = (self.num_mel_bins, size("num_ceps", self.num_ceps, limits::BANDS)?);
        ensure!(count <= bands, "num_ceps {count} is above num_mel_bins {bands}");
        let mut matrix = dct(2, bands, count, Scaling::Orthonormal)?;
        let first_scale = if self.htk_compat { SQRT_2 } else { 1.0 };
        matrix.scale_outputs(
            |coefficient| if coefficient == 0 { first_scale } else { lifter(self.cepstral_lifter, coefficient) },
        );
        lowering.matrix(matrix)?;
        // The energy stands in for the first coefficient, and HTK keeps that last.
        let mut order: Vec<_> = (0..count).collect();
        if self.use_energy {
            lowering.push(Stage::AppendEnergy)?;
            order[0] = count;
        }
        order.rotate_left(self.htk_compat.into());
        if self.use_energy || self.htk_compat {
            lowering.push(Stage::Select(order))?;
        }
        fbank.lower_mean(lowering)
    }
}
