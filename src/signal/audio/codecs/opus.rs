//! Opus, in any container.

use ruopus::{
    MultistreamDecoder,
    ogg::{ChannelMapping, OpusHead},
};

use super::{
    codec::{Codec, check_not_blank},
    track::Track,
};
use crate::{
    error::{Result, ensure, invalid},
    signal::audio::timeline::{Sound, refusal},
};

const RATE: u32 = 48_000;

struct Opus {
    decoder: MultistreamDecoder,
    gain: f32,
}

/// A track that drops the samples which the `OpusHead` says to.
pub(super) fn track(head: &[u8]) -> Result<Track> {
    /// Ambisonics that need a matrix to be taken apart.
    const PROJECTED: u8 = 3;
    if head.get(18) == Some(&PROJECTED) {
        return Err(refusal("Opus with channel mapping 3"));
    }
    let head = OpusHead::parse(head).map_err(|error| invalid!("the Opus header is damaged: {error}"))?;
    let decoder = match &head.channel_mapping {
        ChannelMapping::Family0 => plain(head.channel_count.into())?,
        ChannelMapping::Table { stream_count, coupled_count, mapping, .. } => {
            MultistreamDecoder::with_rate(RATE, (*stream_count).into(), (*coupled_count).into(), mapping)
        }
    };
    let decibels = f32::from(head.output_gain_q8) / 256.0;
    let mut track = Track::new(Box::new(Opus { decoder, gain: 10f32.powf(decibels / 20.0) }));
    track.keep_from(f64::from(head.pre_skip) / f64::from(RATE));
    Ok(track)
}

/// For CAF, which stores no header.
pub(super) fn headless(channels: usize) -> Result<Box<dyn Codec>> {
    Ok(Box::new(Opus { decoder: plain(channels)?, gain: 1.0 }))
}

fn plain(channels: usize) -> Result<MultistreamDecoder> {
    ensure!(matches!(channels, 1 | 2), "Opus with {channels} channels lacks the table that maps them");
    Ok(MultistreamDecoder::with_rate(RATE, 1, channels - 1, &[0, 1][..channels]))
}

impl Codec for Opus {
    fn decode(&mut self, packet: &[u8]) -> Result<Sound> {
        check_not_blank(packet)?;
        let mut samples = self.decoder.decode_packet(packet).map_err(|error| invalid!("{error}"))?;
        samples.iter_mut().for_each(|sample| *sample *= self.gain);
        Sound::mixed(RATE, self.decoder.channels(), samples)
    }
}
