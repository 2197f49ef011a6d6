//! TensorFlow Lite models.

mod arrays;
mod call;
mod control;
mod custom;
mod file;
mod flatbuffer;
mod layers;
mod math;
mod metadata;
mod names;
mod recurrent;
mod schema;
mod scope;
mod table;

use std::collections::{BTreeMap, BTreeSet};

use file::{Alias, Declared, Side};
use scope::{Import, Scope};

use super::{Imported, Named, Source};
use crate::{
    error::{Result, invalid},
    runtime::graph::{Graph, Quantization, ValueId},
};

pub(super) fn import(source: Source) -> Result<Imported> {
    let file = file::File::new(source.bytes, source.contents)?;
    let (mut graph, mut import) = (Graph::default(), Import::new(&file));
    let (signatures, subgraphs): (Vec<_>, Vec<_>) = file.signatures()?.into_iter().unzip();
    let subgraph = source.signature.map_or(Ok(0), |name| find_signature(name, &signatures).map(|at| subgraphs[at]))?;
    let mut scope = Scope::new(&file, subgraph, 0)?;
    let (inputs, outputs) = (scope.subgraph.inputs.clone(), scope.subgraph.outputs.clone());
    let mut arguments = Vec::new();
    for &index in &inputs {
        let input = scope.declared(index)?;
        arguments.push(match input.dtype() {
            Ok(_) => graph.value(),
            Err(error) => super::refuse_input(&mut graph, &file.text(input.0, schema::tensor::NAME)?, error),
        });
        graph.inputs.extend(arguments.last().filter(|_| input.dtype().is_ok()));
    }
    graph.outputs = scope.translate(&mut import, &mut graph, &arguments)?;

    let varies =
        |&index: &i64| scope.declared(index).and_then(Declared::signature).is_ok_and(|all| all.contains(&None));
    let resizable = inputs.iter().any(varies);
    let (inputs, outputs) = (BTreeSet::from_iter(inputs), BTreeSet::from_iter(outputs));
    let describe = |name: String, index: i64, value: ValueId| -> Result<Named> {
        let declared = scope.declared(index)?;
        // Old converters wrote 1 for a size that they did not know, and no axes for a shape that they did not.
        let sizes = declared.signature()?;
        let plausible = !sizes.is_empty() && (!resizable || sizes.contains(&None));
        let trusted = inputs.contains(&index) || (outputs.contains(&index) && plausible);
        let scales = declared.scales(&file).ok().flatten().filter(|found| found.scales.len() == 1);
        let quantization =
            scales.map(|found| Quantization { scale: found.scales[0], zero_point: found.zeros[0] as i32 });
        Ok(Named { name, value, dtype: declared.dtype().ok(), shape: trusted.then_some(sizes), quantization })
    };
    let aliases = file.aliases(subgraph)?;
    let by_alias: BTreeMap<_, _> = aliases.iter().map(|alias| ((alias.side, &*alias.name), alias.tensor)).collect();
    let mut tensors = Vec::new();
    for (&index, &value) in &scope.values {
        let name = file.text(scope.declared(index)?.0, schema::tensor::NAME)?;
        // A signature's name wins over another tensor's own, unless one is an input and the other an output.
        let names_another = |side| by_alias.get(&(side, &*name)).is_some_and(|&tensor| tensor != index);
        let is_taken = (names_another(Side::Input) && !outputs.contains(&index))
            || (names_another(Side::Output) && !inputs.contains(&index));
        // Tools that shrink a model strip the names.
        let name = if name.is_empty() || is_taken { format!("tensor_{index}") } else { name.into() };
        tensors.push(describe(name, index, value)?);
    }
    for Alias { name, tensor, .. } in aliases {
        tensors.extend(scope.values.get(&tensor).map(|&value| describe(name, tensor, value)).transpose()?);
    }
    let metadata = metadata::Metadata::of(&file)?;
    // The metadata describes the first subgraph.
    let (label_file, sample_rate) =
        if subgraph == 0 { (metadata.label_file()?, metadata.sample_rate()?) } else { (None, None) };
    let labels = label_file.as_ref().map_or(Ok(None), |name| metadata::unpack_labels(file.bytes, name))?;
    let lost_labels = label_file.filter(|_| labels.is_none());
    Ok(Imported {
        graph,
        tensors,
        variables: import.variables,
        initializer: import.initializer,
        signatures,
        labels,
        lost_labels,
        sample_rate,
    })
}

fn find_signature(name: &str, all: &[String]) -> Result<usize> {
    all.iter().position(|known| known == name).ok_or_else(|| match all {
        [] => invalid!("there is no signature `{name}`: the file has none"),
        _ => invalid!("there is no signature `{name}`: the file has `{}`", all[..all.len().min(20)].join("`, `")),
    })
}

/// Each operator, with its cargo feature.
#[cfg(test)]
pub(super) fn operators() -> Vec<(&'static str, Option<&'static str>)> {
    super::listing(table::TABLE)
}
