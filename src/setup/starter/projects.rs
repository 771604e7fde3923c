//! Which projects a clone holds: where, of what kind, and with which package manager.
//!
//! Only the team's own code counts: no fixtures, examples, vendored code, submodules or what git ignores.

use super::folder::Folder;
use crate::text::is_among;
use std::path::Path;

const MAX_DEPTH: usize = 3;
const NOT_PROJECTS: &str = "node_modules vendor vendored _vendor third_party third-party thirdparty 3rdparty \
    external extern deps contrib test tests __tests__ testdata test-data testing e2e fixture fixtures __fixtures__ \
    example examples sample samples demo demos template templates playground bench benches benchmark benchmarks \
    fuzz doc docs build dist target out venv site-packages";

pub const MAKEFILES: &str = "GNUmakefile makefile Makefile";
pub const JUSTFILES: &str = "justfile Justfile .justfile";
pub const PYTHON_FILES: &str =
    "pyproject.toml setup.py setup.cfg tox.ini pytest.ini requirements.txt requirements-dev.txt";

/// In the order in which a folder's commands are preferred.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Just,
    Make,
    Node,
    Cargo,
    Python,
    Go,
}

const MANIFESTS: [(Kind, &str); 6] = [
    (Kind::Just, JUSTFILES),
    (Kind::Make, MAKEFILES),
    (Kind::Node, "package.json"),
    (Kind::Cargo, "Cargo.toml"),
    (Kind::Python, PYTHON_FILES),
    (Kind::Go, "go.mod"),
];

/// A kind's manager is the first whose lock file is there, or else its last.
const MANAGERS: [(Kind, &str, &str); 11] = [
    (Kind::Just, "just", ""),
    (Kind::Make, "make", ""),
    (Kind::Node, "pnpm", "pnpm-lock.yaml pnpm-workspace.yaml"),
    (Kind::Node, "bun", "bun.lock bun.lockb bunfig.toml"),
    (Kind::Node, "yarn", "yarn.lock"),
    (Kind::Node, "npm", "package-lock.json"),
    (Kind::Cargo, "cargo", "Cargo.lock"),
    (Kind::Python, "uv", "uv.lock"),
    (Kind::Python, "poetry", "poetry.lock"),
    (Kind::Python, "pip", ""),
    (Kind::Go, "go", "go.sum"),
];

pub struct Project<'a> {
    pub folder: Folder<'a>,
    pub kind: Kind,
    /// The program that installs its dependencies or runs its tasks, such as `pnpm`, `uv` or `make`.
    pub manager: &'static str,
    /// Where its dependencies are installed from: the workspace that it is a member of, or else `folder`.
    pub workspace: Folder<'a>,
}

/// A folder's projects come before those below it. One folder may hold several kinds.
pub fn find(root: &Path) -> Vec<Project<'_>> {
    let mut projects = Vec::new();
    search(&Folder::top(root), 0, &mut projects);
    projects
}

fn search<'a>(folder: &Folder<'a>, depth: usize, projects: &mut Vec<Project<'a>>) {
    let names = folder.names();
    if names.is_empty() {
        return;
    }
    for (kind, manifests) in MANIFESTS {
        let is_here = match folder.first_of(manifests) {
            Some(manifest) => !folder.ignores(manifest),
            // Python needs no manifest.
            None => kind == Kind::Python && depth == 0 && python_tests(folder).is_some(),
        };
        if is_here {
            let workspace = workspace_of(folder, kind, projects);
            projects.push(Project {
                folder: folder.clone(),
                kind,
                manager: manager(&workspace, kind),
                workspace,
            });
        }
    }
    for name in names {
        let below = folder.enter(&name);
        let is_foreign =
            name.starts_with('.') || is_among(&name.to_ascii_lowercase(), NOT_PROJECTS);
        if depth < MAX_DEPTH && !is_foreign && !below.has(".git") {
            search(&below, depth + 1, projects);
        }
    }
}

fn workspace_of<'a>(folder: &Folder<'a>, kind: Kind, projects: &[Project<'a>]) -> Folder<'a> {
    for project in projects {
        let top = &project.folder;
        if project.kind == kind && top.holds(folder) && is_workspace(top, kind) {
            return top.clone();
        }
    }
    folder.clone()
}

fn is_workspace(folder: &Folder, kind: Kind) -> bool {
    match kind {
        Kind::Node => {
            folder.has("pnpm-workspace.yaml") || folder.package_json().get("workspaces").is_some()
        }
        Kind::Cargo => folder.text("Cargo.toml").contains("[workspace"),
        Kind::Python => folder.text("pyproject.toml").contains("[tool.uv.workspace"),
        // A Makefile below another one is usually called by it.
        Kind::Make => true,
        Kind::Just | Kind::Go => false,
    }
}

fn manager(folder: &Folder, kind: Kind) -> &'static str {
    let package = folder.package_json();
    let declared = package.text("packageManager").unwrap_or_default();
    let mut locked = None;
    let mut last = "";
    for (managed, manager, lock_files) in MANAGERS {
        if managed != kind {
            continue;
        }
        if declared.starts_with(manager) {
            return manager;
        }
        if locked.is_none() && folder.first_of(lock_files).is_some() {
            locked = Some(manager);
        }
        last = manager;
    }
    locked.unwrap_or(last)
}

/// The folder that directly holds Python tests, and their text.
pub fn python_tests(folder: &Folder) -> Option<(&'static str, Vec<String>)> {
    for place in ["tests", "test", "."] {
        let tests = folder.enter(place);
        let mut sources = Vec::new();
        for name in tests.names() {
            if name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py")) {
                sources.push(tests.text(&name));
            }
        }
        if !sources.is_empty() {
            return Some((place, sources));
        }
    }
    None
}
