//! The names of a model's classes, from the files that publishers ship.

use csv::{ReaderBuilder, StringRecord, Trim};
use serde_json::Value;

use crate::{
    error::{Result, ensure, invalid},
    json, limits,
};

const DELIMITERS: [u8; 3] = *b",;\t";
/// A spreadsheet may have a title above its header.
const LINES_TO_HEADER: usize = 10;
const INDEX_COLUMNS: [&str; 2] = ["index", "id"];
/// AudioSet's and YAMNet's. Unlike the others, it marks a header with no index beside it.
const DISPLAY_NAME: &str = "display_name";
const NAME_COLUMNS: [&str; 3] = [DISPLAY_NAME, "label", "name"];

/// Reads a list with one label on each line, a table with a header, or a `config.json`.
pub(super) fn parse(text: &str) -> Result<Vec<String>> {
    let text = text.trim_start_matches('\u{feff}');
    let lines = || text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let labels = if is_json_object(text) {
        of_config(&json::parse(text)?)?
    } else if let Some(delimiter) = lines().take(LINES_TO_HEADER).find_map(delimiter_of_header) {
        of_table(text, delimiter)?
    } else {
        check_count(lines().count())?;
        lines().map(String::from).collect()
    };
    ensure!(!labels.is_empty(), "there are no labels; write one on each line");
    Ok(labels)
}

fn check_count(count: usize) -> Result<()> {
    limits::check("the number of labels", count, limits::LABELS)
}

/// A list may begin with a label such as `{breath}`.
fn is_json_object(text: &str) -> bool {
    text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"') && rest.contains(':'))
}

fn of_config(config: &Value) -> Result<Vec<String>> {
    let names = config.get("id2label").and_then(Value::as_object);
    let names = names.ok_or_else(|| invalid!("this JSON has no \"id2label\" object, which names the classes"))?;
    check_count(names.len())?;
    let entry = |(key, name): (&String, &Value)| {
        let name = name.as_str().ok_or_else(|| invalid!("the label of class {key} is not a string"))?;
        Ok((class_number(key)?, name.to_owned()))
    };
    names.iter().map(entry).collect::<Result<_>>().and_then(in_order).map_err(|error| error.within("id2label"))
}

fn class_number(text: &str) -> Result<usize> {
    text.parse().map_err(|_| invalid!("{text:?} is not the number of a class"))
}

fn in_order(mut numbered: Vec<(usize, String)>) -> Result<Vec<String>> {
    numbered.sort_by_key(|(class, _)| *class);
    for (expected, (class, _)) in numbered.iter().enumerate() {
        ensure!(*class >= expected, "class {class} has two labels");
        ensure!(*class == expected, "class {expected} has no label; classes are numbered from 0, with no gaps");
    }
    Ok(numbered.into_iter().map(|(_, label)| label).collect())
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    builder.from_reader(text.as_bytes()).into_records()
}

/// Labels have commas of their own, so only the names of the columns tell a table from a list.
fn delimiter_of_header(line: &str) -> Option<u8> {
    DELIMITERS.into_iter().find(|delimiter| records(line, *delimiter).flatten().any(|row| Header::of(&row).is_some()))
}

/// The places of a table's columns.
struct Header {
    index: Option<usize>,
    name: usize,
    width: usize,
}

/// Spreadsheets pad rows with empty fields.
fn width(row: &StringRecord) -> usize {
    row.len() - row.iter().rev().take_while(|field| field.is_empty()).count()
}

impl Header {
    fn of(row: &StringRecord) -> Option<Self> {
        let place = |wanted: &str| row.iter().position(|column| column.replace(' ', "_").eq_ignore_ascii_case(wanted));
        let (index, name) = (INDEX_COLUMNS.into_iter().find_map(place), NAME_COLUMNS.into_iter().find_map(place)?);
        let is_header = index.is_some() || (row.len() > 1 && place(DISPLAY_NAME).is_some());
        is_header.then_some(Self { index, name, width: width(row) })
    }

    /// A row's class and label. Without a column for it, the class is the row's `place`.
    fn entry(&self, row: &StringRecord, place: usize) -> Result<(usize, String)> {
        ensure!(width(row) <= self.width, "there are more fields than columns; put a label with a comma in quotes");
        let label = row.get(self.name).filter(|label| !label.is_empty());
        let label = label.ok_or_else(|| invalid!("the label is missing"))?;
        let class = self.index.map_or(Ok(place), |column| class_number(row.get(column).unwrap_or_default()))?;
        Ok((class, label.to_owned()))
    }
}

fn of_table(text: &str, delimiter: u8) -> Result<Vec<String>> {
    let (mut header, mut numbered) = (None, Vec::new());
    for row in records(text, delimiter) {
        let row = row.map_err(|error| invalid!("{error}"))?;
        match &header {
            None => header = Header::of(&row),
            Some(_) if row.iter().all(str::is_empty) => {}
            Some(header) => {
                let line = row.position().map_or(0, csv::Position::line);
                let entry = header.entry(&row, numbered.len());
                numbered.push(entry.map_err(|error| error.within(format_args!("line {line}")))?);
                check_count(numbered.len())?;
            }
        }
    }
    in_order(numbered)
}
