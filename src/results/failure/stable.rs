//! Hashes a line without what differs from run to run.
//!
//! A number is taken for a value, and so counts, unless its shape or its neighbours show it to be something else.

use super::words::{self, bare, is_number};
use crate::text;

pub const HASH_BITS: u32 = 39;

/// A hash of `line` under `heading`, the file that it speaks of. It is stored, so a change makes old failures new once.
pub fn hash(heading: &str, line: &str, root: &str) -> u64 {
    let digits = text::fingerprint([&*stable(heading, root), &*stable(line, root)]);
    u64::from_str_radix(&digits, 16).unwrap_or_default() % (1 << HASH_BITS)
}

/// The words of `line` that a second run would repeat. `root` is the worktree's path.
fn stable(line: &str, root: &str) -> String {
    let line = match root {
        "" | "/" => line.to_lowercase(),
        _ => line.replace(root, "").to_lowercase(),
    };
    let tokens: Vec<&str> = line.split_whitespace().collect();
    let mut kept = String::new();
    for (at, token) in tokens.iter().enumerate() {
        let before = if at > 0 { tokens[at - 1] } else { "" };
        let after = tokens.get(at + 1).copied().unwrap_or_default();
        if is_passing_detail(before, token, after) || (at < 3 && is_ordinal(before, token, after)) {
            continue;
        }
        let token = &token[..words::position_in(token).unwrap_or(token.len())];
        push_stable_parts(&mut kept, token);
        kept.push(' ');
    }
    kept
}

/// Whether all of `token` is a measurement, a total, a time, a position or padding.
fn is_passing_detail(before: &str, token: &str, after: &str) -> bool {
    const LABELS: &[&str] = &[
        "line",
        "lines",
        "col",
        "column",
        "row",
        "pid",
        "process",
        "thread",
        "goroutine",
        "seed",
        "port",
        "time",
        "duration",
        "duration_ms",
        "elapsed",
        "took",
        "attempt",
        "worker",
        "offset",
        "test",
        "tests",
    ];
    const CALENDAR: &str =
        "mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec";
    let is_calendar = |word: &str| word.len() == 3 && CALENDAR.split(' ').any(|name| name == word);
    let word = bare(token);
    if word.is_empty() {
        return token.chars().count() > 3 || token.starts_with(['[', '(', ']', ')', '^', '~']);
    }
    if !word.starts_with(|first: char| first.is_ascii_digit()) {
        let is_noun = words::is_unit(word) || words::is_counted(word);
        return (is_noun && is_number(bare(before))) || is_calendar(word);
    }
    let unit = word.trim_start_matches(|digit: char| digit.is_ascii_digit() || digit == '.');
    let is_bracketed = token.starts_with(['(', '[']) && token.ends_with([')', ']']);
    LABELS.contains(&bare(before))
        || is_calendar(bare(before))
        || words::is_unit(
            unit.split(|digit: char| digit.is_ascii_digit())
                .next()
                .unwrap_or_default(),
        )
        || (unit.is_empty() && (words::is_unit(bare(after)) || words::is_counted(bare(after))))
        || (unit.starts_with(':')
            && !unit.ends_with(char::is_alphabetic)
            && !token.starts_with(['{', '"']))
        || is_date(word)
        || token.ends_with("%]")
        || (unit.starts_with('/')
            && is_number(&unit[1..])
            && (is_bracketed || before.len() < 2 || token.ends_with(')')))
        || (is_bracketed && unit.is_empty() && word.len() > 2 && !after.is_empty())
}

/// Whether `token`, near the start of its line, numbers an entry: `2)`, `#2`, `not ok 2`, or a line number.
fn is_ordinal(before: &str, token: &str, after: &str) -> bool {
    let is_first = before.is_empty();
    is_number(bare(token))
        && !after.is_empty()
        && (before == "ok"
            || token.starts_with('#')
            || (is_first && (token.ends_with([')', '.', ':']) || token.starts_with(':')))
            || (is_first && (after == "-" || after.starts_with(char::is_alphabetic))))
}

fn is_date(word: &str) -> bool {
    matches!(
        word.as_bytes(),
        [b'1' | b'2', _, _, _, b'-' | b'/', _, _, b'-' | b'/', ..]
    )
}

/// Adds `token` without its addresses, random names and rules.
fn push_stable_parts(kept: &mut String, token: &str) {
    const HOLDS_RANDOM_NAMES: &[&str] = &["tmp", "temp", "t", "folders"];
    const BEFORE_RANDOM_NUMBER: &[&str] = &[
        "localhost:",
        "127.0.0.1:",
        "::1:",
        "pid=",
        "seed=",
        "port=",
        "line=",
        "thread-",
        "[gw",
        "#l",
        "==",
    ];
    let mut is_temporary = false;
    let mut is_random = false;
    for component in token.split_inclusive('/') {
        let name = bare(component);
        let is_folder = component.ends_with('/');
        let holds_random_names =
            is_folder && HOLDS_RANDOM_NAMES.contains(&name) && token.contains("/t");
        let has_random_name = is_random || (name.starts_with("tmp") && token.contains('/'));
        is_random = holds_random_names && (name != "t" || is_temporary);
        is_temporary |= holds_random_names;
        if has_random_name {
            continue;
        }
        for part in component.split_inclusive(|character: char| !character.is_alphanumeric()) {
            let word = bare(part);
            let is_numbered = is_temporary
                || BEFORE_RANDOM_NUMBER
                    .iter()
                    .any(|label| kept.ends_with(label));
            let varies = is_identifier(word) || (is_numbered && is_number(word)) || is_uuid(name);
            if !varies {
                kept.push_str(part);
            }
        }
    }
}

/// Whether `word` is an address, a hash or a count of seconds since 1970.
fn is_identifier(word: &str) -> bool {
    let digits = word.strip_prefix("0x").unwrap_or(word);
    let shortest = match digits {
        _ if word.starts_with("0x") => 5,
        _ if is_number(digits) => 10,
        _ => 7,
    };
    digits.len() >= shortest && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_uuid(name: &str) -> bool {
    let lengths: Vec<usize> = name.split('-').map(str::len).collect();
    lengths.windows(3).any(|three| three == [4, 4, 4])
        && name.contains(|digit: char| digit.is_ascii_digit())
}
