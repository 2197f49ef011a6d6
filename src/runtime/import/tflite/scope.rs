//! Translating a subgraph, one operator after another.

use std::collections::BTreeMap;

use super::{
    call::Call,
    custom,
    file::{Declared, File, Operation, Subgraph},
    schema::{self, NO_TENSOR},
    table::TABLE,
};
use crate::{
    error::{Result, ensure, invalid, over_limit},
    runtime::{
        graph::{Graph, MAX_DEPTH, Tensor, ValueId},
        import::{begin_node, refuse},
        ops::shape::Identity,
    },
};

/// What all subgraphs share.
pub(super) struct Import<'a> {
    pub file: &'a File<'a>,
    pub variables: Vec<Option<Tensor>>,
    /// The index of each variable, by its name.
    pub variable_names: BTreeMap<String, usize>,
    pub initializer: Option<Graph>,
    /// By subgraph and tensor, because a loop's condition is translated twice.
    constants: BTreeMap<(i64, i64), Tensor>,
}

impl<'a> Import<'a> {
    pub(super) fn new(file: &'a File<'a>) -> Self {
        let (variables, variable_names, initializer, constants) = Default::default();
        Self { file, variables, variable_names, initializer, constants }
    }

    /// The index of a variable, which is made if it is new.
    pub(super) fn variable(&mut self, name: String) -> usize {
        let index = *self.variable_names.entry(name).or_insert(self.variables.len());
        self.variables.resize(self.variable_names.len(), None);
        index
    }
}

/// One use of a subgraph.
pub(super) struct Scope<'a> {
    pub index: i64,
    pub subgraph: Subgraph<'a>,
    pub depth: usize,
    /// The value of each tensor that is an input or has been computed.
    pub values: BTreeMap<i64, ValueId>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(file: &File<'a>, index: i64, depth: usize) -> Result<Self> {
        if depth >= MAX_DEPTH {
            return Err(over_limit!("subgraphs nest past the limit of {MAX_DEPTH} levels"));
        }
        Ok(Self { index, subgraph: file.subgraph(index)?, depth, values: BTreeMap::new() })
    }

    pub(super) fn declared(&self, tensor: i64) -> Result<Declared<'a>> {
        if tensor == NO_TENSOR { Ok(Declared::default()) } else { self.subgraph.tensors.get(tensor).map(Declared) }
    }

    pub(super) fn value(&self, import: &mut Import, graph: &mut Graph, tensor: i64) -> Result<ValueId> {
        if let Some(&value) = self.values.get(&tensor).or((tensor == NO_TENSOR).then_some(&ValueId::NONE)) {
            return Ok(value);
        }
        let constant = match import.constants.get(&(self.index, tensor)) {
            Some(constant) => constant.clone(),
            None => self
                .declared(tensor)?
                .constant(import.file)?
                .ok_or_else(|| invalid!("nothing gives tensor {tensor}"))?,
        };
        import.constants.insert((self.index, tensor), constant.clone());
        Ok(graph.constant(constant))
    }

    /// Adds the subgraph's nodes, and gives its outputs.
    pub(super) fn translate(
        &mut self,
        import: &mut Import<'a>,
        graph: &mut Graph,
        arguments: &[ValueId],
    ) -> Result<Vec<ValueId>> {
        let (wanted, given) = (self.subgraph.inputs.len(), arguments.len());
        ensure!(wanted == given, "a subgraph takes {wanted} inputs, but gets {given}");
        self.values.extend(self.subgraph.inputs.iter().copied().zip(arguments.iter().copied()));
        for table in self.subgraph.operators.iter() {
            let operation = import.file.operation(table?)?;
            graph.check_room(operation.inputs.len() + operation.outputs.len())?;
            let values = self.operate(import, graph, &operation)?;
            for (&tensor, value) in operation.outputs.iter().zip(values) {
                // A handle stays the constant that it is. Any other tensor can be fed, so it needs its own value.
                let value = if self.declared(tensor)?.is_resource() { value } else { graph.add(Identity, &[value]) };
                ensure!(self.values.insert(tensor, value).is_none(), "two operators give tensor {tensor}");
            }
        }
        let mut outputs = Vec::new();
        for &tensor in &self.subgraph.outputs {
            let value = self.value(import, graph, tensor)?;
            ensure!(value != ValueId::NONE, "an output of the model is missing");
            outputs.push(*self.values.entry(tensor).or_insert(value));
        }
        Ok(outputs)
    }

    /// What cannot be translated becomes a refused node. Only a file that cannot be read at all is an error.
    fn operate(&self, import: &mut Import<'a>, graph: &mut Graph, operation: &Operation<'a>) -> Result<Vec<ValueId>> {
        let named = operation.outputs.first().or(operation.inputs.last()).copied().unwrap_or(NO_TENSOR);
        let (name, first) = (import.file.text(self.declared(named)?.0, schema::tensor::NAME)?, graph.nodes.len());
        let mut translate = begin_node(graph, TABLE, &name, &operation.name);
        if operation.name.starts_with("Flex") {
            translate = Ok(custom::flex);
        }
        let origin = graph.origin.clone();
        let mut call = Call { graph, import, scope: self, operation, options: operation.options, in_floats: false };
        translate.and_then(|translate| call.run(translate)).or_else(|error| {
            graph.nodes.truncate(first);
            graph.origin = origin;
            let inputs: Vec<_> =
                operation.inputs.iter().filter_map(|tensor| self.values.get(tensor).copied()).collect();
            // Without outputs it would be pruned, and what it does to the state would be lost in silence.
            if operation.outputs.is_empty() {
                return Err(error.within(&graph.origin));
            }
            Ok(refuse(graph, error, &inputs, operation.outputs.len()))
        })
    }
}
