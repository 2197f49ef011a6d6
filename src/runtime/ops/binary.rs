//! Functions of two elements, with broadcasting.

use std::cmp::Ordering;

use num_complex::Complex32;

use super::{
    broadcast::{Broadcasting, broadcast_shapes},
    complex::{narrow, pow, widen},
    vector::{map_vectors, splat},
};
use crate::{
    error::{Result, ensure, invalid, unsupported},
    runtime::graph::{DataType, Inputs, Operator, Prepared, TensorType, numbers::Wide},
    simd::*,
};

/// Inputs: two tensors of one type. An exponent may be of another, and an `F32` may follow an `F64`, as the
/// numbers that translations add do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    /// Integers are cut toward zero.
    Div,
    Max,
    Min,
    SquaredDifference,
    /// `a < 0 ? a * b : a`
    PRelu,
    Pow,
    /// 0 where `b` is 0.
    DivNoNan,
    /// 0 where `b` is 0.
    MulNoNan,
    FloorDiv,
    /// With the sign of `b`.
    FloorMod,
    /// With the sign of `a`.
    TruncateMod,
    Atan2,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// Logical on booleans, bitwise on integers.
    And,
    Or,
    Xor,
}

impl Operator for Binary {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        use Binary::*;
        let (a, b, op) = (inputs.ty(0)?, inputs.ty(1)?, *self);
        let mixes_reals = op == Pow && a.dtype != DataType::Complex64 && b.dtype != DataType::Complex64;
        let widens = (a.dtype, b.dtype) == (DataType::F64, DataType::F32);
        ensure!(a.dtype == b.dtype || mixes_reals || widens, "the types {} and {} differ", a.dtype, b.dtype);
        let dtype = if op.compare(None).is_some() { DataType::Bool } else { a.dtype };
        let output = TensorType::new(dtype, &broadcast_shapes(&a.shape, &b.shape)?)?;
        let walk = Broadcasting::new([&a.shape, &b.shape], &output.shape);
        match (a.dtype, op) {
            (DataType::F32, Add | Sub | Mul | Div | Max | Min | SquaredDifference | PRelu) => {
                Prepared::new(output, move |inputs, outputs| {
                    let (a, b, to) = (inputs.get::<f32>(0), inputs.get::<f32>(1), outputs.get::<f32>(0));
                    walk.for_each_block(
                        |[i, j], k| dispatch!(simd => op.block(simd, &walk, &a[i..], &b[j..], &mut to[k..])),
                    );
                    Ok(())
                })
            }
            (DataType::Complex64, Add | Sub | Mul | Div | DivNoNan | MulNoNan | Pow | SquaredDifference) => {
                each_complex_pair(output, walk, move |a, b| op.of_complex(a, b))
            }
            (DataType::Complex64, Equal | NotEqual) => {
                each_complex_pair(output, walk, move |a, b| u8::from((a == b) == (op == Equal)))
            }
            (DataType::Complex64 | DataType::String, _) | (DataType::F32 | DataType::F64, And | Or | Xor) => {
                Err(unsupported!("it does not take {}", a.dtype))
            }
            _ if a.dtype.is_float() || b.dtype.is_float() => {
                let single = a.dtype == DataType::F32;
                widened(output, walk, move |a, b| Some(op.of_floats(a, b, single)))
            }
            _ => widened(output, walk, move |a, b| op.of_integers(a, b)),
        }
    }
}

impl Binary {
    #[inline(always)]
    fn block<S: Isa>(self, simd: S, walk: &Broadcasting<2>, a: &[f32], b: &[f32], to: &mut [f32]) {
        let Broadcasting { rows, columns, .. } = *walk;
        macro_rules! each {
            (|$x:ident, $y:ident| $body:expr) => {
                for row in 0..rows.count {
                    let (a, b) = (&a[row * rows.steps[0]..], &b[row * rows.steps[1]..]);
                    let to = &mut to[row * columns.count..][..columns.count];
                    match columns.steps {
                        [1, 1] => map_vectors!(simd, to, |$x = a, $y = b| $body),
                        [_, 0] => {
                            let $y = splat(simd, b[0]);
                            map_vectors!(simd, to, |$x = a| $body)
                        }
                        _ => {
                            let $x = splat(simd, a[0]);
                            map_vectors!(simd, to, |$y = b| $body)
                        }
                    }
                }
            };
        }
        match self {
            Self::Add => each!(|x, y| x + y),
            Self::Mul => each!(|x, y| x * y),
            _ => each!(|x, y| match self {
                Self::Sub => x - y,
                Self::Div => x / y,
                Self::Max => (x.simd_gt(y) | x.is_nan()).select(x, y),
                Self::Min => (x.simd_lt(y) | x.is_nan()).select(x, y),
                Self::PRelu => x.simd_lt(0.0).select(x * y, x),
                _ => (x - y) * (x - y),
            }),
        }
    }

    /// The result, if this is a comparison.
    fn compare(self, order: Option<Ordering>) -> Option<bool> {
        Some(match self {
            Self::Equal => order == Some(Ordering::Equal),
            Self::NotEqual => order != Some(Ordering::Equal),
            Self::Less => order.is_some_and(Ordering::is_lt),
            Self::LessEqual => order.is_some_and(Ordering::is_le),
            Self::Greater => order.is_some_and(Ordering::is_gt),
            Self::GreaterEqual => order.is_some_and(Ordering::is_ge),
            _ => return None,
        })
    }

    /// `single` says that the values were `f32`.
    pub(crate) fn of_floats(self, a: f64, b: f64, single: bool) -> f64 {
        match self {
            Self::DivNoNan | Self::MulNoNan if b == 0.0 => 0.0,
            Self::Max | Self::Min if a.is_nan() || b.is_nan() => f64::NAN,
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul | Self::MulNoNan => a * b,
            Self::Div | Self::DivNoNan => a / b,
            Self::Max => a.max(b),
            Self::Min => a.min(b),
            Self::SquaredDifference => (a - b) * (a - b),
            Self::PRelu => a * if a < 0.0 { b } else { 1.0 },
            Self::Pow => a.powf(b),
            Self::FloorDiv if single => f64::from((a / b) as f32).floor(),
            Self::FloorDiv => (a / b).floor(),
            Self::FloorMod if a % b != 0.0 && (a < 0.0) != (b < 0.0) => a % b + b,
            Self::FloorMod | Self::TruncateMod => a % b,
            Self::Atan2 => a.atan2(b),
            _ => f64::from(u8::from(self.compare(a.partial_cmp(&b)) == Some(true))),
        }
    }

    /// `None` for a division by zero.
    pub(crate) fn of_integers(self, a: i64, b: i64) -> Option<i64> {
        let rounded_up = || a.wrapping_rem(b) != 0 && (a < 0) != (b < 0);
        Some(match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul | Self::MulNoNan => a.wrapping_mul(b),
            Self::DivNoNan if b == 0 => 0,
            Self::Div | Self::FloorDiv | Self::FloorMod | Self::TruncateMod if b == 0 => return None,
            Self::Div | Self::DivNoNan => a.wrapping_div(b),
            Self::FloorDiv => a.wrapping_div(b) - i64::from(rounded_up()),
            Self::FloorMod => a.wrapping_rem(b) + if rounded_up() { b } else { 0 },
            Self::TruncateMod => a.wrapping_rem(b),
            Self::Max => a.max(b),
            Self::Min => a.min(b),
            Self::SquaredDifference => a.wrapping_sub(b).wrapping_pow(2),
            Self::PRelu => a.wrapping_mul(if a < 0 { b } else { 1 }),
            Self::Pow => u32::try_from(b).map_or((a as f64).powf(b as f64) as i64, |b| a.wrapping_pow(b)),
            Self::Atan2 => (a as f64).atan2(b as f64) as i64,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            _ => i64::from(self.compare(Some(a.cmp(&b))) == Some(true)),
        })
    }

    #[inline]
    fn of_complex(self, a: Complex32, b: Complex32) -> Complex32 {
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::DivNoNan | Self::MulNoNan if b == Complex32::ZERO => b,
            Self::Mul | Self::MulNoNan => a * b,
            Self::SquaredDifference => (a - b).norm_sqr().into(),
            Self::Pow => narrow(pow(widen(a), widen(b))),
            _ => narrow(widen(a) / widen(b)),
        }
    }
}

fn each_complex_pair<T: bytemuck::Pod>(
    output: TensorType,
    walk: Broadcasting<2>,
    function: impl Fn(Complex32, Complex32) -> T + Send + 'static,
) -> Result<Prepared> {
    Prepared::new(output, move |inputs, outputs| {
        let (a, b, to) = (inputs.get::<Complex32>(0), inputs.get::<Complex32>(1), outputs.get::<T>(0));
        let [a_step, b_step] = walk.columns.steps;
        walk.for_each_piece(usize::MAX, |[i, j], k, len| {
            (0..len).for_each(|n| to[k + n] = function(a[i + n * a_step], b[j + n * b_step]));
        });
        Ok(())
    })
}

/// Applies a function to inputs 0 and 1, of any real types, by way of `i64` or `f64`.
pub(crate) fn widened<W: Wide>(
    output: TensorType,
    walk: Broadcasting<2>,
    function: impl Fn(W, W) -> Option<W> + Send + 'static,
) -> Result<Prepared> {
    const PIECE: usize = 16;
    let dtype = output.dtype;
    Prepared::new(output, move |inputs, outputs| {
        let (mut pieces, mut defined) = ([[W::default(); PIECE]; 2], true);
        walk.for_each_piece(PIECE, |starts, to, len| {
            for (side, piece) in pieces.iter_mut().enumerate() {
                let step = walk.columns.steps[side];
                W::read(inputs.slot(side).ty.dtype, inputs.bytes(side), starts[side], step, &mut piece[..len]);
            }
            let [a, b] = &mut pieces;
            for (a, b) in a[..len].iter_mut().zip(b) {
                function(*a, *b).map_or_else(|| defined = false, |result| *a = result);
            }
            W::write(dtype, outputs.bytes(0), to, &a[..len]);
        });
        if defined { Ok(()) } else { Err(invalid!("an integer is divided by zero")) }
    })
}
