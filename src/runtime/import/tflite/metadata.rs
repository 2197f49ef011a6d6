//! The labels and the sample rate that a model's metadata gives. Fields go by their numbers in `metadata_schema.fbs`.

use std::io::{Cursor, Read};

use super::{file::File, flatbuffer::Table};
use crate::error::{Result, invalid};

const AUDIO_PROPERTIES: u8 = 4;
const AXIS_LABELS: u8 = 2;

/// What is said of the first subgraph.
pub(super) struct Metadata<'a>(Table<'a>);

impl<'a> Metadata<'a> {
    pub(super) fn of(file: &File<'a>) -> Result<Self> {
        let Some(bytes) = file.metadata("TFLITE_METADATA")? else { return Ok(Self(Table::default())) };
        Table::root(bytes)?.tables(3)?.iter().next().unwrap_or(Ok(Table::default())).map(Self)
    }

    pub(super) fn sample_rate(&self) -> Result<Option<u32>> {
        for input in self.0.tables(2)?.iter() {
            let content = input?.table(3)?;
            if content.byte(0) == AUDIO_PROPERTIES {
                return Ok(u32::try_from(content.table(1)?.int(0)).ok().filter(|&rate| rate > 0));
            }
        }
        Ok(None)
    }

    /// Those of the first output. Their file is in a zip archive at the end of the model's.
    pub(super) fn labels(&self, file: &File) -> Result<Option<Vec<String>>> {
        let Some(output) = self.0.tables(3)?.iter().next() else { return Ok(None) };
        for attached in output?.tables(6)?.iter() {
            let attached = attached?;
            if attached.byte(2) == AXIS_LABELS {
                return unpack(file.bytes, &attached.text(0)?);
            }
        }
        Ok(None)
    }
}

fn unpack(bytes: &[u8], name: &str) -> Result<Option<Vec<String>>> {
    // Tools that rewrite a model drop the archive and keep the metadata. The model still runs.
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else { return Ok(None) };
    let Ok(mut entry) = archive.by_name(name) else { return Ok(None) };
    let mut text = String::new();
    entry.read_to_string(&mut text).map_err(|error| invalid!("the model's labels, `{name}`, are damaged: {error}"))?;
    Ok(Some(text.trim_start_matches('\u{feff}').trim_end().lines().map(|line| line.trim().to_owned()).collect()))
}
