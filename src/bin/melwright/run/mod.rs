//! `melwright run`.

mod recording;
pub mod tensors;

use std::{
    fmt::Display,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use melwright::{ModelOptions, Session};
pub use recording::Recordings;
use tensors::{Binding, binding};

use crate::{
    output::{Staged, printable},
    places::Places,
};

/// Run a model once on tensors from files
#[derive(clap::Args)]
#[command(after_help = "Examples:
  melwright run digits_ctc.pb --input wav=speech.wav --output digits=digits.npy
  melwright run encoder.onnx --input input_features=speech.mp3 --recipe whisper-80")]
pub struct Args {
    /// A frozen TensorFlow graph, a TFLite model or an ONNX model
    model: PathBuf,
    /// A tensor to feed, anywhere in the graph. It takes a .npy file or a recording; a string takes any file's bytes
    #[arg(long = "input", value_name = "NAME=FILE", value_parser = binding, num_args = 1..)]
    inputs: Vec<Binding>,
    /// A tensor to fetch, anywhere in the graph, and its .npy file. With none, the model's outputs are printed
    #[arg(long = "output", value_name = "NAME=FILE", value_parser = binding, num_args = 1..)]
    outputs: Vec<Binding>,
    #[command(flatten)]
    tuning: Tuning,
    #[command(flatten)]
    recordings: Recordings,
}

/// How a model is loaded.
#[derive(clap::Args)]
pub struct Tuning {
    /// Run every operator by itself, with no native front end and no merged layers
    #[arg(long)]
    no_fuse: bool,
    /// The most memory for tensors [default: 1024]
    #[arg(long, value_name = "MIB")]
    memory_limit: Option<usize>,
    /// The most iterations of all loops in one run [default: 1000000]
    #[arg(long, value_name = "COUNT")]
    loop_limit: Option<u64>,
    /// How many threads compute; the results are the same with any number [default: 1]
    #[arg(long, value_name = "COUNT")]
    pub threads: Option<usize>,
    /// Which signature of a TFLite file to run [default: the first]
    #[arg(long, value_name = "NAME")]
    signature: Option<String>,
    /// Read large weights in the file itself, which must not change meanwhile
    #[arg(long)]
    keep_mapped: bool,
}

/// Text with a model's names in it, which can then neither steer the terminal nor pass for another line.
pub fn one_line(text: impl Display) -> String {
    printable(&text.to_string().replace('\n', "\\n"))
}

/// Loads a model, and gives a session with its inputs set.
pub fn start(
    model: &Path,
    inputs: &[Binding],
    outputs: Vec<String>,
    tuning: &Tuning,
    recordings: &Recordings,
) -> Result<Session> {
    let mut options =
        ModelOptions::new().inputs(inputs.iter().map(|input| &input.name)).outputs(outputs).fuse(!tuning.no_fuse);
    if let Some(mebibytes) = tuning.memory_limit {
        options = options.memory_limit(mebibytes.saturating_mul(1 << 20));
    }
    if let Some(iterations) = tuning.loop_limit {
        options = options.loop_limit(iterations);
    }
    if let Some(name) = &tuning.signature {
        options = options.signature(name);
    }
    let model = options.threads(tuning.threads.unwrap_or(1)).keep_mapped(tuning.keep_mapped).load_file(model)?;
    let (mut session, mut any_recording) = (model.session(), false);
    for (input, Binding { file, .. }) in model.inputs().iter().zip(inputs) {
        any_recording |= tensors::feed(&mut session, input, file, recordings)?;
    }
    recordings.check_used(any_recording).map(|()| session)
}

pub fn run(args: Args) -> Result<()> {
    let mut places = Places::of_inputs(
        args.inputs.iter().map(|input| &input.file).chain([&args.model]).chain(&args.recordings.recipe),
    );
    for Binding { file, .. } in &args.outputs {
        places.claim(file)?;
        ensure!(!file.is_dir(), "cannot write {}: it is a folder", file.display());
    }
    let names = args.outputs.iter().map(|output| output.name.clone()).collect();
    let mut session = start(&args.model, &args.inputs, names, &args.tuning, &args.recordings)?;
    session.run()?;
    if args.outputs.is_empty() {
        for output in session.model().outputs() {
            let tensor = session.output(&output.name)?;
            let (name, data_type, shape) = (one_line(&output.name), tensor.data_type(), tensor.shape());
            writeln!(io::stdout(), "{name}: {data_type} {shape:?}\n{}", tensors::show(tensor)?)?;
        }
    }
    let stage = |output: &Binding| Staged::write(&output.file, |to| tensors::write(session.output(&output.name)?, to));
    let staged = args.outputs.iter().map(stage).collect::<Result<Vec<_>>>()?;
    staged.into_iter().try_for_each(Staged::publish)
}
