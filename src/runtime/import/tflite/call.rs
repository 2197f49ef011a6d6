//! One operator on its way into the graph.
//!
//! An operator that only moves elements takes them as they are. One that has no integer kernel asks for its inputs as
//! floats, and its outputs are then quantised again.

use super::{
    file::{Declared, Operation, Scales},
    flatbuffer::Table,
    schema::{Field, NO_TENSOR, activation},
    scope::{Import, Scope},
};
use crate::{
    error::{Result, ensure, unsupported},
    runtime::{
        graph::{DataType, Graph, Operator, Tensor, ValueId, to_size},
        import::require,
        ops::{
            int8::{Dequantize, Granularity, Lookup, Quantize, Ties},
            unary::Unary,
            vector::Clamp,
        },
    },
};

pub(super) type Outputs = Result<Vec<ValueId>>;
pub(super) type Translate = fn(&mut Call) -> Outputs;

pub(super) struct Call<'c, 'a> {
    pub graph: &'c mut Graph,
    pub import: &'c mut Import<'a>,
    pub scope: &'c Scope<'a>,
    pub operation: &'c Operation<'a>,
    pub options: Table<'a>,
    /// Whether the translation gives floats, also for outputs that are quantised.
    pub in_floats: bool,
}

impl<'a> Call<'_, 'a> {
    pub(super) fn run(&mut self, translate: Translate) -> Outputs {
        let Operation { inputs, outputs, name, .. } = self.operation;
        for &tensor in inputs.iter().chain(outputs) {
            let declared = self.scope.declared(tensor)?;
            if !(declared.is_opaque()
                || (matches!(&**name, "CAST" | "AudioMicrofrontend") && declared.unsigned_mask().is_some()))
            {
                declared.dtype()?;
            }
        }
        let mut values = translate(self)?;
        ensure!(values.len() >= outputs.len(), "it gives {} outputs, not {}", values.len(), outputs.len());
        if self.in_floats {
            for (index, value) in values.iter_mut().enumerate().take(outputs.len()) {
                *value = self.quantized(*value, self.output(index)?)?;
            }
        }
        Ok(values)
    }

    pub(super) fn is(&self, name: &str) -> bool {
        self.operation.name == name
    }

    pub(super) fn tensor_index(&self, input: usize) -> i64 {
        self.operation.inputs.get(input).copied().unwrap_or(NO_TENSOR)
    }

    pub(super) fn has(&self, input: usize) -> bool {
        self.tensor_index(input) != NO_TENSOR
    }

    pub(super) fn declared(&self, input: usize) -> Result<Declared<'a>> {
        self.scope.declared(self.tensor_index(input))
    }

    pub(super) fn output(&self, index: usize) -> Result<Declared<'a>> {
        self.scope.declared(self.operation.outputs.get(index).copied().unwrap_or(NO_TENSOR))
    }

    pub(super) fn scales(&self, tensor: Declared) -> Result<Option<Scales>> {
        tensor.scales(self.import.file)
    }

    /// An input as it is, or [`ValueId::NONE`] if it is left out.
    pub(super) fn input(&mut self, index: usize) -> Result<ValueId> {
        self.scope.value(self.import, self.graph, self.tensor_index(index))
    }

    pub(super) fn inputs(&mut self) -> Outputs {
        (0..self.operation.inputs.len()).map(|index| self.input(index)).collect()
    }

    /// An input as the numbers that it stands for.
    pub(super) fn real(&mut self, index: usize) -> Result<ValueId> {
        self.in_floats = true;
        let value = self.input(index)?;
        self.dequantized(value, self.declared(index)?)
    }

    pub(super) fn reals(&mut self) -> Outputs {
        (0..self.operation.inputs.len()).map(|index| self.real(index)).collect()
    }

    /// An input with the type and the scale of the first output.
    pub(super) fn rescaled(&mut self, index: usize) -> Result<ValueId> {
        let (own, wanted) = (self.declared(index)?, self.output(0)?);
        match (self.scales(own)?, self.scales(wanted)?) {
            (Some(from), Some(to)) if from != to || own.dtype()? != wanted.dtype()? => self.map(index, &|_, x| x),
            _ => self.input(index),
        }
    }

    /// Applies a function of one number to an input, for the first output. From byte to byte, that is a table.
    pub(super) fn map(&mut self, index: usize, function: &dyn Fn(&mut Graph, ValueId) -> ValueId) -> Result<ValueId> {
        let (from, to, input) = (self.declared(index)?, self.output(0)?, self.input(index)?);
        let tabled = self.byte_scale(from)?.is_some() && self.byte_scale(to)?.is_some();
        let mut source = input;
        if tabled {
            source = self.graph.constant(Tensor::from_bytes(from.dtype()?, &[256], &Vec::from_iter(0..=255))?);
        }
        let real = self.dequantized(source, from)?;
        let result = function(self.graph, real);
        let result = self.quantized(result, to)?;
        Ok(if cfg!(feature = "op-int8") && tabled { self.graph.add(Lookup, &[input, result]) } else { result })
    }

    /// The scale of a tensor of bytes that has only one.
    pub(super) fn byte_scale(&self, tensor: Declared) -> Result<Option<f32>> {
        let found = self.scales(tensor)?.filter(|found| found.scales.len() == 1);
        Ok(found.filter(|_| tensor.dtype().is_ok_and(|dtype| dtype.size() == 1)).map(|found| found.scales[0]))
    }

    /// The zero points of a tensor, in its own type.
    pub(super) fn zeros(&mut self, tensor: Declared) -> Result<ValueId> {
        let Some(found) = self.scales(tensor)? else { return Ok(ValueId::NONE) };
        let zeros = self.graph.ints(&found.zeros);
        Ok(self.graph.cast(zeros, tensor.dtype()?))
    }

    pub(super) fn dequantized(&mut self, value: ValueId, tensor: Declared) -> Result<ValueId> {
        let Some(found) = self.scales(tensor)? else { return Ok(value) };
        require!(self.graph, "op-int8");
        let inputs = [value, self.graph.constant(Tensor::vector(&found.scales)), self.zeros(tensor)?];
        Ok(self.graph.add(Dequantize(Granularity { axis: found.axis, block: 0 }), &inputs))
    }

    pub(super) fn quantized(&mut self, value: ValueId, tensor: Declared) -> Result<ValueId> {
        let Some(found) = self.scales(tensor)? else { return Ok(value) };
        require!(self.graph, "op-int8");
        let inputs = [value, self.graph.constant(Tensor::vector(&found.scales)), self.zeros(tensor)?];
        let granularity = Granularity { axis: found.axis, block: 0 };
        Ok(self.graph.add(Quantize { granularity, ties: Ties::Away, dtype: DataType::I8 }, &inputs))
    }

    pub(super) fn give(&mut self, op: impl Operator, inputs: &[ValueId]) -> Outputs {
        Ok(self.graph.add_many(op, inputs, self.operation.outputs.len()))
    }

    /// The operator is this one, on the inputs as they are.
    pub(super) fn same(&mut self, op: impl Operator) -> Outputs {
        let inputs = self.inputs()?;
        self.give(op, &inputs)
    }

    /// The operator is this one, on the numbers that the inputs stand for.
    pub(super) fn computes(&mut self, op: impl Operator) -> Outputs {
        let inputs = self.reals()?;
        self.give(op, &inputs)
    }

    pub(super) fn size(&self, field: Field) -> Result<usize> {
        to_size(self.options.int(field))
    }

    /// The fused activation in this field of the options, unless it is no clamp.
    pub(super) fn clamp(&self, field: Field) -> Option<Clamp> {
        match self.options.byte(field) {
            activation::NONE => Some(Clamp::default()),
            activation::RELU => Some(Clamp::RELU),
            activation::RELU_N1_TO_1 => Some(Clamp { min: -1.0, max: 1.0 }),
            activation::RELU6 => Some(Clamp { min: 0.0, max: 6.0 }),
            _ => None,
        }
    }

    /// Applies the fused activation in this field of the options.
    pub(super) fn activated(&mut self, field: Field, x: ValueId) -> Result<ValueId> {
        Ok(match (self.options.byte(field), self.clamp(field)) {
            (activation::NONE, _) => x,
            (_, Some(clamp)) => self.graph.unary(Unary::Clamp(clamp), x),
            (activation::TANH, _) => self.graph.unary(Unary::Tanh, x),
            (other, _) => return Err(unsupported!("the fused activation number {other} is not supported")),
        })
    }
}
