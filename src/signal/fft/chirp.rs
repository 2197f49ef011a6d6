//! Lengths with a large prime factor, as a convolution with a chirp (Bluestein's algorithm) in a longer transform.

use num_complex::Complex32;

use super::{Bins, RealFft, Scratch, Window, factors::BLOCK, tables::turn};

pub(super) struct Chirp {
    longer: RealFft,
    /// `e^(-iπn² / length)` for each sample.
    turns: Vec<[f32; 2]>,
    /// The spectra of the real and the imaginary parts of its conjugate.
    kernel: [Vec<f32>; 2],
}

#[derive(Debug)]
pub(super) struct Memory {
    longer: Scratch,
    spectra: [Vec<f32>; 2],
    parts: [Vec<f32>; 2],
}

fn complex(parts: &[f32; 2]) -> Complex32 {
    Complex32::new(parts[0], parts[1])
}

impl Chirp {
    pub fn new(length: usize) -> Self {
        // Only half of the bins are wanted, so the others may wrap around.
        let needed = length + length / 2;
        let fast = [4, 5, 6, 7].map(|factor| factor * needed.div_ceil(factor).next_power_of_two().max(BLOCK));
        let longer = RealFft::of_any_length(fast.into_iter().fold(usize::MAX, usize::min));
        let turns: Vec<_> = (0..length as u64).map(|sample| turn(sample * sample, length as u64)).collect();
        let kernel = [(0, 1.0), (1, -1.0)].map(|(part, sign)| {
            let lag = |at: usize| if at <= length / 2 { at } else { longer.length - at };
            let value = |at: usize| turns.get(lag(at)).map_or(0.0, |turn| sign * turn[part]);
            let mut spectrum = vec![0.0; Bins::Complex.values(longer.length)];
            longer.forward(&(0..longer.length).map(value).collect::<Vec<_>>(), &mut spectrum, &mut longer.scratch());
            spectrum
        });
        Self { longer, turns, kernel }
    }

    /// The window times the chirp's real parts, and times its imaginary ones.
    pub fn windows(&self, weights: &[f32]) -> [Window; 2] {
        [0, 1].map(|part| {
            let turned: Vec<_> = weights.iter().zip(&self.turns).map(|(weight, turn)| weight * turn[part]).collect();
            self.longer.window(&turned)
        })
    }

    pub fn memory(&self) -> Memory {
        let parts = [(); 2].map(|()| vec![0.0; self.turns.len() / 2 + 1]);
        Memory { longer: self.longer.scratch(), spectra: self.kernel.clone(), parts }
    }

    #[inline(never)]
    pub fn spectrum(&self, frame: &[f32], windows: &[Window; 2], bins: Bins, out: &mut [f32], memory: &mut Memory) {
        let Memory { longer, spectra, parts } = memory;
        for (window, spectrum) in windows.iter().zip(&mut *spectra) {
            self.longer.spectrum(frame, window, Bins::Complex, (spectrum, out.as_ptr()), longer);
        }
        let [re, im] = spectra.each_mut().map(|spectrum| spectrum.as_chunks_mut().0);
        let [kernel_re, kernel_im] = self.kernel.each_ref().map(|spectrum| spectrum.as_chunks().0);
        for ((re, im), (kernel_re, kernel_im)) in re.iter_mut().zip(im).zip(kernel_re.iter().zip(kernel_im)) {
            let real = complex(re) * complex(kernel_re) - complex(im) * complex(kernel_im);
            let imaginary = complex(re) * complex(kernel_im) + complex(im) * complex(kernel_re);
            (*re, *im) = ([real.re, real.im], [imaginary.re, imaginary.im]);
        }
        for (spectrum, part) in spectra.iter().zip(&mut *parts) {
            self.longer.inverse(spectrum, part, longer);
        }
        let convolved = parts[0].iter().zip(&parts[1]).map(|(re, im)| Complex32::new(*re, *im));
        match bins {
            Bins::Magnitude => out.iter_mut().zip(convolved).for_each(|(slot, bin)| *slot = bin.norm_sqr().sqrt()),
            Bins::Power => out.iter_mut().zip(convolved).for_each(|(slot, bin)| *slot = bin.norm_sqr()),
            Bins::Complex => {
                let (out, length) = (out.as_chunks_mut().0, self.turns.len());
                for ((slot, value), turn) in out.iter_mut().zip(convolved).zip(&self.turns) {
                    let bin = value * complex(turn);
                    *slot = [bin.re, bin.im];
                }
                for real_bin in [0, if length.is_multiple_of(2) { length / 2 } else { 0 }] {
                    out[real_bin][1] = 0.0;
                }
            }
        }
    }
}
