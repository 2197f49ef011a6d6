//! Custom operators: those for audio, and TensorFlow's own by way of Flex.

use super::{
    call::{Call, Outputs},
    flatbuffer::Flex,
};
use crate::{
    error::{Result, ensure, invalid},
    runtime::{
        graph::{DataType, to_size},
        import::microfrontend::microfrontend,
        ops::signal::{AudioSpectrogram, Mfcc},
    },
    signal::tensorflow::MfccOptions,
};

/// TFLite reads every one of them as an integer.
fn option(call: &Call, name: &str) -> Option<i64> {
    Some(Flex::root(call.operation.custom_options)?.get(name)?.number()? as i64)
}

fn size(call: &Call, name: &str, default: Option<i64>) -> Result<usize> {
    to_size(option(call, name).or(default).ok_or_else(|| invalid!("its option `{name}` is missing"))?)
}

pub(super) fn audio_spectrogram(call: &mut Call) -> Outputs {
    let squared = option(call, "magnitude_squared").is_some_and(|flag| flag != 0);
    let (op, samples) =
        (AudioSpectrogram::new(size(call, "window_size", None)?, size(call, "stride", None)?, squared)?, call.real(0)?);
    call.give(op, &[samples])
}

pub(super) fn mfcc(call: &mut Call) -> Outputs {
    call.computes(Mfcc::new(MfccOptions {
        sample_rate: 0.0,
        upper_frequency_limit: size(call, "upper_frequency_limit", Some(4000))? as f64,
        lower_frequency_limit: size(call, "lower_frequency_limit", Some(20))? as f64,
        filterbank_channel_count: size(call, "filterbank_channel_count", Some(40))?,
        dct_coefficient_count: size(call, "dct_coefficient_count", Some(13))?,
    }))
}

pub(super) fn audio_microfrontend(call: &mut Call) -> Outputs {
    // The converter writes TensorFlow's `out_type`, and LiteRT's kernel reads `out_float`. The tensor's type is in both.
    let (output, samples) = (call.output(0)?, call.input(0)?);
    let out_float = match output.dtype() {
        Ok(DataType::F32) => true,
        Ok(DataType::I32) => false,
        _ if output.unsigned_mask().is_some() => false,
        _ => return Err(invalid!("its output must be float32, int32 or uint16")),
    };
    let agrees = option(call, "out_float").is_none_or(|flag| (flag != 0) == out_float);
    ensure!(agrees, "its option `out_float` does not fit its output's type");
    let options = Flex::root(call.operation.custom_options);
    microfrontend(call.graph, samples, out_float, &|name, _| {
        options
            .and_then(|options| options.get(name)?.number())
            .ok_or_else(|| invalid!("its option `{name}` is missing"))
    })
}

/// The options are the operator's name and its TensorFlow node.
#[cfg(feature = "graphdef")]
pub(super) fn flex(call: &mut Call) -> Outputs {
    let node = Flex::root(call.operation.custom_options).and_then(|options| options.element(1)?.bytes());
    let (node, inputs) = (node.ok_or_else(|| invalid!("its options are damaged"))?, call.inputs()?);
    crate::runtime::import::graphdef::flex(call.graph, node, &inputs, call.operation.outputs.len())
}

#[cfg(not(feature = "graphdef"))]
pub(super) fn flex(_: &mut Call) -> Outputs {
    Err(crate::error::missing_feature("graphdef"))
}
