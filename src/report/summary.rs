//! `summary.md`, which is also the summary on a GitHub job's page. No output can leave its fence, and no note its cell.

use super::overview::Overview;
use super::yes_or_no;
use crate::results::outcome::Outcome;
use crate::text::{one_line, visible};

pub const FILE: &str = "summary.md";

pub fn text(overview: &Overview) -> String {
    let mut text = format!(
        "# Routine results\n\nWritten by `routines` at {}. Read it with `routines status`; the registry is {}.\n\n\
         | Routine | Cadence | Last run (UTC) | Result | Note | Due now |\n| --- | --- | --- | --- | --- | --- |\n",
        overview.now,
        cell(&overview.project.show(&overview.project.registry)),
    );
    let mut findings = String::new();
    let mut skips = String::new();
    for row in &overview.rows {
        text += &format!(
            "| {} | {} | {} | {} | {} | {} |\n",
            row.name(),
            row.routine.cadence.name(),
            row.last_run(),
            row.status(),
            cell(&row.note()),
            yes_or_no(row.is_due())
        );
        if let Some(finding) = row.finding() {
            findings += &section(row.name(), finding, finding.shown_excerpt());
        }
        if let Some(skip) = row.skip().filter(|skip| !skip.output.is_empty()) {
            skips += &section(row.name(), skip, &skip.output);
        }
    }
    for (heading, sections) in [("Needs a look", findings), ("Skipped", skips)] {
        if !sections.is_empty() {
            text += &format!("\n## {heading}\n{sections}");
        }
    }
    text
}

fn section(name: &str, outcome: &Outcome, output: &str) -> String {
    let output = visible(output);
    let longest_run = output
        .split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!(
        "\n### {name}: {}\n\n{fence}text\n{output}\n{fence}\n",
        outcome.status.name()
    )
}

/// `text` as literal Markdown in one table cell.
fn cell(text: &str) -> String {
    let mut escaped = String::new();
    for character in one_line(text).chars() {
        // An underscore after a letter or digit cannot open emphasis.
        let may_open_emphasis = character == '_' && !escaped.ends_with(char::is_alphanumeric);
        if may_open_emphasis || "\\`*[]<>|&~$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
