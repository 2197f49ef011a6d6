//! Tensors in files: `.npy` arrays, recordings, and any file as the bytes of a string.

use std::{
    fs,
    hint::black_box,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use melwright::{Audio, DataType, Element, Session, TensorInfo, TensorView};
use ndarray::{ArrayD, ArrayViewD};
use ndarray_npy::{
    ReadNpyError, ReadNpyExt, ReadableElement, ViewElement, ViewNpyError, ViewNpyExt, WriteNpyExt, npy::header::Header,
};
use num_complex::Complex32;

use crate::memory;

use super::Recordings;

/// `NAME=FILE` on the command line.
#[derive(Clone)]
pub struct Binding {
    pub name: String,
    pub file: PathBuf,
}

pub fn binding(text: &str) -> Result<Binding> {
    let (name, file) = text
        .split_once('=')
        .filter(|(name, file)| !name.is_empty() && !file.is_empty())
        .context("write it as NAME=FILE")?;
    Ok(Binding { name: name.into(), file: file.into() })
}

/// Runs `$body` with `$element` as the Rust type of a tensor, or `$string` for a string.
macro_rules! with_element {
    ($data_type:expr, $element:ident => $body:expr, $string:expr) => {
        with_element!($data_type, $element => $body, $string; F32 f32, F64 f64, I8 i8, U8 u8, I16 i16, I32 i32, I64 i64,
            Bool bool, Complex64 Complex32)
    };
    ($data_type:expr, $element:ident => $body:expr, $string:expr; $($tag:ident $rust:ty),*) => {
        match $data_type {
            $(DataType::$tag => {
                type $element = $rust;
                $body
            })*
            _ => $string,
        }
    };
}

/// Sets an input from a file, and returns whether that was a recording.
pub fn feed(session: &mut Session, input: &TensorInfo, file: &Path, recordings: &Recordings) -> Result<bool> {
    let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let is_array = bytes.starts_with(b"\x93NUMPY");
    if !is_array && input.data_type != DataType::String {
        let neither =
            || format!("{} is no .npy file and no recording, which this input needs: {input}", file.display());
        let audio = Audio::from_bytes(&bytes).with_context(neither)?;
        return recordings.feed(session, &input.name, audio, file).map(|()| true);
    }
    let fed = with_element!(
        input.data_type,
        T => feed_array::<T>(session, input, &bytes),
        if is_array { bail!("`{}` takes a string, such as a WAV file, but {} is an array", input.name, file.display()) } else { Ok(session.set_input_bytes(&input.name, &bytes)?) }
    );
    fed.with_context(|| file.display().to_string()).map(|()| false)
}

fn feed_array<T: Element + ReadableElement + ViewElement>(
    session: &mut Session,
    input: &TensorInfo,
    bytes: &[u8],
) -> Result<()> {
    let mut set = |array: ArrayViewD<T>| match array.as_slice() {
        Some(values) => Ok(session.set_input(&input.name, array.shape(), values)?),
        None => Ok(session.set_input(&input.name, array.shape(), &memory::collect(array.iter().copied())?)?),
    };
    // A view checks the header's shape against the file's length, which reading does only after it has allocated.
    match ArrayViewD::<T>::view_npy(bytes) {
        Ok(array) => return set(array),
        Err(error @ (ViewNpyError::MissingBytes(_) | ViewNpyError::LengthOverflow)) => {
            bail!("the array is cut short: {error}")
        }
        Err(_) => {}
    }
    // Another byte order needs a copy, and the reader aborts if that does not fit. Its header has not been checked.
    let mut data = bytes;
    let count = Header::from_reader(&mut data)?.shape.iter().fold(1, |count: usize, size| count.saturating_mul(*size));
    ensure!(count <= data.len(), "the array is cut short");
    memory::reserve(black_box(&mut Vec::<T>::new()), count)?;
    let array = match ArrayD::<T>::read_npy(bytes) {
        Err(ReadNpyError::WrongDescriptor(found)) => {
            bail!(
                "`{}` takes {1}, but the array holds {found}; save it with `.astype(\"{1}\")`",
                input.name,
                input.data_type
            )
        }
        array => array?,
    };
    set(array.view())
}

pub fn write(tensor: TensorView, to: &mut impl Write) -> Result<()> {
    with_element!(tensor.data_type(), T => tensor.to_ndarray::<T>()?.write_npy(to)?, to.write_all(tensor.as_bytes())?);
    Ok(())
}

/// The values as text, with the middle of a long tensor left out.
pub fn show(tensor: TensorView) -> Result<String> {
    Ok(
        with_element!(tensor.data_type(), T => tensor.to_ndarray::<T>()?.to_string(), format!("{} bytes", tensor.as_bytes().len())),
    )
}
