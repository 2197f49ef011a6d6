//! Fourier transforms, windows and the mel matrix. ONNX has complex numbers as a last axis of two floats.

use super::{
    call::{Call, Outputs},
    tensors::computed,
};
use crate::runtime::{
    graph::{DataType, Graph, Operator, ValueId},
    ops::{
        binary::Binary,
        extra::{CosineWindow, MoveAxis},
        fourier::{Fourier, Transform},
        gather::Gather,
        pad::{Pad, PadMode},
        shape::{AsComplex, AsPairs},
        slice::Frames,
    },
};

/// An operator that makes a table, in the type that the node asks for.
pub(super) fn table(call: &mut Call, op: impl Operator) -> Outputs {
    let (values, dtype) = (call.same(op)?[0], computed(call.int("output_datatype", 1))?.dtype());
    Ok(vec![call.graph.cast(values, dtype)])
}

pub(super) fn window(call: &mut Call, terms: [f64; 3]) -> Outputs {
    table(call, CosineWindow { terms, periodic: call.flag("periodic", true) })
}

pub(super) fn hamming_window(call: &mut Call) -> Outputs {
    let (alpha, beta) = if call.import.opset < 29 { (25.0 / 46.0, 21.0 / 46.0) } else { (0.54, 0.46) };
    window(call, [call.float("alpha", alpha).into(), call.float("beta", beta).into(), 0.0])
}

/// From a last axis of real parts alone, or of both parts.
fn complex(graph: &mut Graph, x: ValueId) -> ValueId {
    let (shape, wanted, weights) = (graph.shape(x), graph.ints(&[0, 2]), graph.ints(&[0, 1]));
    let parts = graph.with_ints(Gather::default(), shape, &[-1]);
    let present = graph.binary(Binary::Mul, parts, weights);
    let inputs = [x, graph.binary(Binary::Sub, wanted, present), ValueId::NONE, graph.ints(&[-1])];
    let pairs = graph.add(Pad(PadMode::Constant), &inputs);
    graph.add(AsComplex, &[pairs])
}

pub(super) fn dft(call: &mut Call) -> Outputs {
    let ([x, length, mut axis], last) = (call.take(), call.graph.int(-2));
    if axis == ValueId::NONE {
        axis = call.axis(if call.import.opset < 20 { 1 } else { -2 });
    }
    let is_last = |known: Vec<i64>| known == [-2] || call.rank(x).is_some_and(|rank| known == [rank as i64 - 2]);
    let moves = !call.known_ints(axis).is_some_and(is_last);
    let transform = match (call.flag("inverse", false), call.flag("onesided", false)) {
        (false, true) => Transform::Real,
        (true, true) => Transform::InverseReal,
        (false, false) => Transform::Complex,
        (true, false) => Transform::InverseComplex,
    };
    let graph = &mut *call.graph;
    let x = if moves { graph.add(MoveAxis, &[x, axis, last]) } else { x };
    let x = if transform == Transform::Real { graph.squeeze(x, -1) } else { complex(graph, x) };
    let y = graph.add(Fourier::new(transform), &[x, length]);
    let y = if transform == Transform::InverseReal { graph.unsqueeze(y, -1) } else { graph.add(AsPairs, &[y]) };
    Ok(vec![if moves { graph.add(MoveAxis, &[y, last, axis]) } else { y }])
}

pub(super) fn stft(call: &mut Call) -> Outputs {
    let ([signal, hop, mut window, mut length], real) = (call.take(), call.flag("onesided", true));
    let graph = &mut *call.graph;
    // PyTorch's older exporter leaves the last axis out.
    let mut signal = graph.reshape(signal, if real { &[0, 0] } else { &[0, 0, -1] });
    if !real {
        signal = complex(graph, signal);
        window = if window == ValueId::NONE { window } else { graph.cast(window, DataType::Complex64) };
    }
    if length == ValueId::NONE {
        let shape = graph.shape(if window == ValueId::NONE { signal } else { window });
        length = graph.with_ints(Gather::default(), shape, &[-1]);
    }
    let frames = graph.add(Frames, &[signal, length, hop]);
    let windowed = graph.with_optional(Binary::Mul, frames, window);
    let spectra = graph.add(Fourier::new(if real { Transform::Real } else { Transform::Complex }), &[windowed, length]);
    call.give(AsPairs, &[spectra])
}
