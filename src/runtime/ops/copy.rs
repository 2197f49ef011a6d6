//! The strided copy behind transposes, slices, padding and joins. It sees bytes, so one version serves every type.

use crate::{
    error::Result,
    runtime::graph::{Kernel, Prepared, Strided, TensorType, Work, volume},
};

/// Elements from one index to the next, along each axis of a contiguous tensor.
pub(crate) fn strides(shape: &[usize]) -> Vec<isize> {
    (1..=shape.len()).map(|after| volume(&shape[after..]) as isize).collect()
}

/// Calls `visit` with every index into `shape`, in row-major order.
pub(crate) fn for_each_index(shape: &[usize], visit: &mut dyn FnMut(&[usize])) {
    let mut index = vec![0; shape.len()];
    for _ in 0..volume(shape) {
        visit(&index);
        for (position, &size) in index.iter_mut().zip(shape).rev() {
            *position += 1;
            if *position < size {
                break;
            }
            *position = 0;
        }
    }
}

/// Where the elements of a block lie in a tensor.
#[derive(Clone, Copy)]
pub(crate) struct Walk<'a> {
    pub start: usize,
    pub strides: &'a [isize],
}

#[derive(Clone, Copy, Debug)]
struct Axis {
    count: usize,
    from: isize,
    to: isize,
}

/// A planned copy of a block of elements.
#[derive(Clone, Debug)]
pub(crate) struct BlockCopy {
    from: usize,
    to: usize,
    /// Bytes that are contiguous on both sides.
    run: usize,
    /// Outermost first, in bytes.
    axes: Vec<Axis>,
}

impl BlockCopy {
    pub(crate) fn new(element: usize, shape: &[usize], from: Walk, to: Walk) -> Self {
        if volume(shape) == 0 {
            return Self { from: 0, to: 0, run: 0, axes: Vec::new() };
        }
        let (mut run, mut axes) = (element, Vec::<Axis>::new());
        for (axis, &count) in shape.iter().enumerate().rev().filter(|(_, count)| **count > 1) {
            let (from, to) = (from.strides[axis] * element as isize, to.strides[axis] * element as isize);
            let continues = |inner: &Axis| {
                let count = inner.count as isize;
                inner.from.checked_mul(count) == Some(from) && inner.to.checked_mul(count) == Some(to)
            };
            match axes.last_mut() {
                None if from == run as isize && to == from => run *= count,
                Some(inner) if continues(inner) => inner.count *= count,
                _ => axes.push(Axis { count, from, to }),
            }
        }
        // The innermost loop is the fast one, so it should not be a very short one.
        if axes.len() > 1 && axes[0].count < 4 && axes[1].count > axes[0].count {
            axes.swap(0, 1);
        }
        axes.reverse();
        Self { from: from.start * element, to: to.start * element, run, axes }
    }

    /// A block of the source into the whole of a tensor of this shape.
    pub(crate) fn gathering(element: usize, shape: &[usize], from: Walk) -> Self {
        Self::new(element, shape, from, Walk { start: 0, strides: &strides(shape) })
    }

    /// Where in the source the block starts, if it is one run of bytes.
    pub(crate) fn as_view(&self) -> Option<usize> {
        self.axes.is_empty().then_some(self.from)
    }

    /// What it reads, for a copy that fills the whole of its target.
    fn source(&self) -> Strided {
        let mut axes = self.axes.clone();
        // Planning may have swapped the two innermost loops.
        if let [.., outer, inner] = &mut axes[..]
            && outer.to < inner.to
        {
            std::mem::swap(outer, inner);
        }
        let axes = axes.iter().map(|axis| (axis.count, axis.from)).chain([(self.run, 1)]);
        Strided { start: self.from, axes: axes.collect() }
    }

    #[inline]
    pub(crate) fn run(&self, source: &[u8], target: &mut [u8]) {
        if self.axes.is_empty() {
            target[self.to..][..self.run].copy_from_slice(&source[self.from..][..self.run]);
        } else {
            self.nest(&self.axes, source, self.from, target, self.to);
        }
    }

    fn nest(&self, axes: &[Axis], source: &[u8], from: usize, target: &mut [u8], to: usize) {
        let one = Axis { count: 1, from: 0, to: 0 };
        let (outer, inner) = match *axes {
            [] => (one, one),
            [inner] => (one, inner),
            [outer, inner] => (outer, inner),
            [outer, ref rest @ ..] => {
                return (0..outer.count as isize).for_each(|index| {
                    let (from, to) = (from as isize + index * outer.from, to as isize + index * outer.to);
                    self.nest(rest, source, from as usize, target, to as usize);
                });
            }
        };
        let plane = Plane { outer, inner, from, to };
        match self.run {
            1 => plane.copy(1, source, target),
            4 => plane.copy(4, source, target),
            8 => plane.copy(8, source, target),
            32 => plane.copy(32, source, target),
            run => plane.copy(run, source, target),
        }
    }
}

struct Plane {
    outer: Axis,
    inner: Axis,
    from: usize,
    to: usize,
}

impl Plane {
    #[inline(always)]
    fn copy(&self, run: usize, source: &[u8], target: &mut [u8]) {
        let Self { outer, inner, from, to } = *self;
        let within = |start: usize, outer_step: isize, inner_step: isize, len: usize| {
            let (a, b) = (outer_step * (outer.count as isize - 1), inner_step * (inner.count as isize - 1));
            let start = start as isize;
            start + a.min(0) + b.min(0) >= 0 && (start + a.max(0) + b.max(0)) as usize + run <= len
        };
        assert!(within(from, outer.from, inner.from, source.len()) && within(to, outer.to, inner.to, target.len()));
        for row in 0..outer.count as isize {
            let (from, to) = (from as isize + row * outer.from, to as isize + row * outer.to);
            for column in 0..inner.count as isize {
                // SAFETY: the offsets are linear in the row and the column, and the assertion covers their extremes.
                unsafe {
                    let from = source.as_ptr().offset(from + column * inner.from);
                    from.copy_to_nonoverlapping(target.as_mut_ptr().offset(to + column * inner.to), run);
                }
            }
        }
    }
}

/// Outputs that are each a block of input 0: views if they all are contiguous.
pub(crate) fn blocks_of_input(outputs: Vec<TensorType>, copies: Vec<BlockCopy>) -> Result<Prepared> {
    if let Some(offsets) = copies.iter().map(BlockCopy::as_view).collect() {
        return Ok(Prepared { outputs, work: Work::View(offsets), scratch: 0 });
    }
    let sources = copies.iter().map(BlockCopy::source).collect();
    let kernel: Kernel = Box::new(move |inputs, outputs| {
        copies.iter().enumerate().for_each(|(index, copy)| copy.run(inputs.bytes(0), outputs.bytes(index)));
        Ok(())
    });
    Ok(Prepared { outputs, work: Work::Copy(kernel, sources), scratch: 0 })
}

/// One output, holding a block of input 0 of this `shape`, which has as many elements as the output.
pub(crate) fn block_of_input(output: TensorType, shape: &[usize], from: Walk) -> Result<Prepared> {
    let copy = BlockCopy::gathering(output.dtype.size(), shape, from);
    blocks_of_input(vec![output], vec![copy])
}

/// Repeats one element over `target`.
pub(crate) fn fill(target: &mut [u8], element: &[u8]) {
    match *element {
        [a, b, c, d] => target.as_chunks_mut().0.fill([a, b, c, d]),
        [first, ..] if element.iter().any(|&byte| byte != first) => {
            target.chunks_exact_mut(element.len()).for_each(|slot| slot.copy_from_slice(element));
        }
        _ => target.fill(element.first().copied().unwrap_or(0)),
    }
}

/// `copy_from_slice`, without a call for the commonest single element.
#[inline(always)]
pub(crate) fn copy_run(target: &mut [u8], source: &[u8]) {
    match (<&mut [u8; 4]>::try_from(&mut *target), <&[u8; 4]>::try_from(source)) {
        (Ok(target), Ok(source)) => *target = *source,
        _ => target.copy_from_slice(source),
    }
}
