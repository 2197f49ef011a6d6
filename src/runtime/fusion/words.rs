//! A front end in plain words.

use super::{
    propose::Proposal,
    stages::{Native, Spectrum},
};
use crate::{
    runtime::{graph::FrontEndInfo, ops::signal::AudioSpectrogram},
    signal::{Map, Stage, design::window::Taper},
};

fn name_window(weights: &[f32]) -> String {
    let peak = |weights: &[f32]| weights.iter().fold(f32::MIN_POSITIVE, |peak, weight| peak.max(weight.abs()));
    let tapers = [
        ("Hann", Taper::HANN),
        ("Hamming", Taper::HAMMING),
        ("Blackman", Taper::BLACKMAN),
        ("Bartlett", Taper::Bartlett),
    ];
    // A window may stand in the middle of a longer frame, and some begin or end with a zero of their own.
    let zeros = weights.iter().take_while(|&&weight| weight == 0.0).count();
    let end = weights.len() - weights[zeros..].iter().rev().take_while(|&&weight| weight == 0.0).count();
    for (start, end) in
        [(0, weights.len()), (zeros, end), (zeros.saturating_sub(1), end), (zeros.saturating_sub(1), end + 1)]
    {
        let Some(part) = weights.get(start..end).filter(|part| part.len() > 1) else { continue };
        let width = if part.len() < weights.len() { format!("{}-sample ", part.len()) } else { String::new() };
        if part.iter().all(|&weight| weight == part[0]) {
            return format!("{width}rectangular");
        }
        for ((name, taper), kind) in tapers.into_iter().flat_map(|taper| [(taper, "periodic"), (taper, "symmetric")]) {
            let known = taper.weights(part.len(), kind == "periodic");
            let scale = peak(&known) / peak(part);
            if part.iter().zip(known).all(|(weight, known)| (weight * scale - known).abs() < 2e-5) {
                return format!("{width}{kind} {name}");
            }
        }
    }
    "custom".into()
}

pub(super) fn describe(node: &str, proposal: &Proposal) -> FrontEndInfo {
    let Native { spectrum: Spectrum { window, fft_length, .. }, stages, .. } = &proposal.native;
    let (hop_length, fft_length) = (proposal.hop, *fft_length);
    let (mut steps, mut mel_bands, mut logarithmic) = (Vec::<String>::new(), None, false);
    for stage in stages {
        let words = match stage {
            Stage::Abs | Stage::Map(Map::Abs) => "magnitude".into(),
            Stage::Map(Map::Square) if steps.pop_if(|last| last == "magnitude").is_some() => "power".into(),
            Stage::Map(Map::Square) => "square".into(),
            Stage::Map(Map::Sqrt) => "square root".into(),
            Stage::Map(Map::Ln) => "log".into(),
            Stage::Map(Map::Scale(factor)) => format!("times {factor}"),
            Stage::Map(Map::Offset(offset)) => format!("plus {offset}"),
            Stage::Map(Map::AtLeast(floor)) => format!("at least {floor}"),
            Stage::Map(Map::AtMost(ceiling)) => format!("at most {ceiling}"),
            Stage::Map(Map::Power(exponent)) => format!("to the power {exponent}"),
            Stage::Matrix(matrix) if mel_bands.is_some() || logarithmic => {
                format!("DCT to {} coefficients", matrix.outputs)
            }
            Stage::Matrix(matrix) => format!("{} mel bands", mel_bands.insert(matrix.outputs)),
            Stage::Select(bins) => format!("{} of the bins", bins.len()),
            _ => "normalising each bin".into(),
        };
        logarithmic |= *stage == Stage::Map(Map::Ln);
        steps.push(words);
    }
    let (node, frame_length, window) = (node.into(), window.len(), name_window(window));
    FrontEndInfo { node, frame_length, hop_length, fft_length, window, mel_bands, steps }
}

pub(super) fn describe_spectrogram(node: &str, op: &AudioSpectrogram) -> FrontEndInfo {
    let mut steps = vec![String::from(if op.squared { "power" } else { "magnitude" })];
    if let Some(mfcc) = op.then {
        let (bands, coefficients) = (mfcc.filterbank_channel_count, mfcc.dct_coefficient_count);
        steps.extend([
            "square root".into(),
            format!("{bands} mel bands"),
            "log".into(),
            format!("DCT to {coefficients} coefficients"),
        ]);
    }
    FrontEndInfo {
        node: node.into(),
        frame_length: op.window,
        hop_length: op.stride,
        fft_length: op.fft_length(),
        window: "periodic Hann".into(),
        mel_bands: op.then.map(|mfcc| mfcc.filterbank_channel_count),
        steps,
    }
}
