//! Lists of tensors, which loops read and fill.
//!
//! A list is an ordinary tensor with one more axis in front, so gathering reads it and scattering writes it in place.
//! Until its elements have a shape, it is an empty string tensor of the shape `[count, 0]`.

use crate::{
    error::{Result, ensure},
    runtime::graph::{DataType, Inputs, Operator, Prepared, Tensor, TensorType, to_size},
};

/// Inputs: the number of elements.
pub(crate) struct NewList;

impl Operator for NewList {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        Prepared::known(Tensor::from_bytes(DataType::String, &[inputs.size(0)?, 0], &[])?)
    }
}

/// A list as a tensor of this type, with zeros for what was never written.
///
/// Inputs: the list; the shape of an element, with -1 where it is unknown; a count? to grow the list to.
pub(crate) struct DenseList(pub DataType);

impl DenseList {
    /// Whether these sizes say anything. A lone -1 also stands for an unknown number of axes.
    pub(crate) fn states_shape(sizes: &Tensor) -> bool {
        sizes.ints().is_some_and(|sizes| sizes != [-1])
    }
}

impl Operator for DenseList {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let list = inputs.ty(0)?;
        ensure!(list.rank() > 0, "{list} is no list");
        let count = list.shape[0].max(if inputs.has(2) { inputs.size(2)? } else { 0 });
        let mut output = list.resized(0, count)?;
        if list.dtype == DataType::String {
            let sizes = inputs.ints(1)?;
            ensure!(count == 0 || !sizes.contains(&-1), "a list is read before its elements have a shape");
            let sizes = sizes.into_iter().map(|size| to_size(if size == -1 { 1 } else { size }));
            output = TensorType::new(self.0, &[Ok(count)].into_iter().chain(sizes).collect::<Result<Vec<_>>>()?)?;
        } else if let Some(sizes) = inputs.fixed(1).filter(Self::states_shape).and_then(|sizes| sizes.ints()) {
            let agrees = |(&stated, &size): (&i64, &usize)| stated < 0 || stated == size as i64;
            let fits = sizes.len() + 1 == list.rank() && sizes.iter().zip(&list.shape[1..]).all(agrees);
            ensure!(fits, "a list of shape {:?} cannot hold elements of shape {sizes:?}", list.shape);
        }
        if output == *list {
            return Prepared::view(output);
        }
        Prepared::new(output, |inputs, outputs| {
            let (kept, new) = outputs.bytes(0).split_at_mut(inputs.bytes(0).len());
            kept.copy_from_slice(inputs.bytes(0));
            new.fill(0);
            Ok(())
        })
    }
}
