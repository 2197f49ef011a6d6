//! Changes of shape or type that a translation can only state in terms of what the inputs turn out to be.

use crate::{
    Result,
    error::invalid,
    graph::{Inputs, Operator, Prepared, resolve_axis, volume},
    ops::{
        copy::{Walk, block_of_input, strides},
        shape::moves,
        unary::Cast,
    },
};

type NewShape = dyn Fn(&[usize], &[usize]) -> Option<Vec<usize>> + Send + Sync;

/// A reshape to a function of the tensor's shape and another. Inputs: a tensor, a shape?.
pub(crate) struct Regroup(Box<NewShape>);

impl Regroup {
    pub(crate) fn new(shape: impl Fn(&[usize], &[usize]) -> Option<Vec<usize>> + Send + Sync + 'static) -> Self {
        Self(Box::new(shape))
    }
}

moves!(Regroup, |self, inputs| {
    let (input, other) = (inputs.ty(0)?, if inputs.has(1) { inputs.sizes(1)? } else { Vec::new() });
    let shape = self.0(&input.shape, &other).filter(|shape| volume(shape) == input.len());
    Prepared::view(input.with_shape(&shape.ok_or_else(|| invalid!("{input} does not have a shape that it takes"))?)?)
});

/// Takes one axis out, and puts it where the output has the axis `to`. Inputs: a tensor.
#[derive(Clone, Copy)]
pub(crate) struct MoveAxis {
    pub from: i64,
    pub to: i64,
}

impl MoveAxis {
    /// The same as the order of a transpose.
    pub(crate) fn order(self, rank: usize) -> Result<Vec<usize>> {
        let mut order: Vec<_> = (0..rank).collect();
        let axis = order.remove(resolve_axis(self.from, rank)?);
        order.insert(resolve_axis(self.to, rank)?, axis);
        Ok(order)
    }
}

moves!(MoveAxis, |self, inputs| {
    let input = inputs.ty(0)?;
    let (order, from) = (self.order(input.rank())?, strides(&input.shape));
    let (shape, strides): (Vec<_>, Vec<_>) = order.iter().map(|&axis| (input.shape[axis], from[axis])).unzip();
    block_of_input(input.with_shape(&shape)?, &shape, Walk { start: 0, strides: &strides })
});

/// Inputs: a tensor, and another whose element type it is to take.
pub(crate) struct CastLike;

impl Operator for CastLike {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        Cast(inputs.ty(1)?.dtype).prepare(inputs)
    }
}
