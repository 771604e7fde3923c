//! Whether any agent would call us at the start of a session, and when each last did call.

use super::Diagnosis;
use crate::agents::wiring::Launcher;
use crate::agents::{AGENTS, Agent, trust};
use crate::json::{self, Json};
use crate::registry::program;
use crate::repo::Project;
use crate::setup::{installed, ours, user_file};
use crate::time::Time;
use std::time::SystemTime;

const CLAUDE_SETTINGS: [&str; 2] = [".claude/settings.json", ".claude/settings.local.json"];

pub fn examine(diagnosis: &mut Diagnosis, project: &Project) {
    let mut is_any_set_up = false;
    for agent in AGENTS {
        is_any_set_up |= examine_agent(diagnosis, project, agent);
    }
    if !is_any_set_up {
        let fix = "run `routines init`";
        diagnosis.problem(format!(
            "hooks: none are set up, so nothing runs at session start; {fix}"
        ));
    }
    for path in CLAUDE_SETTINGS {
        if disables_hooks(&installed::text_of(project, path)) {
            diagnosis.problem(format!(
                "Claude Code: {path} sets \"disableAllHooks\"; remove that"
            ));
        }
    }
    for advice in installed::python_hooks(project) {
        diagnosis.problem(advice);
    }
}

/// Says whether `agent` has hooks that act in this clone.
fn examine_agent(diagnosis: &mut Diagnosis, project: &Project, agent: &Agent) -> bool {
    let Agent { name, title, .. } = agent;
    let root = project.root();
    let Some(commands) = diagnosis.require(installed::hook_commands(project, agent)) else {
        return false;
    };
    if commands.is_empty() {
        if installed::is_present(agent, root) {
            diagnosis.note(format!(
                "{title}: no hooks; if you use it here, run `routines init --agent {name}`"
            ));
        }
        return false;
    }
    if agent.folder.is_none() && diagnosis.require(trust::is_trusted(project)) != Some(true) {
        diagnosis.note(format!(
            "{title}: its hooks do not act in this clone; run `routines trust`"
        ));
        return false;
    }
    if let Some(advice) = installed::ignored_hooks(project, agent) {
        diagnosis.note(advice);
    }
    let start = format!(" hook {name} start");
    match commands.iter().find(|command| command.contains(&start)) {
        Some(command) => examine_program(diagnosis, project, agent, command),
        None => diagnosis.problem(format!(
            "{title}: the start hook is missing; run `routines init --agent {name}`"
        )),
    }
    true
}

fn examine_program(diagnosis: &mut Diagnosis, project: &Project, agent: &Agent, command: &str) {
    let title = agent.title;
    // A hook that was written by hand is taken to call us by name.
    let called = ours::hook_program(command).unwrap_or("routines".into());
    // Some settings reach the clone from the top of its checkout.
    for folder in [project.root(), user_file::checkout(project)] {
        if program::find(called.as_os_str(), folder, None).is_some() {
            examine_firing(diagnosis, project, agent);
            return;
        }
    }
    let fix = if called.components().count() == 1 {
        "put it on PATH"
    } else {
        "put the binary there and make it executable"
    };
    let called = called.display();
    diagnosis.problem(format!(
        "{title}: its hooks call {called}, which was not found; {fix}"
    ));
}

/// We cannot see what an agent has approved, only whether it has called us.
fn examine_firing(diagnosis: &mut Diagnosis, project: &Project, agent: &Agent) {
    let Agent {
        title, approval, ..
    } = agent;
    let Some(fired) = last_fired(project, agent) else {
        diagnosis.note(format!(
            "{title}: hooks are set up, but none has fired here; {approval}"
        ));
        return;
    };
    let line = format!("{title}: a hook last fired at {}", Time::from(fired));
    let settings = project
        .root()
        .join((agent.hooks)(&Launcher::default()).path);
    let changed = settings.metadata().and_then(|about| about.modified());
    match agent.reapproval {
        Some(fix) if changed.is_ok_and(|changed| changed > fired) => {
            diagnosis.note(format!("{line}, before its settings changed; {fix}"))
        }
        _ => diagnosis.ok(line),
    }
}

fn last_fired(project: &Project, agent: &Agent) -> Option<SystemTime> {
    let folder = project.store.open().ok()??;
    let file = folder.open_existing(&agent.fired_file())?;
    file.metadata().ok()?.modified().ok()
}

fn disables_hooks(settings: &str) -> bool {
    let Ok(settings) = json::parse(settings.as_bytes()) else {
        return false;
    };
    settings.get("disableAllHooks").and_then(Json::as_bool) == Some(true)
}
