//! Where frames lie in a signal that may not have ended yet, and what lies past its edges.
//!
//! Positions are `i64`: a day of audio overflows 32 bits.

use super::{Framing, Padding, steps::Rows};

impl Framing {
    /// Frames that lie wholly inside the signal.
    pub(crate) fn unpadded(length: usize, hop: usize) -> Self {
        Self { length, hop, before: 0, after: 0, padding: Padding::Zeros, min_samples: 0 }
    }

    /// Frames centred on multiples of the hop. Only zeros can pad an empty signal.
    pub(crate) fn centred(length: usize, hop: usize, padding: Padding) -> Self {
        let half = (length / 2) as isize;
        Self { length, hop, before: half, after: half, padding, min_samples: usize::from(padding != Padding::Zeros) }
    }

    pub(super) fn start(&self, frame: i64) -> i64 {
        frame * self.hop as i64 - self.before as i64
    }

    /// How many frames end at or before `end`.
    pub(super) fn ending_by(&self, end: i64) -> i64 {
        let spare = end + self.before as i64 - self.length as i64;
        if spare < 0 { 0 } else { spare / self.hop as i64 + 1 }
    }

    /// The frames of a whole signal, or `None` if it is too short.
    pub(super) fn count(&self, total: i64) -> Option<i64> {
        let has_edges = total > 0 || self.padding == Padding::Zeros;
        (total >= self.min_samples as i64 && has_edges).then(|| self.ending_by(total + self.after as i64))
    }

    /// The frames that no later row, and no end of the signal, can change.
    #[inline]
    pub(super) fn ready(&self, seen: i64) -> i64 {
        let for_left_edge = match self.padding {
            Padding::Zeros => 0,
            Padding::Edge | Padding::Ramp => 1,
            Padding::Symmetric => self.before as i64,
            Padding::Reflect | Padding::ReflectLastFrames => self.before as i64 + 1,
            Padding::Wrap => i64::MAX,
        };
        if seen < for_left_edge.max(self.min_samples as i64) {
            return 0;
        }
        self.ending_by(seen + self.after.min(0) as i64)
    }

    /// How far before its start a frame can reach when the end is mirrored into it.
    fn reach_back(&self) -> usize {
        match self.padding {
            Padding::Zeros => 0,
            _ => (2 * self.after + 1 - self.length as isize).max(0) as usize,
        }
    }

    pub(super) fn oldest_needed(&self, frame: i64) -> i64 {
        if self.padding == Padding::Wrap { 0 } else { self.start(frame) - self.reach_back() as i64 }
    }

    /// The most rows that wait while no frame is ready.
    pub(super) fn context(&self) -> usize {
        let held = self.length + self.reach_back() + self.after.min(0).unsigned_abs();
        held.max(self.min_samples).max(self.before.max(0) as usize + 1)
    }

    /// The row that stands at `position`, and its weight; `None` for zeros.
    pub(super) fn source(&self, position: i64, input: &Rows) -> Option<(i64, f32)> {
        // Before the end is known only the left edge is asked for, and enough rows have come to mirror it.
        let total = input.end();
        if (0..total).contains(&position) {
            return Some((position, 1.0));
        }
        let reflect = |first: i64| {
            let period = (2 * (total - first - 1)).max(1);
            let phase = (position - first).rem_euclid(period);
            first + phase.min(period - phase)
        };
        let edge = position.clamp(0, (total - 1).max(0));
        let row = match self.padding {
            Padding::Zeros => return None,
            Padding::Reflect => reflect(0),
            Padding::ReflectLastFrames => {
                let (first_overhanging, first_inside) = (self.ending_by(total), self.ending_by(self.length as i64 - 1));
                let padded_apart = position >= total && first_overhanging > first_inside;
                reflect(if padded_apart { self.start(first_overhanging).clamp(0, total - 1) } else { 0 })
            }
            Padding::Symmetric => {
                let phase = position.rem_euclid(2 * total);
                phase.min(2 * total - 1 - phase)
            }
            Padding::Edge => edge,
            Padding::Wrap => position.rem_euclid(total),
            Padding::Ramp => {
                let span = if position < 0 { self.before } else { self.after };
                return Some((edge, 1.0 - (position - edge).abs() as f32 / span as f32));
            }
        };
        Some((row, 1.0))
    }

    /// Copies a frame of samples that overhangs an edge.
    pub(super) fn assemble(&self, frame: i64, input: &Rows, out: &mut [f32]) {
        let start = self.start(frame);
        let inside = input.copy_with_zeros(start, out);
        if self.padding != Padding::Zeros {
            for index in (0..inside.start).chain(inside.end..out.len()) {
                let source = self.source(start + index as i64, input);
                out[index] = source.map_or(0.0, |(row, weight)| input.row(row)[0] * weight);
            }
        }
    }
}
