//! Speech to text.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use melwright::{Segmenter, TimedText, TranscriberSettings};
use pyo3::prelude::*;

use crate::{
    edge::{Samples, Shared, detached, with_slice},
    jobs::{Pcm, PipelineSettings, source},
    model::{Cancellation, Model, ModelOptions},
};

#[pyclass(frozen)]
pub struct SpeechModel(melwright::SpeechModel);

#[pymethods]
impl SpeechModel {
    #[new]
    fn new(py: Python, path: PathBuf, variant: Option<&str>, options: &ModelOptions) -> PyResult<Self> {
        detached(py, || melwright::SpeechModel::load(path, variant, &options.0)).map(Self)
    }

    fn sample_rate(&self) -> u32 {
        self.0.sample_rate()
    }

    fn languages(&self) -> Vec<&str> {
        self.0.languages()
    }
}

/// Python's `TranscriberSettings`.
#[derive(FromPyObject)]
struct Settings {
    language: Option<String>,
    translate: bool,
    timestamps: bool,
    suppress_tokens: Vec<u32>,
    join_utterances: bool,
}

/// The fields of Python's `TimedText`, in order.
type Line = (f64, f64, String, Vec<(f64, f64, String)>, Option<String>, Vec<u32>);

fn fields(line: TimedText) -> Line {
    let words = line.words.into_iter().map(|word| (word.start, word.end, word.text)).collect();
    (line.start, line.end, line.text, words, line.language, line.tokens)
}

#[pyclass(frozen)]
pub struct Transcriber {
    job: Shared<melwright::Transcriber>,
    /// The bits of the seconds that are done. Python asks between its pushes, so no callback needs the GIL.
    done: Arc<AtomicU64>,
}

#[pymethods]
impl Transcriber {
    #[new]
    fn new(
        py: Python,
        model: &SpeechModel,
        given: Settings,
        pcm: Pcm,
        segmenter: Option<(PyRef<Model>, PyRef<PipelineSettings>)>,
    ) -> PyResult<Self> {
        let mut settings = TranscriberSettings::default();
        settings.language = given.language;
        settings.translate = given.translate;
        settings.timestamps = given.timestamps;
        settings.suppress_tokens = given.suppress_tokens;
        settings.join_utterances = given.join_utterances;
        let (model, segmenter) = (&model.0, segmenter.as_ref().map(|(model, settings)| (&model.0, &settings.0)));
        let mut job = detached(py, || {
            let job = melwright::Transcriber::with_source(model, &settings, source(pcm))?;
            let Some((model, settings)) = segmenter else { return Ok(job) };
            let segmenter = Segmenter::new(model, settings, job.source_rate())?;
            job.with_segmenter(segmenter)
        })?;
        let done = Arc::new(AtomicU64::new(0));
        let reported = done.clone();
        job.on_progress(move |seconds| reported.store(seconds.to_bits(), Relaxed));
        Ok(Self { job: Shared::new(job), done })
    }

    fn notes(&self, py: Python) -> PyResult<Vec<String>> {
        self.job.with(py, |job| Ok(job.notes().to_vec()))
    }

    /// The seconds that are done, if they have grown since it was last asked.
    fn take_progress(&self) -> Option<f64> {
        Some(f64::from_bits(self.done.swap(0, Relaxed))).filter(|seconds| *seconds > 0.0)
    }

    fn push(&self, py: Python, chunk: Samples) -> PyResult<Vec<Line>> {
        let mut lines = Vec::new();
        with_slice!(&chunk, |samples| self.job.with(py, |job| job.push(samples, |line| lines.push(fields(line)))))?;
        Ok(lines)
    }

    fn finish(&self, py: Python) -> PyResult<Vec<Line>> {
        let mut lines = Vec::new();
        self.job.with(py, |job| job.finish(|line| lines.push(fields(line))))?;
        Ok(lines)
    }

    fn reset(&self, py: Python) -> PyResult<()> {
        self.job.with(py, |job| {
            job.reset();
            Ok(())
        })
    }

    fn set_cancellation(&self, py: Python, cancellation: &Cancellation) -> PyResult<()> {
        self.job.with(py, |job| {
            job.set_cancellation(cancellation.0.clone());
            Ok(())
        })
    }
}
