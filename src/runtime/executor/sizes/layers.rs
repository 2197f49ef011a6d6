//! The shapes and element types that operators give when they compute.

use super::{Query, Size, with_slots};
#[cfg(feature = "onnx")]
use crate::runtime::ops::transformer::{HasRank, Rotary};
#[cfg(any(feature = "tflite", feature = "onnx"))]
use crate::runtime::ops::{extra, int8};
use crate::runtime::{
    executor::evaluate::context_without_data,
    graph::{DataType, Node, Place, Role, Slot, TensorType, resolve_axis},
    ops::{
        binary::Binary,
        blocks::{BatchToSpace, DepthBlocks, SpaceToBatch},
        conv::{Conv, TransposedConv},
        ctc::CtcDecoder,
        fourier::{Fourier, Transform},
        gather::{BandPart, ReverseSequence, ScatterNd},
        image::{self, DecodeJpeg, Patches},
        list::DenseList,
        mask::LengthMask,
        matmul::MatMul,
        microfrontend::Microfrontend,
        normalize::{Softmax, Standardize},
        pcm::DecodeRaw,
        pool::Pool,
        quantize::FakeQuantize,
        recurrent::Recurrent,
        reduce::Reduce,
        search::{ArgExtreme, NonZero, TopK},
        select::Select,
        sequence::{Cumulative, LinSpace, Random, Range},
        shape::{FillLike, Identity, ShapeOf},
        signal::{AudioSpectrogram, DecodeWav, Mfcc},
        slice::Reverse,
        transformer::Attention,
        unary::{Cast, Unary},
        window::{PadForWindows, Padding, Sliding},
    },
};

type Shape = Vec<Size>;

/// Whether the output has the shape and the element type of input 0.
fn keeps_type(node: &Node) -> bool {
    let normalizes = node.is::<Softmax>() || node.is::<Standardize>() || node.is::<FakeQuantize>();
    let overwrites = node.is::<ScatterNd>() || node.is::<BandPart>() || node.is::<FillLike>();
    let reorders = node.is::<Identity>() || node.is::<Reverse>() || node.is::<ReverseSequence>();
    #[cfg(feature = "onnx")]
    let normalizes = normalizes || node.is::<Rotary>() || node.is::<HasRank>();
    normalizes || overwrites || reorders || node.is::<Cumulative>()
}

fn keeps_shape(node: &Node) -> bool {
    #[cfg(any(feature = "tflite", feature = "onnx"))]
    {
        let quantizes = node.is::<int8::Quantize>() || node.is::<int8::Dequantize>() || node.is::<int8::Lookup>();
        let overwrites = node.is::<extra::ScatterElements>() || node.is::<extra::UpdateSlice>();
        if quantizes || overwrites || node.is::<extra::Triangle>() || node.is::<extra::CastLike>() {
            return true;
        }
    }
    keeps_type(node) || node.is::<Unary>() || node.is::<Cast>()
}

pub(super) fn dtype(query: &Query, output: usize) -> Option<DataType> {
    let node = query.node;
    let is_layer = node.is::<Conv>()
        || node.is::<MatMul>()
        || node.is::<Pool>()
        || node.is::<Recurrent>()
        || node.is::<Attention>();
    if node.op.role() == Role::Moves || keeps_type(node) || is_layer || node.is::<Reduce>() || node.is::<Range>() {
        query.fact(0).dtype
    } else if node.is::<DecodeWav>() {
        [DataType::F32, DataType::I32].get(output).copied()
    } else if node.is::<AudioSpectrogram>() || node.is::<Mfcc>() || node.is::<Microfrontend>() {
        Some(DataType::F32)
    } else if node.is::<Unary>() || node.is::<Binary>() || node.is::<Select>() {
        // What they give for scalars, they give for any shape.
        let scalar = |index, _| Some(Slot::new(TensorType::new(query.fact(index).dtype?, &[]).ok()?, Place::Nowhere));
        Some(with_slots(node, scalar, &mut context_without_data())?.first()?.ty.dtype)
    } else if let Some(TopK { dtype, .. }) = node.op() {
        if output == 0 { query.fact(0).dtype } else { Some(*dtype) }
    } else if let Some(CtcDecoder { paths, .. }) = node.op() {
        Some(if output / 3 < *paths { DataType::I64 } else { DataType::F32 })
    } else if node.is::<LengthMask>() {
        Some(DataType::Bool)
    } else if node.is::<NonZero>() {
        Some(DataType::I64)
    } else {
        let of_field = node.op::<ArgExtreme>().map(|op| op.dtype).or(node.op::<ShapeOf>().map(|op| op.0));
        of_field.or(node.op::<Cast>().map(|op| op.0)).or(node.op::<DenseList>().map(|op| op.0))
    }
}

/// One for each output.
pub(super) fn shapes(query: &mut Query) -> Option<Vec<Shape>> {
    let node = query.node;
    if let Some(shapes) = decoded(query).or_else(|| generated(query).map(|shape| vec![shape])) {
        return Some(shapes);
    }
    let input = query.shape(0)?;
    if node.is::<Recurrent>() {
        let (&[steps, batch, _], &[directions, _, units]) = (input, query.shape(2)?) else { return None };
        let last = vec![directions, batch, units];
        return Some(vec![vec![steps, directions, batch, units], last.clone(), last]);
    }
    if let Some(&TopK { axis, .. }) = node.op() {
        let mut shape = input.to_vec();
        shape[resolve_axis(axis, input.len()).ok()?] = query.size(1);
        return Some(vec![shape.clone(), shape]);
    }
    if let Some(&CtcDecoder { paths, .. }) = node.op().filter(|_| node.outputs.len() <= 1024) {
        let (counts, pair) = (query.formulas.unknowns(paths.min(node.outputs.len())), Size::Known(2));
        let indices = counts.iter().map(|&count| vec![count, pair]);
        let values = counts.iter().map(|&count| vec![count]);
        let dense_shapes = counts.iter().map(|_| vec![pair]);
        return Some(indices.chain(values).chain(dense_shapes).chain([vec![*input.get(1)?, paths.into()]]).collect());
    }
    let shape = elementwise(query, input).or_else(|| along_axes(query, input)).or_else(|| windowed(query, input));
    Some(vec![shape?])
}

/// What is read from a file.
fn decoded(query: &mut Query) -> Option<Vec<Shape>> {
    let node = query.node;
    let mut size = |stated: Option<usize>| stated.map_or_else(|| query.formulas.unknown(), Size::from);
    if let Some(&DecodeWav { channels, samples }) = node.op() {
        Some(vec![vec![size(samples), size(channels)], Vec::new()])
    } else if let Some(&DecodeJpeg(channels)) = node.op() {
        Some(vec![vec![size(None), size(None), size(Some(channels).filter(|&channels| channels > 0))]])
    } else {
        node.is::<DecodeRaw>().then(|| vec![vec![size(None)]])
    }
}

fn generated(query: &mut Query) -> Option<Shape> {
    let node = query.node;
    if node.is::<Range>() {
        let (start, limit) = (query.size(0), query.size(1));
        let count = query.int(2).filter(|&step| step > 0).map(|step| query.formulas.steps(start, limit, step));
        Some(vec![count.unwrap_or_else(|| query.formulas.unknown())])
    } else if node.is::<LinSpace>() {
        Some(vec![query.size(2)])
    } else if let Some(&LengthMask { rank, .. }) = node.op() {
        let count = query.size(0);
        let positions = [vec![Size::ONE; rank - 1], vec![query.formulas.steps(Size::ZERO, count, 1)]].concat();
        Some(query.formulas.broadcast(&positions, query.shape(1)?))
    } else if node.is::<Random>() {
        query.list(0)
    } else {
        None
    }
}

fn elementwise(query: &mut Query, input: &[Size]) -> Option<Shape> {
    let node = query.node;
    if keeps_shape(node) {
        Some(input.to_vec())
    } else if node.is::<Binary>() {
        Some(query.formulas.broadcast(input, query.shape(1)?))
    } else {
        let &Select { by_row } = node.op()?;
        let (yes, mut condition) = (query.shape(1)?, input.to_vec());
        if by_row && condition.len() == 1 {
            condition.resize(yes.len().max(1), Size::ONE);
        }
        let values = query.formulas.broadcast(yes, query.shape(2)?);
        Some(query.formulas.broadcast(&condition, &values))
    }
}

fn along_axes(query: &mut Query, input: &[Size]) -> Option<Shape> {
    let (node, rank, mut shape) = (query.node, input.len(), input.to_vec());
    let reduced = |axes: &[usize], keep: bool| {
        let size = |axis| if axes.contains(&axis) { keep.then_some(Size::ONE) } else { Some(input[axis]) };
        (0..rank).filter_map(size).collect()
    };
    if let Some(Reduce { keep_axes: true, .. }) = node.op().filter(|_| query.has(1) && query.ints(1).is_none()) {
        shape.iter_mut().filter(|size| **size != Size::ONE).for_each(|size| *size = query.formulas.unknown());
    } else if let Some(&Reduce { keep_axes, .. }) = node.op() {
        shape = reduced(&if query.has(1) { query.axes(1, rank)? } else { (0..rank).collect() }, keep_axes);
    } else if let Some(&ArgExtreme { keep_axis, .. }) = node.op() {
        shape = reduced(&[query.axis(1, rank)?], keep_axis);
    } else if node.is::<NonZero>() {
        shape = vec![query.formulas.unknown(), rank.into()];
    } else if let Some(Attention { gives, .. }) = node.op() {
        // Only a fused one has transposes, and that is followed through its plain operators.
        let other = query.shape(if gives.is_some() { 1 } else { 2 })?;
        *shape.last_mut()? = *other.iter().rev().nth(usize::from(gives.is_some()))?;
    } else if let Some(matmul) = node.op::<MatMul>() {
        shape = product(query, input, matmul.transposed)?;
    } else if let Some(&Fourier { transform, .. }) = node.op() {
        let given = shape.pop()?;
        let length = match transform {
            _ if query.has(1) => query.size(1),
            Transform::InverseReal => Size::Known((given.known()?.max(1) - 1).checked_mul(2)?),
            _ => given,
        };
        let half = query.formulas.binary(Binary::FloorDiv, length, Size::Known(2));
        shape.push(if transform == Transform::Real { query.formulas.add(half, Size::ONE) } else { length });
    } else if let (Some(op), &[samples]) = (node.op::<Microfrontend>(), input) {
        let framing = op.options.framing();
        let hop = framing.hop as i64 * op.options.frame_stride as i64;
        shape = vec![query.formulas.windows(samples, framing.length.into(), hop), op.width().into()];
    } else if let Some(mfcc) = node.op::<Mfcc>() {
        *shape.last_mut()? = mfcc.options.dct_coefficient_count.into();
    } else {
        let (op, &[samples, channels]) = (node.op::<AudioSpectrogram>()?, input) else { return None };
        let frames = query.formulas.windows(samples, op.window.into(), op.stride as i64);
        shape = vec![channels, frames, op.width().into()];
    }
    Some(shape)
}

fn product(query: &mut Query, left: &[Size], transposed: bool) -> Option<Shape> {
    let (left_batch, rows) = match left {
        [] => return None,
        [_] => (&[][..], None),
        [batch @ .., rows, _] => (batch, Some(*rows)),
    };
    let (right_batch, columns) = match query.shape(1)? {
        [] => return None,
        [_] => (&[][..], None),
        [batch @ .., rows, columns] => (batch, Some(if transposed { *rows } else { *columns })),
    };
    Some(query.formulas.broadcast(left_batch, right_batch).into_iter().chain(rows).chain(columns).collect())
}

/// Layers over `[batch, spatial…, channels]`.
fn windowed(query: &mut Query, input: &[Size]) -> Option<Shape> {
    let node = query.node;
    let pooled = |query: &mut Query, input: &[Size], pool: &Pool| {
        let kernel: Vec<_> = pool.kernel.iter().map(|&size| size.into()).collect();
        slide(query, input, &pool.sliding, &kernel, *input.last()?)
    };
    #[cfg(any(feature = "tflite", feature = "onnx"))]
    {
        let integer = node.op().map(int8::IntegerLayer::sliding).or(node.op().map(int8::HybridLayer::sliding));
        if let Some(sliding) = integer {
            let [outputs, kernel @ .., _] = query.shape(1)? else { return None };
            let dense = || Some([input.split_last()?.1, &[*outputs]].concat());
            return sliding.map_or_else(dense, |sliding| slide(query, input, sliding, kernel, *outputs));
        }
        if node.is::<extra::Resize>() {
            return Some(query.formulas.unknowns(input.len()));
        }
    }
    if let Some(PadForWindows { sliding: Sliding { padding, .. }, .. }) = node.op() {
        let mut shape = input.to_vec();
        let Padding::Explicit(amounts) = padding else { return None };
        for (size, (before, after)) in shape.iter_mut().skip(1).zip(amounts) {
            *size = query.formulas.add(*size, Size::Known(before.checked_add(*after)?));
        }
        return Some(shape);
    }
    if let Some(conv) = node.op::<Conv>() {
        let [kernel @ .., _, outputs] = query.shape(1)? else { return None };
        let shape = slide(query, input, &conv.sliding, kernel, *outputs)?;
        return conv.pool.as_ref().map_or(Some(shape.clone()), |pool| pooled(query, &shape, pool));
    }
    if let Some(pool) = node.op() {
        return pooled(query, input, pool);
    }
    if let Some(Patches { kernel, sliding }) = node.op() {
        let kernel: Vec<_> = kernel.iter().map(|&size| size.into()).collect();
        let channels = query.formulas.product(&[&kernel[..], &[*input.last()?]].concat());
        return slide(query, input, sliding, &kernel, channels);
    }
    if node.is::<image::Resize>() {
        return Some([&[*input.first()?], &query.list(1)?[..], &[*input.last()?]].concat());
    }
    let mut shape = query.formulas.unknowns(input.len());
    if node.is::<TransposedConv>() || node.is::<DepthBlocks>() {
        *shape.first_mut()? = *input.first()?;
    } else if node.is::<SpaceToBatch>() || node.is::<BatchToSpace>() {
        let (of_batch, of_space) =
            if node.is::<SpaceToBatch>() { (Binary::Mul, Binary::FloorDiv) } else { (Binary::FloorDiv, Binary::Mul) };
        shape = input.to_vec();
        for (axis, block) in (1..input.len()).zip(query.list(1)?) {
            shape[0] = query.formulas.binary(of_batch, shape[0], block);
            shape[axis] = query.formulas.binary(of_space, shape[axis], block);
        }
    } else {
        return None;
    }
    Some(shape)
}

fn slide(query: &mut Query, input: &[Size], sliding: &Sliding, kernel: &[Size], channels: Size) -> Option<Shape> {
    let (formulas, spatial) = (&mut *query.formulas, input.get(1..=kernel.len())?);
    let mut shape = vec![input[0]];
    for (axis, (&size, kernel)) in spatial.iter().zip(kernel).enumerate() {
        let along = |list: &[usize]| i32::try_from(list.get(axis).copied().unwrap_or(1)).ok().filter(|&step| step > 0);
        let (stride, dilation) = (i64::from(along(&sliding.strides)?), i64::from(along(&sliding.dilations)?));
        let extent = kernel.known().and_then(|taps| taps.checked_sub(1)?.checked_mul(dilation)?.checked_add(1));
        let extent = extent.map_or_else(|| formulas.unknown(), Size::Known);
        let (before, after) = match &sliding.padding {
            Padding::Explicit(amounts) => amounts.get(axis).copied().unwrap_or_default(),
            _ => (0, 0),
        };
        let padded = formulas.add(size, Size::Known(before.checked_add(after)?));
        shape.push(match sliding.padding {
            Padding::Same | Padding::SameLower if stride == 1 => size,
            Padding::Same | Padding::SameLower => formulas.steps(Size::ZERO, size, stride),
            _ if sliding.ceil => formulas.unknown(),
            _ => formulas.windows(padded, extent, stride),
        });
    }
    shape.push(channels);
    Some(shape)
}
