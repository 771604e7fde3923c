//! One run at a time, in the foreground and the background.

use crate::support::*;
use std::io::{BufRead, BufReader};

const COUNT: &str = r#"echo run >> "$OUT/$ROUTINES_ROUTINE""#;

#[test]
fn two_hundred_starts_run_each_due_routine_once() {
    let repo = Repo::with(&[sh("a", &format!("{COUNT}; sleep 0.2")), sh("b", COUNT)]);
    let script = r#"i=0; while [ $i -lt 100 ]; do "$BIN" run --due & "$BIN" run --due --background & i=$((i + 1)); done; wait"#;
    let output = repo.shell(script).run();
    repo.settle();
    assert_eq!([repo.read("../out/a"), repo.read("../out/b")], ["run\n"; 2]);
    assert_eq!(
        output.matches("running 2:").count() + output.matches("started in the background").count(),
        1
    );
}

#[test]
fn a_run_in_progress_shows_and_turns_others_away() {
    let repo = Repo::with(&[sh("quick", "exit 3"), sh("slow", GATE)]);
    let run = repo.call("run").spawn();
    eventually(|| repo.row("quick").at("status") == "attention");
    assert_eq!(repo.row("slow").at("running"), "true");
    has(&repo.ok("status"), &["running now"]);
    has(&repo.ok("status --brief"), &["running: slow"]);
    let notice = Json::parse(&repo.read(".routines/run.lock"));
    assert_eq!(
        (notice.keys(), notice.at("pid")),
        (vec!["pid", "t"], run.id().to_string().as_str())
    );
    // The notice only informs, so neither its age nor its absence frees the lock.
    repo.shell("rm .routines/run.lock").run();
    for words in ["run --due", "run --background"] {
        let output = repo.call(words).at("2099-01-01T00:00:00Z").run();
        has(
            &output,
            &["another run is in progress (.routines/run.lock); nothing started"],
        );
        lacks(&output, &["started in the background"]);
    }
    repo.open_gate();
    assert_eq!(finish(run).code, Some(0));
    assert_eq!(repo.row("slow").at("running"), "false");
}

#[test]
fn a_notice_that_nobody_holds_blocks_nothing() {
    let repo = Repo::with(&[sh("a", COUNT)]);
    repo.write(".routines/run.lock", r#"{"pid": 1, "t": 99999999999}"#);
    repo.ok("run");
    assert!(!repo.exists(".routines/run.lock"));
    repo.write(".routines/run.lock/inside", "");
    repo.ok("run");
    assert_eq!(repo.read("../out/a"), "run\nrun\n");
}

#[test]
fn strict_waits_and_takes_on_the_other_runs_verdict() {
    let repo = Repo::with(&[sh("a", &format!("{COUNT}; {GATE}; exit 3"))]);
    repo.ok("run --background");
    let mut strict = repo.call("run --due --strict").spawn();
    has(
        &BufReader::new(strict.stderr.as_mut().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap(),
        &["waiting"],
    );
    repo.open_gate();
    let ended = finish(strict);
    assert_eq!(
        (ended.code, repo.read("../out/a").as_str()),
        (Some(1), "run\n")
    );
    has(&ended.stdout, &["attention"]);
}

#[test]
fn a_background_run_holds_none_of_its_callers_descriptors() {
    let repo = Repo::with(&[sh("a", &format!("{GATE}; exit 1"))]);
    // This returns only when every copy of the two pipes is closed, and the gate is still shut.
    let output = repo
        .shell(r#""$BIN" run --due --background --strict 7>&1 8>&2"#)
        .run();
    has(
        &output,
        &[
            "routines: started in the background: a.\nroutines: 0 of 1 checked",
            "running: a",
        ],
    );
    repo.open_gate();
    repo.settle();
    let log = repo.read(".routines/last-run.log");
    has(
        &log,
        &[
            "\n== 20",
            "Z routines run --due --background --strict\nroutines: running 1: a\n",
            "fail",
            "results in",
        ],
    );
    assert!(
        repo.ok("run --due --background")
            .starts_with("routines: 1 of 1 need a look")
    );
}

#[test]
fn the_background_log_is_bounded() {
    let repo = Repo::with(&[sh("a", "true")]);
    repo.write(".routines/last-run.log", "an old line\n".repeat(100_000));
    repo.ok("run --background");
    repo.settle();
    let log = repo.read(".routines/last-run.log");
    assert!(
        log.len() < 256 << 10 && log.starts_with("\nan old line\n") && log.contains("results in")
    );
}

#[test]
fn a_run_stops_when_its_lock_is_cleaned_away() {
    let repo = Repo::with(&[sh("a", GATE)]);
    let run = repo.call("run").spawn();
    eventually(|| repo.row("a").at("running") == "true");
    repo.shell("git clean -qfdX").run();
    let ended = finish(run);
    assert_eq!((ended.code, repo.ok("due").as_str()), (Some(2), "a\n"));
    has(&ended.stderr, &["state folder was removed"]);
}

#[test]
fn a_named_run_waits_for_a_run_by_hand_and_gets_its_own_result() {
    let repo = Repo::with(&[sh("slow", GATE), sh("a", "exit 1")]);
    repo.ok("run slow --background");
    let mut named = repo.call("run --name a").spawn();
    let mut line = String::new();
    BufReader::new(named.stderr.as_mut().unwrap())
        .read_line(&mut line)
        .unwrap();
    assert_eq!(line, "routines: waiting for another run to end\n");
    repo.open_gate();
    assert_eq!(finish(named).code, Some(1));
    assert_eq!(
        [repo.row("slow").at("status"), repo.row("a").at("status")],
        ["ok", "fail"]
    );
}

#[test]
fn a_hooks_run_gives_way_to_a_run_by_hand_and_is_made_up_for() {
    let slow = format!(r#"echo run >> "$OUT/runs"; {GATE}"#);
    let story = Story::with(&[sh("slow", &slow), sh("a", "true")]);
    story.hook("prompt", "s").run();
    eventually(|| story.runs() == 1);
    has(&story.call("run a").run(), &["running 1: a"]);
    assert_eq!(story.call("due").run(), "slow\n");
    story.repo.open_gate();
    assert_eq!(story.hears("prompt", "s"), "");
    assert_eq!(story.field("status"), "ok");
}

#[test]
fn a_routine_does_not_wait_for_its_own_run() {
    let story = Story::with(&[
        sh_with("outer", r#""$BIN" run inner"#, r#""confine": false"#),
        sh("inner", "true"),
    ]);
    has(
        &story.hears("start", "s"),
        &["outer: fail", "cannot wait for the run that it is part of"],
    );
}
