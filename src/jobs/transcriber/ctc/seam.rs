//! Where one window's frames give way to the next one's.

use std::ops::Range;

use super::Frame;

/// How many of the `earlier` frames to take, and how many of the `later` to pass. `zone` is where both are trusted.
///
/// Two windows may put a letter a frame apart, and a cut between would lose or double it. So the cut is at a letter
/// that both have in the same frame, as near to the middle as there is one.
pub(super) fn find(earlier: &[Frame], later: &[Frame], zone: Range<f64>, blank: u32) -> (usize, usize) {
    let index_at = |frames: &[Frame], sample: f64| frames.partition_point(|frame| frame.end <= sample);
    let centre = |frame: &Frame| frame.start.midpoint(frame.end);
    let is_shared = |frame: &&Frame| {
        let other = earlier.get(index_at(earlier, centre(frame)));
        frame.token != blank && zone.contains(&frame.start) && other.is_some_and(|other| other.token == frame.token)
    };
    let middle = zone.start.midpoint(zone.end);
    let shared = later.iter().filter(is_shared).map(centre);
    let cut = shared.min_by(|a, b| (a - middle).abs().total_cmp(&(b - middle).abs())).unwrap_or(middle);
    (index_at(earlier, cut), index_at(later, cut))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames(tokens: &[u32]) -> Vec<Frame> {
        (0..).zip(tokens).map(|(at, &token)| Frame { token, start: at.into(), end: (at + 1).into() }).collect()
    }

    #[test]
    fn a_letter_that_the_windows_place_apart_comes_once() {
        let (earlier, later) = (frames(&[0, 5, 0, 7, 0, 0, 0, 0]), frames(&[0, 5, 0, 0, 7, 0, 0, 0]));
        assert_eq!(find(&earlier, &later, 0.0..8.0, 0), (1, 1));
        assert_eq!(find(&earlier, &later, 2.0..8.0, 0), (5, 5));
    }
}
