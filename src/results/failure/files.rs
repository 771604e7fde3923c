//! Which file each line is about, and which warnings and listed files therefore belong to the failure.

use super::kind::Kind;
use super::outline::Line;
use super::words::{self, ARROWS, opens_with};
use crate::{sort, text};

pub fn mark(lines: &mut [Line]) {
    find_headings(lines);
    promote_hints(lines);
    promote_warnings(lines);
}

/// Finds the file of each line that does not name one: right below it, or above a list of positions.
fn find_headings(lines: &mut [Line]) {
    let mut above = None;
    for at in 0..lines.len() {
        let line = &lines[at];
        let first = line.text.split_whitespace().next().unwrap_or_default();
        let is_listed = words::is_bare_position(first)
            || first.starts_with("Line")
            || opens_with(first, "^")
            || words::is_number(first)
            || (line.kind == Kind::Error
                && line
                    .text
                    .split_whitespace()
                    .nth(1)
                    .is_some_and(words::is_bare_position));
        let names_file = words::has_path(line.text);
        if is_listed || line.kind == Kind::Value && line.indent() == 0 {
            lines[at].heading = above;
        } else if names_file
            && matches!(
                line.kind,
                Kind::Path | Kind::Place | Kind::Error | Kind::Plain
            )
            && words::split(line.text).len() <= 4
        {
            above = Some(at);
        } else if !matches!(
            line.kind,
            Kind::Blank | Kind::Source | Kind::Plain | Kind::Total
        ) {
            above = None;
        }
        let is_arrow = |next: &Line| {
            opens_with(next.text.trim_start(), ARROWS) && words::has_position(next.text)
        };
        if matches!(lines[at].kind, Kind::Error | Kind::Warning)
            && lines.get(at + 1).is_some_and(is_arrow)
        {
            lines[at].heading = Some(at + 1);
        }
    }
}

/// If no error says where it is, it may only sum up: then the warnings about files, or the files listed, are what failed.
fn promote_hints(lines: &mut [Line]) {
    if lines.iter().any(Line::is_located) || lines.iter().all(|line| line.kind != Kind::Error) {
        return;
    }
    for line in lines {
        if line.kind == Kind::Path || (line.kind == Kind::Warning && line.has_file()) {
            line.kind = Kind::Trouble;
        }
    }
}

/// A linter may fail on its warnings too. In doubt, those count that are about a file with an error, or only name a file.
fn promote_warnings(lines: &mut [Line]) {
    let mut failed_files = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        if line.kind == Kind::Error {
            failed_files.extend(file_of(lines, at));
        }
    }
    sort::ascending(&mut failed_files);
    for at in 0..lines.len() {
        if lines[at].kind == Kind::Warning
            && let Some(file) = file_of(lines, at)
            && (failed_files.binary_search(&file).is_ok()
                || words::split(lines[at].text).len() == 2)
        {
            lines[at].kind = Kind::Trouble;
        }
    }
}

/// The first file that a line, or else its heading, names.
fn file_of(lines: &[Line], at: usize) -> Option<String> {
    let text = lines[lines[at].heading.unwrap_or(at)].text;
    let mut files = words::split(text::head(text, words::NAME_BYTES))
        .into_iter()
        .map(|token| &token[..words::position_in(token).unwrap_or(token.len())]);
    files.find(|file| words::is_path(file)).map(String::from)
}
