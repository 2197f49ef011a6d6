//! CTC models such as wav2vec2, which score every token for each frame.
//!
//! `reading` runs overlapping windows and joins their frames at a `seam`. `words` makes lines of the frames, as the
//! `alphabet` spells them.

mod alphabet;
mod reading;
mod seam;
mod words;

use alphabet::Alphabet;
pub(super) use reading::CtcReader;

use super::folder::{Config, EXTRACTOR, Graph, SpeechFolder};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    signal::Spectrogram,
};

const MASK: &str = "attention_mask";

pub(super) struct Ctc {
    pub extractor: Spectrogram,
    alphabet: Alphabet,
    pub graph: Graph,
    audio: usize,
    mask: Option<usize>,
    logits: usize,
    /// The samples from one frame to the next, if the folder states them.
    stride: Option<usize>,
}

/// The likeliest token of a stretch of samples.
#[derive(Clone, Copy, Debug)]
struct Frame {
    token: u32,
    start: f64,
    end: f64,
}

impl Ctc {
    pub fn load(folder: &SpeechFolder, config: &Config) -> Result<Self> {
        let (extractor, alphabet) = (folder.extractor()?, Alphabet::read(folder, config)?);
        let graph = folder.graph("model")?;
        let audio_name = if extractor.bins() == 1 { "input_values" } else { "input_features" };
        let audio = graph.model.input_index(audio_name);
        let audio = audio.map_err(|_| invalid!("{} has no `{audio_name}`, which {EXTRACTOR} gives", graph.name))?;
        if let Some(other) = graph.model.inputs().iter().find(|it| ![audio_name, MASK].contains(&it.name.as_str())) {
            return Err(unsupported!("{}: no CTC model has the input {other}", graph.name));
        }
        ensure!(graph.size(audio_name, 1).is_none(), "{}: `{audio_name}` must take any length", graph.name);
        graph.check_size((audio_name, 2), extractor.bins(), EXTRACTOR)?;
        graph.check_size(("logits", 2), alphabet.count, "vocab_size in config.json")?;
        let (mask, logits) = (graph.model.input_index(MASK).ok(), graph.output("logits")?);
        Ok(Self { extractor, alphabet, graph, audio, mask, logits, stride: stride(config)? })
    }
}

/// The product of the convolutions' strides, unless an adapter's follow.
fn stride(config: &Config) -> Result<Option<usize>> {
    let has_adapter = config.optional("add_adapter")?.unwrap_or(false);
    let strides = config.optional::<Vec<usize>>("conv_stride")?.filter(|_| !has_adapter);
    Ok(strides.map(|strides| strides.into_iter().fold(1, usize::saturating_mul)))
}
