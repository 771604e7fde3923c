//! One call of a hook: whether it may act, and in which clone.

mod answer;
mod news;
mod session;

use crate::agents::payload::Payload;
use crate::agents::{Agent, Event, trust};
use crate::error::Result;
use crate::repo::Project;
use crate::sandbox::variables::ROUTINE_NAME;
use answer::Call;
use std::env;
use std::path::{Path, PathBuf};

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
        let Some(home) = self.home(&payload)? else {
            return Ok(false);
        };
        // The agent's present folder counts only when it is in another worktree of the project.
        let visited = payload
            .folder()
            .filter(|folder| !self.is_user_level && *folder != home.root());
        let visited = visited
            .and_then(|folder| home.in_worktree_of(folder))
            .map(self.adjust)
            .transpose()?;
        let home = (self.adjust)(home)?;
        let (project, left) = visited
            .as_ref()
            .map_or((&home, None), |visited| (visited, Some(&home)));
        Call {
            agent: self.agent,
            event: self.event,
            project,
            left,
            payload: &payload,
        }
        .answer()
    }

    /// The project that the agent was started in, if we may act there.
    fn home(&self, payload: &Payload) -> Result<Option<Project>> {
        if self.is_user_level {
            let project = Project::find(
                self.folder
                    .as_deref()
                    .or(payload.folder())
                    .unwrap_or(Path::new(".")),
            )?;
            return Ok(trust::is_trusted(project.root())?.then_some(project));
        }
        let named = || {
            self.agent
                .project_variable
                .and_then(env::var_os)
                .map(PathBuf::from)
                .filter(|folder| folder.is_absolute())
        };
        Project::find(self.folder.clone().or_else(named).unwrap_or(".".into())).map(Some)
    }
}
