//! Replaces the signal operators of a graph with the native front end, where that is proven to give the same.
//!
//! Loading only proposes a region (`propose`), and puts one operator in its place (`install`). Each time that a session
//! plans for new shapes, the operator (`fused`) follows the region for just those shapes, and computes no sample:
//!
//! 1. `trace` composes slices, reshapes, transposes and gathers as index arithmetic (`layout`). That leaves where each
//!    frame starts, and a `program` of what is done to any one frame.
//! 2. `algebra` works that program out on `term`s, and finds the window and the stages. `basis` tells it which filters
//!    are a Fourier basis. The program seldom changes with the length, so this result is kept.
//!
//! A region that is not confirmed runs on its ordinary kernels. `every_length` extends the proof to all lengths, for a
//! front end that is to leave its model as a recipe.

mod algebra;
mod basis;
mod convolutions;
mod every_length;
mod fused;
mod install;
mod layout;
mod program;
mod propose;
mod stages;
mod term;
mod trace;
mod view;
mod words;

pub(crate) use every_length::{Detached, Features, Lengths, detach};
pub(crate) use install::fuse_front_ends;
