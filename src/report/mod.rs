//! Results as text: a run's lines, the status table, its JSON and the Markdown summary.

pub mod brief;
pub mod github;
pub mod overview;

use crate::json::{Json, object};
use crate::results::outcome::{Outcome, Status};
use crate::run::{Event, Options, Run};
use crate::text::{one_line, visible};
use overview::{Overview, Row};
use std::collections::BTreeMap;
use std::fmt::Write;

pub const SUMMARY: &str = "summary.md";

/// A status's name, in colour or not.
pub type Painter = fn(Status) -> String;

pub fn unpainted(status: Status) -> String {
    status.name().into()
}

pub fn closing_line(folder: &std::path::Path) -> String {
    format!("routines: results in {}", folder.join(SUMMARY).display())
}

pub fn opening_line(run: &Run) -> String {
    let names = run.names();
    format!("routines: running {}: {}", names.len(), names.join(", "))
}

/// The line that a run prints for `event`.
pub fn event_line(event: &Event, options: &Options, paint: Painter) -> Option<String> {
    let line = match event {
        Event::Running(_) => return None,
        Event::Finished(routine, outcome) => {
            let status = painted(outcome.status, 9, paint);
            format!(
                "  {:22} {status} {:6.1} s  {}",
                routine.name,
                outcome.seconds,
                one_line(&outcome.note)
            )
        }
        Event::Left(routine) => {
            let budget = options.budget.unwrap_or_default().as_secs_f64();
            format!(
                "  {:22} left for next time (the {budget} s budget is used)",
                routine.name
            )
        }
        Event::Interrupted(routine) => {
            format!("  {:22} interrupted; no result was recorded", routine.name)
        }
        Event::Warning(warning) => format!(
            "routines: {}",
            visible(warning).replace('\n', "\nroutines: ")
        ),
    };
    Some(line.trim_end().into())
}

fn painted(status: Status, width: usize, paint: Painter) -> String {
    paint(status) + &" ".repeat(width - status.name().len())
}

fn yes_or_no(yes: bool) -> &'static str {
    if yes { "yes" } else { "no" }
}

/// What `status` prints.
pub fn table(overview: &Overview, paint: Painter) -> String {
    let mut out = format!(
        "{:22} {:7} {:21} {:10} {:4} note\n",
        "routine", "cadence", "last run (UTC)", "result", "due"
    );
    for row in &overview.rows {
        let status = row.last.map_or(format!("{:10}", row.status()), |last| {
            painted(last.status, 10, paint)
        });
        let (cadence, due, note) = (
            row.routine.cadence.name(),
            yes_or_no(row.is_due),
            one_line(&row.note()),
        );
        let line = format!(
            "{:22} {cadence:7} {:21} {status} {due:4} {note}",
            row.name(),
            one_line(row.last_run())
        );
        out.extend([line.trim_end(), "\n"]);
    }
    for (reason, names) in unconfined(overview) {
        let _ = writeln!(
            out,
            "\nran unconfined ({}): {}",
            one_line(reason),
            names.join(", ")
        );
    }
    out + &findings(overview, paint)
}

/// The output of each routine that needs a look.
fn findings(overview: &Overview, paint: Painter) -> String {
    let section = |(name, finding): (&str, &Outcome)| {
        format!(
            "\n--- {name} ({}) ---\n{}\n",
            paint(finding.status),
            visible(finding.shown_output())
        )
    };
    overview.findings().map(section).collect()
}

/// The routines whose last run was outside the sandbox, by reason.
fn unconfined<'a>(overview: &Overview<'a>) -> BTreeMap<&'a str, Vec<&'a str>> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for row in &overview.rows {
        if let Some(reason) = row.last.and_then(|last| last.unconfined_because.as_deref()) {
            by_reason.entry(reason).or_default().push(row.name());
        }
    }
    by_reason
}

/// What `status --json` prints.
pub fn json(overview: &Overview) -> Json {
    Json::list(overview.rows.iter().map(|row: &Row| {
        let earlier = |finding: &Outcome| {
            object! {"last_run": &finding.started, "status": finding.status.name(), "note": &finding.note, "output": &finding.output}
        };
        object! {
            "name": row.name(),
            "cadence": row.routine.cadence.name(),
            "last_run": row.last.map(|last| &last.started),
            "status": row.status(),
            "note": row.last.map_or("", |last| &last.note),
            "due": row.is_due,
            "output": row.last.map_or("", |last| &last.output),
            "running": row.is_running,
            "confined": row.last.and_then(|last| last.confined),
            "unresolved": row.unresolved().map(earlier),
        }
    }))
}

/// The text of `summary.md`.
pub fn summary(overview: &Overview) -> String {
    let mut out = format!(
        "# Routine results\n\nWritten by `routines` at {}. Read it with `routines status`; the registry is {}.\n\n\
         | Routine | Cadence | Last run (UTC) | Result | Note | Due now |\n| --- | --- | --- | --- | --- | --- |\n",
        overview.now,
        cell(&overview.project.show(&overview.project.registry)),
    );
    for row in &overview.rows {
        let (cadence, last_run, due) = (
            row.routine.cadence.name(),
            cell(row.last_run()),
            yes_or_no(row.is_due),
        );
        let _ = writeln!(
            out,
            "| {} | {cadence} | {last_run} | {} | {} | {due} |",
            row.name(),
            row.status(),
            cell(&row.note())
        );
    }
    let skips = overview
        .rows
        .iter()
        .filter_map(|row| Some((row.name(), row.skip()?)));
    add_outputs(&mut out, "Needs a look", &mut overview.findings());
    add_outputs(
        &mut out,
        "Skipped",
        &mut skips.filter(|(_, skip)| !skip.output.is_empty()),
    );
    out
}

fn add_outputs(
    out: &mut String,
    heading: &str,
    results: &mut dyn Iterator<Item = (&str, &Outcome)>,
) {
    for (index, (name, outcome)) in results.enumerate() {
        if index == 0 {
            let _ = writeln!(out, "\n## {heading}");
        }
        let output = visible(outcome.shown_output());
        let longest_run = output
            .split(|character| character != '`')
            .map(str::len)
            .max()
            .unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        let _ = writeln!(
            out,
            "\n### {name}: {}\n\n{fence}text\n{output}\n{fence}",
            outcome.status.name()
        );
    }
}

/// `text` as literal Markdown in one table cell.
fn cell(text: &str) -> String {
    let (text, mut escaped) = (one_line(text), String::new());
    for (at, character) in text.char_indices() {
        // An underscore after a letter or digit cannot open emphasis.
        let is_markup = "\\`*[]<>|&~$".contains(character)
            || (character == '_' && !text[..at].ends_with(char::is_alphanumeric));
        escaped.extend(is_markup.then_some('\\').into_iter().chain([character]));
    }
    escaped
}
