//! The rearrangements around an equation's matrix products. A factor's axes are `[batch…, free…, summed…]`.

use crate::{
    error::{Result, ensure, invalid},
    runtime::{
        graph::{Inputs, Operator, Prepared, Tensor, volume},
        ops::{
            copy::{Walk, block_of_input, strides},
            shape::moves,
        },
    },
};

/// The label that stands for any number of axes.
pub(crate) const ELLIPSIS: u8 = b'.';

/// Puts axes in another order, and takes the diagonal of those that have one label. Inputs: a tensor.
pub(crate) struct Arrange {
    pub from: Vec<u8>,
    /// Every letter of `from`, once.
    pub to: Vec<u8>,
}

moves!(Arrange, |self, inputs| {
    let input = inputs.ty(0)?;
    let repeats = |label: u8| if label == ELLIPSIS { (input.rank() + 1).saturating_sub(self.from.len()) } else { 1 };
    let labels: Vec<_> = self.from.iter().flat_map(|&label| std::iter::repeat_n(label, repeats(label))).collect();
    ensure!(labels.len() == input.rank(), "the equation does not fit {input}");
    let keeps_all = self.to.contains(&ELLIPSIS) || !labels.contains(&ELLIPSIS);
    ensure!(keeps_all, "the output of the equation lacks the `...` of its operands");
    let (steps, mut shape, mut strides) = (strides(&input.shape), Vec::new(), Vec::new());
    for &label in &self.to {
        let axes: Vec<_> = (0..labels.len()).filter(|&axis| labels[axis] == label).collect();
        // Each axis of an ellipsis stays apart.
        for joined in axes.chunk_by(|_, _| label != ELLIPSIS) {
            let size = input.shape[joined[0]];
            ensure!(joined.iter().all(|&axis| input.shape[axis] == size), "a repeated label has two sizes in {input}");
            shape.push(size);
            strides.push(joined.iter().fold(0, |sum, &axis| steps[axis].wrapping_add(sum)));
        }
    }
    block_of_input(input.with_shape(&shape)?, &shape, Walk { start: 0, strides: &strides })
});

/// The sizes of a factor's batch, free and summed axes.
fn groups(shape: &[usize], free: usize, summed: usize) -> Result<[&[usize]; 3]> {
    let batch =
        shape.len().checked_sub(free + summed).ok_or_else(|| invalid!("the equation does not fit {shape:?}"))?;
    Ok([&shape[..batch], &shape[batch..batch + free], &shape[batch + free..]])
}

/// The summed axes along which the right factor has a size of 1 and the left one has not. Inputs: their shapes.
pub(super) struct Surplus {
    pub summed: usize,
}

impl Operator for Surplus {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (left, right) = (inputs.ints(0)?, inputs.ints(1)?);
        let from_the_end = left.iter().rev().zip(right.iter().rev()).zip(1i64..).take(self.summed);
        let surplus = from_the_end.filter(|&((&left, &right), _)| right == 1 && left != 1);
        Prepared::known(Tensor::vector(&Vec::from_iter(surplus.map(|(_, place)| -place))))
    }
}

/// A factor as `[batch…, free, summed]`. Inputs: it, and the shape? of a factor to broadcast its summed axes to.
pub(crate) struct AsMatrices {
    pub free: usize,
    pub summed: usize,
}

moves!(AsMatrices, |self, inputs| {
    let input = inputs.ty(0)?;
    let [batch, free, own] = groups(&input.shape, self.free, self.summed)?;
    let other = if inputs.has(1) { inputs.sizes(1)? } else { input.shape.clone() };
    let [.., summed] = groups(&other, 0, self.summed)?;
    let mut strides = strides(&input.shape);
    for ((&own, &wanted), stride) in own.iter().zip(summed).zip(&mut strides[batch.len() + free.len()..]) {
        ensure!(own == wanted || own == 1, "a label of the equation has the sizes {own} and {wanted}");
        if own != wanted {
            *stride = 0;
        }
    }
    let output = input.with_shape(&[batch, &[volume(free), volume(summed)]].concat())?;
    block_of_input(output, &[batch, free, summed].concat(), Walk { start: 0, strides: &strides })
});

/// A product with the free axes of both factors apart again. Inputs: it, and the factors' shapes.
pub(crate) struct FromMatrices {
    pub free: [usize; 2],
    pub summed: usize,
}

moves!(FromMatrices, |self, inputs| {
    let (product, left, right) = (inputs.ty(0)?, inputs.sizes(1)?, inputs.sizes(2)?);
    let [batch, ..] = groups(&product.shape, 1, 1)?;
    let [_, rows, _] = groups(&left, self.free[0], self.summed)?;
    let [_, columns, _] = groups(&right, self.free[1], self.summed)?;
    let output = product.with_shape(&[batch, rows, columns].concat())?;
    ensure!(output.len() == product.len(), "{product} is not the product of {left:?} and {right:?}");
    Prepared::view(output)
});
