//! A sketch as a frozen TensorFlow graph.

use super::sketch::{Op, Sketch};
use crate::builder::{Builder, FLOAT, INT32, dtype, ints, text};

pub fn write(sketch: &Sketch) -> Vec<u8> {
    let mut file = Builder::default();
    for (value, node) in sketch.0.iter().enumerate() {
        let (name, extra) = (&*sketch.name(value), &*format!("extra{value}"));
        let names: Vec<_> = node.inputs.iter().map(|&input| sketch.name(input)).collect();
        let inputs: Vec<_> = names.iter().map(String::as_str).collect();
        let with_extra = [&inputs[..], &[extra]].concat();
        file = match &node.op {
            Op::Input => file.input(name, FLOAT, &[-1, -1]),
            Op::Floats(shape, values) => file.floats(name, shape, values),
            Op::Ints(shape, values) => file.constant(name, INT32, shape, values),
            Op::Gather(axis) => file.constant(extra, INT32, &[], &[*axis]).op(name, "GatherV2", &with_extra),
            Op::Concat(axis) => file.constant(extra, INT32, &[], &[*axis]).op(name, "ConcatV2", &with_extra),
            Op::Fft(length) => file.constant(extra, INT32, &[1], &[*length]).op(name, "RFFT", &with_extra),
            Op::ToFloat => file.node(name, "Cast", &inputs, &[("SrcT", dtype(INT32)), ("DstT", dtype(FLOAT))]),
            Op::Conv { filters, stride, same } => {
                let taps = filters[0].len();
                let weights: Vec<_> = (0..taps).flat_map(|tap| filters.iter().map(move |filter| filter[tap])).collect();
                let padding = text(if *same { "SAME" } else { "VALID" });
                let file = file.floats(extra, &[1, taps as i64, 1, filters.len() as i64], &weights);
                file.node(name, "Conv2D", &with_extra, &[("strides", ints(&[1, 1, *stride, 1])), ("padding", padding)])
            }
            Op::Slice => file.op(name, "StridedSlice", &inputs),
            Op::Max => file.op(name, "Maximum", &inputs),
            Op::Quotient => file.op(name, "FloorDiv", &inputs),
            Op::MatMul => file.op(name, "BatchMatMulV2", &inputs),
            Op::Magnitude => file.op(name, "ComplexAbs", &inputs),
            Op::Imaginary => file.op(name, "Imag", &inputs),
            same_name => file.op(name, &format!("{same_name:?}"), &inputs),
        };
    }
    file.0
}
