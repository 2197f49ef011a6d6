//! Sessions by id, and their tensors for Kotlin.

use std::sync::{Arc, Mutex};

use melwright::{Cancellation, Model, Session};

use super::{RunWatcher, TensorData, load::DATA_TYPES};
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

/// The cancellation and the watcher hold for this run alone.
pub fn run_until(id: i64, cancellation: i64, watcher: Option<Arc<dyn RunWatcher>>) -> Result<()> {
    with(id, |session| {
        session.set_cancellation(Cancellation::clone(&*find(cancellation)?));
        if let Some(watcher) = watcher {
            // A call to Kotlin costs more than most nodes.
            let mut told = None;
            session.on_progress(move |share| {
                let percent = Some((share * 100.0) as u8);
                if percent > told {
                    told = percent;
                    watcher.reach(share as f32);
                }
            });
        }
        let outcome = session.run();
        session.set_cancellation(Cancellation::new());
        session.on_progress(|_| {});
        Ok(outcome?)
    })
}

pub fn carry(id: i64, outputs: &[String], inputs: &[String]) -> Result<()> {
    let pairs: Vec<_> = outputs.iter().zip(inputs).map(|(output, input)| (output.as_str(), input.as_str())).collect();
    with(id, |session| Ok(session.carry(&pairs)?))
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
