//! A pipeline whose predictions wait until they are taken, so that no foreign code runs inside a Rust call.

use std::collections::VecDeque;

use melwright::{Model, PipelineSettings};

use super::{Result, Samples, samples::typed, session::Tensor};

pub struct Score {
    pub index: usize,
    pub label: String,
    pub score: f32,
}

pub struct Prediction {
    pub start: f64,
    pub end: f64,
    pub scores: Vec<f32>,
    pub top: Vec<Score>,
    pub detection: Option<Score>,
    /// The scored tensor, then each of the model's outputs; or none, if only scores were asked for.
    pub tensors: Vec<Tensor>,
}

pub struct Pipeline {
    pub inner: melwright::Pipeline,
    pub waiting: VecDeque<Prediction>,
    model: Model,
}

pub fn read_settings(text: &str, labels: Option<&str>) -> Result<PipelineSettings> {
    let mut settings = PipelineSettings::from_json(text)?;
    if let Some(labels) = labels {
        settings.set_labels_from_text(labels)?;
    }
    Ok(settings)
}

fn keep(prediction: &melwright::Prediction, outputs_of: Option<&Model>) -> Result<Prediction> {
    let score = |melwright::Score { index, label, score, .. }| Score { index, label: label.into(), score };
    let mut tensors = Vec::new();
    if let Some(model) = outputs_of {
        tensors.push(prediction.tensor().into());
        for output in model.outputs() {
            tensors.push(prediction.output(&output.name)?.into());
        }
    }
    Ok(Prediction {
        start: prediction.start(),
        end: prediction.end(),
        scores: prediction.scores().to_vec(),
        top: prediction.top().map(score).collect(),
        detection: prediction.detection().map(score),
        tensors,
    })
}

impl Pipeline {
    pub fn new(model: &Model, settings: &PipelineSettings, source_rate: u32) -> Result<Self> {
        let inner = melwright::Pipeline::new(model, settings, source_rate)?;
        Ok(Self { inner, waiting: VecDeque::new(), model: model.clone() })
    }

    pub fn reset(&mut self) {
        self.inner.reset();
        self.waiting.clear();
    }

    /// Pushes samples or, with none, finishes. Returns how many predictions then wait to be taken.
    pub fn advance(&mut self, samples: Option<Samples>, with_tensors: bool) -> Result<usize> {
        let Self { inner, waiting, model } = self;
        // What is still here was left by a listener that threw, or by a call that failed.
        waiting.clear();
        let outputs_of = with_tensors.then_some(&*model);
        let mut outcome = Ok(());
        let each: &mut dyn FnMut(&melwright::Prediction) = &mut |prediction| match keep(prediction, outputs_of) {
            Ok(kept) => waiting.push_back(kept),
            Err(failure) => outcome = Err(failure),
        };
        match samples {
            Some(samples) => typed!(samples => inner.push(samples, each))?,
            None => inner.finish(each)?,
        }
        outcome.map(|()| waiting.len())
    }
}
