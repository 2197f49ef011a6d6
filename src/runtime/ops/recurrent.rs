//! Whole recurrent layers, with the input's share of every step computed in one matrix product.

use std::sync::Arc;

use super::{
    cache::Cache,
    gemm::{PANEL, Packed, Rows, Target},
    vector::{Clamp, read, sigmoid, tanh, write},
    weights::{self, keeping_for_product, multiply_packed, share_packed},
};
use crate::{
    error::{Result, ensure, invalid},
    runtime::graph::{Encoded, Inputs, Keeping, Operator, Outputs, Prepared, Tensor, elements_mut, volume},
    simd::*,
};

/// The kind of cell, with the order of its gates in the weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell {
    /// One tanh.
    Simple,
    /// Update, reset, candidate. With `reset_after`, the reset gate scales the product with the state, not the state.
    Gru { reset_after: bool },
    /// Input, output, forget, candidate. The cell state is held to `clip`.
    Lstm { clip: Clamp },
}

impl Cell {
    fn gates(self) -> usize {
        match self {
            Self::Simple => 1,
            Self::Gru { .. } => 3,
            Self::Lstm { .. } => 4,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Direction {
    Forward,
    Backward,
    Both,
}

/// Inputs: `[time, batch, features]`; weights `[directions, gates × units, features]`; recurrent weights
/// `[directions, gates × units, units]`; biases? of both, `[directions, 2 × gates × units]`; lengths? `[batch]`; the
/// first state? and cell state?, `[directions, batch, units]`; peepholes? `[directions, 3 × units]`.
///
/// Outputs: every state, `[time, directions, batch, units]`; the last state; the last cell state. An entry whose
/// length is given as 0 has no last states, and gets zeros for them.
#[derive(Clone)]
pub(crate) struct Recurrent {
    cell: Cell,
    direction: Direction,
    /// What a state goes through before its product with the recurrent weights.
    pub rounding: Option<Rounding>,
    packed: Cache<[Option<Tensor>; 4], Vec<Weights>>,
}

pub(crate) type Rounding = fn(&[f32], &mut [f32]);

/// The inputs that hold weights.
const WEIGHTS: [usize; 4] = [1, 2, 3, 7];

#[derive(Clone, Copy)]
struct Sizes {
    cell: Cell,
    direction: Direction,
    rounding: Option<Rounding>,
    directions: usize,
    steps: usize,
    batch: usize,
    features: usize,
    units: usize,
    gates: usize,
    /// The units, padded to whole vectors.
    padded: usize,
}

/// Those of one direction. Each gate has `padded` columns.
#[derive(Default)]
struct Weights {
    input: Packed,
    state: Packed,
    /// The recurrent weights of a GRU's candidate, where the reset gate comes first.
    candidate: Packed,
    /// The input's biases, the state's, and the peepholes.
    vectors: [Vec<f32>; 3],
}

impl Recurrent {
    pub(crate) fn new(cell: Cell, direction: Direction) -> Self {
        Self { cell, direction, rounding: None, packed: Cache::default() }
    }
}

impl Operator for Recurrent {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, &Self { cell, direction, rounding, .. }) = (inputs.f32(0)?, self);
        let &[steps, batch, features] = &input.shape[..] else { return Err(invalid!("{input} is not a sequence")) };
        let (units, directions) = (inputs.f32(2)?.last()?, if direction == Direction::Both { 2 } else { 1 });
        let gates = cell.gates();
        let (state, all) = ([directions, batch, units], units.saturating_mul(gates));
        let shapes: [(usize, &[usize]); 6] = [
            (1, &[directions, all, features]),
            (2, &[directions, all, units]),
            (3, &[directions, all.saturating_mul(2)]),
            (5, &state),
            (6, &state),
            (7, &[directions, 3 * units]),
        ];
        for (index, shape) in shapes.into_iter().filter(|&(index, _)| index < 3 || inputs.has(index)) {
            ensure!(
                inputs.f32(index)?.shape == shape,
                "input {index} is {}, not of shape {shape:?}",
                inputs.ty(index)?
            );
        }
        ensure!(units > 0, "the cell has no units");
        ensure!(!inputs.has(4) || inputs.integer(4)?.len() == batch, "it needs one length for each batch entry");
        let padded = units.next_multiple_of(MAX_LANES);
        let sizes = Sizes { cell, direction, rounding, directions, steps, batch, features, units, gates, padded };
        for (index, depth) in [(1, features), (2, units)] {
            inputs.afford_packing(index, Packed::size(depth, gates * padded).saturating_mul(directions))?;
        }
        let make = |tensors: &[Option<Tensor>; 4]| {
            let mut weights = Vec::new();
            let shared = sizes.shared(tensors);
            let mut plain = tensors.clone();
            for (index, tensor) in plain.iter_mut().enumerate() {
                let is_needed = index >= 2 || shared.is_none();
                *tensor = tensor.take().filter(|_| is_needed).map(|tensor| tensor.decoded()).transpose()?;
            }
            sizes.pack(plain.each_ref().map(|tensor| tensor.as_ref().and_then(Tensor::values)), &mut weights);
            for (weights, matrices) in weights.iter_mut().zip(shared.into_iter().flatten()) {
                [weights.input, weights.state, weights.candidate] = matrices;
            }
            Ok(weights)
        };
        let constant = WEIGHTS.iter().all(|&index| !inputs.has(index) || inputs.fixed(index).is_some());
        let fixed: Option<Arc<_>> =
            constant.then(|| self.packed.get(WEIGHTS.map(|index| inputs.fixed(index)), make)).transpose()?;
        let (last, mut own) = (input.with_shape(&state)?, Vec::new());
        let outputs = vec![input.with_shape(&[steps, directions, batch, units])?, last.clone(), last];
        let prepared = Prepared::many(outputs, move |inputs, outputs| {
            let weights = fixed.as_deref().unwrap_or_else(|| {
                sizes.pack(WEIGHTS.map(|index| inputs.optional(index)), &mut own);
                &own
            });
            weights.iter().enumerate().try_for_each(|(side, weights)| sizes.run(side, weights, inputs, outputs))
        });
        Ok(prepared?.scratch::<f32>(volume(&[batch, (steps + 1) * gates + 3, padded])))
    }

    fn keeping(&self, input: usize, weights: &Tensor) -> Keeping {
        match weights.ty.shape[..] {
            // Only where no gate needs padding are the packed weights just the tensor in another order.
            [directions, all, _] if matches!(input, 1 | 2) && all.is_multiple_of(self.cell.gates() * PANEL) => {
                match keeping_for_product(weights, directions * all, true) {
                    Keeping::AsStored => Keeping::Packed(("transposed panels", directions * all)),
                    other => other,
                }
            }
            _ => Keeping::Plain,
        }
    }

    fn pack(&self, weights: &Tensor) -> Result<Arc<dyn Encoded>> {
        weights::pack(weights, volume(&weights.ty.shape[..2]), true)
    }
}

impl Sizes {
    /// How many gates come from the first product with the state.
    fn joint_gates(self) -> usize {
        if self.cell == (Cell::Gru { reset_after: false }) { 2 } else { self.gates }
    }

    /// The three matrices of each direction, if loading has packed them.
    fn shared(self, [input, state, ..]: &[Option<Tensor>; 4]) -> Option<Vec<[Packed; 3]>> {
        let Self { features, units, gates, .. } = self;
        let of_direction = |side: usize| {
            let [first, middle, end] = [0, self.joint_gates(), gates].map(|gate| (side * gates + gate) * units);
            let of_state = |columns| share_packed(state.as_ref()?, true, [1, units], columns);
            let candidate = if middle == end { Packed::default() } else { of_state(middle..end)? };
            Some([share_packed(input.as_ref()?, true, [1, features], first..end)?, of_state(first..middle)?, candidate])
        };
        (0..self.directions).map(of_direction).collect()
    }

    /// Without the two matrices, it packs only the vectors.
    fn pack(self, [input, state, biases, peepholes]: [Option<&[f32]>; 4], weights: &mut Vec<Weights>) {
        let Self { features, units, gates, padded, .. } = self;
        // The entry `k` of the row that a padded column stands for, counted from gate number `first`.
        let entry = |values: Option<&[f32]>, first: usize, depth: usize, k: usize, column: usize| {
            let (gate, unit) = (first + column / padded, column % padded);
            values.filter(|_| unit < units).map_or(0.0, |values| values[(gate * units + unit) * depth + k])
        };
        weights.resize_with(self.directions, Weights::default);
        for (side, weights) in weights.iter_mut().enumerate() {
            let (first, joint) = (side * gates, self.joint_gates());
            if state.is_some() {
                weights.input.fill(1, features, gates * padded, |k, column| entry(input, first, features, k, column));
                weights.state.fill(1, units, joint * padded, |k, column| entry(state, first, units, k, column));
                let rest = (gates - joint) * padded;
                weights.candidate.fill(1, units, rest, |k, column| entry(state, first + joint, units, k, column));
            }
            let sources = [(biases, 2 * first, gates), (biases, 2 * first + gates, gates), (peepholes, 3 * side, 3)];
            for (vector, (values, first, count)) in weights.vectors.iter_mut().zip(sources) {
                vector.clear();
                vector.extend((0..count * padded).map(|column| entry(values, first, 1, 0, column)));
            }
        }
    }

    fn run(self, side: usize, weights: &Weights, inputs: &Inputs, outputs: &mut Outputs) -> Result<()> {
        let Self { steps, batch, features, units, padded, directions, .. } = self;
        let (width, backward) = (self.gates * padded, side == 1 || self.direction == Direction::Backward);
        let [input_bias, state_bias, peepholes] = &weights.vectors;
        let (from_input, rest) = elements_mut::<f32>(outputs.scratch).split_at_mut(steps * batch * width);
        let (from_state, rest) = rest.split_at_mut(batch * width);
        let (states, rest) = rest.split_at_mut(batch * padded);
        let (cells, changed_states) = rest.split_at_mut(batch * padded);
        let rows = Rows::dense(inputs.get(0), steps * batch, features);
        multiply_packed(rows, &weights.input, Target::plain(from_input, width, Some(input_bias)), outputs.context)?;
        for (index, rows) in [(5, &mut *states), (6, &mut *cells)] {
            rows.fill(0.0);
            let first = inputs.optional::<f32>(index).map_or(&[][..], |all| &all[side * batch * units..]);
            rows.chunks_exact_mut(padded)
                .zip(first.chunks_exact(units))
                .for_each(|(to, from)| to[..units].copy_from_slice(from));
        }
        let length = |entry| if inputs.has(4) { inputs.element::<i64>(4, entry) } else { steps as i64 };
        ensure!(
            (0..batch).all(|entry| (0..=steps as i64).contains(&length(entry))),
            "a length is outside the sequence"
        );
        for entry in (0..batch).filter(|&entry| inputs.has(4) && length(entry) == 0) {
            states[entry * padded..][..padded].fill(0.0);
            cells[entry * padded..][..padded].fill(0.0);
        }
        for step in 0..steps {
            outputs.context.cancellation.check()?;
            let time = if backward { steps - 1 - step } else { step };
            let from_input = &from_input[time * batch * width..][..batch * width];
            if let Some(round) = self.rounding {
                states
                    .chunks_exact(padded)
                    .zip(changed_states.chunks_exact_mut(padded))
                    .for_each(|(from, to)| round(from, to));
            }
            let seen = Rows::dense(if self.rounding.is_some() { changed_states } else { states }, batch, padded);
            weights.state.multiply(seen, Target::plain(from_state, width, Some(state_bias)));
            if self.joint_gates() < self.gates {
                dispatch!(simd => self.reset(simd, from_input, from_state, states, changed_states));
                let target = Target::plain(&mut from_state[2 * padded..], width, Some(&state_bias[2 * padded..]));
                weights.candidate.multiply(Rows::dense(changed_states, batch, padded), target);
            }
            let all =
                &mut elements_mut::<f32>(outputs.tensors[0].bytes_mut())[(time * directions + side) * batch * units..];
            for (entry, to) in all.chunks_exact_mut(units).take(batch).enumerate() {
                if time as i64 >= length(entry) {
                    to.fill(0.0);
                    continue;
                }
                let (state, cell) = (&mut states[entry * padded..][..padded], &mut cells[entry * padded..][..padded]);
                let (x, h) = (&from_input[entry * width..], &from_state[entry * width..]);
                dispatch!(simd => self.advance(simd, [x, h, peepholes], state, cell));
                to.copy_from_slice(&state[..units]);
            }
        }
        for (tensor, rows) in outputs.tensors[1..].iter_mut().zip([&*states, &*cells]) {
            let last = elements_mut::<f32>(tensor.bytes_mut())[side * batch * units..].chunks_exact_mut(units);
            last.zip(rows.chunks_exact(padded)).for_each(|(to, from)| to.copy_from_slice(&from[..units]));
        }
        Ok(())
    }

    #[inline(always)]
    fn reset<S: Isa>(self, simd: S, x: &[f32], h: &[f32], states: &[f32], to: &mut [f32]) {
        for at in (0..states.len()).step_by(S::LANES) {
            let gate = (at / self.padded * self.gates + 1) * self.padded + at % self.padded;
            write::<S>(to, at, sigmoid(simd, read(simd, x, gate) + read(simd, h, gate)) * read(simd, states, at));
        }
    }

    /// One step of one batch entry, from the products with the input and with the state.
    #[inline(always)]
    fn advance<S: Isa>(self, simd: S, [x, h, peepholes]: [&[f32]; 3], state: &mut [f32], cell: &mut [f32]) {
        for at in (0..self.padded).step_by(S::LANES) {
            macro_rules! gate {
                ($gate:literal of $first:ident $(+ $second:ident)?) => {
                    read(simd, $first, $gate * self.padded + at) $(+ read(simd, $second, $gate * self.padded + at))?
                };
            }
            let next = match self.cell {
                Cell::Simple => tanh(simd, gate!(0 of x + h)),
                Cell::Gru { reset_after } => {
                    let mut recurrent = gate!(2 of h);
                    if reset_after {
                        recurrent *= sigmoid(simd, gate!(1 of x + h));
                    }
                    let candidate = tanh(simd, gate!(2 of x) + recurrent);
                    sigmoid(simd, gate!(0 of x + h)).mul_add(read(simd, state, at) - candidate, candidate)
                }
                Cell::Lstm { clip } => {
                    let old = read(simd, cell, at);
                    let input = sigmoid(simd, gate!(0 of peepholes).mul_add(old, gate!(0 of x + h)));
                    let forget = sigmoid(simd, gate!(2 of peepholes).mul_add(old, gate!(2 of x + h)));
                    let new = clip.apply(simd, forget.mul_add(old, input * tanh(simd, gate!(3 of x + h))));
                    write::<S>(cell, at, new);
                    sigmoid(simd, gate!(1 of peepholes).mul_add(new, gate!(1 of x + h))) * tanh(simd, new)
                }
            };
            write::<S>(state, at, next);
        }
    }
}
