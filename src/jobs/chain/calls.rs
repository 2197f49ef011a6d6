//! The public calls that are the same in every job with a `chain` and its `settings`.

macro_rules! calls_of_every_job {
    () => {
        /// The settings in use, with all that was inferred filled in.
        pub fn settings(&self) -> &PipelineSettings {
            &self.settings
        }

        /// What it has assumed of the model and what contradicts it, and then where the latest recording gave a NaN.
        ///
        /// The list only grows during a recording, and stays until the next begins.
        pub fn notes(&self) -> &[String] {
            &self.chain.notes.lines
        }

        /// The rate of the samples that it takes, and of any that it gives, in hertz.
        pub fn source_rate(&self) -> u32 {
            self.chain.source_rate
        }

        /// Lets another thread stop `push` and `finish`, also within a model's run. The job then starts afresh.
        pub fn set_cancellation(&mut self, cancellation: $crate::runtime::Cancellation) {
            self.chain.set_cancellation(&cancellation);
        }
    };
}

pub(in crate::jobs) use calls_of_every_job;
