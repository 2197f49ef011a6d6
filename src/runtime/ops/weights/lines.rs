//! The kernels that read a [`Matrix`] where it lies, for each format: products with one row, and decoding.
//!
//! A product with one row uses each weight once, so it is bound by memory. It widens the weights in registers.
#![allow(clippy::needless_range_loop, reason = "with iterators, the vectors do not stay in registers")]

use std::ops::Range;

use super::{Format, Matrix};
use crate::{
    runtime::{
        graph::elements,
        ops::vector::{read, splat, write},
    },
    simd::*,
};

/// Elements that are read at a time: a line of a panel, and the shortest block that shares a scale.
pub(super) const CHUNK: usize = 16;
/// The most vectors in a chunk.
const VECTORS: usize = 4;
/// How many bytes ahead a kernel asks for the weights. The CPU's own prefetcher stops at each page.
const AHEAD: usize = 2048;

/// Only these formats have weights with scales.
const HAS_INTEGER_KERNELS: bool = cfg!(any(feature = "tflite", feature = "onnx"));

const FLOAT: u8 = 0;
const HALF: u8 = 1;
const BRAIN: u8 = 2;
const BYTES: u8 = 3;
const NIBBLES: u8 = 4;

/// Each byte as a float, which a load spreads over a vector faster than a conversion does.
static LEVELS: [f32; 256] = {
    let (mut levels, mut byte) = ([0.0; 256], 0);
    while byte < 256 {
        levels[byte] = byte as f32;
        byte += 1;
    }
    levels
};

/// One line. With `EACH`, each of its elements has a scale of its own.
#[derive(Clone, Copy)]
struct Line<const FORMAT: u8, const EACH: bool> {
    bytes: *const u8,
    factors: *const f32,
    zeros: *const u8,
    shift: u32,
    flip: u8,
}

impl<const FORMAT: u8, const EACH: bool> Line<FORMAT, EACH> {
    const BITS: usize = [32, 16, 16, 8, 4][FORMAT as usize];

    #[inline(always)]
    fn new(matrix: &Matrix, line: usize) -> Self {
        let offset = |elements: usize| if FORMAT == NIBBLES { elements / 2 } else { elements * (Self::BITS / 8) };
        let bytes = matrix.bytes[offset(line * matrix.pitch)..][..offset(matrix.length)].as_ptr();
        let flip = matrix.format.bias() * if FORMAT == NIBBLES { 0x11 } else { 1 };
        let Some(scales) = matrix.scales.as_ref().filter(|_| FORMAT >= BYTES) else {
            assert!(FORMAT < BYTES);
            return Self { bytes, factors: std::ptr::null(), zeros: std::ptr::null(), shift: 0, flip };
        };
        let first = if scales.lines == 1 { line } else { line / scales.lines } * scales.step;
        let blocks = first..=first + ((matrix.length - 1) >> scales.shift);
        let factors = elements::<f32>(scales.factors.bytes())[blocks.clone()].as_ptr();
        Self { bytes, factors, zeros: scales.zeros[blocks].as_ptr(), shift: scales.shift, flip }
    }

    #[inline(always)]
    fn address(self, at: usize) -> *const u8 {
        self.bytes.wrapping_add(if FORMAT == NIBBLES { at / 2 } else { at * (Self::BITS / 8) })
    }

    #[inline(always)]
    fn prefetch(self, at: usize, ahead: usize) {
        prefetch_piece::<1>(self.address(at).wrapping_add(ahead).cast(), 0);
    }

    /// # Safety
    /// The chunk ends within the line. For integers, `at` is a multiple of [`CHUNK`].
    #[inline(always)]
    unsafe fn chunk<S: Widen>(self, simd: S, at: usize) -> [Vector<S>; VECTORS] {
        let mut vectors = [splat(simd, 0.0); VECTORS];
        for (index, vector) in vectors.iter_mut().enumerate().take(CHUNK / S::LANES) {
            let own = at + index * S::LANES;
            let from = self.address(at).wrapping_add(index * S::LANES * Self::BITS / 8);
            // SAFETY: `new` has checked the line's elements and scales, and the caller promises to stay within them.
            unsafe {
                *vector = match FORMAT {
                    FLOAT => load(simd, from.cast()),
                    HALF => simd.load_halves(from),
                    BRAIN => simd.load_brains(from),
                    BYTES => simd.load_bytes(from, self.flip),
                    _ => simd.load_nibbles(from, self.flip),
                };
                if FORMAT >= BYTES && EACH {
                    *vector = (*vector - simd.load_bytes(self.zeros.add(own), 0)) * load(simd, self.factors.add(own));
                } else if FORMAT >= BYTES {
                    let block = at >> self.shift;
                    *vector = (*vector - LEVELS[usize::from(*self.zeros.add(block))]) * *self.factors.add(block);
                }
            }
        }
        vectors
    }
}

/// Calls a kernel for the instruction set and for the matrix's format.
macro_rules! for_format {
    ($kernel:ident($matrix:ident, $($argument:expr),*)) => {{
        let each = $matrix.scales.as_ref().is_some_and(|scales| scales.shift == 0);
        dispatch!(simd => match ($matrix.format, each) {
            (Format::Float, _) => $kernel::<_, FLOAT, false>(simd, $matrix, $($argument),*),
            (Format::Half, _) => $kernel::<_, HALF, false>(simd, $matrix, $($argument),*),
            (Format::Brain, _) => $kernel::<_, BRAIN, false>(simd, $matrix, $($argument),*),
            _ if !HAS_INTEGER_KERNELS => {}
            (Format::Bytes { .. }, false) => $kernel::<_, BYTES, false>(simd, $matrix, $($argument),*),
            (Format::Bytes { .. }, true) => $kernel::<_, BYTES, true>(simd, $matrix, $($argument),*),
            (Format::Nibbles { .. }, false) => $kernel::<_, NIBBLES, false>(simd, $matrix, $($argument),*),
            (Format::Nibbles { .. }, true) => $kernel::<_, NIBBLES, true>(simd, $matrix, $($argument),*),
        })
    }};
}

/// The part of a span of a line that whole chunks cover.
fn chunked(matrix: &Matrix, span: &Range<usize>) -> Range<usize> {
    assert!(span.end <= matrix.length);
    // A chunk of integers must lie within one block of scales.
    let has_kernel = matrix.scales.is_none() || (HAS_INTEGER_KERNELS && span.start.is_multiple_of(CHUNK));
    let whole = if has_kernel { span.len() / CHUNK * CHUNK } else { 0 };
    span.start..span.start + whole
}

/// Writes a span of some lines as floats. `steps` lead from one line to the next, and from one chunk to the next.
pub(super) fn decode(matrix: &Matrix, lines: Range<usize>, span: Range<usize>, to: &mut [f32], steps: [usize; 2]) {
    let whole = chunked(matrix, &span);
    for_format!(decode_chunks(matrix, lines.clone(), whole.clone(), to, steps));
    for (index, line) in lines.enumerate().filter(|_| whole.end < span.end) {
        for at in whole.end..span.end {
            let within = at - span.start;
            to[index * steps[0] + within / CHUNK * steps[1] + within % CHUNK] = matrix.element(line, at);
        }
    }
}

#[inline(always)]
fn decode_chunks<S: Widen, const FORMAT: u8, const EACH: bool>(
    simd: S,
    matrix: &Matrix,
    lines: Range<usize>,
    span: Range<usize>,
    to: &mut [f32],
    [line_step, chunk_step]: [usize; 2],
) {
    const LINES_AHEAD: usize = 6;
    let ahead = matrix.format.byte_len(matrix.pitch).wrapping_mul(LINES_AHEAD);
    for (index, line) in lines.enumerate() {
        let line = Line::<FORMAT, EACH>::new(matrix, line);
        for (chunk, at) in span.clone().step_by(CHUNK).enumerate() {
            let to = &mut to[index * line_step + chunk * chunk_step..][..CHUNK];
            line.prefetch(at, ahead);
            // SAFETY: `chunked` has checked the span.
            let vectors = unsafe { line.chunk(simd, at) };
            for index in 0..CHUNK / S::LANES {
                write::<S>(to, index * S::LANES, vectors[index]);
            }
        }
    }
}

/// Adds to each of `to` the product of `row` with a line, from line `first` on.
pub(super) fn add_dots(matrix: &Matrix, first: usize, row: &[f32], to: &mut [f32]) {
    #[cfg(target_arch = "aarch64")]
    if HAS_INTEGER_KERNELS && let Some(done) = super::nibbles::add_dots(matrix, first, row, to) {
        return add_ends(matrix, first, row, done, to);
    }
    let whole = chunked(matrix, &(0..row.len())).end;
    for_format!(add_dots_of_chunks(matrix, first, &row[..whole], to));
    add_ends(matrix, first, row, whole, to);
}

/// The products that follow the first `whole`.
fn add_ends(matrix: &Matrix, first: usize, row: &[f32], whole: usize, to: &mut [f32]) {
    for (line, sum) in (first..).zip(to).filter(|_| whole < row.len()) {
        *sum += (whole..row.len()).map(|at| row[at] * matrix.element(line, at)).sum::<f32>();
    }
}

#[inline(always)]
fn add_dots_of_chunks<S: Widen, const FORMAT: u8, const EACH: bool>(
    simd: S,
    matrix: &Matrix,
    first: usize,
    row: &[f32],
    to: &mut [f32],
) {
    let vectors = CHUNK / S::LANES;
    for (line, total) in (first..).zip(to) {
        let line = Line::<FORMAT, EACH>::new(matrix, line);
        // The two sets of sums take turns, so that neither waits for its own last product.
        let [mut sums, mut others] = [[splat(simd, 0.0); VECTORS]; 2];
        for (chunk, values) in row.as_chunks::<CHUNK>().0.iter().enumerate() {
            line.prefetch(chunk * CHUNK, AHEAD);
            // SAFETY: `chunked` has checked the row's length.
            let weights = unsafe { line.chunk(simd, chunk * CHUNK) };
            for index in 0..vectors {
                let value = read(simd, values, index * S::LANES);
                (sums[index], others[index]) = (others[index], value.mul_add(weights[index], sums[index]));
            }
        }
        let mut sum = sums[0] + others[0];
        for index in 1..vectors {
            sum += sums[index] + others[index];
        }
        *total += sum.reduce_sum();
    }
}

/// Adds to `to` each line from its element `first` on, times its value of `row`.
pub(super) fn add_scaled_lines(matrix: &Matrix, first: usize, row: &[f32], to: &mut [f32]) {
    let whole = chunked(matrix, &(first..first + to.len())).len();
    let (chunks, rest) = to.split_at_mut(whole);
    for_format!(add_scaled_chunks(matrix, first, row, chunks));
    for (at, sum) in (first + whole..).zip(rest) {
        *sum += row.iter().enumerate().map(|(line, value)| value * matrix.element(line, at)).sum::<f32>();
    }
}

#[inline(always)]
fn add_scaled_chunks<S: Widen, const FORMAT: u8, const EACH: bool>(
    simd: S,
    matrix: &Matrix,
    first: usize,
    row: &[f32],
    to: &mut [f32],
) {
    let (groups, rest) = row.as_chunks::<4>();
    for (group, values) in groups.iter().enumerate() {
        add_lines::<S, FORMAT, EACH, 4>(simd, matrix, [4 * group, first], values, to);
    }
    for (line, &value) in (4 * groups.len()..).zip(rest) {
        add_lines::<S, FORMAT, EACH, 1>(simd, matrix, [line, first], &[value], to);
    }
}

#[inline(always)]
fn add_lines<S: Widen, const FORMAT: u8, const EACH: bool, const LINES: usize>(
    simd: S,
    matrix: &Matrix,
    [first_line, first]: [usize; 2],
    values: &[f32; LINES],
    to: &mut [f32],
) {
    let mut lines = [Line::<FORMAT, EACH>::new(matrix, first_line); LINES];
    for (index, line) in lines.iter_mut().enumerate().skip(1) {
        *line = Line::new(matrix, first_line + index);
    }
    let ahead = matrix.format.byte_len(matrix.pitch).wrapping_mul(LINES);
    for (at, to) in (first..).step_by(CHUNK).zip(to.as_chunks_mut::<CHUNK>().0) {
        let mut sums = [splat(simd, 0.0); VECTORS];
        for index in 0..CHUNK / S::LANES {
            sums[index] = read(simd, to, index * S::LANES);
        }
        for (line, &value) in lines.iter().zip(values) {
            line.prefetch(at, ahead);
            // SAFETY: `chunked` has checked the span.
            let weights = unsafe { line.chunk(simd, at) };
            for index in 0..CHUNK / S::LANES {
                sums[index] = splat(simd, value).mul_add(weights[index], sums[index]);
            }
        }
        for index in 0..CHUNK / S::LANES {
            write::<S>(to, index * S::LANES, sums[index]);
        }
    }
}
