//! Each way to store weights, on every path of this CPU, against plain loops.

use bytes::Bytes;

use super::{Format, Matrix, Right, Scales, multiply, pack};
use crate::{
    runtime::{
        graph::{Context, Data, Tensor, Workers, elements},
        ops::{
            gemm::{Rows, Starts, Target},
            vector::Clamp,
        },
    },
    simd::on_every_path,
};

const CLAMP: Clamp = Clamp { min: -8.0, max: 9.0 };

fn noise(random: &mut fastrand::Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| random.f32() * 2.0 - 1.0).collect()
}

/// A matrix at an odd address, and the floats that its lines stand for.
fn random_matrix(random: &mut fastrand::Rng, format: Format, lines: usize, length: usize) -> (Matrix, Vec<f32>) {
    let mut values = noise(random, lines * length);
    let (mut bytes, mut scales) = (vec![0], None);
    let levels = match format {
        Format::Bytes { .. } => 255,
        _ => 15,
    };
    match format {
        Format::Float => bytes.extend(values.iter().flat_map(|value| value.to_le_bytes())),
        Format::Half => {
            values.iter_mut().for_each(|value| *value = half::f16::from_f32(value.powi(5)).to_f32());
            bytes.extend(values.iter().flat_map(|&value| half::f16::from_f32(value).to_le_bytes()));
        }
        Format::Brain => {
            values.iter_mut().for_each(|value| *value = half::bf16::from_f32(*value).to_f32());
            bytes.extend(values.iter().flat_map(|&value| half::bf16::from_f32(value).to_le_bytes()));
        }
        Format::Bytes { .. } | Format::Nibbles { .. } => {
            let (group, shift) = (random.usize(1..4), [0, 4, 5, Scales::WHOLE_LINES][random.usize(..4)]);
            let step = ((length - 1) >> shift) + 1;
            let factors: Vec<_> = noise(random, lines * step).iter().map(|it| it / f32::from(levels)).collect();
            let zeros: Vec<_> = factors.iter().map(|_| random.u8(..=levels)).collect();
            let unsigned: Vec<_> = values.iter().map(|_| random.u8(..=levels)).collect();
            for (index, value) in values.iter_mut().enumerate() {
                let block = index / length / group * step + ((index % length) >> shift);
                *value = (f32::from(unsigned[index]) - f32::from(zeros[block])) * factors[block];
            }
            let stored: Vec<_> = unsigned.iter().map(|level| level.wrapping_sub(format.bias()) & levels).collect();
            bytes.extend(if levels == 255 {
                stored
            } else {
                stored.chunks(2).map(|two| two[0] | two[1] << 4).collect()
            });
            scales = Some(Scales { factors: Tensor::vector(&factors), zeros: zeros.into(), lines: group, step, shift });
        }
    }
    let flat = Matrix::flat(Bytes::from(bytes).slice(1..), format, lines * length, true);
    (Matrix { lines, length, pitch: length, scales, ..flat }, values)
}

fn product(rows: Rows, right: &Right, bias: &[f32], threads: usize) -> Vec<f32> {
    let (mut context, mut values) = (Context::new(1 << 28, 0), vec![f32::NAN; rows.count() * bias.len()]);
    context.workers = Workers::new(threads);
    let target = Target { values: &mut values, step: bias.len(), bias: Some(bias), clamp: CLAMP };
    multiply(rows, right, target, &mut context).unwrap();
    values
}

#[test]
fn every_format_decodes_and_multiplies_as_a_plain_loop_does() {
    let mut random = fastrand::Rng::with_seed(16);
    let integers = [false, true].into_iter().flat_map(|signed| [Format::Bytes { signed }, Format::Nibbles { signed }]);
    let formats: Vec<_> = [Format::Float, Format::Half, Format::Brain].into_iter().chain(integers).collect();
    for case in 0..112 {
        let (format, transposed, count) = (formats[case % 7], case % 2 == 1, [1, 2, 3, 17][case / 14 % 4]);
        let taps = if case < 84 { &[0][..] } else { &[0, 50, 7] };
        let (run, columns) = (2 * random.usize(1..if case % 3 == 0 { 700 } else { 40 }), 2 * random.usize(8..90));
        let depth = taps.len() * run;
        let (lines, length) = if transposed { (columns, depth) } else { (depth, columns) };
        let (matrix, plain) = random_matrix(&mut random, format, lines, length);
        let weight =
            |k: usize, column: usize| plain[if transposed { column * depth + k } else { k * columns + column }];
        let (matrix, first) = (matrix.transposed_if(transposed), [0, 0, 16, 5][random.usize(..4)].min(columns - 1));
        let starts: Vec<_> = (0..count).map(|_| random.u32(..100)).collect();
        let [values, bias] = [run + 150, columns - first].map(|len| noise(&mut random, len));
        let rows = Rows { values: &values, starts: Starts::Listed(&starts), taps };
        on_every_path(|| {
            let data = Data::default();
            data.fill_encoded(std::sync::Arc::new(matrix.clone()));
            let is_right = |(at, &found): (usize, &f32)| found == weight(at / columns, at % columns);
            assert!(elements::<f32>(data.bytes()).iter().enumerate().all(is_right), "case {case}");

            let right = Right::Stored { matrix: matrix.clone(), columns: first..columns, run };
            for (at, found) in product(rows, &right, &bias, 1).into_iter().enumerate() {
                let (start, column) = (starts[at / bias.len()], at % bias.len());
                let term = |k: usize| values[(start + taps[k / run]) as usize + k % run] * weight(k, first + column);
                let wanted = (0..depth).map(|k| f64::from(term(k))).sum::<f64>() as f32 + bias[column];
                assert!((found - wanted.clamp(CLAMP.min, CLAMP.max)).abs() < 1e-4, "case {case} at {at}: {found}");
            }
        });
        let right = Right::Stored { matrix, columns: first..columns, run };
        assert_eq!(product(rows, &right, &bias, 1), product(rows, &right, &bias, 3), "case {case}");
    }
}

#[test]
fn packed_weights_keep_their_elements_and_give_the_same_bits_however_the_work_is_cut() {
    let mut random = fastrand::Rng::with_seed(17);
    for (count, depth, columns, transposed) in [(401, 300, 150, false), (50, 1100, 130, true), (1, 9000, 500, true)] {
        let [values, weights, bias] = [count * depth, depth * columns, columns].map(|len| noise(&mut random, len));
        let plain = Tensor::vector(&weights);
        let packed = Tensor { ty: plain.ty.clone(), data: Default::default() };
        packed.data.fill_encoded(pack(&plain, columns, transposed).unwrap());
        assert_eq!(packed.decoded().unwrap(), plain);

        let rows = Rows::dense(&values, count, depth);
        let right = Right::in_place(&packed, transposed, [1, depth], 0..columns).unwrap();
        let (Right::Packed(panels), mut whole) = (&right, vec![0.0; count * columns]) else { panic!("not shared") };
        panels.multiply(rows, Target { values: &mut whole, step: columns, bias: Some(&bias), clamp: CLAMP });
        assert!([1, 2].into_iter().all(|threads| product(rows, &right, &bias, threads) == whole));
    }
}

#[test]
fn every_half_widens_exactly() {
    let bytes: Vec<_> = (0..=u16::MAX).flat_map(u16::to_le_bytes).collect();
    let matrix = Matrix::flat(bytes.into(), Format::Half, 1 << 16, false);
    on_every_path(|| {
        let mut floats = vec![0f32; 1 << 16];
        matrix.read_row(0, bytemuck::cast_slice_mut(&mut floats));
        for (bits, found) in (0..=u16::MAX).zip(floats) {
            let wanted = half::f16::from_bits(bits).to_f32();
            assert!(found.to_bits() == wanted.to_bits() || (found.is_nan() && wanted.is_nan()), "{bits:#x}");
        }
    });
}

/// On ARM with `sdot`, such a row goes through integers.
#[test]
fn one_row_times_four_bits_keeps_the_digits_of_floats_at_any_size() {
    let mut random = fastrand::Rng::with_seed(18);
    for case in 0..48 {
        let (depth, columns) = ([64, 166, 1700][case % 3], 16 + case % 5);
        let (matrix, plain) = random_matrix(&mut random, Format::Nibbles { signed: case % 2 == 0 }, columns, depth);
        let size = [1.0, 1e-20, 1e30, 1e-36][case / 3 % 4];
        let mut row: Vec<_> = noise(&mut random, depth).iter().map(|value| value * size).collect();
        row[..32].fill(if case % 7 == 0 { 0.0 } else { size });
        let mut found = vec![0.0; columns];
        super::lines::add_dots(&matrix, 0, &row, &mut found);
        for (found, line) in found.iter().zip(plain.chunks(depth)) {
            let wanted: f64 = line.iter().zip(&row).map(|(weight, value)| f64::from(*weight) * f64::from(*value)).sum();
            let allowed = f64::from(size) * 1e-6 * (depth as f64).sqrt();
            assert!((f64::from(*found) - wanted).abs() < allowed, "case {case}: {found}, not {wanted}");
        }
        row[40] = f32::NAN;
        super::lines::add_dots(&matrix, 0, &row, &mut found);
        assert!(found.iter().all(|sum| sum.is_nan()), "case {case}");
    }
}
