//! What a session keeps from node to node and from run to run.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use super::{Budget, Buffer, Cancellation, DataType, TensorType, Workers};
use crate::error::Result;

/// What outlives a node: the session's limits and state.
pub(crate) struct Context {
    pub budget: Budget,
    pub loop_limit: u64,
    /// Iterations of all loops in this run.
    pub iterations: u64,
    pub variables: Vec<Variable>,
    pub cancellation: Cancellation,
    pub workers: Workers,
    /// Is told the share of the outermost graph that has run.
    pub progress: Option<Box<dyn FnMut(f64) + Send>>,
    /// Time and calls by operator, while a run is being profiled.
    pub profile: Option<BTreeMap<Arc<str>, (Duration, usize)>>,
}

impl Context {
    pub(crate) fn new(memory_limit: usize, loop_limit: u64) -> Self {
        Self {
            budget: Budget::new(memory_limit),
            loop_limit,
            iterations: 0,
            variables: Vec::new(),
            cancellation: Cancellation::new(),
            workers: Workers::new(1),
            progress: None,
            profile: None,
        }
    }
}

/// A tensor that keeps its memory when it is overwritten.
#[derive(Debug, Default)]
pub(crate) struct Variable {
    pub ty: TensorType,
    pub buffer: Buffer,
    pub byte_len: usize,
}

impl Variable {
    /// A new one is a scalar without the bytes for it.
    pub(crate) fn is_set(&self) -> bool {
        self.byte_len > 0 || !self.ty.shape.is_empty()
    }

    #[inline]
    pub(crate) fn resize(&mut self, dtype: DataType, shape: &[usize], budget: &Budget) -> Result<&mut [u8]> {
        let byte_len = TensorType::byte_len_of(dtype, shape)?;
        budget.grow(&mut self.buffer, byte_len)?;
        self.ty.assign(dtype, shape);
        self.byte_len = byte_len;
        Ok(self.bytes_mut())
    }

    pub(crate) fn set(&mut self, ty: &TensorType, bytes: &[u8], budget: &Budget) -> Result<()> {
        self.resize(ty.dtype, &ty.shape, budget).map(|to| to.copy_from_slice(bytes))
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.buffer.bytes()[..self.byte_len]
    }

    #[inline]
    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.buffer.bytes_mut()[..self.byte_len]
    }
}
