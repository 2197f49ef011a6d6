//! Groups stages into steps, fusing all that follows an FFT within its frame.

use super::{chain::Chain, fork::Fork, whole::Whole};
use crate::{
    error::Result,
    signal::{
        dsp::{
            Conditioning, Map, Resize, Shape, Stage, Stft,
            clip::ClipOp,
            rows::RowOps,
            steps::{Preemphasis, ResampleStep, Rowwise, Step, StftStep, micro, music},
        },
        fft::Bins,
    },
};

/// Steps that stream, then stages that need all of their output.
#[derive(Debug)]
pub(super) struct Pass {
    pub chain: Chain,
    pub then: Vec<ClipOp>,
    pub last: Option<Whole>,
}

impl Pass {
    /// The rows that it gives, or `None` if it takes too few.
    pub fn count(&self, rows: i64) -> Option<i64> {
        let rows = self.chain.count(rows).filter(|&rows| rows > 0 || !self.then.iter().any(ClipOp::needs_a_row))?;
        self.last.as_ref().map_or(Some(rows), |whole| whole.count(rows))
    }
}

fn ends_a_chain(stage: &Stage) -> bool {
    matches!(stage, Stage::Clip(_)) || Whole::takes(stage)
}

/// Plans the stages up to the first that takes the whole clip at once, and moves `stages` and `shape` past them.
pub(super) fn take_chain(stages: &mut &[Stage], shape: &mut Shape) -> Result<Chain> {
    let mut chain = Chain::new(shape.width());
    while !stages.first().is_none_or(ends_a_chain) {
        let step = take_step(stages, shape)?;
        chain.append(step, shape.width())?;
    }
    // A chain has at least one step, if only to copy its input.
    if chain.is_empty() {
        chain.append(Box::new(Rowwise(RowOps::take(&mut &[][..], shape)?)), shape.width())?;
    }
    Ok(chain)
}

/// At least one pass, and the shape that the last one gives.
pub(super) fn passes(mut shape: Shape, mut stages: &[Stage]) -> Result<(Vec<Pass>, Shape)> {
    let mut passes = Vec::new();
    while passes.is_empty() || !stages.is_empty() {
        let chain = take_chain(&mut stages, &mut shape)?;
        let mut then: Vec<ClipOp> = Vec::new();
        while let [stage, rest @ ..] = stages {
            match (stage, then.last_mut()) {
                (Stage::Clip(clip), _) => then.push(ClipOp { stage: *clip, then: Vec::new() }),
                (Stage::Map(map), Some(last)) => last.then.push(*map),
                _ => break,
            }
            (shape, stages) = (shape.after(stage)?, rest);
        }
        let mut last = None;
        if let [stage, rest @ ..] = stages
            && Whole::takes(stage)
        {
            last = Some(Whole::new(stage, shape)?);
            (shape, stages) = (shape.after(stage)?, rest);
        }
        passes.push(Pass { chain, then, last });
    }
    Ok((passes, shape))
}

fn take_step(stages: &mut &[Stage], shape: &mut Shape) -> Result<Box<dyn Step>> {
    let Some((stage, rest)) = stages.split_first() else { return Ok(Box::new(Rowwise(RowOps::take(stages, shape)?))) };
    let after = shape.after(stage)?;
    let step: Box<dyn Step> = match stage {
        Stage::Stft(stft) | Stage::ConditionedStft(stft, _) => {
            (*stages, *shape) = (rest, after);
            let conditioning =
                if let Stage::ConditionedStft(_, conditioning) = stage { Some(*conditioning) } else { None };
            return take_stft(stft, conditioning, stages, shape);
        }
        Stage::PadOrTrim(rows) => Box::new(Resize::exactly(*rows)),
        Stage::Resize(resize) => Box::new(*resize),
        &Stage::Preemphasis { coefficient, initial } => Box::new(Preemphasis { coefficient, initial }),
        Stage::Deltas(deltas) => Box::new(deltas.clone()),
        Stage::Pcen(pcen) => Box::new(pcen.clone()),
        Stage::SlidingCmn(cmn) => Box::new(*cmn),
        Stage::Resample(resample) => Box::new(ResampleStep::new(resample.sinc()?)?),
        Stage::Interpolate(sinc) => Box::new(ResampleStep::new(*sinc)?),
        Stage::Reframe(reframe) => Box::new(*reframe),
        Stage::Branches(branches) => Box::new(Fork::new(branches, *shape)?),
        Stage::Micro(options) => micro::step(options)?,
        Stage::Music(music) => music::step(music)?,
        _ => return Ok(Box::new(Rowwise(RowOps::take(stages, shape)?))),
    };
    (*stages, *shape) = (rest, after);
    Ok(step)
}

fn take_stft(
    stft: &Stft,
    conditioning: Option<Conditioning>,
    stages: &mut &[Stage],
    shape: &mut Shape,
) -> Result<Box<dyn Step>> {
    let mut bins = Bins::Complex;
    while let [stage, rest @ ..] = *stages {
        bins = match (bins, stage) {
            (Bins::Complex, Stage::Abs) => Bins::Magnitude,
            (Bins::Magnitude, Stage::Map(Map::Square | Map::Power(2.0))) => Bins::Power,
            (Bins::Power, Stage::Map(Map::Sqrt | Map::Power(0.5))) => Bins::Magnitude,
            (Bins::Magnitude | Bins::Power, Stage::Abs | Stage::Map(Map::Abs | Map::Power(1.0))) => bins,
            _ => break,
        };
        (*shape, *stages) = (shape.after(stage)?, rest);
    }
    Ok(Box::new(StftStep::new(stft, conditioning, bins, RowOps::take(stages, shape)?)?))
}
