//! Large matrix products: cut into blocks that stay in the cache, shared among threads, and open to cancelling.
//!
//! An output is its bias plus its products in their order, however the work is cut.

use std::ops::Range;

use super::{LARGE, Matrix, lines, panels::pack_block, share_packed};
use crate::{
    error::Result,
    runtime::{
        graph::{Cancellation, Context, Disjoint, Tensor, piece},
        ops::gemm::{PANEL, Packed, Panels, Rows, Target},
    },
};

/// Multiplications that are too few to share or to cancel.
const SMALL: usize = 1 << 22;
/// Up to so many rows each go through the weights by themselves.
const FEW_ROWS: usize = 2;
/// The size of a task's block of the output, and how deep it goes at a time. Tall blocks spread the cost of packing,
/// and deep ones that of reading and writing the sums.
const BLOCK_ROWS: usize = 768;
const BLOCK_COLUMNS: usize = 128;
const BLOCK_DEPTH: usize = 1024;

/// The right side of a product.
pub(crate) enum Right {
    Packed(Packed),
    /// These columns of a matrix, for rows whose runs have this length.
    Stored {
        matrix: Matrix,
        columns: Range<usize>,
        run: usize,
    },
}

impl Right {
    /// Some of the columns of constant weights, where those need no packing. See [`share_packed`].
    pub(crate) fn in_place(
        weights: &Tensor,
        transposed: bool,
        [taps, run]: [usize; 2],
        columns: Range<usize>,
    ) -> Option<Self> {
        if let Some(packed) = share_packed(weights, transposed, [taps, run], columns.clone()) {
            return Some(Self::Packed(packed));
        }
        let (count, depth) = (weights.ty.len(), taps * run);
        (count >= LARGE && columns.len() >= PANEL).then_some(())?;
        let matrix = Matrix::of(weights, if transposed { count / depth } else { depth })?.transposed_if(transposed);
        Some(Self::Stored { matrix, columns, run })
    }

    fn size(&self) -> (usize, usize) {
        match self {
            Self::Packed(packed) => (packed.panels().run, packed.columns()),
            Self::Stored { columns, run, .. } => (*run, columns.len()),
        }
    }
}

/// `target = clamp(rows × right + bias)`
#[inline]
pub(crate) fn multiply(rows: Rows, right: &Right, target: Target, context: &mut Context) -> Result<()> {
    match right {
        Right::Packed(packed) => multiply_packed(rows, packed, target, context),
        Right::Stored { .. } => multiply_large(rows, right, target, context),
    }
}

#[inline]
pub(crate) fn multiply_packed(rows: Rows, packed: &Packed, target: Target, context: &mut Context) -> Result<()> {
    if rows.count().saturating_mul(packed.depth() * packed.columns()) >= SMALL {
        return multiply_large(rows, &Right::Packed(packed.clone()), target, context);
    }
    packed.multiply(rows, target);
    Ok(())
}

fn multiply_large(rows: Rows, right: &Right, target: Target, context: &mut Context) -> Result<()> {
    match right {
        Right::Stored { matrix, columns, run } if rows.count() <= FEW_ROWS && rows.taps == [0] => {
            each_row(rows, *run, matrix, columns.clone(), target, context)
        }
        Right::Packed(packed) if packed.is_narrow() || (context.threads() == 1 && packed.depth() <= BLOCK_DEPTH) => {
            let at_once = (8 * SMALL / (packed.depth() * packed.columns())).max(1).next_multiple_of(96);
            for index in 0..rows.count().div_ceil(at_once) {
                context.cancellation.check()?;
                let some = piece(index, at_once, rows.count());
                let values = &mut target.values[some.start * target.step..];
                packed.multiply(rows.part(some), Target { values, ..target });
            }
            Ok(())
        }
        _ => in_blocks(rows, right, target, context),
    }
}

fn each_row(
    rows: Rows,
    depth: usize,
    matrix: &Matrix,
    columns: Range<usize>,
    target: Target,
    context: &mut Context,
) -> Result<()> {
    // Wide pieces read the longest runs of memory.
    let widest = if matrix.transposed { (1 << 17) / depth.max(1) + 1 } else { 4096 };
    let width = columns.len().div_ceil(context.threads()).min(widest).next_multiple_of(PANEL);
    let Target { values, step, bias, clamp } = target;
    let output = Disjoint::new(values);
    context.run_tasks(columns.len().div_ceil(width), 0, &|task, _| {
        let own = piece(task, width, columns.len());
        for row in 0..rows.count() {
            // SAFETY: each task has columns of its own.
            let to = unsafe { output.part(row * step + own.start..row * step + own.end) };
            match bias {
                Some(bias) => to.copy_from_slice(&bias[own.clone()]),
                None => to.fill(0.0),
            }
            let add = if matrix.transposed { lines::add_dots } else { lines::add_scaled_lines };
            add(matrix, columns.start + own.start, &rows.values[rows.start(row)..][..depth], to);
            clamp.apply_to_all(to);
        }
    })
}

fn in_blocks(rows: Rows, right: &Right, target: Target, context: &mut Context) -> Result<()> {
    let (count, columns) = (rows.count(), right.size().1);
    let evenly = |total: usize, most: usize, unit| total.div_ceil(total.div_ceil(most).max(1)).next_multiple_of(unit);
    let (height, width) = (evenly(count, BLOCK_ROWS, 12).max(1), evenly(columns, BLOCK_COLUMNS, PANEL));
    let (down, across) = (count.div_ceil(height), columns.div_ceil(width));
    let Target { values, step, bias, clamp } = target;
    let packed_len = match right {
        Right::Packed(_) => 0,
        Right::Stored { run, .. } => BLOCK_DEPTH.min(run * rows.taps.len()) * width,
    };
    let (output, cancellation) = (Disjoint::new(values), context.cancellation.clone());
    context.run_tasks(down * across, packed_len + height * width, &|task, scratch| {
        let (own_rows, own_columns) = (piece(task / across, height, count), piece(task % across, width, columns));
        let (panels, sums) = scratch.split_at_mut(packed_len);
        let bias = bias.map(|bias| &bias[own_columns.clone()]);
        let block = Block { rows: rows.part(own_rows.clone()), right, columns: own_columns.clone() };
        block.multiply(Target { values: sums, step: width, bias, clamp }, panels, &cancellation);
        for (row, sums) in own_rows.zip(sums.chunks_exact(width)) {
            // SAFETY: each task has a block of its own.
            let to = unsafe { output.part(row * step + own_columns.start..row * step + own_columns.end) };
            to.copy_from_slice(&sums[..to.len()]);
        }
    })
}

struct Block<'a> {
    rows: Rows<'a>,
    right: &'a Right,
    columns: Range<usize>,
}

impl Block<'_> {
    /// Goes through the depth in steps: some whole runs, or a piece of one.
    fn multiply(&self, target: Target, scratch: &mut [f32], cancellation: &Cancellation) {
        let (run, all_taps) = (self.right.size().0, self.rows.taps);
        let (taps_at_once, pieces) = ((BLOCK_DEPTH / run).max(1), run.div_ceil(BLOCK_DEPTH));
        let piece_len = run.div_ceil(pieces).next_multiple_of(PANEL);
        for (group, taps) in all_taps.chunks(taps_at_once).enumerate() {
            for part in (0..run.div_ceil(piece_len)).map(|index| piece(index, piece_len, run)) {
                if cancellation.is_cancelled() {
                    return;
                }
                let first = group * taps_at_once * run + part.start;
                let depths = first..first + taps.len() * part.len();
                let (values, stride) = self.panels(depths.clone(), scratch);
                let panels = Panels { values, stride, taps: taps.len(), run: part.len(), columns: self.columns.len() };
                let rows = Rows { values: &self.rows.values[part.start..], taps, ..self.rows };
                let clamp = if depths.end == all_taps.len() * run { target.clamp } else { Default::default() };
                panels.multiply(rows, Target { values: &mut *target.values, clamp, ..target }, first > 0);
            }
        }
    }

    /// The weights at these depths, and the values from one panel to the next.
    fn panels<'s>(&'s self, depths: Range<usize>, scratch: &'s mut [f32]) -> (&'s [f32], usize) {
        match self.right {
            Right::Packed(packed) => {
                let Panels { values, stride, .. } = packed.panels();
                (&values[self.columns.start / PANEL * stride + depths.start * PANEL..], stride)
            }
            Right::Stored { matrix, columns, .. } => {
                let stride = depths.len() * PANEL;
                pack_block(
                    matrix,
                    depths,
                    columns.start + self.columns.start..columns.start + self.columns.end,
                    scratch,
                );
                (scratch, stride)
            }
        }
    }
}
