//! Numbers that differ from run to run, and that only punctuation sets apart: `time=1.5ms`, `{line,6}`, `Cart.adds:9`.
//!
//! Once a line has begun a comparison, its numbers are values.

use super::kind;
use super::words::{self, DIGITS, Sign, bare, ends_in};
use crate::text;
use crate::text::is_among;

/// Part of the name of a field that holds a position, a time or an id, as in `end_line` and `durationMs`.
const FIELD_PARTS: &str = "line|column|_col|_row|time|duration|elapsed|seed|_ms";
const FIELDS: &str = "col row pid ppid port thread offset took";

/// `line`, which is in lower case, with 0 for each of those numbers.
pub fn zeroed(line: &str) -> String {
    let judged = if kind::is_changed(line.trim_start()) {
        ""
    } else {
        before_comparison(text::head(line, words::SPLIT_BYTES))
    };
    let context = Context {
        is_timed: judged
            .split(|character: char| !character.is_alphabetic())
            .any(|word| is_among(word, "ms secs seconds time duration elapsed")),
        is_about_coverage: judged.contains("coverage"),
    };
    let mut kept = String::new();
    let mut done = 0;
    while let Some(length) = judged[done..].find(|next: char| next.is_ascii_digit()) {
        let start = done + length;
        let end = judged.len() - words::after_any(&judged[start..], "0123456789.").len();
        let number = &judged[start..end];
        kept += &judged[done..start];
        kept += if context.varies(&judged[..start], number, &judged[end..]) {
            "0"
        } else {
            number
        };
        done = end;
    }
    kept + &line[done..]
}

fn before_comparison(line: &str) -> &str {
    if words::has_any(line, " != | !== | == ") {
        return "";
    }
    let mut at = 0;
    for word in line.split_inclusive(|character: char| !character.is_alphanumeric()) {
        if words::sign(bare(word)) == Some(Sign::Value) {
            break;
        }
        at += word.len();
    }
    &line[..at]
}

/// What a line is about.
struct Context {
    is_timed: bool,
    /// Such a total moves with every edit.
    is_about_coverage: bool,
}

impl Context {
    fn varies(&self, before: &str, number: &str, after: &str) -> bool {
        if before.ends_with(is_name_character) {
            return false;
        }
        let suffix = &after[..after.len() - after.trim_start_matches(is_name_character).len()];
        if !suffix.is_empty() {
            return words::is_unit(suffix);
        }
        let is_position = before
            .strip_suffix(':')
            .is_some_and(|name| name.ends_with(char::is_alphanumeric))
            || (before.ends_with('@') && after.starts_with(':'));
        let is_fraction = number.matches('.').count() == 1 && ends_in(number, DIGITS);
        is_position
            || ends_with_field(before)
            || self.is_about_coverage
            || (self.is_timed && is_fraction)
    }
}

/// As in `line=`, `"end_line": ` and `{line,`.
fn ends_with_field(text: &str) -> bool {
    let named = text.trim_end_matches(|last| "\"':=, ".contains(last));
    let name = &named[named.trim_end_matches(is_name_character).len()..];
    let is_field = is_among(name, FIELDS) || words::has_any(name, FIELD_PARTS);
    is_field && text[named.len()..].contains(|between| ":=,".contains(between))
}

fn is_name_character(character: char) -> bool {
    character.is_alphabetic() || character == '_'
}
