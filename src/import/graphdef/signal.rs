//! Audio operators and CTC decoders.

use super::call::{Call, Outputs};
use crate::{
    dsp::tensorflow::MfccOptions,
    graph::to_size,
    ops::{
        ctc::CtcDecoder,
        signal::{AudioSpectrogram, DecodeWav, Mfcc},
    },
};

pub(super) fn decode_wav(call: &mut Call) -> Outputs {
    let wanted = |name| Some(call.node.int(name, -1)).filter(|&count| count != -1).map(to_size).transpose();
    let op = DecodeWav { channels: wanted("desired_channels")?, samples: wanted("desired_samples")? };
    call.same_with(op, 2)
}

pub(super) fn audio_spectrogram(call: &mut Call) -> Outputs {
    let (node, [samples]) = (call.node, call.take()?);
    let op =
        AudioSpectrogram::new(node.size("window_size")?, node.size("stride")?, node.flag("magnitude_squared", false))?;
    call.give(op, &[samples])
}

pub(super) fn mfcc(call: &mut Call) -> Outputs {
    let node = call.node;
    call.same(Mfcc::new(MfccOptions {
        sample_rate: 0.0,
        upper_frequency_limit: node.float("upper_frequency_limit", 4000.0).into(),
        lower_frequency_limit: node.float("lower_frequency_limit", 20.0).into(),
        filterbank_channel_count: to_size(node.int("filterbank_channel_count", 40))?,
        dct_coefficient_count: to_size(node.int("dct_coefficient_count", 13))?,
    }))
}

pub(super) fn ctc_decoder(call: &mut Call) -> Outputs {
    let (node, beam) = (call.node, call.node.op == "CTCBeamSearchDecoder");
    let (beam_width, paths) = if beam { (Some(node.size("beam_width")?), node.size("top_paths")?) } else { (None, 1) };
    let op = CtcDecoder {
        beam_width,
        paths,
        merge_repeated: node.flag("merge_repeated", beam),
        blank: node.int("blank_index", -1),
    };
    call.same_with(op, paths.saturating_mul(3).saturating_add(1))
}
