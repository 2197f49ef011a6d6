//! librosa 0.11.

mod constant_q;
mod music;
mod values;
mod window;

pub(super) use music::CALLS as MUSIC;
pub use music::{
    ChromaStft, Cqt, Rms, SpectralBandwidth, SpectralCentroid, SpectralContrast, SpectralFlatness, SpectralRolloff,
    Yin, ZeroCrossingRate,
};
pub use values::{DctNorm, DeltaMode, MelNorm, Norm, PadMode, Reference, ResType};
pub use window::{Window, WindowName};

use crate::{
    error::{Result, ensure},
    limits,
    signal::{
        dsp::{
            self, ClipStage, Deltas, FeatureKind, Framing, Map, Padding, Stage,
            design::{
                dct::{Scaling, dct, lifter},
                mel::{MelScale, triangles},
                savitzky_golay::derivative_taps,
                window::centred,
            },
        },
        recipe::{Lowering, calls, lowering::size, slips::Slips},
    },
};

calls! {
    Stft = "librosa.stft" {
        optional {
            n_fft: usize = 2048,
            window: Window = Window::Periodic(WindowName::Hann) => Slips::Any,
            center: bool = true => Slips::Any,
            pad_mode: PadMode = PadMode::Constant => Slips::Any,
        }
        nullable {
            hop_length: usize = None,
            win_length: usize = None,
        }
        restricted { "dtype": [null, "complex64"] "features are complex64", }
    }
    /// After another step has made frames, they are its `S`, and only the mel arguments and `n_fft` count.
    Melspectrogram = "librosa.feature.melspectrogram" {
        optional {
            sr: f64 = 22050.0 => Slips::SampleRate,
            n_fft: usize = 2048,
            window: Window = Window::Periodic(WindowName::Hann) => Slips::Any,
            center: bool = true => Slips::Any,
            pad_mode: PadMode = PadMode::Constant => Slips::Any,
            power: f64 = 2.0 => Slips::POWERS,
            n_mels: usize = 128,
            fmin: f64 = 0.0 => Slips::LowEdge,
            htk: bool = false => Slips::Any,
        }
        nullable {
            hop_length: usize = Some(512),
            win_length: usize = None,
            fmax: f64 = None => Slips::HighEdge,
            norm: MelNorm = Some(MelNorm::Slaney) => Slips::Any,
        }
        restricted { "dtype": ["float32"] "features are float32", }
    }
    /// After another step has made frames, they are its `S`, and only the DCT's arguments count.
    Mfcc = "librosa.feature.mfcc" {
        optional {
            sr: f64 = 22050.0 => Slips::SampleRate,
            n_mfcc: usize = 20,
            dct_type: usize = 2 => Slips::Numbers(&[1.0, 3.0]),
            lifter: f64 = 0.0 => Slips::Numbers(&[22.0]),
            n_fft: usize = 2048,
            window: Window = Window::Periodic(WindowName::Hann) => Slips::Any,
            center: bool = true => Slips::Any,
            pad_mode: PadMode = PadMode::Constant => Slips::Any,
            power: f64 = 2.0 => Slips::POWERS,
            n_mels: usize = 128,
            fmin: f64 = 0.0 => Slips::LowEdge,
            htk: bool = false => Slips::Any,
        }
        nullable {
            norm: DctNorm = Some(DctNorm::Ortho) => Slips::Any,
            mel_norm: MelNorm = Some(MelNorm::Slaney) => Slips::Any,
            hop_length: usize = Some(512),
            win_length: usize = None,
            fmax: f64 = None => Slips::HighEdge,
        }
        restricted { "dtype": ["float32"] "features are float32", }
    }
    /// `polyorder`, `delta` and `cval` go to `scipy.signal.savgol_filter`.
    Delta = "librosa.feature.delta" {
        optional {
            width: usize = 9 => Slips::Numbers(&[3.0, 5.0]),
            order: usize = 1,
            mode: DeltaMode = DeltaMode::Interp => Slips::Any,
            delta: f64 = 1.0,
            cval: f32 = 0.0,
        }
        nullable { polyorder: usize = None, }
        restricted { "axis": [(-1), 1] "deltas run along time", }
    }
    PowerToDb = "librosa.power_to_db" {
        optional {
            reference: Reference = Reference::Value(1.0) => Slips::Any,
            amin: f64 = 1e-10 => Slips::GUARDS,
        }
        nullable { top_db: f64 = Some(80.0) => Slips::RANGES, }
    }
    AmplitudeToDb = "librosa.amplitude_to_db" {
        optional {
            reference: Reference = Reference::Value(1.0) => Slips::Any,
            amin: f64 = 1e-5 => Slips::GUARDS,
        }
        nullable { top_db: f64 = Some(80.0) => Slips::RANGES, }
    }
    /// `zi` is `[[number]]`, or has one such row for each bin.
    Pcen = "librosa.pcen" {
        optional {
            sr: f64 = 22050.0 => Slips::SampleRate,
            hop_length: usize = 512,
            gain: f32 = 0.98,
            bias: f32 = 2.0,
            power: f32 = 0.5,
            time_constant: f64 = 0.4,
            eps: f32 = 1e-6,
            max_size: usize = 1,
        }
        nullable {
            b: f64 = None,
            zi: Vec<Vec<f64>> = None,
        }
        restricted {
            "axis": [(-1), 1] "PCEN runs along time",
            "max_axis": [null, 0, (-2)] "the maximum runs along frequency",
            "ref": [null] "a recipe has no second spectrogram",
            "return_zf": [false] "a stream keeps the state itself",
        }
    }
    Preemphasis = "librosa.effects.preemphasis" {
        optional { coef: f32 = 0.97 => Slips::Numbers(&[0.95, 0.98]), }
        nullable { zi: super::plain::PerBin = None, }
        restricted { "return_zf": [false] "a stream keeps the state itself", }
    }
    Resample = "librosa.resample" {
        required {
            orig_sr: u32 => Slips::SampleRate,
            target_sr: u32,
        }
        optional {
            res_type: ResType = ResType::SoxrHq => Slips::Any,
            fix: bool = true => Slips::Any,
            scale: bool = false => Slips::Any,
        }
        restricted { "axis": [(-1), 0] "the audio is mono", }
    }
}

impl Stft {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        lowering.push(self.stage()?)
    }

    /// The magnitudes to a `power`, unless the frames are made already. Gives the FFT length that librosa takes them for.
    fn lower_spectrum(&self, lowering: &mut Lowering, power: f64) -> Result<usize> {
        if lowering.shape.kind == FeatureKind::Samples {
            self.lower(lowering)?;
            lowering.magnitude(power)?;
        }
        let bins = lowering.shape.bins;
        Ok(if self.n_fft / 2 + 1 == bins { self.n_fft } else { 2 * (bins - 1) })
    }

    fn stage(&self) -> Result<Stage> {
        let length = size("n_fft", self.n_fft, limits::FFT_LENGTH)?;
        let window_length = size("win_length", self.win_length.unwrap_or(length), limits::FFT_LENGTH)?;
        ensure!(window_length <= length, "win_length {window_length} is above n_fft {length}");
        let hop = size("hop_length", self.hop_length.unwrap_or(window_length / 4), limits::HOP)?;
        let framing = framing(length, hop, self.center, self.pad_mode.padding());
        let window = centred(&self.window.weights(window_length)?, length);
        Ok(Stage::Stft(dsp::Stft { framing, window, fft_length: length }))
    }
}

fn framing(length: usize, hop: usize, center: bool, padding: Padding) -> Framing {
    match Framing::centred(length, hop, padding) {
        // Half of an odd length on each side does not fill a frame.
        centred if center => Framing { min_samples: centred.min_samples.max(length % 2), ..centred },
        _ => Framing { min_samples: length, ..Framing::unpadded(length, hop) },
    }
}

/// Rounded as numpy's `rfftfreq` is: a norm of 0 counts a weight of 1e-16 like any other, and a band's edge may be a bin.
pub(super) fn fft_frequencies(sr: f64, fft_length: usize) -> Vec<f64> {
    let spacing = (fft_length.max(1) as f64 * sr.recip()).recip();
    (0..=fft_length / 2).map(|bin| bin as f64 * spacing).collect()
}

impl Melspectrogram {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let Self { n_fft, center, pad_mode, hop_length, win_length, sr, fmin, .. } = *self;
        let stft = Stft { n_fft, window: self.window.clone(), center, pad_mode, hop_length, win_length };
        let fft_length = stft.lower_spectrum(lowering, self.power)?;
        let fmax = self.fmax.unwrap_or(sr / 2.0);
        ensure!(sr > 0.0, "sr must be positive");
        ensure!(0.0 <= fmin && fmin < fmax, "fmin must be from 0 to below fmax, which is {fmax}");
        let scale = if self.htk { MelScale::Htk } else { MelScale::Slaney };
        let corners = scale.corners(fmin, fmax, size("n_mels", self.n_mels, limits::BANDS)?);
        let mut bank = triangles(&fft_frequencies(sr, fft_length), &corners)?;
        if let Some(norm) = self.norm {
            norm.apply(&mut bank, &corners);
        }
        lowering.matrix(bank)
    }
}

impl Mfcc {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        if lowering.shape.kind == FeatureKind::Samples {
            let Self { sr, n_fft, center, pad_mode, power, n_mels, fmin, htk, hop_length, win_length, fmax, .. } =
                *self;
            let (window, norm) = (self.window.clone(), self.mel_norm);
            Melspectrogram {
                sr,
                n_fft,
                window,
                center,
                pad_mode,
                power,
                n_mels,
                fmin,
                htk,
                hop_length,
                win_length,
                fmax,
                norm,
            }
            .lower(lowering)?;
            lowering.log10(1e-10, 10.0)?;
            let advice = "put melspectrogram, and power_to_db with \"top_db\": null, before it";
            lowering.push_advising(Stage::Clip(ClipStage::LimitRange(80.0)), advice)?;
        }
        ensure!(self.lifter >= 0.0, "lifter must not be negative");
        ensure!((1..=4).contains(&self.dct_type), "dct_type must be 1, 2, 3 or 4");
        let scaling = match self.norm {
            None | Some(DctNorm::Backward) => Scaling::None,
            Some(DctNorm::Ortho) => Scaling::Orthonormal,
            Some(DctNorm::Forward) => Scaling::Forward,
        };
        let (bands, wanted) = (lowering.shape.bins, size("n_mfcc", self.n_mfcc, limits::BANDS)?);
        let mut matrix = dct(self.dct_type, bands, wanted.min(bands), scaling)?;
        matrix.scale_outputs(|coefficient| lifter(self.lifter, coefficient + 1));
        lowering.matrix(matrix)
    }
}

impl Delta {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        const HIGHEST_DEGREE: usize = 12;
        let (width, order) =
            (size("width", self.width, limits::DELTA_WIDTH)?, size("order", self.order, HIGHEST_DEGREE)?);
        let degree = self.polyorder.unwrap_or(order);
        ensure!(width >= 3 && width % 2 == 1, "width must be odd and at least 3");
        ensure!(degree < width, "order and polyorder must be below width");
        limits::check("polyorder", degree, HIGHEST_DEGREE)?;
        ensure!(self.delta != 0.0, "delta must not be 0");
        let (mut taps, padding) = (derivative_taps(width, degree, order, self.delta), self.mode.padding());
        if padding.is_some() {
            taps = taps[width / 2 * width..][..width].to_vec();
        }
        lowering.push(Stage::Deltas(Deltas { width, padding, fill: self.cval, min_rows: 0, taps }))
    }
}

fn to_db(lowering: &mut Lowering, multiplier: f64, reference: Reference, amin: f64, top_db: Option<f64>) -> Result<()> {
    ensure!(amin > 0.0, "amin must be positive");
    ensure!(top_db.is_none_or(|range| range >= 0.0), "top_db must not be negative");
    lowering.log10(amin, multiplier)?;
    match reference {
        Reference::Value(level) => {
            lowering.map(Map::Offset((-multiplier * libm::log10(level.abs().max(amin))) as f32))?
        }
        Reference::Max => {
            lowering.push_advising(Stage::Clip(ClipStage::SubtractMax), "give \"ref\" a number and \"top_db\" null")?
        }
    }
    let limit =
        |range| lowering.push_advising(Stage::Clip(ClipStage::LimitRange(range as f32)), "set \"top_db\" to null");
    top_db.map_or(Ok(()), limit)
}

impl PowerToDb {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        if lowering.shape.is_complex() {
            lowering.push(Stage::Abs)?;
        }
        to_db(lowering, 10.0, self.reference, self.amin, self.top_db)
    }
}

impl AmplitudeToDb {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        lowering.push(Stage::Abs)?;
        to_db(lowering, 20.0, self.reference, self.amin, self.top_db)
    }
}

impl Pcen {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let Self { gain, bias, power, eps, time_constant, .. } = *self;
        ensure!(gain >= 0.0 && bias >= 0.0 && power >= 0.0, "gain, bias and power must not be negative");
        ensure!(eps > 0.0 && time_constant > 0.0 && self.sr > 0.0, "eps, time_constant and sr must be positive");
        let frames = time_constant * self.sr / size("hop_length", self.hop_length, limits::HOP)? as f64;
        let b = self.b.unwrap_or(((1.0 + 4.0 * frames * frames).sqrt() - 1.0) / (2.0 * frames * frames));
        ensure!((0.0..=1.0).contains(&b), "b must be from 0 to 1");
        if lowering.shape.is_complex() {
            lowering.push(Stage::Abs)?;
        }
        let bins = lowering.shape.bins;
        let given = self.zi.clone().unwrap_or_else(|| vec![vec![1.0 - b]]);
        let fits = [1, bins].contains(&given.len()) && given.iter().all(|row| row.len() == 1);
        ensure!(fits, "zi must have the shape [1, 1] or [{bins}, 1]");
        let initial = given.iter().map(|row| row[0]).cycle().take(bins).collect();
        let max_size = size("max_size", self.max_size, limits::BANDS)?;
        lowering.push(Stage::Pcen(dsp::Pcen { b, gain, bias, power, eps, max_size, initial }))
    }
}

impl Preemphasis {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let initial = self.zi.as_ref().map(|zi| zi.spread("zi", 1)).transpose()?.map(|values| values[0]);
        lowering.push(Stage::Preemphasis { coefficient: self.coef, initial })
    }
}

impl Resample {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        lowering.shape.need_samples()?;
        size("orig_sr", self.orig_sr as usize, limits::SAMPLE_RATE)?;
        size("target_sr", self.target_sr as usize, limits::SAMPLE_RATE)?;
        if self.orig_sr == self.target_sr {
            return Ok(());
        }
        lowering.push(self.res_type.library().stage(self.orig_sr, self.target_sr, self.fix)?)?;
        let keeping_energy = (f64::from(self.orig_sr) / f64::from(self.target_sr)).sqrt();
        lowering.map(Map::Scale(if self.scale { keeping_energy as f32 } else { 1.0 }))
    }
}
