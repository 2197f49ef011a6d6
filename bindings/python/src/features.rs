//! Recipes, spectrograms and their streams. Features go to arrays that Python has made.

use std::path::PathBuf;

use melwright::{Expected, FeatureKind, Verification};
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::{
    audio::audio_of,
    edge::{Array, Samples, Shared, detached, exception, with_slice},
};

#[pyclass(frozen)]
pub struct Recipe(melwright::Recipe);

#[pymethods]
impl Recipe {
    #[staticmethod]
    fn from_json(py: Python, text: &str) -> PyResult<Self> {
        detached(py, || melwright::Recipe::from_json(text)).map(Self)
    }

    #[staticmethod]
    fn from_file(py: Python, path: PathBuf) -> PyResult<Self> {
        detached(py, || melwright::Recipe::from_file(path)).map(Self)
    }

    #[staticmethod]
    fn preset(py: Python, name: &str) -> PyResult<Self> {
        detached(py, || melwright::Recipe::preset(name)).map(Self)
    }

    #[staticmethod]
    fn presets() -> Vec<(&'static str, &'static str)> {
        melwright::Recipe::presets().collect()
    }

    fn sample_rate(&self) -> u32 {
        self.0.sample_rate()
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }
}

#[pyclass(frozen)]
pub struct Spectrogram(melwright::Spectrogram);

#[pymethods]
impl Spectrogram {
    #[new]
    fn new(py: Python, recipe: &Recipe, source_rate: u32) -> PyResult<Self> {
        detached(py, || melwright::Spectrogram::with_source_rate(&recipe.0, source_rate)).map(Self)
    }

    fn kind(&self) -> &'static str {
        match self.0.kind() {
            FeatureKind::Complex => "complex",
            FeatureKind::Samples => "samples",
            _ => "real",
        }
    }

    fn bins(&self) -> usize {
        self.0.bins()
    }

    fn frame_rate(&self) -> f64 {
        self.0.frame_rate()
    }

    fn frames_for(&self, samples: usize) -> PyResult<usize> {
        self.0.frames_for(samples).map_err(exception)
    }

    fn samples_for(&self, frames: usize) -> Option<usize> {
        self.0.samples_for(frames)
    }

    fn frame_time(&self, frame: usize) -> Option<f64> {
        self.0.frame_time(frame)
    }

    fn bin_frequencies(&self) -> Option<Array<f32>> {
        self.0.bin_frequencies().map(Array)
    }

    /// Both arrays hold so many `clips` of one length, one after another.
    fn compute_into(&self, py: Python, clips: usize, all: Samples, mut out: PyReadwriteArray1<f32>) -> PyResult<()> {
        let out = out.as_slice_mut()?;
        with_slice!(&all, |samples| detached(py, || {
            (0..clips).try_for_each(|clip| {
                let (taken, given) = (samples.len() / clips, out.len() / clips);
                self.0.compute_into(&samples[clip * taken..][..taken], &mut out[clip * given..][..given]).map(drop)
            })
        }))
    }

    fn stream(&self, py: Python) -> PyResult<SpectrogramStream> {
        detached(py, || self.0.stream()).map(Shared::new).map(SpectrogramStream)
    }

    /// A PNG file with a pixel for each value. `values` has at least one frame.
    fn picture(&self, py: Python, values: PyReadonlyArray1<f32>) -> PyResult<Vec<u8>> {
        let (values, bins) = (values.as_slice()?, self.0.bins());
        detached(py, || {
            let mut pixels = vec![0; values.len() / self.0.values_per_frame() * bins];
            let frames = self.0.paint(values, self.0.palette_for(values)?, &mut pixels)?;
            let bytes: Vec<u8> = pixels.iter().flat_map(|argb| argb.rotate_left(8).to_be_bytes()).collect();
            let mut file = Vec::new();
            let mut encoder = png::Encoder::new(&mut file, frames as u32, bins as u32);
            encoder.set_color(png::ColorType::Rgba);
            let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&bytes));
            written.map_err(std::io::Error::other)?;
            Ok(file)
        })
    }
}

#[pyclass(frozen)]
pub struct SpectrogramStream(Shared<melwright::SpectrogramStream>);

fn zeros(frames: usize, stream: &melwright::SpectrogramStream) -> melwright::Result<Vec<f32>> {
    let (mut values, count) = (Vec::new(), frames.saturating_mul(stream.values_per_frame()));
    values.try_reserve_exact(count).map_err(std::io::Error::from)?;
    values.resize(count, 0.0);
    Ok(values)
}

#[pymethods]
impl SpectrogramStream {
    fn push(&self, py: Python, chunk: Samples) -> PyResult<Array<f32>> {
        with_slice!(&chunk, |samples| self.0.with(py, |stream| {
            let mut out = zeros(stream.frames_for_push(samples.len()), stream)?;
            stream.push(samples, &mut out).map(|_| Array(out))
        }))
    }

    fn finish(&self, py: Python) -> PyResult<Array<f32>> {
        self.0.with(py, |stream| {
            let mut out = zeros(stream.frames_for_finish()?, stream)?;
            stream.finish(&mut out).map(|_| Array(out))
        })
    }

    fn reset(&self, py: Python) -> PyResult<()> {
        self.0.with(py, |stream| {
            stream.reset();
            Ok(())
        })
    }

    fn delay(&self, py: Python) -> PyResult<Option<usize>> {
        self.0.with(py, |stream| Ok(stream.delay()))
    }
}

/// The fields of Python's `Verification`, in order.
type Verdict = (bool, f32, Vec<String>, Vec<String>, Option<Recipe>, String);

#[pyfunction]
pub fn verify(
    py: Python,
    recipe: &Recipe,
    samples: PyReadonlyArray1<f32>,
    sample_rate: u32,
    values: PyReadonlyArray1<f32>,
    shape: Vec<usize>,
) -> PyResult<Verdict> {
    let (samples, values) = (samples.as_slice()?, values.as_slice()?);
    detached(py, || {
        let expected = Expected::new(&shape, Array::copy_of(values)?.0)?;
        let found = Verification::run(&recipe.0, &audio_of(samples, sample_rate)?, &expected)?;
        let (causes, observations) = (found.causes().to_vec(), found.observations().to_vec());
        let mended = found.mended_recipe().cloned().map(Recipe);
        Ok((found.agrees(), found.worst_error(), causes, observations, mended, found.to_string()))
    })
}
