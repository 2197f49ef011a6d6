//! The jobs, on the tests' small models, with settings and folders from the fuzzer.

use std::{fs, io, path::Path, sync::LazyLock, thread, time::Duration};

use melwright::{
    Cancellation, Embedder, Enhancer, Model, ModelOptions, Pipeline, PipelineSettings, Result, Segmenter, SpeechModel,
    Transcriber, TranscriberSettings,
};

use crate::signal;

const RATE: u32 = 16_000;

static MODELS: LazyLock<[Model; 4]> = LazyLock::new(|| {
    let load = |name| options().load_file(format!("bindings/kotlin/fixtures/jobs/{name}.onnx")).expect("a fixture");
    ["voice", "denoiser", "quarters", "wake/loud"].map(load)
});

/// Settings may ask for minutes of honest work. This stops that, so that a timeout means a loop that cannot be stopped.
static PATIENCE: LazyLock<Cancellation> = LazyLock::new(|| {
    thread::spawn(|| {
        loop {
            thread::sleep(Duration::from_millis(500));
            PATIENCE.cancel();
        }
    });
    Cancellation::new()
});

fn options() -> ModelOptions {
    ModelOptions::new().memory_limit(16 << 20)
}

macro_rules! run {
    ($job:expr) => {
        $job.and_then(|mut job| {
            PATIENCE.reset();
            job.set_cancellation(PATIENCE.clone());
            job.push(&Vec::from_iter(signal().take(3000)), |_| {})?;
            job.finish(|_| {}).map(drop)
        })
    };
}

/// Reads a text as labels and as settings, and runs every job that takes those.
pub fn run_settings(text: &str) {
    let _ = PipelineSettings::default().set_labels_from_text(text);
    let Ok(settings) = PipelineSettings::from_json(text) else { return };
    PipelineSettings::from_json(&settings.to_json()).expect("what is written opens again");
    for model in &*MODELS {
        let _ = run!(Pipeline::new(model, &settings, RATE));
        let _ = run!(Segmenter::new(model, &settings, RATE));
        let _ = run!(Enhancer::new(model, &settings, RATE));
        let _ = run!(Embedder::new(model, &settings, RATE));
    }
}

/// The text's first line names a file, such as `ctc/vocab.json`, and the rest takes that file's place.
pub fn run_speech(text: &str) {
    let Some((path, contents)) = text.split_once('\n') else { return };
    let Some((kind @ ("whisper" | "ctc"), replaced)) = path.split_once('/') else { return };
    let _ = transcribe(kind, replaced.to_owned(), contents.to_owned());
}

fn transcribe(kind: &str, replaced: String, contents: String) -> Result<()> {
    let folder = Path::new("tests/fixtures/speech").join(kind);
    let open = move |name: &str| match name {
        _ if name == replaced => Ok(contents.clone().into_bytes()),
        "vocab.json" if replaced == "tokenizer.json" => Err(io::ErrorKind::NotFound.into()),
        _ => fs::read(folder.join(name)),
    };
    run!(Transcriber::new(&SpeechModel::load_from(open, None, &options())?, &TranscriberSettings::default(), RATE))
}
