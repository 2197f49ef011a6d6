//! The program whose instructions `tools/arm-instructions` counts: `instructions WORKLOAD melwright|realfft PASSES`.
//! It makes so many passes over two seconds of noise, and prints the frames of a pass and the workload's name.

#[path = "../src/bench/workloads.rs"]
mod workloads;

use std::{error::Error, hint::black_box};

use melwright::{Recipe, Spectrogram};

fn main() -> Result<(), Box<dyn Error>> {
    // `cargo bench` gives no such arguments, and there is nothing to time.
    let [_, workload, side, passes] = &std::env::args().collect::<Vec<_>>()[..] else { return Ok(()) };
    let workload = workloads::WORKLOADS.get(workload.parse::<usize>()?).ok_or("there is no such workload")?;
    let samples = workloads::noise(2 * workloads::SAMPLE_RATE);
    let (mut frames, mut plain_pass) = workload.plain_pass(&samples);
    let spectrogram = Spectrogram::new(&Recipe::from_json(workload.recipe)?)?;
    let mut stream = spectrogram.partial_stream()?;
    let mut out = vec![0.0; spectrogram.frames_for(samples.len())? * spectrogram.values_per_frame()];
    for _ in 0..passes.parse()? {
        match workload.chunk {
            _ if side == "realfft" => plain_pass(),
            None => frames = spectrogram.compute_into(&samples, &mut out)?,
            Some(chunk) => {
                stream.reset();
                frames = samples.chunks(chunk).map(|chunk| stream.push(chunk, &mut out)).sum::<Result<_, _>>()?;
            }
        }
        black_box(&out);
    }
    println!("{frames} {}", workload.name);
    Ok(())
}
