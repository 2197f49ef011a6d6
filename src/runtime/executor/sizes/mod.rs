//! What is true of a graph's shapes for every input on which a run succeeds.
//!
//! A size is a number, or a formula of what only a run can tell. Where a node's inputs are known well enough, its own
//! `prepare` gives its outputs. Otherwise a rule does, and an operator without a rule gives outputs of which nothing
//! is known. Lists of sizes, as a graph computes them for a reshape, are followed too.

mod arrange;
mod control;
mod einsum;
mod formula;
mod integers;
mod layers;
mod query;
mod trend;
mod variables;

pub(crate) use formula::{Formulas, Size};
use query::{LONGEST_LIST, Query};
pub(crate) use trend::Trend;
pub(crate) use variables::Start;
use variables::Variables;

use super::{
    Declared,
    evaluate::{context_without_data, foresee},
};
use crate::runtime::graph::{
    Buffer, Context, DataType, Graph, MAX_RANK, Node, Place, Slot, Tensor, TensorType, ValueId, numbers::Wide,
};

/// Loops are followed several times over, and may nest. Past this many nodes in all, nothing more is learnt.
const MOST_VISITS: usize = 2_000_000;

/// What is proven of one value.
#[derive(Clone, Default)]
pub(crate) struct Fact {
    pub dtype: Option<DataType>,
    pub shape: Option<Vec<Size>>,
    pub elements: Elements,
}

#[derive(Clone, Default)]
pub(crate) enum Elements {
    #[default]
    Unknown,
    Constant(Tensor),
    /// A few integers, not all of them known.
    Sizes(Vec<Size>),
}

impl Fact {
    pub(crate) fn of_type(ty: &TensorType) -> Self {
        let shape = ty.shape.iter().map(|&size| Size::from(size)).collect();
        Self { dtype: Some(ty.dtype), shape: Some(shape), elements: Elements::Unknown }
    }

    fn of_constant(tensor: Tensor) -> Self {
        let known = Self::of_type(&tensor.ty);
        Self { elements: Elements::Constant(tensor), ..known }
    }

    fn of_sizes(ty: TensorType, sizes: Vec<Size>) -> Self {
        let Some(numbers) = sizes.iter().map(|size| size.known()).collect::<Option<Vec<_>>>() else {
            return Self { elements: Elements::Sizes(sizes), ..Self::of_type(&ty) };
        };
        let mut data = Buffer::zeros(ty.byte_len());
        i64::write(ty.dtype, data.bytes_mut(), 0, &numbers);
        Self::of_constant(Tensor::from_buffer(ty, data))
    }

    pub(crate) fn constant(&self) -> Option<&Tensor> {
        if let Elements::Constant(tensor) = &self.elements { Some(tensor) } else { None }
    }

    /// The elements of a few integers, as numbers or as formulas.
    pub(crate) fn sizes(&self) -> Option<Vec<Size>> {
        if let Elements::Sizes(sizes) = &self.elements {
            return Some(sizes.clone());
        }
        let numbers = self.constant().filter(|tensor| tensor.ty.len() <= LONGEST_LIST)?.ints()?;
        Some(numbers.into_iter().map(Size::Known).collect())
    }

    /// The shape as users see it, with `None` for a size that is not proven.
    pub(crate) fn stated_shape(&self) -> Option<Vec<Option<usize>>> {
        let stated = |size: &Size| usize::try_from(size.known()?).ok();
        Some(self.shape.as_ref()?.iter().map(stated).collect())
    }

    fn ty(&self) -> Option<TensorType> {
        TensorType::new(self.dtype?, &self.stated_shape()?.into_iter().collect::<Option<Vec<_>>>()?).ok()
    }

    fn slot(&self) -> Option<Slot> {
        self.constant().cloned().map(Slot::from).or_else(|| Some(Slot::new(self.ty()?, Place::Nowhere)))
    }
}

pub(crate) struct Analysis {
    pub formulas: Formulas,
    variables: Variables,
    context: Context,
    visits: usize,
}

impl Default for Analysis {
    fn default() -> Self {
        let (formulas, variables) = Default::default();
        Self { formulas, variables, context: context_without_data(), visits: 0 }
    }
}

impl Analysis {
    /// An input of this shape. Each open axis may have any size.
    pub(crate) fn input(&mut self, declared: &Declared) -> Fact {
        // Inside a graph, a string is a vector of its bytes.
        let is_string = declared.dtype == Some(DataType::String);
        let shape = if is_string { Some(&[None][..]) } else { declared.shape.as_deref() };
        let size = |size: &Option<usize>| size.map_or_else(|| self.formulas.unknown(), Size::from);
        Fact { dtype: declared.dtype, shape: shape.map(|shape| shape.iter().map(size).collect()), ..Fact::default() }
    }

    /// One fact for each value of the graph.
    pub(crate) fn follow(&mut self, graph: &Graph, inputs: &[Fact]) -> Vec<Fact> {
        let of_value = |constant: &Option<Tensor>| constant.clone().map(Fact::of_constant).unwrap_or_default();
        let mut facts: Vec<_> = graph.constants.iter().map(of_value).collect();
        graph.inputs.iter().zip(inputs).for_each(|(id, fact)| facts[id.index()] = fact.clone());
        self.visits = self.visits.saturating_add(graph.nodes.len());
        if self.visits > MOST_VISITS {
            self.variables.distrust();
            return facts;
        }
        for node in &graph.nodes {
            let outputs = self.outputs(graph, node, &facts).unwrap_or_default();
            node.outputs.iter().zip(outputs).for_each(|(id, fact)| facts[id.index()] = fact);
        }
        facts
    }

    fn outputs(&mut self, graph: &Graph, node: &Node, facts: &[Fact]) -> Option<Vec<Fact>> {
        if let Some(outputs) = self.variables.visit(node, facts).or_else(|| self.of_control(node, facts)) {
            return Some(outputs);
        }
        if let Some(outputs) = self.exactly(node, facts) {
            return Some(outputs);
        }
        let mut query = Query { graph, node, facts, formulas: &mut self.formulas };
        if let Some(outputs) = integers::follow(&mut query, &mut self.context) {
            return Some(outputs);
        }
        let shapes = arrange::shapes(&mut query).or_else(|| layers::shapes(&mut query));
        let shapes = shapes.or_else(|| Some(vec![einsum::shape(&mut query)?])).unwrap_or_default();
        let mut shapes = shapes.into_iter();
        let fact = |output| Fact {
            dtype: layers::dtype(&query, output),
            shape: shapes.next().filter(|shape| shape.len() <= MAX_RANK),
            elements: Elements::Unknown,
        };
        Some((0..node.outputs.len()).map(fact).collect())
    }

    /// Asks the operator itself, if the types of all its inputs are known and it needs no elements that are not.
    fn exactly(&mut self, node: &Node, facts: &[Fact]) -> Option<Vec<Fact>> {
        let has_sizes = |id: &ValueId| matches!(facts[id.index()].elements, Elements::Sizes(_));
        if node.inputs.iter().any(has_sizes) && integers::keeps_sizes(node) {
            return None;
        }
        let slots = with_slots(node, |_, id| facts[id.index()].slot(), &mut self.context)?;
        let fact = |slot: Slot| slot.fixed().map_or_else(|| Fact::of_type(&slot.ty), Fact::of_constant);
        Some(slots.into_iter().map(fact).collect())
    }
}

/// What a node is certain to give for inputs like these, each made from its position and its value.
fn with_slots(node: &Node, slot: impl Fn(usize, ValueId) -> Option<Slot>, context: &mut Context) -> Option<Vec<Slot>> {
    let mut arguments = Graph::default();
    let (mut slots, mut ids) = (vec![Slot::default()], Vec::new());
    for (position, &id) in node.inputs.iter().enumerate() {
        if id == ValueId::NONE {
            ids.push(id);
        } else {
            slots.push(slot(position, id)?);
            ids.push(arguments.value());
        }
    }
    let (outputs, only_likely) = foresee(node, &slots, &ids, None, context).ok()?;
    (!only_likely).then_some(outputs)
}
