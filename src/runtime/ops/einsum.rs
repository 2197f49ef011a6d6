//! Einstein summation, as a matrix product between two rearrangements.

use std::sync::Arc;

use super::{
    copy::{Walk, block_of_input, strides},
    matmul::MatMul,
    shape::{ShapeOf, moves},
    slice::permuted,
};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    runtime::graph::{DataType, Graph, ValueId, volume},
};

/// The labels of each tensor, with one `.` for an ellipsis, and their groups in the product.
struct Equation {
    operands: [Vec<u8>; 2],
    output: Vec<u8>,
    batch: Vec<u8>,
    free: [Vec<u8>; 2],
    summed: Vec<u8>,
}

/// Adds the nodes for an equation such as `bij,jk->bik`, of one or two float tensors.
pub(crate) fn add(graph: &mut Graph, equation: &str, inputs: &[ValueId]) -> Result<ValueId> {
    let text = equation.replace(' ', "").replace("...", ".");
    let (left, right) = text.split_once("->").map_or((&*text, None), |(left, right)| (left, Some(right)));
    let terms: Vec<_> = left.split(',').collect();
    let sound =
        |term: &&str| term.len() < 64 && term.replacen('.', "", 1).bytes().all(|label| label.is_ascii_alphabetic());
    ensure!(terms.len() == inputs.len() && terms.iter().chain(&right).all(sound), "`{equation}` is no valid equation");
    if terms.len() > 2 {
        return Err(unsupported!("`{equation}` has more than two operands"));
    }
    let operands = [0, 1].map(|side| terms.get(side).map_or(Vec::new(), |term| term.as_bytes().to_vec()));
    let count = |label: u8| left.bytes().filter(|&other| other == label).count();
    let implicit = || (b'.'..=b'z').filter(|&label| count(label) == 1 || (label == b'.' && count(label) > 0)).collect();
    let output: Vec<u8> = right.map_or_else(implicit, |right| right.into());
    let group = |membership: [bool; 3]| -> Vec<u8> {
        let belongs = |label: &u8| [&operands[0], &operands[1], &output].map(|term| term.contains(label)) == membership;
        (b'A'..=b'z').filter(belongs).collect()
    };
    let lone = [group([true, false, false]), group([false, true, false])];
    let summed = [&group([true, true, false])[..], &lone[0], &lone[1]].concat();
    let (batch, free) = (group([true; 3]), [group([true, false, true]), group([false, true, true])]);
    let equation = Arc::new(Equation { operands, output, batch, free, summed });
    let tensors = [inputs[0], inputs.get(1).copied().unwrap_or_else(|| graph.float(1.0))];
    let shapes = tensors.map(|tensor| graph.add(ShapeOf(DataType::I64), &[tensor]));
    let factors = [0, 1].map(|side| {
        // Without the other's shape as an input, constant weights fold.
        let other = if lone[1 - side].is_empty() { ValueId::NONE } else { shapes[1 - side] };
        graph.add(Factor { equation: equation.clone(), side }, &[tensors[side], other])
    });
    let product = graph.add(MatMul::new(true), &factors);
    Ok(graph.add(Unfold(equation), &[product, shapes[0], shapes[1]]))
}

/// The label of each of `rank` axes.
fn spell_out(term: &[u8], rank: usize) -> Result<Vec<u8>> {
    let repeats = |label: u8| if label == b'.' { (rank + 1).saturating_sub(term.len()) } else { 1 };
    let labels: Vec<_> = term.iter().flat_map(|&label| std::iter::repeat_n(label, repeats(label))).collect();
    ensure!(labels.len() == rank, "the equation does not fit a tensor of {rank} axes");
    Ok(labels)
}

fn size_of_label(term: &[u8], shape: &[usize], label: u8) -> Result<usize> {
    let axis = spell_out(term, shape.len())?.iter().position(|&other| other == label);
    axis.map(|axis| shape[axis]).ok_or_else(|| invalid!("a label of the equation has no size"))
}

/// An operand as `[ellipsis…, batch…, free, summed]`. Inputs: it, and the other's shape?.
struct Factor {
    equation: Arc<Equation>,
    side: usize,
}

moves!(Factor, |self, inputs| {
    let (input, Equation { operands, batch, free, summed, .. }) = (inputs.ty(0)?, &*self.equation);
    let (labels, steps) = (spell_out(&operands[self.side], input.rank())?, strides(&input.shape));
    let axes_of = |label: u8| (0..labels.len()).filter(|&axis| labels[axis] == label).collect::<Vec<_>>();
    let (mut shape, mut strides): (Vec<_>, Vec<_>) =
        axes_of(b'.').into_iter().map(|axis| (input.shape[axis], steps[axis])).unzip();
    let leading = shape.len() + batch.len();
    for &label in batch.iter().chain(&free[self.side]).chain(summed) {
        let axes = axes_of(label);
        let foreign = || size_of_label(&operands[1 - self.side], &inputs.sizes(1)?, label);
        let size = axes.first().map_or_else(foreign, |&axis| Ok(input.shape[axis]))?;
        ensure!(axes.iter().all(|&axis| input.shape[axis] == size), "a repeated label has two sizes in {input}");
        shape.push(size);
        strides.push(axes.iter().map(|&axis| steps[axis]).sum());
    }
    let (rows, depth) = shape[leading..].split_at(free[self.side].len());
    let output = input.with_shape(&[&shape[..leading], &[volume(rows), volume(depth)]].concat())?;
    block_of_input(output, &shape, Walk { start: 0, strides: &strides })
});

/// The product in the output's order. Inputs: it, and the operands' shapes.
struct Unfold(Arc<Equation>);

moves!(Unfold, |self, inputs| {
    let (product, Equation { operands, output, batch, free, .. }) = (inputs.ty(0)?, &*self.0);
    let mut shape = product.shape[..product.rank() - 2].to_vec();
    let labels = [&vec![b'.'; shape.len() - batch.len()][..], batch, &free[0], &free[1]].concat();
    for (side, labels) in free.iter().enumerate() {
        for &label in labels {
            shape.push(size_of_label(&operands[side], &inputs.sizes(side + 1)?, label)?);
        }
    }
    let order: Vec<_> =
        output.iter().flat_map(|label| (0..labels.len()).filter(|&axis| labels[axis] == *label)).collect();
    let complete = order.len() == labels.len() && (0..labels.len()).all(|axis| order.contains(&axis));
    ensure!(complete, "the output of the equation does not name each remaining axis once");
    permuted(&shape, &order, |shape| product.with_shape(shape))
});
