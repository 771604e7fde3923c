//! What each of an agent's events does: gather the facts, decide by pure rules, then act.
//!
//! Silence means that nothing is known to be wrong and that checking works. So whatever is not so is news, and nothing
//! counts as told until it has been printed.

mod checks;
mod gate;
mod inform;
mod memory;
mod message;
mod news;
mod plan;
mod prompts;
mod stop;

use crate::agents::payload::Payload;
use crate::agents::wiring::typed_from_top;
use crate::agents::{Agent, Event, trust};
use crate::error::{Context, Result};
use crate::json::Json;
use crate::repo::{Project, holds};
use crate::sandbox::variables::ROUTINE_NAME;
use crate::sys::process;
use crate::sys::streams::Stream;
use crate::text;
use memory::Session;
use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub struct Hook<'a> {
    pub agent: &'a Agent,
    pub event: Event,
    /// Whether it comes from the user's own settings, and so may come in anybody's clone.
    pub is_user_level: bool,
    /// How long `stop` waits for gates.
    pub wait: Option<Duration>,
    /// The folder given with `-C`.
    pub folder: Option<PathBuf>,
    /// Applies `--registry` and `--state`.
    pub adjust: &'a dyn Fn(Project) -> Project,
}

/// One event, with all that is known of its caller.
struct Call<'a> {
    agent: &'a Agent,
    event: Event,
    payload: &'a Payload,
    /// The worktree that the agent is in.
    project: &'a Project,
    /// The one that it started in, which keeps the session's memory.
    home: &'a Project,
}

impl Hook<'_> {
    /// Answers the agent. `true` means that it must be woken.
    pub fn answer(&self, payload: Payload) -> Result<bool> {
        let is_off =
            crate::is_switched_on("ROUTINES_DISABLE") || env::var_os(ROUTINE_NAME).is_some();
        if is_off
            || (self.agent.is_impostor)(&payload)
            || payload.is_from_subagent()
            || payload.is_cut_short()
        {
            return Ok(false);
        }
        let Some(home) = self.home(&payload)? else {
            return Ok(false);
        };
        // The agent's present folder counts only when it is in another worktree of the project.
        let folder = payload
            .folder()
            .filter(|folder| !self.is_user_level && *folder != home.root());
        let visited = folder
            .and_then(|folder| home.in_worktree_of(folder))
            .map(self.adjust);
        let home = (self.adjust)(home);
        let call = Call {
            agent: self.agent.sender(&payload),
            event: self.event,
            payload: &payload,
            project: visited.as_ref().unwrap_or(&home),
            home: &home,
        };
        holds::note(call.project);
        let answered = match self.event {
            Event::Start | Event::Prompt => inform::answer(&call).map(|()| false),
            Event::Stop => stop::answer(&call, self.wait).map(|()| false),
            Event::Idle => prompts::wake(&call),
        };
        // Last, since the event may have made the state folder.
        if self.event != Event::Idle {
            home.store.touch(&self.agent.fired_file());
        }
        answered
    }

    /// The project that the agent was started in, if we may act there.
    fn home(&self, payload: &Payload) -> Result<Option<Project>> {
        if self.is_user_level {
            let folder = self.folder.as_deref().or(payload.folder());
            let project = Project::find(folder.unwrap_or(Path::new(".")))?;
            return Ok(trust::is_trusted(&project)?.then_some(project));
        }
        let named = self
            .agent
            .project_variable
            .and_then(env::var_os)
            .map(PathBuf::from);
        let folder = self
            .folder
            .clone()
            .or(named.filter(|folder| folder.is_absolute()));
        Project::find(folder.unwrap_or(".".into())).map(Some)
    }
}

impl Call<'_> {
    fn session(&self) -> Session<'_> {
        Session::new(self.home, self.agent.name, self.payload.session())
    }

    /// What the session's memory calls the worktree that the agent is in.
    fn worktree_id(&self) -> String {
        text::fingerprint([&*self.project.root().to_string_lossy()])
    }

    /// What the agent types to start this program.
    fn program(&self) -> String {
        let own = process::own_path().unwrap_or_default();
        let in_clone = own
            .strip_prefix(self.home.root())
            .ok()
            .map(Path::to_string_lossy);
        typed_from_top(in_clone.as_deref())
    }

    /// Prints `for_model` with a line for the person, if there is either.
    fn print(&self, for_model: Option<Json>, for_person: Option<&str>) -> Result<()> {
        let answer = self.agent.answer(for_model, for_person);
        Stream::Output
            .write_all(answer.as_bytes())
            .to("answer the agent")
    }
}
