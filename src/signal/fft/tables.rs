//! The factorisation and twiddles that both SIMD kernels share, so that they give the same bits.
//!
//! `2 * half` real samples are read as `half` complex points. Decimation-in-frequency passes run in place, and a last
//! pass of radix 8 has no twiddles. Points and twiddles lie in blocks of 8 real parts, then 8 imaginary parts.

use std::f64::consts::{PI, TAU};

use crate::simd::{Aligned, MAX_LANES};

/// Points in a block, which is also the last radix.
pub(super) const BLOCK: usize = 8;

/// Where the real part of a point lies. Its imaginary part lies `BLOCK` further on.
#[inline(always)]
pub(super) fn place(point: usize) -> usize {
    2 * point - point % BLOCK
}

#[derive(Debug)]
pub(super) struct Pass {
    pub radix: usize,
    /// Points between the legs of a butterfly: a multiple of `BLOCK`.
    pub stride: usize,
    /// For each block of butterflies, a block of twiddles for each leg but the first.
    pub twiddles: Aligned,
}

#[derive(Debug)]
pub(super) struct Tables {
    pub half: usize,
    pub passes: Vec<Pass>,
    /// Where the block lies whose last butterfly gives bins `k + j * half / 8`, for each `k`. The last entry
    /// repeats to fill a vector.
    pub block_of_bin: Vec<u32>,
    /// Twiddles that make the real spectrum, for bins from 1 to `half / 2` rounded up to a block.
    pub untangling: Aligned,
    /// The same for the kernel whose last pass runs in place, one pair of bins at a time.
    pub pairs: Vec<Pair>,
}

/// The points that hold bins `k` and `half - k`, times 8 to suit an address mode, and their twiddle.
#[derive(Debug)]
pub(super) struct Pair {
    pub low: u32,
    pub high: u32,
    pub twiddle: [f32; 2],
}

/// The radices before the last, or `None` for a length without SIMD kernels.
pub(super) fn radices(length: usize) -> Option<Vec<usize>> {
    if length < 4 * BLOCK || !length.is_multiple_of(2 * BLOCK) {
        return None;
    }
    let (mut rest, mut radices) = (length / (2 * BLOCK), Vec::new());
    while rest > 1 {
        // Eight would leave a slow pass of two from 16, so that goes as four by four.
        let radix = [5, 8, 4, 3, 2].into_iter().find(|&r| rest.is_multiple_of(r) && (r != 8 || rest % 32 != 16))?;
        radices.push(radix);
        rest /= radix;
    }
    Some(radices)
}

impl Tables {
    pub fn new(length: usize) -> Option<Self> {
        let half = length / 2;
        let mut span = half;
        let passes: Vec<_> = radices(length)?
            .into_iter()
            .map(|radix| {
                span /= radix;
                Pass::new(radix, span)
            })
            .collect();

        let blocks = half / BLOCK;
        let first_point = |mut bin: usize| {
            passes.iter().fold(0, |point, pass| {
                let leg = bin % pass.radix;
                bin /= pass.radix;
                point + leg * pass.stride
            })
        };
        let block_of_bin =
            (0..blocks.max(MAX_LANES)).map(|bin| place(first_point(bin.min(blocks - 1))) as u32).collect();
        let point_of_bin = |bin: usize| 8 * (first_point(bin % blocks) + bin / blocks) as u32;

        let pairs = (half / 2).next_multiple_of(BLOCK);
        let mut untangling = Aligned::zeros(2 * pairs);
        for pair in 0..pairs {
            // Measured from the middle bin, so that mirrored bins get exactly mirrored twiddles.
            let (sin, cos) = (PI * ((pair + 1) as f64 - (half / 2) as f64) / half as f64).sin_cos();
            (untangling[place(pair)], untangling[place(pair) + BLOCK]) = (-cos as f32, sin as f32);
        }
        let pair = |bin: usize| Pair {
            low: point_of_bin(bin),
            high: point_of_bin(half - bin),
            twiddle: [untangling[place(bin - 1)], untangling[place(bin - 1) + BLOCK]],
        };
        let pairs = (1..=half / 2).map(pair).collect();
        Some(Self { half, passes, block_of_bin, untangling, pairs })
    }
}

impl Pass {
    fn new(radix: usize, stride: usize) -> Self {
        let mut twiddles = Aligned::zeros(2 * stride * (radix - 1));
        for point in 0..stride {
            for leg in 1..radix {
                let (sin, cos) = (-TAU * (point * leg) as f64 / (radix * stride) as f64).sin_cos();
                let at = (point / BLOCK * (radix - 1) + leg - 1) * 2 * BLOCK + point % BLOCK;
                (twiddles[at], twiddles[at + BLOCK]) = (cos as f32, sin as f32);
            }
        }
        Self { radix, stride, twiddles }
    }
}

#[cfg(test)]
mod tests {
    use super::radices;

    #[test]
    fn the_sizes_of_audio_have_kernels() {
        for length in [64, 128, 256, 320, 400, 480, 512, 960, 1024, 1200, 2048, 4096, 8192] {
            assert_eq!(radices(length).unwrap().iter().product::<usize>() * 16, length);
        }
        assert_eq!(radices(2048).unwrap(), [8, 4, 4]);
        for length in [16, 200, 441, 448, 1103] {
            assert_eq!(radices(length), None);
        }
    }
}
