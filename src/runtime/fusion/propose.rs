//! Finds the regions that are front ends at a guessed size. It proves nothing for any other.

use std::collections::{BTreeSet, HashSet};

use super::{
    algebra::Algebra,
    basis::looks_like_basis,
    layout::count_of,
    program::{Action, ROW, Source, Weights},
    stages::Native,
    trace::Trace,
    view::View,
};
use crate::runtime::{
    executor::Probe,
    graph::{Graph, Node, Role, Slot, Tensor, ValueId, volume},
    ops::{
        binary::Binary,
        conv::Conv,
        fourier::{Fourier, Transform},
        gather::Gather,
        matmul::MatMul,
        shape::Identity,
        slice::Frames,
        unary::Cast,
    },
};

/// How many nodes framing may take, and how many of the tensors above the transform are tried as the signal.
const MOST_FRAMING_NODES: usize = 16_384;
const MOST_SIGNALS: usize = 24;
/// How far past its transform a region may reach.
const MOST_LATER_NODES: usize = 256;

/// The input that takes frames, if the node may be a Fourier transform of them.
pub(super) fn transformed_input(node: &Node, weights: &dyn Fn(ValueId) -> Option<Tensor>) -> Option<usize> {
    if let Some(fourier) = node.op::<Fourier>() {
        return (fourier.transform == Transform::Real).then_some(0);
    }
    let matmul = node.op::<MatMul>();
    (matmul.is_some() || node.is::<Conv>()).then_some(())?;
    let (side, values) = [1, 0].into_iter().find_map(|side| Some((side, weights(node.input(side))?)))?;
    let [ref outer @ .., rows, columns] = values.ty.shape[..] else { return None };
    let transposed = side == 0 || matmul.is_some_and(|matmul| matmul.transposed);
    let taps = if transposed { columns } else { volume(outer) * rows };
    looks_like_basis(&Weights::new(values, taps, transposed)?).then_some(1 - side)
}

pub(super) struct Proposal {
    /// The node of the transform.
    pub anchor: usize,
    pub signal: ValueId,
    pub result: ValueId,
    /// In the graph's order.
    pub nodes: Vec<usize>,
    pub native: Native,
    pub hop: usize,
}

/// How a transform's frames are cut from one tensor.
struct Cut {
    signal: ValueId,
    length: usize,
    hop: usize,
}

pub(super) struct Survey<'a> {
    pub graph: &'a Graph,
    pub probe: &'a Probe,
    pub producers: Vec<Option<usize>>,
    /// For each value, the nodes that read its elements.
    readers: Vec<Vec<usize>>,
    /// The probe's, for traces to work in.
    slots: Vec<Slot>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(graph: &'a Graph, probe: &'a Probe) -> Self {
        let mut readers = vec![Vec::new(); graph.constants.len()];
        for (index, node) in graph.nodes.iter().enumerate().filter(|(_, node)| node.op.role() != Role::Measures) {
            node.inputs.iter().for_each(|id| readers[id.index()].push(index));
        }
        Self { graph, probe, producers: graph.producers(), readers, slots: probe.slots.clone() }
    }

    pub(super) fn data_inputs(&self, node: &'a Node) -> impl Iterator<Item = ValueId> + use<'a> {
        let probe = self.probe;
        node.inputs.iter().copied().filter(move |&id| probe.is_data(id))
    }

    pub(super) fn readers(&self, id: ValueId) -> &[usize] {
        &self.readers[id.index()]
    }

    /// The value of which this one is only another name.
    pub(super) fn original(&self, mut id: ValueId) -> ValueId {
        while let Some(node) =
            self.producers[id.index()].map(|at| &self.graph.nodes[at]).filter(|it| it.is::<Identity>())
        {
            id = node.input(0);
        }
        id
    }

    pub(super) fn is_read(&self, id: ValueId) -> bool {
        !self.readers[id.index()].is_empty() || self.graph.outputs.contains(&id)
    }

    /// The nodes that may be Fourier transforms of frames, each with those frames.
    pub(super) fn anchors(&self) -> Vec<(usize, ValueId)> {
        let frames = |(index, node): (usize, &Node)| {
            let input = transformed_input(node, &|id| self.probe.slots[id.index()].fixed())?;
            Some((index, node.input(input))).filter(|&(_, frames)| self.probe.is_data(frames))
        };
        self.graph.nodes.iter().enumerate().filter_map(frames).collect()
    }

    /// Follows those of the nodes that read nothing but the signal, what comes of it, and fixed values.
    pub(super) fn trace(&mut self, signal: ValueId, nodes: impl IntoIterator<Item = usize>) -> Option<Trace> {
        let mut trace = Trace::new(signal, self.probe.ty(signal)?);
        nodes.into_iter().for_each(|index| drop(self.follow(&mut trace, index)));
        Some(trace)
    }

    /// The view of the node's first output.
    fn follow(&mut self, trace: &mut Trace, index: usize) -> Option<View> {
        let node = &self.graph.nodes[index];
        let is_traced = |id| trace.views.contains_key(&id);
        let follows = self.data_inputs(node).next().is_some() && self.data_inputs(node).all(is_traced);
        (follows && node.outputs.iter().all(|&id| self.probe.is_data(id))).then_some(())?;
        (node.op.role() <= Role::Computes && node.op.subgraphs().is_empty()).then_some(())?;
        trace.follow(node, &mut self.slots).ok()?;
        trace.views.get(node.outputs.first()?).cloned()
    }

    /// The regions around a transform, from the one that reaches furthest on.
    pub(super) fn propose(&mut self, (anchor, frames): (usize, ValueId), most: usize) -> Vec<Proposal> {
        let Some(Cut { signal, hop, length }) = self.cut(anchor, frames) else { return Vec::new() };
        let (trace, results) = self.results(anchor, signal).unwrap_or_default();
        let mut algebra = Algebra::new(&trace.steps);
        let proposal = |result| {
            let nodes = self.closed_region(signal, result, &trace).filter(|nodes| nodes.contains(&anchor))?;
            let native = algebra.native(&trace.views[&result].frames_and_columns().1)?;
            // With no overlap, no window and no magnitude, this is some other use of a Fourier transform.
            let window = &native.spectrum.window;
            let is_bare =
                hop >= length && native.stages.is_empty() && window.iter().all(|it| (it - window[0]).abs() < 1e-5);
            (!is_bare).then_some(Proposal { anchor, signal, result, nodes, native, hop })
        };
        results.into_iter().rev().filter_map(proposal).take(most).collect()
    }

    /// The signal is the nearest tensor from which the frames are cut. Padding before that stays in the graph.
    fn cut(&mut self, anchor: usize, frames: ValueId) -> Option<Cut> {
        // Frames that are given as such are a signal with a hop of their length.
        let mut best = self.cut_from(frames, &[anchor])?;
        let (mut open, mut nodes) = (BTreeSet::from([(self.producers[frames.index()], frames)]), vec![anchor]);
        let (mut trials, mut is_framed) = (0, self.graph.nodes[anchor].is::<Conv>() && best.hop != best.length);
        while let Some(&(Some(index), _)) = open.last().filter(|_| !is_framed && trials < MOST_SIGNALS) {
            let node = &self.graph.nodes[index];
            let weighs = matches!(node.op(), Some(Binary::Mul | Binary::Div)) && self.data_inputs(node).count() == 1;
            if !(weighs || node.op.role() == Role::Moves || node.is::<Cast>()) || nodes.len() > MOST_FRAMING_NODES {
                break;
            }
            while open.last().is_some_and(|&(producer, _)| producer == Some(index)) {
                open.pop_last();
            }
            open.extend(self.data_inputs(node).map(|id| (self.producers[id.index()], id)));
            nodes.push(index);
            let Some(&(_, signal)) = open.first().filter(|_| open.len() == 1) else { continue };
            trials += 1;
            let Some(cut) = self.cut_from(signal, &Vec::from_iter(nodes.iter().rev().copied())) else { continue };
            is_framed = cut.hop != best.hop || node.is::<Gather>() || node.is::<Frames>();
            if is_framed || weighs || cut.length < best.length {
                // Dropping a frame's padding shortens the hop with it, and frames nothing.
                is_framed &= cut.hop != cut.length || cut.length >= best.length;
                best = cut;
            }
        }
        Some(best)
    }

    /// The frames that the last of the nodes transforms.
    fn cut_from(&mut self, signal: ValueId, nodes: &[usize]) -> Option<Cut> {
        let (&anchor, framing) = nodes.split_last()?;
        let mut trace = self.trace(signal, framing.iter().copied())?;
        let earlier = trace.steps.len();
        let spectra = self.follow(&mut trace, anchor)?;
        let transform = trace.steps.get(earlier)?;
        let most = if let Action::Fourier(length) = transform.action { length } else { usize::MAX };
        let length = Algebra::new(&trace.steps[..earlier]).frame(&transform.operands[0], most)?.weights.len();
        let steps = spectra.frames_and_columns().0.digits.into_iter().map(|digit| digit.step / ROW);
        let hop = steps.filter(|&step| step > 0).min().map_or(length, |step| step as usize);
        Some(Cut { signal, length, hop })
    }

    /// Follows all that can be followed from the signal, and lists the values that are worth having as a result: those
    /// that are computed, and those that drop columns, so that the front end need not compute them.
    fn results(&mut self, anchor: usize, signal: ValueId) -> Option<(Trace, Vec<ValueId>)> {
        let first = self.producers[signal.index()].map_or(0, |producer| producer + 1);
        let mut trace = self.trace(signal, first..anchor)?;
        let (mut results, mut most_frames, mut followed) = (Vec::new(), None, 0);
        for (index, node) in self.graph.nodes.iter().enumerate().skip(anchor) {
            let earlier = trace.steps.len();
            let Some(view) = self.follow(&mut trace, index) else { continue };
            let (frames, columns) = view.frames_and_columns();
            let frames = count_of(&frames.digits);
            let columns_read = trace.views.get(&node.input(0)).map(|input| input.frames_and_columns().1.along);
            let is_worthwhile = trace.steps.len() > earlier || Some(columns.along) < columns_read;
            // Patches that overlap would have their frames computed once for each.
            if is_worthwhile && frames <= *most_frames.get_or_insert(frames) {
                results.push(node.outputs[0]);
            }
            followed += 1;
            if followed == MOST_LATER_NODES {
                break;
            }
        }
        Some((trace, results))
    }

    /// The nodes from the signal to a result, unless something else reads a spectrum that they compute on the way.
    fn closed_region(&self, signal: ValueId, result: ValueId, trace: &Trace) -> Option<Vec<usize>> {
        let nodes = self.nodes_between(signal, result);
        let mut of_spectra = HashSet::new();
        for (table, step) in (1..).zip(&trace.steps) {
            let reads_spectrum = |source: &Source| matches!(source, Source::Table(it) if of_spectra.contains(it));
            let transforms = matches!(step.action, Action::Fourier(_) | Action::Product(_));
            if transforms || step.operands.iter().any(|operand| reads_spectrum(&operand.source)) {
                of_spectra.insert(table);
            }
        }
        let is_spectrum = |id: &&ValueId| {
            **id != result
                && matches!(trace.views.get(id), Some(View { source: Source::Table(it), .. }) if of_spectra.contains(it))
        };
        let stays_inside = |id: &ValueId| {
            let inside = |reader| nodes.binary_search(reader).is_ok();
            !self.graph.outputs.contains(id) && self.readers[id.index()].iter().all(inside)
        };
        let outputs = nodes.iter().flat_map(|&index| &self.graph.nodes[index].outputs);
        outputs.filter(is_spectrum).all(stays_inside).then_some(nodes)
    }

    /// The nodes through which data flows from one value to a later one that it alone gives, in the graph's order.
    pub(super) fn nodes_between(&self, from: ValueId, to: ValueId) -> Vec<usize> {
        let (mut nodes, mut pending) = (BTreeSet::new(), vec![to]);
        while let Some(id) = pending.pop() {
            if let Some(index) = self.producers[id.index()].filter(|&index| id != from && nodes.insert(index)) {
                pending.extend(self.data_inputs(&self.graph.nodes[index]));
            }
        }
        nodes.into_iter().collect()
    }
}
