//! One scheduled prompt, and the rules for when it fires. They are pure: the same task and time give every process the
//! same answer.

use super::expression::Expression;
use super::schedule::Schedule;
use crate::json::Json;
use crate::time::{DAY, HOUR, MINUTE, SECOND, Time, Zone};

const LIFETIME: i64 = 7 * DAY;
/// The most that jitter delays a recurring fire.
const MAX_DELAY: i64 = 15 * MINUTE;
/// The most that jitter brings forward a single fire at a full or half hour.
const MAX_ADVANCE: i64 = 90 * SECOND;
/// How long a pinned task may stay due before its session is taken for dead.
const ABANDONED_AFTER: i64 = 30 * DAY;
/// A clock that is set back by no more than this is simply waited for.
const MAX_CLOCK_STEP: i64 = HOUR;

#[derive(Debug, Clone)]
pub struct Task {
    /// Eight hex digits, which decide the jitter.
    pub id: String,
    /// Its name, if it is one of the registry's prompts.
    pub name: Option<String>,
    pub expression: Expression,
    /// The zone whose clocks the expression reads.
    pub zone: Zone,
    /// False for a file that names no zone, which is read in that of whoever asks.
    pub has_own_zone: bool,
    pub prompt: String,
    pub recurring: bool,
    pub created: Time,
    /// The exact time of a task made with `--in`, which `expression` only approximates.
    pub exact: Option<Time>,
    pub keep: bool,
    /// The only session that may receive it.
    pub pin: Option<String>,
    /// The session that made it.
    pub maker: Option<String>,
    /// The folder that it was made in.
    pub worktree: Option<String>,
    pub history: History,
    /// Keys that we do not know, which are kept.
    pub unknown: Json,
}

/// What has happened to a task since it was made.
#[derive(Debug, Clone, Default)]
pub struct History {
    /// The ideal time of the last fire delivered.
    pub last_fired: Option<Time>,
    /// When that fire was delivered.
    pub delivered: Option<Time>,
    /// The session that made the task or last received it, which has first call.
    pub owner: Option<String>,
    /// When another session first found the present fire due.
    pub found_due: Option<Time>,
    /// When the clock was found to have been set back. Fires count from here until it has caught up.
    pub set_back: Option<Time>,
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
    /// What people and agents know it by.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }

    pub fn human_schedule(&self) -> String {
        match self.exact {
            Some(time) => format!("once at {}", self.zone.format(time)),
            None => self.expression.describe(),
        }
    }

    /// From when its next fire is its last. `None` if it never expires.
    pub fn expiry(&self) -> Option<Time> {
        (self.recurring && !self.keep && !self.is_rare()).then(|| self.created.plus(LIFETIME))
    }

    /// Whether it fires less than twice a week, taken over a year.
    fn is_rare(&self) -> bool {
        const WEEKS: i64 = 52;
        // The extra hours make up for a change of the clocks.
        let end = self.created.plus(WEEKS * 7 * DAY + 2 * HOUR);
        let (fires, _) = self.schedule().count(self.created, end);
        fires < 2 * WEEKS
    }

    /// Whether a delivery at `now` is its last, for age.
    pub fn is_stale(&self, now: Time) -> bool {
        self.expiry().is_some_and(|expiry| expiry <= now)
    }

    /// The time up to which nothing is left to deliver.
    fn cursor(&self) -> Time {
        self.history
            .last_fired
            .map_or(self.created, |last| last.max(self.created))
    }

    /// Notes a clock that has been set back, as waiting for it would silence the task. `true` if that is news.
    ///
    /// The other times stay, since it may be the present clock that is wrong.
    pub fn note_clock(&mut self, now: Time) -> bool {
        let is_noted = self.history.set_back.is_some_and(|time| time <= now);
        if is_noted || self.cursor().since(now) <= MAX_CLOCK_STEP {
            return false;
        }
        // Only the coming fire was delivered early, so it is the one to leave out.
        if self.history.last_fired == self.schedule().next(now) {
            return false;
        }
        self.history.set_back = Some(now);
        true
    }

    /// `None` if its expression never fires.
    pub fn next(&self, now: Time) -> Option<Occurrence> {
        let start = match self.history.set_back {
            Some(set_back) if now < self.cursor() => set_back,
            _ => self.cursor(),
        };
        let Some(exact) = self.exact else {
            return self.after(start);
        };
        let due = exact.plus(start.since(self.cursor()));
        Some(Occurrence { ideal: due, due })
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
    pub fn successor(&self, session: Option<&str>, now: Time) -> Option<Task> {
        let history = History {
            last_fired: Some(self.last_ideal),
            delivered: Some(now),
            owner: session.map(String::from),
            found_due: None,
            set_back: None,
        };
        (self.task.recurring && !self.is_stale).then(|| Task {
            // Only a wrong clock puts the making after a fire.
            created: self.task.created.min(self.last_ideal),
            history,
            ..self.task.clone()
        })
    }
}
