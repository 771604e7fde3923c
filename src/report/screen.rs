//! `status` on a terminal: excerpts that share the screen, then a table that fits its width.
//!
//! The table comes last, so no output can push it out of view.

use super::overview::{Overview, Row};
use super::{Painter, section, table, yes_or_no};
use crate::results::outcome::Outcome;
use crate::sort;
use crate::text::one_line;
use crate::time::{DAY, HOUR, MINUTE, Time};

const HINT: &str = "`routines status NAME` shows more of one.\n";

pub struct Screen {
    pub columns: usize,
    pub rows: usize,
    pub paint: Painter,
}

pub fn text(overview: &Overview, screen: &Screen) -> String {
    let mut bottom = results(overview, screen) + &table::remarks(overview);
    let mut findings: Vec<_> = overview.findings().collect();
    if !findings.is_empty() {
        bottom += HINT;
    }
    findings.retain(|(row, _)| row.snooze.is_none());
    // The command's line and the next prompt take a row each.
    let mut free = screen.rows.saturating_sub(screen.height(&bottom) + 2);
    let lengths: Vec<_> = findings
        .iter()
        .map(|(_, finding)| finding.excerpt().len())
        .collect();
    let mut sections = vec![String::new(); findings.len()];
    for (done, index) in sort::smallest_first(&lengths).into_iter().enumerate() {
        let (row, finding) = findings[index];
        sections[index] = excerpt(row, finding, free / (findings.len() - done), screen);
        free = free.saturating_sub(screen.height(&sections[index]));
    }
    sections.concat() + &bottom
}

/// A finding's heading, as many of its best lines as fit in `rows` but at least one, and a blank line.
fn excerpt(row: &Row, finding: &Outcome, rows: usize, screen: &Screen) -> String {
    let mut shown = String::from(finding.shown_excerpt());
    if screen.height(&shown) + 2 > rows && !finding.excerpt().is_empty() {
        let mut used_rows = 2;
        let mut bytes = 0;
        for line in finding.failure.best_lines() {
            used_rows += screen.height(line);
            if used_rows > rows && bytes > 0 {
                break;
            }
            bytes += line.len() + 1;
        }
        shown = finding.failure.text(bytes - 1);
    }
    section(row.name(), finding, &shown, screen.paint) + "\n"
}

fn results(overview: &Overview, screen: &Screen) -> String {
    let mut name_width = "routine".len();
    for row in &overview.rows {
        name_width = name_width.max(row.name().len());
    }
    let heading = format!("{:name_width$}  result     last run    due  ", "routine");
    let note_width = screen.columns.saturating_sub(heading.len());
    let mut text = heading + "note\n";
    for row in &overview.rows {
        let last_run = match row.last().and_then(|last| last.started) {
            Some(started) => age(started, overview.now),
            None => String::new(),
        };
        let mut line = format!(
            "{:name_width$}  {}  {last_run:10}  {:3}",
            row.name(),
            table::status(row, 9, screen.paint),
            yes_or_no(row.is_due())
        );
        let marks = marks(row);
        let note = note(row, &marks);
        // A note may be cut, but never its marks.
        if width(&note) <= note_width || marks.len() + "; …".len() <= note_width {
            line += &format!("  {}", clip(&note, note_width));
        } else {
            line.truncate(line.trim_end().len());
            line += &format!("\n  {}", clip(&note, screen.columns.saturating_sub(2)));
        }
        text += line.trim_end();
        text += "\n";
    }
    text
}

/// What keeps a result from being taken at face value.
fn marks(row: &Row) -> String {
    let mut marks = Vec::new();
    if row.is_running {
        marks.push("running".into());
    }
    if row.is_outdated() {
        marks.push("outdated".into());
    }
    if row.flips().is_some() {
        marks.push("flaky".into());
    }
    if let Some(snooze) = &row.snooze {
        marks.push(format!("snoozed until {}", snooze.until.date()));
    }
    if let Some(finding) = row.unresolved() {
        marks.push(format!("unresolved {}", finding.status.name()));
    }
    marks.join(", ")
}

fn note(row: &Row, marks: &str) -> String {
    let mut parts = vec![marks];
    parts.extend(row.last().map(|last| last.note.as_str()));
    if row.last().is_some_and(|last| last.reused_from.is_some()) {
        parts.push("reused");
    }
    parts.retain(|part| !part.is_empty());
    one_line(&parts.join("; ")).replace('\t', " ")
}

/// How long ago `time` was, such as `3 h ago`.
pub fn age(time: Time, now: Time) -> String {
    match now.since(time) {
        age if age < -MINUTE => time.date().to_string(),
        age if age < MINUTE => "just now".into(),
        age if age < HOUR => format!("{} min ago", age / MINUTE),
        age if age < 2 * DAY => format!("{} h ago", age / HOUR),
        age if age < 100 * DAY => format!("{} d ago", age / DAY),
        _ => time.date().to_string(),
    }
}

impl Screen {
    /// The rows that `text` takes once its long lines wrap.
    fn height(&self, text: &str) -> usize {
        let mut rows = 0;
        for line in text.lines() {
            rows += width(line).div_ceil(self.columns).max(1);
        }
        rows
    }
}

/// The columns that `line` takes, or a few more.
fn width(line: &str) -> usize {
    line.chars().map(character_width).sum()
}

fn character_width(character: char) -> usize {
    match character {
        '\t' => 8,
        // Punctuation and box drawing are narrow. Most else from Hangul on is wide.
        '\u{2000}'..='\u{206f}' | '\u{2500}'..='\u{259f}' => 1,
        '\u{1100}'.. => 2,
        _ => 1,
    }
}

fn clip(line: &str, columns: usize) -> String {
    if width(line) <= columns {
        return line.into();
    }
    let mut clipped = String::new();
    let mut used = 0;
    for character in line.chars() {
        used += character_width(character);
        if used >= columns {
            break;
        }
        clipped.push(character);
    }
    clipped + "…"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages() {
        for (elapsed, expected) in [
            (-DAY, "1970-01-01"),
            (-1, "just now"),
            (MINUTE - 1, "just now"),
            (HOUR - 1, "59 min ago"),
            (3 * HOUR, "3 h ago"),
            (2 * DAY - 1, "47 h ago"),
            (2 * DAY, "2 d ago"),
            (100 * DAY, "1970-01-01"),
        ] {
            assert_eq!(age(Time(0), Time(elapsed)), expected);
        }
    }

    #[test]
    fn wide_characters_count_twice() {
        assert_eq!(clip("abcde", 5), "abcde");
        assert_eq!(clip("abcdef", 5), "abcd…");
        assert_eq!(clip("日本語", 5), "日本…");
    }
}
