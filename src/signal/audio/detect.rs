//! Recognising a file by its first bytes.

use super::{
    blocks::Blocks,
    source::Source,
    timeline::{Format, Timeline, refusal},
    wav,
};
use crate::error::Result;

/// Formats that are not read: a mark, and where it lies.
const KNOWN: [(&str, &[u8], usize); 17] = [
    ("AC-3", b"\x0b\x77", 0),
    ("AMR with several channels", b"#!AMR_MC", 0),
    ("AMR with several channels", b"#!AMR-WB_MC", 0),
    ("AVI", b"AVI ", 8),
    ("DTS", b"\x7f\xfe\x80\x01", 0),
    ("Flash video", b"FLV\x01", 0),
    ("MIDI", b"MThd", 0),
    ("Monkey's Audio", b"MAC ", 0),
    ("MPEG-PS", b"\0\0\x01\xba", 0),
    ("MPEG-TS", b"\x47\x40", 0),
    ("NIST SPHERE", b"NIST_1A", 0),
    ("SILK", b"#!SILK", 0),
    ("SILK", b"#!SILK", 1),
    ("Sun AU", b".snd", 0),
    ("Wave64", b"riff\x2e\x91", 0),
    ("WavPack", b"wvpk", 0),
    ("WMA", b"\x30\x26\xb2\x75", 0),
];

/// Reads the header of the file that begins here.
pub(super) fn open(source: &mut Source, out: &mut Timeline) -> Result<Box<dyn Format>> {
    #[cfg(feature = "codecs")]
    while super::codecs::skip_tag(source)? {}
    let start = source.peek(12)?;
    if let Some((name, ..)) =
        KNOWN.iter().find(|(_, mark, at)| start.get(*at..).is_some_and(|rest| rest.starts_with(mark)))
    {
        return Err(refusal(name));
    }
    if wav::begins(start) {
        let header = wav::Header::read(source)?;
        #[cfg(feature = "codecs")]
        if let Some(format) = super::codecs::within_wav(&header, source, out)? {
            return Ok(format);
        }
        return Ok(Blocks::open(Box::new(header.pcm()?), Some(header.size), source, out));
    }
    #[cfg(feature = "codecs")]
    return super::codecs::open(source, out);
    #[cfg(not(feature = "codecs"))]
    Err(crate::error::unsupported!("not a WAV file; FLAC, MP3, Opus and the others need the cargo feature `codecs`"))
}
