//! Transformers: what is fused, caches that grow in place, plans that are revised, progress and cancelling.

use std::sync::{Arc, Mutex};

use melwright::{Cancellation, ErrorKind, Model, ModelOptions, Session};

use crate::{
    allocations::{allocations, peak_memory},
    assert_error, in_project,
    onnx::{self, Writer, int, ints},
};

const HEADS: usize = 3;
const WIDTH: usize = 64;
const CACHES: [(&str, &str); 2] = [("keys", "past_keys"), ("values", "past_values")];

/// Attention of `x`, `[1, heads, steps, width]`, as exporters write it. Gives the result, the keys and the values.
fn attention(writer: &mut Writer, has_past: bool, prefix: &str) -> [String; 3] {
    let name = |name: &str| format!("{prefix}{name}");
    let (mut keys, mut values) = (writer.node(None, "Sin", &["x"], &[]), writer.node(None, "Tanh", &["x"], &[]));
    for (new, (present, past)) in [&mut keys, &mut values].into_iter().zip(CACHES) {
        *new = match has_past {
            true => writer.node(Some(&name(present)), "Concat", &[past, new], &[int("axis", -2)]),
            false => writer.node(Some(&name(present)), "Identity", &[new], &[]),
        };
    }
    let turned = writer.node(None, "Transpose", &[&keys], &[ints("perm", &[0, 1, 3, 2])]);
    let scores = writer.node(None, "MatMul", &["x", &turned], &[]);
    let weights = writer.node(None, "Softmax", &[&scores], &[]);
    [writer.node(Some(&name("y")), "MatMul", &[&weights, &values], &[]), keys, values]
}

/// A merged one has both forms, in the branches of an `If`.
fn decoder(merged: bool, dtype: i64) -> Vec<u8> {
    let mut writer = Writer::default();
    ["x", "past_keys", "past_values"]
        .iter()
        .for_each(|name| writer.input(name, dtype, &[1, HEADS as i64, -1, WIDTH as i64]));
    if merged {
        writer.input("has_past", onnx::BOOL, &[1]);
        let branches = [("then_branch", true), ("else_branch", false)].map(|(name, has_past)| {
            let mut branch = Writer::default();
            let outputs = attention(&mut branch, has_past, name);
            branch.branch(name, &outputs.each_ref().map(|name| &**name))
        });
        writer.node_giving(&["y", "keys", "values"], "If", &["has_past"], &branches);
    } else {
        attention(&mut writer, true, "");
    }
    writer.finish(&["y", "keys", "values"])
}

fn noise(random: &mut fastrand::Rng, steps: usize) -> Vec<f32> {
    (0..HEADS * steps * WIDTH).map(|_| random.f32() - 0.5).collect()
}

fn set(session: &mut Session, name: &str, values: &[f32]) {
    session.set_input(name, &[1, HEADS, values.len() / HEADS / WIDTH, WIDTH], values).unwrap();
}

fn started(model: &Model) -> Session {
    let mut session = model.session();
    CACHES.iter().for_each(|(_, past)| set(&mut session, past, &[]));
    session
}

fn get(session: &Session, name: &str) -> Vec<f32> {
    session.output(name).unwrap().values().unwrap().to_vec()
}

#[test]
fn a_carried_cache_gives_what_the_plain_operators_give_for_a_copied_one() {
    let (mut random, cancellation) = (fastrand::Rng::with_seed(4), Cancellation::new());
    for merged in [false, true] {
        let bytes = decoder(merged, onnx::FLOAT);
        let mut fused = started(&Model::from_bytes(&bytes).unwrap());
        let mut plain = started(&ModelOptions::new().fuse(false).load_bytes(&bytes).unwrap());
        fused.set_cancellation(cancellation.clone());
        for step in 0..120 {
            let (steps, starts_again) = ([1, 1, 1, 2, 9][random.usize(..5)], step % 50 == 0);
            let x = noise(&mut random, steps);
            for session in [&mut fused, &mut plain] {
                match merged {
                    true => session.set_input("has_past", &[1], &[!starts_again]).unwrap(),
                    false => CACHES.iter().filter(|_| starts_again).for_each(|(_, past)| set(session, past, &[])),
                }
                set(session, "x", &x);
            }
            // Neither a run that is stopped halfway nor a second one may add to the cache.
            let stopping = cancellation.clone();
            fused.on_progress(move |done| {
                if step % 7 == 3 && done > 0.4 {
                    stopping.cancel()
                }
            });
            assert_eq!(fused.run().is_err(), step % 7 == 3, "step {step}");
            fused.on_progress(|_| ());
            cancellation.reset();
            fused.run().and(plain.run()).unwrap();
            assert!(get(&fused, "y").iter().zip(get(&plain, "y")).all(|(a, b)| (a - b).abs() < 1e-5), "step {step}");
            let caches = CACHES.map(|(present, _)| get(&plain, present));
            assert!(step % 3 > 0 || CACHES.map(|(present, _)| get(&fused, present)) == caches, "step {step}");
            fused.carry(&CACHES).unwrap();
            CACHES.iter().zip(caches).for_each(|((_, past), cache)| set(&mut plain, past, &cache));
        }
    }
}

#[test]
fn a_step_makes_no_copy_of_the_cache_and_plans_only_what_has_changed() {
    let mut random = fastrand::Rng::with_seed(5);
    for merged in [false, true] {
        let mut session = Model::from_bytes(&decoder(merged, onnx::FLOAT)).unwrap().session();
        let (past, x) = (noise(&mut random, 1000), noise(&mut random, 1));
        CACHES.iter().for_each(|(_, name)| set(&mut session, name, &past));
        set(&mut session, "x", &x);
        _ = session.set_input("has_past", &[1], &[true]);
        let mut step = || allocations(|| session.run().and_then(|()| session.carry(&CACHES)).unwrap());
        let bytes: Vec<_> = (0..30).map(|_| step()).collect();
        // A copy would need a longer buffer at each step. What is left is one score for each key, and three plans.
        assert!(bytes[0] > 4 * past.len() && bytes[3..].iter().all(|&bytes| bytes < 12_000), "{bytes:?}");
    }
}

#[test]
fn a_new_length_does_not_plan_the_nodes_that_it_does_not_reach() {
    let mut writer = Writer::default();
    ["short", "steady"].iter().for_each(|name| writer.input(name, onnx::FLOAT, &[-1]));
    let last = (0..500).fold(String::from("steady"), |x, _| writer.node(None, "Neg", &[&x], &[]));
    writer.node(Some("y"), "Concat", &["short", &last], &[int("axis", 0)]);
    let mut session = Model::from_bytes(&writer.finish(&["y"])).unwrap().session();
    session.set_input("steady", &[1], &[7f32]).unwrap();
    let bytes = [10, 11, 9].map(|len| {
        session.set_input("short", &[len], &vec![1f32; len]).unwrap();
        let bytes = allocations(|| session.run().unwrap());
        assert_eq!(get(&session, "y"), [vec![1.0; len], vec![7.0]].concat());
        bytes
    });
    assert!(bytes[1].max(bytes[2]) < bytes[0] / 50, "{bytes:?}");
}

#[test]
fn attention_takes_memory_in_proportion_to_the_length() {
    let mut session = started(&Model::from_bytes(&decoder(false, onnx::FLOAT)).unwrap());
    let x = noise(&mut fastrand::Rng::with_seed(6), 1500);
    set(&mut session, "x", &x);
    assert!(peak_memory(|| session.run().unwrap()) < 6 * size_of_val(&x[..]));
    assert_eq!(allocations(|| session.run().unwrap()), 0);
}

#[test]
fn attention_of_doubles_stays_with_the_plain_operators() {
    let mut session = Model::from_bytes(&decoder(false, onnx::DOUBLE)).unwrap().session();
    CACHES.iter().for_each(|(_, past)| session.set_input::<f64>(past, &[1, HEADS, 0, WIDTH], &[]).unwrap());
    session.set_input("x", &[1, HEADS, 1, WIDTH], &[0.3f64; HEADS * WIDTH]).unwrap();
    for _ in 0..4 {
        session.run().unwrap();
        assert!(
            session.output("y").unwrap().values::<f64>().unwrap().iter().all(|y| (y - 0.3f64.tanh()).abs() < 1e-15)
        );
        session.carry(&CACHES).unwrap();
    }
}

#[test]
fn the_plain_forms_that_exporters_write_are_fused() {
    let operators = |name: &str| {
        let model = Model::from_file(in_project(&format!("tests/fixtures/formats/{name}.onnx"))).unwrap();
        let mut session = model.session();
        for input in model.inputs() {
            let shape: Vec<_> =
                input.shape.iter().flatten().zip([1, 4000]).map(|(size, or)| size.unwrap_or(or)).collect();
            session.set_input(&input.name, &shape, &vec![0.1f32; shape.iter().product()]).unwrap();
        }
        session.profile().unwrap().into_iter().map(|line| line.operator).collect::<Vec<_>>()
    };
    for name in ["wav2vec", "legacy_wav2vec"] {
        let found = operators(name);
        let has = |operator: &str| found.iter().any(|own| own == operator);
        assert!(has("Attention") && has("LayerNormalization") && has("Gelu"), "{name}: {found:?}");
        assert!(!["Softmax", "Erf", "ReduceMean"].into_iter().any(has), "{name}: {found:?}");
    }
}

#[test]
fn progress_rises_to_one_in_every_run() {
    let (mut session, reports) =
        (started(&Model::from_bytes(&decoder(false, onnx::FLOAT)).unwrap()), Arc::new(Mutex::new(Vec::new())));
    let shared = reports.clone();
    session.on_progress(move |done| shared.lock().unwrap().push(done));
    set(&mut session, "x", &[0.5; HEADS * WIDTH]);
    for _ in 0..2 {
        session.run().unwrap();
        let seen = std::mem::take(&mut *reports.lock().unwrap());
        assert!(seen.len() > 3 && seen.is_sorted() && seen.last() == Some(&1.0), "{seen:?}");
    }
}

#[test]
fn carrying_checks_its_pairs() {
    let mut session = started(&Model::from_bytes(&decoder(false, onnx::FLOAT)).unwrap());
    assert_error(session.carry(&CACHES), ErrorKind::Invalid, &["not computed"]);
    set(&mut session, "x", &[0.5; HEADS * WIDTH]);
    session.run().unwrap();
    assert_error(session.carry(&[("key", "past_keys")]), ErrorKind::Invalid, &["`key`"]);
    assert_error(session.carry(&[("keys", "x"), ("y", "x")]), ErrorKind::Invalid, &["`x` is named twice"]);
    session.carry(&CACHES).unwrap();
}

#[test]
fn inspecting_names_the_features_of_attention_and_of_threads() {
    let features = |options: ModelOptions| options.inspect_bytes(&decoder(true, onnx::FLOAT)).unwrap().cargo_features;
    assert_eq!(features(ModelOptions::new().threads(2)), ["onnx", "op-control-flow", "op-transformer", "threads"]);
    assert_eq!(features(ModelOptions::new().fuse(false)), ["onnx", "op-control-flow"]);
}
