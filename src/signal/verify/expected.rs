//! Features as the training code saved them.

use std::{fs::File, io::Read, path::Path};

use ndarray_npy::{ReadNpyExt, ReadableElement, npy::header::Header};
use num_complex::{Complex32, Complex64};

use crate::{
    error::{Result, ensure, invalid, unsupported},
    limits,
    signal::{
        dsp::{FeatureKind, Shape},
        spectrogram::Features,
    },
};

/// A reference from the training code: `[frames, bins]` or `[bins, frames]`, with or without axes of size 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Expected {
    /// Without axes of size 1. Complex values have a last axis of 2.
    axes: Vec<usize>,
    values: Vec<f32>,
}

impl Expected {
    /// Row-major values of this shape. Complex ones have a last axis of 2, for the real and the imaginary part.
    pub fn new(shape: &[usize], values: Vec<f32>) -> Result<Self> {
        let count = shape.iter().try_fold(1usize, |count, size| count.checked_mul(*size));
        ensure!(count == Some(values.len()), "the shape {shape:?} does not have {} values", values.len());
        ensure!(!values.is_empty(), "the expected features are empty");
        let axes: Vec<_> = shape.iter().copied().filter(|size| *size != 1).collect();
        ensure!(
            matches!(axes[..], [] | [_] | [_, _] | [_, _, 2]),
            "the shape {shape:?} holds more than one clip; save one"
        );
        Ok(Self { axes, values })
    }

    /// The content of a `.npy` file of floats or complex numbers, in C or Fortran order.
    pub fn from_npy(bytes: &[u8]) -> Result<Self> {
        ensure!(
            !bytes.starts_with(b"PK"),
            "this is an archive, as from np.savez or torch.save; write one array with np.save"
        );
        let mut data = bytes;
        let header = Header::from_reader(&mut data).map_err(|error| invalid!("not a .npy file: {error}"))?;
        // The reader would allocate whatever the header claims.
        let claimed = header.shape.iter().fold(1usize, |count, size| count.saturating_mul(*size));
        ensure!(claimed <= data.len(), "the .npy file is cut off");
        let descriptor = header.type_descriptor.as_string().map_or("", String::as_str);
        match descriptor.trim_start_matches(['<', '>', '=']) {
            "f4" => read(bytes, |value: f32| [value]),
            "f8" => read(bytes, |value: f64| [value as f32]),
            "c8" => read(bytes, |value: Complex32| [value.re, value.im]),
            "c16" => read(bytes, |value: Complex64| [value.re as f32, value.im as f32]),
            _ => Err(unsupported!("the array's type is {}; save it as float32 or float64", header.type_descriptor)),
        }
    }

    /// As [`from_npy`](Self::from_npy), from a file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let read = || {
            let mut bytes = Vec::new();
            File::open(&path)?.take(limits::VALUES as u64 + 1).read_to_end(&mut bytes)?;
            limits::check("the size of the file in bytes", bytes.len(), limits::VALUES)?;
            Self::from_npy(&bytes)
        };
        read().map_err(|error| error.within(path.as_ref().display()))
    }

    /// Each way to read the values as features of this kind.
    pub(super) fn readings(&self, kind: FeatureKind) -> Vec<Features> {
        let (axes, kind) = match (&self.axes[..], kind) {
            ([axes @ .., 2], _) if kind == FeatureKind::Complex || axes.len() == 2 => (axes, FeatureKind::Complex),
            (axes @ ([] | [_]), FeatureKind::Samples) => (axes, kind),
            (axes, _) => (axes, FeatureKind::Real),
        };
        let (rows, columns) = (axes.first().copied().unwrap_or(1), axes.get(1).copied().unwrap_or(1));
        let as_stored = Features::with_shape(Shape { kind, bins: columns }, self.values.clone());
        if kind == FeatureKind::Samples {
            return vec![as_stored];
        }
        let parts = as_stored.values_per_frame() / columns;
        let transposed = (0..columns).flat_map(|column| (0..rows).map(move |row| (row * columns + column) * parts));
        let transposed = transposed.flat_map(|at| &self.values[at..at + parts]).copied().collect();
        vec![as_stored, Features::with_shape(Shape { kind, bins: rows }, transposed)]
    }
}

fn read<T: ReadableElement + Copy, const PARTS: usize>(
    bytes: &[u8],
    parts: impl Fn(T) -> [f32; PARTS],
) -> Result<Expected> {
    let array = ndarray::ArrayD::<T>::read_npy(bytes).map_err(|error| invalid!("the .npy file is damaged: {error}"))?;
    let shape: Vec<_> = array.shape().iter().copied().chain([PARTS]).collect();
    Expected::new(&shape, array.iter().flat_map(|value| parts(*value)).collect())
}
