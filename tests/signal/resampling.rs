//! The resampler's length, timing and quality.

use std::f64::consts::TAU;

use melwright::{Audio, ErrorKind, Recipe, Resampler, Spectrogram};

use crate::{allocations::allocations, assert_error, bits, noise, streams::streamed};

/// Both kernels: the last two pairs have too many phases for a table.
const RATES: [(u32, u32); 8] = [
    (48_000, 16_000),
    (44_100, 16_000),
    (22_050, 16_000),
    (8000, 16_000),
    (11_025, 48_000),
    (192_000, 8000),
    (44_101, 16_000),
    (15_999, 44_100),
];

fn tone(hertz: f64, rate: u32, count: usize) -> Vec<f32> {
    (0..count).map(|at| (TAU * hertz * at as f64 / f64::from(rate) + 0.3).sin() as f32).collect()
}

/// The worst difference away from the edges, in decibels.
fn worst_decibels(got: &[f32], want: &[f32]) -> f32 {
    let middle = got.iter().zip(want).take(got.len() * 3 / 4).skip(got.len() / 4);
    20.0 * middle.map(|(got, want)| (got - want).abs()).fold(0.0, f32::max).log10()
}

fn resampler(from: u32, to: u32) -> Spectrogram {
    Spectrogram::with_source_rate(&Recipe::builder(to).build().unwrap(), from).unwrap()
}

#[test]
fn tones_keep_their_level_and_time_and_aliases_are_80_db_down() {
    for (from, to) in RATES {
        let (resampler, nyquist) = (resampler(from, to), f64::from(from.min(to)) / 2.0);
        let resample = |hertz: f64| resampler.compute(&tone(hertz, from, from as usize / 10)).unwrap().into_values();
        for share in [0.01, 0.3, 0.77, 0.9] {
            let got = resample(share * nyquist);
            let worst = worst_decibels(&got, &tone(share * nyquist, to, got.len()));
            assert!(worst < -75.0, "{from} to {to} at {share}: {worst} dB");
        }
        let above = (0..40).map(|step| nyquist * (1.0 + 0.0015 * f64::from(step * step)));
        for hertz in above.filter(|hertz| *hertz < f64::from(from) / 2.0) {
            let got = resample(hertz);
            let worst = worst_decibels(&got, &vec![0.0; got.len()]);
            assert!(worst < -80.0, "{from} to {to} at {hertz} Hz: {worst} dB");
        }
    }
}

#[test]
fn the_length_is_exact_and_chunks_do_not_matter() {
    for (from, to) in RATES {
        let resampler = resampler(from, to);
        for length in [0, 1, 2, 440, 441, 5003] {
            let samples = noise(length, 1);
            let whole = resampler.compute(&samples).unwrap();
            assert_eq!(whole.frames() as u64, (length as u64 * u64::from(to)).div_ceil(from.into()));
            assert_eq!(
                bits(&streamed(&mut resampler.stream().unwrap(), &samples, || 97).unwrap()),
                bits(whole.values())
            );
        }
    }
}

#[test]
fn a_resampler_gives_the_bits_of_the_whole_clip_without_allocating() {
    let samples = noise(9000, 3);
    for (from, to) in RATES.into_iter().chain([(16_000, 16_000)]) {
        let whole = Audio::new(samples.clone(), from).resampled(to).unwrap();
        let mut resampler = Resampler::new(from, to).unwrap();
        let (mut out, mut got) = (vec![0.0; resampler.max_output(441)], Vec::with_capacity(whole.samples().len()));
        resampler.push(&[0.5; 441], &mut out).unwrap();
        resampler.reset();
        assert_eq!(resampler.output_for_push(resampler.delay()), 0);
        assert!(resampler.output_for_push(resampler.delay() + 1) > 0);
        let count = allocations(|| {
            for chunk in samples.chunks(441) {
                let promised = resampler.output_for_push(chunk.len());
                assert_eq!(resampler.push(chunk, &mut out).unwrap(), promised);
                got.extend(&out[..promised]);
            }
            let last = resampler.finish(&mut out).unwrap();
            got.extend(&out[..last]);
        });
        assert_eq!((bits(&got), count), (bits(whole.samples()), 0), "{from} to {to}");
    }
}

#[test]
fn a_nan_reaches_no_further_than_the_filter() {
    let mut samples = noise(6000, 2);
    let clean = resampler(48_000, 16_000).compute(&samples).unwrap();
    samples[3000] = f32::NAN;
    let dirty = resampler(48_000, 16_000).compute(&samples).unwrap();
    for (at, (dirty, clean)) in dirty.values().iter().zip(clean.values()).enumerate() {
        assert!(if (946..1054).contains(&at) { dirty.is_nan() } else { dirty == clean }, "sample {at}");
    }
}

#[test]
fn impossible_rates_are_refused() {
    let audio = Audio::new(vec![0.0; 10], 16_000);
    assert_error(audio.resampled(0), ErrorKind::Invalid, &["at least 1 Hz"]);
    assert_error(Resampler::new(0, 0), ErrorKind::Invalid, &["at least 1 Hz"]);
    assert_error(audio.resampled(10), ErrorKind::Limit, &["ratio"]);
    assert_error(audio.resampled(u32::MAX), ErrorKind::Limit, &["sample rate"]);
}

/// Each of soxr's stages drops what it rings before the first sample, so these show the shape of its halving filters.
#[test]
fn an_abrupt_start_rings_as_in_soxr() {
    for (quality, from, to, wanted) in [
        ("soxr_mq", 44_100, 8_000, [0.566_997, 1.086_736]),
        ("soxr_hq", 48_000, 12_000, [0.637_612, 1.083_344]),
        ("soxr_hq", 44_100, 8_000, [0.580_013, 1.087_81]),
        ("soxr_vhq", 44_100, 8_000, [0.571_504, 1.088_295]),
        ("soxr_vhq", 96_000, 4_000, [0.545_536, 1.086_039]),
    ] {
        let step =
            format!(r#"{{"call": "librosa.resample", "orig_sr": {from}, "target_sr": {to}, "res_type": "{quality}"}}"#);
        let features = crate::plan(&step).compute(&[1.0; 2000]).unwrap();
        let error = crate::error(&features.values()[..2], &wanted);
        assert!(error < 1e-5, "{step}: {error}");
    }
}
