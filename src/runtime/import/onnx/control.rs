//! Branches, loops, and the sequences that exporters use to cut and join tensors.

use super::call::{Call, Outputs};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    runtime::{
        executor::control::{if_else, repeat},
        graph::{Tensor, ValueId, to_size},
        import::refuse,
        ops::{
            binary::Binary,
            extra::PartBounds,
            gather::{Gather, position},
            join::{Stack, Unstack},
            slice::{Reverse, Slice},
        },
    },
};

pub(super) fn branch(call: &mut Call) -> Outputs {
    let [yes, no] = ["then_branch", "else_branch"].map(|name| -> Result<_> {
        let (first, body) = (call.graph.nodes.len(), call.body(name)?);
        let results = call.scope.inline(call.import, call.graph, body, &[])?;
        Ok(call.graph.split_off(first, &[], &results))
    });
    let [condition] = call.take();
    if_else(call.graph, condition, yes?, no?)
}

/// Gives whether to go on, the next carried values and those to collect, from the iteration and the carried values.
type Body<'b, 'c, 'a> = &'b dyn Fn(&mut Call<'c, 'a>, &[ValueId]) -> Outputs;

/// Repeats a body while it goes on, `count`? times at most. Gives the last carried values and the collected ones.
fn counted<'c, 'a>(
    call: &mut Call<'c, 'a>,
    count: ValueId,
    start: ValueId,
    carried: &[ValueId],
    body: Body<'_, 'c, 'a>,
) -> Outputs {
    let count = if count == ValueId::NONE { call.graph.int(i64::MAX) } else { count };
    let go_on = |call: &mut Call, iteration, wanted| {
        let more = call.graph.binary(Binary::Less, iteration, count);
        call.graph.with_optional(Binary::And, more, wanted)
    };
    let zero = call.graph.int(0);
    let start = go_on(call, zero, start);
    let (first, parameters) = (call.graph.nodes.len(), call.graph.values(1 + carried.len()));
    let results = body(call, &parameters)?;
    let next = call.graph.with_int(Binary::Add, parameters[0], 1);
    let results = [&[go_on(call, next, results[0]), next], &results[1..]].concat();
    let body = call.graph.split_off(first, &parameters, &results);
    Ok(repeat(call.graph, start, &[&[zero], carried].concat(), body)?.split_off(1))
}

pub(super) fn repeat_while(call: &mut Call) -> Outputs {
    let ([count, condition], body) = (call.take(), call.body("body")?);
    let carried = call.inputs.get(2..).unwrap_or_default().to_vec();
    counted(call, count, condition, &carried, &|call, parameters| {
        // The body only runs while its condition holds.
        let arguments = [&[parameters[0], call.graph.constant(Tensor::scalar(true))], &parameters[1..]].concat();
        let mut results = call.scope.inline(call.import, call.graph, body, &arguments)?;
        let go_on = results.first_mut().ok_or_else(|| invalid!("its body gives no condition"))?;
        *go_on = if condition == ValueId::NONE { condition } else { *go_on };
        Ok(results)
    })
}

pub(super) fn scan(call: &mut Call) -> Outputs {
    let (body, scanned) = (call.body("body")?, to_size(call.required("num_scan_inputs")?.i)?);
    if call.import.opset < 9 {
        return Err(unsupported!("it is supported from operator set 9 on"));
    }
    ensure!((1..=call.inputs.len()).contains(&scanned), "it does not have {scanned} inputs to scan");
    let mut carried = call.inputs.clone();
    let [input_axes, input_directions, output_axes, output_directions] =
        ["scan_input_axes", "scan_input_directions", "scan_output_axes", "scan_output_directions"].map(|name| {
            let list = call.ints(name);
            move |index: usize| list.get(index).copied().unwrap_or(0)
        });
    let mut sequences = carried.split_off(carried.len() - scanned);
    for (index, x) in sequences.iter_mut().enumerate() {
        *x = call.move_axis(*x, input_axes(index), 0, None)?;
        *x = if input_directions(index) == 0 { *x } else { call.graph.with_ints(Reverse, *x, &[0]) };
    }
    let shape = call.graph.shape(sequences[0]);
    let count = call.graph.slice(shape, 0, 0, 1);
    let mut outputs = counted(call, count, ValueId::NONE, &carried, &|call, parameters| {
        let steps = sequences.iter().map(|&x| call.graph.add(Gather::default(), &[x, parameters[0]]));
        let arguments: Vec<_> = parameters[1..].iter().copied().chain(steps).collect();
        Ok([vec![ValueId::NONE], call.scope.inline(call.import, call.graph, body, &arguments)?].concat())
    })?;
    for (index, y) in outputs.iter_mut().skip(carried.len()).enumerate() {
        *y = if output_directions(index) == 0 { *y } else { call.graph.with_ints(Reverse, *y, &[0]) };
        *y = call.move_axis(*y, 0, output_axes(index), None)?;
    }
    Ok(outputs)
}

/// A sequence of tensors. It exists only at load: what is taken from it becomes a slice or a join.
#[derive(Clone)]
pub(super) enum Sequence {
    Listed(Vec<ValueId>),
    Parts { whole: ValueId, sizes: ValueId, axis: i64, keep_axis: bool },
}

const ONLY_AT_LOAD: &str = "a sequence is supported only where its tensors can be named at load";

fn give_sequence(call: &mut Call, sequence: Sequence) -> Outputs {
    let value = refuse(call.graph, unsupported!("{ONLY_AT_LOAD}"), &[], 1);
    call.import.sequences.insert(value[0], sequence);
    Ok(value)
}

fn sequence(call: &Call) -> Result<Sequence> {
    call.import.sequences.get(&call.take::<1>()[0]).cloned().ok_or_else(|| unsupported!("{ONLY_AT_LOAD}"))
}

pub(super) fn split_to_sequence(call: &mut Call) -> Outputs {
    let ([whole, sizes], axis, keep_axis) = (call.take(), call.int("axis", 0), call.flag("keepdims", true));
    give_sequence(call, Sequence::Parts { whole, sizes, axis, keep_axis })
}

pub(super) fn construct(call: &mut Call) -> Outputs {
    ensure!(call.inputs.len() <= 4096, "it has more than 4096 inputs");
    give_sequence(call, Sequence::Listed(call.inputs.clone()))
}

pub(super) fn element(call: &mut Call) -> Outputs {
    let [_, index] = call.take();
    match (sequence(call)?, call.known_ints(index).as_deref()) {
        (Sequence::Listed(all), Some(&[index])) => Ok(vec![all[position(index, all.len())?]]),
        (Sequence::Listed(_), _) => Err(unsupported!("{ONLY_AT_LOAD}")),
        (Sequence::Parts { whole, sizes: ValueId::NONE, axis, keep_axis }, _) => {
            let inputs = [whole, call.graph.reshape(index, if keep_axis { &[1] } else { &[] }), call.graph.int(axis)];
            call.give(Gather::default(), &inputs)
        }
        (Sequence::Parts { whole, sizes, axis, .. }, _) => {
            let (shape, axes) = (call.graph.shape(whole), call.graph.ints(&[axis]));
            let total = call.graph.add(Gather::default(), &[shape, axes]);
            let bounds = call.graph.add(PartBounds, &[total, sizes, index]);
            let bounds = call.graph.add_many(Unstack { axis: 0, count: 2 }, &[bounds], 2);
            call.give(Slice, &[whole, bounds[0], bounds[1], axes])
        }
    }
}

pub(super) fn join(call: &mut Call) -> Outputs {
    let (Sequence::Listed(all), axis) = (sequence(call)?, call.required("axis")?.i) else {
        return Err(unsupported!("{ONLY_AT_LOAD}"));
    };
    if call.flag("new_axis", false) { call.give(Stack(axis), &all) } else { Ok(vec![call.graph.concat(&all, axis)]) }
}
