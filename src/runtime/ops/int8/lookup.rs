//! Any function of one byte, as a table.

use super::product::flip_of;
use crate::{
    error::{Result, ensure},
    runtime::graph::{Inputs, Operator, Prepared, TensorType},
};

/// Inputs: bytes, and the byte to give for each of their 256 bit patterns.
pub(crate) struct Lookup;

impl Operator for Lookup {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, table) = (inputs.ty(0)?, inputs.ty(1)?);
        flip_of(input.dtype).and(flip_of(table.dtype))?;
        ensure!(table.len() == 256, "a table for bytes has {} entries", table.len());
        Prepared::new(TensorType::new(table.dtype, &input.shape)?, |inputs, outputs| {
            let table = &inputs.bytes(1)[..256];
            outputs.bytes(0).iter_mut().zip(inputs.bytes(0)).for_each(|(to, &byte)| *to = table[usize::from(byte)]);
            Ok(())
        })
    }
}
