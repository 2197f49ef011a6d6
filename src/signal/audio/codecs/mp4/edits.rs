//! Which of a track's samples are the recording.

use std::{collections::VecDeque, ops::Range};

use super::boxes::{AudioTrack, Edit, Movie};
use crate::signal::audio::timeline::Timeline;

/// The stretches of a track that are the recording, if the file states them. AAC encoders put 1024 to 2112 samples of
/// their own before it, and fill the last packet.
pub(super) fn recording(
    movie: Movie,
    track: &AudioTrack,
    end: Option<f64>,
    out: &mut Timeline,
) -> Option<VecDeque<Range<f64>>> {
    let (edits, tick) = (movie.edits(track), track.tick);
    let edits: Vec<_> = edits.into_iter().skip_while(|edit| edit.played.is_none()).collect();
    let mut played: Vec<_> = edits.iter().filter_map(|edit| edit.played.clone()).collect();
    if played.len() <= 1
        && played.iter().all(|only| only.start == 0.0)
        && let Some((priming, length)) = movie.gapless_tag()
    {
        let start = priming as f64 * tick;
        // A tag that was copied from another file would cut this one short.
        let is_own = |stop: &f64| length > 0 && end.is_none_or(|end| end - stop < 8192.0 * tick);
        let stop = Some(start + length as f64 * tick).filter(is_own);
        return Some([Range { start, end: stop.unwrap_or(f64::INFINITY) }].into());
    }
    let is_in_order = played.is_sorted_by(|earlier, later| earlier.end <= later.start + movie.tick());
    if !is_in_order || !edits.iter().all(|Edit { played, is_at_speed }| played.is_some() && *is_at_speed) {
        out.note(format_args!(
            "the edit list pauses, repeats or changes speed, which is not followed: all audio is read"
        ));
        return Some(
            [Range { start: played.iter().map(|part| part.start).reduce(f64::min)?, end: f64::INFINITY }].into(),
        );
    }
    for later in 1..played.len() {
        played[later - 1].end = played[later - 1].end.min(played[later].start);
    }
    played.retain(|part| part.start <= part.end);
    let last = played.last_mut()?;
    match end {
        _ if last.is_empty() => last.end = f64::INFINITY,
        None => last.end = f64::INFINITY,
        // An edit's length is rounded, mostly to milliseconds. The track's own is exact.
        Some(end) if (end - last.end).abs() <= movie.tick() => last.end = end.max(last.start),
        Some(_) => {}
    }
    Some(played.into())
}
