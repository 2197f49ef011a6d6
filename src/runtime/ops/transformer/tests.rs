//! Attention on every path of this CPU, against plain loops in `f64`.

use super::Attention;
use crate::{
    runtime::{
        executor::evaluate,
        graph::{Context, Graph, Tensor, ValueId, Workers, volume},
    },
    simd::on_every_path,
};

fn noise(random: &mut fastrand::Rng, shape: &[usize]) -> Tensor {
    Tensor::new(shape, &Vec::from_iter((0..volume(shape)).map(|_| random.f32() * 4.0 - 2.0))).unwrap()
}

fn run(op: Attention, tensors: &[Option<&Tensor>], threads: usize) -> Vec<f32> {
    let (mut graph, mut context) = (Graph::default(), Context::new(1 << 28, 0));
    context.workers = Workers::new(threads);
    let constant = |tensor: &Option<&Tensor>| tensor.map_or(ValueId::NONE, |tensor| graph.constant(tensor.clone()));
    let inputs: Vec<_> = tensors.iter().map(constant).collect();
    graph.add(op, &inputs);
    evaluate(&graph.nodes[0], &|id| graph.tensor(id).cloned(), &mut context).unwrap()[0].values().unwrap().to_vec()
}

#[test]
fn attention_equals_a_plain_loop_across_its_tiles_and_windows() {
    const HEADS: usize = 2;
    let mut random = fastrand::Rng::with_seed(3);
    for case in 0..60 {
        let (queries, keys) = ([1, 3, 8, 25, 50, 390][case % 6], random.usize(1..150));
        let (width, outputs, position) = (random.usize(1..36), random.usize(1..20), random.i64(-3..100));
        let [before, after] = [(); 2].map(|()| random.bool().then(|| random.usize(..90)));
        let (cap, real) = ((case % 5 == 0).then_some(1.5), if case % 4 == 0 { random.usize(..=keys) } else { keys });
        let shapes = [[1, HEADS, queries, width], [1, 1, keys, width], [1, 1, keys, outputs], [1, 1, queries, keys]];
        let tensors = shapes.map(|shape| noise(&mut random, &shape));
        let [q, k, v, bias] = tensors.each_ref().map(|tensor| tensor.values::<f32>().unwrap());
        let mut wanted = Vec::new();
        for (row, query) in q.chunks(width).enumerate() {
            let weight = |key: usize| {
                let apart = key as i64 - position - (row % queries) as i64;
                let is_seen = before.is_none_or(|it| -apart <= it as i64) && after.is_none_or(|it| apart <= it as i64);
                let dot: f64 = query.iter().zip(&k[key * width..]).map(|(a, b)| f64::from(a * b)).sum();
                let score = dot / (width as f64).sqrt();
                let score = cap.map_or(score, |cap: f32| f64::from(cap) * (score / f64::from(cap)).tanh());
                if is_seen { (score + f64::from(bias[row % queries * keys + key])).exp() } else { 0.0 }
            };
            let weights: Vec<_> = (0..real).map(weight).collect();
            let total = weights.iter().sum::<f64>().max(1e-300);
            let sum = |at: usize| weights.iter().zip(v.chunks(outputs)).map(|(w, v)| w * f64::from(v[at])).sum::<f64>();
            wanted.extend((0..outputs).map(|at| (sum(at) / total) as f32));
        }
        let (op, numbers) = (Attention { cap, before, after, ..Attention::default() }, [real as i64, position]);
        let ([q, k, v, bias], [real, position]) = (tensors.each_ref().map(Some), numbers.map(Tensor::scalar));
        let inputs = [q, k, v, bias, None, Some(&real), Some(&position)];
        on_every_path(|| {
            let found = run(op.clone(), &inputs, 1);
            assert!(found.len() == wanted.len(), "case {case}");
            assert!(found.iter().zip(&wanted).all(|(found, wanted)| (found - wanted).abs() < 1e-5), "case {case}");
        });
        assert_eq!(run(op.clone(), &inputs, 1), run(op, &inputs, 3), "case {case}");
    }
}
