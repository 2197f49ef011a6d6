use std::f64::consts::TAU;

use super::*;
use crate::simd::{Path, on_every_path};

fn noise(count: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(count as u64);
    (0..count).map(|_| 2.0 * random.f32() - 1.0).collect()
}

/// The DFT from its definition.
fn exact(samples: &[f32], length: usize) -> Vec<f64> {
    let turns: Vec<_> = (0..length).map(|step| (-TAU * step as f64 / length as f64).sin_cos()).collect();
    let bin = |bin: usize| {
        let (mut sum, mut turn) = ([0.0; 2], 0);
        for &sample in samples.iter().take(length) {
            sum = [sum[0] + f64::from(sample) * turns[turn].1, sum[1] + f64::from(sample) * turns[turn].0];
            turn += bin;
            turn -= if turn >= length { length } else { 0 };
        }
        sum
    };
    (0..=length / 2).flat_map(bin).collect()
}

fn assert_close(got: &[f32], want: &[f64], what: &str) {
    let peak = want.iter().fold(0.0, |peak, value| value.abs().max(peak));
    assert_eq!(got.len(), want.len());
    for (index, (got, want)) in got.iter().zip(want).enumerate() {
        assert!((f64::from(*got) - want).abs() <= 1e-6 * peak, "{what}: value {index} is {got}, not {want}");
    }
}

fn dirty_scratch(fft: &RealFft) -> Scratch {
    let mut scratch = fft.scratch();
    scratch.points.fill(f32::NAN);
    scratch.spare.fill(f32::NAN);
    scratch.hartley.fill(f32::NAN);
    scratch
}

#[test]
fn every_length_matches_the_definition_and_inverts() {
    match_the_definition_and_invert(
        (1..=1024).chain([1102, 1103, 1200, 1331, 1764, 2048, 2205, 2400, 4096, 4410, 8192]),
    );
}

/// Few enough for an emulator.
#[test]
fn the_usual_lengths_match_the_definition_and_invert() {
    match_the_definition_and_invert((1..=40).chain([64, 128, 200, 256, 320, 400, 441, 480, 512, 551, 882, 1024]));
}

fn match_the_definition_and_invert(lengths: impl Iterator<Item = usize>) {
    for length in lengths {
        let (fft, samples) = (RealFft::new(length).unwrap(), noise(length));
        let want = exact(&samples, length);
        on_every_path(|| {
            let (mut spectrum, mut restored) = (vec![0.0; want.len()], vec![0.0; length]);
            fft.forward(&samples, &mut spectrum, &mut dirty_scratch(&fft));
            assert_close(&spectrum, &want, &format!("length {length}"));
            fft.inverse(&spectrum, &mut restored, &mut dirty_scratch(&fft));
            let worst = restored.iter().zip(&samples).map(|(got, want)| (got - want).abs()).fold(0.0, f32::max);
            assert!(worst < 2e-6 && restored.iter().all(|value| value.is_finite()), "length {length}: {worst}");
        });
    }
}

#[test]
fn short_frames_are_padded_and_long_ones_cropped() {
    for length in [37, 64, 100, 147, 209] {
        let fft = RealFft::new(length).unwrap();
        // Short and long frames take turns in one scratch, so that what one leaves behind would show in the next.
        let mut scratch = dirty_scratch(&fft);
        for samples in (0..length + 20).map(|turn| noise(if turn % 2 == 0 { turn } else { length + 20 - turn })) {
            on_every_path(|| {
                let mut spectrum = vec![0.0; Bins::Complex.values(length)];
                fft.forward(&samples, &mut spectrum, &mut scratch);
                assert_close(&spectrum, &exact(&samples, length), &format!("{} of {length}", samples.len()));
            });
        }
    }
}

#[test]
fn both_kernels_give_the_same_bits() {
    for length in [128, 200, 256, 320, 400, 480, 512, 960, 1000, 1024] {
        let fft = RealFft::new(length).unwrap();
        assert!(fft.runs_frame_per_lane());
        for (frame, bins) in [(length, Bins::Power), (length - 16, Bins::Power), (length * 3 / 4 + 1, Bins::Magnitude)]
        {
            let (window, samples) = (fft.window(&noise(frame)), noise(frame + 7 * 13));
            on_every_path(|| {
                let (lanes, count) = (Path::best().lanes(), bins.values(length));
                let (mut together, mut alone) = (vec![0.0; count * lanes], vec![0.0; count]);
                fft.spectra_per_lane(
                    (&samples, 13),
                    &window,
                    bins,
                    (&mut together, std::ptr::null()),
                    &mut dirty_scratch(&fft),
                );
                for lane in 0..lanes {
                    fft.spectrum(
                        &samples[lane * 13..],
                        &window,
                        bins,
                        (&mut alone, std::ptr::null()),
                        &mut dirty_scratch(&fft),
                    );
                    assert!(together[lane..].iter().step_by(lanes).eq(&alone), "length {length}, lane {lane}");
                }
            });
        }
    }
}

/// Too long for the definition: a single sample has the same magnitude in every bin, and its own phase.
#[test]
fn every_length_near_the_limit_transforms_an_impulse() {
    for length in limits::FFT_LENGTH - 3..=limits::FFT_LENGTH {
        let (fft, mut samples, place) = (RealFft::new(length).unwrap(), vec![0.0; length], length - 5);
        samples[place] = 1.0;
        let mut spectrum = vec![0.0; Bins::Complex.values(length)];
        fft.forward(&samples, &mut spectrum, &mut dirty_scratch(&fft));
        for (bin, [re, im]) in spectrum.as_chunks().0.iter().enumerate() {
            let (sin, cos) = (-TAU * bin as f64 * place as f64 / length as f64).sin_cos();
            assert!((f64::from(*re) - cos).hypot(f64::from(*im) - sin) < 5e-6, "bin {bin} of {length}");
        }
    }
}

#[test]
fn impossible_lengths_are_refused() {
    assert!(RealFft::new(0).unwrap_err().to_string().contains("at least 1"));
    assert_eq!(RealFft::new(usize::MAX).unwrap_err().kind(), crate::error::ErrorKind::Limit);
}
