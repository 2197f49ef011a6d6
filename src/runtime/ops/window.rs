//! The sliding windows of convolutions and pooling, over `[batch, spatial…, channels]`.

use super::{
    copy::{for_each_index, strides},
    pad::{PadMode, Padder},
};
use crate::{
    error::{Result, ensure},
    runtime::graph::{Inputs, Operator, Prepared, TensorType, to_size, volume},
};

/// How far the windows reach past the edges.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Padding {
    #[default]
    Valid,
    /// One output for each stride. An odd amount has its larger half at the end.
    Same,
    /// The same, with the larger half at the start.
    SameLower,
    /// Before and after, for each spatial axis.
    Explicit(Vec<(i64, i64)>),
}

/// How windows slide. An empty list stands for all ones.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Sliding {
    pub strides: Vec<usize>,
    pub dilations: Vec<usize>,
    pub padding: Padding,
    /// Whether a last window that hangs over the padding counts too.
    pub ceil: bool,
}

/// The windows along one spatial axis.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub input: usize,
    pub output: usize,
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    /// The padding that was asked for.
    pub before: i64,
    pub after: i64,
}

impl Span {
    /// From the first input of a window to past its last.
    pub(crate) fn extent(&self) -> i64 {
        (self.kernel as i64 - 1) * self.dilation as i64 + 1
    }
}

impl Sliding {
    /// Each axis of an input, with its `output` still 0 and only explicit padding filled in.
    pub(crate) fn axes(&self, input: &TensorType, kernel: &[usize]) -> Result<Vec<Span>> {
        let rank = kernel.len();
        ensure!(input.rank() == rank + 2, "{input} does not have a batch, {rank} spatial axes and channels");
        let explicit = if let Padding::Explicit(amounts) = &self.padding { &amounts[..] } else { &[] };
        let fits =
            [self.strides.len(), self.dilations.len(), explicit.len()].iter().all(|&len| len == 0 || len == rank);
        ensure!(fits, "the strides, dilations and padding are not for {rank} spatial axes");
        let span = |axis: usize| {
            let [stride, dilation] = [&self.strides, &self.dilations].map(|list| list.get(axis).copied().unwrap_or(1));
            let (before, after) = explicit.get(axis).copied().unwrap_or_default();
            for size in [stride, dilation, kernel[axis]] {
                ensure!(to_size(size as i64)? > 0, "a stride, a dilation or a window's size is 0");
            }
            to_size(before.saturating_abs()).and(to_size(after.saturating_abs()))?;
            Ok(Span { input: input.shape[axis + 1], output: 0, kernel: kernel[axis], stride, dilation, before, after })
        };
        (0..rank).map(span).collect()
    }

    pub(crate) fn spans(&self, input: &TensorType, kernel: &[usize]) -> Result<Vec<Span>> {
        let mut spans = self.axes(input, kernel)?;
        for span in &mut spans {
            let (size, stride) = (span.input as i64, span.stride as i64);
            if let Padding::Same | Padding::SameLower = self.padding {
                span.output = span.input.div_ceil(span.stride);
                let total = ((span.output as i64 - 1) * stride + span.extent() - size).max(0);
                span.before = if self.padding == Padding::Same { total / 2 } else { total - total / 2 };
                span.after = total - span.before;
                continue;
            }
            let spare = size + span.before + span.after - span.extent();
            let mut count = (spare + if self.ceil { stride - 1 } else { 0 }).div_euclid(stride) + 1;
            if self.ceil && (count - 1) * stride >= size + span.before {
                count -= 1;
            }
            ensure!(count >= 0, "an input of shape {:?} is too short for windows of {kernel:?}", input.shape);
            span.output = to_size(count)?;
        }
        Ok(spans)
    }
}

/// The zeros that a convolution would read around its input, so that it can go without padding. Inputs: floats.
#[derive(Clone, PartialEq)]
pub(crate) struct PadForWindows {
    pub kernel: Vec<usize>,
    pub sliding: Sliding,
}

impl PadForWindows {
    pub(crate) fn does_nothing(&self) -> bool {
        match &self.sliding.padding {
            Padding::Explicit(amounts) => amounts.iter().all(|&amount| amount == (0, 0)),
            padding => *padding == Padding::Valid,
        }
    }

    /// Before and after, for each axis of the input.
    pub(crate) fn amounts(&self, input: &TensorType) -> Result<Vec<(i64, i64)>> {
        let spatial = self.sliding.spans(input, &self.kernel)?.into_iter().map(|span| (span.before, span.after));
        Ok([(0, 0)].into_iter().chain(spatial).chain([(0, 0)]).collect())
    }
}

impl Operator for PadForWindows {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let input = inputs.f32(0)?;
        let padder = Padder::new(input, &self.amounts(input)?, PadMode::Constant)?;
        Prepared::new(padder.output.clone(), move |inputs, outputs| {
            padder.run(inputs.bytes(0), &0f32.to_ne_bytes(), outputs.bytes(0));
            Ok(())
        })
    }
}

/// Where each window lies, in elements of the padded input.
pub(crate) struct Windows {
    pub spans: Vec<Span>,
    /// `None` where the windows stay within the input itself.
    pub padder: Option<Padder>,
    /// The first element of each window, in the order of the outputs.
    pub starts: Vec<u32>,
    /// The first channel of each position within a window, from its start.
    pub taps: Vec<u32>,
    /// `[batch, spatial…]` of the output.
    pub shape: Vec<usize>,
}

impl Windows {
    /// Lays windows over input 0.
    pub(crate) fn new(inputs: &Inputs, kernel: &[usize], sliding: &Sliding) -> Result<Self> {
        let input = inputs.ty(0)?;
        let spans = sliding.spans(input, kernel)?;
        let needed = |span: &Span| {
            let end = (span.output as i64 - 1).max(0) * span.stride as i64 + span.extent();
            (span.before, end - span.before - span.input as i64)
        };
        let amounts: Vec<_> = [(0, 0)].into_iter().chain(spans.iter().map(needed)).chain([(0, 0)]).collect();
        let pads = amounts.iter().any(|&(before, after)| before != 0 || after > 0);
        let padder = pads.then(|| Padder::new(input, &amounts, PadMode::Constant)).transpose()?;
        let steps = strides(&padder.as_ref().map_or(input, |padder| &padder.output).shape);
        let shape: Vec<_> = [input.shape[0]].into_iter().chain(spans.iter().map(|span| span.output)).collect();
        inputs.afford::<u32>(volume(&shape).saturating_add(volume(kernel)))?;
        let table = |shape: &[usize], steps: Vec<usize>| {
            let mut offsets = Vec::new();
            if !inputs.types_only || shape == kernel {
                let offset = |index: &[usize]| index.iter().zip(&steps).map(|(at, step)| at * step).sum::<usize>();
                for_each_index(shape, &mut |index| offsets.push(offset(index) as u32));
            }
            offsets
        };
        let scaled = |by: fn(&Span) -> usize| {
            spans.iter().zip(&steps[1..]).map(move |(span, &step)| by(span).saturating_mul(step as usize))
        };
        let starts = table(&shape, [steps[0] as usize].into_iter().chain(scaled(|span| span.stride)).collect());
        let taps = table(kernel, scaled(|span| span.dilation).collect());
        Ok(Self { spans, padder, starts, taps, shape })
    }

    /// The type of the output.
    pub(crate) fn output(&self, like: &TensorType, channels: usize) -> Result<TensorType> {
        like.with_shape(&[&self.shape[..], &[channels]].concat())
    }

    /// How many elements of scratch [`Windows::padded`] needs.
    pub(crate) fn scratch(&self) -> usize {
        self.padder.as_ref().map_or(0, |padder| padder.output.len())
    }

    /// The input with `outside` around it, which is what the offsets refer to.
    pub(crate) fn padded<'a, T: bytemuck::Pod>(&self, input: &'a [T], outside: T, scratch: &'a mut [T]) -> &'a [T] {
        let Some(padder) = &self.padder else { return input };
        let scratch = &mut scratch[..padder.output.len()];
        padder.run(bytemuck::cast_slice(input), bytemuck::bytes_of(&outside), bytemuck::cast_slice_mut(scratch));
        scratch
    }
}
