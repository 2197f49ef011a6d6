use super::*;
use crate::simd::on_every_path;

#[test]
fn every_path_agrees_with_the_portable_one_and_streams_the_same_bits() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/features");
    let speech = crate::signal::audio::Audio::open(format!("{folder}/speech-16000.wav")).unwrap();
    let samples = &speech.samples()[4000..12_000];
    let paths = std::fs::read_dir(format!("{folder}/cases")).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = paths.filter(|path| path.extension().unwrap() == "json").collect();
    assert!(cases.len() > 40);
    let resampled = format!("{folder}/cases/tf-log-mel.json").into();
    for (case, source_rate) in cases.iter().map(|case| (case, None)).chain([(&resampled, Some(44_100))]) {
        let recipe = Recipe::from_file(case).unwrap();
        let results = on_every_path(|| {
            let spectrogram = Spectrogram::with_source_rate(&recipe, source_rate.unwrap_or(recipe.sample_rate()));
            let whole = spectrogram.as_ref().unwrap().compute(samples).unwrap().into_values();
            if let Ok(mut stream) = spectrogram.unwrap().stream() {
                let (mut streamed, mut written) = (vec![0.0; whole.len()], 0);
                for chunk in samples.chunks(160) {
                    written += stream.push(chunk, &mut streamed[written..]).unwrap() * stream.values_per_frame();
                }
                stream.finish(&mut streamed[written..]).unwrap();
                assert!(streamed == whole, "{case:?}");
            }
            whole
        });
        let peak = results[0].iter().fold(0.0, |peak, value| value.abs().max(peak));
        for values in &results[1..] {
            assert!(values.iter().zip(&results[0]).all(|(a, b)| (a - b).abs() <= 2e-4 * peak), "{case:?}");
        }
    }
}
