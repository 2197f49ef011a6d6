//! The bytes of a model file, and the weights that are made of them.
//!
//! A file is mapped, so that its pages can be given back as soon as their weights are copied. Where the caller asks for
//! it, large weights are not copied at all.

use std::{fs::File, io::Read, ops::Range, path::Path, sync::Arc};

use bytes::Bytes;
use memmap2::Mmap;

use super::widen::Stored;
use crate::{
    error::Result,
    runtime::{
        graph::{Buffer, Tensor, TensorType},
        ops::weights::{LARGE, Matrix},
    },
};

/// The largest file that protocol buffers and FlatBuffers can hold.
pub(crate) const MAX_FILE_BYTES: usize = i32::MAX as usize;

#[derive(Clone, Default)]
pub(crate) struct Contents {
    /// Empty where the bytes are only borrowed.
    bytes: Bytes,
    mapping: Option<Arc<Mmap>>,
    /// Whether weights may go on lying in `bytes`.
    lasting: bool,
}

/// A part of a mapping, whose pages are given back when nothing needs it.
struct Extent {
    mapping: Arc<Mmap>,
    range: Range<usize>,
}

impl AsRef<[u8]> for Extent {
    fn as_ref(&self) -> &[u8] {
        &self.mapping[self.range.clone()]
    }
}

impl Drop for Extent {
    fn drop(&mut self) {
        // Reading a page maps its neighbours too, among them some that were given back already.
        #[cfg(unix)]
        let start = self.range.start.saturating_sub(1 << 16);
        // SAFETY: the mapping is a file's and is never written, so a page that is read again has the same bytes.
        #[cfg(unix)]
        unsafe {
            _ = self.mapping.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, start, self.range.end - start);
        }
    }
}

impl Contents {
    pub(crate) fn of_file(path: &Path, lasting: bool) -> Result<Self> {
        let file = File::open(path)?;
        let facts = file.metadata()?;
        if !facts.is_file() || facts.len() == 0 {
            let mut piped = Vec::new();
            file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut piped)?;
            return Ok(Self::of_owner(piped, false));
        }
        // SAFETY: nobody may write to a model while it loads, and `keep_mapped` says so for the time after that.
        let mapping = Arc::new(unsafe { Mmap::map(&file) }?);
        let bytes = Bytes::from_owner(Extent { mapping: mapping.clone(), range: 0..mapping.len() });
        Ok(Self { bytes, mapping: Some(mapping), lasting })
    }

    pub(crate) fn of_owner(owner: impl AsRef<[u8]> + Send + 'static, lasting: bool) -> Self {
        Self { bytes: Bytes::from_owner(owner), mapping: None, lasting }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Where a slice lies, if it is a part of these bytes.
    fn range_of(&self, part: &[u8]) -> Option<Range<usize>> {
        let start = part.as_ptr().addr().checked_sub(self.bytes.as_ptr().addr())?;
        (start + part.len() <= self.bytes.len()).then(|| start..start + part.len())
    }

    fn extent(&self, part: &[u8]) -> Option<Extent> {
        Some(Extent { mapping: self.mapping.clone()?, range: self.range_of(part)? })
    }

    /// The same bytes with an owner, as protocol buffers are decoded without a copy of each field.
    pub(super) fn owned(&self, part: &[u8]) -> Result<Bytes> {
        match self.range_of(part) {
            Some(range) => Ok(self.bytes.slice(range)),
            None => self.copy(part).map(Bytes::from_owner),
        }
    }

    fn copy(&self, part: &[u8]) -> Result<Buffer> {
        const PIECE: usize = 1 << 20;
        let mut buffer = Buffer::try_zeros(part.len())?;
        for (to, from) in buffer.bytes_mut().chunks_mut(PIECE).zip(part.chunks(PIECE)) {
            to.copy_from_slice(from);
            self.give_back(from);
        }
        Ok(buffer)
    }

    fn give_back(&self, part: &[u8]) {
        const PAGE: usize = 4096;
        drop((part.len() >= PAGE).then(|| self.extent(part)));
    }

    /// The bytes of large weights, where they lie or as a copy, and whether it is the former.
    pub(super) fn keep(&self, part: &[u8]) -> Result<(Bytes, bool)> {
        match self.range_of(part).filter(|_| self.lasting) {
            Some(range) => Ok((self.extent(part).map_or_else(|| self.bytes.slice(range), Bytes::from_owner), true)),
            None => Ok((Bytes::from_owner(self.copy(part)?), false)),
        }
    }

    /// The constant that some bytes hold, which may lie anywhere. A large one keeps its file's element type.
    pub(super) fn tensor(&self, stored: Stored, shape: &[usize], part: &[u8]) -> Result<Tensor> {
        let ty = TensorType::new(stored.dtype(), shape)?;
        let is_large = ty.len() >= LARGE && part.len() == stored.byte_len(shape);
        let Some(format) = stored.format().filter(|_| is_large) else {
            return stored.tensor(shape, part).inspect(|_| self.give_back(part));
        };
        if matches!(stored, Stored::Plain(_)) && !(self.lasting && self.range_of(part).is_some()) {
            return Ok(Tensor::from_buffer(ty, self.copy(part)?));
        }
        let ((bytes, is_mapped), count) = (self.keep(part)?, ty.len());
        Ok(Tensor::from_encoded(ty, Matrix::flat(bytes, format, count, is_mapped)))
    }
}
