//! The result of one run of one routine, and its stored form.

use super::failure::Failure;
use crate::json::{Json, object};
use crate::time::Time;

/// How a run ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Status {
    /// Exit 0.
    Ok,
    /// An exit code that asks for a look, or a file that would change.
    Attention,
    /// Nothing was checked. This is not a pass.
    #[default]
    Skipped,
    /// Any other exit.
    Fail,
    /// Stopped at its time limit.
    Timeout,
}

impl Status {
    const ALL: [Status; 5] = [
        Status::Ok,
        Status::Attention,
        Status::Skipped,
        Status::Fail,
        Status::Timeout,
    ];

    /// As it is printed and stored.
    pub fn name(self) -> &'static str {
        match self {
            Status::Ok => "ok",
            Status::Attention => "attention",
            Status::Skipped => "skipped",
            Status::Fail => "fail",
            Status::Timeout => "timeout",
        }
    }

    /// Whether this is a finding: attention, fail or timeout.
    pub fn needs_a_look(self) -> bool {
        !matches!(self, Status::Ok | Status::Skipped)
    }

    fn from_json(json: Json) -> Option<Status> {
        Status::ALL
            .into_iter()
            .find(|status| json.as_str() == Some(status.name()))
    }
}

/// Why nothing was checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SkipReason {
    /// A `requires` path that the repository does not have yet.
    NotCommitted,
    /// A `requires` path that git would ignore, such as `node_modules`.
    NotInstalled,
    /// Exit 75.
    Declined,
    /// An offline message from a routine with `network`.
    Offline,
    /// The same from one without.
    SeemsOffline,
    MissingModule,
    CannotStart,
    /// It requires confinement, and there is none here.
    Unwatched,
    /// The machine stood still while it ran.
    Frozen,
}

impl SkipReason {
    const NAMES: [(SkipReason, &str); 9] = [
        (SkipReason::NotCommitted, "not_committed"),
        (SkipReason::NotInstalled, "not_installed"),
        (SkipReason::Declined, "declined"),
        (SkipReason::Offline, "offline"),
        (SkipReason::SeemsOffline, "seems_offline"),
        (SkipReason::MissingModule, "missing_module"),
        (SkipReason::CannotStart, "cannot_start"),
        (SkipReason::Unwatched, "unwatched"),
        (SkipReason::Frozen, "frozen"),
    ];

    /// Whether `--strict` lets it pass: only where the registry or the routine itself foresaw it.
    pub fn is_excused(self) -> bool {
        matches!(
            self,
            SkipReason::NotCommitted | SkipReason::Declined | SkipReason::Offline
        )
    }

    fn name(self) -> &'static str {
        SkipReason::NAMES
            .iter()
            .find(|(reason, _)| *reason == self)
            .map_or("", |(_, name)| name)
    }

    fn named(name: &str) -> Option<SkipReason> {
        SkipReason::NAMES
            .iter()
            .find(|(_, known)| *known == name)
            .map(|(reason, _)| *reason)
    }
}

/// One run's result.
#[derive(Debug, Clone, Default)]
pub struct Outcome {
    /// How it ended.
    pub status: Status,
    /// The exit code, or minus the signal. None after a timeout, or when nothing was started.
    pub code: Option<i32>,
    /// The reason for the status.
    pub note: String,
    /// The cleaned end of its output: at most 40 lines and 4,000 characters.
    pub output: String,
    /// When it started.
    pub started: Option<Time>,
    /// How long it took.
    pub seconds: f64,
    /// Whether its writes were watched. None when it did not run, or its result does not say.
    pub confined: Option<bool>,
    /// The files that it would have changed, up to a hundred.
    pub would_change: Vec<String>,
    /// The worktree whose result for the same content this is.
    pub reused_from: Option<String>,
    pub(crate) unconfined_because: Option<String>,
    pub(crate) skip: Option<SkipReason>,
    /// What broke. It is empty unless this is a finding.
    pub(crate) failure: Failure,
    /// The digest of the files that it saw, where they matter and are known.
    pub(crate) content: Option<String>,
    /// Some of the inputs that changed while it ran. With any, it was outdated from the start.
    pub(crate) changed_during: Vec<String>,
    /// The limit that a timeout ran into.
    pub(crate) timeout_s: Option<f64>,
    /// Whether a log file holds more than `output`.
    pub(crate) has_log: bool,
    /// Fields that another release wrote.
    pub(crate) unknown: Json,
}

impl Outcome {
    /// The part of a finding's output that says what broke and where: at most 1,000 bytes.
    pub fn excerpt(&self) -> &str {
        &self.failure.excerpt
    }

    pub(crate) fn new(status: Status, note: impl Into<String>) -> Outcome {
        Outcome {
            status,
            note: note.into(),
            ..Outcome::default()
        }
    }

    pub(crate) fn skipped(reason: SkipReason, note: impl Into<String>) -> Outcome {
        Outcome {
            skip: Some(reason),
            ..Outcome::new(Status::Skipped, note)
        }
    }

    /// Whether it fails a run, with or without `--strict`.
    pub(crate) fn fails(&self, is_strict: bool) -> bool {
        match self.status {
            Status::Ok => false,
            Status::Fail | Status::Timeout => true,
            Status::Attention => is_strict,
            Status::Skipped => is_strict && !self.skip.is_some_and(SkipReason::is_excused),
        }
    }

    /// Whether it was skipped for a path in `requires`. No other skip lacks both a reason and an exit code.
    pub(crate) fn lacked_a_path(&self) -> bool {
        match self.skip {
            Some(reason) => matches!(reason, SkipReason::NotCommitted | SkipReason::NotInstalled),
            None => self.status == Status::Skipped && self.code.is_none() && self.output.is_empty(),
        }
    }

    /// When it started, for a report.
    pub(crate) fn started_text(&self) -> String {
        self.started
            .map_or("an unknown time".into(), |started| started.to_string())
    }

    /// The output, or words that say there was none.
    pub(crate) fn shown_output(&self) -> &str {
        if self.output.is_empty() {
            "(no output)"
        } else {
            &self.output
        }
    }

    /// The excerpt, or words that say there was no output.
    pub(crate) fn shown_excerpt(&self) -> &str {
        if self.excerpt().is_empty() {
            self.shown_output()
        } else {
            self.excerpt()
        }
    }

    pub(crate) fn add_note(&mut self, more: &str) {
        if !self.note.is_empty() {
            self.note += "; ";
        }
        self.note += more;
    }

    /// The error is the field that has the wrong type.
    pub(crate) fn from_json(mut json: Json) -> Result<Outcome, &'static str> {
        let status = json.take_as("status", Status::from_json)?.ok_or("status")?;
        let output = json
            .take_as("output", Json::into_string)?
            .unwrap_or_default();
        let failure = match json.take_as("failure", Failure::from_json)? {
            Some(failure) => failure,
            None if status.needs_a_look() => Failure::of_output(&output),
            None => Failure::default(),
        };
        Ok(Outcome {
            status,
            output,
            failure,
            code: json.take_as("code", |json| json.as_i64()?.try_into().ok())?,
            note: json.take_as("note", Json::into_string)?.unwrap_or_default(),
            started: json
                .take_as("started", Json::into_string)?
                .as_deref()
                .and_then(Time::parse),
            seconds: json
                .take_as("seconds", |json| json.as_f64())?
                .unwrap_or_default(),
            confined: json.take_as("confined", |json| json.as_bool())?,
            would_change: json
                .take_as("would_change", Json::into_strings)?
                .unwrap_or_default(),
            reused_from: json.take_as("reused_from", Json::into_string)?,
            unconfined_because: json.take_as("unconfined_because", Json::into_string)?,
            skip: json
                .take_as("skip", Json::into_string)?
                .as_deref()
                .and_then(SkipReason::named),
            content: json.take_as("content", Json::into_string)?,
            changed_during: json
                .take_as("changed_during", Json::into_strings)?
                .unwrap_or_default(),
            timeout_s: json.take_as("timeout_s", |json| json.as_f64())?,
            has_log: json
                .take_as("has_log", |json| json.as_bool())?
                .unwrap_or(false),
            unknown: json,
        })
    }

    pub(crate) fn to_json(&self) -> Json {
        let unless_empty = |list: &[String]| (!list.is_empty()).then(|| Json::list(list));
        object! {
            "code": self.code.map(i64::from),
            "note": &self.note,
            "output": &self.output,
            "seconds": self.seconds,
            "started": self.started.map(|started| started.to_string()),
            "status": self.status.name(),
        }
        .with_some("confined", self.confined)
        .with_some("unconfined_because", self.unconfined_because.as_ref())
        .with_some("would_change", unless_empty(&self.would_change))
        .with_some("reused_from", self.reused_from.as_ref())
        .with_some("skip", self.skip.map(SkipReason::name))
        .with_some(
            "failure",
            self.status.needs_a_look().then(|| self.failure.to_json()),
        )
        .with_some("content", self.content.as_ref())
        .with_some("changed_during", unless_empty(&self.changed_during))
        .with_some("timeout_s", self.timeout_s)
        .with_some("has_log", self.has_log.then_some(true))
        .with_all(&self.unknown)
    }
}

#[cfg(test)]
impl Outcome {
    /// A pass for `ok`. Any other `result`, such as `AB`, fails with an error for each letter.
    pub(crate) fn for_test(result: &str, content: Option<String>) -> Outcome {
        let lines: String = result
            .chars()
            .map(|letter| format!("error: {letter} broke\n"))
            .collect();
        let status = if result == "ok" {
            Status::Ok
        } else {
            Status::Fail
        };
        Outcome {
            status,
            failure: Failure::of_output(&lines),
            content,
            ..Outcome::default()
        }
    }
}
