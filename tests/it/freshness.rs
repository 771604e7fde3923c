//! Results are true of the files as they are: what is checked again, when, and at what cost.

use crate::support::*;

const FAILS: &str = "\na: fail, exit 1.\n> src/a:broken\n";
const MENDED: &str = "routines: a passes again.";

#[test]
fn a_finding_is_checked_again_after_a_fix_or_a_switch_of_branch() {
    for fields in ["", ON_SRC] {
        for mend in ["echo mended > src/a", "git checkout -q main"] {
            let story = Story::new(CHECK, fields);
            story
                .repo
                .shell("git checkout -qb topic; echo broken > src/a; git commit -qam test")
                .run();
            has(&story.hears("start", "one"), &[FAILS]);
            story.repo.shell(mend).run();
            assert_eq!(
                [story.field("current"), story.field("due")],
                ["false", "true"]
            );
            has(&story.call("status").run(), &["outdated"]);
            assert_eq!(story.hears("start", "two"), "");
            assert_eq!(story.hears("prompt", "one"), MENDED);
            assert_eq!(story.runs(), 2);
        }
    }
}

#[test]
fn only_the_content_of_its_inputs_makes_a_pass_due() {
    for (fields, change, runs) in [
        (ON_SRC, "echo new > src/a", 2),
        (ON_SRC, "echo new > src/untracked", 2),
        (ON_SRC, "chmod +x src/a", 2),
        (ON_SRC, "echo new > elsewhere", 1),
        (ON_SRC, "touch src/a; git commit -qm test --allow-empty", 1),
        (ON_SRC, "echo new > src/a; git checkout -q src", 1),
        (ON_SRC, "echo '*.o' >> .gitignore; echo new > src/a.o", 1),
        (
            r#""inputs": ["src"], "writes": ["src/made"]"#,
            "echo new > src/made/a",
            1,
        ),
        (r#""inputs": []"#, "echo new > src/a", 1),
        ("", "echo new > src/a", 1),
    ] {
        let story = Story::new(CHECK, fields);
        assert_eq!(story.hears("start", "s"), "");
        story.repo.shell(change).run();
        assert_eq!(story.hears("prompt", "s"), "");
        assert_eq!(story.runs(), runs, "{fields} {change}");
    }
}

#[test]
fn a_finding_that_no_file_explains_waits_for_its_cadence_or_a_start_an_hour_later() {
    for fields in [r#""inputs": []"#, r#""network": true"#] {
        let story = Story::new(
            r#"echo run >> "$OUT/runs"; test -e "$OUT/installed""#,
            fields,
        );
        has(&story.hears("start", "s"), &["a: fail"]);
        story
            .repo
            .shell(r#"echo new > src/a; touch "$OUT/installed""#)
            .run();
        has(&story.hears("start", "two"), &["a: fail"]);
        story.wait(HOUR);
        assert_eq!(story.hears("prompt", "s"), "");
        assert_eq!(story.runs(), 1);
        story.hears("start", "three");
        assert_eq!(story.hears("prompt", "s"), MENDED);
    }
}

#[test]
fn stop_starts_what_the_turn_changed_unless_the_session_is_headless() {
    let story = Story::new(CHECK, ON_SRC);
    story.hears("start", "s");
    story.repo.write("src/a", "broken\n");
    story.wait(10);
    story
        .hook("stop", "s")
        .env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
        .env("CLAUDE_CODE_SESSION_ATTENDED", "0")
        .run();
    story.settle();
    assert_eq!(story.runs(), 1);
    story.event("stop", "s");
    has(&story.event("prompt", "s"), &[FAILS]);
    assert_eq!(story.runs(), 2);
}

#[test]
fn an_edit_that_is_undone_is_not_reported_later() {
    for fields in ["", ON_SRC] {
        let story = Story::new(CHECK, fields);
        story.repo.write("src/a", "broken\n");
        story.hears("start", "one");
        story.repo.shell("git checkout -q src").run();
        story.wait(6 * HOUR);
        assert_eq!(story.hears("start", "two"), "");
    }
}

#[test]
fn a_result_is_outdated_from_the_start_if_its_inputs_changed_while_it_ran() {
    let script = format!(r#"echo run >> "$OUT/runs"; {GATE}"#);
    for change in ["echo more >> src/a", "echo new > src/a; echo fine > src/a"] {
        let story = Story::new(&script, ON_SRC);
        // A watched routine cannot be the one that touches them, however often it happens.
        for runs in 1..=if sys::IS_LINUX { 2 } else { 1 } {
            story.call("run --background").run();
            eventually(|| story.runs() == runs);
            story.repo.shell(change).run();
            story.repo.open_gate();
            story.settle();
            assert_eq!(
                [story.field("status"), story.field("current")],
                ["ok", "false"],
                "{change}"
            );
            story.repo.shell(r#"rm "$OUT/gate""#).run();
        }
    }
}

#[test]
fn a_failure_seen_twice_is_told_although_files_keep_changing() {
    let script = r#"echo more >> src/log; echo 'error: it broke'; exit 1"#;
    let story = Story::new(script, r#""inputs": ["src"], "confine": false"#);
    story.call("run").code(1).run();
    story.call("run").code(1).run();
    has(
        &story.hears("prompt", "s"),
        &["> error: it broke", "on earlier content"],
    );
}

#[test]
fn a_routine_that_keeps_changing_its_inputs_names_them_and_falls_back_to_its_cadence() {
    let script = format!("echo more >> src/stamp; {CHECK}");
    let story = Story::new(&script, r#""inputs": ["src"], "confine": false"#);
    let heard: String = (0..5).map(|_| story.hears("prompt", "s")).collect();
    assert_eq!(
        heard,
        "routines: a: its runs keep changing src/stamp, so only its cadence makes it due"
    );
    assert_eq!(story.runs(), 3);
    story.wait(DAY);
    story.hears("prompt", "s");
    assert_eq!(story.runs(), 4);
}

/// Runs the routine, and puts on record that this took a minute.
fn run_for_a_minute(story: &Story) {
    story.call("run").run();
    record_a_minute(story);
}

fn record_a_minute(story: &Story) {
    let state = story.repo.read(".routines/state.json");
    let slower = state.replace(r#""durations": ["#, r#""durations": [60], "x-real": ["#);
    story.repo.write(".routines/state.json", slower);
}

#[test]
fn a_start_does_not_wait_for_a_routine_that_is_known_to_be_slow() {
    let story = Story::new(r#"if grep broken src/a; then sleep 1.5; exit 1; fi"#, "");
    run_for_a_minute(&story);
    story.repo.write("src/a", "broken\n");
    story.wait(DAY);
    assert_eq!(story.event("start", "s"), "routines: Still running: a.");
    has(&story.event("prompt", "s"), &["a: fail"]);
}

#[test]
fn a_change_restarts_a_routine_only_after_four_times_its_last_duration() {
    let story = Story::new(CHECK, ON_SRC);
    run_for_a_minute(&story);
    story.repo.write("src/a", "new\n");
    story.wait(3);
    for event in ["start", "prompt", "stop"] {
        story.event(event, "s");
    }
    assert_eq!(story.runs(), 1);
    story.wait(1);
    story.event("prompt", "s");
    assert_eq!(story.runs(), 2);
}

#[test]
fn undoing_what_broke_a_slow_routine_brings_the_all_clear_at_once() {
    let story = Story::new(CHECK, ON_SRC);
    story.call("run").run();
    story.repo.write("src/a", "broken\n");
    has(&story.hears("prompt", "s"), &["a: fail"]);
    record_a_minute(&story);
    story.repo.shell("git checkout -q src").run();
    assert_eq!(story.hears("prompt", "s"), "routines: a passes again.");
    assert_eq!(story.runs(), 2);
}

#[test]
fn hooks_runs_have_low_priority_but_not_a_gates_or_one_by_hand() {
    let story = Story::new(r#"nice >> "$OUT/runs""#, r#""gate": true"#);
    if story.repo.shell("nice").finish().code != Some(0) {
        return eprintln!("not checked: this `nice` cannot show a priority");
    }
    story.hears("start", "s");
    story.repo.write("src/a", "new\n");
    story.event("stop", "s");
    story.call("run").run();
    let usual: i32 = story.repo.shell("nice").run().trim().parse().unwrap();
    assert_eq!(
        story.repo.read("../out/runs"),
        format!("{}\n{usual}\n{usual}\n", (usual + 10).min(19))
    );
}

#[test]
fn nothing_starts_in_the_middle_of_a_rebase_merge_or_bisect() {
    for (operation, begin, end) in [
        ("rebase", "rebase topic", "rebase --abort"),
        ("merge", "merge topic", "merge --abort"),
        ("bisect", "bisect start", "bisect reset"),
    ] {
        let story = Story::new(CHECK, ON_SRC);
        let diverge = "git checkout -qb topic; echo one > src/a; git commit -qam one; \
                       git checkout -q main; echo two > src/a; git commit -qam two";
        story
            .repo
            .shell(&format!("{diverge}; git {begin}"))
            .finish();
        let notice =
            format!("routines: no check starts until the {operation} in progress has ended");
        assert_eq!(story.hears("start", "s"), notice);
        assert_eq!(story.runs(), 0);
        story.repo.shell(&format!("git {end}")).finish();
        assert_eq!(story.hears("prompt", "s"), "");
        assert_eq!(story.runs(), 1);
    }
}

#[test]
fn each_cadence_holds_in_a_session_that_stays_open() {
    for (cadence, hours, runs) in [
        ("hourly", 1, 9),
        ("daily", 24, 9),
        ("weekly", 48, 3),
        ("monthly", 96, 2),
        ("session", 24, 1),
    ] {
        let story = Story::new(CHECK, &format!(r#""cadence": "{cadence}""#));
        story.event("start", "s");
        for _ in 0..8 {
            story.wait(hours * HOUR);
            story.event("prompt", "s");
        }
        assert_eq!(story.runs(), runs, "{cadence}");
    }
}

#[test]
fn a_session_routine_runs_at_each_start_but_at_most_once_a_minute() {
    let story = Story::new(CHECK, r#""cadence": "session", "inputs": ["src"]"#);
    story.event("start", "one");
    story.event("start", "two");
    assert_eq!(story.runs(), 1);
    story.wait(1);
    story.event("start", "three");
    assert_eq!(story.runs(), 2);
    story.repo.write("src/a", "new\n");
    story.hears("stop", "three");
    assert_eq!(story.runs(), 2);
}

#[test]
fn the_worktree_that_the_agent_moves_to_is_checked() {
    let story = Story::new(&format!("{GATE}; {CHECK}"), "");
    story
        .repo
        .shell("echo broken > src/a; git commit -qam test; git worktree add -q ../tree")
        .run();
    story.hook("prompt", "s").run();
    story.repo.open_gate();
    story.settle();
    story.move_to("../tree");
    has(&story.hears("prompt", "s"), &[FAILS]);
    assert_eq!(story.field("status"), "fail");
}

#[test]
fn a_pass_in_one_worktree_does_not_mend_a_failure_in_another() {
    let story = Story::new(CHECK, ON_SRC);
    story
        .repo
        .shell("git worktree add -q ../tree; echo broken > src/a")
        .run();
    has(&story.hears("start", "s"), &[FAILS]);
    story.move_to("../tree");
    assert_eq!(story.hears("prompt", "s"), "");
    story.repo.write("../tree/src/a", "broken\n");
    has(&story.hears("prompt", "s"), &[FAILS]);
}

#[test]
fn a_start_tries_a_missing_program_again() {
    let story = Story::with(&[entry("a", &["later"], "")]);
    has(&story.hears("start", "one"), &["cannot start later"]);
    story
        .repo
        .shell(r"printf '#!/bin/sh\n' > ../bin/later; chmod +x ../bin/later")
        .run();
    story.hears("start", "two");
    assert_eq!(story.field("status"), "ok");
}

#[test]
fn a_pattern_that_matches_no_file_is_a_finding() {
    let story = Story::new(CHECK, r#""inputs": ["src", "lib"]"#);
    has(
        &story.hears("start", "s"),
        &["a: fail, no file matches the inputs lib."],
    );
    story.call("run").code(1).run();
    story.repo.write("lib/a", "");
    assert_eq!(story.hears("prompt", "s"), MENDED);
    assert_eq!(story.runs(), 1);
}

#[test]
fn a_missing_path_is_due_once_it_is_there_and_a_timeout_once_its_limit_is_raised() {
    let waits = sh_with("waits", "true", r#""requires": ["later"]"#);
    let story = Story::with(&[
        waits.clone(),
        sh_with("slow", "sleep 60", r#""timeout_s": 0.1, "inputs": []"#),
    ]);
    story.call("run").code(1).run();
    assert_eq!(story.call("due").run(), "nothing is due\n");
    story.repo.write("later", "");
    story
        .repo
        .registry(&[waits, sh_with("slow", "sleep 60", r#""inputs": []"#)]);
    assert_eq!(story.call("due").run(), "waits\nslow\n");
}

#[test]
fn a_hook_with_no_inputs_and_no_finding_does_not_look_at_the_tree() {
    for (fields, looks) in [("", false), (r#""inputs": []"#, false), (ON_SRC, true)] {
        let story = Story::new("true", fields);
        let git = story.repo.shell("command -v git").run();
        story.repo.write(
            "../bin/git",
            format!(
                "#!/bin/sh\necho \"$@\" >> \"$OUT/git\"\nexec {} \"$@\"\n",
                git.trim()
            ),
        );
        story.repo.shell("chmod +x ../bin/git").run();
        story.hears("start", "s");
        story
            .repo
            .shell(r#"rm -f "$OUT/git"; echo new > src/new"#)
            .run();
        for event in ["start", "prompt", "stop"] {
            story.event(event, "s");
        }
        let calls = story.repo.read("../out/git");
        assert_eq!(calls.contains("--others"), looks, "{fields}: {calls}");
        assert_eq!(
            story.repo.exists(".routines/content"),
            looks || !sys::IS_LINUX,
            "{fields}"
        );
    }
}
