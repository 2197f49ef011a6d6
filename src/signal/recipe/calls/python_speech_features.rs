//! python_speech_features 0.6.
//!
//! Its users mostly read samples at int16 scale. If the training code did, put `Scale::new(32768.0)` first.

use crate::{
    error::{Result, ensure},
    limits,
    signal::{
        dsp::{
            Deltas, Framing, Map, Matrix, Padding, Reframe, Resize, Stage, Stft,
            design::{
                dct::{Scaling, dct, lifter},
                mel::MelScale,
                window::Taper,
            },
        },
        recipe::{Lowering, calls, choices, lowering::size, slips::Slips},
    },
};

calls! {
    Mfcc = "python_speech_features.mfcc" {
        optional {
            samplerate: f64 = 16000.0 => Slips::SampleRate,
            winlen: f64 = 0.025 => Slips::Numbers(&[0.02, 0.03, 0.032]),
            winstep: f64 = 0.01,
            numcep: usize = 13,
            nfilt: usize = 26 => Slips::Numbers(&[40.0]),
            nfft: usize = 512 => Slips::Numbers(&[1024.0, 2048.0]),
            lowfreq: f64 = 0.0 => Slips::LowEdge,
            preemph: f32 = 0.97 => Slips::Numbers(&[0.0, 0.95]),
            ceplifter: f64 = 22.0 => Slips::Numbers(&[0.0]),
            append_energy: bool = true => Slips::Any,
            winfunc: Window = Window::Ones => Slips::Any,
        }
        nullable { highfreq: f64 = None => Slips::HighEdge, }
    }
    Logfbank = "python_speech_features.logfbank" {
        optional {
            samplerate: f64 = 16000.0 => Slips::SampleRate,
            winlen: f64 = 0.025 => Slips::Numbers(&[0.02, 0.03, 0.032]),
            winstep: f64 = 0.01,
            nfilt: usize = 26,
            nfft: usize = 512 => Slips::Numbers(&[1024.0, 2048.0]),
            lowfreq: f64 = 0.0 => Slips::LowEdge,
            preemph: f32 = 0.97 => Slips::Numbers(&[0.0, 0.95]),
        }
        nullable { highfreq: f64 = None => Slips::HighEdge, }
    }
    Delta = "python_speech_features.delta" {
        required { n: usize => Slips::Numbers(&[1.0, 2.0, 3.0, 4.0]), }
    }
}

choices! {
    /// A window function of NumPy.
    Window {
        Ones = "ones",
        Hamming = "hamming",
        Hanning = "hanning",
        Blackman = "blackman",
        Bartlett = "bartlett",
    }
}

impl Window {
    fn taper(self) -> Taper<'static> {
        match self {
            Self::Ones => Taper::RECTANGLE,
            Self::Hamming => Taper::HAMMING,
            Self::Hanning => Taper::HANN,
            Self::Blackman => Taper::BLACKMAN,
            Self::Bartlett => Taper::Bartlett,
        }
    }
}

impl Logfbank {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        self.lower_bands(lowering, Window::Ones, false)
    }

    /// The frame's energy, if it is wanted, is one more band after the others.
    fn lower_bands(&self, lowering: &mut Lowering, window: Window, with_energy: bool) -> Result<()> {
        lowering.shape.need_samples()?;
        ensure!(self.samplerate > 0.0, "samplerate must be positive");
        let samples = |seconds: f64| (seconds * self.samplerate).round() as usize;
        let length = size("winlen in samples", samples(self.winlen), limits::FFT_LENGTH)?;
        let hop = size("winstep in samples", samples(self.winstep), limits::HOP)?;
        let fft_length = size("nfft", self.nfft, limits::FFT_LENGTH)?;
        // Zeros fill the first frame, and the last one that holds a new sample.
        let framing = Framing { after: hop as isize - 1, ..Framing::unpadded(length, hop) };
        lowering.extend(vec![
            Stage::Reframe(Reframe::requiring(1)),
            Stage::Preemphasis { coefficient: self.preemph, initial: Some(0.0) },
            Stage::Resize(Resize { margin: 0, shortest: length, longest: None, fill: 0.0 }),
            Stage::Stft(Stft { framing, window: window.taper().weights(length, false), fft_length }),
        ])?;
        lowering.magnitude(2.0)?;
        lowering.matrix(self.filter_bank(with_energy)?)?;
        lowering.map(Map::InPlaceOfZero(f64::EPSILON as f32))?;
        lowering.map(Map::Ln)
    }

    /// Triangles whose corners are rounded down to bins. The weights take in the division of the power by `nfft`.
    fn filter_bank(&self, with_energy: bool) -> Result<Matrix> {
        let (bands, nyquist) = (size("nfilt", self.nfilt, limits::BANDS)?, self.samplerate / 2.0);
        let (low, high) = (self.lowfreq, self.highfreq.filter(|high| *high != 0.0).unwrap_or(nyquist));
        ensure!(high <= nyquist, "highfreq {high} is above half the samplerate");
        ensure!(0.0 <= low && low < high, "lowfreq must be from 0 to below highfreq, which is {high}");
        let to_bin = |hertz: f64| ((self.nfft + 1) as f64 * hertz / self.samplerate).floor();
        let corners: Vec<_> = MelScale::Htk.corners(low, high, bands).into_iter().map(to_bin).collect();
        Matrix::from_fn(self.nfft / 2 + 1, bands + usize::from(with_energy), |bin, band| {
            let bin = bin as f64;
            let weight = match corners[band..] {
                [start, peak, _, ..] if (start..peak).contains(&bin) => (bin - start) / (peak - start),
                [_, peak, end, ..] if (peak..end).contains(&bin) => (end - bin) / (end - peak),
                _ => f64::from(band == bands),
            };
            (weight / self.nfft as f64) as f32
        })
    }
}

impl Mfcc {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        let Self { samplerate, winlen, winstep, nfilt, nfft, lowfreq, preemph, highfreq, append_energy, .. } = *self;
        let bands = Logfbank { samplerate, winlen, winstep, nfilt, nfft, lowfreq, preemph, highfreq };
        bands.lower_bands(lowering, self.winfunc, append_energy)?;
        let count = size("numcep", self.numcep, limits::BANDS)?.min(nfilt);
        let mut cosines = dct(2, nfilt, count, Scaling::Orthonormal)?;
        cosines.scale_outputs(|coefficient| lifter(self.ceplifter.max(0.0), coefficient));
        lowering.matrix(Matrix::from_fn(lowering.shape.bins, count, |band, coefficient| {
            // The energy stands in for the first coefficient.
            match (band == nfilt, append_energy && coefficient == 0) {
                (false, false) => cosines.weights[band * count + coefficient],
                (is_energy, takes_energy) => f32::from(is_energy && takes_energy),
            }
        })?)
    }
}

impl Delta {
    fn lower(&self, lowering: &mut Lowering) -> Result<()> {
        lowering.shape.need_frames()?;
        let reach = size("N", self.n, limits::DELTA_WIDTH / 2)?;
        lowering.push(Stage::Deltas(Deltas::slope(reach, Padding::Edge, 1)))
    }
}
