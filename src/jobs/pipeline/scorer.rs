//! A model's output as one score for each class.

use super::{Activation, PipelineSettings, Pooling};
use crate::{
    error::{Result, ensure},
    limits,
    runtime::{DataType, Quantization, TensorInfo, TensorView},
};

/// Without labels, a wider output is taken for a signal, such as denoised audio, and is not scored.
const MOST_UNLABELLED_CLASSES: usize = 1 << 16;

#[derive(Debug)]
pub(super) struct Scorer {
    activation: Activation,
    pooling: Pooling,
    quantization: Option<Quantization>,
    wanted: usize,
    /// Whether the labels were given, and are not the classes' numbers.
    labelled: bool,
    pub labels: Vec<String>,
    pub scores: Vec<f32>,
    /// The best classes, best first.
    pub top: Vec<usize>,
    values: Vec<f32>,
}

fn is_scorable(data_type: DataType, quantization: Option<Quantization>) -> bool {
    data_type.is_float() || (quantization.is_some() && matches!(data_type, DataType::I8 | DataType::U8 | DataType::I16))
}

impl Scorer {
    pub fn new(output: &TensorInfo, settings: &PipelineSettings, labels: Option<&[String]>) -> Result<Self> {
        let asks_for_scores =
            settings.labels.is_some() || settings.activation != Activation::None || settings.detection.is_some();
        ensure!(
            !asks_for_scores || is_scorable(output.data_type, output.quantization),
            "the output {output} holds no scores; set \"output\" to one that does"
        );
        let scorer = Self {
            activation: settings.activation,
            pooling: settings.pooling,
            quantization: output.quantization,
            wanted: settings.top,
            labelled: labels.is_some(),
            labels: labels.unwrap_or_default().to_vec(),
            scores: Vec::new(),
            top: Vec::new(),
            values: Vec::new(),
        };
        if let Some(shape) = output.shape.as_ref().and_then(|shape| shape.iter().copied().collect::<Option<Vec<_>>>()) {
            scorer.classes(&shape).map_err(|error| error.within(&output.name))?;
        }
        Ok(scorer)
    }

    /// The last axis; or all values, if there is a label for each.
    fn classes(&self, shape: &[usize]) -> Result<usize> {
        let (last, labels) = (shape.last().copied().unwrap_or(1), self.labels.len());
        if !self.labelled {
            return Ok(last);
        }
        ensure!(
            labels == last || labels == crate::runtime::volume(shape),
            "there are {labels} labels for {last} classes; a label file has one on each line, or a header such as \
             index,mid,display_name"
        );
        Ok(labels)
    }

    fn dequantize(&mut self, output: TensorView) -> Result<()> {
        let Quantization { scale, zero_point } =
            self.quantization.unwrap_or(Quantization { scale: 1.0, zero_point: 0 });
        limits::resize(&mut self.values, output.as_bytes().len() / output.data_type().size())?;
        macro_rules! convert {
            ($type:ty, $value:expr) => {
                self.values.iter_mut().zip(output.values::<$type>()?).for_each(|(slot, stored)| *slot = $value(*stored))
            };
        }
        let real = |stored: f32| (stored - zero_point as f32) * scale;
        match output.data_type() {
            DataType::I8 => convert!(i8, |stored| real(f32::from(stored))),
            DataType::U8 => convert!(u8, |stored| real(f32::from(stored))),
            DataType::I16 => convert!(i16, |stored| real(f32::from(stored))),
            DataType::F64 => convert!(f64, |stored| stored as f32),
            _ => convert!(f32, |stored| stored),
        }
        Ok(())
    }

    /// A model can make a plausible number of a NaN, so all scores are NaN unless its input `is_sound`.
    pub fn score(&mut self, output: TensorView, is_sound: bool) -> Result<()> {
        self.scores.clear();
        self.top.clear();
        if !is_scorable(output.data_type(), self.quantization) || output.as_bytes().is_empty() {
            return Ok(());
        }
        let classes = self.classes(output.shape())?;
        if !self.labelled && classes > MOST_UNLABELLED_CLASSES {
            return Ok(());
        }
        self.labels.extend((self.labels.len()..classes).map(|class| class.to_string()));
        self.dequantize(output)?;
        let rows = self.values.len() / classes;
        for (index, row) in self.values.chunks_exact_mut(classes).enumerate() {
            activate(self.activation, row);
            if index == 0 {
                self.scores.extend_from_slice(row);
            } else {
                self.scores.iter_mut().zip(row).for_each(|(score, value)| *score = pool(self.pooling, *score, *value));
            }
        }
        if self.pooling == Pooling::Mean {
            self.scores.iter_mut().for_each(|score| *score /= rows as f32);
        }
        if !is_sound {
            self.scores.fill(f32::NAN);
        }
        self.rank();
        Ok(())
    }

    fn rank(&mut self) {
        let score =
            |class: &usize| Some(self.scores[*class]).filter(|score| !score.is_nan()).unwrap_or(f32::NEG_INFINITY);
        let better = |a: &usize, b: &usize| score(b).total_cmp(&score(a)).then(a.cmp(b));
        self.top.extend(0..self.scores.len());
        if self.wanted < self.top.len() {
            self.top.select_nth_unstable_by(self.wanted, better);
            self.top.truncate(self.wanted);
        }
        self.top.sort_unstable_by(better);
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

fn activate(activation: Activation, row: &mut [f32]) {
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
