//! Cutting a window's tokens into lines at their timestamps.

use super::{
    search::{Ending, Written},
    tokens::Tokens,
};

/// Times count timestamps from the window's start.
#[derive(Default)]
pub(super) struct Line {
    pub start: usize,
    /// `None` for the end of the window.
    pub end: Option<usize>,
    pub text: Vec<u32>,
}

pub(super) struct Lines {
    pub lines: Vec<Line>,
    /// Where the speech goes on that the window did not hold whole.
    pub resume_at: Option<usize>,
}

pub(super) fn cut(written: &Written, tokens: &Tokens, has_timestamps: bool) -> Lines {
    let (mut lines, mut open, mut is_open) = (Vec::new(), Line::default(), false);
    for &token in &written.tokens {
        match token.checked_sub(tokens.first_timestamp()).filter(|_| has_timestamps) {
            Some(time) if is_open => {
                lines.push(Line { end: Some(time as usize), ..std::mem::take(&mut open) });
                is_open = false;
            }
            Some(time) => (open.start, is_open) = (time as usize, true),
            None => open.text.extend((token < tokens.end).then_some(token)),
        }
    }
    // The decoder tells that more speech follows by opening a line, which it may leave unfinished.
    let goes_on = is_open || written.ending != Ending::EndOfText;
    let resume_at = lines.last().and_then(|last| last.end).filter(|_| goes_on);
    if lines.is_empty() {
        lines.push(open);
    }
    Lines { lines, resume_at }
}
