//! The state folder: old files open, damage costs little, and nothing is lost or left behind.

use crate::support::*;
use std::os::unix::fs::PermissionsExt;

const STATE: &str = ".routines/state.json";

#[test]
fn the_python_tools_state_opens_and_survives_a_run_whole() {
    let (repo, original) = (Repo::new(), source_text("tests/data/python/state.json"));
    repo.write(
        "docs/routines.json",
        source_text("tests/data/python/registry.json"),
    );
    repo.write(STATE, &original);
    let now = "2027-01-02T16:30:00Z";
    assert_eq!(repo.call("due").at(now).run(), "nothing is due\n");
    has(
        &repo.call("status").at(now).run(),
        &["--- non-ascii (attention) ---\ncafé 日本語 🙂\n", "exit -9"],
    );
    repo.registry(&[sh("new", "true")]);
    repo.call("run").at(now).run();
    let (before, after) = (Json::parse(&original), repo.state());
    for name in before.find("routines").unwrap().keys() {
        for field in [
            "history",
            "last_attempt",
            "last_completed",
            "last/code",
            "last/note",
            "last/output",
            "last/started",
            "last/status",
        ] {
            let path = format!("routines/{name}/{field}");
            assert_eq!(after.find(&path), before.find(&path), "{path}");
        }
        let seconds = |state: &Json| {
            state
                .at(&format!("routines/{name}/last/seconds"))
                .parse::<f64>()
                .unwrap()
        };
        assert_eq!(seconds(&after), seconds(&before));
    }
}

#[test]
fn unknown_fields_survive_and_history_keeps_ten() {
    let repo = Repo::with(&[sh("a", "true")]);
    repo.write(
        STATE,
        r#"{"version": 1, "later": [1], "routines": {"a": {"later": 2}, "b": {"last": {"status": "ok", "later": 3}}}}"#,
    );
    repo.ok(&format!("run{}", " --name a".repeat(12)));
    let state = repo.state();
    assert_eq!(
        ["later/0", "routines/a/later", "routines/b/last/later"].map(|path| state.at(path)),
        ["1", "2", "3"]
    );
    assert_eq!(state.find("routines/a/history").unwrap().items().len(), 10);
}

#[test]
fn a_bad_entry_costs_that_entry_alone() {
    let repo = Repo::with(&[sh("bad", "true"), sh("good", "exit 3")]);
    for entry in [
        r#""x""#,
        "null",
        "[]",
        r#"{"last_attempt": 5}"#,
        r#"{"last_completed": 20270101}"#,
        r#"{"history": "x"}"#,
        r#"{"last": 1}"#,
    ] {
        repo.write(
            STATE,
            format!(r#"{{"version": 1, "routines": {{"bad": {entry}, "good": {{"last_completed": "2027-01-04"}}}}}}"#),
        );
        let call = |words| repo.call(words).at("2027-01-04T12:00:00Z");
        assert_eq!(
            call("due").complains("damaged entry \"bad\"").run(),
            "bad\n"
        );
        call("run --due").complains("is kept as").run();
        assert_eq!(call("due").run(), "nothing is due\n");
    }
}

#[test]
fn an_unreadable_file_is_mentioned_and_kept() {
    let repo = Repo::with(&[sh("a", "true")]);
    repo.write(STATE, "{\"routines\": {\"a");
    has(
        &repo
            .call("status --brief")
            .complains("damaged .routines/state.json:1:")
            .run(),
        &["0 of 1 checked", "damaged"],
    );
    repo.call("run --failed")
        .complains("is kept as .routines/state.json.damaged-")
        .run();
    let copy = repo
        .names_in(".routines")
        .into_iter()
        .find(|name| name.contains("damaged"))
        .unwrap();
    assert_eq!(
        repo.read(&format!(".routines/{copy}")),
        "{\"routines\": {\"a"
    );
    assert_eq!(repo.row("a").at("status"), "ok");
}

#[test]
fn a_newer_version_is_never_overwritten() {
    let repo = Repo::with(&[sh("a", "true")]);
    repo.write(STATE, r#"{"version": 99}"#);
    has(&repo.call("run").refused(), &["version 99", "upgrade"]);
    assert_eq!(repo.read(STATE), r#"{"version": 99}"#);
    std::fs::File::create(repo.root.join(STATE))
        .unwrap()
        .set_len((1 << 30) + 1)
        .unwrap();
    has(&repo.call("status").refused(), &["limit of 1024 MiB"]);
}

#[test]
fn a_removed_routine_is_forgotten_after_30_days() {
    let repo = Repo::with(&[sh("gone", "seq 100")]);
    repo.call("run").at("2027-01-01T00:00:00Z").run();
    repo.registry(&[sh("a", "true")]);
    repo.call("run").at("2027-01-30T00:00:00Z").run();
    assert_eq!(repo.state().find("routines").unwrap().keys(), ["a", "gone"]);
    repo.call("run").at("2027-02-01T00:00:00Z").run();
    assert_eq!(repo.state().find("routines").unwrap().keys(), ["a"]);
    assert!(repo.names_in(".routines/logs").is_empty());
}

#[test]
fn reading_writes_nothing_and_what_a_run_writes_is_private_and_ignored() {
    let repo = Repo::with(&[sh("a", "seq 100")]);
    repo.commit();
    for words in [
        "list",
        "due",
        "status",
        "log a",
        "check handoff",
        "doctor",
        "cron list",
        "cron poll",
        "cron delete 00000000",
        "run --failed",
    ] {
        repo.call(words).finish();
        assert!(!repo.exists(".routines"), "{words}");
    }
    repo.ok("run");
    assert_eq!(repo.shell("git status --porcelain").run(), "");
    for file in ["", "state.json", "summary.md", "logs/a.log"] {
        assert_eq!(
            repo.root
                .join(".routines")
                .join(file)
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o077,
            0,
            "{file}"
        );
    }
    repo.ok("run --state ../out");
    repo.ok("run --state ../new/deep");
    assert!(!repo.exists("../out/.gitignore") && repo.exists("../new/deep/.gitignore"));
}

#[test]
fn state_is_never_opened_through_a_symlink() {
    for (link, target, words) in [
        (".routines", "$OUT", "run"),
        (STATE, "$OUT/file", "run"),
        (".routines/.lock", "$OUT/file", "run"),
        (".routines/last-run.log", "$OUT/file", "run --background"),
        (".git/routines/cron", "$OUT", "cron create @daily x"),
    ] {
        let repo = Repo::with(&[sh("a", "true")]);
        repo.shell(&format!(
            r#"echo mine > "$OUT/file"; mkdir -p "$(dirname {link})"; ln -s "{target}" {link}"#
        ))
        .run();
        has(&repo.call(words).refused(), &["symlink"]);
        assert_eq!(
            (repo.names_in("../out"), repo.read("../out/file")),
            (vec!["file".into()], "mine\n".into())
        );
    }
}

#[test]
fn an_unusable_folder_gives_one_line_and_leaves_the_old_state() {
    let mut repo = Repo::with(&[sh("a", "seq 1000 1040; exit 3")]);
    has(
        &repo.call("run --state docs/routines.json").refused(),
        &["not a folder"],
    );
    repo.drop_privileges();
    repo.ok("run");
    let before = (repo.read(STATE), repo.names_in(".routines"));
    for (obstacle, cause) in [("ulimit -f 0", "large"), ("chmod 500 .routines", "denied")] {
        let ended = repo
            .shell(&format!(
                r#"{obstacle}; "$BIN" run; code=$?; chmod 700 .routines; exit $code"#
            ))
            .finish();
        let complaints: Vec<_> = ended
            .stderr
            .lines()
            .filter(|line| !line.contains("unconfined"))
            .collect();
        assert_eq!(
            (ended.code, complaints.len()),
            (Some(2), 1),
            "{}",
            ended.stderr
        );
        has(complaints[0], &["cannot write", "state.json", cause]);
        has(&ended.stdout, &["attention"]);
        assert_eq!((repo.read(STATE), repo.names_in(".routines")), before);
    }
}
