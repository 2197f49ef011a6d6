//! The JSON files of a speech model's folder.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    melwright_fuzz::run_speech(text);
});
