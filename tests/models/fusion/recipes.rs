//! A model's front end written as a recipe.

use std::fs;

use melwright::{AxisOrder, ErrorKind, ModelOptions, ModelRecipe, Spectrogram};

use super::{
    FORMATS, FrontEnd, Rng, assert_close, lengths, noise, run, seeds,
    sketch::{END, INPUT, Op, Sketch},
};
use crate::{SPOKEN, assert_error, fixture, in_project};

/// In the order of the tensor that takes them.
fn features(front_end: &ModelRecipe, samples: &[f32]) -> melwright::Result<Vec<f32>> {
    let features = Spectrogram::new(&front_end.recipe)?.compute(samples)?;
    let (values, bins) = (features.values(), features.bins());
    Ok(match front_end.axis_order {
        AxisOrder::FramesFirst => values.into(),
        _ => (0..bins).flat_map(|bin| values.iter().skip(bin).step_by(bins).copied()).collect(),
    })
}

#[test]
fn a_recipe_that_is_written_holds_at_any_length() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    for (format, write) in FORMATS {
        let (mut written, mut refused) = (0, 0);
        for seed in seeds(150) {
            let random = &mut Rng::with_seed(seed);
            let FrontEnd { sketch, length, hop, .. } = FrontEnd::new(random);
            fs::write(&path, write(&sketch)).unwrap();
            let Ok(front_end) = ModelRecipe::from_file(&path, &ModelOptions::new(), None) else {
                refused += 1;
                continue;
            };
            written += 1;
            let up_to_features = ModelOptions::new().outputs([&front_end.features.name]).fuse(false);
            let mut session = up_to_features.load_file(&path).unwrap().session();
            for length in lengths((length, hop), random).into_iter().chain([50_001]) {
                let samples = noise(random, length);
                if let (Ok(wanted), Ok(got)) = (run(&mut session, 1, &samples), features(&front_end, &samples)) {
                    assert_close(&got, &wanted.values, &format!("{format}, seed {seed}, {length} samples"));
                }
            }
        }
        println!("{format}: {written} written, {refused} refused");
        assert!(written > 20 && refused > 20, "{format}: {written} written, {refused} refused");
    }
}

#[test]
fn the_demos_recipe_and_the_rest_of_its_model_hear_the_digits() {
    let path = in_project("assets/digits_ctc.pb");
    let front_end = ModelRecipe::from_file(&path, &ModelOptions::new(), Some(8000)).unwrap();
    assert!(front_end.notes.is_empty() && front_end.recipe.sample_rate() == 8000 && front_end.audio.name == "wav");
    let audio = melwright::Audio::open(in_project("assets/digits.wav")).unwrap();
    let values = features(&front_end, audio.samples()).unwrap();

    let name = &front_end.features.name;
    let mut session = ModelOptions::new().inputs([name]).outputs(["digits"]).load_file(&path).unwrap().session();
    session.set_input(name, &[1, values.len() / 20, 20], &values).unwrap();
    session.run().unwrap();
    assert_eq!(session.output("digits").unwrap().values::<i64>().unwrap(), SPOKEN);
}

#[test]
fn tensorflows_own_operators_become_their_calls() {
    let path = fixture("speech_commands.pb");
    let front_end = ModelRecipe::from_file(&path, &ModelOptions::new(), Some(16_000)).unwrap();
    assert!(front_end.recipe.to_json().contains("tf.raw_ops.Mfcc"));
    let audio = melwright::Audio::open(in_project("assets/digits.wav")).unwrap();
    let front_end = ModelRecipe::from_file(&path, &ModelOptions::new(), Some(audio.sample_rate())).unwrap();

    let name = &front_end.features.name;
    let mut session = ModelOptions::new().outputs([name]).load_file(&path).unwrap().session();
    session.set_input_bytes(&front_end.audio.name, &crate::clip()).unwrap();
    session.run().unwrap();
    let wanted = session.output(name).unwrap();
    assert_close(&features(&front_end, audio.samples()).unwrap(), wanted.values().unwrap(), "speech_commands");
}

#[test]
fn a_refusal_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    let refusal = |cut: &dyn Fn(&mut Sketch) -> usize| {
        let mut sketch = Sketch::default();
        let samples = cut(&mut sketch);
        let frames = sketch.with_list(Op::Reshape, samples, &[-1, 32]);
        let spectra = sketch.add(Op::Fft(32), &[frames]);
        sketch.add(Op::Magnitude, &[spectra]);
        fs::write(&path, FORMATS[0].1(&sketch)).unwrap();
        ModelRecipe::from_file(&path, &ModelOptions::new(), None)
    };
    assert!(refusal(&|_| INPUT).unwrap().notes[0].contains("16000 Hz"));
    // Both are the whole clip at any length that loading would guess.
    assert_error(refusal(&|it| it.slice(INPUT, 1, 0, 320_000, 1)), ErrorKind::Unsupported, &["as many frames"]);
    assert_error(
        refusal(&|it| it.slice(INPUT, 1, -320_000, END, 1)),
        ErrorKind::Unsupported,
        &["StridedSlice", "every length"],
    );
    assert_error(refusal(&|it| it.add(Op::Log, &[INPUT])), ErrorKind::Unsupported, &["Log node", "changes the audio"]);
    let two = ModelRecipe::from_file(fixture("two_resolutions.pb"), &ModelOptions::new(), None);
    assert_error(two, ErrorKind::Unsupported, &["2 front ends"]);
}
