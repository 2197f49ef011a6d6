//! One window into a model's input.

use super::{
    placement::Placement,
    sizing::{Supply, infer_hop, infer_window},
};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    jobs::settings::ChainLink,
    limits,
    runtime::{DataType, Element, Model, Session, TensorInfo},
    signal::{FeatureKind, Layout, LayoutValue, Map, Plan, Stage, Workspace},
};

#[derive(Debug)]
struct Tensor {
    /// The recipe, or a plan that only copies.
    plan: Plan,
    workspace: Workspace,
    values: Vec<f32>,
    placement: Placement,
    layout: Layout,
    data_type: DataType,
}

#[derive(Debug)]
pub(in crate::jobs) struct Feeder {
    input: usize,
    pub sample_rate: u32,
    /// `None` for a WAV string.
    tensor: Option<Tensor>,
}

impl Feeder {
    /// Writes the axis order, window and hop that it infers into `link`.
    pub(super) fn infer(model: &Model, input: usize, supply: &Supply, link: &mut ChainLink) -> Result<Self> {
        let (info, wav) = (&model.inputs()[input], model.wav_input(input));
        // A model that decodes a WAV is told the rate, so it can take the source's.
        let sample_rate = supply.sample_rate.or(wav.map(|_| supply.source_rate));
        let sample_rate = sample_rate
            .ok_or_else(|| invalid!("the model does not state the rate that it was trained on; set sample_rate"))?;
        let has_state = !link.state.is_empty() || model.has_variables();
        let mut stages = supply.stages.to_vec();
        stages.extend((link.scale != 1.0).then_some(Stage::Map(Map::Scale(link.scale))));
        stages.extend((link.offset != 0.0).then_some(Stage::Map(Map::Offset(link.offset))));
        let is_plain_audio = stages.is_empty() && link.recipe.is_none() && supply.row.kind == FeatureKind::Samples;
        if let Some(wav) = wav {
            ensure!(is_plain_audio, "`{}` takes a WAV file, so the model needs no recipe, scale or offset", info.name);
            ensure!(link.axis_order.is_none(), "axis_order goes with a recipe");
            infer_window(link, wav.desired_samples, supply)?;
            if let Some((span, taken)) = link.span().zip(wav.desired_samples) {
                ensure!(span <= taken, "the model reads only the first {taken} samples, but a window has {span}");
            }
            infer_hop(link, supply.pace, has_state, 1.0, None)?;
            return Ok(Self { input, sample_rate, tensor: None });
        }

        let plan = Plan::for_shape(supply.row, &stages)?;
        let placement = Placement::new(info, plan.output(), link.axis_order)?;
        infer_window(link, placement.frames.map(|frames| rows_for(frames, &plan, info)).transpose()?, supply)?;
        let frames = link.span().map(|span| frames_of(span, &plan, &placement, info)).transpose()?;
        infer_hop(link, supply.pace, has_state, plan.pace(), frames)?;
        if plan.bins() > 1 {
            link.axis_order = Some(placement.order);
        }

        let layout = Layout::new(placement.order);
        let layout = match (info.data_type, info.quantization) {
            (DataType::F32, _) => layout,
            (DataType::I8 | DataType::U8 | DataType::I16, Some(given)) => {
                layout.quantized(given.scale, given.zero_point)
            }
            (DataType::I16, None) if is_plain_audio => layout.quantized(1.0 / 32768.0, 0),
            _ => return Err(unsupported!("the input {info} is not float32, int16 PCM, or quantised with a scale")),
        };
        let workspace = match link.span().zip(link.hop).filter(|_| !supply.stages.is_empty()) {
            Some((span, hop)) => plan.window_workspace(span, hop),
            None => plan.workspace(),
        };
        let tensor = Tensor { plan, workspace, values: Vec::new(), placement, layout, data_type: info.data_type };
        Ok(Self { input, sample_rate, tensor: Some(tensor) })
    }

    /// The input's shape for so many rows, and the axis that they lie along.
    pub(super) fn rows_in_input(&mut self, rows: usize) -> Option<(&[usize], usize)> {
        let placement = &mut self.tensor.as_mut()?.placement;
        placement.frame_axis().map(|axis| (placement.shape_for(rows), axis))
    }

    /// `follows` says that the window starts one hop after the last one that was fed.
    pub fn feed(&mut self, window: &[f32], follows: bool, session: &mut Session) -> Result<()> {
        let Some(tensor) = &mut self.tensor else { return session.set_samples(self.input, window, self.sample_rate) };
        let frames = tensor.plan.frames(window.len() / tensor.plan.input().width())?;
        limits::resize(&mut tensor.values, frames.saturating_mul(tensor.plan.output().width()))?;
        tensor.plan.run_window(window, follows, &mut tensor.values, &mut tensor.workspace)?;
        match tensor.data_type {
            DataType::I8 => tensor.write::<i8>(self.input, frames, session),
            DataType::U8 => tensor.write::<u8>(self.input, frames, session),
            DataType::I16 => tensor.write::<i16>(self.input, frames, session),
            _ => tensor.write::<f32>(self.input, frames, session),
        }
    }

    /// The samples or frames that the model gets of so many values. It is never 0.
    pub fn length_of(&self, values: usize) -> usize {
        let frames = |tensor: &Tensor| tensor.plan.frames(values / tensor.plan.input().width());
        self.tensor.as_ref().map_or(Ok(values), frames).unwrap_or(0).max(1)
    }

    /// Whether the last window's features hold a NaN.
    pub fn fed_nan(&self) -> bool {
        self.tensor.as_ref().is_some_and(|tensor| has_nan(&tensor.values))
    }
}

/// It does not stop early, so that it runs on vectors.
pub(super) fn has_nan(values: &[f32]) -> bool {
    values.iter().fold(false, |found, value| found | value.is_nan())
}

impl Tensor {
    fn write<T: LayoutValue + Element + bytemuck::Pod>(
        &mut self,
        input: usize,
        frames: usize,
        session: &mut Session,
    ) -> Result<()> {
        let out = session.input_mut::<T>(input, self.placement.shape_for(frames))?;
        self.layout.write(&self.values, self.plan.output(), out)
    }
}

/// The window that gives the input its frames.
fn rows_for(frames: usize, plan: &Plan, input: &TensorInfo) -> Result<usize> {
    let shortest =
        plan.rows_for(frames).ok_or_else(|| invalid!("the recipe never gives the {frames} frames of {input}"))?;
    // A recipe that pads gives all its frames for any clip; then a window is what they cover.
    let pads = frames > 1 && plan.rows_for(1) == Some(shortest);
    Ok(if pads { (frames as f64 * plan.pace()).round() as usize } else { shortest })
}

/// The frames of a window, which the input must take.
fn frames_of(span: usize, plan: &Plan, placement: &Placement, input: &TensorInfo) -> Result<usize> {
    let given = plan.frames(span).map_err(|error| error.within("window"))?;
    let unit = if plan.bins() == 1 { "samples" } else { "frames" };
    ensure!(given > 0, "a window of {span} samples is too short for a frame");
    let fits = placement.frames.is_none_or(|frames| frames == given);
    ensure!(fits, "a window gives {given} {unit}, but the input is {input}; change \"window\"");
    Ok(given)
}
