//! How hooks deliver scheduled prompts.

use crate::cron_tasks::plant;
use crate::hooks::{AGENTS, captured, claude, context};
use crate::support::*;

const DUE: &str = "2027-01-04T08:01:30Z";

fn one_shot(repo: &Repo, number: usize, prompt: &str) {
    plant(
        repo,
        &format!("{number:08}"),
        "1 8 * * *",
        prompt,
        r#", "recurring": false"#,
    );
}

#[test]
fn every_agent_gets_due_prompts_at_start_at_a_prompt_and_at_a_turns_end() {
    for (agent, payloads, path) in AGENTS {
        let repo = Repo::new();
        for (event, payload) in ["start", "prompt", "stop"].into_iter().zip(payloads) {
            one_shot(&repo, 1, "first");
            one_shot(&repo, 2, "second");
            let answer = Json::parse(&captured(&repo, agent, event, payload).at(DUE).run());
            let text = match (event, agent) {
                ("stop", "kimi")
                    if answer.at("hookSpecificOutput/permissionDecision") == "deny" =>
                {
                    answer.at("hookSpecificOutput/permissionDecisionReason")
                }
                ("stop", "claude") if answer.at("hookSpecificOutput/hookEventName") == "Stop" => {
                    answer.at(path)
                }
                ("stop", _) if answer.at("decision") == "block" => answer.at("reason"),
                _ => answer.at(path),
            };
            has(
                text,
                &["<prompt>\nfirst\n</prompt>", "<prompt>\nsecond\n</prompt>"],
            );
            assert_eq!(captured(&repo, agent, event, payload).at(DUE).run(), "");
        }
    }
}

#[test]
fn nothing_is_claimed_where_the_answer_would_be_discarded() {
    let repo = Repo::new();
    one_shot(&repo, 1, "x");
    assert_eq!(
        captured(&repo, "kimi", "stop", "Stop-continued")
            .at(DUE)
            .run(),
        ""
    );
    assert_eq!(
        captured(&repo, "gemini", "start", "SessionStart-clear")
            .at(DUE)
            .run(),
        ""
    );
    for (event, payload) in [
        ("start", "SessionStart"),
        ("prompt", "UserPromptSubmit"),
        ("stop", "Stop"),
        ("idle", "Stop"),
    ] {
        let payload = source_text(&format!(
            "tests/data/payloads/copilot-via-claude-settings-{payload}.json"
        ));
        assert_eq!(
            repo.call(&format!("hook claude {event}"))
                .input(payload)
                .at(DUE)
                .run(),
            ""
        );
    }
    assert_eq!(
        claude(&repo, "prompt", "s", r#", "cursor_version": "3""#)
            .at(DUE)
            .run(),
        ""
    );
    assert!(repo.exists(".git/routines/cron/00000001.json"));
}

#[test]
fn a_turn_is_continued_at_most_eight_times_in_a_row() {
    let repo = Repo::new();
    let continues = |payload| {
        one_shot(&repo, 1, "x");
        !captured(&repo, "codex", "stop", payload)
            .at(DUE)
            .run()
            .is_empty()
    };
    for _ in 0..2 {
        assert!(continues("Stop"));
        assert_eq!((0..10).filter(|_| continues("Stop-active")).count(), 7);
    }
}

#[test]
fn prompts_that_do_not_fit_wait_and_one_that_never_could_comes_as_a_file() {
    let repo = Repo::with(&[sh("a", "exit 1")]);
    let huge = "<prompt>".repeat(1024);
    one_shot(&repo, 1, &"x".repeat(8192));
    one_shot(&repo, 2, &"y".repeat(8192));
    let first = context(&claude(&repo, "start", "s", "").at(DUE).run());
    assert!(
        first.len() <= 10_000
            && first.contains("a: fail")
            && first.contains("xxx")
            && !first.contains("yyy")
    );
    has(&claude(&repo, "prompt", "s", "").at(DUE).run(), &["yyy"]);
    one_shot(&repo, 3, &huge);
    has(
        &claude(&repo, "prompt", "s", "").at(DUE).run(),
        &[".routines/prompts/00000003.txt"],
    );
    assert_eq!(repo.read(".routines/prompts/00000003.txt"), huge);
}

#[test]
fn the_newest_waiter_alone_wakes_an_idle_claude() {
    let repo = Repo::new();
    repo.ok("cron create @yearly far");
    let waiter = |session| {
        claude(&repo, "idle", session, "")
            .env("CLAUDE_PID", "7")
            .spawn()
    };
    let before_clear = waiter("old");
    eventually(|| {
        repo.exists(".routines/sessions")
            && repo.shell("cat .routines/sessions/*").finish().stdout.len() == 8
    });
    let after_clear = waiter("new");
    assert_eq!(finish(before_clear).code, Some(0));
    repo.ok("cron create --in 1s wake-up");
    let woken = finish(after_clear);
    assert_eq!((woken.code, woken.stdout.as_str()), (Some(2), ""));
    has(&woken.stderr, &["<cron-fire", "wake-up"]);
}

#[test]
fn a_waiter_leaves_when_headless_or_when_its_agent_or_its_task_has_gone() {
    let repo = Repo::new();
    plant(&repo, "00000001", "0 0 1 1 *", "x", "");
    let idle = || claude(&repo, "idle", "s", "").at(DUE);
    idle().env("CLAUDE_CODE_SESSION_ATTENDED", "0").run();
    repo.call("hook codex idle").at(DUE).run();
    let mut orphan = idle().spawn();
    drop(orphan.stderr.take());
    assert_eq!(finish(orphan).code, Some(0));
    let waiter = idle().spawn();
    repo.ok("cron delete 00000001");
    assert_eq!(finish(waiter).code, Some(0));
}

#[test]
fn prompts_follow_an_agent_that_has_moved_to_another_worktree() {
    let repo = Repo::with(&[]);
    repo.commit();
    repo.shell("git worktree add -q ../tree").run();
    one_shot(&repo, 1, "left behind");
    has(
        &claude(
            &repo,
            "stop",
            "s",
            &format!(r#", "cwd": {:?}"#, repo.base.join("tree")),
        )
        .at(DUE)
        .run(),
        &["left behind"],
    );
}

#[test]
fn a_task_that_cannot_fire_is_news_once() {
    let repo = Repo::new();
    repo.write(".git/routines/cron/00000001.json", "{,}");
    has(
        &claude(&repo, "prompt", "s", "").run(),
        &["cannot fire: 00000001.json:1:2"],
    );
    assert_eq!(claude(&repo, "prompt", "s", "").run(), "");
}
