//! From settings and a model to the links of a chain.

use super::{
    front::Front,
    link::{Clock, Link, Models},
    notes,
    runner::{Runner, holds_reals, row_width},
    sizing::{Pace, Supply},
    spectral::{Spectral, transform_of},
    stream::Stream,
    windows::Windows,
};
use crate::{
    error::{Result, ensure, invalid},
    jobs::settings::{ChainLink, LastWindow, PipelineSettings},
    limits,
    runtime::{Model, volume},
    signal::{Recipe, Shape, Stage},
};

pub(super) struct Builder<'a> {
    /// What the next link will get.
    supply: Supply<'static>,
    last_window: LastWindow,
    links: Vec<Link>,
    notes: &'a mut Vec<String>,
}

/// Writes what it infers into `settings`, and what it assumes into `notes`.
pub(super) fn links(
    model: &Model,
    settings: &mut PipelineSettings,
    source_rate: u32,
    pace: Pace,
    notes: &mut Vec<String>,
) -> Result<Vec<Link>> {
    settings.check_model_count()?;
    let earlier = settings.before.iter().map(|link| load_beside(model, link).map_err(|error| error.within("before")));
    let earlier = earlier.collect::<Result<Vec<_>>>()?;
    let recipe = settings.before.first().map_or(&settings.recipe, |link| &link.recipe).as_ref();
    settings.sample_rate = known_rate(earlier.first().unwrap_or(model), recipe, settings.sample_rate)?;
    let sample_rate = settings.sample_rate;
    let supply = Supply { row: Shape::SAMPLES, stages: &[], sample_rate, source_rate, pace, usual_window: None };
    let mut builder = Builder { supply, last_window: settings.last_window, links: Vec::new(), notes };
    for (model, link) in earlier.iter().zip(&mut settings.before) {
        builder.add_earlier(model, link).map_err(|error| error.within(format_args!("before: {}", link.model)))?;
    }

    let labels = settings.labels.as_deref().or(model.labels()).filter(|_| settings.heads.is_empty());
    let (classes, mut link) = (settings.classes.or(labels.map(<[_]>::len)), settings.last_link());
    builder.add(model, &mut link, classes, &settings.heads, false)?;
    settings.set_last_link(link);
    Ok(builder.links)
}

fn load_beside(model: &Model, link: &ChainLink) -> Result<Model> {
    let no_folder = || invalid!("{} lies beside the last model, so load that from its file", link.model);
    link.load_from(model.folder().ok_or_else(no_folder)?, model.tuning())
}

fn known_rate(model: &Model, recipe: Option<&Recipe>, given: Option<u32>) -> Result<Option<u32>> {
    let of_recipe = recipe.map(Recipe::sample_rate);
    if let Some((given, of_recipe)) = given.zip(of_recipe) {
        ensure!(given == of_recipe, "sample_rate is {given}, but the recipe's is {of_recipe}");
    }
    let rate = given.or(of_recipe).or(model.sample_rate());
    ensure!(rate != Some(0), "sample_rate must be at least 1");
    limits::check("sample_rate", rate.unwrap_or(0) as usize, limits::SAMPLE_RATE).map(|()| rate)
}

/// The stages that run over the whole recording, and those that run on each window.
fn split_recipe(link: &ChainLink) -> Result<(&[Stage], &[Stage])> {
    let stages = link.recipe.as_ref().map_or(&[][..], |recipe| &recipe.lowered().stages);
    if link.spectral().is_some() {
        return transform_of(link).map(|_| stages.split_at(1));
    }
    ensure!(!link.continuous || link.recipe.is_some(), "continuous goes with a recipe");
    let streams = !link.continuous || !stages.iter().any(Stage::needs_whole_clip);
    ensure!(streams, "continuous: a step of the recipe needs the whole clip, so it can run only on each window");
    Ok(stages.split_at(if link.continuous { stages.len() } else { 0 }))
}

impl Builder<'_> {
    fn add_earlier(&mut self, model: &Model, link: &mut ChainLink) -> Result<()> {
        let first_note = self.notes.len();
        let added = self.add(model, link, None, &[], true)?;
        let runner = &mut added.runners[0];
        ensure!(holds_reals(runner.output()), "the output {} holds no features; set \"output\"", runner.output());
        let shape = runner.trial()?;
        let (width, rows) = match &added.spectral {
            Some(_) => (transform_of(link)?.framing.length, link.window.unwrap_or(0)),
            None => (row_width(&shape), volume(&shape) / row_width(&shape).max(1)),
        };
        ensure!(width > 0 && volume(&shape) > 0, "the output `{}` is empty for a window", runner.output().name);
        added.width_out = width;
        let sample_rate = Some(runner.feeder.sample_rate);
        self.notes[first_note..].iter_mut().for_each(|note| *note = format!("{}: {note}", link.model));
        let (pace, usual_window) = (Pace::OfRuns(rows.max(1)), link.window.map(|_| rows));
        self.supply = Supply { row: Shape::real(width), sample_rate, pace, usual_window, ..self.supply };
        Ok(())
    }

    fn add(
        &mut self,
        model: &Model,
        link: &mut ChainLink,
        classes: Option<usize>,
        heads: &[String],
        is_earlier: bool,
    ) -> Result<&mut Models> {
        ensure!(self.links.is_empty() || link.recipe.is_none(), "recipe: only the first model of a chain takes one");
        let given = link.clone();
        let (continuous, stages) = split_recipe(&given)?;
        let front = (!continuous.is_empty()).then(|| Stream::new(continuous).map(Front::new)).transpose()?;
        let row = front.as_ref().map_or(self.supply.row, |front| front.stream.row);
        let pace = if link.spectral().is_some() { Pace::Adjoining } else { self.supply.pace };
        let supply = Supply { row, stages, pace, ..self.supply };
        let mut runners = vec![Runner::new(model, &supply, classes, link)?];
        let follows_model = !self.links.is_empty();
        if !follows_model {
            let (rate, is_known) = (runners[0].feeder.sample_rate, supply.sample_rate.is_some());
            self.notes.extend(notes::about_rate(model, link, rate, is_known));
        }
        self.notes.extend(notes::about_tensors(model, &given, link));
        self.notes.extend(notes::about_windows(&given, link).filter(|_| !follows_model));
        let whole = link.window.is_none();
        ensure!(
            !whole || self.last_window == LastWindow::Pad,
            "with no window, dropping the last would drop everything"
        );

        let mut span = link.span();
        for name in heads {
            let ChainLink { recipe, continuous, scale, offset, hop, context, .. } = link.clone();
            let mut head = ChainLink { recipe, continuous, scale, offset, hop, context, ..ChainLink::new(name) };
            let supply = Supply { usual_window: link.window, ..supply };
            let model = load_beside(model, &head).map_err(|error| error.within("heads"))?;
            let runner = Runner::new(&model, &supply, None, &mut head);
            runners.push(runner.map_err(|error| error.within(format_args!("heads: {name}")))?);
            let assumed = notes::about_tensors(&model, &ChainLink::default(), &head);
            self.notes.extend(assumed.iter().map(|note| format!("{name}: {note}")));
            ensure!(head.window.is_none() == whole, "heads: {name} takes a fixed length, so set a \"window\"");
            span = span.max(head.span());
        }

        let spectral = link.spectral().map(|gives| Spectral::new(gives, link, is_earlier)).transpose()?;
        if let Some(spectral) = &spectral {
            let frames = supply.trial_rows(link, 0);
            spectral.frames_in(&runners[0].trial()?, frames)?;
        }
        let windows = Windows::new(link, span, row.width(), self.last_window)?;
        let steps = span.map(|span| span - link.context).zip(link.hop);
        let models = Models { runners, spectral, steps, width_out: 0, clock: Clock::default(), follows_model };
        Ok(&mut self.links.push_mut(Link { front, windows, models }).models)
    }
}
