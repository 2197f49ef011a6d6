//! A decoder's PCM to mono samples.

use std::sync::{Arc, Mutex};

use melwright::PcmType;

use crate::{
    kotlin::{
        handle::{Handle, exclusively},
        numbers::{int, unsigned},
    },
    logic::{
        Result,
        pcm::{Format, Pcm},
    },
};

#[derive(uniffi::Record)]
pub struct SourceData {
    sample_rate: i32,
    channels: i32,
    only: Option<i32>,
}

#[cfg(feature = "executor")]
impl SourceData {
    pub fn into_source(self) -> Result<melwright::Source> {
        let rate = unsigned("sourceRate", self.sample_rate)?;
        let all = melwright::Source::new(rate).channels(unsigned("channels", self.channels)?);
        Ok(match self.only {
            Some(channel) => all.only(unsigned("the channel", channel)?),
            None => all,
        })
    }
}

#[derive(uniffi::Enum)]
pub enum NumberType {
    U8,
    I16,
    I24,
    I32,
    F32,
}

fn format(source: SourceData, number: NumberType) -> Result<Format> {
    Ok(Format {
        sample_rate: unsigned("sampleRate", source.sample_rate)?,
        channels: unsigned("channels", source.channels)?,
        only: source.only.map(|channel| unsigned("the channel", channel)).transpose()?,
        number: match number {
            NumberType::U8 => PcmType::U8,
            NumberType::I16 => PcmType::I16,
            NumberType::I24 => PcmType::I24,
            NumberType::I32 => PcmType::I32,
            NumberType::F32 => PcmType::F32,
        },
    })
}

#[uniffi::export]
fn open_pcm(source: SourceData, number: NumberType) -> Result<Arc<Handle>> {
    Ok(Handle::open(Mutex::new(Pcm::new(format(source, number)?)?)))
}

#[uniffi::export]
fn pcm_set_format(id: i64, source: SourceData, number: NumberType) -> Result<()> {
    exclusively(id, |pcm: &mut Pcm| pcm.set_format(format(source, number)?))
}

/// Returns how many mono samples then wait to be taken.
#[uniffi::export]
fn pcm_finish(id: i64) -> Result<i32> {
    exclusively(id, |pcm: &mut Pcm| pcm.finish().and_then(|()| int(pcm.waiting.len())))
}
