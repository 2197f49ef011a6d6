//! The shapes that a model's outputs have for one window of a pipeline.
//!
//! A model states only the sizes that hold for every input. Which output is state and which has the classes often
//! shows only in the others.

use std::cell::OnceCell;

use super::{PipelineSettings, feeder, feeder::Feeder, wiring::Wiring};
use crate::runtime::{Model, TensorInfo};

pub(super) struct Planned<'a> {
    model: &'a Model,
    settings: PipelineSettings,
    source_rate: u32,
    /// For each input that may take the audio.
    outputs: Vec<OnceCell<Option<Vec<TensorInfo>>>>,
}

impl<'a> Planned<'a> {
    pub fn new(model: &'a Model, settings: &PipelineSettings, source_rate: u32) -> Self {
        Self { model, settings: settings.clone(), source_rate, outputs: vec![OnceCell::new(); model.inputs().len()] }
    }

    /// The outputs when `audio` takes a window, or `None` if the model does not run that way.
    pub fn with_audio_at(&self, audio: usize, wiring: &Wiring) -> Option<&[TensorInfo]> {
        let is_closed = |output: &TensorInfo| output.shape.as_ref().is_some_and(|shape| !shape.contains(&None));
        if self.model.outputs().iter().all(is_closed) {
            return Some(self.model.outputs());
        }
        self.outputs[audio].get_or_init(|| self.run_on_silence(audio, wiring)).as_deref()
    }

    fn run_on_silence(&self, audio: usize, wiring: &Wiring) -> Option<Vec<TensorInfo>> {
        let (model, mut settings, mut session) = (self.model, self.settings.clone(), self.model.session());
        let mut feeder = Feeder::infer(model, audio, self.source_rate, &mut settings).ok()?;
        let wiring = wiring.with_zeros_but_for(audio, model)?;
        wiring.start(model, &mut session).ok()?;
        // Without a window, a recording of any length is one.
        let samples = feeder::span(&settings).unwrap_or(feeder.sample_rate as usize);
        wiring.tell_length(feeder.length_of(samples), model, &mut session).ok()?;
        feeder.feed(&vec![0.0; samples], false, &mut session).and_then(|()| session.run()).ok()?;
        let planned = |(index, stated): (usize, &TensorInfo)| {
            let shape = session.output_at(index).ok()?.shape().iter().copied().map(Some).collect();
            Some(TensorInfo { shape: Some(shape), ..stated.clone() })
        };
        model.outputs().iter().enumerate().map(planned).collect()
    }
}
