//! The table in which a format declares each operator, its cargo feature and its translation.

use std::sync::Arc;

use crate::{
    error::{Error, Result, missing_feature, unsupported},
    runtime::graph::{Graph, Inputs, Operator, Origin, Prepared, ValueId},
};

pub(crate) struct Entry<T> {
    /// The operators that share this translation, with spaces between them.
    pub names: &'static str,
    pub feature: Option<&'static str>,
    /// `None` in a build without the feature, so that the linker drops the kernel.
    pub translate: Option<T>,
}

/// A `&[Entry<T>]` from lines of `"Add AddV2" => translation,` or `"Conv2D" if "op-conv" => translation,`.
macro_rules! operators {
    ($($names:literal $(if $feature:literal)? => $translate:expr,)*) => {
        &[$($crate::runtime::import::Entry {
            names: $names,
            feature: $crate::runtime::import::operators!(@feature $($feature)?),
            translate: if cfg!(all($(feature = $feature)?)) { Some($translate) } else { None },
        }),*]
    };
    (@feature) => { None };
    (@feature $feature:literal) => { Some($feature) };
}
pub(crate) use operators;

/// For a translation that needs a further feature in some cases: returns an error from it in a build without.
#[allow(unused_macros)]
macro_rules! require {
    ($graph:expr, $feature:literal) => {
        std::sync::Arc::make_mut(&mut $graph.origin).features.push($feature);
        if !cfg!(feature = $feature) {
            return Err($crate::error::missing_feature($feature));
        }
    };
}
#[allow(unused_imports)]
pub(crate) use require;

/// Starts on a node of the model: the nodes added from now on are made from it. Gives its translation.
pub(crate) fn begin_node<T: Copy>(graph: &mut Graph, table: &[Entry<T>], name: &str, operator: &str) -> Result<T> {
    let lists = |entry: &&Entry<T>| entry.names.split(' ').any(|known| known == operator);
    let entry = table.iter().find(lists);
    let features = entry.and_then(|entry| entry.feature).into_iter().collect();
    graph.origin = Arc::new(Origin { name: name.into(), operator: operator.into(), features });
    let entry = entry.ok_or_else(|| unsupported!("melwright has no kernel for it"))?;
    entry.translate.ok_or_else(|| missing_feature(entry.feature.unwrap_or_default()))
}

/// Each operator of a table, with its feature.
#[cfg(test)]
pub(crate) fn listing<T>(table: &[Entry<T>]) -> Vec<(&'static str, Option<&'static str>)> {
    table.iter().flat_map(|entry| entry.names.split(' ').map(|name| (name, entry.feature))).collect()
}

/// Stands for a node that could not be translated. It is an error only if the outputs need it.
pub(crate) struct Refused(pub Error);

impl Operator for Refused {
    fn prepare(&self, _: &Inputs) -> Result<Prepared> {
        Err(self.0.clone())
    }
}

/// Adds a [`Refused`] node in place of the present one, and gives its outputs.
pub(crate) fn refuse(graph: &mut Graph, reason: Error, inputs: &[ValueId], outputs: usize) -> Vec<ValueId> {
    graph.add_many(Refused(reason), inputs, outputs)
}

/// Stands for an input of a type that melwright does not have.
pub(crate) fn refuse_input(graph: &mut Graph, name: &str, reason: Error) -> ValueId {
    graph.origin = Arc::new(Origin { name: name.into(), operator: "Input".into(), features: Vec::new() });
    graph.add(Refused(reason), &[])
}
