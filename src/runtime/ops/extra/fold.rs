//! Adding overlapping blocks back into a signal or an image.

use crate::{
    error::{Result, ensure, invalid},
    runtime::{
        graph::{Inputs, Operator, Prepared, volume},
        ops::{copy::for_each_index, window::Sliding},
    },
};

/// Inputs: `[batch, channels × elements of a block, blocks]`, the output's spatial shape, a block's shape.
///
/// Gives `[batch, channels, spatial…]`.
pub(crate) struct Fold(pub Sliding);

impl Operator for Fold {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, image, block) = (inputs.f32(0)?, inputs.sizes(1)?, inputs.sizes(2)?);
        let &[batch, rows, blocks] = &input.shape[..] else { return Err(invalid!("{input} does not have 3 axes")) };
        let spans = self.0.spans(&input.with_shape(&[&[1], &image[..], &[1]].concat())?, &block)?;
        let counts: Vec<_> = spans.iter().map(|span| span.output).collect();
        let fits = rows > 0 && rows % volume(&block) == 0 && blocks == volume(&counts);
        ensure!(fits, "{input} is not the blocks of {block:?} in {image:?}");
        let output = input.with_shape(&[&[batch, rows / volume(&block)], &image[..]].concat())?;
        // Where each element of one channel goes. The padding is past the end.
        let mut places = Vec::new();
        inputs.afford::<u32>(volume(&block) * blocks)?;
        for_each_index(&[block, counts].concat(), &mut |index| {
            let place = spans.iter().enumerate().try_fold(0, |place, (axis, span)| {
                let (tap, step) = (index[axis] as i64, index[spans.len() + axis] as i64);
                let at = usize::try_from(tap * span.dilation as i64 + step * span.stride as i64 - span.before).ok()?;
                (at < span.input).then(|| place * span.input + at)
            });
            places.push(place.map_or(u32::MAX, |place| place as u32));
        });
        Prepared::new(output, move |inputs, outputs| {
            for (channel, to) in outputs.get::<f32>(0).chunks_exact_mut(volume(&image)).enumerate() {
                to.fill(0.0);
                for (&place, value) in places.iter().zip(&inputs.get::<f32>(0)[channel * places.len()..]) {
                    if let Some(sum) = to.get_mut(place as usize) {
                        *sum += value;
                    }
                }
            }
            Ok(())
        })
    }
}
