//! Pixels and text, with a font that is part of the program.

use std::io::Write;

use anyhow::Result;
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

pub type Colour = [u8; 3];

pub const INK: Colour = [40, 40, 40];
pub const LETTER_WIDTH: usize = get_raster_width(FontWeight::Regular, RasterHeight::Size16);
pub const LINE_HEIGHT: usize = RasterHeight::Size16.val();

pub struct Canvas {
    width: usize,
    pixels: Vec<Colour>,
}

impl Canvas {
    pub fn new(width: usize, height: usize) -> Self {
        Self { width, pixels: vec![[255; 3]; width * height] }
    }

    fn pixel(&mut self, x: usize, y: usize) -> Option<&mut Colour> {
        self.pixels.get_mut(y * self.width + x).filter(|_| x < self.width)
    }

    /// Colours a rectangle. `colour` is given the place within it.
    pub fn paint(
        &mut self,
        (left, top): (usize, usize),
        (width, height): (usize, usize),
        colour: impl Fn(usize, usize) -> Colour,
    ) {
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            if let Some(pixel) = self.pixel(left + x, top + y) {
                *pixel = colour(x, y);
            }
        }
    }

    pub fn text(&mut self, (left, top): (usize, usize), text: &str) {
        for (column, letter) in text.chars().enumerate() {
            let Some(glyph) = get_raster(letter, FontWeight::Regular, RasterHeight::Size16) else { continue };
            for (y, row) in glyph.rows().enumerate() {
                for (x, cover) in row.iter().map(|cover| u16::from(*cover)).enumerate() {
                    if let Some(pixel) = self.pixel(left + column * LETTER_WIDTH + x, top + y) {
                        let blend =
                            |part: usize| (u16::from(pixel[part]) * (255 - cover) + u16::from(INK[part]) * cover) / 255;
                        *pixel = [0, 1, 2].map(|part| blend(part) as u8);
                    }
                }
            }
        }
    }

    pub fn write_png(&self, mut file: impl Write) -> Result<()> {
        // Through memory, because the encoder's errors hide that the disk is their cause.
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, (self.pixels.len() / self.width) as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(file.write_all(&bytes)?)
    }
}
