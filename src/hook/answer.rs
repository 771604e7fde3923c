//! What a hook says at each event. Nothing counts as told or delivered unless the answer was written and the agent
//! will use it.

use super::news::News;
use super::session::{PATIENCE, Session, Told};
use crate::agents::payload::Payload;
use crate::agents::{Agent, Event};
use crate::cron;
use crate::cron::delivery::{self, Recipient};
use crate::cron::store::{self, Tasks};
use crate::cron::wait::{Look, Watch};
use crate::error::{Context, Result};
use crate::repo::Project;
use crate::results::lock;
use crate::sys::streams::{Stream, wait_hangup};
use crate::text::escape_for_agent;
use crate::text::head;
use crate::time::Time;
use std::collections::HashSet;
use std::env;
use std::io::Write;
use std::time::Duration;

/// How long a session's start waits for due routines.
const START_PATIENCE: Duration = Duration::from_secs(2);
/// A new waiter leaves what is already due to the hook that runs beside it. Claude Code also ignores quick wakes.
const WAITER_DELAY: Duration = Duration::from_secs(2);
const PROMPTS_LABEL: &str =
    "These prompts were scheduled with routines and are now due. Act on each.\n";
/// Left free for what an agent puts around our text.
const WRAPPING_BYTES: usize = 200;

pub struct Call<'a> {
    pub agent: &'a Agent,
    pub event: Event,
    pub project: &'a Project,
    /// The worktree that the agent started in, once it has moved to another.
    pub left: Option<&'a Project>,
    pub payload: &'a Payload,
}

impl Call<'_> {
    /// `true` means that the agent must be woken.
    pub fn answer(&self) -> Result<bool> {
        match self.event {
            Event::Start if (self.agent.discards_start)(self.payload) => {
                let mut news = News::gather(self.project);
                if news.is_incomplete() {
                    news.run_due(Duration::ZERO);
                }
            }
            Event::Start | Event::Prompt => self.inform()?,
            Event::Stop => self.continue_turn()?,
            Event::Idle => return self.wake(),
        }
        Ok(false)
    }

    fn tasks(&self) -> Result<Tasks> {
        Tasks::read(self.project, Time::now()?)
    }

    fn session(&self) -> Session<'_> {
        Session::new(self.project, self.agent.name, self.payload.session())
    }

    fn claimant(&self, used: usize) -> Recipient<'_> {
        let most_room = self.agent.max_bytes - WRAPPING_BYTES - PROMPTS_LABEL.len();
        Recipient {
            session: self.payload.session(),
            room: most_room - used,
            most_room,
            patience: PATIENCE,
        }
    }

    /// Gives the news that this session has not had, and due prompts.
    fn inform(&self) -> Result<()> {
        let (mut news, is_start) = (News::gather(self.project), self.event == Event::Start);
        // A run that this session's start could not begin, or that was killed, would otherwise pass for all clear.
        let starts_run = news.is_incomplete()
            && (is_start
                || (lock::running(self.project).is_none() && self.session().take_awaiting()));
        if starts_run {
            news.run_due(START_PATIENCE);
        }
        let is_incomplete = starts_run && news.is_incomplete();
        if is_incomplete && is_start {
            self.session().note_awaiting();
        }
        let tasks = self.tasks();
        news.add_task_problems(tasks.as_ref());
        let (brief, told) = self.untold(&news, is_incomplete);
        let mut was_said = false;
        let separator = if brief.is_empty() { "" } else { "\n\n" };
        let claimed = tasks.map_or(Ok(()), |seen| {
            let recipient = self.claimant(brief.len());
            let Some(batch) = delivery::claim(self.project, &recipient, &seen, Time::now()?)?
            else {
                return Ok(());
            };
            let text = format!("{brief}{separator}{PROMPTS_LABEL}{}", batch.text());
            print(&(self.agent.context)(self.event, &text))?;
            was_said = true;
            batch.commit()
        });
        // Trouble with the tasks must not cost the findings.
        let text = match &claimed {
            Err(error) if is_start => escape_for_agent(&format!(
                "{brief}{separator}routines: due prompts cannot be delivered: {}",
                head(error.message(), 400)
            )),
            _ => brief,
        };
        if !was_said && !text.is_empty() && print(&(self.agent.context)(self.event, &text)).is_err()
        {
            told.map_or(Ok(()), |told| told.write(&told.earlier))?;
        }
        claimed
    }

    /// The brief for this session, which may be empty, and the record in which it is already noted as told.
    fn untold(&self, news: &News, is_incomplete: bool) -> (String, Option<Told>) {
        let (is_start, fingerprints) = (self.event == Event::Start, news.fingerprints());
        // A resumed or compacted session may have lost what it was told. A new one may have had it from its first
        // prompt's hook, which Copilot runs at the same time as this one.
        let is_new_session = self.payload.session().is_some()
            && matches!(self.payload.source(), Some("startup" | "new"));
        let repeats = is_start && !is_new_session;
        let brief = |is_new: &dyn Fn(&str) -> bool| {
            let has_news =
                is_incomplete || fingerprints.iter().any(|fingerprint| is_new(fingerprint));
            if has_news {
                news.brief(is_new)
            } else {
                String::new()
            }
        };
        if (fingerprints.is_empty() || !repeats) && self.session().was_told(&fingerprints) {
            return (brief(&|_| false), None);
        }
        match self
            .session()
            .lock_told()
            .and_then(|told| told.write(&fingerprints.join("\n")).map(|()| told))
        {
            Ok(told) => {
                let earlier: HashSet<_> = told.earlier.lines().collect();
                (
                    brief(&|fingerprint| repeats || !earlier.contains(fingerprint)),
                    Some(told),
                )
            }
            Err(_) if is_start => (brief(&|_| true), None),
            // With no record, every prompt would repeat it.
            Err(_) => (String::new(), None),
        }
    }

    fn continue_turn(&self) -> Result<()> {
        let seen = self.tasks()?;
        if store::records(self.project).change_times()?.is_empty() {
            return Ok(());
        }
        if !self.payload.is_continued() {
            self.session().reset_continuations();
        } else if self.session().count_continuation()? >= self.agent.max_continuations {
            return Ok(());
        }
        let Some(batch) = delivery::claim(self.project, &self.claimant(0), &seen, Time::now()?)?
        else {
            return Ok(());
        };
        let text = format!("{PROMPTS_LABEL}{}", batch.text());
        print(&(self.agent.continuation)(&text))?;
        batch.commit()
    }

    fn wake(&self) -> Result<bool> {
        if !(self.agent.can_be_woken)() || cron::is_disabled() {
            return Ok(false);
        }
        let tasks = self.tasks()?;
        let output = Stream::Error.file();
        // Nobody waits for a waiter, so it can wait for the lock.
        let claimant = Recipient {
            patience: store::PATIENCE,
            ..self.claimant(0)
        };
        if tasks.live.is_empty() {
            return Ok(false);
        }
        // A waiter outlives `/clear`, so it belongs to the agent's process, whose next session replaces it.
        let process = env::var("CLAUDE_PID").ok();
        let session = Session::new(
            self.left.unwrap_or(self.project),
            self.agent.name,
            process.as_deref().or(self.payload.session()),
        );
        let is_current = session.become_waiter()?;
        if tasks.next_claim(claimant.session).is_none() || wait_hangup(&output, WAITER_DELAY) {
            return Ok(false);
        }
        let mut watch = Watch::new(self.project, claimant);
        while is_current() {
            match watch.look()? {
                Look::Due(batch) => {
                    let text = format!("{PROMPTS_LABEL}{}\n", batch.text());
                    (&*output).write_all(text.as_bytes()).to("wake the agent")?;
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
}

fn print(answer: &crate::json::Json) -> Result<()> {
    Stream::Output
        .write_all((answer.line() + "\n").as_bytes())
        .to("answer the agent")
}
