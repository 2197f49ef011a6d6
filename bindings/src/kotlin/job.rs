//! Jobs by id. All kinds are kept as one type, so that the calls which they share exist once.

use std::{
    any::Any,
    sync::{Arc, Mutex},
};

use super::handle::{Handle, exclusively};
use crate::logic::{Result, jobs::Job};

pub fn open(job: impl Job) -> Arc<Handle> {
    Handle::open(Mutex::new(Box::new(job) as Box<dyn Job>))
}

pub fn with_any<R>(id: i64, call: impl FnOnce(&mut dyn Job) -> Result<R>) -> Result<R> {
    exclusively(id, |job: &mut Box<dyn Job>| call(&mut **job))
}

pub fn with<J: Job, R>(id: i64, call: impl FnOnce(&mut J) -> Result<R>) -> Result<R> {
    with_any(id, |job| call((job as &mut dyn Any).downcast_mut().expect("each Kotlin class calls its own kind of job")))
}
