//! Operators on quantised tensors.
