//! A WAV file that is written as a stream.

use std::{fs::File, io::BufWriter};

use super::{Result, Samples, samples::typed};

/// A type of its own, so that messages name it as the other language does.
pub struct WavWriter(pub melwright::WavWriter<BufWriter<File>>);

impl WavWriter {
    /// Returns how many of these samples were clipped.
    pub fn write(&mut self, samples: Samples) -> Result<usize> {
        let before = self.0.clipped();
        typed!(samples => self.0.write(samples))?;
        Ok((self.0.clipped() - before) as usize)
    }
}
