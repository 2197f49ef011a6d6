//! Telling that the decoder has fallen into a loop, and keeping it out of one. All tokens here are text.

/// A loop goes on for at least so many tokens and so many rounds after its first. People repeat themselves less.
const LEAST_TOKENS: usize = 30;
const LEAST_ROUNDS: usize = 3;
const LONGEST_ROUND: usize = 100;

/// Places among the text tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Loop {
    pub start: usize,
    pub second_round: usize,
}

/// The loop that `text` ends in.
pub(super) fn find(text: &[u32]) -> Option<Loop> {
    (1..=LONGEST_ROUND.min(text.len())).find_map(|round| {
        let pairs = text.iter().rev().zip(text.iter().rev().skip(round));
        let repeated = pairs.take_while(|(token, a_round_before)| token == a_round_before).count();
        let second_round = text.len() - repeated;
        (repeated >= LEAST_TOKENS.max(LEAST_ROUNDS * round)).then(|| Loop { start: second_round - round, second_round })
    })
}

impl Loop {
    /// For decoding again: the tokens that would begin its second round, or later repeat any three since its start.
    pub fn forbidden(self, text: &[u32]) -> impl Iterator<Item = u32> {
        let since_start = text.get(self.start..).filter(|_| text.len() >= self.second_round).unwrap_or_default();
        let next_round = since_start.first().filter(|_| text.len() == self.second_round);
        let repeats = since_start.windows(3).filter(|three| since_start.ends_with(&three[..2])).map(|three| &three[2]);
        next_round.into_iter().chain(repeats).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_long_and_has_many_rounds() {
        let text = |round: &[u32], rounds| [&[7, 8][..], &round.repeat(rounds)].concat();
        let sentence: Vec<u32> = (10..30).collect();
        assert_eq!(find(&text(&[1, 2], 15)), None);
        assert_eq!(find(&text(&[1, 2], 16)), Some(Loop { start: 2, second_round: 4 }));
        assert_eq!(find(&text(&sentence, 3)), None);
        assert_eq!(find(&text(&sentence, 4)), Some(Loop { start: 2, second_round: 22 }));
    }

    #[test]
    fn only_what_follows_the_first_round_is_forbidden() {
        let forbidden = |text: &[u32]| Loop { start: 3, second_round: 6 }.forbidden(text).collect::<Vec<_>>();
        assert_eq!(forbidden(&[1, 2, 3, 1, 2]), [0; 0]);
        assert_eq!(forbidden(&[1, 2, 3, 1, 2, 3]), [1]);
        assert_eq!(forbidden(&[1, 2, 3, 1, 2, 3, 9, 1, 2]), [3]);
    }
}
