//! Whisper's special tokens, from `generation_config.json`.
//!
//! Text tokens come first. Then come the end of text, the tokens of the prompt, and last the timestamps.

use serde_json::{Value, json};

use super::languages;
use crate::{
    error::{Result, ensure, invalid},
    jobs::transcriber::folder::Config,
    limits,
    signal::Argument,
};

pub(in crate::jobs::transcriber) struct Tokens {
    /// The size of the vocabulary.
    pub count: usize,
    pub end: u32,
    pub start: u32,
    pub no_timestamps: u32,
    /// Each with its code. An English-only model has none.
    pub languages: Vec<(String, u32)>,
    pub transcribe: Option<u32>,
    pub translate: Option<u32>,
    /// What the folder says of a model that was tuned to one language, or to translating.
    pub own_language: Option<u32>,
    pub always_translates: bool,
    pub suppressed: Vec<u32>,
    pub suppressed_at_first: Vec<u32>,
    /// The latest that the first line may start, in timestamps.
    pub latest_first_timestamp: Option<usize>,
    /// The most tokens of a window, with the prompt.
    pub most: usize,
}

impl Tokens {
    pub fn read(generation: &Config, config: &Config, notes: &mut Vec<String>) -> Result<Self> {
        let is_multilingual = generation.optional("is_multilingual")?.unwrap_or(true);
        let numbered = |key| if is_multilingual { numbered(generation, key) } else { Ok(Vec::new()) };
        let tasks = numbered("task_to_id")?;
        let task = |wanted: &str| tasks.iter().find(|(name, _)| name == wanted).map(|(_, token)| *token);
        // Older files have these two in `config.json`.
        let suppressed =
            |key| -> Result<Vec<u32>> { Ok(generation.optional(key)?.or(config.optional(key)?).unwrap_or_default()) };
        let mut tokens = Self {
            count: config.required("vocab_size")?,
            end: generation.required("eos_token_id")?,
            start: generation.required("decoder_start_token_id")?,
            no_timestamps: generation.required("no_timestamps_token_id")?,
            languages: numbered("lang_to_id")?,
            transcribe: task("transcribe"),
            translate: task("translate"),
            own_language: None,
            always_translates: false,
            suppressed: suppressed("suppress_tokens")?,
            suppressed_at_first: suppressed("begin_suppress_tokens")?,
            latest_first_timestamp: generation.optional("max_initial_timestamp_index")?,
            most: config.required("max_target_positions")?,
        };
        limits::check("config.json: vocab_size", tokens.count, limits::TOKENS)?;
        limits::check("config.json: max_target_positions", tokens.most, limits::TOKENS_OF_A_WINDOW)?;
        tokens.check_order(is_multilingual).map_err(|error| error.within(generation.name))?;
        tokens.read_own_prompt(generation)?;
        notes.extend(unused_settings(generation));
        Ok(tokens)
    }

    fn check_order(&self, is_multilingual: bool) -> Result<()> {
        let Self { count, end, no_timestamps, .. } = *self;
        ensure!(
            !is_multilingual || (!self.languages.is_empty() && self.transcribe.is_some()),
            "\"lang_to_id\" and \"task_to_id\" must list the model's languages and tasks"
        );
        let languages = self.languages.iter().map(|(_, token)| *token);
        let mut prompt = languages.chain([self.start]).chain(self.transcribe).chain(self.translate);
        ensure!(
            prompt.all(|token| end < token && token < no_timestamps) && (no_timestamps as usize) < count,
            "its tokens do not lie in Whisper's order within the vocab_size of config.json, which is {count}"
        );
        self.check_known(self.suppressed.iter().chain(&self.suppressed_at_first))
    }

    fn read_own_prompt(&mut self, generation: &Config) -> Result<()> {
        // Pairs of a position and a token, which may be null.
        let pairs: Vec<Vec<Option<u32>>> = generation.optional("forced_decoder_ids")?.unwrap_or_default();
        let forced: Vec<u32> = pairs.iter().filter_map(|pair| *pair.get(1)?).collect();
        self.own_language = match generation.optional::<String>("language")? {
            Some(named) => self.language(&named).map_err(|error| error.within(generation.name))?,
            None => self.languages.iter().map(|(_, token)| *token).find(|token| forced.contains(token)),
        };
        self.always_translates = match generation.optional::<String>("task")? {
            Some(task) => task == "translate",
            None => self.translate.is_some_and(|token| forced.contains(&token)),
        };
        Ok(())
    }

    pub fn check_known<'a>(&self, tokens: impl IntoIterator<Item = &'a u32>) -> Result<()> {
        match tokens.into_iter().find(|token| **token as usize >= self.count) {
            Some(token) => Err(invalid!("suppress_tokens has {token}, but the model has only {} tokens", self.count)),
            None => Ok(()),
        }
    }

    pub fn no_speech(&self) -> u32 {
        self.no_timestamps - 1
    }

    pub fn first_timestamp(&self) -> u32 {
        self.no_timestamps + 1
    }

    pub fn language_codes(&self) -> Vec<&str> {
        let codes = self.languages.iter().map(|(code, _)| code.as_str());
        codes.chain(self.languages.is_empty().then_some("en")).collect()
    }

    /// An English-only model has no token for English.
    pub fn language(&self, typed: &str) -> Result<Option<u32>> {
        let (code, known) = (languages::code(typed), self.language_codes());
        ensure!(known.contains(&code.as_str()), "language: {typed:.40} is unknown; the model has {}", known.join(", "));
        Ok(self.languages.iter().find(|(own, _)| *own == code).map(|(_, token)| *token))
    }

    pub fn code_of(&self, language: Option<u32>) -> &str {
        self.languages.iter().find(|(_, token)| Some(*token) == language).map_or("en", |(code, _)| code)
    }
}

/// An object of tokens by their names, which lose the `<|` and `|>` around them.
fn numbered(generation: &Config, key: &str) -> Result<Vec<(String, u32)>> {
    let entries = generation.value.get(key).and_then(Value::as_object).into_iter().flatten();
    let read = entries.map(|(name, token)| Ok((name.trim_matches(['<', '|', '>']).to_owned(), u32::read(token)?)));
    read.collect::<Result<_>>().map_err(|error| error.within(key).within(generation.name))
}

/// A note for each setting that makes transformers depart from greedy decoding.
fn unused_settings(generation: &Config) -> impl Iterator<Item = String> {
    let greedy = [
        ("num_beams", json!(1)),
        ("do_sample", json!(false)),
        ("repetition_penalty", json!(1)),
        ("no_repeat_ngram_size", json!(0)),
        ("condition_on_prev_tokens", json!(false)),
    ];
    greedy.into_iter().filter_map(|(key, neutral)| {
        let given = generation.value.get(key).filter(|given| !given.is_null())?;
        let is_neutral = *given == neutral || given.as_f64().is_some_and(|number| Some(number) == neutral.as_f64());
        (!is_neutral).then(|| format!("{}: \"{key}\" is not used; each token is the likeliest", generation.name))
    })
}
