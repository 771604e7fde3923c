//! A snooze hides one failure from sessions, for a while, and from nothing else.

use crate::hooks::claude;
use crate::support::*;
use crate::telling::{NOW, answer, check, heard, heard_at, message, result, result_at};

const FAILURE: &str = "error: no total\n";

fn failing() -> Repo {
    let repo = Repo::with(&[check("a")]);
    result(&repo, "a", FAILURE);
    repo
}

fn snoozed() -> Repo {
    let repo = failing();
    repo.call("snooze a").at(NOW).run();
    repo
}

fn snoozed_until(call: Call) -> String {
    let row = Json::parse(&call.args(["status", "a", "--json"]).at(NOW).run());
    row.at("snoozed_until").into()
}

#[test]
fn it_is_silent_until_its_date() {
    let repo = failing();
    heard(&repo, "before");
    assert_eq!(
        repo.call("snooze a --for 2h").at(NOW).run(),
        "routines: a is snoozed until 2027-03-01T14:00:00Z, or until a new failure joins\n"
    );
    result_at(&repo, "2027-03-01T13:50:00Z", "a", FAILURE);
    for session in ["before", "after"] {
        for event in ["start", "prompt", "stop"] {
            let call = claude(&repo, event, session, "");
            assert_eq!(call.at("2027-03-01T13:59:59Z").run(), "");
        }
        assert_eq!(
            heard_at(&repo, "2027-03-01T14:00:00Z", session),
            message("", "> error: no total\n")
        );
    }
}

#[test]
fn a_new_failure_ends_it_for_good() {
    let repo = snoozed();
    result(&repo, "a", "error: no total\nerror: no tax\n");
    assert_eq!(
        heard(&repo, "s"),
        message("", "> error: no tax\n> error: no total\n")
    );
    result(&repo, "a", FAILURE);
    assert_eq!(snoozed_until(repo.call("")), "null");
}

#[test]
fn a_failure_that_leaves_does_not_end_it() {
    let repo = Repo::with(&[check("a")]);
    result(&repo, "a", "error: no total\nerror: no tax\n");
    repo.call("snooze a").at(NOW).run();
    result(&repo, "a", FAILURE);
    assert_eq!(heard(&repo, "s"), "");
}

#[test]
fn a_pass_ends_it() {
    let repo = snoozed();
    result(&repo, "a", "");
    result(&repo, "a", FAILURE);
    assert_eq!(heard(&repo, "s"), message("", "> error: no total\n"));
}

#[test]
fn it_can_be_removed() {
    let repo = snoozed();
    assert_eq!(
        repo.ok("snooze a --remove"),
        "routines: a is no longer snoozed\n"
    );
    assert_eq!(heard(&repo, "s"), message("", "> error: no total\n"));
    assert_eq!(
        repo.ok("snooze a --remove"),
        "routines: a was not snoozed\n"
    );
}

#[test]
fn it_holds_in_other_worktrees_and_their_unrelated_pass_does_not_end_it() {
    let repo = snoozed();
    repo.commit();
    repo.shell("git worktree add -q ../same && git worktree add -q ../mended")
        .run();
    repo.write("../mended/a.txt", "");
    repo.call("run").within("../mended").at(NOW).run();
    repo.call("run").within("../same").at(NOW).code(1).run();
    assert_eq!(
        snoozed_until(repo.call("").within("../same")),
        "2027-03-08T12:00:00Z"
    );
    let prompt = claude(&repo, "prompt", "s", "").within("../same");
    assert_eq!(answer(prompt.at(NOW)), Default::default());
    assert_eq!(heard(&repo, "s"), "");
}

#[test]
fn it_waits_in_the_state_folder_while_gits_folder_is_read_only() {
    let mut repo = failing();
    repo.drop_privileges();
    repo.shell("chmod -R a-w .git").run();
    repo.call("snooze a").at(NOW).run();
    assert_eq!(heard(&repo, "s"), "");
    assert!(!repo.exists(".git/routines/snoozes/a.json"));

    repo.shell("chmod -R u+w .git").run();
    assert_eq!(heard(&repo, "s"), "");
    assert!(repo.exists(".git/routines/snoozes/a.json"));

    repo.shell("chmod -R a-w .git").run();
    repo.ok("snooze a --remove");
    assert_eq!(snoozed_until(repo.call("")), "null");
    repo.shell("chmod -R u+w .git").run();
    assert_eq!(heard(&repo, "s"), message("", "> error: no total\n"));
}

#[test]
fn strict_ignores_it_and_status_shows_it() {
    let repo = Repo::with(&[sh("a", "echo 2 dead links; exit 3")]);
    repo.call("run").at(NOW).run();
    repo.call("snooze a --reason upstream").at(NOW).run();
    repo.call("run --strict").at(NOW).code(1).run();
    assert_eq!(
        repo.call("status").at(NOW).run(),
        "\
routine                cadence last run (UTC)        result     due  note
a                      daily   2027-03-01T12:00:00Z  attention  no   needs a look (exit 3); snoozed until 2027-03-08T12:00:00Z (upstream)

--- a (attention) ---
2 dead links
"
    );
    has(
        &repo.call("status --brief").at(NOW).run(),
        &["\n  a: attention at 2027-03-01T12:00:00Z, snoozed. 2 dead links\n"],
    );
}

#[test]
fn a_snoozed_skip_hides_no_failure() {
    let repo = Repo::with(&[sh("a", r#"exit "$CODE""#)]);
    repo.call("run").env("CODE", "75").at(NOW).run();
    repo.call("snooze a").at(NOW).run();
    assert_eq!(heard(&repo, "s"), "");
    repo.call("run").env("CODE", "1").at(NOW).code(1).run();
    assert_eq!(heard(&repo, "s"), message("", ""));
}

#[test]
fn what_cannot_be_snoozed_is_refused() {
    let repo = Repo::with(&[check("a")]);
    result(&repo, "a", "");
    for (words, cause) in [
        ("snooze a", "a has no finding or skip here"),
        ("snooze b", "no routine named b"),
        ("snooze a --for soon", "--for must be a duration"),
        ("snooze a --for 367d", "to 366 days"),
        ("snooze a --for 1d --remove", "not allowed with"),
    ] {
        has(&repo.call(words).refused(), &[cause]);
    }
}
