//! Which checks a clone gets: each project's own tasks first, then its tools for what those leave open.
//!
//! A task with a hazard is left out. One that runs something unknown is taken, but only where writes are watched.

use super::Purpose::{self, All, Format, Lint, Test, Types};
use super::follow::{self, Trail};
use super::hazards::Hazard;
use super::projects::{Kind, Project};
use super::shell::words;
use super::{tasks, tools};

/// Of the tasks in one row, the first without a hazard is taken.
const TASK_NAMES: [(Purpose, &str); 6] = [
    (All, "check"),
    (
        Format,
        "format:check format-check fmt:check fmt-check check:format check-format",
    ),
    (Lint, "lint"),
    (Lint, "lint:check lint-check check:lint test:lint"),
    (
        Types,
        "typecheck type-check check-types check:types test:types mypy",
    ),
    (
        Test,
        "test tests test:unit test:run test:ci tests-only unit",
    ),
];

pub struct Check<'a> {
    pub project: &'a Project<'a>,
    /// Without its folder, and not yet fit to be a routine's name.
    pub name: String,
    pub purpose: Purpose,
    pub command: Vec<String>,
    pub trail: Trail,
}

/// The checks, and what would be checks but for the hazard in their trail.
pub fn checks<'a>(projects: &'a [Project<'a>]) -> Vec<Check<'a>> {
    let mut checks = Vec::new();
    for project in projects {
        if !is_left_to_workspace(project, projects, &checks) {
            add_tasks(projects, project, &mut checks);
            add_tools(project, &mut checks);
        }
    }
    let mut index = 0;
    while index < checks.len() {
        if is_run_by_another(index, &checks) {
            checks.remove(index);
        } else {
            index += 1;
        }
    }
    checks
}

impl Check<'_> {
    pub fn is_taken(&self) -> bool {
        self.trail.hazard.is_none()
    }
}

fn is_left_to_workspace(project: &Project, projects: &[Project], checks: &[Check]) -> bool {
    if project.workspace == project.folder {
        return false;
    }
    let is_at_top = |check: &Check| {
        check.is_taken()
            && check.project.folder == project.workspace
            && check.project.kind == project.kind
    };
    let is_beside = |other: &Project| other.folder == project.folder && other.kind != Kind::Make;
    match project.kind {
        Kind::Cargo => true,
        Kind::Make if projects.iter().any(is_beside) => false,
        _ => checks.iter().any(is_at_top),
    }
}

fn add_tasks<'a>(projects: &[Project], project: &'a Project, checks: &mut Vec<Check<'a>>) {
    let manager = project.manager;
    let verb = if project.kind == Kind::Node {
        "run"
    } else {
        ""
    };
    for (purpose, names) in TASK_NAMES {
        for name in names.split(' ') {
            if tasks::named(&project.folder, project.kind, name).is_empty() {
                continue;
            }
            let trail = follow::task(projects, project, name);
            let is_taken = trail.hazard.is_none();
            checks.push(Check {
                project,
                name: format!("{manager}-{name}"),
                purpose,
                command: words(&format!("{manager} {verb} {name}")),
                trail,
            });
            if is_taken {
                break;
            }
        }
    }
}

fn add_tools<'a>(project: &'a Project, checks: &mut Vec<Check<'a>>) {
    let tasks_end = checks.len();
    for (tool, call) in tools::used_by(project) {
        if checks[..tasks_end]
            .iter()
            .any(|check| replaces(check, project, tool))
        {
            continue;
        }
        let hazard = follow::hazard_in_settings(&project.folder, &call[0], &call[1..]);
        let trail = Trail {
            hazard: hazard.map(|hazard| (hazard, call.join(" "))),
            ..Trail::default()
        };
        let mut command = words(tools::launcher(project, tool));
        command.extend(call);
        checks.push(Check {
            project,
            name: tool.name.into(),
            purpose: tool.purpose,
            command,
            trail,
        });
    }
}

/// Whether `check` runs `tool`, or is how the project does the tool's job.
fn replaces(check: &Check, project: &Project, tool: &tools::Tool) -> bool {
    // A tool that the project's `lint` does not run may well fail, whatever settings are left for it.
    let is_same_purpose =
        check.purpose == tool.purpose || (check.purpose == Lint && tool.purpose != Test);
    let has_same_job = check.project.folder == project.folder
        && matches!(check.project.kind, Kind::Make | Kind::Just)
        && is_same_purpose;
    let runs_it = |(folder, command): &(String, String)| {
        *folder == project.folder.path && command.starts_with(tool.start)
    };
    match check.trail.hazard {
        None => has_same_job || check.trail.commands.iter().any(runs_it),
        // The bare tool would need the browser too.
        Some((hazard, _)) => has_same_job && hazard == Hazard::Browser,
    }
}

/// A check that runs everywhere is not given up for one that does not.
fn is_run_by_another(index: usize, checks: &[Check]) -> bool {
    let trail = &checks[index].trail;
    let Some(task) = trail.tasks.first() else {
        return false;
    };
    for (other_index, other) in checks.iter().enumerate() {
        let runs_as_widely = other.trail.unknown.is_none() || trail.unknown.is_some();
        if other_index != index
            && other.is_taken()
            && runs_as_widely
            && other.trail.tasks.contains(task)
        {
            return true;
        }
    }
    false
}
