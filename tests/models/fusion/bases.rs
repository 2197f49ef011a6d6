//! Which convolutions are taken for an STFT.

use super::{
    FORMATS, Rng, assert_close, load, noise,
    random::{basis, hann},
    run,
    sketch::{INPUT, Op, Sketch},
};

/// The frame, hop and FFT length of what is fused, after a check of the values.
fn fused_from(filters: &[Vec<f32>]) -> Vec<[usize; 3]> {
    let mut sketch = Sketch::default();
    let image = sketch.with_list(Op::Reshape, INPUT, &[1, 1, -1, 1]);
    sketch.add(Op::Conv { filters: filters.into(), stride: 20, same: false }, &[image]);
    let found = FORMATS.map(|(format, write)| {
        let (models, samples) =
            ([true, false].map(|fuse| load(&write(&sketch), fuse)), noise(&mut Rng::with_seed(1), 777));
        let [fused, plain] = models.each_ref().map(|model| run(&mut model.session(), 1, &samples).unwrap());
        assert_close(&fused.values, &plain.values, format);
        assert_eq!(fused.is_native, !models[0].front_ends().is_empty(), "{format}");
        Vec::from_iter(models[0].front_ends().iter().map(|it| [it.frame_length, it.hop_length, it.fft_length]))
    });
    assert!(found.iter().all(|other| *other == found[0]), "{found:?}");
    found[0].clone()
}

fn scaled(filters: &[Vec<f32>], factor: impl Fn(usize) -> f32) -> Vec<Vec<f32>> {
    filters.iter().enumerate().map(|(at, filter)| filter.iter().map(|weight| weight * factor(at)).collect()).collect()
}

#[test]
fn any_part_of_a_basis_at_any_scale_is_an_stft() {
    let [cosines, sines] = basis(&hann(50), 80);
    let both = [&cosines[..], &sines].concat();
    let some_bins = [&cosines[5..30], &sines[5..30]].concat();
    let signed_window: Vec<_> = hann(50).iter().map(|weight| weight - 0.1).collect();
    for filters in [
        &both,
        &cosines,
        &some_bins,
        &scaled(&both, |_| -0.01),
        &scaled(&both, |at| if at == 0 { 0.5f32.sqrt() } else { 1.0 }),
        &basis(&signed_window, 80).concat(),
    ] {
        assert_eq!(fused_from(filters), [[50, 20, 80]]);
    }
    assert_eq!(fused_from(&basis(&hann(64), 64)[1]), [[64, 20, 64]]);
    assert_eq!(fused_from(&basis(&hann(63), 63).concat()), [[63, 20, 63]]);
}

#[test]
fn weights_that_left_the_basis_stay_a_convolution() {
    let both = basis(&hann(64), 64).concat();
    for (filter, tap) in [(0, 0), (20, 31), (65, 63)] {
        let mut trained = both.clone();
        trained[filter][tap] += 1e-5;
        assert_eq!(fused_from(&trained), [[0; 3]; 0], "filter {filter}, tap {tap}");
    }
    let to_half_precision = |weight: &f32| f32::from_bits(weight.to_bits() & !0x1fff);
    let rounded: Vec<_> = both.iter().map(|filter| filter.iter().map(to_half_precision).collect()).collect();
    assert_eq!(fused_from(&rounded), [[0; 3]; 0]);
    // These frames are longer than the FFT that the bins belong to.
    assert_eq!(fused_from(&basis(&hann(64), 48).concat()), [[0; 3]; 0]);
}
