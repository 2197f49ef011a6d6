//! librosa's descriptors of music and pitch.

use std::sync::Arc;

use super::{Norm, PadMode, ResType, Stft, Window, WindowName, fft_frequencies, framing};
use crate::{
    error::{Result, ensure},
    limits,
    signal::{
        dsp::{
            Branches, ClipStage, FeatureKind, Length, Map, Matrix, Padding, Stage,
            design::chroma::ChromaBank,
            music::{self, Chroma, Level, Music, Scale, Spectral, Tuned},
        },
        recipe::{Lowering, calls, calls::plain, lowering::size, slips::Slips},
    },
};

/// Declares the calls, and gives those that describe a spectrum the arguments of its STFT.
macro_rules! music_calls {
    (
        of_spectra {$(
            $(#[doc = $doc:literal])*
            $type:ident = $name:literal {
                optional { $($optional:tt)* }
                $(nullable { $($nullable:tt)* })?
                $(restricted { $($restricted:tt)* })?
            }
        )*}
        $($others:tt)*
    ) => {
        calls! {
            $(
                $(#[doc = $doc])*
                /// After another step has made frames, they are its `S`.
                $type = $name if "music" {
                    optional {
                        $($optional)*
                        n_fft: usize = 2048,
                        window: Window = Window::Periodic(WindowName::Hann) => Slips::Any,
                        center: bool = true => Slips::Any,
                        pad_mode: PadMode = PadMode::Constant => Slips::Any,
                    }
                    nullable {
                        $($($nullable)*)?
                        hop_length: usize = Some(512),
                        win_length: usize = None,
                    }
                    $(restricted { $($restricted)* })?
                }
            )*
            $($others)*
        }

        $(impl $type {
            fn stft(&self) -> Stft {
                let Self { n_fft, center, pad_mode, hop_length, win_length, .. } = *self;
                Stft { n_fft, window: self.window.clone(), center, pad_mode, hop_length, win_length }
            }
        })*
    };
}

music_calls! {
    of_spectra {
        /// With no `tuning`, that is estimated from the whole clip.
        ChromaStft = "librosa.feature.chroma_stft" {
            optional {
                sr: f64 = 22050.0 => Slips::SampleRate,
                n_chroma: usize = 12,
                ctroct: f64 = 5.0,
                base_c: bool = true => Slips::Any,
            }
            nullable {
                norm: Norm = Some(Norm::Max) => Slips::Any,
                tuning: f64 = None => Slips::Numbers(&[0.0]),
                octwidth: f64 = Some(2.0) => Slips::Any,
            }
            restricted { "dtype": ["float32"] "features are float32", }
        }
        SpectralCentroid = "librosa.feature.spectral_centroid" {
            optional { sr: f64 = 22050.0 => Slips::SampleRate, }
            nullable { freq: Vec<f32> = None, }
        }
        SpectralBandwidth = "librosa.feature.spectral_bandwidth" {
            optional {
                sr: f64 = 22050.0 => Slips::SampleRate,
                norm: bool = true => Slips::Any,
                p: f32 = 2.0 => Slips::Numbers(&[1.0, 3.0]),
            }
            nullable { freq: Vec<f32> = None, }
            restricted { "centroid": [null] "each frame's own is used", }
        }
        SpectralRolloff = "librosa.feature.spectral_rolloff" {
            optional {
                sr: f64 = 22050.0 => Slips::SampleRate,
                roll_percent: f32 = 0.85 => Slips::Numbers(&[0.01, 0.1, 0.5, 0.9, 0.95, 0.99]),
            }
            nullable { freq: Vec<f32> = None, }
        }
        SpectralFlatness = "librosa.feature.spectral_flatness" {
            optional {
                amin: f32 = 1e-10 => Slips::GUARDS,
                power: f32 = 2.0 => Slips::POWERS,
            }
        }
        /// Unless it is `linear`, it limits its decibels to 80 below the clip's largest.
        SpectralContrast = "librosa.feature.spectral_contrast" {
            optional {
                sr: f64 = 22050.0 => Slips::SampleRate,
                fmin: f64 = 200.0 => Slips::Numbers(&[50.0, 100.0]),
                n_bands: usize = 6,
                quantile: f64 = 0.02,
                linear: bool = false => Slips::Any,
            }
            nullable { freq: Vec<f32> = None, }
        }
    }
    /// After another step has made frames, they are its `S`, and only `frame_length` counts.
    Rms = "librosa.feature.rms" if "music" {
        optional {
            frame_length: usize = 2048 => Slips::Numbers(&[512.0, 1024.0]),
            hop_length: usize = 512,
            center: bool = true => Slips::Any,
            pad_mode: plain::PadMode = plain::PadMode::Constant => Slips::Any,
        }
        restricted { "dtype": ["float32"] "features are float32", }
    }
    ZeroCrossingRate = "librosa.feature.zero_crossing_rate" if "music" {
        optional {
            frame_length: usize = 2048 => Slips::Numbers(&[512.0, 1024.0]),
            hop_length: usize = 512,
            center: bool = true => Slips::Any,
            threshold: f64 = 1e-10 => Slips::GUARDS,
            pad: bool = false => Slips::Any,
            zero_pos: bool = true => Slips::Any,
        }
        nullable { ref_magnitude: f64 = None, }
    }
    /// The fundamental frequency of each frame, in hertz.
    Yin = "librosa.yin" if "music" {
        required {
            fmin: f64 => Slips::Numbers(&[50.0, 60.0, 65.0, 65.406_391_325_149_66, 80.0]),
            fmax: f64 => Slips::Numbers(&[300.0, 400.0, 500.0, 1000.0, 2_093.004_522_404_789]),
        }
        optional {
            sr: f64 = 22050.0 => Slips::SampleRate,
            frame_length: usize = 2048,
            trough_threshold: f64 = 0.1 => Slips::Numbers(&[0.05, 0.15, 0.2]),
            center: bool = true => Slips::Any,
            pad_mode: plain::PadMode = plain::PadMode::Constant => Slips::Any,
        }
        nullable { hop_length: usize = None, }
        restricted { "win_length": [] "", }
    }
    /// The constant-Q transform, whose values are complex. With no `tuning`, that is estimated from the whole clip.
    Cqt = "librosa.cqt" if "music" {
        optional {
            sr: f64 = 22050.0 => Slips::SampleRate,
            hop_length: usize = 512,
            n_bins: usize = 84,
            bins_per_octave: usize = 12 => Slips::Numbers(&[24.0, 36.0]),
            filter_scale: f64 = 1.0 => Slips::Numbers(&[0.5, 2.0]),
            sparsity: f64 = 0.01 => Slips::Numbers(&[0.0]),
            window: Window = Window::Periodic(WindowName::Hann) => Slips::Any,
            scale: bool = true => Slips::Any,
            pad_mode: PadMode = PadMode::Constant => Slips::Any,
            res_type: ResType = ResType::SoxrHq => Slips::Any,
        }
        nullable {
            fmin: f64 = None => Slips::Numbers(&[27.5, 55.0, 65.406_391_325_149_66]),
            tuning: f64 = Some(0.0) => Slips::Any,
            norm: Norm = Some(Norm::P(1.0)) => Slips::Any,
        }
        restricted { "dtype": [null, "complex64"] "features are complex64", }
    }
}

/// Pushes the stages that `design` gives for the tuning, or else one that first estimates it from `spectra`.
pub(super) fn lower_tuned(
    lowering: &mut Lowering,
    tuning: Option<f64>,
    (spectra, scale): (Vec<Stage>, Scale),
    design: impl Fn(f64) -> Result<Vec<Stage>> + Send + Sync + 'static,
) -> Result<()> {
    let stages = design(tuning.unwrap_or(0.0))?;
    lowering.count_weights(stages.iter().map(Stage::weights).sum())?;
    let stages = match tuning {
        Some(_) => stages,
        None => vec![Stage::Tuned(Tuned { spectra, scale, design: Arc::new(design), in_tune: stages })],
    };
    stages.into_iter().try_for_each(|stage| lowering.place(stage, "give \"tuning\" a number, such as 0"))
}

impl ChromaStft {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let fft_length = self.stft().lower_spectrum(lowering, 2.0)?;
        ensure!(fft_length >= 2, "the spectrum needs at least 2 bins");
        ensure!(self.sr > 0.0, "sr must be positive");
        ensure!(self.octwidth != Some(0.0), "octwidth must not be 0");
        let classes = size("n_chroma", self.n_chroma, limits::BANDS)?;
        let emphasis = self.octwidth.map(|deviation| (self.ctroct, deviation));
        let bank = ChromaBank { sample_rate: self.sr, fft_length, classes, emphasis, starts_at_c: self.base_c };
        let (norm, scale) = (self.norm.map(Norm::p), Scale { sample_rate: self.sr, steps_per_octave: classes });
        lower_tuned(lowering, self.tuning, (Vec::new(), scale), move |tuning| {
            Ok(vec![Stage::Music(Music::Chroma(Chroma { weights: bank.weights(tuning)?, norm }))])
        })
    }
}

/// Makes the magnitudes if need be, and gives the frequency of each of their bins.
fn lower_with_hertz(lowering: &mut Lowering, stft: Stft, sr: f64, freq: Option<&[f32]>) -> Result<Vec<f64>> {
    let (fft_length, bins) = (stft.lower_spectrum(lowering, 1.0)?, lowering.shape.bins);
    ensure!(sr > 0.0, "sr must be positive");
    let Some(freq) = freq else {
        ensure!(fft_length > 0, "the spectrum needs at least 2 bins");
        return Ok(fft_frequencies(sr, fft_length));
    };
    ensure!(freq.len() == bins, "freq has {} numbers, but there are {bins} bins", freq.len());
    Ok(freq.iter().copied().map(f64::from).collect())
}

fn narrowed(hertz: Vec<f64>) -> Vec<f32> {
    hertz.into_iter().map(|hertz| hertz as f32).collect()
}

fn spectral(description: Spectral) -> Stage {
    Stage::Music(Music::Spectral(description))
}

impl SpectralCentroid {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let hertz = narrowed(lower_with_hertz(lowering, self.stft(), self.sr, self.freq.as_deref())?);
        lowering.push(spectral(Spectral::Centroid { hertz }))
    }
}

impl SpectralBandwidth {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        // Beyond these, the powers of distances leave float32.
        ensure!((0.1..=10.0).contains(&self.p), "p must be from 0.1 to 10");
        let hertz = narrowed(lower_with_hertz(lowering, self.stft(), self.sr, self.freq.as_deref())?);
        let unit = hertz.iter().fold(1.0, |largest, hertz| hertz.abs().max(largest));
        lowering.push(spectral(Spectral::Bandwidth { hertz, unit, normalized: self.norm, p: self.p }))
    }
}

impl SpectralRolloff {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        ensure!(0.0 < self.roll_percent && self.roll_percent < 1.0, "roll_percent must lie between 0 and 1");
        let mut hertz = narrowed(lower_with_hertz(lowering, self.stft(), self.sr, self.freq.as_deref())?);
        for bin in (1..hertz.len()).rev() {
            hertz[bin - 1] = hertz[bin - 1].min(hertz[bin]);
        }
        lowering.push(spectral(Spectral::Rolloff { hertz, share: self.roll_percent }))
    }
}

impl SpectralFlatness {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        ensure!(self.amin.is_normal() && self.amin > 0.0, "amin must be positive");
        self.stft().lower_spectrum(lowering, 1.0)?;
        lowering.push(spectral(Spectral::Flatness { power: self.power, floor: self.amin }))
    }
}

impl SpectralContrast {
    /// Octaves above any sample rate's Nyquist frequency from a millihertz.
    const MOST_BANDS: usize = 32;

    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let hertz = lower_with_hertz(lowering, self.stft(), self.sr, self.freq.as_deref())?;
        let bands = size("n_bands", self.n_bands, Self::MOST_BANDS)? + 1;
        ensure!(0.0 < self.quantile && self.quantile < 1.0, "quantile must lie between 0 and 1");
        ensure!(self.fmin > 0.0, "fmin must be positive");
        ensure!(
            self.edge(self.n_bands) < self.sr / 2.0,
            "the last band starts above half of sr; lower fmin or n_bands"
        );
        ensure!(hertz.is_sorted(), "freq must rise");
        let extremes = (0..bands).map(|band| self.band(band, &hertz)).collect::<Result<_>>()?;
        lowering.push(spectral(Spectral::Extremes(extremes)))?;
        if !self.linear {
            // The peaks and the valleys each go through `power_to_db`, with its `top_db`.
            lowering.log10(1e-10, 10.0)?;
            let limited = |first: usize| {
                vec![Stage::Select((first..first + bands).collect()), Stage::Clip(ClipStage::LimitRange(80.0))]
            };
            let both = Branches { branches: vec![limited(0), limited(bands)], length: Length::Equal };
            lowering.push_advising(Stage::Branches(both), "train with \"linear\": true")?;
        }
        let peak_minus_valley = |input, band| f32::from(input == band) - f32::from(input == bands + band);
        lowering.matrix(Matrix::from_fn(2 * bands, bands, peak_minus_valley)?)
    }

    /// Where a band starts, in hertz.
    fn edge(&self, band: usize) -> f64 {
        if band == 0 { 0.0 } else { self.fmin * 2f64.powi(band as i32 - 1) }
    }

    /// A band's bins, and how many of them make its peak or its valley.
    fn band(&self, band: usize, hertz: &[f64]) -> Result<(std::ops::Range<usize>, usize)> {
        let first = hertz.partition_point(|hertz| *hertz < self.edge(band));
        let end = hertz.partition_point(|hertz| *hertz <= self.edge(band + 1));
        let has_bins = if band == 0 { first + 1 < end } else { 0 < first && first < end };
        ensure!(has_bins, "the band from {} Hz is too narrow for the bins; raise fmin or n_fft", self.edge(band));
        // Each takes the bin below it. The last takes all above it, and the others count their top bin but leave it out.
        let (first, is_last) = (first - usize::from(band > 0), band == self.n_bands);
        let (counted, bins) =
            if is_last { (hertz.len() - first, first..hertz.len()) } else { (end - first, first..end - 1) };
        let count = ((self.quantile * counted as f64).round_ties_even() as usize).clamp(1, bins.len());
        Ok((bins, count))
    }
}

fn frame_sizes(frame_length: usize, hop_length: usize) -> Result<(usize, usize)> {
    Ok((size("frame_length", frame_length, limits::FFT_LENGTH)?, size("hop_length", hop_length, limits::HOP)?))
}

impl Rms {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let (length, hop) = frame_sizes(self.frame_length, self.hop_length)?;
        if lowering.shape.kind == FeatureKind::Samples {
            let framing = framing(length, hop, self.center, self.pad_mode.padding());
            return lowering.push(Stage::Music(Music::Level(framing, Level::RootMeanSquare)));
        }
        let bins = lowering.shape.bins;
        ensure!(bins == length / 2 + 1, "frame_length {length} does not give the frames' {bins} bins");
        lowering.magnitude(2.0)?;
        // By Parseval's theorem. Every bin but the first and the Nyquist one stands for its mirror image too.
        let copies = |bin: usize| if bin == 0 || 2 * bin == length { 1.0 } else { 2.0 };
        lowering.matrix(Matrix::from_fn(bins, 1, |bin, _| copies(bin) / (length as f32).powi(2))?)?;
        lowering.map(Map::Sqrt)
    }
}

impl ZeroCrossingRate {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let (length, hop) = frame_sizes(self.frame_length, self.hop_length)?;
        let threshold = (self.threshold * self.ref_magnitude.unwrap_or(1.0)) as f32;
        ensure!(threshold >= 0.0, "threshold and ref_magnitude must not be negative");
        let level = Level::ZeroCrossings { threshold, zero_is_positive: self.zero_pos, counts_first: self.pad };
        lowering.push(Stage::Music(Music::Level(framing(length, hop, self.center, Padding::Edge), level)))
    }
}

impl Yin {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let Self { sr, fmin, fmax, .. } = *self;
        // The FFT under it is up to twice as long.
        limits::check("frame_length", self.frame_length, limits::FFT_LENGTH / 2)?;
        let (length, hop) = frame_sizes(self.frame_length, self.hop_length.unwrap_or(self.frame_length / 4))?;
        ensure!(0.0 < fmin && fmin < fmax, "fmin must be above 0 and below fmax");
        ensure!(fmax <= sr / 2.0, "fmax {fmax} is above half of sr");
        ensure!(sr / fmin < (length - 1) as f64, "a period of fmin does not fit in frame_length; raise either");
        let (shortest, longest) = ((sr / fmax) as usize, (sr / fmin).ceil() as usize);
        let yin = music::Yin { sample_rate: sr, shortest, longest, threshold: self.trough_threshold };
        lowering.push(Stage::Music(Music::Yin(framing(length, hop, self.center, self.pad_mode.padding()), yin)))
    }
}
