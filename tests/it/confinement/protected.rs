//! The project's files, git's data and our own files stay as they are.

use super::*;

const KEPT: &str = "attention: would change src/kept";
const KEPT_REFUSED: &str = "fail: exit 1; would change src/kept";

#[test]
fn a_write_goes_to_a_copy_and_counts_only_if_it_differs() {
    as_each_user(|repo| {
        expect_verdicts(
            repo,
            &[
                ("echo x > src/kept", KEPT),
                ("echo x >> src/kept", KEPT),
                (": > src/kept", KEPT),
                ("cd src; echo x 1<> ../src/./kept", KEPT),
                ("cp gen.txt src/kept", KEPT),
                ("sed -i s/kept/x/ src/kept", KEPT),
                ("ln -sf ../gen.txt src/kept", KEPT),
                ("echo x > draft", "attention: would change draft"),
                ("echo x > src/kept; exit 1", KEPT_REFUSED),
                (
                    "t=$(mktemp); echo new > $t; mv $t gen.txt; git diff --exit-code",
                    "attention: would change gen.txt",
                ),
                (
                    "echo x | tee draft > src/kept",
                    "attention: would change draft, src/kept",
                ),
                ("echo kept > src/kept", "ok: "),
                ("echo x > src/kept; echo kept > src/kept", "ok: "),
                ("printf ke > src/kept; echo pt >> src/kept", "ok: "),
                ("sed -i s/absent/x/ src/kept", "ok: "),
                ("touch src/kept", "ok: "),
                ("echo 'test permission denied: src/kept ... ok'", "ok: "),
            ],
        );
        let row = repo.row("try-10");
        assert_eq!(row.at("confined"), "true");
        assert_eq!(
            row.find("would_change"),
            Some(&Json::parse(r#"["draft", "src/kept"]"#))
        );
    });
}

#[test]
fn removing_moving_and_linking_are_refused() {
    as_each_user(|repo| {
        let guarded = "fail: exit 1; was not allowed to write or link src/kept";
        expect_verdicts(
            repo,
            &[
                ("rm src/kept", KEPT_REFUSED),
                ("rm -rf src", KEPT_REFUSED),
                ("rm src/kept; true", KEPT),
                ("mv src/kept src/moved", KEPT_REFUSED),
                ("mv src/kept \"$OUT\"", KEPT_REFUSED),
                ("mv src build", KEPT_REFUSED),
                ("rm draft", "fail: exit 1; would change draft"),
                ("ln src/kept \"$OUT/hard\"", guarded),
                ("ln src/kept build/hard", guarded),
                ("rm -f src/absent", "ok: "),
            ],
        );
        assert!(repo.names_in("../out").is_empty());
    });
}

#[test]
fn gits_data_and_secrets_are_refused_but_objects_may_be_added() {
    as_each_user(|repo| {
        let refused = |path| format!("fail: exit 1; was not allowed to write or link {path}");
        expect_verdicts(
            repo,
            &[
                ("git add draft || exit 1", &refused(".git/index.lock")),
                ("git tag x || exit 1", &refused(".git/refs/tags/x.lock")),
                ("git config a.b c || exit 1", &refused(".git/config.lock")),
                ("echo x >> .git/HEAD", &refused(".git/HEAD")),
                ("mv .git \"$OUT\"", &refused(".git")),
                ("echo x > .env", &refused(".env")),
                ("rm .env", &refused(".env")),
                ("sed -i s/1/2/ .env || exit 1", &refused(".env")),
                ("git hash-object -w draft > \"$OUT/id\"", "ok: "),
                ("git hash-object -w draft", "ok: "),
                ("git clone -q . \"$OUT/copy\"", "ok: "),
                // As Git LFS does when git asks it about a touched file.
                (
                    "mkdir -p .git/lfs/tmp .git/lfs/objects; cd .git/lfs; echo x > tmp/a && mv tmp/a objects/a",
                    "ok: ",
                ),
                ("rm .git/lfs/objects/a", &refused(".git/lfs/objects/a")),
            ],
        );
        let object = repo.shell(r#"git cat-file -p $(cat "$OUT/id")"#).run();
        assert_eq!(object, "draft\n");
    });
}

#[test]
fn a_sweep_for_empty_folders_leaves_git_its_own() {
    as_each_user(|repo| {
        repo.shell("git pack-refs --all; sleep 0.05").run();
        let sweep = "rmdir .git/refs/heads .git/refs/tags .git/refs; true";
        let note =
            "ok: was not allowed to write or link .git/refs, .git/refs/heads, .git/refs/tags";
        expect_verdicts(
            repo,
            &[(sweep, note), ("mkdir .git/a && rm -r .git/a", "ok: ")],
        );
    });
}

#[test]
fn git_can_look_at_a_stale_index_and_takes_no_lock() {
    as_each_user(|repo| {
        repo.shell("touch -t 200101010000 src/kept").run();
        expect_verdicts(repo, &[("git status && git diff --exit-code", "ok: ")]);
    });
    let script = r#"test "$GIT_OPTIONAL_LOCKS" = 0"#;
    Repo::with(&[sh_with("a", script, r#""confine": false"#)]).ok("run");
}

#[test]
fn our_files_survive_git_clean() {
    as_each_user(|repo| {
        let script = "git clean -xdfq -e docs; true";
        repo.registry(&[sh("a", "seq 1000"), sh("clean", script)]);
        repo.ok("run --name a");
        repo.ok("cron create @daily Look");
        let ours = || repo.shell("find .routines .git/routines -type f").run();
        let before = ours();
        repo.ok("run --name clean");
        has(&ours(), &before.lines().collect::<Vec<_>>());
        has(&repo.ok("cron list"), &["Look"]);
        assert_eq!(repo.row("a").at("status"), "ok");
        assert_eq!(repo.read(".env") + &repo.read("draft"), "A=1\ndraft\n");
        assert!(!repo.exists("build") && !repo.exists("old.log"));
    });
}

#[test]
fn a_read_only_file_fails_as_by_hand() {
    if !sys::IS_LINUX {
        return;
    }
    let mut repo = project();
    repo.drop_privileges();
    repo.shell("chmod 444 src/kept").run();
    expect_verdicts(&repo, &[("echo x > src/kept || exit 0; exit 1", "ok: ")]);
}

#[test]
fn a_routine_that_fails_on_reading_the_real_file_back_is_told_why() {
    as_each_user(|repo| {
        let script =
            "echo x > src/kept; grep -q x src/kept; code=$?; echo kept > src/kept; exit $code";
        let note = "fail: exit 1; it cannot read back what it wrote to src/kept";
        expect_verdicts(repo, &[(script, note)]);
    });
}

#[test]
fn a_formatters_cache_does_not_hide_the_file_from_its_next_run() {
    as_each_user(|repo| {
        let script = "stat -c %y src/kept | cmp -s - build/cache || echo x > src/kept; stat -c %y src/kept > build/cache";
        for _ in 0..2 {
            expect_verdicts(repo, &[(script, KEPT)]);
            assert_eq!(repo.row("try-0").at("current"), "true");
        }
    });
}

#[test]
fn without_an_answer_from_git_every_existing_file_is_protected() {
    as_each_user(|repo| {
        let git = "#!/bin/sh\ncase \"$*\" in *check-ignore*) exit 128;; esac\nPATH=${PATH#*:} exec git \"$@\"\n";
        repo.shell(r#"printf %s "$0" > ../bin/git; chmod +x ../bin/git"#)
            .args([git])
            .run();
        expect_verdicts(
            repo,
            &[
                ("echo x > src/kept", KEPT),
                ("rm src/kept", KEPT_REFUSED),
                ("echo x > build/old", "attention: would change build/old"),
                ("echo x > new.log", "ok: could not clear away new.log"),
            ],
        );
        assert_eq!(repo.read("build/old"), "built\n");
    });
}

#[test]
fn when_the_supervisor_dies_no_write_gets_through() {
    as_each_user(|repo| {
        // The run is suspended, so that it cannot stop the child that lives on.
        let script = format!(
            r#"exec 3> "$OUT/report"; echo $PPID > "$OUT/supervisor"
            (trap '' PIPE; {}; for try in 'echo x > src/kept' 'rm draft' 'mv gen.txt x'; do
                sh -c "$try" 2>&- || echo refused >&3
            done; echo end >&3) & wait"#,
            pause()
        );
        repo.registry(&[sh("a", &script)]);
        let before = picture(repo);
        let run = repo.call("run").spawn();
        eventually(|| repo.exists("../out/paused"));
        let supervisor = repo.read("../out/supervisor").trim().parse().unwrap();
        sys::signal(run.id() as i32, libc::SIGSTOP);
        sys::signal(supervisor, sys::SIGKILL);
        eventually(|| !sys::is_alive(supervisor));
        repo.open_gate();
        eventually(|| repo.read("../out/report").ends_with("end\n"));
        sys::signal(run.id() as i32, libc::SIGCONT);
        assert_eq!(finish(run).code, Some(2));
        assert_eq!(repo.read("../out/report"), "refused\n".repeat(3) + "end\n");
        assert_eq!(picture(repo), before);
    });
}
