//! What a file's reader gives: sound, silence in place of what was lost, and notes on both.

use std::{collections::VecDeque, fmt};

use super::source::Source;
use crate::{
    error::{Error, Result, ensure, unsupported},
    limits,
};

/// One way to store audio, part way through a file.
pub(super) trait Format: Send {
    /// Reads a little further. Returns `false` at the end, with `source` at its own end or at a file that is joined on.
    fn advance(&mut self, source: &mut Source, out: &mut Timeline) -> Result<bool>;
}

/// The error for a codec or a container that is known, and not read.
pub(super) fn refusal(name: impl fmt::Display) -> Error {
    unsupported!("{name} is not supported; convert it: ffmpeg -i IN OUT.wav")
}

/// Mono samples.
pub(super) struct Sound {
    pub rate: u32,
    pub samples: Vec<f32>,
}

impl Sound {
    /// The mean of the channels.
    pub fn mixed(rate: u32, channels: usize, mut samples: Vec<f32>) -> Result<Self> {
        check(rate, channels)?;
        let frames = samples.len() / channels;
        if channels > 1 {
            for frame in 0..frames {
                samples[frame] = samples[frame * channels..][..channels].iter().sum::<f32>() / channels as f32;
            }
        }
        samples.truncate(frames);
        Ok(Self { rate, samples })
    }

    pub fn seconds(&self) -> f64 {
        self.samples.len() as f64 / f64::from(self.rate)
    }
}

pub(super) fn check(rate: u32, channels: usize) -> Result<()> {
    ensure!(rate > 0, "the header gives a sample rate of 0");
    ensure!(channels > 0, "the audio has no channels");
    limits::check("the sample rate", rate as usize, limits::SAMPLE_RATE)?;
    limits::check("the number of channels", channels, limits::CHANNELS)
}

pub(super) enum Stretch {
    Sound(Sound),
    /// So many samples at the recording's rate.
    Silence(u64),
}

#[derive(Default)]
pub(super) struct Timeline {
    pub stretches: VecDeque<Stretch>,
    /// That of the first sound, which the whole recording then has.
    pub rate: Option<u32>,
    pub notes: Vec<String>,
    /// Why the first packet that failed did so.
    pub first_failure: Option<Error>,
    latest_rate: u32,
    seconds: f64,
    /// Seconds lost since the last sound. They wait, so that one stretch of damage gets one note.
    lost: f64,
    /// Seconds of silence that have stood in so far.
    filled: f64,
}

impl Timeline {
    /// States the rate of the sound that follows.
    pub fn begin(&mut self, rate: u32) {
        let first = *self.rate.get_or_insert(rate);
        if std::mem::replace(&mut self.latest_rate, rate) != rate && rate != first {
            self.note(format_args!("the rate changes to {rate} Hz, which is resampled to the {first} Hz of the start"));
        }
    }

    pub fn push(&mut self, sound: Sound) {
        self.begin(sound.rate);
        if !sound.samples.is_empty() {
            self.fill();
            self.seconds += sound.seconds();
            self.stretches.push_back(Stretch::Sound(sound));
        }
    }

    /// Audio that is missing or damaged, and whose length is known.
    pub fn lose(&mut self, seconds: f64) {
        self.lost += seconds;
    }

    /// Puts silence in place of what has been lost.
    pub fn fill(&mut self) {
        let Some(rate) = self.rate.filter(|_| self.lost > 0.0) else { return };
        let lost = std::mem::take(&mut self.lost);
        if self.filled + lost > limits::FILLED_SECONDS {
            return self.note(format_args!(
                "{lost:.3} s of audio are damaged or missing, past the limit of {} s of silence in all, so later audio \
                 comes that much early",
                limits::FILLED_SECONDS
            ));
        }
        self.note(format_args!("{lost:.3} s of audio are damaged or missing, and silence stands in for them"));
        (self.filled, self.seconds) = (self.filled + lost, self.seconds + lost);
        self.stretches.push_back(Stretch::Silence((lost * f64::from(rate)).round() as u64));
    }

    /// The file ends early, by so many seconds if it states its length.
    pub fn cut_off(&mut self, missing: Option<f64>) {
        match missing {
            Some(seconds) => {
                self.note(format_args!("the file is cut off, {seconds:.3} s before the end that it states"))
            }
            None => self.note(format_args!("the file is cut off, and does not tell how much is missing")),
        }
    }

    pub fn note(&mut self, text: fmt::Arguments) {
        self.fill();
        let text = match self.notes.len() {
            count if count < limits::NOTES => text,
            limits::NOTES => format_args!("there is more to note from here on, which is not listed"),
            _ => return,
        };
        self.notes.push(format!("at {:.3} s: {text}", self.seconds));
    }
}
