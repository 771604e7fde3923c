//! `check handoff`: are the instruction files within their sizes, and is the handoff recent?

use crate::python_tool::{self, HANDOFF_FILE, LIMITS_FILE, LIMITS_TEST};
use crate::registry::Handoff;
use crate::repo::git;
use crate::sys::files;
use crate::time::{DAY, HOUR, SECOND, Time, digits};
use std::path::Path;

/// Two machines' clocks may differ by this much without either being wrong enough to matter.
const CLOCK_SLACK: i64 = HOUR;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Fine,
    NeedsALook,
    Fails,
}

pub struct Check<'a> {
    pub root: &'a Path,
    pub max_age_days: f64,
    pub warn_fraction: f64,
    pub now: Time,
}

impl Check<'_> {
    /// A line for each thing checked, with problems last.
    pub fn lines(&self, configured: Option<Handoff>) -> Vec<(Verdict, String)> {
        let is_configured = configured.is_some();
        let handoff = configured.unwrap_or_else(|| Handoff {
            file: Some(HANDOFF_FILE.into()),
            limits: self.python_limits(),
        });
        let mut lines: Vec<_> = handoff
            .limits
            .iter()
            .map(|(path, limit)| self.size(path, *limit, handoff.file.as_ref() == Some(path)))
            .collect();
        if handoff.limits.is_empty() && (!is_configured || handoff.file.is_none()) {
            let fix = "give them under \"handoff\" in the registry";
            lines.push((
                Verdict::NeedsALook,
                format!("no size limits found in {LIMITS_FILE} ({LIMITS_TEST}); {fix}"),
            ));
        }
        match &handoff.file {
            Some(file) if is_configured && !self.root.join(file).exists() => {
                lines.push(missing(file))
            }
            Some(file) => lines.push(self.age(file)),
            None => {}
        }
        let (fine, mut problems): (Vec<_>, Vec<_>) = lines
            .into_iter()
            .partition(|(verdict, _)| *verdict == Verdict::Fine);
        problems.dedup();
        [fine, problems].concat()
    }

    fn size(&self, path: &str, limit: u64, is_handoff: bool) -> (Verdict, String) {
        let Ok(size) = self.root.join(path).metadata().map(|about| about.len()) else {
            return missing(path);
        };
        let advice = if is_handoff {
            "move its oldest dated sections to an archive file"
        } else {
            "keep new detail in other files, not here"
        };
        match limit.checked_sub(size) {
            None => (
                Verdict::Fails,
                format!("{path}: {size} bytes, over its {limit}-byte limit; {advice}"),
            ),
            Some(left) if size as f64 >= limit as f64 * self.warn_fraction => (
                Verdict::NeedsALook,
                format!("{path}: {size} of {limit} bytes, only {left} left; {advice}"),
            ),
            Some(left) => (
                Verdict::Fine,
                format!("{path}: {size} of {limit} bytes, {left} left"),
            ),
        }
    }

    fn age(&self, file: &str) -> (Verdict, String) {
        let ask = |arguments: &[&str]| {
            git::ask(self.root, &[&["--literal-pathspecs"], arguments].concat())
        };
        let unknown = |why| {
            (
                Verdict::Fine,
                format!("{file}: git cannot say when it last changed ({why}); its age is unknown"),
            )
        };
        let Some(is_shallow) =
            ask(&["rev-parse", "--is-shallow-repository"]).map(|answer| answer == "true")
        else {
            return match git::top(self.root) {
                None => unknown("this is not a git checkout"),
                Some(_) if git::ask(self.root, &["--version"]).is_none() => {
                    unknown("git is not installed")
                }
                Some(_) => (
                    Verdict::NeedsALook,
                    format!(
                        "{file}: git refuses this checkout, so its age is unknown; `git status` says why"
                    ),
                ),
            };
        };
        let commit = ask(&[
            "log",
            "-1",
            "--no-show-signature",
            "--format=%ct %P",
            "--",
            file,
        ])
        .unwrap_or_default();
        let mut commit = commit.split_whitespace();
        let Some(committed) = commit
            .next()
            .and_then(digits)
            .and_then(|seconds| seconds.checked_mul(SECOND))
            .map(Time)
        else {
            return unknown("it was never committed");
        };
        if ask(&["status", "--porcelain", "--", file]).is_some_and(|changes| !changes.is_empty()) {
            return (
                Verdict::Fine,
                format!("{file}: has uncommitted changes (being edited now)"),
            );
        }
        // The oldest commit of a shallow clone has no parent, and seems to add every file.
        if is_shallow && commit.next().is_none() {
            return unknown("this is a shallow clone");
        }
        let age = self.now.0 - committed.0;
        if age < -CLOCK_SLACK {
            return (
                Verdict::NeedsALook,
                format!(
                    "{file}: last committed {committed}, which is in the future; check the clocks"
                ),
            );
        }
        let days = age.max(0) as f64 / DAY as f64;
        let line = format!("{file}: last committed {committed}, {days:.1} days ago");
        if days > self.max_age_days {
            return (
                Verdict::NeedsALook,
                line + "; check its open items are current and update it on the default branch",
            );
        }
        (Verdict::Fine, line)
    }

    fn python_limits(&self) -> Vec<(String, u64)> {
        let source = files::read(&self.root.join(LIMITS_FILE), 8 << 20)
            .ok()
            .flatten()
            .unwrap_or_default();
        python_tool::size_limits(&String::from_utf8_lossy(&source)).unwrap_or_default()
    }
}

fn missing(path: &str) -> (Verdict, String) {
    (Verdict::Fails, format!("{path}: missing"))
}
