//! AMR, narrow and wide, as `.amr` files and 3GP store it: frames of 20 ms, each behind a byte with its type.

use codec_core::{
    CodecConfig, CodedFrame, FrameKind, VariableRateCodec,
    codecs::amr::{AmrCodec, AmrFrameType, AmrVariant},
};

use super::{
    codec::{Codec, floats},
    frames::{Frame, Framed, Parse},
};
use crate::{
    error::{Result, ensure, invalid},
    signal::audio::{
        source::Source,
        timeline::{Format, Sound},
    },
};

pub(super) fn begins(start: &[u8]) -> bool {
    start.starts_with(b"#!AMR\n") || start.starts_with(b"#!AMR-WB\n")
}

pub(super) fn open(source: &mut Source) -> Result<Box<dyn Format>> {
    let (variant, parse): (_, Parse) = match source.peek(6)? {
        b"#!AMR\n" => (AmrVariant::NarrowBand, |bytes| frame(AmrVariant::NarrowBand, bytes)),
        _ => (AmrVariant::WideBand, |bytes| frame(AmrVariant::WideBand, bytes)),
    };
    source.take(variant.storage_magic().len())?;
    Ok(Framed::open(parse, codec(variant)?))
}

fn frame_type(variant: AmrVariant, header: u8) -> Option<AmrFrameType> {
    const PADDING: u8 = 0b1000_0011;
    AmrFrameType::from_index(variant, header >> 3 & 0xf).ok().filter(|_| header & PADDING == 0)
}

fn frame(variant: AmrVariant, bytes: &[u8]) -> Option<Frame> {
    // Zeros would pass for frames that are marked as damaged.
    let length = 1 + frame_type(variant, *bytes.first().filter(|header| **header != 0)?)?.octet_aligned_bytes();
    Some(Frame { length, kind: 0, seconds: 0.02 })
}

struct Amr {
    decoder: AmrCodec,
    /// That of the last speech, which the frames of a pause go on in.
    mode: u8,
}

pub(super) fn codec(variant: AmrVariant) -> Result<Box<dyn Codec>> {
    let configuration = if variant == AmrVariant::NarrowBand { CodecConfig::amr_nb() } else { CodecConfig::amr_wb() };
    Ok(Box::new(Amr { decoder: AmrCodec::new(&configuration).map_err(|error| invalid!("{error}"))?, mode: 0 }))
}

impl Codec for Amr {
    fn decode(&mut self, mut packet: &[u8]) -> Result<Sound> {
        const INTACT: u8 = 0b100;
        let (variant, mut samples) = (self.decoder.variant(), Vec::new());
        while let Some(&header) = packet.split_off_first() {
            let frame_type = frame_type(variant, header).ok_or_else(|| invalid!("an AMR frame has no known type"))?;
            let data = packet.split_off(..frame_type.octet_aligned_bytes());
            let data = data.ok_or_else(|| invalid!("an AMR frame is cut short"))?.to_vec();
            ensure!(header & INTACT != 0 || frame_type == AmrFrameType::NoData, "an AMR frame is marked as damaged");
            let kind = match frame_type {
                AmrFrameType::Speech(mode) => {
                    self.mode = mode.index();
                    FrameKind::Speech
                }
                AmrFrameType::Sid(_) => FrameKind::ComfortNoise,
                AmrFrameType::NoData => FrameKind::NoData,
                AmrFrameType::SpeechLost => return Err(invalid!("an AMR frame is marked as lost")),
            };
            let decoded = self.decoder.decode_frame(&CodedFrame { kind, mode: self.mode, quality_ok: true, data });
            samples.extend(floats(&decoded.map_err(|error| invalid!("{error}"))?));
        }
        Sound::mixed(variant.sample_rate(), 1, samples)
    }
}
