//! Whatever a routine starts ends with it.

use crate::support::*;
use std::os::unix::process::{CommandExt, ExitStatusExt};

/// Starts a child that ignores TERM and, on Linux, one in its own session, and notes every process id.
fn brood() -> String {
    let stubborn = r#"sh -c 'trap "" TERM; echo $$ >> "$OUT/pids"; exec sleep 60' &"#;
    let escapee = if sys::IS_LINUX { "setsid" } else { "" };
    format!(
        r#"echo begun; echo $$ >> "$OUT/pids"; {stubborn} ({escapee} {stubborn})
        until [ "$(wc -l < "$OUT/pids")" -ge 3 ]; do sleep 0.02; done"#
    )
}

fn survivors(repo: &Repo) -> usize {
    let pids = repo.read("../out/pids");
    assert_eq!(pids.lines().count(), 3);
    pids.lines()
        .filter(|pid| sys::is_alive(pid.parse().unwrap()))
        .count()
}

#[test]
fn the_leaders_exit_decides_and_leftovers_are_stopped() {
    let repo = Repo::with(&[sh("a", &brood())]);
    has(
        &repo.ok("run"),
        &["ok", "stopped the processes that it left running"],
    );
    assert_eq!(
        (survivors(&repo), repo.ok("log a").as_str()),
        (0, "begun\n")
    );
}

#[test]
fn a_timeout_sends_term_then_kill_and_keeps_the_output() {
    let script = format!("trap 'echo tidying; exit 0' TERM; {}; wait", brood());
    let repo = Repo::with(&[sh_with("a", &script, r#""timeout_s": 2.5"#)]);
    has(
        &repo.fails("run"),
        &["timeout", "ran past its timeout and was stopped"],
    );
    assert_eq!(survivors(&repo), 0);
    assert_eq!(
        repo.ok("log a"),
        "begun\ntidying\n\nstopped after the 2.5 s timeout\n"
    );
    assert_eq!(repo.state().at("routines/a/last/code"), "null");
}

#[test]
fn a_stopped_run_leaves_nothing_and_the_routine_stays_due() {
    for (signal, whole_group) in [
        (sys::SIGTERM, false),
        (sys::SIGINT, true),
        (sys::SIGHUP, true),
        (sys::SIGKILL, false),
        (sys::SIGKILL, true),
    ] {
        let repo = Repo::with(&[
            sh("done", "true"),
            sh("a", &format!("touch \"$TMPDIR/file\"; {}; wait", brood())),
        ]);
        let mut call = repo.call("run");
        call.command.process_group(0);
        let mut run = call.spawn();
        eventually(|| {
            repo.read("../out/pids").lines().count() == 3 && repo.row("done").at("status") == "ok"
        });
        sys::signal(run.id() as i32 * if whole_group { -1 } else { 1 }, signal);
        assert_eq!(run.wait().unwrap().signal(), Some(signal));
        // Once the lock is free, the cleaning up must be over.
        repo.settle();
        assert_eq!(
            (survivors(&repo), repo.ok("due").as_str()),
            (0, "a\n"),
            "signal {signal}"
        );
        // Apple's git leaves a file of its own there.
        lacks(&repo.names_in("../tmp").join(" "), &["routines"]);
    }
}

#[test]
fn a_killed_supervisor_ends_the_run_cleanly() {
    if !sys::IS_LINUX {
        return;
    }
    let repo = Repo::with(&[sh(
        "a",
        &format!("{}; echo $PPID > \"$OUT/parent\"; wait", brood()),
    )]);
    let run = repo.call("run").spawn();
    eventually(|| repo.read("../out/parent").ends_with('\n'));
    sys::signal(
        repo.read("../out/parent").trim().parse().unwrap(),
        sys::SIGKILL,
    );
    let ended = finish(run);
    assert_eq!(
        (ended.code, survivors(&repo), repo.ok("due").as_str()),
        (Some(2), 0, "a\n")
    );
}

#[test]
fn one_routines_cleanup_never_touches_anothers_processes() {
    let escapee = if sys::IS_LINUX { "setsid" } else { "" };
    let keeper = format!(
        r#"({escapee} sleep 60 & echo $! > "$OUT/kept"); {GATE}; kill -0 "$(cat "$OUT/kept")""#
    );
    let messy = r#"until [ -s "$OUT/kept" ]; do sleep 0.02; done; sleep 60 &"#;
    let repo = Repo::with(&[
        sh("keeper", &keeper),
        sh("messy", messy),
        sh("after", r#"touch "$OUT/gate""#),
    ]);
    repo.ok("run --jobs 2");
    has(repo.row("messy").at("note"), &["stopped the processes"]);
}

#[test]
fn a_flood_costs_little_memory_and_one_mebibyte_of_log() {
    let repo = Repo::with(&[sh(
        "a",
        "yes | head -c 50000000; head -c 50000000 /dev/zero | tr '\\0' x; echo; grep VmHWM /proc/$PPID/status 2>&1; echo end",
    )]);
    repo.ok("run");
    let log = repo.ok("log a");
    assert!(
        (1_000_000..=1 << 20).contains(&log.len()) && log.ends_with("\nend\n"),
        "{}",
        log.len()
    );
    if sys::IS_LINUX {
        let peak_kb: usize = log
            .lines()
            .nth_back(1)
            .unwrap()
            .split_whitespace()
            .nth(1)
            .unwrap()
            .parse()
            .unwrap();
        assert!(peak_kb < 16_000, "{peak_kb} kB");
    }
}

#[test]
fn a_run_goes_on_when_its_binary_is_replaced() {
    if !sys::IS_LINUX {
        return eprintln!("not checked: only Linux can start a program whose file is gone");
    }
    let replace = r#"cd "$OUT"; echo 'exit 1' > new; chmod +x new; mv new routines"#;
    let repo = Repo::with(&[
        sh("replace", replace),
        entry("own", &["{routines}", "--version"], ""),
    ]);
    repo.copy_binary("../out/routines");
    repo.shell(r#""$OUT/routines" run --strict"#).run();
    assert_eq!(repo.row("own").at("output"), repo.ok("--version").trim());
}

#[test]
fn in_a_pid_namespace_with_the_outer_proc_an_escaped_child_is_stopped() {
    let escapee = r#"setsid sh -c 'echo $$ > "$OUT/pid"; exec sleep 60' &"#;
    let repo = Repo::with(&[sh(
        "a",
        &format!(r#"{escapee} until [ -s "$OUT/pid" ]; do sleep 0.02; done"#),
    )]);
    if !sys::IS_LINUX || repo.shell("unshare -Urpf true").finish().code != Some(0) {
        return eprintln!("not checked: no PID namespace can be made here");
    }
    let inside = r#""$BIN" run && ! kill -0 "$(cat "$OUT/pid")""#;
    let ended = repo
        .program("unshare")
        .args(["-Urpf", "sh", "-c", inside])
        .finish();
    assert_eq!(ended.code, Some(0), "{}{}", ended.stdout, ended.stderr);
    has(
        &ended.stdout,
        &["stopped the processes that it left running"],
    );
}

#[test]
fn a_tree_4000_deep_in_tmpdir_is_removed() {
    // Each round puts the tree 200 levels further down, so that no path is too long to spell.
    let levels = "d/".repeat(200);
    let script = format!(
        r#"set -e; cd "$TMPDIR"; pwd > "$OUT/place"; mkdir d
        for round in $(seq 20); do mkdir -p new/{levels}; mv d new/{levels}; mv new/d d; rmdir new; done"#
    );
    let repo = Repo::with(&[sh_with("a", &script, r#""confine": false"#)]);
    repo.ok("run --strict");
    let place = repo.read("../out/place");
    assert!(place.starts_with('/') && !repo.exists(place.trim()));
}
