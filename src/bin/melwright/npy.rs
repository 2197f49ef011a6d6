//! Writing a `.npy` file whose number of rows is known last.

use std::{
    io::{Seek, Write},
    path::Path,
};

use anyhow::{Result, ensure};
use ndarray_npy::{
    WritableElement,
    npy::header::{Header, Layout},
};

use crate::output::Staged;

/// Writes the floats that `fill` gives as rows of `T` with this shape, and returns the number of rows.
pub fn write_rows<T: WritableElement>(
    path: &Path,
    row_shape: &[usize],
    fill: impl FnOnce(&mut dyn FnMut(&[f32]) -> Result<()>) -> Result<()>,
) -> Result<usize> {
    let header = |rows: usize| {
        let shape = [&[rows], row_shape].concat();
        Header { type_descriptor: T::type_descriptor(), layout: Layout::Standard, shape }.to_bytes()
    };
    let (row_bytes, mut rows) = (row_shape.iter().product::<usize>() * size_of::<T>(), 0);
    let staged = Staged::write(path, |file| {
        let placeholder = header(0)?;
        file.write_all(&placeholder)?;
        fill(&mut |values| {
            rows += size_of_val(values) / row_bytes;
            Ok(values.iter().try_for_each(|value| file.write_all(&value.to_ne_bytes()))?)
        })?;
        let header = header(rows)?;
        ensure!(header.len() == placeholder.len(), "{rows} rows are too many for a .npy header");
        file.rewind()?;
        Ok(file.write_all(&header)?)
    })?;
    staged.publish().map(|()| rows)
}
