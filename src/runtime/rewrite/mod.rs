//! Turns a graph into one that gives the same with less work.

mod editor;
mod fusion;
mod layers;
mod probes;
mod simplify;
mod transposes;

use editor::{Editor, Rule};
pub(crate) use fusion::fuse_front_ends;
pub(crate) use probes::{Declared, Probes};

use crate::runtime::graph::{Context, Graph};

/// Folds constants and drops what does nothing. With `fuse`, also merges layers and cancels transposes.
pub(crate) fn optimize(graph: Graph, fuse: bool, context: &mut Context) -> Graph {
    let mut editor = Editor::new(graph, context, fuse);
    // A branch that is decided at load brings new nodes, which another pass has to see.
    for _ in 0..crate::runtime::graph::MAX_DEPTH {
        if !editor.pass(&[simplify::skip_identity, simplify::fold, simplify::take_branch]) {
            break;
        }
    }
    let fusing: &[Rule] = &[simplify::fold, layers::cheapen, transposes::sink, layers::absorb, layers::absorb_pooling];
    for _ in 0..4 {
        if !(fuse && editor.pass(fusing)) {
            break;
        }
    }
    editor.pass(&[simplify::optimize_subgraphs]);
    editor.graph
}
