//! From the last model's outputs to samples at its rate, and how those lie against the recording.

use super::overlap::Joiner;
use crate::{
    error::{Result, ensure, invalid},
    jobs::{
        chain::{Chain, Outcome, Rows, holds_reals, transform_of},
        settings::{ChainLink, ContextStart, LastWindow, Overlap, PipelineSettings},
    },
    runtime::volume,
    signal::{Framing, inverse_stft},
};

/// A model that takes a whole recording may give this share of a second more or less, as its strides fall.
const SLACK: f64 = 0.1;

#[derive(Debug)]
pub(super) enum Synthesis {
    Spectrum {
        inverse: Box<inverse_stft::Synthesis>,
        sums: inverse_stft::Sums,
        width: usize,
        samples: Vec<f32>,
    },
    /// Of each output, the last samples are a frame.
    Frames {
        joiner: Joiner,
        output_length: usize,
    },
    Whole {
        slack: f64,
    },
}

/// In samples at the model's rate.
pub(super) struct Alignment {
    /// The first samples of the synthesis, which lie before the recording.
    pub early: usize,
    /// The most by which its samples lag those that the chain has taken; `None` if they wait for the end.
    pub delay: Option<usize>,
}

impl Synthesis {
    /// Adds to the chain's silence what it takes for frames to cover both ends of the recording.
    pub fn new(chain: &mut Chain, settings: &PipelineSettings) -> Result<(Self, Alignment)> {
        let last = settings.last_link();
        let waits = settings.before.iter().chain([&last]).any(|link| link.context_start == ContextStart::Wait);
        ensure!(!waits, "context_start must be \"zeros\", or the first samples would be missing");
        ensure!(
            settings.last_window == LastWindow::Pad,
            "last_window must be \"pad\", or the last samples would be missing"
        );
        let (synthesis, early, delay) = match &settings.before[..] {
            [] if last.spectral().is_some() => Self::of_spectrum(chain, &last)?,
            [] => Self::of_samples(chain, &last, settings.overlap)?,
            [first] if first.spectral().is_some() => Self::of_frames(chain, first, &last, settings.overlap)?,
            _ => {
                return Err(invalid!(
                    "before: an enhancer takes one earlier model, which \"gives\" a spectrum or a mask"
                ));
            }
        };
        chain.silence_after += settings.latency;
        let early = early + chain.silence_before + settings.latency;
        Ok((synthesis, Alignment { early, delay: delay.map(|delay| delay + settings.latency) }))
    }

    fn of_spectrum(chain: &mut Chain, link: &ChainLink) -> Result<(Self, usize, Option<usize>)> {
        let stft = transform_of(link)?;
        cover_ends(chain, stft.framing)?;
        let inverse = Box::new(inverse_stft::Synthesis::new(stft, inverse_stft::Overlap::Measured)?);
        let (sums, samples) = (inverse.sums(), vec![0.0; stft.framing.length]);
        let synthesis = Self::Spectrum { inverse, sums, width: 2 * (stft.fft_length / 2 + 1), samples };
        Ok((synthesis, 0, frames_delay(stft.framing, link)))
    }

    /// The model takes the samples of each frame that the one before it has changed.
    fn of_frames(
        chain: &mut Chain,
        first: &ChainLink,
        last: &ChainLink,
        overlap: Overlap,
    ) -> Result<(Self, usize, Option<usize>)> {
        let framing = transform_of(first)?.framing;
        cover_ends(chain, framing)?;
        ensure!((last.window, last.hop) == (Some(1), Some(1)), "window and hop must be 1 frame of the model before");
        let length = output_length(chain)?;
        ensure!(
            length == framing.length,
            "the output has {length} samples for a frame of {}; set \"output\"",
            framing.length
        );
        let synthesis = Self::Frames { joiner: Joiner::new(length, framing.hop, overlap), output_length: length };
        Ok((synthesis, framing.before as usize, frames_delay(framing, first)))
    }

    fn of_samples(chain: &mut Chain, link: &ChainLink, overlap: Overlap) -> Result<(Self, usize, Option<usize>)> {
        ensure!(
            link.recipe.is_none() || link.gives.is_some(),
            "set \"gives\" to what the model makes of its features: \"spectrum\", \"mask\", \"complex_mask\", \"magnitude\" or \"samples\""
        );
        ensure!(!link.continuous, "continuous goes with a model that gives a spectrum or a mask");
        let output_length = output_length(chain)?;
        let Some((window, hop)) = link.window.zip(link.hop) else {
            let (second, slack) = (f64::from(chain.sample_rate), SLACK * f64::from(chain.sample_rate));
            check_whole(output_length, second, slack)?;
            return Ok((Self::Whole { slack }, 0, None));
        };
        let span = window + link.context;
        ensure!(hop <= window, "hop is longer than window, so some samples would be missing");
        ensure!(
            output_length == window || output_length == span,
            "the output has {output_length} samples, where a window has {window}; change \"window\", \"context\" or \"output\""
        );
        // In a crossfade, the context only informs.
        let length = if overlap == Overlap::Add { output_length } else { window };
        if overlap == Overlap::Add {
            chain.silence_before += (window - hop).next_multiple_of(hop);
            chain.silence_after += length - hop;
        }
        let synthesis = Self::Frames { joiner: Joiner::new(length, hop, overlap), output_length };
        Ok((synthesis, length - window, Some(length)))
    }

    pub fn take(&mut self, outcome: &Outcome, each: &mut Rows) -> Result<()> {
        match self {
            Self::Spectrum { inverse, sums, width, samples } => {
                outcome.rows.chunks_exact(*width).try_for_each(|frame| {
                    let count = inverse.samples_of_push(1, sums) as usize;
                    inverse.add(frame, sums, &mut &mut samples[..count]);
                    each(&samples[..count])
                })
            }
            Self::Frames { joiner, output_length } => {
                let given = outcome.rows.len();
                ensure!(
                    given == *output_length,
                    "the output has {given} samples here, and had {output_length} for silence"
                );
                joiner.add(&outcome.rows[given - joiner.length()..], each)
            }
            Self::Whole { slack } => {
                check_whole(outcome.rows.len(), outcome.length, *slack).and_then(|()| each(outcome.rows))
            }
        }
    }

    /// Gives what remains of the last frame.
    pub fn finish(&mut self, each: &mut Rows) -> Result<()> {
        match self {
            Self::Spectrum { inverse, sums, samples, .. } => {
                inverse.flush(sums, samples);
                each(samples)
            }
            Self::Frames { joiner, .. } => joiner.finish(each),
            Self::Whole { .. } => Ok(()),
        }
    }

    pub fn reset(&mut self) {
        match self {
            Self::Spectrum { inverse, sums, .. } => inverse.restart(sums),
            Self::Frames { joiner, .. } => joiner.reset(),
            Self::Whole { .. } => {}
        }
    }
}

fn output_length(chain: &mut Chain) -> Result<usize> {
    let runner = &mut chain.runners()[0];
    let (shape, output) = (runner.trial()?, runner.output());
    let is_one_signal = shape.iter().filter(|size| **size != 1).count() <= 1;
    ensure!(
        holds_reals(output) && is_one_signal,
        "the output `{}` of {shape:?} is no waveform; set \"output\" or \"gives\"",
        output.name
    );
    Ok(volume(&shape))
}

fn check_whole(given: usize, taken: f64, slack: f64) -> Result<()> {
    let is_near = (given as f64 - taken).abs() <= slack;
    ensure!(
        is_near,
        "the model gives {given} values for {taken} samples, so they are not its sound; set \"output\" or \"gives\""
    );
    Ok(())
}

/// A transform that does not centre its frames would leave the ends under too few of them.
fn cover_ends(chain: &mut Chain, framing: Framing) -> Result<()> {
    let Framing { length, hop, before, after, .. } = framing;
    ensure!(hop <= length && before >= 0, "recipe: its frames leave out samples, so it has no inverse");
    if before == 0 {
        chain.silence_before += (length - hop).next_multiple_of(hop);
    }
    if after <= 0 || 2 * hop > length {
        chain.silence_after += length;
    }
    Ok(())
}

/// A sample is settled by the last frame that covers it, and that waits for the rest of its window.
fn frames_delay(framing: Framing, link: &ChainLink) -> Option<usize> {
    link.window.map(|frames| framing.length + (frames - 1) * framing.hop)
}
