//! What melwright alone takes, to hold beside what a language's calls take.

use std::time::Duration;

use melwright::{Spectrogram, bench::Timing};

use super::Result;

/// The median nanoseconds for these samples, whole or as a stream's chunks of `chunk`.
pub fn clip(spectrogram: &Spectrogram, samples: &[f32], chunk: Option<usize>, budget: Duration) -> Result<f64> {
    let mut out = spectrogram.compute(samples)?.into_values();
    let timing = match chunk {
        None => Timing::measure(budget, || spectrogram.compute_into(samples, &mut out).map(drop)),
        Some(chunk) => {
            let mut stream = spectrogram.stream()?;
            Timing::measure(budget, || samples.chunks(chunk).try_for_each(|some| stream.push(some, &mut out).map(drop)))
        }
    };
    Ok(timing?.median_ns)
}
