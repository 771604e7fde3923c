//! Scheduled prompts in a hook's answer, and the waiter that wakes an idle agent for one.

use super::Call;
use super::memory::{PATIENCE, Session};
use crate::cron;
use crate::cron::delivery::{self, Batch, Recipient};
use crate::cron::store::{self, Tasks};
use crate::cron::wait::{Look, Watch};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::sys::streams::{Stream, wait_hangup};
use crate::time::Time;
use std::env;
use std::io::Write;
use std::time::Duration;

/// A new waiter leaves what is already due to the hook that runs beside it. Claude Code also ignores quick wakes.
const WAITER_DELAY: Duration = Duration::from_secs(2);
const LABEL: &str = "These prompts were scheduled with routines and are now due. Act on each.\n";
/// Left free for what an agent puts around our text.
const WRAPPING_BYTES: usize = 200;

/// The scheduled prompts, and the due ones that one answer carries.
pub struct Prompts {
    tasks: Tasks,
    batch: Option<Batch>,
    /// Why some cannot be delivered.
    pub problems: Vec<String>,
}

impl Prompts {
    pub fn read(call: &Call, now: Time) -> Prompts {
        let mut problems = Vec::new();
        let tasks = Tasks::read(call.project, now).unwrap_or_else(|error| {
            problems.push(undeliverable(&error));
            Tasks::default()
        });
        for (_, cause) in &tasks.damaged {
            problems.push(format!("a scheduled prompt cannot fire: {cause}"));
        }
        Prompts {
            tasks,
            batch: None,
            problems,
        }
    }

    /// Claims those that are due and fit beside `used` bytes of other text. The error is a problem to tell.
    pub fn claim(
        &mut self,
        call: &Call,
        used: usize,
        now: Time,
    ) -> std::result::Result<(), String> {
        match delivery::claim(call.project, &recipient(call, used), &self.tasks, now) {
            Ok(batch) => self.batch = batch,
            // Another hook is delivering them.
            Err(error) if error.kind() == ErrorKind::Busy => {}
            Err(error) => return Err(undeliverable(&error)),
        }
        Ok(())
    }

    /// `news`, followed by the prompts. `None` if there is neither.
    pub fn after(&self, news: &str) -> Option<String> {
        match &self.batch {
            None => (!news.is_empty()).then(|| news.into()),
            Some(batch) if news.is_empty() => Some(format!("{LABEL}{}", batch.text())),
            Some(batch) => Some(format!("{news}\n\n{LABEL}{}", batch.text())),
        }
    }

    /// To be called once they have been printed.
    pub fn commit(self) -> Result<()> {
        self.batch.map_or(Ok(()), Batch::commit)
    }
}

fn undeliverable(error: &Error) -> String {
    format!("scheduled prompts cannot be delivered: {error}")
}

fn recipient<'a>(call: &'a Call, used: usize) -> Recipient<'a> {
    let most_room = call.agent.max_bytes - WRAPPING_BYTES - LABEL.len();
    Recipient {
        session: call.payload.session(),
        room: most_room - used,
        most_room,
        patience: PATIENCE,
    }
}

/// Sleeps until a prompt is due, and prints it. `true` means that the agent must be woken.
pub fn wake(call: &Call) -> Result<bool> {
    let Some(process_variable) = call.agent.woken_process else {
        return Ok(false);
    };
    // Headless, a waiter wakes nothing and only delays the exit.
    if !(call.agent.is_attended)(call.payload) || cron::is_disabled() {
        return Ok(false);
    }
    let tasks = Tasks::read(call.project, Time::now()?)?;
    if tasks.live.is_empty() {
        return Ok(false);
    }
    // A waiter outlives `/clear`, so it belongs to the agent's process, whose next session replaces it.
    let process = env::var(process_variable).ok();
    let session = Session::new(
        call.home,
        call.agent.name,
        process.as_deref().or(call.payload.session()),
    );
    let token = session.become_waiter()?;
    let output = Stream::Error.file();
    if tasks.next_claim(call.payload.session()).is_none() || wait_hangup(&output, WAITER_DELAY) {
        return Ok(false);
    }
    // The agent does not wait for this hook, so it can afford to wait long for the lock.
    let mut watch = Watch::new(
        call.project,
        Recipient {
            patience: store::PATIENCE,
            ..recipient(call, 0)
        },
    );
    while session.is_waiter(&token) {
        match watch.look()? {
            Look::Due(batch) => {
                Stream::Error
                    .write_all(format!("{LABEL}{}\n", batch.text()).as_bytes())
                    .to("wake the agent")?;
                // The prompts are out, so the agent must wake even if that cannot be recorded.
                let _ = batch.commit();
                return Ok(true);
            }
            Look::NotYet(nap) if !wait_hangup(&output, nap) => {}
            Look::NotYet(_) | Look::NoTask => break,
        }
    }
    Ok(false)
}
