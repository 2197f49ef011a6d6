//! The benchmark harness. A build without the `bench` feature refuses each call.

use super::model::LoadOptions;
use crate::logic::Result;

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
            let options = super::model::load::options(options)?;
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
        harness::clip(spectrogram, &crate::kotlin::numbers::floats(&samples), chunk, harness::budget(budget_millis)?)
    )
}

#[cfg(feature = "bench")]
mod harness {
    use std::time::Duration;

    use crate::{
        kotlin::{handle::find, numbers::unsigned},
        logic::{Result, bench},
    };

    pub fn budget(millis: i64) -> Result<Duration> {
        unsigned("budgetMillis", millis).map(Duration::from_millis)
    }

    pub fn clip(id: i64, samples: &[f32], chunk: Option<i32>, budget: Duration) -> Result<f64> {
        let chunk = chunk.map(|chunk| unsigned("chunk", chunk)).transpose()?;
        bench::clip(&*find(id)?, samples, chunk, budget)
    }
}
