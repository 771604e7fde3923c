//! Equal content is checked once, across branches and worktrees.

use crate::support::*;

fn with_worktree(script: &str, fields: &str) -> Story {
    let story = Story::new(script, fields);
    story.repo.shell("git worktree add -q ../tree").run();
    story
}

#[test]
fn going_back_to_a_branch_costs_nothing_and_keeps_the_date() {
    let story = Story::new(CHECK, ON_SRC);
    story.hears("start", "s");
    let date = story.field("last_run");
    story
        .repo
        .shell("git checkout -qb topic; echo broken > src/a; git commit -qam test")
        .run();
    has(&story.hears("prompt", "s"), &["a: fail"]);
    story.repo.shell("git checkout -q main").run();
    assert_eq!(story.hears("prompt", "s"), "routines: a passes again.");
    assert_eq!((story.runs(), story.field("last_run")), (2, date));
    assert_eq!(
        story.field("reused_from"),
        story.repo.root.to_str().unwrap()
    );
    let detail = story.repo.ok("status a --json");
    assert_eq!(detail.matches("\"started\"").count(), 2, "{detail}");
    story.wait(DAY);
    story.hears("prompt", "s");
    assert_eq!(
        (story.runs(), story.field("reused_from")),
        (3, "null".into())
    );
}

#[test]
fn what_another_worktree_takes_over() {
    let fails = r#"echo run >> "$OUT/runs"; exit 3"#;
    let session = r#""inputs": ["src"], "cadence": "session""#;
    for (script, fields, minutes, words, is_reused) in [
        (CHECK, ON_SRC, 0, "run --due", true),
        (CHECK, ON_SRC, DAY, "run --due", false),
        (CHECK, ON_SRC, 0, "run", false),
        (CHECK, ON_SRC, 0, "run a", false),
        (CHECK, ON_SRC, 0, "run --due --strict", false),
        (CHECK, "", 0, "run --due", false),
        (CHECK, session, 0, "run --due", false),
        (fails, ON_SRC, 0, "run --due", false),
        (fails, r#""inputs": []"#, 0, "run --due", true),
    ] {
        let story = with_worktree(script, fields);
        story.call("run").run();
        story.wait(minutes);
        story.move_to("../tree");
        story.call(words).run();
        assert_eq!(
            story.runs() == 1,
            is_reused,
            "{script} {fields} {minutes} {words}"
        );
        assert_eq!(story.field("reused_from") != "null", is_reused);
    }
}

#[test]
fn other_content_another_definition_or_a_later_failure_is_never_a_pass() {
    let script = format!(r#"{CHECK} && test ! -e "$OUT/down""#);
    for change in [
        "echo new > ../tree/src/a",
        "sed s/broken/other/ docs/routines.json > ../tree/docs/routines.json",
        r#"touch "$OUT/down"; ! "$BIN" run"#,
    ] {
        let story = with_worktree(&script, ON_SRC);
        story.call("run").run();
        story.repo.shell(change).at(&story.now()).run();
        let runs = story.runs();
        story.move_to("../tree");
        story.call("run --due").finish();
        assert_eq!(story.runs(), runs + 1, "{change}");
    }
}

#[test]
fn five_worktrees_opened_together_cost_one_run() {
    let story = Story::new(&format!("{CHECK} && {GATE}"), ON_SRC);
    let trees = ["../t1", "../t2", "../t3", "../t4", "../t5"];
    let starts = trees.map(|tree| {
        story
            .repo
            .shell(&format!("git worktree add -q {tree}"))
            .run();
        story.move_to(tree);
        story.hook("start", &tree[3..])
    });
    for start in starts.map(Call::spawn) {
        assert_eq!(
            for_model(&finish(start).stdout),
            "routines: Still running: a."
        );
    }
    story.repo.open_gate();
    for tree in trees {
        story.move_to(tree);
        story.settle();
        assert_eq!(
            [story.field("status"), story.field("current")],
            ["ok", "true"]
        );
    }
    assert_eq!(story.runs(), 1);
}

#[test]
fn a_worktree_checks_for_itself_when_the_run_that_it_waited_for_dies() {
    let story = with_worktree(&format!("{CHECK} && {GATE}"), ON_SRC);
    story.hook("prompt", "s").run();
    eventually(|| story.runs() == 1);
    story.move_to("../tree");
    story.hook("prompt", "other").run();
    sys::signal(story.running_process(), sys::SIGKILL);
    eventually(|| story.runs() == 2);
    story.repo.open_gate();
    story.settle();
    assert_eq!(
        [story.field("status"), story.field("reused_from")],
        ["ok", "null"]
    );
}
