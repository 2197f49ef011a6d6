//! What a wrong file, name, shape or call is told.

use melwright::{ErrorKind, Model, ModelOptions};

use crate::{assert_error, builder::*, digits, in_project};

fn image_graph() -> Builder {
    Builder::default()
        .input("contents", STRING, &[])
        .op("decode", "DecodeBmp", &["contents"])
        .node("cast", "Cast", &["decode"], &[("DstT", dtype(FLOAT))])
        .op("Mul", "Neg", &["cast"])
        .op("final_result", "MatMul", &["Mul", "Mul"])
}

#[test]
fn one_error_lists_every_operator_type_and_attribute() {
    let pooling = [("ksize", ints(&[1, 1, 1, 2])), ("strides", ints(&[1; 4])), ("padding", text("VALID"))];
    let graph = Builder::default()
        .input("x", FLOAT, &[1, 2, 2, 2])
        .input("n", INT32, &[2])
        .op("first", "Cholesky", &["x"])
        .op("second", "Cholesky", &["first"])
        .op("third", "Zeta", &["x", "x"])
        .node("wide", "Cast", &["x"], &[("DstT", dtype(18))])
        .node("pool", "MaxPool", &["x"], &pooling)
        .op("soft", "Softmax", &["n"]);
    let words =
        ["Cholesky at `first`, `second`", "Zeta at `third`", "complex128", "`ksize`", "Softmax at `soft`", "int32"];
    assert_error(Model::from_bytes(&graph.0), ErrorKind::Unsupported, &words);
    assert_eq!(ModelOptions::new().inspect_bytes(&graph.0).unwrap().unsupported.len(), 5);
}

#[test]
fn feeding_past_an_unsupported_node_works_as_the_error_says() {
    assert_error(Model::from_bytes(&image_graph().0), ErrorKind::Unsupported, &["DecodeBmp", "feed `Mul`"]);
    let model = ModelOptions::new().inputs(["Mul:0"]).outputs(["final_result:0"]).load_bytes(&image_graph().0).unwrap();
    let mut session = model.session();
    session.set_input("Mul", &[2, 2], &[1.0f32, 2.0, 3.0, 4.0]).unwrap();
    session.run().unwrap();
    assert_eq!(session.output("final_result").unwrap().values::<f32>().unwrap(), [7.0, 10.0, 15.0, 22.0]);
}

#[test]
fn a_branch_that_is_never_taken_needs_no_kernels() {
    let graph = Builder::default()
        .input("x", FLOAT, &[1])
        .constant("training", BOOL, &[], &[0])
        .op("switch", "Switch", &["x", "training"])
        .op("noisy", "RandomShuffle", &["switch:1"])
        .op("plain", "Neg", &["switch"])
        .op("y", "Merge", &["noisy", "plain"]);
    assert_eq!(Model::from_bytes(&graph.0).unwrap().outputs()[0].to_string(), "y: float32 [1]");
    assert_error(
        ModelOptions::new().inputs(["training"]).load_bytes(&graph.0),
        ErrorKind::Unsupported,
        &["RandomShuffle"],
    );
}

#[test]
fn files_that_are_no_frozen_graph_are_told_how_to_become_one() {
    let unfrozen = Builder::default().input("x", FLOAT, &[1]).op("w", "VariableV2", &[]).op("y", "Mul", &["x", "w"]);
    let cases: [(&[u8], &str); 6] = [
        (&unfrozen.0, "not frozen"),
        (b"\xef\xbb\xbf# comment\r\nnode {\r\n  name: \"x\"\r\n}", "as_text=False"),
        (b"\x08\x01\x12\x02\x0a\x00", "SavedModel"),
        (b"saved_model_schema_version: 1", "SavedModel"),
        (b"\x89HDF\r\n", "Keras"),
        (b"PK\x03\x04", "PyTorch"),
    ];
    for (bytes, word) in cases {
        assert_error(Model::from_bytes(bytes), ErrorKind::Unsupported, &[word]);
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("saved_model.pb"), b"").unwrap();
    assert_error(Model::from_file(folder.path()), ErrorKind::Unsupported, &["SavedModel", "freeze"]);
}

#[test]
fn damaged_files_are_invalid() {
    let whole = std::fs::read(in_project("assets/digits_ctc.pb")).unwrap();
    let cycle = Builder::default().op("a", "Neg", &["b"]).op("b", "Neg", &["a"]);
    let cases: [(&[u8], &str); 6] = [
        (b"", "empty"),
        (b"RIFF", "not a frozen"),
        (&whole[..whole.len() / 2], "cut short"),
        (&cycle.0, "cycle"),
        (&Builder::default().op("a", "Neg", &["gone"]).0, "`gone`"),
        (&Builder::default().constant("a", INT32, &[1], &[1, 2]).0, "2 values"),
    ];
    for (bytes, word) in cases {
        assert_error(Model::from_bytes(bytes), ErrorKind::Invalid, &[word]);
    }
    assert_error(Model::from_file("missing.pb"), ErrorKind::Io, &["missing.pb"]);
}

#[test]
fn a_wrong_name_gets_the_nearest_right_ones() {
    assert_error(digits(ModelOptions::new().outputs(["logit"])), ErrorKind::Invalid, &["`logit`", "`logits`"]);
    assert_error(digits(ModelOptions::new().inputs(["mfcc", "mfcc:0"])), ErrorKind::Invalid, &["fed twice"]);
    let mut session = digits(ModelOptions::new()).unwrap().session();
    assert_error(session.set_input_bytes("wave", b""), ErrorKind::Invalid, &["`wave`", "`wav`"]);
}

#[test]
fn a_wrong_shape_gets_both_shapes() {
    let mut session = digits(ModelOptions::new().inputs(["mfcc"])).unwrap().session();
    assert_error(session.set_input("mfcc", &[1, 2, 3], &[0.0f32; 6]), ErrorKind::Invalid, &["[?, ?, 20]", "[1, 2, 3]"]);
    assert_error(session.set_input("mfcc", &[1, 1, 20], &[0.0f32; 6]), ErrorKind::Invalid, &["20 values, not 6"]);
    assert_error(session.set_input("mfcc", &[1, 1, 20], &[0i32; 20]), ErrorKind::Invalid, &["float32", "int32"]);
    let mut session = digits(ModelOptions::new().inputs(["mul"])).unwrap().session();
    session.set_input("mul", &[1, 2, 3], &[0.0f32; 6]).unwrap();
    assert_error(session.run(), ErrorKind::Invalid, &["[1, ?, 20]", "[1, 2, 3]"]);
}

#[test]
fn outputs_exist_only_after_a_run_that_succeeded() {
    let mut session = digits(ModelOptions::new()).unwrap().session();
    assert_error(session.run(), ErrorKind::Invalid, &["not set", "wav"]);
    session.set_input_bytes("wav", b"not audio").unwrap();
    assert_error(session.run(), ErrorKind::Invalid, &["DecodeWav"]);
    assert_error(session.output("digits"), ErrorKind::Invalid, &["call `run`"]);
    session.set_input_bytes("wav", &crate::clip()).unwrap();
    session.run().unwrap();
    assert_eq!(session.output("digits").unwrap().values::<i64>().unwrap(), crate::SPOKEN);
    assert_error(session.output("digits").unwrap().values::<f32>(), ErrorKind::Invalid, &["int64"]);
}

#[test]
fn a_tensor_inside_a_loop_cannot_be_fetched() {
    let graph = Builder::default().input("start", INT32, &[]).input("end", INT32, &[]).counting_loop("start", "end");
    assert_error(ModelOptions::new().outputs(["sum"]).load_bytes(&graph.0), ErrorKind::Unsupported, &["inside a loop"]);
}

#[test]
fn feeding_a_constant_that_must_be_known_at_load_is_refused() {
    let options = ModelOptions::new().outputs(["c3/Roll"]);
    let path = crate::fixture("movement.pb");
    assert!(options.load_file(&path).is_ok());
    assert_error(options.inputs(["c3/Roll/axis"]).load_file(&path), ErrorKind::Unsupported, &["must be a constant"]);
}
