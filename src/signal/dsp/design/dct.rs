//! Discrete cosine transforms as matrices, with SciPy's types and scalings.

use std::f64::consts::{PI, SQRT_2};

use crate::{
    error::{Result, ensure},
    signal::dsp::Matrix,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scaling {
    /// Twice the plain sum of cosines.
    None,
    Orthonormal,
    /// Divided by the length of the equivalent DFT.
    Forward,
}

/// The first `outputs` coefficients of a DCT of type 1 to 4.
pub(crate) fn dct(kind: usize, inputs: usize, outputs: usize, scaling: Scaling) -> Result<Matrix> {
    ensure!((1..=4).contains(&kind), "the DCT's type must be 1, 2, 3 or 4, not {kind}");
    ensure!(kind != 1 || inputs > 1, "a DCT of type 1 needs at least 2 bands");
    let length = (inputs - usize::from(kind == 1)) as f64;
    let (input_shift, output_shift) = [(0.0, 0.0), (0.5, 0.0), (0.0, 0.5), (0.5, 0.5)][kind - 1];
    // A point on an axis of symmetry has no mirror image, so it counts once.
    let on_axis = |index: usize, shift: f64| shift == 0.0 && (index == 0 || index as f64 == length);
    Matrix::from_fn(inputs, outputs, |input, output| {
        let cosine = libm::cos(PI * (input as f64 + input_shift) * (output as f64 + output_shift) / length);
        let weight = if on_axis(input, input_shift) { cosine } else { 2.0 * cosine };
        let scale = match scaling {
            Scaling::None => 1.0,
            Scaling::Forward => 0.5 / length,
            Scaling::Orthonormal => {
                let balance = |on_axis: bool| if on_axis { SQRT_2 } else { 1.0 };
                balance(on_axis(input, input_shift)) / balance(on_axis(output, output_shift)) / (2.0 * length).sqrt()
            }
        };
        (weight * scale) as f32
    })
}

/// The DCT of TensorFlow's MFCCs: orthonormal, but for a first coefficient that is √2 larger.
pub(crate) fn tensorflow_dct(inputs: usize, outputs: usize) -> Result<Matrix> {
    let mut matrix = dct(2, inputs, outputs, Scaling::None)?;
    matrix.scale_outputs(|_| (2.0 * inputs as f64).sqrt().recip());
    Ok(matrix)
}

/// The factor that sinusoidal liftering gives a coefficient.
pub(crate) fn lifter(strength: f64, coefficient: usize) -> f64 {
    if strength == 0.0 { 1.0 } else { 1.0 + 0.5 * strength * libm::sin(PI * coefficient as f64 / strength) }
}
