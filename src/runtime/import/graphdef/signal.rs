//! Audio operators and CTC decoders.

use super::{
    attributes::UINT16,
    call::{Call, Outputs},
};
use crate::{
    error::{ensure, unsupported},
    runtime::{
        graph::{DataType, Graph, ValueId, to_size},
        import::microfrontend::{Kind, microfrontend},
        ops::{
            ctc::CtcDecoder,
            fourier::{Fourier, Transform},
            pcm::DecodeRaw,
            signal::{AudioSpectrogram, DecodeWav, Mfcc},
            slice::SwapLastAxes,
        },
    },
    signal::tensorflow::MfccOptions,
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

pub(super) fn audio_microfrontend(call: &mut Call) -> Outputs {
    let (node, [samples]) = (call.node, call.take()?);
    let out_float = node.get("out_type").is_some_and(|stated| stated.dtype != UINT16);
    ensure!(!out_float || node.dtype("out_type", DataType::F32)? == DataType::F32, "out_type must be uint16 or float");
    microfrontend(call.graph, samples, out_float, &|name, kind| {
        Ok(match kind {
            Kind::Int(default) => node.int(name, default) as f64,
            Kind::Float(default) => node.float(name, default).into(),
            Kind::Flag(default) => node.flag(name, default).into(),
        })
    })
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

pub(super) fn decode_raw(call: &mut Call) -> Outputs {
    let (dtype, stored) = (call.node.dtype("out_type", DataType::U8)?, call.node.required("out_type")?.dtype);
    if !call.node.flag("little_endian", true) || dtype == DataType::String || (dtype == DataType::F32 && stored != 1) {
        return Err(unsupported!("big-endian and half-precision values are not supported"));
    }
    call.same(DecodeRaw(dtype))
}

/// One transform along each of the last two axes. The real one is along the last.
pub(super) fn two_dimensional_fft(call: &mut Call) -> Outputs {
    let (mut x, inverse) = (call.inputs.first().copied().unwrap_or(ValueId::NONE), call.node.op.starts_with('I'));
    let lengths = call.inputs.get(1).copied().map(|lengths| [0, 1].map(|at| call.graph.slice(lengths, 0, at, at + 1)));
    let [height, width] = lengths.unwrap_or([ValueId::NONE; 2]);
    let (complex, real) = if inverse {
        (Transform::InverseComplex, Transform::InverseReal)
    } else {
        (Transform::Complex, Transform::Real)
    };
    let across =
        |graph: &mut Graph, x| graph.add(Fourier::new(if lengths.is_some() { real } else { complex }), &[x, width]);
    if !inverse {
        x = across(call.graph, x);
    }
    x = call.graph.add(SwapLastAxes, &[x]);
    x = call.graph.add(Fourier::new(complex), &[x, height]);
    x = call.graph.add(SwapLastAxes, &[x]);
    Ok(vec![if inverse { across(call.graph, x) } else { x }])
}
