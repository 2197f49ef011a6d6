//! The bytes of a file or a pipe, with a look at those ahead.

use std::io::{self, Read, Seek, SeekFrom};

/// The most that one read asks for.
const READ_BYTES: usize = 1 << 15;

trait Input: Read + Seek + Send {}

impl<T: Read + Seek + Send> Input for T {}

struct Pipe<R>(R);

impl<R: Read> Read for Pipe<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl<R> Seek for Pipe<R> {
    fn seek(&mut self, _: SeekFrom) -> io::Result<u64> {
        Err(io::Error::new(
            io::ErrorKind::NotSeekable,
            "its parts are in an order that a pipe cannot give; save it first",
        ))
    }
}

pub(super) struct Source<'a> {
    input: Box<dyn Input + 'a>,
    buffer: Vec<u8>,
    /// The bytes of `buffer` that lie behind.
    used: usize,
    position: u64,
    /// A pipe has none.
    length: Option<u64>,
    ended: bool,
}

impl<'a> Source<'a> {
    pub fn seekable(mut input: impl Read + Seek + Send + 'a) -> io::Result<Self> {
        let length = input.seek(SeekFrom::End(0))?;
        input.rewind()?;
        Ok(Self::new(Box::new(input), Some(length)))
    }

    pub fn pipe(input: impl Read + Send + 'a) -> Self {
        Self::new(Box::new(Pipe(input)), None)
    }

    fn new(input: Box<dyn Input + 'a>, length: Option<u64>) -> Self {
        Self { input, buffer: Vec::new(), used: 0, position: 0, length, ended: false }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn length(&self) -> Option<u64> {
        self.length
    }

    /// All that has arrived and lies ahead: at least `count` bytes, unless the input ends. It waits for no more.
    pub fn ahead(&mut self, count: usize) -> io::Result<&[u8]> {
        while self.buffer.len() - self.used < count && !self.ended {
            // Moving up only once half is used keeps the cost in proportion, however far the look ahead.
            if self.used >= self.buffer.len() / 2 {
                self.buffer.drain(..std::mem::take(&mut self.used));
            }
            let held = self.buffer.len();
            self.buffer.try_reserve(READ_BYTES)?;
            self.buffer.resize(held + READ_BYTES, 0);
            let read = self.input.read(&mut self.buffer[held..]);
            self.buffer.truncate(held + *read.as_ref().unwrap_or(&0));
            match read {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                read => self.ended = read? == 0,
            }
        }
        Ok(&self.buffer[self.used..])
    }

    /// The next `count` bytes, or all that are left.
    pub fn peek(&mut self, count: usize) -> io::Result<&[u8]> {
        self.ahead(count).map(|bytes| &bytes[..count.min(bytes.len())])
    }

    /// As [`peek`](Self::peek), and passes them.
    pub fn take(&mut self, count: usize) -> io::Result<&[u8]> {
        let count = self.peek(count)?.len();
        (self.used, self.position) = (self.used + count, self.position + count as u64);
        Ok(&self.buffer[self.used - count..self.used])
    }

    /// The next bytes, unless the input ends within them.
    pub fn array<const N: usize>(&mut self) -> io::Result<Option<[u8; N]>> {
        Ok(self.take(N)?.try_into().ok())
    }

    pub fn is_at_end(&mut self) -> io::Result<bool> {
        Ok(self.ahead(1)?.is_empty())
    }

    /// Passes so many bytes, and returns whether there were as many.
    pub fn skip(&mut self, count: u64) -> io::Result<bool> {
        let target = self.position.saturating_add(count);
        if let Some(length) = self.length.filter(|_| count > READ_BYTES as u64) {
            self.seek(target.min(length))?;
        }
        while self.position < target && !self.is_at_end()? {
            self.take((target - self.position).min(READ_BYTES as u64) as usize)?;
        }
        Ok(self.position == target)
    }

    /// Goes to a place, or to the end if that comes first. Going back fails on a pipe.
    pub fn go_to(&mut self, position: u64) -> io::Result<()> {
        match position.checked_sub(self.position) {
            Some(ahead) => self.skip(ahead).map(drop),
            None => self.seek(position),
        }
    }

    fn seek(&mut self, position: u64) -> io::Result<()> {
        self.input.seek(SeekFrom::Start(position))?;
        self.buffer.clear();
        (self.used, self.position, self.ended) = (0, position, false);
        Ok(())
    }
}

/// An unsigned number of up to eight bytes, the highest first.
pub(super) fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

/// An unsigned number of up to eight bytes, the lowest first.
pub(super) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, byte| number << 8 | u64::from(*byte))
}
