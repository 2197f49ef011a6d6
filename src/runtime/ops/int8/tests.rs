use super::{IntegerLayer, Narrowing, Rounding, engine::Engine, product::Layer};
use crate::runtime::{
    executor::evaluate,
    graph::{Context, DataType, Graph, Tensor, volume},
    ops::window::{Padding, Sliding},
};

fn run(op: IntegerLayer, tensors: &[Tensor]) -> Vec<i64> {
    let mut graph = Graph::default();
    let inputs: Vec<_> = tensors.iter().map(|tensor| graph.constant(tensor.clone())).collect();
    graph.add(op, &inputs);
    let outputs = evaluate(&graph.nodes[0], &|id| graph.tensor(id).cloned(), &mut Context::new(1 << 28, 0));
    outputs.unwrap()[0].ints().unwrap()
}

/// Half of the bytes are at an end of the range of either type.
fn bytes(rng: &mut fastrand::Rng, dtype: DataType, shape: &[usize]) -> Tensor {
    let mut byte = || if rng.bool() { [0, 127, 128, 255][rng.usize(..4)] } else { rng.u8(..) };
    Tensor::from_bytes(dtype, shape, &(0..volume(shape)).map(|_| byte()).collect::<Vec<_>>()).unwrap()
}

#[test]
fn every_instruction_set_gives_the_exact_sums_and_the_same_bytes() {
    let mut rng = fastrand::Rng::with_seed(8);
    // ARM is tested under an emulator.
    for case in 0..if cfg!(target_arch = "aarch64") { 45 } else { 300 } {
        let (groups, depth, columns) = match case % 3 {
            0 if case % 2 == 0 => (1, 16 * rng.usize(1..4), rng.usize(1..40)),
            0 => (1, rng.usize(1..40), rng.usize(1..40)),
            1 => (rng.usize(2..40), 1, 1),
            _ => (rng.usize(2..4), rng.usize(1..6), rng.usize(1..20)),
        };
        let (steps, kernel, dilation) = (rng.usize(1..140), rng.usize(1..6), rng.usize(1..3));
        let (outputs, before) = (groups * columns, (kernel - 1) * dilation / 2);
        let [a, b, c] = [(); 3].map(|()| if rng.bool() { DataType::I8 } else { DataType::U8 });
        let mut tensors = vec![
            bytes(&mut rng, a, &[1, steps, groups * depth]),
            bytes(&mut rng, b, &[outputs, kernel, depth]),
            if rng.bool() { bytes(&mut rng, b, &[outputs]) } else { Tensor::vector(&vec![0i8; outputs]) },
            bytes(&mut rng, a, &[]),
            Tensor::vector(&(0..outputs).map(|_| rng.i32(-9999..9999)).collect::<Vec<_>>()),
        ];
        let [x, w, w_zero, x_zero, bias] = [0, 1, 2, 3, 4].map(|index| tensors[index].ints().unwrap());
        let sum = |at: usize| {
            let (step, channel) = (at / outputs, at % outputs);
            let product = |k: usize| {
                let position = (step + k / depth * dilation).checked_sub(before).filter(|&at| at < steps)?;
                let value = x[(position * groups + channel / columns) * depth + k % depth] - x_zero[0];
                Some(value * (w[channel * kernel * depth + k] - w_zero[channel]))
            };
            bias[channel] + (0..kernel * depth).filter_map(product).sum::<i64>()
        };
        let sums: Vec<_> = (0..steps * outputs).map(sum).collect();
        let sliding = Sliding { dilations: vec![dilation], padding: Padding::Same, ..Sliding::default() };
        let on_each = |narrowing, tensors: &[Tensor]| -> Vec<_> {
            let layers = Engine::available().into_iter().map(|engine| Layer::on(engine, Some(sliding.clone())));
            layers.map(|layer| run(IntegerLayer { layer, narrowing }, tensors)).collect()
        };
        assert!(on_each(None, &tensors).iter().all(|found| *found == sums), "case {case}");

        // Only some cases have factors of 1 and more, which take other instructions.
        let exponents = -16..[0, 2][rng.usize(..2)];
        let factors: Vec<_> =
            (0..outputs).map(|_| [1.0, 1.37][rng.usize(..2)] * 2f64.powi(rng.i32(exponents.clone()))).collect();
        tensors.extend([Tensor::vector(&factors), bytes(&mut rng, c, &[])]);
        let (zero, lowest) = (tensors[6].ints().unwrap()[0], if c == DataType::I8 { -128.0 } else { 0.0 });
        for (rounding, min) in [(Rounding::Float, -200), (Rounding::FixedPoint, -200), (Rounding::FixedPoint, 0)] {
            let found = on_each(Some(Narrowing { rounding, min, max: 100 }), &tensors);
            assert!(found.iter().all(|bytes| *bytes == found[0]), "case {case}, {rounding:?}");
            for (at, (&byte, &sum)) in found[0].iter().zip(&sums).enumerate() {
                let real = (sum as f64 * factors[at % outputs]).clamp(min.into(), 100.0) + zero as f64;
                assert!((byte as f64 - real.clamp(lowest, lowest + 255.0)).abs() <= 0.751, "case {case}, {rounding:?}");
            }
        }
    }
}

#[test]
fn a_long_sum_of_extreme_products_is_exact() {
    let tensors = [Tensor::new(&[1, 4096], &[255u8; 4096]).unwrap(), Tensor::new(&[1, 4096], &[-128i8; 4096]).unwrap()];
    for engine in Engine::available() {
        assert_eq!(
            run(IntegerLayer { layer: Layer::on(engine, None), narrowing: None }, &tensors),
            [-255 * 128 * 4096]
        );
    }
}
