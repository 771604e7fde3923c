//! Blocks of ours in text files: a marked paragraph, and a whole file that carries its own fingerprint.

use crate::json::Mistake;
use crate::text::{fingerprint, line_ending};
use std::ops::Range;

const BEGIN: &str = "<!-- routines:begin -->";
const END: &str = "<!-- routines:end -->";
const STAMP: &str =
    "# Written by `routines init --ci`, which leaves it alone once it is edited. Fingerprint: ";

/// `text`, a blank line, and `block` in the file's line endings.
pub fn append_block(text: &str, block: &str) -> String {
    let gap = if text.is_empty() {
        ""
    } else if text.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    format!(
        "{text}{}",
        format!("{gap}{block}").replace('\n', line_ending(text))
    )
}

/// `text` without the lines at `block` and the blank line before them.
pub fn remove_block(text: &str, block: Range<usize>) -> String {
    let before = &text[..block.start];
    let shorter = before
        .strip_suffix(line_ending(text))
        .filter(|shorter| shorter.ends_with('\n'));
    [shorter.unwrap_or(before), &text[block.end..]].concat()
}

fn paragraph(text: &str) -> Result<Option<Range<usize>>, Mistake> {
    // A mark that the user's own sentence quotes is not one.
    let is_alone = |(at, mark): &(usize, &str)| {
        text[..*at]
            .chars()
            .next_back()
            .is_none_or(|before| matches!(before, '\n' | '\u{feff}'))
            && text[at + mark.len()..]
                .chars()
                .next()
                .is_none_or(|after| matches!(after, '\r' | '\n'))
    };
    let Some((start, _)) = text.match_indices(BEGIN).find(is_alone) else {
        return Ok(None);
    };
    let unclosed = Mistake {
        at: start,
        message: format!("this mark has no line {END} after it; add it"),
    };
    let (end, _) = text
        .match_indices(END)
        .filter(|(at, _)| *at > start)
        .find(is_alone)
        .ok_or(unclosed)?;
    Ok(Some(start..end + END.len()))
}

pub fn add_paragraph(text: &str, body: &str) -> Result<String, Mistake> {
    let block = format!("{BEGIN}\n\n{body}\n\n{END}");
    Ok(match paragraph(text)? {
        // A formatter may have wrapped it anew.
        Some(old)
            if text[old.clone()]
                .split_whitespace()
                .eq(block.split_whitespace()) =>
        {
            text.into()
        }
        Some(old) => [
            &text[..old.start],
            &block.replace('\n', line_ending(text)),
            &text[old.end..],
        ]
        .concat(),
        None => append_block(text, &(block + "\n")),
    })
}

pub fn strip_paragraph(text: &str) -> Result<String, Mistake> {
    let Some(old) = paragraph(text)? else {
        return Ok(text.into());
    };
    let newline = Some(line_ending(text))
        .filter(|newline| text[old.end..].starts_with(newline))
        .unwrap_or_default();
    Ok(remove_block(text, old.start..old.end + newline.len()))
}

fn stamped(body: &str) -> String {
    format!("{STAMP}{}\n{body}", fingerprint([body]))
}

pub fn write_file(text: &str, body: &str) -> Result<String, Mistake> {
    if strip_file(text).is_empty() {
        Ok(stamped(body).replace('\n', line_ending(text)))
    } else if text.starts_with(STAMP) {
        // Ours, and edited since.
        Ok(text.into())
    } else {
        Err(Mistake {
            at: 0,
            message: "`routines init` did not write this file; rename it, or leave out --ci".into(),
        })
    }
}

/// Nothing if `text` is as we wrote it, and otherwise all of it.
pub fn strip_file(text: &str) -> String {
    let plain = text.replace("\r\n", "\n");
    if plain
        .split_once('\n')
        .is_some_and(|(_, body)| stamped(body) == plain)
    {
        String::new()
    } else {
        text.into()
    }
}
