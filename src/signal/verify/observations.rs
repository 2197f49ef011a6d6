//! What can be said of a difference whose cause is not known.

use super::distance::{Line, TOLERANCE, difference, peak};
use crate::signal::{dsp::FeatureKind, spectrogram::Features};

pub(super) fn describe(features: &Features) -> String {
    match features.kind() {
        FeatureKind::Samples => format!("{} samples", features.frames()),
        FeatureKind::Complex => format!("{} frames of {} complex bins", features.frames(), features.bins()),
        _ => format!("{} frames of {} bins", features.frames(), features.bins()),
    }
}

pub(super) fn observe(computed: &Features, expected: &Features) -> Vec<String> {
    let mut seen = Vec::new();
    let same_rows = (computed.kind(), computed.bins()) == (expected.kind(), expected.bins());
    if !same_rows || computed.frames() != expected.frames() {
        seen.push(format!("the shapes differ: expected {}, computed {}", describe(expected), describe(computed)));
    }
    if !same_rows || computed.frames() == 0 {
        return seen;
    }
    let (width, limit) = (expected.values_per_frame(), TOLERANCE * peak(expected.values()));
    let agree = |got: &[f32], want: &[f32]| got.iter().zip(want).all(|(got, want)| difference(*got, *want) <= limit);
    let (got, want) = (computed.values(), expected.values());
    let frames = computed.frames().min(expected.frames());
    let wrong: Vec<_> =
        (0..frames).filter(|frame| !agree(&got[frame * width..][..width], &want[frame * width..])).collect();
    if wrong.is_empty() {
        seen.push(format!("the first {frames} frames agree, so the audio's length or the padding at its end differs"));
        return seen;
    }

    seen.extend(constant_relation(got, want, limit));
    let leading = wrong.iter().enumerate().take_while(|(index, frame)| index == *frame).count();
    let trailing = wrong.iter().rev().zip((0..frames).rev()).take_while(|(wrong, frame)| *wrong == frame).count();
    if leading + trailing == wrong.len() && 2 * wrong.len() < frames {
        seen.push(format!(
            "only the edge frames differ, the first {leading} and the last {trailing}: look at the padding"
        ));
    } else {
        seen.push(format!("{} of {frames} frames differ", wrong.len()));
    }
    // The middle half, which padding does not reach.
    let middle = frames / 4 * width..frames * 3 / 4 * width;
    for shift in (1..=8).filter(|shift| *shift <= frames / 4 && !agree(&got[middle.clone()], &want[middle.start..])) {
        for (early, late, word) in [(got, want, "later"), (want, got, "earlier")] {
            if agree(&early[middle.clone()], &late[middle.start + shift * width..]) {
                seen.push(format!("the expected frames are the computed ones, but {shift} {word}"));
            }
        }
    }
    let gaps = got.iter().zip(want).map(|(got, want)| difference(*got, *want)).enumerate();
    if let Some((at, _)) = gaps.max_by(|a, b| a.1.total_cmp(&b.1)) {
        let (frame, bin) = (at / width, at % width / (width / expected.bins()));
        seen.push(format!(
            "the worst value is at frame {frame}, bin {bin}: expected {}, computed {}",
            want[at], got[at]
        ));
    }
    seen
}

fn constant_relation(got: &[f32], want: &[f32], limit: f32) -> Option<String> {
    let line = Line::through(got.iter().zip(want).map(|(got, want)| (f64::from(*got), f64::from(*want))))?;
    let (slope, offset) = (line.slope as f32, line.offset as f32);
    let holds = |slope: f32, offset: f32| {
        got.iter().zip(want).all(|(got, want)| difference(slope * got + offset, *want) <= limit)
    };
    let short = |number: f32| format!("{number:.4e}").parse().unwrap_or(number);
    if holds(1.0, offset) {
        Some(format!("a constant offset: expected = computed + {}", short(offset)))
    } else if holds(slope, 0.0) {
        Some(format!("a constant factor: expected = computed * {}", short(slope)))
    } else {
        holds(slope, offset).then(|| {
            format!("a constant factor and offset: expected = computed * {} + {}", short(slope), short(offset))
        })
    }
}
