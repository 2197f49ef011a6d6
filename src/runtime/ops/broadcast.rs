//! NumPy's broadcasting.

use super::copy::strides;
use crate::error::{Result, ensure};

pub(crate) fn broadcast_shapes(a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut shape = long.to_vec();
    for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        ensure!(*size == other || *size == 1 || other == 1, "the shapes {a:?} and {b:?} do not broadcast together");
        *size = if *size == 1 { other } else { *size };
    }
    Ok(shape)
}

/// The strides of a tensor that is broadcast to `rank` axes: 0 wherever it repeats.
pub(crate) fn broadcast_strides(shape: &[usize], rank: usize) -> Vec<isize> {
    let own = strides(shape).into_iter().zip(shape).map(|(stride, &size)| if size == 1 { 0 } else { stride });
    std::iter::repeat_n(0, rank - shape.len()).chain(own).collect()
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis<const N: usize> {
    pub count: usize,
    pub steps: [usize; N],
}

/// A walk over `N` inputs and the output that they broadcast to, in as few and as long rows as possible.
#[derive(Clone, Debug)]
pub(crate) struct Broadcasting<const N: usize> {
    outer: Vec<Axis<N>>,
    pub rows: Axis<N>,
    /// Each step is 0 or 1.
    pub columns: Axis<N>,
}

impl<const N: usize> Broadcasting<N> {
    /// Every one of `inputs` broadcasts to `output`.
    pub(crate) fn new(inputs: [&[usize]; N], output: &[usize]) -> Self {
        let strides = inputs.map(|shape| broadcast_strides(shape, output.len()));
        let mut axes = Vec::<Axis<N>>::new();
        for (axis, &count) in output.iter().enumerate().filter(|(_, count)| **count != 1) {
            let steps = std::array::from_fn(|input| strides[input][axis] as usize);
            match axes.last_mut() {
                Some(outer) if outer.steps == steps.map(|step| step * count) => {
                    *outer = Axis { count: outer.count * count, steps };
                }
                _ => axes.push(Axis { count, steps }),
            }
        }
        let mut innermost = || axes.pop().unwrap_or(Axis { count: 1, steps: [0; N] });
        Self { columns: innermost(), rows: innermost(), outer: axes }
    }

    /// Calls `visit` with where each block of rows and columns starts in the inputs and in the output.
    #[inline]
    pub(crate) fn for_each_block(&self, mut visit: impl FnMut([usize; N], usize)) {
        for block in 0..self.outer.iter().map(|axis| axis.count).product() {
            let (mut starts, mut rest) = ([0; N], block);
            for axis in self.outer.iter().rev() {
                starts.iter_mut().zip(axis.steps).for_each(|(start, step)| *start += rest % axis.count * step);
                rest /= axis.count;
            }
            visit(starts, block * self.rows.count * self.columns.count);
        }
    }

    /// The same for each piece of a row, with its length, which is at most `longest`.
    #[inline]
    pub(crate) fn for_each_piece(&self, longest: usize, mut visit: impl FnMut([usize; N], usize, usize)) {
        let Self { rows, columns, .. } = self;
        self.for_each_block(|starts, output| {
            for row in 0..rows.count {
                let mut column = 0;
                while column < columns.count {
                    let at = |input: usize| starts[input] + row * rows.steps[input] + column * columns.steps[input];
                    let len = longest.min(columns.count - column);
                    visit(std::array::from_fn(at), output + row * columns.count + column, len);
                    column += len;
                }
            }
        });
    }
}
