//! The registry's `prompts`. Jitter delays `triage` by less than the quarter of an hour that these tests allow it.

use crate::cron_tasks::plant;
use crate::hooks::{claude, context};
use crate::support::*;

fn registry(prompts: &str) -> String {
    format!("{{\"routines\": [], \"prompts\": [\n{prompts}\n]}}\n")
}

fn triage(cron: &str, prompt: &str) -> String {
    registry(&format!(
        r#"{{"name": "triage", "cron": "{cron}", "prompt": "{prompt}"}}"#
    ))
}

/// A day of January 2027 and a time, such as `04T09:15`.
fn january(time: &str) -> String {
    format!("2027-01-{time}:00Z")
}

/// A repository that first saw a daily prompt for 09:00 on the 4th at 08:00.
fn daily() -> Repo {
    let repo = Repo::new();
    repo.write("docs/routines.json", triage("0 9 * * *", "old"));
    repo.commit();
    assert_eq!(fires(&repo, ".", "04T08:00"), "");
    repo
}

/// What a poll in `folder` gets, as each prompt with its count.
fn fires(repo: &Repo, folder: &str, time: &str) -> String {
    let printed = repo
        .call("cron poll")
        .within(folder)
        .at(&january(time))
        .run();
    let mut fires = Vec::new();
    for envelope in printed.split("coalescedCount=\"").skip(1) {
        let count = envelope.split('"').next().unwrap();
        let prompt = envelope.lines().nth(2).unwrap();
        fires.push(format!("{prompt} x{count}"));
    }
    fires.join(", ")
}

/// Makes the worktree `../tree`, whose registry is `text`.
fn second_worktree(repo: &Repo, text: &str) {
    repo.shell("git worktree add -q ../tree").run();
    repo.write("../tree/docs/routines.json", text);
}

#[test]
fn a_prompt_arrives_once_by_name_and_says_where_it_is_from() {
    let repo = daily();
    let hook = |session, time| {
        claude(&repo, "prompt", session, "")
            .at(&january(time))
            .run()
    };
    assert_eq!(hook("first", "04T09:00"), "");
    assert_eq!(
        context(&hook("first", "04T09:15")),
        "These prompts were scheduled with routines and are now due.\n\
         Scheduled by this repository in docs/routines.json, first seen here at 2027-01-04T08:00:00+00:00.\n\
         <cron-fire jobId=\"triage\" cron=\"0 9 * * *\" recurring=\"true\" coalescedCount=\"1\" stale=\"false\">\n\
         <prompt>\nold\n</prompt>\n</cron-fire>"
    );
    assert_eq!(hook("second", "04T09:30"), "");
    // It has no owner to wait for, and never expires.
    has(
        &hook("second", "31T09:15"),
        &[r#"coalescedCount=\"27\" stale=\"false\""#],
    );
    assert_eq!(
        repo.call("cron list").at(&january("31T20:00")).run(),
        "cron_jobs: 1\nid: triage\ncron: 0 9 * * *\nhumanSchedule: at 09:00 every day\nprompt: \"old\"\n\
         nextFireAt: 2027-02-01T09:03:16.316+00:00\nrecurring: true\nageDays: 27.50\nstale: false\nsource: registry\n\
         lastDeliveredAt: 2027-01-31T09:15:00.000+00:00\nlastDeliveredTo: second\n"
    );
    has(
        &repo.call("cron delete triage").refused(),
        &["remove it from \"prompts\" in docs/routines.json"],
    );
}

#[test]
fn a_fresh_clone_counts_from_its_first_look() {
    let repo = daily();
    repo.shell("git clone -q . ../fresh").run();
    repo.call("cron list")
        .within("../fresh")
        .at(&january("20T12:00"))
        .run();
    assert_eq!(fires(&repo, "../fresh", "21T09:15"), "old x1");
    repo.shell("git clone -q . ../thrown-away").run();
    assert_eq!(fires(&repo, "../thrown-away", "21T09:15"), "");
}

#[test]
fn an_edit_takes_effect_with_no_backlog() {
    for (cron, prompt) in [("0 9 * * *", "new"), ("0 9,21 * * *", "old")] {
        let repo = daily();
        assert_eq!(fires(&repo, ".", "04T09:15"), "old x1");
        repo.write("docs/routines.json", triage(cron, prompt));
        assert_eq!(fires(&repo, ".", "10T23:00"), "");
        assert_eq!(fires(&repo, ".", "11T09:15"), format!("{prompt} x1"));
    }
}

#[test]
fn a_branch_without_the_prompt_loses_nothing() {
    let repo = daily();
    repo.write("docs/routines.json", registry(""));
    assert_eq!(fires(&repo, ".", "05T12:00"), "");
    repo.shell("git checkout -q . && git clean -qxfd").run();
    assert_eq!(fires(&repo, ".", "05T13:00"), "old x2");
}

#[test]
fn two_wordings_share_each_fire() {
    let repo = daily();
    second_worktree(&repo, &triage("0 9 * * *", "new"));
    for (folder, time, expected) in [
        ("../tree", "04T08:10", ""),
        (".", "04T08:20", ""),
        ("../tree", "04T09:15", "new x1"),
        (".", "04T09:16", ""),
        ("../tree", "05T08:59", ""),
        (".", "05T09:15", "old x1"),
        ("../tree", "05T09:16", ""),
        ("../tree", "07T09:15", "new x2"),
        (".", "07T09:16", ""),
    ] {
        assert_eq!(fires(&repo, folder, time), expected, "{folder} {time}");
    }
}

#[test]
fn a_delivery_on_one_schedule_stands_for_what_was_due_on_another() {
    let repo = daily();
    second_worktree(&repo, &triage("0 10 * * *", "new"));
    for (folder, time, expected) in [
        ("../tree", "04T08:10", ""),
        (".", "04T12:00", "old x1"),
        ("../tree", "04T12:01", ""),
        ("../tree", "05T12:00", "new x1"),
        (".", "05T12:01", ""),
        (".", "06T09:15", "old x1"),
    ] {
        assert_eq!(fires(&repo, folder, time), expected, "{folder} {time}");
    }
}

#[test]
fn forty_askers_in_two_worktrees_get_one_fire() {
    let repo = daily();
    second_worktree(&repo, &triage("0 9 * * *", "old"));
    let mut askers = Vec::new();
    for folder in [".", "../tree"].repeat(10) {
        for call in [repo.call("cron poll"), claude(&repo, "stop", "s", "")] {
            askers.push(call.within(folder).at(&january("04T09:15")).spawn());
        }
    }
    let printed: String = askers
        .into_iter()
        .map(|asker| finish(asker).stdout)
        .collect();
    assert_eq!(printed.matches("<cron-fire").count(), 1);
}

#[test]
fn it_keeps_the_zone_that_it_was_first_seen_in() {
    let repo = daily();
    let in_tokyo = |time| {
        repo.call("cron poll")
            .env("TZ", "JST-9")
            .at(&january(time))
            .run()
    };
    has(&in_tokyo("04T09:15"), &["triage"]);
    assert_eq!(in_tokyo("05T00:15"), "");
}

#[test]
fn a_prompt_first_seen_by_a_fast_clock_is_not_silenced() {
    let repo = Repo::new();
    repo.write("docs/routines.json", triage("0 9 * * *", "old"));
    for (time, expected) in [
        ("07T08:00", ""),
        ("04T08:00", ""),
        ("04T09:15", "old x1"),
        ("05T09:15", "old x1"),
        ("08T09:15", "old x3"),
    ] {
        assert_eq!(fires(&repo, ".", time), expected, "{time}");
    }
}

#[test]
fn headless_sessions_leave_it_and_waiters_wake_for_it() {
    let repo = daily();
    for call in [repo.call("cron poll"), claude(&repo, "start", "s", "")] {
        let headless = call.env("CLAUDE_CODE_SESSION_ATTENDED", "0");
        assert_eq!(headless.at(&january("04T09:15")).run(), "");
    }
    let idle = claude(&repo, "idle", "s", "").at(&january("04T09:15"));
    idle.code(2).complains("jobId=\"triage\"").run();
    has(
        &repo.call("cron wait").at(&january("05T09:15")).run(),
        &["jobId=\"triage\""],
    );
}

#[test]
fn with_nothing_due_a_hook_starts_no_process_and_writes_nothing() {
    let repo = daily();
    let hooks = || {
        for event in ["start", "prompt", "stop"] {
            assert_eq!(
                claude(&repo, event, "s", "").at(&january("04T08:30")).run(),
                ""
            );
        }
    };
    hooks();
    repo.write("../bin/git", "#!/bin/sh\ntouch \"$OUT/asked\"\n");
    repo.shell("chmod +x ../bin/git").run();
    let change_times = || {
        let mut times = Vec::new();
        for path in repo.shell("find .").run().lines() {
            let about = repo.root.join(path).metadata().unwrap();
            times.push((path.to_owned(), about.modified().unwrap()));
        }
        times
    };
    let before = change_times();
    hooks();
    assert!(!repo.exists("../out/asked"));
    assert_eq!(change_times(), before);
}

#[test]
fn mistakes_are_all_named_and_stop_no_task() {
    let repo = Repo::new();
    let entries = [
        r#"{"name": "a", "cron": "61 * * * *", "prompt": " "}"#,
        r#"{"name": "a", "cron": "0 0 31 2 *", "promt": "x"}"#,
        r#"{"name": "../b", "cron": 5, "prompt": "x"}"#,
        "7",
    ];
    repo.write("docs/routines.json", registry(&entries.join(",\n")));
    assert_eq!(
        repo.call("list").refused(),
        r#"routines: docs/routines.json:2:23: prompt a: Invalid cron expression: minute "61": values are 0-59
routines: docs/routines.json:2:47: prompt a: prompt must be text of at most 8,192 bytes, not " "
routines: docs/routines.json:3:1: prompt a: it is listed twice; keep one or rename it
routines: docs/routines.json:3:23: prompt a: cron must name a day that its month has, not "0 0 31 2 *"
routines: docs/routines.json:3:37: prompt a: unknown key "promt"; did you mean "prompt"?
routines: docs/routines.json:4:10: a prompt: name must be lower case letters, digits and -, at most 40, starting with a letter or digit, not "../b"
routines: docs/routines.json:4:26: a prompt: cron must be text such as "0 9 * * mon", not 5
routines: docs/routines.json:5:1: a prompt must be an object, not 7
"#
    );
    plant(&repo, "00000001", "0 9 * * *", "sound", "");
    let poll = repo.call("cron poll").at(&january("04T09:15"));
    has(
        &poll
            .complains("the registry's prompts cannot be read")
            .run(),
        &["sound"],
    );

    repo.write("docs/routines.json", triage("@daily", &"x".repeat(8193)));
    has(&repo.call("list").refused(), &["at most 8,192 bytes"]);
    repo.write("docs/routines.json", registry(&["{}"; 51].join(",")));
    has(&repo.call("list").refused(), &["at most 50 prompts"]);
}

#[test]
fn an_unknown_key_stops_that_prompt_alone() {
    let repo = Repo::new();
    let entries = r#"{"name": "a", "cron": "0 9 * * *", "prompt": "sound", "comment": "fine"},
        {"name": "b", "cron": "0 9 * * *", "prompt": "odd", "zone": "UTC"}"#;
    repo.write("docs/routines.json", registry(entries));
    has(
        &context(
            &claude(&repo, "prompt", "s", "")
                .at(&january("04T08:00"))
                .run(),
        ),
        &["cannot fire: prompt b: unknown key \"zone\""],
    );
    assert_eq!(fires(&repo, ".", "04T09:15"), "sound x1");
}

#[test]
fn a_damaged_record_is_named_with_its_fix() {
    let repo = daily();
    let record = ".git/routines/cron/prompt-triage.json";
    repo.write(record, "{}");
    assert_eq!(
        repo.ok("cron list"),
        "cron_jobs: 0\nid: triage\nnextFireAt: null\ndamaged: prompt triage: \"createdAt\" is missing or has the wrong type; \
         to count from now, delete prompt-triage.json beside the tasks\n"
    );
    repo.shell(&format!("rm {record}")).run();
    assert_eq!(fires(&repo, ".", "09T08:00"), "");
    assert_eq!(fires(&repo, ".", "09T09:15"), "old x1");
}

#[test]
fn foreign_commits_hold_the_registrys_prompts_on_every_path_but_no_task() {
    let repo = daily();
    repo.shell(
        "git clone -q --bare . ../origin && git remote add origin ../origin && git fetch -q origin \
         && git clone -q . ../fork && git -C ../fork commit -q --allow-empty -m foreign",
    )
    .run();
    let hook = |event| claude(&repo, event, "s", "").at(&january("04T09:15"));
    claude(&repo, "start", "s", "")
        .at(&january("04T08:00"))
        .run();
    repo.shell("git fetch -q ../fork main:theirs && git checkout -q theirs")
        .run();

    plant(&repo, "00000001", "0 9 * * *", "own task", "");
    let answer = hook("prompt").run();
    has(
        Json::parse(&answer).at("systemMessage"),
        &["routines trust"],
    );
    let told = context(&answer);
    has(&told, &["are held", "own task"]);
    lacks(&told, &["triage"]);
    assert_eq!(told.matches("are held").count(), 1);
    for event in ["start", "stop"] {
        lacks(&hook(event).run(), &["<cron-fire"]);
    }
    for words in ["cron poll", "cron wait --timeout 0.3"] {
        let call = repo.call(words).at(&january("04T09:15"));
        assert_eq!(call.complains("routines trust").run(), "");
    }

    // The waiter has passed over the held prompt by the time that it delivers a task.
    plant(&repo, "00000002", "0 9 * * *", "second task", "");
    let woken = hook("idle").finish().stderr;
    has(&woken, &["second task"]);
    lacks(&woken, &["triage"]);

    repo.shell("git checkout -q main").run();
    assert_eq!(fires(&repo, ".", "04T09:20"), "old x1");
}
