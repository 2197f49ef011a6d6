//! What each token of a CTC model means.

use serde_json::Value;

use crate::{
    error::{Result, ensure, invalid},
    jobs::transcriber::{
        folder::{Config, SpeechFolder},
        vocabulary::Vocabulary,
    },
    limits,
};

/// SentencePiece begins a word's first token with this.
const WORD_START: char = '▁';

pub(super) struct Alphabet {
    /// The tokens that the model scores.
    pub count: usize,
    pub blank: u32,
    meanings: Vec<Meaning>,
}

#[derive(Default)]
pub(super) struct Meaning {
    /// Whether the word before it has ended.
    pub ends_word: bool,
    pub text: String,
}

impl Alphabet {
    pub fn read(folder: &SpeechFolder, config: &Config) -> Result<Self> {
        let tokenizer = folder.optional_config("tokenizer_config.json")?.map_or(Value::Null, |file| file.value);
        // A special token is a string, or an object with one.
        let named = |key: &str| tokenizer[key].as_str().or(tokenizer[key]["content"].as_str());
        let vocabulary = Vocabulary::read(folder, named("target_lang"))?;
        let count: usize = config.required("vocab_size")?;
        limits::check("config.json: vocab_size", count, limits::TOKENS)?;
        let marks = [named("bos_token").unwrap_or("<s>"), named("eos_token").unwrap_or("</s>")];
        let blank = vocabulary.token(named("pad_token").unwrap_or("<pad>")).or(config.optional("pad_token_id")?);
        let blank = blank.filter(|blank| (*blank as usize) < count);
        let blank = blank.ok_or_else(|| invalid!("{} has no pad_token, which is CTC's blank", vocabulary.name))?;
        let (delimiter, is_lower) = (named("word_delimiter_token").unwrap_or("|"), tokenizer["do_lower_case"] == true);

        let mismatch = format!("{} does not belong to config.json, whose vocab_size is {count}", vocabulary.name);
        // Saving a tokenizer adds its two marks, which the model may never have had.
        ensure!(vocabulary.len() <= count + marks.len(), "{mismatch}: it has {} tokens", vocabulary.len());
        let meaning = |token: u32| {
            if token == blank {
                return Ok(Meaning::default());
            }
            let spelling = vocabulary.spelling(token).ok_or_else(|| invalid!("{mismatch}: it lacks token {token}"))?;
            let is_space = spelling == delimiter || spelling == " ";
            let text = if is_space || marks.contains(&spelling) { "" } else { spelling.trim_start_matches(WORD_START) };
            let text = if is_lower { text.to_lowercase() } else { text.to_owned() };
            Ok(Meaning { ends_word: is_space || spelling.starts_with(WORD_START), text })
        };
        Ok(Self { count, blank, meanings: (0..count as u32).map(meaning).collect::<Result<_>>()? })
    }

    pub fn meaning(&self, token: u32) -> &Meaning {
        &self.meanings[token as usize]
    }
}
