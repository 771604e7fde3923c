//! `init` and `init --remove`: which files change, and what the user is told.
//!
//! Both can be repeated: a second run changes nothing.

use super::editor::{Editor, Report};
use super::workflow::Workflow;
use super::{installed, instructions, launcher, workflow};
use crate::agents::wiring::{Content, Launcher, Wiring};
use crate::agents::{AGENTS, Agent, trust};
use crate::error::{Result, refuse};
use crate::registry::Registry;
use crate::repo::{Project, holds};
use crate::sys::files;
use std::path::Path;

/// How long `--gate` lets a turn's end wait for the checks.
const GATE_WAIT_S: u32 = 120;

pub struct Request<'a> {
    /// Empty when the user named none.
    pub agents: Vec<&'static Agent>,
    pub bin: Option<&'a Path>,
    pub mcp: bool,
    pub ci: bool,
    pub gate: bool,
    pub dry_run: bool,
}

pub fn install(project: &Project, request: &Request) -> Result<Report> {
    let root = project.root();
    if files::real_home().is_some_and(|home| home == root) {
        refuse!(
            File,
            "{} is your home folder, where hooks would run in everybody's clones; run init in a project",
            root.display()
        );
    }
    let mut editor = Editor::open(project, request.dry_run)?;
    if !request.dry_run {
        holds::note(project);
    }
    let launcher = launcher::choose(root, request.bin, installed::binary(project).as_deref())?;
    let workflow = request
        .ci
        .then(|| Workflow::new(root, &launcher))
        .transpose()?;
    let agents = agents_to_set_up(root, request);

    editor.start_registry(request.gate);
    if request.gate {
        advise_on_gates(&mut editor, project);
    }
    let paragraph = instructions::paragraph(project, &launcher);
    editor.add(&paragraph, "a paragraph for agents without hooks");
    for agent in &agents {
        let launcher = Launcher {
            gate_wait_s: gate_wait_s(project, agent, request),
            ..launcher.clone()
        };
        add_hooks(&mut editor, project, agent, &launcher);
        if let Some(advice) = installed::ignored_hooks(project, agent) {
            editor.advise(advice);
        }
    }
    if request.mcp {
        for server in servers(&agents, &launcher) {
            editor.add(&server, "the MCP server");
        }
        editor.advise(
            "MCP: approve the server \"routines\" and its tools when the agent asks".into(),
        );
    }
    if let Some(workflow) = workflow {
        let registry = Registry::load(project).ok();
        let wiring = daily_workflow(workflow.text(registry.as_ref()));
        editor.add(&wiring, "the daily workflow");
        for advice in workflow.advice(registry.as_ref()) {
            editor.advise(advice);
        }
    }
    for advice in launcher::advice(root, &launcher, &agents) {
        editor.advise(advice);
    }
    for advice in installed::python_hooks(project) {
        editor.advise(advice);
    }
    Ok(editor.finish())
}

/// Those named, or else those that seem to be used, or else the first.
fn agents_to_set_up(root: &Path, request: &Request) -> Vec<&'static Agent> {
    if !request.agents.is_empty() {
        return request.agents.clone();
    }
    let mut agents = AGENTS.to_vec();
    agents.retain(|agent| installed::is_present(agent, root));
    if agents.is_empty() {
        agents.push(AGENTS[0]);
    }
    agents
}

/// A registry that was there before is the user's to edit.
fn advise_on_gates(editor: &mut Editor, project: &Project) {
    if let Ok(Some(registry)) = Registry::load_if_present(project)
        && !registry.routines.iter().any(|routine| routine.gate)
    {
        let path = project.show(&project.registry);
        editor.advise(format!(
            "no routine is a gate yet: in {path}, add \"gate\": true to each that a turn must not break"
        ));
    }
}

/// A wait that is there stays. An agent that is new to the clone gets that of the others.
fn gate_wait_s(project: &Project, agent: &Agent, request: &Request) -> Option<u32> {
    let own = installed::gate_wait_s(project, agent);
    if request.gate {
        return own.or(Some(GATE_WAIT_S));
    }
    if own.is_some() || installed::is_set_up(project, agent) {
        return own;
    }
    let mut in_clone = AGENTS.iter().filter(|other| other.folder.is_some());
    in_clone.find_map(|other| installed::gate_wait_s(project, other))
}

fn add_hooks(editor: &mut Editor, project: &Project, agent: &Agent, launcher: &Launcher) {
    let hooks = (agent.hooks)(launcher);
    let is_per_user = agent.folder.is_none();
    if is_per_user && !editor.lock_user_settings(&hooks.path) {
        return;
    }
    let changes_wait = installed::is_set_up(project, agent)
        && installed::gate_wait_s(project, agent) != launcher.gate_wait_s;
    let approval = agent
        .reapproval
        .filter(|_| changes_wait)
        .unwrap_or(agent.approval);
    editor.add(&hooks, &format!("hooks for {}", agent.title));
    editor.advise(format!("{}: {approval}", agent.title));
    if is_per_user {
        editor.set_trust(true);
    }
}

/// The MCP settings of `agents`, once for each file: several agents read the same one.
fn servers(agents: &[&Agent], launcher: &Launcher) -> Vec<Wiring> {
    let mut servers: Vec<Wiring> = Vec::new();
    for agent in agents {
        let server = (agent.mcp)(launcher);
        if !has_path(&servers, &server.path) {
            servers.push(server);
        }
    }
    servers
}

fn has_path(wirings: &[Wiring], path: &Path) -> bool {
    wirings.iter().any(|wiring| wiring.path == path)
}

/// Takes out the named agents' entries, or all. What agents share goes with the last of them.
pub fn remove(project: &Project, request: &Request) -> Result<Report> {
    let mut editor = Editor::open(project, request.dry_run)?;
    let removes_all = request.agents.is_empty();
    let mut going = Vec::new();
    let mut staying = Vec::new();
    for &agent in AGENTS {
        let is_named = request.agents.iter().any(|named| named.name == agent.name);
        let is_set_up = installed::is_set_up(project, agent);
        if is_named || (removes_all && (agent.folder.is_some() || is_set_up)) {
            going.push(agent);
        } else if is_set_up {
            staying.push(agent);
        }
    }

    // Only the paths and formats matter here, and they are the same for every launcher.
    let launcher = Launcher::default();
    let mut wirings = Vec::new();
    for agent in &going {
        let hooks = (agent.hooks)(&launcher);
        if agent.folder.is_some() || give_up_user_hooks(&mut editor, project, agent, &hooks) {
            wirings.push(hooks);
        }
    }
    let still_needed = servers(&staying, &launcher);
    for server in servers(&going, &launcher) {
        if !has_path(&still_needed, &server.path) && !has_path(&wirings, &server.path) {
            wirings.push(server);
        }
    }
    if staying.is_empty() {
        wirings.push(instructions::paragraph(project, &launcher));
    }
    if removes_all || request.ci {
        wirings.push(daily_workflow(String::new()));
    }
    for wiring in &wirings {
        editor.take_out(wiring);
    }
    Ok(editor.finish())
}

/// Stops trusting this clone, and says whether `agent`'s user-level `hooks` are now to be taken out.
fn give_up_user_hooks(
    editor: &mut Editor,
    project: &Project,
    agent: &Agent,
    hooks: &Wiring,
) -> bool {
    let is_locked = hooks.path.exists() && editor.lock_user_settings(&hooks.path);
    editor.set_trust(false);
    for clone in trust::clones().unwrap_or_default() {
        let clone = Path::new(&clone);
        if clone != project.root() && clone.exists() {
            let title = agent.title;
            editor.advise(format!(
                "{title}: its hooks stay while other clones are trusted"
            ));
            return false;
        }
    }
    is_locked
}

fn daily_workflow(text: String) -> Wiring {
    Wiring {
        path: workflow::PATH.into(),
        content: Content::Workflow(text),
    }
}
