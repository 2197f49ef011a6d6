//! Removes steady noise from a recording, as a stream: STFT, a gain for each bin, inverse STFT. A mask from a model
//! would go where `NoiseGate` is.
//!
//! `cargo run --release --example denoise -- NOISY.wav CLEAN.wav`

use melwright::{Audio, AudioReader, InverseStft, Recipe, Spectrogram, calls::librosa};

/// Spectral subtraction. The noise is the least that a bin's smoothed power has lately been.
struct NoiseGate {
    /// For each bin: the smoothed power and the noise.
    levels: Vec<Option<(f32, f32)>>,
}

impl NoiseGate {
    fn apply(&mut self, frames: &mut [f32]) {
        for frame in frames.chunks_exact_mut(2 * self.levels.len()) {
            for (bin, levels) in frame.chunks_exact_mut(2).zip(&mut self.levels) {
                let power = bin[0] * bin[0] + bin[1] * bin[1] + 1e-12;
                let (smoothed, noise) = levels.get_or_insert((power, power));
                *smoothed += 0.2 * (power - *smoothed);
                *noise = (*noise * 1.01).min(*smoothed);
                let gain = (1.0 - 2.5 * *noise / *smoothed).max(0.1);
                bin.iter_mut().for_each(|part| *part *= gain);
            }
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, noisy, clean] = &std::env::args_os().collect::<Vec<_>>()[..] else {
        return Err("usage: denoise NOISY.wav CLEAN.wav".into());
    };
    let mut reader = AudioReader::open(noisy)?;
    let recipe = Recipe::builder(reader.sample_rate()).then(librosa::Stft::new().n_fft(512).hop_length(128)).build()?;
    let (mut forward, mut inverse) = (Spectrogram::new(&recipe)?.stream()?, InverseStft::new(&recipe)?.stream());
    let mut gate = NoiseGate { levels: vec![None; forward.bins()] };

    const CHUNK: usize = 1024;
    let width = forward.values_per_frame();
    let mut frames = vec![0.0; forward.max_frames(CHUNK) * width];
    let mut samples = vec![0.0; inverse.max_samples(forward.max_frames(CHUNK))];
    let (mut cleaned, mut length) = (Vec::new(), 0);
    let mut resynthesise = |frames: &mut [f32]| -> melwright::Result<()> {
        gate.apply(frames);
        let count = inverse.push(frames, &mut samples)?;
        cleaned.extend_from_slice(&samples[..count]);
        Ok(())
    };
    while let Some(block) = reader.next_chunk()? {
        length += block.len();
        for chunk in block.chunks(CHUNK) {
            let count = forward.push(chunk, &mut frames)?;
            resynthesise(&mut frames[..count * width])?;
        }
    }
    let count = forward.finish(&mut frames)?;
    resynthesise(&mut frames[..count * width])?;
    let count = inverse.finish(Some(length), &mut samples)?;
    cleaned.extend_from_slice(&samples[..count]);
    Ok(std::fs::write(clean, Audio::new(cleaned, recipe.sample_rate()).to_wav_bytes()?)?)
}
