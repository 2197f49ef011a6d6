//! Features that run over a whole recording, kept from samples that are not finite.

use super::stream::{Rows, Stream};
use crate::error::Result;

/// A step with memory would keep a NaN for good, and one in integers would hide it. So the stream gets a zero in its
/// place, and the next frame is NaN instead.
#[derive(Debug)]
pub(super) struct Front {
    pub stream: Stream,
    is_spoilt: bool,
    nans: Vec<f32>,
}

impl Front {
    pub fn new(stream: Stream) -> Self {
        Self { nans: vec![f32::NAN; stream.row.width()], stream, is_spoilt: false }
    }

    pub fn push(&mut self, samples: &[f32], each: &mut Rows) -> Result<()> {
        for (index, finite) in samples.split(|sample| !sample.is_finite()).enumerate() {
            self.is_spoilt |= index > 0;
            let mut marked = |rows: &[f32]| mark(&mut self.is_spoilt, &self.nans, rows, each);
            if index > 0 {
                self.stream.push(&[0.0], &mut marked)?;
            }
            self.stream.push(finite, &mut marked)?;
        }
        Ok(())
    }

    pub fn finish(&mut self, each: &mut Rows) -> Result<()> {
        self.stream.finish(&mut |rows| mark(&mut self.is_spoilt, &self.nans, rows, each))
    }

    pub fn reset(&mut self) {
        self.stream.reset();
        self.is_spoilt = false;
    }
}

fn mark(is_spoilt: &mut bool, nans: &[f32], rows: &[f32], each: &mut Rows) -> Result<()> {
    if rows.is_empty() || !std::mem::take(is_spoilt) {
        return each(rows);
    }
    each(nans).and_then(|()| each(&rows[nans.len()..]))
}
