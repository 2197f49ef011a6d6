//! How a size goes on as a length grows, so that a claim about every length comes down to finitely many.
//!
//! Sums, products and quotients with numbers, and the larger or smaller of two, all end up periodic: from some length
//! on, each further period adds the same amount. Two such sizes that agree up to two periods past that point agree
//! everywhere.

use super::formula::{Formula, Formulas, Size};
use crate::runtime::ops::binary::Binary;

/// The most formulas that one proof may evaluate.
const MOST_WORK: i64 = 1 << 27;

/// From the length `from` on, `period` more adds the same amount every time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Trend {
    pub from: i64,
    pub period: i64,
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl Trend {
    const STRAIGHT: Self = Self { from: 0, period: 1 };

    fn with(self, other: Self) -> Option<Self> {
        let period = (self.period / gcd(self.period, other.period)).checked_mul(other.period)?;
        Some(Self { from: self.from.max(other.from), period })
    }
}

/// The formulas that one size needs, as functions of a length.
struct Function<'a> {
    formulas: &'a [Formula],
    length: usize,
    /// In ascending order.
    needed: Vec<usize>,
    values: Vec<i64>,
    work: i64,
}

impl Function<'_> {
    fn value(&self, size: Size) -> i64 {
        match size {
            Size::Known(number) => number,
            Size::Open(index) => self.values[index],
        }
    }

    fn set_length(&mut self, length: i64) -> Option<()> {
        self.work += self.needed.len() as i64;
        (self.work <= MOST_WORK).then_some(())?;
        for position in 0..self.needed.len() {
            let index = self.needed[position];
            self.values[index] = match self.formulas[index] {
                Formula::Unknown => (index == self.length).then_some(length)?,
                Formula::Binary(op, a, b) => op.of_integers(self.value(a), self.value(b))?,
                Formula::FromEnd(at, size) if self.value(at) < 0 => self.value(at).checked_add(self.value(size))?,
                Formula::FromEnd(at, _) => self.value(at),
            };
        }
        Some(())
    }

    /// `a - b` at a length.
    fn difference(&mut self, a: Size, b: Size, length: i64) -> Option<i64> {
        self.set_length(length)?;
        self.value(a).checked_sub(self.value(b))
    }

    /// What a period adds to `a - b`.
    fn gain(&mut self, a: Size, b: Size, trend: Trend) -> Option<i64> {
        let first = self.difference(a, b, trend.from)?;
        self.difference(a, b, trend.from.checked_add(trend.period)?)?.checked_sub(first)
    }

    /// The trend from where the sign of `a - b` repeats with each period.
    fn settled(&mut self, a: Size, b: Size, trend: Trend) -> Option<Trend> {
        let gain = self.gain(a, b, trend)?;
        let mut periods = 0;
        for length in (trend.from..trend.from + trend.period).filter(|_| gain != 0) {
            let behind = self.difference(a, b, length)?.checked_mul(-gain.signum())?;
            periods = periods.max(behind.div_euclid(gain.checked_abs()?).checked_add(1)?);
        }
        Some(Trend { from: periods.checked_mul(trend.period)?.checked_add(trend.from)?, ..trend })
    }

    /// The trend of a quotient or a remainder: the dividend must gain a multiple of the divisor.
    fn divided(&mut self, a: Size, divisor: i64, trend: Trend) -> Option<Trend> {
        let gain = self.gain(a, Size::ZERO, trend)?.checked_rem(divisor)?;
        Some(Trend { period: trend.period.checked_mul(divisor / gcd(divisor, gain))?, ..trend })
    }

    fn trend(&mut self, size: Size) -> Option<Trend> {
        use {Binary::*, Size::Known};
        let mut trends = vec![Trend::STRAIGHT; self.formulas.len()];
        let of = |trends: &[Trend], size| if let Size::Open(index) = size { trends[index] } else { Trend::STRAIGHT };
        for index in self.needed.clone() {
            let (Formula::Binary(_, a, b) | Formula::FromEnd(a, b)) = self.formulas[index] else { continue };
            let both = of(&trends, a).with(of(&trends, b))?;
            trends[index] = match self.formulas[index] {
                Formula::Binary(Add | Sub, ..) | Formula::Binary(Mul, Known(_), _) => both,
                Formula::Binary(Mul, _, Known(_)) => both,
                Formula::Binary(Min | Max, ..) => self.settled(a, b, both)?,
                Formula::Binary(FloorDiv | FloorMod, _, Known(divisor @ 1..)) => self.divided(a, divisor, both)?,
                Formula::Binary(Div | TruncateMod, _, Known(divisor @ 1..)) => {
                    let settled = self.settled(a, Size::ZERO, both)?;
                    self.divided(a, divisor, settled)?
                }
                Formula::FromEnd(..) => self.settled(a, Size::ZERO, both)?,
                _ => return None,
            };
        }
        Some(of(&trends, size))
    }
}

impl Formulas {
    /// Whether `agrees(length, size)` holds at every length, where it compares the size with a number that follows the
    /// trend `other`. `None` if that cannot be told, as when the size depends on more than the length.
    pub(crate) fn always(
        &self,
        size: Size,
        length: Size,
        other: Trend,
        agrees: &dyn Fn(i64, i64) -> bool,
    ) -> Option<bool> {
        let Size::Open(length) = length else { return None };
        let mut is_needed = vec![false; self.all.len()];
        let need = |is_needed: &mut [bool], size| {
            if let Size::Open(index) = size {
                is_needed[index] = true;
            }
        };
        need(&mut is_needed, size);
        for index in (0..self.all.len()).rev() {
            if let (true, Formula::Binary(_, a, b) | Formula::FromEnd(a, b)) = (is_needed[index], self.all[index]) {
                need(&mut is_needed, a);
                need(&mut is_needed, b);
            }
        }
        is_needed[length] = true;
        let needed = (0..self.all.len()).filter(|&index| is_needed[index]).collect();
        let mut function = Function { formulas: &self.all, length, needed, values: vec![0; self.all.len()], work: 0 };

        let Trend { from, period } = function.trend(size)?.with(other)?;
        for length in 0..=period.checked_mul(2)?.checked_add(from)? {
            function.set_length(length)?;
            if !agrees(length, function.value(size)) {
                return Some(false);
            }
        }
        Some(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_is_found_however_late_it_begins() {
        let mut formulas = Formulas::default();
        let length = formulas.unknown();
        let frames = formulas.windows(length, Size::Known(400), 160);
        let cropped = formulas.binary(Binary::Min, frames, Size::Known(3000));
        let other = Trend { from: 400, period: 160 };
        let agrees = |length: i64, count: i64| count == if length < 400 { 0 } else { (length - 400) / 160 + 1 };
        assert_eq!(formulas.always(frames, length, other, &agrees), Some(true));
        assert_eq!(formulas.always(cropped, length, other, &agrees), Some(false));

        let batch = formulas.unknown();
        let of_both = formulas.add(frames, batch);
        let squared = formulas.product(&[frames, frames]);
        assert_eq!(formulas.always(of_both, length, other, &agrees), None);
        assert_eq!(formulas.always(squared, length, other, &agrees), None);
    }

    #[test]
    fn every_period_past_the_trend_adds_the_same() {
        use Binary::*;
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let mut formulas = Formulas::default();
            let mut sizes = vec![formulas.unknown()];
            for _ in 0..6 {
                let (a, b) = (sizes[random.usize(..sizes.len())], sizes[random.usize(..sizes.len())]);
                let op = [Add, Sub, Mul, Div, FloorDiv, FloorMod, TruncateMod, Min, Max][random.usize(..9)];
                let b = match op {
                    Add | Sub | Min | Max if random.bool() => b,
                    Add | Sub | Min | Max => Size::Known(random.i64(-300..300)),
                    _ => Size::Known(random.i64(1..7)),
                };
                sizes.push(if random.u8(..8) == 0 { formulas.bound(a, b) } else { formulas.binary(op, a, b) });
            }
            let (size, count) = (sizes[6], formulas.all.len());
            let needed = (0..count).collect();
            let mut function = Function { formulas: &formulas.all, length: 0, needed, values: vec![0; count], work: 0 };
            let trend = function.trend(size).unwrap();
            let gain = function.gain(size, Size::ZERO, trend);
            for later in (0..50).map(|_| random.i64(..).rem_euclid(5000)) {
                let from = trend.from + later;
                assert_eq!(function.gain(size, Size::ZERO, Trend { from, ..trend }), gain, "{:?}", formulas.all);
            }
        }
    }
}
