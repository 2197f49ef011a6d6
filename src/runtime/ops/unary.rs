//! Functions of each element alone, and casts.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use num_complex::{Complex32, Complex64};

use super::{
    complex, special,
    vector::{self, Clamp, map_vectors, splat},
};
use crate::{
    error::{Result, unsupported},
    runtime::graph::{DataType, Inputs, Operator, Outputs, PIECE, Prepared, TensorType, elements_mut, numbers::Wide},
    simd::{math, *},
};

/// Inputs: a tensor.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Unary {
    /// Of a complex number, its magnitude.
    Abs,
    Neg,
    Square,
    Sqrt,
    Rsqrt,
    Reciprocal,
    Exp,
    ExpM1,
    Ln,
    Ln1p,
    Floor,
    Ceil,
    /// Halves go to the even neighbour.
    Round,
    Sign,
    Sigmoid,
    Tanh,
    Erf,
    Erfc,
    Gelu,
    /// GELU as its approximation by tanh.
    GeluTanh,
    Softplus,
    Softsign,
    /// ReLU, ReLU6 and the like.
    Clamp(Clamp),
    LeakyRelu(f32),
    /// `scale * (x > 0 ? x : alpha * (e^x - 1))`, which is also SELU.
    Elu {
        alpha: f32,
        scale: f32,
    },
    /// `alpha * x + beta`, held between 0 and 1.
    HardSigmoid {
        alpha: f32,
        beta: f32,
    },
    /// Logical not.
    Not,
    Real,
    Imag,
    Angle,
    Conj,
    /// Any function of a float, such as `f64::cos`. It is computed one element at a time.
    Scalar(fn(f64) -> f64),
    /// The same with a boolean result, such as `f64::is_nan`.
    Test(fn(f64) -> bool),
    /// Any function of a complex number.
    #[cfg_attr(not(feature = "graphdef"), allow(dead_code, reason = "only TensorFlow has such operators"))]
    Complex(fn(Complex64) -> Complex64),
}

impl Operator for Unary {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, op) = (inputs.ty(0)?, *self);
        let refused = || unsupported!("it does not take {}", input.dtype);
        let of = |dtype| TensorType::new(dtype, &input.shape);
        match (input.dtype, op) {
            (DataType::String, _) => Err(refused()),
            (DataType::Complex64, _) => self.prepare_complex(input).ok_or_else(refused)?,
            (_, Self::Real | Self::Conj) => Prepared::view(input.clone()),
            (_, Self::Test(test)) => convert(of(DataType::Bool)?, move |x: f64| f64::from(u8::from(test(x)))),
            (DataType::F32, _) if op.has_vector_form() && input.len() >= 8 * PIECE => op.in_place(input.clone()),
            (DataType::F32, _) if op.has_vector_form() => Prepared::new(input.clone(), move |inputs, outputs| {
                op.run(inputs.get(0), outputs.get(0));
                Ok(())
            }),
            (DataType::F32 | DataType::F64, _) => {
                op.of_float(0.5).ok_or_else(refused)?;
                convert(input.clone(), move |x| op.of_float(x).unwrap_or(x))
            }
            _ => {
                op.of_integer(1).ok_or_else(refused)?;
                convert(input.clone(), move |x| op.of_integer(x).unwrap_or(x))
            }
        }
    }
}

impl Unary {
    pub(crate) fn has_vector_form(self) -> bool {
        use Unary::*;
        !matches!(self, Sign | Not | Real | Imag | Angle | Conj | Scalar(_) | Test(_) | Complex(_))
    }

    /// For a tensor so large that a second one would crowd the cache and the memory.
    fn in_place(self, output: TensorType) -> Result<Prepared> {
        Prepared::updating(output, move |_, Outputs { tensors, context, .. }| {
            context.run_in_pieces(elements_mut(tensors[0].bytes_mut()), PIECE, &|_, piece| {
                let mut before = [0.0; 1024];
                for values in piece.chunks_mut(before.len()) {
                    before[..values.len()].copy_from_slice(values);
                    self.run(&before[..values.len()], values);
                }
            })
        })
    }

    /// Computes a function that has a vector form.
    pub(crate) fn run(self, from: &[f32], to: &mut [f32]) {
        dispatch!(simd => self.run_on(simd, from, to));
    }

    #[inline(always)]
    fn run_on<S: Isa>(self, simd: S, from: &[f32], to: &mut [f32]) {
        let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
        macro_rules! each {
            (|$x:ident| $body:expr) => {
                map_vectors!(simd, to, |$x = from| $body)
            };
        }
        match self {
            Self::Sigmoid => each!(|x| vector::sigmoid(simd, x)),
            Self::Tanh => each!(|x| vector::tanh(simd, x)),
            Self::Ln => each!(|x| math::ln(simd, x)),
            Self::Clamp(clamp) => each!(|x| clamp.apply(simd, x)),
            Self::LeakyRelu(slope) => each!(|x| x.simd_lt(0.0).select(x * slope, x)),
            Self::Square => each!(|x| x * x),
            Self::Gelu => each!(|x| vector::gelu(simd, x)),
            // The rest share one loop, which keeps the library small. Its branch is always predicted.
            _ => each!(|x| match self {
                Self::Abs => x.abs(),
                Self::Neg => -x,
                Self::Sqrt => x.sqrt(),
                Self::Rsqrt => one / x.sqrt(),
                Self::Reciprocal => one / x,
                Self::Exp => math::exp(simd, x),
                Self::ExpM1 => vector::exp_m1(simd, x),
                Self::Ln1p => vector::ln_1p(simd, x),
                Self::Floor => x.floor(),
                Self::Ceil => x.ceil(),
                Self::Round => x.round_ties_even(),
                Self::Erf => vector::erf(simd, x),
                Self::Erfc => vector::erfc(simd, x),
                Self::GeluTanh => x * vector::sigmoid(simd, x * (x * x).mul_add(0.044_715, 1.0) * 1.595_769_2),
                Self::Softplus => vector::ln_1p(simd, math::exp(simd, -x.abs())) + x.simd_gt(0.0).select(x, zero),
                Self::Softsign => x / (x.abs() + 1.0),
                Self::Elu { alpha, scale } => x.simd_gt(0.0).select(x, vector::exp_m1(simd, x) * alpha) * scale,
                Self::HardSigmoid { alpha, beta } => Clamp { min: 0.0, max: 1.0 }.apply(simd, x * alpha + beta),
                _ => x,
            }),
        }
    }

    fn of_float(self, x: f64) -> Option<f64> {
        Some(match self {
            Self::Abs => x.abs(),
            Self::Neg => -x,
            Self::Square => x * x,
            Self::Sqrt => x.sqrt(),
            Self::Rsqrt => x.sqrt().recip(),
            Self::Reciprocal => x.recip(),
            Self::Exp => x.exp(),
            Self::ExpM1 => x.exp_m1(),
            Self::Ln => x.ln(),
            Self::Ln1p => x.ln_1p(),
            Self::Floor => x.floor(),
            Self::Ceil => x.ceil(),
            Self::Round => x.round_ties_even(),
            Self::Sign if x == 0.0 => 0.0,
            Self::Sign => x.signum(),
            Self::Sigmoid => (1.0 + (-x).exp()).recip(),
            Self::Tanh => x.tanh(),
            Self::Erf => special::erf(x),
            Self::Erfc => special::erfc(x),
            Self::Gelu => 0.5 * x * special::erfc(-x * FRAC_1_SQRT_2),
            Self::GeluTanh => 0.5 * x * (1.0 + (FRAC_2_SQRT_PI * FRAC_1_SQRT_2 * (x + 0.044_715 * x * x * x)).tanh()),
            Self::Softplus => special::softplus(x),
            Self::Softsign => x / (x.abs() + 1.0),
            Self::Clamp(clamp) => clamp.of_double(x),
            Self::LeakyRelu(slope) => x * if x < 0.0 { slope.into() } else { 1.0 },
            Self::Elu { alpha, scale } => f64::from(scale) * if x > 0.0 { x } else { f64::from(alpha) * x.exp_m1() },
            Self::HardSigmoid { alpha, beta } => (x * f64::from(alpha) + f64::from(beta)).clamp(0.0, 1.0),
            Self::Imag => 0.0,
            Self::Scalar(function) => function(x),
            _ => return None,
        })
    }

    fn of_integer(self, x: i64) -> Option<i64> {
        Some(match self {
            Self::Abs => x.wrapping_abs(),
            Self::Neg => x.wrapping_neg(),
            Self::Square => x.wrapping_mul(x),
            Self::Sign => x.signum(),
            Self::Not => i64::from(x == 0),
            Self::Floor | Self::Ceil | Self::Round => x,
            Self::Clamp(clamp) => clamp.of_integer(x),
            _ => return None,
        })
    }

    /// Those that are computed in double precision.
    fn of_complex(self) -> Option<fn(Complex64) -> Complex64> {
        Some(match self {
            Self::Reciprocal => |z| z.inv(),
            Self::Sqrt => complex::sqrt,
            Self::Rsqrt => |z| complex::sqrt(z).inv(),
            Self::Exp => Complex64::exp,
            Self::ExpM1 => complex::exp_m1,
            Self::Ln => Complex64::ln,
            Self::Ln1p => complex::ln_1p,
            Self::Sign => |z| if z == Complex64::ZERO { z } else { z / z.norm() },
            Self::Sigmoid => complex::sigmoid,
            Self::Tanh => complex::tanh,
            Self::Complex(function) => function,
            _ => return None,
        })
    }

    fn prepare_complex(self, input: &TensorType) -> Option<Result<Prepared>> {
        let to_real: fn(Complex32) -> f32 = match self {
            Self::Abs => |z| (f64::from(z.re).powi(2) + f64::from(z.im).powi(2)).sqrt() as f32,
            Self::Real => |z| z.re,
            Self::Imag => |z| z.im,
            Self::Angle => |z| z.arg(),
            Self::Neg => return Some(map_complex(input.clone(), |z| -z)),
            Self::Conj => return Some(map_complex(input.clone(), |z| z.conj())),
            Self::Square => return Some(map_complex(input.clone(), |z| z * z)),
            _ => return self.of_complex().map(|function| complex::map(input.clone(), function)),
        };
        Some(map_complex(TensorType { dtype: DataType::F32, shape: input.shape.clone() }, to_real))
    }
}

fn map_complex<T: bytemuck::Pod>(output: TensorType, function: fn(Complex32) -> T) -> Result<Prepared> {
    Prepared::new(output, move |inputs, outputs| {
        outputs.get(0).iter_mut().zip(inputs.get(0)).for_each(|(to, &z)| *to = function(z));
        Ok(())
    })
}

/// Applies a function to input 0, of any real type, by way of `i64` or `f64`.
pub(crate) fn convert<W: Wide>(output: TensorType, function: impl Fn(W) -> W + Send + 'static) -> Result<Prepared> {
    let (dtype, len) = (output.dtype, output.len());
    Prepared::new(output, move |inputs, outputs| {
        let mut values = [W::default(); 32];
        for start in (0..len).step_by(values.len()) {
            let values = &mut values[..(len - start).min(32)];
            W::read(inputs.slot(0).ty.dtype, inputs.bytes(0), start, 1, values);
            values.iter_mut().for_each(|value| *value = function(*value));
            W::write(dtype, outputs.bytes(0), start, values);
        }
        Ok(())
    })
}

/// To this type. Floats are cut toward zero, and integers wrap. Inputs: a tensor.
pub(crate) struct Cast(pub DataType);

impl Operator for Cast {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let input = inputs.ty(0)?;
        let output = TensorType::new(self.0, &input.shape)?;
        match (input.dtype, self.0) {
            (from, to) if from == to => Prepared::view(output),
            (DataType::String, _) | (_, DataType::String) => Err(unsupported!("strings cannot be cast")),
            (DataType::I32, DataType::F32) => Prepared::new(output, |inputs, outputs| {
                outputs.get(0).iter_mut().zip(inputs.get::<i32>(0)).for_each(|(to, &x)| *to = x as f32);
                Ok(())
            }),
            (from, _) if from.is_integer() => convert(output, |x: i64| x),
            _ => convert(output, |x: f64| x),
        }
    }
}
