//! GitHub Actions: annotations, the step summary, and keeping other text from acting as a workflow command.

use crate::results::outcome::{Outcome, Status};
use crate::text::head;
use std::fs::File;
use std::io::{self, Write};

/// GitHub keeps this many of each level from a step, and drops the rest without a word.
const MOST_ANNOTATIONS: usize = 10;
/// GitHub shows nothing of a step's summary that is larger.
const MAX_SUMMARY_BYTES: usize = 1 << 20;
const CUT_NOTICE: &str =
    "\n**Cut short to fit GitHub's limit. The job's log has every result.**\n\n";

pub fn is_active() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// Counts a run's annotations by level.
#[derive(Default)]
pub struct Annotations {
    errors: usize,
    warnings: usize,
    notices: usize,
}

impl Annotations {
    /// The workflow command that puts a finding or a skip on the run's page, while its level has room.
    pub fn add(&mut self, name: &str, outcome: &Outcome) -> Option<String> {
        let (level, count) = match outcome.status {
            Status::Ok => return None,
            Status::Fail | Status::Timeout => ("error", &mut self.errors),
            Status::Attention => ("warning", &mut self.warnings),
            Status::Skipped if outcome.fails(true) => ("warning", &mut self.warnings),
            Status::Skipped => ("notice", &mut self.notices),
        };
        *count += 1;
        (*count <= MOST_ANNOTATIONS).then(|| annotation(level, name, outcome))
    }

    /// A line for each level that had no room for all.
    pub fn left_out(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (level, count) in [
            ("error", self.errors),
            ("notice", self.notices),
            ("warning", self.warnings),
        ] {
            if count > MOST_ANNOTATIONS {
                lines.push(format!(
                    "routines: GitHub shows {MOST_ANNOTATIONS} {level} annotations; the summary has {} more",
                    count - MOST_ANNOTATIONS
                ));
            }
        }
        lines
    }
}

fn annotation(level: &str, name: &str, outcome: &Outcome) -> String {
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
    format!(
        "::{level} title=routine {name} ({})::{message}\n",
        outcome.status.name()
    )
}

/// `text` with a space inside whatever the runner would take as a command: `::` first on a line, or `##[` anywhere.
pub fn defuse(text: &str) -> String {
    let mut defused = String::new();
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with("::") {
            defused += &line.replacen("::", ": :", 1);
        } else {
            defused += line;
        }
    }
    defused.replace("##[", "## [")
}

/// The file whose text goes on the job's page, if there is one.
pub fn step_summary() -> Option<File> {
    File::options()
        .append(true)
        .create(true)
        .open(std::env::var_os("GITHUB_STEP_SUMMARY")?)
        .ok()
}

/// Appends as many whole lines of `summary` as fit beside what the step has already written.
pub fn append_summary(mut page: File, summary: &str) -> io::Result<()> {
    let room = (MAX_SUMMARY_BYTES - 1).saturating_sub(page.metadata()?.len() as usize);
    if summary.len() <= room {
        return page.write_all(summary.as_bytes());
    }
    let fitting = head(summary, room.saturating_sub(CUT_NOTICE.len()));
    match fitting.rfind('\n') {
        // The notice goes first, since the cut may fall inside a fence.
        Some(end) => page.write_all([CUT_NOTICE, &fitting[..=end]].concat().as_bytes()),
        None => Ok(()),
    }
}
