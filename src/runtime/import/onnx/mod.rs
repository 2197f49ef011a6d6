//! ONNX models.

mod arrays;
mod attention;
mod call;
mod control;
mod layers;
mod math;
mod microsoft;
mod normalize;
mod phase;
mod proto;
mod quantized;
mod recurrent;
mod scope;
mod signal;
mod table;
mod tensors;

use std::collections::BTreeMap;

use prost::Message;
use proto::ModelProto;
use scope::{Import, Scope};

use super::{Imported, Named, Source, refuse_input};
use crate::{
    error::{Result, ensure, invalid},
    runtime::graph::Graph,
};

pub(super) fn import(source: Source) -> Result<Imported> {
    super::protobuf::check_size(source.bytes)?;
    let model = ModelProto::decode(source.contents.owned(source.bytes)?);
    let model = model.map_err(|error| invalid!("the ONNX file is damaged or cut short: {error}"))?;
    let proto =
        model.graph.as_ref().ok_or_else(|| invalid!("the ONNX file is damaged or cut short: it has no graph"))?;
    ensure!(!model.opset_import.is_empty(), "the ONNX file is damaged or cut short: it names no operator set");
    let (mut graph, mut import, mut scope) =
        (Graph::default(), Import::new(&model, source), Scope::outermost(source.fed));
    scope.add_weights(&mut import, &mut graph, proto)?;
    // An input that has weights of the same name is a constant, unless the caller asks to feed it.
    for input in &proto.input {
        if !scope.values.contains_key(&*input.name) {
            let value = match input.dtype() {
                Ok(_) => graph.value(),
                Err(error) => refuse_input(&mut graph, &input.name, error),
            };
            graph.inputs.extend(input.dtype().ok().map(|_| value));
            scope.values.insert(&input.name, value);
            import.ranks.extend(input.shape().map(|shape| (value, shape.len())));
        }
    }
    graph.outputs = scope.translate(&mut import, &mut graph, proto)?;

    let declared: BTreeMap<_, _> = proto.output.iter().chain(&proto.input).map(|info| (&*info.name, info)).collect();
    let named = |(&name, &value): (&&str, _)| {
        let (dtype, shape) = declared.get(name).map_or((None, None), |info| (info.dtype().ok(), info.shape()));
        Named { name: name.into(), value, dtype, shape, quantization: None }
    };
    Ok(Imported { graph, tensors: scope.values.iter().map(named).collect(), ..Imported::default() })
}

/// Each operator, with its cargo feature.
#[cfg(test)]
pub(super) fn operators() -> Vec<(&'static str, Option<&'static str>)> {
    super::listing(table::TABLE)
}
