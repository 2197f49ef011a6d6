//! Recognises normalisation layers, and the scale and bias after one or after an integer layer.

use super::{
    Editor,
    patterns::{either_way, kernel_of, operands},
    transposes::{transpose, transposed},
};
use crate::runtime::{
    graph::{DataType, Node, TensorType, ValueId},
    ops::{
        binary::Binary,
        normalize::Standardize,
        reduce::{Reduce, Reduction},
        shape::{Reshape, ShapeOf},
        slice::Transpose,
        transformer::{Normalize, Over, Rescale},
        unary::{Cast, Unary},
    },
};

/// What a value is the mean of, and along which axis.
fn mean_of(editor: &Editor, id: ValueId) -> Option<(ValueId, i64)> {
    let node = editor.producer(id)?;
    matches!(node.op()?, Reduce { kind: Reduction::Mean, keep_axes: true }).then_some(())?;
    let [axis] = editor.ints(node.input(1))?[..] else { return None };
    Some((node.input(0), axis))
}

fn scalar(editor: &Editor, id: ValueId) -> Option<f32> {
    editor.number(id, ValueId::NONE)
}

/// What a value is the square of, unless no tensor holds that, and its operands if that is a difference.
fn squared(editor: &Editor, id: ValueId) -> Option<(ValueId, Option<[ValueId; 2]>)> {
    if let Some(pair) = editor.binary(id, Binary::SquaredDifference) {
        return Some((ValueId::NONE, Some(pair)));
    }
    let root = editor.unary(id, Unary::Square)?;
    Some((root, editor.binary(root, Binary::Sub)))
}

/// `variance + epsilon` of a tensor.
struct Spread {
    x: ValueId,
    /// `None` if it is the mean square of `x` itself.
    mean: Option<ValueId>,
    axis: i64,
    epsilon: f32,
}

impl Spread {
    fn of(editor: &Editor, id: ValueId) -> Option<Self> {
        either_way(editor.binary(id, Binary::Add)?, |variance, epsilon| {
            let ((squares, axis), epsilon) = (mean_of(editor, variance)?, scalar(editor, epsilon)?);
            match squared(editor, squares)? {
                (_, Some([x, mean])) if mean_of(editor, mean) == Some((x, axis)) => {
                    Some(Self { x, mean: Some(mean), axis, epsilon })
                }
                (ValueId::NONE, _) => None,
                (x, _) => Some(Self { x, mean: None, axis, epsilon }),
            }
        })
    }

    /// Of `1 / sqrt(variance + epsilon)`.
    fn of_inverse(editor: &Editor, id: ValueId) -> Option<Self> {
        let quotient = || editor.binary(id, Binary::Div).filter(|[one, _]| scalar(editor, *one) == Some(1.0));
        let root = || editor.unary(id, Unary::Reciprocal).or_else(|| Some(quotient()?[1]));
        Self::of(editor, editor.unary(id, Unary::Rsqrt).or_else(|| editor.unary(root()?, Unary::Sqrt))?)
    }

    /// Whether a value is `x`, less its mean if this is a variance.
    fn is_of(&self, editor: &Editor, centred: ValueId) -> bool {
        let is_centred = |[x, mean]: [ValueId; 2]| x == self.x && mean_of(editor, mean) == Some((x, self.axis));
        if self.mean.is_some() {
            editor.binary(centred, Binary::Sub).is_some_and(is_centred)
        } else {
            centred == self.x
        }
    }

    fn kernel(&self) -> Normalize {
        Normalize { over: Over::Axis(self.axis), centres: self.mean.is_some(), epsilon: self.epsilon }
    }
}

/// Layer and RMS normalisation over one axis.
pub(super) fn fuse(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    if let Some(&Standardize { axis: -1, epsilon }) = node.op() {
        return editor.fuse(Normalize { over: Over::Axis(-1), centres: true, epsilon }, &node.inputs, node);
    }
    let divided = || {
        let [centred, root] = operands(node, Binary::Div)?;
        Spread::of(editor, editor.unary(root, Unary::Sqrt)?).filter(|spread| spread.is_of(editor, centred))
    };
    let multiplied = || {
        either_way(operands(node, Binary::Mul)?, |centred, inverse| {
            Spread::of_inverse(editor, inverse).filter(|spread| spread.is_of(editor, centred))
        })
    };
    let plain = divided().or_else(multiplied).map(|spread| (spread, [ValueId::NONE; 2]));
    let (spread, [scale, bias]) = plain.or_else(|| as_keras_writes_it(editor, node))?;
    editor.name_operator(if spread.mean.is_some() { "LayerNormalization" } else { "RMSNormalization" });
    editor.fuse(spread.kernel(), &[spread.x, scale, bias], node)
}

/// `x * factor + (bias - mean * factor)`, where `factor` is `scale / sqrt(variance + epsilon)`.
fn as_keras_writes_it(editor: &Editor, node: &Node) -> Option<(Spread, [ValueId; 2])> {
    either_way(operands(node, Binary::Add)?, |scaled, offset| {
        let [bias, shift] = editor.binary(offset, Binary::Sub)?;
        either_way(editor.binary(scaled, Binary::Mul)?, |x, factor| {
            let with_scale = |inverse, scale| Some((Spread::of_inverse(editor, inverse)?, scale));
            let (spread, scale) = with_scale(factor, ValueId::NONE)
                .or_else(|| either_way(editor.binary(factor, Binary::Mul)?, with_scale))?;
            let (shifted, mean) = (editor.binary(shift, Binary::Mul)?, spread.mean?);
            let is_vector = |id| id == ValueId::NONE || is_row(editor, id);
            let fits = spread.x == x && (shifted == [mean, factor] || shifted == [factor, mean]);
            (fits && is_vector(scale) && is_vector(bias)).then_some((spread, [scale, bias]))
        })
    })
}

/// Whether a value is a constant of several floats along its last axis.
fn is_row(editor: &Editor, id: ValueId) -> bool {
    let fits = |ty: &TensorType| ty.dtype == DataType::F32 && ty.len() > 1 && ty.shape.last() == Some(&ty.len());
    editor.graph.tensor(id).is_some_and(|tensor| fits(&tensor.ty))
}

/// The scale and then the bias after a normalisation, and the bias after a [`Rescale`].
pub(super) fn absorb(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    let place = match node.op()? {
        Binary::Mul => 1,
        Binary::Add => 2,
        _ => return None,
    };
    let sides = [node.input(0), node.input(1)];
    let (layer, row) = either_way(sides, |layer, row| {
        editor.sole_producer(layer).filter(|_| is_row(editor, row)).map(|it| (it, row))
    })?;
    let mut inputs = [0, 1, 2].map(|index| layer.input(index));
    inputs[place..].iter().all(|&id| id == ValueId::NONE).then_some(())?;
    inputs[place] = row;
    let normalize = kernel_of::<Normalize>(&layer).copied();
    (normalize.is_some() || kernel_of::<Rescale>(&layer).is_some()).then_some(())?;
    editor.graph.origin = layer.origin.clone();
    match normalize {
        Some(normalize) => editor.fuse(normalize, &inputs, node),
        None => editor.fuse(Rescale, &inputs, node),
    }
}

/// An integer layer's sums, cast to floats and scaled.
pub(super) fn rescale(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    let inputs = either_way(operands(node, Binary::Mul)?, |floats, scale| {
        let cast = editor.sole_producer(floats).filter(|cast| matches!(cast.op(), Some(Cast(DataType::F32))))?;
        editor.producer(cast.input(0)).filter(|layer| is_integer_layer(layer)).map(|_| [cast.input(0), scale])
    })?;
    editor.fuse(Rescale, &inputs, node)
}

#[cfg(any(feature = "tflite", feature = "onnx"))]
fn is_integer_layer(node: &Node) -> bool {
    node.is::<crate::runtime::ops::int8::IntegerLayer>()
}

#[cfg(not(any(feature = "tflite", feature = "onnx")))]
fn is_integer_layer(_: &Node) -> bool {
    false
}

/// Instance and group normalisation after a layer whose channels are last, with no transpose between the two.
pub(super) fn channels_last(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    let (x, groups, epsilon) = match node.op() {
        Some(&Standardize { axis: 2, epsilon }) => (node.input(0), None, epsilon),
        _ => in_groups(editor, node)?,
    };
    let (source, order) = transposed(editor, x)?;
    let rank = order.len();
    (rank >= 3 && order.iter().copied().eq([0, rank - 1].into_iter().chain(1..rank - 1))).then_some(())?;

    // The kernel stands for the nodes up to this one, and for a transpose back.
    let normalized = editor.again(node, &node.inputs)[0];
    let back = editor.graph.ints(&Vec::from_iter([0].into_iter().chain(2..rank as i64).chain([1])));
    editor.graph.add(Transpose, &[normalized, back]);
    let (back, again) = (editor.graph.nodes.pop()?, editor.graph.nodes.pop()?);
    editor.name_operator(if groups.is_some() { "GroupNormalization" } else { "InstanceNormalization" });
    let kernel = Normalize { over: Over::Groups(groups), centres: true, epsilon };
    let fused = editor.fuse_all(kernel, &[source], &[again, back])?;
    Some(vec![transpose(editor, fused[0], &order)])
}

/// `reshape(standardize(reshape(x, [0, groups, -1])), shape(x))`, with any scales of 1 and biases of 0.
fn in_groups(editor: &Editor, node: &Node) -> Option<(ValueId, Option<usize>, f32)> {
    node.op::<Reshape>()?;
    let x = editor.producer(node.input(1)).filter(|shape| shape.is::<ShapeOf>())?.input(0);
    let (mut inner, mut vectors) = (editor.producer(node.input(0))?, Vec::new());
    for (op, neutral) in [(Binary::Add, 0.0), (Binary::Mul, 1.0)] {
        if let Some([rest, constant]) = operands(inner, op) {
            let constant = editor.graph.tensor(constant)?;
            constant.values::<f32>()?.iter().all(|&value| value == neutral).then_some(())?;
            vectors.push(&constant.ty.shape);
            inner = editor.producer(rest)?;
        }
    }
    let &Standardize { axis: 2, epsilon } = inner.op()? else { return None };
    let grouping = editor.producer(inner.input(0)).filter(|reshape| reshape.input(0) == x)?;
    grouping.op::<Reshape>().filter(|reshape| reshape.zero_copies)?;
    let [0, groups @ 1..=0xffff, -1] = editor.ints(grouping.input(1))?[..] else { return None };
    let groups = groups as usize;
    vectors.iter().all(|shape| **shape == [groups, 1]).then_some((x, Some(groups), epsilon))
}
