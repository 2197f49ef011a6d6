//! The programs of `docs/jobs.md` and `docs/transcribe.md`, on models with the inputs and outputs of the published ones.

use std::{env, fs};

use melwright::{
    Audio, Embedder, Enhancer, Model, Pipeline, PipelineSettings, Result, Segmenter, Source, SpeechModel, Transcriber,
    TranscriberSettings,
};

use crate::{models::*, noise, transcriber};

fn speech() -> Result<()> {
    let (model, audio) = (Model::from_file("silero_vad.onnx")?, Audio::open("talk.wav")?);
    let mut segmenter = Segmenter::new(&model, &PipelineSettings::preset("silero-vad")?, audio.sample_rate())?;
    let segments = segmenter.compute(audio.samples())?;
    assert_eq!(segments.len(), 1);
    Ok(())
}

fn clean_sound() -> Result<()> {
    let (model, audio) = (Model::from_file("gtcrn_simple.onnx")?, Audio::open("talk.wav")?);
    let mut enhancer = Enhancer::new(&model, &PipelineSettings::preset("gtcrn")?, audio.sample_rate())?;
    let clean = enhancer.compute(audio.samples())?;
    assert_eq!(clean.len(), audio.samples().len());
    Ok(())
}

fn wake_word(microphone: std::slice::Chunks<i16>, mut wake: impl FnMut(&str)) -> Result<()> {
    let (model, settings) = (Model::from_file("alexa_v0.1.onnx")?, PipelineSettings::preset("openwakeword")?);
    let mut pipeline = Pipeline::with_source(&model, &settings, Source::new(48_000).channels(2))?;
    for chunk in microphone {
        pipeline.push(chunk, |window| window.detection().iter().for_each(|word| wake(word.label)))?;
    }
    Ok(())
}

fn events() -> Result<()> {
    let (model, audio) = (Model::from_file("yamnet.tflite")?, Audio::open("talk.wav")?);
    let mut settings = PipelineSettings::preset("yamnet")?;
    settings.detection = Some(Default::default());
    let events = Pipeline::new(&model, &settings, audio.sample_rate())?.find_events(audio.samples())?;
    assert_eq!(events.len(), 1);
    Ok(())
}

fn likeness() -> Result<()> {
    let settings = PipelineSettings::from_json(r#"{"sample_rate": 16000, "output": "embedding"}"#)?;
    let mut embedder = Embedder::new(&settings.load_model("tagger.onnx")?, &settings, 16_000)?;
    let mut embed = |path| embedder.compute(Audio::open(path)?.resampled(16_000)?.samples());
    let similarity = embed("talk.wav")?.similarity(embed("call.wav")?)?;
    assert!(similarity > 0.9);
    Ok(())
}

fn text() -> Result<()> {
    let (model, audio) = (SpeechModel::from_folder("whisper-tiny")?, Audio::open("hello.wav")?);
    let mut transcriber = Transcriber::new(&model, &TranscriberSettings::default(), audio.sample_rate())?;
    let lines = transcriber.compute(audio.samples())?;
    assert_eq!(lines[0].text, "Hello");
    Ok(())
}

#[test]
fn each_job_runs_as_the_manual_shows_it() {
    let samples =
        [vec![0.0; 8000], noise(16_000, 1).iter().map(|sample| sample * 1.9).collect(), vec![0.0; 8000]].concat();
    let wav = Audio::new(samples.clone(), 16_000).to_wav_bytes().unwrap();
    let models = [("silero_vad.onnx", voice_detector()), ("gtcrn_simple.onnx", denoiser())];
    let more = [("yamnet.tflite", tagger()), ("tagger.onnx", tagger()), ("talk.wav", wav.clone()), ("call.wav", wav)];
    let folder = folder_of(&[&wake_words()[..], &models, &more].concat());
    // No other test of this crate uses a relative path.
    env::set_current_dir(&folder).unwrap();
    speech().and_then(|()| clean_sound()).and_then(|()| events()).and_then(|()| likeness()).unwrap();
    fs::rename(transcriber::copy_of("whisper").keep(), "whisper-tiny").unwrap();
    fs::write("hello.wav", Audio::new(transcriber::tones(&[(220.0, 3.0)]), 16_000).to_wav_bytes().unwrap()).unwrap();
    text().unwrap();
    let (pcm, mut words) =
        (Vec::from_iter(crate::held(&samples, 6).iter().map(|it| (it * 32768.0) as i16)), Vec::new());
    wake_word(pcm.chunks(960), |label| words.push(label.to_owned())).unwrap();
    assert_eq!(words, ["alexa_v0.1"]);
    env::set_current_dir(env!("CARGO_MANIFEST_DIR")).unwrap();
}

#[test]
fn the_manual_shows_these_very_lines() {
    let page = concat!(include_str!("../../docs/jobs.md"), include_str!("../../docs/transcribe.md"));
    let blocks: Vec<_> = page.split("```rust\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
    assert_eq!(blocks.len(), 6);
    for block in blocks {
        let indented: String = block.lines().map(|line| format!("    {line}\n")).collect();
        assert!(block.lines().count() <= 5 && include_str!("manual.rs").contains(&indented), "{block}");
    }
}
