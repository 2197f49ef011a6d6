//! The JSON manifest that is published with each microWakeWord model.

use serde_json::Value;

use super::{Detection, PipelineSettings};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    json,
    runtime::Model,
    signal::{Argument, Plan},
};

/// What the format leaves unsaid, since it is the same for all its models.
const COMMON_SETTINGS: &str = include_str!("presets/micro-wake-word.json");

pub(super) struct Manifest {
    wake_word: String,
    cutoff: f32,
    windows: usize,
    step_ms: usize,
}

pub(super) fn is_manifest(value: &Value) -> bool {
    value.get("type").is_some_and(|kind| kind == "micro")
}

fn member<T: Argument>(object: &Value, name: &str) -> Result<T> {
    T::read(object.get(name).ok_or_else(|| invalid!("{name} is missing"))?).map_err(|error| error.within(name))
}

impl Manifest {
    pub(super) fn read(value: &Value) -> Result<Self> {
        ensure!(is_manifest(value), "this is no wake word's manifest: its \"type\" is not \"micro\"");
        let micro: Value = member(value, "micro")?;
        let (windows, step_ms) = match member::<usize>(value, "version")? {
            1 => (member(&micro, "sliding_window_average_size")?, 20),
            2 => (member(&micro, "sliding_window_size")?, member(&micro, "feature_step_size")?),
            other => return Err(unsupported!("version: manifests of version 1 and 2 are read, not {other}")),
        };
        Ok(Self {
            wake_word: member(value, "wake_word")?,
            cutoff: member(&micro, "probability_cutoff")?,
            windows,
            step_ms,
        })
    }

    pub(super) fn into_settings(self) -> Result<PipelineSettings> {
        let mut common = json::parse(COMMON_SETTINGS)?;
        common["recipe"]["steps"][0]["window_step"] = self.step_ms.into();
        let settings = PipelineSettings::read(&common)?;
        let detection = Some(detection(self.cutoff, self.windows));
        Ok(PipelineSettings { manifest: false, labels: Some(vec![self.wake_word]), detection, ..settings })
    }
}

/// The mean of whole windows is held against the cutoff.
fn detection(cutoff: f32, windows: usize) -> Detection {
    Detection { threshold: cutoff, smoothing: windows, warm_up: windows.saturating_sub(1), ..Detection::default() }
}

pub(super) fn fill_in(settings: &mut PipelineSettings, model: &Model, notes: &mut Vec<String>) -> Result<()> {
    let beside = model.folder().map(|folder| (folder, format!("{}.json", folder.stem())));
    let Some((folder, name)) = beside.filter(|(folder, name)| folder.has(name)) else {
        if settings.detection.is_none() {
            let (cutoff, windows) = (0.97, 5);
            notes.push(format!(
                "no manifest lies beside the model, so a threshold of {cutoff} over {windows} windows is assumed; \
                 \"detection\" sets others"
            ));
            settings.detection = Some(detection(cutoff, windows));
        }
        return Ok(());
    };
    let text = folder.text(&name)?;
    let manifest = json::parse(&text).and_then(|value| Manifest::read(&value)).map_err(|error| error.within(&name))?;
    if let Some(recipe) = &settings.recipe {
        let step_ms = Plan::new(&recipe.lowered().stages)?.pace() * 1000.0 / f64::from(recipe.sample_rate());
        ensure!(
            step_ms == manifest.step_ms as f64,
            "{name} has a frame every {} ms, and \"recipe\" every {step_ms} ms; change that, or take {name} as the settings",
            manifest.step_ms
        );
    }
    settings.detection.get_or_insert_with(|| detection(manifest.cutoff, manifest.windows));
    settings.labels.get_or_insert(vec![manifest.wake_word]);
    Ok(())
}
