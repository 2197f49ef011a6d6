//! Magnitude spectrograms of other lengths beside plain realfft: `cargo bench --bench fft [LENGTH…]`.

#[expect(dead_code, reason = "only the yardstick is used here")]
#[path = "../src/bench/workloads.rs"]
mod workloads;

use std::{error::Error, time::Duration};

use melwright::{
    Recipe, Spectrogram,
    bench::{self, Timing},
};
use workloads::{SAMPLE_RATE, WORKLOADS, Workload, noise};

const LENGTHS: [usize; 14] = [128, 256, 400, 441, 512, 551, 882, 1000, 1024, 1102, 1103, 1764, 2205, 4096];
const BUDGET: Duration = Duration::from_millis(100);
const TURNS: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let given = std::env::args().skip(1).filter(|argument| argument != "--bench").map(|length| length.parse());
    let given: Vec<usize> = given.collect::<Result<_, _>>()?;
    let samples = noise(30 * SAMPLE_RATE);
    println!("{:>16}{:>10}{:>10}{:>8}", "ns per frame", "realfft", "melwright", "ratio");
    for &length in if given.is_empty() { &LENGTHS[..] } else { &given } {
        let hop = length.div_ceil(2);
        let plain = Workload { frame: length, hop, fft: length, bands: 0, ..WORKLOADS[0] };
        let stft = format!(r#""frame_length": {length}, "frame_step": {hop}, "fft_length": {length}"#);
        let steps = format!(r#"{{"call": "tf.signal.stft", {stft}}}, {{"call": "abs"}}"#);
        let recipe = Recipe::from_json(&format!(r#"{{"sample_rate": {SAMPLE_RATE}, "steps": [{steps}]}}"#))?;
        let (spectrogram, (frames, mut plain_pass)) = (Spectrogram::new(&recipe)?, plain.plain_pass(&samples));
        let (mut theirs, mut ours) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..TURNS {
            let timing = Timing::measure(BUDGET, || {
                plain_pass();
                Ok(())
            })?;
            theirs = theirs.min(timing.best_ns / frames as f64);
            ours = ours.min(bench::front_end(&spectrogram, None, BUDGET)?.per_frame.best_ns);
        }
        println!("{length:16}{theirs:10.0}{ours:10.0}{:8.1}", theirs / ours);
    }
    Ok(())
}
