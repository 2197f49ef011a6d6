//! How many classes an output has, and which of them a setting names.

use std::collections::HashSet;

use crate::{
    error::{Result, ensure},
    runtime::volume,
    signal::argument::unknown,
};

/// What the settings and the model say of the number of classes.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::jobs) struct Classes {
    pub labels: Option<usize>,
    pub required: Option<usize>,
}

impl Classes {
    /// The last axis; or all values, if there is a label for each.
    pub fn of(self, shape: &[usize]) -> Result<usize> {
        let last = shape.last().copied().unwrap_or(1);
        let classes = self.labels.filter(|labels| *labels == volume(shape)).unwrap_or(last);
        self.check(classes).map(|()| classes)
    }

    pub fn check(self, classes: usize) -> Result<()> {
        if let Some(required) = self.required {
            ensure!(required == classes, "\"classes\" is {required}, but the model has {classes}");
        }
        if let Some(labels) = self.labels {
            ensure!(
                labels == classes,
                "there are {labels} labels for {classes} classes; a label file has one on each line, or a header such as \
                 index,mid,display_name"
            );
        }
        Ok(())
    }
}

/// An error unless each name is a label or, where there are none, a number.
pub(in crate::jobs) fn check_labels<'a>(
    names: impl IntoIterator<Item = &'a String>,
    labels: Option<&[String]>,
) -> Result<()> {
    let known: HashSet<&String> = labels.unwrap_or_default().iter().collect();
    for name in names {
        match labels {
            Some(_) if known.contains(name) => {}
            Some(labels) => return Err(unknown("label", name, &Vec::from_iter(labels.iter().map(String::as_str)))),
            None => ensure!(name.parse::<usize>().is_ok(), "with no labels, classes are named \"0\", \"1\", …"),
        }
    }
    Ok(())
}
