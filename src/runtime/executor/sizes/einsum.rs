//! The shapes on the way through an Einstein summation.

use super::{Query, Size};
use crate::runtime::ops::einsum::{Arrange, AsMatrices, ELLIPSIS, FromMatrices};

/// The sizes of a factor's batch, free and summed axes.
fn groups(shape: &[Size], free: usize, summed: usize) -> Option<[&[Size]; 3]> {
    let (batch, rest) = shape.split_at(shape.len().checked_sub(free + summed)?);
    Some([batch, &rest[..free], &rest[free..]])
}

pub(super) fn shape(query: &mut Query) -> Option<Vec<Size>> {
    let (node, input) = (query.node, query.shape(0)?);
    if let Some(Arrange { from, to }) = node.op() {
        let repeats = |label: u8| if label == ELLIPSIS { (input.len() + 1).saturating_sub(from.len()) } else { 1 };
        let labels: Vec<_> = from.iter().flat_map(|&label| std::iter::repeat_n(label, repeats(label))).collect();
        let sizes = |&label: &u8| {
            let own = labels.iter().zip(input).filter(move |(own, _)| **own == label).map(|(_, size)| *size);
            own.take(if label == ELLIPSIS { usize::MAX } else { 1 })
        };
        Some(to.iter().flat_map(sizes).collect())
    } else if let Some(&AsMatrices { free, summed }) = node.op() {
        let [batch, free, _] = groups(input, free, summed)?;
        Some([batch, &[query.formulas.product(free), query.formulas.unknown()]].concat())
    } else {
        let &FromMatrices { free, summed } = node.op()?;
        let (left, right) = (query.list(1)?, query.list(2)?);
        let [rows, columns] = [groups(&left, free[0], summed)?[1], groups(&right, free[1], summed)?[1]];
        Some([groups(input, 1, 1)?[0], rows, columns].concat())
    }
}
