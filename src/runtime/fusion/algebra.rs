//! Works a program out on terms, to find what each of its tables holds.

use std::f64::consts::TAU;

use super::{
    basis::{Basis, looks_like_basis},
    program::{Action, Operand, ROW, Source, Step, Weights},
    stages::{Levels, Native, Spectrum},
    term::Term,
};
use crate::{
    runtime::{graph::elements, ops::binary::Binary},
    signal::{Map, Matrix, Stage},
};

/// The most features that a second FFT, as in a DCT, may take. It becomes a matrix.
const MOST_MIXED: usize = 512;

/// The most columns that all tables together may have. A window of the longest frame takes an eighth of it.
const MOST_TERMS: usize = 1 << 22;

/// Consecutive samples, each times a weight, with zeros around them.
pub(super) struct Frame {
    pub zeros_before: usize,
    pub offset: i64,
    pub weights: Vec<f64>,
}

impl Frame {
    fn of(terms: &[Term]) -> Option<Self> {
        let zeros_before = terms.iter().position(|term| *term != Term::ZERO)?;
        let end = terms.iter().rposition(|term| *term != Term::ZERO)? + 1;
        let Term::Sample { offset: first, .. } = terms[zeros_before] else { return None };
        let weight = |(term, next): (&Term, i64)| match *term {
            Term::Sample { offset, weight } if offset == next && (weight as f32).is_finite() => Some(weight),
            _ => None,
        };
        let weights = terms[zeros_before..end].iter().zip(first..).map(weight).collect::<Option<_>>()?;
        Some(Self { zeros_before, offset: first, weights })
    }

    fn spectrum(&self, window: impl Iterator<Item = f64>, fft_length: usize) -> Spectrum {
        let window = self.weights.iter().zip(window).map(|(own, other)| (own * other) as f32).collect();
        Spectrum { offset: self.offset, window, fft_length }
    }
}

pub(super) struct Algebra {
    /// `None` for one that is no part of a front end.
    tables: Vec<Option<Vec<Term>>>,
    levels: Levels,
}

impl Algebra {
    pub(super) fn new(steps: &[Step]) -> Self {
        let mut tables = vec![None; steps.len() + 1];
        tables[0] = Some(vec![Term::Sample { offset: 0, weight: 1.0 }]);
        let (mut algebra, mut terms) = (Self { tables, levels: Levels::default() }, 0);
        for (index, step) in steps.iter().enumerate() {
            if algebra.tables[index + 1].is_none() && terms <= MOST_TERMS {
                algebra.tables[index + 1] = algebra.table(step, steps);
            }
            terms += algebra.tables[index + 1].as_ref().map_or(0, Vec::len);
        }
        algebra
    }

    /// Whether a table is samples, a spectrum or features.
    pub(super) fn knows(&self, source: &Source) -> bool {
        matches!(source, Source::Table(table) if self.tables[*table].is_some())
    }

    /// The front end that gives these columns.
    pub(super) fn native(&mut self, columns: &Operand) -> Option<Native> {
        self.levels.native(&self.read(columns)?)
    }

    /// The frame that a Fourier transform or a product reads, up to `most` samples of it.
    pub(super) fn frame(&self, operand: &Operand, most: usize) -> Option<Frame> {
        let terms = self.one_lane(operand)?;
        Frame::of(&terms[..terms.len().min(most)])
    }

    fn read(&self, operand: &Operand) -> Option<Vec<Term>> {
        let addresses = || operand.layout.addresses().into_iter();
        let table = match &operand.source {
            Source::Table(table) => self.tables[*table].as_ref()?,
            Source::Constant(tensor) => {
                let floats = elements::<f32>(tensor.bytes());
                return addresses().map(|place| Some(Term::Number((*floats.get(place as usize)?).into()))).collect();
            }
        };
        let term = |address: i64| match (table.get(address.rem_euclid(ROW) as usize)?, address.div_euclid(ROW)) {
            (&Term::Sample { offset, weight }, rows) => Some(Term::Sample { offset: offset + rows, weight }),
            (term @ Term::Number(_), _) | (term, 0) => Some(term.clone()),
            // It is of another frame.
            _ => None,
        };
        addresses().map(term).collect()
    }

    fn one_lane(&self, operand: &Operand) -> Option<Vec<Term>> {
        self.read(operand).filter(|terms| terms.len() == operand.along)
    }

    fn table(&mut self, step: &Step, steps: &[Step]) -> Option<Vec<Term>> {
        let operands: Vec<_> = step.operands.iter().map(|operand| self.read(operand)).collect::<Option<_>>()?;
        let (terms, along) = (&operands[0], step.operands[0].along);
        let lanes = || terms.chunks_exact(along);
        match &step.action {
            Action::Binary(op) => self.binary(*op, terms, &operands[1]),
            Action::SquareRoot => self.mapped(terms, Map::Sqrt),
            Action::Logarithm => self.mapped(terms, Map::Ln),
            Action::Absolute => self.mapped(terms, Map::Abs),
            Action::ComplexProduct => {
                let product = |(z, w): (&[Term], &[Term])| {
                    let real = z[0].times(&w[0])?.minus(&z[1].times(&w[1])?)?;
                    Some([real, z[0].times(&w[1])?.plus(&z[1].times(&w[0])?)?])
                };
                Some(lanes().zip(operands[1].chunks_exact(2)).map(product).collect::<Option<Vec<_>>>()?.concat())
            }
            Action::Conjugate => {
                terms.iter().zip([1.0, -1.0].repeat(terms.len())).map(|(it, by)| it.scaled(by)).collect()
            }
            Action::Sum => lanes().map(|lane| lane.iter().try_fold(Term::ZERO, |sum, term| sum.plus(term))).collect(),
            Action::Join => {
                let parts = || operands.iter().zip(&step.operands);
                let joined = |lane| parts().flat_map(move |(terms, it)| &terms[lane * it.along..][..it.along]);
                Some((0..lanes().len()).flat_map(joined).cloned().collect())
            }
            &Action::PadWithZeros(before, after) => {
                let term = |lane: &[Term], at: i64| usize::try_from(at).ok().and_then(|at| lane.get(at).cloned());
                let padded = |lane| (-before..along as i64 + after).map(move |at| term(lane, at).unwrap_or(Term::ZERO));
                Some(lanes().flat_map(padded).collect())
            }
            Action::Pick(picks) => Some(lanes().flat_map(|lane| picks.iter().map(|&at| lane[at].clone())).collect()),
            _ if lanes().len() != 1 => None,
            &Action::Fourier(length) => {
                let terms = &terms[..along.min(length)];
                Frame::of(terms).map(|frame| self.spectrum(&frame, length)).or_else(|| self.second_fft(terms, length))
            }
            Action::Product(weights) => match Frame::of(terms) {
                Some(frame) => self.filtered(&frame, step, steps),
                None => self.filter_bank(terms, weights),
            },
        }
    }

    fn mapped(&mut self, terms: &[Term], map: Map) -> Option<Vec<Term>> {
        let level = self.levels.giving(terms)?;
        let level = self.levels.then(level, Stage::Map(map))?;
        Some(self.levels.features(level))
    }

    fn binary(&mut self, op: Binary, left: &[Term], right: &[Term]) -> Option<Vec<Term>> {
        let of_terms = |(a, b): (&Term, &Term)| match (op, b.number()) {
            (Binary::Add, _) => a.plus(b),
            (Binary::Sub, _) => a.minus(b),
            (Binary::Mul, _) => a.times(b),
            (Binary::Div, Some(divisor)) => a.scaled(divisor.recip()),
            (Binary::Pow, Some(2.0)) => a.times(a),
            _ => None,
        };
        if let Some(terms) = left.iter().zip(right).map(of_terms).collect() {
            return Some(terms);
        }
        if op == Binary::Mul && left == right {
            return self.mapped(left, Map::Square);
        }
        let numbers = |terms: &[Term]| terms.iter().map(Term::number).collect::<Option<Vec<_>>>();
        let (data, numbers, side) =
            numbers(right).map(|it| (left, it, 1)).or_else(|| Some((right, numbers(left)?, 0)))?;
        let level = self.levels.giving(data)?;
        let level = self.levels.with_numbers(level, op, &numbers, side)?;
        Some(self.levels.features(level))
    }

    fn spectrum(&mut self, frame: &Frame, length: usize) -> Vec<Term> {
        let level = self.levels.start(frame.spectrum(std::iter::repeat(1.0), length));
        let both_parts = |bin: usize| {
            // Zeros before the samples turn each bin's phase.
            let (sin, cos) = turn(bin, frame.zeros_before, length).sin_cos();
            [[cos, sin], [-sin, cos]].map(|parts| self.levels.wave(level, bin, parts))
        };
        (0..=length / 2).flat_map(both_parts).collect()
    }

    /// An FFT of features is linear in them.
    fn second_fft(&mut self, terms: &[Term], length: usize) -> Option<Vec<Term>> {
        let features: Vec<_> = terms.iter().enumerate().filter(|(_, term)| **term != Term::ZERO).collect();
        let (places, features): (Vec<_>, Vec<_>) = features.into_iter().map(|(at, term)| (at, term.clone())).unzip();
        (features.len() <= MOST_MIXED && length <= 4 * MOST_MIXED).then_some(())?;
        let level = self.levels.giving(&features)?;
        let mix = |bin: usize, wave: fn(f64) -> f64| Term::Mix {
            level,
            weights: places.iter().map(|place| wave(-turn(bin, *place, length))).collect(),
        };
        Some((0..=length / 2).flat_map(|bin| [mix(bin, f64::cos), mix(bin, f64::sin)]).collect())
    }

    /// Cosines and sines often come as two products with the same frames. All those share one window and one FFT, so
    /// this fills in their tables too.
    fn filtered(&mut self, frame: &Frame, step: &Step, steps: &[Step]) -> Option<Vec<Term>> {
        fn filters<'a>(other: &'a Step, like: &Step) -> Option<&'a Weights> {
            let Action::Product(weights) = &other.action else { return None };
            (other.operands == like.operands && looks_like_basis(weights)).then_some(weights)
        }
        filters(step, step)?;
        let siblings = steps.iter().enumerate().filter_map(|(index, other)| Some((index, filters(other, step)?)));
        let siblings: Vec<_> = siblings.take(4).collect();
        let own = siblings.iter().map(|(index, _)| *index).find(|&index| std::ptr::eq(&steps[index], step))?;

        let taps = frame.zeros_before..frame.zeros_before + frame.weights.len();
        let Basis { window, fft_length, waves } = Basis::of(siblings.iter().map(|(_, weights)| *weights), taps)?;
        let level = self.levels.start(frame.spectrum(window.into_iter(), fft_length));
        let mut terms = waves.into_iter().map(|(bin, parts)| self.levels.wave(level, bin, parts));
        for (index, weights) in siblings {
            self.tables[index + 1] = Some(terms.by_ref().take(weights.outputs).collect());
        }
        self.tables[own + 1].take()
    }

    /// The first matrix, if it is one of filters. A layer of the network is better off with the dense kernel.
    fn filter_bank(&mut self, terms: &[Term], weights: &Weights) -> Option<Vec<Term>> {
        let (&Weights { inputs, outputs, .. }, values) = (weights, weights.values.values::<f32>()?);
        let is_sparse = values.iter().filter(|&&weight| weight == 0.0).count() * 2 >= values.len();
        let level = self.levels.giving(terms).filter(|&level| is_sparse && self.levels.is_spectrum(level))?;
        let mut matrix = Matrix { inputs, outputs, weights: vec![0.0; values.len()] };
        for output in 0..outputs {
            let column = matrix.weights[output..].iter_mut().step_by(outputs);
            column.zip(weights.filter(output, 0)).for_each(|(slot, weight)| *slot = weight);
        }
        let level = self.levels.then(level, Stage::Matrix(matrix))?;
        Some(self.levels.features(level))
    }
}

/// The angle of a bin's wave at a sample.
fn turn(bin: usize, sample: usize, length: usize) -> f64 {
    TAU * (bin as u64 * sample as u64 % length as u64) as f64 / length as f64
}
