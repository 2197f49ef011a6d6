//! Decoding the output of a model trained with connectionist temporal classification.

mod beam;

use beam::BeamSearch;

use crate::{
    error::{Result, ensure, invalid},
    limits,
    runtime::graph::{DataType, Inputs, LIKELY_COUNT, Operator, Outputs, Prepared, TensorType, resolve_axis},
};

const MAX_BEAM_WIDTH: usize = 10_000;

/// Inputs: logits `[time, batch, classes]`, and a length for each batch entry.
///
/// Outputs: the indices of each path as a sparse `[batch, labels]` tensor, then each one's values, then each one's
/// shape, and last the scores `[batch, paths]`.
#[derive(Clone, Copy)]
pub(crate) struct CtcDecoder {
    /// With `None`, the best class of each step wins, and the score is minus the sum of their logits.
    pub beam_width: Option<usize>,
    pub paths: usize,
    pub merge_repeated: bool,
    /// A beam search takes the last class.
    pub blank: i64,
}

/// One of the best paths, for each batch entry.
#[derive(Clone, Default)]
struct Paths {
    labels: Vec<i64>,
    lengths: Vec<usize>,
}

impl Operator for CtcDecoder {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, Self { beam_width, paths, merge_repeated, blank }) = (inputs.f32(0)?, *self);
        let &[steps, batch, classes] = &input.shape[..] else {
            return Err(invalid!("{input} is not [time, batch, classes]"));
        };
        ensure!(inputs.integer(1)?.len() == batch, "it needs one length for each of {batch} batch entries");
        ensure!((1..=beam_width.unwrap_or(1)).contains(&paths), "{paths} paths do not fit the beam");
        limits::check("the beam width", beam_width.unwrap_or(1), MAX_BEAM_WIDTH)?;
        let (blank, count) = (resolve_axis(blank, classes)?, LIKELY_COUNT);
        let shapes: [&[usize]; 3] = [&[count, 2], &[count], &[2]];
        let sparse =
            shapes.into_iter().flat_map(|shape| (0..paths).map(move |_| TensorType::new(DataType::I64, shape)));
        let likely = sparse.chain([input.with_shape(&[batch, paths])]).collect::<Result<_>>()?;
        let (mut found, mut search) = (vec![Paths::default(); paths], BeamSearch::default());
        Prepared::resizing(likely, move |inputs, outputs| {
            found.iter_mut().for_each(|Paths { labels, lengths }| (labels.clear(), lengths.clear()).0);
            outputs.resize::<f32>(3 * paths, DataType::F32, &[batch, paths])?;
            for entry in 0..batch {
                let length = usize::try_from(inputs.element::<i64>(1, entry)).ok().filter(|&length| length <= steps);
                let length = length.ok_or_else(|| invalid!("a length is outside the {steps} steps"))?;
                let rows = inputs.get::<f32>(0).chunks_exact(classes).skip(entry).step_by(batch).take(length);
                if let Some(width) = beam_width {
                    search.run(rows.clone(), width, &outputs.context.budget)?;
                }
                for (rank, Paths { labels, lengths }) in found.iter_mut().enumerate() {
                    let before = labels.len();
                    outputs.get(3 * paths)[entry * paths + rank] = match beam_width {
                        Some(_) => search.path(rank, merge_repeated, labels)?,
                        None => greedy(rows.clone(), blank, merge_repeated, labels),
                    };
                    lengths.push(labels.len() - before);
                }
            }
            found.iter().enumerate().try_for_each(|(rank, found)| found.write_sparse(rank, paths, outputs))
        })
    }
}

fn greedy<'a>(rows: impl Iterator<Item = &'a [f32]>, blank: usize, merge_repeated: bool, labels: &mut Vec<i64>) -> f32 {
    let (mut score, mut previous) = (0.0, blank);
    for row in rows {
        let best = (1..row.len()).fold(0, |best, class| if row[class] > row[best] { class } else { best });
        labels.extend((best != blank && !(merge_repeated && best == previous)).then_some(best as i64));
        (score, previous) = (score - row[best], best);
    }
    score
}

impl Paths {
    fn write_sparse(&self, rank: usize, paths: usize, outputs: &mut Outputs) -> Result<()> {
        let places =
            (0..).zip(&self.lengths).flat_map(|(entry, &length)| (0..length as i64).map(move |at| [entry, at]));
        let indices = outputs.resize::<[i64; 2]>(rank, DataType::I64, &[self.labels.len(), 2])?;
        indices.iter_mut().zip(places).for_each(|(slot, place)| *slot = place);
        outputs.resize(paths + rank, DataType::I64, &[self.labels.len()])?.copy_from_slice(&self.labels);
        let shape = [self.lengths.len(), self.lengths.iter().copied().max().unwrap_or(0)].map(|size| size as i64);
        outputs.resize(2 * paths + rank, DataType::I64, &[2]).map(|to| to.copy_from_slice(&shape))
    }
}
