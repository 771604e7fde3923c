//! A first registry, from reading the clone as a new colleague would. Nothing of the project's is run to find out.
//!
//! It must be safe where writes are not watched: a check rewrites no file, installs nothing and stays offline.

mod choose;
pub mod folder;
mod follow;
mod hazards;
pub mod projects;
mod shell;
mod tasks;
mod tools;

use crate::json::{Json, object};
use crate::text::head;
use crate::text::is_among;
use choose::Check;
use folder::Folder;
use projects::{Kind, Project};
use std::path::Path;

/// Codex reads no more of an instruction file than this.
const INSTRUCTIONS_LIMIT: usize = 32 << 10;
/// Leaves room for a number within the 40 bytes of a routine's name.
const NAME_BYTES: usize = 36;

/// What keeps each package manager from downloading. `CI` ends watch modes and the writing of new snapshots.
const VARIABLES: [(&str, &str, &str); 5] = [
    ("npm pnpm yarn bun", "CI", "true"),
    ("pnpm", "pnpm_config_verify_deps_before_run", "false"),
    ("uv", "UV_NO_SYNC", "1"),
    ("cargo", "CARGO_NET_OFFLINE", "true"),
    ("go", "GOPROXY", "off"),
];

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    All,
    Format,
    Lint,
    Types,
    Test,
}

pub struct Starter {
    pub registry: Json,
    /// For the user: what was chosen, and what was left out and why.
    pub account: Vec<String>,
}

/// `is_gated` makes the project's checks gates.
pub fn read(root: &Path, is_gated: bool) -> Starter {
    let projects = projects::find(root);
    let mut routines = Vec::new();
    let mut account = Vec::new();
    let mut left_out = Vec::new();
    for check in choose::checks(&projects) {
        let mut call = format!("`{}`", check.command.join(" "));
        if !check.project.folder.path.is_empty() {
            call += &format!(" in {}", check.project.folder.path);
        }
        if let Some((hazard, command)) = &check.trail.hazard {
            left_out.push(format!(
                "left out {call}: `{command}` {}",
                hazard.describe()
            ));
            continue;
        }
        let name = free_name(&check, &routines);
        let mut line = format!("chose {name}: {call}");
        if let Some(command) = &check.trail.unknown {
            line += &format!(", only where writes are watched: `{command}` might write");
        }
        account.push(line);
        routines
            .push(routine(&name, &check, &projects).with_some("gate", is_gated.then_some(true)));
    }
    if routines.is_empty() {
        account
            .push("found no check for this project; add its commands to docs/routines.json".into());
    }
    account.extend(left_out);
    routines.push(object! {
        "name": "handoff",
        "cadence": "daily",
        "timeout_s": 60_i64,
        "command": Json::list(["{routines}", "check", "handoff"]),
        "why": "The instruction files stay short enough for agents to read",
        "ci": true,
    });
    let handoff = object! {"limits": instruction_limits(&Folder::top(root))};
    let registry = object! {"handoff": handoff, "routines": Json::list(routines)};
    Starter { registry, account }
}

/// Such as `backend-pytest`, with a number if one of `routines` has that name.
fn free_name(check: &Check, routines: &[Json]) -> String {
    let folder = shell::base_name(&check.project.folder.path);
    let mut base = format!("{}-{}", head(folder, NAME_BYTES / 2), check.name).to_ascii_lowercase();
    base = base.replace(|character: char| !character.is_ascii_alphanumeric(), "-");
    let base = head(base.trim_start_matches('-'), NAME_BYTES);
    let mut name = String::from(base);
    let mut number = 1;
    while routines
        .iter()
        .any(|routine| routine.text("name") == Some(&name))
    {
        number += 1;
        name = format!("{base}-{number}");
    }
    name
}

fn routine(name: &str, check: &Check, projects: &[Project]) -> Json {
    let (timeout_s, why): (i64, _) = match check.purpose {
        Purpose::All => (1800, "The project's own checks pass"),
        Purpose::Format => (300, "The code stays formatted"),
        Purpose::Lint => (900, "The code stays free of lints"),
        Purpose::Types => (900, "The types agree"),
        Purpose::Test => (1800, "The tests pass"),
    };
    let mut managers = Vec::new();
    let mut requires = Vec::new();
    for project in projects.iter().filter(|project| relies_on(check, project)) {
        managers.push(project.manager);
        if let Some(path) = installed_path(check, project)
            && !requires.contains(&path)
        {
            requires.push(path);
        }
    }
    managers.extend(check.trail.uses_uv.then_some("uv"));
    let mut env = object! {};
    for (users, variable, value) in VARIABLES {
        if managers.iter().any(|manager| is_among(manager, users)) {
            env = env.with(variable, value);
        }
    }
    let folder = &check.project.folder.path;
    object! {"name": name, "cadence": "daily", "timeout_s": timeout_s, "command": Json::list(&check.command), "why": why}
        .with_some("cwd", (!folder.is_empty()).then_some(folder))
        .with("inputs", Json::list([inputs(check)]))
        .with_some("requires", (!requires.is_empty()).then(|| Json::list(&requires)))
        .with_some("env", (!env.members().is_empty()).then_some(env))
        .with_some("confine", check.trail.unknown.as_ref().map(|_| "required"))
        .with("ci", true)
}

/// Whether `check` uses the dependencies of `project`. A recipe may use those of any folder that it works in.
fn relies_on(check: &Check, project: &Project) -> bool {
    let is_beside = project.folder == check.project.folder;
    let works_there = |(folder, _): &(String, String)| *folder == project.folder.path;
    match check.project.kind {
        Kind::Make | Kind::Just => is_beside || check.trail.commands.iter().any(works_there),
        kind => is_beside && project.kind == kind,
    }
}

/// What must be there before `check` can use `project`.
fn installed_path(check: &Check, project: &Project) -> Option<String> {
    let runs_script = check
        .trail
        .tasks
        .iter()
        .any(|(_, kind, _)| *kind == Kind::Node);
    let is_own = check.project.kind == project.kind;
    let package = project.folder.package_json();
    let has_packages = |key| {
        package
            .get(key)
            .is_some_and(|list| !list.members().is_empty())
    };
    let name = match project.kind {
        // Yarn may keep its packages elsewhere.
        Kind::Node if project.workspace.has(".pnp.cjs") => ".pnp.cjs",
        Kind::Node
            if runs_script && (has_packages("dependencies") || has_packages("devDependencies")) =>
        {
            "node_modules"
        }
        Kind::Python if check.trail.uses_uv || (is_own && project.manager == "uv") => ".venv",
        Kind::Cargo if check.command.iter().any(|word| word == "--locked") => "Cargo.lock",
        _ => return None,
    };
    Some(project.workspace.path_of(name))
}

/// The project's whole folder, or the whole clone where it may use files outside: too little gives a false pass.
fn inputs(check: &Check) -> String {
    let workspace = &check.project.workspace;
    let manifests =
        workspace.texts("package.json tsconfig.json Cargo.toml go.mod pyproject.toml Makefile");
    let looks_up =
        check.trail.looks_up || manifests.contains("../") || manifests.contains("\"..\"");
    let is_literal = !workspace.path.contains(['*', '?', '[', '\\', '\n']);
    if workspace.path.is_empty() || looks_up || !is_literal {
        return ".".into();
    }
    format!("/{}/", workspace.path)
}

/// A file that is already long gets room to spare, so that a healthy project starts clean.
fn instruction_limits(top: &Folder) -> Json {
    let mut limits = object! {};
    for name in ["AGENTS.md", "CLAUDE.md", "GEMINI.md"] {
        if name == "AGENTS.md" || top.has(name) {
            let bytes = top
                .root
                .join(name)
                .metadata()
                .map_or(0, |file| file.len() as usize);
            let roomy = (bytes * 5 / 4).next_multiple_of(1024) + 1024;
            limits = limits.with(name, roomy.max(INSTRUCTIONS_LIMIT) as i64);
        }
    }
    limits
}
