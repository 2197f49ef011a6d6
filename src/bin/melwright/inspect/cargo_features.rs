//! The cargo features that a build needs for some models, settings and speech models.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use melwright::{ModelOptions, PipelineSettings, SpeechModel};

use crate::{
    input,
    output::{has_extension, note},
    run::one_line,
};

pub fn of_all(paths: &[PathBuf], options: &ModelOptions, variant: Option<&str>) -> Result<Vec<String>> {
    let is_model = |path: &&PathBuf| !is_settings(path) && !is_speech_model(path);
    ensure!(variant.is_none() || paths.iter().any(|path| is_speech_model(path)), "--variant goes with a speech model");
    let (mut features, mut model) = (BTreeSet::new(), paths.iter().find(is_model));
    for (index, path) in paths.iter().enumerate() {
        if is_speech_model(path) {
            features.extend(SpeechModel::load(path, variant, &options.clone().keep_mapped(true))?.cargo_features());
        } else if is_settings(path) {
            let needed = settings(path)?.cargo_features(model.unwrap_or(path));
            features.extend(needed.with_context(|| path.display().to_string())?);
            if model.is_none() {
                note(format_args!("{} does not say which model it is for; name that before it", path.display()));
            }
        } else {
            model = Some(path);
            let its_settings = paths.get(index + 1).filter(|next| is_settings(next));
            features.extend(of_model(path, options, its_settings.map(|path| settings(path)).transpose()?)?);
        }
    }
    Ok(features.into_iter().collect())
}

fn is_speech_model(path: &Path) -> bool {
    path.join("config.json").exists()
}

fn is_settings(path: &Path) -> bool {
    has_extension(path, "json") || (!path.exists() && input::is_word(path))
}

/// A recipe counts as settings that have nothing else.
fn settings(path: &Path) -> Result<PipelineSettings> {
    input::settings(path).or_else(|error| {
        let mut settings = PipelineSettings::default();
        settings.recipe =
            Some(input::recipe(path).map_err(|other| error.context(format!("as a recipe: {other:#}; as settings")))?);
        Ok(settings)
    })
}

/// As a job loads it: whole if that can run, and else between the tensors that its settings name.
fn of_model(path: &Path, options: &ModelOptions, settings: Option<PipelineSettings>) -> Result<Vec<String>> {
    let mut model = options.inspect_file(path)?;
    if let Some(settings) = settings.filter(|_| !model.unsupported.is_empty()) {
        model = settings.model_options().inspect_file(path)?;
    }
    let problems: Vec<_> = model.unsupported.iter().map(|problem| format!("\n  {}", one_line(problem))).collect();
    ensure!(problems.is_empty(), "no build can run {}:{}", path.display(), problems.concat());
    Ok(model.cargo_features)
}
