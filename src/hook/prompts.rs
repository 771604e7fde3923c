//! Scheduled prompts in a hook's answer, and the waiter that wakes an idle agent for one.

use super::Call;
use super::checks::Checks;
use super::memory::{PATIENCE, Session};
use crate::cron;
use crate::cron::delivery::{self, Batch, Recipient};
use crate::cron::registered::RegistryPrompt;
use crate::cron::rights::{Asker, Right, right};
use crate::cron::store::{self, Tasks};
use crate::cron::wait::{Look, NAP, Watch};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::registry::Registry;
use crate::repo::holds::Hold;
use crate::sys::streams::{Stream, wait_hangup};
use crate::time::Time;
use std::env;
use std::io::Write;
use std::time::Duration;

/// A new waiter leaves what is already due to the hook that runs beside it. Claude Code also ignores quick wakes.
const WAITER_DELAY: Duration = Duration::from_secs(2);
const LABEL: &str = "These prompts were scheduled with routines and are now due.\n";
/// Left free for what an agent puts around our text.
const WRAPPING_BYTES: usize = 200;

/// The scheduled prompts, and the due ones that one answer carries.
pub struct Prompts<'a> {
    registered: &'a [RegistryPrompt],
    tasks: Tasks,
    batch: Option<Batch>,
    /// What kept a due prompt of the registry from being claimed.
    pub hold: Option<Hold>,
    /// Why some cannot be delivered.
    pub problems: Vec<String>,
}

impl<'a> Prompts<'a> {
    /// The registry's prompts come from `checks`, which has read it already.
    pub fn read(call: &Call, checks: Option<&'a Checks>, now: Time) -> Prompts<'a> {
        let registered = checks.map_or(&[][..], Checks::prompts);
        let mut problems = Vec::new();
        let tasks = Tasks::read(call.project, registered, now).unwrap_or_else(|error| {
            problems.push(undeliverable(&error));
            Tasks::default()
        });
        for (_, cause) in &tasks.damaged {
            problems.push(format!("a scheduled prompt cannot fire: {cause}"));
        }
        Prompts {
            registered,
            tasks,
            batch: None,
            hold: None,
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
        let recipient = recipient(call, used);
        match delivery::claim(call.project, &recipient, self.registered, &self.tasks, now) {
            Ok(claim) => {
                self.batch = claim.batch;
                self.hold = claim.hold;
            }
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
        asker: Asker {
            session: call.payload.session(),
            is_attended: (call.agent.is_attended)(call.payload),
        },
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
    let now = Time::now()?;
    let registered = Registry::prompts_of(call.project).unwrap_or_default();
    let tasks = Tasks::read(call.project, &registered, now)?;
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
    // The agent does not wait for this hook, so it can afford to wait long for the lock.
    let recipient = Recipient {
        patience: store::PATIENCE,
        ..recipient(call, 0)
    };
    let is_none_ours = tasks
        .live
        .iter()
        .all(|live| right(&live.task, live.next, recipient.asker, now) == Right::Never);
    if is_none_ours || wait_hangup(&output, WAITER_DELAY) {
        return Ok(false);
    }
    let mut watch = Watch::new(call.project, recipient, Registry::prompts_of);
    while session.is_waiter(&token) {
        let nap = match watch.look()? {
            Look::Due(batch) => {
                Stream::Error
                    .write_all(format!("{LABEL}{}\n", batch.text()).as_bytes())
                    .to("wake the agent")?;
                // The prompts are out, so the agent must wake even if that cannot be recorded.
                let _ = batch.commit();
                return Ok(true);
            }
            Look::NotYet(nap) => nap,
            Look::Held(_) => NAP,
            Look::NoTask => break,
        };
        let has_agent_gone = wait_hangup(&output, nap);
        if has_agent_gone {
            break;
        }
    }
    Ok(false)
}
