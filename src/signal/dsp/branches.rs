//! Lists of stages that take the same rows, and whose results lie side by side.

use super::{FeatureKind, Shape, Stage};
use crate::{
    error::{Result, ensure, invalid},
    limits,
};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Branches {
    pub branches: Vec<Vec<Stage>>,
    pub length: Length,
}

/// How many rows come out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Length {
    /// Every branch has to give as many.
    Equal,
    Shortest,
    /// The one branch is a resampler of several stages, which gives more than enough.
    Resampled(Resampled),
}

/// The length that `librosa.resample` gives, with its floating-point rounding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Resampled {
    pub from: u32,
    pub to: u32,
    /// What the library under librosa does with a fraction of a sample.
    pub rounding: Rounding,
    /// Whether librosa then rounds the length up, with zeros.
    pub fix: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rounding {
    Down,
    Nearest,
    Up,
}

impl Resampled {
    /// The samples that are computed. Any later ones are zeros.
    pub(crate) fn computed(&self, total: i64) -> i64 {
        let (total, from, to) = (total as f64, f64::from(self.from), f64::from(self.to));
        match self.rounding {
            Rounding::Down => (total * to / from) as i64,
            Rounding::Nearest => (total / (from / to) + 0.5) as i64,
            Rounding::Up => (total * to / from).ceil() as i64,
        }
    }

    pub(crate) fn count(&self, total: i64) -> i64 {
        let ratio = f64::from(self.to) / f64::from(self.from);
        if self.fix { (total as f64 * ratio).ceil() as i64 } else { self.computed(total) }
    }
}

impl Length {
    /// Refuses the branches' `counts` if they have to be equal and are not.
    pub(crate) fn check(self, counts: &mut dyn Iterator<Item = i64>) -> Result<()> {
        let first = counts.next().unwrap_or(0);
        for other in counts {
            ensure!(
                self != Self::Equal || other == first,
                "concatenate: one branch gives {first} frames and another {other}; give them the same hop and padding"
            );
        }
        Ok(())
    }
}

impl Branches {
    /// A branch that cuts its input short can lag behind the others by any amount.
    pub(crate) fn need_whole_clip(&self) -> bool {
        let cuts = |stage: &Stage| match stage {
            Stage::PadOrTrim(_) => true,
            Stage::Resize(resize) => resize.longest.is_some(),
            _ => false,
        };
        self.branches.iter().flatten().any(|stage| stage.needs_whole_clip() || cuts(stage))
    }

    pub(super) fn shape(&self, input: Shape) -> Result<Shape> {
        let mut joined: Option<Shape> = None;
        for branch in &self.branches {
            let shape = input.after_all(branch)?;
            let before = joined.unwrap_or(Shape { bins: 0, ..shape });
            ensure!(
                before.kind == shape.kind,
                "the branches give values of two kinds: {:?} and {:?}",
                before.kind,
                shape.kind
            );
            limits::check("the number of bins side by side", before.bins + shape.bins, limits::CONTEXT_VALUES)?;
            joined = Some(Shape { bins: before.bins + shape.bins, ..shape });
        }
        let joined = joined.ok_or_else(|| invalid!("there are no branches"))?;
        ensure!(joined.kind != FeatureKind::Samples || joined.bins == 1, "the branches give samples, not frames");
        Ok(joined)
    }

    /// The stages that give `branches` side by side, computing once what any of them begin with in common.
    pub(crate) fn shared(branches: Vec<Vec<Stage>>, input: Shape) -> Result<Vec<Stage>> {
        // Branches that begin alike, each with the places of its bins in the result.
        let mut groups: Vec<(Vec<Vec<Stage>>, Vec<usize>)> = Vec::new();
        let mut bins = 0;
        for branch in branches {
            let places = bins..bins + input.after_all(&branch)?.bins;
            bins = places.end;
            limits::check("the number of bins side by side", bins, limits::CONTEXT_VALUES)?;
            let can_share = branch.first().is_some_and(can_be_shared);
            match groups.iter_mut().find(|(group, _)| can_share && group[0].first() == branch.first()) {
                Some((group, group_places)) => {
                    group.push(branch);
                    group_places.extend(places);
                }
                None => groups.push((vec![branch], places.collect())),
            }
        }
        let (mut joined, mut order) = (Vec::new(), vec![0; bins]);
        groups.iter().flat_map(|(_, places)| places).enumerate().for_each(|(bin, place)| order[*place] = bin);
        for (mut group, _) in groups {
            if group.len() == 1 {
                joined.append(&mut group);
                continue;
            }
            let mut stages = Vec::new();
            for branch in &mut group {
                stages = vec![branch.remove(0)];
            }
            stages.extend(Self::shared(group, input.after_all(&stages)?)?);
            joined.push(stages);
        }
        let mut stages = match joined.len() {
            1 => joined.remove(0),
            _ => vec![Stage::Branches(Self { branches: joined, length: Length::Equal })],
        };
        if !order.is_sorted() {
            stages.push(Stage::Select(order));
        }
        Ok(stages)
    }
}

/// A frame's energy travels within one step, so it cannot reach a branch.
fn can_be_shared(stage: &Stage) -> bool {
    !matches!(stage, Stage::ConditionedStft(_, conditioning) if conditioning.energy.is_some())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Recipe;

    fn transforms(stages: &[Stage]) -> usize {
        let within = |stage: &Stage| match stage {
            Stage::Branches(inner) => inner.branches.iter().map(|branch| transforms(branch)).sum(),
            _ => usize::from(matches!(stage, Stage::Stft(_))),
        };
        stages.iter().map(within).sum()
    }

    #[test]
    fn branches_share_the_spectra_that_they_have_in_common() {
        let recipe = Recipe::from_json(
            r#"{"sample_rate": 22050, "steps": [{"call": "concatenate", "branches": [
                [{"call": "librosa.feature.mfcc"}],
                [{"call": "librosa.feature.melspectrogram", "n_fft": 1024}],
                [{"call": "librosa.feature.melspectrogram", "power": 1}],
                [{"call": "librosa.stft"}, {"call": "real"}]]}]}"#,
        );
        assert_eq!(transforms(&recipe.unwrap().lowered().stages), 2);
    }
}
