//! A planned front end, and one caller's memory for it.

use std::mem::swap;

use super::{
    Sample,
    chain::{Chain, Sharing},
    flow::{Progress, Urgency},
    planner::{Pass, passes},
    whole::{self, Whole},
};
use crate::{
    error::{Error, Result, ensure, invalid},
    limits,
    signal::dsp::{FeatureKind, Shape, Stage},
};

/// No signal is longer: centuries of audio, and far from overflow in any step's arithmetic.
pub(super) const LONGEST: i64 = 1 << 52;

/// Immutable, and shareable between threads.
#[derive(Debug)]
pub(crate) struct Plan {
    passes: Vec<Pass>,
    input: Shape,
    output: Shape,
}

/// Once made, it allocates only to hold a longer clip than before between passes.
#[derive(Debug)]
pub(crate) struct Workspace {
    progress: Vec<Vec<Progress>>,
    between: [Vec<f32>; 2],
    sums: Vec<f64>,
    /// For each pass.
    whole: Vec<whole::Memory>,
    sharing: Option<Sharing>,
}

/// The least number for which `enough` holds, given that it holds for every larger one too.
pub(super) fn least(enough: impl Fn(i64) -> bool) -> Option<i64> {
    let (mut low, mut high) = (0, LONGEST);
    while low < high {
        let middle = low + (high - low) / 2;
        if enough(middle) { high = middle } else { low = middle + 1 }
    }
    enough(low).then_some(low)
}

/// A length that does not fit this machine's addresses fails the next size check.
pub(super) fn length(rows: i64) -> usize {
    usize::try_from(rows).unwrap_or(usize::MAX)
}

impl Plan {
    /// For samples.
    pub(crate) fn new(stages: &[Stage]) -> Result<Self> {
        Self::for_shape(Shape::SAMPLES, stages)
    }

    /// For real frames.
    pub(crate) fn for_frames(bins: usize, stages: &[Stage]) -> Result<Self> {
        ensure!(bins > 0, "the frames have no bins");
        Self::for_shape(Shape::real(bins), stages)
    }

    pub(crate) fn for_shape(input: Shape, stages: &[Stage]) -> Result<Self> {
        let (passes, output) = passes(input, stages)?;
        let plan = Self { passes, input, output };
        ensure!(plan.count(LONGEST).is_some(), "a step cuts the audio shorter than a later step needs");
        Ok(plan)
    }

    pub(crate) fn input(&self) -> Shape {
        self.input
    }

    pub(crate) fn output(&self) -> Shape {
        self.output
    }

    pub(crate) fn bins(&self) -> usize {
        self.output.bins
    }

    /// Input rows for each output row.
    pub(crate) fn pace(&self) -> f64 {
        self.passes.iter().map(|pass| pass.chain.pace() * pass.last.as_ref().map_or(1.0, Whole::pace)).product()
    }

    pub(super) fn count(&self, rows: i64) -> Option<i64> {
        self.passes.iter().try_fold(rows, |rows, pass| pass.count(rows))
    }

    /// As [`Self::count`], with an error for any length that does not fit.
    pub(super) fn checked_count(&self, total: i64) -> Result<i64> {
        self.passes.iter().try_fold(total, |rows, pass| {
            let count = pass.count(rows).ok_or_else(|| self.too_short(total))?;
            pass.chain.check(rows)?;
            if let (Some(whole), Some(rows)) = (&pass.last, pass.chain.count(rows)) {
                whole.check(rows)?;
            }
            Ok(count)
        })
    }

    #[cold]
    fn too_short(&self, rows: i64) -> Error {
        let needed = least(|rows| self.count(rows).is_some()).unwrap_or(LONGEST);
        let unit = if self.input.kind == FeatureKind::Samples { "samples" } else { "frames" };
        invalid!("the audio is too short: it has {rows} {unit}, and at least {needed} are needed")
    }

    /// The output rows for a whole clip, or an error that says how long it must be.
    pub(crate) fn frames(&self, rows: usize) -> Result<usize> {
        let rows = i64::try_from(rows).unwrap_or(LONGEST).min(LONGEST);
        self.checked_count(rows).map(length)
    }

    /// The shortest whole clip with at least so many frames.
    pub(crate) fn rows_for(&self, frames: usize) -> Option<usize> {
        usize::try_from(least(|rows| self.count(rows).is_some_and(|count| length(count) >= frames))?).ok()
    }

    pub(crate) fn workspace(&self) -> Workspace {
        let widths = self
            .passes
            .iter()
            .filter(|pass| !pass.then.is_empty() || pass.last.is_some())
            .map(|pass| pass.chain.width_out());
        Workspace {
            progress: self.passes.iter().map(|pass| pass.chain.start()).collect(),
            between: Default::default(),
            sums: vec![0.0; 2 * widths.max().unwrap_or(0)],
            whole: self.passes.iter().map(|pass| pass.last.as_ref().map(Whole::memory).unwrap_or_default()).collect(),
            sharing: None,
        }
    }

    fn measure<'a>(&self, frames: usize, out: &'a mut [f32]) -> Result<&'a mut [f32]> {
        let (needed, given, width) = (frames.saturating_mul(self.output.width()), out.len(), self.output.width());
        out.get_mut(..needed)
            .ok_or_else(|| invalid!("the output holds {given} values, but {frames} frames of {width} need {needed}"))
    }

    /// Computes a whole clip into the start of `out`, and returns its frames.
    pub(crate) fn run<T: Sample>(&self, input: &[T], out: &mut [f32], workspace: &mut Workspace) -> Result<usize> {
        let (mut rows, width) = (input.len() / self.input.width(), self.input.width());
        ensure!(rows * width == input.len(), "{} values are no whole number of frames of {width}", input.len());
        let frames = self.frames(rows)?;
        let out = self.measure(frames, out)?;
        let [mut earlier, mut later] = workspace.between.each_mut();
        for (index, (pass, progress)) in self.passes.iter().zip(&mut workspace.progress).enumerate() {
            rows = pass.chain.count(rows as i64).map_or(0, length);
            let is_last = index + 1 == self.passes.len();
            let to = if is_last && pass.last.is_none() {
                &mut *out
            } else {
                limits::resize(later, rows.saturating_mul(pass.chain.width_out()))?;
                &mut later[..]
            };
            Chain::restart(progress);
            match index {
                0 => pass.chain.push(progress, input, to, Urgency::Everything)?,
                _ => pass.chain.push(progress, earlier, to, Urgency::Everything)?,
            }
            pass.then.iter().for_each(|op| op.run(to, pass.chain.width_out(), &mut workspace.sums));
            swap(&mut earlier, &mut later);
            if let Some(whole) = &pass.last {
                rows = whole.count(rows as i64).map_or(0, length);
                if !is_last {
                    limits::resize(later, rows.saturating_mul(whole.width()))?;
                }
                let to = if is_last { &mut *out } else { &mut later[..] };
                whole.run(earlier, to, &mut workspace.sums, &mut workspace.whole[index])?;
                swap(&mut earlier, &mut later);
            }
        }
        Ok(frames)
    }

    /// A workspace for [`Self::run_window`], on windows of `length` samples that start `hop` apart.
    pub(crate) fn window_workspace(&self, length: usize, hop: usize) -> Workspace {
        Workspace { sharing: self.passes[0].chain.sharing(length, hop), ..self.workspace() }
    }

    /// The same bits as [`Self::run`]. If the window `follows` the last one by the hop, frames in both are not computed again.
    pub(crate) fn run_window(
        &self,
        window: &[f32],
        follows: bool,
        out: &mut [f32],
        workspace: &mut Workspace,
    ) -> Result<usize> {
        if let Some(sharing) = &workspace.sharing {
            self.passes[0].chain.next_window(&mut workspace.progress[0], sharing, follows)?;
        }
        self.run(window, out, workspace)
    }
}

/// Streaming, for plans with no stage that needs the whole clip.
impl Plan {
    #[inline]
    fn chain(&self) -> &Chain {
        &self.passes[0].chain
    }

    /// The frames that pushing `rows` more would give.
    pub(crate) fn frames_of_push(&self, rows: usize, workspace: &Workspace) -> usize {
        let (seen, done) = Chain::position(&workspace.progress[0]);
        length(self.chain().ready(seen.saturating_add_unsigned(rows as u64)) - done)
    }

    pub(crate) fn frames_of_finish(&self, workspace: &Workspace) -> Result<usize> {
        let (seen, done) = Chain::position(&workspace.progress[0]);
        self.checked_count(seen).map(|frames| length(frames - done))
    }

    /// No push of `rows` or fewer gives more frames, and neither does finishing.
    pub(crate) fn most_frames(&self, rows: usize) -> usize {
        length(self.chain().most_rows(rows.min(length(LONGEST))))
    }

    /// The rows to push before so many frames have come out.
    pub(crate) fn rows_until(&self, frames: usize) -> Option<usize> {
        usize::try_from(least(|rows| length(self.chain().ready(rows)) >= frames)?).ok()
    }

    /// If `out` is too short, nothing is consumed.
    #[inline]
    pub(crate) fn push<T: Sample>(&self, input: &[T], out: &mut [f32], workspace: &mut Workspace) -> Result<usize> {
        match self.chain().push_directly(&mut workspace.progress[0], input, out) {
            Some(frames) => Ok(frames),
            None => self.push_flowing(input, out, workspace),
        }
    }

    #[inline(never)]
    fn push_flowing<T: Sample>(&self, input: &[T], out: &mut [f32], workspace: &mut Workspace) -> Result<usize> {
        let frames = self.frames_of_push(input.len(), workspace);
        self.chain().push(&mut workspace.progress[0], input, self.measure(frames, out)?, Urgency::Ready)?;
        Ok(frames)
    }

    /// Writes the last frames, and starts afresh.
    pub(crate) fn finish(&self, out: &mut [f32], workspace: &mut Workspace) -> Result<usize> {
        let frames = self.frames_of_finish(workspace).inspect_err(|_| workspace.restart())?;
        self.chain().push::<f32>(&mut workspace.progress[0], &[], self.measure(frames, out)?, Urgency::Everything)?;
        workspace.restart();
        Ok(frames)
    }
}

impl Workspace {
    pub(crate) fn restart(&mut self) {
        Chain::restart(&mut self.progress[0]);
    }
}
