//! Frames to words, and words to lines.

use super::{Frame, alphabet::Alphabet};
use crate::jobs::transcriber::{TimedText, Word, reader::Output};

/// In seconds. A pause of this length ends a line.
const LINE_PAUSE: f64 = 0.6;
/// A longer one also ends a word that has had no space, as in a script that writes none.
const WORD_PAUSE: f64 = 1.0;
/// A line ends with the word that takes it past this length, and a word ends at the second.
const LONGEST_LINE: f64 = 7.0;
const LONGEST_WORD: f64 = 10.0;

#[derive(Default)]
pub(super) struct Words {
    previous: Option<u32>,
    word: Option<Word>,
    line: TimedText,
}

impl Words {
    pub fn take(&mut self, frame: Frame, alphabet: &Alphabet, output: &mut Output) {
        let (start, end) = (frame.start / output.sample_rate, frame.end / output.sample_rate);
        let (meaning, is_new) =
            (alphabet.meaning(frame.token), self.previous.replace(frame.token) != Some(frame.token));
        let is_over = |word: &Word| start - word.end >= WORD_PAUSE || start - word.start >= LONGEST_WORD;
        if (is_new && meaning.ends_word) || self.word.as_ref().is_some_and(is_over) {
            self.end_word();
        }
        let is_complete = start - self.line.end >= LINE_PAUSE || self.line.end - self.line.start >= LONGEST_LINE;
        if self.word.is_none() && is_complete {
            self.end_line(output);
        }
        if is_new && !meaning.text.is_empty() {
            self.word.get_or_insert(Word { start, ..Word::default() }).text += &meaning.text;
        }
        if let Some(word) = self.word.as_mut().filter(|_| !meaning.text.is_empty()) {
            word.end = end;
        }
        let is_in_line = self.word.is_some() || !self.line.words.is_empty();
        self.line.tokens.extend((is_new && is_in_line && frame.token != alphabet.blank).then_some(frame.token));
    }

    pub fn finish(&mut self, output: &mut Output) {
        self.end_word();
        self.end_line(output);
        self.previous = None;
    }

    fn end_word(&mut self) {
        let Some(word) = self.word.take() else { return };
        match self.line.words.is_empty() {
            true => self.line.start = word.start,
            false => self.line.text.push(' '),
        }
        self.line.text += &word.text;
        self.line.end = word.end;
        self.line.words.push(word);
    }

    fn end_line(&mut self, output: &mut Output) {
        if !self.line.words.is_empty() {
            output.line(std::mem::take(&mut self.line));
        }
    }
}
