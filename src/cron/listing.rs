//! The list of tasks, as text and as JSON.

use super::rights::first_call_end;
use super::store::Tasks;
use super::task::{Occurrence, Task};
use crate::json::{Json, Value, object, quote};
use crate::text;
use crate::time::{DAY, Time, Zone};

const PROMPT_BYTES: usize = 200;
pub(super) const NO_TASKS: &str = "No cron jobs scheduled.";
pub const FIRING_IS_OFF: &str =
    "Firing is off: ROUTINES_DISABLE_CRON=1 stops creating and firing; list and delete still work.";

fn entry(task: &Task, next: Occurrence, local: &Zone, now: Time) -> Json {
    let age_days = now.since(task.created).max(0) as f64 / DAY as f64;
    let local_time = |time| task.zone.format_with_milliseconds(time);
    let held_until = first_call_end(task, now).filter(|end| now < *end);
    let is_registered = task.name.is_some();
    let is_elsewhere = task.zone.name() != local.name();
    let delivered = task.history.delivered;
    object! {
        "id": task.label(),
        "cron": &task.expression.text,
        "humanSchedule": task.human_schedule(),
        "prompt": &task.prompt,
        "nextFireAt": local_time(next.due),
        "recurring": task.recurring,
        "ageDays": Value::Number(format!("{age_days:.2}")),
        "stale": task.is_stale(now),
    }
    .with_some("source", is_registered.then_some("registry"))
    .with_some("keep", (task.keep && !is_registered).then_some(true))
    .with_some("session", task.pin.as_ref())
    .with_some("timeZone", is_elsewhere.then(|| task.zone.name()))
    .with_some("heldUntil", held_until.map(local_time))
    .with_some("lastDeliveredAt", delivered.map(local_time))
    .with_some(
        "lastDeliveredTo",
        delivered.and(task.history.owner.as_ref()),
    )
}

/// In the order that they will fire, with damaged files last.
fn entries(tasks: &Tasks, now: Time) -> Vec<Json> {
    let mut entries = Vec::new();
    let local = Zone::local();
    for live in &tasks.live {
        entries.push(entry(&live.task, live.next, &local, now));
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
        lines.push(NO_TASKS.into());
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
