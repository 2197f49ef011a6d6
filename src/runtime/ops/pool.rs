//! Pooling over any number of spatial axes, channels last.

use super::{
    binary::Binary,
    copy::for_each_index,
    depthwise::{self, Combine},
    gemm::{Rows, Starts, Target},
    matmul::floats,
    window::{Sliding, Span, Windows},
};
use crate::{
    error::Result,
    runtime::graph::{DataType, Inputs, Operator, Prepared, TensorType},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pooling {
    Max,
    /// Of the inputs in the window.
    Average,
    /// With the padding counted as zeros.
    AverageWithPadding,
}

/// Inputs: floats `[batch, spatial…, channels]`.
#[derive(Clone)]
pub(crate) struct Pool {
    pub kind: Pooling,
    pub kernel: Vec<usize>,
    pub sliding: Sliding,
}

/// How many values each window of one batch entry averages.
pub(crate) fn window_counts(spans: &[Span], with_padding: bool) -> Vec<f32> {
    let count = |span: &Span, index: usize| {
        let (low, high) = if with_padding { (-span.before, span.after) } else { (0, 0) };
        let first = index as i64 * span.stride as i64 - span.before;
        let taps_below =
            |end: i64| ((end - first).max(0) as u64).div_ceil(span.dilation as u64).min(span.kernel as u64);
        taps_below(span.input as i64 + high).saturating_sub(taps_below(low)) as f32
    };
    let (shape, mut counts): (Vec<_>, _) = (spans.iter().map(|span| span.output).collect(), Vec::new());
    for_each_index(&shape, &mut |index| {
        counts.push(spans.iter().zip(index).map(|(span, &at)| count(span, at)).product())
    });
    counts
}

impl Operator for Pool {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, windows) = (floats(inputs)?, Windows::new(inputs, &self.kernel, &self.sliding)?);
        let (channels, scratch) = (input.last()?, windows.scratch());
        let (combine, outside, counts) = match self.kind {
            _ if windows.starts.is_empty() => (Combine::Sum, 0.0, Vec::new()),
            Pooling::Max => (Combine::Max, f32::NEG_INFINITY, Vec::new()),
            kind => (Combine::Sum, 0.0, window_counts(&windows.spans, kind == Pooling::AverageWithPadding)),
        };
        let output = windows.output(input, channels)?;
        if input.dtype == DataType::F64 {
            let join = if self.kind == Pooling::Max { Binary::Max } else { Binary::Add };
            return pool_doubles(output, windows, join, outside.into(), counts);
        }
        let prepared = Prepared::new(output, move |inputs, outputs| {
            let (to, scratch) = outputs.with_scratch(0);
            let values = windows.padded(inputs.get(0), outside, scratch);
            let rows = Rows { values, starts: Starts::Listed(&windows.starts), taps: &windows.taps };
            depthwise::run(rows, combine, Target::plain(to, channels, None));
            for (sums, count) in to.chunks_exact_mut(channels).zip(counts.iter().cycle()) {
                sums.iter_mut().for_each(|sum| *sum /= count);
            }
            Ok(())
        });
        Ok(prepared?.scratch::<f32>(scratch))
    }
}

/// Joins the values of each window, and divides by its count if there are any.
fn pool_doubles(
    output: TensorType,
    windows: Windows,
    join: Binary,
    outside: f64,
    counts: Vec<f32>,
) -> Result<Prepared> {
    let (channels, scratch) = (output.last()?, windows.scratch());
    let prepared = Prepared::new(output, move |inputs, outputs| {
        let (to, scratch) = outputs.with_scratch::<f64, f64>(0);
        let values = windows.padded(inputs.get(0), outside, scratch);
        let mut counts = counts.iter().cycle();
        for (pixel, &start) in to.chunks_exact_mut(channels).zip(&windows.starts) {
            let count = counts.next().map_or(1.0, |&count| f64::from(count));
            for (channel, to) in pixel.iter_mut().enumerate() {
                let members = windows.taps.iter().map(|&tap| values[(start + tap) as usize + channel]);
                *to = members.fold(outside, |joined, x| join.of_floats(joined, x, false)) / count;
            }
        }
        Ok(())
    })?;
    Ok(prepared.scratch::<f64>(scratch))
}
