//! Turns parsed arguments into a [`Command`]. Flags are looked up by name here and nowhere else.
//!
//! The parser has checked the count of operands and their choices, so indexing a required operand cannot fail.

use super::command::{
    Command, CreateArgs, Format, HookArgs, InitArgs, NextArgs, Place, Prompt, RunArgs, Shell,
    SnoozeArgs, StatusView,
};
use super::parse::Arguments;
use crate::agents::is_session_id;
use crate::agents::{AGENTS, Agent, Event, PLAIN};
use crate::checks::handoff::Thresholds;
use crate::cron::create::When;
use crate::cron::expression::Expression;
use crate::error::{Context, Result, refuse};
use crate::registry::MAX_JOBS;
use crate::repo::holds::Trust;
use crate::run::Selection;
use crate::setup::init;
use crate::time::{DAY, Time, parse_duration};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

const MAX_FIRES_SHOWN: usize = 100_000;

pub fn place(given: &Arguments) -> Result<Place> {
    Ok(Place {
        folder: given.path("-C").map(PathBuf::from),
        registry: absolute_path(given, "--registry")?,
        state: absolute_path(given, "--state")?,
    })
}

pub fn init<'a>(given: &Arguments<'a>) -> Result<Command<'a>> {
    if given.has("--registry") || given.has("--state") {
        refuse!(
            Usage,
            "hooks use the default registry and state folder, so init takes neither --registry nor --state"
        );
    }
    let names = given.texts("--agent");
    let mut agents = AGENTS.to_vec();
    agents.retain(|agent| names.contains(&agent.name));
    let request = init::Request {
        agents,
        bin: given.path("--bin"),
        mcp: given.has("--mcp"),
        ci: given.has("--ci"),
        gate: given.has("--gate"),
        dry_run: given.has("--dry-run"),
    };
    Ok(Command::Init(InitArgs {
        request,
        is_removal: given.has("--remove"),
    }))
}

pub fn list<'a>(given: &Arguments<'a>) -> Result<Command<'a>> {
    Ok(Command::List(format(given)))
}

pub fn due<'a>(given: &Arguments<'a>) -> Result<Command<'a>> {
    Ok(Command::Due(format(given)))
}

pub fn status<'a>(given: &Arguments<'a>) -> Result<Command<'a>> {
    let view = if given.has("--json") {
        StatusView::Json
    } else if given.has("--brief") {
        StatusView::Brief
    } else {
        StatusView::Table
    };
    Ok(Command::Status {
        name: given.operands.first().copied(),
        view,
    })
}

pub fn run<'a>(given: &Arguments<'a>) -> Result<Command<'a>> {
    let names = [given.operands.clone(), given.texts("--name")].concat();
    let selection = if !names.is_empty() {
        Selection::Named(names.into_iter().map(String::from).collect())
    } else if given.has("--due") {
        Selection::Due
    } else if given.has("--ci") {
        Selection::Ci
    } else if given.has("--failed") {
        Selection::Failed
    } else {
        Selection::All
    };
    let is_background = given.has("--background");
    Ok(Command::Run(RunArgs {
        selection,
        jobs: number(given, "--jobs", 1..=MAX_JOBS)?,
        budget: seconds(given, "--budget")?,
        is_strict: given.has("--strict") && !is_background,
        is_background,
        title: given.as_typed(),
    }))
}

pub fn log<'a>(given: &Arguments<'a>) -> Result<Command<'a>> {
    Ok(Command::Log {
        name: given.operands[0],
    })
}

pub fn snooze<'a>(given: &Arguments<'a>) -> Result<Command<'a>> {
    let typed = given.text("--for").unwrap_or("7d");
    let Some(length) = parse_duration(typed).filter(|length| (1..=366 * DAY).contains(length))
    else {
        refuse!(
            Usage,
            "--for must be a duration such as 2h or 7d, from 1 second to 366 days, not '{typed}'"
        );
    };
    let reason = given.text("--reason");
    if reason.is_some_and(|reason| reason.len() > 1000) {
        refuse!(Usage, "--reason must be at most 1,000 bytes");
    }
    let length = (!given.has("--remove")).then_some(length);
    Ok(Command::Snooze(SnoozeArgs {
        name: given.operands[0],
        length,
        reason,
    }))
}

pub fn check_handoff<'a>(given: &Arguments<'a>) -> Result<Command<'a>> {
    Ok(Command::CheckHandoff(Thresholds {
        max_age_days: number(given, "--max-age-days", 0.0..=1e6)?.unwrap_or(3.0),
        warn_fraction: number(given, "--warn-fraction", 0.0..=100.0)?.unwrap_or(0.9),
    }))
}

pub fn cron_create<'a>(given: &Arguments<'a>) -> Result<Command<'a>> {
    let recurring = !given.has("--once");
    let (when, prompt) = match (given.text("--in"), &given.operands[..]) {
        (Some(duration), &[prompt]) => (When::In(duration), prompt),
        (None, &[expression, prompt]) => (
            When::Cron {
                expression,
                recurring,
            },
            prompt,
        ),
        _ => refuse!(
            Usage,
            "give EXPR and PROMPT, or --in DURATION and PROMPT; see routines cron create --help"
        ),
    };
    let prompt = match prompt {
        "-" => Prompt::FromStandardInput,
        text => Prompt::Given(text),
    };
    Ok(Command::CronCreate(CreateArgs {
        when,
        prompt,
        keep: given.has("--keep"),
        pin: session(given)?,
    }))
}

pub fn cron_list<'a>(given: &Arguments<'a>) -> Result<Command<'a>> {
    Ok(Command::CronList(format(given)))
}

pub fn cron_delete<'a>(given: &Arguments<'a>) -> Result<Command<'a>> {
    Ok(Command::CronDelete {
        id: given.operands[0],
    })
}

pub fn cron_poll<'a>(given: &Arguments<'a>) -> Result<Command<'a>> {
    Ok(Command::CronPoll {
        session: session(given)?,
    })
}

pub fn cron_wait<'a>(given: &Arguments<'a>) -> Result<Command<'a>> {
    Ok(Command::CronWait {
        session: session(given)?,
        timeout: seconds(given, "--timeout")?,
    })
}

pub fn cron_next<'a>(given: &Arguments<'a>) -> Result<Command<'a>> {
    let expression = Expression::parse(given.operands[0])?;
    let count = number(given, "--count", 1..=MAX_FIRES_SHOWN)?.unwrap_or(1);
    let after = match given.text("--after") {
        Some(text) => Some(Time::given_as("--after", text)?),
        None => None,
    };
    Ok(Command::CronNext(NextArgs {
        expression,
        after,
        count,
    }))
}

pub fn trust<'a>(given: &Arguments<'a>) -> Result<Command<'a>> {
    Ok(Command::Trust(if given.has("--remove") {
        Trust::Remove
    } else if given.has("--always") {
        Trust::Always
    } else {
        Trust::Head
    }))
}

pub fn hook<'a>(given: &Arguments<'a>) -> Result<Command<'a>> {
    let is_plain = given.operands[0] == PLAIN.name;
    if given.has("--session") && !is_plain {
        refuse!(Usage, "--session is only for `hook plain`");
    }
    let Some(agent) = Agent::named(given.operands[0]).or(is_plain.then_some(PLAIN)) else {
        refuse!(Usage, "unknown agent '{}'", given.operands[0]);
    };
    let Some(event) = Event::named(given.operands[1]) else {
        refuse!(Usage, "unknown event '{}'", given.operands[1]);
    };
    Ok(Command::Hook(HookArgs {
        agent,
        event,
        is_user_level: given.has("--user"),
        session: session(given)?,
        wait: seconds(given, "--wait")?,
    }))
}

pub fn completions<'a>(given: &Arguments<'a>) -> Result<Command<'a>> {
    let shell = match given.operands[0] {
        "bash" => Shell::Bash,
        "zsh" => Shell::Zsh,
        _ => Shell::Fish,
    };
    Ok(Command::Completions(shell))
}

fn format(given: &Arguments) -> Format {
    if given.has("--json") {
        Format::Json
    } else {
        Format::Text
    }
}

fn session(given: &Arguments) -> Result<Option<String>> {
    let id = given.text("--session");
    if id.is_some_and(|id| !is_session_id(id)) {
        refuse!(Usage, "--session must be at most 256 bytes");
    }
    Ok(id.map(String::from))
}

/// As with git, a relative path is taken from the folder of `-C`.
fn absolute_path(given: &Arguments, flag: &str) -> Result<Option<PathBuf>> {
    let Some(path) = given.path(flag) else {
        return Ok(None);
    };
    let from = given.path("-C").unwrap_or(Path::new(""));
    Ok(Some(std::path::absolute(from.join(path)).on("use", path)?))
}

fn number<T>(given: &Arguments, flag: &str, range: RangeInclusive<T>) -> Result<Option<T>>
where
    T: FromStr + PartialOrd + Display,
{
    let Some(text) = given.text(flag) else {
        return Ok(None);
    };
    match text.parse() {
        Ok(number) if range.contains(&number) => Ok(Some(number)),
        _ => refuse!(
            Usage,
            "{flag} must be a number from {} to {}, not '{text}'",
            range.start(),
            range.end()
        ),
    }
}

fn seconds(given: &Arguments, flag: &str) -> Result<Option<Duration>> {
    let seconds = number(given, flag, 0.0..=1e9_f64)?;
    // `-0` is within the range.
    Ok(seconds.map(|seconds| Duration::from_secs_f64(seconds.abs())))
}
