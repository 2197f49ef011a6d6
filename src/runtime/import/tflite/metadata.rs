//! The labels and the sample rate that a model's metadata gives.

use std::io::{Cursor, Read};

use super::{
    file::File,
    flatbuffer::Table,
    schema::{
        associated_file, associated_file_type, audio_properties, content, content_properties, model_metadata,
        subgraph_metadata, tensor_metadata,
    },
};
use crate::error::{Result, invalid};

/// What is said of the first subgraph.
pub(super) struct Metadata<'a>(Table<'a>);

impl<'a> Metadata<'a> {
    pub(super) fn of(file: &File<'a>) -> Result<Self> {
        let Some(bytes) = file.metadata("TFLITE_METADATA")? else { return Ok(Self(Table::default())) };
        let subgraphs = Table::root(bytes)?.tables(model_metadata::SUBGRAPH_METADATA)?;
        subgraphs.iter().next().unwrap_or(Ok(Table::default())).map(Self)
    }

    pub(super) fn sample_rate(&self) -> Result<Option<u32>> {
        for input in self.0.tables(subgraph_metadata::INPUT_TENSOR_METADATA)?.iter() {
            let described = input?.table(tensor_metadata::CONTENT)?;
            if described.byte(content::PROPERTIES_TYPE) == content_properties::AUDIO {
                let rate = described.table(content::PROPERTIES)?.int(audio_properties::SAMPLE_RATE);
                return Ok(u32::try_from(rate).ok().filter(|&rate| rate > 0));
            }
        }
        Ok(None)
    }

    /// The name of the file with the first output's labels.
    pub(super) fn label_file(&self) -> Result<Option<String>> {
        let outputs = self.0.tables(subgraph_metadata::OUTPUT_TENSOR_METADATA)?;
        let Some(output) = outputs.iter().next() else { return Ok(None) };
        for attached in output?.tables(tensor_metadata::ASSOCIATED_FILES)?.iter() {
            let attached = attached?;
            if attached.byte(associated_file::TYPE) == associated_file_type::TENSOR_AXIS_LABELS {
                return Ok(Some(attached.text(associated_file::NAME)?.to_string()));
            }
        }
        Ok(None)
    }
}

/// The file is in a zip archive at the end of the model's.
pub(super) fn unpack_labels(bytes: &[u8], name: &str) -> Result<Option<Vec<String>>> {
    // Tools that rewrite a model drop the archive and keep the metadata. The model still runs.
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else { return Ok(None) };
    let Ok(mut entry) = archive.by_name(name) else { return Ok(None) };
    let mut text = String::new();
    entry.read_to_string(&mut text).map_err(|error| invalid!("the model's labels, `{name}`, are damaged: {error}"))?;
    Ok(Some(text.trim_start_matches('\u{feff}').trim_end().lines().map(|line| line.trim().to_owned()).collect()))
}
