//! Branches and loops.

use std::sync::Arc;

use super::{Frame, probe};
use crate::{
    error::{Result, ensure, over_limit},
    runtime::graph::{
        Budget, Closure, DataType, Graph, Inputs, MAX_DEPTH, Operator, Outputs, Prepared, Role, TensorType, ValueId,
        Variable, numbers::Wide,
    },
};

/// Inputs: a condition, the inputs of the first branch, then those of the second. The first runs if it is true.
pub(crate) struct If {
    pub branches: [Arc<Graph>; 2],
}

/// Inputs: whether to start, then the body's inputs, of which the first `carried` change with each iteration.
///
/// The body gives whether to go on, the next carried values, and any values to collect. The loop gives the last
/// carried values, and each collected value stacked along a new first axis.
pub(crate) struct Loop {
    pub body: Arc<Graph>,
    pub carried: usize,
}

fn check_subgraph(graph: &Graph) -> Result<()> {
    ensure!(!graph.outputs.contains(&ValueId::NONE), "a subgraph lacks one of its outputs");
    graph.check_size()?;
    if graph.depth() >= MAX_DEPTH {
        return Err(over_limit!("loops and branches nest past the limit of {MAX_DEPTH} levels"));
    }
    Ok(())
}

/// Adds a branch on `condition`. The closures have no parameters.
pub(crate) fn if_else(graph: &mut Graph, condition: ValueId, yes: Closure, no: Closure) -> Result<Vec<ValueId>> {
    let count = yes.graph.outputs.len();
    ensure!(count == no.graph.outputs.len(), "the two branches have different numbers of outputs");
    check_subgraph(&yes.graph).and(check_subgraph(&no.graph))?;
    let inputs = [&[condition], &yes.captures[..], &no.captures].concat();
    Ok(graph.add_many(If { branches: [Arc::new(yes.graph), Arc::new(no.graph)] }, &inputs, count))
}

/// Adds a [`Loop`]. The body's parameters are the carried values.
pub(crate) fn repeat(graph: &mut Graph, start: ValueId, initial: &[ValueId], body: Closure) -> Result<Vec<ValueId>> {
    let inputs = [&[start], initial, &body.captures].concat();
    let count = body.graph.outputs.len();
    let fits = count > initial.len() && body.graph.inputs.len() + 1 == inputs.len();
    ensure!(fits, "the loop's body does not take and give its {} variables", initial.len());
    check_subgraph(&body.graph)?;
    Ok(graph.add_many(Loop { body: Arc::new(body.graph), carried: initial.len() }, &inputs, count - 1))
}

/// Adds nodes that compute some values from others: a loop's condition or body.
pub(crate) type Builder<'a> = &'a mut dyn FnMut(&mut Graph, &[ValueId]) -> Result<Vec<ValueId>>;

/// Adds `while condition(values) { values = body(values) }`.
pub(crate) fn while_loop(
    graph: &mut Graph,
    initial: &[ValueId],
    condition: Builder,
    body: Builder,
) -> Result<Vec<ValueId>> {
    let origin = graph.origin.clone();
    let start = condition(graph, initial)?;
    let (first, parameters) = (graph.nodes.len(), graph.values(initial.len()));
    let next = body(graph, &parameters)?;
    ensure!(next.len() == initial.len(), "the loop's body gives {} values for {}", next.len(), initial.len());
    let go_on = condition(graph, &next)?;
    ensure!(start.len() == 1 && go_on.len() == 1, "a loop's condition must give one value");
    let body = graph.split_off(first, &parameters, &[go_on, next].concat());
    graph.origin = origin;
    repeat(graph, start[0], initial, body)
}

fn is_true(ty: &TensorType, bytes: &[u8]) -> Result<bool> {
    ensure!(bytes.len() == ty.dtype.size(), "a condition must be one value, not {ty}");
    Ok(if ty.dtype == DataType::Bool { bytes[0] != 0 } else { f64::get(ty.dtype, bytes, 0) != 0.0 })
}

/// Sets some of a frame's inputs. Its input 0 is the node's input `first`.
fn pass(
    inputs: &Inputs,
    first: usize,
    frame: &mut Frame,
    range: std::ops::Range<usize>,
    budget: &Budget,
) -> Result<()> {
    range.into_iter().try_for_each(|index| {
        frame.set_input(index, &inputs.slot(first + index).ty, inputs.bytes(first + index), budget)
    })
}

/// The types that a subgraph gives, if all can be known without data.
fn follow(graph: &Graph, types: &[Option<TensorType>], length: usize) -> Result<Option<Vec<TensorType>>> {
    let found = probe(graph, types, length);
    match found.failures.iter().find(|(_, error)| error.kind() == crate::error::ErrorKind::Unsupported) {
        Some((node, error)) => Err(error.clone().within(&graph.nodes[*node].origin)),
        None => Ok(graph.outputs.iter().map(|&id| found.ty(id).cloned()).collect()),
    }
}

fn input_types(inputs: &Inputs) -> Result<Vec<Option<TensorType>>> {
    (0..inputs.len()).map(|index| inputs.ty(index).cloned().map(Some)).collect()
}

impl Operator for If {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let types = input_types(inputs)?;
        let counts = self.branches.each_ref().map(|branch| branch.inputs.len());
        let firsts = [1, 1 + counts[0]];
        let mut likely = None;
        if let Some(length) = inputs.probe {
            let known = inputs.fixed(0).map(|condition| is_true(&condition.ty, condition.bytes())).transpose()?;
            for side in (0..2).filter(|&side| known.is_none_or(|known| known == (side == 0))) {
                let found = follow(&self.branches[side], &types[firsts[side]..][..counts[side]], length)?;
                likely = likely.or(found);
            }
        }
        let (branches, mut frames) = (self.branches.clone(), [None, None]);
        Prepared::resizing(likely.unwrap_or_default(), move |inputs, outputs| {
            let side = usize::from(!is_true(&inputs.slot(0).ty, inputs.bytes(0))?);
            let frame = frames[side].get_or_insert_with(|| Frame::new(branches[side].clone(), counts[side]));
            pass(inputs, firsts[side], frame, 0..counts[side], &outputs.context.budget)?;
            frame.run(outputs.context)?;
            (0..outputs.tensors.len()).try_for_each(|index| {
                let (ty, bytes) = frame.output(index);
                outputs.set(index, ty, bytes)
            })
        })
    }

    fn role(&self) -> Role {
        self.branches[0].role().max(self.branches[1].role())
    }

    fn subgraphs(&self) -> Vec<&Graph> {
        self.branches.iter().map(|branch| &**branch).collect()
    }
}

impl Loop {
    /// The types of the outputs, where the carried ones settle after the first iteration.
    fn likely(&self, mut types: Vec<Option<TensorType>>, length: usize) -> Result<Option<Vec<TensorType>>> {
        for _ in 0..2 {
            let Some(mut found) = follow(&self.body, &types, length)? else { break };
            found.remove(0);
            if types.iter().zip(&found).take(self.carried).all(|(before, after)| before.as_ref() == Some(after)) {
                found[self.carried..].iter_mut().for_each(|collected| collected.shape.insert(0, length % 97));
                return Ok(Some(found));
            }
            types.iter_mut().zip(found).take(self.carried).for_each(|(before, after)| *before = Some(after));
            // Following nested loops twice at every level would take exponential time.
            if self.body.depth() > 4 {
                break;
            }
        }
        Ok(None)
    }
}

impl Operator for Loop {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let types = input_types(inputs)?.split_off(1);
        let likely = inputs.probe.map(|length| self.likely(types, length)).transpose()?.flatten();
        let mut running = Running {
            frames: [(); 2].map(|()| Frame::new(self.body.clone(), self.carried)),
            carried: (0..self.carried).map(|_| Default::default()).collect(),
            collected: (self.carried + 1..self.body.outputs.len()).map(|_| Default::default()).collect(),
        };
        Prepared::resizing(likely.unwrap_or_default(), move |inputs, outputs| running.run(inputs, outputs))
    }

    fn role(&self) -> Role {
        self.body.role()
    }

    fn subgraphs(&self) -> Vec<&Graph> {
        vec![&self.body]
    }
}

struct Running {
    /// A list gets its shape in the first iteration. The later ones then have their own frame, so both stay planned.
    frames: [Frame; 2],
    /// The carried values between two iterations, and whether each has to be copied in.
    carried: Vec<(Variable, bool)>,
    collected: Vec<(TensorType, Vec<u8>)>,
}

impl Running {
    fn run(&mut self, inputs: &Inputs, outputs: &mut Outputs) -> Result<()> {
        let (carried, all) = (self.carried.len(), inputs.len() - 1);
        let (mut current, mut count) = (0, 0);
        self.collected.iter_mut().for_each(|(_, bytes)| bytes.clear());
        pass(inputs, 1, &mut self.frames[0], 0..all, &outputs.context.budget)?;
        let mut go_on = is_true(&inputs.slot(0).ty, inputs.bytes(0))?;
        while go_on {
            let context = &mut *outputs.context;
            context.iterations += 1;
            if context.iterations > context.loop_limit {
                let limit = context.loop_limit;
                return Err(over_limit!("the loop limit of {limit} iterations in one run is reached"));
            }
            self.frames[current].run(context)?;
            count += 1;
            let frame = &self.frames[current];
            go_on = is_true(frame.output(0).0, frame.output(0).1)?;
            for (index, (ty, bytes)) in self.collected.iter_mut().enumerate() {
                let (new_ty, new_bytes) = frame.output(1 + carried + index);
                if count == 1 {
                    ty.assign(new_ty.dtype, &new_ty.shape);
                }
                ensure!(ty == new_ty, "a collected value changes from {ty} to {new_ty}");
                context.budget.afford(bytes.len() + new_bytes.len())?;
                bytes.extend_from_slice(new_bytes);
            }
            let reshaped = |index| frame.input(index).is_some_and(|(ty, _)| ty != frame.output(1 + index).0);
            let moves = current == 0 && (0..carried).any(reshaped);
            for (index, (value, copied)) in self.carried.iter_mut().enumerate() {
                *copied = moves || !frame.output_is_input(1 + index, index);
                if *copied {
                    let (ty, bytes) = frame.output(1 + index);
                    value.set(ty, bytes, &context.budget)?;
                }
            }
            if moves {
                current = 1;
                pass(inputs, 1, &mut self.frames[1], carried..all, &context.budget)?;
            }
            for (index, (value, _)) in self.carried.iter().enumerate().filter(|(_, (_, copied))| *copied) {
                self.frames[current].set_input(index, &value.ty, value.bytes(), &context.budget)?;
            }
        }
        for (index, (ty, bytes)) in (0..carried).filter_map(|index| self.frames[current].input(index)).enumerate() {
            outputs.set(index, ty, bytes)?;
        }
        for (index, (ty, bytes)) in self.collected.iter_mut().enumerate() {
            ty.shape.insert(0, count);
            let stacked = outputs.set(carried + index, ty, bytes);
            ty.shape.clear();
            stacked?;
        }
        Ok(())
    }
}
