//! The calls that lower to given stages, for a front end that was found in a model.

use super::{
    Step,
    calls::{librosa, plain, tf},
};
use crate::signal::dsp::{Map, Matrix, Padding, Stage, Stft, design::window::Taper};

/// A window that a graph has computed in `f32` is this near to its formula, as a share of its peak.
const SAME_WINDOW: f32 = 1e-6;

/// Calls that give the STFT's values for every frame that both have. They differ in how many frames they give.
pub(crate) fn stft_calls(stft: &Stft, keeps_phase: bool) -> Vec<Vec<Step>> {
    let mut found = Vec::new();
    if let Some((gain, call)) = as_tensorflow(stft) {
        let scale = ((gain - 1.0).abs() > SAME_WINDOW).then(|| Step::from(plain::Scale::new(gain)));
        let steps = |pad_end| scale.iter().cloned().chain([call.clone().pad_end(pad_end).into()]).collect();
        found.extend([false, true].map(steps));
    }
    found.extend(as_librosa(stft, keeps_phase).map(|call| vec![call.into()]));
    found
}

/// With the factor between its window and the STFT's.
fn as_tensorflow(Stft { framing, window, fft_length }: &Stft) -> Option<(f32, tf::Stft)> {
    (framing.before == 0 && framing.padding == Padding::Zeros).then_some(())?;
    let peak = |weights: &[f32]| weights.iter().fold(0.0f32, |peak, weight| peak.max(weight.abs()));
    let named = [(Some(tf::Window::Hann), Taper::HANN), (Some(tf::Window::Hamming), Taper::HAMMING)];
    let windows = named.into_iter().chain([(None, Taper::RECTANGLE)]).flat_map(|it| [(it, true), (it, false)]);
    windows.into_iter().find_map(|((name, taper), periodic)| {
        // TensorFlow's windows of odd length are symmetric, whatever `periodic` says.
        let known = taper.weights(window.len(), periodic && window.len().is_multiple_of(2));
        let (gain, allowed) = (peak(window) / peak(&known), SAME_WINDOW * peak(window));
        let is_same = window.iter().zip(known).all(|(weight, known)| (weight - gain * known).abs() <= allowed);
        let call = tf::Stft::new(window.len(), framing.hop).fft_length(*fft_length).window_fn(name).periodic(periodic);
        is_same.then_some((gain, call))
    })
}

/// librosa's frames are as long as its FFT, and take any window as numbers.
fn as_librosa(Stft { framing, window, fft_length }: &Stft, keeps_phase: bool) -> Option<librosa::Stft> {
    let center = framing.before != 0;
    let zeros_before = usize::try_from(if center { (fft_length / 2) as isize - framing.before } else { 0 }).ok()?;
    let zeros_after = fft_length.checked_sub(zeros_before + window.len())?;
    let pad_mode = match framing.padding {
        Padding::Zeros => librosa::PadMode::Constant,
        // At longer hops librosa mirrors the end in a way of its own.
        Padding::Reflect if center && 2 * framing.hop < *fft_length => librosa::PadMode::Reflect,
        Padding::Symmetric if center => librosa::PadMode::Symmetric,
        Padding::Edge if center => librosa::PadMode::Edge,
        _ => return None,
    };
    let values = librosa::Window::Values([vec![0.0; zeros_before], window.clone(), vec![0.0; zeros_after]].concat());
    let call = librosa::Stft::new().n_fft(*fft_length).hop_length(framing.hop).window(values);
    (zeros_before == 0 || !keeps_phase).then(|| call.center(center).pad_mode(pad_mode))
}

fn filter_bank(matrix: &Matrix) -> Step {
    plain::FilterBank::new(matrix.weights.chunks_exact(matrix.outputs).map(<[f32]>::to_vec).collect()).into()
}

/// The calls for stages that follow an STFT of so many bins, if there are calls for all.
pub(crate) fn frame_calls(mut bins: usize, mut stages: &[Stage]) -> Option<Vec<Step>> {
    let (mut steps, mut may_be_negative) = (Vec::<Step>::new(), false);
    while !stages.is_empty() {
        // `log` always has a floor, which must then lie below every value.
        let no_floor = if may_be_negative { f32::MIN } else { 0.0 };
        let log = |floor, offset| plain::Log::new().floor(floor).offset(offset).into();
        use {Map::*, Stage::Map as M};
        let (step, taken) = match *stages {
            [M(AtLeast(floor)), M(Offset(offset)), M(Ln), ..] => (log(floor, offset), 3),
            [M(AtLeast(floor)), M(Ln), ..] => (log(floor, 0.0), 2),
            [M(Offset(offset)), M(Ln), ..] => (log(no_floor, offset), 2),
            [M(Ln), ..] => (log(no_floor, 0.0), 1),
            [Stage::Abs | M(Abs), ..] => (plain::Abs::new().into(), 1),
            [M(Square), ..] => (plain::Square::new().into(), 1),
            [M(Sqrt), ..] => (plain::Power::new(0.5).into(), 1),
            [M(Power(exponent)), ..] => (plain::Power::new(exponent).into(), 1),
            [M(Scale(factor)), ..] => (plain::Scale::new(factor).into(), 1),
            [M(Offset(value)), ..] => (plain::Offset::new(value).into(), 1),
            [Stage::Matrix(ref matrix), ..] => (filter_bank(matrix), 1),
            [Stage::Select(ref kept), ..] => (selection(bins, kept), 1),
            [Stage::Normalize(ref pairs), ..] => {
                let (mean, std) = pairs.iter().copied().unzip();
                (plain::Normalize::new(plain::PerBin::Each(mean), plain::PerBin::Each(std)).into(), 1)
            }
            _ => return None,
        };
        for stage in stages.split_off(..taken)? {
            (bins, may_be_negative) = match stage {
                Stage::Abs | M(Abs | Square | Sqrt | Power(_)) => (bins, false),
                &M(Scale(number) | Offset(number)) => (bins, may_be_negative || number < 0.0),
                Stage::Matrix(it) => (it.outputs, may_be_negative || it.weights.iter().any(|&weight| weight < 0.0)),
                Stage::Select(kept) => (kept.len(), may_be_negative),
                _ => (bins, true),
            };
        }
        steps.push(step);
    }
    Some(steps)
}

fn selection(bins: usize, kept: &[usize]) -> Step {
    if let (Some(&first), true) = (kept.first(), kept.windows(2).all(|pair| pair[0] + 1 == pair[1])) {
        return plain::KeepBins::new(Some((first + kept.len()) as i64)).start(first as i64).into();
    }
    let row = |bin| kept.iter().map(|&taken| f32::from(taken == bin)).collect();
    plain::FilterBank::new((0..bins).map(row).collect()).into()
}
