//! Proves that what a trace found at one length holds at every length.
//!
//! Each tensor must have one axis that grows with the signal, and be the start of an endless tensor that is the same
//! whatever the length. That holds for the signal, and the operators accepted here keep it so. They also keep addresses
//! evenly spaced along that axis, or repeat after a period that the trace has seen twice, so the spacing that the trace
//! found goes on for ever. Only the number of frames is then left to compare.

use crate::runtime::{
    executor::sizes::{Fact, Size},
    fusion::{propose::Survey, trace::Trace, view::float_shape},
    graph::{MAX_DEPTH, Node, ValueId, volume},
    ops::{
        binary::Binary,
        conv::Conv,
        gather::Gather,
        sequence::Range,
        shape::{Flatten, Identity, Reshape, Unsqueeze},
        slice::{Frames, Slice, SliceBySize, StridedSlice},
        unary::Cast,
    },
};

pub(super) struct Streams<'a> {
    pub survey: &'a Survey<'a>,
    /// For any length of the audio.
    pub facts: &'a [Fact],
}

impl Streams<'_> {
    /// The one axis of a value that is not of a known size, with its size.
    pub(super) fn growing(&self, id: ValueId) -> Option<(usize, Size)> {
        let shape = self.facts[id.index()].shape.as_ref()?;
        let mut open = shape.iter().copied().enumerate().filter(|(_, size)| size.known().is_none());
        open.next().filter(|_| open.next().is_none())
    }

    fn is_constant(&self, id: ValueId) -> bool {
        id == ValueId::NONE || self.facts[id.index()].constant().is_some()
    }

    fn is_never_negative(&self, id: ValueId) -> bool {
        let numbers = self.facts[id.index()].constant().and_then(|tensor| tensor.ints());
        numbers.is_some_and(|numbers| numbers.iter().all(|&number| number >= 0))
    }

    /// Whether all of a node's inputs but the data, and but those at the positions `free`, are the same at every length.
    pub(super) fn has_constant_settings(&self, node: &Node, free: &[usize]) -> bool {
        let mut inputs = node.inputs.iter().enumerate().filter(|(index, _)| !free.contains(index));
        inputs.all(|(_, &id)| self.survey.probe.is_data(id) || self.is_constant(id))
    }

    /// Whether a traced node gives the start of an endless tensor if it is given such.
    pub(super) fn keeps_stream(&self, node: &Node, trace: &Trace) -> bool {
        let is_used = |id: &&ValueId| self.survey.is_read(**id);
        let keeps =
            |&output: &ValueId| self.is_evenly_spaced(output, trace) && self.gives_stream(node, output).is_some();
        node.outputs.iter().filter(is_used).all(keeps)
    }

    fn is_evenly_spaced(&self, id: ValueId, trace: &Trace) -> bool {
        let digits =
            || trace.views.get(&id)?.digits_of_axis(&float_shape(self.survey.probe.ty(id)?)?, self.growing(id)?.0);
        matches!(digits().as_deref(), Some([digit]) if digit.keeps_column() && digit.step > 0)
    }

    fn gives_stream(&self, node: &Node, output: ValueId) -> Option<()> {
        let input = self.survey.data_inputs(node).next()?;
        let holds = if node.is::<Reshape>() || node.is::<Flatten>() {
            self.regroups_stream(input, output)?
        } else if node.is::<Slice>() || node.is::<SliceBySize>() || node.is::<StridedSlice>() {
            // Where a slice ends only changes how much of the endless tensor there is.
            self.is_never_negative(node.input(1)) && self.has_constant_settings(node, &[2])
        } else if node.is::<Gather>() && !self.is_constant(node.input(1)) {
            self.is_rising(node.input(1), 0) && self.has_constant_settings(node, &[1])
        } else {
            // Anything else must leave the growing axis alone, or slide a window along it.
            let slides = node.is::<Frames>() || node.is::<Conv>();
            (slides || self.growing(input)?.1 == self.growing(output)?.1) && self.has_constant_settings(node, &[])
        };
        holds.then_some(())
    }

    /// The elements before the growing axis, along it and after it, at the traced length.
    fn around(&self, id: ValueId) -> Option<(usize, usize, usize)> {
        let (shape, axis) = (&self.survey.probe.ty(id)?.shape, self.growing(id)?.0);
        Some((volume(shape.get(..axis)?), *shape.get(axis)?, volume(&shape[axis + 1..])))
    }

    fn regroups_stream(&self, input: ValueId, output: ValueId) -> Option<bool> {
        let ((outer, _, row), (new_outer, rows, new_row)) = (self.around(input)?, self.around(output)?);
        // So many new rows end where an old one does.
        let period = (1..=rows).find(|count| (count * new_row).is_multiple_of(row))?;
        Some(outer == new_outer && rows >= 2 * period)
    }

    /// Whether indices are `a + b × n` along their growing axis, with `a` and `b` constants that are not negative.
    fn is_rising(&self, id: ValueId, depth: usize) -> bool {
        let producer = self.survey.producers[id.index()].filter(|_| depth < MAX_DEPTH);
        let Some((node, (_, count))) = producer.map(|index| &self.survey.graph.nodes[index]).zip(self.growing(id))
        else {
            return false;
        };
        let rises =
            |input: ValueId| self.growing(input).is_some_and(|it| it.1 == count) && self.is_rising(input, depth + 1);
        let [first, second, third] = [0, 1, 2].map(|index| node.input(index));
        if node.is::<Range>() {
            self.is_never_negative(first) && self.is_never_negative(third)
        } else if matches!(node.op(), Some(Binary::Add | Binary::Mul)) {
            (self.is_never_negative(second) && rises(first)) || (self.is_never_negative(first) && rises(second))
        } else if node.is::<Reshape>() || node.is::<Unsqueeze>() || node.is::<Identity>() {
            let [outer, new_outer] = [first, id].map(|it| self.around(it).map(|(outer, ..)| outer));
            outer == new_outer && rises(first)
        } else {
            node.op().is_some_and(|Cast(dtype)| dtype.is_integer() && dtype.size() >= 4) && rises(first)
        }
    }
}
