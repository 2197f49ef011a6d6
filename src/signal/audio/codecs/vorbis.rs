//! Vorbis, in any container.

use std::collections::VecDeque;

use lewton::{
    audio::{PreviousWindowRight, get_decoded_sample_count, read_audio_packet_generic},
    header::{IdentHeader, SetupHeader, read_header_ident, read_header_setup},
    samples::InterleavedSamples,
};
use symphonia::core::codecs::audio::well_known::CODEC_ID_VORBIS;

use super::codec::{Codec, Symphonia, guarded};
use crate::{
    error::{Result, invalid},
    signal::audio::timeline::Sound,
};

/// From the first and the third header packet.
pub(super) fn open(identification: &[u8], setup: &[u8]) -> Result<Box<dyn Codec>> {
    let damaged = |error| invalid!("the Vorbis header is damaged: {error}");
    let stream = guarded(|| read_header_ident(identification).map_err(damaged))?;
    if stream.audio_channels <= 2 {
        return Symphonia::open(CODEC_ID_VORBIS, &[identification, setup].concat());
    }
    let blocks = (stream.blocksize_0, stream.blocksize_1);
    let setup = guarded(|| read_header_setup(setup, stream.audio_channels, blocks).map_err(damaged))?;
    Ok(Box::new(Surround {
        stream,
        setup,
        overlap: PreviousWindowRight::new(),
        last_block: None,
        early: VecDeque::new(),
    }))
}

/// symphonia gets channels wrong that are coupled more than once, as those of 5.1 are.
struct Surround {
    stream: IdentHeader,
    setup: SetupHeader,
    overlap: PreviousWindowRight,
    last_block: Option<usize>,
    /// Containers count up to the middle of a packet's block. lewton gives some samples past it, which wait here.
    early: VecDeque<f32>,
}

impl Codec for Surround {
    fn decode(&mut self, packet: &[u8]) -> Result<Sound> {
        let Self { stream, setup, overlap, last_block, early } = self;
        let damaged = |error| invalid!("{error}");
        let (short, long) = (1 << stream.blocksize_0, 1 << stream.blocksize_1);
        let block =
            if get_decoded_sample_count(stream, setup, packet).map_err(damaged)? == short / 2 { short } else { long };
        let decoded: InterleavedSamples<f32> =
            read_audio_packet_generic(stream, setup, packet, overlap).map_err(damaged)?;
        early.extend(Sound::mixed(stream.audio_sample_rate, stream.audio_channels.into(), decoded.samples)?.samples);
        let due = last_block.replace(block).map_or(0, |last| (last + block) / 4);
        // Of a first block it gives nothing, not even what lies past the middle.
        let mut samples = vec![0.0; due.saturating_sub(early.len())];
        samples.extend(early.drain(..due.min(early.len())));
        Ok(Sound { rate: stream.audio_sample_rate, samples })
    }

    fn interrupt(&mut self) {
        (self.overlap, self.last_block) = (PreviousWindowRight::new(), None);
        self.early.clear();
    }
}
