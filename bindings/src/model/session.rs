//! Tensors into and out of a session.

use std::sync::{Arc, Mutex};

use bytemuck::Pod;
use melwright::{DataType, Element, Model, Session, TensorView};
use num_complex::Complex32;

use super::{TensorData, load::DATA_TYPES};
use crate::{
    failure::{Failure, Result},
    handle::{Handle, exclusively, find},
    jni::{Array, Storage},
    numbers::{int, ordinal, sizes},
    scratch::with_buffers,
};

pub fn open(model: i64) -> Result<Arc<Handle>> {
    Ok(Handle::open(Mutex::new(find::<Model>(model)?.session())))
}

pub fn with<R>(id: i64, call: impl FnOnce(&mut Session) -> Result<R>) -> Result<R> {
    exclusively(id, call)
}

pub fn reset(id: i64) -> Result<()> {
    with(id, |session| {
        session.reset();
        Ok(())
    })
}

/// The type that Kotlin's values stand for: a `ByteArray`, say, serves both signed and unsigned inputs.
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

pub fn set_input(id: i64, name: &str, shape: &Array, values: &Array) -> Result<()> {
    with(id, |session| {
        with_buffers(|input, spare| {
            let (shape, bytes) = (&*sizes(shape.read(spare)?)?, values.read::<u8>(input)?);
            Ok(match meant_type(session, name, values.storage) {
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
        })
    })
}

impl TensorData {
    pub fn new(tensor: TensorView) -> Result<Self> {
        Ok(Self {
            data_type: ordinal(&DATA_TYPES, tensor.data_type())?,
            shape: tensor.shape().iter().copied().map(int).collect::<Result<_>>()?,
            bytes: tensor.as_bytes().to_vec(),
        })
    }
}

/// Returns the bytes that were written.
pub fn output_into(id: i64, name: &str, out: &Array) -> Result<usize> {
    with(id, |session| {
        let tensor = session.output(name)?;
        if out.storage == Storage::Floats && tensor.data_type() != DataType::Complex64 {
            tensor.values::<f32>()?;
        }
        let (bytes, room) = (tensor.as_bytes(), out.capacity::<u8>());
        if bytes.len() > room {
            let (shape, needed) = (tensor.shape(), bytes.len());
            let message =
                format!("`{name}` has the shape {shape:?} and takes {needed} bytes, but there is room for {room}");
            return Err(Failure::Invalid(message));
        }
        out.write(bytes).map(|()| bytes.len())
    })
}
