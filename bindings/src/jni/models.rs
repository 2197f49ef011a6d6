//! Tensors through Kotlin's arrays.

use melwright::Session;

use super::{array::Array, scratch::with_buffers};
use crate::{
    kotlin::{handle::exclusively, numbers::sizes},
    logic::{Result, session},
};

pub fn set_input(id: i64, name: &str, shape: &Array, values: &Array) -> Result<usize> {
    exclusively(id, |session| {
        with_buffers(|input, spare| {
            session::set_input(session, name, &sizes(shape.read(spare)?)?, values.storage, values.read(input)?)?;
            Ok(0)
        })
    })
}

pub fn run(id: i64) -> Result<usize> {
    exclusively(id, |session: &mut Session| Ok(session.run().map(|()| 0)?))
}

/// Returns the bytes that were written.
pub fn output_into(id: i64, name: &str, out: &Array) -> Result<usize> {
    exclusively(id, |session| {
        let bytes = session::output_for(session, name, out.storage, out.capacity::<u8>())?;
        out.write(bytes).map(|()| bytes.len())
    })
}
