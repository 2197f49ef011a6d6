//! Audio files.

use std::sync::{Arc, Mutex};

use melwright::{Audio, AudioReader};

use crate::{
    kotlin::{
        handle::{Handle, exclusively},
        numbers::{bytes, floats, unsigned},
    },
    logic::Result,
};

#[derive(uniffi::Record)]
pub struct AudioData {
    samples: Vec<u8>,
    sample_rate: i32,
    notes: Vec<String>,
}

impl From<Audio> for AudioData {
    fn from(audio: Audio) -> Self {
        Self { samples: bytes(audio.samples()), sample_rate: audio.sample_rate() as i32, notes: audio.notes().to_vec() }
    }
}

impl AudioData {
    pub fn into_audio(self) -> Result<Audio> {
        Ok(Audio::new(floats(&self.samples), unsigned("sampleRate", self.sample_rate)?))
    }
}

#[uniffi::export]
fn audio_from_bytes(file: Vec<u8>) -> Result<AudioData> {
    Ok(Audio::from_bytes(&file)?.into())
}

#[uniffi::export]
fn audio_open(path: &str) -> Result<AudioData> {
    Ok(Audio::open(path)?.into())
}

#[uniffi::export]
fn audio_resampled(audio: AudioData, sample_rate: i32) -> Result<AudioData> {
    Ok(audio.into_audio()?.resampled(unsigned("sampleRate", sample_rate)?)?.into())
}

#[uniffi::export]
fn audio_to_wav_bytes(audio: AudioData) -> Result<Vec<u8>> {
    Ok(audio.into_audio()?.to_wav_bytes()?)
}

#[uniffi::export]
fn open_audio_reader(path: &str) -> Result<Arc<Handle>> {
    Ok(Handle::open(Mutex::new(AudioReader::open(path)?)))
}

/// The next samples, of which there are none at the end, and all notes so far.
#[uniffi::export]
fn audio_reader_next(id: i64) -> Result<AudioData> {
    exclusively(id, |reader: &mut AudioReader| {
        let samples = loop {
            match reader.next_chunk()? {
                Some([]) => {}
                chunk => break bytes(chunk.unwrap_or_default()),
            }
        };
        Ok(AudioData { samples, sample_rate: reader.sample_rate() as i32, notes: reader.notes().to_vec() })
    })
}
