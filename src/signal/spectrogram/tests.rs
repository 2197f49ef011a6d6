//! The recipe fixtures on each instruction set. CI runs these under qemu too.

use std::{fs, path::PathBuf};

use super::*;
use crate::{
    signal::audio::Audio,
    simd::{on_every_path, simd_path},
};

fn fixture(path: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/fixtures/features", path].iter().collect()
}

fn speech() -> Vec<f32> {
    Audio::open(fixture("speech-16000.wav")).unwrap().samples()[4000..12_000].into()
}

/// The features of the whole clip, once a stream has given the same.
fn features(name: &str, spectrogram: &Spectrogram, samples: &[f32]) -> Features {
    let whole = spectrogram.compute(samples).unwrap();
    if let Ok(mut stream) = spectrogram.stream() {
        let (mut streamed, mut written) = (vec![0.0; whole.values().len()], 0);
        for chunk in samples.chunks(160) {
            written += stream.push(chunk, &mut streamed[written..]).unwrap() * stream.values_per_frame();
        }
        stream.finish(&mut streamed[written..]).unwrap();
        assert!(streamed == whole.values(), "{name}");
    }
    whole
}

/// Holds each path to the framework's first and last frames, and returns the digest of the fastest one's features.
fn check_case(name: &str) -> String {
    let (recipe, samples) = (Recipe::from_file(fixture(&format!("cases/{name}.json"))).unwrap(), speech());
    let npy = fs::read(fixture(&format!("cases/{name}.npy"))).unwrap();
    let data = &npy[10 + usize::from(u16::from_le_bytes([npy[8], npy[9]]))..];
    let stored: Vec<_> = data.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect();
    let mut digests = on_every_path(|| {
        let spectrogram = Spectrogram::new(&recipe).unwrap();
        let features = features(name, &spectrogram, &samples);
        assert_eq!(features.frames(), stored[0] as usize, "{name}");
        let (want, values) = (&stored[spectrogram.values_per_frame()..], features.values());
        let ends = values[..want.len() / 2].iter().chain(&values[values.len() - want.len() / 2..]);
        let peak = want.iter().fold(0.0, |peak, value| value.abs().max(peak));
        let tolerance = if name.starts_with("micro-") { 0.0 } else { 1e-4 * peak };
        assert!(ends.zip(want).all(|(got, want)| (got - want).abs() <= tolerance), "{name} on {}", simd_path());
        digest(name, values)
    });
    digests.pop().unwrap()
}

/// A line of `bits.txt`, with the FNV-1a hash of the values.
fn digest(name: &str, values: &[f32]) -> String {
    let bytes = values.iter().flat_map(|value| value.to_le_bytes());
    let hash =
        bytes.fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    format!("{hash:016x} {name}\n")
}

/// Kernels that no case reaches: other FFT lengths, both ways of resampling, and the inverse.
fn digests_of_other_kernels() -> String {
    let (samples, mut digests) = (speech(), String::new());
    let recipe = |step: String| Recipe::from_json(&format!(r#"{{"sample_rate": 16000, "steps": [{step}]}}"#)).unwrap();
    for length in [24, 100, 441, 480, 551, 882, 1331, 1764] {
        let step = format!(r#"{{"call": "librosa.feature.melspectrogram", "n_fft": {length}, "n_mels": 10}}"#);
        let name = format!("mel of {length} points");
        digests += &digest(&name, features(&name, &Spectrogram::new(&recipe(step)).unwrap(), &samples).values());
    }
    for rate in [8000, 44_100, 16_001] {
        let (name, resampler) =
            (format!("from {rate} Hz"), Spectrogram::with_source_rate(&recipe(String::new()), rate));
        digests += &digest(&name, features(&name, &resampler.unwrap(), &samples[..2000]).values());
    }
    let stft = recipe(r#"{"call": "librosa.stft", "n_fft": 512}"#.into());
    let frames = Spectrogram::new(&stft).unwrap().compute(&samples).unwrap();
    digests + &digest("inverse", &InverseStft::new(&stft).unwrap().compute(frames.values(), None).unwrap())
}

#[test]
#[cfg(all(feature = "music", feature = "microfrontend"))]
fn every_case_equals_its_framework_and_has_the_same_bits_on_avx2_and_neon() {
    let paths = fs::read_dir(fixture("cases")).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = paths.filter_map(|file| Some(file.to_str()?.strip_suffix(".json")?.to_owned())).collect();
    names.sort();
    assert!(names.len() > 70);
    let digests = names.iter().map(|name| check_case(name)).collect::<String>() + &digests_of_other_kernels();
    // The portable path has no fused multiply-add.
    if simd_path() == "portable" {
        return;
    }
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(fixture("bits.txt"), &digests).unwrap();
    }
    let stored = fs::read_to_string(fixture("bits.txt")).unwrap();
    let changed: Vec<_> = digests.lines().filter(|line| !stored.contains(line)).collect();
    assert!(changed.is_empty(), "if a kernel changed for every CPU, run with UPDATE_SNAPSHOTS=1: {changed:#?}");
}

/// For 32-bit ARM: each kind of step once.
#[test]
fn a_few_cases_equal_their_frameworks() {
    let always =
        ["tf-log-mel", "kaldi-mfcc", "librosa-pcen", "librosa-mel-prime-fft", "librosa-resample-soxr", "hf-parakeet"];
    let music = cfg!(feature = "music").then_some("music-yin");
    let micro = cfg!(feature = "microfrontend").then_some("micro-wake-word");
    for name in always.into_iter().chain(music).chain(micro) {
        check_case(name);
    }
}
