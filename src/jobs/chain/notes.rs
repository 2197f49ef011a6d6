//! What a job has assumed of its models, and what it has met in a recording.

use std::fmt;

use crate::{jobs::settings::ChainLink, limits, runtime::Model};

/// What models call the input that is told the rate.
const RATE_INPUTS: [&str; 3] = ["sr", "sample_rate", "sampling_rate"];

#[derive(Debug)]
pub(in crate::jobs) struct Notes {
    pub lines: Vec<String>,
    /// How many of the lines are about the settings, and so hold for every recording.
    lasting: usize,
    sample_rate: f64,
}

impl Notes {
    pub fn new(assumed: Vec<String>, sample_rate: u32) -> Self {
        Self { lasting: assumed.len(), lines: assumed, sample_rate: sample_rate.into() }
    }

    /// Something that holds for every recording.
    pub fn assume(&mut self, line: String) {
        self.lines.insert(self.lasting, line);
        self.lasting += 1;
    }

    pub fn begin_recording(&mut self) {
        self.lines.truncate(self.lasting);
    }

    /// Something that happened at this sample.
    pub fn add(&mut self, sample: f64, text: fmt::Arguments) {
        let text = match self.lines.len() - self.lasting {
            count if count < limits::NOTES => text,
            limits::NOTES => format_args!("there is more to note from here on, which is not listed"),
            _ => return,
        };
        self.lines.push(format!("at {:.3} s: {text}", sample.max(0.0) / self.sample_rate));
    }
}

/// Of the first model of a chain. `is_known` says that the rate is not merely the source's.
pub(super) fn about_rate(model: &Model, link: &ChainLink, rate: u32, is_known: bool) -> Vec<String> {
    let mut lines = Vec::new();
    if !is_known {
        lines.push(format!("the model does not state its rate, so it gets {rate} Hz; \"sample_rate\" sets another"));
    }
    if let Some(own) = model.sample_rate().filter(|own| *own != rate) {
        lines.push(format!("the model states a rate of {own} Hz, but the settings give it audio at {rate} Hz"));
    }
    for name in RATE_INPUTS {
        if let Some(&[told]) = link.constants.get(name).map(Vec::as_slice).filter(|told| *told != [f64::from(rate)]) {
            lines.push(format!("the constant `{name}` is {told}, but the model gets audio at {rate} Hz"));
        }
    }
    lines
}

/// `used` is `given` with all that was inferred filled in.
pub(super) fn about_tensors(model: &Model, given: &ChainLink, used: &ChainLink) -> Vec<String> {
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
        lines.push(format!("of {results} outputs, `{output}` is read; \"output\" names another"));
    }
    lines
}

/// Of the first model of a chain. The later ones follow it.
pub(super) fn about_windows(given: &ChainLink, used: &ChainLink) -> Option<String> {
    let unit = if used.continuous { "frames" } else { "samples" };
    match (used.window, used.hop) {
        (None, _) => Some("the model takes any length, so it gets the whole recording; \"window\" cuts it".into()),
        (Some(window), Some(hop)) if given.hop.is_none() && hop != window => {
            Some(format!("windows of {window} {unit} start every {hop}; \"hop\" sets another step"))
        }
        _ => None,
    }
}
