//! Greedy decoding: after the prompt, the likeliest token that the rules allow, until the text ends.

use super::{
    decoder::Decoder,
    repeats::{self, Loop},
    rules::{Rules, log_sum_exp},
    tokens::Tokens,
};
use crate::{error::Result, jobs::transcriber::reader::best};

pub(super) struct Written {
    /// Without the prompt and the end of text. After a loop, they end with its first round.
    pub tokens: Vec<u32>,
    pub mean_log_probability: f32,
    pub ending: Ending,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    EndOfText,
    OutOfRoom,
    Looping(Loop),
}

/// `decoder` has been started. `avoided` is a loop that an earlier search of this window fell into.
pub(super) fn search(
    decoder: &mut Decoder,
    (tokens, rules): (&Tokens, &Rules),
    prompt: &[u32],
    avoided: Option<Loop>,
) -> Result<Written> {
    prompt.iter().try_for_each(|token| decoder.give(*token))?;
    let (mut written, mut text, mut log_probability) = (Vec::new(), Vec::new(), 0.0);
    let ending = loop {
        let scores = &mut decoder.scores;
        for token in avoided.iter().flat_map(|avoided| avoided.forbidden(&text)) {
            scores[token as usize] = f32::NEG_INFINITY;
        }
        rules.apply(tokens, &written, scores);
        let token = best(scores);
        if scores[token] == f32::NEG_INFINITY {
            break Ending::EndOfText;
        }
        log_probability += scores[token] - log_sum_exp(scores);
        let token = token as u32;
        if token == tokens.end {
            break Ending::EndOfText;
        }
        written.push(token);
        text.extend((token < tokens.end).then_some(token));
        match repeats::find(&text) {
            Some(found) => break Ending::Looping(found),
            None if decoder.has_room() => decoder.give(token)?,
            None => break Ending::OutOfRoom,
        }
    };
    let mean_log_probability = log_probability / (written.len() + 1) as f32;
    if let Ending::Looping(found) = ending {
        let mut places_of_text = (0..written.len()).filter(|place| written[*place] < tokens.end);
        let second_round = places_of_text.nth(found.second_round);
        written.truncate(second_round.unwrap_or(usize::MAX));
    }
    Ok(Written { tokens: written, mean_log_probability, ending })
}
