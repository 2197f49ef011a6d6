//! What crosses between the languages: errors, samples and tensors.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Mutex, PoisonError},
};

use melwright::{ErrorKind, TensorView};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::{import_exception, prelude::*};

import_exception!(melwright._errors, Error);
import_exception!(melwright._errors, CancelledError);
import_exception!(melwright._errors, InvalidError);
import_exception!(melwright._errors, IoError);
import_exception!(melwright._errors, LimitError);
import_exception!(melwright._errors, UnsupportedError);

/// Runs `work` without the GIL. A panic becomes an ordinary exception.
pub fn detached<T: Send>(py: Python, work: impl FnOnce() -> melwright::Result<T> + Send) -> PyResult<T> {
    match py.detach(|| catch_unwind(AssertUnwindSafe(work))) {
        Ok(outcome) => outcome.map_err(exception),
        Err(_) => Err(Error::new_err("melwright has a fault; standard error says where")),
    }
}

pub fn exception(error: melwright::Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Invalid => InvalidError::new_err(message),
        ErrorKind::Unsupported => UnsupportedError::new_err(message),
        ErrorKind::Limit => LimitError::new_err(message),
        ErrorKind::Io => IoError::new_err(message),
        ErrorKind::Cancelled => CancelledError::new_err(message),
        _ => Error::new_err(message),
    }
}

/// Something with state, which Python's threads use one at a time.
pub struct Shared<T>(Mutex<T>);

impl<T: Send> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// It waits for the lock without the GIL, which the lock's holder may need.
    pub fn with<R: Send>(&self, py: Python, work: impl FnOnce(&mut T) -> melwright::Result<R> + Send) -> PyResult<R> {
        detached(py, || work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

/// Contiguous samples, borrowed from NumPy.
#[derive(FromPyObject)]
pub enum Samples<'py> {
    Floats(PyReadonlyArray1<'py, f32>),
    Integers(PyReadonlyArray1<'py, i16>),
}

/// Evaluates `$body` with `$slice` as the samples, of whichever type they are.
macro_rules! with_slice {
    ($samples:expr, |$slice:ident| $body:expr) => {
        match $samples {
            $crate::edge::Samples::Floats(array) => {
                let $slice = array.as_slice()?;
                $body
            }
            $crate::edge::Samples::Integers(array) => {
                let $slice = array.as_slice()?;
                $body
            }
        }
    };
}

pub(crate) use with_slice;

/// It becomes an array without a copy.
pub struct Array<T>(pub Vec<T>);

impl<'py, T: numpy::Element> IntoPyObject<'py> for Array<T> {
    type Target = PyArray1<T>;
    type Output = Bound<'py, PyArray1<T>>;
    type Error = std::convert::Infallible;

    fn into_pyobject(self, py: Python<'py>) -> Result<Self::Output, Self::Error> {
        Ok(PyArray1::from_vec(py, self.0))
    }
}

impl<T: Copy> Array<T> {
    /// An error in place of an abort, where memory is short.
    pub fn copy_of(values: &[T]) -> melwright::Result<Self> {
        let mut array = Self(Vec::new());
        array.extend(values).map(|()| array)
    }

    pub fn extend(&mut self, values: &[T]) -> melwright::Result<()> {
        self.0.try_reserve(values.len()).map_err(std::io::Error::from)?;
        self.0.extend_from_slice(values);
        Ok(())
    }
}

/// The name of its type, its shape and its bytes.
pub type Tensor = (String, Vec<usize>, Array<u8>);

pub fn tensor(view: TensorView) -> melwright::Result<Tensor> {
    Ok((view.data_type().to_string(), view.shape().to_vec(), Array::copy_of(view.as_bytes())?))
}
