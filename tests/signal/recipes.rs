//! Reading and building recipes.

use melwright::{
    ErrorKind::{Invalid, Limit, Unsupported},
    Recipe, Spectrogram,
    calls::{kaldi, librosa, plain, torchaudio},
};

use crate::{assert_error, cases, noise, recipe, try_recipe};

#[test]
fn json_survives_a_round_trip() {
    for (path, recipe) in cases() {
        assert_eq!(Recipe::from_json(&recipe.to_json()).unwrap(), recipe, "{path:?}");
    }
}

#[test]
fn builders_write_what_users_would() {
    let mel = torchaudio::MelSpectrogram::new().n_mels(40).f_max(7600.0).norm(torchaudio::MelNorm::Slaney);
    let built = Recipe::builder(16_000).then(torchaudio::Mfcc::new().n_mfcc(13).norm(None).melkwargs(mel));
    let built = built.then(librosa::PowerToDb::new().reference(librosa::Reference::Max).top_db(None)).build().unwrap();
    let written = r#"{"call": "torchaudio.transforms.MFCC", "n_mfcc": 13, "norm": null, "melkwargs": {"n_mels": 40, "f_max": 7600, "norm": "slaney"}},
        {"call": "librosa.power_to_db", "ref": "max", "top_db": null}"#;
    assert_eq!(built, recipe(written));
    let fbank = Recipe::builder(16_000).then(plain::Scale::new(32768.0)).then(kaldi::Fbank::new().num_mel_bins(80));
    assert_eq!(fbank.build().unwrap(), Recipe::preset("kaldi-fbank-80").unwrap());
    assert_error(
        Recipe::builder(16_000).then(librosa::Melspectrogram::new().fmax(f64::NAN)).build(),
        Invalid,
        &["fmax", "NaN"],
    );
}

#[test]
fn files_as_people_save_them_read_as_clean_ones() {
    let compute =
        |text: &str| Spectrogram::new(&Recipe::from_json(text).unwrap()).unwrap().compute(&noise(999, 1)).unwrap();
    let clean = r#"{"sample_rate": 16000, "steps": [{"call": "librosa.stft", "n_fft": 512}]}"#;
    let messy = "\u{feff}{\r\n\t\"steps\": [{\"n_fft\": 5.12e2, \"call\": \"librosa.stft\"}],\r\n\"sample_rate\": 16000.0, \"version\": 1}\r\n";
    assert_eq!(compute(messy), compute(clean));
}

#[test]
fn mistakes_are_named() {
    let stft = |arguments: &str| format!(r#"{{"call": "tf.signal.stft", "frame_length": 400{arguments}}}"#);
    for (steps, kind, words) in [
        (stft(""), Invalid, &["step 1", "frame_step is missing"][..]),
        (stft(r#", "frame_step": 0"#), Invalid, &["frame_step must be at least 1"]),
        (stft(r#", "frame_step": -4"#), Invalid, &["frame_step", "-4"]),
        (stft(r#", "frame_step": 1.5"#), Invalid, &["frame_step", "whole number"]),
        (stft(r#", "frame_step": "160""#), Invalid, &["frame_step", "\"160\""]),
        (stft(r#", "frame_stepp": 160"#), Invalid, &["frame_stepp", "did you mean \"frame_step\""]),
        (stft(r#", "frame_step": 1, "frame_step": 2"#), Invalid, &["\"frame_step\" is given twice"]),
        (stft(r#", "frame_step": 1, "pad_end": True"#), Invalid, &["line 1", "true, false and null"]),
        (stft(r#", "frame_step": 1, "window_fn": "hann""#), Invalid, &["window_fn", "did you mean \"hann_window\""]),
        (stft(r#", "frame_step": 1, "fft_length": 1e9"#), Limit, &["fft_length", "131072"]),
        (stft(r#", "frame_step": 1}, {"call": "log""#), Unsupported, &["step 2", "complex", "abs"]),
        (r#"{"call": "librosa.melspectrogram"}"#.into(), Invalid, &["did you mean \"librosa.feature.melspectrogram\""]),
        (r#"{"call": "librosa.stft"}, {"call": "librosa.stft"}"#.into(), Invalid, &["step 2", "takes samples"]),
        (r#"{"call": "tf.raw_ops.Mfcc", "sample_rate": 16000}"#.into(), Invalid, &["takes frames"]),
        (r#"{"call": "librosa.feature.mfcc", "n_mels": 5000}"#.into(), Limit, &["n_mels", "4096"]),
        (r#"{"call": "librosa.stft", "window": [1, 2]}"#.into(), Invalid, &["2 numbers", "2048"]),
        (r#"{"call": "torchaudio.compliance.kaldi.fbank", "dither": 1.0}"#.into(), Unsupported, &["dither", "random"]),
        (
            r#"{"call": "torchaudio.transforms.MFCC", "melkwargs": {"n_mel": 4}}"#.into(),
            Invalid,
            &["melkwargs", "\"n_mels\""],
        ),
        (r#"{"call": "pad_or_trim", "length": 1e9}"#.into(), Limit, &["padded length"]),
        (vec![r#"{"call": "abs"}"#; 65].join(","), Limit, &["steps", "64"]),
        ("[".repeat(100_000), Invalid, &["recursion limit"]),
    ] {
        assert_error(try_recipe(&steps), kind, words);
    }
    assert_error(Recipe::from_json(" "), Invalid, &["empty"]);
    assert_error(Recipe::from_json(r#"{"steps": []}"#), Invalid, &["sample_rate is missing"]);
    assert_error(Recipe::from_json(r#"{"version": 2, "novel": 1}"#), Unsupported, &["version 2", "newer"]);
    assert_error(Recipe::preset("wisper-80"), Invalid, &["did you mean \"whisper-80\""]);
    let never_enough = recipe(r#"{"call": "pad_or_trim", "length": 9}, {"call": "torchaudio.transforms.Spectrogram"}"#);
    assert_error(Spectrogram::new(&never_enough), Invalid, &["shorter than a later step needs"]);
}

#[test]
fn a_small_text_cannot_ask_for_gigabytes() {
    let rows = "[0],".repeat(4_000_000);
    assert_error(try_recipe(&format!(r#"{{"call": "filter_bank", "weights": [{rows}[0]]}}"#)), Limit, &["JSON values"]);
}
