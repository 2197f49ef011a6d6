//! Reading and writing at indices that a tensor gives.

use super::{
    binary::Binary,
    copy::{Walk, block_of_input, copy_run, fill, strides},
    shape::moves,
    weights::{LARGE, Matrix},
};
use crate::{
    error::{Result, ensure, invalid},
    runtime::graph::{
        DataType, Inputs, Keeping, Operator, Prepared, Role, Tensor, TensorType, elements, elements_mut, numbers::Wide,
        resolve_axis, volume,
    },
};

/// An index that may count from the end.
#[inline]
pub(crate) fn position(index: i64, size: usize) -> Result<usize> {
    let position = if index < 0 { index + size as i64 } else { index };
    ensure!((0..size as i64).contains(&position), "index {index} is outside an axis of size {size}");
    Ok(position as usize)
}

/// Turns input 1, rows of one index for each of `sizes`, into positions within a block of that shape.
fn locate(inputs: &Inputs, sizes: &[usize], positions: &mut [i64]) -> Result<()> {
    let (dtype, bytes) = (inputs.slot(1).ty.dtype, inputs.bytes(1));
    positions.fill(0);
    let mut indices = [0; 32];
    for (piece, positions) in positions.chunks_mut(indices.len()).enumerate() {
        for (axis, &size) in sizes.iter().enumerate() {
            i64::read(dtype, bytes, piece * 32 * sizes.len() + axis, sizes.len(), &mut indices[..positions.len()]);
            for (slot, &index) in positions.iter_mut().zip(&indices) {
                *slot = *slot * size as i64 + position(index, size)? as i64;
            }
        }
    }
    Ok(())
}

/// The positions that input 1 names: found once if it is fixed, and otherwise in each run.
struct Positions {
    sizes: Vec<usize>,
    values: Vec<i64>,
    fixed: bool,
}

impl Positions {
    fn new(inputs: &Inputs, sizes: &[usize], count: usize) -> Result<Self> {
        inputs.afford::<i64>(count)?;
        let mut positions = Self { sizes: sizes.to_vec(), values: vec![0; count], fixed: inputs.fixed(1).is_some() };
        if positions.fixed {
            locate(inputs, sizes, &mut positions.values)?;
        }
        Ok(positions)
    }

    fn get(&mut self, inputs: &Inputs) -> Result<&[i64]> {
        if !self.fixed {
            locate(inputs, &self.sizes, &mut self.values)?;
        }
        Ok(&self.values)
    }
}

/// The counts and the steps, outermost first, of positions that are evenly spaced rows of evenly spaced positions, to
/// any depth.
fn nested_steps(positions: &[i64]) -> Option<Vec<(usize, i64)>> {
    let (mut axes, mut inner) = (Vec::new(), 1);
    while inner < positions.len() {
        let step = positions[inner] - positions[0];
        let even = positions.iter().zip(&positions[inner..]).take_while(|(at, next)| *next - *at == step).count();
        let count = even / inner + 1;
        (count > 1 && (positions.len() / inner).is_multiple_of(count)).then_some(())?;
        axes.insert(0, (count, step));
        inner *= count;
    }
    Some(axes)
}

/// Input 0 is `[batches, repeats, positions.sizes…, inner]`, and each batch has its own positions.
fn gather(output: TensorType, mut positions: Positions, [batches, repeats, inner]: [usize; 3]) -> Result<Prepared> {
    // Such positions are a strided block, as when a signal is cut into frames.
    if let (true, 1, Some(&first)) = (positions.fixed, batches, positions.values.first())
        && let Some(axes) = nested_steps(&positions.values)
    {
        let picked = axes.into_iter().map(|(count, step)| (count, step as isize * inner as isize));
        let each_repeat = (repeats, (volume(&positions.sizes) * inner) as isize);
        let (shape, strides): (Vec<_>, Vec<_>) = [each_repeat].into_iter().chain(picked).chain([(inner, 1)]).unzip();
        return block_of_input(output, &shape, Walk { start: first as usize * inner, strides: &strides });
    }
    let run = inner * output.dtype.size();
    let block = volume(&positions.sizes) * run;
    Prepared::new(output, move |inputs, outputs| {
        let positions = positions.get(inputs)?;
        let count = positions.len() / batches;
        for (index, to) in outputs.bytes(0).chunks_exact_mut(count * run).enumerate() {
            let (from, positions) = (&inputs.bytes(0)[index * block..], &positions[index / repeats * count..]);
            if run == 4 {
                let from = from.as_chunks::<4>().0;
                to.as_chunks_mut().0.iter_mut().zip(positions).for_each(|(to, &at)| *to = from[at as usize]);
            } else {
                let pairs = to.chunks_exact_mut(run).zip(positions);
                pairs.for_each(|(to, &at)| to.copy_from_slice(&from[at as usize * run..][..run]));
            }
        }
        Ok(())
    })
}

/// Inputs: a tensor, indices, the axis? (0).
#[derive(Default)]
pub(crate) struct Gather {
    /// How many first axes the tensor and the indices share.
    pub batch_axes: i64,
}

impl Operator for Gather {
    fn role(&self) -> Role {
        Role::Moves
    }

    fn keeping(&self, input: usize, table: &Tensor) -> Keeping {
        if input == 0 && table.ty.len() >= LARGE { Keeping::AsStored } else { Keeping::Plain }
    }

    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, indices) = (inputs.ty(0)?, inputs.integer(1)?);
        let axis = if inputs.has(2) { inputs.axis(2, input.rank()) } else { resolve_axis(0, input.rank()) }?;
        let shared =
            resolve_axis(self.batch_axes + i64::from(self.batch_axes < 0) * indices.rank() as i64, indices.rank() + 1)?;
        ensure!(
            shared <= axis && input.shape[..shared] == indices.shape[..shared],
            "{input} and {indices} do not match"
        );
        let output =
            input.with_shape(&[&input.shape[..axis], &indices.shape[shared..], &input.shape[axis + 1..]].concat())?;
        let (_, size, inner) = input.around(axis);
        let positions = Positions::new(inputs, &[size], indices.len())?;
        let layout = [volume(&input.shape[..shared]), volume(&input.shape[shared..axis]), inner];
        let Some(table) = inputs.fixed(0).filter(|table| table.is_encoded() && !inputs.types_only) else {
            return gather(output, positions, layout);
        };
        if let Some(matrix) = Matrix::of(&table, size).filter(|_| layout[..2] == [1, 1]) {
            return gather_rows(output, positions, matrix);
        }
        table.data.decode().and_then(|()| gather(output, positions, layout))
    }
}

/// Reads just the rows that are asked for, where they lie.
fn gather_rows(output: TensorType, mut positions: Positions, table: Matrix) -> Result<Prepared> {
    let run = table.size().1 * output.dtype.size();
    Prepared::new(output, move |inputs, outputs| {
        let rows = outputs.bytes(0).chunks_exact_mut(run).zip(positions.get(inputs)?);
        rows.for_each(|(to, &row)| table.read_row(row as usize, to));
        Ok(())
    })
}

/// Inputs: a tensor, and indices whose last axis runs over its first axes.
#[derive(Default)]
pub(crate) struct GatherNd {
    pub batch_axes: usize,
}

moves!(GatherNd, |self, inputs| {
    let (input, indices, shared) = (inputs.ty(0)?, inputs.integer(1)?, self.batch_axes);
    let (end, rows) = (shared.saturating_add(indices.last()?), &indices.shape[..indices.rank() - 1]);
    ensure!(end <= input.rank() && rows.starts_with(&input.shape[..shared]), "{indices} cannot index {input}");
    let output = input.with_shape(&[rows, &input.shape[end..]].concat())?;
    let positions = Positions::new(inputs, &input.shape[shared..end], volume(rows))?;
    gather(output, positions, [volume(&input.shape[..shared]), 1, volume(&input.shape[end..])])
});

/// Writes into a copy of a tensor, or combines with what is there.
/// Inputs: the tensor, indices as for [`GatherNd`], and the values, or one value for all.
pub(crate) struct ScatterNd(pub Option<Binary>);

impl Operator for ScatterNd {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, indices) = (inputs.ty(0)?, inputs.integer(1)?);
        let (depth, rows, values) = (indices.last()?, &indices.shape[..indices.rank() - 1], inputs.of(2, input.dtype)?);
        ensure!(depth <= input.rank(), "{indices} cannot index {input}");
        let (inner, single) = (volume(&input.shape[depth..]), values.rank() == 0);
        ensure!(single || values.len() == volume(rows).saturating_mul(inner), "{values} does not go with {indices}");
        let mut positions = Positions::new(inputs, &input.shape[..depth], volume(rows))?;
        let (dtype, run, combine) = (input.dtype, inner * input.dtype.size(), self.0);
        if combine.is_some() {
            inputs.real(0)?;
        }
        let consecutive = |positions: &[i64]| positions.chunk_by(|a, b| a + 1 == *b).map(<[_]>::len).collect();
        let stretches: Option<Vec<usize>> = positions.fixed.then(|| consecutive(&positions.values));
        Prepared::updating(input.clone(), move |inputs, outputs| {
            let (positions, from, to) = (positions.get(inputs)?, inputs.bytes(2), outputs.bytes(0));
            let (mut done, mut stretches) = (0, stretches.iter().flatten());
            while done < positions.len() {
                let count = stretches.next().copied().unwrap_or(1);
                let to = &mut to[positions[done] as usize * run..][..count * run];
                let from = if single { from } else { &from[done * run..][..count * run] };
                match combine {
                    Some(op) => combine_into(op, dtype, from, to),
                    None if single => fill(to, from),
                    None => copy_run(to, from),
                }
                done += count;
            }
            Ok(())
        })
    }
}

/// `to = op(to, from)`, where `from` may be one element.
pub(crate) fn combine_into(op: Binary, dtype: DataType, from: &[u8], to: &mut [u8]) {
    let step = usize::from(from.len() == to.len());
    if (op, dtype, step) == (Binary::Add, DataType::F32, 1) {
        return elements_mut::<f32>(to).iter_mut().zip(elements::<f32>(from)).for_each(|(sum, value)| *sum += value);
    }
    for index in 0..to.len() / dtype.size() {
        if dtype.is_float() {
            let result = op.of_floats(f64::get(dtype, to, index), f64::get(dtype, from, index * step), false);
            f64::write(dtype, to, index, &[result]);
        } else if let Some(result) = op.of_integers(i64::get(dtype, to, index), i64::get(dtype, from, index * step)) {
            i64::write(dtype, to, index, &[result]);
        }
    }
}

/// Inputs: indices, the depth, the value at each index, the value elsewhere. An index out of range marks nothing.
pub(crate) struct OneHot {
    pub axis: i64,
    /// Whether a negative index counts from the end.
    pub wraps: bool,
}

impl Operator for OneHot {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (indices, depth, on) =
            (inputs.real(0)?, crate::runtime::graph::to_size(inputs.float(1)? as i64)?, inputs.ty(2)?);
        ensure!(on.len() == 1 && inputs.of(3, on.dtype)?.len() == 1, "the two values must be scalars");
        let (axis, mut shape) = (resolve_axis(self.axis, indices.rank() + 1)?, indices.shape.clone());
        shape.insert(axis, depth);
        let (count, inner, size, wraps) = (indices.len(), volume(&shape[axis + 1..]), on.dtype.size(), self.wraps);
        Prepared::new(on.with_shape(&shape)?, move |inputs, outputs| {
            let to = outputs.bytes(0);
            fill(to, inputs.bytes(3));
            for n in 0..count {
                let index: i64 = inputs.element(0, n);
                let index = if wraps && index < 0 { index + depth as i64 } else { index };
                if (0..depth as i64).contains(&index) {
                    let at = (n / inner * depth + index as usize) * inner + n % inner;
                    to[at * size..][..size].copy_from_slice(inputs.bytes(2));
                }
            }
            Ok(())
        })
    }
}

/// Reverses the first so many steps of each sequence. Inputs: a tensor, and a length for each batch entry.
pub(crate) struct ReverseSequence {
    pub batch_axis: i64,
    pub time_axis: i64,
}

impl Operator for ReverseSequence {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let input = inputs.ty(0)?;
        let (batch, time) = (resolve_axis(self.batch_axis, input.rank())?, resolve_axis(self.time_axis, input.rank())?);
        let (batches, steps) = (input.shape[batch], input.shape[time]);
        ensure!(batch != time && inputs.integer(1)?.len() == batches, "it needs one length for each batch entry");
        let strides = strides(&input.shape);
        let run = strides[batch.max(time)].max(1) as usize;
        let [batch, time] = [batch, time].map(|axis| strides[axis] as usize / run);
        let run = run * input.dtype.size();
        Prepared::new(input.clone(), move |inputs, outputs| {
            for (n, to) in outputs.bytes(0).chunks_exact_mut(run).enumerate() {
                let (length, step) = (inputs.element::<i64>(1, n / batch % batches), n / time % steps);
                let length = usize::try_from(length).ok().filter(|&length| length <= steps);
                let length = length.ok_or_else(|| invalid!("a length is outside a sequence of {steps} steps"))?;
                let from = if step < length { n - step * time + (length - 1 - step) * time } else { n };
                copy_run(to, &inputs.bytes(0)[from * run..][..run]);
            }
            Ok(())
        })
    }
}

/// Keeps a band of each matrix, and zeroes the rest. Inputs: matrices, diagonals below and above (negative for all).
pub(crate) struct BandPart;

impl Operator for BandPart {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, below, above) = (inputs.ty(0)?, inputs.int(1)?, inputs.int(2)?);
        let &[.., rows, columns] = &input.shape[..] else { return Err(invalid!("{input} is no matrix")) };
        let size = input.dtype.size();
        Prepared::updating(input.clone(), move |_, outputs| {
            for (n, to) in outputs.bytes(0).chunks_exact_mut(size).enumerate() {
                let lead = (n % columns) as i64 - (n / columns % rows) as i64;
                if (below >= 0 && -lead > below) || (above >= 0 && lead > above) {
                    to.fill(0);
                }
            }
            Ok(())
        })
    }
}
