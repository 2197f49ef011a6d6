//! torchaudio 2.11. Its Kaldi-compatible calls are in [`kaldi`](super::kaldi).

mod values;

pub use values::{
    DctNorm, MelNorm, MelScale, Normalized, PadMode, ResamplingMethod, SpectrumType, Window, WindowOptions,
};

use crate::{
    error::{Result, ensure},
    limits,
    signal::{
        dsp::{
            self, ClipStage, Deltas, Framing, Map, Resize, SlidingCmn, Stage, Stft,
            design::{
                dct::{Scaling, dct},
                mel::{self, equalize_areas, triangles},
                window::{LARGEST_BETA, centred},
            },
        },
        recipe::{Lowering, calls, lowering::size, slips::Slips},
    },
};

calls! {
    /// With `power` at `None`, the spectrum is complex.
    Spectrogram = "torchaudio.transforms.Spectrogram" {
        optional {
            n_fft: usize = 400,
            pad: usize = 0,
            window_fn: Window = Window::Hann => Slips::Any,
            normalized: Normalized = Normalized::No => Slips::Any,
            center: bool = true => Slips::Any,
            pad_mode: PadMode = PadMode::Reflect => Slips::Any,
            onesided: bool = true,
        }
        nullable {
            win_length: usize = None,
            hop_length: usize = None,
            power: f64 = Some(2.0) => Slips::POWERS,
            wkwargs: WindowOptions = None,
        }
        restricted { "return_complex": [] "", }
    }
    MelSpectrogram = "torchaudio.transforms.MelSpectrogram" {
        optional {
            sample_rate: u32 = 16000 => Slips::SampleRate,
            n_fft: usize = 400,
            f_min: f64 = 0.0 => Slips::LowEdge,
            pad: usize = 0,
            n_mels: usize = 128,
            window_fn: Window = Window::Hann => Slips::Any,
            power: f64 = 2.0 => Slips::POWERS,
            normalized: Normalized = Normalized::No => Slips::Any,
            center: bool = true => Slips::Any,
            pad_mode: PadMode = PadMode::Reflect => Slips::Any,
            mel_scale: MelScale = MelScale::Htk => Slips::Any,
        }
        nullable {
            win_length: usize = None,
            hop_length: usize = None,
            f_max: f64 = None => Slips::HighEdge,
            wkwargs: WindowOptions = None,
            norm: MelNorm = None => Slips::Any,
        }
        restricted { "onesided": [] "", }
    }
    AmplitudeToDb = "torchaudio.transforms.AmplitudeToDB" {
        optional { stype: SpectrumType = SpectrumType::Power => Slips::Any, }
        nullable { top_db: f64 = None => Slips::RANGES, }
    }
    /// The `sample_rate` of `melkwargs` is this call's own.
    Mfcc = "torchaudio.transforms.MFCC" {
        optional {
            sample_rate: u32 = 16000 => Slips::SampleRate,
            n_mfcc: usize = 40,
            log_mels: bool = false => Slips::Any,
        }
        nullable {
            norm: DctNorm = Some(DctNorm::Ortho) => Slips::Any,
            melkwargs: MelSpectrogram = None,
        }
        restricted { "dct_type": [2] "torchaudio has no other", }
    }
    ComputeDeltas = "torchaudio.functional.compute_deltas" {
        optional {
            win_length: usize = 5 => Slips::Numbers(&[3.0, 9.0]),
            mode: PadMode = PadMode::Replicate => Slips::Any,
        }
    }
    Resample = "torchaudio.functional.resample" {
        required {
            orig_freq: u32,
            new_freq: u32,
        }
        optional {
            lowpass_filter_width: usize = 6 => Slips::Numbers(&[16.0, 64.0]),
            rolloff: f64 = 0.99,
            resampling_method: ResamplingMethod = ResamplingMethod::Hann => Slips::Any,
        }
        nullable { beta: f64 = None, }
    }
    SlidingWindowCmn = "torchaudio.functional.sliding_window_cmn" {
        optional {
            cmn_window: usize = 600 => Slips::Numbers(&[300.0]),
            min_cmn_window: usize = 100,
            center: bool = false => Slips::Any,
            norm_vars: bool = false => Slips::Any,
        }
    }
}

impl Spectrogram {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        lowering.shape.need_samples()?;
        let length = size("n_fft", self.n_fft, limits::FFT_LENGTH)?;
        let window_length = size("win_length", self.win_length.unwrap_or(length), limits::FFT_LENGTH)?;
        ensure!(window_length <= length, "win_length {window_length} is above n_fft {length}");
        let hop = size("hop_length", self.hop_length.unwrap_or(window_length / 2), limits::HOP)?;
        let mut window = centred(&self.window_fn.weights(window_length, self.wkwargs.as_ref())?, length);
        let energy = match self.normalized {
            Normalized::No => 1.0,
            Normalized::Window => window.iter().map(|weight| f64::from(*weight).powi(2)).sum(),
            Normalized::FrameLength => length as f64,
        };
        ensure!(energy > 0.0, "the window is all zeros, so it cannot be normalized");
        window.iter_mut().for_each(|weight| *weight = (f64::from(*weight) / energy.sqrt()) as f32);
        if self.pad > 0 {
            lowering.push(Stage::Resize(Resize { margin: self.pad, shortest: 0, longest: None, fill: 0.0 }))?;
        }
        let uncentred = Framing { min_samples: length, ..Framing::unpadded(length, hop) };
        let framing = if self.center { self.pad_mode.framing(length, hop) } else { uncentred };
        lowering.push(Stage::Stft(Stft { framing, window, fft_length: length }))?;
        self.power.map_or(Ok(()), |power| lowering.magnitude(power))?;
        if !self.onesided {
            lowering.push(Stage::Select((0..length).map(|bin| bin.min(length - bin)).collect()))?;
            if self.power.is_none() {
                lowering.push(Stage::Conjugate(length / 2 + 1))?;
            }
        }
        Ok(())
    }
}

/// `torch.linspace`, with its `f32` rounding: each half is counted from its own end.
fn linspace(start: f64, stop: f64, count: usize) -> impl Iterator<Item = f32> {
    let (start, stop) = (start as f32, stop as f32);
    let step = f64::from((stop - start) / (count.max(2) - 1) as f32);
    (0..count).map(move |index| match index < (count / 2).max(1) {
        true => (f64::from(start) + step * index as f64) as f32,
        false => (f64::from(stop) - step * (count - 1 - index) as f64) as f32,
    })
}

impl MelScale {
    /// With torchaudio's `f32` rounding, which shows in the weights of narrow bands.
    fn hertz(self, mel: f32) -> f32 {
        match self {
            Self::Htk => 700.0 * (libm::pow(10.0, (mel / 2595.0).into()) as f32 - 1.0),
            Self::Slaney if mel < 15.0 => 200.0 / 3.0 * mel,
            Self::Slaney => 1000.0 * libm::exp(f64::from((libm::log(6.4) / 27.0) as f32 * (mel - 15.0))) as f32,
        }
    }
}

impl MelSpectrogram {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let Self { n_fft, pad, window_fn, normalized, center, pad_mode, win_length, hop_length, f_min, .. } = *self;
        let (power, wkwargs, onesided) = (Some(self.power), self.wkwargs.clone(), true);
        Spectrogram {
            n_fft,
            pad,
            window_fn,
            normalized,
            center,
            pad_mode,
            onesided,
            win_length,
            hop_length,
            power,
            wkwargs,
        }
        .lower(lowering)?;
        let nyquist = (size("sample_rate", self.sample_rate as usize, limits::SAMPLE_RATE)? / 2) as f64;
        let f_max = self.f_max.unwrap_or(nyquist);
        ensure!(0.0 <= f_min && f_min < f_max, "f_min must be from 0 to below f_max, which is {f_max}");
        let scale = if self.mel_scale == MelScale::Htk { mel::MelScale::Htk } else { mel::MelScale::Slaney };
        let mels = linspace(scale.mel(f_min), scale.mel(f_max), size("n_mels", self.n_mels, limits::BANDS)? + 2);
        let corners: Vec<f64> = mels.map(|mel| self.mel_scale.hertz(mel).into()).collect();
        let hertz: Vec<_> = linspace(0.0, nyquist, lowering.shape.bins).map(f64::from).collect();
        let mut bank = triangles(&hertz, &corners)?;
        if self.norm.is_some() {
            equalize_areas(&mut bank, &corners);
        }
        lowering.matrix(bank)
    }
}

impl AmplitudeToDb {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        self.lower_advising(lowering, "leave \"top_db\" out")
    }

    fn lower_advising(&self, lowering: &mut Lowering, advice: &'static str) -> Result<()> {
        ensure!(self.top_db.is_none_or(|range| range >= 0.0), "top_db must not be negative");
        lowering.log10(1e-10, if self.stype == SpectrumType::Power { 10.0 } else { 20.0 })?;
        self.top_db
            .map_or(Ok(()), |range| lowering.push_advising(Stage::Clip(ClipStage::LimitRange(range as f32)), advice))
    }
}

impl Mfcc {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let mel = self.melkwargs.clone().unwrap_or_else(MelSpectrogram::new);
        let is_own = [self.sample_rate, MelSpectrogram::new().sample_rate].contains(&mel.sample_rate);
        ensure!(is_own, "melkwargs: sample_rate belongs to the MFCC call itself");
        let (bands, wanted) = (mel.n_mels, size("n_mfcc", self.n_mfcc, limits::BANDS)?);
        mel.sample_rate(self.sample_rate).lower(lowering)?;
        ensure!(wanted <= bands, "n_mfcc {wanted} is above n_mels {bands}");
        if self.log_mels {
            lowering.map(Map::Offset(1e-6))?;
            lowering.map(Map::Ln)?;
        } else {
            AmplitudeToDb::new().top_db(80.0).lower_advising(lowering, "train with \"log_mels\": true")?;
        }
        lowering.matrix(dct(2, bands, wanted, if self.norm.is_some() { Scaling::Orthonormal } else { Scaling::None })?)
    }
}

impl ComputeDeltas {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        ensure!(self.win_length >= 3, "win_length must be at least 3");
        let reach = (size("win_length", self.win_length, limits::DELTA_WIDTH)? - 1) / 2;
        let Framing { padding, min_samples, .. } = self.mode.framing(2 * reach + 1, 1);
        lowering.push(Stage::Deltas(Deltas::slope(reach, padding, min_samples)))
    }
}

impl Resample {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        size("orig_freq", self.orig_freq as usize, limits::SAMPLE_RATE)?;
        size("new_freq", self.new_freq as usize, limits::SAMPLE_RATE)?;
        let crossings = size("lowpass_filter_width", self.lowpass_filter_width, limits::RESAMPLING_TAPS)?;
        ensure!(self.rolloff > 0.0, "rolloff must be positive");
        let beta = self.beta.unwrap_or(14.769656459379492);
        ensure!(beta.abs() <= LARGEST_BETA, "beta must be at most {LARGEST_BETA}");
        if self.orig_freq == self.new_freq {
            return Ok(());
        }
        lowering.push(Stage::Resample(dsp::Resample {
            from: self.orig_freq,
            to: self.new_freq,
            rolloff: self.rolloff,
            crossings,
            beta: (self.resampling_method == ResamplingMethod::Kaiser).then_some(beta),
            single_precision: true,
        }))
    }
}

impl SlidingWindowCmn {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        lowering.shape.need_frames()?;
        let window = size("cmn_window", self.cmn_window, limits::CONTEXT_VALUES)?;
        limits::check("min_cmn_window", self.min_cmn_window, limits::CONTEXT_VALUES)?;
        let Self { center, norm_vars, min_cmn_window: min_window, .. } = *self;
        lowering.push(Stage::SlidingCmn(SlidingCmn { window, min_window, center, norm_vars }))
    }
}
