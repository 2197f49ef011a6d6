//! TFLite models.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let [_, _, _, _, b'T', b'F', b'L', b'3', ..] = bytes {
        let _ = melwright_fuzz::run_model(bytes);
    }
});
