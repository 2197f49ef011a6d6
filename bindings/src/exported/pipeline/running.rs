//! Opening a pipeline, and describing it and its predictions to Kotlin.

use std::sync::Mutex;

use melwright::PipelineSettings;

use super::{PipelineFacts, PredictionData, ScoreData, SettingsFacts, TensorData};
use crate::{
    kotlin::{
        handle::{Handle, exclusively, find},
        numbers::{bytes, int, unsigned},
    },
    logic::{
        Result,
        pipeline::{self, Pipeline, Prediction, Score},
    },
};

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
    describe(&pipeline::read_settings(text, labels)?)
}

pub fn open(model: i64, settings: &str, source_rate: i32) -> Result<PipelineFacts> {
    let (model, settings) = (find(model)?, PipelineSettings::from_json(settings)?);
    let pipeline = Pipeline::new(&model, &settings, unsigned("sourceRate", source_rate)?)?;
    Ok(PipelineFacts { settings: describe(pipeline.inner.settings())?, handle: Handle::open(Mutex::new(pipeline)) })
}

pub fn notes(id: i64) -> Result<Vec<String>> {
    exclusively(id, |pipeline: &mut Pipeline| Ok(pipeline.inner.notes().to_vec()))
}

pub fn reset(id: i64) -> Result<()> {
    exclusively(id, |pipeline: &mut Pipeline| {
        pipeline.reset();
        Ok(())
    })
}

fn data(prediction: Prediction) -> Result<PredictionData> {
    let score = |Score { index, label, score }| ScoreData { index: index as i32, label, score };
    Ok(PredictionData {
        start: prediction.start,
        end: prediction.end,
        scores: bytes(&prediction.scores),
        top: prediction.top.into_iter().map(score).collect(),
        detection: prediction.detection.map(score),
        tensors: prediction.tensors.into_iter().map(TensorData::new).collect::<Result<_>>()?,
    })
}

pub fn take_all(id: i64) -> Result<Vec<PredictionData>> {
    exclusively(id, |pipeline: &mut Pipeline| pipeline.waiting.drain(..).map(data).collect())
}
