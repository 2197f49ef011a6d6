//! Brings the operands of ONNX Runtime's attention operators to the form that attention takes.

use crate::{
    error::{Result, ensure, invalid, unsupported},
    runtime::{
        graph::{DataType, Inputs, Operator, Prepared, TensorType},
        ops::shape::moves,
    },
};

/// The input itself, which must have so many axes. Inputs: any tensor.
pub(crate) struct HasRank(pub usize);

moves!(HasRank, |self, inputs| {
    let input = inputs.ty(0)?;
    ensure!(input.rank() == self.0, "{input} does not have {} axes", self.0);
    Prepared::view(input.clone())
});

/// A bias `[batch, 1, queries or 1, keys]` that is this value at padding and 0 elsewhere.
///
/// Inputs: integers, and the shape of the keys, `[batch, heads, keys, width]`. The integers are each entry's end; or all
/// ends and then all starts; or flags `[batch, keys]` or `[batch, queries, keys]`, which are positive for a real key.
pub(crate) struct PaddingBias(pub f32);

impl Operator for PaddingBias {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (mask, padding) = (inputs.integer(0)?, self.0);
        let &[batch, _, keys, _] = &inputs.sizes(1)?[..] else {
            return Err(invalid!("the keys do not have four axes"));
        };
        let (entries, queries, flags) = match mask.shape[..] {
            [count] if count == batch || count == 2 * batch => (batch, 1, None),
            [entries, flags] if flags == keys || flags == 1 => (entries, 1, Some(flags)),
            [entries, queries, flags] if flags == keys => (entries, queries, Some(flags)),
            _ => return Err(unsupported!("a mask of shape {:?} is not supported for {keys} keys", mask.shape)),
        };
        let has_starts = mask.len() > batch;
        Prepared::new(TensorType::new(DataType::F32, &[entries, 1, queries, keys])?, move |inputs, outputs| {
            let number = |index: usize| inputs.element::<i64>(0, index);
            for (index, bias) in outputs.get::<f32>(0).iter_mut().enumerate() {
                let (row, key) = (index / keys, index % keys);
                let is_real = match flags {
                    Some(flags) => number(row * flags + key % flags) > 0,
                    None => (if has_starts { number(batch + row) } else { 0 }..number(row)).contains(&(key as i64)),
                };
                *bias = if is_real { 0.0 } else { padding };
            }
            Ok(())
        })
    }
}
