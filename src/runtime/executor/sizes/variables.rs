//! The shapes of a session's variables. Those that the model declares hold if every write keeps them.

use std::collections::BTreeMap;

use super::{Analysis, Fact};
use crate::runtime::{
    executor::Declared,
    graph::{Graph, Node, Tensor},
    ops::state::{ReadVariable, WriteVariable},
};

type Shape = Option<Vec<Option<usize>>>;

/// How a model's variables get their first values.
#[derive(Clone, Copy, Default)]
pub(crate) struct Start<'a> {
    pub first: &'a [Option<Tensor>],
    pub initializer: Option<&'a Graph>,
}

#[derive(Default)]
pub(super) struct Variables {
    trusted: bool,
    /// For each variable, the shape of every read and every write.
    shapes: BTreeMap<usize, Vec<Shape>>,
}

impl Variables {
    /// Some write has gone unseen.
    pub(super) fn distrust(&mut self) {
        self.trusted = false;
    }

    /// The outputs of a node that reads or writes a variable.
    pub(super) fn visit(&mut self, node: &Node, facts: &[Fact]) -> Option<Vec<Fact>> {
        if let Some(&WriteVariable(index)) = node.op() {
            self.note(index, &facts[node.input(0).index()]);
            return Some(Vec::new());
        }
        let ReadVariable { index, likely } = node.op()?;
        let read: Vec<_> = likely.iter().filter(|_| self.trusted).map(Fact::of_type).collect();
        read.iter().for_each(|fact| self.note(*index, fact));
        Some(read)
    }

    fn note(&mut self, index: usize, fact: &Fact) {
        self.shapes.entry(index).or_default().push(fact.stated_shape());
    }

    fn keep_their_shapes(&self) -> bool {
        self.trusted && self.shapes.values().all(|shapes| shapes.iter().all(|shape| *shape == shapes[0]))
    }
}

impl Analysis {
    /// One fact for each value of a model's graph. Without `start`, nothing is known of its variables.
    pub(crate) fn of_model(graph: &Graph, inputs: &[Declared], start: Option<Start>) -> Vec<Fact> {
        let Start { first, initializer } = start.unwrap_or_default();
        let attempt = |trusted: bool| {
            let mut analysis = Self { variables: Variables { trusted, ..Variables::default() }, ..Self::default() };
            for (index, tensor) in first.iter().enumerate() {
                tensor.iter().for_each(|tensor| analysis.variables.note(index, &Fact::of_type(&tensor.ty)));
            }
            initializer.map(|initializer| analysis.follow(initializer, &[]));
            let inputs: Vec<_> = inputs.iter().map(|input| analysis.input(input)).collect();
            (analysis.follow(graph, &inputs), analysis.variables.keep_their_shapes())
        };
        let trusting = start.map(|_| attempt(true)).filter(|(_, kept)| *kept);
        trusting.unwrap_or_else(|| attempt(false)).0
    }
}
