//! Whether a result is still true, and whether a routine is due.
//!
//! Anything doubtful counts as due, since a needless run costs less than a missed one.

use super::entry::Entry;
use super::outcome::{Outcome, SkipReason, Status};
use super::state::State;
use crate::registry::{Cadence, Routine};
use crate::time::{Date, HOUR, MINUTE, Time};

/// Another process may have stamped a result since we read the clock.
const CLOCK_SLACK: i64 = MINUTE;

/// Why a routine is due.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Due {
    /// It has not run, or not in its period.
    Cadence,
    /// Its definition changed, or what stopped it last time is gone.
    Retry,
    /// Its files are no longer those that it saw.
    Content,
}

/// What is true of a routine at this moment.
#[derive(Debug, Clone, Copy)]
pub struct Present<'a> {
    pub now: Time,
    /// The digest of the files in its scope. `None` if it has no scope, or they are unknown.
    pub content: Option<&'a str>,
    /// Whether every path in `requires` exists.
    pub has_required_paths: bool,
}

impl Routine {
    /// Whether its cadence or a change of its definition makes it due at `now`. This does not look at its inputs.
    pub fn is_due(&self, state: &State, now: Time) -> bool {
        let present = Present {
            now,
            content: None,
            has_required_paths: false,
        };
        due(self, state.entry(&self.name), present).is_some()
    }
}

pub fn due(routine: &Routine, entry: Option<&Entry>, present: Present) -> Option<Due> {
    let Some(entry) = entry else {
        return Some(Due::Cadence);
    };
    if entry.has_other_definition(routine) {
        return Some(Due::Retry);
    }
    if has_lapsed(
        routine.cadence,
        entry.last_attempt,
        entry.last_completed,
        present.now,
    ) {
        return Some(Due::Cadence);
    }
    if routine.cadence == Cadence::Session {
        return None;
    }
    let last = entry.last.as_ref()?;
    if last.lacked_a_path() {
        return present.has_required_paths.then_some(Due::Retry);
    }
    if last.skip == Some(SkipReason::Frozen)
        || last
            .timeout_s
            .is_some_and(|limit| routine.timeout_s > limit)
    {
        return Some(Due::Retry);
    }
    (speaks_for(routine, entry, last, present.content) == Some(false)).then_some(Due::Content)
}

/// Whether the result on show is true of the files as they are. `None` if files do not matter, or are unknown.
pub fn is_current(routine: &Routine, entry: &Entry, content: Option<&str>) -> Option<bool> {
    let shown = entry
        .finding()
        .or(entry.last.as_ref())
        .filter(|shown| shown.status != Status::Skipped)?;
    if entry.has_other_definition(routine) {
        return Some(false);
    }
    speaks_for(routine, entry, shown, content)
}

/// Whether `outcome` is of the present `content`. `None` if that cannot be told.
fn speaks_for(
    routine: &Routine,
    entry: &Entry,
    outcome: &Outcome,
    content: Option<&str>,
) -> Option<bool> {
    if entry.changes_own_inputs() {
        return None;
    }
    let content = content?;
    match &outcome.content {
        Some(seen) => Some(seen == content && outcome.changed_during.is_empty()),
        // Without `inputs`, this is a result from a release that recorded no content.
        None if routine.inputs.is_none() => None,
        None => Some(false),
    }
}

/// Whether the period is over of a routine that last started at `attempt` and last completed on `completed`.
pub fn has_lapsed(
    cadence: Cadence,
    attempt: Option<Time>,
    completed: Option<Date>,
    now: Time,
) -> bool {
    // The rest keeps a skipped routine from being tried at every session start.
    let (rest, period_days) = match cadence {
        Cadence::Session => (MINUTE, 0),
        Cadence::Hourly => (HOUR, 0),
        Cadence::Daily => (HOUR, 1),
        Cadence::Weekly => (HOUR, 7),
        Cadence::Monthly => (HOUR, 30),
    };
    let latest = now.plus(CLOCK_SLACK);
    let is_in_future = attempt > Some(latest) || completed > Some(latest.date());
    let has_rested = attempt.is_none_or(|attempt| now.since(attempt) >= rest);
    let is_period_over =
        completed.is_none_or(|completed| now.day() - completed.days() >= period_days);
    is_in_future || (has_rested && is_period_over)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::DAY;

    #[test]
    fn what_is_due_again() {
        use Status::{Fail, Ok, Skipped};
        let inputs = r#", "inputs": ["src"]"#;
        let no_inputs = r#", "inputs": []"#;
        let network = r#", "network": true"#;
        let cadence = |name| format!(r#", "cadence": "{name}", "inputs": ["src"]"#);
        // The fields, the last result, the time since, whether a file has changed, and the answer.
        for (fields, status, elapsed, has_changed, expected) in [
            (inputs, Ok, MINUTE, false, None),
            (inputs, Ok, MINUTE, true, Some(Due::Content)),
            (inputs, Ok, DAY, false, Some(Due::Cadence)),
            (inputs, Fail, MINUTE, false, None),
            (inputs, Fail, MINUTE, true, Some(Due::Content)),
            ("", Ok, MINUTE, true, None),
            ("", Fail, MINUTE, false, None),
            ("", Fail, MINUTE, true, Some(Due::Content)),
            ("", Fail, DAY, false, Some(Due::Cadence)),
            ("", Skipped, HOUR - 1, true, None),
            ("", Skipped, HOUR, false, Some(Due::Cadence)),
            ("", Ok, -2 * MINUTE, false, Some(Due::Cadence)),
            (no_inputs, Fail, MINUTE, true, None),
            (network, Fail, MINUTE, true, None),
            (&cadence("session"), Ok, MINUTE - 1, true, None),
            (&cadence("session"), Ok, MINUTE, false, Some(Due::Cadence)),
            (&cadence("hourly"), Ok, HOUR - 1, false, None),
            (&cadence("hourly"), Ok, HOUR, false, Some(Due::Cadence)),
            (&cadence("weekly"), Ok, 6 * DAY, false, None),
            (&cadence("weekly"), Ok, 7 * DAY, false, Some(Due::Cadence)),
            (&cadence("monthly"), Ok, 29 * DAY, false, None),
            (&cadence("monthly"), Ok, 30 * DAY, false, Some(Due::Cadence)),
        ] {
            let routine = Routine::for_test(fields);
            let started = Time::parse("2020-03-02T12:00:00Z").unwrap();
            let mut entry = Entry::default();
            let content = Some("old".into());
            entry.record(
                &routine,
                Outcome {
                    status,
                    code: Some(0),
                    started: Some(started),
                    content,
                    ..Outcome::default()
                },
            );
            let content = routine
                .scope(status == Fail)
                .map(|_| if has_changed { "new" } else { "old" });
            let present = Present {
                now: started.plus(elapsed),
                content,
                has_required_paths: true,
            };
            assert_eq!(
                due(&routine, Some(&entry), present),
                expected,
                "{fields} {status:?} {elapsed} {has_changed}"
            );
        }
    }
}
