//! The windows and the mel matrix that ONNX defines.

use std::f64::consts::TAU;

use crate::{
    error::{Result, ensure},
    runtime::graph::{DataType, Inputs, Operator, Prepared, Tensor, TensorType},
};

/// `a - b cos(x) + c cos(2x)` over one turn, as `F64`. Inputs: the length.
pub(crate) struct CosineWindow {
    pub terms: [f64; 3],
    pub periodic: bool,
}

impl Operator for CosineWindow {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (length, [a, b, c]) = (inputs.size(0)?, self.terms);
        let step = TAU / (length as f64 - f64::from(u8::from(!self.periodic)));
        Prepared::new(TensorType::new(DataType::F64, &[length])?, move |_, outputs| {
            for (index, to) in outputs.get::<f64>(0).iter_mut().enumerate() {
                let x = step * index as f64;
                *to = a - b * x.cos() + c * (2.0 * x).cos();
            }
            Ok(())
        })
    }
}

/// Triangles whose corners lie on whole bins, `[bins, bands]`.
/// Inputs: the number of bands, the FFT length, the sample rate, the lowest and the highest frequency.
pub(crate) struct MelMatrix;

impl Operator for MelMatrix {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (bands, length, rate) = (inputs.size(0)?, inputs.size(1)?, inputs.float(2)?);
        let [low, high] = [inputs.float(3)?, inputs.float(4)?].map(|hertz| 2595.0 * (1.0 + hertz / 700.0).log10());
        let ty = TensorType::new(DataType::F32, &[length / 2 + 1, bands])?;
        inputs.afford::<f32>(ty.len())?;
        // The definition divides by the number of corners, so the last one is short of the highest frequency.
        let corner = |index: usize| {
            let mel = low + (high - low) / (bands + 2) as f64 * index as f64;
            ((length + 1) as f64 * 700.0 * (10f64.powf(mel / 2595.0) - 1.0) / rate) as usize
        };
        let mut weights = vec![0f32; ty.len()];
        for band in 0..bands {
            let [left, middle, right] = [band, band + 1, band + 2].map(corner);
            ensure!(left <= middle && middle <= right && right < ty.shape[0], "the bands are outside the spectrum");
            (left..middle).for_each(|bin| weights[bin * bands + band] = (bin - left) as f32 / (middle - left) as f32);
            (middle..right)
                .for_each(|bin| weights[bin * bands + band] = (right - bin) as f32 / (right - middle) as f32);
            weights[middle * bands + band] = 1.0;
        }
        Prepared::known(Tensor::new(&ty.shape, &weights)?)
    }
}
