use std::sync::Arc;

use fastrand::Rng;

use super::{Motion, slide};
use crate::runtime::{
    executor::{Frame, probe},
    graph::{Context, DataType, Graph, Tensor, TensorType, ValueId, elements, elements_mut, volume},
    ops::{
        binary::Binary,
        conv::Conv,
        pad::{Pad, PadMode},
        pool::{Pool, Pooling},
        shape::{Reshape, ShapeOf},
        slice::Transpose,
        unary::Unary,
        window::{Padding, Sliding},
    },
    rewrite,
};

fn noise(shape: &[usize], random: &mut Rng) -> Tensor {
    Tensor::new(shape, &Vec::from_iter((0..volume(shape)).map(|_| random.f32() - 0.5))).unwrap()
}

/// A layer on `[1, height, width, channels]`. Many of them do not slide.
fn layer(graph: &mut Graph, x: ValueId, shape: &[usize], random: &mut Rng) -> ValueId {
    let mut pair = |most: usize| vec![random.usize(1..=most), random.usize(1..=most)];
    let (kernel, strides, dilations) = (pair(3), pair(2), pair(2));
    let paddings = [Padding::Valid, Padding::Valid, Padding::Same, Padding::Explicit(vec![(0, 0), (1, 1)])];
    let sliding = Sliding { strides, dilations, padding: random.choice(paddings).unwrap(), ceil: random.u8(..6) == 0 };
    let (op, operand): (Arc<dyn crate::runtime::graph::Operator>, _) = match random.u8(..11) {
        0..=2 => (Arc::new(Conv::new(sliding)), noise(&[kernel[0], kernel[1], shape[3], 3], random)),
        3 => return graph.add(Pool { kind: Pooling::Average, kernel, sliding }, &[x]),
        4 => {
            let sliding = Sliding { strides: kernel.clone(), dilations: Vec::new(), ..sliding };
            return graph.add(Pool { kind: Pooling::Max, kernel, sliding }, &[x]);
        }
        5 => {
            let squares = graph.add(Unary::Square, &[x]);
            return graph.add(Binary::Sub, &[x, squares]);
        }
        6 => (
            Arc::new(Binary::Add),
            noise(&Vec::from_iter(shape.iter().map(|&it| [it, 1, 1][random.usize(..3)])), random),
        ),
        7 => (Arc::new(Transpose), Tensor::vector(&[0i64, 2, 1, 3])),
        8 => {
            (Arc::new(Pad(PadMode::Constant)), Tensor::vector(&[0, random.i64(0..2), 1, 0, 0, -random.i64(0..2), 0, 0]))
        }
        9 => {
            let sizes = [[1, shape[1], shape[3], shape[2]], [1, shape[2], shape[1], shape[3]]][random.usize(..2)];
            (Arc::new(Reshape::default()), Tensor::vector(&sizes.map(|size| size as i64)))
        }
        _ => {
            let own_shape = graph.add(ShapeOf(DataType::I64), &[x]);
            return graph.add(Reshape::default(), &[x, own_shape]);
        }
    };
    let operand = graph.constant(operand);
    graph.add_shared(op, &[x, operand], 1)[0]
}

/// Its last value is an output, and so is one from the middle.
fn random_graph(input: &TensorType, random: &mut Rng) -> Option<Graph> {
    let mut graph = Graph::default();
    let mut values = vec![graph.value()];
    graph.inputs = values.clone();
    for _ in 0..random.usize(2..7) {
        let x = *values.last()?;
        let shape = probe(&graph, &[Some(input.clone())], 0).ty(x).filter(|ty| ty.len() > 0)?.shape.to_vec();
        values.push(layer(&mut graph, x, &shape, random));
    }
    graph.outputs = vec![*values.last()?, *random.choice(&values)?];
    probe(&graph, &[Some(input.clone())], 0).failures.is_empty().then_some(graph)
}

fn run(frame: &mut Frame, shape: &[usize], values: &[f32]) -> Vec<f32> {
    let mut context = Context::new(1 << 30, 0);
    elements_mut(frame.input_mut(0, DataType::F32, shape, &context.budget).unwrap()).copy_from_slice(values);
    frame.run(None, &mut context).unwrap();
    [0, 1].iter().flat_map(|&index| elements::<f32>(frame.output_slot(index, None).1)).copied().collect()
}

#[test]
fn a_graph_that_slides_gives_what_it_gave_for_whole_windows() {
    const ROW: usize = 9 * 2;
    let mut slid_graphs = 0;
    for seed in 0..3000 {
        let mut random = Rng::with_seed(seed);
        let (rows, step) = (random.usize(16..40), random.choice([1, 2, 4, 6, 8]).unwrap());
        let window = TensorType::new(DataType::F32, &[1, rows, 9, 2]).unwrap();
        let Some(graph) = random_graph(&window, &mut random) else { continue };
        let graph = rewrite::optimize(graph, random.bool(), &mut Context::new(1 << 30, 0));
        let Some(slid) = slide(&graph, &window, Motion { axis: 1, step }) else { continue };
        slid_graphs += 1;
        let (mut whole, mut slid) = (Frame::new(Arc::new(graph), 0), Frame::new(Arc::new(slid), 0));
        let signal = noise(&[rows + 3 * step, ROW], &mut random);
        let signal = signal.values::<f32>().unwrap();
        for end in (step..=rows + 3 * step).step_by(step) {
            let got = run(&mut slid, &[1, step, 9, 2], &signal[(end - step) * ROW..end * ROW]);
            let Some(start) = end.checked_sub(rows) else { continue };
            let wanted = run(&mut whole, &window.shape, &signal[start * ROW..end * ROW]);
            // The mean of a window that lies wholly in the padding is NaN.
            let is_near = |(got, wanted): (&f32, &f32)| match wanted.is_finite() {
                true => (got - wanted).abs() < 1e-5 * (1.0 + wanted.abs()),
                false => got == wanted || (got.is_nan() && wanted.is_nan()),
            };
            assert!(got.len() == wanted.len() && got.iter().zip(&wanted).all(is_near), "seed {seed}");
        }
    }
    assert!(slid_graphs > 300, "{slid_graphs}");
}
