//! Interpolating to another size, one axis after another.

use crate::{
    error::{Result, ensure},
    runtime::graph::{Inputs, Operator, Prepared, resolve_axis, to_size},
};

/// Which of two neighbours is the nearest.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Nearest {
    HalfDown,
    HalfUp,
    Floor,
    Ceil,
    /// The later one along an axis that shrinks, and else the earlier one.
    CeilIfShrinking,
}

impl Nearest {
    fn choose(self, position: f32, scale: f32) -> f32 {
        // What should be a half may have been rounded to just beside it.
        const HALF_TOLERANCE: f32 = 1e-6;
        let is_half = (position - position.floor() - 0.5).abs() <= HALF_TOLERANCE;
        match self {
            Self::HalfDown if is_half => position.floor(),
            Self::HalfUp if is_half => position.ceil(),
            Self::HalfDown | Self::HalfUp => position.round(),
            Self::Ceil => position.ceil(),
            Self::CeilIfShrinking if scale < 1.0 => position.ceil(),
            Self::Floor | Self::CeilIfShrinking => position.floor(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Interpolation {
    Nearest(Nearest),
    Linear,
    /// With the coefficient of Keys' kernel.
    Cubic(f32),
}

/// Where an output lies in the input.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Coordinates {
    HalfPixel,
    /// Centred, where a scale does not give a whole size.
    HalfPixelSymmetric,
    /// But a single output lies on the first input.
    PyTorchHalfPixel,
    /// Half a pixel is added, and not taken off again.
    HalfPixelForward,
    AlignCorners,
    Asymmetric,
}

/// Whether sizes are met each, or by one scale for all axes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Aspect {
    Stretch,
    NotLarger,
    NotSmaller,
}

/// Inputs: floats, scales?, sizes?. One of the two has a number for each of `axes`.
#[derive(Clone)]
pub(crate) struct Resize {
    pub interpolation: Interpolation,
    pub coordinates: Coordinates,
    pub aspect: Aspect,
    /// All of them, if `None`.
    pub axes: Option<Vec<i64>>,
    /// Whether the kernel widens when an axis shrinks.
    pub antialias: bool,
    /// Whether places outside the input count for nothing. Otherwise the edge repeats.
    pub exclude_outside: bool,
}

/// The change of one axis: each output is a weighted sum of `taps` inputs.
struct Pass {
    size: usize,
    inner: usize,
    len: usize,
    taps: usize,
    sources: Vec<(usize, f32)>,
}

impl Resize {
    /// In single precision and in ONNX Runtime's order, because the rounding decides which neighbour is the nearest.
    fn position(&self, index: f32, size: f32, new_size: f32, scale: f32) -> f32 {
        match self.coordinates {
            Coordinates::PyTorchHalfPixel | Coordinates::AlignCorners if new_size == 1.0 => 0.0,
            Coordinates::HalfPixel | Coordinates::PyTorchHalfPixel => (index + 0.5) / scale - 0.5,
            Coordinates::HalfPixelSymmetric => {
                let offset = size / 2.0 * (1.0 - new_size / (size * scale));
                (f64::from(offset) + (f64::from(index) + 0.5) / f64::from(scale) - 0.5) as f32
            }
            Coordinates::HalfPixelForward => (index + 0.5) / scale,
            Coordinates::AlignCorners => index * (size - 1.0) / (new_size - 1.0),
            Coordinates::Asymmetric => index / scale,
        }
    }

    fn weight(&self, distance: f64) -> f64 {
        match self.interpolation {
            Interpolation::Nearest(_) => 1.0,
            Interpolation::Linear => (1.0 - distance).max(0.0),
            Interpolation::Cubic(a) => match (f64::from(a), distance) {
                (a, x @ ..=1.0) => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
                (a, x @ ..2.0) => a * (((x - 5.0) * x + 8.0) * x - 4.0),
                _ => 0.0,
            },
        }
    }

    fn sources(&self, inputs: &Inputs, size: usize, new_size: usize, scale: f64) -> Result<(usize, Vec<(usize, f32)>)> {
        let squeeze = if self.antialias { scale.min(1.0) } else { 1.0 };
        let taps = match self.interpolation {
            Interpolation::Nearest(_) => 1,
            Interpolation::Linear => 2 * to_size((1.0 / squeeze).ceil().min(1e9) as i64)?,
            Interpolation::Cubic(_) => 2 * to_size((2.0 / squeeze).ceil().min(1e9) as i64)?,
        };
        inputs.afford::<(usize, f32)>(taps.saturating_mul(new_size))?;
        let (mut sources, last) = (Vec::new(), size as f64 - 1.0);
        for index in 0..new_size {
            let position = self.position(index as f32, size as f32, new_size as f32, scale as f32);
            let at = f64::from(position);
            let first = match self.interpolation {
                Interpolation::Nearest(nearest) => nearest.choose(position, scale as f32).into(),
                _ => at.floor() + 1.0 - (taps / 2) as f64,
            };
            let places = (0..taps).map(|tap| first + tap as f64);
            let weight = |place: f64| match self.exclude_outside && taps > 1 && !(0.0..=last).contains(&place) {
                true => 0.0,
                false => self.weight((place - at).abs() * squeeze),
            };
            let total: f64 = places.clone().map(weight).sum();
            sources.extend(places.map(|place| (place.clamp(0.0, last) as usize, (weight(place) / total) as f32)));
        }
        Ok((taps, sources))
    }

    /// Each axis to change, with its new size and its scale.
    fn targets(&self, inputs: &Inputs) -> Result<Vec<(usize, usize, f64)>> {
        let input = inputs.f32(0)?;
        let axes = self.axes.clone().unwrap_or_else(|| (0..input.rank() as i64).collect());
        let by_size = inputs.has(2) && inputs.ty(2)?.len() > 0;
        let numbers = inputs.floats(if by_size { 2 } else { 1 })?;
        ensure!(numbers.len() == axes.len(), "it needs a scale or a size for each of {} axes", axes.len());
        let mut scales = Vec::new();
        for (&axis, number) in axes.iter().zip(numbers) {
            let axis = resolve_axis(axis, input.rank())?;
            let size = input.shape[axis] as f64;
            let scale = if by_size { number / size } else { number };
            // An empty axis stays empty, as that of an empty batch does.
            if size > 0.0 || (by_size && number != 0.0) {
                ensure!(scale > 0.0 && scale.is_finite(), "a scale or a size is not positive");
                scales.push((axis, size, scale));
            }
        }
        let all = scales.iter().map(|&(_, _, scale)| scale);
        let common = match self.aspect {
            Aspect::NotLarger if by_size => all.reduce(f64::min),
            Aspect::NotSmaller if by_size => all.reduce(f64::max),
            _ => None,
        };
        let target = |&(axis, size, scale): &(usize, f64, f64)| {
            let scale = common.unwrap_or(scale);
            let new_size = if by_size { (size * scale).round() } else { f64::from(size as f32 * scale as f32) };
            Ok((axis, to_size(new_size as i64)?, scale))
        };
        scales.iter().map(target).collect()
    }
}

impl Operator for Resize {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (mut output, mut passes) = (inputs.f32(0)?.clone(), Vec::new());
        let targets = self.targets(inputs)?;
        // Scales so near 1 that no size changes leave the values as they are too, in ONNX Runtime as in PyTorch.
        if targets.iter().all(|&(axis, new_size, _)| output.shape[axis] == new_size) {
            return Prepared::view(output);
        }
        for (axis, new_size, scale) in targets.into_iter().filter(|&(_, _, scale)| scale != 1.0) {
            let (_, size, inner) = output.around(axis);
            ensure!(size > 0, "an axis is named twice");
            output = output.resized(axis, new_size)?;
            let (taps, sources) = self.sources(inputs, size, new_size, scale)?;
            passes.push(Pass { size, inner, len: output.len(), taps, sources });
        }
        let Some(last) = passes.pop() else { return Prepared::view(output) };
        let between = passes.iter().map(|pass| pass.len).max().unwrap_or(0);
        let prepared = Prepared::new(output, move |inputs, outputs| {
            let (to, scratch) = outputs.with_scratch::<f32, f32>(0);
            let (mut done, mut next) = scratch.split_at_mut(between);
            for (index, pass) in passes.iter().enumerate() {
                pass.run(if index == 0 { inputs.get(0) } else { done }, next);
                (done, next) = (next, done);
            }
            last.run(if passes.is_empty() { inputs.get(0) } else { done }, to);
            Ok(())
        })?;
        Ok(prepared.scratch::<[f32; 2]>(between))
    }
}

impl Pass {
    fn run(&self, from: &[f32], to: &mut [f32]) {
        let (inner, block) = (self.inner, self.sources.len() / self.taps * self.inner);
        for (to, from) in to[..self.len].chunks_exact_mut(block).zip(from.chunks_exact(self.size * inner)) {
            for (to, sources) in to.chunks_exact_mut(inner).zip(self.sources.chunks_exact(self.taps)) {
                to.fill(0.0);
                for &(source, weight) in sources {
                    to.iter_mut().zip(&from[source * inner..]).for_each(|(sum, x)| *sum += weight * x);
                }
            }
        }
    }
}
