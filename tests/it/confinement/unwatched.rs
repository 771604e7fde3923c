//! Routines that run as by hand: by choice, or because nothing can be watched.

use super::*;

fn under_another_listener(repo: &Repo, words: &str) -> Call {
    let mut call = repo.call(words);
    sys::occupy_listener(&mut call.command);
    call
}

#[test]
fn confine_false_runs_as_by_hand_beside_a_watched_routine() {
    let repo = project();
    let script = "echo x > new; echo x > gen.txt";
    repo.registry(&[sh("a", "true"), sh_with("b", script, r#""confine": false"#)]);
    repo.ok("run");
    assert_eq!(repo.read("new") + &repo.read("gen.txt"), "x\nx\n");
    assert_eq!(verdict(&repo, "b"), "ok: ");
    assert_eq!(repo.row("b").at("confined"), "false");
    has(
        &repo.ok("status"),
        &["ran unconfined (\"confine\" is false in the registry): b"],
    );
}

#[test]
fn without_a_watch_the_run_says_so_once_and_names_what_changed() {
    for is_ordinary_user in [false, true] {
        let mut repo = project();
        let script = "echo x | tee new gen.txt old.log; rm draft";
        repo.registry(&[sh("a", script), sh("b", "true")]);
        if is_ordinary_user {
            repo.drop_privileges();
        }
        let reason = if sys::IS_LINUX {
            "another program already watches this one"
        } else {
            "only Linux can watch writes"
        };
        let run = under_another_listener(&repo, "run --jobs 1").finish();
        assert_eq!(
            (run.code, run.stderr),
            (
                Some(0),
                format!("routines: routines run unconfined: {reason}\n")
            )
        );
        assert_eq!(
            verdict(&repo, "a"),
            "ok: changed while it ran unwatched: draft, gen.txt, new"
        );
        assert_eq!(verdict(&repo, "b"), "ok: ");
        assert_eq!(repo.read("gen.txt"), "x\n");
        assert_eq!(repo.row("a").at("confined"), "false");
        has(
            &repo.call("status").finish().stdout,
            &[&format!("ran unconfined ({reason}): a, b")],
        );
        let hook = || repo.call("hook claude start").input("{}").finish().stdout;
        let notice = format!("checks run unconfined here, so they could change files: {reason}");
        has(&hook(), &[&notice]);
        lacks(&hook(), &[&notice]);
        let doctor = under_another_listener(&repo, "doctor").finish();
        has(&doctor.stdout, &["confinement: off", reason]);
    }
}

#[test]
fn a_routine_that_requires_confinement_runs_only_with_it() {
    let repo = project();
    repo.registry(&[sh_with("a", "echo x > gen.txt", r#""confine": "required""#)]);
    under_another_listener(&repo, "run").run();
    has(
        &verdict(&repo, "a"),
        &["skipped: it requires confinement, and there is none: "],
    );
    if sys::IS_LINUX {
        repo.fails("run --strict");
        assert_eq!(verdict(&repo, "a"), "attention: would change gen.txt");
    }
    assert_eq!(repo.read("gen.txt"), "old\n");
}
