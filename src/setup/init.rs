//! `init` and `init --remove`: which files change, and what the user is told.

use super::editor::{Editor, Report};
use super::user_file::UserFile;
use super::{launcher, workflow};
use crate::agents::wiring::{Content, Launcher, Wiring, our_hook, typed_from_top};
use crate::agents::{AGENTS, Agent, trust};
use crate::error::{Result, refuse};
use crate::python_tool::{self, HOOK_NAME};
use crate::registry::program;
use crate::repo::Project;
use crate::repo::git;
use crate::sys::files;
use std::path::{Path, PathBuf};

pub struct Request<'a> {
    pub agents: Vec<&'static Agent>,
    pub bin: Option<&'a Path>,
    pub mcp: bool,
    pub ci: bool,
    pub dry_run: bool,
}

pub fn install(project: &Project, request: &Request) -> Result<Report> {
    let (root, mut editor) = (
        project.root(),
        Editor {
            project,
            dry_run: request.dry_run,
            report: Report::default(),
        },
    );
    if files::real_home().is_some_and(|home| home == root) {
        refuse!(
            File,
            "{} is your home folder, where hooks would run in everybody's clones; run init in a project",
            root.display()
        );
    }
    let launcher = launcher::launcher(root, request.bin, installed_binary(project).as_deref())?;
    let agents = if request.agents.is_empty() {
        detected(root)
    } else {
        request.agents.clone()
    };
    editor.attempt(Editor::start_registry);
    editor.add(
        &instructions(&launcher, would_hide_claudes_file(project)),
        "a paragraph for agents without hooks",
    );
    for agent in &agents {
        editor.add(
            &(agent.hooks)(&launcher),
            &format!("hooks for {}", agent.title),
        );
        editor
            .report
            .advice
            .push(format!("{}: {}", agent.title, agent.approval));
        if agent.folder.is_none() {
            editor.attempt(|editor| editor.set_trust(true));
        }
    }
    if request.mcp {
        let mut servers: Vec<Wiring> = Vec::new();
        for server in agents.iter().map(|agent| (agent.mcp)(&launcher)) {
            if servers.iter().all(|other| other.path != server.path) {
                editor.add(&server, "the MCP server");
                servers.push(server);
            }
        }
        editor
            .report
            .advice
            .push("MCP: approve the server \"routines\" and its tools when the agent asks".into());
    }
    if request.ci {
        editor.add(
            &daily_workflow(workflow::text(root, &launcher)),
            "the daily workflow",
        );
        editor.report.advice.extend(
            workflow::committed(root, &launcher)
                .is_none()
                .then(|| format!("GitHub: {}", workflow::RELEASES_ADVICE)),
        );
    }
    editor.report.advice.extend(
        binary_advice(root, &launcher, &agents)
            .into_iter()
            .chain(python_hooks(project)),
    );
    Ok(editor.report)
}

/// The binary in the clone that hooks already call. A second `init` from another copy must not take it from teammates.
fn installed_binary(project: &Project) -> Option<PathBuf> {
    let in_clone = AGENTS.iter().filter(|agent| agent.folder.is_some());
    let commands = in_clone.flat_map(|agent| hook_commands(project, agent).unwrap_or_default());
    commands
        .filter_map(|command| our_hook(&command))
        .find(|path| path.starts_with(".") && project.root().join(path).exists())
}

/// What keeps hooks from finding the binary.
fn binary_advice(root: &Path, launcher: &Launcher, agents: &[&Agent]) -> Vec<String> {
    let mut advice = Vec::new();
    let by_name = |agent: &&Agent| {
        if agent.folder.is_some() {
            launcher.in_clone.is_none()
        } else {
            launcher.outside_clones == "routines"
        }
    };
    if agents.iter().any(by_name) && !launcher::is_on_path(root) {
        advice.push(
            "put routines on PATH: hooks call it by name, and do nothing until it is there".into(),
        );
    }
    if let Some(path) = launcher
        .in_clone
        .as_ref()
        .filter(|path| !root.join(path).exists())
    {
        advice.push(format!(
            "copy the binary to {path}: hooks do nothing until it is there"
        ));
    }
    if let Some(path) = launcher
        .in_clone
        .as_ref()
        .filter(|path| git::ignores(root, path))
    {
        advice.push(format!(
            "git ignores {path}, so teammates will not get it; add it with `git add -f`"
        ));
    }
    advice
}

/// Takes out the named agents' entries, or all. What agents share goes with the last of them.
pub fn remove(project: &Project, request: &Request) -> Report {
    let (launcher, mut editor) = (
        Launcher::default(),
        Editor {
            project,
            dry_run: request.dry_run,
            report: Report::default(),
        },
    );
    let is_named = |agent: &Agent| request.agents.iter().any(|named| named.name == agent.name);
    let is_set_up = |agent: &Agent| {
        hook_commands(project, agent).is_ok_and(|commands| !commands.is_empty())
            && (agent.folder.is_some() || trust::is_trusted(project.root()) == Ok(true))
    };
    let goes = |agent: &&Agent| {
        is_named(agent)
            || (request.agents.is_empty() && (agent.folder.is_some() || is_set_up(agent)))
    };
    let (going, mut staying): (Vec<&Agent>, Vec<_>) = AGENTS.iter().copied().partition(goes);
    staying.retain(|agent| is_set_up(agent));
    let mut done = Vec::new();
    for agent in going {
        let is_needed_elsewhere = agent.folder.is_none() && {
            editor.attempt(|editor| editor.set_trust(false));
            trust::clones().is_ok_and(|clones| {
                clones
                    .iter()
                    .any(|clone| Path::new(clone) != project.root() && Path::new(clone).exists())
            })
        };
        editor.report.advice.extend(is_needed_elsewhere.then(|| {
            format!(
                "{}: its hooks stay while other clones are trusted",
                agent.title
            )
        }));
        let server = Some((agent.mcp)(&launcher)).filter(|server| {
            staying
                .iter()
                .all(|other| (other.mcp)(&launcher).path != server.path)
        });
        for wiring in [
            (!is_needed_elsewhere).then(|| (agent.hooks)(&launcher)),
            server,
        ]
        .into_iter()
        .flatten()
        {
            if !done.contains(&wiring.path) {
                editor.take_out(&wiring);
                done.push(wiring.path);
            }
        }
    }
    if staying.is_empty() {
        editor.take_out(&instructions(&launcher, false));
    }
    if request.agents.is_empty() || request.ci {
        editor.take_out(&daily_workflow(String::new()));
    }
    editor.report
}

/// The commands that call us in `agent`'s settings, hand-written ones too.
pub fn hook_commands(project: &Project, agent: &Agent) -> Result<Vec<String>> {
    let wiring = (agent.hooks)(&Launcher::default());
    let mut commands = UserFile::read(project, &wiring.path)?.hook_commands(&wiring.content)?;
    commands.retain(|command| {
        our_hook(command).is_some() || command.contains(&format!("routines hook {} ", agent.name))
    });
    Ok(commands)
}

/// Whether `agent` seems to be used in this clone or on this machine.
pub fn is_present(agent: &Agent, root: &Path) -> bool {
    agent.folder.is_some_and(|folder| {
        root.join(folder).is_dir() || program::find(agent.name.as_ref(), root, None).is_some()
    })
}

fn detected(root: &Path) -> Vec<&'static Agent> {
    let present: Vec<_> = AGENTS
        .iter()
        .copied()
        .filter(|agent| is_present(agent, root))
        .collect();
    if present.is_empty() {
        vec![AGENTS[0]]
    } else {
        present
    }
}

/// Advice for each hook that still starts the Python tool.
pub fn python_hooks(project: &Project) -> Vec<String> {
    let has_one = |path: &&str| {
        UserFile::read(project, Path::new(path))
            .is_ok_and(|file| file.text.is_some_and(|text| python_tool::has_hook(&text)))
    };
    let paths = python_tool::HOOK_FILES.into_iter().filter(has_one);
    paths
        .map(|path| format!("remove the `{HOOK_NAME}` hook from {path}: it would run the same checks, unconfined"))
        .collect()
}

/// Some agents read `CLAUDE.md` only when there is no `AGENTS.md`.
fn would_hide_claudes_file(project: &Project) -> bool {
    let Wiring { path, content } = instructions(&Launcher::default(), false);
    project.root().join("CLAUDE.md").exists()
        && UserFile::read(project, &path).and_then(|file| file.without(&content)) == Ok(None)
}

fn instructions(launcher: &Launcher, points_to_claudes_file: bool) -> Wiring {
    let program = typed_from_top(launcher.in_clone.as_deref());
    let body = format!(
        "This repository keeps recurring read-only checks in `docs/routines.json`.\n\
         Hooks report them in most agents. If yours has no such hooks, start each session\n\
         with `{program} run --due`, then look into what `{program} status` says needs a look.\n\
         `{program} cron poll` prints the scheduled prompts that are due, and\n\
         `{program} cron create` schedules one that outlives this session."
    );
    let pointer = if points_to_claudes_file {
        "\nThe other instructions are in `CLAUDE.md`."
    } else {
        ""
    };
    Wiring {
        path: "AGENTS.md".into(),
        content: Content::Paragraph(body + pointer),
    }
}

fn daily_workflow(text: String) -> Wiring {
    Wiring {
        path: workflow::PATH.into(),
        content: Content::Workflow(text),
    }
}
