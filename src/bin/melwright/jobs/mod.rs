//! The commands that run a job over a recording, and what they share.

pub mod embed;
pub mod enhance;
pub mod predict;
pub mod segments;

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use melwright::{Model, PipelineSettings, WavFormat, WavWriter};

use crate::{
    input::{self, Recording},
    output::note,
    places::Places,
};

/// The model, the audio and the settings.
#[derive(clap::Args)]
pub struct Common {
    /// A frozen TensorFlow graph, a TFLite model or an ONNX model
    model: PathBuf,
    /// An audio file, or - for standard input
    audio: PathBuf,
    /// A JSON file of settings, or a preset's name: see `melwright presets --pipeline`
    #[arg(long, value_name = "FILE")]
    pipeline: Option<PathBuf>,
    /// A recipe file or a preset's name, for a model that takes features
    #[arg(long)]
    recipe: Option<PathBuf>,
    /// One label on each line, a CSV with a header, or a config.json
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// The rate that the model was trained on
    #[arg(long, value_name = "HZ")]
    sample_rate: Option<u32>,
    /// The length of a window
    #[arg(long, value_name = "SAMPLES")]
    window: Option<usize>,
    /// From one window's start to the next
    #[arg(long, value_name = "SAMPLES")]
    hop: Option<usize>,
    /// The tensor that takes the audio or the features
    #[arg(long, value_name = "NAME")]
    input: Option<String>,
    /// The tensor that is read
    #[arg(long, value_name = "NAME")]
    output: Option<String>,
    /// Print the settings with all that was inferred, as a pipeline file, and stop
    #[arg(long)]
    print_settings: bool,
}

impl Common {
    fn settings(&self) -> Result<PipelineSettings> {
        let mut settings = self.pipeline.as_deref().map(input::settings).transpose()?.unwrap_or_default();
        if let Some(labels) = &self.labels {
            settings.set_labels_from_file(labels)?;
        }
        settings.recipe = self.recipe.as_deref().map(input::recipe).transpose()?.or(settings.recipe);
        settings.sample_rate = self.sample_rate.or(settings.sample_rate);
        settings.window = self.window.or(settings.window);
        settings.hop = self.hop.or(settings.hop);
        settings.input = self.input.clone().or(settings.input);
        settings.output = self.output.clone().or(settings.output);
        Ok(settings)
    }

    /// Makes the job, and says what it assumes. There is none if only its settings were asked for.
    fn start<J: Job>(&self, settings: &PipelineSettings, raw: &input::Raw) -> Result<Option<Run<J>>> {
        let model = settings.load_model(&self.model)?;
        let audio = Recording::open(&self.audio, raw)?;
        let source_rate = audio.sample_rate();
        let job = J::new(&model, settings, source_rate)?;
        if self.print_settings {
            return Ok(write!(io::stdout(), "{}", job.settings().to_json()).map(|()| None)?);
        }
        if let Some(rate) = job.settings().sample_rate.filter(|rate| *rate != source_rate) {
            note(format_args!("resampling from {source_rate} Hz to the model's {rate} Hz"));
        }
        job.notes().iter().for_each(note);
        Ok(Some(Run { job, audio }))
    }

    /// Every file that the job reads.
    fn places(&self, settings: &PipelineSettings) -> Places {
        let named = settings.before.iter().map(|link| &link.model).chain(&settings.labels_file);
        let beside: Vec<_> = named.map(|name| self.model.with_file_name(name)).collect();
        let flags = [&self.pipeline, &self.recipe, &self.labels].into_iter().flatten();
        Places::of_inputs([&self.model, &self.audio].into_iter().chain(flags).chain(&beside))
    }
}

/// What the library's jobs have in common.
trait Job: Sized {
    fn new(model: &Model, settings: &PipelineSettings, source_rate: u32) -> melwright::Result<Self>;
    fn settings(&self) -> &PipelineSettings;
    fn notes(&self) -> &[String];
}

macro_rules! jobs {
    ($($job:ident),*) => {$(
        impl Job for melwright::$job {
            fn new(model: &Model, settings: &PipelineSettings, source_rate: u32) -> melwright::Result<Self> {
                Self::new(model, settings, source_rate)
            }

            fn settings(&self) -> &PipelineSettings {
                self.settings()
            }

            fn notes(&self) -> &[String] {
                self.notes()
            }
        }
    )*};
}

jobs!(Pipeline, Segmenter, Enhancer, Embedder);

struct Run<J> {
    job: J,
    audio: Recording,
}

impl<J: Job> Run<J> {
    /// Calls `step` with each chunk of the audio and then with none, and prints the notes that arise.
    fn through(mut self, mut step: impl FnMut(&mut J, Option<&[f32]>) -> Result<()>) -> Result<()> {
        let (mut samples, mut has_more) = (Vec::new(), true);
        while has_more {
            let printed = self.job.notes().len();
            samples.clear();
            has_more = self.audio.read_into(&mut samples)?;
            step(&mut self.job, has_more.then_some(&samples))?;
            self.job.notes().iter().skip(printed).for_each(note);
        }
        Ok(())
    }
}

/// Through its shortest text, so that 0.9 is not printed as 0.8999999761581421.
fn json_number(value: f32) -> Option<f64> {
    value.to_string().parse().ok()
}

fn time_range(start: f64, end: f64) -> String {
    format!("{start:8.2} - {end:8.2} s")
}

/// How sound is written.
#[derive(clap::Args)]
struct Wav {
    /// Write 16-bit samples, not floats
    #[arg(long, requires = "out")]
    int16: bool,
}

impl Wav {
    /// Writes what `fill` gives, and says if any of it had to be clipped.
    fn write<W: Write + io::Seek>(
        &self,
        file: W,
        (path, sample_rate): (&Path, u32),
        fill: impl FnOnce(&mut dyn FnMut(&[f32]) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let cannot_write = || format!("cannot write {}", path.display());
        let format = if self.int16 { WavFormat::I16 } else { WavFormat::F32 };
        let mut writer = WavWriter::new(file, sample_rate, format).with_context(cannot_write)?;
        fill(&mut |samples| writer.write(samples).with_context(cannot_write))?;
        if writer.clipped() > 0 {
            note(format_args!("{}: {} samples do not fit 16 bits, and are clipped", path.display(), writer.clipped()));
        }
        writer.finish().with_context(cannot_write)
    }
}
