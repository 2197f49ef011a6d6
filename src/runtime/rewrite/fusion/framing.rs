//! Walks up from an FFT to the signal, and finds the frames and the window by running that part on a ramp.

use std::collections::BTreeSet;

use super::survey::{Survey, agreed, filled, ramp};
use crate::runtime::{
    graph::{DataType, Role, Tensor, ValueId},
    ops::{binary::Binary, gather::Gather, signal::FrameCut, slice::Frames},
};

/// How many nodes framing may take, and how many of the tensors above the FFT are tried as the signal.
const MAX_NODES: usize = 4096;
const MAX_TRIALS: usize = 8;

pub(super) struct Framed {
    pub signal: ValueId,
    pub cut: FrameCut,
    pub window: Vec<f32>,
    pub nodes: Vec<usize>,
}

/// The signal is the nearest tensor from which the frames are cut. Padding before that stays in the graph, so there
/// is no need to guess what it does at other lengths.
pub(super) fn find(survey: &Survey, frames: ValueId, fft_length: usize) -> Option<Framed> {
    // Frames that are given as such are a signal with a hop of their length.
    let mut best = trial(survey, &[], frames, frames, fft_length)?;
    let (mut open, mut nodes, mut trials) =
        (BTreeSet::from([(survey.producers[frames.index()], frames)]), Vec::new(), 0);
    while let Some(&(Some(index), output)) = open.last().filter(|_| nodes.len() < MAX_NODES && trials < MAX_TRIALS) {
        let (node, alone) = (&survey.graph.nodes[index], open.len() == 1);
        let weights = matches!(survey.with_constant(node), Some((Binary::Mul, ..)));
        let (reshapes, frames_it) = (survey.only_reshapes(node), node.is::<Gather>() || node.is::<Frames>());
        let from_one = survey.data_inputs(node).eq([node.input(0)]);
        let moves = node.op.role() == Role::Moves
            && survey.data_inputs(node).all(|id| survey.dtype(id) == Some(DataType::F32))
            && (reshapes || frames_it || !(alone && from_one) || survey.scales(&[index], node.input(0), output));
        if !(weights || reshapes || moves) {
            break;
        }
        open.retain(|&(producer, _)| producer != Some(index));
        open.extend(survey.data_inputs(node).map(|id| (survey.producers[id.index()], id)));
        nodes.insert(0, index);
        let Some(&(_, signal)) = open.first().filter(|_| open.len() == 1 && !reshapes) else { continue };
        trials += 1;
        match trial(survey, &nodes, signal, frames, fft_length) {
            Some(framed) if framed.cut.hop != framed.cut.length || frames_it => return Some(framed),
            Some(framed) if weights || framed.cut.length < best.cut.length => best = framed,
            _ => {}
        }
    }
    Some(best)
}

/// Whether the nodes cut evenly spaced frames from this signal, and weight them all alike.
fn trial(survey: &Survey, nodes: &[usize], signal: ValueId, frames: ValueId, fft_length: usize) -> Option<Framed> {
    let width = survey.columns(frames)?;
    if nodes.is_empty() {
        let cut = FrameCut { batch_axes: 0, offset: 0, length: width.min(fft_length), hop: width };
        return Some(Framed { signal, cut, window: vec![1.0; cut.length], nodes: Vec::new() });
    }
    let run = |value: fn(usize) -> f32, weighted| {
        survey.reaching(frames).map(move |(probe, _)| {
            let tensor = filled(probe.ty(signal)?, value)?;
            Some((tensor.ty.len(), survey.run(probe, nodes, (signal, tensor), frames, weighted)?))
        })
    };
    let positions: Vec<(usize, Tensor)> = run(ramp, false).collect::<Option<_>>()?;
    let rank = positions.first()?.1.ty.rank();
    let cut = (0..rank).rev().find_map(|batch_axes| read_cut(&positions, batch_axes, width, fft_length))?;
    let window = agreed(run(|_| 1.0, true).map(|weights| {
        let (_, weights) = weights?;
        agreed(weights.values::<f32>()?.chunks_exact(width).map(|row| Some(&row[..cut.length]))).map(<[f32]>::to_vec)
    }))?;
    Some(Framed { signal, cut, window, nodes: nodes.to_vec() })
}

/// The cut that explains where every element of the frames came from, given the signal's size in each probe.
fn read_cut(positions: &[(usize, Tensor)], batch_axes: usize, width: usize, fft_length: usize) -> Option<FrameCut> {
    let (used, first) = (width.min(fft_length), positions[0].1.values::<f32>()?);
    let length = first[..used].iter().take_while(|&&position| position != 0.0).count();
    let mut cut = FrameCut { batch_axes, offset: (first[0] as usize).checked_sub(1)?, length, hop: length };
    let counts = |frames: &Tensor| FrameCut::counts(&cut, &frames.ty.shape);
    match positions.iter().find(|(_, frames)| counts(frames).is_some_and(|(_, count)| count > 1)) {
        Some((_, frames)) => {
            cut.hop = frames.values::<f32>().map(|all| (all[width] - all[0]) as usize).filter(|&hop| hop > 0)?
        }
        // With one frame the hop is unknown, which only does if no signal is longer.
        None => agreed(positions.iter().map(|(size, frames)| Some(size / counts(frames)?.0))).map(drop)?,
    }
    let explains = |(size, frames): &(usize, Tensor)| {
        let ((signals, count), rows) = (cut.counts(&frames.ty.shape)?, frames.values::<f32>()?.chunks_exact(width));
        let fits = size % signals == 0 && cut.offset + (count - 1).checked_mul(cut.hop)? + length <= size / signals;
        let matches = |(row, values): (usize, &[f32])| {
            let start = row / count * (size / signals) + row % count * cut.hop + cut.offset;
            values[..used]
                .iter()
                .enumerate()
                .all(|(at, &value)| value == if at < length { ramp(start + at) } else { 0.0 })
        };
        Some(fits && rows.enumerate().all(matches))
    };
    positions.iter().all(|probe| explains(probe) == Some(true)).then_some(cut)
}
