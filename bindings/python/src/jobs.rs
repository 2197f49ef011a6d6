//! The jobs that `PipelineSettings` describe. Their answers are tuples with the fields of Python's classes, in order.

use std::path::PathBuf;

use melwright::{Embedding, Prediction, Score, Segment, Source};
use pyo3::prelude::*;

use crate::{
    edge::{Array, Samples, Shared, Tensor, detached, tensor, with_slice},
    model::{Cancellation, Model},
};

#[pyclass(frozen)]
pub struct PipelineSettings(pub melwright::PipelineSettings);

#[pymethods]
impl PipelineSettings {
    #[staticmethod]
    fn from_json(py: Python, text: &str) -> PyResult<Self> {
        detached(py, || melwright::PipelineSettings::from_json(text)).map(Self)
    }

    #[staticmethod]
    fn from_file(py: Python, path: PathBuf) -> PyResult<Self> {
        detached(py, || melwright::PipelineSettings::from_file(path)).map(Self)
    }

    #[staticmethod]
    fn preset(py: Python, name: &str) -> PyResult<Self> {
        detached(py, || melwright::PipelineSettings::preset(name)).map(Self)
    }

    #[staticmethod]
    fn presets() -> Vec<(&'static str, &'static str)> {
        melwright::PipelineSettings::presets().collect()
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    fn with_labels_from_file(&self, py: Python, path: PathBuf) -> PyResult<Self> {
        let mut settings = self.0.clone();
        detached(py, || settings.set_labels_from_file(path)).map(|()| Self(settings))
    }

    fn load_model(&self, py: Python, path: PathBuf) -> PyResult<Model> {
        detached(py, || self.0.load_model(path)).map(Model)
    }
}

/// The rate, the channels, and the one that is chosen.
pub type Pcm = (u32, usize, Option<usize>);

pub fn source((sample_rate, channels, chosen): Pcm) -> Source {
    let mixed = Source::new(sample_rate).channels(channels);
    chosen.map_or(mixed, |channel| mixed.only(channel))
}

/// A class with the calls that all jobs have, and then its own. `$keep` makes an answer that outlives the callback.
macro_rules! job {
    ($name:ident gives $answer:ty, by $keep:expr; $($own:tt)*) => {
        #[pyclass(frozen)]
        pub struct $name(Shared<melwright::$name>);

        #[pymethods]
        impl $name {
            #[new]
            fn new(py: Python, model: &Model, settings: &PipelineSettings, pcm: Pcm) -> PyResult<Self> {
                let job = detached(py, || melwright::$name::with_source(&model.0, &settings.0, source(pcm)));
                job.map(Shared::new).map(Self)
            }

            fn settings(&self, py: Python) -> PyResult<PipelineSettings> {
                self.0.with(py, |job| Ok(PipelineSettings(job.settings().clone())))
            }

            fn notes(&self, py: Python) -> PyResult<Vec<String>> {
                self.0.with(py, |job| Ok(job.notes().to_vec()))
            }

            fn push(&self, py: Python, chunk: Samples) -> PyResult<Vec<$answer>> {
                with_slice!(&chunk, |samples| self.0.with(py, |job| {
                    let mut answers = Vec::new();
                    job.push(samples, |answer| answers.push($keep(answer)))?;
                    answers.into_iter().collect()
                }))
            }

            fn finish(&self, py: Python) -> PyResult<Vec<$answer>> {
                self.0.with(py, |job| {
                    let mut answers = Vec::new();
                    job.finish(|answer| answers.push($keep(answer)))?;
                    answers.into_iter().collect()
                })
            }

            fn reset(&self, py: Python) -> PyResult<()> {
                self.0.with(py, |job| {
                    job.reset();
                    Ok(())
                })
            }

            fn set_cancellation(&self, py: Python, cancellation: &Cancellation) -> PyResult<()> {
                self.0.with(py, |job| {
                    job.set_cancellation(cancellation.0.clone());
                    Ok(())
                })
            }

            $($own)*
        }
    };
}

type Scored = (usize, String, f32);
type Predicted = (f64, f64, Array<f32>, Vec<Scored>, Option<Scored>, Tensor);
type Stretch = (f64, f64, Array<f32>);
type Event = (usize, String, f64, f64, f32);

fn predicted(window: &Prediction) -> melwright::Result<Predicted> {
    let scored = |score: Score| (score.index, score.label.to_owned(), score.score);
    let (top, detection) = (window.top().map(scored).collect(), window.detection().map(scored));
    Ok((window.start(), window.end(), Array::copy_of(window.scores())?, top, detection, tensor(window.tensor())?))
}

fn segment(segment: Segment) -> melwright::Result<Stretch> {
    Ok((segment.start(), segment.end(), Array::copy_of(segment.samples())?))
}

fn embedding(embedding: Embedding) -> melwright::Result<Stretch> {
    Ok((embedding.start(), embedding.end(), Array::copy_of(embedding.values())?))
}

fn event(event: &melwright::Event) -> Event {
    (event.index, event.label.to_string(), event.start, event.end, event.score)
}

job! {
    Pipeline gives Predicted, by predicted;

    fn events(&self, py: Python) -> PyResult<Vec<Event>> {
        self.0.with(py, |job| Ok(job.events().iter().map(event).collect()))
    }

    fn find_events(&self, py: Python, all: Samples) -> PyResult<Vec<Event>> {
        with_slice!(&all, |samples| self.0.with(py, |job| Ok(job.find_events(samples)?.iter().map(event).collect())))
    }
}

job! {
    Segmenter gives Stretch, by segment;

    fn is_speaking(&self, py: Python) -> PyResult<bool> {
        self.0.with(py, |job| Ok(job.is_speaking()))
    }
}

job! {
    Enhancer gives Array<f32>, by Array::copy_of;

    fn delay(&self, py: Python) -> PyResult<Option<usize>> {
        self.0.with(py, |job| Ok(job.delay()))
    }
}

job! {
    Embedder gives Stretch, by embedding;

    fn size(&self, py: Python) -> PyResult<usize> {
        self.0.with(py, |job| Ok(job.size()))
    }

    fn compute(&self, py: Python, all: Samples) -> PyResult<Stretch> {
        with_slice!(&all, |samples| self.0.with(py, |job| embedding(job.compute(samples)?)))
    }
}
