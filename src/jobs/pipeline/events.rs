//! Runs of windows above a threshold, as events with a start and an end.

use std::{ops::Range, sync::Arc};

/// A stretch in which a class's smoothed score reached its threshold. Those of different classes may overlap.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The class's place in the scores.
    pub index: usize,
    /// Its label, or its number if there are no labels.
    pub label: Arc<str>,
    /// Where its first window starts, in seconds from the first sample.
    pub start: f64,
    /// Where its last window ends.
    pub end: f64,
    /// Its highest smoothed score.
    pub score: f32,
}

#[derive(Debug)]
pub(super) struct Events {
    max_gap: f64,
    labels: Vec<Arc<str>>,
    /// For each class.
    open: Vec<Option<Event>>,
    pub ended: Vec<Event>,
}

impl Events {
    pub fn new(max_gap: f64) -> Self {
        Self { max_gap, labels: Vec::new(), open: Vec::new(), ended: Vec::new() }
    }

    /// `above` has the score of each class that reaches its threshold in this window.
    pub fn observe(&mut self, above: &[Option<f32>], labels: &[String], window: &Range<f64>) {
        if self.open.len() < above.len() {
            self.labels = labels.iter().map(|label| label.as_str().into()).collect();
            self.open.resize(above.len(), None);
            self.ended.reserve(2 * above.len());
        }
        for (index, (open, above)) in self.open.iter_mut().zip(above).enumerate() {
            // Windows that overlap an event, or touch it, can still prolong it; a quiet one that starts there cannot.
            let is_over = |event: &mut Event| above.is_none() && window.start >= event.end + self.max_gap;
            self.ended.extend(open.take_if(is_over));
            if let Some(score) = *above {
                let begin = || Event { index, label: self.labels[index].clone(), start: window.start, end: 0.0, score };
                let event = open.get_or_insert_with(begin);
                (event.end, event.score) = (window.end, event.score.max(score));
            }
        }
    }

    pub fn end_all(&mut self) {
        self.ended.extend(self.open.iter_mut().filter_map(Option::take));
    }

    pub fn forget_open(&mut self) {
        self.open.fill(None);
    }
}
