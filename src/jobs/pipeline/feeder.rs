//! One window of samples into the model's input, and how long a window is.

use super::{PipelineSettings, placement::Placement};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    limits,
    runtime::{DataType, Element, Model, Session},
    signal::{Layout, LayoutValue, Plan, Workspace},
};

/// Samples in a window with its context: over an hour at 16 kHz.
pub(super) const LONGEST_WINDOW: usize = 1 << 26;

#[derive(Debug)]
struct Tensor {
    /// The recipe, or a plan that only copies a waveform.
    plan: Plan,
    workspace: Workspace,
    values: Vec<f32>,
    placement: Placement,
    layout: Layout,
    data_type: DataType,
}

#[derive(Debug)]
pub(super) struct Feeder {
    input: usize,
    pub sample_rate: u32,
    /// `None` for a WAV string.
    tensor: Option<Tensor>,
}

impl Feeder {
    /// Writes the rate, axis order, window and hop that it infers into `settings`.
    pub fn infer(model: &Model, input: usize, source_rate: u32, settings: &mut PipelineSettings) -> Result<Self> {
        let (info, wav) = (&model.inputs()[input], model.wav_input(input));
        let sample_rate = infer_rate(model, settings, wav.is_some().then_some(source_rate))?;
        let has_state = !settings.state.is_empty() || model.has_variables();
        if let Some(wav) = wav {
            ensure!(settings.recipe.is_none(), "`{}` takes a WAV file, so the model needs no recipe", info.name);
            ensure!(settings.axis_order.is_none(), "axis_order goes with a recipe");
            infer_window(settings, wav.desired_samples)?;
            if let Some((span, taken)) = span(settings).zip(wav.desired_samples) {
                ensure!(span <= taken, "the model reads only the first {taken} samples, but a window has {span}");
            }
            infer_hop(settings, has_state, 1.0, None)?;
            return Ok(Self { input, sample_rate, tensor: None });
        }

        let plan = Plan::new(settings.recipe.as_ref().map_or(&[], |recipe| &recipe.lowered().stages))?;
        let placement = Placement::new(info, plan.output(), settings.axis_order)?;
        let needed = placement.frames.map(|frames| {
            let shortest = plan
                .rows_for(frames)
                .ok_or_else(|| invalid!("the recipe never gives the {frames} frames of {info}"))?;
            // A recipe that pads gives all its frames for any clip; then a window is what they cover.
            let pads = frames > 1 && plan.rows_for(1) == Some(shortest);
            Ok::<_, crate::error::Error>(if pads { (frames as f64 * plan.pace()).round() as usize } else { shortest })
        });
        infer_window(settings, needed.transpose()?)?;
        if let Some(span) = span(settings) {
            let given = plan.frames(span).map_err(|error| error.within("window"))?;
            let unit = if plan.bins() == 1 { "samples" } else { "frames" };
            ensure!(given > 0, "a window of {span} samples is too short for a frame");
            ensure!(
                placement.frames.is_none_or(|frames| frames == given),
                "a window gives {given} {unit}, but the input is {info}"
            );
        }
        let frames = span(settings).and_then(|span| plan.frames(span).ok());
        infer_hop(settings, has_state, plan.pace(), frames)?;
        if plan.bins() > 1 {
            settings.axis_order = Some(placement.order);
        }

        let layout = Layout::new(placement.order);
        let layout = match (info.data_type, info.quantization) {
            (DataType::F32, _) => layout,
            (DataType::I8 | DataType::U8 | DataType::I16, Some(given)) => {
                layout.quantized(given.scale, given.zero_point)
            }
            (DataType::I16, None) if settings.recipe.is_none() => layout.quantized(1.0 / 32768.0, 0),
            _ => return Err(unsupported!("the input {info} is not float32, int16 PCM, or quantised with a scale")),
        };
        let workspace = match span(settings).zip(settings.hop) {
            Some((span, hop)) => plan.window_workspace(span, hop),
            None => plan.workspace(),
        };
        let tensor = Tensor { plan, workspace, values: Vec::new(), placement, layout, data_type: info.data_type };
        Ok(Self { input, sample_rate, tensor: Some(tensor) })
    }

    /// `follows` says that the window starts one hop after the last one that was fed.
    pub fn feed(&mut self, window: &[f32], follows: bool, session: &mut Session) -> Result<()> {
        let Some(tensor) = &mut self.tensor else { return session.set_samples(self.input, window, self.sample_rate) };
        let frames = tensor.plan.frames(window.len())?;
        limits::resize(&mut tensor.values, frames.saturating_mul(tensor.plan.output().width()))?;
        tensor.plan.run_window(window, follows, &mut tensor.values, &mut tensor.workspace)?;
        match tensor.data_type {
            DataType::I8 => tensor.write::<i8>(self.input, frames, session),
            DataType::U8 => tensor.write::<u8>(self.input, frames, session),
            DataType::I16 => tensor.write::<i16>(self.input, frames, session),
            _ => tensor.write::<f32>(self.input, frames, session),
        }
    }

    /// What the model gets of so many samples: as many, or their frames. It is never 0.
    pub fn length_of(&self, samples: usize) -> usize {
        self.tensor.as_ref().map_or(Ok(samples), |tensor| tensor.plan.frames(samples)).unwrap_or(0).max(1)
    }

    /// Whether the last window's features hold a NaN.
    pub fn fed_nan(&self) -> bool {
        self.tensor.as_ref().is_some_and(|tensor| tensor.values.iter().any(|value| value.is_nan()))
    }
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

/// A window with its context.
pub(super) fn span(settings: &PipelineSettings) -> Option<usize> {
    settings.window.map(|window| window.saturating_add(settings.context))
}

/// A model that decodes a WAV is told the rate, so it can take the source's.
fn infer_rate(model: &Model, settings: &mut PipelineSettings, wav_rate: Option<u32>) -> Result<u32> {
    let of_recipe = settings.recipe.as_ref().map(crate::signal::Recipe::sample_rate);
    if let Some((given, of_recipe)) = settings.sample_rate.zip(of_recipe) {
        ensure!(given == of_recipe, "sample_rate is {given}, but the recipe's is {of_recipe}");
    }
    settings.sample_rate = settings.sample_rate.or(of_recipe).or(model.sample_rate());
    let rate = settings.sample_rate.or(wav_rate);
    let rate =
        rate.ok_or_else(|| invalid!("the model does not state the rate that it was trained on; set sample_rate"))?;
    ensure!(rate > 0, "sample_rate must be at least 1");
    limits::check("sample_rate", rate as usize, limits::SAMPLE_RATE).map(|()| rate)
}

/// `needed` is what the model takes, context included.
fn infer_window(settings: &mut PipelineSettings, needed: Option<usize>) -> Result<()> {
    let context = settings.context;
    if let (None, Some(needed)) = (settings.window, needed) {
        ensure!(context < needed, "the model takes {needed} samples, which leaves none after a context of {context}");
        settings.window = Some(needed - context);
    }
    ensure!(settings.window != Some(0), "window must be at least 1 sample");
    let whole = settings.window.is_none();
    ensure!(
        !whole || (settings.hop.is_none() && context == 0),
        "the model takes any length, so a hop or context needs a window"
    );
    ensure!(
        !whole || settings.last_window == super::LastWindow::Pad,
        "with no window, dropping the last would drop everything"
    );
    limits::check("a window with its context", span(settings).unwrap_or(0), LONGEST_WINDOW)
}

fn infer_hop(settings: &mut PipelineSettings, has_state: bool, frame_hop: f64, frames: Option<usize>) -> Result<()> {
    let Some(window) = settings.window else { return Ok(()) };
    let usual = if has_state || settings.context > 0 {
        // Each frame must be seen once, so the next window starts where the next frame does.
        frames.map_or(window, |frames| window.min((frames as f64 * frame_hop).round() as usize))
    } else {
        // Whole frame hops, so that windows share their frames.
        ((window as f64 / 2.0 / frame_hop).floor().max(1.0) * frame_hop).round() as usize
    };
    ensure!(*settings.hop.get_or_insert(usual.max(1)) > 0, "hop must be at least 1 sample");
    Ok(())
}
