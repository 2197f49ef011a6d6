//! Fused recurrent layers. Their state is variable tensors, which keep their values from one run to the next.

use super::call::{Call, Outputs};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    runtime::{
        executor::control::repeat,
        graph::{DataType, Tensor, TensorType, ValueId},
        import::require,
        ops::{
            binary::Binary,
            gather::Gather,
            matmul::MatMul,
            normalize::Standardize,
            recurrent::{Cell, Direction, Recurrent},
            reduce::Reduction,
            shape::FillLike,
            slice::Reverse,
            state::{ReadVariable, WriteVariable},
            unary::Unary,
            vector::Clamp,
        },
    },
};

const TANH: u8 = 4;

/// A state, in floats, and the variable to write it back to.
#[derive(Clone, Copy)]
struct State {
    value: ValueId,
    variable: Option<usize>,
}

impl State {
    fn read(call: &mut Call, input: usize) -> Result<Self> {
        let declared = call.declared(input)?;
        if !declared.is_variable() {
            return Ok(Self { value: call.real(input)?, variable: None });
        }
        let ty = TensorType::new(DataType::F32, &declared.shape()?)?;
        let index = call.import.variable(format!("{}/{}", call.scope.index, call.tensor_index(input)));
        call.import.file.charge(ty.byte_len())?;
        call.import.variables[index] = Some(Tensor::new(&ty.shape, &vec![0f32; ty.len()])?);
        Ok(Self { value: call.graph.add(ReadVariable { index, likely: Some(ty) }, &[]), variable: Some(index) })
    }

    fn write(self, call: &mut Call, value: ValueId) {
        if let Some(index) = self.variable {
            call.graph.add_many(WriteVariable(index), &[value], 0);
        }
    }
}

/// An input as floats. Old converters marked the signed weights of a float layer as unsigned.
fn weights(call: &mut Call, input: usize) -> Result<ValueId> {
    let declared = call.declared(input)?;
    if (call.declared(0)?.dtype()?, declared.dtype()?) != (DataType::F32, DataType::U8) {
        return call.real(input);
    }
    let bytes = call.input(input)?;
    let signed = call.graph.cast(bytes, DataType::I8);
    call.dequantized(signed, declared)
}

/// Gives the next states from one step's input and the present states. The first state is the step's output.
type Step<'s> = &'s dyn Fn(&mut Call, ValueId, &[ValueId]) -> Outputs;

/// Runs a cell that has no kernel of its own as a loop over `[time, batch, features]`, and writes its states.
fn scan(call: &mut Call, x: ValueId, states: &[State], step: Step) -> Result<ValueId> {
    require!(call.graph, "op-control-flow");
    let (zero, shape) = (call.graph.int(0), call.graph.shape(x));
    let steps = call.graph.add(Gather::default(), &[shape, zero]);
    let start = call.graph.binary(Binary::Less, zero, steps);
    let (first, parameters) = (call.graph.nodes.len(), call.graph.values(1 + states.len()));
    let input = call.graph.add(Gather::default(), &[x, parameters[0]]);
    let (next, time) = (step(call, input, &parameters[1..])?, call.graph.with_int(Binary::Add, parameters[0], 1));
    let go_on = call.graph.binary(Binary::Less, time, steps);
    let body = call.graph.split_off(first, &parameters, &[&[go_on, time], &next[..], &next[..1]].concat());
    let initial: Vec<_> = [zero].into_iter().chain(states.iter().map(|state| state.value)).collect();
    let last = repeat(call.graph, start, &initial, body)?;
    states.iter().zip(&last[1..]).for_each(|(state, &value)| state.write(call, value));
    Ok(last[initial.len()])
}

/// How the input is laid out.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    OneStep,
    TimeFirst,
    BatchFirst,
}

impl Layout {
    fn of(time_major: bool) -> Self {
        if time_major { Self::TimeFirst } else { Self::BatchFirst }
    }

    /// Runs a layer that takes and gives `[time, batch, features]` on input 0.
    fn around(self, call: &mut Call, layer: &dyn Fn(&mut Call, ValueId) -> Result<ValueId>) -> Result<ValueId> {
        let x = call.real(0)?;
        let x = match self {
            Self::OneStep => call.graph.unsqueeze(x, 0),
            Self::TimeFirst => x,
            Self::BatchFirst => call.graph.transpose(x, &[1, 0, 2]),
        };
        let y = layer(call, x)?;
        Ok(match self {
            Self::OneStep => call.graph.squeeze(y, 0),
            Self::TimeFirst => y,
            Self::BatchFirst => call.graph.transpose(y, &[1, 0, 2]),
        })
    }
}

/// The inputs of one direction of an LSTM. Gates are in the order input, forget, candidate, output.
struct Lstm {
    weights: [ValueId; 4],
    recurrent: [ValueId; 4],
    peepholes: [ValueId; 4],
    biases: [ValueId; 4],
    norms: [ValueId; 4],
    projection: [ValueId; 2],
    states: [State; 2],
}

fn limit(call: &Call, field: usize) -> Clamp {
    Some(call.options.float(field)).filter(|&max| max > 0.0).map_or_else(Clamp::default, |max| Clamp { min: -max, max })
}

impl Lstm {
    /// From where the weights, the states and any layer norms start among the inputs.
    fn read(call: &mut Call, first: usize, states: usize, norms: Option<usize>) -> Result<Self> {
        let all = (first..first + 17).map(|index| weights(call, index)).collect::<Outputs>()?;
        let four = |first: usize| std::array::from_fn(|gate| all[first + gate]);
        let mut lstm = Self {
            weights: four(0),
            recurrent: four(4),
            peepholes: [all[8], all[9], ValueId::NONE, all[10]],
            biases: four(11),
            norms: [ValueId::NONE; 4],
            projection: [all[15], all[16]],
            states: [State::read(call, states)?, State::read(call, states + 1)?],
        };
        for (slot, index) in lstm.norms.iter_mut().zip(norms.into_iter().flat_map(|first| first..)) {
            *slot = call.real(index)?;
        }
        Ok(lstm)
    }

    fn run(&self, call: &mut Call, x: ValueId) -> Result<ValueId> {
        let extras = self.peepholes.iter().chain(&self.norms).chain(&self.projection);
        if call.options.byte(0) != TANH
            || self.weights[0] == ValueId::NONE
            || extras.into_iter().any(|&id| id != ValueId::NONE)
        {
            return scan(call, x, &self.states, &|call, x, states| self.step(call, x, states[0], states[1]));
        }
        let mut stack = |[input, forget, candidate, output]: [ValueId; 4]| {
            let gates = call.graph.concat(&[input, output, forget, candidate], 0);
            call.graph.unsqueeze(gates, 0)
        };
        let [weights, recurrent, bias] = [self.weights, self.recurrent, self.biases].map(&mut stack);
        let zeros = call.graph.add(FillLike(0), &[bias]);
        let [state, cell] = self.states.map(|state| call.graph.unsqueeze(state.value, 0));
        let inputs = [x, weights, recurrent, call.graph.concat(&[bias, zeros], 1), ValueId::NONE, state, cell];
        let outputs =
            call.graph.add_many(Recurrent::new(Cell::Lstm { clip: limit(call, 1) }, Direction::Forward), &inputs, 3);
        for (state, &last) in self.states.iter().zip(&outputs[1..]) {
            let last = call.graph.squeeze(last, 0);
            state.write(call, last);
        }
        Ok(call.graph.squeeze(outputs[0], 1))
    }

    /// A gate before its activation.
    fn gate(&self, call: &mut Call, gate: usize, [x, state, cell]: [ValueId; 3]) -> ValueId {
        let mut sum = dense(call, [x, self.weights[gate], state, self.recurrent[gate]]);
        let graph = &mut *call.graph;
        if self.peepholes[gate] != ValueId::NONE {
            let seen = graph.binary(Binary::Mul, cell, self.peepholes[gate]);
            sum = graph.binary(Binary::Add, sum, seen);
        }
        if self.norms[gate] != ValueId::NONE {
            sum = graph.add(Standardize { axis: -1, epsilon: 1e-8 }, &[sum]);
            sum = graph.binary(Binary::Mul, sum, self.norms[gate]);
        }
        graph.with_optional(Binary::Add, sum, self.biases[gate])
    }

    fn step(&self, call: &mut Call, x: ValueId, state: ValueId, cell: ValueId) -> Outputs {
        let [forget, candidate] = [1, 2].map(|gate| self.gate(call, gate, [x, state, cell]));
        // Without weights of its own, the input gate is one less the forget gate.
        let coupled = self.weights[0] == ValueId::NONE;
        let input = if coupled { call.graph.unary(Unary::Neg, forget) } else { self.gate(call, 0, [x, state, cell]) };
        let candidate = call.activated(0, candidate)?;
        let terms = [gated(call, forget, cell), gated(call, input, candidate)];
        let cell = call.graph.combine(Binary::Add, &terms);
        let cell = call.graph.unary(Unary::Clamp(limit(call, 1)), cell);
        let (output, shown) = (self.gate(call, 3, [x, state, cell]), call.activated(0, cell)?);
        let mut state = gated(call, output, shown);
        if self.projection[0] != ValueId::NONE {
            state = call.graph.add(MatMul::new(true), &[state, self.projection[0], self.projection[1]]);
            state = call.graph.unary(Unary::Clamp(limit(call, 2)), state);
        }
        Ok(vec![state, cell])
    }
}

fn gated(call: &mut Call, gate: ValueId, value: ValueId) -> ValueId {
    let gate = call.graph.unary(Unary::Sigmoid, gate);
    call.graph.binary(Binary::Mul, gate, value)
}

fn dense(call: &mut Call, [x, weights, state, recurrent]: [ValueId; 4]) -> ValueId {
    let terms = [[x, weights], [state, recurrent]].map(|factors| call.graph.add(MatMul::new(true), &factors));
    call.graph.combine(Binary::Add, &terms)
}

pub(super) fn lstm(call: &mut Call) -> Outputs {
    let layout = if call.is("LSTM") { Layout::OneStep } else { Layout::of(call.options.flag(3)) };
    if call.options.flag(if layout == Layout::OneStep { 3 } else { 5 }) {
        return Err(unsupported!("the basic kernel and diagonal recurrent weights are not supported"));
    }
    let lstm = Lstm::read(call, 1, 18, Some(20))?;
    Ok(vec![layout.around(call, &|call, x| lstm.run(call, x))?])
}

pub(super) fn bidirectional_lstm(call: &mut Call) -> Outputs {
    if (39..48).any(|index| {
        call.has(index) && call.declared(index).and_then(|input| input.shape()).is_ok_and(|shape| !shape.contains(&0))
    }) {
        return Err(unsupported!("an auxiliary input is not supported"));
    }
    let layout = Layout::of(!call.options.has(4) || call.options.flag(4));
    let (forward, backward) = (Lstm::read(call, 1, 35, None)?, Lstm::read(call, 18, 37, None)?);
    let reversed = |call: &mut Call, x| {
        let x = call.graph.with_ints(Reverse, x, &[0]);
        backward.run(call, x).map(|y| call.graph.with_ints(Reverse, y, &[0]))
    };
    let both = [layout.around(call, &|call, x| forward.run(call, x))?, layout.around(call, &reversed)?];
    Ok(if call.options.flag(3) { vec![call.graph.concat(&both, 2)] } else { both.into() })
}

pub(super) fn rnn(call: &mut Call) -> Outputs {
    let (layout, activation) =
        if call.is("RNN") { (Layout::OneStep, 0) } else { (Layout::of(call.options.flag(0)), 1) };
    let (own, recurrent, bias, state) = (weights(call, 1)?, weights(call, 2)?, call.real(3)?, State::read(call, 4)?);
    let step = |call: &mut Call, x, states: &[ValueId]| {
        let sum = dense(call, [x, own, states[0], recurrent]);
        let sum = call.graph.with_optional(Binary::Add, sum, bias);
        Ok(vec![call.activated(activation, sum)?])
    };
    Ok(vec![layout.around(call, &|call, x| scan(call, x, &[state], &step))?])
}

/// Each filter's newest feature joins its memory, which is then weighted over time. `rank` filters make a unit.
pub(super) fn svdf(call: &mut Call) -> Outputs {
    let &[filters, _] = &call.declared(2)?.shape()?[..] else { return Err(invalid!("its weights are no matrix")) };
    let (rank, state) = (call.options.int(0), State::read(call, 4)?);
    ensure!(filters > 0 && rank > 0, "it has no filters");
    let (x, features, times, bias) = (call.real(0)?, weights(call, 1)?, weights(call, 2)?, call.real(3)?);
    let graph = &mut *call.graph;
    let (newest, memory) =
        (graph.add(MatMul::new(true), &[x, features]), graph.reshape(state.value, &[0, filters as i64, -1]));
    let parts = [graph.slice(memory, 2, 1, i64::MAX), graph.unsqueeze(newest, 2)];
    let memory = graph.concat(&parts, 2);
    let weighted = graph.binary(Binary::Mul, memory, times);
    let (by_unit, last) = (graph.reshape(weighted, &[0, filters as i64 / rank, -1]), graph.ints(&[2]));
    let sums = graph.reduce(Reduction::Sum, by_unit, last);
    let sums = graph.squeeze(sums, 2);
    let (result, memory) = (graph.with_optional(Binary::Add, sums, bias), graph.reshape(memory, &[0, -1]));
    state.write(call, memory);
    Ok(vec![call.activated(1, result)?])
}
