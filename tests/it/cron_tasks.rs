//! Creating, listing and deleting scheduled prompts.

use crate::support::*;

pub const CREATED: &str = "2027-01-04T08:00:00Z";

/// Stores a task as Kimi Code would, made at [`CREATED`]. The id decides its jitter.
pub fn plant(repo: &Repo, id: &str, cron: &str, prompt: &str, fields: &str) {
    let task = format!(
        r#"{{"cron": "{cron}", "prompt": {}, "id": "{id}", "createdAt": 1799049600000{fields}}}"#,
        quote(prompt)
    );
    repo.write(&format!(".git/routines/cron/{id}.json"), task);
}

pub fn id_of(created: &str) -> String {
    created[4..12].into()
}

#[test]
fn create_list_and_delete_speak_as_the_original_does() {
    let repo = Repo::new();
    assert_eq!(
        repo.ok("cron list"),
        "cron_jobs: 0\nNo cron jobs scheduled.\n"
    );
    let created = repo
        .call("cron create --once")
        .args(["7  9 * * 1-5", "- first\nsecond"])
        .at(CREATED)
        .run();
    let id = id_of(&created);
    let head = format!("id: {id}\ncron: 7 9 * * 1-5\nhumanSchedule: at 09:07 on weekdays\n");
    assert_eq!(
        created,
        format!("{head}recurring: false\nnextFireAt: 2027-01-04T09:07:00.000+00:00\n")
    );
    assert_eq!(
        repo.call("cron list").at("2027-01-05T20:00:00Z").run(),
        format!(
            "cron_jobs: 1\n{head}prompt: \"- first\\nsecond\"\nnextFireAt: 2027-01-04T09:07:00.000+00:00\nrecurring: false\nageDays: 1.50\nstale: false\n"
        )
    );
    let stored = Json::parse(&repo.read(&format!(".git/routines/cron/{id}.json")));
    assert_eq!(
        (stored.keys(), stored.at("createdAt")),
        (
            vec![
                "cron",
                "prompt",
                "recurring",
                "id",
                "createdAt",
                "timeZone",
                "worktree"
            ],
            "1799049600000"
        )
    );
    assert_eq!(
        repo.ok(&format!("cron delete {id}")),
        format!("Deleted cron job {id}.\n")
    );
    has(
        &repo.call(&format!("cron delete {id}")).refused(),
        &[&format!("No cron job with id {id}.")],
    );
    has(
        &repo.call("cron delete ../state").refused(),
        &["Invalid cron job id \"../state\""],
    );
}

#[test]
fn the_list_is_in_fire_order_and_only_its_text_form_cuts_prompts() {
    let (repo, prompt) = (Repo::new(), format!("a{}", "é".repeat(150)));
    plant(&repo, "00000001", "0 12 * * *", &prompt, "");
    plant(&repo, "00000002", "0 9 * * *", "x", "");
    plant(&repo, "00000003", "0 10 * * *", "x", "");
    let json = Json::parse(&repo.call("cron list --json").at(CREATED).run());
    assert_eq!(
        ["0/id", "1/id", "2/id", "2/prompt"].map(|path| json.at(path)),
        ["00000002", "00000003", "00000001", &prompt]
    );
    assert_eq!(
        json.items()[0].keys(),
        [
            "id",
            "cron",
            "humanSchedule",
            "prompt",
            "nextFireAt",
            "recurring",
            "ageDays",
            "stale"
        ]
    );
    has(
        &repo.call("cron list").at(CREATED).run(),
        &[
            &format!("prompt: \"a{}…(truncated)\"\n", "é".repeat(99)),
            "stale: false\n---\nid: 00000003",
        ],
    );
}

#[test]
fn jitter_follows_the_id() {
    for (id, cron, fields, clock) in [
        ("00000000", "0 9 * * *", "", "09:00:00.000"),
        ("80000000", "* * * * *", "", "08:01:03.000"),
        ("a1b2c3d4", "*/5 * * * *", "", "08:05:18.949"),
        ("a1b2c3d4", "0 * * * *", "", "09:03:47.388"),
        ("ffffffff", "0 * * * *", "", "09:06:00.000"),
        ("ffffffff", "0 9 * * *", "", "09:14:59.999"),
        (
            "a1b2c3d4",
            "0 9 * * *",
            r#", "recurring": false"#,
            "08:59:03.152",
        ),
        (
            "a1b2c3d4",
            "31 9 * * *",
            r#", "recurring": false"#,
            "09:31:00.000",
        ),
    ] {
        let repo = Repo::new();
        plant(&repo, id, cron, "x", fields);
        has(
            &repo.call("cron list").at(CREATED).run(),
            &[&format!("nextFireAt: 2027-01-04T{clock}+00:00")],
        );
    }
    let soon = Repo::new()
        .call("cron create --once")
        .args(["30 8 * * *", "x"])
        .at("2027-01-04T08:29:59.999Z")
        .run();
    has(&soon, &["T08:30:00.000"]);
}

#[test]
fn limits_are_refused_with_their_numbers() {
    let repo = Repo::new();
    let create = |words: &str, expression: &str| {
        repo.call(&format!("cron create {words}"))
            .args([expression, "x"])
            .at(CREATED)
    };
    has(
        &create("", "0 0 31 2 *").refused(),
        &["\"0 0 31 2 *\"", "no fire within 5 years"],
    );
    has(
        &create("", "0 0 29 2 */7").refused(),
        &["no fire within 5 years"],
    );
    create("--once", "0 8 20 12 *").run();
    has(
        &create("--once", "1 8 20 12 *").refused(),
        &[
            "One-shot cron \"1 8 20 12 *\"",
            "2027-12-20T08:01",
            "350 days",
        ],
    );
    repo.call("cron create @daily -")
        .input("é".repeat(4096))
        .run();
    has(
        &repo
            .call("cron create @daily -")
            .input("é".repeat(4096) + "x")
            .refused(),
        &["exceeds 8192 bytes", "8193"],
    );
    has(
        &repo
            .call("cron create @daily -")
            .input(b"caf\xe9")
            .refused(),
        &["not UTF-8"],
    );
    has(&repo.call("cron create @daily -").refused(), &["empty"]);
    for duration in ["0s", "20", "351d", "1.5h", "99999999999999999999d"] {
        has(
            &repo
                .call(&format!("cron create --in {duration} x"))
                .refused(),
            &["Invalid duration"],
        );
    }
    assert_eq!(repo.names_in(".git/routines/cron").len(), 2);
}

#[test]
fn fifty_tasks_is_the_cap_for_each_pin_even_in_a_race() {
    let repo = Repo::new();
    let racers: Vec<_> = (0..60)
        .map(|_| repo.call("cron create @daily x").spawn())
        .collect();
    let refusals = racers
        .into_iter()
        .map(finish)
        .filter(|ended| ended.stderr.contains("cap reached (max 50)"));
    assert_eq!(
        (refusals.count(), repo.names_in(".git/routines/cron").len()),
        (10, 50)
    );
    repo.ok("cron create @daily x --session other");
}

#[test]
fn create_says_when_a_task_expires() {
    let repo = Repo::new();
    let in_a_week = "2027-01-11T08:00:00.000+00:00\n";
    let with_note = format!(
        "{in_a_week}note: recurring tasks expire after 7 days, so this one will fire only once; \
         create it with --keep (keep: true) to let it repeat\n"
    );
    for (words, cron, expected) in [
        ("", "@daily", in_a_week),
        ("", "0 9 * * mon,thu", in_a_week),
        ("", "0 * * 6 *", &with_note),
        ("--keep", "@daily", "never\n"),
        ("", "0 9 * * mon", "never\n"),
        ("", "0 9 5,6 * *", "never\n"),
        ("", "@monthly", "never\n"),
    ] {
        let create = repo.call(&format!("cron create {words}")).args([cron, "x"]);
        let created = create.at(CREATED).run();
        assert_eq!(
            created.split_once("\nexpiresAt: ").unwrap().1,
            expected,
            "{cron}"
        );
    }
}

#[test]
fn no_id_is_printed_for_a_task_that_was_not_saved() {
    let repo = Repo::new();
    repo.ok("cron create @daily first");
    has(
        &repo
            .shell(r#"ulimit -f 0; exec "$BIN" cron create @daily second"#)
            .refused(),
        &["cannot write"],
    );
    assert_eq!(repo.names_in(".git/routines/cron").len(), 1);
}

#[test]
fn damaged_tasks_are_named_harm_no_other_and_can_be_deleted() {
    let repo = Repo::new();
    plant(
        &repo,
        "00000001",
        "* * * * *",
        "sound",
        r#", "tags": {"a": "b"}"#,
    );
    plant(&repo, "00000002", "61 * * * *", "x", "");
    plant(&repo, "00000003", "0 0 31 2 *", "x", "");
    plant(
        &repo,
        "00000004",
        "* * * * *",
        "x",
        r#", "recurring": "no""#,
    );
    repo.write(".git/routines/cron/00000005.json", "{\"cron");
    repo.write(
        ".git/routines/cron/00000006.json",
        repo.read(".git/routines/cron/00000001.json"),
    );
    let list = repo.ok("cron list");
    has(
        &list,
        &[
            "cron_jobs: 1\n",
            "00000002.json: Invalid cron",
            "never fires",
            "\"recurring\"",
            "00000005.json:1:",
            "differs from its file name",
        ],
    );
    assert_eq!(
        repo.call("cron poll")
            .at("2027-01-04T08:02:00Z")
            .run()
            .matches("<cron-fire")
            .count(),
        1
    );
    assert_eq!(
        Json::parse(&repo.read(".git/routines/cron/00000001.json")).at("tags/a"),
        "b"
    );
    repo.ok("cron delete 00000005");
}

#[test]
fn the_kill_switch_stops_creating_and_firing_and_says_so() {
    let repo = Repo::new();
    plant(&repo, "00000001", "* * * * *", "x", "");
    plant(&repo, "00000002", "* * * * *", "x", "");
    let off = |words, value| {
        repo.call(words)
            .at("2027-01-04T08:03:00Z")
            .env("ROUTINES_DISABLE_CRON", value)
    };
    has(
        &off("cron create @daily x", "1").refused(),
        &["disabled", "ROUTINES_DISABLE_CRON=1"],
    );
    assert_eq!(
        [off("cron poll", "1").run(), off("cron poll", "true").run()],
        ["", ""]
    );
    has(
        &off("cron list", "1").run(),
        &["cron_jobs: 2", "Firing is off"],
    );
    off("cron delete 00000002", "1").run();
    has(
        &off("cron poll", "0").env("KIMI_DISABLE_CRON", "1").run(),
        &["jobId=\"00000001\""],
    );
}
