//! Learning a graph's shapes by following inputs of a few sizes through it.

use crate::runtime::{
    executor::{Probe, probe},
    graph::{DataType, Graph, Place, Tensor, TensorType, ValueId},
};

/// What is known of an input before a run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declared {
    pub dtype: Option<DataType>,
    pub shape: Option<Vec<Option<usize>>>,
}

/// The sizes to try for axes of time, and for those of a batch or of channels.
const SIZES: [(usize, usize); 3] = [(16_000, 1), (20_011, 2), (41_232, 1)];

/// Ways to tell which of the open axes are time, from an axis, the rank and its place among the open ones.
const GUESSES: [fn(usize, usize, usize) -> bool; 4] = [
    |axis, rank, _| axis > 0 || rank == 1,
    |_, _, place| place == 0,
    |_, rank, place| place == 1 || rank == 1,
    |_, _, _| false,
];

pub(crate) struct Probes {
    pub all: Vec<Probe>,
    /// Whether the inputs have just one possible shape.
    pub exact: bool,
}

impl Probes {
    pub(crate) fn new(graph: &Graph, inputs: &[Declared]) -> Self {
        let run = |guess: usize, (long, short): (usize, usize)| {
            let type_of = |input: &Declared| {
                let any_rank = vec![None; [1, 2, 2, 3][guess]];
                let (sizes, mut place) = (input.shape.as_ref().unwrap_or(&any_rank), 0);
                let mut open = |axis| {
                    place += 1;
                    if GUESSES[guess](axis, sizes.len(), place - 1) { long } else { short }
                };
                let shape: Vec<_> =
                    sizes.iter().enumerate().map(|(axis, size)| size.unwrap_or_else(|| open(axis))).collect();
                TensorType::new(input.dtype?, if input.dtype == Some(DataType::String) { &[0] } else { &shape }).ok()
            };
            probe(graph, &inputs.iter().map(type_of).collect::<Vec<_>>(), long)
        };
        let is_closed = |input: &Declared| input.shape.as_ref().is_some_and(|shape| shape.iter().all(Option::is_some));
        let closed = inputs.iter().all(|input| is_closed(input) || input.dtype == Some(DataType::String));
        // The right guess is the one that gets furthest.
        let (mut guess, mut best) = (0, run(0, SIZES[0]));
        for other in 1..if closed { 0 } else { GUESSES.len() } {
            let stuck = |slot: &crate::runtime::graph::Slot| matches!(slot.place, Place::Nowhere) && slot.byte_len == 0;
            if best.failures.is_empty()
                && !best.slots.iter().any(|slot| slot.ty.dtype != DataType::String && stuck(slot))
            {
                break;
            }
            let attempt = run(other, SIZES[0]);
            if progress(&attempt) > progress(&best) {
                (guess, best) = (other, attempt);
            }
        }
        // Even with closed inputs, a file or the data can decide a length.
        let exact = closed && !best.guessed;
        let mut all = vec![best];
        all.extend(SIZES[1..].iter().filter(|_| !exact).map(|&sizes| run(guess, sizes)));
        Self { all, exact }
    }

    /// What all the probes that reach a value agree on.
    pub(crate) fn describe(&self, id: ValueId) -> Declared {
        let types: Vec<_> = self.all.iter().filter_map(|probe| probe.ty(id)).collect();
        let Some(first) = types.first() else { return Declared::default() };
        let agreed = |axis: usize| {
            let same = types.iter().all(|ty| ty.shape[axis] == first.shape[axis]);
            (same && (self.exact || types.len() > 1)).then_some(first.shape[axis])
        };
        let shape = types.iter().all(|ty| ty.rank() == first.rank()).then(|| (0..first.rank()).map(agreed).collect());
        Declared { dtype: Some(first.dtype), shape }
    }

    /// A value that is the same at every size.
    pub(crate) fn constant(&self, id: ValueId) -> Option<Tensor> {
        let mut reached = self.all.iter().filter(|probe| probe.ty(id).is_some());
        let first = reached.next()?.slots[id.index()].fixed()?;
        reached.all(|probe| probe.slots[id.index()].fixed().as_ref() == Some(&first)).then_some(first)
    }
}

fn progress(probe: &Probe) -> usize {
    probe.slots.iter().filter(|slot| matches!(slot.place, Place::Nowhere) && slot.byte_len > 0).count()
}
