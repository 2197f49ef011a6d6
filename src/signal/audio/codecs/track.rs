//! One coded stream on its way to the timeline: what is dropped of it, and where it has gaps.

use std::{collections::VecDeque, ops::Range};

use super::codec::Codec;
use crate::signal::audio::timeline::{Sound, Timeline};

/// Recorders stamp packets by the clock, so a smaller jump in an intact file is no gap.
const JITTER_SECONDS: f64 = 0.1;
/// Matroska's times are rounded to milliseconds.
const ROUNDING_SECONDS: f64 = 0.002;

pub(super) struct Track {
    pub codec: Box<dyn Codec>,
    /// Seconds decoded or lost, with those that the encoder added.
    pub position: f64,
    /// The stretches of them that are the recording, in order.
    pub kept: VecDeque<Range<f64>>,
    /// The container's time at position 0, once it has stated one.
    pub origin: Option<f64>,
    last_packet_seconds: f64,
}

impl Track {
    pub fn new(codec: Box<dyn Codec>) -> Self {
        let kept = VecDeque::from([Range { start: 0.0, end: f64::INFINITY }]);
        Self { codec, position: 0.0, kept, origin: None, last_packet_seconds: 0.0 }
    }

    pub fn keep_from(&mut self, start: f64) {
        self.kept = VecDeque::from([Range { start, end: f64::INFINITY }]);
    }

    /// Decodes a packet. If it is damaged, it is lost for the `seconds` that it should last, or else the last one's.
    pub fn decode(&mut self, packet: &[u8], seconds: Option<f64>, out: &mut Timeline) -> Option<Sound> {
        match self.codec.decode_guarded(packet) {
            Ok(sound) => {
                self.last_packet_seconds = sound.seconds();
                Some(sound)
            }
            Err(failure) => {
                out.first_failure.get_or_insert(failure);
                match seconds.unwrap_or(self.last_packet_seconds) {
                    0.0 => out.note(format_args!("a packet of unknown length is damaged, and is left out")),
                    seconds => self.lose(seconds, out),
                }
                None
            }
        }
    }

    /// As [`decode`](Self::decode), and passes the sound on.
    pub fn play(&mut self, packet: &[u8], seconds: Option<f64>, out: &mut Timeline) {
        if let Some(sound) = self.decode(packet, seconds, out) {
            self.push(sound, out);
        }
    }

    pub fn push(&mut self, sound: Sound, out: &mut Timeline) {
        let Sound { rate, samples } = &sound;
        let start = self.position;
        let index = |time: f64| (((time - start) * f64::from(*rate)).round() as usize).min(samples.len());
        let kept = self.pass(sound.seconds()).flat_map(|part| &samples[index(part.start)..index(part.end)]);
        out.push(Sound { rate: *rate, samples: kept.copied().collect() });
    }

    pub fn lose(&mut self, seconds: f64, out: &mut Timeline) {
        out.lose(self.pass(seconds).map(|part| part.end - part.start).sum());
    }

    /// Moves on by so many seconds, and gives the parts of them that are kept.
    fn pass(&mut self, seconds: f64) -> impl Iterator<Item = Range<f64>> {
        let (start, end) = (self.position, self.position + seconds);
        self.position = end;
        while self.kept.pop_front_if(|part| part.end <= start).is_some() {}
        self.kept
            .iter()
            .take_while(move |part| part.start < end)
            .map(move |part| part.start.max(start)..part.end.min(end))
    }

    /// Takes the container's time for the next sound. What it has jumped over is lost.
    pub fn align(&mut self, time: f64, follows_damage: bool, out: &mut Timeline) {
        let origin = *self.origin.get_or_insert(if follows_damage { 0.0 } else { time - self.position });
        let gap = time - origin - self.position;
        if gap > if follows_damage { ROUNDING_SECONDS } else { JITTER_SECONDS } {
            // Whole packets are lost, however their times were rounded.
            let packets = (gap / self.last_packet_seconds).round() * self.last_packet_seconds;
            return self.lose(if (packets - gap).abs() < ROUNDING_SECONDS { packets } else { gap }, out);
        }
        // Clocks drift apart, which must not add up to a gap. Rounding does not add up.
        if gap.abs() > ROUNDING_SECONDS {
            self.origin = Some(origin + gap);
        }
        if follows_damage {
            out.note(format_args!("damaged bytes are skipped, but the times show no audio missing"));
        }
    }

    /// The seconds of the recording that have not come, if it ends at this position.
    pub fn missing(&self, end: f64) -> f64 {
        self.kept.iter().map(|part| (part.end.min(end) - part.start.max(self.position)).max(0.0)).sum()
    }
}
