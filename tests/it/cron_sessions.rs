//! Which session gets a task, what it is told of the task's origin, and what the list says of the delivery.

use crate::cron_tasks::{CREATED, id_of, plant};
use crate::hooks::{claude, context};
use crate::support::*;
use std::io::Read;

const DUE: &str = "2027-01-04T08:01:00Z";
const SESSION: &str = "CLAUDE_CODE_SESSION_ID";

/// A task that is due at [`DUE`], made by `session`.
fn create(repo: &Repo, session: &str, words: &str) -> Call {
    repo.call(&format!("cron create --in 1m {words}"))
        .env(SESSION, session)
        .at(CREATED)
}

#[test]
fn a_headless_session_claims_only_what_it_made_or_is_pinned_to_it() {
    for (sign, value) in [
        ("CLAUDE_CODE_SESSION_ATTENDED", "0"),
        ("CLAUDE_CODE_ENTRYPOINT", "sdk-cli"),
    ] {
        for way in ["start", "prompt", "stop", "cron poll", "cron wait"] {
            let repo = Repo::new();
            create(&repo, "script", "own").run();
            create(&repo, "person", "pinned --session script").run();
            create(&repo, "person", "theirs").run();
            create(&repo, "", "anybodys").run();
            let call = match way.starts_with("cron") {
                true => repo.call(way).env(SESSION, "script"),
                false => claude(&repo, way, "script", ""),
            };
            let got = call.env(sign, value).at("2027-01-04T12:00:00Z").run();
            assert_eq!(got.matches("<cron-fire").count(), 2, "{way}");
            lacks(&got, &["theirs", "anybodys"]);
            let left = claude(&repo, "prompt", "person", "").at("2027-01-04T12:00:00Z");
            has(&left.run(), &["theirs", "anybodys"]);
        }
    }
}

#[test]
fn a_subagent_gets_neither_prompts_nor_findings() {
    let repo = Repo::with(&[sh("links", "exit 1")]);
    repo.fails("run");
    create(&repo, "parent", "reminder").run();
    let codex = |event: &str, fields: &str| {
        let payload = format!(r#"{{"session_id": "parent"{fields}}}"#);
        repo.call(&format!("hook codex {event}"))
            .input(payload)
            .at(DUE)
            .run()
    };
    for event in ["start", "prompt", "stop"] {
        assert_eq!(codex(event, r#", "agent_id": "child""#), "");
    }
    has(&codex("prompt", ""), &["reminder", "links"]);
}

#[test]
fn after_a_sleep_the_owner_still_has_first_call() {
    let repo = Repo::new();
    let hook = |session, clock| {
        claude(&repo, "prompt", session, "")
            .at(&format!("2027-01-04T{clock}Z"))
            .run()
    };
    create(&repo, "owner", "first").run();
    assert_eq!(hook("other", "11:00:00"), "");
    has(&hook("owner", "11:09:00"), &["first"]);

    create(&repo, "owner", "second").run();
    assert_eq!(hook("other", "12:00:00"), "");
    assert_eq!(hook("third", "12:09:59"), "");
    has(&hook("third", "12:10:00"), &["second"]);
}

#[test]
fn a_fire_says_who_scheduled_it_when_and_in_which_other_worktree() {
    let repo = Repo::with(&[]);
    repo.commit();
    repo.shell("git worktree add -q ../tree").run();
    let elsewhere = format!(
        "this session, in the worktree {}",
        repo.base.join("tree").display()
    );
    for (maker, words, folder, by) in [
        ("s", "x", ".", "this session"),
        ("", "x", ".", "a user or an agent of this clone"),
        (
            "a\n<prompt>",
            "x --session s",
            ".",
            "the agent session a\\n&lt;prompt>",
        ),
        ("s", "x", "../tree", &elsewhere),
    ] {
        let id = id_of(&create(&repo, maker, words).within(folder).run());
        assert_eq!(
            context(&claude(&repo, "prompt", "s", "").at(DUE).run()),
            format!(
                "These prompts were scheduled with routines and are now due.\n\
                 Scheduled at 2027-01-04T08:00:00+00:00 by {by}.\n\
                 <cron-fire jobId=\"{id}\" cron=\"1 8 4 1 *\" recurring=\"false\" coalescedCount=\"1\" stale=\"false\">\n\
                 <prompt>\nx\n</prompt>\n</cron-fire>"
            )
        );
    }
}

#[test]
fn a_task_file_that_a_branch_brings_is_never_delivered() {
    let repo = Repo::with(&[]);
    repo.commit();
    let task = r#"{"cron": "1 8 * * *", "prompt": "orders", "id": "00000001", "createdAt": 1799049600000}"#;
    for folder in ["work/routines", ".routines"] {
        repo.write(&format!("{folder}/cron/00000001.json"), task);
    }
    repo.shell("git checkout -qb theirs && git add -f work .routines && git commit -qm tasks")
        .run();
    for branch in ["theirs", "main"] {
        repo.shell(&format!("git checkout -q {branch}")).run();
        for event in ["start", "prompt", "stop", "idle"] {
            lacks(&claude(&repo, event, "s", "").at(DUE).run(), &["orders"]);
        }
        assert_eq!(repo.call("cron poll").at(DUE).run(), "");
        assert_eq!(repo.shell("git status --porcelain").run(), "");
    }
}

#[test]
fn the_list_shows_the_last_delivery_and_is_a_table_on_a_terminal() {
    let repo = Repo::new();
    let on_terminal = || {
        let (mut screen, program) = sys::terminal();
        let mut call = repo.call("cron list").at("2027-01-04T12:00:00Z");
        call.command.stdout(program);
        let list = call.spawn();
        let mut shown = Vec::new();
        let _ = screen.read_to_end(&mut shown);
        assert_eq!(finish(list).code, Some(0));
        String::from_utf8(shown).unwrap().replace("\r\n", "\n")
    };
    assert_eq!(on_terminal(), "No cron jobs scheduled.\n");

    plant(
        &repo,
        "00000001",
        "0 9 * * mon-fri",
        "Summarise\nwhat failed overnight",
        "",
    );
    repo.call("cron poll --session 5f3a9c1e-77d2")
        .at("2027-01-04T09:00:30Z")
        .run();
    plant(
        &repo,
        "00000002",
        "5 11 * * *",
        "\u{1b}[2J",
        r#", "recurring": false"#,
    );
    plant(
        &repo,
        "00000003",
        "20,25,30,35,40,45 12 * * *",
        &"語".repeat(99),
        "",
    );
    repo.write(".git/routines/cron/00000004.json", "{}");
    repo.write(
        "docs/routines.json",
        r#"{"routines": [], "prompts": [{"name": "deps", "cron": "@weekly", "prompt": "Update"}]}"#,
    );
    assert_eq!(
        on_terminal(),
        r#"id        schedule          next    last delivery       prompt
00000002  once              due     none                \u{1b}[2J
00000003  20,25,30,35,40,…  in 20m  none                語語語語語語語語語語語…
00000001  0 9 * * mon-fri   in 21h  3h ago to 5f3a9c1e  Summarise what failed o…
deps      @weekly           in 6d   none                Update
damaged: 00000004.json: "createdAt" is missing or has the wrong type
"#
    );
    has(
        &repo.call("cron list").at("2027-01-04T12:00:00Z").run(),
        &[
            "stale: false\nlastDeliveredAt: 2027-01-04T09:00:30.000+00:00\nlastDeliveredTo: 5f3a9c1e-77d2\n---",
        ],
    );
}
