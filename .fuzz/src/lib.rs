//! What the fuzz targets do with their bytes. Errors are expected; a panic, a hang or a large allocation is a finding.

mod jobs;

pub use jobs::{run_settings, run_speech};
use melwright::{AudioReader, DataType, Element, ModelOptions, Recipe, Result, Session, Spectrogram, TensorInfo};

const WAV: &[u8] = include_bytes!("../../assets/digits.wav");
/// The size of the last open axis of an input, which is usually time.
const SAMPLES: usize = 1500;

fn signal() -> impl Iterator<Item = f32> {
    (0..).map(|index| (index as f32 * 0.37).sin())
}

/// Plans a recipe, and runs it on a whole clip and as a stream.
pub fn run_recipe(text: &str) -> Result<()> {
    let spectrogram = Spectrogram::new(&Recipe::from_json(text)?)?;
    let samples: Vec<_> = signal().take(SAMPLES).collect();
    spectrogram.compute(&samples)?;
    let mut stream = spectrogram.stream()?;
    let mut frames = vec![0.0; stream.frames_for_push(SAMPLES) * stream.values_per_frame()];
    stream.push(&samples, &mut frames)?;
    frames.resize(stream.frames_for_finish()? * stream.values_per_frame(), 0.0);
    stream.finish(&mut frames).map(drop)
}

/// Reads the start of a recording. A few bytes can state an hour of silence.
pub fn run_audio(bytes: &[u8]) -> Result<()> {
    let path = std::env::temp_dir().join(format!("melwright-fuzz-{}", std::process::id()));
    std::fs::write(&path, bytes)?;
    for mut reader in
        [AudioReader::open(&path), AudioReader::from_stream(std::io::Cursor::new(bytes.to_vec()))].into_iter().flatten()
    {
        let chunks = std::iter::from_fn(|| reader.next_chunk().ok()?.map(drop));
        chunks.take(200).for_each(drop);
    }
    Ok(std::fs::remove_file(path)?)
}

/// Loads a model, and runs it twice: the first run plans, and the second follows the plan.
pub fn run_model(bytes: &[u8]) -> Result<()> {
    let model = ModelOptions::new().memory_limit(16 << 20).loop_limit(200).load_bytes(bytes)?;
    let mut session = model.session();
    model.inputs().iter().try_for_each(|input| feed(&mut session, input))?;
    session.run()?;
    session.run()?;
    model.outputs().iter().try_for_each(|output| session.output(&output.name).map(drop))
}

fn feed(session: &mut Session, input: &TensorInfo) -> Result<()> {
    match input.data_type {
        DataType::F32 => feed_as(session, input, |x| x),
        DataType::F64 => feed_as(session, input, f64::from),
        DataType::I8 => feed_as(session, input, |x| (x * 128.0) as i8),
        DataType::U8 => feed_as(session, input, |x| (x * 256.0) as u8),
        DataType::I16 => feed_as(session, input, |x| (x * 32768.0) as i16),
        DataType::I32 => feed_as(session, input, |x| (x * 3.0) as i32),
        DataType::I64 => feed_as(session, input, |x| (x * 3.0) as i64),
        DataType::Bool => feed_as(session, input, |x| x > 0.0),
        DataType::Complex64 => feed_as(session, input, num_complex::Complex32::from),
        _ => session.set_input_bytes(&input.name, WAV),
    }
}

fn feed_as<T: Element>(session: &mut Session, input: &TensorInfo, convert: fn(f32) -> T) -> Result<()> {
    let sizes = input.shape.clone().unwrap_or(vec![None; 2]);
    let time = sizes.iter().rposition(Option::is_none);
    let size = |(axis, size): (usize, &Option<usize>)| size.unwrap_or(if Some(axis) == time { SAMPLES } else { 1 });
    let shape: Vec<_> = sizes.iter().enumerate().map(size).collect();
    // Past this count, the values do not fill the shape, which is an error like any other.
    let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size)).min(1 << 16);
    session.set_input(&input.name, &shape, &signal().take(count).map(convert).collect::<Vec<_>>())
}
