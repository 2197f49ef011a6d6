//! ADPCM: IMA's as WAV and as Apple pack it, and Microsoft's.
//!
//! symphonia rounds IMA's steps otherwise than its definition does, so that one has another crate.

use audio_codec_algorithms::{AdpcmImaState, decode_adpcm_ima_ima4, decode_adpcm_ima_ms};
use symphonia::core::{
    audio::Channels,
    codecs::audio::{AudioCodecParameters, well_known::CODEC_ID_ADPCM_MS},
};

use super::codec::{Symphonia, floats};
use crate::{
    error::{Result, ensure, invalid},
    signal::audio::{
        blocks::Packing,
        timeline::{Sound, Timeline, check},
        wav,
    },
};

const MICROSOFT: u16 = 0x02;
const IMA: u16 = 0x11;

/// A block has a header for each channel, and then two samples in each byte.
struct InWav {
    is_ima: bool,
    rate: u32,
    channels: usize,
    block: usize,
}

pub(super) fn of_wav(header: &wav::Header) -> Result<Option<Box<dyn Packing>>> {
    let format = &header.format;
    if !matches!((header.code(), format.bits_per_sample, format.channels), (MICROSOFT | IMA, 4, 1 | 2)) {
        return Ok(None);
    }
    let (rate, channels, block) = (format.sample_rate, format.channels.into(), format.block_align.into());
    check(rate, channels)?;
    let packing = InWav { is_ima: header.code() == IMA, rate, channels, block };
    ensure!(packing.frames(block) > 0, "the header gives ADPCM blocks of only {block} bytes");
    Ok(Some(Box::new(packing)))
}

impl InWav {
    /// The whole frames in so many bytes of a block.
    fn frames(&self, bytes: usize) -> usize {
        match (self.is_ima, self.channels) {
            // Two channels take turns by four bytes.
            (true, 2) => bytes.checked_sub(8).map_or(0, |rest| 1 + rest / 8 * 8),
            (true, _) => bytes.checked_sub(4).map_or(0, |rest| 1 + 2 * rest),
            (false, channels) => bytes.checked_sub(7 * channels).map_or(0, |rest| 2 + 2 * rest / channels),
        }
    }

    fn decode(&self, block: &[u8], frames: usize) -> Result<Sound> {
        if self.is_ima {
            let (is_stereo, mut samples) = (self.channels == 2, vec![0; frames * self.channels]);
            let whole = if is_stereo { &block[..block.len() / 8 * 8] } else { block };
            decode_adpcm_ima_ms(whole, is_stereo, &mut samples).map_err(|error| invalid!("{error:?}"))?;
            return Sound::mixed(self.rate, self.channels, floats(&samples));
        }
        let mut parameters = AudioCodecParameters::new();
        parameters.for_codec(CODEC_ID_ADPCM_MS).with_sample_rate(self.rate);
        parameters.with_channels(Channels::Discrete(self.channels as u16));
        parameters.with_frames_per_block(frames as u64).with_max_frames_per_packet(frames as u64);
        Symphonia::with(&parameters)?.decode_guarded(block)
    }
}

impl Packing for InWav {
    fn rate(&self) -> u32 {
        self.rate
    }

    fn block(&self) -> (usize, usize) {
        (self.block, self.frames(self.block))
    }

    fn unpack(&mut self, bytes: &[u8], out: &mut Timeline) -> Result<()> {
        for block in bytes.chunks(self.block).filter(|block| self.frames(block.len()) > 0) {
            let frames = self.frames(block.len());
            match self.decode(block, frames) {
                Ok(sound) => out.push(sound),
                Err(_) => out.lose(frames as f64 / f64::from(self.rate)),
            }
        }
        Ok(())
    }
}

/// Apple's `ima4`: the channels take turns by packets.
pub(super) struct Ima4 {
    rate: u32,
    states: Vec<AdpcmImaState>,
}

impl Ima4 {
    const BYTES: usize = 34;
    const FRAMES: usize = 64;

    pub fn open(rate: u32, channels: usize) -> Result<Box<dyn Packing>> {
        check(rate, channels)?;
        Ok(Box::new(Self { rate, states: (0..channels).map(|_| AdpcmImaState::new()).collect() }))
    }
}

impl Packing for Ima4 {
    fn rate(&self) -> u32 {
        self.rate
    }

    fn block(&self) -> (usize, usize) {
        (Self::BYTES * self.states.len(), Self::FRAMES)
    }

    fn unpack(&mut self, bytes: &[u8], out: &mut Timeline) -> Result<()> {
        let (channels, mut interleaved) = (self.states.len(), Vec::new());
        let mut planes = vec![[0; Self::FRAMES]; channels];
        for block in bytes.as_chunks::<{ Self::BYTES }>().0.chunks_exact(channels) {
            for ((packet, state), plane) in block.iter().zip(&mut self.states).zip(&mut planes) {
                decode_adpcm_ima_ima4(packet, state, plane);
            }
            interleaved.extend((0..Self::FRAMES).flat_map(|frame| planes.iter().map(move |plane| plane[frame])));
        }
        Sound::mixed(self.rate, channels, floats(&interleaved)).map(|sound| out.push(sound))
    }
}
