//! Removes noise from speech with GTCRN: `cargo run --release --example denoise_with_model gtcrn_simple.onnx IN OUT.wav`.
//!
//! It reads and writes piece by piece, so the same loop serves a microphone.

use std::{env, error::Error};

use melwright::{AudioReader, Enhancer, Model, PipelineSettings, WavFormat, WavWriter};

fn main() -> Result<(), Box<dyn Error>> {
    let [model, noisy, clean] = &env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("give the model, the recording and the WAV file to write".into());
    };
    let (model, mut audio) = (Model::from_file(model)?, AudioReader::open(noisy)?);
    let mut enhancer = Enhancer::new(&model, &PipelineSettings::preset("gtcrn")?, audio.sample_rate())?;
    let (mut file, mut sound) = (WavWriter::create(clean, audio.sample_rate(), WavFormat::I16)?, Vec::new());
    while let Some(chunk) = audio.next_chunk()? {
        enhancer.push(chunk, |ready| sound.extend_from_slice(ready))?;
        file.write(&sound)?;
        sound.clear();
    }
    enhancer.finish(|rest| sound.extend_from_slice(rest))?;
    file.write(&sound)?;
    Ok(file.finish()?)
}
