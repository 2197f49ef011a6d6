//! Translates the nodes of a graph or of a function, each after those that it depends on.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap},
};

use super::{
    call::{Call, Outputs},
    functions::Library,
    proto::NodeDef,
    regions::{ROOT, Regions},
    table::{TABLE, Translate},
};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    runtime::{
        graph::{Graph, ValueId},
        import::{Fed, begin_node, refuse},
        ops::shape::Identity,
    },
};

const MAX_OUTPUTS: usize = 65_536;

/// Where an input comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Link {
    Output { node: usize, index: usize },
    Argument(ValueId),
}

impl Link {
    pub(super) fn node(self) -> Option<usize> {
        if let Self::Output { node, .. } = self { Some(node) } else { None }
    }
}

pub(super) struct Scope<'a> {
    pub nodes: &'a [NodeDef],
    pub inputs: Vec<Vec<Link>>,
    /// The nodes that each one waits for without using their outputs.
    pub controls: Vec<Vec<usize>>,
    pub outputs: Vec<Vec<ValueId>>,
    /// How many outputs of each node something refers to.
    pub wanted: Vec<usize>,
    pub regions: Regions,
    /// Empty within a function.
    pub fed: Fed<'a>,
    results: Vec<Link>,
    library: &'a Library<'a>,
    depth: usize,
}

impl<'a> Scope<'a> {
    pub(super) fn new(
        nodes: &'a [NodeDef],
        arguments: HashMap<&str, ValueId>,
        results: &[&str],
        library: &'a Library<'a>,
        depth: usize,
    ) -> Result<Self> {
        let mut by_name = HashMap::new();
        for (index, node) in nodes.iter().enumerate() {
            ensure!(by_name.insert(&*node.name, index).is_none(), "two nodes are named `{}`", node.name);
        }
        let mut wanted = vec![0; nodes.len()];
        let mut link = |text: &str| {
            let mut parts = text.split(':');
            let name = parts.next().unwrap_or_default();
            let Some(&node) = by_name.get(name) else { return arguments.get(name).map(|&id| Link::Argument(id)) };
            let index = match (parts.next(), parts.next()) {
                (Some(group), Some(index)) => nodes[node].output_index(group, index.parse().ok()?),
                (index, _) => index.map_or(Ok(0), str::parse).ok()?,
            };
            (index < MAX_OUTPUTS).then(|| wanted[node] = wanted[node].max(index + 1))?;
            Some(Link::Output { node, index })
        };
        let (mut inputs, mut controls) = (Vec::new(), Vec::new());
        for node in nodes {
            let data = node.input.iter().filter(|text| !text.starts_with('^'));
            let missing = |text| invalid!("the node `{}` has the input `{text}`, which is not in the graph", node.name);
            inputs.push(data.map(|text| link(text).ok_or_else(|| missing(text))).collect::<Result<Vec<_>>>()?);
            controls.push(node.input.iter().filter_map(|text| by_name.get(text.strip_prefix('^')?).copied()).collect());
        }
        let results =
            results.iter().map(|text| link(text).ok_or_else(|| invalid!("a function lacks its result `{text}`")));
        let results = results.collect::<Result<_>>()?;
        let (outputs, regions) = (vec![Vec::new(); nodes.len()], Regions::new(nodes, &inputs));
        Ok(Self { nodes, inputs, controls, outputs, wanted, regions, fed: Fed::default(), results, library, depth })
    }

    /// The value of a node that has been translated, or of an argument.
    pub(super) fn value(&self, link: Link) -> ValueId {
        match link {
            Link::Output { node, index } => self.outputs[node].get(index).copied().unwrap_or(ValueId::NONE),
            Link::Argument(id) => id,
        }
    }

    pub(super) fn results(&self) -> Vec<ValueId> {
        self.results.iter().map(|&link| self.value(link)).collect()
    }

    pub(super) fn translate(&mut self, graph: &mut Graph) -> Result<()> {
        // After the nodes come the TensorFlow 1 loops, each of which waits for its parts and precedes its exits.
        let count = self.nodes.len() + self.regions.loop_count();
        let (mut waiting, mut followers) = (vec![0; count], vec![Vec::new(); count]);
        for (task, waiting) in waiting.iter_mut().enumerate() {
            let before = self.prerequisites(task);
            *waiting = before.len();
            before.into_iter().for_each(|earlier| followers[earlier].push(task));
        }
        let mut ready: BinaryHeap<_> = (0..count).filter(|&task| waiting[task] == 0).map(Reverse).collect();
        // The merges of one branch become one node, so they wait until nothing else is ready.
        let mut merges = BinaryHeap::new();
        loop {
            let done = match ready.pop() {
                Some(Reverse(task)) if self.ends_branch(task) => {
                    merges.push(self.turn_of(task));
                    continue;
                }
                Some(Reverse(task)) if task >= self.nodes.len() => {
                    self.close_loop(graph, task - self.nodes.len());
                    vec![task]
                }
                Some(Reverse(task)) => {
                    self.translate_node(graph, task);
                    vec![task]
                }
                None if merges.is_empty() => break,
                None => self.close_branch(graph, &mut merges),
            };
            graph.check_room(0)?;
            for &task in done.iter().flat_map(|&task| &followers[task]) {
                waiting[task] -= 1;
                ready.extend((waiting[task] == 0).then_some(Reverse(task)));
            }
        }
        match waiting.iter().zip(self.nodes).find(|(waiting, _)| **waiting > 0) {
            Some((_, node)) => Err(invalid!("the graph has a cycle at or before the node `{}`", node.name)),
            None => Ok(()),
        }
    }

    fn translate_node(&mut self, graph: &mut Graph, index: usize) {
        let (node, region) = (&self.nodes[index], self.region_of_inputs(index));
        let (first_node, first_value) = (graph.nodes.len(), graph.constants.len());
        let inputs: Vec<_> = self.inputs[index].iter().map(|&link| self.value(link)).collect();
        let outputs = match begin_node(graph, TABLE, &node.name, &node.op) {
            Ok(Translate::Wiring) if node.op.starts_with("Placeholder") && self.depth == 0 => {
                node.dtype("dtype", crate::runtime::graph::DataType::F32).map(|_| {
                    let input = graph.value();
                    graph.inputs.push(input);
                    vec![input]
                })
            }
            Ok(Translate::Wiring) if cfg!(feature = "op-control-flow") && self.wire(graph, index) => return,
            Ok(translate) => {
                let (library, depth, array) = (self.library, self.depth, self.array_of(index));
                translate.apply(&mut Call { graph, node, inputs: inputs.clone(), library, depth, array })
            }
            Err(_) if self.library.has(&node.op) => self.library.expand(graph, &node.op, &inputs, self.depth),
            Err(_) if is_variable(&node.op) => {
                Err(unsupported!("the graph is not frozen: {}", crate::runtime::import::FREEZE))
            }
            Err(error) => Err(error),
        };
        // Any output can be fed, which must not feed the input that it merely hands on.
        let own = |graph: &mut Graph, id: ValueId| {
            let is_fed_constant = graph.tensor(id).is_some() && self.fed.contains(&node.name);
            if id.index() < first_value || is_fed_constant { graph.add(Identity, &[id]) } else { id }
        };
        let outputs = outputs.map(|ids| ids.into_iter().map(|id| own(graph, id)).collect());
        self.finish(graph, index, outputs, &inputs);
        self.regions.place(graph, index, first_node, region);
    }

    /// Records a node's outputs, with a refusal for each that is wanted and missing.
    pub(super) fn finish(&mut self, graph: &mut Graph, index: usize, outputs: Outputs, inputs: &[ValueId]) {
        let (wanted, inputs) = (self.wanted[index], inputs.to_vec());
        let mut outputs = outputs.unwrap_or_else(|error| refuse(graph, error, &inputs, wanted.max(1)));
        if outputs.len() < wanted {
            let error = unsupported!("its outputs from number {} on are not supported", outputs.len());
            outputs.extend(refuse(graph, error, &inputs, wanted - outputs.len()));
        }
        self.outputs[index] = outputs;
    }

    /// The `TensorArrayV3` node whose handle reaches a node's first input.
    fn array_of(&self, index: usize) -> Option<&'a NodeDef> {
        self.nodes[index].op.starts_with("TensorArray").then_some(())?;
        let chain = std::iter::successors(Some(index), |&node| self.inputs[node].first()?.node());
        chain.take(100).map(|node| &self.nodes[node]).find(|node| node.op == "TensorArrayV3")
    }

    /// Whether a node lies outside every TensorFlow 1 loop and branch.
    pub(super) fn is_outermost(&self, index: usize) -> bool {
        self.regions.of(Link::Output { node: index, index: 0 }) == ROOT
    }
}

fn is_variable(op: &str) -> bool {
    matches!(op, "Variable" | "VariableV2" | "VarHandleOp" | "ReadVariableOp" | "ResourceGather")
}
