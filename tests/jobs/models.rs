//! Small models, some with the inputs and outputs of the published ones that the presets are for.

use std::fs;

use melwright::Model;
use tempfile::TempDir;

use crate::{
    noise,
    onnx::{FLOAT, INT64, Writer, int, ints},
};

pub fn load(file: Vec<u8>) -> Model {
    Model::from_bytes(&file).unwrap()
}

pub fn folder_of(files: &[(&str, Vec<u8>)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

/// From `x` of this shape to `y`.
pub fn graph(shape: &[i64], build: impl FnOnce(&mut Writer) -> String) -> Vec<u8> {
    let mut writer = Writer::default();
    writer.input("x", FLOAT, shape);
    let last = build(&mut writer);
    writer.node(Some("y"), "Identity", &[&last], &[]);
    writer.finish(&["y"])
}

impl Writer {
    pub fn scaled(&mut self, name: Option<&str>, input: &str, factor: f32) -> String {
        let factor = self.floats(None, &[], &[factor]);
        self.node(name, "Mul", &[input, &factor], &[])
    }

    pub fn reshaped(&mut self, input: &str, shape: &[i64]) -> String {
        let shape = self.ints(None, &[shape.len() as i64], shape);
        self.node(None, "Reshape", &[input, &shape], &[])
    }

    pub fn reduced(&mut self, name: Option<&str>, op: &str, input: &str, axes: &[i64]) -> String {
        let axes = self.ints(None, &[axes.len() as i64], axes);
        self.node(name, op, &[input, &axes], &[int("keepdims", 1)])
    }

    /// With random weights of this shape.
    pub fn convolved(&mut self, input: &str, shape: &[i64], strides: &[i64]) -> String {
        let weights = self.floats(None, shape, &noise(shape.iter().product::<i64>() as usize, 7));
        self.node(None, "Conv", &[input, &weights], &[ints("strides", strides)])
    }
}

pub fn gain(shape: &[i64], factor: f32) -> Vec<u8> {
    graph(shape, |writer| writer.scaled(None, "x", factor))
}

/// Gives this value everywhere.
pub fn level(shape: &[i64], value: f32) -> Vec<u8> {
    graph(shape, |writer| {
        let (zeros, value) = (writer.scaled(None, "x", 0.0), writer.floats(None, &[], &[value]));
        writer.node(None, "Add", &[&zeros, &value], &[])
    })
}

/// The first of every `step` samples, as `[1, frames]`.
pub fn sampler(length: i64, step: i64) -> Vec<u8> {
    graph(&[1, length], |writer| {
        let [start, end, axis, step] = [0, i64::MAX, 1, step].map(|value| writer.ints(None, &[1], &[value]));
        writer.node(None, "Slice", &["x", &start, &end, &axis, &step], &[])
    })
}

/// As Silero VAD. Its score is the largest sample, and its state counts the windows.
pub fn voice_detector() -> Vec<u8> {
    let mut writer = Writer::default();
    writer.input("input", FLOAT, &[-1, -1]);
    writer.input("state", FLOAT, &[2, -1, 128]);
    writer.input("sr", INT64, &[]);
    writer.reduced(Some("output"), "ReduceMax", "input", &[1]);
    let one = writer.floats(None, &[], &[1.0]);
    writer.node(Some("stateN"), "Add", &["state", &one], &[]);
    writer.finish(&["output", "stateN"])
}

/// As GTCRN. It halves the spectrum, and its state is the sum of all frames.
pub fn denoiser() -> Vec<u8> {
    let mut writer = Writer::default();
    writer.input("mix", FLOAT, &[1, 257, 1, 2]);
    writer.input("cache", FLOAT, &[1, 1, 1, 2]);
    writer.scaled(Some("enh"), "mix", 0.5);
    let sum = writer.reduced(None, "ReduceSum", "mix", &[1]);
    writer.node(Some("cache_out"), "Add", &["cache", &sum], &[]);
    writer.finish(&["enh", "cache_out"])
}

/// As openWakeWord's files, with heads of 16 and 22 frames that score loudness.
pub fn wake_words() -> Vec<(&'static str, Vec<u8>)> {
    let mel = graph(&[-1, -1], |writer| {
        let signal = writer.reshaped("x", &[1, 1, -1]);
        let bands = writer.convolved(&signal, &[32, 1, 512], &[160]);
        let frames = writer.node(None, "Transpose", &[&bands], &[ints("perm", &[0, 2, 1])]);
        let levels = writer.node(None, "Abs", &[&frames], &[]);
        writer.scaled(None, &levels, 1e-3)
    });
    let embedding = graph(&[-1, 76, 32, 1], |writer| {
        let silence = writer.floats(None, &[], &[2.0]);
        let above_silence = writer.node(None, "Sub", &["x", &silence], &[]);
        let image = writer.reshaped(&above_silence, &[-1, 1, 76, 32]);
        let first = writer.convolved(&image, &[4, 1, 4, 8], &[4, 8]);
        let levels = writer.node(None, "Abs", &[&first], &[]);
        let second = writer.convolved(&levels, &[96, 4, 19, 4], &[2, 1]);
        writer.reshaped(&second, &[-1, 1, 1, 96])
    });
    let head = |frames: i64, factor: f32| {
        graph(&[1, frames, 96], |writer| {
            let length = writer.reduced(None, "ReduceL2", "x", &[1, 2]);
            let scaled = writer.scaled(None, &length, factor);
            writer.node(None, "Tanh", &[&scaled], &[])
        })
    };
    vec![
        ("melspectrogram.onnx", mel),
        ("embedding_model.onnx", embedding),
        ("alexa_v0.1.onnx", head(16, 1e-3)),
        ("hey_jarvis_v0.1.onnx", head(22, 1e-5)),
    ]
}

/// As YAMNet. Class 0 has the largest sample as its score, and `embedding` lies inside.
pub fn tagger() -> Vec<u8> {
    graph(&[15_600], |writer| {
        let parts = writer.reshaped("x", &[4, 3900]);
        writer.reduced(Some("embedding"), "ReduceMax", &parts, &[1]);
        let loudest = writer.reduced(None, "ReduceMax", "embedding", &[0]);
        let weights = writer.floats(None, &[1, 521], &[vec![1.0], vec![0.0; 520]].concat());
        writer.node(None, "MatMul", &[&loudest, &weights], &[])
    })
}

/// As a microWakeWord model. Its score is the largest feature, out of 26.
pub fn micro_wake_word() -> Vec<u8> {
    graph(&[1, 3, 40], |writer| {
        let loudest = writer.reduced(None, "ReduceMax", "x", &[1, 2]);
        writer.scaled(None, &loudest, 1.0 / 26.0)
    })
}
