//! Fused front ends against the ordinary kernels, in all three formats and at any length.

mod bases;
mod graphdef;
mod onnx;
mod random;
mod recipes;
mod sketch;
mod tflite;

use fastrand::Rng;
use melwright::{Model, ModelOptions, Session};
use random::FrontEnd;
use sketch::Sketch;

type Write = fn(&Sketch) -> Vec<u8>;

const FORMATS: [(&str, Write); 3] = [("GraphDef", graphdef::write), ("TFLite", tflite::write), ("ONNX", onnx::write)];

/// The operators that transform frames, by their names in the three formats.
const TRANSFORMS: [&str; 6] = ["RFFT", "RFFT2D", "DFT", "Conv2D", "CONV_2D", "Conv"];

fn noise(random: &mut Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| random.f32() * 2.0 - 1.0).collect()
}

/// Lengths with none, one and two frames, with some, and with more than loading would guess.
fn lengths(front_end: (i64, i64), random: &mut Rng) -> [usize; 7] {
    let (length, hop) = (front_end.0 as usize, front_end.1 as usize);
    let long = if random.u8(..8) == 0 { random.usize(16_001..45_000) } else { random.usize(500..3000) };
    [random.usize(..length), length, length + hop - 1, length + hop, random.usize(..20 * hop), long, length + 2 * hop]
}

struct Output {
    shape: Vec<usize>,
    values: Vec<f32>,
    /// Whether a front end ran, and no transform on its ordinary kernel.
    is_native: bool,
}

fn run(session: &mut Session, clips: usize, samples: &[f32]) -> melwright::Result<Output> {
    session.set_input("x", &[clips, samples.len() / clips], samples)?;
    let operators: Vec<_> = session.profile()?.into_iter().map(|line| line.operator).collect();
    let ran = |name: &str| operators.iter().any(|operator| operator == name);
    let is_native = ran("native front end") && !TRANSFORMS.into_iter().any(ran);
    let output = session.output(&session.model().outputs()[0].name)?;
    let values = output.as_bytes().as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect();
    Ok(Output { shape: output.shape().into(), values, is_native })
}

#[track_caller]
fn assert_close(got: &[f32], wanted: &[f32], case: &str) {
    let peak = wanted.iter().fold(0.0f32, |peak, value| peak.max(value.abs()));
    let worst = got.iter().zip(wanted).map(|(got, wanted)| (got - wanted).abs()).max_by(f32::total_cmp).unwrap_or(0.0);
    assert!(got.len() == wanted.len(), "{case}: {} values, not {}", got.len(), wanted.len());
    assert!(worst <= 3e-4 * peak, "{case}: off by {worst} of {peak}");
}

fn load(file: &[u8], fuse: bool) -> Model {
    ModelOptions::new().fuse(fuse).load_bytes(file).unwrap()
}

/// `MELWRIGHT_SEEDS` asks for more of them.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("MELWRIGHT_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn random_front_ends_give_the_same_fused_and_unfused_at_any_length() {
    for (format, write) in FORMATS {
        let (mut compared, mut native, mut unconfirmed, mut empty) = (0, 0, 0, 0);
        for seed in seeds(250) {
            let random = &mut Rng::with_seed(seed);
            let FrontEnd { sketch, length, hop, .. } = FrontEnd::new(random);
            let models = [true, false].map(|fuse| load(&write(&sketch), fuse));
            let mut sessions = models.each_ref().map(Model::session);
            for length in lengths((length, hop), random) {
                let clips = random.choice([1, 1, 2, 3]).unwrap();
                let (samples, case) =
                    (noise(random, clips * length), format!("{format}, seed {seed}, {clips} × {length}"));
                let (fused, plain) = match sessions.each_mut().map(|session| run(session, clips, &samples)) {
                    [Ok(fused), Ok(plain)] => (fused, plain),
                    [Err(_), Err(_)] => continue,
                    [Err(error), _] | [_, Err(error)] => panic!("{case}: only one fails: {error}"),
                };
                assert_eq!(fused.shape, plain.shape, "{case}");
                assert_close(&fused.values, &plain.values, &case);
                for stated in models.iter().filter_map(|model| model.outputs()[0].shape.as_ref()) {
                    let holds =
                        stated.iter().zip(&plain.shape).all(|(stated, size)| stated.is_none_or(|it| it == *size));
                    assert!(
                        holds && stated.len() == plain.shape.len(),
                        "{case}: {:?} is stated as {stated:?}",
                        plain.shape
                    );
                }
                compared += 1;
                native += usize::from(fused.is_native);
                empty += usize::from(plain.values.is_empty());
                unconfirmed +=
                    usize::from(!(fused.is_native || plain.values.is_empty() || models[0].front_ends().is_empty()));
            }
        }
        let counts = format!("{format}: of {compared} runs, {native} native, {unconfirmed} unconfirmed, {empty} empty");
        println!("{counts}");
        assert!(compared > 1500 && native > compared / 2 && unconfirmed > 0 && empty > 100, "{counts}");
    }
}
