//! Large buffers, with an error in place of an abort when they do not fit.

use anyhow::{Result, anyhow};

pub fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    let count = values.len().saturating_add(more);
    values.try_reserve(more).map_err(|_| anyhow!("{count} values are past the limit of this process's memory"))
}

pub fn collect<T>(values: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut collected = Vec::new();
    reserve(&mut collected, values.len())?;
    collected.extend(values);
    Ok(collected)
}
