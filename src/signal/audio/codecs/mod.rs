//! Every format but PCM in WAV.
//!
//! Every codec comes from a crate. Packets are found here, because each of symphonia's readers loses audio without a
//! word or refuses files that recorders leave. The top of each file says how, as of symphonia 0.6.1.

mod adpcm;
mod aiff;
mod amr;
mod caf;
mod codec;
mod flac;
mod frames;
mod matroska;
mod mp4;
mod mpeg;
mod ogg;
mod opus;
mod track;
mod vorbis;

pub(super) use frames::skip_tag;

use crate::{
    error::{Result, unsupported},
    signal::audio::{
        blocks::Blocks,
        source::Source,
        timeline::{Format, Timeline},
        wav,
    },
};

/// How far into a file its audio may start, after bytes that are nothing known.
const LONGEST_JUNK: u64 = 1 << 20;

/// The reader of a WAV file that holds no PCM.
pub(super) fn within_wav(header: &wav::Header, source: &Source, out: &mut Timeline) -> Result<Option<Box<dyn Format>>> {
    const MPEG_AUDIO: [u16; 2] = [0x50, 0x55];
    if MPEG_AUDIO.contains(&header.code()) {
        return Ok(Some(Box::new(mpeg::Mp3::new())));
    }
    Ok(adpcm::of_wav(header)?.map(|packing| Blocks::open(packing, Some(header.size), source, out) as _))
}

pub(super) fn open(source: &mut Source, out: &mut Timeline) -> Result<Box<dyn Format>> {
    let start = source.peek(12)?;
    if aiff::begins(start) {
        return aiff::open(source, out);
    } else if start.starts_with(b"caff") {
        return caf::open(source, out);
    } else if mp4::begins(start) {
        return mp4::open(source, out);
    } else if amr::begins(start) {
        return amr::open(source);
    } else if matroska::begins(start) {
        return Ok(Box::new(matroska::Matroska::default()));
    }
    // The others are streams, which may have been cut anywhere, or tagged badly.
    let mut is_padding = true;
    for passed in 0..LONGEST_JUNK {
        if let Some(format) = stream_here(source, passed == 0)? {
            if !is_padding {
                out.note(format_args!("the first {passed} bytes are no whole frame of audio, and are skipped"));
            }
            return Ok(format);
        }
        let Some([byte]) = source.array()? else { break };
        is_padding &= byte == 0;
        while skip_tag(source)? {}
    }
    Err(unsupported!(
        "not audio that melwright reads: WAV, FLAC, MP3, AAC, M4A, Ogg, WebM, AMR, 3GP, AIFF or CAF. Raw PCM needs its \
         rate, channels and sample type stated. Convert anything else: ffmpeg -i IN OUT.wav"
    ))
}

fn stream_here(source: &mut Source, is_at_start: bool) -> Result<Option<Box<dyn Format>>> {
    let start = source.peek(4)?;
    Ok(if start == b"OggS" {
        Some(Box::new(ogg::Ogg::default()))
    } else if start == b"fLaC" || flac::begins_frames(source)? {
        Some(Box::new(flac::Flac::open(source)?))
    } else if frames::begins_run(source, mpeg::mp3_frame, is_at_start)? {
        Some(Box::new(mpeg::Mp3::new()))
    } else if frames::begins_run(source, mpeg::adts_frame, is_at_start)? {
        Some(mpeg::adts())
    } else {
        None
    })
}
