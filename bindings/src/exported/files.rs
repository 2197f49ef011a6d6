//! Files that only Kotlin can open, such as an app's assets. Their bytes never lie in the Java heap as a whole.

use std::{fmt, sync::Arc};

type Result<T> = std::result::Result<T, FileError>;

#[derive(Debug, uniffi::Error)]
pub enum FileError {
    Unreadable { reason: String },
}

impl fmt::Display for FileError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Unreadable { reason } = self;
        formatter.write_str(reason)
    }
}

/// A model's file and those beside it.
#[uniffi::export(with_foreign)]
pub trait Folder: Send + Sync {
    /// `None` if there is no such file.
    fn open(&self, name: String) -> Result<Option<Arc<dyn Contents>>>;
}

/// An open file.
#[uniffi::export(with_foreign)]
pub trait Contents: Send + Sync {
    /// Where the whole file lies, if it is mapped. That memory stays as it is for as long as this object lives.
    fn mapping(&self) -> Result<Option<Mapping>>;

    /// The next bytes of a file that is not mapped, and none at its end.
    fn read_piece(&self) -> Result<Vec<u8>>;

    /// Closes the file. A mapping outlives this.
    fn release(&self) -> Result<()>;
}

#[derive(uniffi::Record)]
pub struct Mapping {
    address: i64,
    length: i32,
}

/// Without this, an exception that Kotlin's side does not declare would be a panic.
impl From<uniffi::UnexpectedUniFFICallbackError> for FileError {
    fn from(error: uniffi::UnexpectedUniFFICallbackError) -> Self {
        Self::Unreadable { reason: error.reason }
    }
}

#[cfg(feature = "executor")]
pub use bytes::opener;

#[cfg(feature = "executor")]
mod bytes {
    use std::{io, ptr, slice, sync::Arc};

    use super::{Contents, FileError, Folder, Mapping};

    /// No model format holds more, so an endless stream stops here.
    const MOST_BYTES: usize = i32::MAX as usize;

    pub enum Bytes {
        Mapped { mapping: Mapping, _owner: Arc<dyn Contents> },
        Copied(Vec<u8>),
    }

    impl AsRef<[u8]> for Bytes {
        fn as_ref(&self) -> &[u8] {
            match *self {
                Self::Copied(ref bytes) => bytes,
                // An empty buffer may have no address.
                Self::Mapped { mapping: Mapping { length: ..=0, .. }, .. } => &[],
                // SAFETY: Kotlin took both numbers from a direct buffer, which the owner keeps from the collector.
                Self::Mapped { mapping: Mapping { address, length }, .. } => unsafe {
                    slice::from_raw_parts(ptr::with_exposed_provenance(address as usize), length as usize)
                },
            }
        }
    }

    impl From<FileError> for io::Error {
        fn from(error: FileError) -> Self {
            Self::other(error.to_string())
        }
    }

    /// The function that melwright's `load_from` takes.
    pub fn opener(folder: Arc<dyn Folder>) -> impl Fn(&str) -> io::Result<Bytes> + Send + Sync {
        move |name| {
            let missing = || io::Error::new(io::ErrorKind::NotFound, "there is no such file");
            let contents = folder.open(name.into())?.ok_or_else(missing)?;
            let bytes = read(&contents);
            contents.release()?;
            bytes
        }
    }

    fn read(contents: &Arc<dyn Contents>) -> io::Result<Bytes> {
        if let Some(mapping) = contents.mapping()? {
            return Ok(Bytes::Mapped { mapping, _owner: contents.clone() });
        }
        let mut bytes = Vec::new();
        loop {
            let piece = contents.read_piece()?;
            if piece.is_empty() {
                return Ok(Bytes::Copied(bytes));
            }
            if bytes.len() + piece.len() > MOST_BYTES {
                return Err(io::Error::other(format!("the file is past the limit of {MOST_BYTES} bytes")));
            }
            bytes.try_reserve(piece.len())?;
            bytes.extend_from_slice(&piece);
        }
    }
}
