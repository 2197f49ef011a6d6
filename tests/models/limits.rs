//! Loops and tensors past a limit, and files with random damage.

use melwright::{DataType, ErrorKind, Model, ModelOptions};

use crate::{allocations::allocations, assert_error, builder::*, fixture};

#[test]
fn a_loop_may_reach_its_limit_but_not_pass_it() {
    let graph = Builder::default().input("start", INT32, &[]).input("end", INT32, &[]).counting_loop("start", "end");
    let mut session = ModelOptions::new().loop_limit(100).load_bytes(&graph.0).unwrap().session();
    session.set_input("start", &[], &[5]).unwrap();
    for (end, fits) in [(105, true), (106, false), (4, false), (105, true)] {
        session.set_input("end", &[], &[end]).unwrap();
        if fits {
            session.run().unwrap();
            assert_eq!(session.output("count").unwrap().values::<i32>().unwrap(), [100]);
        } else {
            assert_error(session.run(), ErrorKind::Limit, &["loop limit of 100"]);
        }
    }
}

#[test]
fn an_endless_loop_of_constants_does_not_hang_the_load() {
    let graph = Builder::default().constant("start", INT32, &[], &[1]).constant("end", INT32, &[], &[0]);
    let model = ModelOptions::new().loop_limit(1000).load_bytes(&graph.counting_loop("start", "end").0).unwrap();
    assert_error(model.session().run(), ErrorKind::Limit, &["loop limit"]);
}

#[test]
fn a_tensor_past_the_memory_limit_is_an_error_and_the_session_lives_on() {
    let graph = Builder::default().input("shape", INT32, &[2]).input("x", FLOAT, &[]).op("y", "Fill", &["shape", "x"]);
    let mut session = ModelOptions::new().memory_limit(1 << 20).load_bytes(&graph.0).unwrap().session();
    session.set_input("x", &[], &[2.0f32]).unwrap();
    for shape in [[600, 600], [i32::MAX, i32::MAX]] {
        session.set_input("shape", &[2], &shape).unwrap();
        assert_error(session.run(), ErrorKind::Limit, &["memory limit", "`y`"]);
    }
    session.set_input("shape", &[2], &[500, 500]).unwrap();
    session.run().unwrap();
    assert_eq!(session.output("y").unwrap().values::<f32>().unwrap(), vec![2.0; 250_000]);
}

#[test]
fn a_constant_that_only_its_header_makes_large_counts_against_the_limit() {
    let graph = Builder::default().constant("vast", INT32, &[20_000, 20_000], &[7]);
    let mut session = Model::from_bytes(&graph.0).unwrap().session();
    assert_error(session.run(), ErrorKind::Limit, &["memory limit"]);
}

#[test]
fn the_search_for_a_front_end_allocates_nothing_for_a_declared_size() {
    let graph = Builder::default().input("x", FLOAT, &[1, 1 << 28]).constant("length", INT32, &[1], &[1 << 28]);
    let graph = graph.op("y", "RFFT", &["x", "length"]);
    assert!(allocations(|| assert!(Model::from_bytes(&graph.0).unwrap().front_ends().is_empty())) < 1 << 20);
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let mut graph = Builder::default();
    for index in (1..=50_000).rev() {
        graph = graph.op(&format!("n{index}"), "Neg", &[&format!("n{}", index - 1)]);
    }
    let mut session = Model::from_bytes(&graph.input("n0", FLOAT, &[1]).0).unwrap().session();
    session.set_input("n0", &[1], &[3.0f32]).unwrap();
    session.run().unwrap();
    assert_eq!(session.output("n50000").unwrap().values::<f32>().unwrap(), [3.0]);
}

#[test]
fn a_wide_graph_keeps_all_its_branches_apart() {
    let (mut graph, mut names) = (Builder::default().input("x", INT32, &[]), Vec::new());
    for index in 0..1000 {
        let [step, sum] = ["step", "sum"].map(|name| format!("{name}{index}"));
        graph = graph.constant(&step, INT32, &[], &[index]).op(&sum, "Add", &["x", &step]);
        names.push(sum);
    }
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let mut session = Model::from_bytes(&graph.op("all", "Pack", &names).op("y", "Neg", &["all"]).0).unwrap().session();
    session.set_input("x", &[], &[5]).unwrap();
    session.run().unwrap();
    assert_eq!(session.output("y").unwrap().values::<i32>().unwrap(), Vec::from_iter((5..1005).map(|sum| -sum)));
}

#[test]
fn a_file_of_countless_empty_nodes_is_refused_before_it_is_decoded() {
    let nodes = [0x0a, 0].repeat(1 << 22);
    let onnx = [&[0x08, 9, 0x3a, 0x80, 0x80, 0x80, 4], &nodes[..]].concat();
    for file in [nodes, onnx] {
        assert_error(Model::from_bytes(&file), ErrorKind::Limit, &["limit of 3000000"]);
    }
}

/// A loop's condition is computed before it and within it, so each level doubles the nodes.
#[test]
fn loops_within_the_conditions_of_loops_cannot_unfold_without_bound() {
    let mut graph = Builder::default().input("merge0", INT32, &[]).constant("exit31", BOOL, &[], &[0]);
    for level in 1..=30 {
        let [enter, merge, condition, switch, next, exit] =
            ["enter", "merge", "condition", "switch", "next", "exit"].map(|name| format!("{name}{level}"));
        graph = graph
            .node(&enter, "Enter", &[&format!("merge{}", level - 1)], &[("frame_name", text(&enter))])
            .op(&merge, "Merge", &[&enter, &next])
            .op(&condition, "LoopCond", &[&format!("exit{}", level + 1)])
            .op(&switch, "Switch", &[&merge, &condition])
            .op(&next, "NextIteration", &[&format!("{switch}:1")])
            .op(&exit, "Exit", &[&switch]);
    }
    assert_error(Model::from_bytes(&graph.0), ErrorKind::Limit, &["limit of 1000000 nodes"]);
}

/// A panic fails the test. Some damage goes unnoticed and some does not, which shows that both paths are taken.
#[test]
fn random_damage_gives_a_result_or_an_error() {
    let (mut random, mut outcomes) = (fastrand::Rng::with_seed(1), [0; 2]);
    let options = ModelOptions::new().memory_limit(16 << 20).loop_limit(2000);
    for name in ["mfcc_cnn.pb", "unet_denoiser.pb", "bidirectional_lstm.pb", "stacked_gru.pb", "greedy_ctc.pb"] {
        let whole = std::fs::read(fixture(name)).unwrap();
        // Names fill most of a file, and damage to one stops the load at once.
        let places: Vec<_> = (0..whole.len()).filter(|&at| whole[at] < 8 || whole[at] > 127).collect();
        for _ in 0..60 {
            let mut bytes = whole.clone();
            bytes[places[random.usize(..places.len())]] = [0, 1, 2, 3, 127, 255][random.usize(..6)];
            let ran = options.load_bytes(&bytes).and_then(|model| {
                let mut session = model.session();
                for input in model.inputs().iter().filter(|input| input.data_type == DataType::F32) {
                    session.set_input(&input.name, &[1, 1500], &[0.1f32; 1500])?;
                }
                session.run()
            });
            outcomes[usize::from(ran.is_ok())] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 30), "{outcomes:?}");
}
