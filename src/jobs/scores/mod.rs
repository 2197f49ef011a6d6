//! A model's output as rows of scores, and what its classes are called.

mod labels;

pub(super) use labels::{Classes, check_labels};

use crate::jobs::settings::{Activation, Pooling};

pub(super) fn activate(activation: Activation, row: &mut [f32]) {
    match activation {
        Activation::None => {}
        Activation::Sigmoid => row.iter_mut().for_each(|value| *value = (1.0 + (-*value).exp()).recip()),
        Activation::Softmax => {
            let most = row.iter().copied().fold(f32::NEG_INFINITY, f32::max);
            row.iter_mut().for_each(|value| *value = (*value - most).exp());
            let sum: f32 = row.iter().sum();
            row.iter_mut().for_each(|value| *value /= sum);
        }
    }
}

/// Makes one row of an output that has a row for each frame.
#[derive(Debug)]
pub(super) struct Pooler {
    activation: Activation,
    pooling: Pooling,
    row: Vec<f32>,
}

impl Pooler {
    pub fn new(activation: Activation, pooling: Pooling) -> Self {
        Self { activation, pooling, row: Vec::new() }
    }

    /// Appends the one row to `out`. `values` has at least one row of `width`.
    pub fn append(&mut self, values: &[f32], width: usize, out: &mut Vec<f32>) {
        let start = out.len();
        out.resize(start + width, 0.0);
        let pooled = &mut out[start..];
        for (index, row) in values.chunks_exact(width).enumerate() {
            self.row.clear();
            self.row.extend_from_slice(row);
            activate(self.activation, &mut self.row);
            for (joined, value) in pooled.iter_mut().zip(&self.row) {
                *joined = if index == 0 { *value } else { pool(self.pooling, *joined, *value) };
            }
        }
        if self.pooling == Pooling::Mean {
            let rows = (values.len() / width) as f32;
            pooled.iter_mut().for_each(|sum| *sum /= rows);
        }
    }
}

/// Takes one more frame's `value` into a score. The mean is divided afterwards.
fn pool(pooling: Pooling, score: f32, value: f32) -> f32 {
    match pooling {
        _ if score.is_nan() || value.is_nan() => f32::NAN,
        Pooling::Mean => score + value,
        Pooling::Max => score.max(value),
        Pooling::Last => value,
    }
}
