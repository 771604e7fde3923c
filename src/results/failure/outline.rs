//! Reads lines in their context: which report each belongs to, and which are the failure's key lines.
//!
//! Where the output has real errors, they and their details are the key lines. Where it has none, every line counts
//! that does not pass, total or quote source code.

use super::kind::{self, Kind};
use super::words::{self, ends_in, opens_with};
use super::{sections, stable, streams};

/// How many lines after an error may still belong to it.
pub const REACH: usize = 40;
/// What an arrow to a position starts with.
const ARROWS: &str = "-╭┌,";
/// How many plain lines under an error are taken for its message.
const MESSAGE_LINES: usize = 6;

pub struct Line<'a> {
    /// As it was printed.
    pub whole: &'a str,
    /// The command that printed it, where a runner names that.
    stream: &'a str,
    /// Without that name.
    pub text: &'a str,
    pub kind: Kind,
    /// The line that opens the report which this one is part of; itself, if it opens one.
    pub head: Option<usize>,
    /// The line that names this one's file or test, if another does.
    pub heading: Option<usize>,
    /// Set for key lines.
    pub hash: Option<u64>,
}

impl Line<'_> {
    fn has_file(&self) -> bool {
        self.heading.is_some() || words::has_path(self.text)
    }

    pub fn indent(&self) -> usize {
        // A bar may set off a message as spaces do.
        self.text.len() - words::after_any(self.text, " \t│").len()
    }
}

/// `root` is the worktree's path.
pub fn read<'a>(texts: impl Iterator<Item = &'a str>, root: &str) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    for named in streams::untangle(texts) {
        lines.push(Line {
            whole: named.whole,
            stream: named.name,
            text: named.text,
            kind: kind::of(named.text),
            head: None,
            heading: None,
            hash: None,
        });
    }
    mark_diffs(&mut lines);
    mark_listings(&mut lines);
    mark_values(&mut lines);
    mark_messages(&mut lines);
    mark_titles(&mut lines);
    sections::mark(&mut lines);
    mark_pending(&mut lines);
    mark_skipped(&mut lines);
    mute_asides(&mut lines);
    mark_siblings(&mut lines);
    find_headings(&mut lines);
    promote_hints(&mut lines);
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
        // A rule's length follows the terminal's width.
        let text = sections::without_rule(lines[at].text);
        let heading = [lines[at].stream, sections::without_rule(heading)].join(" ");
        lines[at].hash = Some(stable::hash(&heading, text, root));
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
        } else if is_in_diff && opens_with(text, "+-") && !text.starts_with("---") {
            lines[at].kind = Kind::Value;
        } else if is_in_diff && text.starts_with(' ') {
            lines[at].kind = Kind::Source;
        } else {
            is_in_diff = false;
        }
    }
}

/// Three lines in a row that are numbered in order, as in `11: code`, are source code.
fn mark_listings(lines: &mut [Line]) {
    let mut next_number = None;
    let mut start = 0;
    for at in 0..lines.len() {
        let numbered = words::after_any(lines[at].text, " =>");
        let number = numbered
            .split_once(':')
            .and_then(|(number, _)| number.parse::<usize>().ok());
        if number.is_none() || number != next_number {
            start = at;
        }
        next_number = number.map(|number| number.wrapping_add(1));
        if at >= start + 2 {
            for line in &mut lines[at - 2..=at] {
                if line.kind != Kind::Error {
                    line.kind = Kind::Source;
                }
            }
        }
    }
}

/// After `Expected:` or `but was`, the value is on the next line. A comparison that ends in `ok` has passed.
fn mark_values(lines: &mut [Line]) {
    for at in 1..lines.len() {
        let above = &lines[at - 1];
        let is_announced =
            above.kind == Kind::Value && (ends_in(above.text, ":") || above.text.ends_with(" was"));
        if is_announced && matches!(lines[at].kind, Kind::Plain | Kind::Total | Kind::Path) {
            lines[at].kind = Kind::Value;
        }
        let mut start = at;
        while lines[at].text == "ok" && start > 0 && lines[start - 1].kind == Kind::Value {
            start -= 1;
            lines[start].kind = Kind::Pass;
        }
    }
}

/// A line with no label is an error if an arrow to a position follows it, and source code if carets do.
fn mark_messages(lines: &mut [Line]) {
    for at in 1..lines.len() {
        let text = lines[at].text.trim_start();
        let points = lines[at].kind == Kind::Place && opens_with(text, ARROWS);
        let underlines = opens_with(text, "^~");
        let above = &mut lines[at - 1];
        if points
            && matches!(
                above.kind,
                Kind::Plain | Kind::Trouble | Kind::Value | Kind::Total | Kind::Verdict
            )
        {
            above.kind = Kind::Error;
        } else if underlines
            && !opens_with(above.text.trim_start(), "^E+-")
            && above.kind != Kind::Blank
        {
            above.kind = Kind::Source;
        }
    }
}

/// A table's header is no failure, and neither is a title over a warning or over a test that passes.
fn mark_titles(lines: &mut [Line]) {
    let mut above: Option<usize> = None;
    for at in 0..lines.len() {
        let kind = lines[at].kind;
        if kind == Kind::Blank {
            continue;
        }
        let indent = lines[at].indent();
        if let Some(title) = above.map(|above| &mut lines[above]) {
            let is_over_pass =
                kind == Kind::Pass && title.kind == Kind::Trouble && opens_with(title.text, "#");
            let is_over_warning =
                kind == Kind::Warning && indent > title.indent() && ends_in(title.text, "━─-");
            if is_over_pass || is_over_warning {
                title.kind = kind;
            } else if is_table_header(title.text) {
                title.kind = Kind::Total;
            }
        }
        above = Some(at);
    }
}

/// Whether `text` is three or more columns, each of words that start with a capital.
fn is_table_header(text: &str) -> bool {
    let mut columns = 0;
    for column in text.split("  ") {
        match column.trim().as_bytes() {
            [] => {}
            [b'A'..=b'Z', rest @ ..]
                if rest
                    .iter()
                    .all(|&byte| byte.is_ascii_alphabetic() || byte == b' ') =>
            {
                columns += 1
            }
            _ => return false,
        }
    }
    columns >= 3
}

/// Tests that are put off are numbered as failures are, but under a heading of their own.
fn mark_pending(lines: &mut [Line]) {
    let mut is_pending = false;
    for line in lines {
        let first = line.text.split_whitespace().next().unwrap_or_default();
        if first.strip_suffix(')').is_some_and(words::is_number) {
            if is_pending {
                line.kind = Kind::Pass;
            }
        } else if line.kind != Kind::Blank && line.indent() == 0 {
            is_pending = first == "Pending:";
        }
    }
}

/// In a list of ticked tests, a dash in the place of the tick marks one that was skipped.
fn mark_skipped(lines: &mut [Line]) {
    for at in 1..lines.len() {
        for (dashed, ticked) in [(at - 1, at), (at, at - 1)] {
            let indent = lines[dashed].indent();
            if indent > 0
                && lines[dashed].text[indent..].starts_with("-  ")
                && lines[ticked].indent() == indent
                && opens_with(&lines[ticked].text[indent..], kind::PASS_MARKS)
            {
                lines[dashed].kind = Kind::Pass;
            }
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

/// Where one `FILE: message` is an error, so are the others, although their words may not show it.
fn mark_siblings(lines: &mut [Line]) {
    let is_model = |line: &Line| line.kind == Kind::Error && is_about_file(line.text);
    if !lines.iter().any(is_model) {
        return;
    }
    for line in lines {
        let is_undecided = matches!(line.kind, Kind::Plain | Kind::Trouble | Kind::Value);
        if is_undecided && is_about_file(line.text) {
            line.kind = Kind::Error;
        }
    }
}

/// Whether `text` is `FILE: message`, with no position. One that ends in a colon only leads to a message.
fn is_about_file(text: &str) -> bool {
    let Some((label, message)) = text.trim_start().split_once(": ") else {
        return false;
    };
    let file = label.split(':').next().unwrap_or_default();
    !label.contains(' ')
        && words::is_path(file)
        && words::position_in(label).is_none()
        && !ends_in(message, ":")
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
            || words::is_number(first);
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
    let mut has_errors = false;
    for line in lines.iter() {
        let is_error = line.kind == Kind::Error;
        if line.kind == Kind::Place || (is_error && line.has_file()) {
            return;
        }
        has_errors |= is_error;
    }
    for line in lines {
        if has_errors
            && (line.kind == Kind::Path || (line.kind == Kind::Warning && line.has_file()))
        {
            line.kind = Kind::Trouble;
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
        let stands_alone =
            line.kind == Kind::Trouble && (line.indent() == 0 || line.heading.is_some());
        // Some tools list the failed tests first, and their comparisons further down.
        let opens_comparison = head.is_none()
            && !keys.is_empty()
            && line.kind == Kind::Value
            && lines
                .get(at + 1)
                .is_some_and(|next| next.kind == Kind::Value);
        let is_outside = matches!(line.kind, Kind::Plain | Kind::Trouble)
            && head.is_some_and(|head| line.indent() + 2 < lines[head].indent());
        if line.kind == Kind::Error || stands_alone || opens_comparison {
            head = Some(at);
            message_lines = MESSAGE_LINES;
        } else if is_outside
            || matches!(
                line.kind,
                Kind::Warning | Kind::Pass | Kind::Total | Kind::Title
            )
        {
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
