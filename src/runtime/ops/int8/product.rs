//! What all integer layers share: packed weights, and where each window lies in the input.

use std::sync::Arc;

use super::{
    kernel::{Engine, Job, Layout, PANEL, Panel, Weights},
    scaling::{Bytes, Factors},
};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    runtime::{
        graph::{DataType, Inputs, Tensor, TensorType, volume},
        ops::{
            cache::Cache,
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

/// How the weights are cut up: each output channel has `taps` runs of `run` consecutive input values.
#[derive(Clone, Copy, PartialEq)]
struct Cut {
    outputs: usize,
    groups: usize,
    taps: usize,
    run: usize,
}

pub(super) struct Packed {
    weights: Weights,
    /// A weight less its zero point may not fit a byte. It is then the sum of this many, each with steps of its own.
    parts: usize,
    pub panels: Vec<Panel>,
    /// The sum of each channel's weights.
    pub totals: Vec<i32>,
}

impl Cut {
    fn is_depthwise(self) -> bool {
        self.groups > 1 && self.groups == self.outputs && self.run == 1
    }

    fn panels(self) -> Vec<Panel> {
        let columns = if self.is_depthwise() { self.outputs } else { self.outputs / self.groups };
        let firsts = (0..self.outputs).filter(|channel| channel % columns % PANEL == 0);
        let input = |first: usize| if self.is_depthwise() { first } else { first / columns * self.run };
        firsts
            .map(|first| Panel { first, count: (columns - first % columns).min(PANEL), input: input(first) })
            .collect()
    }

    fn pack(self, tensor: &Tensor, zeros: &[f64], layout: Layout) -> Result<Packed> {
        let (flip, depth, panels) = (flip_of(tensor.ty.dtype)?, self.taps * self.run, self.panels());
        let of = |channel: usize| {
            let zero = of_channel(zeros, channel) as i16 - i16::from(flip);
            tensor.bytes()[channel * depth..][..depth].iter().map(move |&byte| i16::from((byte ^ flip) as i8) - zero)
        };
        let totals = (0..self.outputs).map(|channel| of(channel).fold(0, |sum, w| i32::from(w).wrapping_add(sum)));
        let (low, high) = (0..self.outputs).flat_map(of).fold((0, 0), |(low, high), w| (w.min(low), w.max(high)));
        let parts = low.unsigned_abs().div_ceil(128).max(high.unsigned_abs().div_ceil(127)).max(1).into();
        let lanes = panels
            .iter()
            .enumerate()
            .flat_map(|(index, panel)| (0..panel.count).map(move |lane| (index, lane, panel.first + lane)));
        let weights = if self.is_depthwise() {
            let pairs = self.taps.div_ceil(2);
            let mut packed = vec![[0; 2 * PANEL]; panels.len() * pairs];
            for (panel, lane, channel) in lanes {
                for (tap, weight) in of(channel).enumerate() {
                    packed[panel * pairs + tap / 2][(layout.place_in_pair)(tap % 2, lane)] = weight;
                }
            }
            Weights::Depthwise(packed)
        } else {
            let (step, padded) = (layout.group * PANEL, self.run.next_multiple_of(layout.group));
            let size = self.taps * padded * PANEL;
            let mut packed = vec![0; panels.len() * parts * size];
            let mut rest = Vec::new();
            for (panel, lane, channel) in lanes {
                rest.clear();
                rest.extend(of(channel));
                let taps = packed[panel * parts * size..][..parts * size].chunks_exact_mut(padded * PANEL);
                for (index, to) in taps.enumerate() {
                    let weights = &mut rest[index % self.taps * self.run..][..self.run];
                    for k in 0..layout.group.min(self.run) {
                        let slots = to[(layout.place)(k, lane)..].iter_mut().step_by(step);
                        for (slot, weight) in slots.zip(weights[k..].iter_mut().step_by(layout.group)) {
                            *slot = (*weight).clamp(-128, 127) as i8;
                            *weight -= i16::from(*slot);
                        }
                    }
                }
            }
            Weights::Product(packed)
        };
        Ok(Packed { weights, parts, totals: totals.collect(), panels })
    }
}

/// A convolution or a dense layer, whose input 0 is `[batch, spatial…, channels]` or `[…, channels]`.
///
/// Input 1 is the weights, `[outputs, kernel…, channels of a group]`, and input 2 their zero points?.
pub(super) struct Layer {
    /// `None` for a dense layer.
    pub sliding: Option<Sliding>,
    engine: Engine,
    packed: Cache<(Tensor, Vec<f64>, Cut), Packed>,
}

/// A [`Layer`] made ready for an input's shape.
pub(super) struct Product {
    engine: Engine,
    pub packed: Arc<Packed>,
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
        // Neighbours along the last spatial axis follow each other in memory, and make one longer run.
        let joined =
            windows.spans.last().filter(|span| span.dilation == 1 && groups == 1).map_or(1, |span| span.kernel);
        let cut = Cut { outputs, groups, taps: volume(kernel) / joined, run: depth * joined };
        let (zeros, layout) = (per_channel(inputs, 2, outputs)?, self.engine.layout);
        let lowest = f64::from(flip_of(ty.dtype)?) - 128.0;
        ensure!(zeros.iter().all(|zero| (lowest..lowest + 256.0).contains(zero)), "a zero point is out of range");
        let weights = match inputs.fixed(1) {
            Some(weights) => weights,
            None => Tensor::from_bytes(ty.dtype, &ty.shape, inputs.read(1)?)?,
        };
        let packed = self.packed.get((weights, zeros, cut), |(weights, zeros, _)| {
            let columns = if cut.is_depthwise() { outputs + PANEL } else { groups.saturating_mul(PANEL) + outputs };
            inputs.afford::<[i8; 3]>(volume(&[columns, cut.taps, cut.run + layout.group]))?;
            cut.pack(weights, zeros, layout)
        })?;
        let taps = windows.taps.iter().copied().step_by(joined);
        windows.taps = match cut.is_depthwise() {
            true => taps.chain((cut.taps % 2 == 1).then_some(0)).collect(),
            false => {
                let steps = taps.flat_map(|tap| (tap..tap + cut.run as u32).step_by(layout.group));
                steps.collect::<Vec<_>>().repeat(packed.parts)
            }
        };
        let input_len = windows.padder.as_ref().map_or(input.len(), |padder| padder.output.len());
        Ok(Product { engine: self.engine, packed, windows, channels: outputs, input_len })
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
        staged: &mut [u8],
        output: &mut [u8],
    ) {
        let (Packed { weights, panels, .. }, Windows { starts, taps, .. }) = (&*self.packed, &self.windows);
        let (offsets, channels) = (taps, self.channels);
        let job = Job { input, flip, staged, starts, offsets, weights, panels, biases, narrowing, channels, output };
        self.engine.run(job);
    }
}
