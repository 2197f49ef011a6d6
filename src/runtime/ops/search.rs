//! Finding elements: the largest, the nonzero, those that another list lacks.

use crate::{
    error::{Result, ensure},
    runtime::graph::{
        DataType, Inputs, LIKELY_COUNT, Operator, Prepared, Tensor, TensorType, Work, elements_mut, numbers::Wide,
        resolve_axis,
    },
};

/// The index of the largest or the smallest element. Inputs: a tensor, the axis.
#[derive(Clone, Copy)]
pub(crate) struct ArgExtreme {
    pub largest: bool,
    /// Whether the last of equal elements wins, not the first.
    pub last: bool,
    pub keep_axis: bool,
    pub dtype: DataType,
}

impl Operator for ArgExtreme {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, Self { largest, last, keep_axis, dtype }) = (inputs.real(0)?, *self);
        let axis = inputs.axis(1, input.rank())?;
        let ((outer, count, inner), mut shape) = (input.around(axis), input.shape.clone());
        ensure!(count > 0, "axis {axis} of {input} is empty");
        shape.splice(axis..=axis, keep_axis.then_some(1));
        Prepared::new(TensorType::new(dtype, &shape)?, move |inputs, outputs| {
            for line in 0..outer * inner {
                let first = line / inner * count * inner + line % inner;
                let mut best = (0, f64::NEG_INFINITY);
                for index in 0..count {
                    let value = inputs.element::<f64>(0, first + index * inner) * if largest { 1.0 } else { -1.0 };
                    if value > best.1 || (last && value == best.1) {
                        best = (index as i64, value);
                    }
                }
                i64::write(dtype, outputs.bytes(0), line, &[best.0]);
            }
            Ok(())
        })
    }
}

/// Gives the best elements in order, and their indices. Inputs: a tensor, how many.
#[derive(Clone, Copy)]
pub(crate) struct TopK {
    pub axis: i64,
    pub largest: bool,
    /// The type of the indices.
    pub dtype: DataType,
}

impl Operator for TopK {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, wanted, Self { axis, largest, dtype }) = (inputs.real(0)?, inputs.size(1)?, *self);
        let axis = resolve_axis(axis, input.rank())?;
        let ((outer, count, inner), size) = (input.around(axis), input.dtype.size());
        ensure!(wanted <= count, "axis {axis} of {input} has fewer than {wanted} elements");
        let values = input.resized(axis, wanted)?;
        let indices = TensorType::new(dtype, &values.shape)?;
        let prepared = Prepared::many(vec![values, indices], move |inputs, outputs| {
            let ranked = elements_mut::<[f64; 2]>(outputs.scratch);
            for line in 0..outer * inner {
                let at = |count: usize, index: usize| (line / inner * count + index) * inner + line % inner;
                for (index, entry) in ranked.iter_mut().enumerate() {
                    // Adding zero makes -0 equal to 0.
                    let key = inputs.element::<f64>(0, at(count, index)) * if largest { -1.0 } else { 1.0 } + 0.0;
                    *entry = [key, index as f64];
                }
                ranked.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
                for (rank, &[_, index]) in ranked[..wanted].iter().enumerate() {
                    let value = &inputs.bytes(0)[at(count, index as usize) * size..][..size];
                    outputs.tensors[0].bytes_mut()[at(wanted, rank) * size..][..size].copy_from_slice(value);
                    f64::write(dtype, outputs.tensors[1].bytes_mut(), at(wanted, rank), &[index]);
                }
            }
            Ok(())
        })?;
        Ok(prepared.scratch::<[f64; 2]>(count))
    }
}

/// The indices of the nonzero elements, as `I64` rows. Inputs: a tensor.
pub(crate) struct NonZero;

impl Operator for NonZero {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let input = inputs.real(0)?.clone();
        let likely = TensorType::new(DataType::I64, &[LIKELY_COUNT, input.rank()])?;
        Prepared::resizing(vec![likely], move |inputs, outputs| {
            let found = || (0..input.len()).filter(|&at| inputs.element::<f64>(0, at) != 0.0);
            let rows = outputs.resize::<i64>(0, DataType::I64, &[found().count(), input.rank()])?;
            for (row, mut at) in rows.chunks_exact_mut(input.rank().max(1)).zip(found()) {
                for (index, size) in row.iter_mut().zip(&input.shape).rev() {
                    (*index, at) = ((at % size) as i64, at / size);
                }
            }
            Ok(())
        })
    }
}

/// Gives the integers of one vector that another lacks, and their indices as this type. Inputs: the two vectors.
pub(crate) struct Difference(pub DataType);

impl Operator for Difference {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (all, mut unwanted) = (inputs.ints(0)?, inputs.ints(1)?);
        unwanted.sort_unstable();
        let kept = (0i64..).zip(all).filter(|(_, value)| unwanted.binary_search(value).is_err());
        let (indices, values): (Vec<_>, Vec<_>) = kept.unzip();
        let tensor = |dtype: DataType, values: &[i64]| {
            let mut data = crate::runtime::graph::Buffer::zeros(values.len() * dtype.size());
            i64::write(dtype, data.bytes_mut(), 0, values);
            Tensor::from_buffer(TensorType { dtype, shape: vec![values.len()] }, data)
        };
        let tensors = vec![tensor(inputs.ty(0)?.dtype, &values), tensor(self.0, &indices)];
        let outputs = tensors.iter().map(|tensor| tensor.ty.clone()).collect();
        Ok(Prepared { outputs, work: Work::Known(tensors), scratch: 0 })
    }
}
