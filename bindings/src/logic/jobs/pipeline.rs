//! The job that scores classes, with copies of its predictions.

use std::collections::VecDeque;

use melwright::Model;

use super::{Job, as_the_inner_job};
use crate::logic::{Result, Samples, samples::typed, session::Tensor};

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
    /// Whether predictions get copies of their tensors.
    pub with_tensors: bool,
    model: Model,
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
    pub fn new(inner: melwright::Pipeline, model: &Model) -> Self {
        Self { inner, waiting: VecDeque::new(), with_tensors: true, model: model.clone() }
    }
}

impl Job for Pipeline {
    as_the_inner_job!();

    fn advance(&mut self, samples: Option<Samples>) -> Result<usize> {
        let Self { inner, waiting, with_tensors, model } = self;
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
