//! The standard workloads and their yardstick: the same spectrogram as one would write it with plain realfft.
//! It uses nothing of melwright, so that no tuning moves the yardstick, and `benches/instructions.rs` includes it.

use std::{f64::consts::TAU, hint::black_box};

pub const SAMPLE_RATE: usize = 16_000;

pub struct Workload {
    pub name: &'static str,
    pub recipe: &'static str,
    /// The samples in a push, for a stream.
    pub chunk: Option<usize>,
    pub frame: usize,
    pub hop: usize,
    pub fft: usize,
    /// With 0 bands it gives magnitudes, and otherwise log-mel.
    pub bands: usize,
}

const STFT: &str = r#"{"sample_rate": 16000, "steps": [
    {"call": "tf.signal.stft", "frame_length": 2048, "frame_step": 512, "periodic": false, "pad_end": true},
    {"call": "abs"}]}"#;
const WHISPER: &str =
    r#"{"sample_rate": 16000, "steps": [{"call": "transformers.WhisperFeatureExtractor", "padding": "do_not_pad"}]}"#;
const LOG_MEL: Workload = Workload {
    name: "log-mel-80",
    recipe: r#"{"sample_rate": 16000, "steps": [
        {"call": "tf.signal.stft", "frame_length": 400, "frame_step": 160}, {"call": "abs"}, {"call": "square"},
        {"call": "tf.signal.linear_to_mel_weight_matrix", "num_mel_bins": 80, "num_spectrogram_bins": 257,
         "sample_rate": 16000, "lower_edge_hertz": 20, "upper_edge_hertz": 8000},
        {"call": "log", "floor": 1e-10}]}"#,
    chunk: None,
    frame: 400,
    hop: 160,
    fft: 512,
    bands: 80,
};

pub const WORKLOADS: [Workload; 4] = [
    Workload { name: "stft-2048", recipe: STFT, chunk: None, frame: 2048, hop: 512, fft: 2048, bands: 0 },
    Workload { name: "whisper-80", recipe: WHISPER, fft: 400, ..LOG_MEL },
    LOG_MEL,
    Workload { name: "log-mel-80, 160-sample pushes", chunk: Some(160), ..LOG_MEL },
];

pub fn noise(count: usize) -> Vec<f32> {
    let states =
        std::iter::successors(Some(1u32), |state| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223)));
    states.skip(1).take(count).map(|state| (state >> 8) as f32 / 16_777_216.0 - 0.5).collect()
}

impl Workload {
    /// The first bin and the weights of a triangle on the HTK scale.
    fn band(&self, band: usize) -> (usize, Vec<f32>) {
        let nyquist = SAMPLE_RATE as f64 / 2.0;
        let [low, peak, high] = [band, band + 1, band + 2].map(|corner| {
            let hertz = 700.0 * ((1.0 + nyquist / 700.0).powf(corner as f64 / (self.bands + 1) as f64) - 1.0);
            hertz / nyquist * (self.fft / 2) as f64
        });
        let weight = |bin: usize| f64::min((bin as f64 - low) / (peak - low), (high - bin as f64) / (high - peak));
        (low.ceil() as usize, (low.ceil() as usize..=high as usize).map(|bin| weight(bin) as f32).collect())
    }

    /// The frames of `samples`, and a pass over them with plain realfft whose plan and buffers are made.
    pub fn plain_pass(&self, samples: &[f32]) -> (usize, impl FnMut()) {
        let hann = |at: usize| (0.5 - 0.5 * (TAU * at as f64 / self.frame as f64).cos()) as f32;
        let window: Vec<_> = (0..self.frame).map(hann).collect();
        let bands: Vec<_> = (0..self.bands).map(|band| self.band(band)).collect();
        let plan = realfft::RealFftPlanner::<f32>::new().plan_fft_forward(self.fft);
        let (mut input, mut spectrum) = (plan.make_input_vec(), plan.make_output_vec());
        let (mut scratch, mut power) = (plan.make_scratch_vec(), vec![0.0; spectrum.len()]);
        let width = if bands.is_empty() { spectrum.len() } else { bands.len() };
        let frames = samples.windows(self.frame).step_by(self.hop);
        let mut output = vec![0.0; frames.len() * width];
        (frames.len(), move || {
            for (frame, row) in frames.clone().zip(output.chunks_exact_mut(width)) {
                input.iter_mut().zip(frame).zip(&window).for_each(|((slot, sample), weight)| *slot = sample * weight);
                input[frame.len()..].fill(0.0);
                plan.process_with_scratch(&mut input, &mut spectrum, &mut scratch).expect("the plan made the buffers");
                if bands.is_empty() {
                    row.iter_mut().zip(&spectrum).for_each(|(slot, bin)| *slot = bin.norm_sqr().sqrt());
                    continue;
                }
                power.iter_mut().zip(&spectrum).for_each(|(slot, bin)| *slot = bin.norm_sqr());
                for (slot, (first, weights)) in row.iter_mut().zip(&bands) {
                    let energy: f32 = weights.iter().zip(&power[*first..]).map(|(weight, power)| weight * power).sum();
                    *slot = energy.max(1e-10).ln();
                }
            }
            black_box(&output);
        })
    }
}
