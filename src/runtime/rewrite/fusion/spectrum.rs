//! Walks down from an FFT, and turns what is done to each frame into stages.

use std::collections::BTreeSet;

use super::survey::{Survey, agreed, filled, noise, ramp};
use crate::{
    runtime::{
        graph::{DataType, Node, Role, Tensor, ValueId},
        ops::{
            binary::Binary,
            fourier::Fourier,
            matmul::MatMul,
            reduce::{Reduce, Reduction},
            shape::AsPairs,
            unary::Unary,
            vector::Clamp,
        },
    },
    signal::{Map, Matrix, Stage},
};

const MAX_STAGES: usize = 32;
const MAX_SECTION_NODES: usize = 16;
const MAX_DCT_INPUTS: usize = 512;

/// What some nodes compute, from their input and their output.
type Judge<'a, T> = &'a dyn Fn(&[f32], &[f32]) -> Option<T>;

/// What has been taken over so far. Its result is frames of `bins` values, one after another, in any shape.
pub(super) struct Chain {
    pub stages: Vec<Stage>,
    pub nodes: Vec<usize>,
    pub result: ValueId,
    bins: usize,
}

/// Nodes through which all of one value flows into another.
struct Section {
    nodes: Vec<usize>,
    result: ValueId,
}

pub(super) fn follow(survey: &Survey, spectrum: ValueId, bins: usize) -> Chain {
    let mut chain = Chain { stages: Vec::new(), nodes: Vec::new(), result: spectrum, bins };
    while let Some((section, stages)) = chain.next(survey).filter(|_| chain.stages.len() < MAX_STAGES) {
        for stage in &stages {
            match stage {
                Stage::Matrix(matrix) => chain.bins = matrix.outputs,
                Stage::Select(bins) => chain.bins = bins.len(),
                _ => {}
            }
        }
        chain.stages.extend(stages);
        chain.nodes.extend(section.nodes);
        chain.result = section.result;
    }
    chain
}

impl Chain {
    fn next(&self, survey: &Survey) -> Option<(Section, Vec<Stage>)> {
        let complex = survey.dtype(self.result)? == DataType::Complex64;
        if let Some(section) =
            self.sections(survey, &|_| true).into_iter().next().filter(|section| section.nodes.len() == 1)
        {
            let node = &survey.graph.nodes[section.nodes[0]];
            let stages = match node.op() {
                _ if survey.only_reshapes(node) => Some(Vec::new()),
                Some(Unary::Abs) => Some(vec![Stage::Abs]),
                _ if complex => None,
                Some(&unary) => of_unary(unary),
                None if node.op.role() == Role::Moves => self.selection(survey, &section),
                None => self.arithmetic(survey, node).or_else(|| self.filter_bank(survey, node)),
            };
            if let Some(stages) = stages {
                return Some((section, stages));
            }
        }
        if complex { self.magnitude(survey) } else { self.cosine_transform(survey) }
    }

    /// Ever longer sections from the result on, of nodes that are `allowed` and take no other data.
    fn sections(&self, survey: &Survey, allowed: &dyn Fn(&Node) -> bool) -> Vec<Section> {
        let (mut found, mut nodes, mut within) = (Vec::new(), Vec::new(), BTreeSet::from([self.result]));
        let pending = |within: &BTreeSet<ValueId>, last: Option<usize>| {
            let reads =
                within.iter().flat_map(|&id| survey.readers[id.index()].iter().map(move |&reader| (reader, id)));
            reads.filter(|&(reader, _)| Some(reader) > last).collect::<BTreeSet<_>>()
        };
        while let Some(&(index, _)) =
            pending(&within, nodes.last().copied()).first().filter(|_| nodes.len() < MAX_SECTION_NODES)
        {
            let node = &survey.graph.nodes[index];
            let fetched = within.iter().any(|id| survey.graph.outputs.contains(id));
            if fetched || !allowed(node) || !survey.data_inputs(node).all(|id| within.contains(&id)) {
                break;
            }
            let closes = pending(&within, Some(index)).is_empty();
            nodes.push(index);
            within.extend(&node.outputs);
            let used = |id: &&ValueId| !survey.readers[id.index()].is_empty() || survey.graph.outputs.contains(id);
            if let (true, [result]) = (closes, &node.outputs.iter().filter(used).collect::<Vec<_>>()[..]) {
                found.push(Section { nodes: nodes.clone(), result: **result });
            }
        }
        found
    }

    /// Runs a section in every probe, and asks `judge` about its input and its output.
    fn verdict<T: PartialEq>(
        &self,
        survey: &Survey,
        section: &Section,
        value: fn(usize) -> f32,
        judge: Judge<T>,
    ) -> Option<T> {
        (survey.dtype(section.result)? == DataType::F32).then_some(())?;
        agreed(survey.reaching(self.result).filter(|(probe, _)| probe.ty(section.result).is_some()).map(
            |(probe, ty)| {
                let input = filled(ty, value)?;
                let output = survey.run(probe, &section.nodes, (self.result, input.clone()), section.result, true)?;
                judge(bytemuck::cast_slice(input.bytes()), output.values()?)
            },
        ))
    }

    /// The magnitude or the power, however it is spelt from the real and imaginary parts.
    fn magnitude(&self, survey: &Survey) -> Option<(Section, Vec<Stage>)> {
        let allowed = |node: &Node| {
            use Unary::*;
            matches!(node.op(), Some(Real | Imag | Conj | Square | Sqrt | Abs))
                || (matches!(node.op(), Some(Binary::Add | Binary::Mul)) && survey.data_inputs(node).count() == 2)
                || matches!(node.op(), Some(Reduce { kind: Reduction::Sum | Reduction::Norm, .. }))
                || node.is::<AsPairs>()
                || node.op.role() == Role::Moves
                || survey.only_reshapes(node)
        };
        self.sections(survey, &allowed).into_iter().find_map(|section| {
            let same_size = survey
                .reaching(section.result)
                .all(|(probe, ty)| probe.ty(self.result).is_some_and(|z| z.len() == ty.len()));
            let squared = same_size.then_some(()).and_then(|()| {
                self.verdict(survey, &section, noise, &|pairs, output| {
                    let powers = || pairs.chunks_exact(2).map(|z| z[0] * z[0] + z[1] * z[1]).zip(output);
                    let is =
                        |function: fn(f32) -> f32| powers().all(|(power, got)| (function(power) - got).abs() < 1e-5);
                    if is(|power| power) { Some(true) } else { is(f32::sqrt).then_some(false) }
                })
            })?;
            let stages = [Stage::Abs].into_iter().chain(squared.then_some(Stage::Map(Map::Square))).collect();
            self.scales(survey, &section).then_some((section, stages))
        })
    }

    fn scales(&self, survey: &Survey, section: &Section) -> bool {
        survey.scales(&section.nodes, self.result, section.result)
    }

    /// The same bins from every frame.
    fn selection(&self, survey: &Survey, section: &Section) -> Option<Vec<Stage>> {
        let bins = self.verdict(survey, section, ramp, &|input, output| {
            let (frames, width) = (input.len() / self.bins, output.len() / (input.len() / self.bins));
            (width > 0 && width * frames == output.len()).then_some(())?;
            agreed(output.chunks_exact(width).enumerate().map(|(frame, positions)| {
                let bin = |&position: &f32| {
                    (position as usize).checked_sub(frame * self.bins + 1).filter(|&bin| bin < self.bins)
                };
                positions.iter().map(bin).collect::<Option<Vec<_>>>()
            }))
        })?;
        let all = bins.iter().copied().eq(0..self.bins);
        self.scales(survey, section).then(|| if all { Vec::new() } else { vec![Stage::Select(bins)] })
    }

    /// Arithmetic with one number, or with one for each bin.
    fn arithmetic(&self, survey: &Survey, node: &Node) -> Option<Vec<Stage>> {
        let (op, constant, side) = survey.with_constant(node)?;
        let values = constant.values::<f32>().filter(|values| values.iter().all(|value| value.is_finite()))?;
        let per_bin = constant.ty.last().ok() == Some(self.bins) && survey.columns(node.outputs[0]) == Some(self.bins);
        with_numbers(op, values, side).filter(|_| values.len() == 1 || (values.len() == self.bins && per_bin))
    }

    /// The first matrix, if it is one of filters. A layer of the network is better off with the dense kernel.
    fn filter_bank(&self, survey: &Survey, node: &Node) -> Option<Vec<Stage>> {
        let (matmul, weights) = (node.op::<MatMul>()?, survey.probes.constant(node.input(1))?);
        let (inputs, outputs, values) = (self.bins, survey.columns(node.outputs[0])?, weights.values::<f32>()?);
        let first = !self.stages.iter().any(|stage| matches!(stage, Stage::Matrix(_) | Stage::Map(Map::Ln)));
        let fits =
            survey.columns(node.input(0))? == inputs && weights.ty.rank() >= 2 && values.len() == inputs * outputs;
        let sparse = values.iter().filter(|&&weight| weight == 0.0).count() * 2 >= values.len();
        (first && fits && sparse && survey.data_inputs(node).eq([node.input(0)])).then_some(())?;
        let weight = |at: usize| values[if matmul.transposed { at % outputs * inputs + at / outputs } else { at }];
        let mut stages =
            vec![Stage::Matrix(Matrix { inputs, outputs, weights: (0..values.len()).map(weight).collect() })];
        if node.input(2) != ValueId::NONE {
            stages.extend(with_numbers(Binary::Add, survey.probes.constant(node.input(2))?.values()?, 1)?);
        }
        Some([stages, of_unary(Unary::Clamp(matmul.clamp))?].concat())
    }

    /// A DCT that is computed with a second FFT. It is linear, so its matrix is what it makes of the identity.
    fn cosine_transform(&self, survey: &Survey) -> Option<(Section, Vec<Stage>)> {
        let allowed = |node: &Node| {
            node.op.role() == Role::Moves
                || node.is::<Fourier>()
                || matches!(node.op(), Some(Unary::Real | Unary::Imag | Unary::Neg))
                || matches!(survey.with_constant(node), Some((Binary::Mul, ..)))
                || survey.only_reshapes(node)
        };
        let has_fft = |section: &Section| section.nodes.iter().any(|&index| survey.graph.nodes[index].is::<Fourier>());
        let sections = self.sections(survey, &allowed).into_iter().rev().filter(has_fft);
        sections.filter(|_| self.bins <= MAX_DCT_INPUTS).find_map(|section| {
            let matrix = self.matrix_of(survey, &section)?;
            self.verdict(survey, &section, noise, &|input, output| {
                let size = output.iter().fold(0.0f32, |size, value| size.max(value.abs()));
                let close = |(at, got): (usize, &f32)| {
                    let (frame, column) = (&input[at / matrix.outputs * self.bins..][..self.bins], at % matrix.outputs);
                    let terms = frame.iter().zip(matrix.weights[column..].iter().step_by(matrix.outputs));
                    (terms.map(|(value, weight)| value * weight).sum::<f32>() - got).abs() <= 1e-4 * size
                };
                (output.len() == input.len() / self.bins * matrix.outputs && output.iter().enumerate().all(close))
                    .then_some(())
            })?;
            self.scales(survey, &section).then_some((section, vec![Stage::Matrix(matrix)]))
        })
    }

    fn matrix_of(&self, survey: &Survey, section: &Section) -> Option<Matrix> {
        let ((probe, ty), inputs) = (survey.reaching(self.result).next()?, self.bins);
        let (frames, mut weights) = (ty.len() / inputs, Vec::new());
        let outputs = probe.ty(section.result).filter(|ty| ty.dtype == DataType::F32)?.len() / frames;
        for first in (0..inputs).step_by(frames) {
            let unit: Tensor = filled(ty, |at| f32::from(at % inputs == first + at / inputs))?;
            weights
                .extend(survey.run(probe, &section.nodes, (self.result, unit), section.result, true)?.values::<f32>()?);
        }
        weights.truncate(inputs * outputs);
        (outputs > 0).then_some(Matrix { inputs, outputs, weights })
    }
}

fn of_unary(unary: Unary) -> Option<Vec<Stage>> {
    let maps = match unary {
        Unary::Square => vec![Map::Square],
        Unary::Sqrt => vec![Map::Sqrt],
        Unary::Ln => vec![Map::Ln],
        Unary::Neg => vec![Map::Scale(-1.0)],
        Unary::Clamp(Clamp { min, max }) => (min > f32::MIN)
            .then_some(Map::AtLeast(min))
            .into_iter()
            .chain((max < f32::MAX).then_some(Map::AtMost(max)))
            .collect(),
        _ => return None,
    };
    Some(maps.into_iter().map(Stage::Map).collect())
}

/// `side` tells which operand the numbers are.
fn with_numbers(op: Binary, numbers: &[f32], side: usize) -> Option<Vec<Stage>> {
    let Some(number) = agreed(numbers.iter().copied().map(Some)) else {
        let pair = |&number: &f32| match (op, side) {
            (Binary::Add, _) => Some((-number, 1.0)),
            (Binary::Sub, 1) => Some((number, 1.0)),
            (Binary::Mul, _) => number.recip().is_normal().then_some((0.0, number.recip())),
            (Binary::Div, 1) => number.is_normal().then_some((0.0, number)),
            _ => None,
        };
        return Some(vec![Stage::Normalize(numbers.iter().map(pair).collect::<Option<_>>()?)]);
    };
    let map = match (op, side) {
        (Binary::Add, _) if number == 0.0 => return Some(Vec::new()),
        (Binary::Add, _) => Map::Offset(number),
        (Binary::Sub, 1) => Map::Offset(-number),
        (Binary::Mul, _) => Map::Scale(number),
        (Binary::Div, 1) if number.recip().is_normal() => Map::Scale(number.recip()),
        (Binary::Max, _) => Map::AtLeast(number),
        (Binary::Min, _) => Map::AtMost(number),
        (Binary::Pow, 1) if number > 0.0 && number.fract() != 0.0 => Map::Power(number),
        _ => return None,
    };
    Some(vec![Stage::Map(map)])
}
