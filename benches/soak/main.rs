//! 24 hours of 48 kHz audio through one pipeline, as fast as it goes: `cargo bench --bench soak`.
//! It fails if a timestamp is off by a sample, or if memory grows after the first hour. Linux only.

use std::{error::Error, fs, time::Instant};

use melwright::{Audio, Model, Pipeline, PipelineSettings, Prediction};

const HOURS: u64 = 24;
const SOURCE_RATE: u32 = 48_000;
/// A recurrent model with its own STFT, on 100 ms at a time.
const SETTINGS: &str = r#"{"sample_rate": 16000, "window": 1600, "context": 240, "detection": {"smoothing": 5}}"#;

fn resident_kilobytes() -> Result<u64, Box<dyn Error>> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?;
    Ok(line.trim_end_matches("kB").trim().parse()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let model = Model::from_file("tests/fixtures/pipeline/stateful_gru.pb")?;
    let mut pipeline = Pipeline::new(&model, &PipelineSettings::from_json(SETTINGS)?, SOURCE_RATE)?;
    let speech = Audio::open("assets/digits.wav")?.resampled(SOURCE_RATE)?;
    let pcm: Vec<_> = speech.samples().iter().map(|sample| (sample * 32767.0) as i16).collect();
    let mut microphone = pcm.chunks_exact(SOURCE_RATE as usize / 100).cycle();

    let mut windows = 0u64;
    let mut check = |prediction: &Prediction| {
        assert_eq!((prediction.start(), prediction.end()), (windows as f64 / 10.0, (windows + 1) as f64 / 10.0));
        assert!(prediction.scores().iter().all(|score| score.is_finite()));
        windows += 1;
    };
    let (started, mut memory) = (Instant::now(), Vec::with_capacity(HOURS as usize));
    for _ in 0..HOURS {
        microphone.by_ref().take(360_000).try_for_each(|chunk| pipeline.push(chunk, &mut check))?;
        memory.push(resident_kilobytes()?);
    }
    pipeline.finish(&mut check)?;
    println!("{HOURS} h, {windows} windows in {:.0?}; resident kB after each hour: {memory:?}", started.elapsed());
    assert_eq!(windows, HOURS * 36_000);
    // Reading the figure takes a few pages itself.
    assert!(memory.iter().all(|kilobytes| *kilobytes <= memory[0] + 256), "memory grew");
    Ok(())
}
