//! Keeps a command's outputs apart from its inputs and from each other, however their paths are spelt.

use std::{
    collections::{HashMap, hash_map::Entry},
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};

/// As many as Linux follows.
const LINKS: usize = 40;

/// The one spelling of a path, with all links followed, whether or not the file exists yet.
pub fn resolved(path: &Path) -> PathBuf {
    let mut path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    for _ in 0..LINKS {
        let Ok(target) = path.read_link() else { break };
        path.pop();
        path.push(target);
    }
    let existing =
        path.ancestors().find_map(|part| Some(part.canonicalize().ok()?.join(path.strip_prefix(part).ok()?)));
    existing.map_or(path.clone(), |existing| existing.components().collect())
}

enum Use {
    Input,
    Output,
}

/// The files that a command reads and writes, each with the name that it was given by.
#[derive(Default)]
pub struct Places(HashMap<PathBuf, (Use, PathBuf)>);

impl Places {
    pub fn of_inputs<'a>(inputs: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let place = |name: &Path| resolved(if name == "-" { Path::new("/dev/stdin") } else { name });
        // A preset's name is no file.
        Self(
            inputs
                .into_iter()
                .filter(|name| *name == "-" || name.exists())
                .map(|name| (place(name), (Use::Input, name.clone())))
                .collect(),
        )
    }

    /// Fails if the file is an input, or is claimed already.
    pub fn claim(&mut self, output: &Path) -> Result<()> {
        match self.0.entry(resolved(output)) {
            Entry::Vacant(free) => drop(free.insert((Use::Output, output.to_owned()))),
            Entry::Occupied(taken) => match taken.get() {
                (Use::Input, name) => bail!("cannot write {}: it is the input {}", output.display(), name.display()),
                (Use::Output, name) if name == output => bail!("two outputs go to {}", output.display()),
                (Use::Output, name) => bail!("two outputs go to {}, also named {}", output.display(), name.display()),
            },
        }
        Ok(())
    }
}
