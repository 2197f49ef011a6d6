//! Whisper's graphs, and what each of the decoder's inputs is for.

use crate::{
    error::{Result, ensure, unsupported},
    jobs::transcriber::folder::{Config, EXTRACTOR, Graph, SpeechFolder},
};

const MERGED: &str = "decoder_model_merged";
const WITHOUT_CACHE: &str = "decoder_model";
const WITH_CACHE: &str = "decoder_with_past_model";

pub(super) struct Network {
    pub encoder: Graph,
    /// The encoder's input and output.
    pub features: usize,
    pub encoded: usize,
    /// Of split decoders, the part of the first that gives the audio's keys and values. The second takes every token,
    /// so that the weights which they have in common are loaded once.
    pub projector: Option<Stage>,
    pub decoder: Stage,
    pub logits: usize,
    /// Pairs of an output and an input of the decoder: the keys and values of the tokens so far.
    pub token_cache: Vec<(usize, usize)>,
    /// The same of the audio. The outputs are the projector's, if there is one.
    pub audio_cache: Vec<(usize, usize)>,
    pub empty_cache_shape: [usize; 4],
}

/// A decoder's graph, with the role of each input.
pub(super) struct Stage {
    pub graph: Graph,
    pub roles: Vec<Role>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Tokens,
    Encoded,
    UsesCache,
    /// The places of the new tokens, in so many axes.
    Positions(usize),
    TokenCache,
    AudioCache,
}

impl Network {
    pub fn load(
        folder: &SpeechFolder,
        config: &Config,
        (bins, frames): (usize, usize),
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let (width, heads): (usize, usize) = (config.required("d_model")?, config.required("decoder_attention_heads")?);
        ensure!(heads > 0, "{}: decoder_attention_heads must be at least 1", config.name);
        let encoder = folder.graph("encoder_model")?;
        encoder.check_size(("input_features", 1), bins, EXTRACTOR)?;
        encoder.check_size(("input_features", 2), frames, EXTRACTOR)?;
        encoder.check_size(("last_hidden_state", 2), width, "d_model in config.json")?;

        let stem = [MERGED, WITH_CACHE, WITHOUT_CACHE].into_iter().find(|stem| folder.has_graph(stem));
        let decoder = Stage::new(folder.graph(stem.unwrap_or(MERGED))?, width, heads)?;
        decoder.graph.check_size(("logits", 2), config.required("vocab_size")?, "vocab_size in config.json")?;
        let audio_outputs = || decoder.caches(Role::AudioCache).map(|(output, _)| output);
        let projector = (stem == Some(WITH_CACHE)).then(|| folder.part_of_graph(WITHOUT_CACHE, audio_outputs()));
        let projector = projector.map(|graph| Stage::new(graph?, width, heads)).transpose()?;
        let pairs = |role, giver: &Stage| -> Result<Vec<_>> {
            decoder.caches(role).map(|(output, input)| Ok((giver.graph.output(&output)?, input))).collect()
        };
        let token_cache = pairs(Role::TokenCache, &decoder)?;
        let audio_cache = pairs(Role::AudioCache, projector.as_ref().unwrap_or(&decoder))?;
        if token_cache.is_empty() {
            notes.push(format!(
                "{} keeps no cache, so each token takes longer than the last; Optimum's task \
                 automatic-speech-recognition-with-past exports a faster decoder",
                decoder.graph.name
            ));
        }
        Ok(Self {
            features: encoder.input("input_features")?,
            encoded: encoder.output("last_hidden_state")?,
            logits: decoder.graph.output("logits")?,
            encoder,
            projector,
            decoder,
            token_cache,
            audio_cache,
            empty_cache_shape: [1, heads, 0, width / heads],
        })
    }
}

impl Stage {
    fn new(graph: Graph, width: usize, heads: usize) -> Result<Self> {
        let mut roles = Vec::new();
        for input in graph.model.inputs() {
            let role = role_of(&input.name);
            let role = role.ok_or_else(|| unsupported!("{}: no Whisper decoder has the input {input}", graph.name))?;
            match role {
                Role::Encoded => graph.check_size((&input.name, 2), width, "d_model in config.json")?,
                Role::TokenCache | Role::AudioCache => {
                    graph.check_size((&input.name, 1), heads, "decoder_attention_heads in config.json")?;
                }
                _ => {}
            }
            roles.push(role);
        }
        Ok(Self { graph, roles })
    }

    /// Each input of a role, with the name of the output that feeds it.
    fn caches(&self, role: Role) -> impl Iterator<Item = (String, usize)> {
        let inputs = self.graph.model.inputs().iter().enumerate().filter(move |(index, _)| self.roles[*index] == role);
        inputs.map(|(index, input)| (input.name.replacen("past_key_values", "present", 1), index))
    }
}

fn role_of(input: &str) -> Option<Role> {
    let is_cache = input.starts_with("past_key_values.");
    Some(match input {
        "input_ids" | "decoder_input_ids" => Role::Tokens,
        "encoder_hidden_states" => Role::Encoded,
        "use_cache_branch" => Role::UsesCache,
        "cache_position" => Role::Positions(1),
        "position_ids" | "decoder_position_ids" => Role::Positions(2),
        _ if is_cache && input.contains(".decoder.") => Role::TokenCache,
        _ if is_cache && input.contains(".encoder.") => Role::AudioCache,
        _ => return None,
    })
}
