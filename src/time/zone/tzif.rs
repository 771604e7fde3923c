//! Zone files, in the TZif format of RFC 9636.
//!
//! A file is a block with 32-bit times. From version 2 on, a block with 64-bit times follows and replaces it, and then a
//! line with the POSIX rule for the time after the last change.

use super::Offsets;
use super::posix::Rule;
use crate::time::{DAY, SECOND, Time};

/// The magic word, the version and 15 unused bytes.
const PREAMBLE_BYTES: usize = 20;
/// An offset of four bytes, a summer flag and the index of an abbreviation.
const TYPE_BYTES: usize = 6;

pub fn parse(mut bytes: &[u8]) -> Option<Offsets> {
    let is_version_1 = *bytes.get(4)? == 0;
    let first_block = block(&mut bytes, 4)?;
    if is_version_1 {
        return Some(first_block);
    }
    let mut offsets = block(&mut bytes, 8)?;
    let footer = str::from_utf8(bytes).ok()?.strip_prefix('\n')?;
    let (rule, _) = footer.split_once('\n')?;
    if !rule.is_empty() {
        offsets.rule = Some(Rule::parse(rule)?);
    }
    Some(offsets)
}

fn block(bytes: &mut &[u8], time_bytes: usize) -> Option<Offsets> {
    if !bytes.split_off(..PREAMBLE_BYTES)?.starts_with(b"TZif") {
        return None;
    }
    let mut counts = [0; 6];
    for count in &mut counts {
        *count = usize::try_from(signed(bytes.split_off(..4)?)).ok()?;
    }
    let [
        utc_flags,
        standard_flags,
        leap_seconds,
        change_count,
        type_count,
        abbreviation_bytes,
    ] = counts;
    let times = bytes.split_off(..change_count * time_bytes)?;
    let type_indexes = bytes.split_off(..change_count)?;
    let types = bytes.split_off(..type_count * TYPE_BYTES)?;
    let unused = abbreviation_bytes + leap_seconds * (time_bytes + 4) + standard_flags + utc_flags;
    bytes.split_off(..unused)?;

    let mut changes = Vec::with_capacity(change_count);
    for (time, index) in times.chunks_exact(time_bytes).zip(type_indexes) {
        let time = Time(signed(time).saturating_mul(SECOND));
        changes.push((time, offset_of_type(types, *index)?));
    }
    let first = offset_of_type(types, 0)?;
    Some(Offsets {
        first,
        changes,
        rule: None,
    })
}

fn offset_of_type(types: &[u8], index: u8) -> Option<i64> {
    let start = usize::from(index) * TYPE_BYTES;
    let offset = signed(types.get(start..start + 4)?) * SECOND;
    (offset.abs() < 2 * DAY).then_some(offset)
}

/// A big-endian number of four or eight bytes.
fn signed(bytes: &[u8]) -> i64 {
    let mut number = if bytes[0] >= 0x80 { -1 } else { 0 };
    for byte in bytes {
        number = number << 8 | i64::from(*byte);
    }
    number
}
