//! A routine may make files. Those that git would show are moved away afterwards.

use super::*;

const MOVED_ONE: &str = "ok: moved 1 new file to .routines";

#[test]
fn new_files_work_as_by_hand_and_are_cleared_away() {
    as_each_user(|repo| {
        expect_verdicts(
            repo,
            &[
                ("echo x > new; echo y >> new; grep -q y new", MOVED_ONE),
                ("ln -s src link", MOVED_ONE),
                ("echo x > a; mv a src/b; grep -q x src/b", MOVED_ONE),
                ("echo x > \"$OUT/a\"; mv \"$OUT/a\" a", MOVED_ONE),
                ("mkdir a; echo x > a/b; mv a c; echo y > c/b", MOVED_ONE),
                (
                    "echo x > a; sleep 0.1; sed -i s/x/y/ a; grep -q y a",
                    MOVED_ONE,
                ),
                ("echo x > ':(odd) *\nname'", MOVED_ONE),
                ("echo x > a; ln a b", "ok: moved 2 new files to .routines"),
                ("echo x > a; sleep 0.1; rm a", "ok: "),
                ("mkdir -p a/b; echo x > a/b/c; rm -r a", "ok: "),
                ("echo x > .env.test; rm .env.test", "ok: "),
            ],
        );
    });
}

#[test]
fn what_git_ignores_at_the_end_stays() {
    as_each_user(|repo| {
        let script = "mkdir cache src/build; echo x | tee new.log src/build/a cache/a; echo '*' > cache/.gitignore";
        expect_verdicts(repo, &[(script, "ok: ")]);
        for path in ["new.log", "src/build/a", "cache/a"] {
            assert_eq!(repo.read(path), "x\n", "{path}");
        }
    });
}

#[test]
fn a_sparse_index_is_obeyed_and_gains_no_objects() {
    if !sys::IS_LINUX {
        return;
    }
    for form in ["--sparse-index", "--no-sparse-index"] {
        let repo = project();
        repo.write("far/kept.log", "kept\n");
        repo.write("src/kept.log", "kept\n");
        repo.shell("git add -f far src; git commit -qm more").run();
        repo.registry(&[
            sh("new", "echo x > src/new; echo x > src/new.log"),
            sh("tracked", "echo x > src/kept.log"),
            sh(
                "left-out",
                "mkdir far; echo x > far/kept.log; echo x > far/new.log",
            ),
            sh_with("needy", "true", r#""requires": ["missing.log"]"#),
        ]);
        // The staged change leaves trees that git would write if it converted the index.
        let stage =
            "echo new > src/kept; git add src/kept; git config --worktree index.sparse true";
        repo.shell(&format!(
            "git sparse-checkout set --cone {form} src docs build; {stage}"
        ))
        .run();
        let objects = repo.shell("git count-objects").run();
        repo.call("run").finish();
        assert_eq!(verdict(&repo, "new"), MOVED_ONE);
        assert_eq!(
            verdict(&repo, "tracked"),
            "attention: would change src/kept.log"
        );
        for (path, stays) in [
            ("src/new.log", true),
            ("far/new.log", true),
            ("far/kept.log", false),
        ] {
            assert_eq!(repo.exists(path), stays, "{form} {path}");
        }
        assert_eq!(repo.shell("git count-objects").run(), objects, "{form}");
    }
}

#[test]
fn a_moved_file_is_kept_for_a_week() {
    as_each_user(|repo| {
        expect_verdicts(repo, &[("echo x > src/new", MOVED_ONE)]);
        let row = repo.row("try-0");
        let (_, folder) = row.at("note").split_once(" to ").unwrap();
        repo.registry(&[sh("a", "true")]);
        for (days, content) in [(6, "x\n"), (8, "")] {
            let age = std::time::Duration::from_secs(days * 24 * 3600);
            let opened = std::fs::File::open(repo.root.join(folder)).unwrap();
            opened
                .set_modified(std::time::SystemTime::now() - age)
                .unwrap();
            repo.ok("run");
            assert_eq!(repo.read(&format!("{folder}/src/new")), content);
        }
    });
}

#[test]
fn a_folder_goes_only_if_it_was_made_for_new_files_and_is_empty() {
    as_each_user(|repo| {
        repo.shell("mkdir earlier; sleep 0.05").run();
        let script = "mkdir -p a/b mixed bare; touch a/b/c earlier/c mixed/c mixed/c.log";
        expect_verdicts(repo, &[(script, "ok: moved 3 new files to .routines")]);
        assert!(!repo.exists("a"));
        assert_eq!(repo.names_in("mixed"), ["c.log"]);
        // Nothing tells who made `bare`, and git does not show it.
        assert!(repo.exists("earlier") && repo.exists("bare"));
    });
}

#[test]
fn making_a_deleted_file_again_would_change_it() {
    as_each_user(|repo| {
        repo.shell("rm gen.txt").run();
        expect_verdicts(
            repo,
            &[("echo x > gen.txt", "attention: would change gen.txt")],
        );
    });
}

#[test]
fn an_interrupted_routine_leaves_nothing_either() {
    as_each_user(|repo| {
        let script = format!("echo x | tee new src/kept; {}", pause());
        repo.registry(&[sh("a", &script)]);
        let before = picture(repo);
        let run = repo.call("run").spawn();
        eventually(|| repo.exists("../out/paused"));
        sys::signal(run.id() as i32, sys::SIGTERM);
        finish(run);
        assert_eq!(picture(repo), before);
        assert!(repo.names_in("../tmp").is_empty());
    });
}
