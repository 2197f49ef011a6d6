//! The phase of a spectrum. ONNX has no `atan2`, so exporters write the arctangent of a quotient.
//!
//! Where a bin is zero, that quotient is `0 / 0`. Whether it is zero depends on the FFT: for a windowed constant, ONNX
//! Runtime's leaves rounding noise in the bins where melwright's leaves none. Models are published that work only by
//! that noise. So such a bin gets the phase that `atan2` gave it in training, which is 0.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    call::{Call, Outputs},
    proto::NodeProto,
};
use crate::runtime::ops::{binary::Binary, select::Select, shape::FillLike};

/// The operators that may stand between a transform and the parts of its bins.
const REARRANGING: [&str; 9] =
    ["Cast", "Gather", "Identity", "Reshape", "Slice", "Split", "Squeeze", "Transpose", "Unsqueeze"];
const MOST_REARRANGEMENTS: usize = 16;

/// The names of the quotients of two parts of a spectrum that an `Atan` takes.
pub(super) fn slopes(nodes: &[NodeProto]) -> BTreeSet<&str> {
    let has = |operator: &str| nodes.iter().any(|node| node.op_type == operator);
    // A graph that looks for NaN has its own answer for these bins.
    if !has("Atan") || has("IsNaN") {
        return BTreeSet::new();
    }
    let mut producers = BTreeMap::new();
    for node in nodes {
        producers.extend(node.output.iter().map(|name| (name.as_str(), node)));
    }
    let source = |node: &NodeProto, input: usize| producers.get(node.input.get(input)?.as_str()).copied();
    let is_from_spectrum = |quotient: &NodeProto, input: usize| {
        let earlier = std::iter::successors(source(quotient, input), |node| source(node, 0));
        let origin = earlier.take(MOST_REARRANGEMENTS).find(|node| !REARRANGING.contains(&&*node.op_type));
        origin.is_some_and(|node| matches!(&*node.op_type, "STFT" | "DFT"))
    };
    let arguments = nodes.iter().filter(|node| node.op_type == "Atan").filter_map(|node| source(node, 0));
    let slopes =
        arguments.filter(|node| node.op_type == "Div" && is_from_spectrum(node, 0) && is_from_spectrum(node, 1));
    slopes.filter_map(|node| node.output.first()).map(String::as_str).collect()
}

/// `Div`, in which the slope of a bin that is zero is 0.
pub(super) fn divide(call: &mut Call) -> Outputs {
    let quotient = call.same(Binary::Div)?[0];
    if !call.node.output.first().is_some_and(|name| call.scope.phase_slopes.contains(name.as_str())) {
        return Ok(vec![quotient]);
    }
    let zeros = call.graph.add(FillLike(0), &[quotient]);
    let parts_are_zero = call.take::<2>().map(|part| call.graph.binary(Binary::Equal, part, zeros));
    let bin_is_zero = call.graph.combine(Binary::And, &parts_are_zero);
    call.give(Select::default(), &[bin_is_zero, zeros, quotient])
}
