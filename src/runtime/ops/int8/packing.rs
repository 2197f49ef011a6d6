//! The weights of integer layers, in the order in which their kernels read them.

use std::sync::Arc;

use super::{
    engine::Layout,
    kernel::{PANEL, Panel, Weights},
    product::{flip_of, of_channel},
};
use crate::{
    error::{Result, invalid},
    runtime::{
        graph::{Buffer, Encoded, Tensor, elements_mut, volume},
        ops::{
            weights::{Format, Matrix},
            window::Sliding,
        },
    },
};

/// How the weights are cut up: each output channel has `taps` runs of `run` consecutive input values.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Cut {
    outputs: usize,
    groups: usize,
    pub taps: usize,
    pub run: usize,
}

pub(super) struct Packed {
    pub weights: Weights,
    pub panels: Vec<Panel>,
    /// The sum of each channel's packed weights.
    pub totals: Vec<i32>,
}

impl Cut {
    /// For weights of the shape `[outputs, kernel…, channels of a group]`.
    pub(super) fn new(shape: &[usize], groups: usize, sliding: Option<&Sliding>) -> Self {
        let (kernel, depth) = (&shape[1..shape.len() - 1], shape[shape.len() - 1]);
        // Neighbours along the last spatial axis follow each other in memory, and make one longer run.
        let is_dilated = sliding.and_then(|sliding| sliding.dilations.last()).is_some_and(|&dilation| dilation != 1);
        let joined = kernel.last().copied().filter(|_| !is_dilated && groups == 1).unwrap_or(1);
        Self { outputs: shape[0], groups, taps: volume(kernel) / joined, run: depth * joined }
    }

    pub(super) fn is_depthwise(self) -> bool {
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

    /// A run, filled up to whole steps.
    fn padded(self, layout: Layout) -> usize {
        self.run.next_multiple_of(layout.group)
    }

    /// Unsigned weights become signed ones. Only depthwise ones have `zeros` taken from them.
    pub(super) fn pack(self, tensor: &Tensor, zeros: &[i32], layout: Layout) -> Result<Packed> {
        let (flip, panels) = (flip_of(tensor.ty.dtype)?, self.panels());
        let mut totals = vec![0i32; self.outputs];
        if self.is_depthwise() {
            let (pairs, plain) = (self.taps.div_ceil(2), tensor.decoded()?);
            let mut packed = vec![[0; 2 * PANEL]; panels.len() * pairs];
            for (channel, bytes) in plain.bytes().chunks_exact(self.taps).enumerate() {
                for (tap, &byte) in bytes.iter().enumerate() {
                    let weight = i16::from((byte ^ flip) as i8) - of_channel(zeros, channel) as i16;
                    packed[channel / PANEL * pairs + tap / 2][(layout.place_in_pair)(tap % 2, channel % PANEL)] =
                        weight;
                    totals[channel] = totals[channel].wrapping_add(weight.into());
                }
            }
            return Ok(Packed { weights: Weights::Depthwise(packed), panels, totals });
        }
        let matrix = match Matrix::of(tensor, self.outputs).filter(|own| matches!(own.format, Format::Bytes { .. })) {
            Some(matrix) => matrix,
            None => {
                Matrix::of(&tensor.decoded()?, self.outputs).ok_or_else(|| invalid!("the weights are no matrix"))?
            }
        };
        let padded = self.padded(layout);
        let mut packed = Buffer::try_zeros(volume(&[panels.len(), self.taps, padded, PANEL]))?;
        let mut lines = vec![[0; PANEL]; padded];
        for (index, to) in elements_mut(packed.bytes_mut()).chunks_exact_mut(padded * PANEL).enumerate() {
            let (panel, tap) = (panels[index / self.taps], index % self.taps);
            read_lines(&matrix, panel, tap * self.run, flip, &mut lines[..self.run]);
            let mut sums = [0i32; PANEL];
            for line in &lines {
                sums.iter_mut().zip(line).for_each(|(sum, &weight)| *sum = sum.wrapping_add(weight.into()));
            }
            let own_totals = totals[panel.first..][..panel.count].iter_mut();
            own_totals.zip(sums).for_each(|(total, sum)| *total = total.wrapping_add(sum));
            (layout.arrange)(&lines, to);
        }
        Ok(Packed { weights: Weights::Product(packed), panels, totals })
    }

    /// A panel whose weights are all 1, which sums a window.
    pub(super) fn ones(self, layout: Layout) -> Vec<i8> {
        let lines: Vec<_> = (0..self.padded(layout)).map(|k| [i8::from(k < self.run); PANEL]).collect();
        let mut of_tap = vec![0; lines.len() * PANEL];
        (layout.arrange)(&lines, &mut of_tap);
        of_tap.repeat(self.taps)
    }
}

/// For each input value from number `first` on, the signed weights of a panel's channels.
fn read_lines(matrix: &Matrix, panel: Panel, first: usize, flip: u8, lines: &mut [[i8; PANEL]]) {
    let (bytes, pitch) = (&matrix.bytes[..], matrix.pitch);
    if matrix.transposed && panel.count == PANEL {
        for (k, line) in (first..).zip(lines) {
            let from = &bytes[k * pitch + panel.first..][..PANEL];
            *line = std::array::from_fn(|lane| (from[lane] ^ flip) as i8);
        }
        return;
    }
    let (down, across) = if matrix.transposed { (1, pitch) } else { (pitch, 1) };
    lines.fill([0; PANEL]);
    for lane in 0..panel.count {
        let from = bytes[(panel.first + lane) * down + first * across..].iter().step_by(across);
        lines.iter_mut().zip(from).for_each(|(line, byte)| line[lane] = (byte ^ flip) as i8);
    }
}

/// A tensor that is held only as packed weights.
pub(super) struct Prepacked {
    packed: Arc<Packed>,
    cut: Cut,
    layout: Layout,
    flip: u8,
}

impl Prepacked {
    pub(super) fn new(weights: &Tensor, cut: Cut, layout: Layout) -> Result<Self> {
        Ok(Self { packed: Arc::new(cut.pack(weights, &[], layout)?), cut, layout, flip: flip_of(weights.ty.dtype)? })
    }

    pub(super) fn cut_as(&self, cut: Cut) -> Option<Arc<Packed>> {
        (cut == self.cut).then(|| self.packed.clone())
    }
}

impl Encoded for Prepacked {
    fn plain_len(&self) -> usize {
        self.cut.outputs * self.cut.taps * self.cut.run
    }

    fn stored(&self) -> &[u8] {
        self.packed.weights.bytes()
    }

    fn decode(&self, to: &mut [u8]) {
        let Self { cut: Cut { taps, run, .. }, layout, flip, .. } = *self;
        let of_tap = self.cut.padded(layout) * PANEL;
        for (index, to) in to.chunks_exact_mut(run).enumerate() {
            let (channel, tap) = (index / taps, index % taps);
            let from = &self.stored()[(channel / PANEL * taps + tap) * of_tap..];
            for (k, slot) in to.iter_mut().enumerate() {
                let within = k % layout.group;
                *slot = from[(k - within) * PANEL + (layout.place)(within, channel % PANEL)] ^ flip;
            }
        }
    }
}
