//! The front end beside plain realfft, and on quiet input beside noise: `cargo bench --bench front_end`.

use std::{error::Error, process::Command, time::Duration};

use melwright::{Recipe, Spectrogram, bench};

const BUDGET: Duration = Duration::from_millis(250);

fn main() -> Result<(), Box<dyn Error>> {
    assert!(Command::new(env!("CARGO_BIN_EXE_melwright")).arg("bench").status()?.success());

    println!("\n{:32}{:>10}{:>10}{:>10}{:>10}", "ns per frame", "noise", "1 s clip", "silence", "subnormal");
    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<f32> = (0..480_000).map(|_| random.f32() - 0.5).collect();
    let scaled = |factor: f32| noise.iter().map(|sample| sample * factor).collect::<Vec<_>>();
    for (name, _) in Recipe::presets() {
        let spectrogram = Spectrogram::new(&Recipe::preset(name)?)?;
        print!("{name:32}");
        for samples in [&noise[..], &noise[..16_000], &scaled(0.0), &scaled(1e-39)] {
            let frames = spectrogram.frames_for(samples.len())?;
            let mut out = vec![0.0; frames * spectrogram.values_per_frame()];
            let timing = bench::Timing::measure(BUDGET, || spectrogram.compute_into(samples, &mut out).map(drop))?;
            print!("{:10.0}", timing.best_ns / frames as f64);
        }
        println!();
    }
    Ok(())
}
