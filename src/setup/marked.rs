//! Blocks of ours in text files: a marked paragraph, and a whole file that carries its own fingerprint.
//!
//! What we add takes the file's own line endings.

use crate::json::Mistake;
use crate::text::{fingerprint, line_ending};
use std::ops::Range;

const BEGIN: &str = "<!-- routines:begin -->";
const END: &str = "<!-- routines:end -->";
/// Markdown linters want a file to start with a heading.
const HEADING: &str = "# Instructions for coding agents\n";
pub const PLUGIN_STAMP: &str =
    "// Written by `routines init`, which leaves it alone once it is edited. Fingerprint: ";
pub const WORKFLOW_STAMP: &str =
    "# Written by `routines init --ci`, which leaves it alone once it is edited. Fingerprint: ";

/// `text`, a blank line, and `block`.
pub fn append_block(text: &str, block: &str) -> String {
    let gap = if text.is_empty() {
        ""
    } else if text.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    let addition = format!("{gap}{block}").replace('\n', line_ending(text));
    format!("{text}{addition}")
}

/// `text` without the lines at `block` and the blank line before them.
pub fn remove_block(text: &str, block: Range<usize>) -> String {
    let mut before = &text[..block.start];
    if let Some(shorter) = before.strip_suffix(line_ending(text))
        && shorter.ends_with('\n')
    {
        before = shorter;
    }
    [before, &text[block.end..]].concat()
}

/// Where `mark` first fills a line, from `start` on. A mark that the user's own sentence quotes does not count.
fn find_mark(text: &str, mark: &str, start: usize) -> Option<usize> {
    for (at, _) in text.match_indices(mark) {
        let after = &text[at + mark.len()..];
        let starts_line = at == 0 || text[..at].ends_with(['\n', '\u{feff}']);
        let ends_line = after.is_empty() || after.starts_with(['\r', '\n']);
        if at >= start && starts_line && ends_line {
            return Some(at);
        }
    }
    None
}

/// Our paragraph, with its marks.
fn find_paragraph(text: &str) -> Result<Option<Range<usize>>, Mistake> {
    let Some(start) = find_mark(text, BEGIN, 0) else {
        return Ok(None);
    };
    match find_mark(text, END, start) {
        Some(end) => Ok(Some(start..end + END.len())),
        None => Err(Mistake {
            at: start,
            message: format!("this mark has no line {END} after it; add it"),
        }),
    }
}

pub fn add_paragraph(text: &str, body: &str) -> Result<String, Mistake> {
    let block = format!("{BEGIN}\n\n{body}\n\n{END}");
    let Some(old) = find_paragraph(text)? else {
        let text = if text.is_empty() { HEADING } else { text };
        return Ok(append_block(text, &format!("{block}\n")));
    };
    let mut updated = String::from(text);
    // A formatter may have wrapped it anew, so only the words are compared.
    let old_words = text[old.clone()].split_whitespace();
    if old_words.ne(block.split_whitespace()) {
        updated.replace_range(old, &block.replace('\n', line_ending(text)));
    }
    Ok(updated)
}

pub fn strip_paragraph(text: &str) -> Result<String, Mistake> {
    let Some(mut old) = find_paragraph(text)? else {
        return Ok(text.into());
    };
    let newline = line_ending(text);
    if text[old.end..].starts_with(newline) {
        old.end += newline.len();
    }
    let rest = remove_block(text, old);
    let is_only_our_heading = rest.replace('\r', "") == HEADING;
    Ok(if is_only_our_heading {
        String::new()
    } else {
        rest
    })
}

fn stamped(stamp: &str, body: &str) -> String {
    format!("{stamp}{}\n{body}", fingerprint([body]))
}

/// What a file that holds `text` should hold instead. One of ours that was edited since stays as it is.
pub fn write_file(text: &str, stamp: &str, body: &str) -> Result<String, Mistake> {
    if strip_file(text, stamp).is_empty() {
        Ok(stamped(stamp, body).replace('\n', line_ending(text)))
    } else if text.starts_with(stamp) {
        Ok(text.into())
    } else {
        Err(Mistake {
            at: 0,
            message: "`routines init` did not write this file; rename it".into(),
        })
    }
}

/// Nothing if `text` is as we wrote it, and otherwise all of it.
pub fn strip_file(text: &str, stamp: &str) -> String {
    let plain = text.replace("\r\n", "\n");
    match plain.split_once('\n') {
        Some((_, body)) if stamped(stamp, body) == plain => String::new(),
        _ => text.into(),
    }
}
