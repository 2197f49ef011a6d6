//! Graphs beside what TensorFlow computes for them, fused and unfused. `tools/models` makes the fixtures.

use std::{env, fs, path::PathBuf};

use melwright::{DataType, ModelOptions, Session, TensorView};
use serde::Deserialize;

#[derive(Deserialize)]
struct Case {
    model: String,
    tolerance: f64,
    /// The frame, hop and FFT length of each.
    front_ends: Option<Vec<[usize; 3]>>,
    runs: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    inputs: Vec<Stored>,
    outputs: Vec<Stored>,
}

/// A name, a NumPy type, a shape, and where the bytes start.
#[derive(Deserialize)]
struct Stored(String, String, Vec<usize>, usize);

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn decode<const N: usize, T>(bytes: &[u8], count: usize, from_bytes: fn([u8; N]) -> T) -> Vec<T> {
    bytes.as_chunks().0[..count].iter().copied().map(from_bytes).collect()
}

fn feed(session: &mut Session, Stored(name, dtype, shape, offset): &Stored, data: &[u8]) -> melwright::Result<()> {
    let (bytes, count) = (&data[*offset..], shape.iter().product());
    match &**dtype {
        "float32" => session.set_input(name, shape, &decode(bytes, count, f32::from_le_bytes)),
        "float64" => session.set_input(name, shape, &decode(bytes, count, f64::from_le_bytes)),
        "int16" => session.set_input(name, shape, &decode(bytes, count, i16::from_le_bytes)),
        "int32" => session.set_input(name, shape, &decode(bytes, count, i32::from_le_bytes)),
        "int64" => session.set_input(name, shape, &decode(bytes, count, i64::from_le_bytes)),
        "bool" => session.set_input(name, shape, &decode(bytes, count, |[byte]| byte != 0)),
        "complex64" => {
            let parts = decode(bytes, 2 * count, f32::from_le_bytes);
            let values: Vec<_> = parts.chunks(2).map(|pair| num_complex::Complex32::new(pair[0], pair[1])).collect();
            session.set_input(name, shape, &values)
        }
        _ => session.set_input_bytes(name, &bytes[..count]),
    }
}

/// Floats are compared against their own size or the tensor's upper quartile, whichever is larger.
fn compare(got: TensorView, Stored(name, dtype, shape, offset): &Stored, data: &[u8], tolerance: f64) -> Outcome {
    if (&got.data_type().to_string(), got.shape()) != (dtype, shape) {
        Err(format!("{name} is {} {:?}, not {dtype} {shape:?}", got.data_type(), got.shape()))?;
    }
    let (got, dtype) = (got.as_bytes(), got.data_type());
    let numbers = |bytes: &[u8]| match dtype {
        DataType::F32 | DataType::Complex64 => decode(bytes, got.len() / 4, |bits| f32::from_le_bytes(bits).into()),
        DataType::F64 => decode(bytes, got.len() / 8, f64::from_le_bytes),
        _ => decode(bytes, got.len(), |[byte]| f64::from(byte)),
    };
    let (got, wanted) = (numbers(got), numbers(&data[*offset..]));
    let mut sizes: Vec<_> = wanted.iter().map(|value| value.abs()).filter(|size| size.is_finite()).collect();
    sizes.sort_by(f64::total_cmp);
    let usual = sizes.get(sizes.len() * 3 / 4).copied().unwrap_or(0.0);
    for (index, (got, wanted)) in got.iter().zip(&wanted).enumerate() {
        if !(got == wanted
            || (got.is_nan() && wanted.is_nan())
            || (got - wanted).abs() <= tolerance * wanted.abs().max(usual))
        {
            Err(format!("{name}[{index}] is {got}, not {wanted}"))?;
        }
    }
    Ok(())
}

fn check(case: &Case, model: &[u8], data: &[u8], fuse: bool) -> Outcome {
    let names = |tensors: &[Stored]| tensors.iter().map(|tensor| tensor.0.clone()).collect::<Vec<_>>();
    let options = ModelOptions::new().inputs(names(&case.runs[0].inputs)).outputs(names(&case.runs[0].outputs));
    let model = options.fuse(fuse).load_bytes(model)?;
    let fused: Vec<_> = model.front_ends().iter().map(|it| [it.frame_length, it.hop_length, it.fft_length]).collect();
    if case.front_ends.as_ref().is_some_and(|wanted| fused != if fuse { &wanted[..] } else { &[] }) {
        Err(format!("the front ends are {fused:?}"))?;
    }
    let mut session = model.session();
    // The first run of each plans, and the second follows the plan.
    for run in case.runs.iter().chain(case.runs.iter().rev()).flat_map(|run| [run, run]) {
        run.inputs.iter().try_for_each(|input| feed(&mut session, input, data))?;
        session.run()?;
        for (output, info) in run.outputs.iter().zip(model.outputs()) {
            compare(session.output(&output.0)?, output, data, case.tolerance)?;
            let fits = |sizes: &Vec<Option<usize>>| {
                sizes.len() == output.2.len()
                    && sizes.iter().zip(&output.2).all(|(size, real)| size.is_none_or(|size| size == *real))
            };
            if !(info.shape.as_ref().is_none_or(fits) && info.data_type.to_string() == output.1) {
                Err(format!("{} {:?} is described as {info}", output.1, output.2))?;
            }
        }
    }
    Ok(())
}

/// `MELWRIGHT_RECORDED` names another folder of cases, such as a larger one.
fn check_suite(name: &str, least: usize) {
    let folder = env::var_os("MELWRIGHT_RECORDED").map_or_else(|| crate::fixture(""), PathBuf::from);
    let (data, lines) = (
        fs::read(folder.join(format!("{name}.bin"))).unwrap(),
        fs::read_to_string(folder.join(format!("{name}.jsonl"))).unwrap(),
    );
    let mut failures = Vec::new();
    for line in lines.lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let model = fs::read(folder.join(&case.model)).unwrap();
        let failure = [false, true].into_iter().find_map(|fuse| Some((fuse, check(&case, &model, &data, fuse).err()?)));
        failures.extend(failure.map(|(fuse, error)| format!("{}, fuse {fuse}: {error}", case.model)));
    }
    assert!(lines.lines().count() >= least && failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn audio_models_equal_tensorflow_and_have_their_front_ends_fused() {
    check_suite("audio", 13);
}

#[test]
fn operators_equal_tensorflow() {
    check_suite("operators", 250);
}
