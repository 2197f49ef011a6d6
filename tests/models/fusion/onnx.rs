//! A sketch as an ONNX model.

use super::sketch::{Op, Sketch};
use crate::onnx::{FLOAT, Writer, int, ints, text};

impl Writer {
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
    writer.input("x", FLOAT, &[-1, -1]);
    writer.finish(&["y"])
}
