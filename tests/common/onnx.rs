//! Writes small ONNX files of operator set 20.
#![allow(dead_code, reason = "each test crate uses a part")]

use crate::protobuf::{nested, number};

pub const FLOAT: i64 = 1;
pub const UINT8: i64 = 2;
pub const INT8: i64 = 3;
pub const HALF: i64 = 10;
pub const INT4: i64 = 22;
pub const BOOL: i64 = 9;
pub const DOUBLE: i64 = 11;
pub const INT64: i64 = 7;

pub fn int(name: &str, value: i64) -> Vec<u8> {
    [nested(1, name), number(3, value), number(20, 2)].concat()
}

pub fn ints(name: &str, values: &[i64]) -> Vec<u8> {
    [nested(1, name), values.iter().flat_map(|&value| number(8, value)).collect(), number(20, 7)].concat()
}

pub fn text(name: &str, value: &str) -> Vec<u8> {
    [nested(1, name), nested(4, value), number(20, 3)].concat()
}

#[derive(Default)]
pub struct Writer {
    graph: Vec<u8>,
    unnamed: usize,
}

impl Writer {
    fn named(&mut self, name: Option<&str>) -> String {
        self.unnamed += 1;
        name.map_or_else(|| format!("extra{}", self.unnamed), String::from)
    }

    pub fn tensor(&mut self, name: Option<&str>, dtype: i64, shape: &[i64], bytes: Vec<u8>) -> String {
        let (name, sizes) = (self.named(name), shape.iter().flat_map(|&size| number(1, size)).collect());
        self.graph.extend(nested(5, [sizes, number(2, dtype), nested(8, &name), nested(9, bytes)].concat()));
        name
    }

    pub fn floats(&mut self, name: Option<&str>, shape: &[i64], values: &[f32]) -> String {
        self.tensor(name, FLOAT, shape, values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }

    pub fn ints(&mut self, name: Option<&str>, shape: &[i64], values: &[i64]) -> String {
        self.tensor(name, INT64, shape, values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }

    pub fn node(&mut self, name: Option<&str>, op: &str, inputs: &[&str], attributes: &[Vec<u8>]) -> String {
        let (name, inputs) = (self.named(name), inputs.iter().flat_map(|input| nested(1, input)).collect());
        let attributes = attributes.iter().flat_map(|attribute| nested(5, attribute)).collect();
        self.graph.extend(nested(1, [inputs, nested(2, &name), nested(3, &name), nested(4, op), attributes].concat()));
        name
    }

    /// In `shape`, -1 is an open axis.
    pub fn input(&mut self, name: &str, dtype: i64, shape: &[i64]) {
        let size = |&size: &i64| nested(1, if size < 0 { nested(2, "open") } else { number(1, size) });
        let ty = [number(1, dtype), nested(2, shape.iter().flat_map(size).collect::<Vec<_>>())].concat();
        self.graph.extend(nested(11, [nested(1, name), nested(2, nested(1, ty))].concat()));
    }

    fn with_outputs(mut self, outputs: &[&str]) -> Vec<u8> {
        for name in outputs {
            self.graph.extend(nested(12, [nested(1, name), nested(2, nested(1, number(1, FLOAT)))].concat()));
        }
        self.graph
    }

    /// The graph as an attribute of this name, with these outputs of floats.
    pub fn branch(self, name: &str, outputs: &[&str]) -> Vec<u8> {
        [nested(1, name), nested(6, self.with_outputs(outputs)), number(20, 5)].concat()
    }

    /// A node with several outputs.
    pub fn node_giving(&mut self, outputs: &[&str], op: &str, inputs: &[&str], attributes: &[Vec<u8>]) {
        let names = |field, names: &[&str]| names.iter().flat_map(|name| nested(field, name)).collect();
        let attributes = attributes.iter().flat_map(|attribute| nested(5, attribute)).collect();
        self.graph.extend(nested(1, [names(1, inputs), names(2, outputs), nested(4, op), attributes].concat()));
    }

    /// The file, with these outputs of floats.
    pub fn finish(self, outputs: &[&str]) -> Vec<u8> {
        [number(1, 10), nested(7, self.with_outputs(outputs)), nested(8, number(2, 20))].concat()
    }
}
