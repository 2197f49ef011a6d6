//! The SIMD kernels on every path of this CPU, against plain loops in `f64`.

use super::{
    depthwise::{self, Combine},
    gemm::{Packed, Rows, Starts, Target},
    unary::Unary,
    vector::Clamp,
};
use crate::simd::on_every_path;

fn noise(random: &mut fastrand::Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| random.f32() * 2.0 - 1.0).collect()
}

const CLAMP: Clamp = Clamp { min: -1.5, max: 2.0 };

#[test]
fn products_of_every_tile_shape_equal_a_plain_loop() {
    let mut random = fastrand::Rng::with_seed(1);
    for count in (0..=14).chain([97, 121, 122, 200]) {
        for columns in (1..=18).chain([24, 31, 33, 48, 65, 100, 130]) {
            let (run, taps, step) =
                (random.usize(..22), &[0, 40, 7][..random.usize(1..=3)], columns + random.usize(..2));
            let starts: Vec<_> = (0..count).map(|_| random.u32(..100)).collect();
            let [values, weights, bias] = [161, taps.len() * run * columns, columns].map(|len| noise(&mut random, len));
            let weight = |k: usize, column: usize| weights[k * columns + column];
            on_every_path(|| {
                let (mut packed, mut product) = (Packed::default(), vec![9.0; count * step]);
                packed.fill(taps.len(), run, columns, weight);
                let rows = Rows { values: &values, starts: Starts::Listed(&starts), taps };
                packed.multiply(rows, Target { values: &mut product, step, bias: Some(&bias), clamp: CLAMP });
                for (at, got) in product.into_iter().enumerate() {
                    let (start, column) = (starts[at / step], at % step);
                    let term =
                        |k: usize| f64::from(values[(start + taps[k / run]) as usize + k % run] * weight(k, column));
                    let sum = |bias: &f32| (0..taps.len() * run).map(term).sum::<f64>() as f32 + bias;
                    let wanted = bias.get(column).map_or(9.0, |bias| sum(bias).clamp(CLAMP.min, CLAMP.max));
                    assert!((got - wanted).abs() < 1e-5, "{count} × {columns} at {at}: {got}, not {wanted}");
                }
            });
        }
    }
}

#[test]
fn depthwise_windows_equal_a_plain_loop() {
    let (mut random, taps) = (fastrand::Rng::with_seed(2), [0, 30, 11]);
    for (count, channels) in
        [1, 7, 8, 19].into_iter().flat_map(|count| (1..=20).chain([32, 37]).map(move |channels| (count, channels)))
    {
        let [values, weights] = [3 * count + 70, 3 * channels].map(|len| noise(&mut random, len));
        let rows = Rows { values: &values, starts: Starts::Even { count, step: 3 }, taps: &taps };
        on_every_path(|| {
            for combine in [Combine::Weighted(&weights), Combine::Sum, Combine::Max] {
                let mut results = vec![9.0; count * channels];
                depthwise::run(rows, combine, Target::plain(&mut results, channels, None));
                for (at, got) in results.into_iter().enumerate() {
                    let window = taps.map(|tap| values[at / channels * 3 + tap as usize + at % channels]);
                    let wanted = match combine {
                        Combine::Weighted(_) => {
                            (0..3).map(|tap| window[tap] * weights[tap * channels + at % channels]).sum()
                        }
                        Combine::Sum => window.iter().sum(),
                        Combine::Max => window.into_iter().fold(f32::MIN, f32::max),
                    };
                    assert!((got - wanted).abs() < 1e-6, "{count} × {channels} at {at}: {got}, not {wanted}");
                }
            }
        });
    }
}

/// By Simpson's rule, from its definition.
fn erf(x: f64) -> f64 {
    let end = x.clamp(-6.0, 6.0);
    let weight = |step: u32| if step.is_multiple_of(600) { 1.0 } else { f64::from(2 + step % 2 * 2) };
    let sum: f64 = (0..=600).map(|step| weight(step) * (-(end * f64::from(step) / 600.0).powi(2)).exp()).sum();
    sum * end / 1800.0 * std::f64::consts::FRAC_2_SQRT_PI
}

#[test]
fn activations_are_within_a_millionth_and_keep_nan() {
    type Exact = fn(f64) -> f64;
    let functions: [(Unary, Exact); 7] = [
        (Unary::Sigmoid, |x| 1.0 / (1.0 + (-x).exp())),
        (Unary::Tanh, f64::tanh),
        (Unary::Erf, erf),
        (Unary::ExpM1, f64::exp_m1),
        (Unary::Ln1p, f64::ln_1p),
        (Unary::Softplus, |x| x.exp().ln_1p()),
        (Unary::Clamp(CLAMP), |x| x.clamp(-1.5, 2.0)),
    ];
    let sizes = (0..800).map(|step| 80.0 * 0.975f32.powi(step));
    let inputs: Vec<_> = sizes.flat_map(|size| [size, -size]).chain([0.0, f32::NAN, f32::NEG_INFINITY]).collect();
    for (op, exact) in functions {
        on_every_path(|| {
            let mut outputs = vec![0.0; inputs.len()];
            op.run(&inputs, &mut outputs);
            for (&x, got) in inputs.iter().zip(outputs) {
                let wanted = exact(x.into()) as f32;
                let close = (got - wanted).abs() <= 1e-6 * wanted.abs() + 1e-37;
                assert!(close || (got.is_nan() && wanted.is_nan()), "{op:?} of {x}: {got}, not {wanted}");
            }
        });
    }
}
