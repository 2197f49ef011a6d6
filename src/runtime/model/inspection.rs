//! What a model file holds, for people and for build scripts.

use std::fmt;

use crate::runtime::graph::{FrontEndInfo, TensorInfo};

/// The description of a model, from [`ModelOptions::inspect_file`](super::ModelOptions::inspect_file).
///
/// It covers what lies between the inputs and the outputs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inspection {
    /// The file's format, in words.
    pub format: String,
    /// The tensors to set before a run.
    pub inputs: Vec<TensorInfo>,
    /// The tensors that a run gives.
    pub outputs: Vec<TensorInfo>,
    /// Each operator by its name in the file, with its number of nodes, in alphabetical order.
    pub operators: Vec<(String, usize)>,
    /// The size of the weights and other constants.
    pub weight_bytes: usize,
    /// The signal operators that run as native front ends.
    pub front_ends: Vec<FrontEndInfo>,
    /// What keeps the model from loading, one entry for each operator.
    pub unsupported: Vec<UnsupportedOperator>,
    /// The cargo features that a build needs for this model, in alphabetical order.
    pub cargo_features: Vec<String>,
    /// The names of a TFLite file's signatures, for [`ModelOptions::signature`](super::ModelOptions::signature).
    pub signatures: Vec<String>,
    /// The names of the classes, if the model's metadata has them.
    pub labels: Option<Vec<String>>,
    /// The file of labels that the metadata names, if it was cut off or removed from the model.
    pub lost_labels: Option<String>,
    /// The sample rate that the model expects, if it states one.
    pub sample_rate: Option<u32>,
}

/// An operator that this build cannot compute, at all or with some type or attribute.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct UnsupportedOperator {
    /// Its name in the file.
    pub operator: String,
    /// The nodes that are refused.
    pub nodes: Vec<String>,
    /// Why, with the cargo feature that brings the operator if there is one.
    pub reasons: Vec<String>,
    /// A later tensor to feed, so that the operator is not needed.
    pub feed_instead: Option<String>,
    /// An earlier tensor to fetch, so that the operator is not needed.
    pub fetch_instead: Option<String>,
}

impl fmt::Display for UnsupportedOperator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shown, others) = self.nodes.split_at(self.nodes.len().min(5));
        write!(formatter, "{} at `{}`", self.operator, shown.join("`, `"))?;
        if !others.is_empty() {
            write!(formatter, " and {} more", others.len())?;
        }
        write!(formatter, ": {}", self.reasons.join("; "))?;
        match (&self.feed_instead, &self.fetch_instead) {
            (Some(later), Some(earlier)) => {
                write!(formatter, ". To go without it, feed `{later}` or fetch `{earlier}`")
            }
            (Some(later), None) => write!(formatter, ". To go without it, feed `{later}`"),
            (None, Some(earlier)) => write!(formatter, ". To go without it, fetch `{earlier}`"),
            (None, None) => Ok(()),
        }
    }
}
