//! Where things are stored: the worktree's state folder, the repository's store, and what git tracks in either.

use crate::cron_tasks::id_of;
use crate::hooks::{claude, context};
use crate::support::*;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

const HOME: &str = ".git/routines/cron";
const WHEN_DUE: &str = "2027-01-04T08:05:30Z";

fn passing() -> Repo {
    Repo::with(&[sh("a", "true")])
}

/// A task that fires once, shortly before [`WHEN_DUE`].
fn task(id: &str) -> String {
    format!(
        r#"{{"cron": "1 8 * * *", "prompt": "x", "id": "{id}", "createdAt": 1799049600000, "recurring": false}}"#
    )
}

fn ids(list: Call) -> Vec<String> {
    let listed = Json::parse(&list.args(["cron", "list", "--json"]).run());
    let mut ids: Vec<String> = listed
        .items()
        .iter()
        .map(|task| task.at("id").into())
        .collect();
    ids.sort();
    ids
}

fn poll(repo: &Repo) -> Call {
    repo.call("cron poll").at(WHEN_DUE)
}

#[test]
fn the_state_folder_is_in_work_only_where_that_exists_or_is_ignored() {
    for (setup, expected) in [
        ("true", ".routines"),
        ("mkdir work", ".routines"),
        ("echo routines > .gitignore", ".routines"),
        (r"printf 'a\r\n\r\n' > .gitignore", ".routines"),
        ("echo /work/ > .gitignore", "work/routines"),
        ("mkdir -p work/routines", "work/routines"),
        ("mkdir -p work/routines .routines", ".routines"),
        ("echo work > .gitignore; echo mine > work", ".routines"),
        (r#"echo work > .gitignore; ln -s "$OUT" work"#, ".routines"),
        ("rm -rf .git; echo work > .gitignore", ".routines"),
    ] {
        let repo = passing();
        repo.shell(setup).run();
        assert_eq!(repo.call("run").finish().code, Some(0), "{setup}");
        let found = repo.shell(r#"find . "$OUT" -name state.json"#).run();
        assert_eq!(found, format!("./{expected}/state.json\n"), "{setup}");
        assert_eq!(repo.row("a").at("status"), "ok", "{setup}");
    }
}

#[test]
fn a_work_folder_with_tracked_files_and_no_state_is_the_projects_own() {
    let repo = passing();
    repo.write("work/routines/morning.md", "stretch");
    repo.write("work/routines/cron/00000001.json", task("00000001"));
    repo.commit();
    repo.write(".git/info/exclude", "/work/\n");
    repo.ok("run");
    assert_eq!(poll(&repo).run(), "");
    assert!(repo.exists(".routines/state.json"));
    assert_eq!(repo.names_in("work/routines"), ["cron", "morning.md"]);
    assert_eq!(repo.shell("git status --porcelain").run(), "");
}

#[test]
fn a_server_follows_the_move_that_doctor_advises() {
    let repo = passing();
    repo.write(".gitignore", "/work/\n");
    repo.ok("run");
    let mut call = repo.call("mcp");
    call.command.stdin(Stdio::piped());
    let mut server = call.spawn();
    let mut input = server.stdin.take().unwrap();
    let mut answers = BufReader::new(server.stdout.take().unwrap()).lines();
    writeln!(input, r#"{{"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {{"protocolVersion": "2025-06-18"}}}}"#).unwrap();
    answers.next().unwrap().unwrap();
    let mut status = || {
        let request = r#"{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "RoutinesStatus"}}"#;
        writeln!(input, "{request}").unwrap();
        answers.next().unwrap().unwrap()
    };
    let before = status();
    has(&before, &["  ok  ", "work/routines/summary.md"]);

    let advice = repo.call("doctor").finish().stdout;
    has(&advice, &["run `mv work/routines .routines`"]);
    repo.shell("mv work/routines .routines").run();
    assert_eq!(status().replace(".routines", "work/routines"), before);
    lacks(&repo.call("doctor").finish().stdout, &["work/routines"]);
    drop(input);
    server.wait().unwrap();
}

#[test]
fn tasks_are_shared_by_worktrees_and_outlive_them() {
    let repo = passing();
    repo.write("part/docs/routines.json", repo.read("docs/routines.json"));
    repo.commit();
    repo.shell("git worktree add -q ../tree").run();
    let create = |folder| id_of(&repo.call("cron create @daily x").within(folder).run());
    let whole = create("../tree");
    let part = create("../tree/part");
    let chosen = id_of(&repo.ok("cron create @daily x --state ../out"));
    repo.shell("git worktree remove ../tree && git clean -qxfd")
        .run();
    assert_eq!(ids(repo.call("")), [whole]);
    assert_eq!(ids(repo.call("").within("part")), [part]);
    assert_eq!(repo.names_in("../out/cron"), [format!("{chosen}.json")]);

    repo.shell("rm -rf .git").run();
    let outside = create(".");
    assert_eq!(repo.names_in(".routines/cron"), [format!("{outside}.json")]);
}

#[test]
fn changes_wait_while_gits_folder_is_read_only() {
    let mut repo = Repo::new();
    repo.drop_privileges();
    let old = id_of(&repo.ok("cron create @daily old"));
    repo.shell("chmod -R a-w .git").run();
    let new = id_of(&repo.ok("cron create @daily new"));
    let dropped = id_of(&repo.ok("cron create @daily dropped"));
    repo.ok(&format!("cron delete {old}"));
    repo.ok(&format!("cron delete {dropped}"));
    has(
        &repo.call("cron delete").args([&old]).refused(),
        &["No cron job"],
    );
    assert_eq!(ids(repo.call("")), [new.as_str()]);
    assert_eq!(repo.names_in(HOME), [format!("{old}.json")]);
    for words in ["cron poll", "cron wait"] {
        has(&repo.call(words).refused(), &["git's folder is read-only"]);
    }

    repo.shell("chmod -R u+w .git").run();
    assert_eq!(claude(&repo, "prompt", "s", "").run(), "");
    assert_eq!(repo.names_in(HOME), [format!("{new}.json")]);
    assert!(repo.names_in(".routines/cron").is_empty());
}

#[test]
fn old_tasks_move_and_fire_once_however_many_ask() {
    let repo = passing();
    repo.ok("run");
    repo.commit();
    repo.shell("git worktree add -q ../tree").run();
    for number in 0..10 {
        let id = format!("{number:08}");
        let folder = ["work/routines", ".routines"][number % 2];
        repo.write(&format!("{folder}/cron/{id}.json"), task(&id));
    }
    let mut pollers = Vec::new();
    for number in 0..16 {
        pollers.push(poll(&repo).within([".", "../tree"][number % 2]).spawn());
    }
    let mut printed = String::new();
    for poller in pollers {
        let ended = finish(poller);
        assert_eq!(ended.stderr, "");
        printed += &ended.stdout;
    }
    for number in 0..10 {
        assert_eq!(
            printed.matches(&format!("jobId=\"{number:08}\"")).count(),
            1
        );
    }
    for folder in [HOME, ".routines/cron", "work/routines/cron"] {
        assert!(repo.names_in(folder).is_empty(), "{folder}");
    }
}

#[test]
fn a_move_that_was_killed_at_any_step_loses_and_doubles_nothing() {
    let content = task("00000001");
    let waiting = ".routines/cron/00000001.json";
    let moving = ".routines/cron/00000001.moving";
    let copy = &format!("{HOME}/.00000001.eb0f495e8cf4415b.arriving");
    let arrived = &format!("{HOME}/00000001.json");
    for (files, fires) in [
        (vec![waiting, copy], 1),
        (vec![moving, copy], 1),
        (vec![moving, arrived], 1),
        // Another worktree has delivered it since.
        (vec![moving], 0),
    ] {
        let mut repo = Repo::new();
        for file in &files {
            repo.write(file, &content);
        }
        repo.drop_privileges();
        repo.shell("chmod -R a-w .git").run();
        assert_eq!(ids(repo.call("")).len(), fires, "{files:?}");
        repo.shell("chmod -R u+w .git").run();
        assert_eq!(
            poll(&repo).run().matches("jobId").count(),
            fires,
            "{files:?}"
        );
        assert!(repo.names_in(HOME).is_empty(), "{files:?}");
        assert!(repo.names_in(".routines/cron").is_empty(), "{files:?}");
    }
}

#[test]
fn what_git_tracks_is_never_believed_delivered_changed_or_pruned() {
    let repo = passing();
    repo.ok("run");
    assert_eq!(repo.row("a").at("status"), "ok");
    repo.write(".routines/cron/00000001.json", task("00000001"));
    repo.write(".routines/sessions/old.told", "");
    repo.shell(
        "cd .routines; touch -t 200001010000 sessions/*; git add -f state.json cron sessions",
    )
    .run();
    repo.commit();

    has(&repo.ok("status"), &["never run"]);
    has(&repo.ok("status --state .routines"), &["never run"]);
    assert_eq!(poll(&repo).run(), "");
    has(
        &repo.call("cron delete 00000001").refused(),
        &["No cron job"],
    );
    let run = repo.call("run").finish();
    assert_eq!(run.code, Some(2));
    has(&run.stderr, &["state.json: git tracks it; run `git rm -f "]);
    let news = "git tracks .routines/cron/00000001.json, .routines/sessions/old.told, .routines/state.json in the state folder";
    has(&context(&claude(&repo, "prompt", "s", "").run()), &[news]);
    repo.settle();
    let doctor = repo.call("doctor").finish().stdout;
    has(&doctor, &[news]);
    assert_eq!(repo.shell("git status --porcelain").run(), "");

    repo.shell(quoted_command(&doctor, "git rm")).run();
    repo.ok("run");
    assert_eq!(repo.row("a").at("status"), "ok");
}

/// The command between backticks in `message` that starts with `start`.
fn quoted_command<'a>(message: &'a str, start: &str) -> &'a str {
    let command = message.split('`').find(|part| part.starts_with(start));
    command.unwrap_or_else(|| panic!("no {start} in {message}"))
}

#[test]
fn a_submodule_in_the_state_folders_place_is_not_ours() {
    let repo = passing();
    repo.write(".routines/cron/00000001.json", task("00000001"));
    repo.shell("cd .routines; git init -q; git add .; git commit -qm test; cd ..; git add .routines 2>/dev/null").run();
    assert_eq!(poll(&repo).run(), "");
    has(&repo.call("run").refused(), &["git tracks it"]);
    assert_eq!(repo.names_in(".routines"), [".git", "cron"]);
}

#[test]
fn idle_hooks_ask_git_only_after_its_index_has_changed() {
    let repo = Repo::new();
    repo.write("file", "");
    repo.commit();
    let spy = r#"printf '#!/bin/sh\necho >> "$OUT/asked"\nexec %s "$@"\n' "$(command -v git)" > ../bin/git; chmod +x ../bin/git"#;
    repo.shell(spy).run();
    let asked_by_hooks = || {
        repo.write("../out/asked", "");
        for event in ["start", "prompt", "stop"] {
            assert_eq!(claude(&repo, event, "s", "").run(), "");
        }
        repo.read("../out/asked").len()
    };
    // The first hook at a new `HEAD` asks whose commits it has.
    asked_by_hooks();
    assert_eq!(asked_by_hooks(), 0);
    repo.registry(&[sh("a", "true")]);
    repo.ok("run");
    assert_eq!(asked_by_hooks(), 0);
    repo.shell("git add -A").run();
    assert_eq!(asked_by_hooks(), 1);
}

#[test]
fn a_folder_is_pruned_at_most_once_a_day() {
    let repo = Repo::with(&[sh("a", "exit 1")]);
    repo.fails("run");
    claude(&repo, "start", "first", "").run();
    repo.shell("touch -t 200001010000 .routines/sessions/old.told")
        .run();
    claude(&repo, "start", "second", "").run();
    assert!(repo.exists(".routines/sessions/old.told"));
    repo.shell("touch -t 200001010000 .routines/sessions/.pruned")
        .run();
    claude(&repo, "start", "third", "").run();
    assert!(!repo.exists(".routines/sessions/old.told"));
}

/// Only root can make a folder that belongs to somebody else.
#[test]
fn a_store_that_root_made_names_its_owner_and_the_fix() {
    if !sys::is_root() {
        return;
    }
    let mut repo = passing();
    repo.ok("run");
    repo.ok("cron create @daily x");
    repo.drop_privileges();
    let as_root = |script: &str| {
        let mut shell = std::process::Command::new("sh");
        assert!(
            shell
                .args(["-c", script])
                .current_dir(&repo.root)
                .status()
                .unwrap()
                .success()
        );
    };
    for (store, commands) in [
        (".routines", ["run", "status", "cron list"]),
        (
            ".git/routines",
            ["cron create @daily x", "cron list", "cron poll"],
        ),
    ] {
        as_root(&format!("chown -R 0 {store}"));
        let fix = format!("chown -R 65534 {}", repo.root.join(store).display());
        let advice = format!("it belongs to root, so take it back with `sudo {fix}`");
        for words in commands {
            has(&repo.call(words).refused(), &[&advice]);
        }
        has(&repo.call("doctor").finish().stdout, &[&advice]);
        has(&context(&claude(&repo, "start", "s", "").run()), &[&advice]);
        as_root(&fix);
        for words in commands {
            repo.ok(words);
        }
    }
}
