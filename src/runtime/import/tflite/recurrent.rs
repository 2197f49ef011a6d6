//! Fused recurrent layers. Their state is variable tensors, which keep their values from one run to the next.

use std::ops::Range;

use super::{
    call::{Call, Outputs},
    schema::{Field, activation, bidirectional_lstm, lstm, lstm_step, rnn, sequence_lstm, sequence_rnn, svdf},
};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    runtime::{
        executor::control::repeat,
        graph::{DataType, Tensor, TensorType, ValueId},
        import::require,
        ops::{
            binary::Binary,
            gather::Gather,
            int8::HybridRounding,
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

/// How LiteRT rounds what it multiplies by the weights, if the layer takes floats and the input `weights` is bytes.
fn hybrid_rounding(call: &Call, weights: usize) -> Result<Option<HybridRounding>> {
    let asymmetric = call.options.flag(match &*call.operation.name {
        "LSTM" => lstm_step::ASYMMETRIC_QUANTIZE_INPUTS,
        "UNIDIRECTIONAL_SEQUENCE_LSTM" => sequence_lstm::ASYMMETRIC_QUANTIZE_INPUTS,
        "BIDIRECTIONAL_SEQUENCE_LSTM" => bidirectional_lstm::ASYMMETRIC_QUANTIZE_INPUTS,
        "RNN" => rnn::ASYMMETRIC_QUANTIZE_INPUTS,
        "UNIDIRECTIONAL_SEQUENCE_RNN" => sequence_rnn::ASYMMETRIC_QUANTIZE_INPUTS,
        _ => svdf::ASYMMETRIC_QUANTIZE_INPUTS,
    });
    let is_hybrid = call.declared(0)?.dtype()? == DataType::F32 && call.byte_scale(call.declared(weights)?)?.is_some();
    // A build without the feature has refused the weights.
    Ok((cfg!(feature = "op-int8") && is_hybrid).then_some(HybridRounding { axis: -1, asymmetric }))
}

fn rounded(call: &mut Call, x: ValueId, rounding: Option<HybridRounding>) -> ValueId {
    rounding.filter(|_| cfg!(feature = "op-int8")).map_or(x, |rounding| call.graph.add(rounding, &[x]))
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
    rounding: Option<HybridRounding>,
}

/// Where the weights, the states and any layer norms of one direction start among the operator's inputs.
struct Places {
    weights: usize,
    states: usize,
    norms: Option<usize>,
}

impl Places {
    const ONE_WAY: Self = Self { weights: 1, states: 18, norms: Some(20) };
    const FORWARD: Self = Self { weights: 1, states: 35, norms: None };
    const BACKWARD: Self = Self { weights: 18, states: 37, norms: None };
    /// A second input of a bidirectional layer, and its weights.
    const AUXILIARY: Range<usize> = 39..48;
}

/// The weights in the inputs from `place` on, which moves past them.
fn next_weights<const N: usize>(call: &mut Call, place: &mut usize) -> Result<[ValueId; N]> {
    let mut values = [ValueId::NONE; N];
    for value in &mut values {
        *value = weights(call, *place)?;
        *place += 1;
    }
    Ok(values)
}

fn limit(call: &Call, field: Field) -> Clamp {
    Some(call.options.float(field)).filter(|&max| max > 0.0).map_or_else(Clamp::default, |max| Clamp { min: -max, max })
}

impl Lstm {
    fn read(call: &mut Call, Places { mut weights, states, norms }: Places) -> Result<Self> {
        // The input gate may have no weights, but the forget gate after it has.
        let rounding = hybrid_rounding(call, weights + 1)?;
        let own = next_weights(call, &mut weights)?;
        let recurrent = next_weights(call, &mut weights)?;
        let [input, forget, output] = next_weights(call, &mut weights)?;
        let mut lstm = Self {
            weights: own,
            recurrent,
            peepholes: [input, forget, ValueId::NONE, output],
            biases: next_weights(call, &mut weights)?,
            norms: [ValueId::NONE; 4],
            projection: next_weights(call, &mut weights)?,
            states: [State::read(call, states)?, State::read(call, states + 1)?],
            rounding,
        };
        for (slot, index) in lstm.norms.iter_mut().zip(norms.into_iter().flat_map(|first| first..)) {
            *slot = call.real(index)?;
        }
        Ok(lstm)
    }

    fn run(&self, call: &mut Call, x: ValueId) -> Result<ValueId> {
        let x = rounded(call, x, self.rounding);
        let extras = self.peepholes.iter().chain(&self.norms).chain(&self.projection);
        if call.options.byte(lstm::ACTIVATION) != activation::TANH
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
        let mut layer = Recurrent::new(Cell::Lstm { clip: limit(call, lstm::CELL_CLIP) }, Direction::Forward);
        layer.rounding = self.rounding.filter(|_| cfg!(feature = "op-int8")).map(HybridRounding::of_entry);
        let outputs = call.graph.add_many(layer, &inputs, 3);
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
        let state = rounded(call, state, self.rounding);
        let [forget, candidate] = [1, 2].map(|gate| self.gate(call, gate, [x, state, cell]));
        // Without weights of its own, the input gate is one less the forget gate.
        let coupled = self.weights[0] == ValueId::NONE;
        let input = if coupled { call.graph.unary(Unary::Neg, forget) } else { self.gate(call, 0, [x, state, cell]) };
        let candidate = call.activated(lstm::ACTIVATION, candidate)?;
        let terms = [gated(call, forget, cell), gated(call, input, candidate)];
        let cell = call.graph.combine(Binary::Add, &terms);
        let cell = call.graph.unary(Unary::Clamp(limit(call, lstm::CELL_CLIP)), cell);
        let (output, shown) = (self.gate(call, 3, [x, state, cell]), call.activated(lstm::ACTIVATION, cell)?);
        let mut state = gated(call, output, shown);
        if self.projection[0] != ValueId::NONE {
            state = rounded(call, state, self.rounding);
            state = call.graph.add(MatMul::new(true), &[state, self.projection[0], self.projection[1]]);
            state = call.graph.unary(Unary::Clamp(limit(call, lstm::PROJ_CLIP)), state);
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
    let (layout, variant) = if call.is("LSTM") {
        (Layout::OneStep, lstm_step::KERNEL_TYPE)
    } else {
        (Layout::of(call.options.flag(sequence_lstm::TIME_MAJOR)), sequence_lstm::DIAGONAL_RECURRENT_TENSORS)
    };
    if call.options.flag(variant) {
        return Err(unsupported!("the basic kernel and diagonal recurrent weights are not supported"));
    }
    let lstm = Lstm::read(call, Places::ONE_WAY)?;
    Ok(vec![layout.around(call, &|call, x| lstm.run(call, x))?])
}

pub(super) fn bidirectional_lstm(call: &mut Call) -> Outputs {
    if Places::AUXILIARY.into_iter().any(|index| {
        call.has(index) && call.declared(index).and_then(|input| input.shape()).is_ok_and(|shape| !shape.contains(&0))
    }) {
        return Err(unsupported!("an auxiliary input is not supported"));
    }
    let is_stated = call.options.has(bidirectional_lstm::TIME_MAJOR);
    let layout = Layout::of(!is_stated || call.options.flag(bidirectional_lstm::TIME_MAJOR));
    let (forward, backward) = (Lstm::read(call, Places::FORWARD)?, Lstm::read(call, Places::BACKWARD)?);
    let reversed = |call: &mut Call, x| {
        let x = call.graph.with_ints(Reverse, x, &[0]);
        backward.run(call, x).map(|y| call.graph.with_ints(Reverse, y, &[0]))
    };
    let both = [layout.around(call, &|call, x| forward.run(call, x))?, layout.around(call, &reversed)?];
    Ok(if call.options.flag(bidirectional_lstm::MERGE_OUTPUTS) {
        vec![call.graph.concat(&both, 2)]
    } else {
        both.into()
    })
}

pub(super) fn rnn(call: &mut Call) -> Outputs {
    let (layout, activation) = if call.is("RNN") {
        (Layout::OneStep, rnn::ACTIVATION)
    } else {
        (Layout::of(call.options.flag(sequence_rnn::TIME_MAJOR)), sequence_rnn::ACTIVATION)
    };
    let (own, recurrent, bias, state) = (weights(call, 1)?, weights(call, 2)?, call.real(3)?, State::read(call, 4)?);
    let rounding = hybrid_rounding(call, 1)?;
    let step = |call: &mut Call, x, states: &[ValueId]| {
        let [x, state] = [x, states[0]].map(|value| rounded(call, value, rounding));
        let sum = dense(call, [x, own, state, recurrent]);
        let sum = call.graph.with_optional(Binary::Add, sum, bias);
        Ok(vec![call.activated(activation, sum)?])
    };
    Ok(vec![layout.around(call, &|call, x| scan(call, x, &[state], &step))?])
}

/// Each filter's newest feature joins its memory, which is then weighted over time. `rank` filters make a unit.
pub(super) fn svdf(call: &mut Call) -> Outputs {
    let &[filters, _] = &call.declared(2)?.shape()?[..] else { return Err(invalid!("its weights are no matrix")) };
    let (rank, state) = (call.options.int(svdf::RANK), State::read(call, 4)?);
    ensure!(filters > 0 && rank > 0, "it has no filters");
    let (x, features, times, bias) = (call.real(0)?, weights(call, 1)?, weights(call, 2)?, call.real(3)?);
    let x = rounded(call, x, hybrid_rounding(call, 1)?);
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
    Ok(vec![call.activated(svdf::ACTIVATION, result)?])
}
