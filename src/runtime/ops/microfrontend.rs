//! TensorFlow's `AudioMicrofrontend`: the integer front end of TFLite Micro.

use std::sync::Arc;

use crate::{
    error::{Result, ensure},
    runtime::graph::{DataType, Inputs, Operator, Prepared, TensorType},
    signal::{MicroOptions, Plan},
};

/// Gives floats, `[frames, channels with their context]`. Each run starts with no estimate of the noise.
///
/// Inputs: 16-bit samples.
pub(crate) struct Microfrontend {
    pub options: MicroOptions,
    plan: Arc<Plan>,
}

impl Microfrontend {
    pub(crate) fn new(options: MicroOptions) -> Result<Self> {
        Ok(Self { options, plan: Arc::new(Plan::new(&options.stages()?)?) })
    }

    pub(crate) fn width(&self) -> usize {
        self.plan.bins()
    }
}

impl Operator for Microfrontend {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let input = inputs.of(0, DataType::I16)?;
        ensure!(input.rank() == 1, "{input} is not a vector of samples");
        let output = TensorType::new(DataType::F32, &[self.plan.frames(input.shape[0])?, self.width()])?;
        if inputs.types_only {
            return Prepared::type_only(output);
        }
        let (plan, mut workspace) = (self.plan.clone(), self.plan.workspace());
        Prepared::new(output, move |inputs, outputs| {
            plan.run(inputs.get::<i16>(0), outputs.get(0), &mut workspace).map(drop)
        })
    }
}
