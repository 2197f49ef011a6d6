//! The radices of a length. They do not depend on the CPU, so neither do the bits.

/// The largest radix. One without a kernel of its own costs its square in each butterfly.
pub(super) const LARGEST: usize = 31;
/// The values in a row of points, and the rows that the last pass takes at a time.
pub(super) const BLOCK: usize = 8;

/// The radices that have kernels of their own, in each place.
pub(super) const FIRST: [usize; 8] = [3, 4, 5, 6, 7, 8, 9, 10];
pub(super) const MIDDLE: [usize; 6] = [8, 7, 6, 5, 4, 3];
pub(super) const LAST: [usize; 2] = [7, 8];

#[derive(Debug, PartialEq)]
pub(super) struct Factors {
    pub first: usize,
    pub middle: Vec<usize>,
    /// Also the number of columns that a frame is read as.
    pub last: usize,
}

impl Factors {
    /// The cheapest, or `None` for a length with a prime factor above [`LARGEST`].
    pub fn of(length: usize) -> Option<Self> {
        let divisors = |number: usize| (1..=LARGEST).rev().filter(move |radix| number.is_multiple_of(*radix));
        let ends = divisors(length).flat_map(|last| divisors(length / last).map(move |first| (first, last)));
        let all = ends.filter_map(|(first, last)| Some(Self { first, middle: middle(length / first / last)?, last }));
        all.min_by_key(Self::cost)
    }

    pub fn rows(&self) -> usize {
        self.first * self.middle.iter().product::<usize>()
    }

    /// In proportion to the time, with the lanes that stay empty.
    fn cost(&self) -> usize {
        let per_vector = |radix: usize, own: &[usize]| if own.contains(&radix) { 4 } else { 8 + radix };
        let middle: usize = self.middle.iter().map(|radix| per_vector(*radix, &MIDDLE)).sum();
        let down = self.rows() * self.last.div_ceil(BLOCK) * (per_vector(self.first, &FIRST) + middle);
        let complex_rows = (self.rows() - 1) / 2;
        let vectors_across = 2 * complex_rows.div_ceil(BLOCK) + (self.rows() - 2 * complex_rows);
        down + vectors_across * self.last * (per_vector(self.last, &LAST) + 4)
    }
}

fn middle(mut rest: usize) -> Option<Vec<usize>> {
    let mut radices = Vec::new();
    while rest > 1 {
        // A two that is left over would have no kernel.
        let leaves_a_two = |radix: usize| rest / radix % 4 == 2 && !(rest / radix).is_multiple_of(3);
        let own = MIDDLE.into_iter().filter(|radix| radix % 2 == 1 || !leaves_a_two(*radix));
        let radix = own.chain(2..=LARGEST).find(|radix| rest.is_multiple_of(*radix))?;
        radices.push(radix);
        rest /= radix;
    }
    Some(radices)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lengths_of_audio_have_kernels_of_their_own() {
        for length in [256, 320, 400, 441, 448, 480, 512, 800, 882, 960, 1024, 1200, 1764, 2048, 2205, 4096, 8192] {
            let factors = Factors::of(length).unwrap();
            assert_eq!(factors.rows() * factors.last, length);
            assert!(FIRST.contains(&factors.first) && LAST.contains(&factors.last), "{factors:?}");
            assert!(factors.middle.iter().all(|radix| MIDDLE.contains(radix)), "{factors:?}");
        }
        assert_eq!(Factors::of(2048), Some(Factors { first: 8, middle: vec![8, 4], last: 8 }));
        assert_eq!(Factors::of(551), Some(Factors { first: 29, middle: vec![], last: 19 }));
        assert_eq!(Factors::of(1103), None);
    }
}
