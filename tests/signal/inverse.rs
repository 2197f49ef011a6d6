//! The inverse STFT.

use melwright::{ErrorKind, InverseStft, Spectrogram};
use ndarray::Array1;

use crate::{assert_error, bits, error, fixture, noise, recipe, speech};

#[test]
fn it_equals_each_framework() {
    let tensorflow = r#"{"call": "tf.signal.stft", "frame_length": 100, "frame_step": 40}"#;
    let librosa = r#"{"call": "librosa.stft", "n_fft": 128, "win_length": 96, "hop_length": 30}"#;
    let torch = r#"{"call": "torchaudio.transforms.Spectrogram", "n_fft": 160, "hop_length": 100, "power": null, "window_fn": "hamming_window"}"#;
    for (name, steps, length) in [
        ("tf", tensorflow, None),
        ("tf-unnormalized", tensorflow, None),
        ("librosa", librosa, Some(1000)),
        ("torch", torch, None),
    ] {
        let recipe = recipe(steps);
        let mut spectrum = Spectrogram::new(&recipe).unwrap().compute(&speech()[4000..5000]).unwrap();
        let width = spectrum.values_per_frame();
        spectrum.values_mut().chunks_mut(width).step_by(3).flatten().for_each(|value| *value *= 0.5);
        let inverse =
            if name.ends_with("unnormalized") { InverseStft::unnormalized(&recipe) } else { InverseStft::new(&recipe) };
        let want: Array1<f32> = ndarray_npy::read_npy(fixture(&format!("features/inverse-{name}.npy"))).unwrap();
        assert!(
            error(&inverse.unwrap().compute(spectrum.values(), length).unwrap(), want.as_slice().unwrap()) < 1e-5,
            "{name}"
        );
    }
}

#[test]
fn it_restores_the_signal_whole_and_streamed() {
    let mut random = fastrand::Rng::with_seed(4);
    for seed in 0..100 {
        let length = if seed % 2 == 0 { 16 << random.usize(..5) } else { random.usize(8..300) };
        let hop = random.usize(1..=length / 2);
        let recipe = recipe(&format!(
            r#"{{"call": "librosa.stft", "n_fft": {length}, "hop_length": {hop}, "window": "hamming"}}"#
        ));
        let (samples, inverse) = (noise(random.usize(1..1500), seed), InverseStft::new(&recipe).unwrap());
        let spectrum = Spectrogram::new(&recipe).unwrap().compute(&samples).unwrap();
        let whole = inverse.compute(spectrum.values(), Some(samples.len())).unwrap();
        assert!(error(&whole, &samples) < 5e-5, "{recipe:?}");

        let (mut stream, mut streamed, frames) = (inverse.stream(), Vec::new(), random.usize(1..5));
        let mut out = vec![0.0; stream.max_samples(frames)];
        for chunk in spectrum.values().chunks(frames * inverse.values_per_frame()) {
            let count = stream.push(chunk, &mut out).unwrap();
            streamed.extend_from_slice(&out[..count]);
        }
        let count = stream.finish(Some(samples.len()), &mut out).unwrap();
        streamed.extend_from_slice(&out[..count]);
        assert_eq!(bits(&streamed), bits(&whole));
    }
}

#[test]
fn only_a_complex_stft_has_one() {
    assert_error(
        InverseStft::new(&recipe(r#"{"call": "librosa.stft"}, {"call": "abs"}"#)),
        ErrorKind::Invalid,
        &["complex"],
    );
    let inverse = InverseStft::new(&recipe(r#"{"call": "librosa.stft", "n_fft": 64}"#)).unwrap();
    assert_error(inverse.compute(&[0.0; 67], None), ErrorKind::Invalid, &["67 values", "66"]);
    assert_eq!(inverse.compute(&[], None).unwrap().len(), 0);
}
