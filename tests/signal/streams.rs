//! Any chunking gives the bits of the whole clip, and every size query holds.

use fastrand::Rng;
use melwright::{ErrorKind, Recipe, Sample, Spectrogram, SpectrogramStream};

use crate::{assert_error, bits, cases, error, noise, plan, speech, try_recipe};

/// Pushes chunks of the sizes that `size` gives, and checks each promised count on the way.
pub fn streamed<T: Sample>(
    stream: &mut SpectrogramStream,
    mut samples: &[T],
    mut size: impl FnMut() -> usize,
) -> melwright::Result<Vec<f32>> {
    let (mut values, width) = (Vec::new(), stream.values_per_frame());
    while !samples.is_empty() {
        let chunk = samples.split_off(..size().min(samples.len())).unwrap();
        let (frames, start) = (stream.frames_for_push(chunk.len()), values.len());
        assert!(frames <= stream.max_frames(chunk.len()));
        values.resize(start + frames * width, f32::MAX);
        assert_eq!(stream.push(chunk, &mut values[start..])?, frames);
    }
    let (frames, start) = (stream.frames_for_finish().unwrap_or(0), values.len());
    assert!(frames <= stream.max_frames(0));
    values.resize(start + frames * width, f32::MAX);
    assert_eq!(stream.finish(&mut values[start..])?, frames);
    Ok(values)
}

fn check(spectrogram: &Spectrogram, samples: &[f32], random: &mut Rng) {
    let what = format!("{:?} from {} Hz, {} samples", spectrogram.recipe(), spectrogram.source_rate(), samples.len());
    let whole = spectrogram.compute(samples);
    assert_eq!(whole.as_ref().ok().map(|whole| whole.frames()), spectrogram.frames_for(samples.len()).ok(), "{what}");
    // One stream for all chunkings also shows that finishing starts it afresh.
    let mut stream = spectrogram.partial_stream().unwrap();
    for largest in [1, 200, 9000] {
        let completed = streamed(&mut stream, samples, || random.usize(0..=largest))
            .and_then(|frames| spectrogram.complete(&frames));
        match (&whole, completed) {
            (Ok(whole), Ok(completed)) => assert!(bits(whole.values()) == bits(completed.values()), "{what}"),
            (Err(_), Err(_)) => {}
            (whole, completed) => panic!("{what}: {:?}, but streamed {:?}", whole.as_ref().err(), completed.err()),
        }
    }
}

#[test]
fn every_case_streams() {
    let (mut random, samples) = (Rng::with_seed(1), speech());
    for (_, recipe) in cases() {
        check(&Spectrogram::new(&recipe).unwrap(), &samples, &mut random);
    }
}

pub fn random_steps(random: &mut Rng) -> String {
    let mut pick = |choices: &[&str]| choices[random.usize(..choices.len())].to_owned();
    let (length, hop) =
        (pick(&["4", "15", "32", "64", "80", "101", "256"]), pick(&["1", "7", "16", "40", "128", "300"]));
    let flag = pick(&["true", "false"]);
    let numpy_mode = pick(&["constant", "reflect", "edge", "symmetric", "linear_ramp"]);
    let torch_mode = pick(&["constant", "reflect", "replicate", "circular"]);
    let scipy_mode = pick(&["interp", "nearest", "mirror", "constant", "wrap"]);
    let before = pick(&[
        "",
        r#"{"call": "librosa.effects.preemphasis"},"#,
        r#"{"call": "scale", "factor": 3},"#,
        r#"{"call": "pad_or_trim", "length": 700},"#,
        r#"{"call": "torchaudio.functional.resample", "orig_freq": 7, "new_freq": 5},"#,
        r#"{"call": "librosa.resample", "orig_sr": 22050, "target_sr": 16000},"#,
        r#"{"call": "librosa.resample", "orig_sr": 2, "target_sr": 3, "res_type": "kaiser_fast", "fix": false},"#,
        &format!(r#"{{"call": "pad", "before": {length}, "after": {hop}, "mode": "{numpy_mode}"}},"#),
    ]);
    let framing = pick(&[
        &format!(
            r#""tf.signal.stft", "frame_length": {length}, "frame_step": {hop}, "pad_end": {flag}}}, {{"call": "abs""#
        ),
        &format!(
            r#""librosa.feature.melspectrogram", "n_mels": 11, "n_fft": {length}, "hop_length": {hop}, "pad_mode": "{numpy_mode}""#
        ),
        &format!(
            r#""torchaudio.transforms.MelSpectrogram", "n_mels": 5, "n_fft": {length}, "hop_length": {hop}, "pad": 9, "center": {flag}, "pad_mode": "{torch_mode}""#
        ),
        &format!(
            r#""torchaudio.compliance.kaldi.mfcc", "sample_frequency": 1000, "frame_length": {length}, "frame_shift": {hop}, "snip_edges": {flag}, "use_energy": true, "min_duration": 0.2"#
        ),
        &format!(
            r#""transformers.WhisperFeatureExtractor", "feature_size": 9, "n_fft": {length}, "hop_length": {hop}, "padding": "do_not_pad""#
        ),
        r#""tf.lite.audio_microfrontend", "window_size": 4, "window_step": 3, "right_context": 2, "frame_stride": 4"#,
        &format!(r#""python_speech_features.mfcc", "samplerate": 1000, "winlen": {length}e-3, "winstep": {hop}e-3"#),
        &format!(
            r#""transformers.SeamlessM4TFeatureExtractor", "stride": 3, "pad_to_multiple_of": {hop}, "do_normalize_per_mel_bins": {flag}"#
        ),
        &format!(
            r#""librosa.cqt", "fmin": 600, "n_bins": 11, "bins_per_octave": 3, "hop_length": {hop}, "pad_mode": "{numpy_mode}"}}, {{"call": "abs""#
        ),
        &format!(
            r#""concatenate", "branches": [
                [{{"call": "librosa.yin", "fmin": 400, "fmax": 2000, "frame_length": 128, "hop_length": {hop}}}],
                [{{"call": "librosa.feature.chroma_stft", "tuning": 0, "n_fft": 64, "hop_length": {hop}}}],
                [{{"call": "librosa.feature.rms", "frame_length": 2000, "hop_length": {hop}, "pad_mode": "{numpy_mode}"}}],
                [{{"call": "librosa.feature.spectral_centroid", "n_fft": 64, "hop_length": {hop}}}]]"#
        ),
    ]);
    let after = pick(&[
        r#""log", "offset": 0.01"#,
        r#""librosa.pcen", "max_size": 3"#,
        r#""pad_or_trim", "length": 12"#,
        r#""standardize""#,
        r#""concatenate", "branches": [[{"call": "mean"}], [{"call": "std"}]]"#,
        &format!(r#""pad", "before": 3, "after": {length}, "mode": "{numpy_mode}""#),
        &format!(r#""concatenate", "branches": [[], [{{"call": "python_speech_features.delta", "N": {length}}}]]"#),
        &format!(r#""librosa.feature.delta", "width": 5, "mode": "{scipy_mode}""#),
        &format!(r#""torchaudio.functional.compute_deltas", "win_length": 7, "mode": "{torch_mode}""#),
        &format!(
            r#""torchaudio.functional.sliding_window_cmn", "cmn_window": {length}, "min_cmn_window": {hop}, "center": {flag}"#
        ),
    ]);
    format!(r#"{before} {{"call": {framing}}}, {{"call": {after}}}"#)
}

#[test]
fn random_recipes_stream() {
    let (mut random, mut checked) = (Rng::with_seed(2), 0);
    for seed in 0..500 {
        let recipe = try_recipe(&random_steps(&mut random)).unwrap();
        let rate = [16_000, 16_000, 16_000, 8000, 44_100, 48_000][seed % 6];
        let Ok(spectrogram) = Spectrogram::with_source_rate(&recipe, rate) else { continue };
        for length in [random.usize(..4), random.usize(..400), random.usize(..7000) + seed % 3 * 4000] {
            let mut samples = noise(length, seed as u64);
            if seed % 5 == 0 && length > 0 {
                samples[random.usize(..length)] = f32::NAN;
            }
            check(&spectrogram, &samples, &mut random);
            checked += 1;
        }
    }
    assert!(checked > 1300);
}

/// Long enough that the step before lends its input, which wrapped padding must keep from its start.
#[test]
fn wrapped_padding_keeps_all_of_a_long_clip() {
    let mel = r#""call": "torchaudio.transforms.MelSpectrogram", "n_mels": 20, "pad_mode": "circular""#;
    let samples = noise(30_000, 3);
    let padded = [&[0.0; 5], &samples[..], &[0.0; 5]].concat();
    let want = plan(&format!("{{{mel}}}")).compute(&padded).unwrap();
    assert_eq!(plan(&format!(r#"{{{mel}, "pad": 5}}"#)).compute(&samples).unwrap(), want);
    let trimmed = plan(&format!(r#"{{"call": "pad_or_trim", "length": 30010}}, {{{mel}}}"#));
    assert_eq!(trimmed.compute(&padded[..30_005]).unwrap(), want);
}

#[test]
fn sixteen_bit_samples_give_the_same_bits() {
    let (floats, spectrogram) = (speech(), Spectrogram::new(&Recipe::preset("kaldi-fbank-80").unwrap()).unwrap());
    let shorts: Vec<_> = floats.iter().map(|sample| (sample * 32768.0) as i16).collect();
    let want = spectrogram.compute(&floats).unwrap();
    assert_eq!(spectrogram.compute(&shorts).unwrap(), want);
    assert_eq!(streamed(&mut spectrogram.stream().unwrap(), &shorts, || 333).unwrap(), want.values());
}

#[test]
fn queries_are_exact() {
    let spectrogram = plan(r#"{"call": "torchaudio.transforms.MelSpectrogram", "hop_length": 160, "n_mels": 40}"#);
    assert_eq!((spectrogram.frames_for(16_000).unwrap(), spectrogram.samples_for(101)), (101, Some(16_000)));
    assert_eq!(spectrogram.frame_rate(), 100.0);
    let (mut stream, mut out) = (spectrogram.stream().unwrap(), [0.0; 40]);
    assert_eq!((stream.delay(), stream.samples_for(3)), (Some(201), Some(520)));
    assert_eq!(stream.push(&[0.0; 200], &mut out).unwrap(), 0);
    assert_error(stream.push(&[0.0; 1], &mut out[1..]), ErrorKind::Invalid, &["39 values", "40"]);
    assert_eq!(stream.push(&[0.0; 1], &mut out).unwrap(), 1);
    stream.reset();
    assert_error(stream.finish(&mut out), ErrorKind::Invalid, &["0 samples", "201"]);
    assert_eq!(plan(r#"{"call": "pad_or_trim", "length": 5}"#).samples_for(6), None);
}

#[test]
fn a_step_that_needs_the_whole_clip_is_named() {
    let spectrogram = plan(r#"{"call": "librosa.feature.melspectrogram"}, {"call": "librosa.power_to_db"}"#);
    assert_error(spectrogram.stream(), ErrorKind::Unsupported, &["librosa.power_to_db", "top_db", "partial_stream"]);
}

/// What `docs/streams.md` tells a live app to do.
#[test]
fn a_stretch_of_streamed_frames_is_whisper_on_that_stretch() {
    let live =
        plan(r#"{"call": "transformers.WhisperFeatureExtractor", "padding": "do_not_pad", "truncation": false}"#);
    let samples = speech();
    let frames = streamed(&mut live.partial_stream().unwrap(), &samples, || 160).unwrap();
    let stretch = live.complete(&frames[20 * 80..120 * 80]).unwrap();
    let alone = live.compute(&samples[20 * 160..120 * 160]).unwrap();
    // The first two frames and the last one see real neighbours in place of mirrored ones.
    assert_eq!(error(&stretch.values()[2 * 80..99 * 80], &alone.values()[2 * 80..99 * 80]), 0.0);
}
