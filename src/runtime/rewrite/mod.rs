//! Turns a graph into one that gives the same with less work. No rule knows the size of an input, so each holds for all.

mod attention;
mod decoding;
mod editor;
mod gelu;
mod layers;
mod masks;
mod norms;
mod patterns;
mod settle;
mod simplify;
mod stored;
mod transposes;

pub(crate) use attention::attention_of;
pub(crate) use decoding::{Branches, prepare_decoding};
use editor::{Editor, Rule};
pub(crate) use settle::settle_weights;

use crate::runtime::graph::{Context, Graph};

/// Folds constants, and keeps every other value as it is.
pub(crate) fn fold_constants(graph: Graph, context: &mut Context) -> Graph {
    let mut editor = Editor::new(graph, context, false);
    editor.pass(&[simplify::fold, simplify::take_branch]);
    editor.pass(&[simplify::fold, simplify::optimize_subgraphs]);
    editor.graph
}

/// Folds constants and drops what does nothing. With `fuse`, also merges layers and cancels transposes.
pub(crate) fn optimize(graph: Graph, fuse: bool, context: &mut Context) -> Graph {
    let mut editor = Editor::new(graph, context, fuse);
    // A branch that is decided at load brings new nodes, which another pass has to see.
    for _ in 0..crate::runtime::graph::MAX_DEPTH {
        if !editor.pass(&[simplify::skip_identity, simplify::fold, simplify::take_branch]) {
            break;
        }
    }
    let fuses_transformers = fuse && cfg!(feature = "op-transformer");
    if fuses_transformers {
        editor.pass(&[norms::channels_last]);
    }
    let fusing: &[Rule] = &[
        simplify::fold,
        layers::cheapen,
        masks::length_mask,
        transposes::sink,
        layers::absorb,
        layers::absorb_pooling,
    ];
    for _ in 0..4 {
        if !(fuse && editor.pass(fusing)) {
            break;
        }
    }
    if fuses_transformers {
        editor.pass(&[
            gelu::fuse,
            norms::fuse,
            norms::absorb,
            norms::rescale,
            attention::fuse,
            attention::absorb_transposes,
        ]);
    } else if fuse {
        editor.pass(&[gelu::fuse]);
    }
    editor.pass(&[simplify::optimize_subgraphs]);
    editor.graph
}
