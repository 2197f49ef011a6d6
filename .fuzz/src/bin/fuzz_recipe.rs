//! Recipes.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = melwright_fuzz::run_recipe(text);
});
