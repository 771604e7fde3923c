//! `run`: selection, order, exit codes, and what a routine is started with.

use crate::support::*;

fn names_run(output: &str) -> &str {
    output.lines().next().unwrap().rsplit(": ").next().unwrap()
}

#[test]
fn output_and_files_keep_the_python_tools_shape() {
    let repo = Repo::with(&[
        sh("good", "echo fine"),
        sh("look", "echo out; echo err >&2; exit 3"),
        sh("silent", "exit 2"),
    ]);
    let now = "2027-01-02T16:28:55Z";
    let run = repo
        .call("run")
        .at(now)
        .code(1)
        .run()
        .replace(|digit: char| digit.is_ascii_digit(), "0");
    has(
        &run,
        &[
            "routines: running 0: good, look, silent\n  good                   ok           0.0 s\n  look                   attention    0.0 s  needs a look (exit 0)\n",
            "\nroutines: results in /",
        ],
    );
    has(
        &repo.call("status").at(now).run(),
        &[
            "routine                cadence last run (UTC)        result     due  note\n\
             good                   daily   2027-01-02T16:28:55Z  ok         no\n\
             look                   daily   2027-01-02T16:28:55Z  attention  no   needs a look (exit 3)\n",
            "\n--- look (attention) ---\nout\nerr\n\n--- silent (fail) ---\n(no output)\n",
        ],
    );
    assert_eq!(
        repo.call("status --brief").at(now).run(),
        "routines: 2 of 3 need a look. Details: routines status (.routines/summary.md).\n  \
         look: attention at 2027-01-02T16:28:55Z. out | err\n  silent: fail at 2027-01-02T16:28:55Z.\n"
    );
    assert_eq!(
        repo.row("good").keys()[..7],
        [
            "name", "cadence", "last_run", "status", "note", "due", "output"
        ]
    );
    has(
        &repo.read(".routines/summary.md"),
        &[
            "| Routine | Cadence | Last run (UTC) | Result | Note | Due now |",
            "| good | daily | 2027-01-02T16:28:55Z | ok |  | no |",
            "## Needs a look\n\n### look: attention\n\n```text\nout\nerr\n```\n",
        ],
    );
    let state = repo.state();
    let fields = [
        "version",
        "routines/look/last/code",
        "routines/look/last_attempt",
        "routines/look/last_completed",
        "routines/look/history/0",
    ];
    assert_eq!(
        fields.map(|path| state.at(path)),
        [
            "1",
            "3",
            now,
            "2027-01-02",
            "2027-01-02T16:28:55Z attention"
        ]
    );
}

#[test]
fn selections_and_their_order() {
    let repo = Repo::with(&[
        sh_with("a", "true", r#""ci": true"#),
        sh("b", "exit 3"),
        sh("c", "true"),
    ]);
    assert_eq!(
        names_run(&repo.ok("run --name c --name a --name c --jobs 3")),
        "c, a, c"
    );
    assert_eq!(names_run(&repo.ok("run --due")), "b");
    assert_eq!(names_run(&repo.ok("run --ci")), "a");
    assert_eq!(names_run(&repo.ok("run --failed")), "b");
    assert_eq!(names_run(&repo.ok("run --ci --name c")), "c");
    assert_eq!(names_run(&repo.ok("run")), "a, b, c");
    repo.registry(&[sh("a", "true")]);
    has(
        &repo.call("run --ci --strict").refused(),
        &["no routine has \"ci\": true"],
    );
    repo.registry(&[]);
    has(&repo.call("run --strict").refused(), &["lists no routines"]);
}

#[test]
fn strict_fails_on_attention_but_not_on_a_skip() {
    let repo = Repo::with(&[sh("look", "exit 3"), sh("skip", "exit 75")]);
    repo.ok("run");
    repo.fails("run --strict");
    repo.ok("run --strict --name skip");
}

#[test]
fn a_budget_starts_nothing_late_and_cuts_nothing_short() {
    let repo = Repo::with(&[sh("a", "sleep 1.2"), sh("b", "sleep 1.2"), sh("c", "true")]);
    has(
        &repo.fails("run --budget 0 --strict"),
        &["a                      left for next time (the 0 s budget is used)"],
    );
    has(
        &repo.ok("run --budget 1 --jobs 2"),
        &["c                      left for next time (the 1 s budget is used)"],
    );
    assert_eq!(repo.ok("due"), "c\n");
}

#[test]
fn jobs_run_together_and_by_default_in_order() {
    let meet = r#"touch "$OUT/$ROUTINES_ROUTINE"; until [ "$(ls "$OUT" | wc -l)" -eq 6 ]; do sleep 0.02; done"#;
    let routines: Vec<_> = (0..6)
        .map(|index| sh_with(&format!("r{index}"), meet, r#""timeout_s": 20"#))
        .collect();
    let repo = Repo::new();
    repo.write(
        "docs/routines.json",
        format!(r#"{{"jobs": 6, "routines": [{}]}}"#, routines.join(",")),
    );
    repo.ok("run");
    let note = r#"echo "$ROUTINES_ROUTINE" >> "$OUT/order"; sleep 0.05; echo end >> "$OUT/order""#;
    repo.registry(&[sh("b", note), sh("a", note)]);
    repo.ok("run");
    assert_eq!(repo.read("../out/order"), "b\nend\na\nend\n");
}

#[test]
fn a_routine_starts_at_the_top_with_no_input_and_its_variables() {
    let script = r#"cat; echo "$PWD $ROUTINES_ROUTINE $SCROLLS_ROUTINE $GIT_TERMINAL_PROMPT $PYTHONUNBUFFERED $LITERAL"; kill -0 -$$"#;
    let repo = Repo::with(&[sh_with("a", script, r#""env": {"LITERAL": "$HOME"}"#)]);
    repo.call("run").within("docs").input("typed\n").run();
    assert_eq!(
        repo.ok("log a"),
        format!("{} a 1 0 1 $HOME\n", repo.root.display())
    );
}

#[test]
fn placeholders_name_the_clones_python_and_this_binary() {
    let repo = Repo::with(&[
        entry("python", &["{python}", "a b"], ""),
        entry("own", &["{routines}", "--version"], ""),
    ]);
    for (path, answer) in [("../bin/python3", "system"), (".venv/bin/python", "venv")] {
        repo.shell(&format!(r#"mkdir -p .venv/bin; printf '#!/bin/sh\necho {answer} "$1"' > {path}; chmod +x {path}"#))
            .run();
        repo.ok("run");
        assert_eq!(repo.ok("log python"), format!("{answer} a b\n"));
    }
    assert_eq!(repo.ok("log own"), repo.ok("--version"));
}

#[test]
fn a_closed_output_does_not_end_the_run() {
    let repo = Repo::with(&[sh("a", GATE), sh("b", "true")]);
    let mut run = repo.call("run").spawn();
    drop(run.stdout.take());
    repo.open_gate();
    assert_eq!(finish(run).code, Some(0));
    assert_eq!(repo.row("b").at("status"), "ok");
    repo.shell(r#"rm -r .routines; "$BIN" run <&- >&- 2>&-"#)
        .run();
    assert_eq!(repo.ok("due"), "nothing is due\n");
}
