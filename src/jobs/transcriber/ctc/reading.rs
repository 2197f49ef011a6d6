//! Runs a CTC model over windows that overlap, since it hears badly at a window's edges.

use std::sync::Arc;

use super::{Ctc, Frame, seam, words::Words};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    jobs::transcriber::{
        TranscriberSettings,
        reader::{Output, Reader, Window, best, check_scores, is_silent},
    },
    runtime::{Cancellation, DataType, Session},
};

/// All in seconds. Such models are trained on utterances of up to about this length.
const WINDOW: usize = 20;
const OVERLAP: usize = 4;
/// No seam lies nearer than this to a window's edge.
const MARGIN: f64 = 1.0;
/// A shorter recording is filled up with zeros, so that the convolutions give a frame.
const SHORTEST: f64 = 0.1;

pub(in crate::jobs::transcriber) struct CtcReader {
    model: Arc<Ctc>,
    session: Session,
    /// The frames of the last window that the next one overlaps.
    overlapped: Vec<Frame>,
    words: Words,
}

impl CtcReader {
    pub fn new(model: Arc<Ctc>, settings: &TranscriberSettings) -> Result<Self> {
        let TranscriberSettings { language, translate, timestamps, suppress_tokens, join_utterances: _ } = settings;
        let whispers = [
            ("language", language.is_some()),
            ("translate", *translate),
            ("timestamps", !timestamps),
            ("suppress_tokens", !suppress_tokens.is_empty()),
        ];
        if let Some((name, _)) = whispers.iter().find(|(_, is_set)| *is_set) {
            return Err(invalid!("{name} is a setting of Whisper, but this is a CTC model"));
        }
        Ok(Self { session: model.graph.model.session(), model, overlapped: Vec::new(), words: Words::default() })
    }

    fn samples(&self, seconds: usize) -> usize {
        seconds * self.model.extractor.source_rate() as usize
    }

    fn run(&mut self, samples: &[f32]) -> Result<()> {
        let Ctc { extractor, audio, mask, graph, .. } = &*self.model;
        let shape = [1, extractor.frames_for(samples.len())?, extractor.bins()];
        let rank = if extractor.bins() == 1 { 2 } else { 3 };
        extractor.compute_into(samples, self.session.input_mut(*audio, &shape[..rank])?)?;
        if let Some(mask) = *mask {
            match graph.model.inputs()[mask].data_type {
                DataType::I64 => self.session.input_mut::<i64>(mask, &shape[..2])?.fill(1),
                DataType::I32 => self.session.input_mut::<i32>(mask, &shape[..2])?.fill(1),
                DataType::Bool => self.session.input_bytes(mask, DataType::Bool, &shape[..2])?.fill(1),
                other => return Err(unsupported!("`attention_mask` holds {other}, not integers")),
            }
        }
        self.session.run()
    }

    fn frames(&mut self, window: Window, sample_rate: f64) -> Result<Vec<Frame>> {
        let (start, end) = (window.start as f64, (window.start + window.samples.len() as u64) as f64);
        if is_silent(window.samples) {
            let step = SHORTEST * sample_rate;
            let blank = |at: f64| Frame { token: self.model.alphabet.blank, start: at, end: at + step };
            return Ok((0..)
                .map(|index| start + f64::from(index) * step)
                .take_while(|at| *at < end)
                .map(blank)
                .collect());
        }
        let length = window.samples.len().max((SHORTEST * sample_rate) as usize);
        match length - window.samples.len() {
            0 => self.run(window.samples)?,
            missing => self.run(&[window.samples, &vec![0.0; missing]].concat())?,
        }
        let (logits, count) = (self.session.output_at(self.model.logits)?, self.model.alphabet.count);
        let (shape, scores) = (logits.shape(), logits.values::<f32>()?);
        ensure!(
            shape.last() == Some(&count) && !scores.is_empty(),
            "`logits` has the shape {shape:?}, where vocab_size in config.json gives {count}"
        );
        check_scores(scores)?;
        // The convolutions lose up to two frames at the end.
        let frames = scores.len() / count;
        let stated = self.model.stride.filter(|stride| *stride > 0 && (length / stride).abs_diff(frames) <= 2);
        let stride = stated.map_or(length as f64 / frames as f64, |stride| stride as f64);
        let edge = |index: usize| (start + index as f64 * stride).min(end);
        let frame = |(index, scores)| Frame { token: best(scores) as u32, start: edge(index), end: edge(index + 1) };
        Ok(scores.chunks_exact(count).enumerate().map(frame).collect())
    }
}

impl Reader for CtcReader {
    fn window_length(&self) -> usize {
        self.samples(WINDOW)
    }

    fn pads_windows(&self) -> bool {
        false
    }

    fn read(&mut self, window: Window, output: &mut Output) -> Result<usize> {
        let frames = self.frames(window, output.sample_rate).map_err(|error| error.within(&self.model.graph.name))?;
        let (start, margin) = (window.start as f64, MARGIN * output.sample_rate);
        let zone = start + margin..start + self.samples(OVERLAP) as f64 - margin;
        let (taken, passed) = match window.start {
            0 => (0, 0),
            _ => seam::find(&self.overlapped, &frames, zone, self.model.alphabet.blank),
        };
        let done = if window.is_last { window.samples.len() } else { self.samples(WINDOW - OVERLAP) };
        let is_settled = |frame: &Frame| window.is_last || frame.start < start + done as f64;
        let (settled, overlapped) = frames[passed..].split_at(frames[passed..].partition_point(is_settled));
        for frame in self.overlapped[..taken].iter().chain(settled) {
            self.words.take(*frame, &self.model.alphabet, output);
        }
        overlapped.clone_into(&mut self.overlapped);
        if window.is_last {
            self.words.finish(output);
        }
        Ok(done)
    }

    fn reset(&mut self) {
        self.overlapped.clear();
        self.words = Words::default();
    }

    fn set_cancellation(&mut self, cancellation: Cancellation) {
        self.session.set_cancellation(cancellation);
    }
}
