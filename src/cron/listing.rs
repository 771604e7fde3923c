//! The list of tasks, as text and as JSON.

use super::store::Tasks;
use super::task::{Occurrence, Task};
use crate::json::{Json, Value, object, quote};
use crate::text;
use crate::time::{DAY, Time};

const PROMPT_BYTES: usize = 200;
pub const FIRING_IS_OFF: &str =
    "Firing is off: ROUTINES_DISABLE_CRON=1 stops creating and firing; list and delete still work.";

fn record((task, next): &(Task, Occurrence), now: Time) -> Json {
    let age_days = (now.0 - task.created.0).max(0) as f64 / DAY as f64;
    let held_until = task
        .claimable_at(*next, None)
        .filter(|until| next.due <= now && now < *until);
    object! {
        "id": &task.id,
        "cron": &task.expression.text,
        "humanSchedule": task.human_schedule(),
        "prompt": &task.prompt,
        "nextFireAt": next.due.local(true),
        "recurring": task.recurring,
        "ageDays": Value::Number(format!("{age_days:.2}")),
        "stale": task.is_stale(now),
    }
    .with_some("keep", task.keep.then_some(true))
    .with_some("session", task.pin.as_ref())
    .with_some("heldUntil", held_until.map(|time| time.local(true)))
}

/// In the order that they will fire, with damaged files last.
pub fn json(tasks: &Tasks, now: Time) -> Json {
    let damaged = tasks
        .damaged
        .iter()
        .map(|(id, cause)| object! {"id": id, "nextFireAt": Value::Null, "damaged": cause});
    Json::list(
        tasks
            .live
            .iter()
            .map(|task| record(task, now))
            .chain(damaged),
    )
}

pub fn text(tasks: &Tasks, now: Time) -> String {
    let line = |key: &str, json: &Json| match json.as_str() {
        Some(prompt) if key == "prompt" && prompt.len() > PROMPT_BYTES => {
            format!(
                "{key}: {}",
                quote(&format!("{}…(truncated)", text::head(prompt, PROMPT_BYTES)))
            )
        }
        Some(value) if key != "prompt" => format!("{key}: {}", text::one_line(value)),
        _ => format!("{key}: {}", json.line()),
    };
    let lines = |record: &Json| {
        record
            .members()
            .iter()
            .map(|member| line(&member.key, &member.json))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let records: Vec<_> = json(tasks, now)
        .as_list()
        .unwrap_or_default()
        .iter()
        .map(lines)
        .collect();
    let body = if records.is_empty() {
        "No cron jobs scheduled.".into()
    } else {
        records.join("\n---\n")
    };
    let warning = if super::is_disabled() {
        format!("\n{FIRING_IS_OFF}")
    } else {
        String::new()
    };
    format!("cron_jobs: {}\n{body}{warning}", tasks.live.len())
}
