//! Making a task: the limits, and the answer that its maker gets. The task is on the disk before it is described.

use super::expression::Expression;
use super::schedule::Schedule;
use super::store::{self, PATIENCE, Tasks};
use super::task::{History, Task};
use crate::error::{Result, refuse};
use crate::json::{Json, quote};
use crate::repo::Project;
use crate::text;
use crate::time::{DAY, HOUR, MINUTE, Time, Zone, parse_duration};

pub const MAX_PROMPT_BYTES: usize = 8192;
const MAX_TASKS: usize = 50;
const MAX_ONE_SHOT_WAIT: i64 = 350 * DAY;
const MAX_FIRST_WAIT: i64 = 1830 * DAY;

#[derive(Clone, Copy)]
pub enum When<'a> {
    Cron {
        expression: &'a str,
        recurring: bool,
    },
    /// Once, after a duration such as `20m`.
    In(&'a str),
}

/// A task as its maker asks for it.
pub struct NewTask<'a> {
    pub when: When<'a>,
    pub prompt: &'a str,
    pub keep: bool,
    /// The only session that may receive it.
    pub pin: Option<String>,
    /// The session that asks.
    pub maker: Option<String>,
}

pub fn create(project: &Project, new: NewTask, now: Time) -> Result<String> {
    if super::is_disabled() {
        refuse!(
            Usage,
            "Scheduling is disabled by ROUTINES_DISABLE_CRON=1: no prompt is created or fired; list and delete still work."
        );
    }
    let mut task = checked_task(project, new, now)?;
    let locked = store::records(project).lock_or_defer(PATIENCE)?;
    let records = locked.read()?;
    while store::has_id(&records, &task.id) {
        task.id = text::random_id();
    }
    let tasks = Tasks::from_records(records, &[], now);
    let with_same_pin = tasks.live.iter().filter(|other| other.task.pin == task.pin);
    if with_same_pin.count() >= MAX_TASKS {
        refuse!(
            Usage,
            "Cron job cap reached (max {MAX_TASKS}); delete one first."
        );
    }
    store::save(&locked, &[&task])?;
    Ok(confirmation(&task, now))
}

fn confirmation(task: &Task, now: Time) -> String {
    let next = task.next(now).map_or(now, |next| next.due);
    let mut answer = format!(
        "id: {}\ncron: {}\nhumanSchedule: {}\nrecurring: {}\nnextFireAt: {}",
        task.id,
        task.expression.text,
        task.human_schedule(),
        task.recurring,
        task.zone.format_with_milliseconds(next)
    );
    if task.recurring {
        answer += "\nexpiresAt: ";
        match task.expiry() {
            Some(expiry) => answer += &task.zone.format_with_milliseconds(expiry),
            None => answer += "never",
        }
    }
    if task.is_stale(next) {
        answer += "\nnote: recurring tasks expire after 7 days, so this one will fire only once; create it with --keep (keep: true) to let it repeat";
    }
    answer
}

fn checked_task(project: &Project, new: NewTask, now: Time) -> Result<Task> {
    let zone = Zone::local();
    let recurring = matches!(
        new.when,
        When::Cron {
            recurring: true,
            ..
        }
    );
    let mut exact = None;
    let expression = match new.when {
        When::Cron { expression, .. } => checked_expression(expression, recurring, &zone, now)?,
        When::In(duration) => {
            let time = now.plus(checked_duration(duration)?);
            exact = Some(time);
            expression_for(zone.wall_clock(time))?
        }
    };
    check_prompt(new.prompt)?;
    if new.keep && !recurring {
        refuse!(
            Usage,
            "keep is for recurring tasks; one that fires once never expires."
        );
    }
    Ok(Task {
        id: text::random_id(),
        name: None,
        expression,
        zone,
        has_own_zone: true,
        prompt: new.prompt.into(),
        recurring,
        created: now,
        exact,
        keep: new.keep,
        pin: new.pin,
        maker: new.maker.clone(),
        worktree: Some(project.root().to_string_lossy().into()),
        history: History {
            owner: new.maker,
            ..History::default()
        },
        unknown: Json::default(),
    })
}

fn check_prompt(prompt: &str) -> Result<()> {
    let size = prompt.len();
    if size == 0 {
        refuse!(Usage, "The prompt is empty; say what the agent should do.");
    }
    if size > MAX_PROMPT_BYTES {
        refuse!(
            Usage,
            "The prompt exceeds {MAX_PROMPT_BYTES} bytes: it has {size}. Put the detail in a file and name that."
        );
    }
    Ok(())
}

/// The expression for the minute that `wall_clock` shows.
fn expression_for(wall_clock: Time) -> Result<Expression> {
    let date = wall_clock.date();
    let hour = wall_clock.0.rem_euclid(DAY) / HOUR;
    let minute = wall_clock.0.rem_euclid(HOUR) / MINUTE;
    Expression::parse(&format!("{minute} {hour} {} {} *", date.day, date.month))
}

fn checked_expression(typed: &str, recurring: bool, zone: &Zone, now: Time) -> Result<Expression> {
    let expression = Expression::parse(typed)?;
    let quoted = quote(&expression.text);
    let first = Schedule::new(&expression, zone).next(now);
    let Some(first) = first.filter(|first| first.since(now) <= MAX_FIRST_WAIT) else {
        refuse!(
            Usage,
            "Cron expression {quoted} has no fire within 5 years; check its day and month."
        );
    };
    if !recurring && first.since(now) > MAX_ONE_SHOT_WAIT {
        refuse!(
            Usage,
            "One-shot cron {quoted} would not fire until {}, more than 350 days away. If its date has just passed, choose a later one.",
            zone.format_with_milliseconds(first)
        );
    }
    Ok(expression)
}

fn checked_duration(typed: &str) -> Result<i64> {
    match parse_duration(typed) {
        Some(length @ 1..=MAX_ONE_SHOT_WAIT) => Ok(length),
        _ => refuse!(
            Usage,
            "Invalid duration {}: give one such as 90s, 20m, 2h or 3d, from 1 second to 350 days.",
            quote(typed)
        ),
    }
}
