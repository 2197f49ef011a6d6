//! WAV files that are written as a stream.

use std::io::{self, Cursor, Seek, SeekFrom};

use melwright::{Audio, ErrorKind, WavFormat, WavWriter};

use crate::{assert_error, bits, noise};

#[test]
fn floats_come_back_as_they_were_however_they_were_cut() {
    let (folder, mut samples) = (tempfile::tempdir().unwrap(), noise(5000, 1));
    samples[7] = -3.5;
    let path = folder.path().join("out.wav");
    let mut writer = WavWriter::create(&path, 22_050, WavFormat::F32).unwrap();
    samples.chunks(1500).for_each(|chunk| writer.write(chunk).unwrap());
    assert_eq!((writer.written(), writer.clipped()), (5000, 0));
    writer.finish().unwrap();
    let audio = Audio::open(&path).unwrap();
    assert_eq!((bits(audio.samples()), audio.sample_rate()), (bits(&samples), 22_050));
}

#[test]
fn sixteen_bits_are_rounded_and_what_is_clipped_is_counted() {
    let mut file = Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut file, 8000, WavFormat::I16).unwrap();
    writer.write(&[i16::MIN, -1, i16::MAX]).unwrap();
    writer.write(&[1.6 / 32768.0, 1.0, 1.5, -1.5, f32::NAN]).unwrap();
    assert_eq!(writer.clipped(), 3);
    writer.finish().unwrap();
    let stored: Vec<_> = file.get_ref()[44..].as_chunks().0.iter().map(|pair| i16::from_le_bytes(*pair)).collect();
    assert_eq!(stored, [i16::MIN, -1, i16::MAX, 2, i16::MAX, i16::MAX, i16::MIN, 0]);
}

#[test]
fn a_flushed_file_is_whole_and_can_still_grow() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.wav");
    let stated_bytes = || u32::from_le_bytes(std::fs::read(&path).unwrap()[40..44].try_into().unwrap());
    let mut writer = WavWriter::create(&path, 8000, WavFormat::I16).unwrap();
    writer.write(&[1i16; 10]).unwrap();
    writer.flush().unwrap();
    assert_eq!(stated_bytes(), 20);
    writer.write(&[1i16; 5]).unwrap();
    drop(writer);
    assert_eq!(stated_bytes(), 30);
}

#[test]
fn what_cannot_be_written_is_an_error() {
    for rate in [0, u32::MAX] {
        assert_error(Audio::new(vec![0.0], rate).to_wav_bytes(), ErrorKind::Invalid, &["sample rate"]);
    }
    assert_error(WavWriter::create("no/such/folder.wav", 8000, WavFormat::I16), ErrorKind::Io, &["no/such"]);
    let mut room = [0; 100];
    let mut writer = WavWriter::new(Cursor::new(&mut room[..]), 8000, WavFormat::I16).unwrap();
    assert_error(writer.write(&[0.0; 100]), ErrorKind::Io, &[]);

    let mut used = Cursor::new(Vec::new());
    used.seek(SeekFrom::Start(3)).unwrap();
    assert_error(WavWriter::new(used, 8000, WavFormat::I16), ErrorKind::Invalid, &["position 0"]);
}

#[test]
#[cfg(target_pointer_width = "64")]
fn audio_past_four_gibibytes_is_refused() {
    // Pages of zeros that are never read take no memory.
    let too_many = vec![0i16; 1 << 30];
    let mut writer = WavWriter::new(io::empty(), 8000, WavFormat::F32).unwrap();
    assert_error(writer.write(&too_many), ErrorKind::Limit, &["1073741806"]);
    assert_eq!(writer.written(), 0);
}
