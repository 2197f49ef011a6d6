//! Weights in the order of the matrix kernel: for good where they are the model's own, or a block at a time.

use std::{ops::Range, sync::Arc};

use super::{
    Format, LARGE, Matrix,
    lines::{self, CHUNK},
};
use crate::{
    error::{Result, invalid},
    runtime::{
        graph::{Buffer, DataType, Encoded, Keeping, Tensor, elements_mut},
        ops::gemm::{PANEL, Packed},
    },
    simd::*,
};

const _: () = assert!(PANEL == CHUNK);

/// With fewer elements, a packed copy beside the plain one costs next to nothing.
const FEWEST: usize = 1 << 12;
/// Packing needs a tensor twice for a moment, so a larger one stays as it is.
const MOST: usize = 1 << 21;

/// A tensor that is held only as packed weights.
struct Prepacked {
    packed: Packed,
    /// Whether the tensor is `[columns, depth]`.
    transposed: bool,
}

/// How to keep the right side of a product, which has `columns` along its last axis or, if `transposed`, along the others.
pub(crate) fn keeping_for_product(weights: &Tensor, columns: usize, transposed: bool) -> Keeping {
    let count = weights.ty.len();
    let stays = weights.encoded::<Matrix>().is_some_and(|own| own.is_mapped || own.format != Format::Float);
    if weights.ty.dtype != DataType::F32 || count < FEWEST || columns < PANEL {
        Keeping::Plain
    } else if count > MOST || (stays && count >= LARGE) {
        Keeping::AsStored
    } else {
        Keeping::Packed((if transposed { "transposed panels" } else { "panels" }, columns))
    }
}

/// The form that [`keeping_for_product`] asks for.
pub(crate) fn pack(weights: &Tensor, columns: usize, transposed: bool) -> Result<Arc<dyn Encoded>> {
    let depth = weights.ty.len() / columns;
    let rows = if transposed { columns } else { depth };
    let matrix = match Matrix::of(weights, rows) {
        Some(matrix) => matrix,
        None => Matrix::of(&weights.decoded()?, rows).ok_or_else(|| invalid!("the weights are no matrix"))?,
    };
    let mut buffer = Buffer::try_zeros((depth * columns.next_multiple_of(PANEL)).saturating_mul(size_of::<f32>()))?;
    pack_block(&matrix.transposed_if(transposed), 0..depth, 0..columns, elements_mut(buffer.bytes_mut()));
    Ok(Arc::new(Prepacked { packed: Packed::from_panels(buffer, depth, columns), transposed }))
}

/// Some columns of weights that [`pack`] has packed with this depth and orientation, for rows of `taps` runs.
pub(crate) fn share_packed(
    weights: &Tensor,
    transposed: bool,
    [taps, run]: [usize; 2],
    columns: Range<usize>,
) -> Option<Packed> {
    weights.encoded::<Prepacked>().filter(|own| own.transposed == transposed)?.packed.part(taps, run, columns)
}

impl Encoded for Prepacked {
    fn plain_len(&self) -> usize {
        self.packed.depth() * self.packed.columns() * size_of::<f32>()
    }

    fn stored(&self) -> &[u8] {
        bytemuck::cast_slice(self.packed.panels().values)
    }

    fn decode(&self, to: &mut [u8]) {
        let (to, depth, columns) = (elements_mut::<f32>(to), self.packed.depth(), self.packed.columns());
        let (down, across) = if self.transposed { (1, depth) } else { (columns, 1) };
        for (index, line) in self.packed.panels().values.chunks_exact(PANEL).enumerate() {
            for (column, &weight) in (index / depth * PANEL..columns).zip(line) {
                to[index % depth * down + column * across] = weight;
            }
        }
    }
}

/// Writes some rows and columns of a matrix as panels. Lanes past the last column are zero.
pub(super) fn pack_block(matrix: &Matrix, rows: Range<usize>, columns: Range<usize>, to: &mut [f32]) {
    const PIECE: usize = 256;
    let panel_len = rows.len() * PANEL;
    if !matrix.transposed {
        to[columns.len() / PANEL * panel_len..columns.len().div_ceil(PANEL) * panel_len].fill(0.0);
        return lines::decode(matrix, rows, columns, to, [PANEL, panel_len]);
    }
    let mut decoded = [0.0; PANEL * PIECE];
    for (first, panel) in columns.clone().step_by(PANEL).zip(to.chunks_exact_mut(panel_len)) {
        let lines = first..columns.end.min(first + PANEL);
        decoded[lines.len() * PIECE..].fill(0.0);
        for (start, to) in rows.clone().step_by(PIECE).zip(panel.chunks_mut(PIECE * PANEL)) {
            lines::decode(matrix, lines.clone(), start..start + to.len() / PANEL, &mut decoded, [PIECE, CHUNK]);
            dispatch!(simd => transpose(simd, &decoded, PIECE, to));
        }
    }
}

/// Fills the lines of a panel from its columns, which lie `step` apart. That is a multiple of four.
#[inline(always)]
fn transpose<S: Isa>(simd: S, columns: &[f32], step: usize, to: &mut [f32]) {
    assert!(columns.len() == PANEL * step && to.len() <= columns.len() && step.is_multiple_of(4));
    for (group, lines) in to.chunks_mut(4 * PANEL).enumerate() {
        for lane in (0..PANEL).step_by(S::LANES) {
            // SAFETY: by the assertion, each column has four values from here on.
            let vectors = unsafe { simd.load_columns(|own| columns.as_ptr().add((lane + own) * step + 4 * group)) };
            for (vector, line) in vectors.iter().zip(lines.chunks_exact_mut(PANEL)) {
                vector.store_slice(&mut line[lane..lane + S::LANES]);
            }
        }
    }
}
