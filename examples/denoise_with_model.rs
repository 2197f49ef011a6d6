//! Removes noise from speech with GTCRN: `cargo run --release --example denoise_with_model gtcrn_simple.onnx IN OUT.wav`.
//!
//! The model takes one frame of a spectrum at a time, so the same loop serves a microphone.

use std::{env, error::Error, fs};

use melwright::{Audio, InverseStft, Model, Recipe, Spectrogram};

const RATE: u32 = 16_000;
/// The transform that the model was trained with. Its window is the square root of a Hann window.
const STFT: &str = r#"{"sample_rate": 16000, "steps": [
    {"call": "librosa.stft", "n_fft": 512, "hop_length": 256, "window": WINDOW, "pad_mode": "reflect"}]}"#;
/// Each is an input, and an output of that name with `_out` after it.
const CACHES: [&str; 3] = ["conv_cache", "tra_cache", "inter_cache"];

fn main() -> Result<(), Box<dyn Error>> {
    let [model, noisy, clean] = &env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("give the model, the recording and the WAV file to write".into());
    };
    let window: Vec<_> = (0..512).map(|n| (std::f64::consts::PI * f64::from(n) / 512.0).sin()).collect();
    let recipe = Recipe::from_json(&STFT.replace("WINDOW", &format!("{window:?}")))?;
    let audio = Audio::open(noisy)?.resampled(RATE)?;
    let mut spectrum = Spectrogram::new(&recipe)?.compute(audio.samples())?;

    let model = Model::from_file(model)?;
    let mut caches = Vec::new();
    for input in model.inputs().iter().filter(|input| CACHES.contains(&&*input.name)) {
        let shape: Vec<_> = input.shape.iter().flatten().map(|size| size.unwrap_or(1)).collect();
        caches.push((&input.name, format!("{}_out", input.name), vec![0f32; shape.iter().product()], shape));
    }
    let (mut session, bins) = (model.session(), spectrum.bins());
    for frame in spectrum.values_mut().chunks_exact_mut(2 * bins) {
        session.set_input("mix", &[1, bins, 1, 2], frame)?;
        for (input, _, values, shape) in &caches {
            session.set_input(input, shape, values)?;
        }
        session.run()?;
        frame.copy_from_slice(session.output("enh")?.values()?);
        for (_, output, values, _) in &mut caches {
            values.copy_from_slice(session.output(output)?.values()?);
        }
    }

    let samples = InverseStft::new(&recipe)?.compute(spectrum.values(), Some(audio.samples().len()))?;
    Ok(fs::write(clean, Audio::new(samples, RATE).to_wav_bytes()?)?)
}
