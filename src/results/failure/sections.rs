//! Reads reports that stand under a ruled title and end with their position, as pytest's do.
//!
//! ```text
//! ______ test_total ______
//! >       assert total([2, 3]) == 5
//! E       assert 3 == 5
//!
//! tests/test_cart.py:5: AssertionError
//! ```
//!
//! Elsewhere an error comes before its details. Read that way, the position would open a report and take the next test's
//! lines for its own. Here the marked message opens it, and the title is its heading.

use super::kind::Kind;
use super::outline::Line;
use super::words;

const MESSAGE_MARK: &str = "E   ";

/// The title in a line such as `___ test_total ___`, or else the whole line.
pub fn without_rule(line: &str) -> &str {
    title_in(line).unwrap_or(line)
}

pub fn title_in(line: &str) -> Option<&str> {
    if !line.starts_with('_') || !line.ends_with('_') {
        return None;
    }
    let title = line
        .trim_matches('_')
        .strip_prefix(' ')?
        .strip_suffix(' ')?;
    // `_ _ _ _` stands between the frames of one report.
    words::has_letter(title).then_some(title)
}

pub fn mark(lines: &mut [Line]) {
    let mut title = None;
    for at in 0..=lines.len() {
        let text = lines.get(at).map_or("===", |line| line.text);
        let is_title = title_in(text).is_some();
        // Other rules lead to what the test printed, or to the summary.
        if is_title || text.starts_with("===") || text.starts_with("-----") {
            if let Some(title) = title {
                mark_section(&mut lines[..at], title);
            }
            title = is_title.then_some(at);
        }
    }
}

/// The section reaches from `title` to the end of `lines`.
fn mark_section(lines: &mut [Line], title: usize) {
    let mut after_message = None;
    let mut at = title + 1;
    while at < lines.len() {
        let length = lines[at..]
            .iter()
            .take_while(|line| is_marked(line))
            .count();
        if length > 0 {
            // Quoted code and arguments may hold any word, and say nothing of what failed.
            for line in &mut lines[after_message.unwrap_or(title + 1)..at] {
                if !matches!(line.kind, Kind::Blank | Kind::Place) {
                    line.kind = Kind::Source;
                }
            }
            mark_message(&mut lines[at..at + length], title);
            lines[title].kind = Kind::Title;
            after_message = Some(at + length);
        } else if lines[at - 1].text.is_empty() && is_closing(lines[at].text) {
            lines[at].kind = Kind::Place;
            if after_message.is_none() {
                // A doctest's report has no marked message.
                lines[title].kind = Kind::Error;
            }
        }
        at += length.max(1);
    }
}

fn is_marked(line: &Line) -> bool {
    line.text.starts_with(MESSAGE_MARK) || line.text == "E"
}

/// The first line opens the report, unless the message starts with a position, as that of a syntax error does.
fn mark_message(message: &mut [Line], title: usize) {
    let starts_with_position = message[0].text[1..].trim_start().starts_with("File ");
    let head = if starts_with_position {
        message.len() - 1
    } else {
        0
    };
    for (at, line) in message.iter_mut().enumerate() {
        line.kind = if at == head {
            line.heading = Some(title);
            Kind::Error
        } else if line.text == "E" {
            Kind::Blank
        } else if at > head {
            Kind::Value
        } else if at == 0 {
            Kind::Place
        } else {
            Kind::Source
        };
    }
}

/// As in `tests/test_cart.py:5: AssertionError`.
fn is_closing(text: &str) -> bool {
    matches!(words::split(text)[..], [position, _] if words::position_in(position).is_some())
}
