//! Smoothed scores against thresholds, so that one spoken word fires once.

use std::collections::HashSet;

use crate::{
    error::{Result, ensure},
    jobs::{scores::check_labels, settings::Detection},
    limits,
};

const MOST_SMOOTHING: usize = 10_000;

#[derive(Debug)]
pub(super) struct Detector {
    settings: Detection,
    sample_rate: f64,
    /// The latest windows' scores, `[smoothing, classes]`, written in a ring.
    history: Vec<f32>,
    windows: u64,
    /// `None` for a class that never fires.
    thresholds: Vec<Option<f32>>,
    /// Each class's smoothed score, if that reaches its threshold.
    pub above: Vec<Option<f32>>,
    /// For each class, whether its present run above the threshold has had its chance.
    spent: Vec<bool>,
    /// In samples.
    quiet_until: f64,
}

impl Detector {
    pub fn new(settings: &Detection, sample_rate: u32, labels: Option<&[String]>) -> Result<Self> {
        ensure!(settings.smoothing > 0, "smoothing must be at least 1 window");
        limits::check("smoothing", settings.smoothing, MOST_SMOOTHING)?;
        ensure!(settings.quiet_time >= 0.0, "quiet_time must not be negative");
        ensure!(settings.max_gap >= 0.0, "max_gap must not be negative");
        ensure!(settings.threshold.is_finite(), "threshold must be a finite number");
        ensure!(
            settings.thresholds.values().all(|threshold| threshold.is_finite()),
            "thresholds must be finite numbers"
        );
        check_named(settings, labels)?;
        Ok(Self {
            settings: settings.clone(),
            sample_rate: sample_rate.into(),
            history: Vec::new(),
            windows: 0,
            thresholds: Vec::new(),
            above: Vec::new(),
            spent: Vec::new(),
            quiet_until: 0.0,
        })
    }

    pub fn reset(&mut self) {
        (self.windows, self.quiet_until) = (0, 0.0);
        self.spent.fill(false);
    }

    #[cold]
    fn meet_classes(&mut self, labels: &[String], allowed: &[bool]) -> Result<()> {
        check_named(&self.settings, Some(labels)).map_err(|error| error.within("detection"))?;
        let Detection { threshold, thresholds, ignore, smoothing, .. } = &self.settings;
        limits::resize(&mut self.history, labels.len().saturating_mul(*smoothing))?;
        let ignored: HashSet<_> = ignore.iter().collect();
        let threshold_of = |(label, allowed): (&String, &bool)| {
            (*allowed && !ignored.contains(label)).then(|| *thresholds.get(label).unwrap_or(threshold))
        };
        self.thresholds = labels.iter().zip(allowed).map(threshold_of).collect();
        (self.above, self.spent, self.windows) = (vec![None; labels.len()], vec![false; labels.len()], 0);
        Ok(())
    }

    /// The class that fires at the window that ends at sample `end`, and its smoothed score.
    pub fn observe(
        &mut self,
        scores: &[f32],
        labels: &[String],
        allowed: &[bool],
        end: f64,
    ) -> Result<Option<(usize, f32)>> {
        let (classes, smoothing) = (scores.len(), self.settings.smoothing);
        if classes == 0 {
            self.above.fill(None);
            return Ok(None);
        }
        if self.thresholds.len() != classes {
            self.meet_classes(&labels[..classes], allowed)?;
        }
        self.history[(self.windows % smoothing as u64) as usize * classes..][..classes].copy_from_slice(scores);
        self.windows += 1;
        let (rows, is_warm) =
            (self.windows.min(smoothing as u64) as usize, self.windows > self.settings.warm_up as u64);
        let mut best: Option<(usize, f32)> = None;
        for (class, (above, spent)) in self.above.iter_mut().zip(&mut self.spent).enumerate() {
            let score = self.history[class..].iter().step_by(classes).take(rows).sum::<f32>() / rows as f32;
            *above = self.thresholds[class].filter(|threshold| is_warm && score >= *threshold).map(|_| score);
            if above.is_some() && !*spent && best.is_none_or(|(_, most)| score > most) {
                best = Some((class, score));
            }
            // A NaN does not tell that the word has ended.
            *spent &= above.is_some() || score.is_nan();
        }
        let fired = best.filter(|_| end >= self.quiet_until);
        if let Some((class, _)) = fired {
            self.spent[class] = true;
            self.quiet_until = end + (self.settings.quiet_time * self.sample_rate).round();
        }
        Ok(fired)
    }
}

fn check_named(settings: &Detection, labels: Option<&[String]>) -> Result<()> {
    check_labels(&settings.ignore, labels).map_err(|error| error.within("ignore"))?;
    check_labels(settings.thresholds.keys(), labels).map_err(|error| error.within("thresholds"))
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
            detector
                .observe(&[1.0 - word[*window], word[*window]], &labels, &[true; 2], *window as f64)
                .unwrap()
                .is_some()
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
