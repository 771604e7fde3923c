//! `check handoff`: are the instruction files within their sizes, and is the handoff recent?
//!
//! An age that git cannot know is fine. An age that git fails to tell needs a look.

use crate::python_tool::{self, HANDOFF_FILE, LIMITS_FILE, LIMITS_TEST};
use crate::registry::Handoff;
use crate::repo::git;
use crate::sys::files;
use crate::time::{DAY, HOUR, SECOND, Time, digits};
use std::path::Path;

/// Two machines' clocks may differ by this much without either being wrong enough to matter.
const CLOCK_SLACK: i64 = HOUR;
const MAX_LIMITS_FILE_BYTES: usize = 8 << 20;

#[derive(Clone, Copy)]
pub struct Thresholds {
    pub max_age_days: f64,
    /// A file that fills this much of its limit needs a look.
    pub warn_fraction: f64,
}

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Fine,
    NeedsALook,
    Fails,
}

/// What was found about one thing.
#[derive(PartialEq)]
pub struct Line {
    pub verdict: Verdict,
    pub text: String,
}

impl Line {
    fn about(file: &str, verdict: Verdict, remark: &str) -> Line {
        Line {
            verdict,
            text: format!("{file}: {remark}"),
        }
    }
}

/// What git says of a file's last change.
enum LastChange {
    Committed(Time),
    BeingEdited,
    /// With the reason that git cannot know.
    Unknown(&'static str),
    /// With the git command that failed.
    GitFailed(&'static str),
}

/// A line for each thing checked, with problems last, since a routine's note is its last line.
pub fn check(
    root: &Path,
    configured: Option<Handoff>,
    thresholds: Thresholds,
    now: Time,
) -> Vec<Line> {
    let is_configured = configured.is_some();
    let handoff = configured.unwrap_or_else(|| python_tools_handoff(root));
    let mut lines = Vec::new();
    for (file, limit) in &handoff.limits {
        let is_handoff = handoff.file.as_ref() == Some(file);
        lines.push(match root.join(file).metadata() {
            Ok(about) => judge_size(file, about.len(), *limit, is_handoff, thresholds),
            Err(_) => Line::about(file, Verdict::Fails, "missing"),
        });
    }
    if handoff.limits.is_empty() && (!is_configured || handoff.file.is_none()) {
        lines.push(Line {
            verdict: Verdict::NeedsALook,
            text: format!(
                "no size limits found in {LIMITS_FILE} ({LIMITS_TEST}); give them under \"handoff\" in the registry"
            ),
        });
    }
    if let Some(file) = &handoff.file {
        lines.push(if is_configured && !root.join(file).exists() {
            Line::about(file, Verdict::Fails, "missing")
        } else {
            judge_age(file, last_change(root, file), thresholds, now)
        });
    }
    let (mut ordered, mut problems): (Vec<_>, Vec<_>) = lines
        .into_iter()
        .partition(|line| line.verdict == Verdict::Fine);
    // A missing handoff file that also has a limit is named once.
    problems.dedup();
    ordered.extend(problems);
    ordered
}

fn python_tools_handoff(root: &Path) -> Handoff {
    let source = files::read(&root.join(LIMITS_FILE), MAX_LIMITS_FILE_BYTES);
    let source = source.ok().flatten().unwrap_or_default();
    Handoff {
        file: Some(HANDOFF_FILE.into()),
        limits: python_tool::size_limits(&String::from_utf8_lossy(&source)).unwrap_or_default(),
    }
}

fn judge_size(file: &str, size: u64, limit: u64, is_handoff: bool, thresholds: Thresholds) -> Line {
    let advice = if is_handoff {
        "move its oldest dated sections to an archive file"
    } else {
        "keep new detail in other files, not here"
    };
    let Some(left) = limit.checked_sub(size) else {
        let remark = format!("{size} bytes, over its {limit}-byte limit; {advice}");
        return Line::about(file, Verdict::Fails, &remark);
    };
    if size as f64 >= limit as f64 * thresholds.warn_fraction {
        let remark = format!("{size} of {limit} bytes, only {left} left; {advice}");
        return Line::about(file, Verdict::NeedsALook, &remark);
    }
    Line::about(
        file,
        Verdict::Fine,
        &format!("{size} of {limit} bytes, {left} left"),
    )
}

fn judge_age(file: &str, change: LastChange, thresholds: Thresholds, now: Time) -> Line {
    let (verdict, remark) = match change {
        LastChange::BeingEdited => (
            Verdict::Fine,
            "has uncommitted changes (being edited now)".into(),
        ),
        LastChange::Unknown(reason) => (
            Verdict::Fine,
            format!("git cannot say when it last changed ({reason}); its age is unknown"),
        ),
        LastChange::GitFailed(command) => (
            Verdict::NeedsALook,
            format!("git refuses this checkout, so its age is unknown; `git {command}` says why"),
        ),
        LastChange::Committed(time) if time.0 - now.0 > CLOCK_SLACK => (
            Verdict::NeedsALook,
            format!("last committed {time}, which is in the future; check the clocks"),
        ),
        LastChange::Committed(time) => {
            let days = (now.0 - time.0).max(0) as f64 / DAY as f64;
            let age = format!("last committed {time}, {days:.1} days ago");
            if days > thresholds.max_age_days {
                let advice = "check its open items are current and update it on the default branch";
                (Verdict::NeedsALook, format!("{age}; {advice}"))
            } else {
                (Verdict::Fine, age)
            }
        }
    };
    Line::about(file, verdict, &remark)
}

fn last_change(root: &Path, file: &str) -> LastChange {
    const NEVER_COMMITTED: LastChange = LastChange::Unknown("it was never committed");
    let ask = |arguments: &[&str]| git::ask(root, &[&["--literal-pathspecs"], arguments].concat());

    let Some(is_shallow) = ask(&["rev-parse", "--is-shallow-repository"]) else {
        return why_git_has_no_answer(root);
    };
    let Some(status) = ask(&["status", "--porcelain", "--", file]) else {
        return LastChange::GitFailed("status");
    };
    let Some(commit) = ask(&[
        "log",
        "-1",
        "--no-show-signature",
        "--format=%ct %P",
        "--",
        file,
    ]) else {
        // `git log` also fails on a branch that has no commit yet.
        let has_commit = ask(&["rev-parse", "--verify", "HEAD"]).is_some();
        return if has_commit {
            LastChange::GitFailed("log")
        } else {
            NEVER_COMMITTED
        };
    };
    if commit.is_empty() {
        return NEVER_COMMITTED;
    }
    if !status.is_empty() {
        return LastChange::BeingEdited;
    }
    let (seconds, parents) = commit.split_once(' ').unwrap_or((&commit, ""));
    // The oldest commit of a shallow clone has no parent, and seems to add every file.
    if is_shallow == "true" && parents.is_empty() {
        return LastChange::Unknown("this is a shallow clone");
    }
    match digits(seconds).and_then(|seconds| seconds.checked_mul(SECOND)) {
        Some(time) => LastChange::Committed(Time(time)),
        None => LastChange::GitFailed("log"),
    }
}

fn why_git_has_no_answer(root: &Path) -> LastChange {
    if git::top(root).is_none() {
        LastChange::Unknown("this is not a git checkout")
    } else if git::ask(root, &["--version"]).is_none() {
        LastChange::Unknown("git is not installed")
    } else {
        LastChange::GitFailed("status")
    }
}
