//! Models beside what LiteRT and ONNX Runtime compute for them. `tools/formats` makes the fixtures.

use std::{collections::BTreeMap, env, fs, path::Path};

use melwright::{DataType, Element, ModelOptions, Session, TensorView};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Case {
    /// In steps for integers, and a share of the largest value for floats.
    tolerance: f64,
    front_ends: usize,
    /// In order, on one session.
    pub calls: Vec<Call>,
}

#[derive(Deserialize)]
pub struct Call {
    inputs: BTreeMap<String, Array>,
    outputs: BTreeMap<String, Array>,
}

#[derive(Deserialize)]
struct Array {
    r#type: String,
    shape: Vec<usize>,
    values: Vec<f64>,
}

type Outcome = Result<(), Box<dyn std::error::Error>>;

impl Case {
    pub fn beside(model: &Path) -> Self {
        serde_json::from_slice(&fs::read(model.with_added_extension("json")).unwrap()).unwrap()
    }

    fn check(&self, path: &Path, fuse: bool) -> Outcome {
        let Call { inputs, outputs } = &self.calls[0];
        let model = ModelOptions::new().inputs(inputs.keys()).outputs(outputs.keys()).fuse(fuse).load_file(path)?;
        if fuse && model.front_ends().len() != self.front_ends {
            Err(format!("the front ends are {:?}", model.front_ends()))?;
        }
        let mut session = model.session();
        for _ in 0..2 {
            for call in &self.calls {
                call.run(&mut session)?;
                for ((name, wanted), stated) in call.outputs.iter().zip(model.outputs()) {
                    let fits = |sizes: &Vec<Option<usize>>| {
                        let mut pairs = sizes.iter().zip(&wanted.shape);
                        sizes.len() == wanted.shape.len() && pairs.all(|(size, real)| size.is_none_or(|it| it == *real))
                    };
                    if !stated.shape.as_ref().is_none_or(fits) {
                        Err(format!("{:?} is described as {stated}", wanted.shape))?;
                    }
                    wanted
                        .compare(session.output(name)?, self.tolerance)
                        .map_err(|error| format!("{name}: {error}"))?;
                }
            }
            session.reset();
        }
        Ok(())
    }
}

impl Call {
    pub fn run(&self, session: &mut Session) -> melwright::Result<()> {
        for (name, Array { r#type, shape, values }) in &self.inputs {
            macro_rules! feed {
                ($type:ty) => {
                    session.set_input(name, shape, &values.iter().map(|&value| value as $type).collect::<Vec<_>>())
                };
            }
            match &**r#type {
                "int8" => feed!(i8),
                "uint8" => feed!(u8),
                "int16" => feed!(i16),
                "int32" => feed!(i32),
                "int64" => feed!(i64),
                "float64" => feed!(f64),
                _ => feed!(f32),
            }?;
        }
        session.run()
    }
}

fn numbers<T: Element>(view: TensorView, widen: fn(T) -> f64) -> melwright::Result<Vec<f64>> {
    Ok(view.values()?.iter().copied().map(widen).collect())
}

impl Array {
    fn compare(&self, got: TensorView, mut tolerance: f64) -> Outcome {
        if (&got.data_type().to_string(), got.shape()) != (&self.r#type, &self.shape) {
            Err(format!("{} {:?} is not {} {:?}", got.data_type(), got.shape(), self.r#type, self.shape))?;
        }
        let got = match got.data_type() {
            DataType::I8 => numbers::<i8>(got, f64::from),
            DataType::U8 => numbers::<u8>(got, f64::from),
            DataType::I16 => numbers::<i16>(got, f64::from),
            DataType::I32 => numbers::<i32>(got, f64::from),
            DataType::I64 => numbers::<i64>(got, |value| value as f64),
            DataType::Bool => numbers::<bool>(got, f64::from),
            floats => {
                tolerance *= self.values.iter().fold(0.0, |largest, value| value.abs().max(largest));
                if floats == DataType::F64 { numbers::<f64>(got, f64::from) } else { numbers::<f32>(got, f64::from) }
            }
        }?;
        let close = |(got, wanted): (&f64, &f64)| (got - wanted).abs() <= tolerance;
        match got.iter().zip(&self.values).position(|pair| !close(pair)) {
            Some(index) => Err(format!("element {index} is {}, not {}", got[index], self.values[index]).into()),
            None => Ok(()),
        }
    }
}

fn check_all(extension: &str, least: usize) {
    let (models, mut failures) = (crate::models(extension), Vec::new());
    for path in &models {
        let case = Case::beside(path);
        let failure = [false, true].into_iter().find_map(|fuse| Some((fuse, case.check(path, fuse).err()?)));
        failures.extend(failure.map(|(fuse, error)| format!("{}, fuse {fuse}: {error}", path.display())));
    }
    assert!(models.len() >= least && failures.is_empty(), "{} models\n{}", models.len(), failures.join("\n"));
}

#[test]
fn tflite_models_equal_litert_call_after_call_and_after_a_reset() {
    check_all("tflite", 32);
}

#[test]
fn onnx_models_equal_onnx_runtime() {
    check_all("onnx", 23);
}

#[test]
#[ignore = "`tools/formats/published_models.py` runs it, on a model that is not ours to keep"]
fn another_model_equals_its_recording() {
    let path = env::var("MELWRIGHT_MODEL").unwrap();
    Case::beside(path.as_ref()).check(path.as_ref(), true).unwrap();
}

#[test]
fn a_run_that_is_cancelled_halfway_leaves_the_variables_as_they_were() {
    let path = crate::fixture("variables.tflite");
    let (case, cancellation) = (Case::beside(&path), melwright::Cancellation::new());
    let mut session = ModelOptions::new().load_file(&path).unwrap().session();
    session.set_cancellation(cancellation.clone());
    for call in &case.calls {
        for share in [0.1, 0.3, 0.5, 0.7] {
            let stopping = cancellation.clone();
            session.on_progress(move |done| {
                if done > share {
                    stopping.cancel()
                }
            });
            assert_eq!(call.run(&mut session).unwrap_err().kind(), melwright::ErrorKind::Cancelled);
            cancellation.reset();
        }
        session.on_progress(|_| ());
        call.run(&mut session).unwrap();
        call.outputs.iter().for_each(|(name, it)| it.compare(session.output(name).unwrap(), case.tolerance).unwrap());
    }
}
