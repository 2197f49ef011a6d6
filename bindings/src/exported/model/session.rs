//! Sessions by id, and their tensors for Kotlin.

use std::sync::{Arc, Mutex};

use melwright::{Cancellation, Model, Session};

use super::{TensorData, load::DATA_TYPES};
use crate::{
    kotlin::{
        handle::{Handle, exclusively, find},
        numbers::{int, ordinal},
    },
    logic::{Result, session::Tensor},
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

/// The cancellation holds for this run alone.
pub fn run_until(id: i64, cancellation: i64) -> Result<()> {
    with(id, |session| {
        session.set_cancellation(Cancellation::clone(&*find(cancellation)?));
        let outcome = session.run();
        session.set_cancellation(Cancellation::new());
        Ok(outcome?)
    })
}

impl TensorData {
    pub fn new(tensor: Tensor) -> Result<Self> {
        Ok(Self {
            data_type: ordinal(&DATA_TYPES, tensor.data_type)?,
            shape: tensor.shape.into_iter().map(int).collect::<Result<_>>()?,
            bytes: tensor.bytes,
        })
    }
}
