//! Collects the stages of a recipe's calls, and checks each against what came before.

use std::{f64::consts::LN_10, mem::take};

use super::Step;
use crate::{
    error::{Result, ensure},
    limits,
    signal::dsp::{Map, Matrix, Shape, Stage},
};

#[derive(Debug)]
pub(crate) struct Lowering {
    pub stages: Vec<Stage>,
    /// What the last stage gives.
    pub shape: Shape,
    /// The call being lowered.
    pub call: &'static str,
    /// The first call that needs the whole clip, and what a user can do about it.
    pub blocker: Option<(&'static str, &'static str)>,
    weights: usize,
    /// Those in branches too.
    steps: usize,
}

impl Lowering {
    pub(super) fn new() -> Self {
        Self { stages: Vec::new(), shape: Shape::SAMPLES, call: "", blocker: None, weights: 0, steps: 0 }
    }

    /// An error names the step.
    pub(super) fn steps(&mut self, steps: &[Step]) -> Result<()> {
        self.steps += steps.len();
        limits::check("the number of steps", self.steps, limits::RECIPE_STEPS)?;
        for (index, Step { call, arguments }) in steps.iter().enumerate() {
            self.call = call.name;
            (call.lower)(arguments, self)
                .map_err(|error| error.within(format_args!("step {} ({})", index + 1, call.name)))?;
        }
        Ok(())
    }

    /// The stages that `lower` would push from here. They count towards the limits, but are left for the caller to place.
    pub(super) fn branch(&mut self, lower: impl FnOnce(&mut Self) -> Result<()>) -> Result<Vec<Stage>> {
        let (trunk, shape, call) = (take(&mut self.stages), self.shape, self.call);
        lower(self)?;
        let branch = take(&mut self.stages);
        (self.stages, self.shape, self.call) = (trunk, shape, call);
        Ok(branch)
    }

    pub(super) fn count_weights(&mut self, weights: usize) -> Result<()> {
        self.weights += weights;
        limits::check("the number of matrix weights", self.weights, limits::MATRIX_WEIGHTS)
    }

    pub(super) fn push(&mut self, stage: Stage) -> Result<()> {
        self.push_advising(stage, "choose another padding")
    }

    /// `advice` says how to do without the stage, if it needs the whole clip.
    pub(super) fn push_advising(&mut self, stage: Stage, advice: &'static str) -> Result<()> {
        self.count_weights(stage.weights())?;
        self.place(stage, advice)
    }

    /// As [`Self::push_advising`], for a stage whose weights have been counted.
    pub(super) fn place(&mut self, stage: Stage, advice: &'static str) -> Result<()> {
        self.shape = self.shape.after(&stage)?;
        if stage.needs_whole_clip() {
            self.blocker.get_or_insert((self.call, advice));
        }
        self.stages.push(stage);
        Ok(())
    }

    pub(super) fn extend(&mut self, stages: Vec<Stage>) -> Result<()> {
        stages.into_iter().try_for_each(|stage| self.push(stage))
    }

    pub(super) fn map(&mut self, map: Map) -> Result<()> {
        if matches!(map, Map::Scale(1.0) | Map::Offset(0.0)) { Ok(()) } else { self.push(Stage::Map(map)) }
    }

    pub(super) fn matrix(&mut self, matrix: Matrix) -> Result<()> {
        self.push(Stage::Matrix(matrix))
    }

    /// The magnitude of a spectrum, raised to `exponent`.
    pub(super) fn magnitude(&mut self, exponent: f64) -> Result<()> {
        self.push(Stage::Abs)?;
        self.map(Map::Power(exponent as f32))
    }

    /// `multiplier * log10(max(x, floor))`
    pub(super) fn log10(&mut self, floor: f64, multiplier: f64) -> Result<()> {
        [Map::AtLeast(floor as f32), Map::Ln, Map::Scale((multiplier / LN_10) as f32)]
            .into_iter()
            .try_for_each(|map| self.map(map))
    }
}

/// Refuses a size of 0 or past `limit`, by the argument's name.
pub(super) fn size(name: &str, value: usize, limit: usize) -> Result<usize> {
    ensure!(value > 0, "{name} must be at least 1");
    limits::check(name, value, limit).map(|()| value)
}
