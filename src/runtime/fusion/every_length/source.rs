//! Where the samples enter a graph.

use crate::{
    error::{Error, Result, unsupported},
    runtime::{
        executor::{
            Declared,
            sizes::{Analysis, Fact, Size},
        },
        fusion::propose::Survey,
        graph::{DataType, Graph, Node, ValueId},
        ops::signal::DecodeWav,
    },
};

pub(super) struct Source {
    pub input: usize,
    pub samples: ValueId,
    /// One clip of them, with `None` for a length that may vary.
    pub shape: Vec<Option<usize>>,
    /// Whether the graph cuts or pads any audio to that length.
    pub cuts: bool,
}

impl Source {
    /// Follows a front end's signal back to an input.
    pub(super) fn of(survey: &Survey, signal: ValueId, declared: &[Declared], guessed: &[Declared]) -> Result<Self> {
        let (graph, mut samples) = (survey.graph, signal);
        let position = |id| graph.inputs.iter().position(|&input| input == id);
        while let Some(node) = survey.producers[samples.index()].map(|index| &graph.nodes[index]) {
            if let (Some(wav), Some(input)) = (node.op::<DecodeWav>(), position(survey.original(node.input(0)))) {
                let shape = vec![wav.samples, wav.channels.or(Some(1))];
                return one_clip(Source { input, samples, shape, cuts: wav.samples.is_some() });
            }
            let data: Vec<_> = survey.data_inputs(node).collect();
            let [input] = data[..] else { return Err(changes_the_audio(node)) };
            samples = input;
        }
        let input = position(samples).ok_or_else(|| unsupported!("its front end does not start from an input"))?;
        // Only a size that the model states is a fixed length.
        let stated = declared[input].shape.iter().flatten().any(|size| size.is_some_and(|size| size > 1));
        let shape = guessed[input].shape.clone().filter(|shape| stated || shape.contains(&None)).unwrap_or_default();
        one_clip(Source { input, samples, shape, cuts: false })
    }

    /// The number of samples, and what is true of each value for one clip of any length that the model takes.
    pub(super) fn facts(&self, graph: &Graph, declared: &[Declared], analysis: &mut Analysis) -> (Size, Vec<Fact>) {
        let mut graph = graph.clone();
        graph.nodes.retain(|node| !node.outputs.contains(&self.samples));
        graph.inputs.push(self.samples);
        let clip = analysis.input(&Declared { dtype: Some(DataType::F32), shape: Some(self.shape.clone()) });
        let samples = clip.shape.iter().flatten().copied().find(|&size| size != Size::ONE).unwrap_or(Size::ONE);
        let inputs: Vec<_> = declared.iter().map(|input| analysis.input(input)).chain([clip]).collect();
        (samples, analysis.follow(&graph, &inputs))
    }
}

fn one_clip(source: Source) -> Result<Source> {
    let is_vector = source.shape.iter().filter(|&&size| size != Some(1)).count() == 1;
    if is_vector { Ok(source) } else { Err(unsupported!("its input is not one clip of mono samples")) }
}

pub(super) fn changes_the_audio(node: &Node) -> Error {
    unsupported!(
        "{} changes the audio before the frames are cut, in a way that is not written as a recipe",
        node.origin
    )
}
