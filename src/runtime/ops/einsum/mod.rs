//! Einstein summation, as matrix products of two operands at a time.

mod axes;

use axes::Surplus;
pub(crate) use axes::{Arrange, AsMatrices, ELLIPSIS, FromMatrices};

use super::{
    matmul::MatMul,
    reduce::{Reduce, Reduction},
    shape::ShapeOf,
};
use crate::{
    error::{Result, ensure, over_limit, unsupported},
    runtime::graph::{DataType, Graph, ValueId},
};

const MOST_OPERANDS: usize = 64;
const MOST_LABELS: usize = 64;

/// A tensor, and the label of each of its axes.
struct Operand {
    value: ValueId,
    labels: Vec<u8>,
    /// Whether it is known at load, as weights are.
    is_constant: bool,
}

/// Adds the nodes for an equation such as `bij,jk->bik`.
pub(crate) fn add(graph: &mut Graph, equation: &str, inputs: &[ValueId]) -> Result<ValueId> {
    if inputs.len() > MOST_OPERANDS {
        return Err(over_limit!("an equation of {} operands is past the limit of {MOST_OPERANDS}", inputs.len()));
    }
    let (terms, output) = parse(equation, inputs.len())?;
    let operand = |(labels, &value)| Operand { value, labels, is_constant: graph.tensor(value).is_some() };
    let mut waiting: Vec<_> = terms.into_iter().zip(inputs).map(operand).collect();
    let mut result = waiting.remove(0);
    while !waiting.is_empty() {
        // An operand that shares no label would make an outer product, which is large.
        let shares_label = |other: &Operand| other.letters().any(|label| result.labels.contains(&label));
        let next = waiting.remove(waiting.iter().position(shares_label).unwrap_or(0));
        let needed: Vec<_> = waiting.iter().flat_map(Operand::letters).chain(output.iter().copied()).collect();
        // Weights go on the right, where they are packed once.
        let (left, right) = if result.is_constant { (next, result) } else { (result, next) };
        result = multiply(graph, left, right, &needed);
    }
    Ok(result.summed_to(graph, &output))
}

/// The labels of each operand, and those of the output.
fn parse(equation: &str, operands: usize) -> Result<(Vec<Vec<u8>>, Vec<u8>)> {
    let text = equation.replace(' ', "").replace("...", ".");
    let (left, right) = text.split_once("->").map_or((&*text, None), |(left, right)| (left, Some(right)));
    let terms: Vec<_> = left.split(',').collect();
    let is_sound = |term: &&str| {
        term.len() < MOST_LABELS && term.replacen('.', "", 1).bytes().all(|label| label.is_ascii_alphabetic())
    };
    ensure!(terms.len() == operands && terms.iter().chain(&right).all(is_sound), "`{equation}` is no valid equation");
    let count = |term: &str, label: u8| term.bytes().filter(|&other| other == label).count();
    let output = match right {
        Some(right) if right.bytes().any(|label| count(right, label) > 1) => {
            return Err(unsupported!("the output of `{equation}` repeats a label"));
        }
        Some(right) => right.into(),
        None => [ELLIPSIS].into_iter().chain(alphabet().filter(|&label| count(left, label) == 1)).collect::<Vec<_>>(),
    };
    let is_given = |&label: &u8| label == ELLIPSIS || count(left, label) > 0;
    ensure!(output.iter().all(is_given), "the output of `{equation}` has a label that no operand has");
    Ok((terms.into_iter().map(Vec::from).collect(), output))
}

fn alphabet() -> impl Iterator<Item = u8> {
    (b'A'..=b'Z').chain(b'a'..=b'z')
}

impl Operand {
    /// Its labels but for the ellipsis, each once, in the order of its axes.
    fn letters(&self) -> impl Iterator<Item = u8> {
        let is_first = |&(index, label): &(usize, u8)| label != ELLIPSIS && !self.labels[..index].contains(&label);
        self.labels.iter().copied().enumerate().filter(is_first).map(|(_, label)| label)
    }

    /// The tensor with these axes in this order, summed over its others.
    fn summed_to(&self, graph: &mut Graph, kept: &[u8]) -> ValueId {
        let dropped: Vec<_> = self.letters().filter(|label| !kept.contains(label)).collect();
        let arrange = Arrange { from: self.labels.clone(), to: [kept, &dropped].concat() };
        let arranged = graph.add(arrange, &[self.value]);
        if dropped.is_empty() {
            return arranged;
        }
        let last_axes = graph.ints(&Vec::from_iter(-(dropped.len() as i64)..0));
        graph.add(Reduce { kind: Reduction::Sum, keep_axes: false }, &[arranged, last_axes])
    }
}

/// The product of two operands, summed over every label that is not `needed` afterwards.
fn multiply(graph: &mut Graph, left: Operand, right: Operand, needed: &[u8]) -> Operand {
    let shared = left.letters().filter(|label| right.labels.contains(label));
    let (batch, summed): (Vec<_>, Vec<_>) = shared.partition(|label| needed.contains(label));
    let free =
        |own: &Operand| Vec::from_iter(own.letters().filter(|label| needed.contains(label) && !batch.contains(label)));
    let (rows, columns) = (free(&left), free(&right));
    let a = left.summed_to(graph, &[&[ELLIPSIS], &batch[..], &rows, &summed].concat());
    let b = right.summed_to(graph, &[&[ELLIPSIS], &batch[..], &columns, &summed].concat());
    let [a_shape, b_shape] = [a, b].map(|factor| graph.add(ShapeOf(DataType::I64), &[factor]));

    // A summed axis of size 1 broadcasts. The left factor alone adapts to that, so that weights stay constant.
    let summed = summed.len();
    let surplus = graph.add(Surplus { summed }, &[a_shape, b_shape]);
    let a = graph.add(Reduce { kind: Reduction::Sum, keep_axes: true }, &[a, surplus]);
    let a = graph.add(AsMatrices { free: rows.len(), summed }, &[a, b_shape]);
    let b = graph.add(AsMatrices { free: columns.len(), summed }, &[b]);

    let product = graph.add(MatMul::new(true), &[a, b]);
    let value = graph.add(FromMatrices { free: [rows.len(), columns.len()], summed }, &[product, a_shape, b_shape]);
    let labels = [&[ELLIPSIS], &batch[..], &rows, &columns].concat();
    Operand { value, labels, is_constant: left.is_constant && right.is_constant }
}
