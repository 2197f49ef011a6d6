//! The features of an audio file, as an ndarray: `cargo run --example features_from_file -- AUDIO`.

use melwright::{
    Audio, Recipe, Spectrogram,
    calls::{plain, tf},
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let audio = Audio::open(std::env::args_os().nth(1).ok_or("usage: features_from_file AUDIO")?)?;
    let recipe = Recipe::builder(16_000)
        .then(tf::Stft::new(2048, 512).periodic(false).pad_end(true))
        .then(plain::Abs::new())
        .build()?;
    let spectrogram = Spectrogram::with_source_rate(&recipe, audio.sample_rate())?;
    let magnitudes = spectrogram.compute(audio.samples())?.into_array();
    println!("{} frames of {} bins\n{magnitudes:.3}", magnitudes.nrows(), magnitudes.ncols());
    Ok(())
}
