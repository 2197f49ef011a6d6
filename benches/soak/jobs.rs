//! The live jobs, on the tests' small models, behind one kind of call.

use melwright::{
    Cancellation, Embedder, Enhancer, Model, Pipeline, PipelineSettings, Prediction, Result, Segmenter, SpeechModel,
    Transcriber, TranscriberSettings,
};

pub const SOURCE_RATE: u32 = 48_000;
const MODELS: &str = "bindings/kotlin/fixtures/jobs";

/// Takes a chunk or ends the recording, and gives a number for each answer.
pub type Job = Box<dyn FnMut(Option<&[i16]>, &mut dyn FnMut(f64)) -> Result<()> + Send>;

macro_rules! job {
    ($job:expr, $cancellation:expr, |$answer:ident| $number:expr) => {{
        let mut job = $job;
        job.set_cancellation($cancellation.clone());
        Box::new(move |chunk: Option<&[i16]>, each: &mut dyn FnMut(f64)| match chunk {
            Some(samples) => job.push(samples, |$answer| each($number)),
            None => job.finish(|$answer| each($number)).map(drop),
        }) as Job
    }};
}

/// Its windows are a tenth of a second each, on the source's clock, however late in the day.
fn timed_score(window: &Prediction) -> f64 {
    let index = (window.start() * 10.0).round();
    assert_eq!((window.start(), window.end()), (index / 10.0, (index + 1.0) / 10.0));
    assert!(window.scores().iter().all(|score| score.is_finite()));
    index + f64::from(window.scores()[0])
}

/// Each with its name, and the hours to run it for.
pub fn all(cancellation: &Cancellation) -> Result<Vec<(&'static str, usize, Job)>> {
    let model = |name: &str| Model::from_file(format!("{MODELS}/{name}.onnx"));
    let preset = PipelineSettings::preset;
    let settings = r#"{"sample_rate": 16000, "window": 1600, "context": 240, "detection": {"smoothing": 5}}"#;
    let recurrent = Model::from_file("tests/fixtures/pipeline/stateful_gru.pb")?;
    let pipeline = Pipeline::new(&recurrent, &PipelineSettings::from_json(settings)?, SOURCE_RATE)?;
    let chain = Pipeline::new(&model("wake/loud")?, &preset("openwakeword")?, SOURCE_RATE)?;
    let segmenter = || Segmenter::new(&model("voice")?, &preset("silero-vad")?, SOURCE_RATE);
    let enhancer = Enhancer::new(&model("denoiser")?, &preset("gtcrn")?, SOURCE_RATE)?;
    let settings = PipelineSettings::from_json(r#"{"sample_rate": 16000}"#)?;
    let embedder = Embedder::new(&model("quarters")?, &settings, SOURCE_RATE)?;
    let transcriber = |kind: &str| {
        let model = SpeechModel::from_folder(format!("tests/fixtures/speech/{kind}"))?;
        Transcriber::new(&model, &TranscriberSettings::default(), SOURCE_RATE)
    };
    let utterances = transcriber("whisper")?.with_segmenter(segmenter()?)?;
    Ok(vec![
        ("pipeline", 24, job!(pipeline, cancellation, |window| timed_score(window))),
        ("wake word", 10, job!(chain, cancellation, |window| window.scores()[0].into())),
        ("segmenter", 10, job!(segmenter()?, cancellation, |segment| segment.end())),
        ("enhancer", 10, job!(enhancer, cancellation, |sound| sound.iter().sum::<f32>().into())),
        ("embedder", 10, job!(embedder, cancellation, |embedding| embedding.values()[0].into())),
        ("whisper", 10, job!(transcriber("whisper")?, cancellation, |line| line.end)),
        ("utterances", 10, job!(utterances, cancellation, |line| line.end)),
        ("ctc", 10, job!(transcriber("ctc")?, cancellation, |line| line.end)),
    ])
}
