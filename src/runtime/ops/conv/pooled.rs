//! Max pooling within the convolution before it, so that the large tensor between the two never leaves the cache.

use crate::{
    error::Result,
    runtime::{
        graph::{Inputs, volume},
        ops::{
            copy::for_each_index,
            depthwise::{self, Combine},
            gemm::{Rows, Starts, Target},
            window::{Span, Windows},
        },
    },
};

/// Pooled outputs that are computed at a time.
const BLOCK: usize = 24;

/// Gives the outputs of the windows that have these starts.
type Convolve<'a> = &'a mut dyn FnMut(&[u32], &mut [f32]) -> Result<()>;

pub(super) struct Pooler {
    /// Where each member of a pooling window lies in a block, from the first.
    members: Vec<u32>,
    channels: usize,
}

impl Pooler {
    /// Puts the convolution's windows in the order of the pooling windows. One that hangs over an edge repeats it.
    pub(super) fn new(inputs: &Inputs, windows: &mut Windows, pooling: &[Span], channels: usize) -> Result<Self> {
        let kernel: Vec<_> = pooling.iter().map(|span| span.kernel).collect();
        let shape = [windows.shape[0]].into_iter().chain(pooling.iter().map(|span| span.output));
        let (shape, rank): (Vec<_>, _) = (shape.chain(kernel.iter().copied()).collect(), pooling.len());
        let all = std::mem::take(&mut windows.starts);
        if !all.is_empty() {
            inputs.afford::<u32>(volume(&shape).saturating_add(all.len()))?;
            for_each_index(&shape, &mut |index| {
                let pixel = pooling.iter().enumerate().fold(index[0], |pixel, (axis, span)| {
                    let at = index[1 + axis] * span.stride + index[1 + rank + axis];
                    pixel * span.input + at.saturating_sub(span.before as usize).min(span.input - 1)
                });
                windows.starts.push(all[pixel]);
            });
        }
        let members = (0..volume(&kernel)).map(|member| member.saturating_mul(channels) as u32).collect();
        Ok(Self { members, channels })
    }

    /// How many floats of scratch [`Pooler::run`] needs: whole cache lines.
    pub(super) fn scratch(&self) -> usize {
        volume(&[BLOCK, self.members.len(), self.channels.next_multiple_of(16)])
    }

    pub(super) fn run(&self, starts: &[u32], convolve: Convolve, block: &mut [f32], to: &mut [f32]) -> Result<()> {
        let (taps, channels) = (&self.members[..], self.channels);
        for (starts, to) in starts.chunks(BLOCK * taps.len()).zip(to.chunks_mut(BLOCK * channels)) {
            let values = &mut block[..starts.len() * channels];
            convolve(starts, values)?;
            let starts = Starts::Even { count: to.len() / channels, step: taps.len() * channels };
            depthwise::run(Rows { values, starts, taps }, Combine::Max, Target::plain(to, channels, None));
        }
        Ok(())
    }
}
