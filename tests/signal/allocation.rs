//! What must not allocate, held against a counting allocator.

use melwright::{InverseStft, Spectrogram};

use crate::{allocations::allocations, cases, noise, recipe, streams::random_steps};

#[test]
fn the_counter_counts() {
    assert_eq!(allocations(|| drop(std::hint::black_box(Box::new(1u8)))), 1);
}

#[test]
fn streams_never_allocate() {
    let (mut random, samples) = (fastrand::Rng::with_seed(3), noise(30_000, 1));
    let random_recipes: Vec<_> = (0..150).map(|_| recipe(&random_steps(&mut random))).collect();
    for (index, recipe) in cases().into_iter().map(|(_, recipe)| recipe).chain(random_recipes).enumerate() {
        let rate = [recipe.sample_rate(), 48_000, 11_025][index % 3];
        let Ok(mut stream) = Spectrogram::with_source_rate(&recipe, rate).and_then(|plan| plan.partial_stream()) else {
            continue;
        };
        let mut out = vec![0.0; stream.max_frames(10_000) * stream.values_per_frame()];
        let count = allocations(|| {
            for chunk in samples[..10_000].chunks(441).chain(samples[10_000..].chunks(10_000)) {
                stream.push(chunk, &mut out).unwrap();
            }
            stream.push(&[0i16; 9000], &mut out).unwrap();
            stream.finish(&mut out).unwrap();
        });
        assert_eq!(count, 0, "{recipe:?} from {rate} Hz");
    }
}

#[test]
fn computing_into_a_buffer_allocates_only_between_passes() {
    let samples = noise(20_000, 2);
    for (path, recipe) in cases() {
        let spectrogram = Spectrogram::new(&recipe).unwrap();
        let mut out = vec![0.0; spectrogram.frames_for(samples.len()).unwrap() * spectrogram.values_per_frame()];
        let mut compute = || allocations(|| assert!(spectrogram.compute_into(&samples, &mut out).is_ok()));
        let (first, second) = (compute(), compute());
        let ends_with_its_statistic = path.to_str().unwrap().contains("whisper");
        assert!(first == 0 || (spectrogram.stream().is_err() && !ends_with_its_statistic), "{path:?}");
        assert_eq!(second, 0, "{path:?}");
    }
}

#[test]
fn the_inverse_stream_never_allocates() {
    let mut stream = InverseStft::new(&recipe(r#"{"call": "librosa.stft", "n_fft": 100}"#)).unwrap().stream();
    let (frames, mut out) = (noise(3 * 102, 3), vec![0.0; stream.max_samples(3)]);
    let count = allocations(|| {
        (0..5).for_each(|_| assert!(stream.push(&frames, &mut out).is_ok()));
        stream.finish(None, &mut out).unwrap();
    });
    assert_eq!(count, 0);
}
