//! Framing, window, FFT and every operation within a frame after it, in one pass over a few frames at a time.

use std::ops::Range;

use super::{Rows, State, Step};
use crate::{
    error::Result,
    signal::{
        dsp::{Conditioning, Framing, Stft, rows::RowOps},
        fft::{Bins, RealFft, Window},
    },
    simd::{Aligned, MAX_LANES, Path, dispatch},
};

/// With longer hops, waiting for a vector's worth of frames would hold too many samples.
const LONGEST_GROUPED_HOP: usize = 4096;

#[derive(Debug)]
pub(crate) struct StftStep {
    framing: Framing,
    fft: RealFft,
    window: Window,
    conditioning: Option<(Conditioning, Vec<f32>)>,
    bins: Bins,
    then: RowOps,
    /// How many frames go through the frame-per-lane kernel at once, or 1 where it is not used.
    group: usize,
}

impl StftStep {
    pub(crate) fn new(stft: &Stft, conditioning: Option<Conditioning>, bins: Bins, then: RowOps) -> Result<Self> {
        let fft = RealFft::new(stft.fft_length)?;
        // Without a matrix to shrink the frames, transposing them back costs what the kernel saves.
        let pays = bins != Bins::Complex && then.has_matrix() && stft.framing.hop <= LONGEST_GROUPED_HOP;
        Ok(Self {
            framing: stft.framing,
            window: fft.window(&stft.window),
            conditioning: conditioning.map(|conditioning| (conditioning, stft.window.clone())),
            group: if pays && fft.runs_frame_per_lane() { Path::best().lanes() } else { 1 },
            fft,
            bins,
            then,
        })
    }

    fn skip_below(&self) -> usize {
        self.conditioning.as_ref().map_or(0, |(conditioning, _)| conditioning.skip_below)
    }

    /// The samples of `energies.len()` frames and the distance between their starts: in place where they can be.
    #[inline]
    fn frames<'a>(
        &self,
        input: &'a Rows,
        first: i64,
        energies: &mut [f32],
        staged: &'a mut [f32],
    ) -> (&'a [f32], usize) {
        let Framing { length, hop, .. } = self.framing;
        match self.in_place(input, first, (energies.len() - 1) * hop + length) {
            Some(samples) if self.conditioning.is_none() => (samples, hop),
            _ => (self.stage(input, first, energies, staged), length),
        }
    }

    #[inline]
    fn in_place<'a>(&self, input: &Rows<'a>, frame: i64, span: usize) -> Option<&'a [f32]> {
        input.values.get(usize::try_from(self.framing.start(frame) - input.start).ok()?..)?.get(..span)
    }

    /// Copies frames that overhang an edge or need conditioning.
    #[inline(never)]
    fn stage<'a>(&self, input: &Rows, first: i64, energies: &mut [f32], staged: &'a mut [f32]) -> &'a [f32] {
        let length = self.framing.length;
        let (edge, staged) = staged.split_at_mut(length);
        for ((frame, energy), out) in (first..).zip(energies).zip(staged.chunks_exact_mut(length)) {
            let Some((conditioning, window)) = &self.conditioning else {
                self.framing.assemble(frame, input, out);
                continue;
            };
            let samples = self.in_place(input, frame, length).unwrap_or_else(|| {
                self.framing.assemble(frame, input, edge);
                edge
            });
            *energy = dispatch!(simd => conditioning.apply(simd, samples, window, out));
        }
        staged
    }
}

impl Step for StftStep {
    fn count(&self, total: i64) -> Option<i64> {
        self.framing.count(total).map(|frames| if total < self.skip_below() as i64 { 0 } else { frames })
    }

    fn ready(&self, seen: i64) -> i64 {
        if seen < self.skip_below() as i64 { 0 } else { self.framing.ready(seen) }
    }

    fn oldest_needed(&self, frame: i64) -> i64 {
        self.framing.oldest_needed(frame)
    }

    fn context(&self) -> usize {
        self.framing.context().max(self.skip_below()) + (self.group - 1) * self.framing.hop
    }

    fn group(&self) -> usize {
        self.group
    }

    fn pace(&self) -> (u64, u64) {
        (self.framing.hop as u64, 1)
    }

    fn steady(&self, inside: Range<i64>) -> Range<i64> {
        self.framing.ending_by(inside.start + self.framing.length as i64 - 1)..self.framing.ending_by(inside.end)
    }

    fn state(&self, _: usize) -> State {
        let staged = Aligned::zeros((MAX_LANES + 1) * self.framing.length);
        State { staged, rows: self.then.buffers(), fft: self.fft.scratch(), ..State::default() }
    }

    fn run(&self, input: &Rows, first: i64, out: &mut [f32], state: &mut State) {
        // A live stream asks for one frame at a time, where the bookkeeping of blocks would show.
        if out.len() == self.then.width_out()
            && self.conditioning.is_none()
            && let Some(frame) = self.in_place(input, first, self.framing.length)
        {
            let destination = out.as_ptr();
            let spectrum = self.then.source(1, out, &mut state.rows);
            self.fft.spectrum(frame, &self.window, self.bins, (spectrum, destination), &mut state.fft);
            return self.then.run_on_row(out, &mut state.rows);
        }
        self.run_blocks(input, first, out, state);
    }
}

impl StftStep {
    #[inline(never)]
    fn run_blocks(&self, input: &Rows, mut first: i64, mut out: &mut [f32], state: &mut State) {
        let width = self.then.width_out();
        let mut remaining = out.len() / width;
        while remaining > 0 {
            let per_lane = self.group > 1 && remaining >= self.group;
            let count = if per_lane { self.group } else { remaining.min(self.then.block_rows()).min(MAX_LANES) };
            let block;
            (block, out) = out.split_at_mut(count * width);
            let energies = &mut [0.0; MAX_LANES][..count];
            let (samples, hop) = self.frames(input, first, energies, &mut state.staged);
            let destination = block.as_ptr();
            if per_lane {
                let spectra = self.then.lane_source(&mut state.rows);
                self.fft.spectra_per_lane(
                    (samples, hop),
                    &self.window,
                    self.bins,
                    (spectra, destination),
                    &mut state.fft,
                );
                self.then.run_on_lanes(energies, block, &mut state.rows);
            } else {
                let (spectra, values) = (self.then.source(count, block, &mut state.rows), self.then.width_in());
                for frame in 0..count {
                    let spectrum = &mut spectra[frame * values..][..values];
                    let out = (spectrum, destination.wrapping_add(frame * width));
                    self.fft.spectrum(&samples[frame * hop..], &self.window, self.bins, out, &mut state.fft);
                }
                self.then.run_on_rows(count, energies, block, &mut state.rows);
            }
            first += count as i64;
            remaining -= count;
        }
    }
}
