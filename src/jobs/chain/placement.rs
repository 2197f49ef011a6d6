//! Where frames and bins lie among the axes of a model's input.

use crate::{
    error::{Result, invalid},
    runtime::TensorInfo,
    signal::{AxisOrder, FeatureKind, Shape},
};

const MOST_USUAL_BINS: usize = 2049;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Placement {
    pub order: AxisOrder,
    /// The frames, or samples, that the input takes; `None` for any number.
    pub frames: Option<usize>,
    shape: Vec<usize>,
    /// The axis that grows with the frames, and by how much.
    growing: (usize, usize),
    /// Whether the input states the number of bins, and does not merely leave room for it.
    stated: bool,
}

impl Placement {
    pub fn new(input: &TensorInfo, row: Shape, chosen: Option<AxisOrder>) -> Result<Self> {
        let orders = [AxisOrder::FramesFirst, AxisOrder::BinsFirst].into_iter();
        let orders = orders.filter(|order| chosen.is_none_or(|chosen| chosen == *order));
        // With no shape stated, a batch of one is the usual form.
        let open = vec![None; if row.kind == FeatureKind::Samples { 2 } else { 3 }];
        let declared = input.shape.as_deref().unwrap_or(&open);
        let mut fits: Vec<_> = orders.filter_map(|order| Self::fit(declared, row, order)).collect();
        // A model that fixes its frames and not its bins is far rarer than a recipe with the wrong number of bins.
        let any_stated = fits.iter().any(|fit| fit.stated);
        fits.retain(|fit| fit.stated || !(any_stated || (chosen.is_none() && fit.frames > Some(1))));
        // Any axis of 1 could be a single frame, so that reading comes last.
        if fits.iter().any(|fit| fit.frames != Some(1)) {
            fits.retain(|fit| fit.frames != Some(1));
        }
        match &fits[..] {
            [fit] => Ok(fit.clone()),
            [fit, _] if row.bins == 1 || fit.frames == Some(1) => Ok(fit.clone()),
            [] if row.kind == FeatureKind::Samples => {
                Err(invalid!("the input {input} is no waveform; give the \"recipe\" of the features that it takes"))
            }
            [] => Err(invalid!(
                "frames of {} bins do not fit the input {input}; change the \"recipe\" or \"before\" that gives them",
                row.bins
            )),
            _ => Err(invalid!(
                "the input {input} fits both orders; set \"axis_order\" to \"frames_first\" or \"bins_first\""
            )),
        }
    }

    fn fit(declared: &[Option<usize>], row: Shape, order: AxisOrder) -> Option<Self> {
        let mut shape: Vec<_> = declared.iter().map(|size| size.unwrap_or(1)).collect();
        let mut axes: Vec<_> = (0..declared.len()).collect();
        if row.is_complex() {
            shape[axes.pop().filter(|last| declared[*last].is_none_or(|size| size == 2))?] = 2;
        }
        let large: Vec<_> = axes.iter().copied().filter(|axis| shape[*axis] != 1).collect();
        let placed = |frames: usize, size: Option<usize>, per_frame: usize, shape: &[usize]| Self {
            order,
            frames: size.map(|size| size / per_frame),
            shape: shape.to_vec(),
            growing: (frames, per_frame),
            stated: true,
        };
        if row.bins == 1 {
            let open = axes.iter().rfind(|axis| declared[**axis].is_none());
            let axis = *large.first().or(open).or(axes.last()).filter(|_| large.len() <= 1)?;
            // As `[batch, frames, bins]` is, a short fixed axis beside an open one is a frame of features.
            let holds_frames = open.is_some_and(|open| ![0, axis].contains(open)) && shape[axis] <= MOST_USUAL_BINS;
            return (!holds_frames).then(|| placed(axis, declared[axis], 1, &shape));
        }
        // The first of three or more axes is the batch, unless it is the only place for something.
        let usable = &axes[usize::from(axes.len() >= 3 && shape[0] == 1)..];
        let pairs = usable.iter().flat_map(|&first| usable.iter().map(move |&second| (first, second)));
        let pairs = pairs.filter(|(first, second)| first < second);
        let pairs = pairs
            .map(|(first, second)| if order == AxisOrder::FramesFirst { (first, second) } else { (second, first) });
        let best = pairs
            .filter(|(frames, bins)| large.iter().all(|axis| axis == frames || axis == bins))
            .filter(|(_, bins)| declared[*bins].is_none_or(|size| size == row.bins))
            .max_by_key(|(frames, bins)| (declared[*bins].is_some(), declared[*frames] != Some(1)));
        if let Some((frames, bins)) = best {
            shape[bins] = row.bins;
            return Some(Self { stated: declared[bins].is_some(), ..placed(frames, declared[frames], 1, &shape) });
        }
        // All frames flattened into one axis.
        match large[..] {
            [axis] if shape[axis].is_multiple_of(row.bins) => Some(placed(axis, declared[axis], row.bins, &shape)),
            _ => None,
        }
    }

    /// `None` where the frames are flattened.
    pub fn frame_axis(&self) -> Option<usize> {
        (self.growing.1 == 1).then_some(self.growing.0)
    }

    pub fn shape_for(&mut self, frames: usize) -> &[usize] {
        self.shape[self.growing.0] = frames.saturating_mul(self.growing.1);
        &self.shape
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::DataType;

    /// In `declared`, 0 is an open axis.
    fn place(declared: &[usize], row: Shape, chosen: Option<AxisOrder>) -> Result<(AxisOrder, Vec<usize>), String> {
        let shape = Some(declared.iter().map(|size| Some(*size).filter(|size| *size > 0)).collect());
        let input = TensorInfo { name: "x".into(), data_type: DataType::F32, shape, quantization: None };
        let mut placement = Placement::new(&input, row, chosen).map_err(|error| error.to_string())?;
        Ok((placement.order, placement.shape_for(placement.frames.unwrap_or(77)).to_vec()))
    }

    #[test]
    fn usual_shapes_are_recognised() {
        use AxisOrder::*;
        let complex = Shape { kind: FeatureKind::Complex, bins: 257 };
        for (declared, row, order, shape) in [
            (&[1, 49, 10, 1][..], Shape::real(10), FramesFirst, &[1, 49, 10, 1][..]),
            (&[0, 1, 40, 101], Shape::real(40), BinsFirst, &[1, 1, 40, 101]),
            (&[0, 0, 80], Shape::real(80), FramesFirst, &[1, 77, 80]),
            (&[0, 80, 0], Shape::real(80), BinsFirst, &[1, 80, 77]),
            (&[1, 0, 40, 1], Shape::real(40), FramesFirst, &[1, 77, 40, 1]),
            (&[1, 1, 257], Shape::real(257), FramesFirst, &[1, 1, 257]),
            (&[1, 257, 1, 2], complex, FramesFirst, &[1, 257, 1, 2]),
            (&[0, 16_000], Shape::SAMPLES, FramesFirst, &[1, 16_000]),
            (&[0, 0], Shape::SAMPLES, FramesFirst, &[1, 77]),
            (&[0, 0, 16_000], Shape::SAMPLES, FramesFirst, &[1, 1, 16_000]),
            (&[0, 512], Shape::SAMPLES, FramesFirst, &[1, 512]),
            (&[0, 1], Shape::SAMPLES, FramesFirst, &[77, 1]),
        ] {
            assert_eq!(place(declared, row, None), Ok((order, shape.to_vec())), "{declared:?}");
        }
    }

    #[test]
    fn a_shape_that_fits_both_orders_needs_a_choice() {
        for declared in [&[1, 64, 64][..], &[1, 1920], &[0, 0, 0]] {
            assert!(place(declared, Shape::real(64), None).unwrap_err().contains("axis_order"), "{declared:?}");
            assert_eq!(place(declared, Shape::real(64), Some(AxisOrder::BinsFirst)).unwrap().0, AxisOrder::BinsFirst);
        }
    }

    #[test]
    fn a_wrong_or_missing_recipe_is_never_read_as_another_layout() {
        for declared in [&[1, 49, 10][..], &[0, 0, 20], &[0, 20, 0], &[1, 0, 20, 1]] {
            assert!(place(declared, Shape::real(13), None).unwrap_err().contains("13 bins"), "{declared:?}");
            assert!(place(declared, Shape::SAMPLES, None).unwrap_err().contains("recipe"), "{declared:?}");
        }
        assert_eq!(place(&[0, 0, 20], Shape::real(13), Some(AxisOrder::BinsFirst)).unwrap().1, [1, 13, 20]);
    }
}
