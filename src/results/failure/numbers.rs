//! Tells the numbers that mean something from those that differ from run to run.
//!
//! Tools write positions, times and ordinals in countless ways: `time=1.5ms`, `{line,6}`, `21/55`, `<26--28>`. So the rule
//! is turned around: a number counts in a comparison, in a name, as a field's value, or as the one number in a sentence.

use super::kind;
use super::words::{self, Sign, bare, opens_with};
use crate::text;
use crate::text::is_among;

/// What the name of a field starts or ends with, if it holds a position, a time or an id: `end_line`, `durationMs`.
const FIELD_PARTS: &str = "line column _col _row time duration elapsed seed _ms";
const FIELDS: &str = "col row pid ppid port thread offset took";

/// `line`, which is in lower case, with 0 for each number that does not count.
pub fn zeroed(line: &str) -> String {
    let judged = if kind::is_changed(line.trim_start()) || !words::has_letter(line) {
        ""
    } else {
        before_comparison(text::head(line, words::SPLIT_BYTES))
    };
    let context = Context::of(judged);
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
    /// It names a file or has several numbers, so that even a number among its words is a position, a size or a total.
    is_bookkeeping: bool,
}

impl Context {
    fn of(line: &str) -> Context {
        let tokens = words::split(line);
        let mut letters = line.split(|character: char| !character.is_alphabetic());
        let numbers = tokens.iter().filter(|token| words::is_number(bare(token)));
        let is_message = tokens
            .first()
            .is_some_and(|first| first.ends_with("error:") || first.ends_with("exception:"));
        Context {
            is_timed: letters.any(|word| is_among(word, "ms secs seconds time duration elapsed")),
            is_about_coverage: tokens.iter().any(|token| bare(token) == "coverage"),
            is_bookkeeping: words::has_path(line) || (numbers.count() > 1 && !is_message),
        }
    }

    fn varies(&self, before: &str, number: &str, after: &str) -> bool {
        if before.ends_with(is_name_character) {
            return false;
        }
        let suffix = &after[..after.len() - after.trim_start_matches(is_name_character).len()];
        if !suffix.is_empty() {
            return words::is_unit(suffix);
        }
        let dots = number.trim_end_matches('.').matches('.').count();
        if ends_with_field(before) || self.is_about_coverage || (self.is_timed && dots == 1) {
            return true;
        }
        let is_version = dots > 1;
        // A later step knows a date by its shape.
        let is_year = number.len() == 4 && opens_with(after, "-/");
        if is_version || is_year || is_in_name(before, after) {
            return false;
        }
        self.is_bookkeeping || !is_word(before, after)
    }
}

/// Whether only a sentence's punctuation stands between the number and the spaces around it.
fn is_word(before: &str, after: &str) -> bool {
    let previous = before
        .trim_end_matches(|last| "($-+".contains(last))
        .chars()
        .next_back();
    let next = words::after_any(after, ".,;)%!").chars().next();
    previous.is_none_or(char::is_whitespace) && next.is_none_or(char::is_whitespace)
}

/// As in `test_sum[2]`, `case-2`, `code=404`, `"404"` and `"total":900`.
fn is_in_name(before: &str, after: &str) -> bool {
    let mut back = before.chars().rev();
    let is_joined = match (back.next(), back.next()) {
        (Some('"' | '\'' | '`'), _) | (Some(':'), Some('"' | '\'')) => true,
        (Some('-'), Some(last)) => last.is_alphanumeric(),
        (Some('[' | '(' | '/' | '=' | '.' | '#'), Some(last)) => is_name_character(last),
        _ => false,
    };
    is_joined
        || after
            .strip_prefix('-')
            .is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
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
