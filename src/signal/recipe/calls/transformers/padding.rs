//! How the extractors pad and cut a clip: `SequenceFeatureExtractor.pad`, for a batch of one.

use serde_json::Value;

use crate::{
    error::{Result, invalid},
    limits,
    signal::{
        dsp::{Framing, Reframe, Resize, Stage},
        recipe::{Argument, Lowering, argument::choose, lowering::size},
    },
};

/// Whether Whisper pads a short clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Padding {
    /// `"max_length"`: to `chunk_length` seconds.
    MaxLength,
    /// `"do_not_pad"`. For one clip, `"longest"`, `true` and `false` mean the same.
    DoNotPad,
}

impl Argument for Padding {
    fn read(value: &Value) -> Result<Self> {
        let pads = !value.is_boolean() && choose(value, &["max_length", "do_not_pad", "longest"])? == 0;
        Ok(if pads { Self::MaxLength } else { Self::DoNotPad })
    }

    fn write(&self) -> Value {
        Value::from(if *self == Self::MaxLength { "max_length" } else { "do_not_pad" })
    }

    fn choices() -> Vec<Value> {
        vec![Self::MaxLength.write(), Self::DoNotPad.write()]
    }
}

/// What a clip is padded to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PaddingStrategy {
    /// `"longest"` or `true`: to the next multiple of `pad_to_multiple_of`, if that is given.
    Longest,
    /// `"max_length"`
    MaxLength,
    /// `"do_not_pad"` or `false`.
    DoNotPad,
}

impl PaddingStrategy {
    const NAMES: [&str; 3] = ["longest", "max_length", "do_not_pad"];

    /// `max_length`, if clips are padded to it.
    pub(super) fn padded_length(self, max_length: Option<usize>) -> Result<Option<usize>> {
        let needed = || max_length.ok_or_else(|| invalid!("padding \"max_length\" needs max_length"));
        (self == Self::MaxLength).then(needed).transpose()
    }
}

impl Argument for PaddingStrategy {
    fn read(value: &Value) -> Result<Self> {
        Ok(match value.as_bool() {
            Some(true) => Self::Longest,
            Some(false) => Self::DoNotPad,
            None => [Self::Longest, Self::MaxLength, Self::DoNotPad][choose(value, &Self::NAMES)?],
        })
    }

    fn write(&self) -> Value {
        Self::NAMES[*self as usize].into()
    }

    fn choices() -> Vec<Value> {
        Self::NAMES.map(Into::into).into()
    }
}

pub(super) struct Lengths {
    pub padding: PaddingStrategy,
    pub truncation: bool,
    pub max_length: Option<usize>,
    pub pad_to_multiple_of: Option<usize>,
    pub padding_value: f32,
}

impl Lengths {
    fn multiple(&self) -> Result<usize> {
        size("pad_to_multiple_of", self.pad_to_multiple_of.unwrap_or(1), limits::HOP)
    }

    pub fn truncate(&self, lowering: &mut Lowering) -> Result<()> {
        if !self.truncation {
            return Ok(());
        }
        let longest = self.max_length.ok_or_else(|| invalid!("truncation needs max_length"))?;
        let longest = Some(longest.next_multiple_of(self.multiple()?));
        lowering.push(Stage::Resize(Resize { margin: 0, shortest: 0, longest, fill: 0.0 }))
    }

    pub fn pad(&self, lowering: &mut Lowering) -> Result<()> {
        let (multiple_of, fill) = (self.multiple()?, self.padding_value);
        match self.padding.padded_length(self.max_length)? {
            Some(length) => {
                let shortest = length.next_multiple_of(multiple_of);
                lowering.push(Stage::Resize(Resize { margin: 0, shortest, longest: None, fill }))
            }
            None if self.padding == PaddingStrategy::Longest && multiple_of > 1 => {
                lowering.push(Stage::Reframe(Reframe { framing: Framing::unpadded(1, 1), fill, multiple_of }))
            }
            None => Ok(()),
        }
    }
}
