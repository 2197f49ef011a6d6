//! Features as the training code saved them.

use std::{fs::File, io::Read, path::Path};

use ndarray::{ArrayViewD, IxDyn, ShapeBuilder};
use ndarray_npy::npy::header::{Header, Layout};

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
        // The crate's own reader would allocate whatever the header claims, and abort if that is too much.
        let claimed = header.shape.iter().fold(1usize, |count, size| count.saturating_mul(*size));
        ensure!(claimed <= data.len(), "the .npy file is cut off");
        let descriptor = header.type_descriptor.as_string().map_or("", String::as_str);
        let (parts, part_bytes) = match descriptor.trim_start_matches(['<', '>', '=']) {
            "f4" => (1, 4),
            "f8" => (1, 8),
            "c8" => (2, 4),
            "c16" => (2, 8),
            _ => {
                return Err(unsupported!(
                    "the array's type is {}; save it as float32 or float64",
                    header.type_descriptor
                ));
            }
        };
        let count = claimed.saturating_mul(parts);
        ensure!(count.saturating_mul(part_bytes) <= data.len(), "the .npy file is cut off");
        ensure!(count * part_bytes == data.len(), "the .npy file is damaged: other bytes follow its array");
        let is_big_endian = descriptor.starts_with('>');
        let mut values = limits::collect(count, data.chunks_exact(part_bytes).map(|part| float(part, is_big_endian)))?;
        if header.layout == Layout::Fortran {
            values = row_major(&values, &header.shape, parts)?;
        }
        Self::new(&[&header.shape[..], &[parts]].concat(), values)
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
    pub(super) fn readings(&self, kind: FeatureKind) -> Result<Vec<Features>> {
        let (axes, kind) = match (&self.axes[..], kind) {
            ([axes @ .., 2], _) if kind == FeatureKind::Complex || axes.len() == 2 => (axes, FeatureKind::Complex),
            (axes @ ([] | [_]), FeatureKind::Samples) => (axes, kind),
            (axes, _) => (axes, FeatureKind::Real),
        };
        let (rows, columns) = (axes.first().copied().unwrap_or(1), axes.get(1).copied().unwrap_or(1));
        let count = self.values.len();
        let as_stored = limits::collect(count, self.values.iter().copied())?;
        let as_stored = Features::with_shape(Shape { kind, bins: columns }, as_stored);
        if kind == FeatureKind::Samples {
            return Ok(vec![as_stored]);
        }
        let parts = as_stored.values_per_frame() / columns;
        let transposed = (0..columns).flat_map(|column| (0..rows).map(move |row| (row * columns + column) * parts));
        let transposed = limits::collect(count, transposed.flat_map(|at| &self.values[at..at + parts]).copied())?;
        Ok(vec![as_stored, Features::with_shape(Shape { kind, bins: rows }, transposed)])
    }
}

/// A number of four bytes or of eight.
fn float(bytes: &[u8], is_big_endian: bool) -> f32 {
    let append = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
    let bits = if is_big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) };
    if bytes.len() == 4 { f32::from_bits(bits as u32) } else { f64::from_bits(bits) as f32 }
}

/// The values of an array in Fortran order, each of so many `parts`.
fn row_major(values: &[f32], shape: &[usize], parts: usize) -> Result<Vec<f32>> {
    let stored = ArrayViewD::from_shape(IxDyn(&[&[parts], shape].concat()).f(), values);
    let parts_last: Vec<_> = (1..=shape.len()).chain([0]).collect();
    let array = stored.map_err(|error| invalid!("the .npy file is damaged: {error}"))?.permuted_axes(parts_last);
    limits::collect(values.len(), array.iter().copied())
}
