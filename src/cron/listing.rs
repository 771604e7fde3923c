//! The list of tasks, as text and as JSON.

use super::store::Tasks;
use super::task::{Occurrence, Task};
use crate::json::{Json, Value, object, quote};
use crate::text;
use crate::time::{DAY, Time};

const PROMPT_BYTES: usize = 200;
pub const FIRING_IS_OFF: &str =
    "Firing is off: ROUTINES_DISABLE_CRON=1 stops creating and firing; list and delete still work.";

fn entry(task: &Task, next: Occurrence, now: Time) -> Json {
    let age_days = now.since(task.created).max(0) as f64 / DAY as f64;
    let held_until = task
        .claimable_at(next, None)
        .filter(|until| next.due <= now && now < *until);
    object! {
        "id": &task.id,
        "cron": &task.expression.text,
        "humanSchedule": task.human_schedule(),
        "prompt": &task.prompt,
        "nextFireAt": task.zone.format_with_milliseconds(next.due),
        "recurring": task.recurring,
        "ageDays": Value::Number(format!("{age_days:.2}")),
        "stale": task.is_stale(now),
    }
    .with_some("keep", task.keep.then_some(true))
    .with_some("session", task.pin.as_ref())
    .with_some(
        "heldUntil",
        held_until.map(|time| task.zone.format_with_milliseconds(time)),
    )
}

/// In the order that they will fire, with damaged files last.
fn entries(tasks: &Tasks, now: Time) -> Vec<Json> {
    let mut entries = Vec::new();
    for (task, next) in &tasks.live {
        entries.push(entry(task, *next, now));
    }
    for (id, cause) in &tasks.damaged {
        entries.push(object! {"id": id, "nextFireAt": Value::Null, "damaged": cause});
    }
    entries
}

pub fn json(tasks: &Tasks, now: Time) -> Json {
    Json::list(entries(tasks, now))
}

pub fn text(tasks: &Tasks, now: Time) -> String {
    let mut lines = vec![format!("cron_jobs: {}", tasks.live.len())];
    let entries = entries(tasks, now);
    for (index, entry) in entries.iter().enumerate() {
        if index > 0 {
            lines.push("---".into());
        }
        for member in entry.members() {
            lines.push(format!(
                "{}: {}",
                member.key,
                shown_value(&member.key, &member.json)
            ));
        }
    }
    if entries.is_empty() {
        lines.push("No cron jobs scheduled.".into());
    }
    if super::is_disabled() {
        lines.push(FIRING_IS_OFF.into());
    }
    lines.join("\n")
}

/// A prompt is quoted and cut short. Other text stands bare.
fn shown_value(key: &str, value: &Json) -> String {
    match (key, value.as_str()) {
        ("prompt", Some(prompt)) if prompt.len() > PROMPT_BYTES => {
            quote(&format!("{}…(truncated)", text::head(prompt, PROMPT_BYTES)))
        }
        ("prompt", _) | (_, None) => value.line(),
        (_, Some(other)) => text::one_line(other),
    }
}
