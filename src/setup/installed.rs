//! What is already set up in a clone, for `init` and `doctor`. Nothing here writes.

use super::ours::{self, Call};
use super::user_file::UserFile;
use crate::agents::wiring::Launcher;
use crate::agents::{AGENTS, Agent, trust};
use crate::error::Result;
use crate::python_tool::{self, HOOK_NAME};
use crate::registry::program;
use crate::repo::{Project, git};
use std::path::{Path, PathBuf};

/// The commands that call us in `agent`'s settings, hand-written ones too.
pub fn hook_commands(project: &Project, agent: &Agent) -> Result<Vec<String>> {
    let wiring = (agent.hooks)(&Launcher::default());
    let file = UserFile::read(project, &wiring.path)?;
    let mut commands = Vec::new();
    for entry in file.entries(&wiring.content)? {
        if entry.call.runs_us()
            && let Call::Hook(command) = entry.call
        {
            commands.push(command);
        }
    }
    Ok(commands)
}

/// Whether `agent` has hooks that act in this clone.
pub fn is_set_up(project: &Project, agent: &Agent) -> bool {
    let has_hooks = hook_commands(project, agent).is_ok_and(|commands| !commands.is_empty());
    has_hooks && (agent.folder.is_some() || trust::is_trusted(project) == Ok(true))
}

/// The seconds that `agent`'s stop hook is told to wait for gates.
pub fn gate_wait_s(project: &Project, agent: &Agent) -> Option<u32> {
    let commands = hook_commands(project, agent).ok()?;
    commands.iter().find_map(|command| ours::wait_s(command))
}

/// What to tell the user if git ignores the file that holds `agent`'s hooks.
pub fn ignored_hooks(project: &Project, agent: &Agent) -> Option<String> {
    let path = (agent.hooks)(&Launcher::default()).path;
    let path = path.to_str().filter(|_| agent.folder.is_some())?;
    let title = agent.title;
    git::ignores(project.root(), path).then(|| {
        format!("{title}: git ignores {path}, so teammates get no hooks; to share them, run `git add -f {path}`")
    })
}

/// Whether `agent` seems to be used in this clone or on this machine.
pub fn is_present(agent: &Agent, root: &Path) -> bool {
    let Some(folder) = agent.folder else {
        return false;
    };
    root.join(folder).is_dir() || program::find(agent.name.as_ref(), root, None).is_some()
}

/// The binary in the clone that hooks already call.
pub fn binary(project: &Project) -> Option<PathBuf> {
    for agent in AGENTS.iter().filter(|agent| agent.folder.is_some()) {
        for command in hook_commands(project, agent).unwrap_or_default() {
            if let Some(path) = ours::hook_program(&command)
                && path.starts_with(".")
                && project.root().join(&path).exists()
            {
                return Some(path);
            }
        }
    }
    None
}

/// The text of the clone's file at `path`; empty if it is missing or cannot be read.
pub fn text_of(project: &Project, path: &str) -> String {
    let file = UserFile::read(project, Path::new(path));
    file.ok().and_then(|file| file.text).unwrap_or_default()
}

/// Advice for each file with a hook that still starts the Python tool.
pub fn python_hooks(project: &Project) -> Vec<String> {
    let mut advice = Vec::new();
    for path in python_tool::HOOK_FILES {
        if python_tool::has_hook(&text_of(project, path)) {
            advice.push(format!(
                "remove the `{HOOK_NAME}` hook from {path}: it would run the same checks, unconfined"
            ));
        }
    }
    advice
}
