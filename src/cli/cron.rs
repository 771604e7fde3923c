//! The `cron` commands. A prompt counts as delivered only once it has been printed.

use super::command::{CreateArgs, Format, NextArgs, Prompt};
use super::console;
use super::exit::Ending;
use crate::agents::{ambient_session, is_ambient_attended};
use crate::cron::create::{MAX_PROMPT_BYTES, NewTask};
use crate::cron::delivery::{self, Batch, Recipient};
use crate::cron::registered::RegistryPrompt;
use crate::cron::rights::Asker;
use crate::cron::schedule::Schedule;
use crate::cron::store::{self, Tasks};
use crate::cron::wait::{Look, NAP, Watch};
use crate::cron::{self, listing, table};
use crate::error::{Context, Error, Result, refuse};
use crate::json::{self, quote};
use crate::registry::Registry;
use crate::repo::Project;
use crate::sys::streams::{Stream, wait_hangup};
use crate::time::{Time, Zone};
use std::io::Read;
use std::time::{Duration, Instant};

/// Enough of an oversize prompt is read to say how large it is.
const MAX_INPUT_BYTES: u64 = 1 << 20;

pub fn create(project: &Project, args: CreateArgs) -> Result<Ending> {
    let prompt = match args.prompt {
        Prompt::Given(text) => text.into(),
        Prompt::FromStandardInput => read_prompt()?,
    };
    let new = NewTask {
        when: args.when,
        prompt: &prompt,
        keep: args.keep,
        pin: args.pin,
        maker: ambient_session(),
    };
    let receipt = cron::create::create(project, new, Time::now()?)?;
    console::answer(&(receipt + "\n"))
}

pub fn list(project: &Project, format: Format) -> Result<Ending> {
    let now = Time::now()?;
    let tasks = Tasks::read_to_show(project, &registry_prompts(project), now)?;
    match format {
        Format::Text if console::is_terminal() => console::answer(&table::text(&tasks, now)),
        Format::Text => console::answer(&(listing::text(&tasks, now) + "\n")),
        Format::Json => {
            if cron::is_disabled() {
                console::warn(listing::FIRING_IS_OFF);
            }
            console::answer(&listing::json(&tasks, now).pretty())
        }
    }
}

pub fn delete(project: &Project, id: &str) -> Result<Ending> {
    let receipt = store::delete(project, id)?;
    console::answer(&(receipt + "\n"))
}

pub fn poll(project: &Project, session: Option<String>) -> Result<Ending> {
    let session = session.or_else(ambient_session);
    let recipient = recipient(session.as_deref());
    let now = Time::now()?;
    store::records(project).require_writable()?;
    let prompts = registry_prompts(project);
    let tasks = Tasks::read(project, &prompts, now)?;
    let claim = delivery::claim(project, &recipient, &prompts, &tasks, now)?;
    if let Some(hold) = claim.hold {
        console::warn(&hold.for_anyone());
    }
    if let Some(batch) = claim.batch {
        deliver(batch)?;
    }
    Ok(Ending::Done)
}

pub fn wait(
    project: &Project,
    session: Option<String>,
    timeout: Option<Duration>,
) -> Result<Ending> {
    if cron::is_disabled() {
        console::warn(listing::FIRING_IS_OFF);
        return Ok(Ending::Done);
    }
    let session = session.or_else(ambient_session);
    store::records(project).require_writable()?;
    // The watch reads them itself, but says nothing of a broken registry.
    registry_prompts(project);
    let mut watch = Watch::new(project, recipient(session.as_deref()), Registry::prompts_of);
    let mut is_hold_told = false;
    let timeout = timeout.unwrap_or(Duration::MAX);
    let began = Instant::now();
    loop {
        let nap = match watch.look()? {
            Look::Due(batch) => {
                deliver(*batch)?;
                return Ok(Ending::Done);
            }
            Look::Held(hold) => {
                if !is_hold_told {
                    console::warn(&hold.for_anyone());
                }
                is_hold_told = true;
                NAP
            }
            Look::NotYet(nap) => nap,
            Look::NoTask => NAP,
        };
        let time_left = timeout.saturating_sub(began.elapsed());
        if time_left.is_zero() || wait_hangup(&Stream::Output.file(), nap.min(time_left)) {
            return Ok(Ending::Done);
        }
    }
}

pub fn next(args: &NextArgs) -> Result<Ending> {
    let mut after = match args.after {
        Some(time) => time,
        None => Time::now()?,
    };
    let zone = Zone::local();
    let schedule = Schedule::new(&args.expression, &zone);
    let mut fires = String::new();
    for _ in 0..args.count {
        let Some(fire) = schedule.next(after) else {
            break;
        };
        fires += &(zone.format(fire) + "\n");
        after = fire;
    }
    if fires.is_empty() {
        refuse!(
            Usage,
            "Cron expression {} never fires: it has no fire within 5 years, or after; check its day and month.",
            quote(&args.expression.text)
        );
    }
    console::answer(&fires)
}

fn recipient(session: Option<&str>) -> Recipient<'_> {
    Recipient::unlimited(Asker {
        session,
        is_attended: is_ambient_attended(),
    })
}

/// A broken registry is worth a warning, but must not stop the tasks.
fn registry_prompts(project: &Project) -> Vec<RegistryPrompt> {
    Registry::prompts_of(project).unwrap_or_else(|error| {
        console::warn(error.message());
        Vec::new()
    })
}

fn read_prompt() -> Result<String> {
    let mut bytes = Vec::new();
    Stream::Input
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

/// Unlike other output, a reader that has left is an error here.
fn deliver(batch: Batch) -> Result<()> {
    console::write(Stream::Output, &format!("{}\n", batch.text()))
        .to("print the prompts, which stay due")?;
    batch.commit()
}
