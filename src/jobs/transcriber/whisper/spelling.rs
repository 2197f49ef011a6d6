//! Tokens to text. A token is a few bytes of UTF-8, which may end within a character.

use super::tokens::Tokens;
use crate::{
    error::{Result, ensure, invalid},
    jobs::transcriber::vocabulary::Vocabulary,
};

pub(super) struct Spelling {
    bytes: Vec<u8>,
    /// Where each text token starts in them, and where the last ends.
    starts: Vec<usize>,
}

impl Spelling {
    pub fn new(vocabulary: &Vocabulary, tokens: &Tokens) -> Result<Self> {
        let mismatch = format!("{} does not belong to generation_config.json", vocabulary.name);
        let end = vocabulary.spelling(tokens.end);
        ensure!(end.is_none_or(|end| end == "<|endoftext|>"), "{mismatch}: its text does not end at eos_token_id");
        let (stand_ins, mut bytes, mut starts) = (StandIns::new(), Vec::new(), vec![0]);
        for token in 0..tokens.end {
            let spelling = vocabulary.spelling(token).filter(|spelling| *spelling != "<|endoftext|>");
            for letter in spelling.ok_or_else(|| invalid!("{mismatch}: it lacks the text token {token}"))?.chars() {
                bytes.push(stand_ins.byte(letter).ok_or_else(|| invalid!("{mismatch}: `{letter}` is no byte"))?);
            }
            starts.push(bytes.len());
        }
        Ok(Self { bytes, starts })
    }

    /// `unfinished` has the bytes of a character that the line before began, and gets those that this one begins.
    pub fn text(&self, text_tokens: &[u32], unfinished: &mut Vec<u8>) -> String {
        let mut bytes = std::mem::take(unfinished);
        for &token in text_tokens {
            bytes.extend_from_slice(&self.bytes[self.starts[token as usize]..self.starts[token as usize + 1]]);
        }
        let tail = bytes.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
        if std::str::from_utf8(tail).is_err_and(|error| error.error_len().is_none()) {
            *unfinished = bytes.split_off(bytes.len() - tail.len());
        }
        String::from_utf8_lossy(&bytes).trim().to_owned()
    }
}

/// A byte-level vocabulary writes each visible byte as its Latin-1 letter, and the others in turn from U+0100 on.
struct StandIns {
    invisible: Vec<u8>,
}

impl StandIns {
    fn new() -> Self {
        Self { invisible: (0..=u8::MAX).filter(|byte| !is_visible(*byte)).collect() }
    }

    fn byte(&self, letter: char) -> Option<u8> {
        match u8::try_from(letter) {
            Ok(byte) => is_visible(byte).then_some(byte),
            Err(_) => self.invisible.get(letter as usize - 0x100).copied(),
        }
    }
}

fn is_visible(byte: u8) -> bool {
    matches!(byte, b'!'..=b'~' | 0xa1..=0xac | 0xae..=0xff)
}
