//! What every job promises to live audio: cuts do not matter, and it does not allocate once warm.

use melwright::{Embedder, Enhancer, Model, Pipeline, PipelineSettings, Segmenter, Source};

use crate::{allocations::allocations, enhancer::halvers, models::*, noise, settings};

/// Takes a chunk, or ends the recording, and appends its answers as numbers.
type Job = Box<dyn FnMut(Option<&[f32]>, &mut Vec<f32>)>;

macro_rules! job {
    ($type:ident, $model:expr, $settings:expr, |$answer:ident, $out:ident| $keep:expr) => {{
        let mut job = $type::with_source($model, $settings, Source::new(44_100).channels(2)).unwrap();
        Box::new(move |chunk: Option<&[f32]>, $out: &mut Vec<f32>| match chunk {
            Some(samples) => job.push(samples, |$answer| $keep).unwrap(),
            None => job.finish(|$answer| $keep).map(drop).unwrap(),
        }) as Job
    }};
}

/// Its windows' scores, and after the recording its events.
fn pipeline(model: &Model, settings: &PipelineSettings) -> Job {
    let mut pipeline = Pipeline::with_source(model, settings, Source::new(44_100).channels(2)).unwrap();
    let mut events = Vec::with_capacity(1000);
    Box::new(move |chunk, out| {
        let keep =
            |it: &melwright::Prediction| out.extend([it.start() as f32, it.end() as f32].iter().chain(it.scores()));
        match chunk {
            Some(samples) => pipeline.push(samples, keep).unwrap(),
            None => pipeline.finish(keep).unwrap(),
        }
        events.extend(pipeline.events().iter().flat_map(|event| [event.start as f32, event.end as f32, event.score]));
        if chunk.is_none() {
            assert!(!events.is_empty());
            out.append(&mut events);
        }
    })
}

fn jobs() -> Vec<Job> {
    let (folder, preset) = (folder_of(&wake_words()), |name| PipelineSettings::preset(name).unwrap());
    let (head, mut heads) = (Model::from_file(folder.path().join("alexa_v0.1.onnx")).unwrap(), preset("openwakeword"));
    heads.heads = vec!["hey_jarvis_v0.1.onnx".into()];
    let mut jobs = vec![
        pipeline(&head, &heads),
        pipeline(&load(micro_wake_word()), &preset("micro-wake-word")),
        job!(Segmenter, &load(voice_detector()), &preset("silero-vad"), |it, out| out.extend(it.samples())),
        job!(Embedder, &load(sampler(4000, 100)), &settings(r#""sample_rate": 16000"#), |it, out| out
            .extend(it.values())),
    ];
    for (model, settings) in halvers() {
        if Enhancer::new(&model, &settings, 16_000).unwrap().delay().is_some() {
            jobs.push(job!(Enhancer, &model, &settings, |sound, out| out.extend(sound)));
        }
    }
    jobs
}

/// Three seconds of stereo, with loud noise in every other half second.
fn bursts() -> Vec<f32> {
    let loudness = |at: usize| (at / 44_100 % 2) as f32 * 3.0;
    noise(6 * 44_100, 1).iter().enumerate().map(|(at, sample)| sample * loudness(at)).collect()
}

#[test]
fn the_answer_is_the_same_however_the_audio_is_cut() {
    let (samples, mut random) = (bursts(), fastrand::Rng::with_seed(1));
    for (index, mut job) in jobs().into_iter().enumerate() {
        let mut answer = |longest: usize| {
            let (mut out, mut rest) = (Vec::new(), &samples[..]);
            while !rest.is_empty() {
                job(rest.split_off(..random.usize(0..=longest).min(rest.len())), &mut out);
            }
            job(None, &mut out);
            out
        };
        let whole = answer(usize::MAX);
        assert!(whole.len() > 100, "job {index}");
        assert!([7, 1000, 20_000].into_iter().all(|longest| answer(longest) == whole), "job {index}");
    }
}

#[test]
fn a_warm_job_does_not_allocate() {
    let (samples, mut out) = (bursts(), Vec::with_capacity(1 << 20));
    for (index, mut job) in jobs().into_iter().enumerate() {
        job(Some(&samples[..66_150]), &mut out);
        out.clear();
        let count = allocations(|| samples.chunks(882).for_each(|chunk| job(Some(chunk), &mut out)));
        assert_eq!((count, out.is_empty()), (0, false), "job {index}");
    }
}
