//! The outputs of a model and its heads as one score for each class, and the best of them.

use std::collections::HashSet;

use crate::{
    error::{Result, ensure},
    jobs::{
        chain::{Runner, holds_reals},
        scores::{Classes, Pooler, check_labels},
        settings::{Activation, PipelineSettings},
    },
};

/// Without labels, a wider output is taken for a signal, such as denoised audio, and is not scored.
const MOST_UNLABELLED_CLASSES: usize = 1 << 16;

#[derive(Debug)]
pub(super) struct Scorer {
    pooler: Pooler,
    classes: Classes,
    wanted: usize,
    min_score: Option<f32>,
    allow: Option<HashSet<String>>,
    deny: HashSet<String>,
    pub labels: Vec<String>,
    /// For each class, whether `allow` and `deny` let it through.
    pub allowed: Vec<bool>,
    pub scores: Vec<f32>,
    /// The best classes, best first.
    pub top: Vec<usize>,
}

/// The classes of a chain's last models go by the names of their files, since a wake word's has no other.
pub(super) fn labels_from_files(runners: &mut [Runner]) -> Result<Option<Vec<String>>> {
    let mut labels = Vec::new();
    for runner in runners {
        let classes = Classes::default().of(&runner.trial()?)?;
        let is_scored = holds_reals(runner.output()) && classes <= MOST_UNLABELLED_CLASSES;
        let Some(stem) = runner.model.folder().filter(|_| is_scored).map(|folder| folder.stem()) else {
            return Ok(None);
        };
        match runner.model.labels() {
            Some(own) => labels.extend_from_slice(own),
            None if classes == 1 => labels.push(stem.into()),
            None => labels.extend((0..classes).map(|class| format!("{stem}/{class}"))),
        }
    }
    Ok(Some(labels))
}

impl Scorer {
    pub fn new(runners: &mut [Runner], settings: &PipelineSettings, labels: Option<&[String]>) -> Result<Self> {
        let PipelineSettings { allow, deny, min_score, heads, .. } = settings;
        let filters = allow.is_some() || !deny.is_empty() || min_score.is_some();
        let names_classes = settings.labels.is_some() || settings.classes.is_some() || !heads.is_empty();
        if filters || names_classes || settings.activation != Activation::None || settings.detection.is_some() {
            for output in runners.iter().map(Runner::output) {
                ensure!(holds_reals(output), "the output {output} holds no scores; set \"output\" to one that does");
            }
        }
        check_labels(allow.iter().flatten(), labels).map_err(|error| error.within("allow"))?;
        check_labels(deny, labels).map_err(|error| error.within("deny"))?;
        ensure!(allow.as_ref().is_none_or(|allow| !allow.is_empty()), "allow: an empty list would leave no class");
        ensure!(min_score.is_none_or(f32::is_finite), "min_score must be a finite number");
        let classes = Classes { labels: labels.map(<[_]>::len), required: settings.classes };
        check_classes(runners, classes)?;
        Ok(Self {
            pooler: Pooler::new(settings.activation, settings.pooling),
            classes,
            wanted: settings.top,
            min_score: *min_score,
            allow: allow.as_ref().map(|labels| labels.iter().cloned().collect()),
            deny: deny.iter().cloned().collect(),
            labels: labels.unwrap_or_default().to_vec(),
            allowed: Vec::new(),
            scores: Vec::new(),
            top: Vec::new(),
        })
    }

    pub fn score(&mut self, runners: &[Runner]) -> Result<()> {
        self.scores.clear();
        self.top.clear();
        let of_each = if runners.len() == 1 { self.classes } else { Classes::default() };
        for runner in runners.iter().filter(|runner| !runner.values.is_empty()) {
            let classes = of_each.of(runner.tensor()?.shape())?;
            if self.classes.labels.is_some() || classes <= MOST_UNLABELLED_CLASSES {
                self.pooler.append(&runner.values, classes, &mut self.scores);
            }
        }
        if self.scores.is_empty() {
            return Ok(());
        }
        self.classes.check(self.scores.len())?;
        if self.allowed.len() < self.scores.len() {
            self.meet_classes()?;
        }
        self.rank();
        Ok(())
    }

    /// Without labels, only a run tells how many classes there are.
    #[cold]
    fn meet_classes(&mut self) -> Result<()> {
        self.labels.extend((self.labels.len()..self.scores.len()).map(|class| class.to_string()));
        check_labels(self.allow.iter().flatten(), Some(&self.labels)).map_err(|error| error.within("allow"))?;
        check_labels(&self.deny, Some(&self.labels)).map_err(|error| error.within("deny"))?;
        let is_allowed = |label| !self.deny.contains(label) && self.allow.as_ref().is_none_or(|it| it.contains(label));
        self.allowed = self.labels.iter().map(is_allowed).collect();
        self.top.reserve(self.scores.len());
        Ok(())
    }

    fn rank(&mut self) {
        let score =
            |class: &usize| Some(self.scores[*class]).filter(|score| !score.is_nan()).unwrap_or(f32::NEG_INFINITY);
        let better = |a: &usize, b: &usize| score(b).total_cmp(&score(a)).then(a.cmp(b));
        // A NaN is not too low: it stays in sight.
        let is_too_low = |class: &usize| self.min_score.is_some_and(|least| self.scores[*class] < least);
        self.top.extend((0..self.scores.len()).filter(|class| self.allowed[*class] && !is_too_low(class)));
        if self.wanted < self.top.len() {
            self.top.select_nth_unstable_by(self.wanted, better);
            self.top.truncate(self.wanted);
        }
        self.top.sort_unstable_by(better);
    }
}

/// Finds a misfit before any audio does, where the model states its shapes or `classes` asks for it.
fn check_classes(runners: &mut [Runner], classes: Classes) -> Result<()> {
    let [runner] = runners else {
        let counts = runners.iter_mut().map(|runner| Classes::default().of(&runner.trial()?));
        return classes.check(counts.sum::<Result<usize>>()?);
    };
    let shape = match runner.output().shape.iter().flatten().copied().collect::<Option<Vec<_>>>() {
        Some(stated) if runner.output().shape.is_some() => stated,
        _ if classes.required.is_some() => runner.trial()?,
        _ => return Ok(()),
    };
    classes.of(&shape).map(drop).map_err(|error| error.within(&runner.output().name))
}
