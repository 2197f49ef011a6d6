//! The settings that turn an output into scores, and scores into events.

use std::collections::BTreeMap;

use serde_json::Value;

use super::settings;
use crate::{
    error::Result,
    signal::{Argument, argument::expected, choices},
};

choices! {
    /// What turns the model's output into scores.
    Activation {
        None = "none",
        Softmax = "softmax",
        Sigmoid = "sigmoid",
    }
    /// What makes one row of scores from an output with a row for each frame.
    Pooling {
        Mean = "mean",
        Max = "max",
        Last = "last",
    }
}

settings! {
    /// When a score counts as an event. A class fires once, and again only after its score has fallen below the threshold.
    Detection {
        /// The smoothed score at which a class fires.
        threshold: f32 = 0.5,
        /// Thresholds of single classes, by their labels.
        thresholds: BTreeMap<String, f32> = BTreeMap::new(),
        /// How many of the latest windows are averaged.
        smoothing: usize = 1,
        /// How many of a recording's first windows never fire.
        warm_up: usize = 0,
        /// Seconds after a class has fired in which nothing fires.
        quiet_time: f64 = 1.0,
        /// The longest pause within one [`Event`](crate::Event), in seconds.
        max_gap: f64 = 0.0,
        /// Labels that never fire, such as silence.
        ignore: Vec<String> = Vec::new(),
    }
}

impl Argument for BTreeMap<String, f32> {
    fn read(value: &Value) -> Result<Self> {
        let object = value.as_object().ok_or_else(|| expected("an object of labels and numbers", value))?;
        let entry =
            |(label, value): (&String, _)| Ok((label.clone(), f32::read(value).map_err(|it| it.within(label))?));
        object.iter().map(entry).collect()
    }

    fn write(&self) -> Value {
        Value::Object(self.iter().map(|(label, number)| (label.clone(), number.write())).collect())
    }
}
