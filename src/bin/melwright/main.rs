//! The `melwright` command.

mod bench;
mod demo;
mod inspect;
mod output;
mod run;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::Parser;

/// Audio features equal to the training framework's, and a small executor for audio models.
#[derive(Parser)]
#[command(name = "melwright", version)]
enum Command {
    Demo(demo::Args),
    Run(run::Args),
    Inspect(inspect::Args),
    Bench(bench::Args),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Demo(args) => demo::run(args),
        Command::Run(args) => run::run(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Bench(args) => bench::run(args),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // With standard error closed too, the exit code is all that is left.
            let _ = writeln!(io::stderr(), "melwright: {}", output::printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}
