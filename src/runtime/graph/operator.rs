//! What an operator is: given the types of its inputs, it gives the types of its outputs and a kernel.
//!
//! [`Operator::prepare`] runs once for each set of input shapes. It checks everything and may allocate. The kernel
//! then runs many times, and does not allocate.

use std::{any::Any, sync::Arc};

use super::{Encoded, Graph, Inputs, Keeping, Outputs, Tensor, TensorType};
use crate::error::{Result, unsupported};

pub(crate) trait Operator: Any + Send + Sync {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared>;

    fn role(&self) -> Role {
        Role::Computes
    }

    fn subgraphs(&self) -> Vec<&Graph> {
        Vec::new()
    }

    /// Whether its kernel, which resizes its outputs, serves for inputs of any other shapes too.
    fn takes_any_shape(&self) -> bool {
        false
    }

    /// How it wants these constant weights for an input. Unless that is plain, it takes them in any form.
    fn keeping(&self, _input: usize, _weights: &Tensor) -> Keeping {
        Keeping::Plain
    }

    /// The form of [`Keeping::Packed`].
    fn pack(&self, _weights: &Tensor) -> Result<Arc<dyn Encoded>> {
        Err(unsupported!("it packs no weights"))
    }

    /// The size of the weights that it holds itself, and does not take as inputs.
    fn weight_bytes(&self) -> usize {
        0
    }
}

/// What the rewriter and the executor may assume of an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// Each output element is a copy of an input element, or padding.
    Moves,
    /// Only the shapes of the inputs matter.
    Measures,
    /// The outputs depend on the inputs alone.
    Computes,
    ReadsState,
    WritesState,
}

pub(crate) type Kernel = Box<dyn FnMut(&Inputs, &mut Outputs) -> Result<()> + Send>;

/// An operator made ready for inputs of certain types.
pub(crate) struct Prepared {
    pub outputs: Vec<TensorType>,
    pub work: Work,
    /// Bytes of working memory, shared with other kernels.
    pub scratch: usize,
}

pub(crate) enum Work {
    Fill(Kernel),
    Update(Kernel),
    Resize(Kernel),
    /// The output is input 0, grown into its [`Room`](super::Room). The kernel writes what is new, and reads no input 0.
    Extend(Kernel),
    /// Where each output starts within input 0, in bytes.
    View(Vec<usize>),
    /// As `Fill`, where each output is a strided block of input 0.
    Copy(Kernel, Vec<Strided>),
    Known(Vec<Tensor>),
    /// Nothing reads the elements.
    Skip,
}

/// Where the bytes of a block lie in a tensor, in the block's own order.
#[derive(Clone, Debug)]
pub(crate) struct Strided {
    pub start: usize,
    /// The count and the step of each axis, outermost first. The last is a run of bytes, with a step of 1.
    pub axes: Vec<(usize, isize)>,
}

impl Prepared {
    /// The kernel writes every element of one output. It is not called if that is empty.
    pub(crate) fn new(
        output: TensorType,
        kernel: impl FnMut(&Inputs, &mut Outputs) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        Self::many(vec![output], kernel)
    }

    /// The kernel writes every element of several outputs. It is not called if all are empty.
    pub(crate) fn many(
        outputs: Vec<TensorType>,
        kernel: impl FnMut(&Inputs, &mut Outputs) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        Ok(Self { outputs, work: Work::Fill(Box::new(kernel)), scratch: 0 })
    }

    /// The output starts as input 0, in place where possible, and the kernel changes it without reading that input.
    /// It is not called if that is empty.
    pub(crate) fn updating(
        output: TensorType,
        kernel: impl FnMut(&Inputs, &mut Outputs) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        Ok(Self { outputs: vec![output], work: Work::Update(Box::new(kernel)), scratch: 0 })
    }

    /// The shapes depend on the data, so the kernel calls [`Outputs::resize`] for each output.
    /// `likely` serves only a probe, and may be empty.
    pub(crate) fn resizing(
        likely: Vec<TensorType>,
        kernel: impl FnMut(&Inputs, &mut Outputs) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        Ok(Self { outputs: likely, work: Work::Resize(Box::new(kernel)), scratch: 0 })
    }

    /// The output is the bytes of input 0 under another type.
    pub(crate) fn view(output: TensorType) -> Result<Self> {
        Ok(Self { outputs: vec![output], work: Work::View(vec![0]), scratch: 0 })
    }

    /// The output follows from the shapes of the inputs and from what `prepare` has read.
    pub(crate) fn known(output: Tensor) -> Result<Self> {
        Ok(Self { outputs: vec![output.ty.clone()], work: Work::Known(vec![output]), scratch: 0 })
    }

    /// The type alone, for [`Inputs::types_only`].
    pub(crate) fn type_only(output: TensorType) -> Result<Self> {
        Ok(Self { outputs: vec![output], work: Work::Skip, scratch: 0 })
    }

    /// Asks for `count` elements of working memory: see [`Outputs::with_scratch`].
    pub(crate) fn scratch<T>(self, count: usize) -> Self {
        Self { scratch: count.saturating_mul(size_of::<T>()), ..self }
    }
}
