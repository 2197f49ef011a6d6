//! The formats that phones and browsers record, whole.

use std::{
    f64::consts::TAU,
    fs,
    io::{self, Cursor, Read},
};

use melwright::{Audio, AudioReader, ErrorKind, PcmType};
use ndarray::Array1;

use crate::{assert_error, fixture};

/// A file of `tools/audio/make-fixtures`.
pub struct Saved {
    pub name: &'static str,
    pub rate: u32,
    pub length: usize,
    /// Samples that the encoder put first, and that the file does not say to drop.
    delay: isize,
    /// The root of the mean square of what the codec loses.
    tolerance: f64,
}

const fn saved(name: &'static str, rate: u32, length: usize, delay: isize, tolerance: f64) -> Saved {
    Saved { name, rate, length, delay, tolerance }
}

const LOSSLESS: f64 = 2e-5;
/// A shift by one sample at 8 kHz would give 0.15.
const LOSSY: f64 = 0.02;
/// AMR's filters shift the phase. Silence would give 0.35.
const SPEECH_CODEC: f64 = 0.2;

/// The sweep has 12,037 samples at 8 kHz. A format that cannot say so gives its last packet whole.
pub const SAVED: [Saved; 26] = [
    saved("pcm.aiff", 8000, 12_037, 0, LOSSLESS),
    saved("piped.aiff", 8000, 12_037, 0, LOSSLESS),
    saved("ima.aifc", 8000, 12_096, 0, LOSSY),
    saved("pcm.caf", 8000, 12_037, 0, LOSSLESS),
    saved("piped.caf", 8000, 12_037, 0, LOSSLESS),
    saved("alac.caf", 8000, 12_037, 0, LOSSLESS),
    saved("ima.wav", 8000, 12_246, 0, LOSSY),
    saved("microsoft.wav", 8000, 12_216, 0, LOSSY),
    saved("plain.flac", 8000, 12_037, 0, LOSSLESS),
    saved("constant.mp3", 8000, 12_037, 0, LOSSY),
    saved("adts.aac", 8000, 13_312, 1024, LOSSY),
    saved("narrow.amr", 8000, 12_160, 40, SPEECH_CODEC),
    saved("wide.awb", 16_000, 24_320, 95, SPEECH_CODEC),
    // ffmpeg's edit list drops 50 samples for a delay of 40.
    saved("narrow.3gp", 8000, 12_037, -10, SPEECH_CODEC),
    saved("aac.m4a", 8000, 12_037, 0, LOSSY),
    saved("alac.m4a", 8000, 12_037, 0, LOSSLESS),
    saved("pcm.mov", 8000, 12_037, 0, LOSSLESS),
    saved("opus.mp4", 48_000, 72_222, 0, LOSSY),
    saved("fragments.m4a", 8000, 13_312, 1024, LOSSY),
    saved("opus.ogg", 48_000, 72_222, 0, LOSSY),
    saved("vorbis.ogg", 8000, 12_037, 0, LOSSY),
    saved("flac.ogg", 8000, 12_037, 0, LOSSLESS),
    saved("surround.ogg", 44_100, 66_354, 0, LOSSY),
    saved("flac.mka", 8000, 12_037, 0, LOSSLESS),
    saved("vorbis.webm", 8000, 12_288, 0, LOSSY),
    saved("live.webm", 48_000, 72_222, 0, LOSSY),
];

/// Those whose index follows their audio.
const NOT_FOR_PIPES: [&str; 3] = ["alac.caf", "alac.m4a", "narrow.3gp"];

pub fn sweep_file(name: &str) -> Vec<u8> {
    fs::read(fixture("sweep").join(name)).unwrap()
}

/// Gives a few bytes at a time, as a recorder's pipe does.
struct Trickle(Cursor<Vec<u8>>);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(7).read(buffer)
    }
}

pub fn piped(bytes: Vec<u8>) -> melwright::Result<Audio> {
    AudioReader::from_stream(Trickle(Cursor::new(bytes)))?.read_to_end()
}

#[test]
fn every_format_gives_the_sweep_in_time_and_no_notes() {
    for Saved { name, rate, length, delay, tolerance } in SAVED {
        let audio = Audio::from_bytes(&sweep_file(name)).unwrap();
        assert_eq!((audio.sample_rate(), audio.samples().len(), audio.notes()), (rate, length, &[][..]), "{name}");
        let squared_error = |at: usize| {
            let time = at as f64 / f64::from(rate);
            (f64::from(audio.samples()[at.strict_add_signed(delay)])
                - 0.5 * (TAU * (200.0 + 200.0 * time) * time).sin())
            .powi(2)
        };
        let middle = rate as usize / 4..rate as usize * 5 / 4;
        let error = (middle.map(squared_error).sum::<f64>() / f64::from(rate)).sqrt();
        assert!(error < tolerance, "{name}: {error}");
    }
}

#[test]
fn a_pipe_gives_what_the_file_does_or_says_why_not() {
    for Saved { name, .. } in SAVED {
        if NOT_FOR_PIPES.contains(&name) {
            let message = piped(sweep_file(name)).unwrap_err().to_string();
            assert!(message.contains("save it first"), "{name}: {message}");
        } else {
            let audio = piped(sweep_file(name)).unwrap();
            assert!(audio == Audio::from_bytes(&sweep_file(name)).unwrap() && audio.notes().is_empty(), "{name}");
        }
    }
}

#[test]
fn files_that_are_joined_are_both_read() {
    // These do not say where they end.
    let open_ended = ["piped.aiff", "piped.caf"];
    for Saved { name, length, .. } in SAVED.iter().filter(|saved| !open_ended.contains(&saved.name)) {
        let twice = Audio::from_bytes(&sweep_file(name).repeat(2)).unwrap();
        assert_eq!(twice.samples().len(), 2 * length, "{name}: {:?}", twice.notes());
    }
}

#[test]
fn a_later_rate_is_resampled_to_the_first() {
    let audio = Audio::from_bytes(&[sweep_file("vorbis.ogg"), sweep_file("opus.ogg")].concat()).unwrap();
    let second = Audio::from_bytes(&sweep_file("opus.ogg")).unwrap().resampled(8000).unwrap();
    assert_eq!((audio.sample_rate(), &audio.samples()[12_037..]), (8000, second.samples()));
    assert!(audio.notes()[1].starts_with("at 1.505 s: the rate changes to 48000 Hz"), "{:?}", audio.notes());
}

/// Each has the samples of a reference decoder beside it.
#[test]
fn lengths_and_starts_are_those_of_the_reference_decoders() {
    for (name, rate, tolerance) in [
        ("edit-list-end.m4a", 16_000, 1e-5),
        ("flac-in-matroska-mono.mka", 16_000, 0.0),
        ("he-aac-16k.aac", 16_000, 1e-3),
        ("ima-adpcm.wav", 16_000, 1e-3),
        ("itunes-priming-2048.m4a", 16_000, 1e-5),
        ("joined-cbr.mp3", 16_000, 1e-5),
        ("joined-mono-then-stereo.flac", 16_000, 0.0),
        ("last-frame.aac", 16_000, 1e-5),
        ("narrowband.amr", 8000, 0.05),
        ("opus.ogg", 48_000, 1e-3),
        ("pcm.caf", 16_000, 0.0),
        ("vbr-no-xing-piped.mp3", 16_000, 1e-5),
        ("xing-count-zero-vbr.mp3", 16_000, 1e-5),
    ] {
        let path = fixture("decoded").join(name);
        let (audio, want) = (Audio::open(&path).unwrap(), ndarray_npy::read_npy(path.with_extension("npy")));
        let want: Array1<f32> = want.unwrap();
        // Only the first of the two has a reference.
        let parts = if name == "joined-cbr.mp3" { 2 } else { 1 };
        assert_eq!((audio.sample_rate(), audio.samples().len()), (rate, parts * want.len()), "{name}");
        let worst = audio.samples().iter().zip(&want).map(|(got, want)| (got - want).abs()).fold(0.0, f32::max);
        assert!(worst <= tolerance, "{name}: {worst}");
    }
}

#[test]
fn raw_pcm_of_every_type_is_read() {
    let raw = |bytes: &[u8], channels: usize, sample_type: PcmType| {
        AudioReader::from_raw(Cursor::new(bytes.to_vec()), 8000, channels, sample_type)?.read_to_end()
    };
    for (bytes, sample_type) in [
        (&[0x40, 0xa0][..], PcmType::U8),
        (&[0, 0xc0, 0, 0x20], PcmType::I16),
        (&[0, 0, 0xc0, 0, 0, 0x20], PcmType::I24),
        (&[0, 0, 0, 0xc0, 0, 0, 0, 0x20], PcmType::I32),
        (&[0, 0, 0, 0xbf, 0, 0, 0x80, 0x3e], PcmType::F32),
    ] {
        assert_eq!(raw(bytes, 1, sample_type).unwrap().samples(), [-0.5, 0.25], "{sample_type:?}");
        assert_eq!(raw(bytes, 2, sample_type).unwrap().samples(), [-0.125], "{sample_type:?}");
    }
    assert!(raw(&[0; 5], 2, PcmType::I16).unwrap().notes()[0].contains("cut off"));
    assert_error(raw(&sweep_file("ima.wav"), 1, PcmType::I16), ErrorKind::Invalid, &["has a header"]);
    assert_error(raw(&[0; 4], 0, PcmType::I16), ErrorKind::Invalid, &["no channels"]);
}

/// The file with the first place of `old` overwritten.
pub fn patched(name: &str, old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut bytes = sweep_file(name);
    let at = bytes.windows(old.len()).position(|window| window == old).unwrap();
    bytes[at..at + new.len()].copy_from_slice(new);
    bytes
}

#[test]
fn what_is_not_read_is_named_with_its_conversion() {
    for (bytes, name) in [
        (b"#!SILK_V3 and more".to_vec(), "SILK"),
        (b"wvpk and more".to_vec(), "WavPack"),
        (patched("ima.wav", b"\x11\0\x01\0", b"\x31"), "GSM"),
        (patched("ima.aifc", b"ima4", b"MAC3"), "MAC3"),
        (patched("alac.caf", b"alac", b"ilbc"), "ilbc"),
        (patched("aac.m4a", b"mp4a", b"ec-3"), "AC-3"),
        (patched("live.webm", b"A_OPUS", b"A_EAC3"), "AC-3"),
    ] {
        assert_error(Audio::from_bytes(&bytes), ErrorKind::Unsupported, &[name, "ffmpeg -i"]);
    }
}
