//! The phase of a spectrum. ONNX has no `atan2`, so exporters write the arctangent of a quotient.
//!
//! Where a bin is zero, that quotient is `0 / 0`. Whether it is zero depends on the FFT: for a windowed constant, ONNX
//! Runtime's leaves rounding noise in the bins where melwright's leaves none. Models are published that work only by
//! that noise. So such a bin gets the phase that `atan2` gave it in training, which is 0.
//!
//! Likewise the first bin has no imaginary part, and the exported formula gives a negative one -π, where training had π.
//! Unless the length is a power of two, ONNX Runtime has noise there too, and mostly gives π. So does melwright.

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

/// The nodes of a graph that are parts of a phase, by their outputs' names.
#[derive(Default)]
pub(super) struct Phases<'a> {
    /// Quotients of two parts of a spectrum that an `Atan` takes.
    slopes: BTreeSet<&'a str>,
    /// Comparisons of an imaginary part that choose between adding and subtracting π, each with its transform.
    half_planes: BTreeMap<&'a str, &'a NodeProto>,
}

impl<'a> Phases<'a> {
    pub(super) fn find(nodes: &'a [NodeProto]) -> Self {
        let all = |operator: &'static str| nodes.iter().filter(move |node| node.op_type == operator);
        // A graph that looks for NaN has its own answer for these bins.
        if all("Atan").next().is_none() || all("IsNaN").next().is_some() {
            return Self::default();
        }
        let mut producers = BTreeMap::new();
        for node in nodes {
            producers.extend(node.output.iter().map(|name| (name.as_str(), node)));
        }
        let source = |node: &NodeProto, input: usize| producers.get(node.input.get(input)?.as_str()).copied();
        let source_of_kind =
            |node: &NodeProto, input: usize, operator: &str| source(node, input).filter(|it| it.op_type == operator);
        let transform_of = |quotient: &NodeProto, input: usize| {
            let earlier = std::iter::successors(source(quotient, input), |node| source(node, 0));
            let origin = earlier.take(MOST_REARRANGEMENTS).find(|node| !REARRANGING.contains(&&*node.op_type));
            origin.filter(|node| matches!(&*node.op_type, "STFT" | "DFT"))
        };
        let slope_of = |angle: &NodeProto| {
            source_of_kind(angle, 0, "Div").filter(|slope| transform_of(slope, 0).and(transform_of(slope, 1)).is_some())
        };
        let half_plane_of = |choice: &NodeProto| {
            let (comparison, sum) = (source_of_kind(choice, 0, "Greater")?, source_of_kind(choice, 1, "Add")?);
            let slope = slope_of(source_of_kind(sum, 0, "Atan")?)?;
            (comparison.input.first() == slope.input.first()).then_some(())?;
            Some((comparison.output.first()?.as_str(), transform_of(slope, 0)?))
        };
        Self {
            slopes: all("Atan").filter_map(|angle| Some(slope_of(angle)?.output.first()?.as_str())).collect(),
            half_planes: all("Where").filter_map(half_plane_of).collect(),
        }
    }
}

/// `Greater`, in which an imaginary part of zero counts as above zero where ONNX Runtime has only noise for it.
pub(super) fn greater(call: &mut Call) -> Outputs {
    let transform = call.node.output.first().and_then(|name| call.scope.phases.half_planes.get(name.as_str()));
    let is_noisy = transform.and_then(|node| length_of(call, node)).is_some_and(|length| !length.is_power_of_two());
    let [_, bound] = call.take();
    let is_with_zero = call.graph.tensor(bound).is_some_and(|bound| bound.values::<f32>() == Some(&[0.0]));
    call.same(if is_noisy && is_with_zero { Binary::GreaterEqual } else { Binary::Greater })
}

/// The length of a transform, if its node states it.
fn length_of(call: &Call, transform: &NodeProto) -> Option<usize> {
    let input = |index: usize| call.scope.value(transform.input.get(index).filter(|name| !name.is_empty())?).ok();
    let stated = |index: usize| usize::try_from(*call.known_ints(input(index)?)?.first()?).ok();
    match &*transform.op_type {
        "STFT" => stated(3).or_else(|| Some(call.graph.tensor(input(2)?)?.ty.len())),
        _ => stated(1),
    }
}

/// `Div`, in which the slope of a bin that is zero is 0.
pub(super) fn divide(call: &mut Call) -> Outputs {
    let quotient = call.same(Binary::Div)?[0];
    if !call.node.output.first().is_some_and(|name| call.scope.phases.slopes.contains(name.as_str())) {
        return Ok(vec![quotient]);
    }
    let zeros = call.graph.add(FillLike(0), &[quotient]);
    let parts_are_zero = call.take::<2>().map(|part| call.graph.binary(Binary::Equal, part, zeros));
    let bin_is_zero = call.graph.combine(Binary::And, &parts_are_zero);
    call.give(Select::default(), &[bin_is_zero, zeros, quotient])
}
