//! The real FFT, on SIMD kernels for every length. [`tables`] describes the passes.
//!
//! The forward transform is unscaled, and gives bins 0 to `length / 2`. The inverse is scaled by `1 / length`.

mod butterfly;
mod chirp;
mod columns;
mod factors;
mod last_pass;
mod tables;
#[cfg(test)]
mod tests;

use std::fmt;

use chirp::Chirp;
use columns::{Frames, Padded, Work};
use factors::{BLOCK, Factors};
use last_pass::{FRAME_STRIDE, MAGNITUDE, MARGIN, POWER};
use tables::{Grid, Tables};

use crate::{
    error::{Result, ensure},
    limits,
    simd::{Aligned, Isa, MAX_LANES, Path, dispatch},
};

/// Above this length, a frame in each lane no longer fits the first-level cache.
const LONGEST_PER_LANE: usize = 1024;

/// What is kept of each bin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Bins {
    /// Real and imaginary parts, interleaved.
    Complex,
    Magnitude,
    Power,
}

impl Bins {
    /// The values in one spectrum.
    pub(crate) fn values(self, fft_length: usize) -> usize {
        (fft_length / 2 + 1) * if self == Self::Complex { 2 } else { 1 }
    }
}

/// A window, laid out for one [`RealFft`].
#[derive(Debug, Default)]
pub(crate) struct Window {
    length: usize,
    weights: Aligned,
    chirped: Option<Box<[Window; 2]>>,
}

enum Engine {
    Passes(Box<Tables>),
    Chirp(Box<Chirp>),
}

/// A planned transform, shareable between threads.
pub(crate) struct RealFft {
    length: usize,
    engine: Engine,
    ones: Window,
}

/// Working memory for one [`RealFft`].
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    padded: Padded,
    points: Aligned,
    spare: Vec<f32>,
    chirp: Option<Box<chirp::Memory>>,
    /// A sequence and its spectrum, for the inverse.
    hartley: Vec<f32>,
}

impl RealFft {
    pub(crate) fn new(length: usize) -> Result<Self> {
        ensure!(length > 0, "the FFT length must be at least 1");
        limits::check("the FFT length", length, limits::FFT_LENGTH)?;
        Ok(Self::of_any_length(length))
    }

    fn of_any_length(length: usize) -> Self {
        let engine = match Factors::of(length) {
            Some(factors) => Engine::Passes(Box::new(Tables::new(&factors))),
            None => Engine::Chirp(Box::new(Chirp::new(length))),
        };
        let mut fft = Self { length, engine, ones: Window::default() };
        fft.ones = fft.window(&vec![1.0; length]);
        fft
    }

    /// Weights past the FFT length are dropped, as the samples under them are.
    pub(crate) fn window(&self, weights: &[f32]) -> Window {
        let length = weights.len().min(self.length);
        match &self.engine {
            Engine::Passes(tables) => Window { length, weights: tables.arrange(&weights[..length]), chirped: None },
            Engine::Chirp(chirp) => {
                Window { length, weights: Aligned::default(), chirped: Some(Box::new(chirp.windows(weights))) }
            }
        }
    }

    pub(crate) fn scratch(&self) -> Scratch {
        let common = Scratch { hartley: vec![0.0; 2 * self.length + 2], ..Scratch::default() };
        match &self.engine {
            Engine::Passes(tables) => {
                let of_one_frame = tables.grid.sheets() * tables.grid.sheet_len() + 2 * MARGIN;
                let points =
                    Aligned::zeros(if self.runs_frame_per_lane() { MAX_LANES * FRAME_STRIDE } else { of_one_frame });
                Scratch {
                    padded: Padded::new(self.length),
                    points,
                    spare: vec![0.0; last_pass::spare_len(tables.grid)],
                    ..common
                }
            }
            Engine::Chirp(chirp) => Scratch { chirp: Some(Box::new(chirp.memory())), ..common },
        }
    }

    /// The spectrum of `frame` times `window`. A shorter frame gets zeros after it, and a longer one is cropped.
    /// `destination`, where the caller will write what it makes of the spectrum, is fetched into the cache meanwhile.
    pub(crate) fn spectrum(
        &self,
        frame: &[f32],
        window: &Window,
        bins: Bins,
        (out, destination): (&mut [f32], *const f32),
        scratch: &mut Scratch,
    ) {
        let frame = &frame[..frame.len().min(window.length)];
        match &self.engine {
            Engine::Passes(tables) => {
                let (path, input) = (Path::best(), (frame, window, destination));
                match (tables.first.radix, tables.grid, bins) {
                    // Nearly all live speech, at 16 kHz.
                    (8, Grid { rows: 64, columns: BLOCK }, Bins::Power) => {
                        dispatch!(path, simd => fixed::<_, 8, 8, POWER>(simd, tables, input, out, scratch))
                    }
                    (8, Grid { rows: 64, columns: BLOCK }, Bins::Magnitude) => {
                        dispatch!(path, simd => fixed::<_, 8, 8, MAGNITUDE>(simd, tables, input, out, scratch))
                    }
                    (10, Grid { rows: 50, columns: BLOCK }, Bins::Power) => {
                        dispatch!(path, simd => fixed::<_, 10, 5, POWER>(simd, tables, input, out, scratch))
                    }
                    _ => one_frame(path, tables, input, bins, out, scratch),
                }
            }
            Engine::Chirp(chirp) => {
                let (windows, memory) =
                    window.chirped.as_ref().zip(scratch.chirp.as_mut()).expect("this plan made both");
                chirp.spectrum(frame, windows, bins, out, memory);
            }
        }
    }

    /// Whether [`Self::spectra_per_lane`] serves this length.
    pub(crate) fn runs_frame_per_lane(&self) -> bool {
        matches!(&self.engine, Engine::Passes(tables) if tables.last.radix == BLOCK) && self.length <= LONGEST_PER_LANE
    }

    /// The magnitudes or powers of as many frames as a vector has lanes, `hop` apart, as `[bins, lanes]`.
    /// They have the same bits as [`Self::spectrum`] gives.
    pub(crate) fn spectra_per_lane(
        &self,
        (samples, hop): (&[f32], usize),
        window: &Window,
        bins: Bins,
        (out, destination): (&mut [f32], *const f32),
        Scratch { padded, points, .. }: &mut Scratch,
    ) {
        debug_assert!(self.runs_frame_per_lane());
        if let Engine::Passes(tables) = &self.engine {
            let path = Path::best();
            let frames = Frames { samples, length: window.length, hop, count: path.lanes() };
            let work = &mut Work { frames, window: &window.weights, padded, points, stride: FRAME_STRIDE, destination };
            match (tables.first.radix, tables.grid.rows) {
                (8, 64) => dispatch!(path, simd => fixed_columns::<_, 8, 8>(simd, tables, work)),
                (10, 50) => dispatch!(path, simd => fixed_columns::<_, 10, 5>(simd, tables, work)),
                _ => columns::transform(path, tables, work),
            }
            let upcoming = samples.as_ptr().wrapping_add((frames.count - 1) * hop + frames.length);
            last_pass::of_frames(path, &tables.last, (points, upcoming), bins, out);
        }
    }

    /// The interleaved complex spectrum. Shorter input gets zeros after it, and longer input is cropped.
    pub(crate) fn forward(&self, samples: &[f32], spectrum: &mut [f32], scratch: &mut Scratch) {
        let destination = spectrum.as_ptr();
        self.spectrum(samples, &self.ones, Bins::Complex, (spectrum, destination), scratch);
    }

    /// The samples of an interleaved spectrum, as many as fit. Missing bins count as zeros and extra ones are
    /// dropped; so are the imaginary parts of the first and the Nyquist bin.
    pub(crate) fn inverse(&self, spectrum: &[f32], samples: &mut [f32], scratch: &mut Scratch) {
        // The Hartley transform, real minus imaginary part, is its own inverse: the forward kernel serves both ways.
        let mut hartley = std::mem::take(&mut scratch.hartley);
        let (sequence, transformed) = hartley.split_at_mut(self.length);
        let transformed = &mut transformed[..Bins::Complex.values(self.length)];
        to_hartley(spectrum, 1.0, sequence);
        self.forward(sequence, transformed, scratch);
        to_hartley(transformed, 1.0 / self.length as f32, sequence);
        let count = samples.len().min(self.length);
        samples[..count].copy_from_slice(&sequence[..count]);
        scratch.hartley = hartley;
    }
}

/// A frame, its window, and what to fetch into the cache meanwhile.
type Input<'a> = (&'a [f32], &'a Window, *const f32);

impl Scratch {
    #[inline(always)]
    fn work<'a>(&'a mut self, grid: Grid, (frame, window, destination): Input<'a>) -> Work<'a> {
        let frames = Frames { samples: frame, length: frame.len(), hop: 0, count: 1 };
        let (padded, points) = (&mut self.padded, &mut self.points[MARGIN..]);
        Work { frames, window: &window.weights, padded, points, stride: grid.sheet_len(), destination }
    }
}

#[inline(never)]
fn one_frame(path: Path, tables: &Tables, input: Input, bins: Bins, out: &mut [f32], scratch: &mut Scratch) {
    columns::transform(path, tables, &mut scratch.work(tables.grid, input));
    let upcoming = input.0.as_ptr_range().end;
    last_pass::of_one_frame(path, tables, (&scratch.points, upcoming), bins, (out, &mut scratch.spare));
}

/// [`one_frame`], compiled for one length. In so short a transform, choosing kernels and working out addresses would
/// take a fifth of the time.
#[inline(always)]
fn fixed<S: Isa, const FIRST: usize, const MIDDLE: usize, const BINS: u8>(
    simd: S,
    tables: &Tables,
    input: Input,
    out: &mut [f32],
    scratch: &mut Scratch,
) {
    let grid = Grid { rows: FIRST * MIDDLE, columns: BLOCK };
    fixed_columns::<S, FIRST, MIDDLE>(simd, tables, &mut scratch.work(grid, input));
    last_pass::rows::<S, BLOCK, BINS>(simd, (tables, grid), (&scratch.points, input.0.as_ptr_range().end), out);
}

#[inline(always)]
fn fixed_columns<S: Isa, const FIRST: usize, const MIDDLE: usize>(simd: S, tables: &Tables, work: &mut Work) {
    let grid = Grid { rows: FIRST * MIDDLE, columns: BLOCK };
    // So short a transform is mostly followed by mel bands, which write less.
    columns::first_pass::<S, FIRST, 1>(simd, (tables, grid), work);
    columns::middle_pass::<S, MIDDLE>(simd, (&tables.middle[0], FIRST), grid, work);
}

fn to_hartley(spectrum: &[f32], scale: f32, sequence: &mut [f32]) {
    let (bins, length) = (spectrum.as_chunks::<2>().0, sequence.len());
    if bins.len() <= length / 2 {
        sequence.fill(0.0);
    }
    let paired = bins.get(1..).map_or(&[][..], |rest| &rest[..rest.len().min((length - 1) / 2)]);
    let (rising, falling) = sequence[1..].split_at_mut(length - 1 - paired.len());
    let (rising, falling) = (&mut rising[..paired.len()], &mut falling[..paired.len()]);
    dispatch!(_simd => for (at, [re, im]) in paired.iter().enumerate() {
        (rising[at], falling[paired.len() - 1 - at]) = ((re - im) * scale, (re + im) * scale);
    });
    for unpaired in [0, if length.is_multiple_of(2) { length / 2 } else { 0 }] {
        sequence[unpaired] = bins.get(unpaired).map_or(0.0, |[re, _]| re * scale);
    }
}

impl fmt::Debug for RealFft {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "RealFft({})", self.length)
    }
}
