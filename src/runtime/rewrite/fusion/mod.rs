//! Replaces the signal operators of a graph with the native front end.
//!
//! Exporters spell framing, magnitudes and the DCT in many ways, so these are recognised by what they compute: the
//! nodes in question are run on test data. The old nodes stay, to work out the shapes that the graph expects.

mod framing;
mod spectrum;
mod survey;
mod words;

use std::{collections::HashMap, sync::Arc};

use survey::Survey;

use super::Probes;
use crate::{
    limits,
    runtime::{
        graph::{DataType, FrontEndInfo, Graph, Node, Operator, Origin, ValueId},
        ops::{
            fourier::{Fourier, Transform},
            shape::ShapeOf,
            signal::{AudioSpectrogram, FrontEnd, Mfcc, ShapesOnly},
        },
    },
    signal::{Framing, Stage, Stft},
};

/// Each search runs parts of the graph, so a file with a great many FFTs must not get one for each.
const MAX_SEARCHES: usize = 32;

struct Found {
    op: FrontEnd,
    signal: ValueId,
    frames: ValueId,
    result: ValueId,
    /// The nodes whose work it takes over.
    nodes: Vec<usize>,
    info: FrontEndInfo,
}

pub(crate) fn fuse_front_ends(graph: &mut Graph, probes: &Probes) -> Vec<FrontEndInfo> {
    let (survey, mut found) = (Survey::new(graph, probes), Vec::<Found>::new());
    let is_fft = |&index: &usize| graph.nodes[index].op::<Fourier>().is_some_and(|op| op.transform == Transform::Real);
    for fft in (0..graph.nodes.len()).filter(is_fft).take(MAX_SEARCHES) {
        if found.iter().all(|earlier| !earlier.nodes.contains(&fft)) {
            found.extend(search(&survey, fft));
        }
    }
    let mut described: Vec<_> = found.iter().map(|found| found.info.clone()).collect();
    if !found.is_empty() {
        install(graph, found);
    }
    described.extend(fuse_spectrograms(graph));
    described
}

fn search(survey: &Survey, fft: usize) -> Option<Found> {
    let node = &survey.graph.nodes[fft];
    let (frames, spectrum) = (node.input(0), *node.outputs.first()?);
    let fft_length = match node.input(1) {
        ValueId::NONE => survey.columns(frames)?,
        length => usize::try_from(*survey.probes.constant(length)?.ints()?.first()?).ok()?,
    };
    (fft_length <= limits::FFT_LENGTH).then_some(())?;
    let framed = framing::find(survey, frames, fft_length)?;
    let after = spectrum::follow(survey, spectrum, fft_length / 2 + 1);
    let (length, hop) = (framed.cut.length, framed.cut.hop);
    // With no overlap, no window and no magnitude, this is some other use of an FFT.
    if hop == length && framed.window.iter().all(|&weight| weight == 1.0) && after.stages.is_empty() {
        return None;
    }
    let info = words::describe(&node.origin.name, &framed.window, hop, fft_length, &after.stages);
    let stft = Stage::Stft(Stft { framing: Framing::unpadded(length, hop), window: framed.window, fft_length });
    let op = FrontEnd::new(framed.cut, &[vec![stft], after.stages].concat()).ok()?;
    let nodes = [framed.nodes, vec![fft], after.nodes].concat();
    Some(Found { op, signal: framed.signal, frames, result: after.result, nodes, info })
}

fn origin(name: &str) -> Arc<Origin> {
    Arc::new(Origin { name: name.into(), operator: "native front end".into(), features: Vec::new() })
}

fn install(graph: &mut Graph, found: Vec<Found>) {
    let mut replaced = vec![false; graph.nodes.len()];
    found.iter().flat_map(|found| &found.nodes).for_each(|&index| replaced[index] = true);
    let mut by_result: HashMap<_, _> = found.into_iter().map(|found| (found.result, found)).collect();
    let mut spare = Vec::new();
    for (mut node, replaced) in std::mem::take(&mut graph.nodes).into_iter().zip(replaced) {
        let found = node.outputs.iter_mut().find_map(|output| {
            let found = by_result.remove(output)?;
            *output = graph.value();
            Some((found, *output))
        });
        graph.nodes.push(node);
        spare.push(replaced);
        if let Some((Found { op, signal, frames, result, info, .. }, old_result)) = found {
            graph.origin = origin(&info.node);
            let [frames, shape] = [frames, old_result].map(|id| graph.add(ShapeOf(DataType::I64), &[id]));
            let (op, inputs) = (Arc::new(op) as Arc<dyn Operator>, vec![signal, frames, shape]);
            graph.nodes.push(Node { op, inputs, outputs: vec![result], origin: graph.origin.clone() });
            spare.resize(graph.nodes.len(), false);
        }
    }
    // A node goes on computing if something else reads its elements, such as the energy of the frames.
    let mut read = vec![false; graph.constants.len()];
    graph.outputs.iter().for_each(|id| read[id.index()] = true);
    for (node, spare) in graph.nodes.iter_mut().zip(spare).rev() {
        if spare && node.outputs.iter().all(|id| !read[id.index()]) {
            node.op = Arc::new(ShapesOnly(node.op.clone()));
        } else if !node.is::<ShapeOf>() {
            node.inputs.iter().for_each(|id| read[id.index()] = true);
        }
    }
}

/// Joins each `AudioSpectrogram` with the `Mfcc` that is its only use.
fn fuse_spectrograms(graph: &mut Graph) -> Vec<FrontEndInfo> {
    let (producers, uses) = (graph.producers(), graph.use_counts());
    for index in 0..graph.nodes.len() {
        let node = &graph.nodes[index];
        let before =
            producers[node.input(0).index()].filter(|_| uses[node.input(0).index()] == 1).map(|at| &graph.nodes[at]);
        if let (Some(mfcc), Some(before)) = (node.op::<Mfcc>(), before)
            && let Some(mut op) = before.op::<AudioSpectrogram>().filter(|op| op.then.is_none()).cloned()
        {
            op.then = Some(mfcc.options);
            let (inputs, outputs) = (vec![before.input(0), node.input(1)], node.outputs.clone());
            graph.nodes[index] = Node { op: Arc::new(op), inputs, outputs, origin: origin(&before.origin.name) };
        }
    }
    graph.prune(true);
    graph.nodes.iter().filter_map(|node| Some(words::describe_spectrogram(&node.origin.name, node.op()?))).collect()
}
