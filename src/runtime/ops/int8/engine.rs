//! Choosing the instruction set of integer layers at run time, and laying values out for it.

use bytemuck::Pod;

use super::{
    kernel::{Job, PANEL, Unit, Weights, run},
    portable::Portable,
};
use crate::{runtime::graph::elements_mut, simd::dispatch};

/// How a [`Unit`] wants its weights.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub group: usize,
    pub place: fn(usize, usize) -> usize,
    pub place_in_pair: fn(usize, usize) -> usize,
    pub arrange: fn(&[[i8; PANEL]], &mut [i8]),
}

/// A [`Unit`] that this CPU has.
#[derive(Clone, Copy)]
pub(super) struct Engine {
    pub layout: Layout,
    stage: fn(&[u8], u8, &mut [u8]),
    run: unsafe fn(Job),
}

impl Engine {
    fn of<U: Unit>(run: unsafe fn(Job)) -> Self {
        Self {
            layout: Layout { group: U::GROUP, place: U::place, place_in_pair: U::place_in_pair, arrange: arrange::<U> },
            stage: |input, flip, staged| stage::<U::Value>(input, flip ^ U::FLIP, staged),
            run,
        }
    }

    /// All that this CPU has, the fastest last.
    pub(super) fn available() -> Vec<Self> {
        let mut all = Vec::new();
        if cfg!(any(test, not(target_arch = "aarch64"))) {
            all.push(Self::of::<Portable>(run::<Portable, 2>));
        }
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            all.push(Self::of::<super::avx2::Avx2>(super::avx2::run));
            if is_x86_feature_detected!("avx512vnni") && is_x86_feature_detected!("avx512vl") {
                all.push(Self::of::<super::vnni::Vnni>(super::vnni::run));
            }
        }
        #[cfg(target_arch = "aarch64")]
        {
            use super::{
                dot::{self, NeonDot, NeonMatrix},
                neon::Neon,
            };
            all.push(Self::of::<Neon>(run::<Neon, 4>));
            if std::arch::is_aarch64_feature_detected!("dotprod") {
                all.push(Self::of::<NeonDot>(dot::run_with_dot));
            }
            if std::arch::is_aarch64_feature_detected!("i8mm") {
                all.push(Self::of::<NeonMatrix>(dot::run_with_matrices));
            }
        }
        all
    }

    /// Writes the input as the kernel reads it. `flip` is `0x80` if it is unsigned.
    pub(super) fn stage(self, weights: &Weights, input: &[u8], flip: u8, staged: &mut [u8]) {
        match weights {
            Weights::Product(_) => (self.stage)(input, flip, staged),
            Weights::Depthwise(_) => stage::<i16>(input, flip, staged),
        }
    }

    /// # Safety
    /// Nothing else uses the job's block of the output meanwhile.
    pub(super) unsafe fn run(self, job: Job) {
        // SAFETY: the caller's promise, and an engine is only made for instructions that the CPU has.
        unsafe { (self.run)(job) }
    }
}

fn stage<T: Pod + From<i8>>(input: &[u8], flip: u8, staged: &mut [u8]) {
    dispatch!(_simd => for (to, &byte) in elements_mut::<T>(staged).iter_mut().zip(input) {
        *to = T::from((byte ^ flip) as i8);
    });
}

/// Puts lines of weights, one for each input value, in the order of `U`.
fn arrange<U: Unit>(lines: &[[i8; PANEL]], to: &mut [i8]) {
    for (lines, to) in lines.chunks_exact(U::GROUP).zip(to.chunks_exact_mut(U::GROUP * PANEL)) {
        for channel in 0..PANEL {
            for (k, line) in lines.iter().enumerate() {
                to[U::place(k, channel)] = line[channel];
            }
        }
    }
}
