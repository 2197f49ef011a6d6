//! The decoders, each from a packet to mono sound.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rusty_aac::{AacDecoder, sbr::SbrSupport};
use symphonia::core::{
    codecs::audio::{AudioCodecId, AudioCodecParameters, AudioDecoder, well_known::CODEC_ID_ALAC},
    errors::Error as SymphoniaError,
    io::BufReader,
    packet::Packet,
    units::{Duration, Timestamp},
};
use symphonia_common::mpeg::formats::{ESDescriptor, ObjectDescriptor, read_object_descriptor_header};

use crate::{
    error::{Error, Result, ensure, invalid},
    signal::audio::{
        pcm::Pcm,
        timeline::{Sound, refusal},
    },
};

pub(super) trait Codec: Send {
    fn decode(&mut self, packet: &[u8]) -> Result<Sound>;

    /// The packets that follow do not continue the last one.
    fn interrupt(&mut self) {}

    fn decode_guarded(&mut self, packet: &[u8]) -> Result<Sound> {
        guarded(|| self.decode(packet))
    }
}

/// Runs another crate's code on a file's bytes. If it panics, it has met damage, and the rest may still be read.
pub(super) fn guarded<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(call))
        .unwrap_or_else(|_| Err(invalid!("the audio is damaged, and its decoder gave up")))
}

impl Codec for Pcm {
    fn decode(&mut self, packet: &[u8]) -> Result<Sound> {
        self.sound(packet)
    }
}

fn explain(error: SymphoniaError) -> Error {
    match error {
        SymphoniaError::Unsupported(what) => refusal(format_args!("what this file uses ({what})")),
        other => invalid!("the audio is damaged or cut off: {other}"),
    }
}

/// A bad sector reads as zeros, which ALAC and Opus would take for sound.
pub(super) fn check_not_blank(packet: &[u8]) -> Result<()> {
    ensure!(!packet.starts_with(&[0; 16]), "a packet is overwritten with zeros");
    Ok(())
}

/// The decoder that an MPEG-4 descriptor names, as MP4 and CAF hold one.
pub(super) fn described(descriptor: &[u8]) -> Result<Box<dyn Codec>> {
    const AAC: [u8; 4] = [0x40, 0x66, 0x67, 0x68];
    const MPEG_AUDIO: [u8; 2] = [0x69, 0x6b];
    let mut reader = BufReader::new(descriptor);
    let (_, length) = read_object_descriptor_header(&mut reader).map_err(explain)?;
    let stream = guarded(|| ESDescriptor::read(&mut reader, length).map_err(explain))?.dec_config;
    match stream.object_type_indication {
        kind if AAC.contains(&kind) => Aac::open(stream.dec_specific_info.as_ref().map_or(&[], |it| &it.extra_data)),
        kind if MPEG_AUDIO.contains(&kind) => Ok(Mpeg::open()),
        kind => Err(refusal(format_args!("MPEG-4 audio of type {kind:#04x}"))),
    }
}

/// FLAC, Vorbis, ALAC or Microsoft's ADPCM.
pub(super) struct Symphonia(Box<dyn AudioDecoder>);

impl Symphonia {
    /// `setup` is what the codec stores ahead of its packets.
    pub fn open(codec: AudioCodecId, setup: &[u8]) -> Result<Box<dyn Codec>> {
        Self::with(AudioCodecParameters::new().for_codec(codec).with_extra_data(setup.into()))
    }

    pub fn with(parameters: &AudioCodecParameters) -> Result<Box<dyn Codec>> {
        let make = || symphonia::default::get_codecs().make_audio_decoder(parameters, &Default::default());
        Ok(Box::new(Self(guarded(|| make().map_err(explain))?)))
    }
}

impl Codec for Symphonia {
    fn decode(&mut self, packet: &[u8]) -> Result<Sound> {
        if self.0.codec_params().codec == CODEC_ID_ALAC {
            check_not_blank(packet)?;
        }
        // Only ADPCM needs to be told the length.
        let frames = Duration::new(self.0.codec_params().frames_per_block.unwrap_or(0));
        let decoded = self.0.decode(&Packet::new(0, Timestamp::ZERO, frames, packet)).map_err(explain)?;
        let mut interleaved = Vec::new();
        decoded.copy_to_vec_interleaved(&mut interleaved);
        Sound::mixed(decoded.spec().rate(), decoded.spec().channels().count(), interleaved)
    }

    fn interrupt(&mut self) {
        self.0.reset();
    }
}

/// MP3 and MP2. symphonia's decoder fails the standard's test streams that have mixed blocks.
pub(super) struct Mpeg(nanomp3_core::Decoder);

impl Mpeg {
    pub fn open() -> Box<dyn Codec> {
        Box::new(Self(nanomp3_core::Decoder::new()))
    }
}

impl Codec for Mpeg {
    fn decode(&mut self, packet: &[u8]) -> Result<Sound> {
        let mut samples = vec![0.0; nanomp3_core::MAX_SAMPLES_PER_FRAME];
        let (used, frame) = self.0.decode(packet, &mut samples);
        let frame = frame.map_err(|error| invalid!("{error}"))?;
        ensure!(used == packet.len(), "a packet is longer than its MPEG frame");
        let channels = usize::from(frame.channels.num());
        samples.truncate(frame.samples_produced * channels);
        Sound::mixed(frame.sample_rate, channels, samples)
    }

    fn interrupt(&mut self) {
        self.0 = nanomp3_core::Decoder::new();
    }
}

/// AAC in all its profiles. symphonia's decoder gives only the core of HE-AAC.
pub(super) struct Aac {
    decoder: AacDecoder,
    configuration: Option<Vec<u8>>,
}

impl Aac {
    /// For ADTS frames, which state their own configuration.
    pub fn framed() -> Box<dyn Codec> {
        Box::new(Self { decoder: AacDecoder::new(), configuration: None })
    }

    pub fn open(configuration: &[u8]) -> Result<Box<dyn Codec>> {
        // Object type 42, written as the escape 31 and then 10.
        if matches!(configuration, [0xf9, second, ..] if second >> 5 == 0b010) {
            return Err(refusal("xHE-AAC (USAC)"));
        }
        // Some muxers leave out last fields that are zero.
        let configuration = [configuration, &[0; 2]].concat();
        let decoder = AacDecoder::with_config_bytes(&configuration)
            .map_err(|error| refusal(format_args!("this AAC ({error})")))?;
        match decoder.sbr_support() {
            SbrSupport::CoreOnly => Err(refusal("AAC-ELD with SBR")),
            _ => Ok(Box::new(Self { decoder, configuration: Some(configuration) })),
        }
    }
}

impl Codec for Aac {
    fn decode(&mut self, packet: &[u8]) -> Result<Sound> {
        // A damaged packet can leave a layout of channels behind that fails all later ones.
        let decoded =
            self.decoder.decode(packet, None).map_err(|error| invalid!("{error}")).inspect_err(|_| self.interrupt())?;
        Sound::mixed(decoded.sample_rate, decoded.channels.into(), decoded.samples)
    }

    fn interrupt(&mut self) {
        let configured = self.configuration.as_deref().and_then(|bytes| AacDecoder::with_config_bytes(bytes).ok());
        self.decoder = configured.unwrap_or_default();
    }
}

pub(super) fn floats(shorts: &[i16]) -> Vec<f32> {
    shorts.iter().map(|sample| f32::from(*sample) / 32768.0).collect()
}
