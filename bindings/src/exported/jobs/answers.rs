//! The answers of jobs, as Kotlin takes them.

use melwright::{Embedding, Event, Segment};

use super::{EmbeddingData, EventData, PredictionData, ScoreData, SegmentData, TensorData};
use crate::{
    kotlin::{
        job::with,
        numbers::{bytes, floats},
    },
    logic::{
        Result,
        jobs::{Embedder, Pipeline, Prediction, Score, Segmenter},
    },
};

fn prediction(prediction: Prediction) -> Result<PredictionData> {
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

pub fn take_predictions(id: i64) -> Result<Vec<PredictionData>> {
    with(id, |pipeline: &mut Pipeline| pipeline.waiting.drain(..).map(prediction).collect())
}

pub fn events(id: i64) -> Result<Vec<EventData>> {
    let data = |&Event { index, ref label, start, end, score, .. }: &Event| EventData {
        index: index as i32,
        label: label.to_string(),
        start,
        end,
        score,
    };
    with(id, |pipeline: &mut Pipeline| Ok(pipeline.inner.events().iter().map(data).collect()))
}

pub fn take_segments(id: i64) -> Result<Vec<SegmentData>> {
    let data = |segment: Segment| SegmentData {
        first_sample: segment.range().start as i64,
        samples: bytes(segment.samples()),
    };
    with(id, |segmenter: &mut Segmenter| Ok(segmenter.waiting.drain(..).map(data).collect()))
}

fn embedding(embedding: &Embedding) -> EmbeddingData {
    EmbeddingData { start: embedding.start(), end: embedding.end(), values: bytes(embedding.values()) }
}

pub fn take_embeddings(id: i64) -> Result<Vec<EmbeddingData>> {
    with(id, |embedder: &mut Embedder| Ok(embedder.waiting.drain(..).map(|taken| embedding(&taken)).collect()))
}

pub fn mean(id: i64) -> Result<Option<EmbeddingData>> {
    with(id, |embedder: &mut Embedder| Ok(embedder.mean.as_ref().map(embedding)))
}

pub fn similarity(own: &[u8], other: &[u8]) -> Result<f32> {
    Ok(Embedding::from(floats(own)).similarity(floats(other))?)
}
