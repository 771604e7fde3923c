//! Lines that a tool prints for each file or test, whether it fails or not. One more of them is no new failure.
//!
//! A list of faults also has many lines alike. But it has no passes among them, and nothing else interrupts it.

use super::kind::Kind;
use super::outline::Line;
use super::signs::Signs;
use super::words::{self, bare};
use crate::sort;

const LEAST_LINES: usize = 5;

pub fn mark(lines: &mut [Line]) {
    mark_logs(lines);
    mark_file_names(lines);
}

/// What tests log may start with a position, as an error does: `cart_test.go:17: checking the total`.
fn mark_logs(lines: &mut [Line]) {
    // The word that opens each such message, its line, and how many passes come before it.
    let mut entries = Vec::new();
    let mut passes = 0;
    for (at, line) in lines.iter().enumerate() {
        passes += usize::from(line.kind == Kind::Pass);
        if line.kind == Kind::Error
            && let Some(word) = neutral_opening(line.text)
        {
            entries.push((word, at, passes));
        }
    }
    sort::ascending(&mut entries);
    for alike in entries.chunk_by(|one, other| one.0 == other.0) {
        let passes_among = alike[alike.len() - 1].2 - alike[0].2;
        if alike.len() >= LEAST_LINES && passes_among >= alike.len() / 2 {
            for &(_, at, _) in alike {
                lines[at].kind = Kind::Plain;
            }
        }
    }
}

/// The first word of a line that has a position, and no word of trouble.
fn neutral_opening(text: &str) -> Option<&str> {
    let signs = Signs::of(text);
    let is_telling = signs.label.is_some()
        || signs.has_failed
        || signs.has_trouble
        || signs.has_value
        || signs.has_code;
    if is_telling || signs.after_position.is_none() {
        return None;
    }
    let mut words = words::split(text).into_iter().map(bare);
    words.find(|word| word.chars().all(char::is_alphabetic) && !word.is_empty())
}

/// Where an error interrupts a list of files, the list is of those that were checked.
fn mark_file_names(lines: &mut [Line]) {
    let is_name = |line: &Line| line.kind == Kind::Path && line.indent() == 0;
    let names: Vec<usize> = (0..lines.len()).filter(|&at| is_name(&lines[at])).collect();
    let in_a_row = names.windows(2).filter(|pair| pair[0] + 1 == pair[1]);
    if in_a_row.count() < LEAST_LINES {
        return;
    }
    let last = names[names.len() - 1];
    let is_fault = |line: &Line| matches!(line.kind, Kind::Error | Kind::Trouble);
    if !lines[names[0]..last].iter().any(is_fault) {
        return;
    }
    for pair in names.windows(2) {
        // The last before an error says where that is.
        if pair[0] + 1 == pair[1] {
            lines[pair[0]].kind = Kind::Progress;
        }
    }
    lines[last].kind = Kind::Progress;
}
