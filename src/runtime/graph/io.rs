//! How an operator reaches its inputs and outputs.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;

use super::{
    Budget, Context, DataType, Memory, Place, Slot, Tensor, TensorType, ValueId, Variable, elements, elements_mut,
    numbers, resolve_axis, to_size,
};
use crate::error::{Result, ensure, invalid, unsupported};

/// What a probe takes for a count that the data decides, such as that of the nonzero elements.
pub(crate) const LIKELY_COUNT: usize = 1;

/// A node's inputs.
pub(crate) struct Inputs<'a> {
    slots: &'a [Slot],
    ids: &'a [ValueId],
    memory: Memory<'a>,
    /// One bit for each input whose elements `prepare` has read; the last bit stands for all later ones too.
    read: AtomicU64,
    budget: Option<&'a Budget>,
    /// Set in a probe, which has no data: a length to assume for what a file would hold.
    pub probe: Option<usize>,
    /// Whether the kernel will never run, so that `prepare` may stop once it has the types of the outputs.
    pub types_only: bool,
}

/// For kernels, on inputs that `prepare` has checked.
impl<'a> Inputs<'a> {
    #[inline]
    pub(crate) fn new(slots: &'a [Slot], ids: &'a [ValueId], memory: Memory<'a>, budget: Option<&'a Budget>) -> Self {
        Self { slots, ids, memory, read: AtomicU64::new(0), budget, probe: None, types_only: false }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.ids.len()
    }

    /// Whether an optional input is there.
    #[inline]
    pub(crate) fn has(&self, index: usize) -> bool {
        self.ids.get(index).is_some_and(|&id| id != ValueId::NONE)
    }

    #[inline]
    pub(crate) fn slot(&self, index: usize) -> &'a Slot {
        &self.slots[self.ids[index].index()]
    }

    #[inline]
    pub(crate) fn bytes(&self, index: usize) -> &'a [u8] {
        self.slot(index).bytes(&self.memory)
    }

    #[inline]
    pub(crate) fn get<T: Pod>(&self, index: usize) -> &'a [T] {
        elements(self.bytes(index))
    }

    #[inline]
    pub(crate) fn optional<T: Pod>(&self, index: usize) -> Option<&'a [T]> {
        self.has(index).then(|| self.get(index))
    }

    /// One element of an input of any real type.
    #[inline]
    pub(crate) fn element<W: numbers::Wide>(&self, index: usize, position: usize) -> W {
        W::get(self.slot(index).ty.dtype, self.bytes(index), position)
    }
}

/// For `prepare`. If it reads the elements of an input, it is called again whenever they change.
impl<'a> Inputs<'a> {
    pub(crate) fn ty(&self, index: usize) -> Result<&'a TensorType> {
        ensure!(self.has(index), "input {index} is missing");
        Ok(&self.slot(index).ty)
    }

    /// The type of an input that must have these elements.
    pub(crate) fn of(&self, index: usize, dtype: DataType) -> Result<&'a TensorType> {
        let ty = self.ty(index)?;
        if ty.dtype == dtype { Ok(ty) } else { Err(unsupported!("input {index} must be {dtype}, not {}", ty.dtype)) }
    }

    pub(crate) fn f32(&self, index: usize) -> Result<&'a TensorType> {
        self.of(index, DataType::F32)
    }

    pub(crate) fn integer(&self, index: usize) -> Result<&'a TensorType> {
        let ty = self.ty(index)?;
        ensure!(ty.dtype.is_integer(), "input {index} must hold integers, not {}", ty.dtype);
        Ok(ty)
    }

    /// The type of an input that must be neither complex nor a string.
    pub(crate) fn real(&self, index: usize) -> Result<&'a TensorType> {
        let ty = self.ty(index)?;
        let real = ty.dtype.is_integer() || ty.dtype.is_float();
        if real { Ok(ty) } else { Err(unsupported!("input {index} cannot be {}", ty.dtype)) }
    }

    /// An input that is the same in every run, such as weights to pack.
    pub(crate) fn fixed(&self, index: usize) -> Option<Tensor> {
        self.has(index).then(|| self.slot(index).fixed())?
    }

    pub(crate) fn read(&self, index: usize) -> Result<&'a [u8]> {
        self.ty(index)?;
        ensure!(!matches!(self.slot(index).place, Place::Nowhere), "input {index} is not known before the run");
        self.read.fetch_or(1 << index.min(63), Relaxed);
        Ok(self.bytes(index))
    }

    /// Calls `prepare` on these inputs with `types_only` set. What it reads counts as read here.
    pub(crate) fn for_types<T>(&self, prepare: impl FnOnce(&Inputs) -> T) -> T {
        let inputs = Self { read: self.read.load(Relaxed).into(), types_only: true, ..*self };
        let prepared = prepare(&inputs);
        self.read.store(inputs.read.load(Relaxed), Relaxed);
        prepared
    }

    pub(crate) fn was_read(&self, index: usize) -> bool {
        self.has(index) && self.read.load(Relaxed) & (1 << index.min(63)) != 0
    }

    fn read_all<W: numbers::Wide>(&self, index: usize, ty: &TensorType) -> Result<Vec<W>> {
        self.afford::<W>(ty.len())?;
        Ok(numbers::to_vec(ty.dtype, self.read(index)?))
    }

    pub(crate) fn ints(&self, index: usize) -> Result<Vec<i64>> {
        self.read_all(index, self.integer(index)?)
    }

    pub(crate) fn floats(&self, index: usize) -> Result<Vec<f64>> {
        self.read_all(index, self.real(index)?)
    }

    pub(crate) fn optional_ints(&self, index: usize) -> Result<Option<Vec<i64>>> {
        self.has(index).then(|| self.ints(index)).transpose()
    }

    pub(crate) fn int(&self, index: usize) -> Result<i64> {
        only(&self.ints(index)?, index)
    }

    pub(crate) fn float(&self, index: usize) -> Result<f64> {
        only(&self.floats(index)?, index)
    }

    pub(crate) fn size(&self, index: usize) -> Result<usize> {
        to_size(self.int(index)?)
    }

    /// A probe guesses the sizes that come from the data.
    pub(crate) fn sizes(&self, index: usize) -> Result<Vec<usize>> {
        let count = self.integer(index)?.len();
        if self.probe.is_some() && self.fixed(index).is_none() && count < 64 {
            return Ok(vec![LIKELY_COUNT; count]);
        }
        self.ints(index)?.into_iter().map(to_size).collect()
    }

    pub(crate) fn axis(&self, index: usize, rank: usize) -> Result<usize> {
        resolve_axis(self.int(index)?, rank)
    }

    pub(crate) fn axes(&self, index: usize, rank: usize) -> Result<Vec<usize>> {
        self.ints(index)?.into_iter().map(|axis| resolve_axis(axis, rank)).collect()
    }

    /// An error unless a table of `count` elements fits the memory limit. Call it before making one.
    pub(crate) fn afford<T>(&self, count: usize) -> Result<()> {
        self.budget.map_or(Ok(()), |budget| budget.afford(count.saturating_mul(size_of::<T>())))
    }

    /// The same for `count` floats that hold an input in another order. The model's own weights are exempt.
    pub(crate) fn afford_packing(&self, index: usize, count: usize) -> Result<()> {
        let is_computed =
            |tensor: &Tensor| self.budget.zip(tensor.data.plain()).is_some_and(|(budget, it)| budget.holds(it));
        let weights = self.fixed(index).filter(|tensor| !is_computed(tensor));
        self.afford::<f32>(count.saturating_sub(weights.map_or(0, |tensor| tensor.ty.len().saturating_mul(2))))
    }
}

fn only<T: Copy>(values: &[T], index: usize) -> Result<T> {
    if let [value] = values { Ok(*value) } else { Err(invalid!("input {index} has {} values, not 1", values.len())) }
}

/// A node's outputs. They hold leftovers of other nodes until the kernel writes them.
pub(crate) struct Outputs<'a> {
    pub tensors: &'a mut [Variable],
    pub scratch: &'a mut [u8],
    pub context: &'a mut Context,
}

impl Outputs<'_> {
    #[inline]
    pub(crate) fn bytes(&mut self, index: usize) -> &mut [u8] {
        self.tensors[index].bytes_mut()
    }

    #[inline]
    pub(crate) fn get<T: Pod>(&mut self, index: usize) -> &mut [T] {
        elements_mut(self.bytes(index))
    }

    /// An output, and the working memory that [`Prepared::scratch`](super::Prepared::scratch) asked for.
    #[inline]
    pub(crate) fn with_scratch<T: Pod, W: Pod>(&mut self, index: usize) -> (&mut [T], &mut [W]) {
        (elements_mut(self.tensors[index].bytes_mut()), elements_mut(self.scratch))
    }

    /// Gives an output its type, in a kernel from [`Prepared::resizing`](super::Prepared::resizing).
    pub(crate) fn resize<T: Pod>(&mut self, index: usize, dtype: DataType, shape: &[usize]) -> Result<&mut [T]> {
        let tensor = self.tensors.get_mut(index).ok_or_else(|| invalid!("output {index} is missing"))?;
        tensor.resize(dtype, shape, &self.context.budget).map(elements_mut)
    }

    /// Resizes an output and fills it.
    pub(crate) fn set(&mut self, index: usize, ty: &TensorType, bytes: &[u8]) -> Result<()> {
        self.resize(index, ty.dtype, &ty.shape).map(|to| to.copy_from_slice(bytes))
    }
}
