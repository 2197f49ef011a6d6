//! Loading a speech model's folder.

use std::{collections::BTreeSet, fmt, io, path::Path, sync::Arc};

use super::{
    TranscriberSettings,
    ctc::{Ctc, CtcReader},
    folder::{CONFIG, SpeechFolder},
    reader::Reader,
    whisper::{Whisper, WhisperReader},
};
use crate::{
    error::{Result, ensure, unsupported},
    runtime::{Folder, ModelOptions},
};

/// A model of speech to text, with its settings and vocabulary: Whisper, or a CTC model such as wav2vec2.
///
/// It never changes, clones share it, and any number of threads can each run a [`Transcriber`](super::Transcriber).
#[derive(Clone)]
pub struct SpeechModel(Kind);

#[derive(Clone)]
enum Kind {
    Whisper(Arc<Whisper>),
    Ctc(Arc<Ctc>),
}

impl SpeechModel {
    /// Loads a folder as Optimum exports it to ONNX, or with those models under `onnx/`.
    pub fn from_folder(path: impl AsRef<Path>) -> Result<Self> {
        Self::load(path, None, &ModelOptions::new())
    }

    /// As [`SpeechModel::from_folder`]. The variant `q4` is the models whose names end in `_q4.onnx`.
    pub fn load(path: impl AsRef<Path>, variant: Option<&str>, options: &ModelOptions) -> Result<Self> {
        let path = path.as_ref();
        let load = || {
            ensure!(path.metadata()?.is_dir(), "this is a file; give the folder that holds {CONFIG}");
            Self::read(Folder::of_file(&path.join(CONFIG))?, variant, options)
        };
        load().map_err(|error| error.within(path.display()))
    }

    /// As [`SpeechModel::load`], from files that an app keeps elsewhere, such as in its assets.
    ///
    /// `open` gives the contents of a file by its path within the folder, or an error of the kind `NotFound`.
    pub fn load_from<B: AsRef<[u8]> + Send + Sync + 'static>(
        open: impl Fn(&str) -> io::Result<B> + Send + Sync + 'static,
        variant: Option<&str>,
        options: &ModelOptions,
    ) -> Result<Self> {
        Self::read(Folder::opened(CONFIG, open), variant, options)
    }

    /// The rate that the model hears, in hertz. A transcriber takes any.
    pub fn sample_rate(&self) -> u32 {
        match &self.0 {
            Kind::Whisper(whisper) => whisper.extractor.source_rate(),
            Kind::Ctc(ctc) => ctc.extractor.source_rate(),
        }
    }

    /// The codes that `language` can be. A CTC model has none.
    pub fn languages(&self) -> Vec<&str> {
        match &self.0 {
            Kind::Whisper(whisper) => whisper.tokens.language_codes(),
            Kind::Ctc(_) => Vec::new(),
        }
    }

    /// The cargo features that a build needs for it, in alphabetical order.
    pub fn cargo_features(&self) -> Vec<String> {
        let graphs = match &self.0 {
            Kind::Whisper(whisper) => whisper.graphs(),
            Kind::Ctc(ctc) => vec![&ctc.graph],
        };
        let of_graphs = graphs.iter().flat_map(|graph| graph.model.cargo_features()).cloned();
        BTreeSet::from_iter(of_graphs.chain(["transcriber".into()])).into_iter().collect()
    }

    fn read(files: Folder, variant: Option<&str>, options: &ModelOptions) -> Result<Self> {
        ensure!(!options.names_tensors(), "a speech model's inputs and outputs cannot be chosen");
        let folder = SpeechFolder::new(files, variant, options)?;
        let config = folder.config(CONFIG)?;
        let model_type: String = config.required("model_type")?;
        let architectures: Vec<String> = config.optional("architectures")?.unwrap_or_default();
        let kind = if architectures.iter().any(|name| name.ends_with("ForCTC")) {
            Kind::Ctc(Arc::new(Ctc::load(&folder, &config)?))
        } else if model_type == "whisper" {
            Kind::Whisper(Arc::new(Whisper::load(&folder, &config)?))
        } else {
            return Err(unsupported!(
                "{CONFIG}: the kind of model is {model_type:.40} ({:.80}), but only Whisper and architectures that \
                 end in ForCTC are transcribed",
                architectures.join(", ")
            ));
        };
        Ok(Self(kind))
    }

    pub(super) fn notes(&self) -> &[String] {
        match &self.0 {
            Kind::Whisper(whisper) => &whisper.notes,
            Kind::Ctc(_) => &[],
        }
    }

    pub(super) fn reader(&self, settings: &TranscriberSettings) -> Result<Box<dyn Reader>> {
        Ok(match &self.0 {
            Kind::Whisper(whisper) => Box::new(WhisperReader::new(whisper.clone(), settings)?),
            Kind::Ctc(ctc) => Box::new(CtcReader::new(ctc.clone(), settings)?),
        })
    }
}

impl fmt::Debug for SpeechModel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if matches!(self.0, Kind::Whisper(_)) {
            "SpeechModel(Whisper)"
        } else {
            "SpeechModel(CTC)"
        })
    }
}
