//! Where a model came from, so that a job can open the files beside it.

use std::{
    io,
    path::{self, Path, PathBuf},
    sync::Arc,
};

use super::{Model, ModelOptions, load::Loading};
use crate::{
    error::{Result, invalid},
    json, limits,
    runtime::import::{Contents, beside},
};

type Bytes = Box<dyn AsRef<[u8]> + Send + Sync>;
type Open = dyn Fn(&str) -> io::Result<Bytes> + Send + Sync;

struct Opened(Bytes);

impl AsRef<[u8]> for Opened {
    fn as_ref(&self) -> &[u8] {
        (*self.0).as_ref()
    }
}

#[derive(Clone)]
enum Files {
    /// Those in the folder of this file.
    Beside(PathBuf),
    Opened(Arc<Open>),
}

/// The files beside a model, on a disk or wherever an app keeps them.
#[derive(Clone)]
pub(crate) struct Folder {
    files: Files,
    /// The model's own file name.
    pub name: String,
}

impl Folder {
    pub(crate) fn of_file(path: &Path) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { files: Files::Beside(path::absolute(path)?), name })
    }

    pub(crate) fn opened<B: AsRef<[u8]> + Send + Sync + 'static>(
        name: &str,
        open: impl Fn(&str) -> io::Result<B> + Send + Sync + 'static,
    ) -> Self {
        let boxed = move |name: &str| open(name).map(|bytes| Box::new(bytes) as Bytes);
        Self { files: Files::Opened(Arc::new(boxed)), name: name.into() }
    }

    /// The model's file name without its ending.
    pub(crate) fn stem(&self) -> &str {
        self.name.rsplit_once('.').map_or(&self.name, |(stem, _)| stem)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        match &self.files {
            // Opening it gives the refusal, whether or not such a file exists.
            _ if beside::check_name(name).is_err() => true,
            Files::Beside(model) => model.with_file_name(name).exists(),
            Files::Opened(open) => !open(name).is_err_and(|error| error.kind() == io::ErrorKind::NotFound),
        }
    }

    pub(crate) fn text(&self, name: &str) -> Result<String> {
        let read = || match &self.files {
            Files::Beside(model) => json::read_text(&locate_file(model, name)?),
            Files::Opened(open) => {
                let bytes = beside::check_name(name).and_then(|()| Ok(open(name)?))?;
                let bytes = (*bytes).as_ref();
                limits::check("the size of the text in bytes", bytes.len(), limits::SETTINGS_BYTES)?;
                String::from_utf8(bytes.to_vec()).map_err(|_| invalid!("this is not UTF-8 text; save it as UTF-8"))
            }
        };
        read().map_err(|error| error.within(name))
    }

    pub(crate) fn model(&self, name: &str, options: &ModelOptions) -> Result<Model> {
        match &self.files {
            Files::Beside(model) => {
                locate_file(model, name).map_err(|error| error.within(name))?;
                // By its own name: weights in another file lie beside the link, not beside its target.
                options.load_file(model.with_file_name(name))
            }
            Files::Opened(_) => {
                let folder = Self { files: self.files.clone(), name: name.into() };
                let neighbour = |other: &str| Path::new(name).with_file_name(other).to_string_lossy().into_owned();
                let open = |other: &str| self.contents(&neighbour(other), options.keep_mapped);
                let loading = self.contents(name, options.keep_mapped).and_then(|contents| {
                    Loading::new(options.source(contents.bytes(), &contents, Some(&open))?, options)
                });
                loading.and_then(|loading| loading.into_model(Some(folder))).map_err(|error| error.within(name))
            }
        }
    }

    pub(super) fn contents(&self, name: &str, lasting: bool) -> Result<Contents> {
        match &self.files {
            Files::Beside(model) => Contents::of_file(&locate_file(model, name)?, lasting),
            Files::Opened(open) => {
                beside::check_name(name)?;
                Ok(Contents::of_owner(Opened(open(name)?), lasting))
            }
        }
    }
}

/// Opening a pipe would wait for ever.
fn locate_file(model: &Path, name: &str) -> Result<PathBuf> {
    Some(beside::locate(model, name)?).filter(|path| path.is_file()).ok_or_else(|| invalid!("this is no file"))
}
