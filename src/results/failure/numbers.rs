//! Numbers that differ from run to run, and that only punctuation sets apart: `time=1.5ms`, `{line,6}`, `Cart.adds:9`.
//!
//! Once a line has begun a comparison, its numbers are values.

use super::kind;
use super::words::{self, DIGITS, Sign, bare, ends_in};
use crate::text;
use crate::text::is_among;

/// What the name of a field starts or ends with, if it holds a position, a time or an id: `end_line`, `durationMs`.
const FIELD_PARTS: &str = "line column _col _row time duration elapsed seed _ms";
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
        is_about_coverage: words::split(judged)
            .into_iter()
            .any(|token| bare(token) == "coverage"),
        names_file: words::has_path(judged),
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
    /// Then a number that stands alone is a position or a size.
    names_file: bool,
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
            .is_some_and(|name| name.ends_with(char::is_alphanumeric));
        let is_fraction = number.matches('.').count() == 1 && ends_in(number, DIGITS);
        let stands_alone = ends_in(before, " (:,@") && number.matches('.').count() < 2;
        is_position
            || (self.names_file && stands_alone)
            || ends_with_field(before)
            || self.is_about_coverage
            || (self.is_timed && is_fraction)
    }
}

/// As in `line=`, `"end_line": ` and `{line,`.
fn ends_with_field(text: &str) -> bool {
    let named = text.trim_end_matches(|last| "\"':=, ".contains(last));
    let name = &named[named.trim_end_matches(is_name_character).len()..];
    let is_field = is_among(name, FIELDS)
        || FIELD_PARTS
            .split(' ')
            .any(|part| name.starts_with(part) || name.ends_with(part));
    is_field && text[named.len()..].contains(|between| ":=,".contains(between))
}

fn is_name_character(character: char) -> bool {
    character.is_alphabetic() || character == '_'
}
