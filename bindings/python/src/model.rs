//! Models and their sessions.

use std::path::PathBuf;

use melwright::TensorInfo;
use numpy::{Complex32, PyReadonlyArray1};
use pyo3::{prelude::*, pybacked::PyBackedBytes};

use crate::edge::{InvalidError, Shared, Tensor, detached, tensor};

#[pyclass(frozen)]
#[derive(Default)]
pub struct Cancellation(pub melwright::Cancellation);

#[pymethods]
impl Cancellation {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn cancel(&self) {
        self.0.cancel();
    }

    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }

    fn reset(&self) {
        self.0.reset();
    }
}

/// Python's `ModelOptions`.
#[derive(FromPyObject)]
struct GivenOptions {
    inputs: Vec<String>,
    outputs: Vec<String>,
    signature: Option<String>,
    fuse: bool,
    threads: usize,
    keep_mapped: bool,
    memory_limit: usize,
    loop_limit: u64,
}

#[pyclass(frozen)]
pub struct ModelOptions(pub melwright::ModelOptions);

#[pymethods]
impl ModelOptions {
    #[new]
    fn new(given: GivenOptions) -> Self {
        let named = melwright::ModelOptions::new().inputs(given.inputs).outputs(given.outputs);
        let named = given.signature.into_iter().fold(named, melwright::ModelOptions::signature);
        let tuned = named.fuse(given.fuse).threads(given.threads).keep_mapped(given.keep_mapped);
        Self(tuned.memory_limit(given.memory_limit).loop_limit(given.loop_limit))
    }

    fn load_file(&self, py: Python, path: PathBuf) -> PyResult<Model> {
        detached(py, || self.0.load_file(path)).map(Model)
    }

    fn load_bytes(&self, py: Python, bytes: &[u8]) -> PyResult<Model> {
        detached(py, || self.0.load_bytes(bytes)).map(Model)
    }
}

/// The fields of Python's `TensorInfo`, in order.
type Described = (String, String, Option<Vec<Option<usize>>>, Option<(f32, i32)>);

fn described(info: &TensorInfo) -> Described {
    let quantization = info.quantization.map(|given| (given.scale, given.zero_point));
    (info.name.clone(), info.data_type.to_string(), info.shape.clone(), quantization)
}

#[pyclass(frozen)]
pub struct Model(pub melwright::Model);

#[pymethods]
impl Model {
    fn inputs(&self) -> Vec<Described> {
        self.0.inputs().iter().map(described).collect()
    }

    fn outputs(&self) -> Vec<Described> {
        self.0.outputs().iter().map(described).collect()
    }

    fn labels(&self) -> Option<&[String]> {
        self.0.labels()
    }

    fn sample_rate(&self) -> Option<u32> {
        self.0.sample_rate()
    }

    fn session(&self, py: Python) -> PyResult<Session> {
        detached(py, || Ok(Session(Shared::new(self.0.session()))))
    }
}

#[pyclass(frozen)]
pub struct Session(Shared<melwright::Session>);

#[pymethods]
impl Session {
    /// `values` is bytes, or a contiguous array of one axis.
    fn set_input(&self, py: Python, name: &str, shape: Vec<usize>, values: &Bound<PyAny>) -> PyResult<()> {
        macro_rules! try_types {
            ($($type:ty),*) => {$(
                if let Ok(array) = values.extract::<PyReadonlyArray1<$type>>() {
                    let values = array.as_slice()?;
                    return self.0.with(py, |session| session.set_input(name, &shape, values));
                }
            )*};
        }
        try_types!(f32, i64, i32, i16, i8, u8, bool, f64, Complex32);
        let bytes = values.extract::<PyBackedBytes>();
        let bytes = bytes.map_err(|_| InvalidError::new_err(format!("no tensor has the type given for `{name}`")))?;
        self.0.with(py, |session| session.set_input_bytes(name, &bytes))
    }

    fn run(&self, py: Python) -> PyResult<Vec<Tensor>> {
        self.0.with(py, |session| {
            session.run()?;
            session.model().outputs().iter().map(|output| tensor(session.output(&output.name)?)).collect()
        })
    }

    fn reset(&self, py: Python) -> PyResult<()> {
        self.0.with(py, |session| {
            session.reset();
            Ok(())
        })
    }

    fn set_cancellation(&self, py: Python, cancellation: &Cancellation) -> PyResult<()> {
        self.0.with(py, |session| {
            session.set_cancellation(cancellation.0.clone());
            Ok(())
        })
    }
}
