//! One scheduled prompt: its stored form, and the rules for when it fires and for whom.

use super::expression::Expression;
use super::schedule::Schedule;
use crate::json::{Json, object};
use crate::time::{DAY, MINUTE, SECOND, Time, Zone};

pub const LIFETIME: i64 = 7 * DAY;
/// The most that jitter delays a recurring fire.
const MAX_DELAY: i64 = 15 * MINUTE;
/// The most that jitter brings forward a single fire at a full or half hour.
const MAX_ADVANCE: i64 = 90 * SECOND;
/// How long a fire is held for the session that made or last received the task.
const FIRST_CALL: i64 = 10 * MINUTE;
/// How long a pinned task may stay due before its session is taken for dead.
const ABANDONED_AFTER: i64 = 30 * DAY;
/// A cursor further ahead than this was written by a wrong clock, and would silence the task.
const MAX_CLOCK_STEP: i64 = DAY;
/// The end of the year 9999.
const LATEST_STAMP: f64 = 253_402_300_800_000.0;

#[derive(Debug, Clone)]
pub struct Task {
    pub id: String,
    pub expression: Expression,
    /// The zone whose clocks the expression reads.
    pub zone: Zone,
    pub prompt: String,
    pub recurring: bool,
    pub created: Time,
    /// The ideal time of the last fire delivered.
    pub last_fired: Option<Time>,
    /// The exact time of a task made with `--in`, which `expression` only approximates.
    pub exact: Option<Time>,
    pub keep: bool,
    /// The only session that may receive it.
    pub pin: Option<String>,
    /// The session that has first call.
    pub owner: Option<String>,
    /// Keys that we do not know, which are kept.
    pub unknown: Json,
}

/// The first occurrence that has not been delivered.
#[derive(Debug, Clone, Copy)]
pub struct Occurrence {
    pub ideal: Time,
    /// With jitter.
    pub due: Time,
}

/// All that is due of a task, as one delivery.
pub struct Fire<'a> {
    pub task: &'a Task,
    pub due: Time,
    pub count: i64,
    pub last_ideal: Time,
    pub is_stale: bool,
}

pub fn is_id(text: &str) -> bool {
    text.len() == 8
        && text
            .bytes()
            .all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
}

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

fn take_time(json: &mut Json, key: &str) -> Result<Option<Time>, String> {
    let Some(value) = json.take(key) else {
        return Ok(None);
    };
    match value.as_f64() {
        Some(stamp @ 0.0..LATEST_STAMP) => Ok(Some(Time(stamp as i64))),
        _ => Err(wrong_type(key)),
    }
}

impl Task {
    /// Reads the file of task `id`; the error says what is wrong with it.
    pub fn from_json(id: &str, mut json: Json, zone: &Zone) -> Result<Task, String> {
        let created = take_time(&mut json, "createdAt")?.ok_or_else(|| wrong_type("createdAt"))?;
        if take_text(&mut json, "id")?.as_deref() != Some(id) {
            return Err("its \"id\" differs from its file name".into());
        }
        let cron = take_text(&mut json, "cron")?.ok_or_else(|| wrong_type("cron"))?;
        let exact = take_time(&mut json, "fireAt")?;
        Ok(Task {
            id: id.into(),
            expression: Expression::parse(&cron).map_err(|error| error.to_string())?,
            zone: zone.clone(),
            prompt: take_text(&mut json, "prompt")?.ok_or_else(|| wrong_type("prompt"))?,
            recurring: take_switch(&mut json, "recurring")?.unwrap_or(true) && exact.is_none(),
            created,
            last_fired: take_time(&mut json, "lastFiredAt")?,
            exact,
            keep: take_switch(&mut json, "keep")?.unwrap_or(false),
            pin: take_text(&mut json, "session")?,
            owner: take_text(&mut json, "owner")?,
            unknown: json,
        })
    }

    pub fn to_json(&self) -> Json {
        let required = object! {
            "cron": &self.expression.text,
            "prompt": &self.prompt,
            "recurring": self.recurring,
            "id": &self.id,
            "createdAt": self.created.0,
        };
        required
            .with_some("lastFiredAt", self.last_fired.map(|time| time.0))
            .with_some("fireAt", self.exact.map(|time| time.0))
            .with_some("keep", self.keep.then_some(true))
            .with_some("session", self.pin.as_ref())
            .with_some("owner", self.owner.as_ref())
            .with_all(&self.unknown)
    }

    pub fn human_schedule(&self) -> String {
        match self.exact {
            Some(time) => format!("once at {}", self.zone.format(time)),
            None => self.expression.describe(),
        }
    }

    /// Whether a delivery at `now` is its last, for age.
    pub fn is_stale(&self, now: Time) -> bool {
        self.recurring && !self.keep && now.since(self.created) >= LIFETIME
    }

    /// `None` if its expression never fires.
    pub fn next(&self, now: Time) -> Option<Occurrence> {
        if let Some(exact) = self.exact {
            return Some(Occurrence {
                ideal: exact,
                due: exact,
            });
        }
        match self.last_fired {
            Some(last) if last.since(now) <= MAX_CLOCK_STEP => self.after(last.max(self.created)),
            _ => self.after(self.created),
        }
    }

    fn schedule(&self) -> Schedule<'_> {
        Schedule::new(&self.expression, &self.zone)
    }

    fn after(&self, start: Time) -> Option<Occurrence> {
        let ideal = self.schedule().next(start)?;
        let due = if self.recurring {
            self.delayed(ideal)
        } else {
            self.advanced(ideal)
        };
        Some(Occurrence { ideal, due })
    }

    /// A recurring fire comes up to a tenth of its period late.
    fn delayed(&self, ideal: Time) -> Time {
        let most = match self.schedule().next(ideal) {
            Some(following) => MAX_DELAY.min(following.since(ideal) / 10),
            None => MAX_DELAY,
        };
        self.jittered(ideal, most)
    }

    /// A single fire at a full or half hour comes a little early, but never before the task was made.
    fn advanced(&self, ideal: Time) -> Time {
        let is_round = self.zone.wall_clock(ideal).0 % (30 * MINUTE) == 0;
        let early = self.jittered(ideal, -MAX_ADVANCE);
        if is_round && early >= self.created {
            early
        } else {
            ideal
        }
    }

    /// Jitter spreads the fires of many users' round times. It depends on the id alone, so every process agrees.
    fn jittered(&self, ideal: Time, most: i64) -> Time {
        let id = u32::from_str_radix(&self.id, 16).unwrap_or(0);
        let fraction = f64::from(id) / (1u64 << 32) as f64;
        Time((ideal.0 as f64 + fraction * most as f64) as i64)
    }

    /// From when `session` may claim `next`; `None` if it never may.
    pub fn claimable_at(&self, next: Occurrence, session: Option<&str>) -> Option<Time> {
        match (self.pin.as_deref(), self.owner.as_deref()) {
            (Some(pin), _) => (Some(pin) == session).then_some(next.due),
            (None, Some(owner)) if Some(owner) != session => Some(next.due.plus(FIRST_CALL)),
            _ => Some(next.due),
        }
    }

    pub fn is_abandoned(&self, next: Occurrence, now: Time) -> bool {
        self.pin.is_some() && now.since(next.due) >= ABANDONED_AFTER
    }

    /// Coalesces `first`, which is due, with the later occurrences that are due too.
    pub fn fire(&self, first: Occurrence, now: Time) -> Fire<'_> {
        let mut fire = Fire {
            task: self,
            due: first.due,
            count: 1,
            last_ideal: first.ideal,
            is_stale: self.is_stale(now),
        };
        if self.recurring {
            // Jitter can hold back only the most recent ones, so the rest are counted in bulk.
            let (older, last) = self.schedule().count(first.ideal, now.plus(-MAX_DELAY));
            fire.count += older;
            fire.last_ideal = last.unwrap_or(first.ideal);
            while let Some(next) = self.after(fire.last_ideal).filter(|next| next.due <= now) {
                fire.count += 1;
                fire.last_ideal = next.ideal;
            }
        }
        fire
    }
}

impl Fire<'_> {
    /// The task once `session` has received this fire; `None` if that was its last.
    pub fn successor(&self, session: Option<&str>) -> Option<Task> {
        (self.task.recurring && !self.is_stale).then(|| Task {
            last_fired: Some(self.last_ideal),
            owner: session.map(String::from),
            ..self.task.clone()
        })
    }
}
