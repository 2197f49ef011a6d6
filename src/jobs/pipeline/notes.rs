//! What a pipeline has assumed of its model, and what it has met in a recording.

use std::fmt;

use super::PipelineSettings;
use crate::{limits, runtime::Model};

/// What models call the input that is told the rate.
const RATE_INPUTS: [&str; 3] = ["sr", "sample_rate", "sampling_rate"];

#[derive(Debug)]
pub(super) struct Notes {
    pub lines: Vec<String>,
    /// How many of the lines are about the settings, and so hold for every recording.
    lasting: usize,
}

impl Notes {
    /// `used` is `given` with all that was inferred filled in.
    pub fn new(model: &Model, given: &PipelineSettings, used: &PipelineSettings, rate: u32) -> Self {
        let mut lines = about_rate(model, used, rate);
        lines.extend(about_tensors(model, given, used));
        lines.extend(about_windows(given, used));
        if let (None, Some(file)) = (&given.labels, model.lost_labels()) {
            lines.push(format!("the model's labels, `{file}`, are cut off or removed, so classes go by their numbers"));
        }
        Self { lasting: lines.len(), lines }
    }

    pub fn begin_recording(&mut self) {
        self.lines.truncate(self.lasting);
    }

    pub fn add(&mut self, seconds: f64, text: fmt::Arguments) {
        let text = match self.lines.len() - self.lasting {
            count if count < limits::NOTES => text,
            limits::NOTES => format_args!("there is more to note from here on, which is not listed"),
            _ => return,
        };
        self.lines.push(format!("at {seconds:.3} s: {text}"));
    }
}

fn about_rate(model: &Model, used: &PipelineSettings, rate: u32) -> Vec<String> {
    let mut lines = Vec::new();
    if used.sample_rate.is_none() {
        lines.push(format!("the model does not state its rate, so it gets {rate} Hz; \"sample_rate\" sets another"));
    }
    if let Some(own) = model.sample_rate().filter(|own| *own != rate) {
        lines.push(format!("the model states a rate of {own} Hz, but the settings give it audio at {rate} Hz"));
    }
    for name in RATE_INPUTS {
        if let Some(&[told]) = used.constants.get(name).map(Vec::as_slice).filter(|told| *told != [f64::from(rate)]) {
            lines.push(format!("the constant `{name}` is {told}, but the model gets audio at {rate} Hz"));
        }
    }
    lines
}

fn about_tensors(model: &Model, given: &PipelineSettings, used: &PipelineSettings) -> Vec<String> {
    let mut lines = Vec::new();
    let inferred_state = &used.state[given.state.len()..];
    if let (None, Some(input), false) = (&given.input, &used.input, inferred_state.is_empty()) {
        lines.push(format!("the audio goes to `{input}`; \"input\" names another"));
    }
    for link in inferred_state {
        lines.push(format!(
            "`{}` is taken for state, from zeros and then from `{}`; \"state\", \"constants\" or \"length_input\" says \
             otherwise",
            link.input, link.output
        ));
    }
    let results = model.outputs().len().saturating_sub(used.state.len());
    if let (None, Some(output), 2..) = (&given.output, &used.output, results) {
        lines.push(format!("of {results} outputs, `{output}` is scored; \"output\" names another"));
    }
    lines
}

fn about_windows(given: &PipelineSettings, used: &PipelineSettings) -> Option<String> {
    match (used.window, used.hop) {
        (None, _) => Some("the model takes any length, so it gets the whole recording; \"window\" cuts it".into()),
        (Some(window), Some(hop)) if given.hop.is_none() && hop != window => {
            Some(format!("windows of {window} samples start every {hop}; \"hop\" sets another step"))
        }
        _ => None,
    }
}
