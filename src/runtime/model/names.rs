//! Finding a tensor by its name, with or without `:0` on either side.

use std::collections::HashMap;

use crate::error::{Result, invalid, nearest};

/// The position of each name's first use in a list.
#[derive(Clone)]
pub(super) struct Names {
    what: &'static str,
    exact: HashMap<String, usize>,
    bare: HashMap<String, usize>,
}

fn bare(name: &str) -> &str {
    name.strip_suffix(":0").unwrap_or(name)
}

impl Names {
    /// `what` they are, for errors.
    pub(super) fn new<'a>(what: &'static str, known: impl Iterator<Item = &'a str>) -> Self {
        let mut names = Self { what, exact: HashMap::new(), bare: HashMap::new() };
        for (position, name) in known.enumerate() {
            names.exact.entry(name.to_owned()).or_insert(position);
            names.bare.entry(bare(name).to_owned()).or_insert(position);
        }
        names
    }

    pub(super) fn find(&self, name: &str) -> Result<usize> {
        self.exact.get(name).or_else(|| self.bare.get(bare(name))).copied().ok_or_else(|| {
            let (what, mut known) = (self.what, vec![""; self.exact.values().max().map_or(0, |last| last + 1)]);
            self.exact.iter().for_each(|(name, position)| known[*position] = name);
            match &nearest(name, known.into_iter().filter(|name| !name.is_empty()), 3)[..] {
                [] => invalid!("the model has no {what} `{name}`, nor any other"),
                names => invalid!("the model has no {what} `{name}`; the nearest are `{}`", names.join("`, `")),
            }
        })
    }
}
