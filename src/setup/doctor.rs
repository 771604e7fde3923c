//! `doctor`: why did nothing run? It only looks, and names a fix for each problem.

use super::installed;
use super::ours::hook_program;
use super::user_file::UserFile;
use crate::agents::{AGENTS, Agent, trust};
use crate::cron::store::Tasks;
use crate::error::Result;
use crate::registry::Registry;
use crate::registry::program;
use crate::repo::Project;
use crate::results::lock;
use crate::results::outcome::Status;
use crate::results::state::State;
use crate::sandbox::confine;
use crate::sys::files;
use crate::time::{Time, Zone};
use std::env;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Ok,
    Note,
    Problem,
}

pub struct Doctor<'a> {
    project: &'a Project,
    lines: Vec<(Level, String)>,
}

pub fn examine(project: &Project) -> Vec<(Level, String)> {
    let mut doctor = Doctor {
        project,
        lines: Vec::new(),
    };
    let registry = doctor.require(Registry::load(project));
    if let Some(registry) = &registry {
        doctor.programs(registry);
    }
    doctor.hooks();
    doctor.switches();
    doctor.zone();
    doctor.state_folder();
    doctor.confinement();
    doctor.state(&registry.unwrap_or_default());
    doctor.lines
}

impl Doctor<'_> {
    fn say(&mut self, level: Level, line: String) {
        self.lines.push((level, line));
    }

    fn require<T>(&mut self, result: Result<T>) -> Option<T> {
        result
            .inspect_err(|error| {
                error
                    .message()
                    .lines()
                    .for_each(|line| self.say(Level::Problem, line.into()))
            })
            .ok()
    }

    fn programs(&mut self, registry: &Registry) {
        let (root, place) = (
            self.project.root(),
            self.project.show(&self.project.registry),
        );
        match registry.routines.len() {
            0 => self.say(
                Level::Problem,
                format!("registry: {place} lists no routines; add one"),
            ),
            count => self.say(
                Level::Ok,
                format!(
                    "registry: {place} lists {count} routine{}",
                    if count == 1 { "" } else { "s" }
                ),
            ),
        }
        let mut found = std::collections::HashMap::new();
        for routine in &registry.routines {
            let (name, written) = (&routine.name, routine.command[0].as_str());
            let search_path = routine.search_path();
            if let Some(path) = routine
                .requires
                .iter()
                .find(|path| !root.join(path).exists())
            {
                self.say(
                    Level::Note,
                    format!("routine {name}: skipped until {path} exists"),
                );
            } else if !*found.entry((written, search_path)).or_insert_with(|| {
                program::find(&program::expand(written, root), root, search_path).is_some()
            }) {
                let fix = "install it, make it executable, or correct the command";
                self.say(
                    Level::Problem,
                    format!(
                        "routine {name}: the program {} was not found; {fix}",
                        program::expand(written, root).display()
                    ),
                );
            }
        }
    }

    fn hooks(&mut self) {
        let (root, mut any_set_up) = (self.project.root(), false);
        for agent in AGENTS {
            let Some(commands) = self.require(installed::hook_commands(self.project, agent)) else {
                continue;
            };
            let (title, name) = (agent.title, agent.name);
            if commands.is_empty() {
                if installed::is_present(agent, root) {
                    self.say(
                        Level::Note,
                        format!("{title}: no hooks; if you use it here, run `routines init --agent {name}`"),
                    );
                }
            } else if agent.folder.is_none() && self.require(trust::is_trusted(root)) != Some(true)
            {
                self.say(
                    Level::Note,
                    format!("{title}: its hooks do not act in this clone; run `routines trust`"),
                );
            } else {
                any_set_up = true;
                self.agent_hooks(agent, &commands);
            }
        }
        if !any_set_up {
            self.say(
                Level::Problem,
                "hooks: none are set up, so nothing runs at session start; run `routines init`"
                    .into(),
            );
        }
        let is_off = |path: &&str| {
            let settings = UserFile::read(self.project, Path::new(path))
                .ok()
                .and_then(|file| crate::json::parse(file.text?.as_bytes()).ok());
            settings.is_some_and(|settings| settings.get("disableAllHooks") == Some(&true.into()))
        };
        for path in [".claude/settings.json", ".claude/settings.local.json"]
            .into_iter()
            .filter(is_off)
            .collect::<Vec<_>>()
        {
            self.say(
                Level::Problem,
                format!("Claude Code: {path} sets \"disableAllHooks\"; remove that"),
            );
        }
        installed::python_hooks(self.project)
            .into_iter()
            .for_each(|advice| self.say(Level::Problem, advice));
    }

    fn agent_hooks(&mut self, agent: &Agent, commands: &[String]) {
        let (title, name) = (agent.title, agent.name);
        let start = commands
            .iter()
            .find(|command| command.contains(&format!(" hook {name} start")));
        let Some(called) = start.map(|command| hook_program(command).unwrap_or("routines".into()))
        else {
            return self.say(
                Level::Problem,
                format!("{title}: the start hook is missing; run `routines init --agent {name}`"),
            );
        };
        // Some settings reach the clone from the top of its checkout.
        let root = self.project.root();
        if [Some(root), crate::repo::git::top(root)]
            .into_iter()
            .flatten()
            .any(|folder| program::find(called.as_os_str(), folder, None).is_some())
        {
            self.say(
                Level::Ok,
                format!(
                    "{title}: hooks are set up; to approve them: {}",
                    agent.approval
                ),
            );
        } else {
            let fix = if called.components().count() == 1 {
                "put it on PATH"
            } else {
                "put the binary there and make it executable"
            };
            self.say(
                Level::Problem,
                format!(
                    "{title}: its hooks call {}, which was not found; {fix}",
                    called.display()
                ),
            );
        }
    }

    fn switches(&mut self) {
        for (variable, effect) in [
            ("ROUTINES_DISABLE", "hooks do nothing"),
            ("ROUTINES_DISABLE_CRON", "no prompt is created or fired"),
        ] {
            if crate::is_switched_on(variable) {
                self.say(
                    Level::Problem,
                    format!("{variable} is set, so {effect}; unset it"),
                );
            }
        }
        if env::var_os("ROUTINES_NOW").is_some() {
            self.say(
                Level::Note,
                "ROUTINES_NOW is set, so the clock stands still; unset it outside tests".into(),
            );
        }
    }

    fn zone(&mut self) {
        if let Some(name) = Zone::unknown_in_environment() {
            let name = crate::json::quote(&name);
            let fix = "correct it, or install the zone files (tzdata)";
            self.say(
                Level::Problem,
                format!("time zone: UTC, because TZ={name} was not found; {fix}"),
            );
        } else if let Ok(now) = Time::now() {
            let zone = Zone::local();
            self.say(
                Level::Ok,
                format!(
                    "time zone: {}, where it is {}",
                    zone.name(),
                    zone.format(now)
                ),
            );
        }
    }

    fn state_folder(&mut self) {
        if let Some(advice) = self.project.store.moving_advice() {
            self.say(Level::Note, format!("state: {advice}"));
        }
        if let Some(problem) = self.project.store.tracked_problem() {
            self.say(Level::Problem, format!("state: {problem}"));
        }
    }

    fn confinement(&mut self) {
        match confine::obstacle() {
            None => self.say(Level::Ok, "confinement: on (Landlock)".into()),
            Some(obstacle) => {
                let level = if crate::sys::HAS_SANDBOX {
                    Level::Problem
                } else {
                    Level::Note
                };
                self.say(level, format!("confinement: off, so routines run unconfined ({obstacle}); use Linux 6.2 or later with Landlock allowed"));
            }
        }
    }

    fn state(&mut self, registry: &Registry) {
        let Some(state) = self.require(State::load(self.project)) else {
            return;
        };
        let path = self.project.store.path();
        let place = self.project.show(path);
        match files::check_writable(path.ancestors().find(|folder| folder.exists()).unwrap_or(path)) {
            Ok(()) => self.say(Level::Ok, format!("state: {place} can be written")),
            Err(error) => self.say(
                Level::Problem,
                format!(
                    "state: {place} cannot be written ({error}); free space, correct its permissions, or give --state"
                ),
            ),
        }
        for damage in &state.damage {
            self.say(
                Level::Problem,
                format!("{damage}; `routines run` keeps a copy and starts afresh"),
            );
        }
        if let Some(names) = lock::running(self.project) {
            self.say(
                Level::Note,
                format!(
                    "a run is going, so no other starts; running: {}",
                    names.join(", ")
                ),
            );
        }
        for routine in &registry.routines {
            if let Some(last) = state
                .last(&routine.name)
                .filter(|last| last.status == Status::Skipped && last.code.is_some())
            {
                self.say(
                    Level::Note,
                    format!(
                        "routine {}: skipped at {}, {}; see `routines log {0}`",
                        routine.name, last.started, last.note
                    ),
                );
            }
        }
        let Some(now) = self.require(Time::now()) else {
            return;
        };
        if !registry.routines.is_empty()
            && !registry
                .routines
                .iter()
                .any(|routine| routine.is_due(&state, now))
        {
            self.say(
                Level::Ok,
                "nothing is due: every routine has run in its period, or was tried in the last hour".into(),
            );
        }
        for (id, cause) in self
            .require(Tasks::peek(self.project, now))
            .unwrap_or_default()
            .damaged
        {
            self.say(
                Level::Problem,
                format!("damaged task {cause}; mend it, or run `routines cron delete {id}`"),
            );
        }
    }
}
