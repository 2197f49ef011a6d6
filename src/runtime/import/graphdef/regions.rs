//! Finds the loops and branches of TensorFlow 1, which are spread over `Enter`, `Switch`, `Merge` and `Exit` nodes.
//!
//! Their nodes are first translated like any others, each marked with the region that it lies in. When a loop or a
//! branch is complete, the nodes of its region are copied into a subgraph, and the originals are pruned later.

use std::collections::{BTreeSet, BinaryHeap, HashMap};

use super::{
    proto::NodeDef,
    scope::{Link, Scope},
    table::TABLE,
};
use crate::{
    error::{Result, invalid, unsupported},
    runtime::{
        executor::control,
        graph::{Closure, Graph, ValueId},
        import::{begin_node, refuse},
        ops::shape::Identity,
    },
};

pub(super) const ROOT: usize = 0;

#[derive(Clone, Copy, Default)]
struct Region {
    parent: usize,
    depth: usize,
    /// For a side of a branch: its condition, and the region of its false side, which that of the true side follows.
    branch: Option<(ValueId, usize)>,
}

/// A branch's `Merge`, in the order of closing: the deepest first, and those of one branch together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Turn {
    depth: usize,
    /// The region of the false side.
    no: usize,
    merge: usize,
}

/// A loop variable, by its nodes.
struct Variable {
    merge: usize,
    enter: usize,
    next: usize,
}

#[derive(Default)]
struct Frame {
    variables: Vec<Variable>,
    condition: Option<usize>,
    region: Option<usize>,
    results: Option<Result<Vec<ValueId>>>,
}

pub(super) struct Regions {
    all: Vec<Region>,
    frames: Vec<Frame>,
    /// For an `Enter`, and for the `Merge`, `Switch` and `Exit` of a variable: the frame, and the variable.
    roles: HashMap<usize, (usize, usize)>,
    /// The false side of each branch, by the region around it and its condition.
    branches: HashMap<(usize, Link), usize>,
    /// The region of each node's outputs. That of a branch's `Switch` is the false side.
    of_node: Vec<(usize, bool)>,
    /// For each value that is computed within a region: that region, and the index of its node in the graph.
    of_value: HashMap<ValueId, (usize, usize)>,
}

impl Regions {
    pub(super) fn new(nodes: &[NodeDef], inputs: &[Vec<Link>]) -> Self {
        let (mut frames, mut roles, mut by_name) = (Vec::<Frame>::new(), HashMap::new(), HashMap::new());
        let all = |op: &'static str| (0..nodes.len()).filter(move |&node| nodes[node].op == op);
        let input = |node: usize, op: &str| {
            inputs[node].iter().filter_map(|link| link.node()).find(|&from| nodes[from].op == op)
        };
        for enter in all("Enter") {
            let frame = *by_name.entry(nodes[enter].text("frame_name")).or_insert(frames.len());
            frames.resize_with(frames.len().max(frame + 1), Frame::default);
            roles.insert(enter, (frame, 0));
        }
        for merge in all("Merge") {
            if let (Some(enter), Some(next)) = (input(merge, "Enter"), input(merge, "NextIteration")) {
                let frame = roles[&enter].0;
                roles.insert(merge, (frame, frames[frame].variables.len()));
                frames[frame].variables.push(Variable { merge, enter, next });
            }
        }
        for switch in all("Switch") {
            if let (Some(&role), Some(condition)) =
                (input(switch, "Merge").and_then(|merge| roles.get(&merge)), input(switch, "LoopCond"))
            {
                frames[role.0].condition = Some(condition);
                roles.insert(switch, role);
            }
        }
        for exit in all("Exit") {
            if let Some(&role) = input(exit, "Switch").and_then(|switch| roles.get(&switch)) {
                roles.insert(exit, role);
            }
        }
        let (branches, of_value) = Default::default();
        Self {
            all: vec![Region::default()],
            frames,
            roles,
            branches,
            of_node: vec![(ROOT, false); nodes.len()],
            of_value,
        }
    }

    pub(super) fn loop_count(&self) -> usize {
        self.frames.len()
    }

    pub(super) fn of(&self, link: Link) -> usize {
        let Link::Output { node, index } = link else { return ROOT };
        let (region, splits) = self.of_node[node];
        region + usize::from(splits && index == 1)
    }

    fn deepest(&self, regions: impl Iterator<Item = usize>) -> usize {
        regions.max_by_key(|&region| self.all[region].depth).unwrap_or(ROOT)
    }

    fn open(&mut self, parent: usize, branch: Option<(ValueId, usize)>) -> usize {
        self.all.push(Region { parent, depth: self.all[parent].depth + 1, branch });
        self.all.len() - 1
    }

    /// Puts a node of the file, and the nodes of the graph from `first` on, into a region.
    pub(super) fn place(&mut self, graph: &Graph, node: usize, first: usize, region: usize) {
        self.of_node[node] = (region, false);
        self.mark(graph, first, region);
    }

    fn mark(&mut self, graph: &Graph, first: usize, region: usize) {
        for (index, node) in graph.nodes.iter().enumerate().skip(first).filter(|_| region != ROOT) {
            self.of_value.extend(node.outputs.iter().map(|&id| (id, (region, index))));
        }
    }

    /// The subgraph of what the results need from a region.
    fn enclose(&self, graph: &Graph, region: usize, parameters: &[ValueId], results: &[ValueId]) -> Closure {
        let (mut inside, mut pending) = (BTreeSet::new(), results.to_vec());
        while let Some(id) = pending.pop() {
            if let Some(&(_, node)) = self.of_value.get(&id).filter(|(own, _)| *own == region)
                && inside.insert(node)
            {
                pending.extend(&graph.nodes[node].inputs);
            }
        }
        graph.enclose(inside.into_iter().map(|node| graph.nodes[node].clone()).collect(), parameters, results)
    }
}

impl Scope<'_> {
    /// The nodes, and past their number the loops, that have to be translated before one of either.
    pub(super) fn prerequisites(&self, task: usize) -> Vec<usize> {
        let Some(node) = self.nodes.get(task) else {
            let frame = &self.regions.frames[task - self.nodes.len()];
            return frame
                .variables
                .iter()
                .flat_map(|variable| [variable.merge, variable.next])
                .chain(frame.condition)
                .collect();
        };
        match (&*node.op, self.regions.roles.get(&task)) {
            ("Merge", Some(&(frame, variable))) => vec![self.regions.frames[frame].variables[variable].enter],
            ("Exit", Some(&(frame, _))) => vec![self.nodes.len() + frame],
            _ => self.inputs[task]
                .iter()
                .filter_map(|link| link.node())
                .chain(self.controls[task].iter().copied())
                .collect(),
        }
    }

    pub(super) fn region_of_inputs(&self, node: usize) -> usize {
        let regions = &self.regions;
        let around = |&control: &usize| match regions.of_node[control] {
            (region, true) => regions.all[region].parent,
            (region, false) => region,
        };
        regions.deepest(
            self.inputs[node].iter().map(|&link| regions.of(link)).chain(self.controls[node].iter().map(around)),
        )
    }

    pub(super) fn ends_branch(&self, task: usize) -> bool {
        let merges = self.nodes.get(task).is_some_and(|node| node.op == "Merge" && self.inputs[task].len() == 2);
        cfg!(feature = "op-control-flow") && merges && !self.regions.roles.contains_key(&task)
    }

    /// Translates a node of a loop or a branch, other than a branch's `Merge`. False if it is part of neither.
    pub(super) fn wire(&mut self, graph: &mut Graph, index: usize) -> bool {
        let (first, mut region, role) =
            (graph.nodes.len(), self.region_of_inputs(index), self.regions.roles.get(&index).copied());
        let inputs: Vec<_> = self.inputs[index].iter().map(|&link| self.value(link)).collect();
        let outputs = match (&*self.nodes[index].op, role, &inputs[..]) {
            ("Enter", Some((frame, _)), &[value]) => {
                region = self.regions.frames[frame].region.unwrap_or_else(|| self.regions.open(region, None));
                self.regions.frames[frame].region = Some(region);
                Ok(vec![graph.add(Identity, &[value])])
            }
            ("Merge", Some((frame, _)), _) => {
                // Within the loop this becomes a parameter. The refusal is for whoever fetches it from outside.
                self.finish(graph, index, Err(unsupported!("a tensor inside a loop cannot be fetched")), &[]);
                self.regions.of_node[index] = (self.regions.frames[frame].region.unwrap_or(ROOT), false);
                return true;
            }
            ("Switch", Some(_), &[value, _]) => Ok(vec![graph.add(Identity, &[value]), graph.add(Identity, &[value])]),
            ("Switch", None, &[value, condition]) => {
                self.split(graph, index, value, condition, region);
                return true;
            }
            ("Exit", Some((frame, variable)), _) => {
                region = self.region_around(frame);
                let results = self.regions.frames[frame].results.as_ref();
                let Some(result) = results.map(|results| results.as_ref().map(|ids| ids[variable])) else {
                    return false;
                };
                result.map(|id| vec![graph.add(Identity, &[id])]).map_err(Clone::clone)
            }
            ("LoopCond" | "NextIteration" | "Merge", None, &[value]) => Ok(vec![graph.add(Identity, &[value])]),
            _ => return false,
        };
        self.finish(graph, index, outputs, &[]);
        self.regions.place(graph, index, first, region);
        true
    }

    /// Hands a value to both sides of the branch on this condition.
    fn split(&mut self, graph: &mut Graph, index: usize, value: ValueId, condition: ValueId, parent: usize) {
        let unwrap = |link: &Link| {
            link.node()
                .filter(|&node| self.nodes[node].op == "Identity")
                .and_then(|node| self.inputs[node].first().copied())
        };
        let source = std::iter::successors(Some(self.inputs[index][1]), unwrap).take(100).last();
        let (regions, key) = (&mut self.regions, (parent, source.unwrap_or(Link::Argument(condition))));
        let no = regions.branches.get(&key).copied().unwrap_or_else(|| {
            let branch = Some((condition, regions.all.len()));
            [regions.open(parent, branch), regions.open(parent, branch)][0]
        });
        regions.branches.insert(key, no);
        regions.of_node[index] = (no, true);
        let outputs = [no, no + 1].map(|side| {
            let output = graph.add(Identity, &[value]);
            regions.mark(graph, graph.nodes.len() - 1, side);
            output
        });
        self.finish(graph, index, Ok(outputs.into()), &[]);
    }

    /// The false side of the branch that a `Merge` ends, and what each side gives it.
    fn sides(&self, merge: usize) -> Option<(usize, [ValueId; 2])> {
        let mut links = [self.inputs[merge][0], self.inputs[merge][1]];
        if self.regions.of(links[0]) > self.regions.of(links[1]) {
            links.reverse();
        }
        let (_, no) = self.regions.all[self.regions.of(links[0])].branch?;
        (links.map(|link| self.regions.of(link)) == [no, no + 1]).then(|| (no, links.map(|link| self.value(link))))
    }

    /// Where a branch's `Merge` stands among those that are ready.
    pub(super) fn turn_of(&self, merge: usize) -> Turn {
        let no = self.sides(merge).map_or(ROOT, |(no, _)| no);
        Turn { depth: self.regions.all[no].depth, no, merge }
    }

    /// Takes the merges of the innermost branch from among those that are ready, and makes one node of them.
    pub(super) fn close_branch(&mut self, graph: &mut Graph, ready: &mut BinaryHeap<Turn>) -> Vec<usize> {
        let (no, mut merges) = (ready.peek().map_or(ROOT, |turn| turn.no), Vec::new());
        while ready.peek().is_some_and(|turn| turn.no == no) {
            merges.extend(ready.pop().map(|turn| turn.merge));
        }
        let (first, Region { parent, branch, .. }) = (graph.nodes.len(), self.regions.all[no]);
        let results = begin_node(graph, TABLE, &self.nodes[merges[0]].name, "Merge").and_then(|_| {
            let (condition, _) =
                branch.ok_or_else(|| unsupported!("its inputs are not the two sides of one branch"))?;
            let [no, yes] = [0, 1].map(|side| {
                let results: Vec<_> = merges.iter().filter_map(|&merge| Some(self.sides(merge)?.1[side])).collect();
                self.regions.enclose(graph, no + side, &[], &results)
            });
            control::if_else(graph, condition, yes, no)
        });
        let results = results.unwrap_or_else(|error| refuse(graph, error, &[], merges.len()));
        for (&merge, result) in merges.iter().zip(results) {
            self.finish(graph, merge, Ok(vec![result]), &[]);
            self.regions.of_node[merge] = (parent, false);
        }
        self.regions.mark(graph, first, parent);
        merges
    }

    fn region_around(&self, frame: usize) -> usize {
        let variables = self.regions.frames[frame].variables.iter();
        self.regions.deepest(variables.map(|variable| self.region_of_inputs(variable.enter)))
    }

    pub(super) fn close_loop(&mut self, graph: &mut Graph, frame: usize) {
        if cfg!(feature = "op-control-flow") {
            let first = graph.nodes.len();
            self.regions.frames[frame].results = Some(self.build_loop(graph, &self.regions.frames[frame]));
            self.regions.mark(graph, first, self.region_around(frame));
        }
    }

    fn build_loop(&self, graph: &mut Graph, frame: &Frame) -> Result<Vec<ValueId>> {
        let (condition, region) =
            frame.condition.zip(frame.region).ok_or_else(|| invalid!("the loop has no condition"))?;
        begin_node(graph, TABLE, &self.nodes[condition].name, "LoopCond")?;
        let input = |node: usize| self.inputs[node].first().map_or(ValueId::NONE, |&link| self.value(link));
        let each = |value: &dyn Fn(&Variable) -> ValueId| frame.variables.iter().map(value).collect::<Vec<_>>();
        let parameters = each(&|variable| self.outputs[variable.merge][0]);
        let [mut condition, mut body] =
            [vec![input(condition)], each(&|variable| input(variable.next))].map(|results| {
                let Closure { graph: inner, captures } = self.regions.enclose(graph, region, &parameters, &results);
                move |graph: &mut Graph, arguments: &[ValueId]| graph.inline(&inner, &[arguments, &captures].concat())
            });
        control::while_loop(graph, &each(&|variable| input(variable.enter)), &mut condition, &mut body)
    }
}
