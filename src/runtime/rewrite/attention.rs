//! Recognises attention in plain operators, and lets it read and write through the transposes around it.

use super::{
    Editor,
    patterns::{either_way, kernel_of, operands},
    transposes::{order_of, transposed},
};
use crate::runtime::{
    graph::{Node, Role, ValueId},
    ops::{
        binary::Binary,
        matmul::MatMul,
        normalize::Softmax,
        select::Select,
        transformer::{Attention, EmptyRows, Factor, Fill},
        unary::{Cast, Unary},
        vector::Clamp,
    },
};

/// The most operators of one kind that are followed in a row.
const LONGEST_CHAIN: usize = 6;

pub(crate) fn attention_of(node: &Node) -> Option<&Attention> {
    kernel_of(node).filter(|_| cfg!(feature = "op-transformer"))
}

/// The kernel and its inputs, as they are being found.
struct Found {
    op: Attention,
    inputs: Vec<ValueId>,
}

/// Whether the second operand is transposed, and the operands, of a product with nothing folded into it.
fn product(node: &Node) -> Option<(bool, [ValueId; 2])> {
    let op = node.op::<MatMul>().filter(|op| op.clamp == Clamp::default() && node.input(2) == ValueId::NONE)?;
    Some((op.transposed, [node.input(0), node.input(1)]))
}

/// `softmax(fill(scale(q × k) + bias)) × v`, in which nothing else reads the scores or the weights.
pub(super) fn fuse(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    let (false, [weights, values]) = product(node)? else { return None };
    let (softmax, empty_rows) = match without_nan(editor, weights) {
        Some(softmax) => (softmax, EmptyRows::ZeroForAnyNan),
        None => (editor.sole_producer(weights)?, EmptyRows::NotANumber),
    };
    let &Softmax { axis, log: false } = softmax.op()? else { return None };
    let op = Attention {
        scale: Some(1.0),
        empty_rows,
        rank: usize::try_from(axis).ok().map(|axis| axis + 1),
        ..Attention::default()
    };
    (axis >= -1).then_some(())?;
    let mut found = Found { op, inputs: vec![ValueId::NONE; Attention::FIRST_FACTOR] };

    let mut scores = editor.sole_producer(softmax.input(0))?;
    if let Some((fill, flags, rest)) = filled(editor, &scores) {
        (found.op.fill, found.inputs[4], scores) = (fill, flags, editor.sole_producer(rest)?);
    }
    scores = found.past_factors(editor, scores, true)?;
    if let Some(terms) = operands(&scores, Binary::Add) {
        let leads_to_product = |id| {
            let mut trial = Found { op: Attention::default(), inputs: Vec::new() };
            product(&trial.past_factors(editor, editor.sole_producer(id)?, false)?)
        };
        let (rest, bias) = either_way(terms, |rest, bias| leads_to_product(rest).map(|_| (rest, bias)))?;
        (found.inputs[3], scores) = (bias, found.past_factors(editor, editor.sole_producer(rest)?, false)?);
    }
    let (are_transposed, [queries, keys]) = product(&scores)?;
    // Constant weights are packed by the plain product, and are no attention.
    [keys, values].iter().all(|&id| editor.graph.tensor(id).is_none()).then_some(())?;
    found.op.keys_swapped = !are_transposed;
    found.inputs[..3].copy_from_slice(&[queries, keys, values]);
    found.past_transposes(editor, true);
    editor.name_operator("Attention");
    editor.fuse(found.op, &found.inputs, node)
}

/// The softmax in `where(is_nan(softmax), 0, softmax)`.
fn without_nan(editor: &Editor, id: ValueId) -> Option<Node> {
    let select = editor.sole_producer(id).filter(|node| matches!(node.op(), Some(Select { by_row: false })))?;
    let (test, weights) = (editor.sole_producer(select.input(0))?, select.input(2));
    let &Unary::Test(holds) = test.op()? else { return None };
    let finds_nan = holds(f64::NAN) && ![0.0, 0.5, 1.0].into_iter().any(holds);
    let gives_zero = editor.graph.tensor(select.input(1)).filter(|zero| zero.ty.rank() <= 2)?.values() == Some(&[0f32]);
    editor
        .producer(weights)
        .cloned()
        .filter(|_| finds_nan && gives_zero && test.input(0) == weights && editor.use_count(weights) == 2)
}

/// `where(flags, value, scores)` or `where(flags, scores, value)`.
fn filled(editor: &Editor, node: &Node) -> Option<(Fill, ValueId, ValueId)> {
    matches!(node.op()?, Select { by_row: false }).then_some(())?;
    [true, false].into_iter().find_map(|when| {
        let (value, scores) = (node.input(2 - usize::from(when)), node.input(1 + usize::from(when)));
        let &[value] = editor.graph.tensor(value).filter(|value| value.ty.rank() <= 2)?.values()? else { return None };
        Some((Fill { when, value }, node.input(0), scores))
    })
}

/// Whether a value is likely to be one number: a constant one, or one that is worked out from a shape.
fn is_number(editor: &Editor, id: ValueId, depth: usize) -> bool {
    if let Some(constant) = editor.graph.tensor(id) {
        return constant.ty.len() == 1;
    }
    editor.producer(id).filter(|_| depth < 2 * LONGEST_CHAIN).is_some_and(|node| {
        let computed: Vec<_> =
            node.inputs.iter().filter(|&&id| id != ValueId::NONE && editor.graph.tensor(id).is_none()).collect();
        let keeps_count =
            node.is::<Unary>() || node.is::<Cast>() || node.is::<Binary>() || node.op.role() == Role::Moves;
        node.op.role() == Role::Measures
            || (keeps_count && matches!(computed[..], [&id] if is_number(editor, id, depth + 1)))
    })
}

impl Found {
    /// If the node scales a tensor by a number, takes that as a factor and gives the tensor.
    fn take_factor(&mut self, editor: &Editor, node: &Node, after_bias: bool) -> Option<ValueId> {
        let by_number = |x, number| is_number(editor, number, 0).then_some((x, number));
        let divided = operands(node, Binary::Div).and_then(|[x, number]| by_number(x, number));
        let (x, number) = divided.or_else(|| either_way(operands(node, Binary::Mul)?, by_number))?;
        self.op.factors.push(Factor { divides: divided.is_some(), after_bias });
        self.inputs.push(number);
        Some(x)
    }

    fn past_factors(&mut self, editor: &Editor, mut scores: Node, after_bias: bool) -> Option<Node> {
        for _ in 0..LONGEST_CHAIN {
            let Some(rest) = self.take_factor(editor, &scores, after_bias) else { break };
            scores = editor.sole_producer(rest)?;
        }
        Some(scores)
    }

    /// Reads the operands from before their transposes, and with `factors`, the queries and keys from before their scales.
    fn past_transposes(&mut self, editor: &Editor, factors: bool) -> bool {
        let before = self.inputs.clone();
        for index in (0..3).flat_map(|index| [index; LONGEST_CHAIN]) {
            let (id, known) = (self.inputs[index], &self.op.orders[index]);
            let fits =
                |(_, order): &(ValueId, Vec<usize>)| known.as_ref().is_none_or(|known| known.len() == order.len());
            if let Some((source, order)) = transposed(editor, id).filter(fits) {
                let both = known.as_ref().map(|known| known.iter().map(|&axis| order[axis]).collect());
                (self.inputs[index], self.op.orders[index]) = (source, both.or(Some(order)));
            } else if let Some(node) = editor.producer(id).filter(|_| factors && index < 2) {
                self.inputs[index] = self.take_factor(editor, node, false).unwrap_or(id);
            }
        }
        self.inputs != before
    }
}

/// The transposes before an attention operator of the file's own, and the one after any.
pub(super) fn absorb_transposes(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    if let Some(op) = node.op::<Attention>() {
        let mut found = Found { op: op.clone(), inputs: node.inputs.clone() };
        found.past_transposes(editor, false).then_some(())?;
        return editor.fuse(found.op, &found.inputs, node);
    }
    let order = order_of(editor, node).filter(|order| order.last().is_some_and(|last| last + 1 == order.len()))?;
    let layer = editor.sole_producer(node.input(0))?;
    let op = attention_of(&layer).filter(|op| op.output_order.is_none())?;
    editor.graph.origin = layer.origin.clone();
    editor.fuse(Attention { output_order: Some(order), ..op.clone() }, &layer.inputs, node)
}
