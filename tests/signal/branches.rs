//! `concatenate`.

use melwright::{ErrorKind, Recipe, Spectrogram, calls::plain};

use crate::{assert_error, bits, noise, plan, recipe, try_recipe};

const STFT: &str = r#"{"call": "librosa.stft", "n_fft": 64, "hop_length": 16}"#;
const ABS: &str = r#"{"call": "abs"}"#;

fn concatenate(branches: &[impl AsRef<str>]) -> String {
    let lists: Vec<_> = branches.iter().map(|steps| format!("[{}]", steps.as_ref())).collect();
    format!(r#"{{"call": "concatenate", "branches": [{}]}}"#, lists.join(", "))
}

#[test]
fn bins_keep_the_order_of_their_branches_whatever_those_share() {
    let branches = [
        format!(r#"{STFT}, {{"call": "real"}}"#),
        r#"{"call": "librosa.feature.rms", "hop_length": 16}"#.into(),
        format!(r#"{STFT}, {ABS}, {{"call": "min_max"}}"#),
        format!(r#"{{"call": "scale", "factor": 2}}, {STFT}, {ABS}"#),
        format!("{STFT}, {ABS}"),
        format!(r#"{STFT}, {{"call": "real"}}"#),
    ];
    let samples = noise(9000, 1);
    let together = plan(&concatenate(&branches)).compute(&samples).unwrap();
    let apart = branches.map(|steps| plan(&steps).compute(&samples).unwrap());
    for frame in 0..apart[0].frames() {
        let want: Vec<_> = apart.iter().flat_map(|features| features.frame(frame).unwrap()).copied().collect();
        let got = together.frame(frame).unwrap();
        assert!(crate::error(got, &want) < 1e-6, "frame {frame}");
    }
}

#[test]
fn the_builder_writes_what_the_file_holds() {
    let summary =
        plain::Concatenate::new(vec![vec![plain::Mean::new().into()], vec![plain::Std::new().ddof(1).into()]]);
    let mel = melwright::calls::librosa::Melspectrogram::new();
    let built = Recipe::builder(16_000).then(mel).then(summary).build().unwrap();
    let steps = concatenate(&[r#"{"call": "mean"}"#, r#"{"call": "std", "ddof": 1}"#]);
    assert_eq!(built, recipe(&format!(r#"{{"call": "librosa.feature.melspectrogram"}}, {steps}"#)));
    assert_eq!(Recipe::from_json(&built.to_json()).unwrap(), built);
}

#[test]
fn branches_that_do_not_fit_are_refused() {
    let (invalid, real) = (ErrorKind::Invalid, format!("{STFT}, {ABS}"));
    assert_error(try_recipe(&concatenate(&[STFT, &real])), invalid, &["Complex", "Real"]);
    assert_error(try_recipe(&concatenate(&["", ABS])), invalid, &["samples, not frames"]);
    assert_error(try_recipe(&concatenate(&[""; 0])), invalid, &["branches"]);
    let slip = concatenate(&[&real, r#"{"call": "abs"}, {"call": "librosa.stft", "nfft": 3}"#]);
    assert_error(try_recipe(&slip), invalid, &["branch 2: step 2 (librosa.stft)", "n_fft"]);
    assert_error(try_recipe(&concatenate(&[&real; 32])), ErrorKind::Limit, &["steps"]);

    let other_hop = recipe(&concatenate(&[&real, r#"{"call": "librosa.feature.rms"}"#]));
    assert_error(Spectrogram::new(&other_hop), invalid, &["hop of 16", "512"]);
    let uncentred = r#"{"call": "librosa.feature.rms", "frame_length": 64, "hop_length": 16, "center": false}"#;
    for first in [real.clone(), format!(r#"{real}, {{"call": "min_max"}}"#)] {
        assert_error(plan(&concatenate(&[&first, uncentred])).compute(&[0.0; 160]), invalid, &["11 frames", "7"]);
    }
    let mut stream = plan(&concatenate(&[&real, uncentred])).stream().unwrap();
    stream.push(&[0.0; 160], &mut [0.0; 1000]).unwrap();
    assert_error(stream.finish(&mut [0.0; 1000]), invalid, &["11 frames", "7"]);
}

#[test]
fn the_call_within_a_branch_that_needs_the_whole_clip_is_named() {
    let spectrogram =
        plan(&concatenate(&[r#"{"call": "librosa.feature.rms"}"#, r#"{"call": "librosa.feature.chroma_stft"}"#]));
    assert_error(spectrogram.stream(), ErrorKind::Unsupported, &["librosa.feature.chroma_stft", "tuning"]);
}

#[test]
fn one_clip_leaves_nothing_for_the_next() {
    let tuned = r#"{"call": "librosa.feature.chroma_stft", "hop_length": 160, "center": false, "n_fft": 400}"#;
    let steps = concatenate(&[tuned, r#"{"call": "tf.lite.audio_microfrontend"}"#]);
    let (used, speech) = (plan(&steps), crate::speech());
    used.compute(&noise(20_000, 2)).unwrap();
    assert_eq!(bits(used.compute(&speech).unwrap().values()), bits(plan(&steps).compute(&speech).unwrap().values()));
}
