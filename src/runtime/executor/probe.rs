//! Following types through a graph, for inputs of one size.

use super::evaluate::{context_without_data, foresee, slots_of};
use crate::{
    error::Error,
    runtime::graph::{Graph, Place, Slot, TensorType, ValueId},
};

/// What is known of each value when the inputs have certain types.
pub(crate) struct Probe {
    pub slots: Vec<Slot>,
    /// The nodes that refused their inputs, by index. What follows from them stays unknown.
    pub failures: Vec<(usize, Error)>,
}

impl Probe {
    pub(crate) fn ty(&self, id: ValueId) -> Option<&TensorType> {
        let slot = &self.slots[id.index()];
        (!matches!(slot.place, Place::Unknown)).then_some(&slot.ty)
    }

    /// Whether a value is reached, and depends on the data and not on shapes alone.
    pub(crate) fn is_data(&self, id: ValueId) -> bool {
        matches!(self.slots[id.index()].place, Place::Nowhere)
    }
}

/// Computes only what depends on shapes. `length` is what a file of audio is taken to hold.
pub(crate) fn probe(graph: &Graph, types: &[Option<TensorType>], length: usize) -> Probe {
    let mut context = context_without_data();
    let mut found = Probe { slots: slots_of(graph), failures: Vec::new() };
    for (id, ty) in graph.inputs.iter().zip(types) {
        found.slots[id.index()] = ty.clone().map(|ty| Slot::new(ty, Place::Nowhere)).unwrap_or_default();
    }
    for (index, node) in graph.nodes.iter().enumerate() {
        if node.inputs.iter().any(|&id| id != ValueId::NONE && found.ty(id).is_none()) {
            continue;
        }
        match foresee(node, &found.slots, &node.inputs, Some(length), &mut context) {
            Ok((slots, _)) => node.outputs.iter().zip(slots).for_each(|(id, slot)| found.slots[id.index()] = slot),
            Err(error) => found.failures.push((index, error)),
        }
    }
    found
}
