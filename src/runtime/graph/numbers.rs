//! Elements of any real type as `i64` or `f64`, so that an operator off the hot path is compiled twice, not per type.

use bytemuck::Pod;

use super::{DataType, elements, elements_mut};

/// `i64` or `f64`. Conversions are those of `as`; a complex number gives and takes its real part.
pub(crate) trait Wide: Pod + Default + PartialOrd {
    /// Fills `to` from the elements `start`, `start + step`, and so on.
    fn read(dtype: DataType, from: &[u8], start: usize, step: usize, to: &mut [Self]);

    /// Writes consecutive elements from `start` on.
    fn write(dtype: DataType, to: &mut [u8], start: usize, from: &[Self]);

    fn get(dtype: DataType, from: &[u8], index: usize) -> Self {
        let mut value = [Self::default()];
        Self::read(dtype, from, index, 0, &mut value);
        value[0]
    }
}

#[inline(always)]
fn widen<T: Pod, W>(from: &[u8], start: usize, step: usize, to: &mut [W], convert: impl Fn(T) -> W) {
    let from = elements::<T>(from);
    to.iter_mut().enumerate().for_each(|(index, slot)| *slot = convert(from[start + index * step]));
}

#[inline(always)]
fn narrow<T: Pod, W: Copy>(to: &mut [u8], start: usize, from: &[W], convert: impl Fn(W) -> T) {
    elements_mut::<T>(to)[start..].iter_mut().zip(from).for_each(|(slot, &value)| *slot = convert(value));
}

macro_rules! wide {
    ($wide:ty) => {
        #[allow(clippy::unnecessary_cast)]
        impl Wide for $wide {
            #[inline(never)]
            fn read(dtype: DataType, from: &[u8], start: usize, step: usize, to: &mut [Self]) {
                match dtype {
                    DataType::F32 => widen(from, start, step, to, |x: f32| x as Self),
                    DataType::F64 => widen(from, start, step, to, |x: f64| x as Self),
                    DataType::I8 => widen(from, start, step, to, |x: i8| x as Self),
                    DataType::I16 => widen(from, start, step, to, |x: i16| x as Self),
                    DataType::I32 => widen(from, start, step, to, |x: i32| x as Self),
                    DataType::I64 => widen(from, start, step, to, |x: i64| x as Self),
                    DataType::Complex64 => widen(from, start, step, to, |x: [f32; 2]| x[0] as Self),
                    DataType::U8 | DataType::Bool | DataType::String => widen(from, start, step, to, |x: u8| x as Self),
                }
            }

            #[inline(never)]
            fn write(dtype: DataType, to: &mut [u8], start: usize, from: &[Self]) {
                match dtype {
                    DataType::F32 => narrow(to, start, from, |x| x as f32),
                    DataType::F64 => narrow(to, start, from, |x| x as f64),
                    DataType::I8 | DataType::U8 | DataType::String => narrow(to, start, from, |x| x as i32 as u8),
                    DataType::I16 => narrow(to, start, from, |x| x as i32 as i16),
                    DataType::I32 => narrow(to, start, from, |x| x as i32),
                    DataType::I64 => narrow(to, start, from, |x| x as i64),
                    DataType::Complex64 => narrow(to, start, from, |x| [x as f32, 0.0]),
                    DataType::Bool => narrow(to, start, from, |x| u8::from(x != Self::default())),
                }
            }
        }
    };
}
wide!(i64);
wide!(f64);

pub(crate) fn to_vec<W: Wide>(dtype: DataType, bytes: &[u8]) -> Vec<W> {
    let mut values = vec![W::default(); bytes.len() / dtype.size()];
    W::read(dtype, bytes, 0, 1, &mut values);
    values
}
