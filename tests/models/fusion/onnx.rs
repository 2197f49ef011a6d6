//! A sketch as an ONNX model of operator set 20.

use super::sketch::{Op, Sketch};
use crate::builder::{nested, number};

const FLOAT: i64 = 1;
const INT64: i64 = 7;

fn int(name: &str, value: i64) -> Vec<u8> {
    [nested(1, name), number(3, value), number(20, 2)].concat()
}

fn ints(name: &str, values: &[i64]) -> Vec<u8> {
    [nested(1, name), values.iter().flat_map(|&value| number(8, value)).collect(), number(20, 7)].concat()
}

fn text(name: &str, value: &str) -> Vec<u8> {
    [nested(1, name), nested(4, value), number(20, 3)].concat()
}

#[derive(Default)]
struct Writer {
    graph: Vec<u8>,
    unnamed: usize,
}

impl Writer {
    fn named(&mut self, name: Option<&str>) -> String {
        self.unnamed += 1;
        name.map_or_else(|| format!("extra{}", self.unnamed), String::from)
    }

    fn tensor(&mut self, name: Option<&str>, dtype: i64, shape: &[i64], bytes: Vec<u8>) -> String {
        let (name, sizes) = (self.named(name), shape.iter().flat_map(|&size| number(1, size)).collect());
        self.graph.extend(nested(5, [sizes, number(2, dtype), nested(8, &name), nested(9, bytes)].concat()));
        name
    }

    fn floats(&mut self, name: Option<&str>, shape: &[i64], values: &[f32]) -> String {
        self.tensor(name, FLOAT, shape, values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }

    fn ints(&mut self, name: Option<&str>, shape: &[i64], values: &[i64]) -> String {
        self.tensor(name, INT64, shape, values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }

    fn node(&mut self, name: Option<&str>, op: &str, inputs: &[&str], attributes: &[Vec<u8>]) -> String {
        let (name, inputs) = (self.named(name), inputs.iter().flat_map(|input| nested(1, input)).collect());
        let attributes = attributes.iter().flat_map(|attribute| nested(5, attribute)).collect();
        self.graph.extend(nested(1, [inputs, nested(2, &name), nested(3, &name), nested(4, op), attributes].concat()));
        name
    }

    fn add(&mut self, name: Option<&str>, op: &Op, inputs: &[&str]) -> String {
        match op {
            Op::Input => String::new(),
            Op::Floats(shape, values) => self.floats(name, shape, values),
            Op::Ints(shape, values) => self.ints(name, shape, values),
            Op::Reshape => self.node(name, "Reshape", inputs, &[int("allowzero", 1)]),
            Op::Slice => self.node(name, "Slice", &[inputs[0], inputs[1], inputs[2], "", inputs[3]], &[]),
            Op::Gather(axis) => self.node(name, "Gather", inputs, &[int("axis", *axis)]),
            Op::Concat(axis) => self.node(name, "Concat", inputs, &[int("axis", *axis)]),
            Op::Pad => {
                let (columns, flat) = (self.node(None, "Transpose", &inputs[1..], &[]), self.ints(None, &[1], &[-1]));
                let amounts = self.node(None, "Reshape", &[&columns, &flat], &[]);
                self.node(name, "Pad", &[inputs[0], &amounts], &[])
            }
            Op::Quotient => self.node(name, "Div", inputs, &[]),
            Op::ToFloat => self.node(name, "Cast", inputs, &[int("to", FLOAT)]),
            Op::Fft(length) => {
                let (last, length) = (self.ints(None, &[1], &[-1]), self.ints(None, &[], &[*length]));
                let real = self.node(None, "Unsqueeze", &[inputs[0], &last], &[]);
                self.node(name, "DFT", &[&real, &length], &[int("onesided", 1)])
            }
            Op::Magnitude => {
                let last = self.ints(None, &[1], &[-1]);
                self.node(name, "ReduceL2", &[inputs[0], &last], &[int("keepdims", 0)])
            }
            Op::Real | Op::Imaginary => {
                let part = self.ints(None, &[], &[matches!(op, Op::Imaginary).into()]);
                self.node(name, "Gather", &[inputs[0], &part], &[int("axis", -1)])
            }
            Op::Conv { filters, stride, same } => {
                let shape = [filters.len() as i64, 1, 1, filters[0].len() as i64];
                let weights = self.floats(None, &shape, &filters.concat());
                let signal = self.node(None, "Transpose", inputs, &[ints("perm", &[0, 3, 1, 2])]);
                let options =
                    [ints("strides", &[1, *stride]), text("auto_pad", if *same { "SAME_UPPER" } else { "VALID" })];
                let filtered = self.node(None, "Conv", &[&signal, &weights], &options);
                self.node(name, "Transpose", &[&filtered], &[ints("perm", &[0, 2, 3, 1])])
            }
            same_name => self.node(name, &format!("{same_name:?}"), inputs, &[]),
        }
    }
}

pub fn write(sketch: &Sketch) -> Vec<u8> {
    let mut writer = Writer::default();
    for (value, node) in sketch.0.iter().enumerate() {
        let names: Vec<_> = node.inputs.iter().map(|&input| sketch.name(input)).collect();
        let (name, inputs) = (sketch.name(value), Vec::from_iter(names.iter().map(String::as_str)));
        match (&node.op, node.inputs.get(1).map(|&input| &sketch.0[input].op)) {
            (Op::Transpose, Some(Op::Ints(_, order))) => {
                writer.node(Some(&name), "Transpose", &inputs[..1], &[ints("perm", order)])
            }
            (op, _) => writer.add(Some(&name), op, &inputs),
        };
    }
    let open = nested(2, [nested(1, nested(2, "batch")), nested(1, nested(2, "samples"))].concat());
    let floats =
        |name, shape: &[u8]| [nested(1, name), nested(2, nested(1, [&number(1, FLOAT), shape].concat()))].concat();
    let graph = [writer.graph, nested(11, floats("x", &open)), nested(12, floats("y", &[]))].concat();
    [number(1, 10), nested(7, graph), nested(8, number(2, 20))].concat()
}
