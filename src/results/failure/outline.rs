//! Reads lines in their context: which report each belongs to, and which are the failure's key lines.
//!
//! Where the output has real errors, they and their details are the key lines. Where it has none, every line counts
//! that does not pass, total or quote source code.

use super::kind::{self, Kind};
use super::{stable, words};

/// How many lines after an error may still belong to it.
pub const REACH: usize = 40;
/// How many plain lines under an error are taken for its message.
const MESSAGE_LINES: usize = 6;

pub struct Line<'a> {
    pub text: &'a str,
    pub kind: Kind,
    /// The line that opens the report which this one is part of; itself, if it opens one.
    pub head: Option<usize>,
    /// The line that names this one's file, if another does.
    pub heading: Option<usize>,
    /// Set for key lines.
    pub hash: Option<u64>,
}

impl Line<'_> {
    pub fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start().len()
    }
}

/// `root` is the worktree's path.
pub fn read<'a>(texts: impl Iterator<Item = &'a str>, root: &str) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    for text in texts {
        let kind = kind::of(text);
        lines.push(Line {
            text: text.trim_end(),
            kind,
            head: None,
            heading: None,
            hash: None,
        });
    }
    mark_diffs(&mut lines);
    mark_messages(&mut lines);
    mute_asides(&mut lines);
    find_headings(&mut lines);
    let has_errors = lines.iter().any(|line| line.kind == Kind::Error);
    let mut keys = if has_errors {
        group_under_errors(&mut lines)
    } else {
        group_as_list(&mut lines)
    };
    if keys.is_empty() {
        keys.extend(
            (0..lines.len()).filter(|&at| {
                matches!(lines[at].kind, Kind::Total | Kind::Progress | Kind::Source)
            }),
        );
    }
    for at in keys {
        let heading = lines[at].heading.map_or("", |heading| lines[heading].text);
        lines[at].hash = Some(stable::hash(heading, lines[at].text, root));
    }
    lines
}

/// In a diff, the header is the error, and unchanged lines are source code whatever they say.
fn mark_diffs(lines: &mut [Line]) {
    let mut is_in_diff = false;
    for at in 0..lines.len() {
        let text = lines[at].text;
        let opens_files = text.starts_with("--- ")
            && lines
                .get(at + 1)
                .is_some_and(|next| next.text.starts_with("+++ "));
        if opens_files || text.starts_with("Diff in ") {
            is_in_diff = true;
            lines[at].kind = Kind::Error;
        } else if text.starts_with("@@ ") || text.starts_with("+++ ") {
            is_in_diff = true;
            lines[at].kind = Kind::Blank;
        } else if is_in_diff && text.starts_with(['+', '-']) && !text.starts_with("---") {
            lines[at].kind = Kind::Value;
        } else if is_in_diff && text.starts_with(' ') {
            lines[at].kind = Kind::Source;
        } else {
            is_in_diff = false;
        }
    }
}

/// A line with no label is an error if an arrow to a position follows it, and source code if carets do.
fn mark_messages(lines: &mut [Line]) {
    for at in 1..lines.len() {
        let text = lines[at].text.trim_start();
        let points = lines[at].kind == Kind::Place && text.starts_with(['-', '╭', '┌', ',']);
        let underlines = text.starts_with(['^', '~']);
        let above = &mut lines[at - 1];
        if points
            && matches!(
                above.kind,
                Kind::Plain | Kind::Trouble | Kind::Value | Kind::Total | Kind::Verdict
            )
        {
            above.kind = Kind::Error;
        } else if underlines
            && !above.text.trim_start().starts_with(['^', 'E', '+', '-'])
            && above.kind != Kind::Blank
        {
            above.kind = Kind::Source;
        }
    }
}

/// What stands indented under a warning, a note or a pass is part of it, unless it is an error of its own.
fn mute_asides(lines: &mut [Line]) {
    let mut aside: Option<(Kind, usize)> = None;
    for line in lines {
        match (line.kind, aside) {
            (Kind::Blank | Kind::Source, _) => {}
            (Kind::Error, _) => aside = None,
            (_, Some((kind, indent))) if line.indent() > indent => {
                line.kind = if kind == Kind::Pass { kind } else { Kind::Note };
            }
            (Kind::Warning | Kind::Pass, _) => aside = Some((line.kind, line.indent())),
            _ => aside = None,
        }
    }
}

/// Finds the file of each line that does not name one: right below it, or above a list of positions.
fn find_headings(lines: &mut [Line]) {
    let mut above = None;
    for at in 0..lines.len() {
        let line = &lines[at];
        let first = line.text.split_whitespace().next().unwrap_or_default();
        let is_listed = words::is_bare_position(first)
            || ["Line", "^"].iter().any(|start| first.starts_with(start))
            || words::is_number(first);
        let names_file = line.text.split_whitespace().any(words::is_path);
        if is_listed || line.kind == Kind::Value && line.indent() == 0 {
            lines[at].heading = above;
        } else if names_file
            && matches!(
                line.kind,
                Kind::Path | Kind::Place | Kind::Error | Kind::Plain
            )
            && line.text.split_whitespace().count() <= 4
        {
            above = Some(at);
        } else if !matches!(line.kind, Kind::Blank | Kind::Source | Kind::Plain) {
            above = None;
        }
        let is_arrow = |next: &Line| {
            next.text.trim_start().starts_with(['-', '╭', '┌', ','])
                && next
                    .text
                    .split_whitespace()
                    .any(|token| words::position_in(token).is_some())
        };
        if matches!(lines[at].kind, Kind::Error | Kind::Warning)
            && lines.get(at + 1).is_some_and(is_arrow)
        {
            lines[at].heading = Some(at + 1);
        }
    }
}

/// Gives each error the lines that follow it, and returns the key lines.
fn group_under_errors(lines: &mut [Line]) -> Vec<usize> {
    let mut keys = Vec::new();
    let mut head: Option<usize> = None;
    let mut message_lines = 0;
    for at in 0..lines.len() {
        let line = &lines[at];
        head = head.filter(|head| at - head <= REACH || line.kind == Kind::Value);
        let stands_alone = line.kind == Kind::Trouble && line.indent() == 0;
        if line.kind == Kind::Error || stands_alone {
            head = Some(at);
            message_lines = MESSAGE_LINES;
        } else if matches!(
            line.kind,
            Kind::Warning | Kind::Pass | Kind::Progress | Kind::Total
        ) {
            head = None;
        }
        if let Some(head) = head {
            let is_under = line.indent() > lines[head].indent()
                || (at == head + 1 && lines[head].text.ends_with(':'));
            let is_message =
                matches!(line.kind, Kind::Plain | Kind::Trouble) && is_under && message_lines > 0;
            if at == head || line.kind == Kind::Value || is_message {
                keys.push(at);
                message_lines = message_lines.saturating_sub(usize::from(is_message));
            } else if line.kind != Kind::Blank || at > head + 1 {
                message_lines = 0;
            }
        }
        lines[at].head = head;
    }
    keys
}

/// Makes each line that counts a report of its own, and returns those.
fn group_as_list(lines: &mut [Line]) -> Vec<usize> {
    let mut keys = Vec::new();
    let mut head = None;
    for (at, line) in lines.iter_mut().enumerate() {
        match line.kind {
            Kind::Blank | Kind::Source => {}
            Kind::Pass | Kind::Progress | Kind::Total => head = None,
            Kind::Note if head.is_some() && line.indent() > 0 => keys.push(at),
            _ => {
                head = Some(at);
                keys.push(at);
            }
        }
        line.head = head;
    }
    keys
}
