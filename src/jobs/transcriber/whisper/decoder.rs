//! Runs Whisper's graphs: a window in, and then the scores of the token after each that it is given.

use std::sync::Arc;

use super::{
    Whisper,
    network::{Network, Role, Stage},
};
use crate::{
    error::{Result, ensure},
    jobs::transcriber::reader::check_scores,
    runtime::{Cancellation, DataType, Session, TensorView},
    signal::{AxisOrder, Layout},
};

pub(super) struct Decoder {
    model: Arc<Whisper>,
    encoder: Session,
    projector: Option<Session>,
    decoder: Session,
    given: Vec<i64>,
    /// Of the next token.
    pub scores: Vec<f32>,
}

impl Decoder {
    pub fn new(model: Arc<Whisper>) -> Self {
        let Network { encoder, projector, decoder, .. } = &model.network;
        Self {
            encoder: encoder.model.session(),
            projector: projector.as_ref().map(|stage| stage.graph.model.session()),
            decoder: decoder.graph.model.session(),
            given: Vec::new(),
            scores: Vec::new(),
            model,
        }
    }

    pub fn set_cancellation(&mut self, cancellation: &Cancellation) {
        let sessions = [&mut self.encoder, &mut self.decoder].into_iter().chain(&mut self.projector);
        sessions.for_each(|session| session.set_cancellation(cancellation.clone()));
    }

    pub fn hear(&mut self, samples: &[f32]) -> Result<()> {
        let Whisper { extractor, network, .. } = &*self.model;
        let shape = [1, extractor.bins(), extractor.frames_for(samples.len())?];
        let encoded = self
            .encoder
            .input_mut::<f32>(network.features, &shape)
            .and_then(|features| extractor.compute_into_layout(samples, Layout::new(AxisOrder::BinsFirst), features));
        encoded.and_then(|_| self.encoder.run()).map_err(|error| error.within(&network.encoder.name))
    }

    /// Begins a text of the window that it has heard, with the start token.
    pub fn start(&mut self) -> Result<()> {
        let Self { model, encoder, projector, decoder, given, .. } = self;
        let (network, encoded) = (&model.network, encoder.output_at(model.network.encoded)?);
        *given = vec![model.tokens.start.into()];
        let within_decoder = |error: crate::error::Error| error.within(&network.decoder.graph.name);
        empty_caches(decoder, &network.decoder, encoded, &network.empty_cache_shape).map_err(within_decoder)?;
        if let Some((session, stage)) = projector.as_mut().zip(network.projector.as_ref()) {
            let projected = empty_caches(session, stage, encoded, &network.empty_cache_shape)
                .and_then(|()| run(session, stage, given, 0));
            projected.map_err(|error| error.within(&stage.graph.name))?;
            for &(output, input) in &network.audio_cache {
                copy(session.output_at(output)?, decoder, input).map_err(within_decoder)?;
            }
        }
        self.step()
    }

    pub fn give(&mut self, token: u32) -> Result<()> {
        self.given.push(token.into());
        self.step()
    }

    /// Whether the decoder has a position for another token.
    pub fn has_room(&self) -> bool {
        self.given.len() + 1 < self.model.tokens.most
    }

    fn step(&mut self) -> Result<()> {
        let Self { model, projector, decoder, given, scores, .. } = self;
        let (network, count) = (&model.network, model.tokens.count);
        let cached = if network.token_cache.is_empty() { 0 } else { given.len() - 1 };
        let mut step = || {
            run(decoder, &network.decoder, given, cached)?;
            let logits = decoder.output_at(network.logits)?;
            let (shape, values) = (logits.shape(), logits.values::<f32>()?);
            ensure!(
                shape.last() == Some(&count) && values.len() >= count,
                "`logits` has the shape {shape:?}, where vocab_size in config.json gives {count}"
            );
            values[values.len() - count..].clone_into(scores);
            check_scores(scores)?;
            // A merged decoder gives the audio's keys and values only with its first token.
            match given.len() == 1 && projector.is_none() {
                true => decoder.feed_back(&[&network.token_cache[..], &network.audio_cache].concat()),
                false => decoder.feed_back(&network.token_cache),
            }
        };
        step().map_err(|error| error.within(&network.decoder.graph.name))
    }
}

/// Also sets the encoder's output, where the graph takes it.
fn empty_caches(session: &mut Session, stage: &Stage, encoded: TensorView, shape: &[usize]) -> Result<()> {
    stage.roles.iter().enumerate().try_for_each(|(input, role)| match role {
        Role::Encoded => copy(encoded, session, input),
        Role::TokenCache | Role::AudioCache => session.input_bytes(input, DataType::F32, shape).map(drop),
        _ => Ok(()),
    })
}

/// Runs the tokens after the first `cached`.
fn run(session: &mut Session, stage: &Stage, tokens: &[i64], cached: usize) -> Result<()> {
    let shape = [1, tokens.len() - cached];
    for (input, role) in stage.roles.iter().enumerate() {
        match role {
            Role::Tokens => session.input_mut(input, &shape)?.copy_from_slice(&tokens[cached..]),
            Role::UsesCache => session.input_bytes(input, DataType::Bool, &[1])?.fill((cached > 0).into()),
            Role::Positions(rank) => {
                let positions = session.input_mut::<i64>(input, &shape[2 - rank..])?;
                positions.iter_mut().zip(cached..).for_each(|(slot, position)| *slot = position as i64);
            }
            Role::Encoded | Role::TokenCache | Role::AudioCache => {}
        }
    }
    session.run()
}

fn copy(from: TensorView, to: &mut Session, input: usize) -> Result<()> {
    to.input_bytes(input, from.data_type(), from.shape()).map(|bytes| bytes.copy_from_slice(from.as_bytes()))
}
