//! The loops of integer layers, over the few steps that each instruction set writes for itself.

use bytemuck::Pod;

use super::{
    portable::Portable,
    scaling::{Bytes, Factors},
};
use crate::runtime::graph::{elements, elements_mut};

/// Output channels that are computed together.
pub(super) const PANEL: usize = 16;
/// Rows that go through every panel while they are in the cache.
const ROW_BLOCK: usize = 96;

/// An instruction set. Every method is `unsafe` in that the CPU must have it.
pub(super) trait Unit {
    /// What a matrix product reads its input as.
    type Value: Pod + From<i8>;
    /// One for each channel of a panel.
    type Sums: Copy;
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
}

/// A [`Unit`] that this CPU has.
#[derive(Clone, Copy)]
pub(super) struct Engine {
    pub layout: Layout,
    run: unsafe fn(Job),
}

impl Engine {
    fn of<U: Unit>(run: unsafe fn(Job)) -> Self {
        Self { layout: Layout { group: U::GROUP, place: U::place, place_in_pair: U::place_in_pair }, run }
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

    pub(super) fn run(self, job: Job) {
        // SAFETY: an engine is only made for instructions that the CPU has.
        unsafe { (self.run)(job) }
    }
}

/// Weights in the order in which a [`Unit`] reads them, one panel after another.
pub(super) enum Weights {
    Product(Vec<i8>),
    Depthwise(Vec<[i16; 2 * PANEL]>),
}

/// The output channels of a panel, and where their input starts within a window.
#[derive(Clone, Copy)]
pub(super) struct Panel {
    pub first: usize,
    pub count: usize,
    pub input: usize,
}

pub(super) struct Job<'a> {
    pub input: &'a [u8],
    /// `0x80` if the input is unsigned.
    pub flip: u8,
    /// Room for the input as `i16`, and for a panel more.
    pub staged: &'a mut [u8],
    pub starts: &'a [u32],
    /// Where each step reads, from the start of a row.
    pub offsets: &'a [u32],
    pub weights: &'a Weights,
    pub panels: &'a [Panel],
    pub biases: &'a [[i32; PANEL]],
    /// Without it, the output is the sums themselves.
    pub narrowing: Option<(&'a [Factors], Bytes)>,
    pub channels: usize,
    pub output: &'a mut [u8],
}

#[inline(always)]
fn stage<'a, T: Pod + From<i8>>(input: &[u8], flip: u8, staged: &'a mut [u8]) -> &'a [T] {
    for (to, &byte) in elements_mut::<T>(staged).iter_mut().zip(input) {
        *to = T::from((byte ^ flip) as i8);
    }
    elements(staged)
}

/// # Safety
/// The CPU has the instructions of `U`.
#[inline(always)]
pub(super) unsafe fn run<U: Unit, const ROWS: usize>(job: Job) {
    let Job { input, flip, staged, starts, offsets, weights, panels, biases, narrowing, channels, output } = job;
    let last_offset = offsets.iter().max().map_or(0, |&offset| offset as usize);
    macro_rules! put {
        ($sums:expr, $row:expr, $index:expr, $panel:expr) => {{
            let at = $row * channels + $panel.first;
            match narrowing {
                Some((factors, bytes)) => store(output, at, $panel.count, U::narrow($sums, &factors[$index], bytes)),
                None => store(elements_mut(output), at, $panel.count, U::to_array($sums)),
            }
        }};
    }
    match weights {
        Weights::Depthwise(weights) => {
            let (values, pairs) = (stage::<i16>(input, flip, staged), offsets.as_chunks().0);
            for (block, starts) in starts.chunks(ROW_BLOCK).enumerate() {
                for (index, (panel, weights)) in panels.iter().zip(weights.chunks_exact(pairs.len())).enumerate() {
                    for (row, &start) in (block * ROW_BLOCK..).zip(starts) {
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
            let (values, size) = (stage::<U::Value>(input, flip, staged), offsets.len() * U::GROUP * PANEL);
            for (block, starts) in starts.chunks(ROW_BLOCK).enumerate() {
                for (index, (panel, weights)) in panels.iter().zip(weights.chunks_exact(size)).enumerate() {
                    let window = |start: u32| values[start as usize + panel.input..][..last_offset + U::GROUP].as_ptr();
                    for (first, starts) in (block * ROW_BLOCK..).step_by(ROWS).zip(starts.chunks(ROWS)) {
                        let (bias, weights) = (&biases[index], weights.as_ptr());
                        // SAFETY: the caller's promise; `window` and `size` cover every read.
                        unsafe {
                            if 2 * starts.len() < ROWS {
                                for (row, &start) in (first..).zip(starts) {
                                    put!(U::product(bias, [window(start)], offsets, weights)[0], row, index, panel);
                                }
                                continue;
                            }
                            let mut rows = [window(starts[0]); ROWS];
                            rows.iter_mut().zip(starts).for_each(|(row, &start)| *row = window(start));
                            let sums = U::product(bias, rows, offsets, weights);
                            for (row, &sums) in (first..).zip(&sums[..starts.len()]) {
                                put!(sums, row, index, panel);
                            }
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn store<T: Copy>(output: &mut [T], at: usize, count: usize, values: [T; PANEL]) {
    if count == PANEL {
        output[at..at + PANEL].copy_from_slice(&values);
    } else {
        store_some(&mut output[at..at + count], values);
    }
}

/// Out of line, or the compiler merges both cases of [`store`] into one call of `memcpy`.
#[inline(never)]
fn store_some<T: Copy>(output: &mut [T], values: [T; PANEL]) {
    output.copy_from_slice(&values[..output.len()]);
}
