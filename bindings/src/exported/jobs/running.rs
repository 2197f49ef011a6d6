//! Opening a job, and the calls that all jobs share.

use melwright::{Cancellation, Model, PipelineSettings};

use super::{JobFacts, JobKind, SettingsFacts, SourceData};
use crate::{
    kotlin::{
        handle::find,
        job::{self, with_any},
        numbers::int,
    },
    logic::{
        Result,
        jobs::{Embedder, Enhancer, Pipeline, Segmenter},
    },
};

pub fn describe(settings: &PipelineSettings) -> Result<SettingsFacts> {
    Ok(SettingsFacts {
        json: settings.to_json(),
        sample_rate: settings.sample_rate.map(|rate| int(rate as usize)).transpose()?,
        window: settings.window.map(int).transpose()?,
        hop: settings.hop.map(int).transpose()?,
        labels: settings.labels.clone(),
        detects: settings.detection.is_some(),
    })
}

pub fn open(kind: JobKind, model: i64, settings: &str, source: SourceData) -> Result<JobFacts> {
    let (model, settings, source) =
        (&*find::<Model>(model)?, &PipelineSettings::from_json(settings)?, source.into_source()?);
    let (mut delay, mut size) = (None, None);
    let (settings, handle) = match kind {
        JobKind::Pipeline => {
            let inner = melwright::Pipeline::with_source(model, settings, source)?;
            (describe(inner.settings())?, job::open(Pipeline::new(inner, model)))
        }
        JobKind::Segmenter => {
            let inner = melwright::Segmenter::with_source(model, settings, source)?;
            (describe(inner.settings())?, job::open(Segmenter { inner, waiting: Vec::new() }))
        }
        JobKind::Enhancer => {
            let inner = melwright::Enhancer::with_source(model, settings, source)?;
            delay = inner.delay().map(int).transpose()?;
            (describe(inner.settings())?, job::open(Enhancer { inner, waiting: Vec::new() }))
        }
        JobKind::Embedder => {
            let inner = melwright::Embedder::with_source(model, settings, source)?;
            size = Some(int(inner.size())?);
            (describe(inner.settings())?, job::open(Embedder { inner, waiting: Vec::new(), mean: None }))
        }
    };
    Ok(JobFacts { handle, settings, delay, size })
}

pub fn notes(id: i64) -> Result<Vec<String>> {
    with_any(id, |job| Ok(job.notes().to_vec()))
}

pub fn reset(id: i64) -> Result<()> {
    with_any(id, |job| {
        job.reset();
        Ok(())
    })
}

pub fn set_cancellation(id: i64, cancellation: Option<i64>) -> Result<()> {
    let cancellation = cancellation.map(find::<Cancellation>).transpose()?;
    with_any(id, |job| {
        job.set_cancellation(cancellation.as_deref().cloned().unwrap_or_default());
        Ok(())
    })
}
