//! A whole recording as one input of a session.

use super::{
    feeder::Feeder,
    sizing::{Pace, Supply},
};
use crate::{
    error::{Result, ensure},
    jobs::settings::ChainLink,
    runtime::Session,
    signal::{Audio, AxisOrder, Recipe, Shape},
};

impl Session {
    /// Sets an input to a recording, which must be at the model's rate and of a length that the input takes.
    pub fn set_input_audio(&mut self, name: &str, audio: &Audio) -> Result<()> {
        self.feed_whole(name, audio, ChainLink::default())
    }

    /// Sets an input to the features of a recording, which is resampled to the recipe's rate. An `order` is needed only
    /// where the input's shape fits both.
    pub fn set_input_features(
        &mut self,
        name: &str,
        audio: &Audio,
        recipe: &Recipe,
        order: Option<AxisOrder>,
    ) -> Result<()> {
        let link = ChainLink { recipe: Some(recipe.clone()), axis_order: order, ..ChainLink::default() };
        self.feed_whole(name, &audio.clone().resampled(recipe.sample_rate())?, link)
    }

    fn feed_whole(&mut self, name: &str, audio: &Audio, mut link: ChainLink) -> Result<()> {
        let (model, rate, recipe) = (self.model().clone(), audio.sample_rate(), link.recipe.clone());
        if let Some(own) = model.sample_rate() {
            ensure!(own == rate, "the model states a rate of {own} Hz, but would get {rate} Hz");
        }
        ensure!(!audio.samples().is_empty(), "the recording is empty");
        link.window = Some(audio.samples().len());
        let stages = recipe.as_ref().map_or(&[][..], |recipe| &recipe.lowered().stages);
        let (row, pace) = (Shape::SAMPLES, Pace::Adjoining);
        let supply = Supply { row, stages, sample_rate: Some(rate), source_rate: rate, pace, usual_window: None };
        let feeder = Feeder::infer(&model, model.input_index(name)?, &supply, &mut link);
        feeder.map_err(|error| error.within("the whole recording is one window"))?.feed(audio.samples(), false, self)
    }
}
