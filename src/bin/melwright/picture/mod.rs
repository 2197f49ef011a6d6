//! Drawing features, to a PNG file or a terminal.

mod canvas;
mod levels;
mod panel;

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, ensure};
use canvas::Canvas;
use levels::{Levels, Palette};
use melwright::{FeatureKind, Features, Spectrogram};
use panel::Axes;

fn levels(spectrogram: &Spectrogram, features: &Features) -> Result<Levels> {
    ensure!(features.kind() != FeatureKind::Samples, "the recipe makes no frames, so there is no spectrogram to draw");
    ensure!(features.frames() > 0, "the audio is too short for a frame, so there is nothing to draw");
    Levels::of(features, spectrogram.decibel_factor())
}

fn axes(spectrogram: &Spectrogram, levels: &Levels) -> Axes {
    Axes { seconds: levels.frames() as f64 / spectrogram.frame_rate(), hertz: spectrogram.bin_frequencies() }
}

fn size(levels: &Levels) -> String {
    format!("{} frames x {} bins", levels.frames(), levels.bins)
}

pub fn features(spectrogram: &Spectrogram, features: &Features, file: impl Write) -> Result<()> {
    let levels = levels(spectrogram, features)?;
    let mut canvas = Canvas::new(panel::WIDTH, panel::HEIGHT);
    panel::draw(&mut canvas, 0, &size(&levels), &levels, &Palette::spanning(&[&levels]), &axes(spectrogram, &levels));
    canvas.write_png(file)
}

/// Expected, computed and their difference, one above the other.
pub fn comparison(spectrogram: &Spectrogram, expected: &Features, computed: &Features, file: impl Write) -> Result<()> {
    let (expected, computed) = (levels(spectrogram, expected)?, levels(spectrogram, computed)?);
    let difference = computed.minus(&expected)?;
    let (shared, signed) = (Palette::spanning(&[&expected, &computed]), Palette::around_zero(&difference));
    let panels = [
        (format!("expected: {}", size(&expected)), &expected, &shared),
        (format!("computed: {}", size(&computed)), &computed, &shared),
        ("computed - expected".to_owned(), &difference, &signed),
    ];
    let mut canvas = Canvas::new(panel::WIDTH, panels.len() * panel::HEIGHT);
    for (index, (title, levels, palette)) in panels.into_iter().enumerate() {
        panel::draw(&mut canvas, index, &title, levels, palette, &axes(spectrogram, levels));
    }
    canvas.write_png(file)
}

/// A small log-mel spectrogram of a clip, if standard output is a terminal that shows colour.
pub fn preview(audio: &melwright::Audio) -> Result<()> {
    const COLUMNS: usize = 72;
    const LINES: usize = 12;
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if !io::stdout().is_terminal() || is_set("NO_COLOR") || std::env::var_os("TERM").is_some_and(|name| name == "dumb")
    {
        return Ok(());
    }
    let spectrogram = Spectrogram::with_source_rate(&melwright::Recipe::preset("vggish")?, audio.sample_rate())?;
    let levels = Levels::of(&spectrogram.compute(audio.samples())?, None)?;
    let pixels = levels.shrunk(COLUMNS, 2 * LINES, &Palette::spanning(&[&levels]));
    let code = |[red, green, blue]: canvas::Colour| match is_set("COLORTERM") {
        true => format!("2;{red};{green};{blue}"),
        // The 6 × 6 × 6 cube of terminals without true colour.
        false => format!(
            "5;{}",
            [red, green, blue].iter().fold(0, |index, part| index * 6 + part.saturating_sub(35) / 40) + 16
        ),
    };
    let mut out = io::stdout().lock();
    for line in pixels.chunks_exact(2 * COLUMNS) {
        for (upper, lower) in line[..COLUMNS].iter().zip(&line[COLUMNS..]) {
            write!(out, "\x1b[38;{}m\x1b[48;{}m▀", code(*upper), code(*lower))?;
        }
        writeln!(out, "\x1b[0m")?;
    }
    Ok(())
}
