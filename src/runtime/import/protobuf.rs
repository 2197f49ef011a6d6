//! A bound on what a protocol buffer decodes to. Two bytes of a file can stand for a message of hundreds.

use prost::encoding::decode_varint;

use crate::error::{Result, over_limit};

/// Messages, strings and lists. A node takes between 4 and 30.
const MAX_FIELDS: usize = 3_000_000;
/// Where prost stops.
const MAX_NESTING: usize = 100;

/// An error if decoding these bytes could make too many messages. Damage is left for the decoder to report.
pub(super) fn check_size(bytes: &[u8]) -> Result<()> {
    let mut count = 0;
    count_fields(bytes, 0, &mut count);
    if count > MAX_FIELDS {
        return Err(over_limit!("the file's nodes, names and attributes are past the limit of {MAX_FIELDS} in all"));
    }
    Ok(())
}

/// With no schema, whatever has a length is tried as a message. Text and weights soon stop looking like one.
fn count_fields(mut bytes: &[u8], depth: usize, count: &mut usize) -> Option<()> {
    while *count <= MAX_FIELDS && depth <= MAX_NESTING && !bytes.is_empty() {
        let key = decode_varint(&mut bytes).ok().filter(|key| key >> 3 > 0)?;
        let len = match key & 7 {
            0 => decode_varint(&mut bytes).map(|_| 0).ok()?,
            1 => 8,
            2 => decode_varint(&mut bytes).ok()?.try_into().ok()?,
            3 | 4 => 0,
            5 => 4,
            _ => return None,
        };
        let field = bytes.split_off(..len)?;
        if key & 7 == 2 {
            *count += 1;
            count_fields(field, depth + 1, count);
        }
    }
    Some(())
}
