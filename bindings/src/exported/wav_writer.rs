//! A WAV file that is written as a stream.

use std::sync::{Arc, Mutex};

use melwright::WavFormat;

use crate::{
    kotlin::{handle::Handle, numbers::unsigned},
    logic::{Result, WavWriter},
};

#[uniffi::export]
fn open_wav_writer(path: &str, sample_rate: i32, floats: bool) -> Result<Arc<Handle>> {
    let format = if floats { WavFormat::F32 } else { WavFormat::I16 };
    let writer = melwright::WavWriter::create(path, unsigned("sampleRate", sample_rate)?, format)?;
    Ok(Handle::open(Mutex::new(WavWriter(writer))))
}
