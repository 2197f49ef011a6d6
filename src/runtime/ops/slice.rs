//! Operators whose output is a strided block of their input.

use super::{
    broadcast::{broadcast_shapes, broadcast_strides},
    copy::{Walk, block_of_input, strides},
    shape::moves,
};
use crate::{
    error::{Result, ensure},
    runtime::graph::{Prepared, TensorType, resolve_axis},
};

/// Inputs: a tensor, and for each output axis the input axis that it is? (reversed).
pub(crate) struct Transpose;

moves!(Transpose, |self, inputs| {
    let input = inputs.ty(0)?;
    let rank = input.rank();
    let order = if inputs.has(1) { inputs.axes(1, rank)? } else { (0..rank).rev().collect() };
    let complete = order.len() == rank && (0..rank).all(|axis| order.contains(&axis));
    ensure!(complete, "{order:?} is no order of the axes of {input}");
    permuted(&input.shape, &order, |shape| input.with_shape(shape))
});

/// Transposes each matrix. Inputs: a tensor of at least two axes.
pub(crate) struct SwapLastAxes;

moves!(SwapLastAxes, |self, inputs| {
    let input = inputs.ty(0)?;
    let mut order: Vec<_> = (0..input.rank()).collect();
    order.swap(resolve_axis(-2, input.rank())?, input.rank() - 1);
    permuted(&input.shape, &order, |shape| input.with_shape(shape))
});

/// Input 0, seen as having this shape, with its axes in another order.
pub(super) fn permuted(
    shape: &[usize],
    order: &[usize],
    output: impl FnOnce(&[usize]) -> Result<TensorType>,
) -> Result<Prepared> {
    let from = strides(shape);
    let (shape, strides): (Vec<_>, Vec<_>) = order.iter().map(|&axis| (shape[axis], from[axis])).unzip();
    block_of_input(output(&shape)?, &shape, Walk { start: 0, strides: &strides })
}

/// A block that is narrowed one axis at a time.
struct Selection {
    start: usize,
    shape: Vec<usize>,
    strides: Vec<isize>,
}

impl Selection {
    fn all(input: &TensorType) -> Self {
        Self { start: 0, shape: input.shape.clone(), strides: strides(&input.shape) }
    }

    /// As Python's `begin:end:step`.
    fn narrow(&mut self, axis: usize, begin: Option<i64>, end: Option<i64>, step: i64) -> Result<()> {
        ensure!(step != 0, "a slice has a step of 0");
        let size = self.shape[axis] as i64;
        let (first, last) = if step > 0 { (0, size) } else { (size - 1, -1) };
        let place = |index: i64| (if index < 0 { index + size } else { index }).clamp(first.min(last), first.max(last));
        let (begin, end) = (begin.map_or(first, place), end.map_or(last, place));
        let count = (((end - begin) * step.signum()).max(0) as u64).div_ceil(step.unsigned_abs());
        self.shape[axis] = count as usize;
        if count > 0 {
            self.start = self.start.wrapping_add_signed(begin as isize * self.strides[axis]);
            self.strides[axis] *= if count > 1 { step as isize } else { 1 };
        }
        Ok(())
    }

    fn into_output(self, input: &TensorType, shape: Option<&[usize]>) -> Result<Prepared> {
        let output = input.with_shape(shape.unwrap_or(&self.shape))?;
        block_of_input(output, &self.shape, Walk { start: self.start, strides: &self.strides })
    }
}

/// ONNX's slices, which are Python's unless they step backward.
/// Inputs: a tensor, begins, ends, axes? (the first ones), steps? (1).
pub(crate) struct Slice;

/// The bounds with which Python takes what ONNX does, in a slice that steps backward over `size` elements.
fn backward_bounds(begin: i64, end: i64, size: usize) -> (i64, Option<i64>) {
    // A begin before the first element is moved onto it, where Python would take nothing.
    let begin = begin.max(-(size as i64));
    // ONNX Runtime reads the greatest integer as "to the end" in either direction.
    let is_open = end == i64::MAX || end == i64::from(i32::MAX);
    (begin, (!is_open).then_some(end))
}

moves!(Slice, |self, inputs| {
    let (input, begins, ends) = (inputs.ty(0)?, inputs.ints(1)?, inputs.ints(2)?);
    let axes = inputs.optional_ints(3)?.unwrap_or_else(|| (0..begins.len() as i64).collect());
    let steps = inputs.optional_ints(4)?.unwrap_or_else(|| vec![1; begins.len()]);
    ensure!([ends.len(), axes.len(), steps.len()] == [begins.len(); 3], "the slice's lists differ in length");
    let mut selection = Selection::all(input);
    for (index, &axis) in axes.iter().enumerate() {
        let axis = resolve_axis(axis, input.rank())?;
        let (begin, end, step) = (begins[index], ends[index], steps[index]);
        let (begin, end) = if step < 0 { backward_bounds(begin, end, input.shape[axis]) } else { (begin, Some(end)) };
        selection.narrow(axis, Some(begin), end, step)?;
    }
    selection.into_output(input, None)
});

/// Inputs: a tensor, a begin for each axis, and a size for each, -1 for all the rest.
pub(crate) struct SliceBySize;

moves!(SliceBySize, |self, inputs| {
    let (input, begins, sizes) = (inputs.ty(0)?, inputs.ints(1)?, inputs.ints(2)?);
    ensure!([begins.len(), sizes.len()] == [input.rank(); 2], "a slice of {input} needs a begin and a size per axis");
    let mut selection = Selection::all(input);
    for (axis, (&begin, &size)) in begins.iter().zip(&sizes).enumerate() {
        let whole = input.shape[axis] as i64;
        let end = if size == -1 { whole } else { begin.saturating_add(size) };
        ensure!(0 <= begin && begin <= end && end <= whole, "{sizes:?} from {begins:?} reaches outside {input}");
        selection.narrow(axis, Some(begin), Some(end), 1)?;
    }
    selection.into_output(input, None)
});

/// NumPy's indexing, with one bit of each mask per entry. Inputs: a tensor, begins, ends, steps.
#[derive(Clone, Copy, Default)]
pub(crate) struct StridedSlice {
    pub begin_mask: i64,
    pub end_mask: i64,
    pub ellipsis_mask: i64,
    pub new_axis_mask: i64,
    pub shrink_axis_mask: i64,
}

moves!(StridedSlice, |self, inputs| {
    let (input, begins, ends, steps) = (inputs.ty(0)?, inputs.ints(1)?, inputs.ints(2)?, inputs.ints(3)?);
    let entries = begins.len();
    ensure!([ends.len(), steps.len()] == [entries; 2] && entries < 63, "the slice's lists differ in length");
    let has = |mask: i64, entry: usize| mask >> entry & 1 == 1;
    let (mut selection, mut shape, mut axis) = (Selection::all(input), Vec::new(), 0);
    for entry in 0..entries {
        if has(self.ellipsis_mask, entry) {
            let later = (entry + 1..entries).filter(|&later| !has(self.new_axis_mask, later)).count();
            let end = input.rank().saturating_sub(later).max(axis);
            shape.extend(&input.shape[axis..end]);
            axis = end;
        } else if has(self.new_axis_mask, entry) {
            shape.push(1);
        } else {
            ensure!(axis < input.rank(), "the slice has more entries than {input} has axes");
            if has(self.shrink_axis_mask, entry) {
                let (size, index) =
                    (input.shape[axis] as i64, if has(self.begin_mask, entry) { 0 } else { begins[entry] });
                ensure!((-size..size).contains(&index), "index {index} is outside axis {axis} of {input}");
                selection.narrow(axis, Some(index), Some(index.rem_euclid(size) + 1), 1)?;
            } else {
                let unless = |mask, index| (!has(mask, entry)).then_some(index);
                let (begin, end) = (unless(self.begin_mask, begins[entry]), unless(self.end_mask, ends[entry]));
                selection.narrow(axis, begin, end, steps[entry])?;
                shape.push(selection.shape[axis]);
            }
            axis += 1;
        }
    }
    shape.extend(&input.shape[axis..]);
    selection.into_output(input, Some(&shape))
});

/// Inputs: a tensor, and the axes to reverse.
pub(crate) struct Reverse;

moves!(Reverse, |self, inputs| {
    let input = inputs.ty(0)?;
    let mut selection = Selection::all(input);
    inputs.axes(1, input.rank())?.into_iter().try_for_each(|axis| selection.narrow(axis, None, None, -1))?;
    selection.into_output(input, None)
});

/// Inputs: a tensor, and a shape to broadcast it with. A scalar fills that shape.
pub(crate) struct Broadcast;

moves!(Broadcast, |self, inputs| {
    let input = inputs.ty(0)?;
    let output = input.with_shape(&broadcast_shapes(&input.shape, &inputs.sizes(1)?)?)?;
    let strides = broadcast_strides(&input.shape, output.rank());
    block_of_input(output.clone(), &output.shape, Walk { start: 0, strides: &strides })
});

/// Inputs: a tensor, and how often to repeat it along each axis.
pub(crate) struct Tile;

moves!(Tile, |self, inputs| {
    let (input, repeats) = (inputs.ty(0)?, inputs.sizes(1)?);
    ensure!(repeats.len() == input.rank(), "{repeats:?} is not one count for each axis of {input}");
    let pairs = || repeats.iter().zip(&input.shape);
    let output = input.with_shape(&pairs().map(|(count, size)| count.saturating_mul(*size)).collect::<Vec<_>>())?;
    let shape: Vec<_> = pairs().flat_map(|(&count, &size)| [count, size]).collect();
    let strides: Vec<_> = strides(&input.shape).into_iter().flat_map(|stride| [0, stride]).collect();
    block_of_input(output, &shape, Walk { start: 0, strides: &strides })
});

/// `[…, samples]` to the `[…, frames, length]` that fit. Inputs: a tensor, the length, the hop.
pub(crate) struct Frames;

moves!(Frames, |self, inputs| {
    let (input, length, hop) = (inputs.ty(0)?, inputs.size(1)?, inputs.size(2)?);
    ensure!(hop > 0, "the hop between frames is 0");
    let count = input.last()?.checked_sub(length).map_or(0, |spare| spare / hop + 1);
    let leading = input.rank() - 1;
    let output = input.with_shape(&[&input.shape[..leading], &[count, length]].concat())?;
    let strides = [&strides(&input.shape)[..leading], &[hop as isize, 1]].concat();
    block_of_input(output.clone(), &output.shape, Walk { start: 0, strides: &strides })
});
