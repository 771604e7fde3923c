//! The daily GitHub Actions workflow for a user's repository.
//!
//! It must never be green while it checks nothing: it installs what the checks need, and runs them with `--strict`.

use super::starter::folder::Folder;
use super::starter::projects::{self, Kind, Project};
use crate::VERSION;
use crate::agents::wiring::{Launcher, typed_from_top};
use crate::error::{Result, refuse};
use crate::json::quote;
use crate::registry::Registry;
use crate::repo::git;
use crate::sys::{RELEASE_TARGET, process};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::Command;

pub const PATH: &str = ".github/workflows/routines.yml";
const X86_TARGET: &str = "x86_64-unknown-linux-musl";
const X86_RUNNER: &str = "ubuntu-24.04";
const ARM_RUNNER: &str = "ubuntu-24.04-arm";
/// For the checkout and the installs.
const SETUP_MINUTES: f64 = 15.0;
/// GitHub ends any job on its own runners then.
const MAX_MINUTES: f64 = 360.0;

/// The binary that the workflow runs, and where.
pub struct Workflow<'a> {
    root: &'a Path,
    /// Its path, if it is committed. Otherwise it is downloaded.
    committed: Option<&'a str>,
    runner: &'static str,
}

impl<'a> Workflow<'a> {
    /// Refuses a committed binary that no runner could start.
    pub fn new(root: &'a Path, launcher: &'a Launcher) -> Result<Workflow<'a>> {
        let in_clone = launcher.in_clone.as_deref();
        let committed = in_clone.filter(|path| !git::ignores(root, path));
        let mut runner = if target() == X86_TARGET {
            X86_RUNNER
        } else {
            ARM_RUNNER
        };
        let mut header = [0; 20];
        if let Some(path) = committed
            && let Ok(mut file) = File::open(root.join(path))
            && file.read(&mut header).is_ok()
        {
            runner = match header {
                // An ELF header ends here with the number of its processor.
                [0x7f, b'E', b'L', b'F', .., 183, 0] => ARM_RUNNER,
                [0x7f, b'E', b'L', b'F', ..] | [b'#', b'!', ..] => X86_RUNNER,
                _ => refuse!(
                    File,
                    "the workflow runs on Linux, where {path} cannot start; get every platform's binary with `install.sh --clone . --all`, or leave out --ci"
                ),
            };
        }
        Ok(Workflow {
            root,
            committed,
            runner,
        })
    }

    /// What must still be done before the workflow can pass.
    pub fn advice(&self, registry: Option<&Registry>) -> Vec<String> {
        let mut advice = Vec::new();
        if self.committed.is_none() {
            advice.push(format!(
                "GitHub: set the repository variable ROUTINES_RELEASES to the URL that holds the release folders (v{VERSION} and so on), or commit the binary and run init --ci from it"
            ));
        }
        if registry.is_some_and(|registry| !registry.routines.iter().any(|routine| routine.ci)) {
            advice.push("GitHub: the workflow fails until a routine has \"ci\": true".into());
        }
        advice
    }

    pub fn text(&self, registry: Option<&Registry>) -> String {
        let runner = self.runner;
        let minutes = minutes(registry);
        let mut steps = String::new();
        if self.root.join(".gitmodules").exists() {
            steps += "          submodules: recursive\n";
        }
        let program = match self.committed {
            Some(path) => typed_from_top(Some(path)),
            None => {
                steps += &download_step();
                r#""$RUNNER_TEMP/routines""#.into()
            }
        };
        for project in projects::find(self.root) {
            // A workspace's members are installed with it.
            if project.folder != project.workspace {
                continue;
            }
            for step in [tool_step(&project), install_step(&project)] {
                if !steps.contains(&step) {
                    steps += &step;
                }
            }
        }
        steps += "      # Install anything else that the routines need here.\n";
        let command = format!("{} run --ci --strict", literal(&program));
        steps += &run_step("Run the routines", "", &command);
        format!(
            "name: routines

on:
  schedule:
    - cron: \"17 5 * * *\"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  routines:
    runs-on: {runner}
    timeout-minutes: {minutes}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
{steps}"
        )
    }
}

/// The artifact to download.
fn target() -> &'static str {
    RELEASE_TARGET.unwrap_or(X86_TARGET)
}

/// Enough for every routine to reach its own timeout, one after another.
fn minutes(registry: Option<&Registry>) -> u32 {
    let mut minutes = SETUP_MINUTES;
    for routine in registry.map_or(&[][..], |registry| &registry.routines) {
        if routine.ci {
            minutes += (routine.timeout_s / 60.0).ceil();
        }
    }
    minutes.min(MAX_MINUTES) as u32
}

/// `text`, such that GitHub finds no expression in it.
fn literal(text: &str) -> String {
    text.replace("${{", "${{ '${{' }}")
}

/// A step that runs `script` in `folder`. In a block, YAML takes the script's quotes as text.
fn run_step(name: &str, folder: &str, script: &str) -> String {
    let mut step = format!("      - name: {name}\n");
    if !folder.is_empty() {
        step += &format!("        working-directory: {}\n", quote(&literal(folder)));
    }
    step += "        run: |\n";
    for line in script.lines() {
        step += &format!("          {line}\n");
    }
    step
}

/// The step that sets up the project's language, in the version that it or the clone's top names.
fn tool_step(project: &Project) -> String {
    let (tool, version_files, usual, more) = match (project.kind, project.manager) {
        (Kind::Node, _) => (
            "node",
            ".nvmrc .node-version",
            "lts/*",
            "          package-manager-cache: false\n",
        ),
        (Kind::Python, "pip" | "poetry") => ("python", ".python-version", "3.x", ""),
        (Kind::Go, _) => ("go", "go.mod", "stable", "          cache: false\n"),
        // The runner has rustup and make, and uv gets its own Python.
        _ => return String::new(),
    };
    let mut version = format!("version: \"{usual}\"");
    for folder in [&Folder::top(project.folder.root), &project.folder] {
        if let Some(name) = folder.first_of(version_files) {
            version = format!("version-file: {}", quote(&literal(&folder.path_of(name))));
        }
    }
    format!(
        "      - uses: actions/setup-{tool}@v7\n        with:\n          {tool}-{version}\n{more}"
    )
}

fn install_step(project: &Project) -> String {
    let script = install_script(project);
    if script.is_empty() {
        return script;
    }
    let name = format!("Install for {}", project.manager);
    run_step(&name, &project.folder.path, &script)
}

/// Installs the package manager and the dependencies. With a lock file, it fails rather than depart from it.
fn install_script(project: &Project) -> String {
    let folder = &project.folder;
    // The commands, the lock files, and the option that holds the last command to those.
    let (commands, lock_files, option) = match project.manager {
        "npm" => ("npm", "package-lock.json npm-shrinkwrap.json", " ci"),
        "pnpm" => (
            "npm install --global pnpm\npnpm install",
            "pnpm-lock.yaml",
            " --frozen-lockfile",
        ),
        "yarn" => (
            "npm install --global --force corepack\nyarn install",
            "yarn.lock",
            " --frozen-lockfile",
        ),
        "bun" => (
            "npm install --global bun\nbun install",
            "bun.lock bun.lockb",
            " --frozen-lockfile",
        ),
        "uv" => (
            "pipx install uv\nuv sync --all-packages",
            "uv.lock",
            " --locked",
        ),
        "poetry" => (
            "pipx install poetry\npoetry install --all-extras --all-groups",
            "",
            "",
        ),
        // A toolchain that the project pins would otherwise come without its linters.
        "cargo" => (
            "rustup set profile default\ncargo fetch",
            "Cargo.lock",
            " --locked",
        ),
        "go" => ("go mod download", "", ""),
        "just" => ("pipx install rust-just", "", ""),
        "pip" => return pip_script(project),
        _ => return String::new(),
    };
    let mut script = String::from(commands);
    let lock_file = folder.first_of(lock_files);
    if lock_file.is_some_and(|name| !folder.ignores(name)) {
        script += option;
    } else if project.manager == "npm" {
        script += " install";
    }
    // Test tools may be in any extra or group, but those that conflict cannot all be installed.
    if project.manager == "uv" && !folder.text("pyproject.toml").contains("conflicts") {
        script += " --all-extras --all-groups";
    }
    script
}

fn pip_script(project: &Project) -> String {
    let folder = &project.folder;
    let mut wanted = String::new();
    for suffix in ["", "-dev", "-test"] {
        let name = format!("requirements{suffix}.txt");
        if folder.has(&name) {
            wanted += &format!(" -r {name}");
        }
    }
    // pip only warns of an extra that the project lacks.
    let manifest = folder.text("pyproject.toml");
    if folder.has("setup.py") || manifest.contains("[build-system]") {
        wanted += " -e '.[dev,test]'";
    }
    if wanted.is_empty() {
        return wanted;
    }
    format!("python3 -m pip install{wanted}")
}

/// A release build pins its own checksum. Any other build pins the version, and takes that release's checksum.
fn download_step() -> String {
    let target = target();
    let own_checksum = || {
        let sum = Command::new("sha256sum")
            .stdin(File::open(process::own_path().ok()?).ok()?)
            .output()
            .ok()?;
        String::from_utf8(sum.stdout.get(..64)?.into()).ok()
    };
    let checksum = match RELEASE_TARGET.and_then(|_| own_checksum()) {
        Some(checksum) => format!("echo \"{checksum}  routines-{target}\""),
        None => {
            format!("curl -fsSL --retry 3 \"$release/SHA256SUMS\" | grep ' routines-{target}$'")
        }
    };
    format!(
        r#"      - name: Fetch routines {VERSION}
        env:
          ROUTINES_RELEASES: ${{{{ vars.ROUTINES_RELEASES }}}}
        run: |
          release="${{ROUTINES_RELEASES:?set this repository variable to the URL that holds the releases}}/v{VERSION}"
          cd "$RUNNER_TEMP"
          curl -fsSL --retry 3 -O "$release/routines-{target}"
          {checksum} | sha256sum -c -
          install -m 755 routines-{target} routines
"#
    )
}
