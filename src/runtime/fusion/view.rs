//! Where the floats of a tensor lie in their source, and the index arithmetic of moving them.

use super::{
    layout::{Digit, Layout, count_of, take_inner},
    program::{Operand, ROW, Source},
};
use crate::runtime::{
    graph::{DataType, Tensor, TensorType, volume},
    ops::broadcast::broadcast_strides,
};

/// The floats of a tensor, in row-major order. A complex tensor has a last axis of 2.
#[derive(Clone, Debug)]
pub(super) struct View {
    pub source: Source,
    pub layout: Layout,
}

/// A view, cut around the axis that an action works along.
pub(super) struct Lanes {
    pub source: Source,
    pub start: i64,
    pub before: Vec<Digit>,
    pub along: Vec<Digit>,
    pub after: Vec<Digit>,
}

impl View {
    pub(super) fn of_constant(tensor: Tensor) -> Option<Self> {
        let count = volume(&float_shape(&tensor.ty)?);
        Some(Self { source: Source::Constant(tensor), layout: Layout::even(count, 1) })
    }

    pub(super) fn select(&self, places: &Layout) -> Option<Self> {
        Some(Self { source: self.source.clone(), layout: self.layout.select(places)? })
    }

    pub(super) fn block(&self, start: usize, shape: &[usize], steps: &[isize]) -> Option<Self> {
        let digits = shape.iter().zip(steps).map(|(&count, &step)| Digit { count, step: step as i64 });
        self.select(&Layout::new(start as i64, digits))
    }

    pub(super) fn broadcast(&self, own: &[usize], wanted: &[usize]) -> Option<Self> {
        self.block(0, wanted, &broadcast_strides(own, wanted.len()))
    }

    /// `along` floats make a lane, and they lie `after` apart.
    pub(super) fn lanes(&self, along: usize, after: usize) -> Option<Lanes> {
        let mut before = self.layout.digits.clone();
        let after = take_inner(&mut before, after)?;
        let along = take_inner(&mut before, along)?;
        Some(Lanes { source: self.source.clone(), start: self.layout.start, before, along, after })
    }

    pub(super) fn along_axis(&self, shape: &[usize], axis: usize) -> Option<Lanes> {
        self.lanes(shape[axis], volume(&shape[axis + 1..]))
    }

    pub(super) fn digits_of_axis(&self, shape: &[usize], axis: usize) -> Option<Vec<Digit>> {
        (axis < shape.len()).then(|| Some(self.along_axis(shape, axis)?.along))?
    }

    /// The frames, each as its first address, and the columns that are read from a frame's row.
    pub(super) fn frames_and_columns(&self) -> (Layout, Operand) {
        let (frames, columns): (Vec<Digit>, Vec<Digit>) = self.layout.digits.iter().partition(|it| it.keeps_column());
        let (along, column) = (count_of(&columns), self.layout.start.rem_euclid(ROW));
        let operand = Operand { source: self.source.clone(), layout: Layout::new(column, columns), along };
        (Layout { start: self.layout.start - column, digits: frames }, operand)
    }
}

/// The shape of a tensor's floats, if it has any and nothing else.
pub(super) fn float_shape(ty: &TensorType) -> Option<Vec<usize>> {
    match ty.dtype {
        _ if ty.len() == 0 => None,
        DataType::F32 => Some(ty.shape.clone()),
        DataType::Complex64 => Some([&ty.shape[..], &[2]].concat()),
        _ => None,
    }
}

/// Parts of one table that are evenly spaced in it, or that each go on where the last one ends.
pub(super) fn side_by_side(parts: &[Lanes]) -> Option<View> {
    let [first, others @ ..] = parts else { return None };
    let alike =
        |part: &Lanes| (&part.source, &part.before, &part.after) == (&first.source, &first.before, &first.after);
    (matches!(first.source, Source::Table(_)) && others.iter().all(alike)).then_some(())?;
    let pairs = || parts.iter().zip(others);

    let spacing = others.first().map_or(0, |second| second.start - first.start);
    let along = if pairs().all(|(part, next)| next.along == first.along && next.start - part.start == spacing) {
        [&[Digit { count: parts.len(), step: spacing }], &first.along[..]].concat()
    } else {
        let step = parts.iter().find_map(|part| part.along.first())?.step;
        let is_even = |part: &Lanes| part.along.len() <= 1 && part.along.iter().all(|digit| digit.step == step);
        let goes_on = |(part, next): (&Lanes, &Lanes)| next.start - part.start == count_of(&part.along) as i64 * step;
        (parts.iter().all(is_even) && pairs().all(goes_on)).then_some(())?;
        vec![Digit { count: parts.iter().map(|part| count_of(&part.along)).sum(), step }]
    };
    let digits = [&first.before[..], &along, &first.after].concat();
    Some(View { source: first.source.clone(), layout: Layout::new(first.start, digits) })
}
