//! Loops, branches and resource variables. A variable's handle is a constant: its index.

use super::{
    call::{Call, Outputs},
    schema::{Field, call_once, composite, if_else, var_handle, while_loop},
    scope::{Import, Scope},
};
use crate::{
    error::{Result, invalid, unsupported},
    runtime::{
        executor::control::{if_else, while_loop},
        graph::{Graph, TensorType, ValueId},
        ops::state::{ReadVariable, WriteVariable},
    },
};

fn inline(import: &mut Import, graph: &mut Graph, (index, depth): (i64, usize), arguments: &[ValueId]) -> Outputs {
    let origin = graph.origin.clone();
    let outputs = Scope::new(import.file, index, depth)?.translate(import, graph, arguments);
    graph.origin = origin;
    outputs
}

/// The subgraph that a field of the options names, and its depth.
fn subgraph(call: &Call, field: Field) -> (i64, usize) {
    (call.options.int(field), call.scope.depth + 1)
}

/// An operator that the file defines by a subgraph.
pub(super) fn composite(call: &mut Call) -> Outputs {
    let (arguments, body) = (call.inputs()?, subgraph(call, composite::DECOMPOSITION_SUBGRAPH_INDEX));
    inline(call.import, call.graph, body, &arguments)
}

pub(super) fn branch(call: &mut Call) -> Outputs {
    let inputs = call.inputs()?;
    let (&condition, arguments) = inputs.split_first().ok_or_else(|| invalid!("it has no condition"))?;
    let [yes, no] = [if_else::THEN_SUBGRAPH_INDEX, if_else::ELSE_SUBGRAPH_INDEX].map(|field| -> Result<_> {
        let (first, body) = (call.graph.nodes.len(), subgraph(call, field));
        let results = inline(call.import, call.graph, body, arguments)?;
        Ok(call.graph.split_off(first, &[], &results))
    });
    if_else(call.graph, condition, yes?, no?)
}

pub(super) fn repeat(call: &mut Call) -> Outputs {
    let initial = call.inputs()?;
    let condition = subgraph(call, while_loop::COND_SUBGRAPH_INDEX);
    let body = subgraph(call, while_loop::BODY_SUBGRAPH_INDEX);
    let handle = |index: usize| call.declared(index).is_ok_and(|input| input.is_resource()).then(|| initial[index]);
    let handles: Vec<_> = (0..initial.len()).map(handle).collect();
    let with_handles = |values: &[ValueId]| -> Vec<_> {
        values.iter().zip(&handles).map(|(&value, handle)| handle.unwrap_or(value)).collect()
    };
    let import = std::cell::RefCell::new(&mut *call.import);
    let run = |graph: &mut Graph, which, values: &[ValueId]| {
        inline(&mut import.borrow_mut(), graph, which, &with_handles(values))
    };
    let last =
        while_loop(call.graph, &initial, &mut |graph, values| run(graph, condition, values), &mut |graph, values| {
            run(graph, body, values)
        })?;
    Ok(with_handles(&last))
}

pub(super) fn call_once(call: &mut Call) -> Outputs {
    let mut graph = call.import.initializer.take().unwrap_or_default();
    let body = subgraph(call, call_once::INIT_SUBGRAPH_INDEX);
    let outcome = inline(call.import, &mut graph, body, &[]);
    call.import.initializer = Some(graph);
    outcome
}

pub(super) fn handle(call: &mut Call) -> Outputs {
    let file = call.import.file;
    let container = file.text(call.options, var_handle::CONTAINER)?;
    let name = file.text(call.options, var_handle::SHARED_NAME)?;
    let index = call.import.variable(format!("{container}\0{name}"));
    Ok(vec![call.graph.int(index as i64)])
}

fn variable(call: &mut Call) -> Result<usize> {
    let handle = call.input(0)?;
    let handle = call.graph.tensor(handle).filter(|tensor| tensor.ty.len() == 1).and_then(|tensor| tensor.ints());
    let index = handle.map(|handle| handle[0] as usize).filter(|&index| index < call.import.variables.len());
    index.ok_or_else(|| unsupported!("which variable it uses must be known at load"))
}

pub(super) fn read(call: &mut Call) -> Outputs {
    let (index, output) = (variable(call)?, call.output(0)?);
    call.give(ReadVariable { index, likely: TensorType::new(output.dtype()?, &output.shape()?).ok() }, &[])
}

pub(super) fn assign(call: &mut Call) -> Outputs {
    let (index, value) = (variable(call)?, call.input(1)?);
    Ok(call.graph.add_many(WriteVariable(index), &[value], 0))
}
