//! Making a task: the limits, and the answer that its maker gets.

use super::expression::Expression;
use super::schedule::Schedule;
use super::store::{Locked, PATIENCE};
use super::task::Task;
use crate::error::{Error, Result, refuse};
use crate::json::{Json, quote};
use crate::repo::Project;
use crate::text;
use crate::time::{DAY, Date, HOUR, MINUTE, SECOND, Time, digits};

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

pub struct Request<'a> {
    pub when: When<'a>,
    pub prompt: &'a str,
    pub keep: bool,
    pub pin: Option<String>,
    pub maker: Option<String>,
}

/// Stores the task durably, and only then describes it.
pub fn create(project: &Project, request: Request) -> Result<String> {
    if super::is_disabled() {
        refuse!(
            Usage,
            "Scheduling is disabled by ROUTINES_DISABLE_CRON=1: no prompt is created or fired; list and delete still work."
        );
    }
    let now = Time::now()?;
    let mut task = new_task(request, now)?;
    let locked = Locked::take(project, PATIENCE)?;
    if locked
        .tasks(now)?
        .live
        .iter()
        .filter(|(other, _)| other.pin == task.pin)
        .count()
        >= MAX_TASKS
    {
        refuse!(
            Usage,
            "Cron job cap reached (max {MAX_TASKS}); delete one first."
        );
    }
    while locked.has(&task.id) {
        task.id = text::random_id();
    }
    locked.commit(vec![locked.stage(&task)?], &[])?;
    // The task folder may itself be new.
    locked.state.sync()?;
    let next = task.next(now).map_or(now, |next| next.due);
    let mut answer = format!(
        "id: {}\ncron: {}\nhumanSchedule: {}\nrecurring: {}\nnextFireAt: {}",
        task.id,
        task.expression.text,
        task.human_schedule(),
        task.recurring,
        next.local(true)
    );
    if task.is_stale(next) {
        answer += "\nnote: recurring tasks expire after 7 days, so this one will fire only once; create it with --keep (keep: true) to let it repeat";
    }
    Ok(answer)
}

fn new_task(request: Request, now: Time) -> Result<Task> {
    let (expression, recurring, exact) = match request.when {
        When::Cron {
            expression,
            recurring,
        } => (
            checked_expression(expression, recurring, now)?,
            recurring,
            None,
        ),
        When::In(duration) => {
            let exact = Time(now.0 + parse_duration(duration)?);
            let clock = exact.on_local_clock();
            let (date, minutes) = (
                Date::from_days(clock.day()),
                clock.0.rem_euclid(DAY) / MINUTE,
            );
            (
                Expression::parse(&format!(
                    "{} {} {} {} *",
                    minutes % 60,
                    minutes / 60,
                    date.day,
                    date.month
                ))?,
                false,
                Some(exact),
            )
        }
    };
    match request.prompt.len() {
        0 => refuse!(Usage, "The prompt is empty; say what the agent should do."),
        size if size > MAX_PROMPT_BYTES => refuse!(
            Usage,
            "The prompt exceeds {MAX_PROMPT_BYTES} bytes: it has {size}. Put the detail in a file and name that."
        ),
        _ if request.keep && !recurring => {
            refuse!(
                Usage,
                "keep is for recurring tasks; one that fires once never expires."
            )
        }
        _ => {}
    }
    let Request {
        prompt,
        keep,
        pin,
        maker: owner,
        ..
    } = request;
    let (id, prompt) = (text::random_id(), prompt.into());
    Ok(Task {
        id,
        expression,
        prompt,
        recurring,
        created: now,
        last_fired: None,
        exact,
        keep,
        pin,
        owner,
        unknown: Json::default(),
    })
}

fn checked_expression(typed: &str, recurring: bool, now: Time) -> Result<Expression> {
    let expression = Expression::parse(typed)?;
    let quoted = quote(&expression.text);
    match Schedule::local(&expression)
        .next(now)
        .filter(|first| first.0 - now.0 <= MAX_FIRST_WAIT)
    {
        None => {
            refuse!(
                Usage,
                "Cron expression {quoted} has no fire within 5 years; check its day and month."
            )
        }
        Some(first) if !recurring && first.0 - now.0 > MAX_ONE_SHOT_WAIT => refuse!(
            Usage,
            "One-shot cron {quoted} would not fire until {}, more than 350 days away. If its date has just passed, choose a later one.",
            first.local(true)
        ),
        Some(_) => Ok(expression),
    }
}

/// Milliseconds in `90s`, `20m`, `2h`, `3d` or a sum such as `1h30m`.
fn parse_duration(text: &str) -> Result<i64> {
    let units = [('s', SECOND), ('m', MINUTE), ('h', HOUR), ('d', DAY)];
    let part = |part: &str| {
        units.iter().find_map(|(letter, unit)| {
            Some(digits(part.strip_suffix(*letter)?)?.saturating_mul(*unit))
        })
    };
    let total = text
        .split_inclusive(char::is_alphabetic)
        .try_fold(0, |total: i64, text| {
            Some(total.saturating_add(part(text)?))
        });
    total.filter(|total| (1..=MAX_ONE_SHOT_WAIT).contains(total)).ok_or_else(|| {
        Error::usage(format!(
            "Invalid duration {}: give one such as 90s, 20m, 2h or 3d, from 1 second to 350 days.",
            quote(text)
        ))
    })
}
