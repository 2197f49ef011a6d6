//! The `melwright` command.

mod bench;
mod demo;
mod features;
mod input;
mod inspect;
mod jobs;
mod memory;
mod npy;
mod output;
mod picture;
mod places;
mod presets;
mod run;
mod signals;
mod transcribe;
mod verify;

use std::{
    ffi::OsString,
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Result;
use clap::{CommandFactory, Parser};
pub use features::AUDIO_EXTENSIONS;

/// Audio features equal to the training framework's, and a small executor for audio models
#[derive(Parser)]
#[command(name = "melwright", version, after_help = "Start with:\n  melwright demo")]
enum Command {
    Demo(demo::Args),
    Features(features::Args),
    Verify(verify::Args),
    Presets(presets::Args),
    Predict(jobs::predict::Args),
    Segments(jobs::segments::Args),
    Enhance(jobs::enhance::Args),
    Embed(jobs::embed::Args),
    Transcribe(transcribe::Args),
    Run(run::Args),
    Inspect(inspect::Args),
    Bench(bench::Args),
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  melwright completions bash > ~/.local/share/bash-completion/completions/melwright"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

fn run(command: Command) -> Result<()> {
    signals::listen()?;
    match command {
        Command::Demo(args) => demo::run(args),
        Command::Features(args) => features::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Predict(args) => jobs::predict::run(args),
        Command::Segments(args) => jobs::segments::run(args),
        Command::Enhance(args) => jobs::enhance::run(args),
        Command::Embed(args) => jobs::embed::run(args),
        Command::Transcribe(args) => transcribe::run(args),
        Command::Presets(args) => presets::run(args),
        Command::Run(args) => run::run(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Bench(args) => bench::run(args),
        Command::Completions { shell } => {
            // Through memory, because the generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "melwright", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
    }
}

/// Runs a command line, which starts with the program's name. The Python package calls this too.
pub fn exit_code(words: impl IntoIterator<Item = OsString>) -> u8 {
    let Err(error) = run(Command::parse_from(words)) else { return 0 };
    // A reader that has had enough, such as `head`, is no failure.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return 0;
    }
    // The errors of all other files have been given their names.
    let is_unnamed = error.chain().next().is_some_and(|outermost| outermost.is::<io::Error>());
    output::note(format_args!("{}{error:#}", if is_unnamed { "cannot write to standard output: " } else { "" }));
    1
}

/// Runs the process's own command line.
pub fn main() -> ExitCode {
    exit_code(std::env::args_os()).into()
}
