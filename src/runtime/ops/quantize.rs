//! The rounding that a model was trained with, in floats.

use super::unary::convert;
use crate::{
    error::{Result, ensure},
    runtime::graph::{Inputs, Operator, Prepared},
};

/// Rounds to the nearest of the levels from `lowest` to `highest`, shifted so that one of them is zero.
///
/// Inputs: floats, and the values of the two outer levels.
pub(crate) struct FakeQuantize {
    pub lowest: f32,
    pub highest: f32,
}

impl Operator for FakeQuantize {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, min, max) = (inputs.f32(0)?, inputs.float(1)? as f32, inputs.float(2)? as f32);
        if min == 0.0 && max == 0.0 {
            return convert(input.clone(), |_: f64| 0.0);
        }
        ensure!(min < max && self.lowest < self.highest, "the range from {min} to {max} is empty");
        let (scale, inverse) = ((max - min) / (self.highest - self.lowest), (self.highest - self.lowest) / (max - min));
        let zero = (self.lowest - min / scale).max(self.lowest).min(self.highest).round();
        let (min, max) = ((self.lowest - zero) * scale, (self.highest - zero) * scale);
        convert(input.clone(), move |x: f64| {
            f64::from((((x as f32).max(min).min(max) - min) * inverse + 0.5).floor() * scale + min)
        })
    }
}
