//! Operators that only TFLite and ONNX models need.

mod arrange;
mod elements;
mod fold;
mod integer_matmul;
mod resize;
mod windows;

#[allow(unused_imports, reason = "each format uses some of them")]
pub(crate) use {
    arrange::{AxesOrAll, CastLike, MoveAxis, PartBounds, Regroup},
    elements::{GatherElements, ScatterElements, Triangle, UpdateSlice},
    fold::Fold,
    integer_matmul::IntegerMatMul,
    resize::{Aspect, Coordinates, Interpolation, Nearest, Resize},
    windows::{CosineWindow, MelMatrix},
};
