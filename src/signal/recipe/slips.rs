//! The values that people mistake for an argument's right one.

use serde_json::Value;

use super::{Argument, Declared};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Slips {
    /// Any other value of a flag or a name.
    Any,
    Numbers(&'static [f64]),
    /// These usual values, or any between them.
    Range(&'static [f64]),
    /// The lowest frequency of a filter bank.
    LowEdge,
    /// The highest.
    HighEdge,
    /// The recipe's own sample rate, where a framework's default was left in place.
    SampleRate,
}

impl Slips {
    pub(crate) const POWERS: Self = Self::Numbers(&[1.0, 2.0]);
    /// Floors and offsets that keep a logarithm finite.
    pub(crate) const GUARDS: Self = Self::Range(&[
        0.0,
        1.0,
        0.1,
        1e-2,
        1e-3,
        1e-4,
        1e-5,
        1e-6,
        1e-7,
        1e-8,
        1e-9,
        1e-10,
        1e-12,
        f32::EPSILON as f64,
        f32::EPSILON as f64 / 2.0,
        f64::EPSILON,
    ]);
    pub(crate) const RANGES: Self = Self::Range(&[30.0, 60.0, 80.0, 100.0, 120.0]);
}

impl Declared {
    /// Whether a value between the candidates could be the right one.
    pub(crate) fn is_continuous(&self) -> bool {
        matches!(self.slips, Some(Slips::Range(_) | Slips::LowEdge | Slips::HighEdge))
    }

    /// The values worth trying in place of the present one. Some may be invalid for the call.
    pub(crate) fn candidates(&self, sample_rate: u32) -> Vec<Value> {
        let nyquist = f64::from(sample_rate) / 2.0;
        let numbers = match self.slips {
            None => return Vec::new(),
            Some(Slips::Any) => Vec::new(),
            Some(Slips::Numbers(numbers) | Slips::Range(numbers)) => numbers.to_vec(),
            Some(Slips::LowEdge) => {
                vec![0.0, 20.0, 27.5, 30.0, 40.0, 50.0, 60.0, 64.0, 80.0, 100.0, 125.0, 300.0, 1000.0]
            }
            Some(Slips::HighEdge) => {
                let usual =
                    [2000.0, 3400.0, 3800.0, 4000.0, 7000.0, 7500.0, 7600.0, 7800.0, 8000.0, 11025.0, 14000.0, 16000.0];
                usual.into_iter().filter(|hertz| *hertz < nyquist).chain([nyquist]).collect()
            }
            Some(Slips::SampleRate) => vec![sample_rate.into()],
        };
        let mut candidates = Vec::new();
        for value in self.default.iter().chain(&self.choices).cloned().chain(numbers.iter().map(f64::write)) {
            if !candidates.contains(&value) {
                candidates.push(value);
            }
        }
        candidates
    }
}
