//! Folds the transposes, casts and dequantising of large weights without making a copy or a wider one.

use super::{Editor, transposes::order_of};
use crate::runtime::{
    executor::evaluate,
    graph::{Node, Tensor},
    ops::{
        slice::Transpose,
        unary::Cast,
        weights::{LARGE, Matrix},
    },
};

/// The node's output as another view of its constant input.
pub(super) fn view_of_weights(editor: &mut Editor, node: &Node) -> Option<Tensor> {
    let weights = editor.graph.tensor(node.input(0)).filter(|weights| weights.ty.len() >= LARGE)?.clone();
    if let Some(&Cast(dtype)) = node.op() {
        return (dtype == weights.ty.dtype).then_some(weights);
    }
    #[cfg(any(feature = "tflite", feature = "onnx"))]
    if let Some(dequantize) = node.op::<crate::runtime::ops::int8::Dequantize>() {
        let zeros = editor.graph.tensor(node.input(2));
        (zeros.is_some() || node.input(2) == crate::runtime::graph::ValueId::NONE).then_some(())?;
        return dequantize.view(&weights, editor.graph.tensor(node.input(1))?, zeros);
    }
    let rank = weights.ty.rank();
    let reversed = || (node.is::<Transpose>() && node.input(1).index() == 0).then(|| (0..rank).rev().collect());
    let order: Vec<_> = order_of(editor, node).or_else(reversed).filter(|order| order.len() == rank)?;
    let ty = weights.ty.with_shape(&Vec::from_iter(order.iter().map(|&axis| weights.ty.shape[axis]))).ok()?;
    let Editor { graph, context, .. } = editor;
    let mut permute = |words: Tensor| {
        let input = |id| if id == node.input(0) { Some(words.clone()) } else { graph.tensor(id).cloned() };
        evaluate(node, &input, context).ok()?.pop()
    };
    Some(Tensor::from_encoded(ty, Matrix::permuted(&weights, &order, &mut permute)?))
}
