//! ONNX's own attention and rotary positions, and what ONNX Runtime's attention operators share with them.

use super::call::{Call, Outputs};
use crate::{
    error::{Result, ensure, unsupported},
    runtime::{
        graph::{Graph, ValueId, to_size},
        ops::{
            binary::Binary,
            transformer::{Attention, HasRank, Rotary, Stage},
        },
    },
};

/// Heads and steps change places. Attention reads and writes through this, so it is never carried out.
const HEADS_FIRST: [i64; 4] = [0, 2, 1, 3];

/// From `[batch, steps, heads × width]` to `[batch, heads, steps, width]`.
pub(super) fn split_heads(graph: &mut Graph, x: ValueId, heads: i64) -> Result<ValueId> {
    ensure!(heads > 0, "it has no heads");
    let x = graph.add(HasRank(3), &[x]);
    let by_step = graph.reshape(x, &[0, 0, heads, -1]);
    Ok(graph.transpose(by_step, &HEADS_FIRST))
}

pub(super) fn join_heads(graph: &mut Graph, x: ValueId) -> ValueId {
    let by_step = graph.transpose(x, &HEADS_FIRST);
    graph.reshape(by_step, &[0, 0, -1])
}

/// The size of an axis, as a vector of one number.
pub(super) fn size_along(graph: &mut Graph, x: ValueId, axis: i64) -> ValueId {
    let shape = graph.shape(x);
    graph.slice(shape, 0, axis, axis + 1)
}

/// The inputs of [`Attention`].
#[derive(Clone, Copy)]
pub(super) struct Operands {
    /// Queries, keys and values, with their heads split.
    pub heads: [ValueId; 3],
    pub bias: ValueId,
    pub lengths: ValueId,
    pub position: ValueId,
}

impl Operands {
    pub(super) fn new(heads: [ValueId; 3], bias: ValueId) -> Self {
        Self { heads, bias, lengths: ValueId::NONE, position: ValueId::NONE }
    }

    /// Puts earlier keys and values, if there are any, before the new ones.
    pub(super) fn with_past(mut self, graph: &mut Graph, past: [ValueId; 2]) -> Result<Self> {
        if past == [ValueId::NONE; 2] {
            return Ok(self);
        }
        ensure!(!past.contains(&ValueId::NONE), "it needs both the past keys and the past values");
        for (new, past) in self.heads[1..].iter_mut().zip(past) {
            *new = graph.concat(&[past, *new], 2);
        }
        Ok(Self { position: size_along(graph, past[0], 2), ..self })
    }

    pub(super) fn attend(self, graph: &mut Graph, op: Attention) -> ValueId {
        let (op, [queries, keys, values]) = (Attention { rank: Some(4), grouped: true, ..op }, self.heads);
        // Otherwise nothing depends on the position, and it would only make each step plan the node again.
        let position = if op.before.is_some() || op.after.is_some() { self.position } else { ValueId::NONE };
        graph.add(op, &[queries, keys, values, self.bias, ValueId::NONE, self.lengths, position])
    }
}

pub(super) fn attention(call: &mut Call) -> Outputs {
    // The weights are in single precision whatever it asks for.
    call.pass_over(&["softmax_precision"]);
    let [queries, keys, values, mask, past_keys, past_values, lengths] = call.take();
    let (heads, key_heads) = (call.int("q_num_heads", 0), call.int("kv_num_heads", 0));
    let splits = call.rank(queries).map_or(heads > 0, |rank| rank == 3);
    let window = |name| Some(call.int(name, -1)).filter(|&size| size != -1).map(to_size).transpose();
    let op = Attention {
        scale: call.attribute("scale").map(|scale| scale.f),
        cap: Some(call.float("softcap", 0.0)).filter(|&cap| cap > 0.0),
        before: window("left_window_size")?,
        after: if call.flag("is_causal", false) {
            window("right_window_size").and(Ok(Some(0)))
        } else {
            window("right_window_size")
        }?,
        bias_may_end: call.import.opset >= 24,
        ..Attention::default()
    };
    let stages = [Stage::Scaled, Stage::Capped, Stage::Masked, Stage::Weights];
    let stage = stages.get(to_size(call.int("qk_matmul_output_mode", 0))?).copied();
    let stage = stage.ok_or_else(|| unsupported!("this `qk_matmul_output_mode` is not supported"))?;

    let (graph, mut all) = (&mut *call.graph, [queries, keys, values]);
    for (x, heads) in all.iter_mut().zip([heads, key_heads, key_heads]).filter(|_| splits) {
        *x = split_heads(graph, *x, heads)?;
    }
    let mut operands = Operands::new(all, mask).with_past(graph, [past_keys, past_values])?;
    if lengths != ValueId::NONE {
        ensure!(past_keys == ValueId::NONE, "it cannot have both past keys and their lengths");
        let count = size_along(graph, all[0], 2);
        (operands.lengths, operands.position) = (lengths, graph.binary(Binary::Sub, lengths, count));
    }
    let (result, scores) =
        (operands.attend(graph, op.clone()), operands.attend(graph, Attention { gives: Some(stage), ..op }));
    Ok(vec![if splits { join_heads(graph, result) } else { result }, operands.heads[1], operands.heads[2], scores])
}

pub(super) fn rotary(call: &mut Call) -> Outputs {
    let turned = Some(to_size(call.int("rotary_embedding_dim", 0))?);
    call.same(Rotary {
        interleaved: call.flag("interleaved", false),
        heads: to_size(call.int("num_heads", 0))?,
        turned,
    })
}
