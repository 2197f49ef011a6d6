//! Large weights are held once and as narrow as their file has them, and give the same with any number of threads.

use melwright::{Model, ModelOptions};

use crate::{
    allocations::{allocations, peak_memory},
    onnx::{self, Writer, int},
};

const WIDTH: usize = 512;
const LAYERS: usize = 12;
const SIDE: i64 = WIDTH as i64;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Floats,
    Halves,
    Bytes,
    Nibbles,
    /// Unsigned bytes with a zero point, in exact sums.
    Integers,
    Convolution,
}

const KINDS: [Kind; 6] = [Kind::Floats, Kind::Halves, Kind::Bytes, Kind::Nibbles, Kind::Integers, Kind::Convolution];

/// Each weight is its level over 128, which every kind holds exactly.
fn levels(layer: usize) -> Vec<i8> {
    let mut random = fastrand::Rng::with_seed(layer as u64);
    (0..WIDTH * WIDTH).map(|_| random.i8(-7..8)).collect()
}

fn half_of(level: i8) -> [u8; 2] {
    let bits = (f32::from(level) / 128.0).to_bits();
    let half = if level == 0 { 0 } else { (bits >> 16 & 0x8000) | (((bits & 0x7fff_ffff) >> 13) - (112 << 10)) };
    (half as u16).to_le_bytes()
}

fn layer(writer: &mut Writer, kind: Kind, x: &str, levels: &[i8]) -> String {
    let floats: Vec<_> = levels.iter().map(|&level| f32::from(level) / 128.0).collect();
    let scale = writer.floats(None, &[], &[1.0 / 128.0]);
    let mut stored = |code, bytes| writer.tensor(None, code, &[SIDE, SIDE], bytes);
    let weights = match kind {
        Kind::Floats => writer.floats(None, &[SIDE, SIDE], &floats),
        Kind::Halves => {
            let halves = stored(onnx::HALF, levels.iter().flat_map(|&level| half_of(level)).collect());
            writer.node(None, "Cast", &[&halves], &[int("to", onnx::FLOAT)])
        }
        Kind::Bytes => {
            let bytes = stored(onnx::INT8, levels.iter().map(|&level| level as u8).collect());
            let scales = writer.floats(None, &[SIDE], &[1.0 / 128.0; WIDTH]);
            writer.node(None, "DequantizeLinear", &[&bytes, &scales], &[int("axis", 1)])
        }
        Kind::Nibbles => {
            let pairs = levels.chunks(2).map(|two| two[0] as u8 & 0xf | (two[1] as u8) << 4);
            let nibbles = stored(onnx::INT4, pairs.collect());
            writer.node(None, "DequantizeLinear", &[&nibbles, &scale], &[])
        }
        Kind::Integers => {
            let bytes = stored(onnx::UINT8, levels.iter().map(|&level| (level as u8).wrapping_add(200)).collect());
            let (zero, step) = (writer.tensor(None, onnx::UINT8, &[], vec![200]), writer.floats(None, &[], &[0.01]));
            let middle = writer.tensor(None, onnx::UINT8, &[], vec![128]);
            let x = writer.node(None, "QuantizeLinear", &[x, &step, &middle], &[]);
            let sums = writer.node(None, "MatMulInteger", &[&x, &bytes, &middle, &zero], &[]);
            let factor = writer.node(None, "Mul", &[&step, &scale], &[]);
            let sums = writer.node(None, "Cast", &[&sums], &[int("to", onnx::FLOAT)]);
            return writer.node(None, "Mul", &[&sums, &factor], &[]);
        }
        Kind::Convolution => {
            let by_output = (0..WIDTH * WIDTH).map(|at| floats[at % WIDTH * WIDTH + at / WIDTH]);
            let weights = writer.floats(None, &[SIDE, SIDE, 1], &Vec::from_iter(by_output));
            let axis = writer.ints(None, &[1], &[2]);
            let x = writer.node(None, "Unsqueeze", &[x, &axis], &[]);
            let y = writer.node(None, "Conv", &[&x, &weights], &[]);
            return writer.node(None, "Squeeze", &[&y, &axis], &[]);
        }
    };
    writer.node(None, "MatMul", &[x, &weights], &[])
}

/// Gives `first`, the output of the first layer, and `last`.
fn stack(kind: Kind) -> Vec<u8> {
    let (mut writer, mut x) = (Writer::default(), String::from("x"));
    writer.input("x", onnx::FLOAT, &[-1, SIDE]);
    for index in 0..LAYERS {
        x = layer(&mut writer, kind, &x, &levels(index));
        if index == 0 {
            writer.node(Some("first"), "Identity", &[&x], &[]);
        }
    }
    writer.node(Some("last"), "Identity", &[&x], &[]);
    writer.finish(&["first", "last"])
}

fn saved(bytes: &[u8]) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

/// Whole hundredths, which the quantised input holds exactly.
fn rows(count: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(99);
    (0..count * WIDTH).map(|_| f32::from(random.i8(-100..100)) / 100.0).collect()
}

fn run(model: &Model, rows: &[f32]) -> [Vec<f32>; 2] {
    let mut session = model.session();
    session.set_input("x", &[rows.len() / WIDTH, WIDTH], rows).unwrap();
    session.run().unwrap();
    assert_eq!(allocations(|| session.run().unwrap()), 0);
    ["first", "last"].map(|name| session.output(name).unwrap().values().unwrap().to_vec())
}

#[test]
fn weights_are_held_once_and_in_their_own_type() {
    for kind in KINDS {
        let (bytes, x) = (stack(kind), rows(4));
        let file = saved(&bytes);
        let peak = |options: ModelOptions| peak_memory(|| drop(run(&options.load_file(&file).unwrap(), &x)));
        let copied = peak(ModelOptions::new());
        assert!(copied > bytes.len() * 9 / 10 && copied < bytes.len() * 5 / 4 + 200_000, "{kind:?}: {copied}");
        let mapped = peak(ModelOptions::new().keep_mapped(true));
        assert!(mapped < if kind == Kind::Integers { copied + 1 } else { 500_000 }, "{kind:?}: {mapped}");
    }
}

#[test]
fn each_kind_of_weights_gives_the_product_and_the_same_bits_on_any_threads() {
    let levels = levels(0);
    for kind in KINDS {
        let file = saved(&stack(kind));
        for (count, keep_mapped) in [(1, false), (1, true), (20, false), (20, true)] {
            let load =
                |threads| ModelOptions::new().keep_mapped(keep_mapped).threads(threads).load_file(&file).unwrap();
            let x = rows(count);
            let [first, last] = run(&load(1), &x);
            for (at, found) in first.iter().enumerate() {
                let term = |k: usize| x[at / WIDTH * WIDTH + k] * f32::from(levels[k * WIDTH + at % WIDTH]) / 128.0;
                assert!((found - (0..WIDTH).map(term).sum::<f32>()).abs() < 1e-4, "{kind:?}, {count} rows, at {at}");
            }
            assert!(run(&load(3), &x) == [first, last], "{kind:?}, {count} rows");
        }
    }
}

#[test]
fn a_file_may_be_overwritten_after_loading() {
    for kind in [Kind::Floats, Kind::Halves] {
        let (file, x) = (saved(&stack(kind)), rows(1));
        let (model, wanted) = (Model::from_file(&file).unwrap(), run(&Model::from_file(&file).unwrap(), &x));
        std::fs::write(&file, []).unwrap();
        assert_eq!(run(&model, &x), wanted);
    }
}

#[test]
fn a_table_that_is_tied_to_a_layer_is_held_once() {
    const WORDS: usize = 4 * WIDTH;
    let table: Vec<_> = (0..4).flat_map(levels).map(f32::from).collect();
    let mut writer = Writer::default();
    writer.input("word", onnx::INT64, &[1]);
    let weights = writer.floats(None, &[WORDS as i64, SIDE], &table);
    let row = writer.node(None, "Gather", &[&weights, "word"], &[]);
    let turned = writer.node(None, "Transpose", &[&weights], &[onnx::ints("perm", &[1, 0])]);
    writer.node(Some("scores"), "MatMul", &[&row, &turned], &[]);
    let bytes = writer.finish(&["scores"]);
    let (file, size) = (saved(&bytes), bytes.len());
    let dot = |other: &[f32]| other.iter().zip(&table[7 * WIDTH..]).map(|(a, b)| a * b).sum();
    let wanted: Vec<f32> = table.chunks(WIDTH).map(dot).collect();
    let check = |model: Model| {
        let mut session = model.session();
        session.set_input("word", &[1], &[7i64]).unwrap();
        session.run().unwrap();
        assert_eq!(session.output("scores").unwrap().values::<f32>().unwrap(), wanted);
    };
    assert!(peak_memory(|| check(Model::from_file(&file).unwrap())) < size * 11 / 10);

    let (mapping, assets) = (ModelOptions::new().keep_mapped(true), std::sync::Arc::<[u8]>::from(bytes));
    assert!(peak_memory(|| check(mapping.load_file(&file).unwrap())) < size / 10);
    assert!(peak_memory(|| check(mapping.load_from("tied.onnx", move |_| Ok(assets.clone())).unwrap())) < size / 10);
}
