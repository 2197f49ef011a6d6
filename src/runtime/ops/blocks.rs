//! Moving blocks of the spatial axes into the batch or the channels, and back.

use super::{shape::moves, slice::permuted};
use crate::{error::ensure, runtime::graph::volume};

/// Inputs: `[batch, spatial…, rest…]`, and a block size for each spatial axis, which it divides.
pub(crate) struct SpaceToBatch;

moves!(SpaceToBatch, |self, inputs| {
    let (input, blocks) = (inputs.ty(0)?, inputs.sizes(1)?);
    let spatial = blocks.len();
    let divides = |(block, size): (&usize, &usize)| *block > 0 && size % block == 0;
    let fits = spatial < input.rank() && blocks.iter().zip(&input.shape[1..]).all(divides);
    ensure!(fits, "{input} cannot be cut into blocks of {blocks:?}");
    let (mut split, mut shape) = (vec![input.shape[0]], input.shape.clone());
    for (axis, &block) in blocks.iter().enumerate() {
        (shape[0], shape[axis + 1]) = (shape[0].saturating_mul(block), shape[axis + 1] / block);
        split.extend([shape[axis + 1], block]);
    }
    split.push(volume(&input.shape[spatial + 1..]));
    let order: Vec<_> =
        (1..=spatial).map(|axis| 2 * axis).chain([0]).chain((0..=spatial).map(|axis| 2 * axis + 1)).collect();
    let output = input.with_shape(&shape)?;
    permuted(&split, &order, |_| Ok(output))
});

/// The reverse of [`SpaceToBatch`].
pub(crate) struct BatchToSpace;

moves!(BatchToSpace, |self, inputs| {
    let (input, blocks) = (inputs.ty(0)?, inputs.sizes(1)?);
    let (spatial, count) = (blocks.len(), volume(&blocks));
    ensure!(spatial < input.rank() && count > 0 && input.shape[0] % count == 0, "{input} is not blocks of {blocks:?}");
    let mut shape = input.shape.clone();
    shape[0] /= count;
    let split = [&blocks[..], &shape[..=spatial], &[volume(&shape[spatial + 1..])]].concat();
    shape[1..].iter_mut().zip(&blocks).for_each(|(size, &block)| *size = size.saturating_mul(block));
    let pairs = (0..spatial).flat_map(|axis| [spatial + 1 + axis, axis]);
    let order: Vec<_> = [spatial].into_iter().chain(pairs).chain([2 * spatial + 1]).collect();
    let output = input.with_shape(&shape)?;
    permuted(&split, &order, |_| Ok(output))
});

/// Trades square blocks of height and width for channels. Inputs: `[batch, height, width, channels]`.
pub(crate) struct DepthBlocks {
    pub block: usize,
    pub to_space: bool,
}

moves!(DepthBlocks, |self, inputs| {
    let (input, block) = (inputs.ty(0)?, self.block);
    let &[batch, height, width, channels] = &input.shape[..] else {
        return Err(crate::error::invalid!("{input} does not have four axes"));
    };
    let (area, times) = (block.saturating_mul(block), usize::saturating_mul);
    let fits = block > 0 && if self.to_space { channels % area == 0 } else { height % block + width % block == 0 };
    ensure!(fits, "{input} is not made of blocks of {block}");
    let (split, shape) = if self.to_space {
        let depth = channels / area;
        ([batch, height, width, block, block, depth], [batch, times(height, block), times(width, block), depth])
    } else {
        let (height, width) = (height / block, width / block);
        ([batch, height, block, width, block, channels], [batch, height, width, times(channels, area)])
    };
    let output = input.with_shape(&shape)?;
    permuted(&split, &[0, 1, 3, 2, 4, 5], |_| Ok(output))
});
