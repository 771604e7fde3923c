//! The `<cron-fire>` envelope that a prompt arrives in. Nothing in a prompt can close it.

use super::task::Fire;
use crate::text;
use crate::time::{HOUR, Time};

/// A fire that is later than this says when it was due.
const LATE: i64 = HOUR;

/// `prompt` in the envelope of `fire`. A valid id and expression need no escaping.
pub fn envelope(fire: &Fire, prompt: &str, now: Time) -> String {
    let task = fire.task;
    let mut attributes = format!(
        r#"jobId="{}" cron="{}" recurring="{}" coalescedCount="{}" stale="{}""#,
        task.id, task.expression.text, task.recurring, fire.count, fire.is_stale
    );
    if now.since(fire.due) > LATE {
        attributes += &format!(
            r#" dueAt="{}""#,
            task.zone.format_with_milliseconds(fire.due)
        );
    }
    let prompt = text::escape_for_agent(prompt);
    format!("<cron-fire {attributes}>\n<prompt>\n{prompt}\n</prompt>\n</cron-fire>")
}
