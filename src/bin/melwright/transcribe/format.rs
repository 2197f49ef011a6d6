//! A transcript as plain text, JSON or subtitles. Whatever the model writes stays text.

use std::{
    io::{self, Write},
    path::Path,
};

use anyhow::{Result, bail, ensure};
use melwright::TimedText;
use serde_json::{Value, json};

use crate::output::has_extension;

/// It is invisible. SRT has no escapes, so this breaks up what a player would take for markup.
const WORD_JOINER: char = '\u{2060}';

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// Each line's text
    #[value(alias = "txt")]
    Text,
    /// A line of JSON for each, with its times
    Json,
    /// SubRip subtitles
    Srt,
    /// WebVTT subtitles
    Vtt,
}

impl Format {
    pub fn choose(given: Option<Self>, out: Option<&Path>) -> Result<Self> {
        let endings =
            [("txt", Self::Text), ("json", Self::Json), ("jsonl", Self::Json), ("srt", Self::Srt), ("vtt", Self::Vtt)];
        let Some(path) = out else { return Ok(given.unwrap_or(Self::Text)) };
        let implied = endings.into_iter().find(|(ending, _)| has_extension(path, ending)).map(|(_, format)| format);
        match given.or(implied) {
            Some(format) => Ok(format),
            None => {
                bail!("cannot write {}: end its name in .txt, .json, .srt or .vtt, or give --format", path.display())
            }
        }
    }
}

pub struct Transcript {
    format: Format,
    has_tokens: bool,
    lines: u64,
}

impl Transcript {
    pub fn new(format: Format, has_tokens: bool) -> Result<Self> {
        ensure!(!has_tokens || format == Format::Json, "--tokens goes with --json");
        Ok(Self { format, has_tokens, lines: 0 })
    }

    pub fn is_empty(&self) -> bool {
        self.lines == 0
    }

    pub fn begin(&self, to: &mut dyn Write) -> io::Result<()> {
        if self.format == Format::Vtt { to.write_all(b"WEBVTT\n\n") } else { Ok(()) }
    }

    pub fn write(&mut self, line: &TimedText, to: &mut dyn Write) -> io::Result<()> {
        self.lines += 1;
        let text = line.text.replace(|letter: char| letter.is_control(), " ");
        let times = |mark| format!("{} --> {}", clock(line.start, mark), clock(line.end, mark));
        match self.format {
            Format::Text => writeln!(to, "{text}"),
            Format::Json => writeln!(to, "{}", as_json(line, self.has_tokens)),
            Format::Srt => writeln!(to, "{}\n{}\n{}\n", self.lines, times(','), without_srt_markup(&text)),
            Format::Vtt => writeln!(to, "{}\n{}\n", times('.'), without_vtt_markup(&text)),
        }
    }
}

fn as_json(line: &TimedText, has_tokens: bool) -> Value {
    let rounded = |seconds: f64| (seconds * 1000.0).round() / 1000.0;
    let timed = |start, end, text: &str| json!({"start": rounded(start), "end": rounded(end), "text": text});
    let mut object = timed(line.start, line.end, &line.text);
    if let Some(language) = &line.language {
        object["language"] = json!(language);
    }
    if !line.words.is_empty() {
        object["words"] = line.words.iter().map(|word| timed(word.start, word.end, &word.text)).collect();
    }
    if has_tokens {
        object["tokens"] = json!(line.tokens);
    }
    object
}

fn clock(seconds: f64, decimal_mark: char) -> String {
    let milliseconds = (seconds * 1000.0).round() as u64;
    let (hours, minutes, seconds) = (milliseconds / 3_600_000, milliseconds / 60_000 % 60, milliseconds / 1000 % 60);
    format!("{hours:02}:{minutes:02}:{seconds:02}{decimal_mark}{:03}", milliseconds % 1000)
}

fn without_srt_markup(text: &str) -> String {
    let broken_up = |text: String, mark: &str| text.replace(mark, &format!("{mark}{WORD_JOINER}"));
    ["<", "{", "\\", "--"].into_iter().fold(text.to_owned(), broken_up)
}

fn without_vtt_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
