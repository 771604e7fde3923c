//! The `cron` commands.

use super::console;
use super::parse::Call;
use crate::cron::create::{MAX_PROMPT_BYTES, Request, When};
use crate::cron::delivery::Claimant;
use crate::cron::expression::Expression;
use crate::cron::schedule::Schedule;
use crate::cron::store::{self, Tasks};
use crate::cron::{self, listing};
use crate::error::{Context, Error, Result, refuse};
use crate::json::{self, quote};
use crate::sys::streams::Stream;
use crate::time::Time;
use std::io::Read;
use std::time::{Duration, Instant};

const MAX_COUNT: usize = 100_000;
/// Enough of an oversize prompt is read to say how large it is.
const MAX_INPUT_BYTES: u64 = 1 << 20;

fn given_session(call: &Call) -> Result<Option<String>> {
    match call.text("--session") {
        Some(id) if !cron::is_session_id(id) => {
            refuse!(Usage, "--session must be at most 256 bytes")
        }
        id => Ok(id.map(String::from)),
    }
}

pub fn create(call: &Call) -> Result<u8> {
    let (when, prompt) = match (call.text("--in"), &call.operands[..]) {
        (Some(duration), [prompt]) => (When::In(duration), *prompt),
        (None, [expression, prompt]) => (
            When::Cron {
                expression,
                recurring: !call.has("--once"),
            },
            *prompt,
        ),
        _ => refuse!(
            Usage,
            "give EXPR and PROMPT, or --in DURATION and PROMPT; see routines cron create --help"
        ),
    };
    let prompt = if prompt == "-" {
        read_prompt()?
    } else {
        prompt.into()
    };
    let request = Request {
        when,
        prompt: &prompt,
        keep: call.has("--keep"),
        pin: given_session(call)?,
        maker: cron::ambient_session(),
    };
    console::print(&(cron::create::create(&call.project()?, request)? + "\n"))
}

fn read_prompt() -> Result<String> {
    let mut bytes = Vec::new();
    (&*Stream::Input.file())
        .take(MAX_INPUT_BYTES)
        .read_to_end(&mut bytes)
        .to("read the prompt")?;
    if bytes.len() as u64 == MAX_INPUT_BYTES {
        refuse!(
            Usage,
            "The prompt exceeds {MAX_PROMPT_BYTES} bytes: it has {MAX_INPUT_BYTES} or more. Put the detail in a file and name that."
        );
    }
    let prompt = json::decode(&bytes)
        .map_err(|mistake| Error::usage(json::describe("standard input", &bytes, vec![mistake])))?;
    Ok(prompt.trim_start_matches('\u{feff}').into())
}

pub fn list(call: &Call) -> Result<u8> {
    let now = Time::now()?;
    let tasks = Tasks::read(&call.project()?, now)?;
    if !call.has("--json") {
        return console::print(&(listing::text(&tasks, now) + "\n"));
    }
    if cron::is_disabled() {
        console::warn(listing::FIRING_IS_OFF);
    }
    console::print(&listing::json(&tasks, now).pretty())
}

pub fn delete(call: &Call) -> Result<u8> {
    console::print(&(store::delete(&call.project()?, call.operands[0])? + "\n"))
}

fn hand_over(envelopes: &str) -> Result<()> {
    console::write(Stream::Output, &format!("{envelopes}\n"))
        .to("print the prompts, which stay due")
}

pub fn poll(call: &Call) -> Result<u8> {
    let session = given_session(call)?.or_else(cron::ambient_session);
    let project = call.project()?;
    Claimant::unlimited(session.as_deref())
        .claim(
            &project,
            &Tasks::read(&project, Time::now()?)?,
            &mut hand_over,
        )
        .map(|_| 0)
}

pub fn wait(call: &Call) -> Result<u8> {
    let (session, timeout, began) = (
        given_session(call)?.or_else(cron::ambient_session),
        call.seconds("--timeout")?,
        Instant::now(),
    );
    if cron::is_disabled() {
        console::warn(listing::FIRING_IS_OFF);
        return Ok(0);
    }
    let may_nap = |_| {
        timeout
            .unwrap_or(Duration::MAX)
            .checked_sub(began.elapsed())
    };
    let claimant = Claimant::unlimited(session.as_deref());
    cron::wait::wait(
        &call.project()?,
        &claimant,
        &Stream::Output.file(),
        &|| true,
        &may_nap,
        &mut hand_over,
    )
    .map(|_| 0)
}

pub fn next(call: &Call) -> Result<u8> {
    let (expression, count) = (
        Expression::parse(call.operands[0])?,
        call.number("--count", 1..=MAX_COUNT)?.unwrap_or(1),
    );
    let after = call
        .text("--after")
        .map_or_else(Time::now, |time| Time::given_as("--after", time))?;
    let schedule = Schedule::local(&expression);
    let Some(first) = schedule.next(after) else {
        refuse!(
            Usage,
            "Cron expression {} never fires: it has no fire within 5 years, or after; check its day and month.",
            quote(&expression.text)
        );
    };
    let fires = std::iter::successors(Some(first), |fire| schedule.next(*fire)).take(count);
    console::print(
        &fires
            .map(|fire| fire.local(false) + "\n")
            .collect::<String>(),
    )
}
