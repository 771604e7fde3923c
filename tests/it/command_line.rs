//! Arguments, help, completions, and finding the clone.

use crate::support::*;
use std::os::unix::ffi::OsStrExt;

#[test]
fn usage_errors_name_the_cause_and_suggest_the_nearest_name() {
    let repo = Repo::with(&[sh("links", "true")]);
    for (words, cause) in [
        ("cron", "a command is needed"),
        ("stauts", "did you mean status?"),
        ("rnu --name hook", "did you mean run?"),
        ("rnu --name hook --strict", "did you mean run?"),
        ("--bogus run --name hook --due", "unknown option"),
        ("cron hook claude start", "unknown command"),
        (
            "status --json --brief",
            "--brief is not allowed with --json",
        ),
        ("cron", "create, list, delete"),
        ("cron lst", "did you mean list?"),
        ("check nothing", "choose from handoff"),
        ("run --strcit", "did you mean --strict?"),
        ("run --due --ci", "--ci is not allowed with --due"),
        ("run --name", "--name needs a value"),
        ("run --name --strict", "--name needs a value"),
        ("run --due=1", "takes no value"),
        (
            "run --name lnks --name x",
            "no routine named lnks, x; see routines list; did you mean links?",
        ),
        ("run --budget -1", "--budget must be a number"),
        ("run --budget nan", "--budget must be a number"),
        ("run --jobs 0", "--jobs must be a number from 1"),
        ("list extra", "unexpected argument 'extra'"),
        ("log", "NAME is missing"),
        ("init --agent cluade", "did you mean claude?"),
        ("-C nowhere list", "cannot use the folder nowhere"),
    ] {
        has(&repo.call(words).refused(), &[cause]);
    }
    has(
        &repo
            .call("log")
            .args([std::ffi::OsStr::from_bytes(b"\xff")])
            .refused(),
        &["not UTF-8"],
    );
    has(
        &repo.call("due").at("tomorrow").refused(),
        &["ROUTINES_NOW must be an RFC 3339 time"],
    );
    assert!(!repo.exists(".routines"));
}

#[test]
fn a_hook_call_with_wrong_arguments_complains_but_never_blocks_the_agent() {
    let repo = Repo::new();
    for words in [
        "hook",
        "hook claude",
        "hook newer-agent start",
        "hook claude start --newer-option",
        "--newer-option hook claude newer-event",
        "--newer-option value hook newer-agent start",
        "-C hook claude start",
    ] {
        assert_eq!(repo.call(words).complains("usage: routines").run(), "");
    }
}

#[test]
fn help_version_and_the_man_page_need_no_clone() {
    let repo = Repo::new();
    assert_eq!(
        repo.ok("--version"),
        format!("routines {}\n", env!("CARGO_PKG_VERSION"))
    );
    has(
        &repo.ok("run --help"),
        &[
            "usage: routines run [NAME]... [--due | --ci | --failed] [--name NAME]...",
            "--budget S",
        ],
    );
    assert_eq!(repo.ok("help cron create"), repo.ok("cron create -h"));
    has(&repo.ok("cron --help"), &["cron poll"]);
    has(
        &repo.ok("man"),
        &[".TH ROUTINES 1", ".SS cron create", r"\-\-max\-age\-days"],
    );
}

#[test]
fn completions_offer_what_the_table_has() {
    let repo = Repo::new();
    for shell in ["bash", "zsh", "fish"] {
        has(
            &repo.ok(&format!("completions {shell}")),
            &[
                "--warn-fraction",
                "claude codex gemini copilot kimi",
                "create list delete",
            ],
        );
    }
}

#[test]
fn global_options_work_on_either_side_and_with_an_equals_sign() {
    let repo = Repo::with(&[sh("default", "true")]);
    repo.write(
        "sub/other.json",
        format!("{{\"routines\": [{}]}}", sh("other", "pwd")),
    );
    repo.call("--registry other.json run --state=st --background")
        .within("sub")
        .run();
    eventually(|| repo.ok("-C sub due --registry=other.json --state st") == "nothing is due\n");
    assert_eq!(
        repo.ok("-C sub --registry other.json --state st log -- other")
            .trim_end(),
        repo.root.to_str().unwrap()
    );
    assert!(!repo.exists(".routines"));
}

#[test]
fn the_search_goes_up_but_never_leaves_the_checkout() {
    let repo = Repo::with(&[sh("top", "true")]);
    repo.write("a/b/file", "");
    repo.write(
        "package/docs/routines.json",
        format!("{{\"routines\": [{}]}}", sh("nearest", "true")),
    );
    assert_eq!(repo.call("due").within("a/b").run(), "top\n");
    assert_eq!(repo.call("due").within("package/docs").run(), "nearest\n");
    repo.commit();
    repo.shell("git init -q --template= nested && git worktree add -q linked")
        .run();
    has(
        &repo.call("due").within("nested").refused(),
        &[
            "no routine registry at",
            "nested/docs/routines.json",
            "routines init",
        ],
    );
    repo.call("run").within("linked/a").run();
    assert!(repo.exists("linked/.routines/state.json") && !repo.exists(".routines"));
}

#[test]
fn outside_git_only_the_current_folder_counts() {
    let repo = Repo::with(&[sh("top", "true")]);
    repo.shell("rm -r .git").run();
    has(&repo.call("run").complains("outside git").run(), &["ok"]);
    has(
        &repo.call("list").within("docs").refused(),
        &["no routine registry"],
    );
}
