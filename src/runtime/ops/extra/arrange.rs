//! Changes of shape or type that a translation can only state in terms of what the inputs turn out to be.

use crate::{
    error::{Result, invalid},
    runtime::{
        graph::{Inputs, Operator, Prepared, Tensor, resolve_axis, volume},
        ops::{gather::position, shape::moves, slice::permuted, unary::Cast},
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

/// Inputs: a tensor, the axis to take out, and where the output has it.
pub(crate) struct MoveAxis;

impl MoveAxis {
    /// The same as the order of a transpose.
    pub(crate) fn order(from: i64, to: i64, rank: usize) -> Result<Vec<usize>> {
        let mut order: Vec<_> = (0..rank).collect();
        let axis = order.remove(resolve_axis(from, rank)?);
        order.insert(resolve_axis(to, rank)?, axis);
        Ok(order)
    }
}

moves!(MoveAxis, |self, inputs| {
    let input = inputs.ty(0)?;
    permuted(&input.shape, &Self::order(inputs.int(1)?, inputs.int(2)?, input.rank())?, |shape| input.with_shape(shape))
});

/// The bounds of one of the parts that an axis is cut into, as two vectors for a slice.
/// Inputs: the axis's size; one size for all parts, or a vector of them; the part's index.
pub(crate) struct PartBounds;

impl Operator for PartBounds {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (total, sizes, index) = (inputs.size(0)?, inputs.sizes(1)?, inputs.int(2)?);
        let (start, size) = match sizes[..] {
            [size] if size > 0 && inputs.ty(1)?.rank() == 0 => {
                ((position(index, total.div_ceil(size))? * size) as i64, size)
            }
            _ => {
                let index = position(index, sizes.len())?;
                (sizes[..index].iter().map(|&size| size as i64).sum(), sizes[index])
            }
        };
        Prepared::known(Tensor::new(&[2, 1], &[start, start + size as i64])?)
    }
}

/// A list of axes, or every axis if it is empty. Inputs: the list, a shape.
pub(crate) struct AxesOrAll;

impl Operator for AxesOrAll {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let all = 0..inputs.ty(1)?.len() as i64;
        Prepared::known(Tensor::vector(&if inputs.ty(0)?.len() == 0 { all.collect() } else { inputs.ints(0)? }))
    }
}

/// Inputs: a tensor, and another whose element type it is to take.
pub(crate) struct CastLike;

impl Operator for CastLike {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        Cast(inputs.ty(1)?.dtype).prepare(inputs)
    }
}
