//! A model's output as scores of speech along the recording.

use crate::{
    error::{Result, ensure, invalid},
    jobs::{
        chain::{Outcome, Runner, holds_reals},
        scores::{Classes, activate, check_labels},
        settings::{Activation, PipelineSettings},
    },
    runtime::volume,
};

#[derive(Debug)]
pub(super) struct SpeechScores {
    activation: Activation,
    classes: usize,
    class: usize,
    /// A hop as a share of a window.
    share: f64,
    row: Vec<f32>,
}

impl SpeechScores {
    pub fn new(runner: &mut Runner, settings: &PipelineSettings, labels: Option<&[String]>) -> Result<Self> {
        let output = runner.output();
        ensure!(holds_reals(output), "the output {output} holds no scores; set \"output\" to one that does");
        let shape = runner.trial()?;
        let stated = Classes { labels: labels.map(<[_]>::len), required: settings.classes };
        // With one class, the scores of many frames often come with no axis for it.
        let classes = if stated.labels.or(stated.required) == Some(1) { 1 } else { stated.of(&shape)? };
        stated.check(classes)?;
        let share = settings.window.zip(settings.hop).map_or(1.0, |(window, hop)| hop as f64 / window as f64);
        ensure!(share <= 1.0, "hop is longer than window, so some samples would have no score");
        let has_frames = volume(&shape) > classes;
        ensure!(!has_frames || share == 1.0, "the model scores each frame of a window, so hop must equal window");
        let class = speech_class(settings.segments.label.as_ref(), labels, classes);
        let class = class.map_err(|error| error.within("segments"))?;
        Ok(Self { activation: settings.activation, classes, class, share, row: Vec::new() })
    }

    /// Calls `each` with every score, the sample that it starts at, and the samples that it stands for.
    pub fn read(&mut self, outcome: &Outcome, each: &mut dyn FnMut(f32, f64, f64)) -> Result<()> {
        let (values, Outcome { place, length, .. }) = (&outcome.runners[0].values, outcome);
        ensure!(values.len().is_multiple_of(self.classes), "the output does not have {} classes", self.classes);
        let step = length * self.share / (values.len() / self.classes) as f64;
        // A window that overlaps its neighbours speaks for its middle.
        let first = place.start + length * (1.0 - self.share) / 2.0;
        for (index, row) in values.chunks_exact(self.classes).enumerate() {
            self.row.clear();
            self.row.extend_from_slice(row);
            activate(self.activation, &mut self.row);
            let at = first + index as f64 * step;
            if at < place.end && at + step > 0.0 {
                each(self.row[self.class], at.max(0.0), step);
            }
        }
        Ok(())
    }
}

fn speech_class(chosen: Option<&String>, labels: Option<&[String]>, classes: usize) -> Result<usize> {
    check_labels(chosen, labels).map_err(|error| error.within("label"))?;
    let class = match (chosen, labels) {
        (Some(chosen), Some(labels)) => labels.iter().position(|label| label == chosen),
        (Some(number), None) => number.parse().ok().filter(|class| *class < classes),
        (None, _) if classes == 1 => Some(0),
        (None, _) => labels.and_then(|labels| labels.iter().position(|label| label.eq_ignore_ascii_case("speech"))),
    };
    class.ok_or_else(|| {
        invalid!("set \"label\" to the one of the model's {classes} classes that means speech, or \"classes\" to 1 if they are frames")
    })
}
