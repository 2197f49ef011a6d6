//! Cuts a graph down to what lies between the tensors that are fed and those that are fetched.

use std::collections::{HashMap, HashSet};

use super::{ModelOptions, names::Names};
use crate::{
    error::{Result, ensure, invalid},
    runtime::{
        executor::{
            Declared, Guess, Probe,
            sizes::{Analysis, Fact},
        },
        graph::{Graph, Role, ValueId},
        import::Named,
    },
};

pub(super) struct Cut {
    pub graph: Graph,
    /// With whether each one's shape is the file's own.
    pub inputs: Vec<(Named, bool)>,
    pub outputs: Vec<Named>,
}

impl Named {
    pub(super) fn declared(&self) -> Declared {
        Declared { dtype: self.dtype, shape: self.shape.clone() }
    }

    /// What a run can count on. Sizes that are not `enforced` may be fed otherwise.
    pub(super) fn premise(&self, enforced: bool) -> Declared {
        let kept = |shape: &Vec<Option<usize>>| shape.iter().map(|size| size.filter(|_| enforced)).collect();
        Declared { dtype: self.dtype, shape: self.shape.as_ref().map(kept) }
    }

    /// Takes the element type that a value was found to have, and just the sizes that are proven for it. Files state
    /// sizes too, but exporters often write those of their example input.
    pub(super) fn learn(&mut self, id: ValueId, probe: &Probe, facts: &[Fact]) {
        let fact = &facts[id.index()];
        self.dtype = probe.ty(id).map(|ty| ty.dtype).or(fact.dtype).or(self.dtype);
        self.shape = fact.stated_shape().or_else(|| Some(vec![None; self.shape.as_ref()?.len()]));
    }
}

/// An input and an output may have one name, as a state does in a signature. It then means the one among `preferred`.
fn choose(names: &[String], tensors: &[Named], preferred: &[ValueId]) -> Result<Vec<Named>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let (known, preferred) =
        (Names::new("tensor", tensors.iter().map(|it| &*it.name)), HashSet::<_>::from_iter(preferred));
    let meant = tensors.iter().rev().filter(|tensor| preferred.contains(&tensor.value));
    let meant: HashMap<_, _> = meant.map(|tensor| (&tensor.name, tensor)).collect();
    let chosen = |name: &String| {
        let first = &tensors[known.find(name)?];
        Ok(Named { name: name.clone(), ..meant.get(&first.name).copied().unwrap_or(first).clone() })
    };
    names.iter().map(chosen).collect()
}

impl Cut {
    pub(super) fn new(mut graph: Graph, tensors: &[Named], options: &ModelOptions) -> Result<Self> {
        let by_value: HashMap<_, _> = tensors.iter().rev().map(|tensor| (tensor.value, tensor)).collect();
        let named = |ids: &[ValueId]| -> Result<Vec<Named>> {
            let name =
                |id| by_value.get(id).copied().cloned().ok_or_else(|| invalid!("an input or output has no name"));
            ids.iter().map(name).collect()
        };
        let (own, fed) = (named(&graph.inputs)?, choose(&options.inputs, tensors, &graph.inputs)?);
        let outputs = if options.outputs.is_empty() {
            named(&graph.outputs)
        } else {
            choose(&options.outputs, tensors, &graph.outputs)
        }?;
        ensure!(!outputs.is_empty(), "the model has no outputs");
        let mut fed_values = HashSet::new();
        for input in &fed {
            ensure!(fed_values.insert(input.value), "`{}` is fed twice", input.name);
        }
        let mut inputs = describe_fed(&graph, &own, fed);

        // A fed tensor gets a new value, because its node may still be needed for another output.
        let fresh: HashMap<_, _> = inputs.iter().map(|(input, _)| (input.value, graph.value())).collect();
        graph.outputs = outputs.iter().map(|output| output.value).collect();
        let uses = graph.nodes.iter_mut().flat_map(|node| &mut node.inputs).chain(&mut graph.outputs);
        uses.for_each(|id| *id = fresh.get(id).copied().unwrap_or(*id));
        let mut stateless = graph.clone();
        stateless.prune(false);
        graph.prune(stateless.role() > Role::Computes);

        let (uses, keep_all) = (graph.use_counts(), options.inputs.is_empty() && options.outputs.is_empty());
        inputs.iter_mut().for_each(|(input, _)| input.value = fresh[&input.value]);
        inputs.extend(
            own.into_iter().filter(|input| keep_all || uses[input.value.index()] > 0).map(|input| (input, true)),
        );
        graph.inputs = inputs.iter().map(|(input, _)| input.value).collect();
        check_order(&graph)?;
        Ok(Self { graph, inputs, outputs })
    }
}

/// A tensor from the middle of a graph has the type that the nodes before it give.
fn describe_fed(graph: &Graph, own: &[Named], fed: Vec<Named>) -> Vec<(Named, bool)> {
    let mut before = graph.clone();
    let open = fed.iter().filter(|input| input.dtype.is_none() || input.shape.is_none());
    let own_values: HashSet<_> = graph.inputs.iter().collect();
    before.outputs = open.map(|input| input.value).filter(|id| !own_values.contains(id)).collect();
    let inner: HashSet<_> = before.outputs.iter().copied().collect();
    before.prune(false);
    let own: Vec<_> = own.iter().map(Named::declared).collect();
    let (guess, facts) = (Guess::new(&before, &own), Analysis::of_model(&before, &own, None));
    let describe = |mut input: Named| {
        let declared = input.shape.is_some();
        if inner.contains(&input.value) {
            let own_shape = input.shape.take();
            input.learn(input.value, &guess.probe, &facts);
            input.shape = own_shape.or(input.shape);
        }
        (input, declared)
    };
    fed.into_iter().map(describe).collect()
}

/// The executor relies on each value being given once, before its uses. A damaged file can break that.
fn check_order(graph: &Graph) -> Result<()> {
    let mut given: Vec<_> = graph.constants.iter().map(Option::is_some).collect();
    for id in &graph.inputs {
        ensure!(!given[id.index()] && *id != ValueId::NONE, "an input is listed twice, or is a constant");
        given[id.index()] = true;
    }
    for node in &graph.nodes {
        let ready = node.inputs.iter().all(|&id| id == ValueId::NONE || given[id.index()]);
        ensure!(ready, "{} uses a tensor that nothing before it gives", node.origin);
        node.outputs.iter().for_each(|id| given[id.index()] = true);
        node.op.subgraphs().into_iter().try_for_each(check_order)?;
    }
    ensure!(graph.outputs.iter().all(|id| given[id.index()]), "nothing gives one of the outputs");
    Ok(())
}
