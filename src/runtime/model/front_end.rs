//! Taking a model's front end out of it.

use std::collections::HashMap;

use super::{ModelOptions, cut::Cut, load};
use crate::{
    error::Result,
    runtime::{
        fusion::{Detached, Features, Lengths, detach},
        graph::{Context, TensorInfo},
        import::{Format, Imported, Named, Source},
        rewrite,
    },
};

/// What a model computes from its audio, up to a tensor that can be fed in its place.
pub(crate) struct FrontEnd<'a> {
    pub audio: TensorInfo,
    pub tensor: TensorInfo,
    pub features: Features,
    pub lengths: Lengths<'a>,
    pub frames_first: bool,
    pub sample_rate: Option<u32>,
}

/// What `accept` makes of the longest front end that it takes.
pub(super) fn find<T>(source: Source, options: &ModelOptions, accept: &dyn Fn(FrontEnd) -> Result<T>) -> Result<T> {
    let Imported { graph, tensors, sample_rate, .. } = Format::of(source.bytes)?.import(source)?;
    graph.check_size()?;
    let Cut { graph, inputs, .. } = Cut::new(graph, &tensors, options)?;
    // Any other rewrite would lose the tensors' names.
    let graph = rewrite::fold_constants(graph, &mut Context::new(options.memory_limit, options.loop_limit));
    let sample_rate = sample_rate.or_else(|| load::stated_rate(&graph));

    let names: HashMap<_, _> = tensors.iter().rev().map(|tensor| (tensor.value, tensor)).collect();
    let declared: Vec<_> = inputs.iter().map(|(input, enforced)| input.premise(*enforced)).collect();
    let described = |Detached { input, features, lengths, result, fact, frames_first }: Detached| {
        let named = names[&result];
        let tensor = Named { dtype: fact.dtype.or(named.dtype), shape: fact.stated_shape(), ..named.clone() };
        let (audio, tensor) = (load::info(inputs[input].0.clone()), load::info(tensor));
        accept(FrontEnd { audio, tensor, features, lengths, frames_first, sample_rate })
    };
    detach(graph, &declared, &|id| names.contains_key(&id), &described).map_err(|error| error.within("no recipe"))
}
