//! Which routines a hook starts, and whether it waits for them.

use crate::registry::Cadence;
use crate::report::overview::Row;
use crate::results::due::Due;
use crate::results::outcome::SkipReason;
use crate::time::{HOUR, MINUTE, SECOND, Time};

/// A change restarts a routine only after so many times its last duration, so that checks never hog the machine.
const REST_FACTOR: f64 = 4.0;
/// Results are stamped in whole seconds, so a shorter rest cannot be told.
const SHORTEST_REST: i64 = SECOND;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Start,
    Prompt,
    Stop,
}

/// `was_lost` says that the last run died, or could not save, while it had this routine.
pub fn should_start(row: &Row, moment: Moment, was_lost: bool, now: Time) -> bool {
    let since_attempt = row
        .entry
        .and_then(|entry| entry.last_attempt)
        .map_or(i64::MAX, |attempt| now.since(attempt));
    let rest = (last_duration(row) * REST_FACTOR * SECOND as f64) as i64;
    let has_rested = rest <= SHORTEST_REST || since_attempt >= rest;
    // A routine that kills its run would otherwise do so again at every prompt.
    let keeps_dying = was_lost && row.entry.is_some_and(|entry| entry.deaths > 0);
    let is_due = match row.standing.due {
        Some(Due::Content) => has_rested,
        Some(Due::Cadence | Due::Retry) => true,
        None => was_lost,
    };
    match moment {
        Moment::Start => is_due || may_be_mended(row, since_attempt),
        _ if keeps_dying || row.routine.cadence == Cadence::Session => false,
        Moment::Prompt => is_due,
        Moment::Stop => is_due && row.routine.inputs.is_some() && row.is_outdated(),
    }
}

/// Whether an install may have mended it without changing a file. Finding a program missing again costs next to nothing.
fn may_be_mended(row: &Row, since_attempt: i64) -> bool {
    match row.skip().and_then(|skip| skip.skip) {
        Some(SkipReason::CannotStart | SkipReason::MissingModule) => since_attempt >= MINUTE,
        _ => row.finding().is_some() && since_attempt > HOUR,
    }
}

/// Seconds that its last run took; 0 if it has not run.
pub fn last_duration(row: &Row) -> f64 {
    row.entry
        .and_then(|entry| entry.durations.last().copied())
        .unwrap_or(0.0)
}

/// The fewest seconds that it is likely to take. One slow run, such as a cold build, does not count.
pub fn least_duration(row: &Row) -> f64 {
    match row.entry.map(|entry| &entry.durations[..]) {
        Some([first, second, third]) => first.min(*second).min(*third),
        _ => 0.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::registry::Routine;
    use crate::results::entry::Entry;
    use crate::results::outcome::{Outcome, Status};
    use crate::results::standing::Standing;

    #[test]
    fn what_starts_at_start_prompt_and_stop() {
        let inputs = r#", "inputs": ["."]"#;
        let session = r#", "cadence": "session""#;
        // The fields, a result that took ten seconds, seconds since it started, why it is due, and the answers.
        for (fields, status, age_s, due, expected) in [
            ("", Status::Ok, 60, None, [false, false, false]),
            (
                "",
                Status::Ok,
                90_000,
                Some(Due::Cadence),
                [true, true, false],
            ),
            ("", Status::Fail, 3600, None, [false, false, false]),
            ("", Status::Fail, 3601, None, [true, false, false]),
            (
                "",
                Status::Fail,
                60,
                Some(Due::Content),
                [true, true, false],
            ),
            (
                inputs,
                Status::Ok,
                40,
                Some(Due::Content),
                [true, true, true],
            ),
            (
                inputs,
                Status::Ok,
                39,
                Some(Due::Content),
                [false, false, false],
            ),
            (
                inputs,
                Status::Timeout,
                11,
                Some(Due::Retry),
                [true, true, false],
            ),
            (
                session,
                Status::Ok,
                60,
                Some(Due::Cadence),
                [true, false, false],
            ),
        ] {
            let routine = Routine::for_test(fields);
            let mut entry = Entry::default();
            entry.record(
                &routine,
                Outcome {
                    status,
                    started: Some(Time(0)),
                    seconds: 10.0,
                    ..Outcome::default()
                },
            );
            let standing = Standing {
                due,
                is_current: Some(due != Some(Due::Content)),
                content: None,
            };
            let row = Row::for_test(&routine, &entry, standing);
            let moments = [Moment::Start, Moment::Prompt, Moment::Stop];
            let answers =
                moments.map(|moment| should_start(&row, moment, false, Time(age_s * SECOND)));
            assert_eq!(answers, expected, "{fields} {status:?} {age_s} {due:?}");
        }
    }
}
