//! The switch that stops long work.

use std::sync::Arc;

#[cfg(feature = "executor")]
use melwright::Cancellation;

#[cfg(feature = "executor")]
use crate::kotlin::handle::find;
use crate::{kotlin::handle::Handle, logic::Result};

#[uniffi::export]
fn open_cancellation() -> Result<Arc<Handle>> {
    needs!("executor", (), Ok(Handle::open(Cancellation::new())))
}

#[uniffi::export]
fn cancel_work(id: i64) -> Result<()> {
    needs!("executor", (id), find::<Cancellation>(id).map(|cancellation| cancellation.cancel()))
}
