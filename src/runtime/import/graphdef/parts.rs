//! Sums and products of complex numbers, by operators that take their real parts.

use crate::runtime::{
    graph::{Graph, ValueId},
    ops::{binary::Binary, join::Stack, shape::AsComplex, slice::Broadcast, unary::Unary},
};

/// Adds an operator on one real tensor.
pub(super) type OnReals<'a> = &'a dyn Fn(&mut Graph, ValueId) -> ValueId;

/// Complex numbers from their real and imaginary parts, which broadcast together.
pub(super) fn join(graph: &mut Graph, [real, imaginary]: [ValueId; 2]) -> ValueId {
    let parts = [(real, imaginary), (imaginary, real)].map(|(part, other)| {
        let shape = graph.shape(other);
        graph.add(Broadcast, &[part, shape])
    });
    let pairs = graph.add(Stack(-1), &parts);
    graph.add(AsComplex, &[pairs])
}

pub(super) fn sum(graph: &mut Graph, z: ValueId, sum: OnReals) -> ValueId {
    let sums = [Unary::Real, Unary::Imag].map(|part| {
        let part = graph.unary(part, z);
        sum(graph, part)
    });
    join(graph, sums)
}

/// Magnitudes multiply, and angles add up.
pub(super) fn product(graph: &mut Graph, z: ValueId, product: OnReals, sum: OnReals) -> ValueId {
    let (magnitudes, angles) = (graph.unary(Unary::Abs, z), graph.unary(Unary::Angle, z));
    let (magnitude, angle) = (product(graph, magnitudes), sum(graph, angles));
    let parts = [f64::cos as fn(f64) -> f64, f64::sin].map(|project| {
        let share = graph.unary(Unary::Scalar(project), angle);
        graph.binary(Binary::Mul, magnitude, share)
    });
    join(graph, parts)
}
