//! What holds after either branch, and after any number of a loop's iterations.

use super::{Analysis, Fact, Size};
use crate::runtime::{
    executor::control::{Fused, If, Loop, is_true},
    graph::{DataType, Graph, Node},
};

/// What several facts have in common: `None` stands for what they differ in.
#[derive(Clone, PartialEq)]
struct Common {
    dtype: Option<DataType>,
    shape: Option<Vec<Option<Size>>>,
}

impl Common {
    fn of(fact: &Fact) -> Self {
        Self { dtype: fact.dtype, shape: fact.shape.as_ref().map(|shape| shape.iter().copied().map(Some).collect()) }
    }

    fn with(&self, fact: &Fact) -> Self {
        let shapes = self.shape.as_ref().zip(fact.shape.as_ref()).filter(|(own, other)| own.len() == other.len());
        let shared = |(own, other): (&Option<Size>, &Size)| own.filter(|own| own == other);
        Self {
            dtype: self.dtype.filter(|_| self.dtype == fact.dtype),
            shape: shapes.map(|(own, other)| own.iter().zip(other).map(shared).collect()),
        }
    }
}

impl Analysis {
    pub(super) fn of_control(&mut self, node: &Node, facts: &[Fact]) -> Option<Vec<Fact>> {
        let inputs = || node.inputs.iter().map(|id| facts[id.index()].clone()).collect::<Vec<_>>();
        if let Some(Fused { plain, .. }) = node.op() {
            return Some(self.results(plain, &inputs()));
        }
        match node.op() {
            Some(branch) => Some(self.of_branches(branch, &inputs())),
            None => node.op().map(|repeat| self.of_loop(repeat, inputs().split_off(1))),
        }
    }

    fn results(&mut self, graph: &Graph, arguments: &[Fact]) -> Vec<Fact> {
        let facts = self.follow(graph, arguments);
        graph.outputs.iter().map(|id| facts[id.index()].clone()).collect()
    }

    fn fact_of(&mut self, common: &Common) -> Fact {
        let size = |size: &Option<Size>| size.unwrap_or_else(|| self.formulas.unknown());
        let shape = common.shape.as_ref().map(|shape| shape.iter().map(size).collect());
        Fact { dtype: common.dtype, shape, ..Fact::default() }
    }

    fn of_branches(&mut self, op: &If, inputs: &[Fact]) -> Vec<Fact> {
        let mut results = |side: usize| self.results(&op.branches[side], &inputs[op.arguments(side)]);
        if let Some(Ok(condition)) = inputs[0].constant().map(|tensor| is_true(&tensor.ty, tensor.bytes())) {
            return results(usize::from(!condition));
        }
        let (yes, no) = (results(0), results(1));
        yes.iter().zip(&no).map(|(yes, no)| self.fact_of(&Common::of(yes).with(no))).collect()
    }

    /// Forgets more of the carried values with each attempt, until an iteration keeps all that is left.
    fn of_loop(&mut self, op: &Loop, mut arguments: Vec<Fact>) -> Vec<Fact> {
        let mut kept: Vec<_> = arguments[..op.carried].iter().map(Common::of).collect();
        let collected = loop {
            arguments.iter_mut().zip(&kept).for_each(|(argument, common)| *argument = self.fact_of(common));
            let mut results = self.results(&op.body, &arguments).split_off(1);
            let still_kept: Vec<_> = kept.iter().zip(&results).map(|(common, result)| common.with(result)).collect();
            if still_kept == kept {
                break results.split_off(op.carried);
            }
            kept = still_kept;
        };
        let stacked = |value: &Fact| {
            let sizes = |shape: &Vec<Size>| shape.iter().map(|size| size.known().map(Size::Known)).collect::<Vec<_>>();
            Common { dtype: value.dtype, shape: value.shape.as_ref().map(|shape| [vec![None], sizes(shape)].concat()) }
        };
        kept.into_iter().chain(collected.iter().map(stacked)).map(|common| self.fact_of(&common)).collect()
    }
}
