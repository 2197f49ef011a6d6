//! Writing results so that a file appears whole or not at all.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// A file that is fully written beside its destination, and vanishes unless it is published.
pub struct Staged {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Staged {
    pub fn write(destination: &Path, fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<Self> {
        let cannot_write = || format!("cannot write {}", destination.display());
        let folder = destination.parent().unwrap_or(Path::new("."));
        let file = tempfile::Builder::new()
            .prefix(".melwright-")
            .make_in(folder, |path| File::create_new(path))
            .with_context(cannot_write)?;
        let mut writer = BufWriter::new(file.as_file());
        fill(&mut writer)?;
        writer.flush().with_context(cannot_write)?;
        drop(writer);
        Ok(Self { file, destination: destination.to_owned() })
    }

    pub fn publish(self) -> Result<()> {
        let moved = self.file.persist(&self.destination).map_err(|failure| failure.error);
        moved.map(drop).with_context(|| format!("cannot write {}", self.destination.display()))
    }
}

/// Text from users' files, with the control characters that would steer a terminal written out.
pub fn printable(text: &str) -> String {
    let shown = |c: char| if c.is_control() && c != '\n' { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(shown).collect()
}
