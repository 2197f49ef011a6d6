//! Where the elements of a tensor come from, as index arithmetic.
//!
//! An element's place in row-major order is a number in a mixed radix. Its address is a start, plus a step for each
//! unit of each digit. A reshape changes nothing in that, and a slice or a transpose gives other digits, so composing
//! them costs the number of axes and not of elements.

use crate::runtime::graph::Strided;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Digit {
    pub count: usize,
    pub step: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Layout {
    pub start: i64,
    /// Outermost first. None counts to just 1, and no two neighbours could be one.
    pub digits: Vec<Digit>,
}

pub(super) fn count_of(digits: &[Digit]) -> usize {
    digits.iter().map(|digit| digit.count).product()
}

/// Takes the innermost digits that count to `count` off the end, splitting one if need be.
pub(super) fn take_inner(digits: &mut Vec<Digit>, mut count: usize) -> Option<Vec<Digit>> {
    let mut taken = Vec::new();
    while count > 1 {
        let Digit { count: held, step } = digits.pop()?;
        let part = held.min(count);
        (held.is_multiple_of(part) && count.is_multiple_of(part)).then_some(())?;
        if part < held {
            digits.push(Digit { count: held / part, step: step * part as i64 });
        }
        taken.insert(0, Digit { count: part, step });
        count /= part;
    }
    Some(taken)
}

/// Splits digits until all the lists have the same counts.
pub(super) fn align(mut lists: Vec<Vec<Digit>>) -> Option<Vec<Vec<Digit>>> {
    let mut aligned = vec![Vec::new(); lists.len()];
    while let Some(count) = lists.iter().filter_map(|list| Some(list.last()?.count)).min() {
        for (list, aligned) in lists.iter_mut().zip(&mut aligned) {
            aligned.splice(..0, take_inner(list, count)?);
        }
    }
    Some(aligned)
}

impl Layout {
    pub(super) fn new(start: i64, digits: impl IntoIterator<Item = Digit>) -> Self {
        let mut merged = Vec::<Digit>::new();
        for digit in digits.into_iter().filter(|digit| digit.count != 1) {
            let continues = |outer: &mut Digit| digit.step.checked_mul(digit.count as i64) == Some(outer.step);
            let outer_count = merged.pop_if(continues).map_or(1, |outer| outer.count);
            merged.push(Digit { count: outer_count * digit.count, step: digit.step });
        }
        Self { start, digits: merged }
    }

    /// Evenly spaced addresses from 0 on.
    pub(super) fn even(count: usize, step: i64) -> Self {
        Self::new(0, [Digit { count, step }])
    }

    /// The floats of a block of bytes.
    pub(super) fn of_floats(block: &Strided) -> Option<Self> {
        const FLOAT: usize = size_of::<f32>();
        let (&(run, _), outer) = block.axes.split_last()?;
        let digits = outer.iter().map(|&(count, step)| Digit { count, step: step as i64 / FLOAT as i64 });
        Some(Self::new((block.start / FLOAT) as i64, digits.chain([Digit { count: run / FLOAT, step: 1 }])))
    }

    /// Every address, in order.
    pub(super) fn addresses(&self) -> Vec<i64> {
        self.digits.iter().fold(vec![self.start], |outer, &Digit { count, step }| {
            outer.into_iter().flat_map(|start| (0..count as i64).map(move |index| start + index * step)).collect()
        })
    }

    /// The elements at the places that `places` lists. `None` unless their addresses are a layout again, which they are
    /// if stepping through the places never carries from one of these digits into another.
    pub(super) fn select(&self, places: &Layout) -> Option<Self> {
        let weights: Vec<_> = (1..=self.digits.len()).map(|inner| count_of(&self.digits[inner..]) as i64).collect();
        let firsts = self.digits.iter().zip(&weights).map(|(digit, weight)| places.start / weight % digit.count as i64);
        // The lowest and the highest value that each digit takes.
        let mut reach: Vec<_> = firsts.map(|first| (first, first)).collect();
        let start = self.start + reach.iter().zip(&self.digits).map(|((at, _), digit)| at * digit.step).sum::<i64>();

        let mut selected = Vec::new();
        for &Digit { count, step } in places.digits.iter().rev() {
            let (mut count, mut distance) = (count, step.abs());
            if step == 0 {
                selected.push(Digit { count, step });
                continue;
            }
            while count > 1 {
                let index = weights.iter().position(|&weight| weight <= distance)?;
                let (own, units) = (self.digits[index], distance / weights[index]);
                (distance % weights[index] == 0).then_some(())?;
                // Either the rest stays within this digit, or whole rounds of it go on in the next.
                let stays = (count as i64 - 1) * units < own.count as i64;
                let part = if stays { count } else { own.count / units as usize };
                (stays || (part > 1 && part * units as usize == own.count && count.is_multiple_of(part)))
                    .then_some(())?;
                let (lowest, highest) = &mut reach[index];
                *(if step > 0 { highest } else { lowest }) += step.signum() * units * (part as i64 - 1);
                selected.push(Digit { count: part, step: step.signum() * units * own.step });
                (count, distance) = (count / part, distance * part as i64);
            }
        }
        let within = |(&(lowest, highest), digit): (&(i64, i64), &Digit)| lowest >= 0 && highest < digit.count as i64;
        reach.iter().zip(&self.digits).all(within).then(|| Self::new(start, selected.into_iter().rev()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_layout(random: &mut fastrand::Rng, steps: &[i64]) -> Layout {
        let digit = |_| Digit { count: random.usize(1..=6), step: steps[random.usize(..steps.len())] };
        Layout::new(0, Vec::from_iter((0..3).map(digit)))
    }

    #[test]
    fn a_selection_has_the_addresses_of_its_places() {
        let (mut random, mut composed) = (fastrand::Rng::with_seed(4), 0);
        for _ in 0..200_000 {
            let source = Layout { start: 7, ..random_layout(&mut random, &[1, 2, 6, 50, -9, 0]) };
            let places = random_layout(&mut random, &[1, 1, 2, 3, 4, 6, 12, 0, -1, -4]);
            let places = Layout { start: random.i64(0..12), ..places };
            let all = source.addresses();
            let wanted: Option<Vec<_>> =
                places.addresses().into_iter().map(|place| all.get(usize::try_from(place).ok()?).copied()).collect();
            if let Some((wanted, selected)) = wanted.zip(source.select(&places)) {
                assert_eq!(selected.addresses(), wanted, "{places:?} of {source:?}");
                composed += 1;
            }
        }
        assert!(composed > 10_000, "only {composed} were composed");
    }
}
