//! A spectrum folded into pitch classes.

use std::ops::Range;

use crate::{
    signal::dsp::{
        design::chroma::normalize,
        music::Chroma,
        steps::{Rows, State, Step},
    },
    simd::{dispatch, sums::dot},
};

impl Step for Chroma {
    fn steady(&self, inside: Range<i64>) -> Range<i64> {
        inside
    }

    fn run(&self, input: &Rows, first: i64, out: &mut [f32], _: &mut State) {
        for (row, classes) in (first..).zip(out.chunks_exact_mut(self.weights.len())) {
            let spectrum = input.row(row);
            dispatch!(simd => for (class, weights) in classes.iter_mut().zip(&self.weights) {
                *class = dot(simd, spectrum, weights);
            });
            normalize(classes, self.norm);
        }
    }
}
