//! The tensors at which a model could be fed in place of its front end.

use super::Features;
use crate::{
    error::{Result, unsupported},
    runtime::{
        fusion::{
            install::may_have_front_end,
            propose::{Proposal, Survey},
        },
        graph::{Graph, Node, Role, ValueId},
        ops::{
            shape::AsPairs,
            signal::{AudioSpectrogram, DecodeWav, Mfcc},
        },
    },
    signal::tensorflow::MfccOptions,
};

const MOST_FRONT_ENDS: usize = 8;
const MOST_ENDINGS: usize = 32;

pub(super) struct Ending {
    pub result: ValueId,
    /// What gives it, if that is TensorFlow's two operators and no region.
    pub operators: Option<Features>,
}

/// For the graph's one front end, the tensor that it cuts frames from, and its endings from the last to the first.
pub(super) fn endings(survey: &mut Survey, has_name: &dyn Fn(ValueId) -> bool) -> Result<(ValueId, Vec<Ending>)> {
    let graph = survey.graph;
    let mut regions = Vec::<Vec<Proposal>>::new();
    for anchor in survey.anchors().into_iter().take(MOST_FRONT_ENDS) {
        if regions.iter().all(|earlier| !earlier[0].nodes.contains(&anchor.0)) {
            regions.extend(Some(survey.propose(anchor, MOST_ENDINGS)).filter(|found| !found.is_empty()));
        }
    }
    let spectrograms: Vec<_> = graph.nodes.iter().filter(|node| node.is::<AudioSpectrogram>()).collect();
    let (signal, endings) = match (&regions[..], &spectrograms[..]) {
        ([proposals], []) => {
            let whole_spectra = proposals.iter().filter(|proposal| proposal.native.waves.is_none());
            let ending = |proposal: &Proposal| Ending { result: proposal.result, operators: None };
            (proposals[0].signal, whole_spectra.map(ending).collect())
        }
        ([], [node]) => (node.input(0), of_operators(survey, node).unwrap_or_default()),
        ([], []) if graph.nodes.iter().flat_map(|node| node.op.subgraphs()).any(may_have_front_end) => {
            return Err(unsupported!("its front end lies inside a branch or a loop, where no tensor can be fed"));
        }
        ([], []) => return Err(unsupported!("it has no front end")),
        _ => return Err(unsupported!("it has {} front ends, and a recipe is one", regions.len() + spectrograms.len())),
    };
    let audio = ancestors(graph, &[signal], ValueId::NONE);
    let feedable = |ending: Ending| {
        let result = next_named(survey, ending.result, has_name)?;
        replaces(graph, result, &audio).then_some(Ending { result, ..ending })
    };
    Ok((signal, endings.into_iter().filter_map(feedable).collect()))
}

/// One operator of a file may be several nodes, of which only the last gives a tensor with a name.
fn next_named(survey: &Survey, mut id: ValueId, has_name: &dyn Fn(ValueId) -> bool) -> Option<ValueId> {
    while !has_name(id) {
        let &[reader] = survey.readers(id) else { return None };
        let node =
            Some(&survey.graph.nodes[reader]).filter(|node| node.op.role() == Role::Moves || node.is::<AsPairs>())?;
        id = *node.outputs.first()?;
    }
    Some(id)
}

fn of_operators(survey: &Survey, node: &Node) -> Option<Vec<Ending>> {
    let (op, spectrogram) = (node.op::<AudioSpectrogram>()?, *node.outputs.first()?);
    let ending = |mfcc, result| {
        let features = Features::Operators { window: op.window, stride: op.stride, squared: op.squared, mfcc };
        Ending { result, operators: Some(features) }
    };
    let reader = survey.graph.nodes.iter().find(|it| it.is::<Mfcc>() && survey.original(it.input(0)) == spectrogram);
    let with_mfcc = reader.and_then(|node| mfcc_of(survey, node)).map(|(mfcc, result)| ending(Some(mfcc), result));
    Some(with_mfcc.into_iter().chain([ending(None, spectrogram)]).collect())
}

/// An `Mfcc` at a constant rate or at a WAV file's, and its output.
fn mfcc_of(survey: &Survey, node: &Node) -> Option<(MfccOptions, ValueId)> {
    let (options, rate) = (node.op::<Mfcc>()?.options, survey.original(node.input(1)));
    let is_of_file = survey.producers[rate.index()].is_some_and(|index| survey.graph.nodes[index].is::<DecodeWav>());
    let sample_rate = if is_of_file { 0 } else { *survey.graph.tensor(rate)?.ints()?.first()? };
    Some((MfccOptions { sample_rate: sample_rate as f64, ..options }, *node.outputs.first()?))
}

/// For each value, whether these come from it in any other way than through `stop`.
fn ancestors(graph: &Graph, values: &[ValueId], stop: ValueId) -> Vec<bool> {
    let mut needed = vec![false; graph.constants.len()];
    values.iter().for_each(|id| needed[id.index()] = true);
    for node in graph.nodes.iter().rev() {
        if node.outputs.iter().any(|&id| id != stop && needed[id.index()]) {
            node.inputs.iter().for_each(|id| needed[id.index()] = true);
        }
    }
    needed
}

/// Whether the model, when it is fed `result`, needs none of the inputs that are marked as `audio`.
fn replaces(graph: &Graph, result: ValueId, audio: &[bool]) -> bool {
    let writes = graph.nodes.iter().filter(|node| node.op.role() == Role::WritesState).flat_map(|node| &node.inputs);
    let needed = ancestors(graph, &Vec::from_iter(graph.outputs.iter().chain(writes).copied()), result);
    graph.inputs.iter().all(|id| !(needed[id.index()] && audio[id.index()]))
}
