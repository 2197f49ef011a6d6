//! Resizing, cutting up and decoding images, for graphs that treat a spectrogram as one.

use super::window::{Sliding, Windows};
use crate::{
    error::{Result, ensure, invalid},
    runtime::graph::{DataType, Inputs, Operator, Prepared, Role, TensorType},
};

/// TensorFlow's resizing. Inputs: `[batch, height, width, channels]`, floats unless `nearest`; `[height, width]`.
#[derive(Clone, Copy)]
pub(crate) struct Resize {
    /// The nearest pixel, not a bilinear mix of four.
    pub nearest: bool,
    pub align_corners: bool,
    pub half_pixel_centers: bool,
}

impl Resize {
    /// For each output position: the inputs on either side, and the weight of the second.
    fn sources(self, from: usize, to: usize) -> Vec<(usize, usize, f32)> {
        let scale =
            if self.align_corners && to > 1 { (from - 1) as f32 / (to - 1) as f32 } else { from as f32 / to as f32 };
        let shift = if self.half_pixel_centers { 0.5 } else { 0.0 };
        let source = |index: usize| {
            let (at, held) = ((index as f32 + shift) * scale, |at: f32| (at as usize).min(from - 1));
            match self.nearest {
                true => (held(if self.align_corners { at.round() } else { at }), 0, 0.0),
                false => (held((at - shift).floor()), held((at - shift).ceil()), (at - shift) - (at - shift).floor()),
            }
        };
        (0..to).map(source).collect()
    }
}

impl Operator for Resize {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, wanted) = (if self.nearest { inputs.ty(0) } else { inputs.f32(0) }?, inputs.sizes(1)?);
        let (&[batch, height, width, channels], &[new_height, new_width]) = (&input.shape[..], &wanted[..]) else {
            return Err(invalid!("{input} cannot be resized to {wanted:?}"));
        };
        ensure!(height > 0 && width > 0, "{input} has no pixels");
        let output = input.with_shape(&[batch, new_height, new_width, channels])?;
        inputs.afford::<[usize; 3]>(new_height + new_width)?;
        let (rows, columns) = (self.sources(height, new_height), self.sources(width, new_width));
        let (nearest, pixel) = (self.nearest, channels * input.dtype.size());
        Prepared::new(output, move |inputs, outputs| {
            for (index, line) in outputs.bytes(0).chunks_exact_mut(new_width * pixel).enumerate() {
                let (top, bottom, down) = rows[index % new_height];
                let at = |row, column| {
                    &inputs.bytes(0)[((index / new_height * height + row) * width + column) * pixel..][..pixel]
                };
                for (to, &(left, right, across)) in line.chunks_exact_mut(pixel).zip(&columns) {
                    if nearest {
                        to.copy_from_slice(at(top, left));
                        continue;
                    }
                    let corners = [at(top, left), at(top, right), at(bottom, left), at(bottom, right)];
                    let [a, b, c, d] = corners.map(bytemuck::cast_slice::<u8, f32>);
                    for (n, slot) in bytemuck::cast_slice_mut::<u8, f32>(to).iter_mut().enumerate() {
                        let (upper, lower) = (a[n] + (b[n] - a[n]) * across, c[n] + (d[n] - c[n]) * across);
                        *slot = upper + (lower - upper) * down;
                    }
                }
            }
            Ok(())
        })
    }
}

/// Puts each window's values one after another, as the channels. Inputs: `[batch, spatial…, channels]` of floats.
pub(crate) struct Patches {
    pub kernel: Vec<usize>,
    pub sliding: Sliding,
}

impl Operator for Patches {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (input, windows) = (inputs.f32(0)?, Windows::new(inputs, &self.kernel, &self.sliding)?);
        let (channels, scratch) = (input.last()?, windows.scratch());
        let prepared = Prepared::new(
            windows.output(input, windows.taps.len().saturating_mul(channels))?,
            move |inputs, outputs| {
                let (to, scratch) = outputs.with_scratch::<f32, f32>(0);
                let values = windows.padded(inputs.get(0), 0.0, scratch);
                let places =
                    windows.starts.iter().flat_map(|start| windows.taps.iter().map(move |tap| (start + tap) as usize));
                to.chunks_exact_mut(channels)
                    .zip(places)
                    .for_each(|(to, at)| to.copy_from_slice(&values[at..][..channels]));
                Ok(())
            },
        );
        Ok(prepared?.scratch::<f32>(scratch))
    }

    fn role(&self) -> Role {
        Role::Moves
    }
}

/// What a probe takes for the height and the width of a picture in a file.
const LIKELY_SIDE: usize = 256;

/// Gives `[height, width, channels]` bytes, with 1 or 3 channels, or the file's own number for 0. Inputs: the file.
pub(crate) struct DecodeJpeg(pub usize);

impl Operator for DecodeJpeg {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        inputs.of(0, DataType::String)?;
        let (channels, side) = (self.0, LIKELY_SIDE);
        let likely = TensorType::new(DataType::U8, &[side, side, if channels == 0 { 3 } else { channels }])?;
        Prepared::resizing(vec![likely], move |inputs, outputs| decode_jpeg(inputs.bytes(0), channels, outputs))
    }
}

#[cfg(feature = "jpeg")]
fn decode_jpeg(file: &[u8], channels: usize, outputs: &mut crate::runtime::graph::Outputs) -> Result<()> {
    use zune_jpeg::{
        JpegDecoder,
        zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions},
    };
    let damaged = |error| invalid!("the JPEG file cannot be read: {error}");
    let mut header = JpegDecoder::new(ZCursor::new(file));
    header.decode_headers().map_err(damaged)?;
    let info = header.info().ok_or_else(|| invalid!("the JPEG file has no image"))?;
    let grey = channels == 1 || (channels == 0 && info.components == 1);
    let shape = [info.height.into(), info.width.into(), if grey { 1 } else { 3 }];
    // A progressive file is held as coefficients first.
    outputs.context.budget.afford(crate::runtime::graph::volume(&[shape[0], shape[1], 8]))?;
    let options =
        DecoderOptions::default().jpeg_set_out_colorspace(if grey { ColorSpace::Luma } else { ColorSpace::RGB });
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(file), options.set_strict_mode(true));
    decoder.decode_into(outputs.resize(0, DataType::U8, &shape)?).map_err(damaged)
}

#[cfg(not(feature = "jpeg"))]
fn decode_jpeg(_: &[u8], _: usize, _: &mut crate::runtime::graph::Outputs) -> Result<()> {
    Err(crate::error::missing_feature("jpeg"))
}
