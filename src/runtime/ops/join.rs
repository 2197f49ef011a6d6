//! Joining tensors along an axis, and cutting them apart.

use super::{
    copy::{BlockCopy, Walk, blocks_of_input},
    shape::moves,
};
use crate::{
    error::{Result, ensure, invalid},
    runtime::graph::{Prepared, TensorType, resolve_axis, to_size},
};

/// For each part along an axis of `whole`, the copy into the whole if `joining`, or else out of it.
fn part_copies(whole: &TensorType, axis: usize, sizes: &[usize], joining: bool) -> Vec<BlockCopy> {
    let (outer, total, inner) = whole.around(axis);
    let mut before = 0;
    let copy = |&size: &usize| {
        let (in_whole, in_part) = ([(total * inner) as isize, 1], [(size * inner) as isize, 1]);
        let (within, part) = (Walk { start: before * inner, strides: &in_whole }, Walk { start: 0, strides: &in_part });
        before += size;
        let (from, to) = if joining { (part, within) } else { (within, part) };
        BlockCopy::new(whole.dtype.size(), &[outer, size * inner], from, to)
    };
    sizes.iter().map(copy).collect()
}

fn join(output: TensorType, axis: usize, sizes: &[usize]) -> Result<Prepared> {
    if sizes.len() == 1 {
        return Prepared::view(output);
    }
    let copies = part_copies(&output, axis, sizes, true);
    Prepared::new(output, move |inputs, outputs| {
        let whole = outputs.bytes(0);
        copies.iter().enumerate().for_each(|(index, copy)| copy.run(inputs.bytes(index), whole));
        Ok(())
    })
}

/// Inputs: the tensors, then the axis.
pub(crate) struct Concat;

moves!(Concat, |self, inputs| {
    let count = inputs.len().saturating_sub(1);
    let parts = (0..count).map(|index| inputs.ty(index)).collect::<Result<Vec<_>>>()?;
    let (output, axis, sizes) = concatenated(&parts, inputs.int(count)?)?;
    join(output, axis, &sizes)
});

/// The type of these parts when they are joined, the axis, and the size of each along it.
pub(super) fn concatenated(parts: &[&TensorType], axis: i64) -> Result<(TensorType, usize, Vec<usize>)> {
    // Exporters join `[]` to tensors of any shape.
    let model =
        parts.iter().find(|part| part.shape != [0]).or(parts.first()).ok_or_else(|| invalid!("it has no parts"))?;
    let axis = resolve_axis(axis, model.rank())?;
    let mut sizes = Vec::new();
    for &part in parts {
        let fits = part.rank() == model.rank() && *part == model.resized(axis, part.shape[axis])?;
        ensure!(fits || part.shape == [0], "{part} and {model} cannot be joined along axis {axis}");
        sizes.push(if fits { part.shape[axis] } else { 0 });
    }
    Ok((model.resized(axis, sizes.iter().fold(0, |total, size| size.saturating_add(total)))?, axis, sizes))
}

/// Joins along this new axis. Inputs: tensors of one shape.
pub(crate) struct Stack(pub i64);

moves!(Stack, |self, inputs| {
    let first = inputs.ty(0)?;
    for index in 1..inputs.len() {
        ensure!(inputs.ty(index)? == first, "{first} and {} cannot be stacked", inputs.ty(index)?);
    }
    let (axis, mut shape) = (resolve_axis(self.0, first.rank() + 1)?, first.shape.clone());
    shape.insert(axis, inputs.len());
    join(first.with_shape(&shape)?, axis, &vec![1; inputs.len()])
});

/// Cuts into this many parts. Inputs: a tensor, the axis, sizes? of which one may be -1.
///
/// Without sizes the parts are equal, but for a shorter last one.
pub(crate) struct Split(pub usize);

moves!(Split, |self, inputs| {
    let input = inputs.ty(0)?;
    let axis = inputs.axis(1, input.rank())?;
    let total = input.shape[axis];
    let sizes = inputs.optional_ints(2)?.unwrap_or_else(|| {
        let equal = total.div_ceil(self.0.max(1)) as i64;
        (1..=self.0).map(|part| if part == self.0 { -1 } else { equal }).collect()
    });
    let given = sizes.iter().fold(0, |sum, &size| size.max(0).saturating_add(sum));
    let rest = |&size: &i64| to_size(if size == -1 { total as i64 - given } else { size });
    let sizes = sizes.iter().map(rest).collect::<Result<Vec<_>>>()?;
    let fits = sizes.len() == self.0 && sizes.iter().map(|&size| size as u64).sum::<u64>() == total as u64;
    ensure!(fits, "axis {axis} of {input} cannot be cut into {} parts of sizes {sizes:?}", self.0);
    let outputs = sizes.iter().map(|&size| input.resized(axis, size)).collect::<Result<_>>()?;
    blocks_of_input(outputs, part_copies(input, axis, &sizes, false))
});

/// One output for each index along an axis. Inputs: a tensor.
pub(crate) struct Unstack {
    pub axis: i64,
    pub count: usize,
}

moves!(Unstack, |self, inputs| {
    let input = inputs.ty(0)?;
    let (axis, mut part) = (resolve_axis(self.axis, input.rank())?, input.clone());
    ensure!(part.shape.remove(axis) == self.count, "axis {axis} of {input} is not of size {}", self.count);
    blocks_of_input(vec![part; self.count], part_copies(input, axis, &vec![1; self.count], false))
});
