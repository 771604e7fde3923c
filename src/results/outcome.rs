//! The result of one run of one routine, and its stored form.

use crate::json::{Json, object};

/// How a run ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Status {
    /// Exit 0.
    Ok,
    /// An exit code that asks for a look.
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
    /// As it is printed and stored.
    pub fn name(self) -> &'static str {
        ["ok", "attention", "skipped", "fail", "timeout"][self as usize]
    }

    /// Whether this is a finding: attention, fail or timeout.
    pub fn needs_a_look(self) -> bool {
        !matches!(self, Status::Ok | Status::Skipped)
    }

    fn from_json(json: Json) -> Option<Status> {
        let all = [
            Status::Ok,
            Status::Attention,
            Status::Skipped,
            Status::Fail,
            Status::Timeout,
        ];
        all.into_iter()
            .find(|status| json.as_str() == Some(status.name()))
    }
}

/// One run's result.
#[derive(Debug, Clone, Default)]
pub struct Outcome {
    /// How it ended.
    pub status: Status,
    /// The exit code, or minus the signal. None after a timeout, or when a required path was missing.
    pub code: Option<i32>,
    /// The reason for the status.
    pub note: String,
    /// The cleaned end of its output: at most 40 lines and 4,000 characters.
    pub output: String,
    /// When it started, in UTC.
    pub started: String,
    /// How long it took.
    pub seconds: f64,
    /// Whether it ran in the sandbox. None when it did not run, or its result does not say.
    pub confined: Option<bool>,
    pub(crate) unconfined_because: Option<String>,
    pub(crate) could_not_start: bool,
    /// Whether a log file holds more than `output`.
    pub(crate) has_log: bool,
    /// Fields that a later release wrote.
    pub(crate) unknown: Json,
}

impl Outcome {
    /// The error is the field that has the wrong type.
    pub(crate) fn from_json(mut json: Json) -> Result<Outcome, &'static str> {
        let mut switch = |key| json.take_as(key, |json| json.as_bool());
        let (confined, could_not_start, has_log) = (
            switch("confined")?,
            switch("could_not_start")?,
            switch("has_log")?,
        );
        let status = json.take_as("status", Status::from_json)?.ok_or("status")?;
        let output = json.take("output");
        Ok(Outcome {
            status,
            code: json.take_as("code", |json| json.as_i64()?.try_into().ok())?,
            note: json.take_as("note", Json::into_string)?.unwrap_or_default(),
            output: output
                .map_or(Some(String::new()), Json::into_string)
                .ok_or("output")?,
            started: json
                .take_as("started", Json::into_string)?
                .unwrap_or_default(),
            seconds: json
                .take_as("seconds", |json| json.as_f64())?
                .unwrap_or_default(),
            unconfined_because: json.take_as("unconfined_because", Json::into_string)?,
            confined,
            could_not_start: could_not_start.unwrap_or(false),
            has_log: has_log.unwrap_or(false),
            unknown: json,
        })
    }

    pub(crate) fn to_json(&self) -> Json {
        object! {
            "code": self.code.map(i64::from),
            "note": &self.note,
            "output": &self.output,
            "seconds": self.seconds,
            "started": &self.started,
            "status": self.status.name(),
        }
        .with_some("confined", self.confined)
        .with_some("unconfined_because", self.unconfined_because.as_ref())
        .with_some("could_not_start", self.could_not_start.then_some(true))
        .with_some("has_log", self.has_log.then_some(true))
        .with_all(&self.unknown)
    }

    /// The output, or words that say there was none.
    pub(crate) fn shown_output(&self) -> &str {
        if self.output.is_empty() {
            "(no output)"
        } else {
            &self.output
        }
    }

    pub(crate) fn add_note(&mut self, more: &str) {
        self.note
            .extend([if self.note.is_empty() { "" } else { "; " }, more]);
    }
}
