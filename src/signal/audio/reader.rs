//! Reading a recording piece by piece.

use std::{
    fmt,
    fs::File,
    io::{Read, Seek},
    path::Path,
};

use super::{
    Audio, Notes,
    blocks::Blocks,
    detect,
    pcm::{Pcm, PcmType},
    source::Source,
    timeline::{Format, Stretch, Timeline},
};
use crate::{
    error::{Error, ErrorKind, Result, ensure, invalid},
    limits,
    signal::{
        dsp::Stage,
        planning::{Plan, Workspace},
    },
};

/// Silence is handed out in chunks of so many samples.
const SILENT_CHUNK: u64 = 1 << 14;

/// A recording that is decoded as it is read, in constant memory. It gives the samples of [`Audio`].
pub struct AudioReader {
    source: Source<'static>,
    /// None once all has been read.
    format: Option<Box<dyn Format>>,
    timeline: Timeline,
    /// For a part of the file that has another rate than its start.
    resampler: Option<Resampler>,
    chunk: Vec<f32>,
    /// The file's name, for messages.
    name: Option<String>,
}

struct Resampler {
    from: u32,
    plan: Plan,
    workspace: Workspace,
}

impl AudioReader {
    /// Opens a file, or a named pipe. Its format is recognised from its content.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let open = || {
            let mut file = File::open(&path)?;
            ensure!(!file.metadata()?.is_dir(), "this is a folder, not an audio file");
            if file.stream_position().is_ok() {
                Self::detecting(Source::seekable(file)?)
            } else {
                Self::from_stream(file)
            }
        };
        Ok(Self { name: Some(name.clone()), ..open().map_err(|error| error.within(&name))? })
    }

    /// Reads from a source that cannot seek, such as a recorder's pipe. Samples are passed on as they come.
    ///
    /// Any format will do, unless the file has its index after its audio, as many M4A files have.
    pub fn from_stream(source: impl Read + Send + 'static) -> Result<Self> {
        Self::detecting(Source::pipe(source))
    }

    /// The same as [`from_stream`](Self::from_stream).
    pub fn from_wav_stream(source: impl Read + Send + 'static) -> Result<Self> {
        Self::from_stream(source)
    }

    /// Reads interleaved samples with no header, as Android's `AudioRecord` gives them, from a file or a pipe.
    ///
    /// ```
    /// use melwright::{AudioReader, PcmType};
    ///
    /// let stereo: &[u8] = &[0x00, 0x40, 0x00, 0x20];
    /// let audio = AudioReader::from_raw(stereo, 48_000, 2, PcmType::I16)?.read_to_end()?;
    /// assert_eq!(audio.samples(), [0.375]);
    /// # Ok::<(), melwright::Error>(())
    /// ```
    pub fn from_raw(
        source: impl Read + Send + 'static,
        sample_rate: u32,
        channels: usize,
        sample_type: PcmType,
    ) -> Result<Self> {
        ensure!(sample_rate > 0, "the sample rate is 0");
        let pcm = Pcm::new(sample_type.into(), false, sample_rate, channels)?;
        let (mut source, mut timeline) = (Source::pipe(source), Timeline::default());
        let marks = [b"RIFF", b"RF64", b"FORM", b"caff", b"fLaC", b"OggS", b"#!AM"];
        let start = source.peek(4)?;
        ensure!(
            marks.iter().all(|mark| start != *mark),
            "this is not raw PCM: it has a header, which states its format"
        );
        let format = Blocks::open(Box::new(pcm), None, &source, &mut timeline);
        Ok(Self::new(source, format, timeline))
    }

    pub(super) fn detecting(mut source: Source<'static>) -> Result<Self> {
        ensure!(!source.is_at_end()?, "the {} is empty", if source.length().is_some() { "file" } else { "input" });
        let mut timeline = Timeline::default();
        let format = detect::open(&mut source, &mut timeline)?;
        let mut reader = Self::new(source, format, timeline);
        // Only a decoded packet tells the rate for sure.
        while reader.timeline.rate.is_none() && reader.advance()? {}
        match &reader.timeline {
            Timeline { rate: Some(_), .. } => Ok(reader),
            Timeline { first_failure: Some(failure), .. } => Err(failure.clone().within("none of the audio decodes")),
            Timeline { notes, .. } => Err(invalid!(
                "the file holds no audio{}",
                notes.first().map_or(String::new(), |note| format!(" ({note})"))
            )),
        }
    }

    fn new(source: Source<'static>, format: Box<dyn Format>, timeline: Timeline) -> Self {
        Self { source, format: Some(format), timeline, resampler: None, chunk: Vec::new(), name: None }
    }

    /// Samples per second.
    pub fn sample_rate(&self) -> u32 {
        self.timeline.rate.unwrap_or_default()
    }

    /// What has been lost or assumed so far, each with its time. The list grows as the recording is read, and is whole
    /// once [`next_chunk`](Self::next_chunk) has returned `None`.
    pub fn notes(&self) -> &[String] {
        &self.timeline.notes
    }

    /// The share of the file's bytes that it has passed, from 0 to 1, for a progress bar. A pipe has none.
    pub fn progress(&self) -> Option<f64> {
        self.source.length().map(|length| self.source.position() as f64 / length.max(1) as f64)
    }

    fn named(&self, error: Error) -> Error {
        self.name.iter().fold(error, Error::within)
    }

    /// Reads a little further, and returns whether there was anything left to do.
    fn advance(&mut self) -> Result<bool> {
        let Self { source, format, timeline, .. } = self;
        let Some(current) = format else { return Ok(false) };
        if current.advance(source, timeline)? {
            return Ok(true);
        }
        timeline.fill();
        *format = None;
        if !source.is_at_end()? {
            timeline.note(format_args!("another file is joined on"));
            match detect::open(source, timeline) {
                Ok(next) => *format = Some(next),
                Err(error) if error.kind() == ErrorKind::Io => return Err(error),
                Err(error) => timeline.note(format_args!("the rest is not read: {error}")),
            }
        }
        Ok(true)
    }

    /// The next mono samples, or `None` at the end.
    pub fn next_chunk(&mut self) -> Result<Option<&[f32]>> {
        self.chunk.clear();
        while self.chunk.is_empty() && self.step().map_err(|error| self.named(error))? {}
        Ok((!self.chunk.is_empty()).then_some(&self.chunk))
    }

    /// Takes a stretch into `chunk`, or reads on. Returns `false` at the end.
    fn step(&mut self) -> Result<bool> {
        if self.timeline.stretches.is_empty() && self.advance()? {
            return Ok(true);
        }
        let (rate, stretches) = (self.sample_rate(), &mut self.timeline.stretches);
        let next_rate = if let Some(Stretch::Sound(sound)) = stretches.front() { sound.rate } else { rate };
        if let Some(Resampler { plan, mut workspace, .. }) = self.resampler.take_if(|last| last.from != next_rate) {
            limits::resize(&mut self.chunk, plan.frames_of_finish(&workspace)?)?;
            return plan.finish(&mut self.chunk, &mut workspace).map(|_| true);
        }
        match stretches.pop_front() {
            None => return Ok(false),
            Some(Stretch::Silence(count)) => {
                if count > SILENT_CHUNK {
                    stretches.push_front(Stretch::Silence(count - SILENT_CHUNK));
                }
                self.chunk.resize(count.min(SILENT_CHUNK) as usize, 0.0);
            }
            Some(Stretch::Sound(sound)) if sound.rate == rate => self.chunk = sound.samples,
            Some(Stretch::Sound(sound)) => {
                let Resampler { plan, workspace, .. } = match &mut self.resampler {
                    Some(resampler) => resampler,
                    none => {
                        let plan = Plan::new(Stage::resampling(sound.rate, rate).as_slice())?;
                        none.insert(Resampler { from: sound.rate, workspace: plan.workspace(), plan })
                    }
                };
                limits::resize(&mut self.chunk, plan.frames_of_push(sound.samples.len(), workspace))?;
                plan.push(&sound.samples, &mut self.chunk, workspace)?;
            }
        }
        Ok(true)
    }

    /// All the samples that are left, with the notes on the whole recording.
    pub fn read_to_end(mut self) -> Result<Audio> {
        let mut samples = Vec::new();
        while let Some(chunk) = self.next_chunk()? {
            let held = samples.len();
            match limits::resize(&mut samples, held + chunk.len()) {
                Ok(()) => samples[held..].copy_from_slice(chunk),
                Err(error) => return Err(self.named(error)),
            }
        }
        Ok(Audio { samples, sample_rate: self.sample_rate(), notes: Notes(self.timeline.notes) })
    }
}

impl fmt::Debug for AudioReader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("AudioReader").field("name", &self.name).finish_non_exhaustive()
    }
}
