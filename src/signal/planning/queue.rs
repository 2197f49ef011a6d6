//! The rows that wait in front of a step.

use crate::{error::Result, limits, signal::dsp::steps::Rows, simd::Aligned};

#[derive(Debug)]
pub(super) struct Queue {
    values: Aligned,
    width: usize,
    capacity: usize,
    /// The position in the signal of the first row held.
    start: i64,
    count: usize,
}

impl Queue {
    pub fn new(width: usize, capacity: usize) -> Self {
        Self { values: Aligned::zeros(width * capacity), width, capacity, start: 0, count: 0 }
    }

    /// Drops every row. The next one will be row `position` of the signal.
    pub fn restart_at(&mut self, position: i64) {
        (self.start, self.count) = (position, 0);
    }

    /// All the rows that were ever appended.
    pub fn seen(&self) -> i64 {
        self.start + self.count as i64
    }

    #[inline]
    pub fn rows(&self) -> Rows<'_> {
        Rows {
            values: &self.values[..self.count * self.width],
            width: self.width,
            start: self.start,
            count: self.count,
        }
    }

    /// Appends `rows` rows for the caller to fill. If they need the room, rows before `oldest_needed` go.
    #[inline]
    pub fn append(&mut self, rows: usize, oldest_needed: impl FnOnce() -> i64) -> Result<&mut [f32]> {
        if self.count + rows > self.capacity {
            self.make_room(rows, oldest_needed())?;
        }
        let first = self.count * self.width;
        self.count += rows;
        Ok(&mut self.values[first..][..rows * self.width])
    }

    #[cold]
    fn make_room(&mut self, rows: usize, oldest_needed: i64) -> Result<()> {
        let dropped = (oldest_needed.clamp(self.start, self.seen()) - self.start) as usize;
        if dropped > 0 {
            self.values.copy_within(dropped * self.width..self.count * self.width, 0);
            self.start += dropped as i64;
            self.count -= dropped;
        }
        // Only wrapped padding, which no stream allows, holds more than a step's context.
        if self.count + rows > self.capacity {
            let capacity = (self.count + rows).saturating_mul(2);
            limits::check(
                "the number of values to wrap around",
                capacity.saturating_mul(self.width),
                limits::PADDED_LENGTH,
            )?;
            self.values.grow(capacity * self.width);
            self.capacity = capacity;
        }
        Ok(())
    }
}
