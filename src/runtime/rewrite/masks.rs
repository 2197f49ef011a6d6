//! Recognises the mask that a graph makes of its clips' lengths.

use super::Editor;
use crate::runtime::{
    graph::{Node, ValueId},
    ops::{binary::Binary, mask::LengthMask, sequence::Range, shape::Unsqueeze},
};

/// `range(n) < lengths` and its like, which would otherwise write eight bytes for each sample at every new length.
pub(super) fn length_mask(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    let (side, inverted) = match node.op()? {
        Binary::Less => (0, false),
        Binary::GreaterEqual => (0, true),
        Binary::Greater => (1, false),
        Binary::LessEqual => (1, true),
        _ => return None,
    };
    let (mut positions, mut rank) = (editor.producer(node.input(side))?, 1);
    if positions.is::<Unsqueeze>() {
        let new_axes = editor.ints(positions.input(1)).filter(|axes| axes.iter().copied().eq(0..axes.len() as i64))?;
        (positions, rank) = (editor.producer(positions.input(0))?, new_axes.len() + 1);
    }
    let [start, count, step] = [0, 1, 2].map(|index| positions.input(index));
    (positions.is::<Range>() && editor.ints(start)? == [0] && editor.ints(step)? == [1]).then_some(())?;
    Some(vec![editor.add(LengthMask { rank, inverted }, &[count, node.input(1 - side)])])
}
