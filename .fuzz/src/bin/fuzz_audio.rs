//! Audio files.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The library catches the panics of other crates' decoders, so only one that gets past it is a finding.
    static QUIET: std::sync::Once = std::sync::Once::new();
    QUIET.call_once(|| drop(std::panic::take_hook()));
    let _ = melwright_fuzz::run_audio(bytes);
});
