//! Samples that are stored one by one.

use audio_codec_algorithms::{decode_alaw, decode_ulaw};

use super::timeline::{Sound, check};
use crate::error::Result;

/// How each sample of raw PCM is stored. Its lowest byte comes first, as on every phone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PcmType {
    /// Unsigned bytes, with silence at 128: Android's `ENCODING_PCM_8BIT`.
    U8,
    /// `ENCODING_PCM_16BIT`
    I16,
    /// Three bytes: `ENCODING_PCM_24BIT_PACKED`.
    I24,
    /// `ENCODING_PCM_32BIT`
    I32,
    /// `ENCODING_PCM_FLOAT`
    F32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Number {
    U8,
    I8,
    I16,
    I24,
    I32,
    F32,
    F64,
    ALaw,
    MuLaw,
}

impl From<PcmType> for Number {
    fn from(raw: PcmType) -> Self {
        match raw {
            PcmType::U8 => Self::U8,
            PcmType::I16 => Self::I16,
            PcmType::I24 => Self::I24,
            PcmType::I32 => Self::I32,
            PcmType::F32 => Self::F32,
        }
    }
}

impl Number {
    /// Bits fill their bytes from the top, so 12 read as 16.
    pub fn signed(bits: u64) -> Option<Self> {
        [Self::I8, Self::I16, Self::I24, Self::I32].into_iter().find(|number| number.bytes() as u64 == bits.div_ceil(8))
    }

    pub fn float(bits: u64) -> Option<Self> {
        [Self::F32, Self::F64].into_iter().find(|number| 8 * number.bytes() as u64 == bits)
    }

    fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 | Self::ALaw | Self::MuLaw => 1,
            Self::I16 => 2,
            Self::I24 => 3,
            Self::I32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Pcm {
    number: Number,
    is_big_endian: bool,
    pub rate: u32,
    pub channels: usize,
}

impl Pcm {
    pub fn new(number: Number, is_big_endian: bool, rate: u32, channels: usize) -> Result<Self> {
        check(rate, channels).map(|()| Self { number, is_big_endian, rate, channels })
    }

    pub fn frame_bytes(self) -> usize {
        self.channels * self.number.bytes()
    }

    /// The whole frames of `bytes`.
    pub fn sound(self, bytes: &[u8]) -> Result<Sound> {
        let mut interleaved = vec![0.0; bytes.len() / self.number.bytes()];
        self.decode(bytes, &mut interleaved);
        Sound::mixed(self.rate, self.channels, interleaved)
    }

    pub fn decode(self, bytes: &[u8], out: &mut [f32]) {
        let short = |sample: i16| f32::from(sample) / 32768.0;
        let long = |bytes: [u8; 4]| i32::from_le_bytes(bytes) as f32 / 2_147_483_648.0;
        match self.number {
            Number::U8 => self.each(bytes, out, |[byte]| (f32::from(byte) - 128.0) / 128.0),
            Number::I8 => self.each(bytes, out, |[byte]| f32::from(byte.cast_signed()) / 128.0),
            Number::I16 => self.each(bytes, out, |bytes| short(i16::from_le_bytes(bytes))),
            Number::I24 => self.each(bytes, out, |[a, b, c]| long([0, a, b, c])),
            Number::I32 => self.each(bytes, out, long),
            Number::F32 => self.each(bytes, out, f32::from_le_bytes),
            Number::F64 => self.each(bytes, out, |bytes| f64::from_le_bytes(bytes) as f32),
            Number::ALaw => self.each(bytes, out, |[byte]| short(decode_alaw(byte))),
            Number::MuLaw => self.each(bytes, out, |[byte]| short(decode_ulaw(byte))),
        }
    }

    /// `sample` is given the lowest byte first.
    fn each<const N: usize>(self, bytes: &[u8], out: &mut [f32], sample: impl Fn([u8; N]) -> f32) {
        let pairs = out.iter_mut().zip(bytes.as_chunks::<N>().0);
        match self.is_big_endian {
            true => pairs.for_each(|(slot, bytes)| *slot = sample(std::array::from_fn(|at| bytes[N - 1 - at]))),
            false => pairs.for_each(|(slot, bytes)| *slot = sample(*bytes)),
        }
    }
}
