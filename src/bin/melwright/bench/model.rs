//! `melwright bench --model`.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    path::Path,
    time::Duration,
};

use anyhow::Result;
use melwright::{OperatorTime, Session, bench::Timing};
use serde_json::{Value, json};

use crate::run::{
    Recordings, Tuning, one_line, start,
    tensors::{Binding, binding},
};

/// The flags that go with `--model`.
#[derive(clap::Args)]
#[group(id = "model_flags", requires = "model", multiple = true, args = ["inputs", "outputs", "profile", "no_fuse", "memory_limit", "loop_limit"])]
pub struct Args {
    /// A tensor to feed. A .npy file is an array; any other file is the bytes of a string
    #[arg(long = "input", value_name = "NAME=FILE", value_parser = binding, num_args = 1..)]
    inputs: Vec<Binding>,
    /// A tensor to compute [default: the model's outputs]
    #[arg(long = "output", value_name = "NAME", num_args = 1..)]
    outputs: Vec<String>,
    /// Also print the time of each operator
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    tuning: Tuning,
}

/// The best time of each operator, the slowest first.
fn profile(session: &mut Session) -> Result<Vec<OperatorTime>> {
    let mut best = BTreeMap::new();
    Timing::measure(Duration::from_millis(300), || {
        for line in session.profile()? {
            let time = line.time;
            let known = best.entry(line.operator.clone()).or_insert(line);
            known.time = known.time.min(time);
        }
        Ok(())
    })?;
    let mut lines: Vec<_> = best.into_values().collect();
    lines.sort_by_key(|line| std::cmp::Reverse(line.time));
    Ok(lines)
}

pub fn run(model: &Path, args: Args, json: bool) -> Result<()> {
    let mut session = start(model, &args.inputs, args.outputs, &args.tuning, &Recordings::default())?;
    // The inputs stay set, and every run computes all that depends on their values.
    let Timing { best_ns, median_ns, runs, .. } = Timing::measure(Duration::from_millis(700), || session.run())?;
    let lines = if args.profile { profile(&mut session)? } else { Vec::new() };
    let (mut out, simd) = (io::stdout().lock(), melwright::simd_path());
    if json {
        let mut report = json!({"ns_per_run": best_ns, "median_ns": median_ns, "runs": runs, "simd": simd});
        if args.profile {
            let line = |line: &OperatorTime| json!({"operator": line.operator, "calls": line.calls, "ns": line.time.as_nanos() as u64});
            report["profile"] = Value::from_iter(lines.iter().map(line));
        }
        return Ok(writeln!(out, "{report}")?);
    }
    let threads = match args.tuning.threads {
        None | Some(1) => "one thread".into(),
        Some(count) => format!("{count} threads"),
    };
    writeln!(
        out,
        "{:.1} µs per run at best, {:.1} µs in the median, on {threads} with {simd}",
        best_ns / 1e3,
        median_ns / 1e3
    )?;
    let total: f64 = lines.iter().map(|line| line.time.as_secs_f64()).sum();
    for OperatorTime { operator, calls, time, .. } in &lines {
        let (micros, share) = (time.as_secs_f64() * 1e6, time.as_secs_f64() / total * 100.0);
        writeln!(out, "{micros:10.1} µs {share:5.1}% {calls:6} calls  {}", one_line(operator))?;
    }
    Ok(())
}
