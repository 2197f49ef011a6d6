//! The time of one run of each small model, fused and unfused: `cargo bench --bench models`.

use std::{
    io::{self, Write},
    time::Duration,
};

use melwright::{Audio, DataType, ModelOptions, Result, bench::Timing};

const MODELS: [&str; 7] = [
    "assets/digits_ctc.pb",
    "tests/fixtures/models/speech_commands.pb",
    "tests/fixtures/models/mfcc_cnn.pb",
    "tests/fixtures/models/causal_tcn.pb",
    "tests/fixtures/models/bidirectional_lstm.pb",
    "tests/fixtures/models/attention.pb",
    "tests/fixtures/models/unet_denoiser.pb",
];

fn microseconds(path: &str, fuse: bool, wav: &[u8]) -> Result<f64> {
    let (model, audio) = (ModelOptions::new().fuse(fuse).load_file(path)?, Audio::from_bytes(wav)?);
    let (mut session, input) = (model.session(), &model.inputs()[0]);
    match input.data_type {
        DataType::String => session.set_input_bytes(&input.name, wav)?,
        _ => session.set_input(&input.name, &[1, audio.samples().len()], audio.samples())?,
    }
    Ok(Timing::measure(Duration::from_millis(300), || session.run())?.best_ns / 1e3)
}

fn main() -> Result<()> {
    let (wav, mut out) = (std::fs::read("assets/digits.wav")?, io::stdout());
    writeln!(out, "{:44} {:>10} {:>12}", melwright::simd_path(), "fused, µs", "unfused, µs")?;
    // A packaged crate has no test fixtures.
    for path in MODELS.into_iter().filter(|path| std::path::Path::new(path).exists()) {
        writeln!(out, "{path:44} {:10.1} {:12.1}", microseconds(path, true, &wav)?, microseconds(path, false, &wav)?)?;
    }
    Ok(())
}
