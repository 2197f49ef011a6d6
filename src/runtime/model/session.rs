//! One caller's buffers and state.

use std::{cell::OnceCell, fmt, time::Duration};

use super::{Model, TensorView};
use crate::{
    error::{Error, ErrorKind, Result, ensure, invalid},
    runtime::{
        executor::{Frame, control::is_true},
        graph::{
            Cancellation, Context, DataType, Element, Tensor, Variable, Workers, describe_shape, elements_mut, volume,
        },
    },
};

/// Runs a [`Model`]: set the inputs, call [`Session::run`], and read the outputs.
///
/// Inputs keep their values until they are set again. After the first run, further runs do not allocate while the
/// shapes stay the same.
pub struct Session {
    model: Model,
    frame: Frame,
    context: Context,
    /// Whether the variables have to get their first values before the next run.
    fresh: bool,
    /// Whether the outputs are those of the present inputs.
    done: bool,
    /// Outputs on their way back to inputs.
    staged: Vec<Variable>,
    pairs: Vec<(usize, usize)>,
    /// For each output that has grown in place, its elements without the room between them, once they are asked for.
    gathered: Vec<OnceCell<Variable>>,
    /// The variables as they were before the present run, if it can be cancelled.
    saved: Option<Vec<Variable>>,
}

/// One line of [`Session::profile`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OperatorTime {
    /// The operator's name in the model file. What is fused into it counts toward it.
    pub operator: String,
    /// How often one of its kernels ran.
    pub calls: usize,
    /// The time of all those calls.
    pub time: Duration,
}

pub(super) fn restore(context: &mut Context, first: &[Option<Tensor>]) -> Result<()> {
    context.variables.resize_with(first.len(), Variable::default);
    for (variable, first) in context.variables.iter_mut().zip(first) {
        match first {
            Some(tensor) => variable.set(&tensor.ty, tensor.bytes(), &context.budget)?,
            None => *variable = Variable::default(),
        }
    }
    Ok(())
}

impl Session {
    pub(super) fn new(model: Model) -> Self {
        let mut frame = Frame::new(model.0.graph.clone(), 0);
        frame.reports = true;
        let gathered = model.outputs().iter().map(|_| OnceCell::new()).collect();
        let mut context = Context::new(model.0.options.memory_limit, model.0.options.loop_limit);
        context.workers = Workers::new(model.0.options.threads);
        Self {
            model,
            frame,
            context,
            fresh: true,
            done: false,
            staged: Vec::new(),
            pairs: Vec::new(),
            gathered,
            saved: None,
        }
    }

    /// The model that this runs.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Copies values, in row-major order, to an input.
    pub fn set_input<T: Element>(&mut self, name: &str, shape: &[usize], values: &[T]) -> Result<()> {
        let (index, needed) = (self.model.input_index(name)?, volume(shape));
        ensure!(needed == values.len(), "the shape {shape:?} for `{name}` has {needed} values, not {}", values.len());
        self.input_bytes(index, T::DATA_TYPE, shape).map(|to| to.copy_from_slice(bytemuck::cast_slice(values)))
    }

    /// Copies bytes, such as a WAV file, to a string input.
    pub fn set_input_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let index = self.model.input_index(name)?;
        self.input_bytes(index, DataType::String, &[bytes.len()]).map(|to| to.copy_from_slice(bytes))
    }

    /// Computes the outputs. Every input that they need must have been set.
    pub fn run(&mut self) -> Result<()> {
        let model = &*self.model.0;
        let mut branch = None;
        if let Some(branches) = &model.branches
            && let Some((ty, bytes)) = self.frame.input(branches.chosen_by)
        {
            let chosen = branch.insert(&branches.sides[usize::from(!is_true(ty, bytes)?)]);
            self.frame.switch_to(&chosen.graph);
        }
        for (index, (input, rules)) in model.inputs.iter().zip(&model.rules).enumerate() {
            let is_needed = branch.map_or(rules.needed, |branch| branch.needs[index]);
            ensure!(!is_needed || self.frame.input(index).is_some(), "this input is not set: {input}");
        }
        if self.fresh {
            restore(&mut self.context, &model.variables)?;
        }
        (self.fresh, self.done, self.context.iterations) = (false, false, 0);
        self.context.cancellation.check()?;
        self.save_variables()?;
        self.gathered.fill_with(OnceCell::new);
        match self.frame.run(None, &mut self.context) {
            Ok(()) => self.done = true,
            Err(error) if error.kind() == ErrorKind::Cancelled => {
                self.saved.iter_mut().for_each(|saved| std::mem::swap(saved, &mut self.context.variables));
                return Err(Cancellation::error());
            }
            Err(error) => return Err(self.with_odd_shapes(error)),
        }
        self.context.progress.iter_mut().for_each(|report| report(1.0));
        Ok(())
    }

    /// Lets another thread stop this session's runs. A cancelled run leaves the inputs and the state as it found them.
    pub fn set_cancellation(&mut self, cancellation: Cancellation) {
        self.context.cancellation = cancellation;
        self.saved.get_or_insert_default();
    }

    /// Has `report` called during each run, on the caller's thread, with the share of the model's nodes that are done.
    /// It rises from 0, and is 1 when a run has succeeded.
    pub fn on_progress(&mut self, report: impl FnMut(f64) + Send + 'static) {
        self.context.progress = Some(Box::new(report));
    }

    /// Makes outputs of the last run the inputs of the next, each pair as `(output, input)`, all at once. Read the other
    /// outputs first: this ends their validity.
    ///
    /// A cache of attention's keys or values, which each run extends, then grows where it lies and is not copied.
    pub fn carry(&mut self, pairs: &[(&str, &str)]) -> Result<()> {
        let mut indices = std::mem::take(&mut self.pairs);
        indices.clear();
        for (output, input) in pairs {
            let pair = (self.model.output_index(output)?, self.model.input_index(input)?);
            ensure!(indices.iter().all(|earlier| earlier.1 != pair.1), "the input `{input}` is named twice");
            indices.push(pair);
        }
        let outcome = self.feed_back(&indices);
        self.pairs = indices;
        outcome
    }

    fn save_variables(&mut self) -> Result<()> {
        let Some(saved) = &mut self.saved else { return Ok(()) };
        saved.resize_with(self.context.variables.len(), Variable::default);
        for (copy, variable) in saved.iter_mut().zip(&self.context.variables) {
            match variable.is_set() {
                true => copy.set(&variable.ty, variable.bytes(), &self.context.budget)?,
                false => *copy = Variable::default(),
            }
        }
        Ok(())
    }

    /// An output of the last run. Setting an input ends its validity.
    pub fn output(&self, name: &str) -> Result<TensorView<'_>> {
        self.output_at(self.model.output_index(name)?)
    }

    /// Returns the state that a model keeps in variables to what it was at load.
    pub fn reset(&mut self) {
        self.fresh = true;
    }

    /// Runs once, and gives the time of each operator, the slowest first. The clock adds a little to every call.
    pub fn profile(&mut self) -> Result<Vec<OperatorTime>> {
        self.context.profile = Some(Default::default());
        let (outcome, profile) = (self.run(), self.context.profile.take());
        let line =
            |(name, (time, calls)): (std::sync::Arc<str>, _)| OperatorTime { operator: name.to_string(), calls, time };
        let mut times = Vec::<OperatorTime>::new();
        for line in profile.into_iter().flatten().map(line) {
            times.insert(times.partition_point(|slower| slower.time > line.time), line);
        }
        outcome.map(|()| times)
    }

    /// Gives an input its shape, and hands out its values to be filled. They are kept if the shape stays the same.
    pub(crate) fn input_mut<T: Element + bytemuck::Pod>(&mut self, index: usize, shape: &[usize]) -> Result<&mut [T]> {
        self.input_bytes(index, T::DATA_TYPE, shape).map(elements_mut)
    }

    /// As [`Session::input_mut`], for any type.
    pub(crate) fn input_bytes(&mut self, index: usize, dtype: DataType, shape: &[usize]) -> Result<&mut [u8]> {
        self.check_input(index, dtype, shape)?;
        self.done = false;
        self.frame.input_mut(index, dtype, shape, &self.context.budget)
    }

    fn check_input(&self, index: usize, dtype: DataType, shape: &[usize]) -> Result<()> {
        let (input, rules) = (&self.model.0.inputs[index], self.model.0.rules[index]);
        ensure!(dtype == input.data_type, "the input `{}` takes {}, not {dtype}", input.name, input.data_type);
        if let Some(wanted) = input.shape.as_deref().filter(|wanted| rules.declared && !fits(dtype, wanted, shape)) {
            return Err(invalid!(
                "the input `{}` takes the shape {}, not {shape:?}",
                input.name,
                describe_shape(wanted)
            ));
        }
        Ok(())
    }

    /// Feeds mono samples in place of a WAV file, to an input that [`Model::wav_input`] accepts.
    pub(crate) fn set_samples(&mut self, index: usize, samples: &[f32], sample_rate: u32) -> Result<()> {
        ensure!(
            self.model.wav_input(index).is_some(),
            "`{}` does not take a WAV file",
            self.model.0.inputs[index].name
        );
        self.done = false;
        let to =
            elements_mut(self.frame.input_mut(index, DataType::F32, &[samples.len() + 1], &self.context.budget)?);
        to[0] = sample_rate as f32;
        to[1..].copy_from_slice(samples);
        Ok(())
    }

    pub(crate) fn output_at(&self, index: usize) -> Result<TensorView<'_>> {
        self.check_done()?;
        let (slot, bytes) = self.frame.output_slot(index, None);
        if slot.room.is_none() {
            return Ok(TensorView::new((&slot.ty, bytes)));
        }
        if self.gathered[index].get().is_none() {
            let mut copy = Variable::default();
            slot.copy_plain(bytes, copy.resize(slot.ty.dtype, &slot.ty.shape, &self.context.budget)?);
            _ = self.gathered[index].set(copy);
        }
        Ok(TensorView::new((&slot.ty, self.gathered[index].get().map_or(&[], Variable::bytes))))
    }

    fn check_done(&self) -> Result<()> {
        ensure!(self.done, "the outputs are not computed: call `run` after setting the inputs");
        Ok(())
    }

    /// As [`Session::carry`], for each `(output, input)` pair of indices.
    pub(crate) fn feed_back(&mut self, pairs: &[(usize, usize)]) -> Result<()> {
        self.check_done()?;
        for &(output, input) in pairs {
            let ty = &self.frame.output_slot(output, None).0.ty;
            self.check_input(input, ty.dtype, &ty.shape)?;
        }
        self.done = false;
        let Self { frame, staged, context: Context { budget, .. }, .. } = self;
        staged.resize_with(pairs.len(), Variable::default);
        // An output may lie in an input, so all are read before any input changes. A cache is its own input's alone.
        for (value, &(output, input)) in staged.iter_mut().zip(pairs) {
            if frame.growing_axis(output, input).is_none() {
                let is_shared = || pairs.iter().filter(|pair| pair.0 == output).count() > 1;
                frame.take_output(output, input, &is_shared, value, budget)?;
            }
        }
        pairs.iter().try_for_each(|&(output, input)| frame.carry_grown(output, input, budget))?;
        for (value, &(output, input)) in staged.iter_mut().zip(pairs) {
            if frame.growing_axis(output, input).is_none() {
                frame.swap_input(input, value, budget);
            }
        }
        Ok(())
    }

    /// Names a tensor from the middle of the graph that was fed with another shape than the graph gives it.
    #[cold]
    fn with_odd_shapes(&self, error: Error) -> Error {
        for (index, input) in self.model.inputs().iter().enumerate() {
            if let (Some(usual), Some((ty, _))) = (&input.shape, self.frame.input(index))
                && !fits(input.data_type, usual, &ty.shape)
            {
                let (name, usual) = (&input.name, describe_shape(usual));
                return error
                    .within(format_args!("`{name}` has the shape {usual} in the model, but is fed {:?}", ty.shape));
            }
        }
        error
    }
}

fn fits(dtype: DataType, wanted: &[Option<usize>], shape: &[usize]) -> bool {
    let same = wanted.len() == shape.len()
        && wanted.iter().zip(shape).all(|(wanted, size)| wanted.is_none_or(|wanted| wanted == *size));
    same || dtype == DataType::String
}

impl fmt::Debug for Session {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Session").field("model", &self.model).finish_non_exhaustive()
    }
}
