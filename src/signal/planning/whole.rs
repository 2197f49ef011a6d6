//! Stages that read all the rows of a clip, and write other rows.

use super::{
    fork::place_columns,
    plan::{LONGEST, Plan, Workspace, length},
};
use crate::{
    error::{Result, ensure, invalid},
    limits,
    signal::dsp::{
        Length, Shape, Stage, Summary,
        music::Tuned,
        steps::music::tuning::{Peak, estimate},
    },
};

#[derive(Debug)]
pub(super) struct Whole {
    kind: Kind,
    /// Each branch; or what a tuned stage is at a tuning of 0, and what gives the spectra that its tuning is read from.
    plans: Vec<Plan>,
    input: Shape,
    width: usize,
}

#[derive(Debug)]
enum Kind {
    Summary(Summary),
    Branches(Length),
    Tuned(Tuned),
}

/// One caller's memory, which is kept for the next clip.
#[derive(Debug, Default)]
pub(super) struct Memory {
    workspaces: Vec<Workspace>,
    rows: Vec<f32>,
    peaks: Vec<Peak>,
    /// The last clip's tuning, and what was planned for it.
    tuned: Option<(f64, Plan, Workspace)>,
}

impl Whole {
    pub fn takes(stage: &Stage) -> bool {
        matches!(stage, Stage::Summary(_) | Stage::Branches(_) | Stage::Tuned(_)) && stage.needs_whole_clip()
    }

    pub fn new(stage: &Stage, input: Shape) -> Result<Self> {
        let (kind, lists) = match stage {
            Stage::Summary(summary) => (Kind::Summary(*summary), Vec::new()),
            Stage::Branches(branches) => (Kind::Branches(branches.length), branches.branches.iter().collect()),
            Stage::Tuned(tuned) => (Kind::Tuned(tuned.clone()), vec![&tuned.in_tune, &tuned.spectra]),
            _ => return Err(invalid!("this stage streams")),
        };
        let plans = lists.into_iter().map(|stages| Plan::for_shape(input, stages)).collect::<Result<_>>()?;
        Ok(Self { kind, plans, input, width: input.after(stage)?.width() })
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn pace(&self) -> f64 {
        self.plans.first().map_or(1.0, Plan::pace)
    }

    pub fn count(&self, rows: i64) -> Option<i64> {
        match self.kind {
            Kind::Summary(_) => (rows > 0).then_some(1),
            Kind::Branches(_) => self.plans.iter().try_fold(LONGEST, |least, plan| Some(plan.count(rows)?.min(least))),
            Kind::Tuned(_) => self.plans[0].count(rows),
        }
    }

    pub fn check(&self, rows: i64) -> Result<()> {
        let Kind::Branches(rule) = self.kind else { return Ok(()) };
        self.plans.iter().try_for_each(|plan| plan.checked_count(rows).map(drop))?;
        rule.check(&mut self.plans.iter().filter_map(|plan| plan.count(rows)))
    }

    pub fn memory(&self) -> Memory {
        Memory { workspaces: self.plans.iter().map(Plan::workspace).collect(), ..Memory::default() }
    }

    /// Fills `out`, which the caller has measured.
    pub fn run(&self, input: &[f32], out: &mut [f32], sums: &mut [f64], memory: &mut Memory) -> Result<()> {
        match &self.kind {
            Kind::Summary(summary) => summary.run(input, out, sums),
            Kind::Branches(_) => {
                let mut column = 0;
                for (plan, workspace) in self.plans.iter().zip(&mut memory.workspaces) {
                    let width = plan.output().width();
                    compute(plan, input, &mut memory.rows, workspace)?;
                    place_columns(&memory.rows, width, out.get_mut(column..).unwrap_or_default(), self.width);
                    column += width;
                }
            }
            Kind::Tuned(tuned) if cfg!(feature = "music") => self.run_tuned(tuned, input, out, memory)?,
            Kind::Tuned(_) => return Err(crate::error::missing_feature("music")),
        }
        Ok(())
    }

    fn run_tuned(&self, tuned: &Tuned, input: &[f32], out: &mut [f32], memory: &mut Memory) -> Result<()> {
        let spectra = if tuned.spectra.is_empty() {
            input
        } else {
            compute(&self.plans[1], input, &mut memory.rows, &mut memory.workspaces[1])?;
            &memory.rows
        };
        let tuning = estimate(spectra, self.plans[1].bins(), tuned.scale, &mut memory.peaks)?;
        let (_, plan, workspace) = match &mut memory.tuned {
            Some(planned) if planned.0 == tuning => planned,
            stale => {
                let plan = Plan::for_shape(self.input, &(tuned.design)(tuning)?)?;
                let workspace = plan.workspace();
                stale.insert((tuning, plan, workspace))
            }
        };
        let frames = plan.frames(input.len() / self.input.width())?;
        ensure!(
            frames * self.width == out.len(),
            "the clip's tuning of {tuning:.2} changes its number of frames; give \"tuning\" as that number"
        );
        plan.run(input, out, workspace).map(drop)
    }
}

fn compute(plan: &Plan, input: &[f32], rows: &mut Vec<f32>, workspace: &mut Workspace) -> Result<()> {
    let count = plan.checked_count((input.len() / plan.input().width()) as i64)?;
    limits::resize(rows, length(count).saturating_mul(plan.output().width()))?;
    plan.run(input, rows, workspace).map(drop)
}
