//! The features of every audio file in a tree, on all cores.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    thread,
};

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use melwright::{Recipe, Spectrogram};
use walkdir::WalkDir;

use super::{Args, npy};
use crate::{
    input::{self, Recording},
    output::{has_extension, note},
    places::Places,
};

/// The endings of the files that are taken from a folder.
pub const AUDIO_EXTENSIONS: [&str; 24] = [
    "3ga", "3gp", "3gpp", "aac", "aif", "aifc", "aiff", "amr", "awb", "caf", "flac", "m4a", "m4b", "mka", "mp2", "mp3",
    "mp4", "oga", "ogg", "opus", "rf64", "wav", "wave", "webm",
];
const RAW_EXTENSIONS: [&str; 2] = ["pcm", "raw"];

#[derive(Default)]
struct Survey {
    /// The audio file for each output.
    jobs: BTreeMap<PathBuf, PathBuf>,
    failures: Vec<anyhow::Error>,
    others: usize,
}

fn survey(args: &Args) -> Result<Survey> {
    let mut survey = Survey::default();
    let extensions = if args.raw.format().is_some() { &RAW_EXTENSIONS[..] } else { &AUDIO_EXTENSIONS };
    for entry in WalkDir::new(&args.audio).follow_links(true).sort_by_file_name() {
        let entry = match entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) => entry,
            Err(error) => {
                survey.failures.push(error.into());
                continue;
            }
        };
        // macOS leaves a `._name.wav` of metadata beside each file on other disks.
        let is_sidecar = entry.file_name().as_encoded_bytes().starts_with(b"._");
        if is_sidecar || !extensions.iter().any(|extension| has_extension(entry.path(), extension)) {
            survey.others += 1;
            continue;
        }
        // Opening a pipe waits for a writer, and a device may never end.
        if !entry.file_type().is_file() {
            survey.failures.push(anyhow!("{}: it is not an ordinary file", entry.path().display()));
            continue;
        }
        match survey.jobs.entry(args.out.join(entry.path().strip_prefix(&args.audio)?).with_extension("npy")) {
            Entry::Vacant(free) => drop(free.insert(entry.into_path())),
            Entry::Occupied(taken) => survey.failures.push(anyhow!(
                "{}: {} is already the output of {}",
                entry.path().display(),
                taken.key().display(),
                taken.get().display()
            )),
        }
    }
    let mut places = Places::of_inputs(survey.jobs.values().chain([&args.recipe]));
    survey.jobs.retain(|output, audio| {
        let claimed = places.claim(output).with_context(|| audio.display().to_string());
        claimed.map_err(|error| survey.failures.push(error)).is_ok()
    });
    Ok(survey)
}

pub fn run(args: &Args, recipe: &Recipe) -> Result<()> {
    let names_a_file = args.out.is_file() || has_extension(&args.out, "npy") || has_extension(&args.out, "png");
    ensure!(!names_a_file, "{} is a folder, so --out must be one too", args.audio.display());
    if args.chunk.is_some() {
        Spectrogram::new(recipe)?.stream()?;
    }
    let Survey { mut jobs, mut failures, others } = survey(args)?;
    ensure!(!jobs.is_empty() || !failures.is_empty(), "{} holds no audio files", args.audio.display());
    let found = jobs.len();
    jobs.retain(|output, _| !(args.skip_existing && output.exists()));

    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left")?;
    let progress = ProgressBar::new(jobs.len() as u64).with_style(style);
    let (waiting, plans) = (Mutex::new(jobs.iter()), Mutex::new(BTreeMap::new()));
    let plan_for = |rate: u32| match plans.lock().unwrap_or_else(PoisonError::into_inner).entry(rate) {
        Entry::Occupied(known) => Ok(Spectrogram::clone(known.get())),
        Entry::Vacant(free) => progress.suspend(|| input::plan(recipe, rate)).map(|plan| free.insert(plan).clone()),
    };
    let convert = |audio: &Path, output: &Path| -> Result<()> {
        let mut reader = Recording::open(audio, &args.raw)?;
        reader.progress = progress.clone();
        let write = || -> Result<()> {
            let folder = output.parent().unwrap_or(&args.out);
            fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
            npy::write(&plan_for(reader.sample_rate())?, reader, args.chunk, output).map(drop)
        };
        write().with_context(|| audio.display().to_string())
    };
    let work = || {
        let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
        let outcomes =
            std::iter::from_fn(next).map(|(output, audio)| convert(audio, output)).inspect(|_| progress.inc(1));
        outcomes.filter_map(Result::err).collect::<Vec<_>>()
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let failed: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|_| vec![anyhow!("a worker died")]))
            .collect()
    });
    progress.finish_and_clear();

    let (written, skipped) = (jobs.len() - failed.len(), found - jobs.len());
    failures.extend(failed);
    failures.iter().for_each(|failure| note(format_args!("{failure:#}")));
    let summary = format!("{written} written, {skipped} already there, {} failed, {others} not audio", failures.len());
    ensure!(failures.is_empty(), summary);
    note(summary);
    Ok(())
}
