//! Trying edits, alone and in pairs, until the features match.

use super::{
    distance::Distance,
    edits::{Edit, apply, candidates},
};
use crate::{
    limits,
    signal::{
        dsp::Stage,
        planning::Plan,
        recipe::{Recipe, RecipeBuilder},
        spectrogram::Features,
    },
};

/// Bounds the search of pairs to a few seconds. It counts values and not time, so that every machine gives one answer.
const WORK_FOR_PAIRS: usize = 1_500_000_000;
/// What any trial costs, in the same unit.
const WORK_PER_TRIAL: usize = 100_000;

pub(super) struct Mending {
    pub edits: Vec<Edit>,
    pub recipe: Recipe,
    pub worst: f32,
}

pub(super) struct Search<'a> {
    recipe: &'a RecipeBuilder,
    samples: &'a [f32],
    readings: &'a [Features],
    values: Vec<f32>,
    work: usize,
}

type Tried = Vec<(Edit, Distance)>;

impl<'a> Search<'a> {
    pub fn new(recipe: &'a Recipe, samples: &'a [f32], readings: &'a [Features]) -> Self {
        Self { recipe: recipe.written(), samples, readings, values: Vec::new(), work: 0 }
    }

    pub fn run(mut self) -> Option<Mending> {
        let mut untried = candidates(self.recipe);
        let singles = self.try_each(None, &untried);
        if let Some(edit) = self.finishing_edit(None, &singles, true) {
            return self.mending(vec![edit]);
        }
        // Two rankings take turns: a wrong scale hides progress from one, and a wrong shape of values from the other.
        let mut rankings = [singles.clone(), singles];
        rankings[0].sort_by(|a, b| a.1.typical.total_cmp(&b.1.typical));
        rankings[1].sort_by(|a, b| a.1.unlikeness.total_cmp(&b.1.unlikeness));
        let mut order: Vec<Edit> =
            rankings[0].iter().zip(&rankings[1]).flat_map(|(a, b)| [a.0.clone(), b.0.clone()]).collect();
        order.dedup();
        self.work = 0;
        for (rank, first) in order.iter().enumerate() {
            // The best few are tried whatever they cost, so that a long clip is searched too.
            if rank >= 4 && self.work > WORK_FOR_PAIRS {
                break;
            }
            let Some(position) = untried.iter().position(|edit| edit == first) else { continue };
            untried.remove(position);
            let pairs = self.try_each(Some(first), &untried);
            if let Some(second) = self.finishing_edit(Some(first), &pairs, rank < 4) {
                return self.mending(vec![first.clone(), second]);
            }
        }
        None
    }

    fn mending(&mut self, mut edits: Vec<Edit>) -> Option<Mending> {
        edits.sort_by_key(|edit| edit.step);
        let chosen: Vec<_> = edits.iter().collect();
        let (recipe, worst) = (apply(self.recipe, &chosen).build().ok()?, self.distance(&chosen).worst);
        Some(Mending { edits, recipe, worst })
    }

    fn try_each(&mut self, first: Option<&Edit>, edits: &[Edit]) -> Tried {
        let compatible = edits.iter().filter(|edit| first.is_none_or(|first| !first.overlaps(edit)));
        compatible.map(|edit| (edit.clone(), self.after(first, edit))).collect()
    }

    fn after(&mut self, first: Option<&Edit>, edit: &Edit) -> Distance {
        self.distance(&first.into_iter().chain([edit]).collect::<Vec<_>>())
    }

    /// The edit that matches best. If none does and `between` is set, a number between two that were tried.
    fn finishing_edit(&mut self, first: Option<&Edit>, tried: &Tried, between: bool) -> Option<Edit> {
        let matching = tried.iter().filter(|(_, distance)| distance.matches());
        if let Some((edit, _)) = matching.min_by(|a, b| a.1.typical.total_cmp(&b.1.typical)) {
            return Some(edit.clone());
        }
        let arguments = tried.chunk_by(|a, b| a.0.overlaps(&b.0)).filter(|_| between);
        arguments.into_iter().find_map(|argument| self.narrow(first, argument))
    }

    /// Narrows down the number of one argument, around the best of those that were `tried`.
    fn narrow(&mut self, first: Option<&Edit>, tried: &[(Edit, Distance)]) -> Option<Edit> {
        let mut numbers: Vec<_> =
            tried.iter().filter_map(|(edit, distance)| Some((edit.number()?, distance.typical))).collect();
        numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let best = (0..numbers.len())
            .filter(|at| numbers[*at].1.is_finite())
            .min_by(|a, b| numbers[*a].1.total_cmp(&numbers[*b].1))?;
        let mut low = if best == 0 { 0.0 } else { numbers[best - 1].0 };
        let mut high = numbers.get(best + 1).map_or(2.0 * numbers[best].0, |next| next.0);
        let edit = &tried[0].0;
        // Golden sections: each step reuses one of the last step's two points.
        let mut inner = low + 0.382 * (high - low);
        let mut at_inner = self.after(first, &edit.with_number(inner)).typical;
        for _ in 0..28 {
            let other =
                if inner - low < high - inner { inner + 0.382 * (high - inner) } else { inner - 0.382 * (inner - low) };
            let at_other = self.after(first, &edit.with_number(other)).typical;
            let (better, worse) = if at_other < at_inner { (other, inner) } else { (inner, other) };
            (inner, at_inner) = (better, at_inner.min(at_other));
            if worse < better { low = worse } else { high = worse }
        }
        if !self.after(first, &edit.with_number(inner)).matches() {
            return None;
        }
        // People type short numbers, so take the shortest that matches.
        let rounded = (0..7).filter_map(|digits| format!("{inner:.digits$e}").parse().ok());
        rounded.chain([inner]).map(|number| edit.with_number(number)).find(|edit| self.after(first, edit).matches())
    }

    fn distance(&mut self, edits: &[&Edit]) -> Distance {
        self.work += WORK_PER_TRIAL;
        self.measure(edits).unwrap_or(Distance::FAR)
    }

    /// `None` if the edited recipe is invalid, or gives another shape.
    fn measure(&mut self, edits: &[&Edit]) -> Option<Distance> {
        let recipe = apply(self.recipe, edits).build().ok()?;
        let stages = &recipe.lowered().stages;
        self.work = self.work.saturating_add(6 * stages.iter().map(Stage::weights).sum::<usize>());
        let plan = Plan::new(stages).ok()?;
        let count = plan.frames(self.samples.len()).ok()?.checked_mul(plan.output().width())?;
        self.readings.iter().find(|reading| reading.values().len() == count)?;
        self.work = self.work.saturating_add(2 * self.samples.len() + 3 * count);
        limits::resize(&mut self.values, count).ok()?;
        plan.run(self.samples, &mut self.values, &mut plan.workspace()).ok()?;
        let computed = Features::with_shape(plan.output(), std::mem::take(&mut self.values));
        let distances = self.readings.iter().map(|reading| Distance::between(&computed, reading));
        let nearest = distances.min_by(|a, b| a.typical.total_cmp(&b.typical));
        self.values = computed.into_values();
        nearest
    }
}
