//! The shapes that operators give when they rearrange, cut or join tensors.

use super::{Query, Size};
#[cfg(any(feature = "tflite", feature = "onnx"))]
use crate::runtime::ops::extra::MoveAxis;
use crate::runtime::{
    graph::resolve_axis,
    ops::{
        binary::Binary,
        gather::{Gather, GatherNd},
        join::{Concat, Split, Stack, Unstack},
        list::DenseList,
        pad::Pad,
        shape::{AsComplex, AsPairs, Flatten, Reshape, Squeeze, Unsqueeze},
        slice::{Broadcast, Frames, Slice, SliceBySize, StridedSlice, SwapLastAxes, Tile, Transpose},
    },
};

type Shape = Vec<Size>;

/// One for each output.
pub(super) fn shapes(query: &mut Query) -> Option<Vec<Shape>> {
    let node = query.node;
    if let Some(&Split(parts)) = node.op() {
        return split(query, parts);
    }
    if let Some(&Unstack { axis, count }) = node.op() {
        let mut part = query.shape(0)?.to_vec();
        part.remove(resolve_axis(axis, part.len()).ok()?);
        return Some(vec![part; count.min(node.outputs.len())]);
    }
    let shape = if let Some(&Reshape { zero_copies }) = node.op() {
        reshape(query, zero_copies)
    } else if node.is::<Concat>() {
        concat(query)
    } else if node.is::<DenseList>() {
        dense_list(query)
    } else {
        let input = query.shape(0)?;
        reordered(query, input).or_else(|| sliced(query, input)).or_else(|| grown(query, input))
    };
    Some(vec![shape?])
}

fn reordered(query: &mut Query, input: &[Size]) -> Option<Shape> {
    let (node, rank) = (query.node, input.len());
    let in_order = |order: Vec<usize>| order.into_iter().map(|axis| input[axis]).collect();
    #[cfg(any(feature = "tflite", feature = "onnx"))]
    if node.is::<MoveAxis>() {
        return MoveAxis::order(query.int(1)?, query.int(2)?, rank).ok().map(in_order);
    }
    let mut shape = input.to_vec();
    if node.is::<Transpose>() {
        shape = in_order(if query.has(1) { query.axes(1, rank)? } else { (0..rank).rev().collect() });
    } else if node.is::<SwapLastAxes>() {
        shape.swap(rank.checked_sub(2)?, rank - 1);
    } else if node.is::<Squeeze>() {
        // Without a list, the number of axes that are left depends on every size.
        let ones = || input.iter().all(|size| size.known().is_some()).then(|| positions_of(input, Size::ONE));
        let gone = if query.has(1) { query.axes(1, rank) } else { ones() }?;
        shape = in_order((0..rank).filter(|axis| !gone.contains(axis)).collect());
    } else if node.is::<Unsqueeze>() {
        let new = query.axes(1, rank + query.ints(1)?.len())?;
        let mut old = input.iter().copied();
        let size = |axis| if new.contains(&axis) { Some(Size::ONE) } else { old.next() };
        shape = (0..rank + new.len()).map(size).collect::<Option<_>>()?;
    } else if let Some(&Flatten(axis)) = node.op() {
        let axis = if axis == rank as i64 { rank } else { resolve_axis(axis, rank).ok()? };
        shape = vec![query.formulas.product(&input[..axis]), query.formulas.product(&input[axis..])];
    } else if node.is::<AsPairs>() {
        shape.push(Size::Known(2));
    } else if node.is::<AsComplex>() {
        shape.pop()?;
    } else {
        return None;
    }
    Some(shape)
}

fn positions_of(sizes: &[Size], wanted: Size) -> Vec<usize> {
    (0..sizes.len()).filter(|&axis| sizes[axis] == wanted).collect()
}

/// The product of the known sizes, and the others.
fn factors(sizes: impl IntoIterator<Item = Size>) -> Option<(i64, Vec<Size>)> {
    let (known, open): (Vec<_>, Vec<_>) = sizes.into_iter().partition(|size| size.known().is_some());
    let product = known.iter().try_fold(1i64, |product, size| product.checked_mul(size.known()?))?;
    Some((product, open))
}

fn reshape(query: &mut Query, zero_copies: bool) -> Option<Shape> {
    const THE_REST: Size = Size::Known(-1);
    let (input, mut shape) = (query.shape(0), query.list(1)?);
    for (axis, size) in shape.iter_mut().enumerate() {
        let own = input.and_then(|input| input.get(axis).copied());
        *size = match *size {
            Size::ZERO if zero_copies => own.unwrap_or_else(|| query.formulas.unknown()),
            // It may turn out to be 0.
            Size::Open(_) if zero_copies && own != Some(*size) => query.formulas.unknown(),
            size => size,
        };
    }
    // The number of elements tells a size exactly, if it is the only one that is not known.
    let is_open = |axis: &usize| !matches!(shape[*axis], Size::Known(0..));
    let open: Vec<_> = (0..shape.len()).filter(is_open).collect();
    let sole = open.first().copied().filter(|_| open.len() == 1);
    if let Some(axis) = sole.or(positions_of(&shape, THE_REST).first().copied()) {
        let others: Vec<_> = [&shape[..axis], &shape[axis + 1..]].concat();
        let rest = input.and_then(|input| quotient(query, input, &others));
        let given = Some(shape[axis]).filter(|size| size.known().is_none());
        shape[axis] = rest.or(given).unwrap_or_else(|| query.formulas.unknown());
    }
    Some(shape)
}

/// The number of elements of one shape over that of another, whose open sizes are all in the first.
fn quotient(query: &mut Query, whole: &[Size], part: &[Size]) -> Option<Size> {
    let (above, mut left) = factors(whole.iter().copied()).filter(|(product, _)| *product > 0)?;
    let (below, cancelled) = factors(part.iter().copied()).filter(|(product, _)| *product > 0)?;
    for size in &cancelled {
        left.remove(left.iter().position(|other| other == size)?);
    }
    // If what cancels is 0, the other open sizes no longer count as they are.
    (cancelled.is_empty() || left.is_empty()).then_some(())?;
    let open = query.formulas.product(&left);
    if above % below == 0 {
        return Some(query.formulas.binary(Binary::Mul, open, Size::Known(above / below)));
    }
    let all = query.formulas.binary(Binary::Mul, open, Size::Known(above));
    Some(query.formulas.binary(Binary::FloorDiv, all, Size::Known(below)))
}

/// The size of `begin:end:step` along an axis.
fn narrowed(query: &mut Query, size: Size, begin: Option<Size>, end: Option<Size>, step: i64) -> Size {
    let formulas = &mut *query.formulas;
    if step <= 0 {
        return if (begin, end, step) == (None, None, -1) { size } else { formulas.unknown() };
    }
    let begin = begin.map_or(Size::ZERO, |begin| formulas.bound(begin, size));
    let end = end.map_or(size, |end| formulas.bound(end, size));
    if (begin, step) == (Size::ZERO, 1) { end } else { formulas.steps(begin, end, step) }
}

fn sliced(query: &mut Query, input: &[Size]) -> Option<Shape> {
    let (node, rank, mut shape) = (query.node, input.len(), input.to_vec());
    if node.is::<Slice>() {
        let (begins, ends) = (query.list(1)?, query.list(2)?);
        let axes = if query.has(3) { query.axes(3, rank)? } else { (0..begins.len()).collect() };
        let steps = if query.has(4) { query.ints(4)? } else { vec![1; begins.len()] };
        for (entry, &axis) in axes.iter().enumerate() {
            let (begin, end) = (*begins.get(entry)?, *ends.get(entry)?);
            shape[axis] = narrowed(query, *shape.get(axis)?, Some(begin), Some(end), *steps.get(entry)?);
        }
    } else if node.is::<SliceBySize>() {
        let bounds = query.list(1)?.into_iter().zip(query.list(2)?);
        for (size, (begin, wanted)) in shape.iter_mut().zip(bounds) {
            let rest = query.formulas.binary(Binary::Sub, *size, begin);
            *size = match wanted {
                Size::Known(-1) => rest,
                Size::Known(_) => wanted,
                // It may turn out to be -1.
                Size::Open(_) => {
                    let past_rest = query.formulas.add(rest, Size::ONE);
                    query.formulas.bound(wanted, past_rest)
                }
            };
        }
    } else if let Some(masks) = node.op::<StridedSlice>() {
        shape = strided_slice(query, input, masks)?;
    } else if let Some(&Gather { batch_axes }) = node.op() {
        let axis = if query.has(2) { query.axis(2, rank)? } else { resolve_axis(0, rank).ok()? };
        let indices = query.shape(1)?.get(usize::try_from(batch_axes).ok()?..)?;
        shape = [&input[..axis], indices, &input[axis + 1..]].concat();
    } else if let Some(&GatherNd { batch_axes }) = node.op() {
        let (depth, rows) = query.shape(1)?.split_last()?;
        shape = [rows, input.get(batch_axes.checked_add(usize::try_from(depth.known()?).ok()?)?..)?].concat();
    } else if node.is::<Frames>() {
        let (samples, length, hop) = (shape.pop()?, query.size(1), query.int(2).filter(|&hop| hop > 0));
        let count = hop.map(|hop| query.formulas.windows(samples, length, hop));
        shape.extend([count.unwrap_or_else(|| query.formulas.unknown()), length]);
    } else {
        return None;
    }
    Some(shape)
}

fn strided_slice(query: &mut Query, input: &[Size], masks: &StridedSlice) -> Option<Shape> {
    let (begins, ends, steps) = (query.list(1)?, query.list(2)?, query.ints(3)?);
    let has = |mask: i64, entry: usize| mask >> entry & 1 == 1;
    let (mut shape, mut rest) = (Vec::new(), input);
    for (entry, &step) in steps.iter().enumerate() {
        if has(masks.ellipsis_mask, entry) {
            let later = (entry + 1..steps.len()).filter(|&later| !has(masks.new_axis_mask, later)).count();
            let (passed, left) = rest.split_at(rest.len().saturating_sub(later));
            shape.extend(passed);
            rest = left;
        } else if has(masks.new_axis_mask, entry) {
            shape.push(Size::ONE);
        } else {
            let (&size, left) = rest.split_first()?;
            rest = left;
            if !has(masks.shrink_axis_mask, entry) {
                let begin = Some(*begins.get(entry)?).filter(|_| !has(masks.begin_mask, entry));
                let end = Some(*ends.get(entry)?).filter(|_| !has(masks.end_mask, entry));
                shape.push(narrowed(query, size, begin, end, step));
            }
        }
    }
    Some([&shape, rest].concat())
}

fn grown(query: &mut Query, input: &[Size]) -> Option<Shape> {
    let (node, rank, mut shape) = (query.node, input.len(), input.to_vec());
    if node.is::<Pad>() {
        let axes = if query.has(3) { query.axes(3, rank)? } else { (0..rank).collect() };
        let (amounts, paired) = (query.list(1)?, query.shape(1)?.len() == 2);
        for (entry, &axis) in axes.iter().enumerate() {
            let [before, after] = if paired { [2 * entry, 2 * entry + 1] } else { [entry, axes.len() + entry] };
            let added = query.formulas.add(*amounts.get(before)?, *amounts.get(after)?);
            shape[axis] = query.formulas.add(input[axis], added);
        }
    } else if node.is::<Broadcast>() {
        let wanted = query.list(1)?;
        shape = query.formulas.broadcast(input, &wanted);
    } else if node.is::<Tile>() {
        let repeats = query.list(1)?;
        shape.iter_mut().zip(repeats).for_each(|(size, count)| *size = query.formulas.product(&[*size, count]));
    } else if let Some(&Stack(axis)) = node.op() {
        shape.insert(resolve_axis(axis, rank + 1).ok()?, node.inputs.len().into());
    } else {
        return None;
    }
    Some(shape)
}

fn concat(query: &mut Query) -> Option<Shape> {
    let count = query.node.inputs.len().checked_sub(1)?;
    let parts: Vec<_> = (0..count).map(|index| query.shape(index)).collect();
    // An empty vector joins tensors of any shape, so a vector tells the number of axes only among its like.
    let all_known = parts.iter().all(Option::is_some);
    let model = parts.iter().flatten().max_by_key(|part| part.len()).filter(|model| all_known || model.len() > 1)?;
    let (axis, mut shape) = (query.axis(count, model.len())?, model.to_vec());
    shape[axis] = Size::ZERO;
    for part in parts.iter().rev() {
        let part = part.filter(|part| part.len() == model.len());
        for (at, (size, &own)) in shape.iter_mut().zip(part.unwrap_or_default()).enumerate() {
            if at != axis && size.known().is_none() {
                *size = own;
            }
        }
        let added = part.map_or_else(|| query.formulas.unknown(), |part| part[axis]);
        shape[axis] = query.formulas.add(shape[axis], added);
    }
    Some(shape)
}

fn split(query: &mut Query, parts: usize) -> Option<Vec<Shape>> {
    let input = query.shape(0)?;
    let axis = query.axis(1, input.len())?;
    let equal = input[axis].known().filter(|total| total.checked_rem(parts as i64) == Some(0));
    let given = if query.has(2) { query.ints(2) } else { None };
    let outputs = query.node.outputs.len();
    let part = |index: usize| {
        let size = match &given {
            Some(sizes) => sizes.get(index).copied().filter(|&size| size >= 0),
            None => equal.filter(|_| !query.has(2)).map(|total| total / parts as i64),
        };
        let mut shape = input.to_vec();
        shape[axis] = size.map_or_else(|| query.formulas.unknown(), Size::Known);
        shape
    };
    Some((0..outputs).map(part).collect())
}

/// A list's elements are held to the shape that the graph states for them.
fn dense_list(query: &mut Query) -> Option<Shape> {
    let stated = query.literal(1).filter(|sizes| DenseList::states_shape(sizes)).and(query.ints(1))?;
    let size = |size: i64| if size < 0 { query.formulas.unknown() } else { Size::Known(size) };
    Some([-1].into_iter().chain(stated).map(size).collect())
}
