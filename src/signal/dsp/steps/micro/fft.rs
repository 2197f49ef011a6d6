//! A real FFT in 16 bits with the roundings of KISS FFT, which divides by the radix in every pass.
//!
//! Each pass first gathers its inputs, so that its butterflies read and write whole vectors.

use std::f64::consts::{PI, TAU};

/// The real and the imaginary part.
type Point = [i16; 2];

#[derive(Debug)]
struct Pass {
    radix: usize,
    /// Where each input lies in the last pass's output: all first inputs of the butterflies, then all second ones.
    sources: Vec<u16>,
    /// For each input but the first ones.
    twiddles: Vec<Point>,
}

#[derive(Debug)]
pub(super) struct FixedFft {
    passes: Vec<Pass>,
    /// From the transform of sample pairs to bins 1 and up.
    unpacking: Vec<Point>,
}

pub(super) struct Scratch {
    gathered: Vec<Point>,
    points: Vec<Point>,
    energies: Vec<i32>,
}

fn twiddle(phase: f64) -> Point {
    [libm::cos(phase), libm::sin(phase)].map(|part| (0.5 + f64::from(i16::MAX) * part).floor() as i16)
}

#[inline(always)]
fn rounded(product: i32) -> i16 {
    (product.wrapping_add(1 << 14) >> 15) as i16
}

#[inline(always)]
fn divided(part: i16, radix: usize) -> i16 {
    rounded(i32::from(part) * i32::from(i16::MAX / radix as i16))
}

#[inline(always)]
fn times(a: Point, b: Point) -> Point {
    let product = |left: i16, right: i16| i32::from(left) * i32::from(right);
    let real = product(a[0], b[0]).wrapping_sub(product(a[1], b[1]));
    [rounded(real), rounded(product(a[0], b[1]).wrapping_add(product(a[1], b[0])))]
}

#[inline(always)]
fn sum_and_difference(a: Point, b: Point) -> (Point, Point) {
    ([a[0].wrapping_add(b[0]), a[1].wrapping_add(b[1])], [a[0].wrapping_sub(b[0]), a[1].wrapping_sub(b[1])])
}

#[inline(always)]
fn energy(real: i32, imaginary: i32) -> i32 {
    let (real, imaginary) = (real >> 1, imaginary >> 1);
    (real * real).wrapping_add(imaginary * imaginary)
}

impl FixedFft {
    /// For a power of two, from 4 to 32768.
    pub fn new(length: usize) -> Self {
        let (points, mut passes, mut size) = (length / 2, Vec::new(), 1);
        // Between passes the points are `[size, transforms]`: bin after bin, of all the shorter transforms.
        while size < points {
            let radix = if (points / size).ilog2() % 2 == 1 { 2 } else { 4 };
            let (butterflies, transforms) = (points / radix, points / radix / size);
            let input_and_bin = |at: usize| (at / butterflies, at % butterflies / transforms);
            let source = |at: usize| {
                let (input, bin) = input_and_bin(at);
                ((bin * radix + input) * transforms + at % transforms) as u16
            };
            let turn = |(input, bin): (usize, usize)| twiddle(-TAU * (input * bin * transforms) as f64 / points as f64);
            let twiddles = (butterflies..points).map(input_and_bin).map(turn).collect();
            passes.push(Pass { radix, sources: (0..points).map(source).collect(), twiddles });
            size *= radix;
        }
        let unpacking = (1..=points / 2).map(|bin| twiddle(-PI * (bin as f64 / points as f64 + 0.5))).collect();
        Self { passes, unpacking }
    }

    pub fn scratch(&self) -> Scratch {
        let points = vec![[0; 2]; 2 * self.unpacking.len()];
        Scratch { energies: vec![0; points.len()], gathered: points.clone(), points }
    }

    /// The squared magnitude of each bin. The first and the Nyquist bin are in no channel, and are left out.
    #[inline(always)]
    pub fn energies<'a>(&self, samples: &[i16], scratch: &'a mut Scratch) -> &'a [i32] {
        let Scratch { gathered, points, energies } = scratch;
        points.copy_from_slice(samples.as_chunks().0);
        for pass in &self.passes {
            pass.run(points, gathered);
        }
        let half = self.unpacking.len();
        for (bin, twiddle) in (1..).zip(&self.unpacking) {
            let (point, mirror) = (points[bin], points[2 * half - bin]);
            let conjugate = [divided(mirror[0], 2), divided(mirror[1].wrapping_neg(), 2)];
            let (even, odd) = sum_and_difference([divided(point[0], 2), divided(point[1], 2)], conjugate);
            let ([even_re, even_im], [odd_re, odd_im]) = (even.map(i32::from), times(odd, *twiddle).map(i32::from));
            energies[bin] = energy(even_re + odd_re, even_im + odd_im);
            energies[2 * half - bin] = energy(even_re - odd_re, odd_im - even_im);
        }
        energies
    }
}

impl Pass {
    #[inline(always)]
    fn run(&self, points: &mut [Point], gathered: &mut [Point]) {
        let count = points.len() / self.radix;
        gathered.iter_mut().zip(&self.sources).for_each(|(slot, source)| *slot = points[usize::from(*source)]);
        gathered.as_flattened_mut().iter_mut().for_each(|part| *part = divided(*part, self.radix));
        gathered[count..].iter_mut().zip(&self.twiddles).for_each(|(point, twiddle)| *point = times(*point, *twiddle));
        if self.radix == 4 {
            let (early, late) = gathered.split_at_mut(2 * count);
            for (early, late) in early.iter_mut().zip(&mut *late) {
                (*early, *late) = sum_and_difference(*early, *late);
            }
            // The difference of the odd inputs is turned by a quarter.
            late[count..].iter_mut().for_each(|point| *point = [point[1], point[0].wrapping_neg()]);
        }
        let (sums, differences) = points.split_at_mut(points.len() / 2);
        let outputs = sums.chunks_exact_mut(count).zip(differences.chunks_exact_mut(count));
        for (pairs, (sums, differences)) in gathered.chunks_exact(2 * count).zip(outputs) {
            let (first, second) = pairs.split_at(count);
            for (((sum, difference), a), b) in sums.iter_mut().zip(differences).zip(first).zip(second) {
                (*sum, *difference) = sum_and_difference(*a, *b);
            }
        }
    }
}
