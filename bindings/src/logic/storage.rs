//! The kinds of memory that a caller's values lie in.

/// An array of one type, or `Direct` for bytes that state no type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Floats,
    Shorts,
    Bytes,
    Ints,
    Longs,
    Doubles,
    Booleans,
    Direct,
}

impl Storage {
    pub fn element_size(self) -> usize {
        match self {
            Self::Bytes | Self::Booleans | Self::Direct => 1,
            Self::Shorts => 2,
            Self::Floats | Self::Ints => 4,
            Self::Longs | Self::Doubles => 8,
        }
    }
}
