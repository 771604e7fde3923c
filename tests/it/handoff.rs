//! `check handoff`.

use crate::support::*;

const PYTHON_TEST: &str = "def test_agent_entry_files_stay_short(self):\n    for rel, limit in {\"AGENTS.md\": 1_000,  # a, b\n        'docs/HANDOFF.md': 2000}.items():\n";

fn project() -> Repo {
    let repo = Repo::new();
    repo.write("tests/test_repo.py", PYTHON_TEST);
    repo.write("AGENTS.md", "x".repeat(100));
    repo.write("docs/HANDOFF.md", "x".repeat(100));
    repo.shell("git add -A; git commit -q -m test")
        .env("GIT_COMMITTER_DATE", "2027-01-01T00:00:00Z")
        .run();
    repo
}

fn check(repo: &Repo, day: &str, options: &str) -> Call {
    repo.call(&format!("check handoff {options}"))
        .at(&format!("{day}T00:00:00Z"))
}

#[test]
fn sizes_pass_warn_and_fail_with_problems_last() {
    let repo = project();
    assert_eq!(
        check(&repo, "2027-01-02", "").run(),
        "AGENTS.md: 100 of 1000 bytes, 900 left\ndocs/HANDOFF.md: 100 of 2000 bytes, 1900 left\n\
         docs/HANDOFF.md: last committed 2027-01-01T00:00:00Z, 1.0 days ago\n"
    );
    check(&repo, "2027-01-02", "--warn-fraction 0.1")
        .code(3)
        .run();
    for (size, code, last) in [
        (899, 0, "days ago"),
        (900, 3, "only 100 left"),
        (1000, 3, "only 0 left"),
        (1001, 1, "over its 1000-byte limit"),
    ] {
        repo.write("AGENTS.md", "x".repeat(size));
        has(
            check(&repo, "2027-01-02", "")
                .code(code)
                .run()
                .lines()
                .last()
                .unwrap(),
            &[last],
        );
    }
    repo.shell("rm AGENTS.md").run();
    has(
        &check(&repo, "2027-01-09", "").code(1).run(),
        &["AGENTS.md: missing", "8.0 days ago; check"],
    );
    repo.write("tests/test_repo.py", "");
    has(
        &check(&repo, "2027-01-02", "").code(3).run(),
        &["no size limits found"],
    );
}

#[test]
fn an_old_or_future_commit_needs_a_look_unless_it_is_being_edited() {
    let repo = project();
    check(&repo, "2027-01-04", "").run();
    has(
        &check(&repo, "2027-01-06", "").code(3).run(),
        &["5.0 days ago; check its open items"],
    );
    check(&repo, "2027-01-06", "--max-age-days 10").run();
    has(
        &check(&repo, "2026-12-01", "").code(3).run(),
        &["in the future"],
    );
    repo.write("docs/HANDOFF.md", "new");
    has(
        &check(&repo, "2027-01-06", "").run(),
        &["has uncommitted changes (being edited now)"],
    );
}

#[test]
fn an_age_that_git_cannot_know_is_called_unknown() {
    let repo = project();
    repo.shell(
        r#"git commit -q --allow-empty -m later; git clone -q --depth 1 "file://$PWD" ../shallow"#,
    )
    .run();
    has(
        &check(&repo, "2027-03-01", "").within("../shallow").run(),
        &["shallow clone", "unknown"],
    );
    has(
        &check(&repo, "2027-03-01", "").env("PATH", "/nowhere").run(),
        &["git cannot say when it last changed"],
    );
    repo.write(".git/HEAD", "broken");
    has(
        &check(&repo, "2027-03-01", "").code(3).run(),
        &["git refuses this checkout"],
    );
    repo.shell("rm -rf .git").run();
    has(
        &check(&repo, "2027-03-01", "").run(),
        &["not a git checkout", "unknown"],
    );
}

#[test]
fn a_git_command_that_fails_needs_a_look() {
    for (setting, command) in [("log.date", "log"), ("status.showUntrackedFiles", "status")] {
        let repo = project();
        repo.shell(&format!("git config {setting} bogus")).run();
        assert_eq!(
            check(&repo, "2027-01-02", "")
                .code(3)
                .run()
                .lines()
                .last()
                .unwrap(),
            format!(
                "docs/HANDOFF.md: git refuses this checkout, so its age is unknown; `git {command}` says why"
            )
        );
    }
}

#[test]
fn a_branch_without_commits_is_no_failure_of_git() {
    let repo = project();
    repo.shell("git checkout -q --orphan fresh").run();
    has(
        &check(&repo, "2027-01-02", "").run(),
        &["it was never committed"],
    );
}

#[test]
fn the_registry_can_name_the_files() {
    let repo = project();
    repo.write(
        "docs/routines.json",
        r#"{"routines": [], "handoff": {"file": "NOTES.md", "limits": {"AGENTS.md": 5000}}}"#,
    );
    assert_eq!(
        repo.fails("check handoff"),
        "AGENTS.md: 100 of 5000 bytes, 4900 left\nNOTES.md: missing\n"
    );
    repo.write("NOTES.md", "");
    has(
        &repo.ok("check handoff"),
        &["NOTES.md: git cannot say when it last changed (it was never committed)"],
    );
}
