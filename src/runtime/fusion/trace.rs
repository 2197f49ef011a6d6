//! Follows a region's nodes for the shapes at hand, and finds where each float of each value comes from.

use std::collections::HashMap;

use super::{
    layout::{Digit, Layout, align, count_of},
    program::{Action, MOST_COLUMNS, Operand, ROW, Source, Step, Weights},
    view::{Lanes, View, float_shape, side_by_side},
};
use crate::{
    error::Result,
    runtime::{
        executor::prepare,
        graph::{
            DataType, Inputs, Node, Place, Prepared, Slot, Tensor, TensorType, ValueId, Work, resolve_axis, volume,
        },
        ops::{
            binary::Binary,
            conv::Conv,
            copy::strides,
            fourier::{Fourier, Transform},
            gather::{Gather, position},
            join::{Concat, Stack},
            matmul::MatMul,
            pad::{Pad, PadMode},
            reduce::{Reduce, Reduction},
            unary::{Cast, Unary},
            vector::Clamp,
        },
    },
};

/// What has been followed from one signal.
#[derive(Default)]
pub(super) struct Trace {
    /// Step `n` makes table `n + 1`.
    pub steps: Vec<Step>,
    pub views: HashMap<ValueId, View>,
}

impl Trace {
    pub(super) fn new(signal: ValueId, ty: &TensorType) -> Self {
        let samples = (ty.dtype == DataType::F32 && ty.len() > 0).then(|| Layout::even(ty.len(), ROW));
        let view = samples.map(|layout| (signal, View { source: Source::Table(0), layout }));
        Self { steps: Vec::new(), views: view.into_iter().collect() }
    }

    /// Gives a node's outputs their types, and a view where they can be followed. The error is the node's own.
    pub(super) fn follow(&mut self, node: &Node, slots: &mut [Slot]) -> Result<()> {
        let mut inputs = Inputs::new(slots, &node.inputs, Default::default(), None);
        inputs.types_only = true;
        let prepared = prepare(node, &inputs)?;
        let views = self.outputs(node, &inputs, &prepared).unwrap_or_default();
        self.views.extend(node.outputs.iter().copied().zip(views));
        for (id, ty) in node.outputs.iter().zip(prepared.outputs) {
            slots[id.index()] = Slot::new(ty, Place::Nowhere);
        }
        Ok(())
    }

    /// An input that has been followed, or that is the same in every run.
    fn input(&self, node: &Node, inputs: &Inputs, index: usize) -> Option<View> {
        self.views.get(&node.input(index)).cloned().or_else(|| View::of_constant(inputs.fixed(index)?))
    }

    fn outputs(&mut self, node: &Node, inputs: &Inputs, prepared: &Prepared) -> Option<Vec<View>> {
        let shapes: Vec<_> = prepared.outputs.iter().map(float_shape).collect::<Option<_>>()?;
        let first = || self.views.get(&node.input(0));
        match &prepared.work {
            Work::View(offsets) => {
                let part = |(offset, shape): (&usize, &Vec<usize>)| {
                    first()?.block(offset / size_of::<f32>(), &[volume(shape)], &[1])
                };
                offsets.iter().zip(&shapes).map(part).collect()
            }
            Work::Copy(_, blocks) => blocks.iter().map(|block| first()?.select(&Layout::of_floats(block)?)).collect(),
            _ => Some(vec![self.computed(node, inputs, prepared.outputs.first()?)?]),
        }
    }

    fn computed(&mut self, node: &Node, inputs: &Inputs, output: &TensorType) -> Option<View> {
        if let Some(&op) = node.op::<Binary>() {
            return self.binary(op, node, inputs, output);
        } else if let Some(matmul) = node.op() {
            return self.matrix_product(matmul, node, inputs, output);
        } else if node.is::<Concat>() || node.is::<Stack>() {
            return self.joined(node, inputs, output);
        }
        let (view, input) = (self.views.get(&node.input(0))?.clone(), inputs.ty(0).ok()?);
        let (shape, is_complex) = (float_shape(input)?, input.dtype == DataType::Complex64);
        if let Some(&op) = node.op::<Unary>() {
            if is_complex { self.of_complex(op, &view) } else { self.of_real(op, &view) }
        } else if node.is::<Cast>() && is_complex {
            self.of_complex(Unary::Real, &view)
        } else if node.op::<Fourier>().is_some_and(|op| op.transform == Transform::Real) {
            let length = if inputs.has(1) { inputs.size(1).ok()? } else { input.last().ok()? };
            self.step(Action::Fourier(length), vec![view.lanes(input.last().ok()?, 1)?], 2 * (length / 2 + 1))
        } else if let Some(conv) = node.op() {
            self.convolved(conv, &view, inputs, output)
        } else if let Some(Reduce { kind, .. }) = node.op().filter(|_| !is_complex) {
            self.reduced(*kind, view, inputs)
        } else if let Some(Pad(PadMode::Constant)) = node.op() {
            self.padded(view, shape, inputs)
        } else {
            node.op::<Gather>().filter(|gather| gather.batch_axes == 0 && inputs.fixed(1).is_some())?;
            let axis = if inputs.has(2) { inputs.axis(2, input.rank()).ok()? } else { 0 };
            (inputs.ty(1).ok()?.len() <= MOST_COLUMNS).then_some(())?;
            let picks = inputs.ints(1).ok()?.into_iter().map(|index| position(index, shape[axis]).ok());
            let picks: Vec<_> = picks.collect::<Option<_>>()?;
            let count = picks.len();
            self.step(Action::Pick(picks), vec![view.along_axis(&shape, axis)?], count)
        }
    }

    /// Adds a step that makes `made` floats of each lane. A digit goes from frame to frame if it takes all tables alike
    /// from row to row, and no constant anywhere. Every other digit counts lanes.
    fn step(&mut self, action: Action, operands: Vec<Lanes>, made: usize) -> Option<View> {
        let is_table = |operand: &Lanes| matches!(operand.source, Source::Table(_));
        let lead = operands.iter().position(is_table)?;
        let origin = operands[lead].start - operands[lead].start.rem_euclid(ROW);
        let before = align(operands.iter().map(|operand| operand.before.clone()).collect())?;
        let after = align(operands.iter().map(|operand| operand.after.clone()).collect())?;
        let along_at = before[lead].len();
        let outer: Vec<_> = before.into_iter().zip(after).map(|(before, after)| [before, after].concat()).collect();
        let counts_lanes = |&index: &usize| {
            let (own, steps) = (outer[lead][index], outer.iter().map(|digits| digits[index].step));
            let alike = steps.zip(&operands).all(|(step, it)| step == if is_table(it) { own.step } else { 0 });
            !(own.keeps_column() && alike)
        };
        let lane_digits: Vec<_> = (0..outer[lead].len()).filter(counts_lanes).collect();

        let (mut digits, mut columns) = (outer[lead].clone(), made);
        for &index in lane_digits.iter().rev() {
            digits[index].step = columns as i64;
            columns = columns.checked_mul(digits[index].count)?;
        }
        digits.insert(along_at, Digit { count: made, step: 1 });
        let operand = |(lanes, outer): (Lanes, &Vec<Digit>)| {
            let start = if is_table(&lanes) { lanes.start - origin } else { lanes.start };
            let along = count_of(&lanes.along);
            let layout = Layout::new(start, lane_digits.iter().map(|&index| outer[index]).chain(lanes.along));
            (count_of(&layout.digits) <= MOST_COLUMNS).then_some(Operand { source: lanes.source, layout, along })
        };
        let operands = operands.into_iter().zip(&outer).map(operand).collect::<Option<_>>()?;
        (1..=MOST_COLUMNS).contains(&columns).then_some(())?;
        self.steps.push(Step { action, operands });
        Some(View { source: Source::Table(self.steps.len()), layout: Layout::new(origin, digits) })
    }

    fn each(&mut self, action: Action, views: &[&View]) -> Option<View> {
        self.step(action, views.iter().map(|view| view.lanes(1, 1)).collect::<Option<_>>()?, 1)
    }

    fn with_number(&mut self, op: Binary, view: &View, number: f32) -> Option<View> {
        let layout = Layout::even(count_of(&view.layout.digits), 0);
        self.each(Action::Binary(op), &[view, &View { source: Source::Constant(Tensor::scalar(number)), layout }])
    }

    fn clamped(&mut self, mut view: View, Clamp { min, max }: Clamp) -> Option<View> {
        // ONNX writes "no bound" as the largest finite number.
        if min > f32::MIN {
            view = self.with_number(Binary::Max, &view, min)?;
        }
        if max < f32::MAX { self.with_number(Binary::Min, &view, max) } else { Some(view) }
    }

    fn of_real(&mut self, op: Unary, view: &View) -> Option<View> {
        match op {
            Unary::Abs => self.each(Action::Absolute, &[view]),
            Unary::Sqrt => self.each(Action::SquareRoot, &[view]),
            Unary::Ln => self.each(Action::Logarithm, &[view]),
            Unary::Square => self.each(Action::Binary(Binary::Mul), &[view, view]),
            Unary::Neg => self.with_number(Binary::Mul, view, -1.0),
            Unary::Clamp(clamp) => self.clamped(view.clone(), clamp),
            _ => None,
        }
    }

    fn of_complex(&mut self, op: Unary, view: &View) -> Option<View> {
        let count = count_of(&view.layout.digits) / 2;
        match op {
            Unary::Real => view.block(0, &[count], &[2]),
            Unary::Imag => view.block(1, &[count], &[2]),
            Unary::Neg => self.of_real(op, view),
            Unary::Conj => self.step(Action::Conjugate, vec![view.lanes(2, 1)?], 2),
            Unary::Abs => self.norm(view, 2, 1),
            _ => None,
        }
    }

    fn norm(&mut self, view: &View, along: usize, after: usize) -> Option<View> {
        let squares = self.of_real(Unary::Square, view)?;
        let sum = self.step(Action::Sum, vec![squares.lanes(along, after)?], 1)?;
        self.of_real(Unary::Sqrt, &sum)
    }

    fn reduced(&mut self, kind: Reduction, view: View, inputs: &Inputs) -> Option<View> {
        let input = inputs.ty(0).ok()?;
        let mut axes = inputs.axes(1, input.rank()).ok()?;
        axes.retain(|&axis| input.shape[axis] > 1);
        let [axis] = axes[..] else { return None };
        let (_, along, after) = input.around(axis);
        match kind {
            Reduction::Sum => self.step(Action::Sum, vec![view.lanes(along, after)?], 1),
            Reduction::Norm => self.norm(&view, along, after),
            _ => None,
        }
    }

    fn binary(&mut self, op: Binary, node: &Node, inputs: &Inputs, output: &TensorType) -> Option<View> {
        let shape = float_shape(output)?;
        if op == Binary::Pow && inputs.fixed(1).is_some_and(|exponent| exponent.ty.len() == 1) {
            // An exponent may be an integer.
            let base = self.views.get(&node.input(0)).filter(|_| output.dtype == DataType::F32)?.clone();
            return self.with_number(op, &base, inputs.float(1).ok()? as f32);
        }
        let operand = |side| {
            let own = inputs.of(side, output.dtype).ok()?;
            self.input(node, inputs, side)?.broadcast(&float_shape(own)?, &shape)
        };
        let (a, b) = (operand(0)?, operand(1)?);
        match (output.dtype, op) {
            (DataType::F32, _) | (_, Binary::Add | Binary::Sub) => self.each(Action::Binary(op), &[&a, &b]),
            (_, Binary::Mul) => self.step(Action::ComplexProduct, vec![a.lanes(2, 1)?, b.lanes(2, 1)?], 2),
            _ => None,
        }
    }

    fn matrix_product(&mut self, op: &MatMul, node: &Node, inputs: &Inputs, output: &TensorType) -> Option<View> {
        let data_side = (0..2).find(|&side| self.views.contains_key(&node.input(side)))?;
        let (data, view) = (inputs.ty(data_side).ok()?, &self.views[&node.input(data_side)]);
        let values = inputs.fixed(1 - data_side)?;
        let [ref batch @ .., _, _] = values.ty.shape[..] else { return None };
        (volume(batch) == 1).then_some(())?;
        let (axis, transposed) = match data_side {
            0 => (data.rank() - 1, op.transposed),
            _ if op.transposed => return None,
            _ => (data.rank().checked_sub(2)?, true),
        };
        let lanes = view.along_axis(&data.shape, axis)?;
        self.layer(lanes, Weights::new(values, data.shape[axis], transposed)?, op.clamp, inputs, output)
    }

    /// Only without padding, which is then a node of its own.
    fn convolved(&mut self, op: &Conv, view: &View, inputs: &Inputs, output: &TensorType) -> Option<View> {
        let (input, values) = (inputs.ty(0).ok()?, inputs.fixed(1)?);
        let &[ref kernel @ .., depth, _] = &values.ty.shape[..] else { return None };
        let spans = op.sliding.spans(input, kernel).ok()?;
        let inside = spans.iter().all(|span| {
            let end = (span.output as i64 - 1) * span.stride as i64 + span.extent();
            span.before == 0 && end <= span.input as i64
        });
        (inside && op.pool.is_none() && input.last().ok()? == depth).then_some(())?;

        let own = strides(&input.shape);
        let spatial = || spans.iter().zip(&own[1..]);
        let between_windows = spatial().map(|(span, &step)| (span.output, step.saturating_mul(span.stride as isize)));
        let within_window = spatial().map(|(span, &step)| (span.kernel, step.saturating_mul(span.dilation as isize)));
        let axes = [(input.shape[0], own[0])].into_iter().chain(between_windows).chain(within_window);
        let (shape, steps): (Vec<_>, Vec<_>) = axes.chain([(depth, 1)]).unzip();
        let taps = volume(kernel) * depth;
        let lanes = view.block(0, &shape, &steps)?.lanes(taps, 1)?;
        self.layer(lanes, Weights::new(values, taps, false)?, op.clamp, inputs, output)
    }

    /// A product, then the bias of input 2 along the last axis, then a clamp.
    fn layer(
        &mut self,
        lanes: Lanes,
        weights: Weights,
        clamp: Clamp,
        inputs: &Inputs,
        output: &TensorType,
    ) -> Option<View> {
        let made = weights.outputs;
        let mut view = self.step(Action::Product(weights), vec![lanes], made)?;
        if inputs.has(2) {
            let bias = View::of_constant(inputs.fixed(2)?)?.broadcast(&[output.last().ok()?], &output.shape)?;
            view = self.each(Action::Binary(Binary::Add), &[&view, &bias])?;
        }
        self.clamped(view, clamp)
    }

    fn padded(&mut self, mut view: View, mut shape: Vec<usize>, inputs: &Inputs) -> Option<View> {
        let is_zero = |value: Tensor| value.bytes().iter().all(|&byte| byte == 0);
        (!inputs.has(2) || inputs.fixed(2).is_some_and(is_zero)).then_some(())?;
        for (axis, (before, after)) in Pad::amounts(inputs).ok()?.into_iter().enumerate() {
            if (before, after) != (0, 0) {
                let lanes = view.along_axis(&shape, axis)?;
                shape[axis] = usize::try_from(shape[axis] as i64 + before + after).ok()?;
                view = self.step(Action::PadWithZeros(before, after), vec![lanes], shape[axis])?;
            }
        }
        Some(view)
    }

    fn joined(&mut self, node: &Node, inputs: &Inputs, output: &TensorType) -> Option<View> {
        let (count, axis) = match node.op() {
            Some(&Stack(axis)) => (inputs.len(), resolve_axis(axis, output.rank()).ok()?),
            None => (inputs.len() - 1, inputs.axis(inputs.len() - 1, output.rank()).ok()?),
        };
        let shape = float_shape(output)?;
        let (before, after) = (volume(&shape[..axis]), volume(&shape[axis + 1..]));
        let part = |index| {
            let mut view = self.input(node, inputs, index)?;
            let floats = count_of(&view.layout.digits);
            // Zeros that stand for padding are the same in every frame.
            if matches!(&view.source, Source::Constant(tensor) if tensor.bytes().iter().all(|&byte| byte == 0)) {
                view = View { source: Source::Constant(Tensor::scalar(0f32)), layout: Layout::even(floats, 0) };
            }
            view.lanes(floats / (before * after), after)
        };
        let has_elements = |&index: &usize| inputs.slot(index).byte_len > 0;
        let parts: Vec<_> = (0..count).filter(has_elements).map(part).collect::<Option<_>>()?;
        side_by_side(&parts).or_else(|| self.step(Action::Join, parts, shape[axis]))
    }
}
