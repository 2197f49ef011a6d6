//! A damaged file gives an error or a model, and never a panic.

use std::{env, fs, panic};

use melwright::ModelOptions;

use crate::{models, recorded::Case};

fn options() -> ModelOptions {
    ModelOptions::new().memory_limit(16 << 20).loop_limit(200)
}

#[test]
fn a_file_that_is_cut_short_is_an_error() {
    for path in [models("tflite"), models("onnx")].concat() {
        let bytes = fs::read(&path).unwrap();
        for eighths in 1..8 {
            assert!(options().load_bytes(&bytes[..bytes.len() * eighths / 8]).is_err(), "{path:?}, {eighths}/8");
        }
    }
}

/// `MELWRIGHT_DAMAGE_ROUNDS` makes it a longer search.
#[test]
fn changed_bytes_never_cause_a_panic() {
    let rounds = env::var("MELWRIGHT_DAMAGE_ROUNDS").map_or(40, |rounds| rounds.parse().unwrap());
    let mut panicked = Vec::new();
    for path in [models("tflite"), models("onnx")].concat() {
        let (whole, case) = (fs::read(&path).unwrap(), Case::beside(&path));
        for seed in 0..rounds {
            let (mut bytes, mut rng) = (whole.clone(), fastrand::Rng::with_seed(seed));
            for _ in 0..rng.usize(1..4) {
                let byte = &mut bytes[rng.usize(..whole.len())];
                let choices = [0, 1, 0x7f, 0xff, byte.wrapping_add(1), byte.wrapping_sub(1), rng.u8(..)];
                *byte = choices[rng.usize(..choices.len())];
            }
            let attempt = || options().load_bytes(&bytes).and_then(|model| case.calls[0].run(&mut model.session()));
            panicked.extend(panic::catch_unwind(|| attempt().is_ok()).err().map(|_| (path.clone(), seed)));
        }
    }
    assert!(panicked.is_empty(), "{panicked:?}");
}
