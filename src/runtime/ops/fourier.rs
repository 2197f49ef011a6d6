//! Fourier transforms along the last axis. Input that is too short gets zeros after it, and longer input is cropped.

use std::sync::Arc;

use num_complex::Complex32;

use super::cache::Cache;
use crate::{
    error::Result,
    runtime::graph::{DataType, Inputs, Operator, Prepared, TensorType},
    signal::RealFft,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Transform {
    /// Floats to `length / 2 + 1` complex bins.
    Real,
    /// Complex bins to `length` floats, scaled by `1 / length`.
    InverseReal,
    Complex,
    /// Scaled by `1 / length`.
    InverseComplex,
}

/// Inputs: a tensor, the length? (that of the last axis, or of the signal that has so many bins).
pub(crate) struct Fourier {
    pub transform: Transform,
    plans: Cache<usize, RealFft>,
}

impl Fourier {
    pub(crate) fn new(transform: Transform) -> Self {
        Self { transform, plans: Cache::default() }
    }
}

impl Operator for Fourier {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let transform = self.transform;
        let input = inputs.of(0, if transform == Transform::Real { DataType::F32 } else { DataType::Complex64 })?;
        let given = input.last()?;
        let natural = if transform == Transform::InverseReal { 2 * given.saturating_sub(1) } else { given };
        let length = if inputs.has(1) { inputs.size(1)? } else { natural };
        let bins = length / 2 + 1;
        let output = |dtype, size| TensorType::new(dtype, &[&input.shape[..input.rank() - 1], &[size]].concat());
        let output = match transform {
            Transform::Real => output(DataType::Complex64, bins),
            Transform::InverseReal => output(DataType::F32, length),
            Transform::Complex | Transform::InverseComplex => output(DataType::Complex64, length),
        }?;
        let fft: Arc<RealFft> = self.plans.get(length, |&length| RealFft::new(length))?;
        if inputs.types_only {
            return Prepared::type_only(output);
        }
        let mut work = fft.scratch();
        match transform {
            Transform::Real => Prepared::new(output, move |inputs, outputs| {
                for (row, to) in outputs.get(0).chunks_exact_mut(2 * bins).enumerate() {
                    fft.forward(&inputs.get(0)[row * given..][..given], to, &mut work);
                }
                Ok(())
            }),
            Transform::InverseReal => Prepared::new(output, move |inputs, outputs| {
                let ((to, spectrum), kept) = (outputs.with_scratch::<f32, f32>(0), 2 * given.min(bins));
                spectrum.fill(0.0);
                for (row, to) in to.chunks_exact_mut(length).enumerate() {
                    spectrum[..kept].copy_from_slice(&inputs.get(0)[row * 2 * given..][..kept]);
                    fft.inverse(spectrum, to, &mut work);
                }
                Ok(())
            })
            .map(|prepared| prepared.scratch::<Complex32>(bins)),
            // The transform is linear, so it is that of the real parts plus i times that of the imaginary ones.
            _ => Prepared::new(output, move |inputs, outputs| {
                let (to, scratch) = outputs.with_scratch::<Complex32, f32>(0);
                let (spectra, part) = scratch.split_at_mut(4 * bins);
                let (part, inverse) = (&mut part[..given.min(length)], transform == Transform::InverseComplex);
                for (row, to) in to.chunks_exact_mut(length).enumerate() {
                    for (side, spectrum) in spectra.chunks_exact_mut(2 * bins).enumerate() {
                        let from = &inputs.get::<[f32; 2]>(0)[row * given..];
                        part.iter_mut().zip(from).for_each(|(slot, pair)| *slot = pair[side]);
                        fft.forward(part, spectrum, &mut work);
                    }
                    let (real, imaginary) = bytemuck::cast_slice::<f32, Complex32>(spectra).split_at(bins);
                    for (k, slot) in to.iter_mut().enumerate() {
                        let k = if inverse { (length - k) % length } else { k };
                        let bin = |half: &[Complex32]| half.get(k).copied().unwrap_or_else(|| half[length - k].conj());
                        *slot = (bin(real) + Complex32::I * bin(imaginary)) / if inverse { length as f32 } else { 1.0 };
                    }
                }
                Ok(())
            })
            .map(|prepared| prepared.scratch::<f32>(4 * bins + length)),
        }
    }
}
