//! Audio files.

use std::path::PathBuf;

use melwright::Audio;
use numpy::PyReadonlyArray1;
use pyo3::{prelude::*, pybacked::PyBackedBytes};

use crate::edge::{Array, Shared, detached};

#[derive(FromPyObject)]
pub enum File {
    Contents(PyBackedBytes),
    Path(PathBuf),
}

#[pyfunction]
pub fn decode(py: Python, file: File) -> PyResult<(u32, Vec<String>, Array<f32>)> {
    let audio = detached(py, || match file {
        File::Contents(bytes) => Audio::from_bytes(&bytes),
        File::Path(path) => Audio::open(path),
    })?;
    Ok((audio.sample_rate(), audio.notes().to_vec(), Array(audio.into_samples())))
}

pub fn audio_of(samples: &[f32], sample_rate: u32) -> melwright::Result<Audio> {
    Ok(Audio::new(Array::copy_of(samples)?.0, sample_rate))
}

#[pyfunction]
pub fn resample(py: Python, samples: PyReadonlyArray1<f32>, from: u32, to: u32) -> PyResult<Array<f32>> {
    let samples = samples.as_slice()?;
    detached(py, || Ok(Array(audio_of(samples, from)?.resampled(to)?.into_samples())))
}

#[pyfunction]
pub fn wav_bytes(py: Python, samples: PyReadonlyArray1<f32>, sample_rate: u32) -> PyResult<Vec<u8>> {
    let samples = samples.as_slice()?;
    detached(py, || audio_of(samples, sample_rate)?.to_wav_bytes())
}

#[pyfunction]
pub fn audio_extensions() -> Vec<&'static str> {
    melwright_command::AUDIO_EXTENSIONS.to_vec()
}

#[pyclass(frozen)]
pub struct AudioReader(Shared<melwright::AudioReader>);

#[pymethods]
impl AudioReader {
    #[new]
    fn new(py: Python, path: PathBuf) -> PyResult<Self> {
        detached(py, || melwright::AudioReader::open(path)).map(Shared::new).map(Self)
    }

    fn sample_rate(&self, py: Python) -> PyResult<u32> {
        self.0.with(py, |reader| Ok(reader.sample_rate()))
    }

    fn notes(&self, py: Python) -> PyResult<Vec<String>> {
        self.0.with(py, |reader| Ok(reader.notes().to_vec()))
    }

    fn next_chunk(&self, py: Python) -> PyResult<Option<Array<f32>>> {
        self.0.with(py, |reader| reader.next_chunk()?.map(Array::copy_of).transpose())
    }
}
