//! The graph's library of functions, and TensorFlow 2's calls, loops and branches over them.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
};

use super::super::Contents;
use super::{
    call::{Call, Outputs},
    proto::{FunctionDef, NodeDef},
    scope::Scope,
};
use crate::{
    error::{Result, ensure, invalid},
    limits,
    runtime::{
        executor::control,
        graph::{Closure, Graph, MAX_DEPTH, Tensor, ValueId},
        ops::binary::Binary,
    },
};

/// Calls are expanded, so a small file could stand for a vast graph.
const MAX_EXPANDED_NODES: usize = 500_000;

#[derive(Default)]
pub(super) struct Library<'a> {
    functions: HashMap<&'a str, &'a FunctionDef>,
    /// By the address of the node, so that a function that is called twice has its weights once.
    constants: RefCell<HashMap<usize, (Tensor, Vec<usize>)>>,
    expanded: Cell<usize>,
    contents: Contents,
}

impl<'a> Library<'a> {
    pub(super) fn new(functions: &'a [FunctionDef], contents: Contents) -> Self {
        let named = |function: &'a FunctionDef| Some((&*function.signature.as_ref()?.name, function));
        Self { functions: functions.iter().filter_map(named).collect(), contents, ..Self::default() }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.functions.contains_key(name)
    }

    pub(super) fn constant(&self, node: &NodeDef) -> Result<(Tensor, Vec<usize>)> {
        let (mut constants, key) = (self.constants.borrow_mut(), std::ptr::from_ref(node).addr());
        if let Some(known) = constants.get(&key) {
            return Ok(known.clone());
        }
        let decoded = node
            .required("value")?
            .tensor
            .as_ref()
            .ok_or_else(|| invalid!("it has no value"))?
            .decode(&self.contents)?;
        constants.insert(key, decoded.clone());
        Ok(decoded)
    }

    /// Adds the nodes of a function, and gives what it returns.
    pub(super) fn expand(&self, graph: &mut Graph, name: &str, arguments: &[ValueId], depth: usize) -> Outputs {
        let found = self.functions.get(name).and_then(|function| Some((function, function.signature.as_ref()?)));
        let (function, signature) = found.ok_or_else(|| invalid!("the function `{name}` is not in the file"))?;
        self.expanded.set(self.expanded.get().saturating_add(function.node_def.len() + arguments.len() + 1));
        limits::check("the number of nodes in the functions that are called", self.expanded.get(), MAX_EXPANDED_NODES)?;
        limits::check("the depth of calls, loops and branches", depth + 1, MAX_DEPTH)?;
        ensure!(signature.input_arg.len() == arguments.len(), "`{name}` does not take {} inputs", arguments.len());
        let returned = |output: &super::proto::Name| {
            let found = function.ret.iter().find(|returned| returned.output == output.name);
            found
                .map(|returned| &*returned.tensor)
                .ok_or_else(|| invalid!("`{name}` does not return `{}`", output.name))
        };
        let results = signature.output_arg.iter().map(returned).collect::<Result<Vec<_>>>()?;
        let arguments = signature.input_arg.iter().map(|argument| &*argument.name).zip(arguments.iter().copied());
        let origin = graph.origin.clone();
        let outputs =
            Scope::new(&function.node_def, arguments.collect(), &results, self, depth + 1).and_then(|mut scope| {
                scope.translate(graph)?;
                Ok(scope.results())
            });
        graph.origin = origin;
        outputs
    }
}

fn function<'a>(node: &'a NodeDef, attribute: &str) -> Result<&'a str> {
    node.required(attribute)?
        .func
        .as_ref()
        .map(|function| &*function.name)
        .ok_or_else(|| invalid!("`{attribute}` is no function"))
}

pub(super) fn call(call: &mut Call) -> Outputs {
    call.library.expand(call.graph, function(call.node, "f")?, &call.inputs, call.depth)
}

pub(super) fn while_loop(call: &mut Call) -> Outputs {
    let (library, depth) = (call.library, call.depth);
    let [mut condition, mut body] = [function(call.node, "cond")?, function(call.node, "body")?]
        .map(|name| move |graph: &mut Graph, arguments: &[ValueId]| library.expand(graph, name, arguments, depth));
    control::while_loop(call.graph, &call.inputs, &mut condition, &mut body)
}

/// A function of all the node's inputs but the first.
fn branch(call: &mut Call, name: &str) -> Result<Closure> {
    ensure!(!call.inputs.is_empty(), "it has no condition");
    let first = call.graph.nodes.len();
    let results = call.library.expand(call.graph, name, &call.inputs[1..], call.depth)?;
    Ok(call.graph.split_off(first, &[], &results))
}

pub(super) fn if_else(call: &mut Call) -> Outputs {
    let (yes, no) =
        (branch(call, function(call.node, "then_branch")?)?, branch(call, function(call.node, "else_branch")?)?);
    control::if_else(call.graph, call.inputs[0], yes, no)
}

/// A chain of branches, in which the last function also takes any index that is out of range.
pub(super) fn case(call: &mut Call) -> Outputs {
    let functions = call.node.required("branches")?.list.as_ref().map_or(&[][..], |list| &list.func);
    let (last, others) = functions.split_last().ok_or_else(|| invalid!("it has no branches"))?;
    let mut rest = branch(call, &last.name)?;
    for (index, function) in others.iter().enumerate().rev() {
        let (first, this) = (call.graph.nodes.len(), branch(call, &function.name)?);
        let chosen = call.with_int(Binary::Equal, call.inputs[0], index as i64);
        let results = control::if_else(call.graph, chosen, this, rest)?;
        rest = call.graph.split_off(first, &[], &results);
    }
    call.graph.inline(&rest.graph, &rest.captures)
}
