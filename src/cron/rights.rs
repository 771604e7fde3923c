//! Who may claim a fire, and from when.
//!
//! The owner's first call starts when another session finds the fire due, not at its due time: after a night's sleep,
//! every session wakes at once.

use super::task::{Occurrence, Task};
use crate::time::{MINUTE, Time};

/// How long a fire waits for the session that made or last received the task.
const FIRST_CALL: i64 = 10 * MINUTE;

/// Who asks for due prompts.
#[derive(Clone, Copy)]
pub struct Asker<'a> {
    pub session: Option<&'a str>,
    /// Whether a person is there.
    pub is_attended: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Right {
    Never,
    Later(Time),
    /// The fire is due, and the owner's first call starts now.
    AfterOwner,
    Now,
}

pub fn right(task: &Task, next: Occurrence, asker: Asker, now: Time) -> Right {
    let is_asker =
        |session: &Option<String>| session.is_some() && session.as_deref() == asker.session;
    let is_allowed = match task.pin {
        Some(_) => is_asker(&task.pin),
        None => asker.is_attended || is_asker(&task.maker),
    };
    if !is_allowed {
        return Right::Never;
    }
    if next.due > now {
        return Right::Later(next.due);
    }
    // A pinned task has one possible receiver, and the registry's prompts are for anyone.
    let has_owner = task.history.owner.is_some() && task.pin.is_none() && task.name.is_none();
    if !has_owner || is_asker(&task.history.owner) {
        return Right::Now;
    }
    match first_call_end(task, now) {
        None => Right::AfterOwner,
        Some(end) if end > now => Right::Later(end),
        Some(_) => Right::Now,
    }
}

/// When the owner's first call ends, if it has started. A start in the future was noted by a wrong clock.
pub fn first_call_end(task: &Task, now: Time) -> Option<Time> {
    let start = task.history.found_due.filter(|start| *start <= now)?;
    Some(start.plus(FIRST_CALL))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cron::task_file;
    use crate::json;
    use crate::time::Zone;

    #[test]
    fn rights_to_a_fire_that_is_an_hour_late() {
        let now = Time(61 * MINUTE);
        let taken_over = r#", "createdBy": "me", "owner": "other""#;
        let found_at = |minute| format!(r#", "owner": "other", "foundDueAt": {}"#, minute * MINUTE);
        for (fields, is_attended, expected) in [
            ("", true, Right::Now),
            ("", false, Right::Never),
            (r#", "owner": "me""#, false, Right::Now),
            (r#", "owner": "me", "lastFiredAt": 0"#, false, Right::Never),
            (r#", "session": "me", "owner": "other""#, false, Right::Now),
            (r#", "session": "other", "owner": "me""#, true, Right::Never),
            (r#", "owner": "other""#, true, Right::AfterOwner),
            (r#", "owner": "other""#, false, Right::Never),
            (taken_over, false, Right::AfterOwner),
            (&found_at(51), true, Right::Now),
            (&found_at(52), true, Right::Later(Time(62 * MINUTE))),
            (&found_at(999), true, Right::AfterOwner),
        ] {
            let file = format!(
                r#"{{"id": "00000000", "cron": "1 0 * * *", "prompt": "x", "createdAt": 0{fields}}}"#
            );
            let json = json::parse(file.as_bytes()).unwrap();
            let task = task_file::read("00000000", json, &Zone::utc()).unwrap();
            let asker = Asker {
                session: Some("me"),
                is_attended,
            };
            let found = right(&task, task.next(now).unwrap(), asker, now);
            assert_eq!(found, expected, "{fields}, attended: {is_attended}");
        }
    }
}
