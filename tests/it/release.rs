//! The installer and the workflows, as far as they need no network. `make test-release` covers the rest.

use crate::support::*;

const TARGETS: &str =
    "x86_64-unknown-linux-musl aarch64-unknown-linux-musl aarch64-apple-darwin x86_64-apple-darwin";
const SUMS: &str = "if command -v sha256sum >/dev/null; then sha256sum routines-*; else shasum -a 256 routines-*; fi > SHA256SUMS";

/// Lays out a release in `folder`, with the binary under test standing in for every platform's.
pub fn lay_out_release(repo: &Repo, folder: &str) {
    repo.shell(&format!(
        r#"mkdir {folder}; cd {folder}; for target in {TARGETS}; do cp "$BIN" routines-$target; done; {SUMS}"#
    ))
    .run();
}

fn install(repo: &Repo, words: &str) -> Call {
    repo.program("sh")
        .args([source("scripts/install.sh")])
        .args(["--from", "../release"])
        .args(words.split_whitespace())
}

#[test]
fn the_installer_checks_before_it_replaces() {
    let repo = Repo::new();
    lay_out_release(&repo, "../release");
    has(&install(&repo, "").run(), &["home/.local/bin to PATH"]);
    has(&install(&repo, "--to ../bin").run(), &["Next, in a clone"]);
    repo.shell("for file in ../release/routines-*; do echo >> $file; done")
        .run();
    install(&repo, "--to ../bin")
        .code(1)
        .complains("does not match its checksum")
        .run();
    repo.shell(r#"cmp "$BIN" ../bin/routines"#).run();
    assert_eq!(repo.names_in("../bin"), ["routines"]);
}

#[test]
fn the_installer_picks_this_machines_artifact() {
    let repo = Repo::new();
    let label = "for target in $TARGETS; do echo $target > routines-$target; done";
    repo.shell(&format!("mkdir ../release; cd ../release; {label}; {SUMS}"))
        .env("TARGETS", TARGETS)
        .run();
    repo.shell("echo 'echo $MACHINE' > ../bin/uname; chmod +x ../bin/uname")
        .run();
    for (machine, target) in [
        ("Darwin arm64", "aarch64-apple-darwin"),
        ("Darwin x86_64", "x86_64-apple-darwin"),
        ("Linux aarch64", "aarch64-unknown-linux-musl"),
        ("Linux x86_64", "x86_64-unknown-linux-musl"),
    ] {
        install(&repo, "--to ../out").env("MACHINE", machine).run();
        assert_eq!(repo.read("../out/routines").trim(), target);
    }
    install(&repo, "--to ../out")
        .env("MACHINE", "MINGW64_NT-10.0 x86_64")
        .code(126)
        .complains("on Windows, use WSL")
        .run();
}

#[test]
fn a_mixed_team_gets_a_launcher_that_hooks_and_the_workflow_call() {
    let repo = Repo::with(&[sh_with("a", "exit 3", r#""ci": true"#)]);
    lay_out_release(&repo, "../release");
    install(&repo, "--clone . --all").run();
    assert_eq!(repo.names_in("bin").len(), 5);
    repo.shell(r#"ln -s "$PWD/bin/routines" ../bin/linked; linked --version"#)
        .run();
    repo.shell("bin/routines init --agent claude --ci").run();
    has(
        &repo.read(".claude/settings.json"),
        &["/bin/routines hook claude start"],
    );
    let workflow = repo.read(".github/workflows/routines.yml");
    let step = workflow.lines().last().unwrap().trim();
    assert_eq!(step, "./bin/routines run --ci --strict");
    has(&repo.shell(step).code(1).run(), &["attention"]);
}

#[test]
fn daily_workflows_only_read() {
    let repo = Repo::new();
    repo.ok("init --ci");
    for workflow in [
        repo.read(".github/workflows/routines.yml"),
        source_text(".github/workflows/routines.yml"),
    ] {
        let promises = [
            "schedule:",
            "workflow_dispatch:",
            "contents: read",
            "persist-credentials: false",
            "timeout-minutes: ",
        ];
        has(&workflow, &promises);
        has(&workflow, &["\"$RUNNER_TEMP/routines\" run --ci --strict"]);
        lacks(
            &workflow,
            &["write", "secrets.", "pull_request_target", "cargo"],
        );
    }
}
