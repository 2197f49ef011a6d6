//! Rotary position embedding.

use crate::{
    error::{Result, ensure, invalid},
    runtime::graph::{Inputs, Operator, Prepared},
};

/// Turns pairs of each head's values by angles that depend on their position.
///
/// Inputs: `[batch, heads, steps, width]` or `[batch, steps, heads × width]`; cosines and sines; positions?. The tables
/// are `[batch, steps, pairs]`, or with positions `[positions, pairs]`. Positions are `[batch, steps]`, or a vector with
/// the first one of all batch entries or of each.
#[derive(Clone, Copy)]
pub(crate) struct Rotary {
    /// Whether a pair is two neighbours, and not one value from each half.
    pub interleaved: bool,
    /// For an input of three axes. 0 takes a head to be as wide as what is turned.
    pub heads: usize,
    /// How many values of a head are turned. 0 stands for all, and `None` for twice the width of the tables.
    pub turned: Option<usize>,
}

impl Operator for Rotary {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, table, interleaved) = (inputs.f32(0)?, inputs.f32(1)?, self.interleaved);
        let pairs = table.last()?;
        let misfit = || invalid!("{input} does not fit tables of shape {:?}", table.shape);
        let (batch, heads, steps, width) = match input.shape[..] {
            [batch, heads, steps, width] => (batch, heads, steps, width),
            [batch, steps, all] => {
                let heads = if self.heads == 0 { all.checked_div(2 * pairs).unwrap_or(0) } else { self.heads };
                (batch, heads, steps, all.checked_div(heads).filter(|width| width * heads == all).ok_or_else(misfit)?)
            }
            _ => return Err(misfit()),
        };
        let turned = self.turned.map_or(2 * pairs, |turned| if turned == 0 { width } else { turned });
        let positions = inputs.has(3).then(|| inputs.integer(3)).transpose()?;
        let (entries, are_listed) = match (&table.shape[..], positions.map(|ty| &ty.shape[..])) {
            (&[entries, own, _], None) | ([_, _], Some(&[entries, own])) if own == steps => (entries, true),
            ([_, _], Some(&[entries])) => (entries, false),
            ([_, _], Some([])) => (1, false),
            _ => return Err(misfit()),
        };
        if inputs.f32(2)? != table || turned != 2 * pairs || turned > width || !(entries == batch || entries == 1) {
            return Err(misfit());
        }
        let (heads_first, rows) = (input.rank() == 4, table.len() / pairs.max(1));
        Prepared::new(input.clone(), move |inputs, outputs| {
            let heads_of_input = inputs.get::<f32>(0).chunks_exact(width);
            for (index, (from, to)) in heads_of_input.zip(outputs.get::<f32>(0).chunks_exact_mut(width)).enumerate() {
                let (entry, step) =
                    (index / heads / steps % entries, if heads_first { index } else { index / heads } % steps);
                let position = match (inputs.has(3), are_listed) {
                    (false, _) => (entry * steps + step) as i64,
                    (true, true) => inputs.element(3, entry * steps + step),
                    (true, false) => inputs.element::<i64>(3, entry).saturating_add(step as i64),
                };
                ensure!((0..rows as i64).contains(&position), "position {position} is outside the table of {rows}");
                let [cosines, sines] =
                    [1, 2].map(|index| &inputs.get::<f32>(index)[position as usize * pairs..][..pairs]);
                for (pair, (cosine, sine)) in cosines.iter().zip(sines).enumerate() {
                    let (a, b) = if interleaved { (2 * pair, 2 * pair + 1) } else { (pair, pairs + pair) };
                    (to[a], to[b]) = (cosine * from[a] - sine * from[b], sine * from[a] + cosine * from[b]);
                }
                to[turned..].copy_from_slice(&from[turned..]);
            }
            Ok(())
        })
    }
}
