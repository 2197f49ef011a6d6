//! Random front ends as people write them by hand, among them ones that change with the length.

use std::f64::consts::TAU;

use fastrand::Rng;

use super::sketch::{END, INPUT, Op, Sketch};

#[derive(Clone, Copy, PartialEq)]
enum Axis {
    Clips,
    Frames,
    Values,
}

pub struct FrontEnd<'a> {
    pub sketch: Sketch,
    pub length: i64,
    pub hop: i64,
    random: &'a mut Rng,
    /// The latest value, with the order of its axes and the values in a frame.
    x: usize,
    axes: [Axis; 3],
    width: i64,
}

pub fn hann(length: i64) -> Vec<f32> {
    (0..length).map(|at| (0.5 - 0.5 * (TAU * at as f64 / length as f64).cos()) as f32).collect()
}

/// The windowed cosines of every bin, and the sines.
pub fn basis(window: &[f32], fft_length: i64) -> [Vec<Vec<f32>>; 2] {
    [f64::cos, |angle: f64| -angle.sin()].map(|wave| {
        let weight = |bin: i64, at: i64| wave(TAU * (bin * at) as f64 / fft_length as f64) as f32 * window[at as usize];
        (0..=fft_length / 2).map(|bin| (0..window.len() as i64).map(|at| weight(bin, at)).collect()).collect()
    })
}

impl<'a> FrontEnd<'a> {
    pub fn new(random: &'a mut Rng) -> Self {
        let (length, hop) = (random.choice([16, 24, 32, 40, 48]).unwrap(), random.choice([8, 12, 16, 32]).unwrap());
        let axes = [Axis::Clips, Axis::Frames, Axis::Values];
        let mut this = Self { sketch: Sketch::default(), length, hop, random, x: INPUT, axes, width: length };
        this.condition();
        if this.random.u8(..5) == 0 {
            this.convolve();
        } else {
            this.cut_frames();
            (0..this.random.u8(..3)).for_each(|_| this.change());
            this.weigh(&hann(this.width));
            this.transform();
        }
        (0..this.random.u8(..5)).for_each(|_| this.change());
        this.finish();
        this
    }

    fn axis(&self, axis: Axis) -> usize {
        self.axes.iter().position(|&own| own == axis).unwrap()
    }

    fn arrange(&mut self, axes: [Axis; 3]) {
        if axes != self.axes {
            let order = axes.map(|axis| self.axis(axis) as i64);
            (self.x, self.axes) = (self.sketch.with_list(Op::Transpose, self.x, &order), axes);
        }
    }

    fn values_last(&mut self) {
        let others: Vec<_> = self.axes.into_iter().filter(|&axis| axis != Axis::Values).collect();
        self.arrange([others[0], others[1], Axis::Values]);
    }

    fn condition(&mut self) {
        let (sketch, x, half) = (&mut self.sketch, self.x, self.length / 2);
        self.x = match self.random.u8(..12) {
            0 => sketch.pad(x, 2, 1, half, half),
            1 => sketch.pad(x, 2, 1, 0, self.length - 1),
            2 => sketch.slice(x, 1, 3, END, 1),
            3 => sketch.slice(x, 1, -self.random.i64(100..40_000), END, 1),
            4 => sketch.slice(x, 1, 0, self.random.i64(100..40_000), 1),
            5 => sketch.with_float(Op::Mul, x, 0.5),
            _ => x,
        };
    }

    /// How many frames fit, as a list of one.
    fn frame_count(&mut self, hop: usize) -> usize {
        let sketch = &mut self.sketch;
        let samples = sketch.size(self.x, 1);
        let spare = sketch.with_int(Op::Sub, samples, self.length);
        let spare = sketch.add(Op::Add, &[spare, hop]);
        let spare = sketch.with_int(Op::Max, spare, 0);
        sketch.add(Op::Quotient, &[spare, hop])
    }

    /// `[clips, blocks, size]`, without the samples that are left over.
    fn blocks(&mut self, size: i64) -> usize {
        let sketch = &mut self.sketch;
        let (clips, samples) = (sketch.size(self.x, 0), sketch.size(self.x, 1));
        let count = sketch.with_int(Op::Quotient, samples, size);
        let used = sketch.with_int(Op::Mul, count, size);
        let (whole, size) = (sketch.slice_to(self.x, 1, 0, used, 1), sketch.list(&[size]));
        sketch.reshape(whole, &[clips, count, size])
    }

    /// `[count, columns]`, with rows `step` apart.
    fn indices(&mut self, count: usize, step: usize, columns: i64) -> usize {
        let sketch = &mut self.sketch;
        let (rows, one) = (sketch.count_to(count), sketch.list(&[1]));
        let starts = sketch.add(Op::Mul, &[rows, step]);
        let starts = sketch.reshape(starts, &[count, one]);
        sketch.with_list(Op::Add, starts, &Vec::from_iter(0..columns))
    }

    fn cut_frames(&mut self) {
        let (length, kind) = (self.length, self.random.u8(..9));
        let mut hop = self.sketch.list(&[self.hop]);
        if kind == 0 {
            // The hop grows with the length.
            let samples = self.sketch.size(self.x, 1);
            let share = self.sketch.with_int(Op::Quotient, samples, self.random.i64(3..40));
            hop = self.sketch.with_int(Op::Max, share, self.hop);
        }
        let count = self.frame_count(hop);
        self.x = match kind {
            0..=2 => {
                let indices = self.indices(count, hop, length);
                self.sketch.add(Op::Gather(1), &[self.x, indices])
            }
            3 | 4 => {
                let (blocks, step) = (self.blocks(4), self.sketch.list(&[self.hop / 4]));
                let indices = self.indices(count, step, length / 4);
                let gathered = self.sketch.add(Op::Gather(1), &[blocks, indices]);
                let shape = [self.sketch.size(self.x, 0), count, self.sketch.list(&[length])];
                self.sketch.reshape(gathered, &shape)
            }
            5..=7 => {
                let (blocks, parts) = (self.blocks(self.hop), (length + self.hop - 1) / self.hop);
                let shifted = |part: i64| {
                    let end = if part + 1 == parts { END } else { part + 1 - parts };
                    let rows = self.sketch.slice(blocks, 1, part, end, 1);
                    self.sketch.slice(rows, 2, 0, length - part * self.hop, 1)
                };
                let parts: Vec<_> = (0..parts).map(shifted).collect();
                self.sketch.add(Op::Concat(2), &parts)
            }
            _ => self.blocks(length),
        };
    }

    /// A vector along the values of a frame.
    fn weigh(&mut self, weights: &[f32]) {
        let shape = [vec![self.width], vec![1; 2 - self.axis(Axis::Values)]].concat();
        let weights = self.sketch.floats(&shape, weights);
        self.x = self.sketch.add(Op::Mul, &[self.x, weights]);
    }

    fn power(&mut self, real: usize, imaginary: usize) {
        let squares = [real, imaginary].map(|part| self.sketch.add(Op::Mul, &[part, part]));
        self.x = self.sketch.add(Op::Add, &squares);
        if self.random.bool() {
            self.x = self.sketch.add(Op::Sqrt, &[self.x]);
        }
    }

    fn transform(&mut self) {
        self.values_last();
        let fft_length = self.random.choice([self.width, self.width, 64]).unwrap();
        let (spare, kind) = (fft_length - self.width, self.random.u8(..6));
        if kind == 0 {
            let [real, imaginary] = basis(&vec![1.0; self.width as usize], fft_length).map(|filters| {
                let weights = (0..self.width as usize).flat_map(|at| filters.iter().map(move |filter| filter[at]));
                let weights = self.sketch.floats(&[self.width, filters.len() as i64], &Vec::from_iter(weights));
                self.sketch.add(Op::MatMul, &[self.x, weights])
            });
            self.width = fft_length / 2 + 1;
            return self.power(real, imaginary);
        }
        let before = self.random.choice([0, spare / 2]).unwrap();
        let frames = self.sketch.pad(self.x, 3, 2, before, spare - before);
        let spectra = self.sketch.add(Op::Fft(fft_length), &[frames]);
        self.width = fft_length / 2 + 1;
        match kind {
            1 | 2 => self.x = self.sketch.add(Op::Magnitude, &[spectra]),
            3 => self.x = self.sketch.add(Op::Imaginary, &[spectra]),
            _ => {
                let [real, imaginary] = [Op::Real, Op::Imaginary].map(|part| self.sketch.add(part, &[spectra]));
                self.power(real, imaginary);
            }
        }
    }

    fn convolve(&mut self) {
        let (fft_length, same) = (self.random.choice([self.length, 64]).unwrap(), self.random.u8(..4) == 0);
        let (bins, [cosines, sines]) = (fft_length / 2 + 1, basis(&hann(self.length), fft_length));
        let (sketch, x, stride) = (&mut self.sketch, self.x, self.hop);
        let (clips, samples, one) = (sketch.size(x, 0), sketch.size(x, 1), sketch.list(&[1]));
        let image = sketch.reshape(x, &[clips, one, samples, one]);
        let mut filtered = |filters| {
            let rows = sketch.add(Op::Conv { filters, stride, same }, &[image]);
            sketch.with_int(Op::Gather(1), rows, 0)
        };
        let [real, imaginary] = match self.random.u8(..3) {
            0 => [sines, cosines].map(filtered),
            1 => {
                let both = filtered([cosines, sines].concat());
                [0, bins].map(|first| self.sketch.slice(both, 2, first, first + bins, 1))
            }
            _ => {
                let both = filtered(cosines.into_iter().zip(sines).flat_map(<[_; 2]>::from).collect());
                [0, 1].map(|first| self.sketch.slice(both, 2, first, END, 2))
            }
        };
        self.width = bins;
        self.power(real, imaginary);
    }

    /// A step that may come before the transform or after it.
    fn change(&mut self) {
        let (frames, values, x) = (self.axis(Axis::Frames), self.axis(Axis::Values), self.x);
        match self.random.u8(..14) {
            0..=2 => {
                let mut axes = self.axes;
                self.random.shuffle(&mut axes);
                self.arrange(axes);
            }
            3 => {
                let (begin, end, step) = self
                    .random
                    .choice([(0, 2, 1), (0, 300, 1), (1, END, 1), (0, -1, 1), (0, END, 2), (-3, END, 1)])
                    .unwrap();
                self.x = self.sketch.slice(x, frames, begin, end, step);
            }
            4 => self.x = self.sketch.slice(x, frames, -1, -END, -1),
            5 if self.width > 10 => {
                self.width -= 2;
                self.x = self.sketch.slice(x, values, 1, -1, 1);
            }
            6 => {
                // 1 at a length that loading might guess.
                let samples = self.sketch.size(INPUT, 1);
                let samples = self.sketch.with_int(Op::Max, samples, self.random.choice([1, 400]).unwrap());
                let samples = self.sketch.add(Op::ToFloat, &[samples]);
                let factor = self.sketch.with_float(Op::Mul, samples, 1.0 / 16_000.0);
                self.x = self.sketch.add(Op::Mul, &[x, factor]);
            }
            7 => {
                // A weight for each frame, which is 1 for all of a long clip's first two.
                let (count, ones) = (self.sketch.size(x, frames as i64), self.sketch.list(&vec![1; 2 - frames]));
                let ramp = self.sketch.count_to(count);
                let ramp = self.sketch.with_int(Op::Max, ramp, 1);
                let ramp = self.sketch.add(Op::ToFloat, &[ramp]);
                let ramp = if frames == 2 { ramp } else { self.sketch.reshape(ramp, &[count, ones]) };
                self.x = self.sketch.add(Op::Mul, &[x, ramp]);
            }
            8 => {
                let weights: Vec<_> = (0..self.width).map(|_| 0.5 + self.random.f32()).collect();
                self.weigh(&weights);
            }
            9 => self.x = self.sketch.pad(x, 3, frames, self.random.i64(0..2), 1),
            10 => {
                let mut order: Vec<_> = (0..self.width).collect();
                self.random.shuffle(&mut order);
                self.x = self.sketch.with_list(Op::Gather(values as i64), x, &order);
            }
            11 => {
                // The frames of all clips in one list, and apart again.
                let sizes = [0, 1, 2].map(|axis| self.sketch.size(x, axis));
                let rows = self.sketch.add(Op::Mul, &sizes[..2]);
                let flat = self.sketch.reshape(x, &[rows, sizes[2]]);
                let halved = self.sketch.with_float(Op::Mul, flat, 0.5);
                self.x = self.sketch.reshape(halved, &sizes);
            }
            _ => self.x = self.sketch.with_float(Op::Mul, x, 2.0),
        }
    }

    /// Bands and a logarithm, or less.
    fn finish(&mut self) {
        const BANDS: i64 = 4;
        let (width, with_values_second) = (self.width, self.axis(Axis::Values) == 1);
        let weight = |bin: i64, band: i64| if bin * BANDS / width == band { 1.0 + bin as f32 / 8.0 } else { 0.0 };
        if self.random.bool() && with_values_second {
            let weights: Vec<_> = (0..BANDS * width).map(|at| weight(at % width, at / width)).collect();
            let weights = self.sketch.floats(&[BANDS, width], &weights);
            self.x = self.sketch.add(Op::MatMul, &[weights, self.x]);
        } else if self.random.bool() {
            self.values_last();
            let weights: Vec<_> = (0..BANDS * width).map(|at| weight(at / BANDS, at % BANDS)).collect();
            let weights = self.sketch.floats(&[width, BANDS], &weights);
            self.x = self.sketch.add(Op::MatMul, &[self.x, weights]);
        }
        if self.random.bool() {
            let floored = self.sketch.with_float(Op::Max, self.x, 0.5);
            self.x = self.sketch.add(Op::Log, &[floored]);
        }
        self.sketch.with_float(Op::Add, self.x, 0.25);
    }
}
