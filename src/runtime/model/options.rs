//! How a model is loaded.

use std::{io, path::Path};

use super::{Folder, FrontEnd, Inspection, Model, front_end, load::Loading};
use crate::{
    error::{Result, ensure, invalid, missing_feature},
    limits,
    runtime::import::{self, Contents, Fed, MAX_FILE_BYTES, Opener, Source},
};

const MAX_THREADS: usize = 64;

/// Which tensors to feed and fetch, and the limits of each run.
///
/// ```
/// # fn main() -> melwright::Result<()> {
/// let model = melwright::ModelOptions::new().inputs(["mfcc"]).outputs(["logits"]).load_file("assets/digits_ctc.pb")?;
/// assert_eq!(model.inputs()[0].to_string(), "mfcc: float32 [?, ?, 20]");
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct ModelOptions {
    pub(super) inputs: Vec<String>,
    pub(super) outputs: Vec<String>,
    pub(super) signature: Option<String>,
    pub(super) fuse: bool,
    pub(super) memory_limit: usize,
    pub(super) loop_limit: u64,
    pub(super) threads: usize,
    pub(super) keep_mapped: bool,
}

impl Default for ModelOptions {
    fn default() -> Self {
        Self {
            inputs: Vec::new(),
            outputs: Vec::new(),
            signature: None,
            fuse: true,
            memory_limit: 1 << 30,
            loop_limit: 1_000_000,
            threads: 1,
            keep_mapped: false,
        }
    }
}

impl ModelOptions {
    /// The model's own inputs and outputs, with fusing and the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Feeds these tensors, which may lie anywhere in the graph. What comes before them needs no kernels.
    ///
    /// Those of the model's own inputs that the outputs still need stay inputs, after these.
    #[must_use]
    pub fn inputs(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { inputs: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Fetches these tensors, which may lie anywhere in the graph. What comes after them needs no kernels.
    #[must_use]
    pub fn outputs(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { outputs: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Runs this signature of a TFLite file, and not its first. [`Inspection::signatures`] lists them.
    #[must_use]
    pub fn signature(self, name: impl Into<String>) -> Self {
        Self { signature: Some(name.into()), ..self }
    }

    /// Whether signal operators become a native front end, and layers are merged. It changes only speed and rounding.
    #[must_use]
    pub fn fuse(self, fuse: bool) -> Self {
        Self { fuse, ..self }
    }

    /// The most bytes of tensors that one session may hold, weights aside. The default is 1 GiB.
    #[must_use]
    pub fn memory_limit(self, bytes: usize) -> Self {
        Self { memory_limit: bytes, ..self }
    }

    /// The most iterations that all loops together may make in one run. The default is a million.
    #[must_use]
    pub fn loop_limit(self, iterations: u64) -> Self {
        Self { loop_limit: iterations, ..self }
    }

    /// How many threads each session computes on, the caller's included: from 1, the default, to 64.
    ///
    /// The results have the same bits with any number. More than 1 needs the cargo feature `threads`.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Whether the model may go on reading its large weights where they lie: in a mapping of its file, or in the bytes
    /// that [`ModelOptions::load_from`] is given. It then loads faster, and takes memory only for what it reads.
    ///
    /// The file must not be written to or cut short while the model or one of its sessions lives. Deleting it, or
    /// renaming another over it, is safe. [`ModelOptions::load_bytes`] always copies.
    #[must_use]
    pub fn keep_mapped(self, keep_mapped: bool) -> Self {
        Self { keep_mapped, ..self }
    }

    /// Loads a model file. If anything between the inputs and the outputs is unsupported, one error lists all of it.
    pub fn load_file(&self, path: impl AsRef<Path>) -> Result<Model> {
        self.read(path.as_ref(), &|source, folder| Loading::new(source, self)?.into_model(Some(folder.clone())))
    }

    /// As [`ModelOptions::load_file`], from the file's contents.
    pub fn load_bytes(&self, bytes: &[u8]) -> Result<Model> {
        self.parse(bytes)?.into_model(None)
    }

    /// As [`ModelOptions::load_file`], from files that an app keeps elsewhere, such as in its assets.
    ///
    /// `open` gives the contents of the file of a name. It is kept: a job asks it for the files that its settings name.
    pub fn load_from<B: AsRef<[u8]> + Send + Sync + 'static>(
        &self,
        name: &str,
        open: impl Fn(&str) -> io::Result<B> + Send + Sync + 'static,
    ) -> Result<Model> {
        Folder::opened(name, open).model(name, self)
    }

    /// Describes a model file. Unsupported operators are part of the description, not an error.
    pub fn inspect_file(&self, path: impl AsRef<Path>) -> Result<Inspection> {
        self.read(path.as_ref(), &|source, _| Ok(Loading::new(source, self)?.inspection))
    }

    /// As [`ModelOptions::inspect_file`], from the file's contents.
    pub fn inspect_bytes(&self, bytes: &[u8]) -> Result<Inspection> {
        Ok(self.parse(bytes)?.inspection)
    }

    pub(crate) fn names_tensors(&self) -> bool {
        !self.inputs.is_empty() || !self.outputs.is_empty()
    }

    /// What `accept` makes of the longest front end of a model file that it takes.
    pub(crate) fn front_end<T>(&self, path: &Path, accept: &dyn Fn(FrontEnd) -> Result<T>) -> Result<T> {
        self.read(path, &|source, _| front_end::find(source, self, accept))
    }

    pub(super) fn source<'a>(
        &'a self,
        bytes: &'a [u8],
        contents: &'a Contents,
        open: Option<Opener<'a>>,
    ) -> Result<Source<'a>> {
        ensure!(self.threads > 0, "the number of threads must be at least 1");
        limits::check("the number of threads", self.threads, MAX_THREADS)?;
        if self.threads > 1 && !cfg!(feature = "threads") {
            return Err(missing_feature("threads"));
        }
        limits::check("the model's size in bytes", bytes.len(), MAX_FILE_BYTES)?;
        Ok(Source { bytes, contents, open, fed: Fed(&self.inputs), signature: self.signature.as_deref() })
    }

    fn parse(&self, bytes: &[u8]) -> Result<Loading> {
        Loading::new(self.source(bytes, &Contents::default(), None)?, self)
    }

    fn read<T>(&self, path: &Path, finish: &dyn Fn(Source, &Folder) -> Result<T>) -> Result<T> {
        let read = || {
            refuse_folder(path)?;
            let (contents, folder) = (Contents::of_file(path, self.keep_mapped)?, Folder::of_file(path)?);
            let open = |name: &str| folder.contents(name, self.keep_mapped);
            finish(self.source(contents.bytes(), &contents, Some(&open))?, &folder)
        };
        read().map_err(|error| error.within(path.display()))
    }
}

fn refuse_folder(path: &Path) -> Result<()> {
    if !path.is_dir() {
        return Ok(());
    }
    let saved = ["saved_model.pb", "saved_model.pbtxt"].iter().any(|name| path.join(name).exists());
    Err(if saved { import::saved_model() } else { invalid!("this is a folder, not a model file") })
}
