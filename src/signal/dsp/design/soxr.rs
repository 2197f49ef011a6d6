//! The filters that libsoxr 0.1.3 chains for a pair of rates.
//!
//! One sinc with the same response would not do: each of soxr's stages drops what it rings before the first sample.

use crate::signal::dsp::{Sinc, steps::greatest_common_divisor};

const DECIBELS_PER_BIT: f64 = 6.020_599_913_279_624;
/// With more phases, soxr takes the ratio as irrational.
const MOST_PHASES: u64 = 2048;

/// The rate is halved so many times, changed by a sharp filter, by a short one for any ratio, and by another sharp one.
struct Layout {
    halvings: u32,
    /// Up and down. `None` where the sharp filter leaves the decimation to the short one.
    first: (u64, Option<u64>),
    /// Input and output samples of the short filter, in their lowest terms.
    free: (u64, u64),
    last: (u64, u64),
}

fn reduced(a: u64, b: u64) -> (u64, u64) {
    let divisor = greatest_common_divisor(a as i64, b as i64) as u64;
    (a / divisor, b / divisor)
}

impl Layout {
    fn new(from: u64, to: u64) -> Self {
        let is_steep_rise = to > 4 * from && to != 5 * from;
        let last_up = if is_steep_rise { (4 << (to / from / 16).max(1).ilog2()).min(256) } else { 1 };
        let halvings = (from / to / 2).max(1).ilog2();
        let (from, to) = (from * last_up, to << halvings);
        let (first, last_down) = match (from < to, 2 * from > 3 * to, from < 2 * to) {
            (true, ..) => ((2, Some(1)), 1),
            (false, false, _) => ((2, None), 1),
            (false, true, true) => ((1, Some(1)), 2),
            (false, true, false) => ((1, None), 1),
        };
        let free = reduced(from * first.0, to * last_down);
        let (up, down) = (first.0 * free.1, free.0 * last_down);
        let (up, down) = if (up | down) % 2 == 0 { (up / 2, down / 2) } else { (up, down) };
        if up.max(down) < 5 || up * down < 6 {
            return Self { halvings, first: (up, Some(down)), free: (1, 1), last: (last_up, 1) };
        }
        Self { halvings, first, free, last: (last_up, last_down) }
    }
}

/// How far across the transition band, from 0 to 1, a Kaiser filter of this attenuation has dropped by `drop` decibels.
fn place_of_drop(drop: f64, attenuation: f64) -> f64 {
    let angle = polynomial([2.0517e-7, -1.1303e-4, 0.023_154, 0.559_24], attenuation);
    let exponent = libm::log(0.5) / libm::log(libm::sin(angle / 2.0));
    libm::asin(libm::pow(1.0 - libm::pow(10.0, -drop / 20.0), exponent.recip())) / angle
}

fn polynomial(highest_first: [f64; 4], x: f64) -> f64 {
    highest_first.into_iter().fold(0.0, |sum, coefficient| sum * x + coefficient)
}

/// A low-pass filter, with frequencies as fractions of the Nyquist frequency.
struct LowPass {
    cutoff: f64,
    beta: f64,
    /// In samples, before rounding.
    length: f64,
}

impl LowPass {
    fn new(pass: f64, stop: f64, attenuation: f64) -> Self {
        /// soxr's fits of beta to the attenuation, for relative transition widths from 0.016 up, an octave apart.
        const BETA: [[f64; 4]; 5] = [
            [9.519_571e-9, 7.272_678e-6, 0.109_006_8, -0.889_076_8],
            [-5.626_821e-9, 1.342_186e-5, 0.108_399_9, -0.856_545_2],
            [-9.965_946e-8, 5.073_548e-5, 0.104_096_7, -0.682_277_8],
            [1.604_808e-7, -5.856_462e-5, 0.118_599_8, -1.248_24],
            [-1.511_964e-7, 6.363_034e-5, 0.106_462_7, -0.807_666_5],
        ];
        let transition = ((stop - pass) / 2.0).min(stop / 2.0);
        let cutoff = stop - transition;
        let octave = libm::log2(transition / 2.0 / cutoff / 0.016).max(0.0);
        let fit = |row: usize| polynomial(BETA[row.min(BETA.len() - 1)], attenuation);
        let beta = fit(octave as usize) + (fit(octave as usize + 1) - fit(octave as usize)) * octave.fract();
        let length = polynomial([-1.577_737e-5, 7.528_358e-4, 0.624_802_2, 0.061_869_02], beta) / transition;
        Self { cutoff, beta, length }
    }

    /// At `up` times the input's rate, with one tap more than a multiple of `multiple`.
    fn sharp(&self, up: u64, down: u64, multiple: u64) -> Sinc {
        let taps = (self.length.ceil() as u64).next_multiple_of(multiple) + 1;
        Sinc::kaiser((down, up), self.cutoff * up as f64, taps as f64 / 2.0 / up as f64, self.beta)
    }
}

/// For two different rates, and a precision of 16 bits (MQ), 20 (HQ) or 28 (VHQ).
pub(super) fn filters((from, to): (u64, u64), bits: u32) -> Vec<Sinc> {
    let Layout { halvings, first: (first_up, first_down), free, last: (last_up, last_down) } = Layout::new(from, to);
    let (has_first, has_free, has_last) =
        ((first_up, first_down) != (1, Some(1)), free != (1, 1), last_up * last_down > 1);
    let pass = 1.0 - 0.05 / (1.0 - place_of_drop(3.0, f64::from(bits) * DECIBELS_PER_BIT));

    // The stages share the error that is allowed: the short filter gets half, and the others the rest.
    let others = halvings + u32::from(has_first) + u32::from(has_last);
    let free_attenuation = f64::from(bits + 1 + u32::from(has_free && others > 0)) * DECIBELS_PER_BIT;
    let attenuation = free_attenuation + libm::log2(f64::from(others.max(1))) * DECIBELS_PER_BIT;
    let sharp = |pass: f64, stop: f64, nyquist: f64, up: u64, down: u64| {
        let multiple = if up > 1 && up.is_power_of_two() && nyquist == up as f64 { 2 * up } else { 4 };
        LowPass::new(pass / nyquist, stop / nyquist, attenuation).sharp(up, down, multiple)
    };

    let mut filters = vec![half_band(attenuation); halvings as usize];
    let free_ratio = free.0 as f64 / free.1 as f64;
    let nyquist = first_down.map_or(free_ratio, |down| first_up.max(down) as f64);
    if has_first {
        filters.push(sharp(pass, 1.0, nyquist, first_up, first_down.unwrap_or(1)));
    }
    if has_free {
        let (pass, stop) = match has_first {
            true => (pass / nyquist, 2.0 - (pass + 0.7 * (1.0 - pass)) / nyquist),
            false => (pass / 2.0 / free_ratio, 1.5 / free_ratio),
        };
        let droop = if bits == 16 { 0.3 } else { 0.01 };
        let pass = stop - (stop - pass) / (1.0 - place_of_drop(droop, free_attenuation));
        filters.push(short(&LowPass::new(pass, stop, free_attenuation), free, first_down.is_none(), free_attenuation));
    }
    if has_last {
        let room = if from < to { to as f64 / (from * last_up) as f64 } else { 1.0 };
        filters.push(sharp(pass / room, 2.0 - room.recip(), last_up.max(last_down) as f64, last_up, last_down));
    }
    filters
}

/// soxr takes the shortest of its equiripple filters that has this attenuation. Each stands here as the windowed sinc
/// whose response is nearest, to within 2e-4. That goes for the transition band too, which an abrupt start rings in.
fn half_band(attenuation: f64) -> Sinc {
    /// Its attenuation, and the sinc's reach and beta.
    const FITS: [[f64; 3]; 6] = [
        [136.51, 17.0, 12.9],
        [152.32, 19.5, 15.05],
        [168.08, 22.0, 17.25],
        [183.79, 24.0, 18.65],
        [199.46, 26.0, 20.05],
        [215.12, 28.0, 21.45],
    ];
    let [_, reach, beta] = FITS.into_iter().find(|[most, ..]| *most >= attenuation).unwrap_or(FITS[FITS.len() - 1]);
    Sinc::kaiser((2, 1), 0.5, reach, beta)
}

/// The polyphase filter, which has a whole number of taps for each phase.
fn short(design: &LowPass, rates: (u64, u64), has_even_taps: bool, attenuation: f64) -> Sinc {
    let mut phases = rates.1.min(MOST_PHASES);
    let counted_phases = phases.max(19);
    let mut taps = (design.length * counted_phases as f64 + 1.0).ceil() as u64 / counted_phases + 1;
    taps += u64::from(has_even_taps) * (taps % 2);
    phases <<= taps & phases & 1;
    let overhang = match (phases, attenuation < 120.0) {
        (1, _) => 0.5,
        (_, true) => 0.63,
        (_, false) => 0.75,
    };
    Sinc::kaiser(rates, design.cutoff, taps as f64 / 2.0 - (1.0 - overhang) / phases as f64, design.beta)
}
