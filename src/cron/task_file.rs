//! A task's stored form. Only `id`, `cron`, `prompt` and `createdAt` are required, and unknown keys are kept.

use super::expression::Expression;
use super::task::{History, Task};
use crate::json::{Json, object, quote};
use crate::time::{Time, Zone};

/// The end of the year 9999.
const LATEST_STAMP: f64 = 253_402_300_800_000.0;

fn wrong_type(key: &str) -> String {
    format!("\"{key}\" is missing or has the wrong type")
}

fn take_text(json: &mut Json, key: &str) -> Result<Option<String>, String> {
    json.take_as(key, Json::into_string).map_err(wrong_type)
}

fn take_switch(json: &mut Json, key: &str) -> Result<Option<bool>, String> {
    json.take_as(key, |value| value.as_bool())
        .map_err(wrong_type)
}

pub fn take_time(json: &mut Json, key: &str) -> Result<Option<Time>, String> {
    let Some(value) = json.take(key) else {
        return Ok(None);
    };
    match value.as_f64() {
        Some(stamp @ 0.0..LATEST_STAMP) => Ok(Some(Time(stamp as i64))),
        _ => Err(wrong_type(key)),
    }
}

/// Another zone in its place would fire at a second time of day, so one that cannot be found is an error.
fn find_zone(name: Option<&str>, local: &Zone) -> Result<Zone, String> {
    match name {
        Some(name) if name != local.name() => Zone::named(name)
            .ok_or_else(|| format!("its time zone {} is not installed here", quote(name))),
        _ => Ok(local.clone()),
    }
}

/// Reads the file of task `id`; the error says what is wrong with it.
pub fn read(id: &str, mut json: Json, local: &Zone) -> Result<Task, String> {
    let created = take_time(&mut json, "createdAt")?.ok_or_else(|| wrong_type("createdAt"))?;
    if take_text(&mut json, "id")?.as_deref() != Some(id) {
        return Err("its \"id\" differs from its file name".into());
    }
    let cron = take_text(&mut json, "cron")?.ok_or_else(|| wrong_type("cron"))?;
    let exact = take_time(&mut json, "fireAt")?;
    let zone_name = take_text(&mut json, "timeZone")?;
    let history = History {
        last_fired: take_time(&mut json, "lastFiredAt")?,
        delivered: take_time(&mut json, "lastDeliveredAt")?,
        owner: take_text(&mut json, "owner")?,
        found_due: take_time(&mut json, "foundDueAt")?,
        set_back: take_time(&mut json, "clockSetBackAt")?,
    };
    let mut maker = take_text(&mut json, "createdBy")?;
    // Until the first delivery, the owner is the maker.
    if maker.is_none() && history.last_fired.is_none() {
        maker = history.owner.clone();
    }
    Ok(Task {
        id: id.into(),
        name: None,
        expression: Expression::parse(&cron).map_err(|error| error.to_string())?,
        zone: find_zone(zone_name.as_deref(), local)?,
        has_own_zone: zone_name.is_some(),
        prompt: take_text(&mut json, "prompt")?.ok_or_else(|| wrong_type("prompt"))?,
        recurring: take_switch(&mut json, "recurring")?.unwrap_or(true) && exact.is_none(),
        created,
        exact,
        keep: take_switch(&mut json, "keep")?.unwrap_or(false),
        pin: take_text(&mut json, "session")?,
        maker,
        worktree: take_text(&mut json, "worktree")?,
        history,
        unknown: json,
    })
}

pub fn write(task: &Task) -> Json {
    let history = &task.history;
    let mut json = object! {
        "cron": &task.expression.text,
        "prompt": &task.prompt,
        "recurring": task.recurring,
        "id": &task.id,
    };
    for (key, time) in [
        ("createdAt", Some(task.created)),
        ("fireAt", task.exact),
        ("lastFiredAt", history.last_fired),
        ("lastDeliveredAt", history.delivered),
        ("foundDueAt", history.found_due),
        ("clockSetBackAt", history.set_back),
    ] {
        json = json.with_some(key, time.map(|time| time.0));
    }
    for (key, text) in [
        ("timeZone", task.has_own_zone.then(|| task.zone.name())),
        ("session", task.pin.as_deref()),
        ("createdBy", task.maker.as_deref()),
        ("worktree", task.worktree.as_deref()),
        ("owner", history.owner.as_deref()),
    ] {
        json = json.with_some(key, text);
    }
    json.with_some("keep", task.keep.then_some(true))
        .with_all(&task.unknown)
}
