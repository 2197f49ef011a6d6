//! Whisper: an encoder hears a window, and a decoder writes its tokens one by one.
//!
//! `tokens` has the folder's special tokens, `network` its graphs. `search` chooses each token under the `rules`, and
//! watches for `repeats`. `lines` cuts the result at its timestamps, `spelling` makes text of it, and `reading` does
//! all that for one window, unless that proves to be `silence`.

mod decoder;
mod languages;
mod lines;
mod network;
mod reading;
mod repeats;
mod rules;
mod search;
mod silence;
mod spelling;
mod tokens;

use network::Network;
pub(super) use reading::WhisperReader;
use spelling::Spelling;
use tokens::Tokens;

use super::{
    folder::{CONFIG, Config, EXTRACTOR, Graph, SpeechFolder},
    vocabulary::Vocabulary,
};
use crate::{
    error::{Result, ensure, invalid},
    limits,
    signal::Spectrogram,
};

/// Published models hear 30 s.
const LONGEST_WINDOW_SECONDS: usize = 300;

pub(super) struct Whisper {
    pub extractor: Spectrogram,
    pub tokens: Tokens,
    pub notes: Vec<String>,
    spelling: Spelling,
    network: Network,
    /// The samples of a window, and from one timestamp to the next.
    window_length: usize,
    timestamp_step: usize,
}

impl Whisper {
    pub fn load(folder: &SpeechFolder, config: &Config) -> Result<Self> {
        let (extractor, mut notes) = (folder.extractor()?, Vec::new());
        let positions: usize = config.required("max_source_positions")?;
        let (bins, frames) = (extractor.bins(), extractor.frames_for(1).unwrap_or(0));
        let wanted = (config.required("num_mel_bins")?, positions.saturating_mul(2));
        ensure!(
            (bins, frames) == wanted && frames > 0,
            "{EXTRACTOR} gives {frames} frames of {bins} bins, but {CONFIG} asks for {} of {}",
            wanted.1,
            wanted.0
        );
        let sample_rate = extractor.source_rate();
        let hop = (f64::from(sample_rate) / extractor.frame_rate()).round() as usize;
        let window_length = frames.checked_mul(hop).ok_or_else(|| invalid!("{EXTRACTOR}: its window has no end"))?;
        limits::check("a window's length in seconds", window_length / sample_rate as usize, LONGEST_WINDOW_SECONDS)?;

        let tokens = Tokens::read(&folder.config("generation_config.json")?, config, &mut notes)?;
        let spelling = Spelling::new(&Vocabulary::read(folder, None)?, &tokens)?;
        let network = Network::load(folder, config, (bins, frames), &mut notes)?;
        Ok(Self { extractor, tokens, notes, spelling, network, window_length, timestamp_step: 2 * hop })
    }

    pub fn graphs(&self) -> Vec<&Graph> {
        let Network { encoder, projector, decoder, .. } = &self.network;
        [encoder, &decoder.graph].into_iter().chain(projector.as_ref().map(|stage| &stage.graph)).collect()
    }
}
