//! What is stated and inferred where sizes depend on the length of the input.

use melwright::{Model, ModelOptions, Pipeline, PipelineSettings};

use crate::builder::*;

/// `name` is the first `count` columns of `audio`, or all if there are fewer.
fn first_columns(file: Builder, name: &str, count: i64) -> Builder {
    let [begin, end, step] = ["begin", "end", "step"].map(|part| format!("{name}/{part}"));
    file.constant(&begin, INT32, &[2], &[0])
        .constant(&end, INT32, &[2], &[1, count])
        .constant(&step, INT32, &[2], &[1])
        .op(name, "StridedSlice", &["audio", &begin, &end, &step])
}

#[test]
fn a_size_is_stated_only_if_no_input_changes_it() {
    let file = first_columns(Builder::default().input("audio", FLOAT, &[1, -1]), "cropped", 5)
        .constant("pairs", INT32, &[2], &[-1, 2])
        .op("paired", "Reshape", &["audio", "pairs"]);
    let stated: Vec<_> = Model::from_bytes(&file.0).unwrap().outputs().iter().map(ToString::to_string).collect();
    assert_eq!(stated, ["cropped: float32 [1, ?]", "paired: float32 [?, 2]"]);
}

#[test]
fn a_pipeline_infers_from_the_shapes_of_its_window() {
    let file = Builder::default().input("audio", FLOAT, &[1, -1]).input("state", FLOAT, &[1, 4]);
    let file = [("other", 7), ("scores", 3), ("next", 4)]
        .into_iter()
        .fold(file, |it, (name, count)| first_columns(it, name, count));
    let options = ModelOptions::new().inputs(["audio", "state"]).outputs(["other", "scores", "next"]);
    let settings = r#"{"sample_rate": 16000, "window": 100, "input": "audio", "labels": ["a", "b", "c"]}"#;
    let model = options.load_bytes(&file.0).unwrap();
    let pipeline = Pipeline::new(&model, &PipelineSettings::from_json(settings).unwrap(), 16_000).unwrap();
    let settings = pipeline.settings();
    assert_eq!((settings.output.as_deref(), &*settings.state[0].output), (Some("scores"), "next"));
}

#[test]
fn a_mask_of_lengths_equals_the_comparison() {
    let comparisons = [("Less", 0), ("GreaterEqual", 0), ("Greater", 1), ("LessEqual", 1)];
    for ((op, side), positions) in comparisons.into_iter().flat_map(|it| [(it, "range"), (it, "row")]) {
        let mut operands = [positions, "lengths"];
        operands.rotate_left(side);
        let file = Builder::default()
            .input("count", INT32, &[])
            .node("lengths", "Placeholder", &[], &[("dtype", dtype(INT32))])
            .constant("zero", INT32, &[], &[0])
            .constant("one", INT32, &[], &[1])
            .op("range", "Range", &["zero", "count", "one"])
            .op("row", "ExpandDims", &["range", "zero"])
            .op("mask", op, &operands);
        for (count, shape) in [(5, &[4, 1][..]), (4, &[4]), (1, &[2, 2]), (2, &[2, 1, 2]), (0, &[4, 1])] {
            let [fused, plain] = [true, false].map(|fuse| {
                let mut session =
                    ModelOptions::new().outputs(["mask"]).fuse(fuse).load_bytes(&file.0).unwrap().session();
                session.set_input("count", &[], &[count]).unwrap();
                session.set_input("lengths", shape, &[-1, 0, 3, 9]).unwrap();
                session.run().unwrap();
                session.output("mask").unwrap().to_ndarray::<bool>().unwrap().to_owned()
            });
            assert_eq!(fused, plain, "{op} of {count} and {shape:?}");
        }
    }
}
