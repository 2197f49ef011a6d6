//! Finding sizes for a model's open axes at which a probe gets through its graph.

use super::{Probe, probe};
use crate::runtime::graph::{DataType, Graph, Place, Slot, TensorType};

/// What is known of an input before a run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declared {
    pub dtype: Option<DataType>,
    pub shape: Option<Vec<Option<usize>>>,
}

/// A second of speech; then multiples of the usual hops at 16, 48 and 44.1 kHz, for graphs that take whole hops only.
const LENGTHS: [usize; 3] = [16_000, 122_880, 70_560];

/// Which of an input's open axes are taken for time. The others, a batch or channels, get a size of 1.
#[derive(Clone, Copy)]
enum TimeAxes {
    AllButBatch,
    FirstOpen,
    SecondOpen,
    None,
}

impl TimeAxes {
    const ALL: [Self; 4] = [Self::AllButBatch, Self::FirstOpen, Self::SecondOpen, Self::None];

    /// The number of axes to try for an input that does not state it.
    fn rank(self) -> usize {
        match self {
            Self::AllButBatch => 1,
            Self::FirstOpen | Self::SecondOpen => 2,
            Self::None => 3,
        }
    }

    fn include(self, axis: usize, rank: usize, open_before: usize, has_batch: bool) -> bool {
        match self {
            // A vector beside a batch, such as the clips' lengths, has one value for each of them.
            Self::AllButBatch => axis > 0 || (rank == 1 && !has_batch),
            Self::FirstOpen => open_before == 0,
            Self::SecondOpen => open_before == 1 || rank == 1,
            Self::None => false,
        }
    }

    /// The input's shape, with only its axes of time left open.
    fn narrow(self, input: &Declared, has_batch: bool) -> Vec<Option<usize>> {
        let mut shape = input.shape.clone().unwrap_or_else(|| vec![None; self.rank()]);
        let rank = shape.len();
        for (open_before, (axis, size)) in shape.iter_mut().enumerate().filter(|(_, size)| size.is_none()).enumerate() {
            *size = (!self.include(axis, rank, open_before, has_batch)).then_some(1);
        }
        shape
    }
}

/// A probe at guessed sizes. Nothing in it but element types may reach a result, a stated size or a refusal.
pub(crate) struct Guess {
    pub probe: Probe,
    pub length: usize,
    /// The inputs as they were tried, with `length` left open.
    pub inputs: Vec<Declared>,
}

impl Guess {
    /// The first guess that gets through the graph, or else the one that gets furthest.
    pub(crate) fn new(graph: &Graph, inputs: &[Declared]) -> Self {
        let is_file = |input: &Declared| input.dtype == Some(DataType::String);
        let is_closed = |input: &Declared| input.shape.as_ref().is_some_and(|shape| !shape.contains(&None));
        let any_open = inputs.iter().any(|input| !is_closed(input) && !is_file(input));
        let choices = if any_open { &TimeAxes::ALL[..] } else { &TimeAxes::ALL[..1] };
        let lengths = if any_open || inputs.iter().any(is_file) { &LENGTHS[..] } else { &LENGTHS[..1] };
        let others = lengths.iter().flat_map(|&length| choices.iter().map(move |&axes| (axes, length))).skip(1);

        let mut best = Self::attempt(graph, inputs, choices[0], lengths[0]);
        for (axes, length) in others {
            if best.gets_through() {
                break;
            }
            let attempt = Self::attempt(graph, inputs, axes, length);
            if attempt.progress() > best.progress() {
                best = attempt;
            }
        }
        best
    }

    fn attempt(graph: &Graph, inputs: &[Declared], axes: TimeAxes, length: usize) -> Self {
        let has_batch = inputs.iter().any(|input| matches!(input.shape.as_deref(), Some([None | Some(1), _, ..])));
        let narrow = |input: &Declared| Declared { dtype: input.dtype, shape: Some(axes.narrow(input, has_batch)) };
        let inputs: Vec<_> = inputs.iter().map(narrow).collect();
        let type_of = |input: &Declared| match input.dtype? {
            DataType::String => TensorType::new(DataType::String, &[0]).ok(),
            dtype => {
                let shape: Vec<_> = input.shape.iter().flatten().map(|size| size.unwrap_or(length)).collect();
                TensorType::new(dtype, &shape).ok()
            }
        };
        let types: Vec<_> = inputs.iter().map(type_of).collect();
        Self { probe: probe(graph, &types, length), length, inputs }
    }

    fn data(&self) -> impl Iterator<Item = &Slot> {
        let is_data = |slot: &&Slot| matches!(slot.place, Place::Nowhere) && slot.ty.dtype != DataType::String;
        self.probe.slots.iter().filter(is_data)
    }

    fn gets_through(&self) -> bool {
        self.probe.failures.is_empty() && self.data().all(|slot| slot.byte_len > 0)
    }

    /// How many tensors of data have elements.
    fn progress(&self) -> usize {
        self.data().filter(|slot| slot.byte_len > 0).count()
    }
}
