//! The spelling of each token, from the files of a Hugging Face tokenizer.

use serde_json::Value;

use super::folder::{Config, SpeechFolder};
use crate::{
    error::{Result, ensure, invalid},
    limits,
    signal::Argument,
};

pub(super) struct Vocabulary {
    /// The file that it came from.
    pub name: &'static str,
    spellings: Vec<Option<Box<str>>>,
}

impl Vocabulary {
    /// A file with a vocabulary for each language, as MMS has, needs `language`.
    pub fn read(folder: &SpeechFolder, language: Option<&str>) -> Result<Self> {
        if let Some(file) = folder.optional_config("vocab.json")? {
            let mut vocabulary = Self { name: file.name, spellings: Vec::new() };
            let nested = language.and_then(|language| file.value.get(language)).filter(|nested| nested.is_object());
            vocabulary.add_all(nested.unwrap_or(&file.value)).map_err(|error| error.within(file.name))?;
            if let Some(added) = folder.optional_config("added_tokens.json")? {
                vocabulary.add_all(&added.value).map_err(|error| error.within(added.name))?;
            }
            return Ok(vocabulary);
        }
        let file = folder.optional_config("tokenizer.json")?;
        let file = file.ok_or_else(|| invalid!("vocab.json is missing, and so is tokenizer.json"))?;
        Self::of_tokenizer(&file).map_err(|error| error.within(file.name))
    }

    fn of_tokenizer(file: &Config) -> Result<Self> {
        let mut vocabulary = Self { name: file.name, spellings: Vec::new() };
        match &file.value["model"]["vocab"] {
            // A unigram model lists its tokens in order, each with a score.
            Value::Array(scored) => {
                scored.iter().zip(0u64..).try_for_each(|(pair, id)| vocabulary.add(pair[0].as_str(), &id.into()))?;
            }
            numbered => vocabulary.add_all(numbered)?,
        }
        for added in file.value["added_tokens"].as_array().into_iter().flatten() {
            vocabulary.add(added["content"].as_str(), &added["id"])?;
        }
        Ok(vocabulary)
    }

    fn add_all(&mut self, numbered: &Value) -> Result<()> {
        let numbered = numbered.as_object().ok_or_else(|| invalid!("it holds no tokens with their numbers"))?;
        numbered.iter().try_for_each(|(spelling, id)| self.add(Some(spelling), id))
    }

    fn add(&mut self, spelling: Option<&str>, id: &Value) -> Result<()> {
        let spelling = spelling.ok_or_else(|| invalid!("a token is not a string"))?;
        let id = usize::read(id).map_err(|error| error.within(format_args!("the token {spelling:.40}")))?;
        limits::check("a token's number", id, limits::TOKENS)?;
        limits::check("the length of a token in bytes", spelling.len(), limits::TOKEN_BYTES)?;
        if id >= self.spellings.len() {
            self.spellings.resize(id + 1, None);
        }
        let kept = self.spellings[id].get_or_insert_with(|| spelling.into());
        ensure!(**kept == *spelling, "the token {id} is both {kept:.40} and {spelling:.40}");
        Ok(())
    }

    pub fn spelling(&self, token: u32) -> Option<&str> {
        self.spellings.get(token as usize)?.as_deref()
    }

    pub fn token(&self, spelling: &str) -> Option<u32> {
        (0..self.spellings.len() as u32).find(|token| self.spelling(*token) == Some(spelling))
    }

    /// One more than the highest token.
    pub fn len(&self) -> usize {
        self.spellings.len()
    }
}
