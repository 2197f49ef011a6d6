//! Writes small GraphDef files, among them ones that TensorFlow would refuse to make.

pub use crate::protobuf::{nested, number};

pub const FLOAT: i64 = 1;
pub const INT32: i64 = 3;
pub const STRING: i64 = 7;
pub const INT64: i64 = 9;
pub const BOOL: i64 = 10;

fn dims(shape: &[i64]) -> Vec<u8> {
    shape.iter().flat_map(|&size| nested(2, number(1, size))).collect()
}

pub fn int(value: i64) -> Vec<u8> {
    number(3, value)
}

pub fn flag(value: bool) -> Vec<u8> {
    number(5, value.into())
}

pub fn ints(values: &[i64]) -> Vec<u8> {
    nested(1, values.iter().flat_map(|&value| number(3, value)).collect::<Vec<_>>())
}

pub fn text(value: &str) -> Vec<u8> {
    nested(2, value)
}

pub fn dtype(code: i64) -> Vec<u8> {
    number(6, code)
}

pub struct Builder(pub Vec<u8>);

impl Default for Builder {
    /// Of a version in which a placeholder without axes is a scalar.
    fn default() -> Self {
        Self(nested(4, number(1, 24)))
    }
}

impl Builder {
    pub fn node(mut self, name: &str, op: &str, inputs: &[&str], attributes: &[(&str, Vec<u8>)]) -> Self {
        let mut node = [nested(1, name), nested(2, op)].concat();
        node.extend(inputs.iter().flat_map(|input| nested(3, input)));
        node.extend(attributes.iter().flat_map(|(key, value)| nested(5, [nested(1, key), nested(2, value)].concat())));
        self.0.extend(nested(1, node));
        self
    }

    pub fn op(self, name: &str, op: &str, inputs: &[&str]) -> Self {
        self.node(name, op, inputs, &[])
    }

    pub fn input(self, name: &str, code: i64, shape: &[i64]) -> Self {
        self.node(name, "Placeholder", &[], &[("dtype", dtype(code)), ("shape", nested(7, dims(shape)))])
    }

    /// A constant of integers or booleans. As in TensorFlow, the last value repeats to fill the shape.
    pub fn constant(self, name: &str, code: i64, shape: &[i64], values: &[i64]) -> Self {
        let mut tensor = [number(1, code), nested(2, dims(shape))].concat();
        tensor.extend(values.iter().flat_map(|&value| {
            number(
                match code {
                    BOOL => 11,
                    INT64 => 10,
                    _ => 7,
                },
                value,
            )
        }));
        self.node(name, "Const", &[], &[("dtype", dtype(code)), ("value", nested(8, tensor))])
    }

    pub fn floats(self, name: &str, shape: &[i64], values: &[f32]) -> Self {
        let bytes: Vec<_> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let tensor = [number(1, FLOAT), nested(2, dims(shape)), nested(4, bytes)].concat();
        self.node(name, "Const", &[], &[("dtype", dtype(FLOAT)), ("value", nested(8, tensor))])
    }

    /// `count` is how often a TensorFlow 1 loop has added 1 to `start` on its way up to `end`.
    pub fn counting_loop(self, start: &str, end: &str) -> Self {
        let frame = [("frame_name", text("loop"))];
        self.node("enter", "Enter", &[start], &frame)
            .node("bound", "Enter", &[end], &frame)
            .op("merge", "Merge", &["enter", "next"])
            .op("below", "NotEqual", &["merge", "bound"])
            .op("condition", "LoopCond", &["below"])
            .op("switch", "Switch", &["merge", "condition"])
            .constant("one", INT32, &[], &[1])
            .op("sum", "Add", &["switch:1", "one"])
            .op("next", "NextIteration", &["sum"])
            .op("exit", "Exit", &["switch"])
            .op("count", "Sub", &["exit", start])
    }
}
