//! The loops of integer layers, over the few steps that each instruction set writes for itself.

use std::ops::Range;

use bytemuck::Pod;

use super::{
    portable::Portable,
    scaling::{Bytes, Factors},
};
use crate::{
    runtime::graph::{Buffer, Disjoint, elements, elements_mut},
    simd::dispatch,
};

/// Output channels that are computed together.
pub(super) const PANEL: usize = 16;
/// Rows that go through every panel while they are in the cache.
pub(super) const ROW_BLOCK: usize = 96;

/// An instruction set. Every method is `unsafe` in that the CPU must have it.
pub(super) trait Unit {
    /// What a matrix product reads its input as.
    type Value: Pod + From<i8>;
    /// An `i32` for each channel of a panel, in their order.
    type Sums: Pod;
    /// Consecutive input values that one step of a product takes.
    const GROUP: usize;

    /// Where a weight lies among the `GROUP * PANEL` of one step.
    fn place(k: usize, channel: usize) -> usize {
        channel * Self::GROUP + k
    }

    /// Where a depthwise weight lies among those of a pair of taps.
    fn place_in_pair(side: usize, channel: usize) -> usize {
        side * PANEL + channel
    }

    /// # Safety
    /// Each row has `GROUP` values at each offset, and there are `GROUP * PANEL` weights for each offset.
    unsafe fn product<const ROWS: usize>(
        bias: &[i32; PANEL],
        rows: [*const Self::Value; ROWS],
        offsets: &[u32],
        weights: *const i8,
    ) -> [Self::Sums; ROWS];

    /// # Safety
    /// `row` has `PANEL` values at each offset.
    unsafe fn depthwise(
        bias: &[i32; PANEL],
        row: *const i16,
        offsets: &[[u32; 2]],
        weights: &[[i16; 2 * PANEL]],
    ) -> Self::Sums;

    unsafe fn to_array(sums: Self::Sums) -> [i32; PANEL];

    unsafe fn narrow(sums: Self::Sums, factors: &Factors, bytes: Bytes) -> [u8; PANEL];
}

/// How a [`Unit`] wants its weights.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub group: usize,
    pub place: fn(usize, usize) -> usize,
    pub place_in_pair: fn(usize, usize) -> usize,
    pub arrange: fn(&[[i8; PANEL]], &mut [i8]),
}

/// A [`Unit`] that this CPU has.
#[derive(Clone, Copy)]
pub(super) struct Engine {
    pub layout: Layout,
    stage: fn(&[u8], u8, &mut [u8]),
    run: unsafe fn(Job),
}

impl Engine {
    fn of<U: Unit>(run: unsafe fn(Job)) -> Self {
        Self {
            layout: Layout { group: U::GROUP, place: U::place, place_in_pair: U::place_in_pair, arrange: arrange::<U> },
            stage: stage::<U::Value>,
            run,
        }
    }

    /// All that this CPU has, the fastest last.
    pub(super) fn available() -> Vec<Self> {
        let mut all = Vec::new();
        if cfg!(any(test, not(target_arch = "aarch64"))) {
            all.push(Self::of::<Portable>(run::<Portable, 2>));
        }
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            all.push(Self::of::<super::avx2::Avx2>(super::avx2::run));
        }
        #[cfg(target_arch = "aarch64")]
        {
            use super::neon::{self, Neon, NeonDot};
            all.push(Self::of::<Neon>(run::<Neon, 4>));
            if std::arch::is_aarch64_feature_detected!("dotprod") {
                all.push(Self::of::<NeonDot>(neon::run_with_dot));
            }
        }
        all
    }

    /// Writes the input as the kernel reads it. `flip` is `0x80` if it is unsigned.
    pub(super) fn stage(self, weights: &Weights, input: &[u8], flip: u8, staged: &mut [u8]) {
        match weights {
            Weights::Product(_) => (self.stage)(input, flip, staged),
            Weights::Depthwise(_) => stage::<i16>(input, flip, staged),
        }
    }

    /// # Safety
    /// Nothing else uses the job's block of the output meanwhile.
    pub(super) unsafe fn run(self, job: Job) {
        // SAFETY: the caller's promise, and an engine is only made for instructions that the CPU has.
        unsafe { (self.run)(job) }
    }
}

/// Weights in the order in which a [`Unit`] reads them, one panel after another.
pub(super) enum Weights {
    Product(Buffer),
    Depthwise(Vec<[i16; 2 * PANEL]>),
}

impl Weights {
    pub(super) fn bytes(&self) -> &[u8] {
        match self {
            Self::Product(weights) => weights.bytes(),
            Self::Depthwise(weights) => bytemuck::cast_slice(weights),
        }
    }
}

/// The zero points of weights that are packed without them.
pub(super) struct WeightZeros {
    /// A panel whose weights are all 1.
    pub ones: Vec<i8>,
    pub of_panels: Vec<[i32; PANEL]>,
}

/// The output channels of a panel, and where their input starts within a window.
#[derive(Clone, Copy)]
pub(super) struct Panel {
    pub first: usize,
    pub count: usize,
    pub input: usize,
}

pub(super) struct Job<'a> {
    /// What [`Engine::stage`] has made of the input, with room for a panel more.
    pub staged: &'a [u8],
    pub starts: &'a [u32],
    /// Which of the rows and of the panels to compute.
    pub rows: Range<usize>,
    pub own_panels: Range<usize>,
    /// Where each step reads, from the start of a row.
    pub offsets: &'a [u32],
    pub weights: &'a Weights,
    pub zeros: Option<&'a WeightZeros>,
    pub panels: &'a [Panel],
    pub biases: &'a [[i32; PANEL]],
    /// Without it, the output is the sums themselves.
    pub narrowing: Option<(&'a [Factors], Bytes)>,
    pub channels: usize,
    pub output: Disjoint<'a, u8>,
}

fn stage<T: Pod + From<i8>>(input: &[u8], flip: u8, staged: &mut [u8]) {
    dispatch!(_simd => for (to, &byte) in elements_mut::<T>(staged).iter_mut().zip(input) {
        *to = T::from((byte ^ flip) as i8);
    });
}

/// Puts lines of weights, one for each input value, in the order of `U`.
fn arrange<U: Unit>(lines: &[[i8; PANEL]], to: &mut [i8]) {
    for (lines, to) in lines.chunks_exact(U::GROUP).zip(to.chunks_exact_mut(U::GROUP * PANEL)) {
        for channel in 0..PANEL {
            for (k, line) in lines.iter().enumerate() {
                to[U::place(k, channel)] = line[channel];
            }
        }
    }
}

/// # Safety
/// The CPU has the instructions of `U`, and nothing else uses the job's block of the output meanwhile.
#[inline(always)]
pub(super) unsafe fn run<U: Unit, const ROWS: usize>(job: Job) {
    let Job { staged, starts, rows, offsets, weights, zeros, panels, own_panels, biases, narrowing, channels, output } =
        job;
    let last_offset = offsets.iter().max().map_or(0, |&offset| offset as usize);
    let blocks = rows.clone().step_by(ROW_BLOCK).zip(starts[rows].chunks(ROW_BLOCK));
    macro_rules! put {
        ($sums:expr, $row:expr, $index:expr, $panel:expr) => {{
            let at = $row * channels + $panel.first;
            match narrowing {
                Some((factors, bytes)) => store(output, at, $panel.count, U::narrow($sums, &factors[$index], bytes)),
                None => store(output, at, $panel.count, U::to_array($sums)),
            }
        }};
    }
    match weights {
        Weights::Depthwise(weights) => {
            let (values, pairs) = (elements::<i16>(staged), offsets.as_chunks().0);
            for (first, starts) in blocks {
                for index in own_panels.clone() {
                    let (panel, weights) = (&panels[index], &weights[index * pairs.len()..][..pairs.len()]);
                    for (row, &start) in (first..).zip(starts) {
                        let window = &values[start as usize + panel.input..][..last_offset + PANEL];
                        // SAFETY: the caller's promise, and the slice above covers every read.
                        unsafe {
                            put!(U::depthwise(&biases[index], window.as_ptr(), pairs, weights), row, index, panel)
                        }
                    }
                }
            }
        }
        Weights::Product(weights) => {
            let (values, size) = (elements::<U::Value>(staged), offsets.len() * U::GROUP * PANEL);
            let mut totals = [0; ROW_BLOCK];
            for (first_row, starts) in blocks {
                let mut summed_input = None;
                let mut index = own_panels.start;
                while index < own_panels.end {
                    let panel = &panels[index];
                    let window = |start: u32| values[start as usize + panel.input..][..last_offset + U::GROUP].as_ptr();
                    // Where the weights have zero points, a pass with weights of 1 first sums each window.
                    let summing = zeros.filter(|_| summed_input.replace(panel.input) != Some(panel.input));
                    let (bias, weights) = match summing {
                        Some(zeros) => (&[0; PANEL], zeros.ones[..size].as_ptr()),
                        None => (&biases[index], elements::<i8>(weights.bytes())[index * size..][..size].as_ptr()),
                    };
                    macro_rules! finish {
                        ($sums:expr, $row:expr) => {{
                            let mut sums = $sums;
                            if summing.is_some() {
                                totals[$row] = U::to_array(sums)[0];
                            } else {
                                if let Some(zeros) = zeros {
                                    sums = less_shares::<U>(sums, &zeros.of_panels[index], totals[$row]);
                                }
                                put!(sums, first_row + $row, index, panel);
                            }
                        }};
                    }
                    for (first, starts) in (0..).step_by(ROWS).zip(starts.chunks(ROWS)) {
                        // SAFETY: the caller's promise; `window` and `size` cover every read.
                        unsafe {
                            if 2 * starts.len() < ROWS {
                                for (row, &start) in (first..).zip(starts) {
                                    finish!(U::product(bias, [window(start)], offsets, weights)[0], row);
                                }
                                continue;
                            }
                            let mut rows = [window(starts[0]); ROWS];
                            rows.iter_mut().zip(starts).for_each(|(row, &start)| *row = window(start));
                            let sums = U::product(bias, rows, offsets, weights);
                            for (row, &sums) in (first..).zip(&sums[..starts.len()]) {
                                finish!(sums, row);
                            }
                        }
                    }
                    index += usize::from(summing.is_none());
                }
            }
        }
    }
}

/// Takes from each channel's sum what its zero point has added, for a window whose values add up to `total`.
#[inline(always)]
fn less_shares<U: Unit>(sums: U::Sums, zeros: &[i32; PANEL], total: i32) -> U::Sums {
    let mut sums: [i32; PANEL] = bytemuck::cast(sums);
    for (sum, zero) in sums.iter_mut().zip(zeros) {
        *sum = sum.wrapping_sub(zero.wrapping_mul(total));
    }
    bytemuck::cast(sums)
}

/// # Safety
/// Nothing else uses these values of the output meanwhile.
#[inline(always)]
unsafe fn store<T: Pod>(output: Disjoint<u8>, at: usize, count: usize, values: [T; PANEL]) {
    let (start, size) = (at * size_of::<T>(), size_of::<T>());
    // SAFETY: the caller's promise.
    unsafe {
        if count == PANEL {
            output.part(start..start + PANEL * size).copy_from_slice(bytemuck::cast_slice(&values));
        } else {
            store_some(output.part(start..start + count * size), values);
        }
    }
}

/// Out of line, or the compiler merges both cases of [`store`] into one call of `memcpy`.
#[inline(never)]
fn store_some<T: Pod>(output: &mut [u8], values: [T; PANEL]) {
    output.copy_from_slice(&bytemuck::cast_slice(&values)[..output.len()]);
}
