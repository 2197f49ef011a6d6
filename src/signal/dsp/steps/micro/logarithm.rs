//! The natural logarithm in fixed point.

const FRACTION_BITS: u32 = 16;
const HALF: u32 = 1 << (FRACTION_BITS - 1);
const SEGMENTS: u32 = 128;
const LN_2: u64 = 45_426;

#[derive(Debug)]
pub(super) struct Logarithm {
    /// How far `log2(1 + x)` lies above `x`, at the ends of the segments.
    bulge: Vec<i32>,
    correction: i32,
    scale_shift: usize,
}

impl Logarithm {
    pub fn new(correction: i32, scale_shift: usize) -> Self {
        let places = (0..=SEGMENTS).map(|segment| f64::from(segment) / f64::from(SEGMENTS));
        let bulge =
            places.map(|x| ((libm::log2(1.0 + x) - x) * f64::from(1 << FRACTION_BITS)).round() as i32).collect();
        Self { bulge, correction, scale_shift }
    }

    pub fn of(&self, level: u32) -> u32 {
        let level = if self.correction < 0 { level >> -self.correction } else { level << self.correction };
        if level <= 1 {
            return 0;
        }
        let whole = level.ilog2();
        let fraction = (u64::from(level - (1 << whole)) << FRACTION_BITS >> whole) as u32;
        let segment_length = (1 << FRACTION_BITS) / SEGMENTS;
        let (segment, within) = ((fraction / segment_length) as usize, (fraction % segment_length) as i32);
        // The C code divides by the whole range, not by the segment's length.
        let rise = ((self.bulge[segment + 1] - self.bulge[segment]) * within) >> FRACTION_BITS;
        let log2 = ((whole << FRACTION_BITS) + fraction).wrapping_add_signed(self.bulge[segment] + rise);
        let natural = ((LN_2 * u64::from(log2) + u64::from(HALF)) >> FRACTION_BITS) as u32;
        (natural << self.scale_shift).wrapping_add(HALF) >> FRACTION_BITS
    }
}
