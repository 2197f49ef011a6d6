//! Operators that read or change a shape, and leave the elements where they are.

use super::broadcast::broadcast_shapes;
use crate::{
    error::{Result, ensure, invalid},
    runtime::graph::{DataType, Inputs, Operator, Prepared, Role, Tensor, TensorType, to_size, volume},
};

/// Implements [`Operator`] for one that only moves elements, given the body of `prepare`.
macro_rules! moves {
    ($name:ty, |$this:ident, $inputs:ident| $body:expr) => {
        impl $crate::runtime::graph::Operator for $name {
            fn prepare(&$this, $inputs: &$crate::runtime::graph::Inputs) -> $crate::error::Result<$crate::runtime::graph::Prepared> {
                $body
            }

            fn role(&self) -> $crate::runtime::graph::Role {
                $crate::runtime::graph::Role::Moves
            }
        }
    };
}
pub(crate) use moves;

/// Inputs: any tensor.
pub(crate) struct Identity;

moves!(Identity, |self, inputs| Prepared::view(inputs.ty(0)?.clone()));

/// The shape as a vector of `I32` or `I64`. Inputs: any tensor.
pub(crate) struct ShapeOf(pub DataType);

fn shape_tensor(dtype: DataType, shape: &[usize]) -> Tensor {
    match dtype {
        DataType::I32 => Tensor::vector(&shape.iter().map(|&size| size as i32).collect::<Vec<_>>()),
        _ => Tensor::vector(&shape.iter().map(|&size| size as i64).collect::<Vec<_>>()),
    }
}

impl Operator for ShapeOf {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        Prepared::known(shape_tensor(self.0, &inputs.ty(0)?.shape))
    }

    fn role(&self) -> Role {
        Role::Measures
    }
}

/// A tensor of the input's type and shape, filled with this number. Inputs: any tensor.
pub(crate) struct FillLike(pub i64);

impl Operator for FillLike {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let ty = inputs.ty(0)?;
        let mut element = crate::runtime::graph::Buffer::zeros(ty.dtype.size());
        crate::runtime::graph::numbers::Wide::write(ty.dtype, element.bytes_mut(), 0, &[self.0]);
        Prepared::new(ty.clone(), move |_, outputs| {
            super::copy::fill(outputs.bytes(0), element.bytes());
            Ok(())
        })
    }
}

/// The shape that two shapes broadcast to. Inputs: two shape vectors.
pub(crate) struct BroadcastShapes;

impl Operator for BroadcastShapes {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        Prepared::known(shape_tensor(inputs.ty(0)?.dtype, &broadcast_shapes(&inputs.sizes(0)?, &inputs.sizes(1)?)?))
    }
}

/// Inputs: a tensor, and the new shape, in which one size may be -1.
#[derive(Default)]
pub(crate) struct Reshape {
    /// Whether a size of 0 stands for the input's size along that axis.
    pub zero_copies: bool,
}

moves!(Reshape, |self, inputs| {
    let (input, wanted) = (inputs.ty(0)?, inputs.ints(1)?);
    let misfit = || invalid!("a tensor of shape {:?} cannot take the shape {wanted:?}", input.shape);
    let mut shape = Vec::new();
    for (axis, &size) in wanted.iter().enumerate() {
        shape.push(match size {
            -1 => 1,
            0 if self.zero_copies => *input.shape.get(axis).ok_or_else(misfit)?,
            _ => to_size(size)?,
        });
    }
    if let Some(open) = wanted.iter().position(|&size| size == -1) {
        // Beside a size of 0, the other sizes still tell what the open one is.
        let nonzero = |shape: &[usize]| shape.iter().fold(1usize, |product, &size| product.saturating_mul(size.max(1)));
        shape[open] = input.len().checked_div(volume(&shape)).unwrap_or(nonzero(&input.shape) / nonzero(&shape));
    }
    if volume(&shape) != input.len() || wanted.iter().filter(|&&size| size == -1).count() > 1 {
        return Err(misfit());
    }
    Prepared::view(input.with_shape(&shape)?)
});

/// To a matrix, whose columns are the axes from this one on. Inputs: a tensor.
pub(crate) struct Flatten(pub i64);

moves!(Flatten, |self, inputs| {
    let input = inputs.ty(0)?;
    let axis = if self.0 == input.rank() as i64 {
        input.rank()
    } else {
        crate::runtime::graph::resolve_axis(self.0, input.rank())?
    };
    Prepared::view(input.with_shape(&[volume(&input.shape[..axis]), volume(&input.shape[axis..])])?)
});

/// Inputs: a tensor, axes? (all of size 1).
pub(crate) struct Squeeze;

moves!(Squeeze, |self, inputs| {
    let input = inputs.ty(0)?;
    let ones = || Ok((0..input.rank()).filter(|&axis| input.shape[axis] == 1).collect());
    let axes: Vec<_> = if inputs.has(1) { inputs.axes(1, input.rank()) } else { ones() }?;
    ensure!(axes.iter().all(|&axis| input.shape[axis] == 1), "the axes {axes:?} of {input} are not all of size 1");
    let shape: Vec<_> = (0..input.rank()).filter(|axis| !axes.contains(axis)).map(|axis| input.shape[axis]).collect();
    Prepared::view(input.with_shape(&shape)?)
});

/// Inputs: a tensor, and where the output has its new axes of size 1.
pub(crate) struct Unsqueeze;

moves!(Unsqueeze, |self, inputs| {
    let input = inputs.ty(0)?;
    let mut axes = inputs.axes(1, input.rank() + inputs.ty(1)?.len())?;
    axes.sort_unstable();
    ensure!(axes.windows(2).all(|pair| pair[0] != pair[1]), "an axis is named twice");
    let mut output = input.clone();
    for axis in axes {
        output.shape.insert(axis, 1);
        output = output.with_shape(&output.shape)?;
    }
    Prepared::view(output)
});

/// Complex numbers as floats, with a last axis of 2. Inputs: a complex tensor.
pub(crate) struct AsPairs;

impl Operator for AsPairs {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        Prepared::view(TensorType::new(DataType::F32, &[&inputs.of(0, DataType::Complex64)?.shape[..], &[2]].concat())?)
    }
}

/// The reverse of [`AsPairs`].
pub(crate) struct AsComplex;

impl Operator for AsComplex {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let input = inputs.f32(0)?;
        ensure!(input.last()? == 2, "{input} is not pairs of a real and an imaginary part");
        Prepared::view(TensorType::new(DataType::Complex64, &input.shape[..input.rank() - 1])?)
    }
}
