//! The text of the workflow that `init --ci` writes.

use crate::support::*;

const PATH: &str = ".github/workflows/routines.yml";
const LAUNCHER: &str = "#!/bin/sh\n";
const INIT: &str = "init --ci --agent claude --bin bin/routines";

/// A clone with `files`, where a name alone stands for a file that holds `{}`.
fn clone_with(files: &[&str]) -> Repo {
    let repo = Repo::new();
    repo.write("bin/routines", LAUNCHER);
    for file in files {
        let (name, text) = file.split_once('=').unwrap_or((file, "{}"));
        repo.write(name, text);
    }
    repo
}

fn workflow(repo: &Repo) -> String {
    repo.ok(INIT);
    repo.read(PATH).split_once('\n').unwrap().1.into()
}

/// What lies between the checkout and the run.
fn installs(files: &[&str]) -> String {
    let text = workflow(&clone_with(files));
    let (_, after) = text.split_once("persist-credentials: false\n").unwrap();
    after.split_once("      # Install").unwrap().0.into()
}

#[test]
fn each_project_is_installed_from_its_lock_file() {
    let repo = clone_with(&[
        ".gitmodules=",
        ".nvmrc=24",
        "Cargo.toml=[workspace]",
        "Cargo.lock",
        "member/Cargo.toml",
        "api/pyproject.toml",
        "api/uv.lock",
        r#"web/package.json={"scripts": {"test": "node --test"}}"#,
        "web/package-lock.json",
    ]);
    let expected = r#"name: routines

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  routines:
    runs-on: ubuntu-24.04
    timeout-minutes: 76
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
          submodules: recursive
      - name: Install for cargo
        run: |
          rustup set profile default
          cargo fetch --locked
      - name: Install for uv
        working-directory: "api"
        run: |
          pipx install uv
          uv sync --all-packages --locked --all-extras --all-groups
      - uses: actions/setup-node@v7
        with:
          node-version-file: ".nvmrc"
          package-manager-cache: false
      - name: Install for npm
        working-directory: "web"
        run: |
          npm ci
      # Install anything else that the routines need here.
      - name: Run the routines
        run: |
          ./bin/routines run --ci --strict
"#;
    assert_eq!(workflow(&repo), expected);
    has(&repo.ok(INIT), &["nothing to change"]);
}

#[test]
fn each_manager_has_its_own_command() {
    let cases: [(&[&str], &str); 12] = [
        (&["package.json"], "npm install"),
        (
            &[
                "package.json",
                "package-lock.json",
                ".gitignore=*-lock.json",
            ],
            "npm install",
        ),
        (
            &["package.json", "pnpm-lock.yaml"],
            "pnpm install --frozen-lockfile",
        ),
        (
            &["package.json", "yarn.lock"],
            "yarn install --frozen-lockfile",
        ),
        (
            &["package.json", "bun.lock"],
            "bun install --frozen-lockfile",
        ),
        (&["Cargo.toml"], "cargo fetch"),
        (&["go.mod"], "go mod download"),
        (&["justfile"], "pipx install rust-just"),
        (
            &["pyproject.toml=conflicts = []", "uv.lock"],
            "uv sync --all-packages --locked",
        ),
        (
            &["pyproject.toml", "poetry.lock"],
            "poetry install --all-extras --all-groups",
        ),
        (
            &["requirements.txt", "setup.py"],
            "python3 -m pip install -r requirements.txt -e '.[dev,test]'",
        ),
        (&["Makefile"], ""),
    ];
    for (files, command) in cases {
        let steps = installs(files);
        let last = steps.lines().last().unwrap_or_default();
        assert_eq!(last.trim(), command, "{files:?}");
    }
}

#[test]
fn a_folders_name_stays_text() {
    let expected = r#"      - uses: actions/setup-go@v7
        with:
          go-version-file: "a: \"${{ '${{' }} b }}/go.mod"
          cache: false
      - name: Install for go
        working-directory: "a: \"${{ '${{' }} b }}"
        run: |
          go mod download
"#;
    assert_eq!(installs(&["a: \"${{ b }}/go.mod"]), expected);
}

#[test]
fn the_job_outlasts_its_routines_up_to_githubs_limit() {
    for (count, minutes) in [(0, 15), (2, 77), (12, 360)] {
        let mut routines = vec![sh("not-in-ci", "true")];
        for number in 0..count {
            let fields = r#""ci": true, "timeout_s": 1801"#;
            routines.push(sh_with(&format!("r{number}"), "true", fields));
        }
        let repo = Repo::with(&routines);
        let advises = repo.ok("init --ci").contains("fails until a routine has");
        assert_eq!(advises, count == 0);
        has(&repo.read(PATH), &[&format!("minutes: {minutes}\n")]);
    }
}

#[test]
fn a_committed_binary_gets_its_runner_or_is_refused() {
    for (processor, runner) in [(62, "ubuntu-24.04\n"), (183, "ubuntu-24.04-arm\n")] {
        let repo = Repo::new();
        let header = [&b"\x7fELF"[..], &[0; 14], &[processor, 0]].concat();
        repo.write("bin/routines", header);
        has(&workflow(&repo), &[runner]);
    }
    let repo = Repo::new();
    repo.write("bin/routines", b"\xcf\xfa\xed\xfe");
    let refusal = repo.call(INIT).refused();
    has(&refusal, &["bin/routines cannot start", "--all"]);
    assert!(!repo.exists(".claude") && !repo.exists(PATH));
}

#[test]
fn the_workflow_of_0_1_0_is_replaced_or_removed() {
    let repo = clone_with(&[]);
    let old = source_text("tests/data/0.1.0/workflow.txt");
    repo.write(PATH, &old);
    assert_eq!(workflow(&repo), workflow(&clone_with(&[])));
    repo.write(PATH, &old);
    repo.ok("init --remove");
    assert!(!repo.exists(PATH));
}
