//! Running a loop.

use std::sync::Arc;

use super::{Frame, Loop, is_true, lend, likely};
use crate::{
    error::{Result, ensure, over_limit},
    runtime::{
        executor::sizes::{Analysis, Fact},
        graph::{DataType, Graph, Inputs, Operator, Outputs, Prepared, Role, TensorType, Variable},
    },
};

impl Operator for Loop {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let likely = likely::of_loop(self, inputs)?;
        let mut running = Running {
            body: self.body.clone(),
            empty_types: None,
            frames: [(); 2].map(|()| Frame::new(self.body.clone(), self.carried)),
            carried: (0..self.carried).map(|_| Default::default()).collect(),
            collected: (self.carried + 1..self.body.outputs.len()).map(|_| Default::default()).collect(),
        };
        Prepared::resizing(likely, move |inputs, outputs| running.run(inputs, outputs))
    }

    fn takes_any_shape(&self) -> bool {
        true
    }

    fn role(&self) -> Role {
        self.body.role()
    }

    fn subgraphs(&self) -> Vec<&Graph> {
        vec![&self.body]
    }
}

struct Running {
    body: Arc<Graph>,
    /// The types of the inputs when there were last no iterations, and what was collected then.
    empty_types: Option<[Vec<TensorType>; 2]>,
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
        for index in 0..carried {
            let (ty, bytes) = (&inputs.slot(1 + index).ty, inputs.bytes(1 + index));
            self.frames[0].set_input(index, ty, bytes, &outputs.context.budget)?;
        }
        lend(inputs, 1, &mut self.frames[0], carried..all, &outputs.context.budget)?;
        let mut go_on = is_true(&inputs.slot(0).ty, inputs.bytes(0))?;
        while go_on {
            let context = &mut *outputs.context;
            context.cancellation.check()?;
            context.iterations += 1;
            if context.iterations > context.loop_limit {
                let limit = context.loop_limit;
                return Err(over_limit!("the loop limit of {limit} iterations in one run is reached"));
            }
            self.frames[current].run(Some(inputs), context)?;
            count += 1;
            let frame = &self.frames[current];
            go_on = is_true(frame.output(0, inputs).0, frame.output(0, inputs).1)?;
            for (index, (ty, bytes)) in self.collected.iter_mut().enumerate() {
                let (new_ty, new_bytes) = frame.output(1 + carried + index, inputs);
                if count == 1 {
                    ty.assign(new_ty.dtype, &new_ty.shape);
                }
                ensure!(ty == new_ty, "a collected value changes from {ty} to {new_ty}");
                context.budget.afford(bytes.len() + new_bytes.len())?;
                bytes.extend_from_slice(new_bytes);
            }
            let reshaped = |index| frame.input(index).is_some_and(|(ty, _)| ty != frame.output(1 + index, inputs).0);
            let moves = current == 0 && (0..carried).any(reshaped);
            for (index, (value, copied)) in self.carried.iter_mut().enumerate() {
                *copied = moves || !frame.output_is_input(1 + index, index);
                if *copied {
                    let (ty, bytes) = frame.output(1 + index, inputs);
                    value.set(ty, bytes, &context.budget)?;
                }
            }
            if moves {
                current = 1;
                lend(inputs, 1, &mut self.frames[1], carried..all, &context.budget)?;
            }
            for (index, (value, _)) in self.carried.iter().enumerate().filter(|(_, (_, copied))| *copied) {
                self.frames[current].set_input(index, &value.ty, value.bytes(), &context.budget)?;
            }
        }
        for (index, (ty, bytes)) in (0..carried).filter_map(|index| self.frames[current].input(index)).enumerate() {
            outputs.set(index, ty, bytes)?;
        }
        if count == 0 && !self.collected.is_empty() {
            let given = || (0..inputs.len()).map(|index| &inputs.slot(index).ty);
            self.empty_types.take_if(|[known, _]| !known.iter().eq(given()));
            let work_out = || [given().cloned().collect(), empty_types(&self.body, carried, inputs)];
            let [_, types] = self.empty_types.get_or_insert_with(work_out);
            return types.iter().enumerate().try_for_each(|(index, ty)| outputs.set(carried + index, ty, &[]));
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

/// Stacks of none of the values that the body would give for these inputs. As in ONNX Runtime, a size that only an
/// iteration could tell is 0.
#[cold]
fn empty_types(body: &Graph, carried: usize, inputs: &Inputs) -> Vec<TensorType> {
    let arguments: Vec<_> = (1..inputs.len()).map(|index| Fact::of_type(&inputs.slot(index).ty)).collect();
    let facts = Analysis::default().follow(body, &arguments);
    let empty_stack = |fact: &Fact| {
        let sizes = fact.stated_shape().into_iter().flatten().map(|size| size.unwrap_or(0));
        TensorType { dtype: fact.dtype.unwrap_or(DataType::F32), shape: [0].into_iter().chain(sizes).collect() }
    };
    body.outputs[1 + carried..].iter().map(|id| empty_stack(&facts[id.index()])).collect()
}
