//! GitHub Actions: annotations, the step summary, and keeping other text from acting as a workflow command.

use crate::results::outcome::{Outcome, Status};
use std::fs::File;

pub fn is_active() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// The workflow command that puts a finding or a skip on the run's page.
pub fn annotation(name: &str, outcome: &Outcome) -> Option<String> {
    let level = match outcome.status {
        Status::Ok => return None,
        Status::Fail | Status::Timeout => "error",
        Status::Attention => "warning",
        Status::Skipped if outcome.fails(true) => "warning",
        Status::Skipped => "notice",
    };
    let output = if outcome.status.needs_a_look() {
        outcome.excerpt()
    } else {
        &outcome.output
    };
    let message = defuse(format!("{}\n{output}", outcome.note).trim_end());
    let message = message
        .replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A");
    Some(format!(
        "::{level} title=routine {name} ({})::{message}\n",
        outcome.status.name()
    ))
}

/// `text` with a space inside whatever the runner would take as a command: `::` first on a line, or `##[` anywhere.
pub fn defuse(text: &str) -> String {
    let line = |line: &str| {
        if line.trim_start().starts_with("::") {
            line.replacen("::", ": :", 1)
        } else {
            line.into()
        }
    };
    text.split_inclusive('\n')
        .map(line)
        .collect::<String>()
        .replace("##[", "## [")
}

/// The file whose text goes on the job's page, if there is one.
pub fn step_summary() -> Option<File> {
    File::options()
        .append(true)
        .create(true)
        .open(std::env::var_os("GITHUB_STEP_SUMMARY")?)
        .ok()
}
