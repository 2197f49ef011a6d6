//! Which tokens may come next. The rules are those of Whisper's own decoding, as transformers applies them.

use super::tokens::Tokens;

const NEVER: f32 = f32::NEG_INFINITY;
/// A score this far under the highest adds nothing to a sum of single precision.
const NEGLIGIBLE: f32 = -30.0;

pub(super) struct Rules {
    pub timestamps: bool,
    /// The folder's and the caller's.
    pub suppressed: Vec<u32>,
}

impl Rules {
    /// Rules out what must not follow the tokens that were `written` after the prompt.
    pub fn apply(&self, tokens: &Tokens, written: &[u32], scores: &mut [f32]) {
        let at_first = tokens.suppressed_at_first.iter().filter(|_| written.is_empty());
        self.suppressed.iter().chain(at_first).for_each(|token| scores[*token as usize] = NEVER);
        if self.timestamps {
            keep_lines_timed(tokens, written, scores);
        }
    }
}

/// Each line is a timestamp, text, and a later timestamp.
fn keep_lines_timed(tokens: &Tokens, written: &[u32], scores: &mut [f32]) {
    let first_timestamp = tokens.first_timestamp();
    scores[tokens.no_timestamps as usize] = NEVER;
    let (others, timestamps) = scores.split_at_mut(first_timestamp as usize);
    let is_timestamp = |token: &u32| *token >= first_timestamp;
    let ended_a_line = matches!(written, [.., before, last] if is_timestamp(last) && !is_timestamp(before));
    if ended_a_line {
        others[..tokens.end as usize].fill(NEVER);
    } else if written.last().is_some_and(is_timestamp) {
        timestamps.fill(NEVER);
    }
    if let Some(latest) = written.iter().rfind(|token| is_timestamp(token)) {
        let earliest = (latest - first_timestamp) as usize + usize::from(!ended_a_line);
        timestamps[..earliest].fill(NEVER);
    }
    if written.is_empty() {
        others.fill(NEVER);
        let latest = tokens.latest_first_timestamp.unwrap_or(usize::MAX);
        timestamps.iter_mut().skip(latest.saturating_add(1)).for_each(|score| *score = NEVER);
    }
    // Neighbouring timestamps share their probability, so together they count against the best other token.
    if log_sum_exp(timestamps) > highest(others) {
        others.fill(NEVER);
    }
}

fn highest(scores: &[f32]) -> f32 {
    scores.iter().copied().fold(NEVER, f32::max)
}

/// A score less this is the logarithm of its probability.
pub(super) fn log_sum_exp(scores: &[f32]) -> f32 {
    let highest = highest(scores);
    let shares = scores.iter().map(|score| score - highest).filter(|below| *below > NEGLIGIBLE).map(f32::exp);
    highest + shares.sum::<f32>().ln()
}
