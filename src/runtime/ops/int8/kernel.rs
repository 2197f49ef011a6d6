//! The loops of integer layers, over the few steps that each instruction set writes for itself.

use std::{mem::MaybeUninit, ops::Range};

use bytemuck::Pod;

use super::scaling::{Bytes, Factors, Rounding};
use crate::runtime::graph::{Buffer, Disjoint, elements};

/// Output channels that are computed together.
pub(super) const PANEL: usize = 16;
/// Rows that go through every panel while they are in the cache.
pub(super) const ROW_BLOCK: usize = 120;
/// The most rows of a tile.
const TALLEST: usize = 10;
/// Windows of a depthwise layer that share each load of the weights.
pub(super) const DEPTHWISE_ROWS: usize = 4;

/// An instruction set. Every method is `unsafe` in that the CPU must have it.
pub(super) trait Unit {
    /// What a matrix product reads its input as.
    type Value: Pod + From<i8>;
    /// An `i32` for each channel of a panel, in their order.
    type Sums: Pod;
    /// Consecutive input values that one step of a product takes.
    const GROUP: usize;

    /// What an exclusive or does to each signed value before a product reads it.
    const FLIP: u8 = 0;
    /// Whether it has a [`Unit::product_in_fours`] of its own.
    const TAKES_FOURS: bool = false;
    /// The same of [`Unit::narrow_rectified`].
    const RECTIFIES: bool = false;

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
    /// As for [`Unit::product`], and each four steps read one stretch of the input.
    #[inline(always)]
    unsafe fn product_in_fours<const ROWS: usize>(
        bias: &[i32; PANEL],
        rows: [*const Self::Value; ROWS],
        offsets: &[u32],
        weights: *const i8,
    ) -> [Self::Sums; ROWS] {
        // SAFETY: the caller's promise.
        unsafe { Self::product(bias, rows, offsets, weights) }
    }

    /// # Safety
    /// Each row has `PANEL` values at each offset.
    unsafe fn depthwise(
        bias: &[i32; PANEL],
        rows: [*const i16; DEPTHWISE_ROWS],
        offsets: &[[u32; 2]],
        weights: &[[i16; 2 * PANEL]],
    ) -> [Self::Sums; DEPTHWISE_ROWS];

    unsafe fn to_array(sums: Self::Sums) -> [i32; PANEL];

    unsafe fn narrow(sums: Self::Sums, factors: &Factors, bytes: Bytes) -> [u8; PANEL];

    /// The same in fixed point, for factors below 1 and a layer that gives nothing below zero, as after a ReLU.
    #[inline(always)]
    unsafe fn narrow_rectified(sums: Self::Sums, factors: &Factors, bytes: Bytes) -> [u8; PANEL] {
        // SAFETY: the caller's promise.
        unsafe { Self::narrow(sums, factors, bytes) }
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
    /// What its engine has made of the input, with room for a panel more.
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

/// Computes the sums of a block of rows for one panel, and then finishes them all, so that each of the two loops keeps
/// what it needs in registers.
///
/// # Safety
/// The CPU has the instructions of `U`, and nothing else uses the job's block of the output meanwhile.
#[inline(always)]
pub(super) unsafe fn run<U: Unit, const ROWS: usize>(job: Job) {
    let Job { staged, starts, offsets, weights, zeros, panels, biases, .. } = job;
    let last_offset = offsets.iter().max().map_or(0, |&offset| offset as usize);
    let is_in_fours = U::TAKES_FOURS && lie_in_fours(offsets, U::GROUP as u32);
    let (mut room, mut totals) = ([MaybeUninit::<U::Sums>::uninit(); ROW_BLOCK + TALLEST], [0; ROW_BLOCK]);
    for (first_row, starts) in job.rows.clone().step_by(ROW_BLOCK).zip(starts[job.rows.clone()].chunks(ROW_BLOCK)) {
        let last_start = starts.iter().fold(0, |last, start| last.max(*start)) as usize;
        let (mut index, mut summed_input) = (job.own_panels.start, None);
        while index < job.own_panels.end {
            let input = panels[index].input;
            // Where the weights have zero points, a pass with weights of 1 first sums each window.
            let summing = zeros.filter(|_| summed_input.replace(input) != Some(input));
            match weights {
                Weights::Depthwise(weights) => {
                    let values = elements::<i16>(staged)[input..][..last_start + last_offset + PANEL].as_ptr();
                    let pairs = offsets.as_chunks().0;
                    let weights = &weights[index * pairs.len()..][..pairs.len()];
                    for (starts, to) in starts.chunks(DEPTHWISE_ROWS).zip(room.as_chunks_mut().0) {
                        // SAFETY: the caller's promise, and `values` covers every read.
                        let sums = unsafe { U::depthwise(&biases[index], windows(values, starts), pairs, weights) };
                        *to = sums.map(MaybeUninit::new);
                    }
                }
                Weights::Product(weights) => {
                    let values = elements::<U::Value>(staged)[input..][..last_start + last_offset + U::GROUP].as_ptr();
                    let size = offsets.len() * U::GROUP * PANEL;
                    let (bias, weights) = match summing {
                        Some(zeros) => (&[0; PANEL], zeros.ones[..size].as_ptr()),
                        None => (&biases[index], elements::<i8>(weights.bytes())[index * size..][..size].as_ptr()),
                    };
                    for (starts, to) in starts.chunks(ROWS).zip(room.as_chunks_mut::<ROWS>().0) {
                        // SAFETY: the caller's promise; `values` and `size` cover every read.
                        unsafe {
                            if 2 * starts.len() < ROWS {
                                for (start, to) in starts.chunks(1).zip(to) {
                                    to.write(
                                        product::<U, 1>(bias, windows(values, start), offsets, weights, is_in_fours)[0],
                                    );
                                }
                            } else {
                                let sums =
                                    product::<U, ROWS>(bias, windows(values, starts), offsets, weights, is_in_fours);
                                *to = sums.map(MaybeUninit::new);
                            }
                        }
                    }
                }
            }
            // SAFETY: there is a sum for each of the starts by now.
            let sums = unsafe { room[..starts.len()].assume_init_mut() };
            if summing.is_some() {
                totals
                    .iter_mut()
                    .zip(sums)
                    .for_each(|(total, sums)| *total = bytemuck::cast::<_, [i32; PANEL]>(*sums)[0]);
                continue;
            }
            if let Some(zeros) = zeros {
                for (sums, total) in sums.iter_mut().zip(&totals) {
                    *sums = less_shares::<U>(*sums, &zeros.of_panels[index], *total);
                }
            }
            // SAFETY: the caller's promise.
            unsafe { finish::<U>(&job, sums, first_row, index) };
            index += 1;
        }
    }
}

/// Whether each four steps read one stretch of the input.
fn lie_in_fours(offsets: &[u32], group: u32) -> bool {
    let (fours, rest) = offsets.as_chunks::<4>();
    rest.is_empty() && fours.iter().all(|four| *four == [0, 1, 2, 3].map(|step| four[0] + step * group))
}

/// Past the last of the `starts`, it repeats.
#[inline(always)]
fn windows<T, const ROWS: usize>(values: *const T, starts: &[u32]) -> [*const T; ROWS] {
    let whole: [u32; ROWS] = match starts.try_into() {
        Ok(whole) => whole,
        Err(_) => std::array::from_fn(|row| starts[row.min(starts.len() - 1)]),
    };
    whole.map(|start| values.wrapping_add(start as usize))
}

/// # Safety
/// As for [`Unit::product`].
#[inline(always)]
unsafe fn product<U: Unit, const ROWS: usize>(
    bias: &[i32; PANEL],
    rows: [*const U::Value; ROWS],
    offsets: &[u32],
    weights: *const i8,
    is_in_fours: bool,
) -> [U::Sums; ROWS] {
    // SAFETY: the caller's promise.
    unsafe {
        match is_in_fours {
            true => U::product_in_fours(bias, rows, offsets, weights),
            false => U::product(bias, rows, offsets, weights),
        }
    }
}

/// Writes a panel's sums to the output, as they are or as bytes.
///
/// # Safety
/// As for [`run`].
#[inline(always)]
unsafe fn finish<U: Unit>(job: &Job, all: &[U::Sums], first_row: usize, index: usize) {
    let (Panel { first, count, .. }, channels) = (job.panels[index], job.channels);
    macro_rules! store_each {
        ($type:ty, |$sums:ident| $values:expr) => {{
            let (start, step) = ((first_row * channels + first) * size_of::<$type>(), channels * size_of::<$type>());
            let to = job.output.start_of(start..start + (all.len() - 1) * step + count * size_of::<$type>());
            for (row, &$sums) in all.iter().enumerate() {
                // SAFETY: the caller's promise, and the range above ends with the last row's channels.
                unsafe { store::<$type>(to.add(row * step), count, $values) }
            }
        }};
    }
    let Some((factors, bytes)) = job.narrowing else { return store_each!(i32, |sums| U::to_array(sums)) };
    // A copy, which no store can change, stays in registers. So does a rounding that the loop need not ask for.
    let (factors, rounded) = (factors[index].clone(), |rounding| Bytes { rounding, ..bytes });
    match bytes.rounding {
        Rounding::Float => store_each!(u8, |sums| U::narrow(sums, &factors, rounded(Rounding::Float))),
        Rounding::FixedPoint if U::RECTIFIES && bytes.min >= bytes.zero && factors.left_shift == [0; PANEL] => {
            store_each!(u8, |sums| U::narrow_rectified(sums, &factors, rounded(Rounding::FixedPoint)));
        }
        Rounding::FixedPoint => store_each!(u8, |sums| U::narrow(sums, &factors, rounded(Rounding::FixedPoint))),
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
/// `to` has room for `count` values, which nothing else uses meanwhile.
#[inline(always)]
unsafe fn store<T: Pod>(to: *mut u8, count: usize, values: [T; PANEL]) {
    // SAFETY: the caller's promise.
    unsafe {
        if count == PANEL {
            to.cast::<[T; PANEL]>().write_unaligned(values);
        } else {
            // A copy, so that the values of a whole panel never pass through memory.
            let spilled = values.map(|value| value);
            to.copy_from_nonoverlapping(
                std::hint::black_box(&spilled)[..count].as_ptr().cast(),
                count * size_of::<T>(),
            );
        }
    }
}
