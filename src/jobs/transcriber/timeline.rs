//! From the clock of utterances that were joined, to the clock of the recording. All times are seconds.

use std::collections::VecDeque;

/// A line that reaches less far than this into a neighbouring utterance has only its padding.
const SLACK: f64 = 0.3;

#[derive(Clone, Copy, Default)]
struct Utterance {
    joined_start: f64,
    recorded_start: f64,
    length: f64,
}

/// With no utterances, both clocks are the same.
#[derive(Default)]
pub(super) struct Timeline {
    utterances: VecDeque<Utterance>,
}

impl Utterance {
    fn joined_end(&self) -> f64 {
        self.joined_start + self.length
    }

    fn recorded(&self, joined: f64) -> f64 {
        self.recorded_start + (joined - self.joined_start).clamp(0.0, self.length)
    }
}

impl Timeline {
    pub fn clear(&mut self) {
        self.utterances.clear();
    }

    pub fn add(&mut self, start: f64, end: f64) {
        let joined_start = self.utterances.back().map_or(0.0, Utterance::joined_end);
        self.utterances.push_back(Utterance { joined_start, recorded_start: start, length: end - start });
    }

    /// Where the last utterance ends in the recording.
    pub fn end(&self) -> Option<f64> {
        self.utterances.back().map(|last| last.recorded_start + last.length)
    }

    /// No earlier time will be asked for.
    pub fn forget_before(&mut self, joined: f64) {
        self.utterances.drain(..self.index_at(joined));
    }

    pub fn moment(&self, joined: f64) -> f64 {
        self.utterances.get(self.index_at(joined)).map_or(joined, |utterance| utterance.recorded(joined))
    }

    pub fn stretch(&self, start: f64, end: f64) -> (f64, f64) {
        if self.utterances.is_empty() {
            return (start, end);
        }
        let (mut first, mut last) = (self.index_at(start), self.index_at(end));
        if last > first && end - self.utterances[last].joined_start < SLACK {
            last -= 1;
        }
        if last > first && self.utterances[first].joined_end() - start < SLACK {
            first += 1;
        }
        (self.utterances[first].recorded(start), self.utterances[last].recorded(end))
    }

    fn index_at(&self, joined: f64) -> usize {
        self.utterances.partition_point(|utterance| utterance.joined_start <= joined).saturating_sub(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_does_not_reach_across_a_pause_for_a_neighbours_padding() {
        let mut timeline = Timeline::default();
        [(10.0, 12.0), (20.0, 23.0), (30.0, 31.0)].into_iter().for_each(|(start, end)| timeline.add(start, end));
        assert_eq!(timeline.stretch(0.5, 2.0), (10.5, 12.0));
        assert_eq!(timeline.stretch(1.875, 5.125), (20.0, 23.0));
        assert_eq!(timeline.stretch(1.0, 9.0), (11.0, 31.0));
        timeline.forget_before(2.5);
        assert_eq!((timeline.utterances.len(), timeline.moment(2.5)), (2, 20.5));
    }
}
