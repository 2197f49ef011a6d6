//! The front end beside plain realfft, and on quiet input beside noise: `cargo bench --bench front_end`.

use std::{error::Error, time::Duration};

use melwright::{Recipe, Spectrogram, bench};

const BUDGET: Duration = Duration::from_millis(500);

fn main() -> Result<(), Box<dyn Error>> {
    let report: serde_json::Value = serde_json::from_str(&bench::front_end_report(BUDGET)?)?;
    println!(
        "{:32}{:>10}{:>10}{:>8}",
        format!("ns per frame, {}", melwright::simd_path()),
        "realfft",
        "melwright",
        "ratio"
    );
    for row in report["workloads"].as_array().into_iter().flatten() {
        let [theirs, ours, ratio] =
            ["baseline_ns_per_frame", "ns_per_frame", "ratio"].map(|key| row[key].as_f64().unwrap_or(f64::NAN));
        println!("{:32}{theirs:10.0}{ours:10.0}{ratio:8.2}", row["name"].as_str().unwrap_or_default());
    }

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
            let timing = bench::Timing::measure(BUDGET / 2, || spectrogram.compute_into(samples, &mut out).map(drop))?;
            print!("{:10.0}", timing.best_ns / frames as f64);
        }
        println!();
    }
    Ok(())
}
