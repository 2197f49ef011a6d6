//! ONNX files that no exporter writes on demand: weights in other places, and nodes that must be refused.

use std::{fs, path::Path};

use melwright::{ErrorKind, Model, ModelOptions};
use prost::encoding::{bytes, int64};

fn nested(field: u32, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoded = Vec::new();
    bytes::encode(field, &content.as_ref().to_vec(), &mut encoded);
    encoded
}

fn number(field: u32, value: i64) -> Vec<u8> {
    let mut encoded = Vec::new();
    int64::encode(field, &value, &mut encoded);
    encoded
}

fn node(operator: &str, inputs: &[&str], output: &str, more: &[u8]) -> Vec<u8> {
    let inputs: Vec<_> = inputs.iter().flat_map(|input| nested(1, input)).collect();
    [&inputs, &nested(2, output), &nested(4, operator), more].concat()
}

/// From floats `x` to floats `y`.
fn model(graph: &[Vec<u8>]) -> Vec<u8> {
    let floats = |name| [nested(1, name), nested(2, nested(1, number(1, 1)))].concat();
    let graph = [graph.concat(), nested(11, floats("x")), nested(12, floats("y"))].concat();
    [number(1, 10), nested(7, graph), nested(8, number(2, 20))].concat()
}

/// Adds two weights that lie in another file.
fn with_weights_in(location: &str, offset: &str) -> Vec<u8> {
    let entry = |key, value| nested(13, [nested(1, key), nested(2, value)].concat());
    let weights = [number(1, 2), number(2, 1), nested(8, "w"), entry("location", location), entry("offset", offset)];
    model(&[nested(1, node("Add", &["x", "w"], "y", &[])), nested(5, [weights.concat(), number(14, 1)].concat())])
}

fn output_for(model: &Model, input: [f32; 2]) -> Vec<f32> {
    let mut session = model.session();
    session.set_input("x", &[2], &input).unwrap();
    session.run().unwrap();
    session.output("y").unwrap().values().unwrap().to_vec()
}

fn load_in(folder: &Path, bytes: &[u8]) -> melwright::Result<Model> {
    fs::write(folder.join("model.onnx"), bytes).unwrap();
    Model::from_file(folder.join("model.onnx"))
}

#[test]
fn weights_are_read_from_the_models_folder_and_from_nowhere_else() {
    let outer = tempfile::tempdir().unwrap();
    let (folder, elsewhere) = (outer.path().join("model"), outer.path().join("other.bin"));
    fs::create_dir_all(folder.join("parts")).unwrap();
    for path in [&folder.join("parts/w.bin"), &elsewhere] {
        fs::write(path, [9f32, 1.0, 2.0].map(f32::to_le_bytes).concat()).unwrap();
    }
    let good = with_weights_in("parts/w.bin", "4");
    assert_eq!(output_for(&load_in(&folder, &good).unwrap(), [10.0, 20.0]), [11.0, 22.0]);
    assert!(Model::from_bytes(&good).unwrap_err().to_string().contains("from its path"));

    let mut cases = vec![
        ("../other.bin", "0", "outside"),
        ("parts/../../other.bin", "0", "outside"),
        (elsewhere.to_str().unwrap(), "0", "outside"),
        ("parts/w.bin", "8", "cut short"),
        ("parts/w.bin", "18446744073709551615", "cut short"),
        ("parts/w.bin", "-4", "no number"),
        ("parts", "0", "no file"),
        ("missing.bin", "0", "missing.bin"),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&elsewhere, folder.join("link.bin")).unwrap();
        cases.push(("link.bin", "0", "outside"));
    }
    for (location, offset, words) in cases {
        let error = load_in(&folder, &with_weights_in(location, offset)).unwrap_err();
        assert!(error.to_string().contains(words), "{location}: {error}");
    }
}

#[test]
fn one_error_lists_every_unsupported_operator_attribute_and_type() {
    let attribute = |name, value| nested(5, [nested(1, name), number(3, value)].concat());
    let nodes = [
        node("Hardmax", &["x"], "a", &[]),
        node("Relu", &["a"], "b", &attribute("slope", 2)),
        node("Cast", &["b"], "c", &attribute("to", 17)),
        node("Mine", &["c"], "y", &nested(7, "org.example")),
        node("Det", &["x"], "unused", &[]),
    ];
    let error = Model::from_bytes(&model(&nodes.map(|node| nested(1, node)))).unwrap_err();
    let named = |word: &&str| error.to_string().contains(word);
    assert!(["Hardmax", "`slope`", "float8e4m3fn", "org.example.Mine"].iter().all(named), "{error}");
    assert!(error.kind() == ErrorKind::Unsupported && !named(&"Det"), "{error}");
}

/// A function of `x` whose body calls two others, one after the other.
fn function(name: &str, first: &str, second: &str) -> Vec<u8> {
    let body = [nested(7, node(first, &["x"], "between", &[])), nested(7, node(second, &["between"], "y", &[]))];
    nested(25, [nested(1, name), nested(4, "x"), nested(5, "y"), body.concat()].concat())
}

#[test]
fn functions_are_unfolded_up_to_a_limit() {
    let calling = model(&[nested(1, node("F0", &["x"], "y", &[]))]);
    let plain = Model::from_bytes(&[calling.clone(), function("F0", "Neg", "Relu")].concat()).unwrap();
    assert_eq!(output_for(&plain, [-3.0, 4.0]), [3.0, 0.0]);

    let doubling = (0..28).flat_map(|level| {
        let next = format!("F{}", level + 1);
        function(&format!("F{level}"), &next, &next)
    });
    for functions in [function("F0", "F0", "F0"), doubling.chain(function("F28", "Neg", "Neg")).collect()] {
        assert_eq!(Model::from_bytes(&[&calling[..], &functions].concat()).unwrap_err().kind(), ErrorKind::Limit);
    }
}

#[test]
fn an_operator_that_works_in_place_takes_an_empty_tensor() {
    let mut session = Model::from_bytes(&model(&[nested(1, node("Trilu", &["x"], "y", &[]))])).unwrap().session();
    session.set_input::<f32>("x", &[3, 0], &[]).unwrap();
    session.run().unwrap();
    assert_eq!(session.output("y").unwrap().shape(), [3, 0]);
}

#[test]
fn a_constant_node_that_is_fed_takes_the_callers_value() {
    let one = [number(2, 1), nested(9, 1f32.to_le_bytes())].concat();
    let value = nested(5, [nested(1, "value"), nested(5, one)].concat());
    let nodes = [node("Constant", &[], "top", &value), node("Clip", &["x", "", "top"], "y", &[])];
    let bytes = model(&nodes.map(|node| nested(1, node)));
    assert_eq!(output_for(&Model::from_bytes(&bytes).unwrap(), [0.5, 3.0]), [0.5, 1.0]);

    let mut session = ModelOptions::new().inputs(["top:0"]).load_bytes(&bytes).unwrap().session();
    session.set_input("x", &[2], &[0.5f32, 3.0]).unwrap();
    session.set_input("top", &[], &[2f32]).unwrap();
    session.run().unwrap();
    assert_eq!(session.output("y").unwrap().values::<f32>().unwrap(), [0.5, 2.0]);
}

#[test]
fn an_equation_whose_labels_differ_in_size_is_an_error_though_their_products_agree() {
    let equation = nested(5, [nested(1, "equation"), nested(4, "ij,ji->")].concat());
    let bytes = model(&[nested(1, node("Einsum", &["x", "x"], "y", &equation))]);
    let mut session = Model::from_bytes(&bytes).unwrap().session();
    session.set_input("x", &[2, 3], &[1f32; 6]).unwrap();
    let error = session.run().unwrap_err();
    assert!(error.to_string().contains("the sizes 2 and 3"), "{error}");
}

#[test]
fn a_quotient_of_zeros_that_is_no_phase_stays_undefined() {
    let nodes = [node("Div", &["x", "x"], "slope", &[]), node("Atan", &["slope"], "y", &[])];
    let angles = output_for(&Model::from_bytes(&model(&nodes.map(|node| nested(1, node)))).unwrap(), [0.0, 2.0]);
    assert!(angles[0].is_nan() && angles[1] == std::f32::consts::FRAC_PI_4, "{angles:?}");
}

#[test]
fn a_loop_with_no_trips_collects_values_of_the_bodys_shape() {
    let untyped = |field, name| nested(field, nested(1, name));
    let body = [nested(1, node("Relu", &["x"], "row", &[])), untyped(11, "trip"), untyped(11, "go_on")];
    let body = [body.concat(), untyped(12, "go_on"), untyped(12, "row")].concat();
    let no_trips = nested(5, [number(2, 7), nested(8, "trips"), number(7, 0)].concat());
    let repeat = node("Loop", &["trips", ""], "y", &nested(5, [nested(1, "body"), nested(6, body)].concat()));
    let mut session = Model::from_bytes(&model(&[no_trips, nested(1, repeat)])).unwrap().session();
    session.set_input("x", &[3, 2], &[1f32; 6]).unwrap();
    session.run().unwrap();
    assert_eq!(session.output("y").unwrap().shape(), [0, 3, 2]);
}
