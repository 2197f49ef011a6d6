//! The shapes that a model's outputs have for one window.
//!
//! A model states only the sizes that hold for every input. Which output is state and which has the classes often
//! shows only in the others.

use std::cell::OnceCell;

use super::{feeder::Feeder, sizing::Supply, wiring::Wiring};
use crate::{
    jobs::settings::ChainLink,
    limits,
    runtime::{Model, TensorInfo},
};

pub(super) struct Planned<'a> {
    model: &'a Model,
    link: ChainLink,
    supply: Supply<'a>,
    /// For each input that may take the audio.
    outputs: Vec<OnceCell<Option<Vec<TensorInfo>>>>,
}

impl<'a> Planned<'a> {
    pub fn new(model: &'a Model, link: &ChainLink, supply: Supply<'a>) -> Self {
        Self { model, link: link.clone(), supply, outputs: vec![OnceCell::new(); model.inputs().len()] }
    }

    /// The outputs when `audio` takes a window, or `None` if the model does not run that way.
    pub fn with_audio_at(&self, audio: usize, wiring: &Wiring) -> Option<&[TensorInfo]> {
        let is_closed = |output: &TensorInfo| output.shape.as_ref().is_some_and(|shape| !shape.contains(&None));
        if self.model.outputs().iter().all(is_closed) {
            return Some(self.model.outputs());
        }
        self.outputs[audio].get_or_init(|| self.run_on_silence(audio, wiring)).as_deref()
    }

    /// Whether frames of features fit this input.
    pub fn takes_frames(&self, input: usize) -> bool {
        let gets_frames = self.supply.row.bins > 1 || self.link.recipe.is_some();
        gets_frames && Feeder::infer(self.model, input, &self.supply, &mut self.link.clone()).is_ok()
    }

    fn run_on_silence(&self, audio: usize, wiring: &Wiring) -> Option<Vec<TensorInfo>> {
        let (model, mut link, mut session) = (self.model, self.link.clone(), self.model.session());
        let mut feeder = Feeder::infer(model, audio, &self.supply, &mut link).ok()?;
        let wiring = wiring.with_zeros_but_for(audio, model)?;
        wiring.start(model, &mut session).ok()?;
        let (mut silence, rows) = (Vec::new(), self.supply.trial_rows(&link, feeder.sample_rate));
        limits::resize(&mut silence, rows.saturating_mul(self.supply.row.width())).ok()?;
        wiring.tell_length(feeder.length_of(silence.len()), model, &mut session).ok()?;
        feeder.feed(&silence, false, &mut session).and_then(|()| session.run()).ok()?;
        let planned = |(index, stated): (usize, &TensorInfo)| {
            let shape = session.output_at(index).ok()?.shape().iter().copied().map(Some).collect();
            Some(TensorInfo { shape: Some(shape), ..stated.clone() })
        };
        model.outputs().iter().enumerate().map(planned).collect()
    }
}
