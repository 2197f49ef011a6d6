//! The step from an integer layer's sums back to floats.

use crate::{
    error::{Result, ensure},
    runtime::graph::{DataType, Inputs, Operator, Outputs, PIECE, Prepared, TensorType, elements_mut},
    simd::dispatch,
};

/// `sums as f32 * scale + bias`, in place. Inputs: `I32` sums, one scale or one along the last axis, such a bias?.
pub(crate) struct Rescale;

impl Operator for Rescale {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let sums = inputs.of(0, DataType::I32)?;
        let width = sums.last()?;
        let is_row = |ty: &TensorType| ty.len() == width && ty.shape.last() == Some(&width);
        let (scale, bias) = (inputs.f32(1)?, inputs.has(2).then(|| inputs.f32(2)).transpose()?);
        let scale_fits = (scale.len() == 1 || is_row(scale)) && scale.rank() <= sums.rank();
        ensure!(
            scale_fits && bias.is_none_or(|bias| is_row(bias) && bias.rank() <= sums.rank()),
            "they do not fit {sums}"
        );
        Prepared::updating(
            TensorType::new(DataType::F32, &sums.shape)?,
            move |inputs, Outputs { tensors, context, .. }| {
                let (scales, bias) = (inputs.get::<f32>(1), inputs.optional::<f32>(2));
                context.run_in_pieces(
                    elements_mut(tensors[0].bytes_mut()),
                    PIECE.next_multiple_of(width),
                    &|_, rows| {
                        dispatch!(_simd => for row in rows.chunks_exact_mut(width) {
                            let real = |bits: f32| bits.to_bits() as i32 as f32;
                            match *scales {
                                [scale] => row.iter_mut().for_each(|x| *x = real(*x) * scale),
                                _ => row.iter_mut().zip(scales).for_each(|(x, scale)| *x = real(*x) * scale),
                            }
                            row.iter_mut().zip(bias.unwrap_or_default()).for_each(|(x, bias)| *x += bias);
                        });
                    },
                )
            },
        )
    }
}
