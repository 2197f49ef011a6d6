//! Frozen TensorFlow graphs, of versions 1 and 2.

mod arrays;
mod attributes;
mod call;
mod cells;
mod functions;
mod layers;
mod lists;
mod math;
mod parts;
mod proto;
mod regions;
mod scope;
mod signal;
mod table;

use functions::Library;
use prost::Message;
use proto::{GraphDef, NodeDef};
use scope::Scope;

use super::{Imported, Named, Source};
use crate::{
    error::{Result, ensure, invalid},
    runtime::graph::{Graph, ValueId},
};

pub(super) fn import(source: Source) -> Result<Imported> {
    super::protobuf::check_size(source.bytes)?;
    let file = GraphDef::decode(source.contents.owned(source.bytes)?).map_err(|error| {
        invalid!(
            "the file is cut short, damaged, or no frozen graph (a checkpoint's .meta must be frozen first): {error}"
        )
    })?;
    ensure!(!file.node.is_empty(), "the graph has no nodes");
    let library = Library::new(file.library.as_ref().map_or(&[], |library| &library.function), source.contents.clone());
    let (mut graph, mut scope) = (Graph::default(), Scope::new(&file.node, Default::default(), &[], &library, 0)?);
    scope.fed = source.fed;
    scope.translate(&mut graph)?;
    graph.outputs = likely_outputs(&scope, &graph);
    let (producer, mut tensors) = (file.versions.as_ref().map_or(0, |versions| versions.producer), Vec::new());
    for (node, outputs) in file.node.iter().zip(&scope.outputs) {
        tensors.extend(outputs.iter().enumerate().map(|(index, &value)| Named {
            name: if index == 0 { node.name.clone() } else { format!("{}:{index}", node.name) },
            value,
            dtype: Some(node.likely_type(index)),
            shape: declared_shape(node, index, producer),
            quantization: None,
        }));
    }
    Ok(Imported { graph, tensors, ..Imported::default() })
}

fn declared_shape(node: &NodeDef, output: usize, producer: i32) -> Option<Vec<Option<usize>>> {
    if !node.op.starts_with("Placeholder") {
        return node.get("_output_shapes")?.list.as_ref()?.shape.get(output)?.sizes();
    }
    // Before version 22 of the format, a placeholder without axes was one of any shape.
    node.get("shape")?.shape.as_ref()?.sizes().filter(|sizes| !sizes.is_empty() || producer >= 22)
}

/// What nothing else uses, less what only serves training and checks.
fn likely_outputs(scope: &Scope, graph: &Graph) -> Vec<ValueId> {
    let mut unused: Vec<_> = scope.wanted.iter().map(|&wanted| wanted == 0).collect();
    scope.controls.iter().flatten().for_each(|&node| unused[node] = false);
    let mut varies = vec![false; graph.constants.len()];
    graph.inputs.iter().for_each(|id| varies[id.index()] = true);
    for node in graph.nodes.iter() {
        let any = node.inputs.iter().any(|id| varies[id.index()]);
        node.outputs.iter().for_each(|id| varies[id.index()] = any);
    }
    let ends = (0..unused.len()).filter(|&node| unused[node] && scope.is_outermost(node));
    let ends: Vec<_> = ends.filter_map(|node| Some((&*scope.nodes[node].op, *scope.outputs[node].first()?))).collect();
    let is_chore = |op: &str| {
        ["Placeholder", "Assign", "Apply", "Save", "Exit"].iter().any(|word| op.starts_with(word))
            || op.ends_with("Summary")
    };
    let choose = |wanted: &dyn Fn(&str, ValueId) -> bool| {
        Some(ends.iter().filter(|(op, id)| wanted(op, *id)).map(|(_, id)| *id).collect::<Vec<_>>())
            .filter(|ids| !ids.is_empty())
    };
    choose(&|op, id| varies[id.index()] && !is_chore(op)).or_else(|| choose(&|_, _| true)).unwrap_or_default()
}

/// Translates a TensorFlow node that a TFLite model holds as a Flex operator. The caller has begun the node.
#[cfg(feature = "tflite")]
pub(super) fn flex(graph: &mut Graph, node_def: &[u8], inputs: &[ValueId], outputs: usize) -> Result<Vec<ValueId>> {
    super::protobuf::check_size(node_def)?;
    let node = NodeDef::decode(node_def).map_err(|error| invalid!("its TensorFlow node is damaged: {error}"))?;
    let mut origin = crate::runtime::graph::Origin::clone(&graph.origin);
    let translate = super::begin_node(graph, table::TABLE, "", &node.op);
    origin.features.extend(graph.origin.features.iter().chain(&["graphdef"]));
    graph.origin = origin.into();
    let mut call =
        call::Call { graph, node: &node, inputs: inputs.to_vec(), library: &Library::default(), depth: 0, array: None };
    let mut values = translate?.apply(&mut call)?;
    if values.len() < outputs {
        return Err(crate::error::unsupported!("its outputs from number {} on are not supported", values.len()));
    }
    values.truncate(outputs);
    Ok(values)
}

/// Each operator, with its cargo feature.
#[cfg(test)]
pub(super) fn operators() -> Vec<(&'static str, Option<&'static str>)> {
    super::listing(table::TABLE)
}
