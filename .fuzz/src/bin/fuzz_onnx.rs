//! ONNX models.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let [0x08, ..] = bytes {
        let _ = melwright_fuzz::run_model(bytes);
    }
});
