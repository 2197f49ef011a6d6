//! Folds biases, batch norms and activations into the layer before them, and max pooling into a convolution.

use super::{Editor, transposes::order_of};
use crate::runtime::{
    graph::{Node, Tensor, ValueId},
    ops::{
        binary::Binary,
        conv::Conv,
        matmul::MatMul,
        pool::Pool,
        shape::Squeeze,
        unary::Unary,
        vector::Clamp,
        weights::{Format, LARGE, Matrix},
    },
};

/// A number of axes that a value has at least, so that a constant with no more does not add any.
pub(super) fn least_rank(editor: &Editor, mut id: ValueId) -> usize {
    for _ in 0..8 {
        let Some(node) = editor.producer(id) else { break };
        if let Some(order) = order_of(editor, node) {
            return order.len();
        } else if node.is::<Conv>() {
            return editor.graph.tensor(node.input(1)).map_or(2, |weights| weights.ty.rank());
        } else if !(node.is::<Unary>() || node.is::<Binary>()) {
            break;
        }
        id = node.input(0);
    }
    0
}

/// Replaces a function of two tensors by a function of one, where the other is the same or a single number.
pub(super) fn cheapen(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    let (op, x) = (*node.op::<Binary>()?, node.input(0));
    let number = editor.graph.tensor(node.input(1)).filter(|tensor| tensor.ty.rank() <= least_rank(editor, x));
    let number = number.filter(|tensor| tensor.ty.len() == 1).and_then(|tensor| match tensor.values::<f32>() {
        Some(values) => Some(values[0]),
        None => tensor.ints().filter(|_| op == Binary::Pow).map(|values| values[0] as f32),
    });
    let unary = match (op, number) {
        (Binary::Mul, _) if x == node.input(1) => Unary::Square,
        (Binary::Pow, Some(1.0)) => return Some(vec![x]),
        (Binary::Pow, Some(2.0)) => Unary::Square,
        (Binary::PRelu, Some(slope)) => Unary::LeakyRelu(slope),
        _ => return None,
    };
    Some(vec![editor.add(unary, &[x])])
}

/// What a node does to each channel.
enum Effect {
    Add(Tensor),
    Scale(Tensor),
    Clamp(Clamp),
}

fn effect_of(editor: &Editor, node: &Node) -> Option<(ValueId, Effect)> {
    if let Some(Unary::Clamp(clamp)) = node.op() {
        return Some((node.input(0), Effect::Clamp(*clamp)));
    }
    let (op, (side, constant)) = (*node.op::<Binary>()?, editor.constant_operand(node)?);
    let values = constant.values::<f32>().filter(|values| values.len() == constant.ty.last().unwrap_or(1))?;
    let mapped = |function: fn(&f32) -> f32| {
        let values: Vec<_> = values.iter().map(function).collect();
        Tensor::new(&constant.ty.shape, &values).ok().filter(|_| values.iter().all(|value| value.is_finite()))
    };
    let effect = match (op, side) {
        (Binary::Add, _) => Effect::Add(constant),
        (Binary::Sub, 1) => Effect::Add(mapped(|value| -value)?),
        (Binary::Mul, _) => Effect::Scale(mapped(|value| *value)?),
        (Binary::Div, 1) => Effect::Scale(mapped(|value| value.recip())?),
        _ => return None,
    };
    Some((node.input(1 - side), effect))
}

fn stays_as_stored(weights: &Tensor, of_convolution: bool) -> bool {
    let is_narrow = weights.encoded::<Matrix>().is_some_and(|matrix| matrix.format != Format::Float);
    is_narrow || (!of_convolution && weights.ty.len() >= LARGE)
}

pub(super) fn absorb(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    let (input, effect) = effect_of(editor, node)?;
    let mut layer = editor.sole_producer(input)?;
    // A convolution over one axis is often one over two, with a squeeze after it.
    let squeeze = layer.is::<Squeeze>().then(|| layer.clone());
    if let Some(squeeze) = &squeeze {
        layer = editor.sole_producer(squeeze.input(0)).filter(|layer| layer.is::<Conv>())?;
    }
    let conv = layer.op::<Conv>().filter(|_| cfg!(feature = "op-conv"));
    let (matmul, weights) = (layer.op::<MatMul>(), editor.graph.tensor(layer.input(1))?.ty.clone());
    let mut clamp = conv.map(|conv| conv.clamp).or(matmul.map(|matmul| matmul.clamp))?;
    let transposed = matmul.is_some_and(|matmul| matmul.transposed);
    let channels = weights.shape[weights.rank().checked_sub(2)? + usize::from(!transposed)];
    let mut rank = if conv.is_some() { weights.rank() } else { least_rank(editor, layer.input(0)).max(1) };
    if let Some(squeeze) = &squeeze {
        let axes = editor.ints(squeeze.input(1))?;
        axes.iter().all(|axis| axis.rem_euclid(rank as i64) != rank as i64 - 1).then_some(())?;
        rank = rank.checked_sub(axes.len())?;
    }
    let (mut weights, mut bias) = (layer.input(1), layer.input(2));
    let per_channel = |editor: &mut Editor, constant: &Tensor, shape: &[usize]| {
        let values = constant.values::<f32>().filter(|values| [1, channels].contains(&values.len()))?;
        let values: Vec<_> = values.iter().copied().cycle().take(channels).collect();
        let tensor = Tensor::new(shape, &values).ok().filter(|_| constant.ty.rank() <= rank)?;
        Some(editor.graph.constant(tensor))
    };
    let plain_bias = bias == ValueId::NONE || editor.graph.tensor(bias).is_some_and(|bias| bias.ty.shape == [channels]);
    match effect {
        _ if clamp != Clamp::default() || !plain_bias => return None,
        // A negative factor would turn the largest value into the smallest.
        Effect::Scale(_) if conv.is_some_and(|conv| conv.pool.is_some()) => return None,
        // Scaled weights would be a second copy, or a wider one.
        Effect::Scale(_) if editor.graph.tensor(weights).is_some_and(|own| stays_as_stored(own, conv.is_some())) => {
            return None;
        }
        Effect::Clamp(new) => clamp = new,
        Effect::Add(constant) => {
            let offsets = per_channel(editor, &constant, &[channels])?;
            bias = if bias == ValueId::NONE { offsets } else { editor.add(Binary::Add, &[bias, offsets]) };
        }
        Effect::Scale(constant) => {
            let (row, column) =
                (per_channel(editor, &constant, &[channels])?, per_channel(editor, &constant, &[channels, 1])?);
            weights = editor.add(Binary::Mul, &[weights, if transposed { column } else { row }]);
            bias = if bias == ValueId::NONE { bias } else { editor.add(Binary::Mul, &[bias, row]) };
        }
    }
    editor.graph.origin = layer.origin.clone();
    let inputs = [layer.input(0), weights, bias];
    let output = match conv {
        Some(conv) => editor.add(conv.ending_in(clamp, conv.pool.clone()), &inputs),
        None => editor.add(MatMul { clamp, ..MatMul::new(transposed) }, &inputs),
    };
    Some(squeeze.map_or(vec![output], |squeeze| editor.again(&squeeze, &[output, squeeze.input(1)])))
}

pub(super) fn absorb_pooling(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    let pool = node.op::<Pool>().filter(|_| cfg!(all(feature = "op-conv", feature = "op-pool")))?;
    let layer = editor.sole_producer(node.input(0))?;
    let weights = &editor.graph.tensor(layer.input(1))?.ty.shape;
    let conv = layer.op::<Conv>().filter(|conv| conv.can_take(pool, weights))?;
    editor.graph.origin = layer.origin.clone();
    Some(vec![editor.add(conv.ending_in(conv.clamp, Some(pool.clone())), &layer.inputs)])
}
