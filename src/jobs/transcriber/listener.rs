//! Holds samples at the model's rate until they fill a window, and has them read.

use super::{
    SpeechModel, TimedText, TranscriberSettings,
    reader::{Output, Reader, Window},
    timeline::Timeline,
};
use crate::{
    error::Result,
    jobs::{
        chain::{Notes, Stream},
        segmenter::Segment,
    },
    limits,
    runtime::Cancellation,
};

/// Utterances further apart than this many seconds share no window, so that no line spans their pause.
const LONGEST_JOINED_PAUSE: f64 = 10.0;
/// Full scale is 1. Far beyond it, a spectrum's power overflows.
const LOUDEST: f32 = 1e9;

pub(super) struct Listener {
    resampler: Stream,
    backlog: Backlog,
    joins_utterances: bool,
}

struct Backlog {
    reader: Box<dyn Reader>,
    samples: Vec<f32>,
    /// The place of the first of them.
    start: u64,
    /// The place after the last sample that was no number.
    mended_until: Option<u64>,
    timeline: Timeline,
    notes: Notes,
    sample_rate: f64,
    cancellation: Cancellation,
}

impl Listener {
    pub fn new(model: &SpeechModel, settings: &TranscriberSettings, source_rate: u32) -> Result<Self> {
        let (reader, sample_rate) = (model.reader(settings)?, model.sample_rate());
        let joins_utterances = settings.join_utterances && reader.pads_windows();
        let backlog = Backlog {
            reader,
            samples: Vec::new(),
            start: 0,
            mended_until: None,
            timeline: Timeline::default(),
            notes: Notes::new(model.notes().to_vec(), sample_rate),
            sample_rate: sample_rate.into(),
            cancellation: Cancellation::new(),
        };
        Ok(Self { resampler: Stream::resampling(source_rate, sample_rate)?, backlog, joins_utterances })
    }

    pub fn notes(&mut self) -> &mut Notes {
        &mut self.backlog.notes
    }

    pub fn note_lines(&self) -> &[String] {
        &self.backlog.notes.lines
    }

    pub fn set_cancellation(&mut self, cancellation: Cancellation) {
        self.backlog.reader.set_cancellation(cancellation.clone());
        self.backlog.cancellation = cancellation;
    }

    pub fn check_cancellation(&self) -> Result<()> {
        self.backlog.cancellation.check()
    }

    /// The time in the recording of the first sample that has not been read, if it holds one.
    pub fn waiting_since(&self) -> Option<f64> {
        let Backlog { samples, start, timeline, sample_rate, .. } = &self.backlog;
        (!samples.is_empty()).then(|| timeline.moment(*start as f64 / sample_rate))
    }

    pub fn push(&mut self, samples: &[f32], each: &mut dyn FnMut(TimedText)) -> Result<()> {
        self.resampler.push(samples, &mut |resampled| self.backlog.add(resampled, each))
    }

    pub fn take_utterance(&mut self, utterance: &Segment, each: &mut dyn FnMut(TimedText)) -> Result<()> {
        if self.backlog.timeline.end().is_some_and(|end| utterance.start() - end > LONGEST_JOINED_PAUSE) {
            self.finish(each)?;
        }
        self.backlog.timeline.add(utterance.start(), utterance.end());
        self.push(utterance.samples(), each)?;
        if self.joins_utterances { Ok(()) } else { self.finish(each) }
    }

    /// Reads all that it holds. The reader keeps what it has learnt of the recording.
    pub fn finish(&mut self, each: &mut dyn FnMut(TimedText)) -> Result<()> {
        self.resampler.finish(&mut |resampled| self.backlog.add(resampled, each))?;
        while !self.backlog.samples.is_empty() {
            self.backlog.read_window(each)?;
        }
        self.clear();
        Ok(())
    }

    pub fn reset(&mut self) {
        self.clear();
        self.backlog.reader.reset();
    }

    fn clear(&mut self) {
        self.resampler.reset();
        self.backlog.samples.clear();
        self.backlog.timeline.clear();
        (self.backlog.start, self.backlog.mended_until) = (0, None);
    }
}

impl Backlog {
    fn add(&mut self, samples: &[f32], each: &mut dyn FnMut(TimedText)) -> Result<()> {
        let held = self.samples.len();
        limits::resize(&mut self.samples, held + samples.len())?;
        self.samples[held..].copy_from_slice(samples);
        // A window waits for one more sample, which tells that it is not the last.
        while self.samples.len() > self.reader.window_length() {
            self.read_window(each)?;
        }
        Ok(())
    }

    fn read_window(&mut self, each: &mut dyn FnMut(TimedText)) -> Result<()> {
        self.cancellation.check()?;
        let Self { reader, samples, start, mended_until, timeline, notes, sample_rate, .. } = self;
        let output = &mut Output { timeline, notes, each, sample_rate: *sample_rate };
        let length = samples.len().min(reader.window_length());
        for (place, sample) in (*start..).zip(&mut samples[..length]) {
            if sample.is_nan() || sample.abs() > LOUDEST {
                if mended_until.replace(place + 1) != Some(place) {
                    output.note(place, format_args!("samples that are NaN or huge are read as silence"));
                }
                *sample = 0.0;
            }
        }
        let window = Window { samples: &samples[..length], start: *start, is_last: length == samples.len() };
        let done = reader.read(window, output)?.clamp(1, length);
        samples.drain(..done);
        *start += done as u64;
        timeline.forget_before(*start as f64 / *sample_rate);
        Ok(())
    }
}
