//! Writing results so that a file appears whole or not at all, and text stays text.

use std::{
    fmt,
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::places;

/// Staged files that an interrupt must not leave behind.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the staged files, and ends the process.
pub fn abandon() {
    // The lock is held to the end, so that no thread stages another file.
    let paths = unfinished();
    paths.iter().for_each(|path| drop(fs::remove_file(path)));
    note("interrupted");
    std::process::exit(130)
}

/// Its place in [`UNFINISHED`].
struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        unfinished().retain(|path| *path != self.0);
    }
}

/// A file that is fully written beside its destination, and vanishes unless it is published.
pub struct Staged {
    file: NamedTempFile,
    destination: PathBuf,
    _listed: Listed,
}

impl Staged {
    pub fn write(destination: &Path, fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<Self> {
        let cannot_write = || format!("cannot write {}", destination.display());
        // Publishing renames over the destination, which would replace a link or a device instead of writing to it.
        let destination = places::resolved(destination);
        ensure!(destination.is_file() || !destination.exists(), "{}: it is not an ordinary file", cannot_write());
        let (file, listed) = {
            let mut paths = unfinished();
            let folder = destination.parent().unwrap_or(Path::new("."));
            let made = tempfile::Builder::new().prefix(".melwright-").make_in(folder, |path| File::create_new(path));
            let file = made.with_context(cannot_write)?;
            paths.push(file.path().to_owned());
            let listed = Listed(file.path().to_owned());
            (file, listed)
        };
        if let Ok(replaced) = destination.metadata() {
            inherit(file.as_file(), &replaced).with_context(cannot_write)?;
        }
        let mut writer = BufWriter::new(file.as_file());
        // Unless it is synced first, a power cut after the rename can leave an empty file in place of the old one.
        let filled = fill(&mut writer).and_then(|()| Ok(writer.flush().and_then(|()| file.as_file().sync_all())?));
        let is_of_disk = |error: &anyhow::Error| error.chain().any(|cause| cause.is::<io::Error>());
        filled.map_err(|error| if is_of_disk(&error) { error.context(cannot_write()) } else { error })?;
        drop(writer);
        Ok(Self { file, destination, _listed: listed })
    }

    pub fn publish(self) -> Result<()> {
        let moved = self.file.persist(&self.destination).map_err(|failure| failure.error);
        moved.map(drop).with_context(|| format!("cannot write {}", self.destination.display()))
    }
}

/// Gives a new file the mode of the one that it replaces, and its owners where that is allowed.
fn inherit(file: &File, replaced: &fs::Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(file, None, Some(replaced.gid())).and_then(|()| fchown(file, Some(replaced.uid()), None));
    }
    // Some file systems have one mode for all files, and refuse to be told it.
    if file.metadata()?.permissions() == replaced.permissions() {
        Ok(())
    } else {
        file.set_permissions(replaced.permissions())
    }
}

/// Text from users' files, with the control characters that would steer a terminal written out.
pub fn printable(text: &str) -> String {
    let shown = |c: char| if c.is_control() && c != '\n' { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(shown).collect()
}

/// A line on standard error. If that is closed, there is nobody left to tell.
pub fn note(message: impl fmt::Display) {
    let _ = writeln!(io::stderr(), "melwright: {}", printable(&message.to_string()));
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}
