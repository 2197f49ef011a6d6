//! A small graph that belongs to no format. Its input `x` is floats `[?, ?]`, and its last value is the output `y`.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Float,
    Int,
    Complex,
}

#[derive(Clone, Debug)]
pub enum Op {
    Input,
    Floats(Vec<i64>, Vec<f32>),
    Ints(Vec<i64>, Vec<i64>),
    Shape,
    Reshape,
    Transpose,
    /// Inputs: a tensor, and begins, ends and steps for its first axes.
    Slice,
    Gather(i64),
    Concat(i64),
    /// Inputs: a tensor, and a row of `[before, after]` for each axis.
    Pad,
    Range,
    Add,
    Sub,
    Mul,
    Max,
    /// Of integers that are not negative.
    Quotient,
    ToFloat,
    Sqrt,
    Log,
    MatMul,
    /// Only the next three take its result.
    Fft(i64),
    Magnitude,
    Real,
    Imaginary,
    /// `[batch, 1, samples, 1]` to `[batch, 1, frames, filters]`.
    Conv {
        filters: Vec<Vec<f32>>,
        stride: i64,
        same: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub inputs: Vec<usize>,
    pub kind: Kind,
}

#[derive(Debug)]
pub struct Sketch(pub Vec<Node>);

pub const INPUT: usize = 0;
/// Past the end of any axis, in every format.
pub const END: i64 = i32::MAX as i64;

impl Default for Sketch {
    fn default() -> Self {
        Self(vec![Node { op: Op::Input, inputs: Vec::new(), kind: Kind::Float }])
    }
}

impl Sketch {
    pub fn name(&self, value: usize) -> String {
        match value {
            INPUT => "x".into(),
            _ if value + 1 == self.0.len() => "y".into(),
            _ => format!("v{value}"),
        }
    }

    pub fn add(&mut self, op: Op, inputs: &[usize]) -> usize {
        let kind = match op {
            Op::Ints(..) | Op::Shape => Kind::Int,
            Op::Fft(_) => Kind::Complex,
            Op::Floats(..) | Op::ToFloat | Op::Magnitude | Op::Real | Op::Imaginary => Kind::Float,
            _ => self.0[inputs[0]].kind,
        };
        self.0.push(Node { op, inputs: inputs.to_vec(), kind });
        self.0.len() - 1
    }

    pub fn floats(&mut self, shape: &[i64], values: &[f32]) -> usize {
        self.add(Op::Floats(shape.into(), values.into()), &[])
    }

    pub fn ints(&mut self, shape: &[i64], values: &[i64]) -> usize {
        self.add(Op::Ints(shape.into(), values.into()), &[])
    }

    pub fn list(&mut self, values: &[i64]) -> usize {
        self.ints(&[values.len() as i64], values)
    }

    pub fn with_list(&mut self, op: Op, x: usize, values: &[i64]) -> usize {
        let list = self.list(values);
        self.add(op, &[x, list])
    }

    pub fn with_int(&mut self, op: Op, x: usize, number: i64) -> usize {
        let number = self.ints(&[], &[number]);
        self.add(op, &[x, number])
    }

    pub fn with_float(&mut self, op: Op, x: usize, number: f32) -> usize {
        let number = self.floats(&[], &[number]);
        self.add(op, &[x, number])
    }

    /// The size of an axis, as a list of one.
    pub fn size(&mut self, x: usize, axis: i64) -> usize {
        let shape = self.add(Op::Shape, &[x]);
        self.with_list(Op::Gather(0), shape, &[axis])
    }

    /// To a shape that is joined from lists.
    pub fn reshape(&mut self, x: usize, lists: &[usize]) -> usize {
        let shape = self.add(Op::Concat(0), lists);
        self.add(Op::Reshape, &[x, shape])
    }

    /// From 0 up to a list of one.
    pub fn count_to(&mut self, count: usize) -> usize {
        let inputs = [self.ints(&[], &[0]), self.with_int(Op::Gather(0), count, 0), self.ints(&[], &[1])];
        self.add(Op::Range, &inputs)
    }

    /// `begin:end:step` along one axis, where `end` is a list of one.
    pub fn slice_to(&mut self, x: usize, axis: usize, begin: i64, end: usize, step: i64) -> usize {
        let after = |before: i64, last: i64| [vec![before; axis], vec![last]].concat();
        let earlier_ends = self.list(&vec![END; axis]);
        let ends = if axis == 0 { end } else { self.add(Op::Concat(0), &[earlier_ends, end]) };
        let inputs = [x, self.list(&after(0, begin)), ends, self.list(&after(1, step))];
        self.add(Op::Slice, &inputs)
    }

    pub fn slice(&mut self, x: usize, axis: usize, begin: i64, end: i64, step: i64) -> usize {
        let end = self.list(&[end]);
        self.slice_to(x, axis, begin, end, step)
    }

    pub fn pad(&mut self, x: usize, rank: usize, axis: usize, before: i64, after: i64) -> usize {
        let amounts: Vec<_> = (0..rank).flat_map(|at| if at == axis { [before, after] } else { [0, 0] }).collect();
        let amounts = self.ints(&[rank as i64, 2], &amounts);
        self.add(Op::Pad, &[x, amounts])
    }
}
