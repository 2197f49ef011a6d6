//! Every GraphDef operator on random inputs and attributes, most of them wrong. None may panic.

use std::{collections::BTreeSet, env, fs, panic};

use fastrand::Rng;
use melwright::ModelOptions;

use crate::{builder::*, in_project};

const NUMBERS: &str = "axis num num_split batch_dims seq_dim batch_dim block_size k begin_mask end_mask ellipsis_mask \
                       new_axis_mask shrink_axis_mask window_size stride beam_width top_paths blank_index depth_radius \
                       desired_channels desired_samples filterbank_channel_count dct_coefficient_count";
const FLAGS: &str = "keep_dims transpose_a transpose_b exclusive reverse is_training align_corners half_pixel_centers \
                     use_peephole merge_repeated scale_after_normalization variance_epsilon";
const EXTREMES: [i64; 6] = [i64::MIN, i64::MAX, i32::MIN as i64, i32::MAX as i64, 1 << 16, 1 << 33];

fn number(random: &mut Rng) -> i64 {
    match random.u8(..32) {
        0 => EXTREMES[random.usize(..EXTREMES.len())],
        1..6 => random.i64(-3..6),
        _ => random.i64(0..3).max(random.i64(0..2)),
    }
}

fn attributes(random: &mut Rng) -> Vec<(&'static str, Vec<u8>)> {
    let mut all = Vec::new();
    all.extend(NUMBERS.split(' ').map(|name| (name, int(number(random)))));
    all.extend(FLAGS.split(' ').map(|name| (name, flag(random.bool()))));
    all.extend(["strides", "ksize", "dilations"].map(|name| (name, ints(&[1, number(random), number(random), 1]))));
    all.push(("explicit_paddings", ints(&[0, 0, number(random), 1, 0, number(random), 0, 0])));
    all.push(("squeeze_dims", ints(&[number(random)])));
    all.push(("padding", text(["SAME", "VALID", "EXPLICIT"][random.usize(..3)])));
    all.push(("mode", text(["REFLECT", "SYMMETRIC"][random.usize(..2)])));
    all.push(("data_format", text(["NHWC", "NHWC", "NCHW"][random.usize(..3)])));
    all.push((
        "equation",
        text(&(0..random.usize(..9)).map(|_| ["a", "b", "c", ",", "->", "..."][random.usize(..6)]).collect::<String>()),
    ));
    all.extend(
        ["DstT", "out_type", "dtype", "T"]
            .map(|name| (name, dtype(random.i64(1..=10))))
            .into_iter()
            .take(random.usize(..5)),
    );
    all.retain(|_| random.u8(..8) > 0);
    all
}

/// Whether the node ran. Its inputs are constants, or depend on an input of the model so that they are not folded.
fn try_node(op: &str, seed: u64) -> bool {
    let random = &mut Rng::with_seed(seed);
    let (mut graph, mut names) = (Builder::default().input("zero", INT64, &[]), Vec::new());
    let (rank, size) = (random.usize(..5), random.i64(1..4));
    for index in 0..[1, 2, 2, 2, 3, 3, 4, 5, 6, 8, 9][random.usize(..11)] {
        let is_data = random.u8(..8) < if index == 0 { 7 } else { 3 };
        let shape: Vec<_> = match random.u8(..4) {
            _ if is_data => (0..if random.bool() { rank } else { random.usize(..5) })
                .map(|_| if random.u8(..4) > 0 { size } else { random.i64(0..10) })
                .collect(),
            0 => vec![],
            1 => vec![rank as i64],
            2 => vec![random.i64(0..4)],
            _ => vec![rank as i64 - random.i64(0..=rank as i64), random.i64(1..3)],
        };
        let values: Vec<_> = (0..shape.iter().product::<i64>().min(12)).map(|_| number(random)).collect();
        let code = if random.u8(..8) == 0 {
            [2, 4, 6, 8, 10][random.usize(..5)]
        } else if is_data {
            FLOAT
        } else {
            [INT32, INT64][random.usize(..2)]
        };
        let [constant, varying, input] = ["constant", "varying", "input"].map(|name| format!("{name}{index}"));
        graph = graph.constant(&constant, INT64, &shape, &values).op(&varying, "Add", &[&constant, "zero"]);
        graph =
            graph.node(&input, "Cast", &[if random.bool() { &constant } else { &varying }], &[("DstT", dtype(code))]);
        names.push(input);
    }
    let graph = graph.node("node", op, &names.iter().map(String::as_str).collect::<Vec<_>>(), &attributes(random));
    let options = ModelOptions::new().inputs(["zero"]).outputs(["node"]).memory_limit(1 << 20).loop_limit(100);
    let Ok(model) = options.load_bytes(&graph.0) else { return false };
    let mut session = model.session();
    let mut run = |shift: i64| session.set_input("zero", &[], &[shift]).and_then(|()| session.run()).is_ok();
    [run(0), run(1), run(0)].contains(&true)
}

/// `MELWRIGHT_ROUNDS` asks for a longer search.
#[test]
fn no_node_panics() {
    let page = fs::read_to_string(in_project("docs/operators.md")).unwrap();
    let rows = page.split("\n## ").nth(1).unwrap().lines().filter_map(|row| row.split('|').nth(2));
    let operators: Vec<_> = rows.flat_map(|row| row.split('`').skip(1).step_by(2)).collect();
    let rounds = env::var("MELWRIGHT_ROUNDS").map_or(40, |rounds| rounds.parse().unwrap());
    let (mut ran, mut panicked) = (BTreeSet::<&&str>::new(), Vec::new());
    for (index, op) in (0u64..).zip(&operators) {
        for seed in (0..rounds).map(|round| index << 32 | round) {
            match panic::catch_unwind(|| try_node(op, seed)) {
                Ok(succeeded) => ran.extend(succeeded.then_some(op)),
                Err(_) => {
                    panicked.push((op, seed));
                    break;
                }
            }
        }
    }
    assert!(panicked.is_empty(), "{panicked:?}");
    assert!(ran.len() * 2 > operators.len(), "only {} operators ran", ran.len());
}
