//! One model of a chain: its session, its state, and its output as floats.

use super::{
    feeder::{Feeder, has_nan},
    sizing::Supply,
    wiring::Wiring,
};
use crate::{
    error::Result,
    jobs::settings::ChainLink,
    limits,
    runtime::{DataType, Model, Quantization, Session, TensorInfo, TensorView},
};

/// Sliding starts with as many runs as a window has hops, so it is for windows of no more.
const MOST_HOPS_TO_SLIDE: usize = 128;

#[derive(Debug)]
pub(in crate::jobs) struct Runner {
    pub model: Model,
    pub session: Session,
    wiring: Wiring,
    pub(super) feeder: Feeder,
    /// The values that it takes from the end of a window; `None` for all.
    span: Option<usize>,
    /// The values of one hop, where the session takes only those: see [`Model::sliding`].
    newest: Option<Vec<f32>>,
    /// The output, dequantised. It is empty if that holds plain integers.
    pub values: Vec<f32>,
    /// What a trial run takes.
    trial_values: usize,
    /// Where the last run met a NaN.
    pub(super) trouble: Option<Trouble>,
    /// Whether that is in the state, where it would stay for good.
    pub(super) is_state_spoilt: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Trouble {
    Input,
    Output,
    State,
}

pub(in crate::jobs) fn holds_reals(output: &TensorInfo) -> bool {
    let is_quantised = matches!(output.data_type, DataType::I8 | DataType::U8 | DataType::I16);
    output.data_type.is_float() || (is_quantised && output.quantization.is_some())
}

impl Runner {
    /// Writes what it infers into `link`. `classes` helps to find the output.
    pub(super) fn new(model: &Model, supply: &Supply, classes: Option<usize>, link: &mut ChainLink) -> Result<Self> {
        let wiring = Wiring::infer(model, supply, classes, link)?;
        let mut feeder = Feeder::infer(model, wiring.audio, supply, link)?;
        let width = supply.row.width();
        let sliding = link.span().zip(link.hop).filter(|_| supply.stages.is_empty()).and_then(|(span, hop)| {
            let pays = (2..=MOST_HOPS_TO_SLIDE).contains(&(span / hop));
            let (shape, axis) = feeder.rows_in_input(span).filter(|_| pays)?;
            Some((model.sliding(shape, axis, hop)?, vec![0.0; hop * width]))
        });
        let (model, newest) = sliding.map_or((model.clone(), None), |(model, newest)| (model, Some(newest)));
        let mut session = model.session();
        wiring.start(&model, &mut session)?;
        let span = link.span().map(|rows| rows.saturating_mul(width));
        let trial_values = supply.trial_rows(link, feeder.sample_rate).saturating_mul(width);
        Ok(Self {
            model,
            session,
            wiring,
            feeder,
            span,
            newest,
            values: Vec::new(),
            trial_values,
            trouble: None,
            is_state_spoilt: false,
        })
    }

    pub fn output(&self) -> &TensorInfo {
        &self.model.outputs()[self.wiring.scored]
    }

    pub fn tensor(&self) -> Result<TensorView<'_>> {
        self.session.output_at(self.wiring.scored)
    }

    /// The shape of the output for a window of silence.
    pub fn trial(&mut self) -> Result<Vec<usize>> {
        let mut silence = Vec::new();
        limits::resize(&mut silence, self.trial_values)?;
        self.run(&silence, 0, false)?;
        Ok(self.tensor()?.shape().to_vec())
    }

    /// `follows` says that the window starts one hop after the last one. Its last values are `padding`.
    pub(super) fn run(&mut self, window: &[f32], padding: usize, follows: bool) -> Result<()> {
        let window = &window[self.span.map_or(0, |span| window.len() - span)..];
        if !follows || self.is_state_spoilt {
            self.wiring.start(&self.model, &mut self.session)?;
        } else if !self.wiring.state.is_empty() {
            self.session.feed_back(&self.wiring.state)?;
        }
        if let Some(newest) = &mut self.newest {
            let unseen = if follows { newest.len() } else { window.len() };
            for piece in window[window.len() - unseen..].rchunks(newest.len()).rev() {
                // What precedes the first piece lies before the window, and reaches no output.
                let start = newest.len() - piece.len();
                newest[start..].copy_from_slice(piece);
                self.feeder.feed(newest, false, &mut self.session)?;
                self.session.run()?;
            }
        } else {
            self.feeder.feed(window, follows, &mut self.session)?;
            let length = self.feeder.length_of(window.len().saturating_sub(padding));
            self.wiring.tell_length(length, &self.model, &mut self.session)?;
            self.session.run()?;
        }
        self.dequantize()?;
        self.look_for_nan(window);
        Ok(())
    }

    fn look_for_nan(&mut self, window: &[f32]) {
        let in_input = window.iter().fold(self.feeder.fed_nan(), |found, value| found | !value.is_finite());
        let in_output = has_nan(&self.values);
        // Variables show only through the output.
        let in_state = self.wiring.state_has_nan(&self.session) || (in_output && self.model.has_variables());
        let has_state = !self.wiring.state.is_empty() || self.model.has_variables();
        self.is_state_spoilt = has_state && (in_state || in_input);
        let places = [(in_input, Trouble::Input), (in_output, Trouble::Output), (in_state, Trouble::State)];
        self.trouble = places.into_iter().find_map(|(is_there, trouble)| is_there.then_some(trouble));
        if in_input {
            // A model can make a plausible number of a NaN.
            self.values.fill(f32::NAN);
        }
    }

    fn dequantize(&mut self) -> Result<()> {
        let (output, info) = (self.session.output_at(self.wiring.scored)?, &self.model.outputs()[self.wiring.scored]);
        if !holds_reals(info) {
            return Ok(());
        }
        let Quantization { scale, zero_point } =
            info.quantization.unwrap_or(Quantization { scale: 1.0, zero_point: 0 });
        limits::resize(&mut self.values, output.as_bytes().len() / output.data_type().size())?;
        macro_rules! convert {
            ($type:ty, $value:expr) => {
                self.values.iter_mut().zip(output.values::<$type>()?).for_each(|(slot, stored)| *slot = $value(*stored))
            };
        }
        let real = |stored: f32| (stored - zero_point as f32) * scale;
        match output.data_type() {
            DataType::I8 => convert!(i8, |stored| real(f32::from(stored))),
            DataType::U8 => convert!(u8, |stored| real(f32::from(stored))),
            DataType::I16 => convert!(i16, |stored| real(f32::from(stored))),
            DataType::F64 => convert!(f64, |stored| stored as f32),
            _ => convert!(f32, |stored| stored),
        }
        Ok(())
    }
}

/// The length of an output's rows: that of its last axis, not counting axes of 1 at the end.
pub(in crate::jobs) fn row_width(shape: &[usize]) -> usize {
    shape.iter().copied().rfind(|size| *size != 1).unwrap_or(1)
}
