//! The usual tools of Cargo, Python and Go projects, for what a project has no task of its own.
//!
//! Nothing is stricter than the project: a linter is used only where the project names it, and with the arguments
//! that the project gives it.

use super::Purpose::{self, Format, Lint, Test, Types};
use super::folder::Folder;
use super::hazards;
use super::projects::{self, JUSTFILES, Kind, MAKEFILES, PYTHON_FILES, Project};
use super::shell::{self, words};
use crate::registry::guard::Policy;
use crate::registry::program;
use crate::text::is_among;

pub struct Tool {
    kind: Kind,
    pub name: &'static str,
    pub purpose: Purpose,
    /// How its commands start.
    pub start: &'static str,
    /// Files or words that show that the project uses it. With none, every project of its kind does.
    signs: &'static str,
}

const fn tool(
    kind: Kind,
    name: &'static str,
    purpose: Purpose,
    start: &'static str,
    signs: &'static str,
) -> Tool {
    Tool {
        kind,
        name,
        purpose,
        start,
        signs,
    }
}

static TOOLS: [Tool; 11] = [
    tool(
        Kind::Cargo,
        "cargo-fmt",
        Format,
        "cargo fmt",
        "rustfmt.toml .rustfmt.toml rustfmt",
    ),
    tool(
        Kind::Cargo,
        "cargo-clippy",
        Lint,
        "cargo clippy",
        "clippy.toml .clippy.toml clippy",
    ),
    tool(Kind::Cargo, "cargo-test", Test, "cargo test", ""),
    tool(
        Kind::Python,
        "ruff",
        Lint,
        "ruff check",
        "ruff.toml .ruff.toml [tool.ruff",
    ),
    tool(
        Kind::Python,
        "ruff-format",
        Format,
        "ruff format",
        "ruff-format",
    ),
    tool(Kind::Python, "flake8", Lint, "flake8", ".flake8"),
    tool(
        Kind::Python,
        "mypy",
        Types,
        "mypy",
        "mypy.ini .mypy.ini [tool.mypy [mypy]",
    ),
    tool(Kind::Python, "pytest", Test, "pytest", ""),
    tool(Kind::Python, "unittest", Test, "unittest", ""),
    tool(
        Kind::Go,
        "go-vet",
        Lint,
        "go vet",
        ".golangci.yml .golangci.yaml",
    ),
    tool(Kind::Go, "go-test", Test, "go test", ""),
];

/// The tools that `project` uses, each with its command from the tool's name on.
pub fn used_by(project: &Project) -> Vec<(&'static Tool, Vec<String>)> {
    let folder = &project.folder;
    let notes = notes(folder);
    let mut used = Vec::new();
    for tool in TOOLS.iter().filter(|tool| tool.kind == project.kind) {
        let own = own_arguments(tool, &notes, folder);
        let has_sign = |sign: &str| folder.has(sign) || notes.contains(sign);
        let is_used = tool.signs.is_empty() || own.is_some() || tool.signs.split(' ').any(has_sign);
        if !is_used
            || (tool.kind == Kind::Python
                && tool.purpose == Test
                && tool.name != test_runner(folder, &notes))
        {
            continue;
        }
        let mut command = words(tool.start);
        let arguments = own.unwrap_or_else(|| words(&usual_arguments(tool, folder)));
        // These keep it from writing, whatever its settings say.
        let guard = match tool.name {
            "cargo-fmt" | "ruff-format" => "--check",
            "ruff" => "--no-fix",
            "cargo-clippy" | "cargo-test" if !folder.ignores("Cargo.lock") => "--locked",
            _ => "",
        };
        if !hazards::has_any(&arguments, guard) {
            command.extend(words(guard));
        }
        command.extend(arguments);
        // The word guard would take a folder called `deploy` for an action.
        for (index, _) in Policy::default().objections(&command, &[]) {
            command[index].insert_str(0, "./");
        }
        used.push((tool, command));
    }
    used
}

/// The files in which a project writes down its commands. Those of CI are taken to be about the top folder.
fn notes(folder: &Folder) -> String {
    let mut notes = String::new();
    for names in [
        JUSTFILES,
        MAKEFILES,
        PYTHON_FILES,
        "Cargo.toml .pre-commit-config.yaml .gitlab-ci.yml",
    ] {
        notes += &folder.texts(names);
    }
    let workflows = folder.enter(".github/workflows");
    for name in workflows.names() {
        notes += &workflows.text(&name);
    }
    notes.replace("\\\n", " ").replace("{posargs}", "")
}

/// The arguments in the first line of `notes` that calls `tool` in a way that we can repeat.
fn own_arguments(tool: &Tool, notes: &str, folder: &Folder) -> Option<Vec<String>> {
    let start = words(tool.start);
    for line in notes.lines().filter(|line| line.contains(tool.start)) {
        let mut line = line.trim_start_matches([' ', '\t', '-', '@']);
        for label in ["run:", "commands =", "commands="] {
            line = line.strip_prefix(label).unwrap_or(line);
        }
        for whole in shell::commands(line) {
            let Some(arguments) = shell::from_program(&whole).strip_prefix(&start[..]) else {
                continue;
            };
            // A test run's flags are mostly about CI's machines and reports.
            let is_path = |word: &String| folder.has(word) || word == "./...";
            let is_repeatable = |word: &String| {
                let is_flag = word.starts_with('-') && !word.contains(['$', '{']);
                let is_lint = word.starts_with("clippy::") || is_among(word, "warnings");
                is_path(word) || (tool.purpose != Test && (is_flag || is_lint))
            };
            // A bare name is usually an entry in a list of dependencies.
            let is_call = !arguments.is_empty() || start.len() > 1;
            if is_call && arguments.iter().all(is_repeatable) && hazards::in_flags(&whole).is_none()
            {
                return Some(arguments.to_vec());
            }
        }
    }
    None
}

fn usual_arguments(tool: &Tool, folder: &Folder) -> String {
    let manifest = folder.text("Cargo.toml");
    let is_whole_workspace =
        manifest.contains("[workspace") && !manifest.contains("default-members");
    match tool.name {
        "cargo-fmt" => "--all".into(),
        "cargo-clippy" | "cargo-test" if is_whole_workspace => "--workspace".into(),
        "go-vet" | "go-test" => "./...".into(),
        "mypy" => mypy_targets(folder),
        "pytest" => "-q".into(),
        "unittest" => match projects::python_tests(folder) {
            Some((place, _)) if !folder.enter(place).has("__init__.py") => {
                format!("discover -s {place}")
            }
            _ => "discover".into(),
        },
        _ => String::new(),
    }
}

/// What its settings name, or else the project's packages without their tests.
fn mypy_targets(folder: &Folder) -> String {
    let settings = folder.texts("mypy.ini .mypy.ini pyproject.toml setup.cfg");
    for section in settings.replace(' ', "").split("\n[") {
        let title = section.lines().next().unwrap_or_default();
        if title.ends_with("mypy]")
            && (section.contains("\nfiles=") || section.contains("\npackages="))
        {
            return String::new();
        }
    }
    if folder.has("src") {
        return "src".into();
    }
    let mut packages = folder.names();
    packages.retain(|name| !is_among(name, "test tests") && folder.enter(name).has("__init__.py"));
    if packages.is_empty() {
        return ".".into();
    }
    packages.join(" ")
}

/// `pytest`, `unittest`, or nothing for a Python project without tests.
fn test_runner(folder: &Folder, notes: &str) -> &'static str {
    let names_pytest = notes.contains("pytest")
        || folder
            .first_of("pytest.ini conftest.py tests/conftest.py")
            .is_some();
    match projects::python_tests(folder) {
        Some((_, sources))
            if !names_pytest && sources.iter().all(|source| source.contains("unittest")) =>
        {
            "unittest"
        }
        Some(_) => "pytest",
        None if names_pytest
            && (notes.contains("testpaths") || folder.first_of("tests test").is_some()) =>
        {
            "pytest"
        }
        None => "",
    }
}

/// The words that start `tool` in the project's own environment, unless that lacks it and it is on `PATH`.
pub fn launcher(project: &Project, tool: &Tool) -> &'static str {
    let name = tool.start.split(' ').next().unwrap_or_default();
    let is_global = tool.purpose != Test
        && !project.workspace.has(&format!(".venv/bin/{name}"))
        && program::find(name.as_ref(), project.folder.root, None).is_some();
    match project.manager {
        "poetry" => "poetry run python -m",
        "uv" => "{python} -m",
        "pip" if !is_global => "{python} -m",
        _ => "",
    }
}
