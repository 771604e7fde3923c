//! What the user asked for, as types. Every value here has already been checked.

use crate::agents::{Agent, Event};
use crate::checks::handoff::Thresholds;
use crate::cron::create::When;
use crate::cron::expression::Expression;
use crate::error::Result;
use crate::repo::Project;
use crate::repo::holds::Trust;
use crate::run::Selection;
use crate::setup::init;
use crate::time::Time;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub enum Command<'a> {
    Init(InitArgs<'a>),
    List(Format),
    Due(Format),
    Status {
        name: Option<&'a str>,
        view: StatusView,
    },
    Run(RunArgs),
    Log {
        name: &'a str,
    },
    Snooze(SnoozeArgs<'a>),
    CheckHandoff(Thresholds),
    CronCreate(CreateArgs<'a>),
    CronList(Format),
    CronDelete {
        id: &'a str,
    },
    CronPoll {
        session: Option<String>,
    },
    CronWait {
        session: Option<String>,
        timeout: Option<Duration>,
    },
    CronNext(NextArgs),
    Doctor,
    Trust(Trust),
    Hook(HookArgs),
    Mcp,
    Completions(Shell),
    Man,
}

#[derive(Clone, Copy)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy)]
pub enum StatusView {
    Table,
    Brief,
    Json,
}

#[derive(Clone, Copy)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub struct InitArgs<'a> {
    pub request: init::Request<'a>,
    pub is_removal: bool,
}

pub struct RunArgs {
    pub selection: Selection,
    pub jobs: Option<usize>,
    pub budget: Option<Duration>,
    /// Never set for a background run, whose exit code nobody sees.
    pub is_strict: bool,
    pub is_background: bool,
    /// The arguments as typed, for the heading of a background run's log.
    pub title: String,
}

pub struct SnoozeArgs<'a> {
    pub name: &'a str,
    /// In milliseconds. `None` ends the snooze.
    pub length: Option<i64>,
    pub reason: Option<&'a str>,
}

pub struct CreateArgs<'a> {
    pub when: When<'a>,
    pub prompt: Prompt<'a>,
    pub keep: bool,
    /// The only session that may get the prompt.
    pub pin: Option<String>,
}

pub enum Prompt<'a> {
    Given(&'a str),
    FromStandardInput,
}

pub struct NextArgs {
    pub expression: Expression,
    /// `None` is now.
    pub after: Option<Time>,
    pub count: usize,
}

pub struct HookArgs {
    pub agent: &'static Agent,
    pub event: Event,
    pub is_user_level: bool,
    pub session: Option<String>,
    pub wait: Option<Duration>,
}

/// Where to act: the options that every command takes.
pub struct Place {
    /// From `-C`.
    pub folder: Option<PathBuf>,
    /// From `--registry`, made absolute.
    pub registry: Option<PathBuf>,
    /// From `--state`, made absolute.
    pub state: Option<PathBuf>,
}

impl Place {
    pub fn project(&self) -> Result<Project> {
        let folder = self.folder.as_deref().unwrap_or(Path::new("."));
        Ok(self.adjust(Project::find(folder)?))
    }

    /// `project` with the registry and the state folder that the user chose.
    pub fn adjust(&self, mut project: Project) -> Project {
        if let Some(path) = &self.registry {
            project = project.with_registry(path.clone());
        }
        if let Some(path) = &self.state {
            project = project.with_state(path.clone());
        }
        project
    }
}
