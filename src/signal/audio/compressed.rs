//! FLAC, MP3, Ogg Vorbis and M4A, through symphonia.

use std::io::{self, Read, Seek, SeekFrom};

use symphonia::core::{
    codecs::audio::AudioDecoder,
    errors::Error as CodecError,
    formats::{FormatReader, TrackType, probe::Hint},
    io::{MediaSource, MediaSourceStream},
};

use super::{edit_list, reader::Decoder};
use crate::{
    error::{Error, Result, ensure, invalid, unsupported},
    limits,
};

struct Source<R> {
    inner: R,
    length: u64,
}

impl<R: Read> Read for Source<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer)
    }
}

impl<R: Seek> Seek for Source<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.inner.seek(to)
    }
}

impl<R: Read + Seek + Send + Sync> MediaSource for Source<R> {
    fn is_seekable(&self) -> bool {
        true
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.length)
    }
}

fn explain(error: CodecError) -> Error {
    match error {
        CodecError::Unsupported(what) => {
            unsupported!("not audio that melwright reads ({what}); it reads WAV, FLAC, MP3, Ogg Vorbis and M4A")
        }
        CodecError::ResetRequired => unsupported!("the file chains several streams; convert it: ffmpeg -i IN OUT.wav"),
        other => invalid!("the audio is damaged or cut off: {other}"),
    }
}

pub(super) struct Compressed {
    format: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    track: u32,
    /// The rate and channels of the first packet, which the container does not always state.
    spec: Option<(u32, usize)>,
    first_block: Vec<f32>,
    /// Seconds that the encoder put before the sound, and the frames of them that have been dropped.
    priming: f64,
    dropped: usize,
}

impl Compressed {
    pub fn new(mut inner: impl Read + Seek + Send + Sync + 'static) -> Result<Self> {
        let length = inner.seek(SeekFrom::End(0))?;
        let starts = edit_list::starts(&mut inner, length);
        inner.rewind()?;
        let stream = MediaSourceStream::new(Box::new(Source { inner, length }), Default::default());
        let probe = symphonia::default::get_probe();
        let format = probe.probe(&Hint::new(), stream, Default::default(), Default::default()).map_err(explain)?;
        let no_audio = || invalid!("the file holds no audio");
        let track = format.default_track(TrackType::Audio).ok_or_else(no_audio)?;
        let parameters = track.codec_params.as_ref().and_then(|parameters| parameters.audio()).ok_or_else(no_audio)?;
        let decoder =
            symphonia::default::get_codecs().make_audio_decoder(parameters, &Default::default()).map_err(explain)?;
        let tick = track.time_base.map_or(0.0, |base| f64::from(base.numer.get()) / f64::from(base.denom.get()));
        let priming = starts.get(&track.id).map_or(0.0, |start| *start as f64 * tick);
        let mut reader =
            Self { track: track.id, format, decoder, spec: None, first_block: Vec::new(), priming, dropped: 0 };
        let mut first_block = Vec::new();
        reader.next_block(&mut first_block)?;
        reader.spec.ok_or_else(no_audio)?;
        Ok(Self { first_block, ..reader })
    }
}

impl Decoder for Compressed {
    fn sample_rate(&self) -> u32 {
        self.spec.map_or(0, |(rate, _)| rate)
    }

    fn channels(&self) -> usize {
        self.spec.map_or(1, |(_, channels)| channels)
    }

    fn next_block(&mut self, interleaved: &mut Vec<f32>) -> Result<()> {
        interleaved.clear();
        interleaved.append(&mut self.first_block);
        while interleaved.is_empty() {
            let Some(packet) = self.format.next_packet().map_err(explain)? else { break };
            if packet.track_id != self.track {
                continue;
            }
            let decoded = self.decoder.decode(&packet).map_err(explain)?;
            let spec = (decoded.spec().rate(), decoded.spec().channels().count());
            ensure!(spec.1 > 0, "the audio has no channels");
            limits::check("the number of channels", spec.1, limits::CHANNELS)?;
            ensure!(*self.spec.get_or_insert(spec) == spec, "the sample rate or the channels change within the file");
            decoded.copy_to_vec_interleaved(interleaved);
            let early = ((self.priming * f64::from(spec.0)).round() as usize - self.dropped).min(decoded.frames());
            interleaved.drain(..early * spec.1);
            self.dropped += early;
        }
        Ok(())
    }
}
