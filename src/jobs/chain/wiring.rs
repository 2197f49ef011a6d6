//! Which of a model's tensors take the audio, carry state, stay constant and are scored.

use std::{
    collections::{BTreeMap, BTreeSet},
    iter,
};

use super::{feeder::has_nan, planned::Planned, sizing::Supply};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    jobs::settings::{ChainLink, StateLink},
    runtime::{DataType, Model, Session, TensorInfo, TensorView, volume},
};

/// An input other than the audio, with the values that it starts from; none for zeros.
#[derive(Clone, Debug)]
struct Preset {
    shape: Vec<usize>,
    values: Vec<f64>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Wiring {
    pub audio: usize,
    pub scored: usize,
    /// `(output, input)`
    pub state: Vec<(usize, usize)>,
    fed_back: BTreeSet<usize>,
    /// By their inputs.
    presets: BTreeMap<usize, Preset>,
    /// The input that is told the length of the audio.
    length: Option<usize>,
}

fn could_feed(output: &TensorInfo, input: &TensorInfo) -> bool {
    let agree = |(a, b): (&Option<usize>, &Option<usize>)| a.is_none() || b.is_none() || a == b;
    let shapes = output.shape.as_ref().zip(input.shape.as_ref());
    output.data_type == input.data_type && shapes.is_some_and(|(a, b)| a.len() == b.len() && a.iter().zip(b).all(agree))
}

fn only(mut candidates: impl Iterator<Item = usize>) -> Option<usize> {
    candidates.next().filter(|_| candidates.next().is_none())
}

fn list(tensors: &[TensorInfo]) -> String {
    tensors.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
}

fn smallest_shape(input: &TensorInfo) -> Option<Vec<usize>> {
    Some(input.shape.as_ref()?.iter().map(|size| size.unwrap_or(1)).collect())
}

impl Wiring {
    /// Writes what it infers into `settings`. Of several outputs, it reads one with so many `classes`.
    pub fn infer(model: &Model, supply: &Supply, classes: Option<usize>, settings: &mut ChainLink) -> Result<Self> {
        let (inputs, outputs) = (model.inputs(), model.outputs());
        let planned = Planned::new(model, settings, *supply);
        let mut wiring = Self::default();
        for (name, values) in &settings.constants {
            wiring.add_constant(model, name, values).map_err(|error| error.within("constants"))?;
        }
        for link in &settings.state {
            wiring.add_state(model, link).map_err(|error| error.within("state"))?;
        }
        if let Some(name) = &settings.length_input {
            wiring.add_length(model, name).map_err(|error| error.within("length_input"))?;
        }

        let open: Vec<_> = (0..inputs.len()).filter(|input| !wiring.presets.contains_key(input)).collect();
        let named = wiring.clone();
        let is_unfed = |input: usize, outputs: &[TensorInfo]| !outputs.iter().any(|it| could_feed(it, &inputs[input]));
        let takes_audio = |&input: &usize| planned.with_audio_at(input, &named).is_some_and(|it| is_unfed(input, it));
        let unfed = || {
            let by_plan = only(open.iter().copied().filter(takes_audio));
            let by_stated = || only(open.iter().copied().filter(|&input| is_unfed(input, outputs)));
            by_plan
                .or_else(by_stated)
                .or_else(|| only(open.iter().copied().filter(|&input| planned.takes_frames(input))))
        };
        wiring.audio = match &settings.input {
            Some(name) => model.input_index(name).map_err(|error| error.within("input"))?,
            None => only(open.iter().copied()).or_else(unfed).ok_or_else(|| {
                invalid!("set \"input\" to the one that takes the audio; the model's inputs are {}", list(inputs))
            })?,
        };
        ensure!(
            open.contains(&wiring.audio),
            "`{}` takes the audio, so it is no state, constant or length",
            inputs[wiring.audio].name
        );
        let audio = wiring.audio;
        let for_window = || planned.with_audio_at(audio, &named).unwrap_or(outputs);
        for input in open {
            if input == wiring.audio {
                continue;
            }
            let fits = |output: &usize| !wiring.is_state(*output) && could_feed(&for_window()[*output], &inputs[input]);
            let output = only((0..outputs.len()).filter(fits)).ok_or_else(|| {
                let (input, outputs) = (&inputs[input], list(outputs));
                invalid!("nothing feeds the input {input}: name it under \"state\", \"constants\" or \"length_input\"; the outputs are {outputs}")
            })?;
            let link = StateLink::new(&outputs[output].name, &inputs[input].name);
            wiring.add_state(model, &link)?;
            settings.state.push(link);
        }

        let results = || (0..outputs.len()).filter(|output| !wiring.is_state(*output));
        let with_classes = |outputs: &[TensorInfo]| {
            results().find(|&output| outputs[output].shape.as_ref().and_then(|shape| shape.last()) == Some(&classes))
        };
        let by_labels = || with_classes(outputs).or_else(|| with_classes(for_window()));
        wiring.scored = match &settings.output {
            Some(name) => model.output_index(name).map_err(|error| error.within("output"))?,
            None => (classes.is_some() && results().count() > 1)
                .then(by_labels)
                .flatten()
                .or(results().next())
                .ok_or_else(|| invalid!("every output is state; set \"output\" to one of {}", list(outputs)))?,
        };
        settings.input = Some(inputs[wiring.audio].name.clone());
        settings.output = Some(outputs[wiring.scored].name.clone());
        Ok(wiring)
    }

    /// This wiring, with zeros for every input that it leaves open but the audio's.
    pub fn with_zeros_but_for(&self, audio: usize, model: &Model) -> Option<Self> {
        let mut wiring = self.clone();
        for (input, info) in model.inputs().iter().enumerate() {
            if input != audio && !self.presets.contains_key(&input) {
                wiring.presets.insert(input, Preset { shape: smallest_shape(info)?, values: Vec::new() });
            }
        }
        Some(wiring)
    }

    fn is_state(&self, output: usize) -> bool {
        self.fed_back.contains(&output)
    }

    fn add_preset(&mut self, model: &Model, input: usize, preset: Preset) -> Result<()> {
        ensure!(
            self.presets.insert(input, preset).is_none(),
            "the input `{}` is named twice",
            model.inputs()[input].name
        );
        Ok(())
    }

    fn add_constant(&mut self, model: &Model, name: &str, values: &[f64]) -> Result<()> {
        let input = model.input_index(name)?;
        let info = &model.inputs()[input];
        let flat = if values.len() == 1 { Vec::new() } else { vec![values.len()] };
        let shape = smallest_shape(info).filter(|shape| volume(shape) == values.len()).unwrap_or(flat);
        ensure!(!values.is_empty(), "`{name}` has no values");
        let is_whole = |value: &f64| value.fract() == 0.0;
        ensure!(info.data_type.is_float() || values.iter().all(is_whole), "the input {info} takes whole numbers");
        self.add_preset(model, input, Preset { shape, values: values.to_vec() })
    }

    fn add_length(&mut self, model: &Model, name: &str) -> Result<()> {
        let input = model.input_index(name)?;
        let info = &model.inputs()[input];
        let shape = smallest_shape(info).unwrap_or(vec![1]);
        let holds_length = matches!(info.data_type, DataType::I32 | DataType::I64) || info.data_type.is_float();
        ensure!(holds_length && volume(&shape) == 1, "the input {info} is not one int32, int64 or float");
        self.length = Some(input);
        self.add_preset(model, input, Preset { shape, values: Vec::new() })
    }

    fn add_state(&mut self, model: &Model, link: &StateLink) -> Result<()> {
        ensure!(!link.input.is_empty() && !link.output.is_empty(), "each link needs an \"output\" and an \"input\"");
        let (output, input) = (model.output_index(&link.output)?, model.input_index(&link.input)?);
        let shape = link.shape.clone().or_else(|| smallest_shape(&model.inputs()[input]));
        let shape =
            shape.ok_or_else(|| invalid!("the model does not state the shape of `{}`; set \"shape\"", link.input))?;
        self.state.push((output, input));
        self.fed_back.insert(output);
        self.add_preset(model, input, Preset { shape, values: Vec::new() })
    }

    /// Gives the state and the constants their first values.
    pub fn start(&self, model: &Model, session: &mut Session) -> Result<()> {
        session.reset();
        self.presets.iter().try_for_each(|(input, preset)| fill(model, session, *input, &preset.shape, &preset.values))
    }

    pub fn tell_length(&self, length: usize, model: &Model, session: &mut Session) -> Result<()> {
        self.length.map_or(Ok(()), |input| fill(model, session, input, &self.presets[&input].shape, &[length as f64]))
    }

    /// Whether the last run has left a NaN in what is fed back.
    pub fn state_has_nan(&self, session: &Session) -> bool {
        self.fed_back.iter().filter_map(|output| session.output_at(*output).ok()).any(holds_nan)
    }
}

fn holds_nan(tensor: TensorView) -> bool {
    match tensor.data_type() {
        DataType::F32 => tensor.values().is_ok_and(has_nan),
        DataType::F64 => tensor.values::<f64>().is_ok_and(|values| values.iter().any(|value| value.is_nan())),
        _ => false,
    }
}

/// Sets an input to these values, and then zeros.
fn fill(model: &Model, session: &mut Session, input: usize, shape: &[usize], values: &[f64]) -> Result<()> {
    let info = &model.inputs()[input];
    let zero = f64::from(info.quantization.map_or(0, |quantization| quantization.zero_point));
    let values = values.iter().copied().chain(iter::repeat(zero));
    macro_rules! fill {
        ($type:ty) => {
            session
                .input_mut::<$type>(input, shape)?
                .iter_mut()
                .zip(values)
                .for_each(|(slot, value)| *slot = value as $type)
        };
    }
    match info.data_type {
        DataType::F32 => fill!(f32),
        DataType::F64 => fill!(f64),
        DataType::I8 => fill!(i8),
        DataType::U8 => fill!(u8),
        DataType::I16 => fill!(i16),
        DataType::I32 => fill!(i32),
        DataType::I64 => fill!(i64),
        DataType::Bool => {
            let flags = session.input_bytes(input, DataType::Bool, shape)?;
            flags.iter_mut().zip(values).for_each(|(slot, value)| *slot = u8::from(value != 0.0));
        }
        _ => return Err(unsupported!("the input {info} cannot be state or a constant")),
    }
    Ok(())
}
