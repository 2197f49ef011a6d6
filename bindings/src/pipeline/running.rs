//! A pipeline whose predictions wait until Kotlin takes them, so that no Kotlin code runs inside a Rust call.

use std::{collections::VecDeque, sync::Mutex};

use melwright::{Model, PipelineSettings, Prediction, Score};

use super::{PipelineFacts, PredictionData, ScoreData, SettingsFacts};
use crate::{
    failure::Result,
    handle::{Handle, exclusively, find},
    jni::{Array, with_samples},
    model::TensorData,
    numbers::{bytes, int, unsigned},
    scratch::with_buffers,
};

struct Pipeline {
    inner: melwright::Pipeline,
    model: Model,
    waiting: VecDeque<PredictionData>,
}

fn describe(settings: &PipelineSettings) -> Result<SettingsFacts> {
    Ok(SettingsFacts {
        json: settings.to_json(),
        sample_rate: settings.sample_rate.map(|rate| int(rate as usize)).transpose()?,
        window: settings.window.map(int).transpose()?,
        hop: settings.hop.map(int).transpose()?,
        labels: settings.labels.clone(),
    })
}

pub fn read_settings(text: &str, labels: Option<&str>) -> Result<SettingsFacts> {
    let mut settings = PipelineSettings::from_json(text)?;
    if let Some(labels) = labels {
        settings.set_labels_from_text(labels)?;
    }
    describe(&settings)
}

pub fn open(model: i64, settings: &str, source_rate: i32) -> Result<PipelineFacts> {
    let (model, settings) = (Model::clone(&*find(model)?), PipelineSettings::from_json(settings)?);
    let inner = melwright::Pipeline::new(&model, &settings, unsigned("sourceRate", source_rate)?)?;
    Ok(PipelineFacts {
        settings: describe(inner.settings())?,
        handle: Handle::open(Mutex::new(Pipeline { inner, model, waiting: VecDeque::new() })),
    })
}

pub fn reset(id: i64) -> Result<()> {
    exclusively(id, |pipeline: &mut Pipeline| {
        pipeline.inner.reset();
        pipeline.waiting.clear();
        Ok(())
    })
}

fn keep(prediction: &Prediction, outputs_of: Option<&Model>) -> Result<PredictionData> {
    let score = |Score { index, label, score, .. }| ScoreData { index: index as i32, label: label.into(), score };
    let mut tensors = Vec::new();
    if let Some(model) = outputs_of {
        tensors.push(TensorData::new(prediction.tensor())?);
        for output in model.outputs() {
            tensors.push(TensorData::new(prediction.output(&output.name)?)?);
        }
    }
    Ok(PredictionData {
        start: prediction.start(),
        end: prediction.end(),
        scores: bytes(prediction.scores()),
        top: prediction.top().map(score).collect(),
        detection: prediction.detection().map(score),
        tensors,
    })
}

pub fn advance(id: i64, samples: Option<&Array>, with_tensors: bool) -> Result<usize> {
    exclusively(id, |Pipeline { inner, model, waiting }| {
        // What is still here was left by a listener that threw, or by a call that failed.
        waiting.clear();
        let mut outcome = Ok(());
        let each: &mut dyn FnMut(&Prediction) = &mut |prediction| match keep(prediction, with_tensors.then_some(model))
        {
            Ok(kept) => waiting.push_back(kept),
            Err(failure) => outcome = Err(failure),
        };
        match samples {
            Some(samples) => with_buffers(|input, _| -> Result<_> {
                with_samples!(samples, input, |samples| Ok(inner.push(samples, each)?))
            })?,
            None => inner.finish(each)?,
        }
        outcome.map(|()| waiting.len())
    })
}

pub fn take_all(id: i64) -> Result<Vec<PredictionData>> {
    exclusively(id, |pipeline: &mut Pipeline| Ok(pipeline.waiting.drain(..).collect()))
}

pub fn take_scores(id: i64, header: &Array, scores: &Array) -> Result<usize> {
    exclusively(id, |pipeline: &mut Pipeline| {
        let next = pipeline.waiting.front().expect("Kotlin takes only as many as are waiting");
        let count = next.scores.len() / size_of::<f32>();
        if count == scores.capacity::<f32>() {
            header.write(&[next.start, next.end, next.detection.as_ref().map_or(-1, |fired| fired.index).into()])?;
            scores.write(&next.scores)?;
            pipeline.waiting.pop_front();
        }
        Ok(count)
    })
}
