//! Which report each line belongs to, and which are the failure's key lines.
//!
//! Where the output has real errors, they and their details are the key lines. Where it has none, every line counts
//! that does not pass, total or quote source code.

use super::kind::{self, Kind};
use super::words;
use super::{context, files, sections, stable, streams};
use crate::text;

/// How many lines after an error may still belong to it.
pub const REACH: usize = 40;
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
    pub fn has_file(&self) -> bool {
        self.heading.is_some() || words::has_path(self.text)
    }

    /// Whether it says where in the project an error is.
    pub fn is_located(&self) -> bool {
        match self.kind {
            Kind::Place => !words::is_in_library(self.text),
            Kind::Error => self.has_file(),
            _ => false,
        }
    }

    /// Whether it is a file's row in a table, with a share below 100%.
    pub fn falls_short(&self) -> bool {
        if self.kind != Kind::Plain || !self.text.contains('%') || self.text.contains("100%") {
            return false;
        }
        matches!(words::split(self.text)[..], [file, count, ..] if words::is_path(file) && words::is_number(count))
    }

    pub fn indent(&self) -> usize {
        // A bar may set off a message as spaces do.
        self.text.len() - words::after_any(self.text, " \t│├┊╵").len()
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
    context::mark(&mut lines);
    files::mark(&mut lines);
    let keys = group(&mut lines);
    // Coverage figures do not count, but which files fall short does.
    let is_about_coverage = |at: &usize| words::has_any(lines[*at].text, "coverage|Coverage");
    if keys.iter().any(is_about_coverage) {
        for line in lines.iter_mut().filter(|line| line.falls_short()) {
            line.hash = Some(stable::hash("", words::split(line.text)[0], root));
        }
    }
    for at in keys {
        let heading = lines[at].heading.map_or("", |heading| lines[heading].text);
        let heading = text::head(heading, words::NAME_BYTES);
        // A rule's length follows the terminal's width.
        let text = sections::without_rule(lines[at].text);
        let heading = [lines[at].stream, sections::without_rule(heading)].join(" ");
        lines[at].hash = Some(stable::hash(&heading, text, root));
    }
    lines
}

/// Gives the lines their reports, and returns the key lines.
fn group(lines: &mut [Line]) -> Vec<usize> {
    if lines.iter().any(|line| line.kind == Kind::Error) {
        return group_under_errors(lines);
    }
    let mut keys = group_as_list(lines);
    // Where nothing else says what is wrong, what looked like an aside must.
    let asides: &[Kind] = if keys.is_empty() {
        &[Kind::Total, Kind::Progress, Kind::Source]
    } else if keys.iter().all(|&at| lines[at].kind == Kind::Path) {
        &[Kind::Source]
    } else {
        &[]
    };
    keys.extend((0..lines.len()).filter(|&at| asides.contains(&lines[at].kind)));
    keys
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
                .is_some_and(|next| next.kind == Kind::Value && !is_list(line, next));
        let is_outside = matches!(line.kind, Kind::Plain | Kind::Trouble)
            && head.is_some_and(|head| line.indent() + 2 < lines[head].indent());
        if line.kind == Kind::Error || stands_alone || opens_comparison {
            head = Some(at);
            message_lines = MESSAGE_LINES;
        } else if is_outside
            || is_banner(line.text)
            || matches!(
                line.kind,
                Kind::Warning | Kind::Pass | Kind::Total | Kind::Title
            )
        {
            head = None;
        }
        if let Some(head) = head {
            let is_under = line.indent() > lines[head].indent() || lines[head].text.ends_with(':');
            let is_message =
                matches!(line.kind, Kind::Plain | Kind::Trouble) && is_under && message_lines > 0;
            if is_listed_place(line) {
                keys.push(at);
                message_lines = 0;
            } else if at == head || line.kind == Kind::Value || is_message {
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

/// One error may stand over a list of positions, each as in `Location: cart.py:7`. A stack's frames have no such label.
fn is_listed_place(line: &Line) -> bool {
    let has_label = matches!(words::split(line.text)[..], [label, place] if label.ends_with(':') && words::has_position(place));
    line.kind == Kind::Place && line.indent() == 0 && has_label && line.is_located()
}

/// Two lines with a dash may as well be a list as a diff.
fn is_list(line: &Line, next: &Line) -> bool {
    line.text.trim_start().starts_with("- ") && next.text.trim_start().starts_with("- ")
}

/// As in `===== Statistics =====`.
fn is_banner(text: &str) -> bool {
    text.starts_with("=====") && words::has_letter(text)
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
