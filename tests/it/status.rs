//! `status` on a terminal and in a pipe, and the reports that GitHub gets.

use crate::support::*;
use crate::telling::{NOW, check, result, result_at};

const LATER: &str = "2027-03-01T15:10:00Z";

/// An error that is far above the tail.
fn buried_error() -> String {
    format!("cart.c:4: error: no total\n{}", "test ... ok\n".repeat(100))
}

#[test]
fn a_terminal_gets_excerpts_and_then_a_table_with_marks_and_ages() {
    let flaky = r#"if [ -e "$OUT/up" ]; then rm "$OUT/up"; exit 1; fi; touch "$OUT/up""#;
    let missing = format!(r#""requires": ["{}"]"#, "long/".repeat(20));
    let repo = Repo::with(&[
        check("build"),
        check("lint"),
        check("types"),
        sh_with("race", flaky, r#""inputs": ["docs"]"#),
        sh_with("docs", "true", &missing),
        sh("new", "true"),
    ]);
    result(&repo, "build", "cart.c:4: error: no total\n");
    result(&repo, "lint", "error: unused\n");
    repo.call("snooze lint").at(NOW).run();
    result_at(&repo, "2027-02-25T12:00:00Z", "types", "");
    repo.write("types.txt", "edited");
    for words in ["run race", "run race", "run race docs"] {
        repo.call(words).at("2027-03-01T15:05:00Z").finish();
    }
    assert_eq!(
        on_terminal(repo.call("").at(LATER)),
        "\
--- build (fail) ---
cart.c:4: error: no total

routine  result     last run    due  note
build    fail       3 h ago     no   exit 1
lint     fail       3 h ago     no   snoozed until 2027-03-08; exit 1
types    ok         4 d ago     yes  outdated
race     ok         5 min ago   no   flaky
docs     skipped    5 min ago   no   not here yet: long/long/long/long/long/lon…
new      never run              yes
`routines status NAME` shows more of one.
"
    );
}

#[test]
fn backtraces_and_long_names_stay_on_the_screen() {
    let long = "x".repeat(40);
    let repo = Repo::with(&[check("a"), check(&long), check("c")]);
    let frames = (0..200).map(|number| format!("    at step_{number} (src/cart.js:{number}:5)\n"));
    let output = format!("Error: no total\n{}", frames.collect::<String>());
    for name in ["a", &long, "c"] {
        result(&repo, name, &output);
    }
    repo.call("snooze c").at(NOW).run();
    let shown = on_terminal(repo.call("status").at(NOW));
    assert!(shown.lines().count() <= 22, "{shown}");
    assert!(
        shown.lines().all(|line| line.chars().count() <= 80),
        "{shown}"
    );
    assert_eq!(shown.matches("Error: no total\n").count(), 2);
    has(&shown, &["\n  snoozed until 2027-03-08; exit 1\n"]);
}

#[test]
fn a_pipe_gets_the_tail_and_every_other_report_the_excerpt() {
    let repo = Repo::with(&[check("a")]);
    repo.write("a.txt", buried_error());
    let run = repo.call("run").env("GITHUB_ACTIONS", "true");
    has(
        &run.at(NOW).code(1).run(),
        &[
            "(fail)::exit 1%0Acart.c:4: error: no total",
            "\n--- a (fail) ---\ncart.c:4: error: no total\n",
        ],
    );
    assert_eq!(
        repo.call("").at(NOW).run(),
        format!(
            "\
routine                cadence last run (UTC)        result     due  note
a                      daily   2027-03-01T12:00:00Z  fail       no   exit 1

--- a (fail) ---
{}",
            "test ... ok\n".repeat(40)
        )
    );
    for report in [repo.ok("status --brief"), repo.read(".routines/summary.md")] {
        has(&report, &["cart.c:4: error: no total"]);
    }
}

#[test]
fn one_routine_is_shown_with_its_command_and_runs() {
    let repo = Repo::with(&[check("a"), sh("b", "true")]);
    result_at(&repo, "2027-02-25T12:00:00Z", "a", "");
    result(&repo, "a", "cart.c:4: error: no total\n");
    assert_eq!(
        repo.call("status a").at(LATER).run(),
        "\
a: fail
  note     exit 1
  why      a test
  command  sh -c 'cat a.txt; test ! -s a.txt'
  inputs   a.txt
  cadence  daily
  due      no
  since    2027-03-01T12:00:00Z
  runs     fail       2027-03-01T12:00:00Z
           ok         2027-02-25T12:00:00Z

--- a (fail) ---
cart.c:4: error: no total

`routines log a` prints its last output.
"
    );
    has(
        &on_terminal(repo.call("status a").at(LATER)),
        &["fail       2027-03-01T12:00:00Z, 3 h ago\n"],
    );
    assert_eq!(
        repo.ok("status b"),
        "b: never run\n  why      a test\n  command  sh -c true\n  cadence  daily\n  due      yes\n"
    );
    let row = Json::parse(&repo.ok("status a --json"));
    assert_eq!(
        [
            "excerpt",
            "command/0",
            "history/0/status",
            "history/1/started"
        ]
        .map(|path| row.at(path)),
        ["cart.c:4: error: no total", "sh", "ok", NOW]
    );
    has(&repo.call("status c").refused(), &["no routine named c"]);
}

#[test]
fn github_gets_ten_annotations_of_a_level_and_a_count_of_the_rest() {
    let mut routines = vec![sh("warns", "exit 3")];
    routines.extend((0..13).map(|number| sh(&format!("fails-{number}"), "exit 1")));
    let repo = Repo::with(&routines);
    let printed = repo.call("run").env("GITHUB_ACTIONS", "true").code(1).run();
    assert_eq!(
        ["\n::error ", "\n::warning "].map(|start| printed.matches(start).count()),
        [10, 1]
    );
    assert_eq!(
        printed.lines().last(),
        Some("routines: GitHub shows 10 error annotations; the summary has 3 more")
    );
}

#[test]
fn the_step_summary_stays_under_githubs_limit() {
    let repo = Repo::with(&[sh("a", "seq 100; exit 1")]);
    for (room, is_added) in [(300, true), (10, false)] {
        let earlier = "x".repeat((1 << 20) - room);
        repo.write("../out/summary", &earlier);
        let run = repo
            .call("run")
            .env("GITHUB_STEP_SUMMARY", repo.base.join("out/summary"));
        run.code(1).run();
        let page = repo.read("../out/summary");
        assert!(page.len() < 1 << 20);
        assert_eq!(page[earlier.len()..].starts_with("\n**Cut short"), is_added);
        assert_eq!(page.contains("# Routine results\n"), is_added);
    }
}
