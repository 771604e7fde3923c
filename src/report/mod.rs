//! Results as text: a run's lines, the status table, its JSON, the brief, the Markdown summary and GitHub's annotations.

pub mod brief;
pub mod detail;
mod gist;
pub mod github;
pub mod overview;
pub mod screen;
pub mod status_json;
pub mod summary;
pub mod table;

pub use gist::gist;

use crate::results::outcome::{Outcome, Status};
use crate::text::{one_line, visible};
use std::path::Path;

/// A status's name, in colour or not.
pub type Painter = fn(Status) -> String;

pub fn unpainted(status: Status) -> String {
    status.name().into()
}

/// The line that a run prints for a result.
pub fn result_line(name: &str, outcome: &Outcome, paint: Painter) -> String {
    let status = padded(outcome.status, 9, paint);
    let mut note = outcome.note.clone();
    if let Some(worktree) = &outcome.reused_from {
        let separator = if note.is_empty() { "" } else { "; " };
        note += &format!(
            "{separator}reused from {worktree}, {}",
            outcome.started_text()
        );
    }
    format!(
        "  {name:22} {status} {:6.1} s  {}",
        outcome.seconds,
        one_line(&note)
    )
    .trim_end()
    .into()
}

/// Some of a result's `output`, under its heading.
pub fn section(name: &str, outcome: &Outcome, output: &str, paint: Painter) -> String {
    format!(
        "--- {name} ({}) ---\n{}\n",
        paint(outcome.status),
        visible(output)
    )
}

/// The last line of a run whose state is in `folder`.
pub fn closing_line(folder: &Path) -> String {
    one_line(&format!(
        "routines: results in {}",
        folder.join(summary::FILE).display()
    ))
}

fn padded(status: Status, width: usize, paint: Painter) -> String {
    paint(status) + &" ".repeat(width.saturating_sub(status.name().len()))
}

fn yes_or_no(is_so: bool) -> &'static str {
    if is_so { "yes" } else { "no" }
}
