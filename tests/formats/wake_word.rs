//! From 48 kHz PCM to labels, with the MFCC in a recipe.

use std::fs;

use melwright::{Audio, Model, Pipeline, PipelineSettings, Prediction};

use crate::fixture;

#[test]
fn every_window_equals_torchaudio() {
    let (model, clip) = (Model::from_file(fixture("wake_word/model.onnx")), Audio::open(fixture("wake_word/clip.wav")));
    let (settings, clip) = (PipelineSettings::from_file(fixture("wake_word/pipeline.json")).unwrap(), clip.unwrap());
    let mut pipeline = Pipeline::new(&model.unwrap(), &settings, clip.sample_rate()).unwrap();
    let mut scores = Vec::<f32>::new();
    let mut keep = |prediction: &Prediction| scores.extend(prediction.scores());
    clip.samples().chunks(999).for_each(|chunk| pipeline.push(chunk, &mut keep).unwrap());
    pipeline.finish(&mut keep).unwrap();

    let text = fs::read_to_string(fixture("wake_word/scores.txt")).unwrap();
    let wanted: Vec<f32> = text.split_whitespace().map(|number| number.parse().unwrap()).collect();
    assert_eq!(scores.len(), wanted.len());
    assert!(scores.iter().zip(&wanted).all(|(got, wanted)| (got - wanted).abs() < 1e-3), "{scores:?}\n{wanted:?}");
}
