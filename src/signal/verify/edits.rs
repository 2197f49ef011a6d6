//! The changes to a recipe that are worth trying. Arguments come from each call's own declaration.

use std::{
    f64::consts::{LN_2, LN_10},
    sync::Arc,
};

use serde_json::Value;

use crate::signal::recipe::{Argument, Declared, RecipeBuilder, Step, calls::plain};

/// One move into a step's arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Key {
    Name(&'static str),
    /// A step of `concatenate`, with its call.
    InBranch {
        branch: usize,
        step: usize,
        call: &'static str,
    },
}

impl Key {
    fn follow(self, object: &mut Value) -> &mut Value {
        match self {
            Self::Name(name) => &mut object[name],
            Self::InBranch { branch, step, .. } => &mut object["branches"][branch][step],
        }
    }
}

fn describe_path(path: &[Key]) -> String {
    let part = |key: &Key| match key {
        Key::Name(name) => format!("{name}."),
        Key::InBranch { branch, step, call } => format!("branch {}: step {} ({call}): ", branch + 1, step + 1),
    };
    path.iter().map(part).collect::<String>().trim_end_matches('.').to_owned()
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Change {
    Set {
        /// The argument's name, after those of the objects around it.
        path: Vec<Key>,
        from: Value,
        to: Value,
        /// Whether any number in a range could be right, and not only the usual ones.
        continuous: bool,
    },
    /// Puts a step before this one, or at the end.
    Insert(Step, &'static str),
    Remove,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Edit {
    /// Counted in the unedited recipe.
    pub step: usize,
    pub change: Change,
}

impl Edit {
    /// Whether both change the same thing.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.step == other.step
            && match (&self.change, &other.change) {
                (Change::Set { path: a, .. }, Change::Set { path: b, .. }) => a == b,
                (Change::Insert(..), Change::Insert(..)) => true,
                (Change::Insert(..), _) | (_, Change::Insert(..)) => false,
                _ => true,
            }
    }

    /// The number that it sets, if any in a range could be right.
    pub fn number(&self) -> Option<f64> {
        if let Change::Set { to, continuous: true, .. } = &self.change { to.as_f64() } else { None }
    }

    pub fn with_number(&self, number: f64) -> Self {
        let mut edit = self.clone();
        if let Change::Set { to, .. } = &mut edit.change {
            *to = number.write();
        }
        edit
    }

    pub fn describe(&self, recipe: &RecipeBuilder) -> String {
        let step = |index: usize| format!("step {} ({})", index + 1, recipe.steps[index].call.name);
        match &self.change {
            Change::Set { path, from, to, .. } => {
                format!("{}: {} should be {to}, not {from}", step(self.step), describe_path(path))
            }
            Change::Insert(new, reason) if self.step == 0 => format!("{reason}: put {new:?} first"),
            Change::Insert(new, reason) => format!("{reason}: put {new:?} after {}", step(self.step - 1)),
            Change::Remove => format!("training has no {:?}: remove {}", recipe.steps[self.step], step(self.step)),
        }
    }
}

pub(super) fn apply(recipe: &RecipeBuilder, edits: &[&Edit]) -> RecipeBuilder {
    let mut steps = Vec::new();
    for index in 0..=recipe.steps.len() {
        let mut step = recipe.steps.get(index).cloned();
        for edit in edits.iter().filter(|edit| edit.step == index) {
            match (&edit.change, &mut step) {
                (Change::Insert(new, _), _) => steps.push(new.clone()),
                (Change::Set { path, to, .. }, Some(step)) => {
                    *path.iter().fold(Arc::make_mut(&mut step.arguments), |object, key| key.follow(object)) =
                        to.clone();
                }
                _ => step = None,
            }
        }
        steps.extend(step);
    }
    RecipeBuilder { sample_rate: recipe.sample_rate, steps }
}

pub(super) fn candidates(recipe: &RecipeBuilder) -> Vec<Edit> {
    let scale = |factor: f64| Step::from(plain::Scale::new(factor as f32));
    let mut edits = vec![Edit {
        step: 0,
        change: Change::Insert(scale(32768.0), "training read the samples at int16 scale (32768)"),
    }];
    for (index, step) in recipe.steps.iter().enumerate() {
        let mut add = |step: usize, change: Change| edits.push(Edit { step, change });
        set_within(step, &[], recipe.sample_rate, &mut |change| add(index, change));
        match step.call.name {
            "scale" | "square" | "power" | "offset" => add(index, Change::Remove),
            "abs" => add(index + 1, Change::Insert(plain::Square::new().into(), "training used power, not magnitude")),
            "log" => {
                for (factor, reason) in [
                    (1.0 / LN_10, "training used the log base 10"),
                    (1.0 / LN_2, "training used the log base 2"),
                    (10.0 / LN_10, "training used decibels, 10 times the log base 10"),
                    (20.0 / LN_10, "training used decibels, 20 times the log base 10"),
                ] {
                    match recipe.steps.get(index + 1).and_then(|next| next.arguments.get("factor")) {
                        Some(from) => {
                            let (from, to) = (from.clone(), (factor as f32).write());
                            add(
                                index + 1,
                                Change::Set { path: vec![Key::Name("factor")], from, to, continuous: false },
                            );
                        }
                        None => add(index + 1, Change::Insert(scale(factor), reason)),
                    }
                }
            }
            _ => {}
        }
    }
    edits
}

/// The arguments of a step, and of every step in its branches.
fn set_within(outer: &Step, around: &[Key], rate: u32, add: &mut dyn FnMut(Change)) {
    set_arguments(&(outer.call.arguments)(), &outer.arguments, around, rate, add);
    let branches = outer.arguments.get("branches").and_then(|branches| Vec::<Vec<Step>>::read(branches).ok());
    for (branch, steps) in branches.iter().flatten().enumerate() {
        for (step, inner) in steps.iter().enumerate() {
            set_within(inner, &[around, &[Key::InBranch { branch, step, call: inner.call.name }]].concat(), rate, add);
        }
    }
}

fn set_arguments(declared: &[Declared], given: &Value, around: &[Key], rate: u32, add: &mut dyn FnMut(Change)) {
    for argument in declared {
        let path = [around, &[Key::Name(argument.name)]].concat();
        let from = given.get(argument.name).or(argument.default.as_ref()).unwrap_or(&Value::Null);
        set_arguments(&argument.members, from, &path, rate, add);
        let is_present = |to: &Value| to == from || to.as_f64().is_some_and(|to| from.as_f64() == Some(to));
        for to in argument.candidates(rate).into_iter().filter(|to| !is_present(to)) {
            // A window given as numbers is too long for a message.
            let from = if from.is_array() { "the given numbers".into() } else { from.clone() };
            add(Change::Set { path: path.clone(), from, to, continuous: argument.is_continuous() });
        }
    }
}
