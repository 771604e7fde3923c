//! A first registry: read-only checks for the kind of project that a clone holds.

use crate::json::{self, Json, object};
use crate::registry::program;
use crate::repo::git;
use crate::sys::files;
use std::path::Path;

/// Codex reads no more of an instruction file than this.
const INSTRUCTIONS_LIMIT: u64 = 32 << 10;

fn routine(name: &str, timeout_s: i64, command: &[&str], why: &str) -> Json {
    object! {"name": name, "cadence": "daily", "timeout_s": timeout_s, "command": Json::list(command.iter().copied()), "why": why, "ci": true}
}

struct Sources<'a>(&'a Path);

impl Sources<'_> {
    fn has(&self, path: &str) -> bool {
        self.0.join(path).exists()
    }

    fn text(&self, path: &str) -> String {
        String::from_utf8_lossy(
            &files::read(&self.0.join(path), 8 << 20)
                .ok()
                .flatten()
                .unwrap_or_default(),
        )
        .into()
    }

    fn cargo(&self) -> Vec<Json> {
        // Cargo would have to write a missing lock file, and the clone is read-only.
        let needs = (!self.has("Cargo.lock") && !git::ignores(self.0, "Cargo.lock"))
            .then(|| Json::list(["Cargo.lock"]));
        let lint = [
            "cargo",
            "clippy",
            "--workspace",
            "--all-targets",
            "--",
            "-D",
            "warnings",
        ];
        vec![
            routine(
                "cargo-fmt",
                60,
                &["cargo", "fmt", "--all", "--check"],
                "The code stays formatted",
            ),
            routine("cargo-clippy", 900, &lint, "The code stays free of lints")
                .with_some("requires", needs.clone()),
            routine(
                "cargo-test",
                1800,
                &["cargo", "test", "--workspace"],
                "The tests pass",
            )
            .with_some("requires", needs),
        ]
    }

    fn npm(&self) -> Vec<Json> {
        let package = json::parse_loosely(self.text("package.json").as_bytes())
            .map(|(package, _)| package)
            .unwrap_or_default();
        let has_packages = ["dependencies", "devDependencies"].iter().any(|key| {
            package
                .get(key)
                .is_some_and(|list| !list.members().is_empty())
        });
        let is_check = |script: &str| {
            ![
                "no test specified",
                "--fix",
                "--write",
                "--watch",
                "--update",
            ]
            .iter()
            .any(|sign| script.contains(sign))
        };
        let scripts = [
            ("lint", "The code stays free of lints"),
            ("typecheck", "The types agree"),
            ("test", "The tests pass"),
        ];
        let checks = scripts.into_iter().filter(|(name, _)| {
            package
                .get("scripts")
                .and_then(|scripts| scripts.text(name))
                .is_some_and(is_check)
        });
        let check = |(name, why): (&str, &str)| {
            routine(&format!("npm-{name}"), 900, &["npm", "run", name], why)
                .with("env", object! {"CI": "true"})
                .with_some(
                    "requires",
                    has_packages.then(|| Json::list(["node_modules"])),
                )
        };
        checks.map(check).collect()
    }

    fn python(&self) -> Vec<Json> {
        let files = [
            "pyproject.toml",
            "setup.cfg",
            "setup.py",
            "tox.ini",
            "requirements.txt",
            "requirements-dev.txt",
        ];
        let settings = files.map(|path| self.text(path)).concat();
        let uses = |sign: &str, files: &[&str]| {
            settings.contains(sign) || files.iter().any(|path| self.has(path))
        };
        let is_test = |name: &str| {
            name.ends_with(".py") && (name.starts_with("test_") || name.ends_with("_test.py"))
        };
        let tests_in = |folder: &str| {
            let names = std::fs::read_dir(self.0.join(folder))
                .into_iter()
                .flatten()
                .flatten()
                .filter_map(|entry| entry.file_name().into_string().ok());
            names
                .filter(|name| is_test(name))
                .map(|name| self.text(&format!("{folder}/{name}")))
                .collect::<Vec<_>>()
        };
        let tests = ["tests", "test", "."]
            .into_iter()
            .map(|folder| (folder, tests_in(folder)))
            .find(|(_, sources)| !sources.is_empty());
        let mut checks = Vec::new();
        if uses("[tool.ruff", &["ruff.toml", ".ruff.toml"]) {
            checks.push(self.python_tool(
                "ruff",
                &["check", "--no-fix"],
                "The code stays free of lints",
            ));
        }
        if uses("[tool.mypy", &["mypy.ini", ".mypy.ini"]) {
            let targets: &[&str] = if settings.contains("\nfiles =") {
                &[]
            } else if self.has("src") {
                &["src"]
            } else {
                &["."]
            };
            checks.push(self.python_tool("mypy", targets, "The types agree"));
        }
        let uses_pytest = uses(
            "pytest",
            &["pytest.ini", "conftest.py", "tests/conftest.py"],
        );
        match tests {
            Some((folder, sources))
                if !uses_pytest && sources.iter().all(|source| source.contains("unittest")) =>
            {
                checks.push(routine(
                    "unittest",
                    900,
                    &["{python}", "-m", "unittest", "discover", "-s", folder],
                    "The tests pass",
                ));
            }
            None if !(uses_pytest && self.has("tests")) => {}
            _ => checks.push(routine(
                "pytest",
                900,
                &["{python}", "-m", "pytest", "-q"],
                "The tests pass",
            )),
        }
        checks
    }

    /// From the project's own environment, unless it has none and the tool is on `PATH`.
    fn python_tool(&self, tool: &str, arguments: &[&str], why: &str) -> Json {
        let is_global = !self.has(&format!(".venv/bin/{tool}"))
            && program::find(tool.as_ref(), self.0, None).is_some();
        let start: &[&str] = if is_global {
            &[tool]
        } else {
            &["{python}", "-m", tool]
        };
        routine(tool, 600, &[start, arguments].concat(), why)
    }

    fn go(&self) -> Vec<Json> {
        vec![
            routine(
                "go-vet",
                600,
                &["go", "vet", "./..."],
                "The code stays free of suspect constructs",
            ),
            routine("go-test", 900, &["go", "test", "./..."], "The tests pass"),
        ]
    }
}

/// The registry's text.
pub fn registry(root: &Path, is_gated: bool) -> String {
    let clone = Sources(root);
    let mut routines = if clone.has("Cargo.toml") {
        clone.cargo()
    } else {
        Vec::new()
    };
    routines.extend(clone.npm().into_iter().chain(clone.python()));
    routines.extend(if clone.has("go.mod") {
        clone.go()
    } else {
        Vec::new()
    });
    if is_gated {
        for routine in &mut routines {
            *routine = routine.clone().with("gate", true);
        }
    }
    routines.push(routine(
        "handoff",
        60,
        &["{routines}", "check", "handoff"],
        "The instruction files stay short enough for agents to read",
    ));
    let files = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"]
        .into_iter()
        .filter(|path| *path == "AGENTS.md" || clone.has(path));
    // A file that is already long gets room to spare, so that a healthy project starts clean.
    let limit = |path: &str| {
        INSTRUCTIONS_LIMIT
            .max((clone.text(path).len() as u64 * 5 / 4).next_multiple_of(1024) + 1024)
            as i64
    };
    let limits = files.fold(object! {}, |limits, path| limits.with(path, limit(path)));
    object! {"handoff": object! {"limits": limits}, "routines": Json::list(routines)}.pretty()
}
