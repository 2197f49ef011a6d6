//! Sizes that are numbers, or formulas of sizes that only a run can tell.

use std::collections::BTreeMap;

use crate::runtime::ops::binary::Binary;

/// Two open sizes that are equal here are equal in every run. Two that differ here may be equal too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Size {
    Known(i64),
    /// The index of its formula.
    Open(usize),
}

impl Size {
    pub(crate) const ZERO: Self = Self::Known(0);
    pub(crate) const ONE: Self = Self::Known(1);

    pub(crate) fn known(self) -> Option<i64> {
        if let Self::Known(number) = self { Some(number) } else { None }
    }
}

impl From<usize> for Size {
    fn from(size: usize) -> Self {
        Self::Known(size as i64)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Formula {
    Unknown,
    Binary(Binary, Size, Size),
    /// An index, plus the size of its axis if it is negative.
    FromEnd(Size, Size),
}

#[derive(Default)]
pub(crate) struct Formulas {
    /// Each refers only to those before it.
    pub(super) all: Vec<Formula>,
    made: BTreeMap<(u8, Size, Size), Size>,
}

impl Formulas {
    fn add_formula(&mut self, formula: Formula) -> Size {
        self.all.push(formula);
        Size::Open(self.all.len() - 1)
    }

    /// A size of which nothing is known.
    pub(crate) fn unknown(&mut self) -> Size {
        self.add_formula(Formula::Unknown)
    }

    pub(super) fn unknowns(&mut self, count: usize) -> Vec<Size> {
        (0..count).map(|_| self.unknown()).collect()
    }

    pub(super) fn binary(&mut self, op: Binary, a: Size, b: Size) -> Size {
        use {Binary::*, Size::Known};
        match (op, a, b) {
            (_, Known(a), Known(b)) => op.of_integers(a, b).map_or_else(|| self.unknown(), Known),
            (Add | Sub, _, Size::ZERO) | (Mul | Div | FloorDiv, _, Size::ONE) => a,
            (Add, Size::ZERO, _) | (Mul, Size::ONE, _) => b,
            (Mul, Size::ZERO, _) | (Mul, _, Size::ZERO) => Size::ZERO,
            (Min | Max, ..) if a == b => a,
            _ => self.made.get(&(op as u8, a, b)).copied().unwrap_or_else(|| {
                let size = self.add_formula(Formula::Binary(op, a, b));
                self.made.insert((op as u8, a, b), size);
                size
            }),
        }
    }

    pub(super) fn add(&mut self, a: Size, b: Size) -> Size {
        self.binary(Binary::Add, a, b)
    }

    pub(super) fn product(&mut self, sizes: &[Size]) -> Size {
        sizes.iter().fold(Size::ONE, |product, &size| self.binary(Binary::Mul, product, size))
    }

    /// How many of `from`, `from + step` and so on lie below `to`, for a positive step.
    pub(super) fn steps(&mut self, from: Size, to: Size, step: i64) -> Size {
        let distance = self.binary(Binary::Sub, to, from);
        let distance = self.binary(Binary::Max, distance, Size::ZERO);
        let Some(to_round_up) = i32::try_from(step - 1).ok() else { return self.unknown() };
        let rounded_up = self.add(distance, Size::Known(to_round_up.into()));
        self.binary(Binary::FloorDiv, rounded_up, Size::Known(step))
    }

    /// How many windows of this extent, `stride` apart, fit in `size`.
    pub(super) fn windows(&mut self, size: Size, extent: Size, stride: i64) -> Size {
        let past_last_start = self.binary(Binary::Sub, size, extent);
        let past_last_start = self.add(past_last_start, Size::ONE);
        self.steps(Size::ZERO, past_last_start, stride)
    }

    /// Where a bound of a forward slice lies along an axis, as in Python.
    pub(super) fn bound(&mut self, index: Size, size: Size) -> Size {
        /// No axis is longer.
        const PAST_ANY_END: i64 = i32::MAX as i64;
        let from_start = match index {
            Size::ZERO => return index,
            Size::Known(PAST_ANY_END..) => return size,
            _ if index == size => return size,
            Size::Known(1..) => return self.binary(Binary::Min, index, size),
            Size::Known(_) => self.add(index, size),
            Size::Open(_) => self.add_formula(Formula::FromEnd(index, size)),
        };
        let at_least_zero = self.binary(Binary::Max, from_start, Size::ZERO);
        self.binary(Binary::Min, at_least_zero, size)
    }

    /// The shape that two broadcast to, given that they do.
    pub(super) fn broadcast(&mut self, a: &[Size], b: &[Size]) -> Vec<Size> {
        let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
        let mut shape = long.to_vec();
        for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
            *size = match (*size, other) {
                (Size::ONE, either) | (either, Size::ONE) => either,
                (known @ Size::Known(_), _) | (_, known @ Size::Known(_)) => known,
                (one, other) if one == other => one,
                _ => self.unknown(),
            };
        }
        shape
    }
}
