//! One heat map with its axes and colour bar.

use std::ops::Range;

use super::{
    canvas::{Canvas, Colour, INK, LETTER_WIDTH, LINE_HEIGHT},
    levels::{Levels, Palette},
};

pub const WIDTH: usize = 1000;
pub const HEIGHT: usize = 340;
const PLOT_LEFT: usize = 72;
const PLOT_TOP: usize = 34;
const PLOT_WIDTH: usize = 820;
const PLOT_HEIGHT: usize = 256;
const BAR_LEFT: usize = PLOT_LEFT + PLOT_WIDTH + 16;
const BAR_WIDTH: usize = 14;
const TICK: usize = 4;

/// What the axes measure.
pub struct Axes {
    pub seconds: f64,
    /// The centre of each bin, where bins are frequencies.
    pub hertz: Option<Vec<f32>>,
}

/// Round values within `range`, about `wanted` of them, with their labels.
fn ticks(range: Range<f64>, wanted: f64) -> Vec<(f64, String)> {
    let rough = (range.end - range.start) / wanted;
    if !rough.is_normal() {
        return Vec::new();
    }
    let magnitude = rough.log10().floor();
    let step = [1.0, 2.0, 5.0, 10.0].map(|digit| digit * 10f64.powf(magnitude)).into_iter().find(|step| *step >= rough);
    let step = step.unwrap_or(rough);
    let label = |value: f64| match step.log10().floor() as i32 {
        _ if value == 0.0 => "0".to_owned(),
        exponent @ -4..=5 => format!("{value:.*}", (-exponent).max(0) as usize),
        _ => format!("{value:.1e}"),
    };
    let counts = (range.start / step).ceil() as i64..=(range.end / step).floor() as i64;
    counts.take(20).map(|count| count as f64 * step).map(|value| (value, label(value))).collect()
}

struct Panel<'a> {
    canvas: &'a mut Canvas,
    top: usize,
}

impl Panel<'_> {
    /// The pixel row that lies this share of the way up the plot.
    fn row(&self, share: f64) -> usize {
        self.top + ((1.0 - share.clamp(0.0, 1.0)) * (PLOT_HEIGHT - 1) as f64).round() as usize
    }

    fn label_left(&mut self, share: f64, label: &str) {
        let row = self.row(share);
        self.canvas.paint((PLOT_LEFT - TICK, row), (TICK, 1), |_, _| INK);
        self.canvas
            .text(((PLOT_LEFT - 2 * TICK).saturating_sub(label.len() * LETTER_WIDTH), row - LINE_HEIGHT / 2), label);
    }

    fn heading(&mut self, left: usize, text: &str) {
        self.canvas.text((left, self.top - LINE_HEIGHT - 10), text);
    }

    fn time_axis(&mut self, seconds: f64) {
        let bottom = self.top + PLOT_HEIGHT;
        for (value, label) in ticks(0.0..seconds, 10.0) {
            let column = PLOT_LEFT + (value / seconds * (PLOT_WIDTH - 1) as f64) as usize;
            self.canvas.paint((column, bottom), (1, TICK), |_, _| INK);
            self.canvas.text((column.saturating_sub(label.len() * LETTER_WIDTH / 2), bottom + TICK + 2), &label);
        }
        self.canvas.text((PLOT_LEFT + PLOT_WIDTH / 2 - 4 * LETTER_WIDTH, bottom + TICK + LINE_HEIGHT + 6), "time (s)");
    }

    fn bin_axis(&mut self, bins: usize, hertz: Option<&[f32]>) {
        let share = |bin: f64| (bin + 0.5) / bins as f64;
        self.heading(PLOT_LEFT - 5 * LETTER_WIDTH, if hertz.is_some() { "  Hz" } else { " bin" });
        let Some(hertz @ [lowest, .., highest]) = hertz else {
            let whole = ticks(0.0..(bins - 1) as f64, 6f64.min((bins - 1) as f64));
            return whole.iter().for_each(|(bin, label)| self.label_left(share(*bin), label));
        };
        // Mel bands crowd the high frequencies together, so even steps would leave most of the axis bare.
        let is_linear = hertz[bins / 2] > 0.4 * (lowest + highest);
        let octaves = (0..12).map(|octave| 125 << octave).map(|value: u32| (f64::from(value), value.to_string()));
        let marks = if is_linear { ticks(f64::from(*lowest)..f64::from(*highest), 8.0) } else { octaves.collect() };
        let mut last_row = usize::MAX;
        for (value, label) in marks.into_iter().filter(|(value, _)| (*lowest..=*highest).contains(&(*value as f32))) {
            let above = hertz.partition_point(|centre| f64::from(*centre) < value).clamp(1, bins - 1);
            let between = (value - f64::from(hertz[above - 1])) / f64::from(hertz[above] - hertz[above - 1]).max(1e-9);
            let share = share((above - 1) as f64 + between);
            if self.row(share) + LINE_HEIGHT <= last_row {
                last_row = self.row(share);
                self.label_left(share, &label);
            }
        }
    }

    fn colour_bar(&mut self, palette: &Palette, unit: &str) {
        let (low, high) = (f64::from(palette.range.start), f64::from(palette.range.end));
        let level = |y: usize| (high - (high - low) * y as f64 / (PLOT_HEIGHT - 1) as f64) as f32;
        self.canvas.paint((BAR_LEFT, self.top), (BAR_WIDTH, PLOT_HEIGHT), |_, y| palette.colour(level(y)));
        self.heading(BAR_LEFT, unit);
        for (value, label) in ticks(low..high, 6.0) {
            let row = self.row((value - low) / (high - low));
            self.canvas.paint((BAR_LEFT + BAR_WIDTH, row), (TICK, 1), |_, _| INK);
            self.canvas.text((BAR_LEFT + BAR_WIDTH + 2 * TICK, row - LINE_HEIGHT / 2), &label);
        }
    }
}

/// Draws the panel that is `index`th from the top.
pub fn draw(canvas: &mut Canvas, index: usize, title: &str, levels: &Levels, palette: &Palette, axes: &Axes) {
    let mut panel = Panel { canvas, top: index * HEIGHT + PLOT_TOP };
    let colours: Vec<Colour> = levels.shrunk(PLOT_WIDTH, PLOT_HEIGHT, palette);
    panel.canvas.paint((PLOT_LEFT, panel.top), (PLOT_WIDTH, PLOT_HEIGHT), |x, y| colours[y * PLOT_WIDTH + x]);
    panel.heading(PLOT_LEFT + LETTER_WIDTH, title);
    panel.time_axis(axes.seconds);
    panel.bin_axis(levels.bins, axes.hertz.as_deref().filter(|hertz| hertz.len() == levels.bins));
    panel.colour_bar(palette, levels.unit);
}
