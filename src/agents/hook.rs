//! The four hook events. Nothing counts as told or delivered unless the answer was written and the agent will use it.

use super::news::News;
use super::payload::Payload;
use super::session::{PATIENCE, Session, Told};
use super::{Agent, Event, trust};
use crate::cron::delivery::Claimant;
use crate::cron::store::{self, Tasks};
use crate::cron::{self, wait};
use crate::error::{Context, Result};
use crate::project::Project;
use crate::routine::variables::ROUTINE_NAME;
use crate::sys::streams::{Stream, wait_hangup};
use crate::time::Time;
use std::collections::BTreeSet;
use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How long a session's start waits for due routines.
const START_PATIENCE: Duration = Duration::from_secs(2);
/// A new waiter leaves what is already due to the hook that runs beside it. Claude Code also ignores quick wakes.
const WAITER_DELAY: Duration = Duration::from_secs(2);
const PROMPTS_LABEL: &str = "These prompts were scheduled with routines and are now due. Act on each.\n";
/// Left free for what an agent puts around our text.
const WRAPPING_BYTES: usize = 200;

/// One call of a hook.
pub struct Hook<'a> {
    pub agent: &'a Agent,
    pub event: Event,
    /// Whether it comes from the user's own settings, and so may come in anybody's clone.
    pub is_user_level: bool,
    /// The folder given with `-C`.
    pub folder: Option<PathBuf>,
    /// Applies `--registry` and `--state`.
    pub adjust: &'a dyn Fn(Project) -> Result<Project>,
}

impl Hook<'_> {
    /// Answers the agent. `true` means that it must be woken.
    pub fn answer(&self) -> Result<bool> {
        let payload = Payload::read()?;
        if crate::is_switched_on("ROUTINES_DISABLE")
            || env::var_os(ROUTINE_NAME).is_some()
            || (self.agent.is_impostor)(&payload)
        {
            return Ok(false);
        }
        let Some(project) = self.project(&payload)? else { return Ok(false) };
        let project = (self.adjust)(project)?;
        let call = Call { agent: self.agent, event: self.event, project: &project, payload: &payload };
        match self.event {
            Event::Start if (self.agent.discards_start)(&payload) => drop(News::gather(&project, Some(Duration::ZERO))),
            Event::Start => call.inform(&News::gather(&project, Some(START_PATIENCE)))?,
            Event::Prompt => call.inform(&News::gather(&project, None))?,
            Event::Stop => call.continue_turn()?,
            Event::Idle => return call.wake(),
        }
        Ok(false)
    }

    /// The agent's present folder counts only within the project that it was started in, or one of its worktrees.
    fn project(&self, payload: &Payload) -> Result<Option<Project>> {
        if self.is_user_level {
            let project = Project::find(self.folder.as_deref().or(payload.folder()).unwrap_or(Path::new(".")))?;
            return Ok(trust::is_trusted(project.root())?.then_some(project));
        }
        let named = || {
            self.agent.project_variable.and_then(env::var_os).map(PathBuf::from).filter(|folder| folder.is_absolute())
        };
        let home = Project::find(self.folder.clone().or_else(named).unwrap_or(".".into()))?;
        let visited = payload.folder().filter(|folder| *folder != home.root());
        Ok(Some(visited.and_then(|folder| home.in_worktree_of(folder)).unwrap_or(home)))
    }
}

struct Call<'a> {
    agent: &'a Agent,
    event: Event,
    project: &'a Project,
    payload: &'a Payload,
}

impl Call<'_> {
    fn session(&self) -> Session<'_> {
        Session::new(self.project, self.agent.name, self.payload.session())
    }

    fn claimant(&self, used: usize) -> Claimant<'_> {
        let most_room = self.agent.max_bytes - WRAPPING_BYTES - PROMPTS_LABEL.len();
        Claimant { session: self.payload.session(), room: most_room - used, most_room, patience: PATIENCE }
    }

    /// Gives the news that this session has not had, and due prompts.
    fn inform(&self, news: &News) -> Result<()> {
        let (brief, told) = self.untold(news);
        let mut was_said = false;
        let mut say = |text: &str| print(&(self.agent.context)(self.event, text)).inspect(|()| was_said = true);
        let separator = if brief.is_empty() { "" } else { "\n\n" };
        let claimed = self
            .claimant(brief.len())
            .claim(self.project, &mut |prompts| say(&format!("{brief}{separator}{PROMPTS_LABEL}{prompts}")));
        // Trouble with the tasks must not cost the findings.
        let text = match &claimed {
            Err(error) if self.event == Event::Start && brief.is_empty() => cron::envelope::as_text(&format!(
                "routines: scheduled prompts cannot be delivered: {}",
                crate::text::head(&error.0, 400)
            )),
            _ => brief,
        };
        if !was_said && !text.is_empty() && print(&(self.agent.context)(self.event, &text)).is_err() {
            told.map_or(Ok(()), |told| told.write(&told.earlier))?;
        }
        claimed.map(drop)
    }

    /// The brief for this session, which may be empty, and the record in which it is already noted as told.
    fn untold(&self, news: &News) -> (String, Option<Told>) {
        let (is_start, fingerprints) = (self.event == Event::Start, news.fingerprints());
        let is_incomplete = is_start && news.is_incomplete();
        // A resumed or compacted session may have lost what it was told. A new one may have had it from its first
        // prompt's hook, which Copilot runs at the same time as this one.
        let is_new_session =
            self.payload.session().is_some() && matches!(self.payload.source(), Some("startup" | "new"));
        let repeats = is_start && !is_new_session;
        if fingerprints.is_empty() || (!repeats && self.session().was_told_all(&fingerprints)) {
            return (if is_incomplete { news.brief(&|_| false) } else { String::new() }, None);
        }
        match self.session().lock_told().and_then(|told| told.write(&fingerprints.join("\n")).map(|()| told)) {
            Ok(told) => {
                let earlier: BTreeSet<_> = told.earlier.lines().collect();
                let is_new = |fingerprint: &str| repeats || !earlier.contains(fingerprint);
                let has_news = is_incomplete || fingerprints.iter().any(|fingerprint| is_new(fingerprint));
                (if has_news { news.brief(&is_new) } else { String::new() }, Some(told))
            }
            // With no record, every prompt would repeat it.
            Err(_) => (if is_start { news.brief(&|_| true) } else { String::new() }, None),
        }
    }

    fn continue_turn(&self) -> Result<()> {
        if store::folder(self.project)?.is_none() {
            return Ok(());
        }
        if !self.payload.is_continued() {
            self.session().reset_continuations();
        } else if self.session().count_continuation()? >= self.agent.max_continuations {
            return Ok(());
        }
        self.claimant(0)
            .claim(self.project, &mut |prompts| print(&(self.agent.continuation)(&format!("{PROMPTS_LABEL}{prompts}"))))
            .map(drop)
    }

    fn wake(&self) -> Result<bool> {
        if !(self.agent.can_be_woken)() || cron::is_disabled() {
            return Ok(false);
        }
        let (tasks, claimant, output) =
            (Tasks::read(self.project, Time::now()?)?, self.claimant(0), Stream::Error.file());
        if tasks.live.is_empty() {
            return Ok(false);
        }
        // A waiter outlives `/clear`, so it belongs to the agent's process, whose next session replaces it.
        let process = env::var("CLAUDE_PID").ok();
        let session = Session::new(self.project, self.agent.name, process.as_deref().or(self.payload.session()));
        let is_current = session.become_waiter()?;
        if claimant.next_claim(&tasks).is_none() || wait_hangup(&output, WAITER_DELAY) {
            return Ok(false);
        }
        let mut was_said = false;
        let mut say = |prompts: &str| {
            (&*output)
                .write_all(format!("{PROMPTS_LABEL}{prompts}\n").as_bytes())
                .to("wake the agent")
                .inspect(|()| was_said = true)
        };
        let waited = wait::wait(
            self.project,
            &claimant,
            &output,
            &is_current,
            &|has_task| has_task.then_some(Duration::MAX),
            &mut say,
        );
        if was_said { Ok(true) } else { waited }
    }
}

fn print(answer: &crate::json::Json) -> Result<()> {
    Stream::Output.file().write_all((answer.line() + "\n").as_bytes()).to("answer the agent")
}
