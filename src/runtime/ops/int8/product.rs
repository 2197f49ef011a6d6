//! What all integer layers share: packed weights, and where each window lies in the input.

use std::{ops::Range, sync::Arc};

use super::{
    engine::Engine,
    kernel::{Job, PANEL, ROW_BLOCK, WeightZeros, Weights},
    packing::{Cut, Packed, Prepacked},
    scaling::{Bytes, Factors},
};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    runtime::{
        graph::{Context, DataType, Disjoint, Encoded, Inputs, Keeping, Tensor, TensorType, piece, volume},
        ops::{
            cache::Cache,
            weights::LARGE,
            window::{Sliding, Windows},
        },
    },
};

/// What turns bytes of this type into signed ones, by exclusive or.
pub(super) fn flip_of(dtype: DataType) -> Result<u8> {
    match dtype {
        DataType::I8 => Ok(0),
        DataType::U8 => Ok(0x80),
        _ => Err(unsupported!("it takes int8 or uint8, not {dtype}")),
    }
}

/// The value for a channel, from a list that has one for each or one for all.
pub(super) fn of_channel<T: Copy + Default>(values: &[T], channel: usize) -> T {
    values.get(channel).or(values.first()).copied().unwrap_or_default()
}

/// Reads an optional input that has a number for each of `channels`, or one for all.
pub(super) fn per_channel(inputs: &Inputs, index: usize, channels: usize) -> Result<Vec<f64>> {
    let values = if inputs.has(index) { inputs.floats(index)? } else { vec![0.0] };
    ensure!([1, channels].contains(&values.len()), "input {index} does not have one value for each channel");
    Ok(values)
}

/// A convolution or a dense layer, whose input 0 is `[batch, spatial…, channels]` or `[…, channels]`.
///
/// Input 1 is the weights, `[outputs, kernel…, channels of a group]`, and input 2 their zero points?.
pub(super) struct Layer {
    /// `None` for a dense layer.
    pub sliding: Option<Sliding>,
    engine: Engine,
    packed: Cache<(Tensor, Vec<i32>, Cut), Packed>,
}

/// A [`Layer`] made ready for an input's shape.
pub(super) struct Product {
    engine: Engine,
    pub packed: Arc<Packed>,
    /// The sum of each channel's weights, less their zero points.
    pub totals: Vec<i32>,
    zeros: Option<WeightZeros>,
    /// Its taps are where each step of the kernel reads.
    pub windows: Windows,
    pub channels: usize,
    /// The number of input values, with any padding.
    pub input_len: usize,
}

impl Layer {
    pub(super) fn new(sliding: Option<Sliding>) -> Self {
        let engines = Engine::available();
        Self::on(engines[engines.len() - 1], sliding)
    }

    pub(super) fn on(engine: Engine, sliding: Option<Sliding>) -> Self {
        Self { sliding, engine, packed: Cache::default() }
    }

    pub(super) fn prepare(&self, inputs: &Inputs) -> Result<Product> {
        let (input, ty) = (inputs.ty(0)?, inputs.ty(1)?);
        let misfit = || invalid!("an input of shape {:?} does not fit weights of shape {:?}", input.shape, ty.shape);
        let &[outputs, ref kernel @ .., depth] = &ty.shape[..] else { return Err(misfit()) };
        let groups = input.last()?.checked_div(depth).unwrap_or(0);
        if ty.len() == 0 || groups == 0 || groups * depth != input.last()? || outputs % groups != 0 {
            return Err(misfit());
        }
        let mut windows = match &self.sliding {
            Some(sliding) => Windows::new(inputs, kernel, sliding)?,
            None if groups == 1 && kernel.is_empty() => rows_of(inputs, input, depth)?,
            None => return Err(misfit()),
        };
        let cut = Cut::new(&ty.shape, groups, self.sliding.as_ref());
        let (zeros, layout, flip) = (per_channel(inputs, 2, outputs)?, self.engine.layout, flip_of(ty.dtype)?);
        let lowest = f64::from(flip) - 128.0;
        ensure!(zeros.iter().all(|zero| (lowest..lowest + 256.0).contains(zero)), "a zero point is out of range");
        if inputs.types_only {
            let packed =
                Arc::new(Packed { weights: Weights::Depthwise(Vec::new()), panels: Vec::new(), totals: Vec::new() });
            return Ok(Product {
                engine: self.engine,
                packed,
                totals: Vec::new(),
                zeros: None,
                windows,
                channels: outputs,
                input_len: 0,
            });
        }
        let weights = match inputs.fixed(1) {
            Some(weights) => weights,
            None => Tensor::from_bytes(ty.dtype, &ty.shape, inputs.read(1)?)?,
        };
        let signed_zeros: Vec<_> = zeros.iter().map(|&zero| zero as i32 - i32::from(flip)).collect();
        // Depthwise weights are words, which have room for the zero points. For the others, the kernel makes up.
        let (within, beside) = if cut.is_depthwise() { (signed_zeros, Vec::new()) } else { (Vec::new(), signed_zeros) };
        let packed = match weights.encoded::<Prepacked>().and_then(|own| own.cut_as(cut)) {
            Some(packed) => packed,
            None => self.packed.get((weights, within, cut), |(weights, zeros, _)| {
                let columns = if cut.is_depthwise() { outputs + PANEL } else { groups.saturating_mul(PANEL) + outputs };
                inputs.afford::<i16>(volume(&[columns, cut.taps, cut.run + layout.group]))?;
                cut.pack(weights, zeros, layout)
            })?,
        };
        let taps = windows.taps.iter().copied().step_by(volume(kernel) / cut.taps);
        windows.taps = match cut.is_depthwise() {
            true => taps.chain((cut.taps % 2 == 1).then_some(0)).collect(),
            false => taps.flat_map(|tap| (tap..tap + cut.run as u32).step_by(layout.group)).collect(),
        };
        let input_len = windows.padder.as_ref().map_or(input.len(), |padder| padder.output.len());
        let less_zero = |(channel, total): (usize, &i32)| {
            total.wrapping_sub(of_channel(&beside, channel).wrapping_mul((cut.taps * cut.run) as i32))
        };
        let totals = packed.totals.iter().enumerate().map(less_zero).collect();
        let mut product =
            Product { engine: self.engine, packed, totals, zeros: None, windows, channels: outputs, input_len };
        if beside.iter().any(|&zero| zero != 0) {
            let mut of_panels = Vec::<[i32; PANEL]>::new();
            product.fill(&mut of_panels, |zeros, lane, channel| zeros[lane] = of_channel(&beside, channel));
            product.zeros = Some(WeightZeros { ones: cut.ones(layout), of_panels });
        }
        Ok(product)
    }

    pub(super) fn keeping(&self, input: usize, weights: &Tensor) -> Keeping {
        const FEWEST: usize = 1 << 12;
        match weights.ty.shape[..] {
            // With one channel in a group, it may be depthwise.
            [_, .., depth]
                if input == 1 && depth > 1 && weights.ty.len() >= FEWEST && flip_of(weights.ty.dtype).is_ok() =>
            {
                Keeping::Packed(("integer panels", weights.ty.shape[0]))
            }
            _ => Keeping::Plain,
        }
    }

    /// For one group. Only the input tells whether there are more, and those are packed again.
    pub(super) fn pack(&self, weights: &Tensor) -> Result<Arc<dyn Encoded>> {
        let cut = Cut::new(&weights.ty.shape, 1, self.sliding.as_ref());
        Ok(Arc::new(Prepacked::new(weights, cut, self.engine.layout)?))
    }
}

fn rows_of(inputs: &Inputs, input: &TensorType, depth: usize) -> Result<Windows> {
    inputs.afford::<u32>(input.len() / depth)?;
    let (starts, shape) = ((0..input.len() as u32).step_by(depth).collect(), input.shape[..input.rank() - 1].to_vec());
    Ok(Windows { spans: Vec::new(), padder: None, starts, taps: vec![0], shape })
}

impl Product {
    pub(super) fn output(&self, dtype: DataType) -> Result<TensorType> {
        TensorType::new(dtype, &[&self.windows.shape[..], &[self.channels]].concat())
    }

    /// How many bytes of scratch [`Product::run`] needs: a whole number of cache lines.
    pub(super) fn scratch(&self) -> usize {
        (self.input_len + PANEL).div_ceil(32).saturating_mul(64)
    }

    /// One item for each panel, in which `set(item, lane, channel)` has been called for each of its channels.
    pub(super) fn fill<T: Default>(&self, items: &mut Vec<T>, set: impl Fn(&mut T, usize, usize)) {
        items.resize_with(self.packed.panels.len(), T::default);
        for (item, panel) in items.iter_mut().zip(&self.packed.panels) {
            (0..panel.count).for_each(|lane| set(item, lane, panel.first + lane));
        }
    }

    pub(super) fn run(
        &self,
        (input, flip): (&[u8], u8),
        biases: &[[i32; PANEL]],
        narrowing: Option<(&[Factors], Bytes)>,
        [staged, output]: [&mut [u8]; 2],
        context: &mut Context,
    ) -> Result<()> {
        /// Multiplications that are worth a task.
        const TASK: usize = 1 << 24;
        let (Packed { weights, panels, .. }, Windows { starts, taps, .. }) = (&*self.packed, &self.windows);
        self.engine.stage(weights, input, flip, staged);
        let (staged, output, zeros) = (&*staged, Disjoint::new(output), self.zeros.as_ref());
        let run = |rows: Range<usize>, own_panels: Range<usize>| {
            let (offsets, channels) = (taps, self.channels);
            let job = Job {
                staged,
                starts,
                rows,
                offsets,
                weights,
                zeros,
                panels,
                own_panels,
                biases,
                narrowing,
                channels,
                output,
            };
            // SAFETY: each call has a block of rows and panels of its own.
            unsafe { self.engine.run(job) }
        };
        let of_panel = starts.len().min(ROW_BLOCK) * taps.len() * self.engine.layout.group * PANEL;
        let is_small = starts.len().div_ceil(ROW_BLOCK).saturating_mul(of_panel).saturating_mul(panels.len()) < TASK;
        if is_small && (context.threads() == 1 || weights.bytes().len() < LARGE) {
            run(0..starts.len(), 0..panels.len());
            return Ok(());
        }
        let down = starts.len().div_ceil(ROW_BLOCK);
        let width = (2 * TASK / of_panel.max(1)).min(panels.len().div_ceil(context.threads().div_ceil(down))).max(1);
        let across = panels.len().div_ceil(width);
        context.run_tasks(down * across, 0, &|task, _| {
            run(piece(task / across, ROW_BLOCK, starts.len()), piece(task % across, width, panels.len()));
        })
    }
}
