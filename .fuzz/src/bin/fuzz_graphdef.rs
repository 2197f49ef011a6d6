//! Frozen TensorFlow graphs.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let [0x0a | 0x12 | 0x22, ..] = bytes {
        let _ = melwright_fuzz::run_model(bytes);
    }
});
