//! The stages of the native front end that a region has been found to compute.

use super::term::{TOLERANCE, Term};
use crate::{
    runtime::ops::binary::Binary,
    signal::{Framing, Map, Matrix, Stage, Stft},
};

/// More than any front end has. The rest of a longer chain stays in the graph.
const MOST_STAGES: usize = 32;

/// The STFT that a level begins with.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Spectrum {
    /// From a row's position to the first sample of its frame.
    pub offset: i64,
    pub window: Vec<f32>,
    pub fft_length: usize,
}

/// What a table's columns are, in terms of the native front end.
#[derive(Clone, Debug)]
pub(super) struct Native {
    pub spectrum: Spectrum,
    /// What follows the STFT.
    pub stages: Vec<Stage>,
    /// Where the columns are not the stages' own output: for each, a bin and the weights of its two parts.
    pub waves: Option<Vec<(usize, [f32; 2])>>,
}

impl Native {
    pub(super) fn all_stages(&self, hop: usize) -> Vec<Stage> {
        let Spectrum { window, fft_length, .. } = self.spectrum.clone();
        let stft = Stft { framing: Framing::unpadded(window.len(), hop), window, fft_length };
        [&[Stage::Stft(stft)], &self.stages[..]].concat()
    }
}

enum Level {
    Spectrum(Spectrum),
    After { level: usize, stage: Stage, width: usize },
}

/// A level is an STFT, or a level and one more stage.
#[derive(Default)]
pub(super) struct Levels(Vec<Level>);

impl Levels {
    pub(super) fn start(&mut self, spectrum: Spectrum) -> usize {
        let same = |level: &Level| matches!(level, Level::Spectrum(known) if *known == spectrum);
        self.0.iter().position(same).unwrap_or_else(|| {
            self.0.push(Level::Spectrum(spectrum));
            self.0.len() - 1
        })
    }

    pub(super) fn width(&self, level: usize) -> usize {
        match &self.0[level] {
            Level::Spectrum(spectrum) => spectrum.fft_length / 2 + 1,
            Level::After { width, .. } => *width,
        }
    }

    /// A level's STFT, and its other stages from the last to the first.
    fn history(&self, mut level: usize) -> (&Spectrum, Vec<&Stage>) {
        let mut stages = Vec::new();
        loop {
            match &self.0[level] {
                Level::Spectrum(spectrum) => return (spectrum, stages),
                Level::After { level: earlier, stage, .. } => {
                    stages.push(stage);
                    level = *earlier;
                }
            }
        }
    }

    pub(super) fn then(&mut self, level: usize, stage: Stage) -> Option<usize> {
        let (history, own) = (self.history(level).1, self.width(level));
        let width = match (&stage, &history[..], &self.0[level]) {
            _ if history.len() >= MOST_STAGES => return None,
            // The root of the power is the magnitude that it was made from.
            (Stage::Map(Map::Sqrt), [Stage::Map(Map::Square), Stage::Abs], Level::After { level, .. }) => {
                return Some(*level);
            }
            (Stage::Select(bins), ..) if bins.iter().copied().eq(0..own) => return Some(level),
            (Stage::Select(bins), ..) => bins.len(),
            (Stage::Matrix(matrix), ..) => matrix.outputs,
            _ => own,
        };
        self.0.push(Level::After { level, stage, width });
        Some(self.0.len() - 1)
    }

    /// Whether a matrix would be the first thing that mixes the bins.
    pub(super) fn is_spectrum(&self, level: usize) -> bool {
        !self.history(level).1.iter().any(|stage| matches!(stage, Stage::Matrix(_) | Stage::Map(Map::Ln)))
    }

    pub(super) fn features(&self, level: usize) -> Vec<Term> {
        (0..self.width(level)).map(|index| Term::Feature { level, index }).collect()
    }

    /// A wave has no weight for the imaginary part of a bin that is always real.
    pub(super) fn wave(&self, level: usize, bin: usize, [real, imaginary]: [f64; 2]) -> Term {
        let parts = [real, if self.is_real(level, bin) { 0.0 } else { imaginary }];
        if parts == [0.0; 2] { Term::ZERO } else { Term::Wave { level, bin, parts } }
    }

    fn is_real(&self, level: usize, bin: usize) -> bool {
        bin == 0 || 2 * bin == self.history(level).0.fft_length
    }

    /// The level that gives just these terms.
    pub(super) fn giving(&mut self, terms: &[Term]) -> Option<usize> {
        match *terms.first()? {
            Term::Feature { level, .. } => {
                let index = |term: &Term| match *term {
                    Term::Feature { level: own, index } if own == level => Some(index),
                    _ => None,
                };
                self.then(level, Stage::Select(terms.iter().map(index).collect::<Option<_>>()?))
            }
            Term::Energy { level, .. } => self.giving_powers(level, terms),
            Term::Mix { level, .. } => {
                let (inputs, outputs) = (self.width(level), terms.len());
                let mut matrix = Matrix { inputs, outputs, weights: vec![0.0; inputs.checked_mul(outputs)?] };
                for (output, term) in terms.iter().enumerate() {
                    let Term::Mix { level: own, weights } = term else { return None };
                    (*own == level).then_some(())?;
                    let column = matrix.weights[output..].iter_mut().step_by(outputs);
                    column.zip(&**weights).for_each(|(slot, &weight)| *slot = weight as f32);
                }
                self.then(level, Stage::Matrix(matrix))
            }
            _ => None,
        }
    }

    fn giving_powers(&mut self, level: usize, terms: &[Term]) -> Option<usize> {
        let close = |a: f64, b: f64, size: f64| (a - b).abs() <= 2.0 * TOLERANCE * size;
        let bin_and_gain = |term: &Term| {
            let &Term::Energy { level: own, bin, parts: [real, mixed, imaginary] } = term else { return None };
            let is_power = self.is_real(own, bin) || (close(real, imaginary, real) && close(mixed, 0.0, real));
            (own == level && is_power).then_some((bin, real))
        };
        let (bins, mut gains): (Vec<_>, Vec<_>) = terms.iter().map(bin_and_gain).collect::<Option<_>>()?;
        let usual = if close(gains[0], 1.0, 1.0) { 1.0 } else { gains[0] };
        gains.iter_mut().filter(|gain| close(**gain, usual, usual.abs())).for_each(|gain| *gain = usual);

        let magnitude = self.then(level, Stage::Abs)?;
        let power = self.then(magnitude, Stage::Map(Map::Square))?;
        let chosen = self.then(power, Stage::Select(bins))?;
        self.with_numbers(chosen, Binary::Mul, &gains, 1)
    }

    /// Arithmetic with a number for each value. `side` tells which operand the numbers are.
    pub(super) fn with_numbers(&mut self, level: usize, op: Binary, numbers: &[f64], side: usize) -> Option<usize> {
        use Binary::*;
        let numbers: Vec<_> = numbers.iter().map(|&number| number as f32).collect();
        numbers.iter().all(|number| number.is_finite()).then_some(())?;
        let number = *numbers.first()?;
        if numbers.iter().any(|&other| other != number) {
            let mean_and_deviation = |&number: &f32| match (op, side) {
                (Add, _) => Some((-number, 1.0)),
                (Sub, 1) => Some((number, 1.0)),
                (Mul, _) => number.recip().is_normal().then_some((0.0, number.recip())),
                (Div, 1) => number.is_normal().then_some((0.0, number)),
                _ => None,
            };
            return self.then(level, Stage::Normalize(numbers.iter().map(mean_and_deviation).collect::<Option<_>>()?));
        }
        let map = match (op, side, number) {
            (Add, _, 0.0) | (Mul, _, 1.0) | (Pow, 1, 1.0) => return Some(level),
            (Add, ..) => Map::Offset(number),
            (Sub, 1, _) => Map::Offset(-number),
            (Mul, ..) => Map::Scale(number),
            (Div, 1, _) if number.recip().is_normal() => Map::Scale(number.recip()),
            (Max, ..) => Map::AtLeast(number),
            (Min, ..) => Map::AtMost(number),
            (Pow, 1, 2.0) => Map::Square,
            (Pow, 1, _) if number > 0.0 && number.fract() != 0.0 => Map::Power(number),
            _ => return None,
        };
        self.then(level, Stage::Map(map))
    }

    pub(super) fn native(&mut self, terms: &[Term]) -> Option<Native> {
        let wave_level = |term: &Term| if let Term::Wave { level, .. } = *term { Some(level) } else { None };
        let Some(level) = terms.iter().find_map(wave_level) else {
            let level = self.giving(terms)?;
            let (spectrum, stages) = self.history(level);
            let stages = stages.into_iter().rev().cloned().collect();
            return Some(Native { spectrum: spectrum.clone(), stages, waves: None });
        };
        let wave = |term: &Term| match *term {
            Term::Wave { level: own, bin, parts } if own == level => Some((bin, parts.map(|part| part as f32))),
            Term::Number(0.0) => Some((0, [0.0; 2])),
            _ => None,
        };
        let waves = terms.iter().map(wave).collect::<Option<_>>()?;
        let whole = (0..self.width(level)).flat_map(|bin| [[1.0, 0.0], [0.0, 1.0]].map(|it| self.wave(level, bin, it)));
        let is_whole = whole.eq(terms.iter().cloned());
        Some(Native {
            spectrum: self.history(level).0.clone(),
            stages: Vec::new(),
            waves: (!is_whole).then_some(waves),
        })
    }
}
