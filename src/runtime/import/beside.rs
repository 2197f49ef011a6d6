//! Finding a file that a model or its settings name.

use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result, invalid};

fn outside() -> Error {
    invalid!("that is outside the model's folder")
}

/// An error unless the name leads only downward.
pub(crate) fn check_name(name: &str) -> Result<()> {
    let leads_down = Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    leads_down.then_some(()).ok_or_else(outside)
}

/// The file of this name, which must be in the model's folder or below it, also after following links.
pub(crate) fn locate(model: &Path, name: &str) -> Result<PathBuf> {
    check_name(name)?;
    let beside = model.with_file_name(".");
    let path = beside.join(name).canonicalize()?;
    // In a download cache, the model and its neighbours are all links into one other folder.
    let is_beside_target = || model.canonicalize().is_ok_and(|target| path.starts_with(target.with_file_name("")));
    let is_inside = path.starts_with(beside.canonicalize()?) || is_beside_target();
    is_inside.then_some(path).ok_or_else(outside)
}
