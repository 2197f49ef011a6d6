//! PCM whose type is known only at run time.

/// Mono samples of either type that melwright takes.
#[derive(Clone, Copy)]
pub enum Samples<'a> {
    Floats(&'a [f32]),
    Shorts(&'a [i16]),
}

/// Evaluates `$body` with `$samples` as a slice of its own type.
macro_rules! typed {
    ($samples:ident => $body:expr) => {
        match $samples {
            Samples::Floats($samples) => $body,
            Samples::Shorts($samples) => $body,
        }
    };
}

pub(super) use typed;

impl Samples<'_> {
    pub fn len(self) -> usize {
        let samples = self;
        typed!(samples => samples.len())
    }
}
