//! Which settings only some jobs use. One file can serve several jobs, so the others are noted and not refused.

use std::mem;

use super::PipelineSettings;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::jobs) enum Job {
    Pipeline,
    Segmenter,
    Enhancer,
    Embedder,
}

/// Each entry sets its settings back to their defaults for all other jobs.
macro_rules! used_only_by {
    ($($($job:ident)|+: $($field:ident),+;)*) => {
        fn take_unused(settings: &mut PipelineSettings, job: Job) -> Vec<&'static str> {
            let (default, mut unused) = (PipelineSettings::default(), Vec::new());
            $(if !matches!(job, $(Job::$job)|+) {
                $(if mem::replace(&mut settings.$field, Clone::clone(&default.$field)) != default.$field {
                    unused.push(stringify!($field));
                })+
            })*
            unused
        }
    };
}

used_only_by! {
    Pipeline: heads, manifest, top, min_score, allow, deny, detection;
    Pipeline | Segmenter: activation, classes, labels, labels_file;
    Pipeline | Embedder: pooling;
    Segmenter: segments;
    Enhancer: overlap, latency;
    Embedder: normalize;
}

impl PipelineSettings {
    /// The settings that this job uses, and a note on any others that are set.
    pub(in crate::jobs) fn for_job(&self, job: Job) -> (Self, Vec<String>) {
        let mut settings = self.clone();
        let unused = take_unused(&mut settings, job).join(", ");
        let note = format!("these settings are for other jobs, and do nothing here: {unused}");
        (settings, if unused.is_empty() { Vec::new() } else { vec![note] })
    }
}
