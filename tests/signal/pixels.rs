//! Features as ARGB pixels.

use std::{fs, io::Cursor, process::Command};

use melwright::{ErrorKind, Palette};

use crate::{allocations::allocations, assert_error, fixture, plan, speech};

/// The ends of matplotlib's magma.
const DARKEST: u32 = 0xff00_0004;
const BRIGHTEST: u32 = 0xfffc_fdbf;
const TWO_BINS: &str = r#"{"call": "tf.signal.stft", "frame_length": 2, "frame_step": 2}"#;

#[test]
fn time_runs_to_the_right_and_frequency_upward() {
    let spectrogram = plan(&format!(r#"{TWO_BINS}, {{"call": "real"}}"#));
    let (values, mut out) = ([-5.0, 1.0, 0.0, f32::NAN, f32::INFINITY, 0.0], [7; 7]);
    let palette = Palette::new(0.0, 1.0).unwrap();
    assert_eq!(allocations(|| assert_eq!(spectrogram.paint(&values, palette, &mut out).unwrap(), 3)), 0);
    assert_eq!(out, [BRIGHTEST, 0xff96_9696, DARKEST, DARKEST, DARKEST, BRIGHTEST, 7]);
    assert_eq!(spectrogram.palette_for(&values).unwrap(), Palette::new(-5.0, 1.0).unwrap());
    assert_eq!(spectrogram.palette_for(&[]).unwrap(), palette);
}

#[test]
fn magnitudes_are_drawn_over_80_decibels() {
    let palette = plan(TWO_BINS).palette_for(&[6.0, -8.0, 0.0, 0.0]).unwrap();
    assert_eq!((palette.low(), palette.high()), (-60.0, 20.0));
}

#[test]
fn the_pixels_are_those_of_the_commands_picture() {
    // The command's plot is 820 by 256 pixels, so it shows each of these values as a block of 10 by 4.
    let spectrogram = plan(
        r#"{"call": "librosa.feature.melspectrogram", "n_fft": 512, "hop_length": 128, "n_mels": 64},
        {"call": "pad_or_trim", "length": 82}"#,
    );
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("recipe.json"), spectrogram.recipe().to_json()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_melwright"));
    command.current_dir(&folder).arg("features").arg(fixture("features/speech-16000.wav"));
    assert!(command.args(["--recipe", "recipe.json", "--out", "out.png"]).output().unwrap().status.success());
    let mut picture =
        png::Decoder::new(Cursor::new(fs::read(folder.path().join("out.png")).unwrap())).read_info().unwrap();
    let mut drawn = vec![0; picture.output_buffer_size().unwrap()];
    picture.next_frame(&mut drawn).unwrap();

    let (values, mut pixels) = (spectrogram.compute(&speech()).unwrap().into_values(), vec![0; 82 * 64]);
    spectrogram.paint(&values, spectrogram.palette_for(&values).unwrap(), &mut pixels).unwrap();
    for (at, pixel) in pixels.iter().enumerate() {
        let (x, y) = (72 + at % 82 * 10, 34 + at / 82 * 4);
        assert_eq!(drawn[3 * (y * 1000 + x)..][..3], pixel.to_be_bytes()[1..], "pixel {at}");
    }
}

#[test]
fn what_cannot_be_drawn_is_refused() {
    let (invalid, palette) = (ErrorKind::Invalid, Palette::new(0.0, 1.0).unwrap());
    assert_error(Palette::new(1.0, 1.0), invalid, &["from 1 to 1"]);
    assert_error(Palette::new(f32::NEG_INFINITY, 1.0), invalid, &["-inf"]);
    assert_error(plan("").paint(&[0.0], palette, &mut [0]), invalid, &["no frames"]);
    assert_error(plan(TWO_BINS).paint(&[0.0; 6], palette, &mut [0; 9]), invalid, &["6 values", "frames of 4"]);
    assert_error(plan(TWO_BINS).paint(&[0.0; 8], palette, &mut [0; 3]), invalid, &["3 pixels", "need 4"]);
}
