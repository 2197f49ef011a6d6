//! Padding and cropping.

use std::ops::Range;

use super::{
    copy::{BlockCopy, Walk, fill, for_each_index, strides},
    shape::moves,
};
use crate::{
    error::{Result, ensure, over_limit},
    runtime::graph::{Inputs, Prepared, TensorType, to_size, volume},
};

/// What lies outside `a b c d`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PadMode {
    Constant,
    /// `c b | a b c d | c b`
    Reflect,
    /// `b a | a b c d | d c`
    Symmetric,
    /// `a a | a b c d | d d`
    Edge,
    /// `c d | a b c d | a b`
    Wrap,
}

/// Inputs: a tensor, the amounts, the constant? (0), axes? (all). A negative amount crops.
///
/// The amounts are a matrix with a row of `[before, after]` per axis, or a vector of all befores, then all afters.
pub(crate) struct Pad(pub PadMode);

impl Pad {
    /// Before and after, for each axis of the tensor.
    pub(crate) fn amounts(inputs: &Inputs) -> Result<Vec<(i64, i64)>> {
        let (input, flat) = (inputs.ty(0)?, inputs.ints(1)?);
        let axes = if inputs.has(3) { inputs.axes(3, input.rank())? } else { (0..input.rank()).collect() };
        ensure!(flat.len() == 2 * axes.len(), "{flat:?} is not two amounts for each of {} axes", axes.len());
        let mut amounts = vec![(0, 0); input.rank()];
        let paired = inputs.ty(1)?.rank() == 2;
        for (index, &axis) in axes.iter().enumerate() {
            amounts[axis] =
                if paired { (flat[2 * index], flat[2 * index + 1]) } else { (flat[index], flat[axes.len() + index]) };
        }
        Ok(amounts)
    }
}

moves!(Pad, |self, inputs| {
    let (input, amounts) = (inputs.ty(0)?, Self::amounts(inputs)?);
    let constant = inputs.has(2) && inputs.ty(2)?.len() > 0;
    ensure!(!constant || inputs.of(2, input.dtype)?.len() == 1, "the padding must be one value");
    let padding = Padder::new(input, &amounts, self.0)?;
    if amounts.iter().all(|&amount| amount == (0, 0)) {
        return Prepared::view(input.clone());
    }
    let zero = &[0; 8][..input.dtype.size()];
    Prepared::new(padding.output.clone(), move |inputs, outputs| {
        padding.run(inputs.bytes(0), if constant { inputs.bytes(2) } else { zero }, outputs.bytes(0));
        Ok(())
    })
});

/// A stretch of an output axis, and where it comes from.
#[derive(Clone, Copy)]
struct Stretch {
    to: usize,
    count: usize,
    from: usize,
    step: isize,
}

fn stretches(size: usize, before: i64, padded: usize, mode: PadMode) -> Vec<Stretch> {
    let (size, mut found, mut to) = (size as i64, Vec::new(), 0);
    while to < padded as i64 && size > 0 && found.len() <= MAX_BLOCKS {
        let at = to - before;
        let mirrored = |period: i64, turn: i64, last: i64| match at.rem_euclid(period) {
            phase if phase < size => (Some(phase), 1, size - phase),
            phase => (Some(turn - phase), -1, turn - phase + 1 - last),
        };
        let (from, step, count) = match mode {
            _ if (0..size).contains(&at) => (Some(at), 1, size - at),
            PadMode::Constant => (None, 0, if at < 0 { -at } else { i64::MAX }),
            PadMode::Reflect if size > 1 => mirrored(2 * size - 2, 2 * size - 2, 1),
            PadMode::Symmetric => mirrored(2 * size, 2 * size - 1, 0),
            PadMode::Wrap => (Some(at.rem_euclid(size)), 1, size - at.rem_euclid(size)),
            PadMode::Edge | PadMode::Reflect if at < 0 => (Some(0), 0, -at),
            PadMode::Edge | PadMode::Reflect => (Some(size - 1), 0, i64::MAX),
        };
        let count = count.min(padded as i64 - to);
        found.extend(from.map(|from| Stretch { to: to as usize, count: count as usize, from: from as usize, step }));
        to += count;
    }
    found
}

const MAX_BLOCKS: usize = 100_000;

/// Planned padding.
pub(crate) struct Padder {
    pub output: TensorType,
    copies: Vec<BlockCopy>,
    /// With constant padding, up to the last padded axis: the size of each, and the part that the input covers.
    covered: Vec<(usize, Range<usize>)>,
}

impl Padder {
    pub(crate) fn new(input: &TensorType, amounts: &[(i64, i64)], mode: PadMode) -> Result<Self> {
        let (mut shape, mut axes) = (Vec::new(), Vec::new());
        for (&size, &(before, after)) in input.shape.iter().zip(amounts) {
            to_size(before.saturating_abs()).and(to_size(after.saturating_abs()))?;
            let padded = to_size(size as i64 + before + after)?;
            ensure!(mode == PadMode::Constant || size > 0 || padded == 0, "an empty axis has no edge to repeat");
            shape.push(padded);
            axes.push(stretches(size, before, padded, mode));
        }
        let output = input.with_shape(&shape)?;
        let counts: Vec<_> = axes.iter().map(Vec::len).collect();
        if volume(&counts) > MAX_BLOCKS {
            return Err(over_limit!("the padding repeats its input past the limit of {MAX_BLOCKS} times"));
        }
        let (from, to, mut copies) = (strides(&input.shape), strides(&shape), Vec::new());
        for_each_index(&counts, &mut |choice| {
            let (mut block, mut steps, mut source, mut target) = (Vec::new(), Vec::new(), 0, 0);
            for (axis, &chosen) in choice.iter().enumerate() {
                let stretch = axes[axis][chosen];
                block.push(stretch.count);
                steps.push(stretch.step * from[axis]);
                source += stretch.from * from[axis] as usize;
                target += stretch.to * to[axis] as usize;
            }
            let (from, to) = (Walk { start: source, strides: &steps }, Walk { start: target, strides: &to });
            copies.push(BlockCopy::new(input.dtype.size(), &block, from, to));
        });
        let part = |stretches: &Vec<Stretch>| stretches.first().map_or(0..0, |only| only.to..only.to + only.count);
        let mut covered: Vec<_> = shape.iter().copied().zip(axes.iter().map(part)).collect();
        while covered.pop_if(|(size, part)| mode != PadMode::Constant || part.len() == *size).is_some() {}
        Ok(Self { output, copies, covered })
    }

    pub(crate) fn run(&self, source: &[u8], constant: &[u8], target: &mut [u8]) {
        fill_around(&self.covered, constant, target);
        self.copies.iter().for_each(|copy| copy.run(source, target));
    }
}

/// Fills at least what the input does not cover.
fn fill_around(covered: &[(usize, Range<usize>)], constant: &[u8], target: &mut [u8]) {
    /// Up to so many bytes, one call for all is faster than two for the edges.
    const SHORT: usize = 512;
    let [(size, part), inner @ ..] = covered else { return };
    let step = target.len() / (*size).max(1);
    if target.len() <= SHORT || (step <= SHORT && !inner.is_empty()) {
        return fill(target, constant);
    }
    fill(&mut target[..part.start * step], constant);
    fill(&mut target[part.end * step..], constant);
    if !inner.is_empty() {
        let slabs = target[part.start * step..part.end * step].chunks_exact_mut(step);
        slabs.for_each(|slab| fill_around(inner, constant, slab));
    }
}
