//! Finding why features differ.

use melwright::{Audio, ErrorKind, Expected, Features, Spectrogram, Verification};
use ndarray::{Axis, ShapeBuilder};
use ndarray_npy::WriteNpyExt;

use crate::{assert_error, error, plan, recipe, speech};

fn audio() -> Audio {
    Audio::new(speech()[4000..12_000].to_vec(), 16_000)
}

fn features(steps: &str) -> Features {
    plan(steps).compute(audio().samples()).unwrap()
}

fn against(steps: &str, trained: &Features) -> Verification {
    let expected = Expected::new(&[trained.frames(), trained.bins()], trained.values().to_vec()).unwrap();
    Verification::run(&recipe(steps), &audio(), &expected).unwrap()
}

fn mel(arguments: &str, then: &str) -> String {
    format!(
        r#"{{"call": "librosa.feature.melspectrogram", "sr": 16000, "n_fft": 256, "hop_length": 128, "n_mels": 20{arguments}}}, {{"call": {then}}}"#
    )
}

const LOG: &str = r#""log", "offset": 1e-6"#;

#[test]
fn every_way_to_save_the_same_features_agrees() {
    let steps = mel("", LOG);
    let array = features(&steps).into_array();
    let mut fortran = ndarray::Array2::zeros(array.raw_dim().f());
    fortran.assign(&array);
    let mut files = [const { Vec::new() }; 4];
    array.t().as_standard_layout().write_npy(&mut files[0]).unwrap();
    array.mapv(f64::from).write_npy(&mut files[1]).unwrap();
    fortran.write_npy(&mut files[2]).unwrap();
    array.t().insert_axis(Axis(0)).write_npy(&mut files[3]).unwrap();
    for file in files {
        let verification = Verification::run(&recipe(&steps), &audio(), &Expected::from_npy(&file).unwrap()).unwrap();
        assert!(verification.agrees() && verification.worst_error() == 0.0 && verification.causes().is_empty());
    }
}

#[test]
fn slips_are_named_alone_and_in_pairs() {
    let kaldi = |arguments: &str| format!(r#"{{"call": "torchaudio.compliance.kaldi.fbank"{arguments}}}"#);
    let nested = |arguments: &str| {
        format!(r#"{{"call": "torchaudio.transforms.MFCC", "melkwargs": {{"n_mels": 40{arguments}}}}}"#)
    };
    let call = |name: &str, arguments: &str| format!(r#"{{"call": "{name}"{arguments}}}"#);
    let branched = |arguments: &str| {
        let [first, second] = [call("librosa.feature.rms", ""), call("librosa.feature.spectral_bandwidth", arguments)];
        call("concatenate", &format!(r#", "branches": [[{first}], [{second}]]"#))
    };
    for (app, training, words) in [
        (mel("", LOG), mel(r#", "htk": true"#, LOG), &["htk should be true, not false"][..]),
        (mel("", LOG), mel(r#", "fmax": 6543"#, LOG), &["fmax should be 6543"]),
        (mel("", LOG), mel("", r#""log", "offset": 0.003"#), &["offset should be 0.003"]),
        (mel("", LOG), mel("", r#""log", "floor": 1e-5"#), &["offset should be 0", "floor should be 0.00001"]),
        (mel("", LOG), mel(r#", "center": false, "power": 1"#, LOG), &["center should be false", "power should be 1"]),
        (
            mel("", LOG),
            mel(r#", "norm": null"#, r#""log", "offset": 1e-6}, {"call": "scale", "factor": 0.4342945"#),
            &["norm should be null", "log base 10"],
        ),
        (
            kaldi(""),
            format!(r#"{{"call": "scale", "factor": 32768}}, {}"#, kaldi(r#", "window_type": "hamming""#)),
            &["32768", "window_type should be \"hamming\""],
        ),
        (
            branched(""),
            branched(r#", "p": 1"#),
            &["branch 2: step 1 (librosa.feature.spectral_bandwidth): p should be 1"],
        ),
        (
            call("python_speech_features.mfcc", ""),
            call("python_speech_features.mfcc", r#", "winfunc": "hamming""#),
            &["winfunc"],
        ),
        (
            call("tf.lite.audio_microfrontend", ""),
            call("tf.lite.audio_microfrontend", r#", "enable_pcan": false"#),
            &["enable_pcan"],
        ),
        (
            call("librosa.feature.chroma_stft", r#", "tuning": 0.3"#),
            call("librosa.feature.chroma_stft", ""),
            &["tuning should be null"],
        ),
        (nested(""), nested(r#", "wkwargs": {"periodic": false}"#), &["melkwargs.wkwargs.periodic should be false"]),
    ] {
        let trained = features(&training);
        let verification = against(&app, &trained);
        assert!(!verification.agrees() && verification.causes().len() == words.len(), "{training}: {verification}");
        assert!(words.iter().all(|word| verification.to_string().contains(word)), "{training}: {verification}");
        let mended =
            Spectrogram::new(verification.mended_recipe().unwrap()).unwrap().compute(audio().samples()).unwrap();
        assert!(error(mended.values(), trained.values()) <= 2e-4);
    }
}

#[test]
fn with_no_known_cause_it_says_what_it_sees() {
    let steps = r#"{"call": "tf.raw_ops.AudioSpectrogram", "window_size": 128, "stride": 100}"#;
    let changed = |change: fn(&mut Vec<f32>)| {
        let mut values = features(steps).into_values();
        change(&mut values);
        let verification = against(steps, &Features::new(melwright::FeatureKind::Real, 65, values).unwrap());
        assert!(!verification.agrees() && verification.causes().is_empty() && verification.mended_recipe().is_none());
        verification.observations().join("\n")
    };
    assert!(changed(|values| values.iter_mut().for_each(|value| *value += 0.75)).contains("computed + 0.75"));
    assert!(changed(|values| values.iter_mut().for_each(|value| *value *= 3.0)).contains("computed * 3"));
    assert!(
        changed(|values| values[..130].fill(1.0)).contains("only the edge frames differ, the first 2 and the last 0")
    );
    assert!(changed(|values| values[40 * 65 + 7] = 99.0).contains("frame 40, bin 7: expected 99"));
    assert!(changed(|values| values.truncate(70 * 65)).contains("expected 70 frames of 65 bins, computed 79"));
    assert!(changed(|values| values.rotate_right(65)).contains("1 later"));
}

#[test]
fn other_files_are_named() {
    let mut integers = Vec::new();
    ndarray::arr1(&[1i32, 2]).write_npy(&mut integers).unwrap();
    assert_error(Expected::from_npy(&integers), ErrorKind::Unsupported, &["i4", "float32"]);
    assert_error(Expected::from_npy(&integers[..integers.len() - 7]), ErrorKind::Invalid, &["cut off"]);
    assert_error(Expected::from_npy(b"PK\x03\x04"), ErrorKind::Invalid, &["np.save"]);
    assert_error(Expected::new(&[3, 4, 5], vec![0.0; 60]), ErrorKind::Invalid, &["more than one clip"]);
}

#[test]
fn a_reference_with_no_sound_in_it_gets_no_cause() {
    let spectrum = r#"{"call": "tf.signal.stft", "frame_length": 400, "frame_step": 160}, {"call": "abs"}"#;
    let scaled = |factor: f32| format!(r#"{{"call": "scale", "factor": {factor}}}, {spectrum}, {{"call": {LOG}}}"#);
    let mfcc = r#"{"call": "librosa.feature.mfcc", "sr": 16000}"#;
    let silence = Audio::new(vec![0.0; 8000], 16_000);
    let of_silence = |steps: &str| plan(steps).compute(silence.samples()).unwrap();
    let faint = |offset: f32| {
        format!(r#"{spectrum}, {{"call": "scale", "factor": 1e-8}}, {{"call": "log", "offset": {offset}}}"#)
    };
    for (steps, trained, words) in [
        (mel("", LOG), of_silence(&mel("", LOG)), "for silence"),
        (mfcc.into(), of_silence(mfcc), "for silence"),
        (scaled(1.0), of_silence(&scaled(1.0).replace("1e-6", "1e-2")), "constant"),
        (faint(0.01), features(&faint(0.001)), "throws the signal away"),
    ] {
        let verification = against(&steps, &trained);
        assert!(verification.causes().is_empty() && verification.mended_recipe().is_none(), "{verification}");
        assert!(!verification.agrees() && verification.to_string().contains(words), "{verification}");
    }

    let trained = of_silence(&mel("", LOG));
    let expected = Expected::new(&[trained.frames(), trained.bins()], trained.into_values()).unwrap();
    let verification = Verification::run(&recipe(&mel(r#", "htk": true"#, LOG)), &silence, &expected).unwrap();
    assert!(verification.agrees() && verification.to_string().contains("the audio is silent"), "{verification}");
}
