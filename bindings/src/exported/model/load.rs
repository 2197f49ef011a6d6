//! Loading a model, and describing it to Kotlin.

use melwright::{DataType, FrontEndInfo, Model, ModelOptions, PipelineSettings, TensorInfo};

use super::{FrontEndFacts, LoadOptions, ModelFacts, TensorFacts};
use crate::{
    kotlin::{
        handle::Handle,
        numbers::{int, ordinal, unsigned},
    },
    logic::Result,
};

/// In the order of Kotlin's `DataType`.
pub const DATA_TYPES: [DataType; 10] = {
    use DataType::*;
    [F32, F64, I8, U8, I16, I32, I64, Bool, Complex64, String]
};

pub fn options(chosen: LoadOptions) -> Result<ModelOptions> {
    let mut options = match chosen.settings {
        Some(json) => PipelineSettings::from_json(&json)?.model_options(),
        None => ModelOptions::new(),
    };
    if let Some(names) = chosen.inputs {
        options = options.inputs(names);
    }
    if let Some(names) = chosen.outputs {
        options = options.outputs(names);
    }
    if let Some(fuse) = chosen.fuse {
        options = options.fuse(fuse);
    }
    if let Some(bytes) = chosen.memory_limit {
        // On a 32-bit phone, a limit past the address space is no limit.
        options = options.memory_limit(unsigned::<u64>("memoryLimit", bytes)?.try_into().unwrap_or(usize::MAX));
    }
    if let Some(iterations) = chosen.loop_limit {
        options = options.loop_limit(unsigned("loopLimit", iterations)?);
    }
    if let Some(threads) = chosen.threads {
        options = options.threads(unsigned("threads", threads)?);
    }
    if let Some(keep) = chosen.keep_mapped {
        options = options.keep_mapped(keep);
    }
    if let Some(name) = chosen.signature {
        options = options.signature(name);
    }
    Ok(options)
}

pub fn open(model: Model) -> Result<ModelFacts> {
    let tensors = |tensors: &[TensorInfo]| tensors.iter().map(tensor).collect::<Result<_>>();
    Ok(ModelFacts {
        inputs: tensors(model.inputs())?,
        outputs: tensors(model.outputs())?,
        front_ends: model.front_ends().iter().map(front_end).collect::<Result<_>>()?,
        labels: model.labels().map(<[_]>::to_vec),
        sample_rate: model.sample_rate().map(|rate| int(rate as usize)).transpose()?,
        handle: Handle::open(model),
    })
}

fn tensor(info: &TensorInfo) -> Result<TensorFacts> {
    let sizes = |shape: &Vec<Option<usize>>| shape.iter().map(|size| size.map(int).transpose()).collect();
    Ok(TensorFacts {
        name: info.name.clone(),
        data_type: ordinal(&DATA_TYPES, info.data_type)?,
        shape: info.shape.as_ref().map(sizes).transpose()?,
        scale: info.quantization.map(|quantization| quantization.scale),
        zero_point: info.quantization.map_or(0, |quantization| quantization.zero_point),
        description: info.to_string(),
    })
}

fn front_end(info: &FrontEndInfo) -> Result<FrontEndFacts> {
    Ok(FrontEndFacts {
        node: info.node.clone(),
        frame_length: int(info.frame_length)?,
        hop_length: int(info.hop_length)?,
        fft_length: int(info.fft_length)?,
        window: info.window.clone(),
        mel_bands: info.mel_bands.map(int).transpose()?,
        steps: info.steps.clone(),
        description: info.to_string(),
    })
}
