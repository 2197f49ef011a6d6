//! Scores to events, so that one spoken word fires once.

use std::collections::HashSet;

use super::Detection;
use crate::{
    error::{Result, ensure},
    limits,
    signal::argument::unknown,
};

const MOST_SMOOTHING: usize = 10_000;

#[derive(Debug)]
pub(super) struct Detector {
    settings: Detection,
    ignored: HashSet<String>,
    quiet_samples: u64,
    /// The latest windows' scores, `[smoothing, classes]`, written in a ring.
    history: Vec<f32>,
    windows: u64,
    /// For each class, whether its present run above the threshold has had its chance.
    spent: Vec<bool>,
    quiet_until: u64,
}

impl Detector {
    pub fn new(settings: &Detection, sample_rate: u32, labels: Option<&[String]>) -> Result<Self> {
        ensure!(settings.smoothing > 0, "smoothing must be at least 1 window");
        limits::check("smoothing", settings.smoothing, MOST_SMOOTHING)?;
        ensure!(settings.quiet_time >= 0.0, "quiet_time must not be negative");
        ensure!(settings.threshold.is_finite(), "threshold must be a finite number");
        let known: HashSet<_> = labels.unwrap_or_default().iter().collect();
        for ignored in &settings.ignore {
            match labels {
                Some(labels) if !known.contains(ignored) => {
                    let known: Vec<_> = labels.iter().map(String::as_str).collect();
                    return Err(unknown("label", ignored, &known).within("ignore"));
                }
                Some(_) => {}
                None => ensure!(
                    ignored.parse::<usize>().is_ok(),
                    "ignore: with no labels, classes are named \"0\", \"1\", …"
                ),
            }
        }
        let quiet_samples = (settings.quiet_time * f64::from(sample_rate)).round() as u64;
        Ok(Self {
            settings: settings.clone(),
            ignored: settings.ignore.iter().cloned().collect(),
            quiet_samples,
            history: Vec::new(),
            windows: 0,
            spent: Vec::new(),
            quiet_until: 0,
        })
    }

    pub fn reset(&mut self) {
        (self.windows, self.quiet_until) = (0, 0);
    }

    /// The class that fires at the window that ends at sample `end`, and its smoothed score.
    pub fn observe(&mut self, scores: &[f32], labels: &[String], end: u64) -> Result<Option<(usize, f32)>> {
        let (classes, smoothing) = (scores.len(), self.settings.smoothing);
        if classes == 0 {
            return Ok(None);
        }
        if self.windows == 0 || self.spent.len() != classes {
            limits::resize(&mut self.history, classes.saturating_mul(smoothing))?;
            self.spent.clear();
            self.spent.resize(classes, false);
            self.windows = 0;
        }
        self.history[(self.windows % smoothing as u64) as usize * classes..][..classes].copy_from_slice(scores);
        self.windows += 1;
        let rows = self.windows.min(smoothing as u64) as usize;
        let mut best: Option<(usize, f32)> = None;
        for (class, spent) in self.spent.iter_mut().enumerate() {
            let score = self.history[class..].iter().step_by(classes).take(rows).sum::<f32>() / rows as f32;
            let is_above = score >= self.settings.threshold;
            if is_above
                && !*spent
                && best.is_none_or(|(_, most)| score > most)
                && !self.ignored.contains(&labels[class])
            {
                best = Some((class, score));
            }
            // A NaN does not tell that the word has ended.
            *spent &= is_above || score.is_nan();
        }
        let fired = best.filter(|_| end >= self.quiet_until);
        if let Some((class, _)) = fired {
            self.spent[class] = true;
            self.quiet_until = end.saturating_add(self.quiet_samples);
        }
        Ok(fired)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The windows at which something fires, with ten windows to a second.
    fn events(settings: Detection, word: &[f32]) -> Vec<usize> {
        let labels = ["silence".to_owned(), "word".to_owned()];
        let settings = Detection { ignore: vec!["silence".into()], ..settings };
        let mut detector = Detector::new(&settings, 10, Some(&labels)).unwrap();
        let fires = |window: &usize| {
            detector.observe(&[1.0 - word[*window], word[*window]], &labels, *window as u64).unwrap().is_some()
        };
        (0..word.len()).filter(fires).collect()
    }

    #[test]
    fn a_long_word_fires_once_and_the_next_fires_again() {
        let word = [0.0, 0.9, 0.9, 0.9, 0.9, 0.9, 0.1, 0.9];
        assert_eq!(events(Detection { quiet_time: 0.2, ..Detection::default() }, &word), [1, 7]);
    }

    #[test]
    fn a_dip_within_the_quiet_time_does_not_fire_twice() {
        let word = [0.9, 0.1, 0.9, 0.1, 0.1, 0.1, 0.9];
        assert_eq!(events(Detection { quiet_time: 0.5, ..Detection::default() }, &word), [0, 6]);
    }

    #[test]
    fn a_nan_neither_fires_nor_ends_a_word() {
        let word = [0.9, f32::NAN, 0.9, 0.9, 0.0, 0.0, 0.9, f32::NAN, 0.9, 0.9];
        assert_eq!(events(Detection { smoothing: 2, quiet_time: 0.0, ..Detection::default() }, &word), [0, 9]);
    }

    #[test]
    fn smoothing_ignores_a_single_spike() {
        let word = [0.0, 0.0, 1.0, 0.0, 0.0, 0.8, 0.8, 0.8];
        assert_eq!(events(Detection { smoothing: 3, ..Detection::default() }, &word), [6]);
    }
}
