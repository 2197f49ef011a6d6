//! The benchmark harness. A build without the `bench` feature refuses each call.

use crate::{failure::Result, model::LoadOptions};

#[uniffi::export]
fn bench_front_end_report(budget_millis: i64) -> Result<String> {
    needs!("bench", (budget_millis), Ok(melwright::bench::front_end_report(harness::budget(budget_millis)?)?))
}

#[uniffi::export]
fn bench_model_report(options: LoadOptions, model: Vec<u8>, budget_millis: i64) -> Result<String> {
    needs!(
        "bench",
        (options, model, budget_millis),
        needs!("executor", (options, model, budget_millis), {
            let options = crate::model::load::options(options)?;
            Ok(melwright::bench::model_report(&options, &model, harness::budget(budget_millis)?)?)
        })
    )
}

/// The median nanoseconds that Rust alone takes for these samples, whole or as a stream's chunks of `chunk`.
#[uniffi::export]
fn bench_clip(spectrogram: i64, samples: Vec<u8>, chunk: Option<i32>, budget_millis: i64) -> Result<f64> {
    needs!(
        "bench",
        (spectrogram, samples, chunk, budget_millis),
        harness::clip(spectrogram, &crate::numbers::floats(&samples), chunk, harness::budget(budget_millis)?)
    )
}

#[cfg(feature = "bench")]
mod harness {
    use std::time::Duration;

    use melwright::{Spectrogram, bench::Timing};

    use crate::{failure::Result, handle::find, numbers::unsigned};

    pub fn budget(millis: i64) -> Result<Duration> {
        unsigned("budgetMillis", millis).map(Duration::from_millis)
    }

    pub fn clip(id: i64, samples: &[f32], chunk: Option<i32>, budget: Duration) -> Result<f64> {
        let spectrogram = find::<Spectrogram>(id)?;
        let mut out = spectrogram.compute(samples)?.into_values();
        let timing = match chunk {
            None => Timing::measure(budget, || spectrogram.compute_into(samples, &mut out).map(drop)),
            Some(chunk) => {
                let (mut stream, chunk) = (spectrogram.stream()?, unsigned("chunk", chunk)?);
                Timing::measure(budget, || {
                    samples.chunks(chunk).try_for_each(|some| stream.push(some, &mut out).map(drop))
                })
            }
        };
        Ok(timing?.median_ns)
    }
}
