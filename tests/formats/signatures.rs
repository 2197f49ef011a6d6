//! The signatures of a TFLite file.

use melwright::{ErrorKind, ModelOptions};

use crate::fixture;

#[test]
fn every_signature_runs_under_its_own_names() {
    let path = fixture("two_signatures.tflite");
    assert_eq!(ModelOptions::new().inspect_file(&path).unwrap().signatures, ["double", "shift"]);
    let run = |signature: &str, input: &str, values: &[f32], output: &str| {
        let options = ModelOptions::new().signature(signature).inputs([input]).outputs([output]);
        let mut session = options.load_file(&path).unwrap().session();
        session.set_input(input, &[values.len()], values).unwrap();
        session.run().unwrap();
        session.output(output).unwrap().values::<f32>().unwrap().to_vec()
    };
    assert_eq!(run("double", "x", &[1.0, 2.0], "y"), [2.0, 4.0]);
    assert_eq!(run("shift", "z", &[1.0, 2.0, 3.0], "w"), [11.0, 12.0, 13.0]);
}

#[test]
fn a_signature_that_is_not_there_is_named() {
    for (file, words) in [("two_signatures.tflite", "has `double`, `shift`"), ("tagger.onnx", "only TFLite")] {
        let error = ModelOptions::new().signature("decode").load_file(fixture(file)).unwrap_err();
        assert!(error.kind() == ErrorKind::Invalid && error.to_string().contains(words), "{error}");
    }
}
