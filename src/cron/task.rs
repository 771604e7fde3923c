//! One scheduled prompt: its stored form, and the rules for when it fires and for whom.

use super::expression::Expression;
use super::schedule::Schedule;
use crate::json::{Json, object};
use crate::time::{DAY, MINUTE, SECOND, Time};

pub const LIFETIME: i64 = 7 * DAY;
const MAX_DELAY: i64 = 15 * MINUTE;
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

impl Task {
    /// Reads the file of task `id`; the error says what is wrong with it.
    pub fn from_json(id: &str, mut json: Json) -> Result<Task, String> {
        let wrong = |key| format!("\"{key}\" is missing or has the wrong type");
        let mut text = |key| json.take_as(key, Json::into_string).map_err(wrong);
        let (stored_id, cron, prompt, pin, owner) = (
            text("id")?,
            text("cron")?,
            text("prompt")?,
            text("session")?,
            text("owner")?,
        );
        let mut switch = |key| json.take_as(key, |json| json.as_bool()).map_err(wrong);
        let (recurring, keep) = (
            switch("recurring")?.unwrap_or(true),
            switch("keep")?.unwrap_or(false),
        );
        let stamp = |json: Json| {
            json.as_f64()
                .filter(|stamp| (0.0..LATEST_STAMP).contains(stamp))
                .map(|stamp| Time(stamp as i64))
        };
        let mut time = |key| json.take_as(key, stamp).map_err(wrong);
        let (created, last_fired, exact) = (
            time("createdAt")?.ok_or_else(|| wrong("createdAt"))?,
            time("lastFiredAt")?,
            time("fireAt")?,
        );
        if stored_id.as_deref() != Some(id) {
            return Err("its \"id\" differs from its file name".into());
        }
        let expression = Expression::parse(&cron.ok_or_else(|| wrong("cron"))?)
            .map_err(|error| error.to_string())?;
        let prompt = prompt.ok_or_else(|| wrong("prompt"))?;
        let recurring = recurring && exact.is_none();
        Ok(Task {
            id: id.into(),
            expression,
            prompt,
            recurring,
            created,
            last_fired,
            exact,
            keep,
            pin,
            owner,
            unknown: json,
        })
    }

    pub fn to_json(&self) -> Json {
        object! {"cron": &self.expression.text, "prompt": &self.prompt, "recurring": self.recurring, "id": &self.id, "createdAt": self.created.0}
            .with_some("lastFiredAt", self.last_fired.map(|time| time.0))
            .with_some("fireAt", self.exact.map(|time| time.0))
            .with_some("keep", self.keep.then_some(true))
            .with_some("session", self.pin.as_ref())
            .with_some("owner", self.owner.as_ref())
            .with_all(&self.unknown)
    }

    pub fn human_schedule(&self) -> String {
        self.exact.map_or_else(
            || self.expression.describe(),
            |time| format!("once at {}", time.local(false)),
        )
    }

    /// Whether a delivery at `now` is its last, for age.
    pub fn is_stale(&self, now: Time) -> bool {
        self.recurring && !self.keep && now.0 - self.created.0 >= LIFETIME
    }

    /// `None` if its expression never fires.
    pub fn next(&self, now: Time) -> Option<Occurrence> {
        if let Some(exact) = self.exact {
            return Some(Occurrence {
                ideal: exact,
                due: exact,
            });
        }
        let cursor = self
            .last_fired
            .filter(|cursor| cursor.0 <= now.0 + MAX_CLOCK_STEP);
        self.after(cursor.map_or(self.created, |cursor| cursor.max(self.created)))
    }

    /// Jitter spreads the fires of many users' round times. It depends on the id alone, so every process agrees.
    fn after(&self, start: Time) -> Option<Occurrence> {
        let schedule = Schedule::local(&self.expression);
        let ideal = schedule.next(start)?;
        let fraction =
            f64::from(u32::from_str_radix(&self.id, 16).unwrap_or(0)) / (1u64 << 32) as f64;
        let shifted = |by: i64| Time((ideal.0 as f64 + fraction * by as f64) as i64);
        let due = if self.recurring {
            shifted(schedule.next(ideal).map_or(MAX_DELAY, |following| {
                MAX_DELAY.min((following.0 - ideal.0) / 10)
            }))
        } else {
            let is_round = ideal.on_local_clock().0 % (30 * MINUTE) == 0;
            Some(shifted(-MAX_ADVANCE))
                .filter(|early| is_round && *early >= self.created)
                .unwrap_or(ideal)
        };
        Some(Occurrence { ideal, due })
    }

    /// From when `session` may claim `next`; `None` if it never may.
    pub fn claimable_at(&self, next: Occurrence, session: Option<&str>) -> Option<Time> {
        match (self.pin.as_deref(), self.owner.as_deref()) {
            (Some(pin), _) => (Some(pin) == session).then_some(next.due),
            (None, Some(owner)) if Some(owner) != session => Some(Time(next.due.0 + FIRST_CALL)),
            _ => Some(next.due),
        }
    }

    pub fn is_abandoned(&self, next: Occurrence, now: Time) -> bool {
        self.pin.is_some() && now.0 - next.due.0 >= ABANDONED_AFTER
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
            let (older, last) =
                Schedule::local(&self.expression).count(first.ideal, Time(now.0 - MAX_DELAY));
            (fire.count, fire.last_ideal) = (1 + older, last.unwrap_or(first.ideal));
            while let Some(next) = self.after(fire.last_ideal).filter(|next| next.due <= now) {
                (fire.count, fire.last_ideal) = (fire.count + 1, next.ideal);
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
