//! A recording's features, without holding its samples.

use std::num::NonZeroUsize;

use anyhow::Result;
use melwright::{Features, Spectrogram, SpectrogramStream};

use crate::{input::Recording, memory};

/// Without `--chunk`, a push is cut until it gives about this many values.
const VALUES_PER_PUSH: usize = 1 << 18;

/// Holds only the frames that reach the first step which needs the whole clip. For Whisper those are 30 s.
pub fn whole(spectrogram: &Spectrogram, audio: Recording) -> Result<Features> {
    let mut partial = Vec::new();
    streamed(spectrogram.partial_stream()?, audio, None, &mut |values| {
        memory::reserve(&mut partial, values.len()).map(|()| partial.extend_from_slice(values))
    })?;
    match spectrogram.stream() {
        Ok(stream) => Ok(Features::new(stream.kind(), stream.bins(), partial)?),
        Err(_) => Ok(spectrogram.complete(&partial)?),
    }
}

pub fn streamed(
    mut stream: SpectrogramStream,
    mut audio: Recording,
    chunk: Option<NonZeroUsize>,
    emit: &mut dyn FnMut(&[f32]) -> Result<()>,
) -> Result<()> {
    let width = stream.values_per_frame();
    let fits =
        |samples: &usize| stream.max_frames(*samples).saturating_sub(stream.max_frames(0)) * width <= VALUES_PER_PUSH;
    let chunk = chunk.map_or_else(|| (0..15).rev().map(|power| 1 << power).find(fits).unwrap_or(1), NonZeroUsize::get);
    let (mut pending, mut out) = (Vec::new(), Vec::new());
    let room = |frames: usize, out: &mut Vec<f32>| -> Result<()> {
        let values = frames.saturating_mul(width);
        memory::reserve(out, values.saturating_sub(out.len()))?;
        out.resize(values, 0.0);
        Ok(())
    };
    let mut ended = false;
    while !ended {
        ended = !audio.read_into(&mut pending)?;
        let ready = if ended { pending.len() } else { pending.len() / chunk * chunk };
        for samples in pending[..ready].chunks(chunk) {
            room(stream.frames_for_push(samples.len()), &mut out)?;
            stream.push(samples, &mut out)?;
            emit(&out)?;
        }
        pending.drain(..ready);
    }
    room(stream.frames_for_finish()?, &mut out)?;
    stream.finish(&mut out)?;
    emit(&out)
}
