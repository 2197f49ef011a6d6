//! Settings of jobs, and label files.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    melwright_fuzz::run_settings(text);
});
