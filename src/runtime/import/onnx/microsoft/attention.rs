//! `Attention`, `QAttention`, `MultiHeadAttention`, `GroupQueryAttention` and `RotaryEmbedding`.

use super::refuse_inputs;
use crate::{
    error::{Result, ensure, unsupported},
    runtime::{
        graph::{DataType, Graph, ValueId, to_size},
        import::{
            onnx::{
                attention::{Operands, join_heads, size_along, split_heads},
                call::{Call, Outputs},
                quantized::scaled_product,
            },
            require,
        },
        ops::{
            binary::Binary,
            gather::Gather,
            join::{Split, Stack},
            matmul::MatMul,
            select::Select,
            slice::Slice,
            transformer::{Append, Attention, PaddingBias, Rotary, Stage},
        },
    },
};

fn scale(call: &Call) -> Option<f32> {
    Some(call.float("scale", 0.0)).filter(|&scale| scale != 0.0)
}

/// The operator, and its operands with the past keys and with a bias for padding.
fn with_past_and_padding(
    call: &mut Call,
    new: Operands,
    past: [ValueId; 2],
    padding: ValueId,
) -> Result<(Attention, Operands)> {
    require!(call.graph, "op-transformer");
    let op = Attention {
        scale: scale(call),
        after: call.flag("unidirectional", false).then_some(0),
        ..Attention::default()
    };
    let (hidden, mut operands) = (call.float("mask_filter_value", -10_000.0), new.with_past(call.graph, past)?);
    if padding != ValueId::NONE {
        let shape = call.graph.shape(operands.heads[1]);
        let bias = call.graph.add(PaddingBias(hidden), &[padding, shape]);
        operands.bias = call.graph.with_optional(Binary::Add, bias, operands.bias);
    }
    Ok((op, operands))
}

/// `Attention` and `QAttention`, which project their input themselves and keep keys and values in one tensor.
pub(in super::super) fn projected(call: &mut Call) -> Outputs {
    call.forbid("do_rotary").and(call.forbid("past_present_share_buffer"))?;
    call.pass_over(&["rotary_embedding_dim"]);
    let (projected, bias, padding, past, score_bias) = if call.is("QAttention") {
        require!(call.graph, "op-int8");
        let [x, weights, bias, scale, weight_scale, padding, zero, weight_zero, past] = call.take();
        (
            scaled_product(call, [x, scale, zero], [weights, weight_scale, weight_zero])?,
            bias,
            padding,
            past,
            ValueId::NONE,
        )
    } else {
        refuse_inputs(call, &[(6, "past_sequence_length")])?;
        let [x, weights, bias, padding, past, score_bias] = call.take();
        (call.graph.add(MatMul::new(false), &[x, weights]), bias, padding, past, score_bias)
    };
    let (heads, sizes) = (call.required("num_heads")?.i, call.list("qkv_hidden_sizes", usize::MAX));
    let inputs = [call.graph.with_optional(Binary::Add, projected, bias), call.graph.int(2), sizes];
    let parts = call.graph.add_many(Split(3), &inputs, 3);
    let [queries, keys, values] = [0, 1, 2].map(|index| split_heads(call.graph, parts[index], heads));
    let past = [0, 1].map(|index| {
        let index = call.graph.int(index);
        if past == ValueId::NONE { past } else { call.graph.add(Gather::default(), &[past, index]) }
    });
    let (op, operands) =
        with_past_and_padding(call, Operands::new([queries?, keys?, values?], score_bias), past, padding)?;
    let result = operands.attend(call.graph, op);
    Ok(vec![join_heads(call.graph, result), call.graph.add(Stack(0), &operands.heads[1..])])
}

pub(in super::super) fn multi_head(call: &mut Call) -> Outputs {
    refuse_inputs(call, &[(8, "past_sequence_length"), (9, "cache_indirection")])?;
    let [queries, keys, values, bias, padding, score_bias, past_keys, past_values] = call.take();
    if keys == ValueId::NONE || values == ValueId::NONE {
        return Err(unsupported!("packed queries, keys and values are not supported"));
    }
    // Keys and values that come with their heads split are those of an earlier step, and have had their bias.
    let (heads, are_split) = (call.required("num_heads")?.i, call.rank(keys) == Some(4));
    let (graph, mut all) = (&mut *call.graph, [queries, keys, values]);
    let (axis, width) = (graph.ints(&[0]), size_along(graph, queries, 2));
    let bounds = [axis, width, graph.binary(Binary::Add, width, width), graph.ints(&[i64::MAX])];
    for (x, bounds) in all.iter_mut().zip(bounds.windows(2)).take(if are_split { 1 } else { 3 }) {
        let own = if bias == ValueId::NONE { bias } else { graph.add(Slice, &[bias, bounds[0], bounds[1], axis]) };
        let biased = graph.with_optional(Binary::Add, *x, own);
        *x = split_heads(graph, biased, heads)?;
    }
    let (op, operands) =
        with_past_and_padding(call, Operands::new(all, score_bias), [past_keys, past_values], padding)?;
    let result = operands.attend(call.graph, op.clone());
    let scores = operands.attend(call.graph, Attention { gives: Some(Stage::Masked), ..op });
    Ok(vec![join_heads(call.graph, result), operands.heads[1], operands.heads[2], scores])
}

/// How many entries each batch entry has once the new ones are added, and where those start.
fn extents(graph: &mut Graph, queries: ValueId, last_indices: ValueId, total: ValueId) -> [ValueId; 2] {
    let (last, total) = (graph.cast(last_indices, DataType::I64), graph.cast(total, DataType::I64));
    let last = graph.reshape(last, &[-1]);
    let (lengths, count) = (graph.with_int(Binary::Add, last, 1), size_along(graph, queries, 2));
    // A first prompt starts at 0, however much of it is padding.
    let inputs = [graph.binary(Binary::Equal, total, count), graph.int(0), graph.binary(Binary::Sub, lengths, count)];
    [lengths, graph.add(Select::default(), &inputs)]
}

pub(in super::super) fn group_query(call: &mut Call) -> Outputs {
    require!(call.graph, "op-transformer");
    let refused = ["head_sink", "k_scale", "v_scale", "q_norm_weight", "k_norm_weight", "query_seqlens"];
    refuse_inputs(call, &Vec::from_iter((11..).zip(refused)))?;
    ["sliding_window_cache", "qk_output"].into_iter().try_for_each(|name| call.forbid(name))?;
    ["k_quant_type", "v_quant_type"].into_iter().try_for_each(|name| call.choice(name, "NONE").map(drop))?;
    call.pass_over(&["kv_cache_bit_width", "qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon"]);
    if call.int("smooth_softmax", 0) > 0 || !call.flag("causal", true) {
        return Err(unsupported!("`smooth_softmax`, and attention that is not causal, are not supported"));
    }
    let [queries, keys, values, past_keys, past_values, last_indices, total, cosines, sines, positions, bias] =
        call.take();
    let (heads, key_heads) =
        (to_size(call.required("num_heads")?.i)? as i64, to_size(call.required("kv_num_heads")?.i)? as i64);
    let window = Some(call.int("local_window_size", -1)).filter(|&size| size != -1);
    ensure!(window.is_none_or(|size| size > 0), "the window is empty");
    let op = Attention {
        scale: scale(call),
        cap: Some(call.float("softcap", 0.0)).filter(|&cap| cap > 0.0),
        before: window.map(|size| to_size(size - 1)).transpose()?,
        after: Some(0),
        bias_may_end: true,
        ..Attention::default()
    };
    let rotary = Rotary { interleaved: call.flag("rotary_interleaved", false), heads: 0, turned: None };
    let (rotates, graph) = (call.flag("do_rotary", false), &mut *call.graph);

    let mut all = if keys == ValueId::NONE {
        let (packed, bounds) =
            (split_heads(graph, queries, heads + 2 * key_heads)?, [0, heads, heads + key_heads, i64::MAX]);
        [0, 1, 2].map(|index| graph.slice(packed, 1, bounds[index], bounds[index + 1]))
    } else {
        [
            split_heads(graph, queries, heads)?,
            split_heads(graph, keys, key_heads)?,
            split_heads(graph, values, key_heads)?,
        ]
    };
    let [lengths, starts] = extents(graph, all[0], last_indices, total);
    for x in all[..2].iter_mut().filter(|_| rotates) {
        *x = graph.add(rotary, &[*x, cosines, sines, if positions == ValueId::NONE { starts } else { positions }]);
    }
    for (new, past) in all[1..].iter_mut().zip([past_keys, past_values]) {
        let past = if past == ValueId::NONE { graph.slice(*new, 2, 0, 0) } else { past };
        *new = graph.add(Append { axis: 2, grows: false }, &[past, *new, starts, total]);
    }
    let result = Operands { heads: all, bias, lengths, position: starts }.attend(graph, op);
    Ok(vec![join_heads(graph, result), all[1], all[2]])
}

pub(in super::super) fn rotary(call: &mut Call) -> Outputs {
    require!(call.graph, "op-transformer");
    call.forbid("is_packed_batching")?;
    if call.float("scale", 1.0) != 1.0 {
        return Err(unsupported!("a `scale` other than 1 is not supported"));
    }
    let ([x, positions, cosines, sines], turned) = (call.take(), to_size(call.int("rotary_embedding_dim", 0))?);
    let heads = to_size(call.int("num_heads", 0))?;
    call.give(
        Rotary { interleaved: call.flag("interleaved", false), heads, turned: Some(turned) },
        &[x, cosines, sines, positions],
    )
}
