//! One caller's buffers and state.

use std::{fmt, time::Duration};

use super::{Model, TensorView};
use crate::{
    error::{Error, ErrorKind, Result, ensure, invalid},
    runtime::{
        executor::Frame,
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
        let frame = Frame::new(model.0.graph.clone(), 0);
        let mut context = Context::new(model.0.options.memory_limit, model.0.options.loop_limit);
        context.workers = Workers::new(model.0.options.threads);
        Self { model, frame, context, fresh: true, done: false, staged: Vec::new(), saved: None }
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
        for (index, (input, rules)) in model.inputs.iter().zip(&model.rules).enumerate() {
            ensure!(!rules.needed || self.frame.input(index).is_some(), "this input is not set: {input}");
        }
        if self.fresh {
            restore(&mut self.context, &model.variables)?;
        }
        (self.fresh, self.done, self.context.iterations) = (false, false, 0);
        self.context.cancellation.check()?;
        self.save_variables()?;
        match self.frame.run(&mut self.context) {
            Ok(()) => self.done = true,
            Err(error) if error.kind() == ErrorKind::Cancelled => {
                self.saved.iter_mut().for_each(|saved| std::mem::swap(saved, &mut self.context.variables));
                return Err(Cancellation::error());
            }
            Err(error) => return Err(self.with_odd_shapes(error)),
        }
        Ok(())
    }

    /// Lets another thread stop this session's runs. A cancelled run leaves the inputs and the state as it found them.
    pub fn set_cancellation(&mut self, cancellation: Cancellation) {
        self.context.cancellation = cancellation;
        self.saved.get_or_insert_default();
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
        let (input, rules) = (&self.model.0.inputs[index], self.model.0.rules[index]);
        ensure!(dtype == input.data_type, "the input `{}` takes {}, not {dtype}", input.name, input.data_type);
        if let Some(wanted) = input.shape.as_deref().filter(|wanted| rules.declared && !fits(dtype, wanted, shape)) {
            return Err(invalid!(
                "the input `{}` takes the shape {}, not {shape:?}",
                input.name,
                describe_shape(wanted)
            ));
        }
        self.done = false;
        self.frame.input_mut(index, dtype, shape, &self.context.budget)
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
        ensure!(self.done, "the outputs are not computed: call `run` after setting the inputs");
        Ok(TensorView::new(self.frame.output(index)))
    }

    /// Copies each `(output, input)` pair, all at once. Read the other outputs first: this ends their validity.
    pub(crate) fn feed_back(&mut self, pairs: &[(usize, usize)]) -> Result<()> {
        let mut staged = std::mem::take(&mut self.staged);
        staged.resize_with(pairs.len(), Variable::default);
        for (value, &(output, _)) in staged.iter_mut().zip(pairs) {
            let bytes = self.output_at(output)?.as_bytes();
            value.set(self.frame.output(output).0, bytes, &self.context.budget)?;
        }
        for (value, &(_, input)) in staged.iter().zip(pairs) {
            self.input_bytes(input, value.ty.dtype, &value.ty.shape)?.copy_from_slice(value.bytes());
        }
        self.staged = staged;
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
