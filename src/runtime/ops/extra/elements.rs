//! Reading and writing single elements and blocks.

use crate::{
    error::{Result, ensure, invalid},
    runtime::{
        graph::{Inputs, Operator, Prepared, resolve_axis},
        ops::{
            binary::Binary,
            copy::{BlockCopy, Walk, copy_run, strides},
            gather::{combine_into, position},
            shape::moves,
        },
    },
};

/// For each element of input 1, the element of input 0 at the same place, but at that index along one axis.
struct Places {
    axis: usize,
    size: usize,
    shape: Vec<usize>,
    strides: Vec<isize>,
}

impl Places {
    fn new(inputs: &Inputs, axis: i64) -> Result<Self> {
        let (input, indices) = (inputs.ty(0)?, inputs.integer(1)?);
        let axis = resolve_axis(axis, input.rank())?;
        let within = |other: usize| other == axis || indices.shape[other] <= input.shape[other];
        ensure!(indices.rank() == input.rank() && (0..input.rank()).all(within), "{indices} cannot index {input}");
        Ok(Self { axis, size: input.shape[axis], shape: indices.shape.clone(), strides: strides(&input.shape) })
    }

    fn of(&self, inputs: &Inputs, element: usize) -> Result<usize> {
        let (along, mut rest, mut place) = (position(inputs.element(1, element), self.size)?, element, 0);
        for (axis, (size, &stride)) in self.shape.iter().zip(&self.strides).enumerate().rev() {
            place += stride as usize * if axis == self.axis { along } else { rest % size };
            rest /= size;
        }
        Ok(place)
    }
}

/// Along this axis. Inputs: a tensor, and indices with as many axes.
pub(crate) struct GatherElements(pub i64);

moves!(GatherElements, |self, inputs| {
    let (places, size) = (Places::new(inputs, self.0)?, inputs.ty(0)?.dtype.size());
    Prepared::new(inputs.ty(0)?.with_shape(&places.shape)?, move |inputs, outputs| {
        for (element, to) in outputs.bytes(0).chunks_exact_mut(size).enumerate() {
            copy_run(to, &inputs.bytes(0)[places.of(inputs, element)? * size..][..size]);
        }
        Ok(())
    })
});

/// The reverse of [`GatherElements`]. Inputs: a tensor, indices, and a value for each.
pub(crate) struct ScatterElements {
    pub axis: i64,
    pub combine: Option<Binary>,
}

impl Operator for ScatterElements {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, places, combine) = (inputs.real(0)?, Places::new(inputs, self.axis)?, self.combine);
        let (dtype, size) = (input.dtype, input.dtype.size());
        ensure!(inputs.of(2, dtype)?.shape == places.shape, "the values and their indices differ in shape");
        Prepared::updating(input.clone(), move |inputs, outputs| {
            for (element, from) in inputs.bytes(2).chunks_exact(size).enumerate() {
                let to = &mut outputs.bytes(0)[places.of(inputs, element)? * size..][..size];
                match combine {
                    Some(op) => combine_into(op, dtype, from, to),
                    None => copy_run(to, from),
                }
            }
            Ok(())
        })
    }
}

/// Overwrites a block, which is moved back as far as it takes to fit. Inputs: a tensor, the block, where it starts.
pub(crate) struct UpdateSlice;

impl Operator for UpdateSlice {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let input = inputs.ty(0)?;
        let (block, steps) = (inputs.of(1, input.dtype)?, strides(&input.shape));
        let room: Option<Vec<_>> =
            input.shape.iter().zip(&block.shape).map(|(all, &own)| all.checked_sub(own)).collect();
        let room =
            room.filter(|_| block.rank() == input.rank()).ok_or_else(|| invalid!("{block} is not within {input}"))?;
        ensure!(inputs.integer(2)?.len() == input.rank(), "it needs a start for each axis of {input}");
        let (from, size) = (strides(&block.shape), input.dtype.size());
        let copy =
            BlockCopy::new(size, &block.shape, Walk { start: 0, strides: &from }, Walk { start: 0, strides: &steps });
        Prepared::updating(input.clone(), move |inputs, outputs| {
            let along = |axis: usize| inputs.element::<i64>(2, axis).clamp(0, room[axis] as i64) as usize;
            let start: usize = (0..room.len()).map(|axis| along(axis) * steps[axis] as usize).sum();
            if !inputs.bytes(1).is_empty() {
                copy.run(inputs.bytes(1), &mut outputs.bytes(0)[start * size..]);
            }
            Ok(())
        })
    }
}

/// Zeroes each matrix on one side of a diagonal. Inputs: matrices, how far that is above the main one? (0).
pub(crate) struct Triangle {
    pub keep_upper: bool,
}

impl Operator for Triangle {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, diagonal) = (inputs.ty(0)?, if inputs.has(1) { inputs.int(1)? } else { 0 });
        let &[.., rows, columns] = &input.shape[..] else { return Err(invalid!("{input} is no matrix")) };
        let (size, upper) = (input.dtype.size(), self.keep_upper);
        Prepared::updating(input.clone(), move |_, outputs| {
            for (row, to) in outputs.bytes(0).chunks_exact_mut(columns * size).enumerate() {
                let edge = diagonal.saturating_add((row % rows) as i64 + i64::from(!upper)).clamp(0, columns as i64);
                let (left, right) = to.split_at_mut(edge as usize * size);
                if upper { left } else { right }.fill(0);
            }
            Ok(())
        })
    }
}
