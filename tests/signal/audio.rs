//! Audio files as recorders save them.

use std::{fs, io::Cursor};

use melwright::{Audio, AudioReader, ErrorKind};

use crate::{assert_error, fixture};

fn wav(name: &str) -> Vec<u8> {
    fs::read(fixture(&format!("wav/{name}.wav"))).unwrap()
}

fn samples(bytes: &[u8]) -> Vec<f32> {
    Audio::from_bytes(bytes).unwrap().into_samples()
}

#[test]
fn every_variant_holds_the_clean_samples_from_a_file_or_a_pipe() {
    let clean: Vec<_> =
        wav("clean")[44..].chunks(2).map(|pair| f32::from(i16::from_le_bytes([pair[0], pair[1]])) / 32768.0).collect();
    for entry in fs::read_dir(fixture("wav")).unwrap() {
        let path = entry.unwrap().path();
        let (length, tolerance) = match path.file_stem().unwrap().to_str().unwrap() {
            "a-law" | "mu-law" | "u8" => (2000, 1.0 / 128.0),
            "cut-off-mid-sample" => (1949, 0.0),
            _ => (2000, 0.0),
        };
        let audio = Audio::open(&path).unwrap();
        assert_eq!((audio.samples().len(), audio.sample_rate()), (length, 16_000), "{path:?}");
        assert!(audio.samples().iter().zip(&clean).all(|(got, want)| (got - want).abs() <= tolerance), "{path:?}");
        let piped = AudioReader::from_wav_stream(Cursor::new(fs::read(&path).unwrap())).unwrap().read_to_end().unwrap();
        assert_eq!(piped, audio, "{path:?}");
    }
}

#[test]
fn a_size_that_a_crash_left_too_small_does_not_cut_the_audio() {
    let mut bytes = wav("clean");
    bytes[4..8].copy_from_slice(&1036u32.to_le_bytes());
    bytes[40..44].copy_from_slice(&1000u32.to_le_bytes());
    assert_eq!(samples(&bytes), samples(&wav("clean")));
}

#[test]
fn a_tag_after_the_riff_chunk_is_no_audio() {
    let tagged = [wav("clean"), b"TAG".to_vec(), vec![0; 125]].concat();
    assert_eq!(samples(&tagged).len(), 2000);
}

#[test]
fn a_big_endian_wav_is_read() {
    let mut bytes = wav("clean");
    bytes[3] = b'X';
    for number in [4..8, 16..20, 20..22, 22..24, 24..28, 28..32, 32..34, 34..36, 40..44] {
        bytes[number].reverse();
    }
    bytes[44..].chunks_mut(2).for_each(<[u8]>::reverse);
    assert_eq!(samples(&bytes), samples(&wav("clean")));
}

#[test]
fn channels_are_averaged() {
    let mut stereo = wav("clean");
    (stereo[22], stereo[32]) = (2, 4);
    let means: Vec<_> = samples(&wav("clean")).chunks(2).map(|pair| (pair[0] + pair[1]) / 2.0).collect();
    assert_eq!(samples(&stereo), means);
}

#[test]
fn written_files_read_back() {
    let audio = Audio::from_bytes(&wav("clean")).unwrap();
    assert_eq!(Audio::from_bytes(&audio.to_wav_bytes().unwrap()).unwrap(), audio);
    assert_eq!(samples(&Audio::new(vec![2.0, -2.0], 8000).to_wav_bytes().unwrap()), [32767.0 / 32768.0, -1.0]);
    assert_eq!(samples(&Audio::new(Vec::new(), 8000).to_wav_bytes().unwrap()).len(), 0);
}

/// Each holds 0.4 s of a 440 Hz tone at half of full scale, in stereo.
#[test]
fn compressed_files_hold_their_tone_in_time() {
    for extension in ["flac", "mp3", "ogg", "m4a"] {
        let audio = Audio::open(fixture(&format!("codecs/tone.{extension}"))).unwrap();
        assert_eq!((audio.sample_rate(), audio.samples().len()), (16_000, 6400), "{extension}");
        let tone = |at: usize| 0.5 * (std::f32::consts::TAU * 440.0 * at as f32 / 16_000.0).sin();
        let worst = (2000..5000).map(|at| (audio.samples()[at] - tone(at)).abs()).fold(0.0, f32::max);
        assert!(worst < 0.06, "{extension}: {worst}");
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    let with = |at: usize, bytes: &[u8]| {
        let mut file = wav("clean");
        file[at..at + bytes.len()].copy_from_slice(bytes);
        Audio::from_bytes(&file)
    };
    assert_error(Audio::open("no-such.wav"), ErrorKind::Io, &["no-such.wav"]);
    assert_error(Audio::open(fixture("wav")), ErrorKind::Invalid, &["folder"]);
    assert_error(Audio::from_bytes(b""), ErrorKind::Invalid, &["empty"]);
    assert_error(Audio::from_bytes(&wav("clean")[..30]), ErrorKind::Invalid, &["WAV"]);
    assert_error(Audio::from_bytes(b"these are words, not audio"), ErrorKind::Unsupported, &["WAV, FLAC"]);
    assert_error(with(20, &[0x11]), ErrorKind::Unsupported, &["0x0011", "ffmpeg"]);
    assert_error(with(22, &[0xff, 0xff]), ErrorKind::Limit, &["channels"]);
    assert_error(with(24, &[0, 0]), ErrorKind::Invalid, &["sample rate of 0"]);
}
