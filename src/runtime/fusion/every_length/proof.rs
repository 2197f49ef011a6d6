//! Traces from the audio to the features, and holds each node on the way to the same at every length.

use super::{
    Features,
    source::{Source, changes_the_audio},
    streams::Streams,
};
use crate::{
    error::{Result, unsupported},
    runtime::{
        executor::sizes::{Fact, Size},
        fusion::{
            algebra::Algebra,
            layout::{Digit, Layout, count_of},
            program::ROW,
            propose::Survey,
            view::View,
        },
        graph::{Inputs, Node, ValueId},
        ops::{
            pad::{Pad, PadMode},
            window::{PadForWindows, Padding as WindowPadding},
        },
    },
    signal::{Framing, Padding, Stft},
};

pub(super) struct Prover<'a> {
    pub survey: Survey<'a>,
    /// For one clip of any length that the model takes.
    pub facts: &'a [Fact],
    /// Whether it takes more than one.
    pub varies: bool,
}

impl Prover<'_> {
    fn streams(&self) -> Streams<'_> {
        Streams { survey: &self.survey, facts: self.facts }
    }

    /// What leads from one value to another, which is the same at every length but for the number of rows.
    fn proven(&mut self, from: ValueId, to: ValueId) -> Result<(Algebra, View)> {
        let nodes = self.survey.nodes_between(from, to);
        let trace = self.survey.trace(from, nodes.iter().copied()).unwrap_or_default();
        let algebra = Algebra::new(&trace.steps);
        for node in nodes.into_iter().map(|index| &self.survey.graph.nodes[index]) {
            if !node.outputs.iter().any(|id| trace.views.get(id).is_some_and(|view| algebra.knows(&view.source))) {
                return Err(changes_the_audio(node));
            }
            let streams = self.streams();
            if !(if self.varies {
                streams.keeps_stream(node, &trace)
            } else {
                streams.has_constant_settings(node, &[])
            }) {
                return Err(unsupported!("{} is not proven to do the same at every length of the audio", node.origin));
            }
        }
        let view = trace.views.get(&to).cloned().ok_or_else(|| unsupported!("its audio is not float32"))?;
        Ok((algebra, view))
    }

    /// The factor by which a value is the whole clip, in any shape that has one long axis.
    fn gain(&mut self, source: &Source, value: ValueId) -> Result<f64> {
        let (algebra, view) = self.proven(source.samples, value)?;
        let [clip, own] = [source.samples, value].map(|id| {
            let sizes = self.facts[id.index()].shape.iter().flatten();
            sizes.copied().filter(|&size| size != Size::ONE).collect::<Vec<_>>()
        });
        let in_order = view.layout == Layout::even(count_of(&view.layout.digits), ROW);
        let sample = algebra.frame(&view.frames_and_columns().1, 1).filter(|it| it.offset == 0);
        let gain = sample.filter(|_| in_order && own == clip).map(|sample| sample.weights[0]);
        gain.ok_or_else(|| unsupported!("it changes or drops samples before the frames are cut"))
    }

    /// The number of frames of an `AudioSpectrogram`, which must take the clip as it is.
    pub(super) fn before_operators(&mut self, source: &Source, signal: ValueId, result: ValueId) -> Result<Size> {
        let is_unchanged = self.gain(source, signal)? == 1.0;
        match self.facts[result.index()].shape.as_deref() {
            Some(&[Size::ONE, frames, _]) if is_unchanged => Ok(frames),
            _ => Err(unsupported!("its AudioSpectrogram does not take the clip as it is")),
        }
    }

    /// How many values a node puts before the clip, and what they are.
    fn padding(&self, node: &Node) -> Option<(i64, Padding)> {
        let inputs = Inputs::new(&self.survey.probe.slots, &node.inputs, Default::default(), None);
        let (amounts, mode, is_proven) = if let Some(op) = node.op::<PadForWindows>() {
            let is_explicit = matches!(op.sliding.padding, WindowPadding::Explicit(_));
            (op.amounts(inputs.ty(0).ok()?).ok()?, PadMode::Constant, is_explicit || !self.varies)
        } else {
            let (streams, mode) = (self.streams(), node.op::<Pad>()?.0);
            let with_zeros = !inputs.has(2) || inputs.fixed(2)?.bytes().iter().all(|&byte| byte == 0);
            // The zeros after a clip may be any number, since the frames are counted later.
            let free: &[usize] = if mode == PadMode::Constant && self.pads_only_the_end(node) { &[1] } else { &[] };
            (Pad::amounts(&inputs).ok()?, mode, with_zeros && streams.has_constant_settings(node, free))
        };
        let long_axes = |id| Some(self.survey.probe.ty(id)?.shape.iter().filter(|&&size| size > 1).count());
        let is_vector = long_axes(node.outputs[0]) == Some(1)
            && (!self.varies || self.streams().growing(node.outputs[0]).is_some());
        let padding = match mode {
            PadMode::Constant => Padding::Zeros,
            PadMode::Reflect => Padding::Reflect,
            PadMode::Symmetric => Padding::Symmetric,
            PadMode::Edge => Padding::Edge,
            PadMode::Wrap => Padding::Wrap,
        };
        let is_plain = amounts.iter().all(|&(before, _)| before >= 0);
        (is_proven && is_vector && is_plain).then_some((amounts.iter().map(|(before, _)| before).sum(), padding))
    }

    fn pads_only_the_end(&self, node: &Node) -> bool {
        let fact = &self.facts[node.input(1).index()];
        let (Some(amounts), Some(shape)) = (fact.sizes(), &fact.shape) else { return false };
        let is_before = |at: &usize| if shape.len() == 2 { at.is_multiple_of(2) } else { *at < amounts.len() / 2 };
        (0..amounts.len()).filter(is_before).all(|at| amounts[at] == Size::ZERO)
            && self.streams().has_constant_settings(node, &[1])
    }

    /// The features, the number of frames, and whether the frames are the outer axis.
    pub(super) fn region(
        &mut self,
        source: &Source,
        signal: ValueId,
        result: ValueId,
    ) -> Result<(Features, Size, bool)> {
        let graph = self.survey.graph;
        let head = self.survey.nodes_between(source.samples, signal).into_iter().map(|index| &graph.nodes[index]);
        let adds_nothing = |node: &Node| {
            self.facts[node.input(1).index()].sizes().is_some_and(|all| all.iter().all(|&it| it == Size::ZERO))
        };
        let pad = head.into_iter().find(|node| (node.is::<Pad>() && !adds_nothing(node)) || node.is::<PadForWindows>());
        let (start, gain, (padded_by, padding)) = match pad {
            Some(node) => {
                let padding = self.padding(node).ok_or_else(|| changes_the_audio(node))?;
                (node.outputs[0], self.gain(source, node.input(0))?, padding)
            }
            None => (source.samples, 1.0, (0, Padding::Zeros)),
        };

        let (mut algebra, view) = self.proven(start, result)?;
        let (frames, columns) = view.frames_and_columns();
        let irregular =
            || unsupported!("its frames are not evenly spaced in the audio, or not one axis of its features");
        let native = algebra.native(&columns).ok_or_else(irregular)?;
        let (hop, count) = match frames.digits[..] {
            [] => (native.spectrum.window.len(), 1),
            [digit] if digit.step > 0 => ((digit.step / ROW) as usize, digit.count),
            _ => return Err(irregular()),
        };
        let is_frame = |digit: Option<&Digit>| digit.is_some_and(|digit| digit.keeps_column());
        let frames_first = count == 1 || is_frame(view.layout.digits.first());
        let bins_first = is_frame(view.layout.digits.last()) && !native.stages.is_empty();
        (frames_first || bins_first).then_some(()).ok_or_else(irregular)?;
        let count = if self.varies { self.streams().growing(result).ok_or_else(irregular)?.1 } else { count.into() };

        let window: Vec<_> = native.spectrum.window.iter().map(|&weight| (f64::from(weight) * gain) as f32).collect();
        let before = (padded_by - frames.start / ROW - native.spectrum.offset) as isize;
        let framing = Framing { before, padding, ..Framing::unpadded(window.len(), hop) };
        let stft = Stft { framing, window, fft_length: native.spectrum.fft_length };
        Ok((Features::Stages(stft, native.stages), count, frames_first))
    }
}
