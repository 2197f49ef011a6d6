//! Tensors into and out of a session.

use bytemuck::Pod;
use melwright::{DataType, Element, Session, TensorView};
use num_complex::Complex32;

use super::{Failure, Result, Storage};

/// A tensor that outlives its run.
pub struct Tensor {
    pub data_type: DataType,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

impl From<TensorView<'_>> for Tensor {
    fn from(view: TensorView) -> Self {
        Self { data_type: view.data_type(), shape: view.shape().to_vec(), bytes: view.as_bytes().to_vec() }
    }
}

/// The type that a caller's values stand for: an array of bytes, say, serves both signed and unsigned inputs.
fn meant_type(session: &Session, name: &str, storage: Storage) -> DataType {
    let same = |known: &str| known.strip_suffix(":0").unwrap_or(known) == name.strip_suffix(":0").unwrap_or(name);
    let wanted = session.model().inputs().iter().find(|input| same(&input.name)).map(|input| input.data_type);
    match (storage, wanted) {
        (Storage::Direct, Some(wanted)) => wanted,
        (Storage::Floats, Some(DataType::Complex64)) => DataType::Complex64,
        (Storage::Bytes, Some(DataType::U8)) => DataType::U8,
        (Storage::Floats, _) => DataType::F32,
        (Storage::Bytes | Storage::Direct, _) => DataType::I8,
        (Storage::Shorts, _) => DataType::I16,
        (Storage::Ints, _) => DataType::I32,
        (Storage::Longs, _) => DataType::I64,
        (Storage::Doubles, _) => DataType::F64,
        (Storage::Booleans, _) => DataType::Bool,
    }
}

fn cast<T: Element + Pod>(bytes: &[u8]) -> Result<&[T]> {
    bytemuck::try_cast_slice(bytes)
        .map_err(|_| Failure::Invalid(format!("{} bytes are no whole values of {}", bytes.len(), T::DATA_TYPE)))
}

/// `bytes` are aligned for their type.
pub fn set_input(session: &mut Session, name: &str, shape: &[usize], storage: Storage, bytes: &[u8]) -> Result<()> {
    Ok(match meant_type(session, name, storage) {
        DataType::F32 => session.set_input(name, shape, cast::<f32>(bytes)?),
        DataType::F64 => session.set_input(name, shape, cast::<f64>(bytes)?),
        DataType::U8 => session.set_input(name, shape, bytes),
        DataType::I16 => session.set_input(name, shape, cast::<i16>(bytes)?),
        DataType::I32 => session.set_input(name, shape, cast::<i32>(bytes)?),
        DataType::I64 => session.set_input(name, shape, cast::<i64>(bytes)?),
        DataType::Complex64 => session.set_input(name, shape, cast::<Complex32>(bytes)?),
        DataType::Bool => session.set_input(name, shape, &Vec::from_iter(bytes.iter().map(|byte| *byte != 0))),
        _ => session.set_input(name, shape, cast::<i8>(bytes)?),
    }?)
}

/// The bytes of an output, if they suit this storage and its `room` in bytes.
pub fn output_for<'a>(session: &'a Session, name: &str, storage: Storage, room: usize) -> Result<&'a [u8]> {
    let tensor = session.output(name)?;
    if storage == Storage::Floats && tensor.data_type() != DataType::Complex64 {
        tensor.values::<f32>()?;
    }
    let (shape, needed) = (tensor.shape(), tensor.as_bytes().len());
    if needed > room {
        let message =
            format!("`{name}` has the shape {shape:?} and takes {needed} bytes, but there is room for {room}");
        return Err(Failure::Invalid(message));
    }
    Ok(tensor.as_bytes())
}
