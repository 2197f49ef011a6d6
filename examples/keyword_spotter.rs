//! A live keyword spotter for a 16 kHz model. Labels that start with `_`, such as `_silence_`, never fire.
//!
//! `arecord -f S16_LE -r 48000 | cargo run --release --example keyword_spotter -- MODEL LABELS`

use melwright::{AudioReader, Detection, Model, Pipeline, PipelineSettings, Prediction};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, model, labels] = &std::env::args_os().collect::<Vec<_>>()[..] else {
        return Err("usage: keyword_spotter MODEL LABELS < WAV".into());
    };
    let mut settings = PipelineSettings::default();
    settings.sample_rate = Some(16_000);
    settings.hop = Some(1600);
    settings.set_labels_from_file(labels)?;

    let mut detection = Detection::default();
    detection.threshold = 0.7;
    detection.smoothing = 3;
    detection.ignore = settings.labels.iter().flatten().filter(|label| label.starts_with('_')).cloned().collect();
    settings.detection = Some(detection);

    let mut microphone = AudioReader::from_wav_stream(std::io::stdin())?;
    let mut pipeline = Pipeline::new(&Model::from_file(model)?, &settings, microphone.sample_rate())?;
    let announce = |prediction: &Prediction| {
        if let Some(word) = prediction.detection() {
            println!("{:7.1} s  {} ({:.2})", prediction.end(), word.label, word.score);
        }
    };
    while let Some(samples) = microphone.next_chunk()? {
        pipeline.push(samples, announce)?;
    }
    Ok(pipeline.finish(announce)?)
}
