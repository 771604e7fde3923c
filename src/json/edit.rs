//! Edits that leave every other byte of a file alone. Each takes values read from the very text that it edits.

use super::read::skip_trivia;
use super::{Json, quote};
use crate::text::line_ending;
use std::ops::Range;

/// The byte ranges of a container's items, keys included.
fn spans(container: &Json) -> Vec<Range<usize>> {
    match container.as_list() {
        Some(items) => items
            .iter()
            .map(|item| item.start as usize..item.end as usize)
            .collect(),
        None => container
            .members()
            .iter()
            .map(|member| member.key_start as usize..member.json.end as usize)
            .collect(),
    }
}

/// The indentation of the line that holds offset `at`.
fn indentation(text: &str, at: usize) -> &str {
    let line = &text[text[..at].rfind(['\n', '\r']).map_or(0, |end| end + 1)..at];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// How far the file indents one level, as its first key shows.
pub fn indent_unit(text: &str) -> &str {
    let first_indent = text.find('"').map_or("", |at| indentation(text, at));
    if first_indent.is_empty() {
        "  "
    } else {
        first_indent
    }
}

/// `json` in the file's own style, for a line that starts with `indent`.
fn render(text: &str, json: &Json, indent: &str) -> String {
    json.indented(indent_unit(text))
        .replace('\n', &format!("{}{indent}", line_ending(text)))
}

/// Adds `json` at the end of `container`; an object takes it under `key`.
pub fn append(text: &str, container: &Json, key: Option<&str>, json: &Json) -> String {
    let label = key.map(|key| quote(key) + ": ").unwrap_or_default();
    let opener = container.start as usize;
    let closer = container.end as usize - 1;
    let newline = line_ending(text);
    let Some(last) = spans(container).pop() else {
        // Rendering it as the only item of a list gives the line breaks and indentation around it.
        let wrapped = render(text, &Json::list([json.clone()]), indentation(text, opener));
        let interior = &wrapped[1..wrapped.len() - 1];
        let rest = interior.trim_start();
        let lead = &interior[..interior.len() - rest.len()];
        let comments = text[opener + 1..closer].trim_end();
        return format!(
            "{}{comments}{lead}{label}{rest}{}",
            &text[..=opener],
            &text[closer..]
        );
    };
    if !text[opener..closer].contains(['\n', '\r']) {
        return format!(
            "{}, {label}{}{}",
            &text[..last.end],
            json.line(),
            &text[last.end..]
        );
    }
    let indent = indentation(text, last.start);
    // Comments after the last item stay with it.
    let comments = text[last.end..closer].trim_end();
    let before = &text[..last.end];
    let after = &text[last.end + comments.len()..];
    format!(
        "{before},{comments}{newline}{indent}{label}{}{after}",
        render(text, json, indent)
    )
}

/// Takes item `index` out of `container`, with its comma and the white space before it.
pub fn remove(text: &str, container: &Json, index: usize) -> String {
    let spans = spans(container);
    let item = &spans[index];
    let start = removal_start(text, item);
    let comma_after = |span: &Range<usize>| skip_trivia(text, span.end, true);
    if index + 1 < spans.len() {
        let comma = comma_after(item);
        [&text[..start], &text[item.end..comma], &text[comma + 1..]].concat()
    } else if index > 0 {
        let comma = comma_after(&spans[index - 1]);
        [&text[..comma], &text[comma + 1..start], &text[item.end..]].concat()
    } else {
        [&text[..start], &text[item.end..]].concat()
    }
}

/// Where the white space before `item` begins, unless a `//` comment before it still needs that line break.
fn removal_start(text: &str, item: &Range<usize>) -> usize {
    let before = text[..item.start].trim_end();
    let starts_line = text[before.len()..item.start].contains(['\n', '\r']);
    let previous_line = before.rsplit(['\n', '\r']).next().unwrap_or_default();
    let follows_comment = starts_line && previous_line.contains("//");
    let after = text[item.end..].trim_start_matches([',', ' ', '\t']);
    let ends_line = after.starts_with(['\n', '\r']);
    if follows_comment && !ends_line {
        item.start
    } else {
        before.len()
    }
}
