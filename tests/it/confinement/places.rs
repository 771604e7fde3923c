//! What is free to write, and the many ways that lead to a protected file.

use super::*;

const KEPT: &str = "attention: would change src/kept";

#[test]
fn ignored_paths_and_the_outside_are_free() {
    as_each_user(|repo| {
        // A parent that cannot be listed, and a checkout that a build has fetched.
        repo.shell("chmod 311 ..; git init -q --template= build/fetched; echo a > build/fetched/a")
            .run();
        let paths = r#"old.log build/old build/fetched/a .routines/mine ../beside "$HOME/.newtool" "$TMPDIR/a""#;
        let script =
            format!("for path in {paths}; do echo x > $path && grep -q x $path || exit 1; done");
        expect_verdicts(
            repo,
            &[
                (&script, "ok: "),
                (
                    "rm -r build old.log && mkdir build && touch build/a",
                    "ok: ",
                ),
                ("mv build \"$OUT\" && mv \"$OUT/build\" .", "ok: "),
                ("test \"$BLACK_CACHE_DIR\" = \"$TMPDIR\"", "ok: "),
                ("test -z \"$(ls \"$TMPDIR\")\"", "ok: "),
            ],
        );
        repo.shell("chmod 755 ..").run();
        assert_eq!(repo.names_in("build"), ["a"]);
    });
}

#[test]
fn standard_streams_can_be_opened_by_name() {
    as_each_user(|repo| {
        let script =
            "echo a > /dev/stdout; echo b > /dev/stderr; echo c > /dev/fd/1; echo d > /dev/null";
        expect_verdicts(
            repo,
            &[
                (script, "ok: "),
                ("exec 3< src/kept; echo x > /dev/fd/3", KEPT),
                ("echo x > /proc/self/cwd/src/kept", KEPT),
                ("(echo x > /dev/stdout) > src/kept", KEPT),
            ],
        );
        assert_eq!(repo.ok("log try-0"), "a\nb\nc\n");
    });
}

#[test]
fn writes_frees_its_folders_for_that_routine_alone() {
    as_each_user(|repo| {
        repo.shell("ln -s src alias").run();
        repo.registry(&[
            sh_with(
                "a",
                "echo x > made/deep/a; echo x > src/kept",
                r#""writes": ["made/deep", "src"]"#,
            ),
            sh("b", "echo y > made/deep/a"),
            sh_with("c", "echo y > alias/kept", r#""writes": ["alias"]"#),
        ]);
        repo.ok("run");
        assert_eq!(verdict(repo, "a"), "ok: ");
        assert_eq!(verdict(repo, "b"), "attention: would change made/deep/a");
        assert_eq!(verdict(repo, "c"), KEPT);
        assert_eq!(repo.read("made/deep/a") + &repo.read("src/kept"), "x\nx\n");
    });
}

#[test]
fn a_symlink_counts_as_where_it_leads() {
    as_each_user(|repo| {
        let links = r#"ln -s ../src build/in; ln -s "$PWD" ../shortcut; ln -s "$OUT" out; ln -s src/kept alias
            ln -s src/absent dangling; ln -s loop loop; echo a > build/tracked; git add -f build/tracked"#;
        repo.shell(links).run();
        expect_verdicts(
            repo,
            &[
                ("echo x > build/in/kept", KEPT),
                ("echo x > ../shortcut/src/kept", KEPT),
                ("echo x > alias", KEPT),
                (
                    "echo x > build/in/../gen.txt",
                    "attention: would change gen.txt",
                ),
                (
                    "echo x > build/tracked",
                    "attention: would change build/tracked",
                ),
                (
                    "ln -sf \"$PWD/gen.txt\" src/kept; echo x > src/kept; true",
                    KEPT,
                ),
                ("rm alias", "fail: exit 1; would change alias"),
                ("echo x > dangling", "ok: moved 1 new file to .routines"),
                ("echo x > loop", "fail: exit 1"),
                ("echo x > out/a && rm build/in", "ok: "),
            ],
        );
        assert_eq!(repo.read("../out/a"), "x\n");
    });
}

#[test]
fn a_file_with_two_names_is_protected_under_each_that_git_shows() {
    as_each_user(|repo| {
        repo.shell("ln src/kept twin; ln src/kept build/twin").run();
        expect_verdicts(
            repo,
            &[
                ("echo x > twin", "attention: would change twin"),
                ("rm build/twin", "ok: "),
            ],
        );
    });
}

#[test]
fn every_worktree_is_protected_from_every_other() {
    as_each_user(|repo| {
        repo.shell("git worktree add -q ../beside; git worktree add -q nest/inside")
            .run();
        let script = format!(
            "for top in clone beside clone/nest/inside; do cd {}/$top; echo x > src/kept; touch new new.log; done; git tag x",
            repo.base.display()
        );
        repo.registry(&[sh("a", &script)]);
        repo.shell("cp -R docs ../beside; cp -R docs nest/inside")
            .run();
        let tops = [".", "../beside", "nest/inside"];
        let status = |top| repo.shell("git status -s; git tag").within(top).run();
        let before = tops.map(status);
        for top in tops {
            let output = repo.call("run").within(top).code(1).run();
            has(&output, &["would change", "moved 3 new files"]);
            assert_eq!(tops.map(status), before);
            assert!(repo.exists(&format!("{top}/new.log")));
        }
    });
}

#[test]
fn a_submodule_has_its_own_rules() {
    as_each_user(|repo| {
        let setup = "git init -q --template= ../library; cd ../library; echo a > a; echo /made/ > .gitignore
            git add .; git commit -qm a; cd ../clone
            git -c protocol.file.allow=always submodule -q add ../library sub; git commit -qm sub
            mkdir sub/made; echo a > sub/made/a";
        repo.shell(setup).run();
        expect_verdicts(
            repo,
            &[
                ("echo x > sub/a", "attention: would change sub/a"),
                ("echo x > sub/made/a; echo x > sub/made/b", "ok: "),
                ("echo x > sub/a.log", "ok: moved 1 new file to .routines"),
                ("cd sub; echo x | git hash-object -w --stdin", "ok: "),
                (
                    "git -C sub tag x || exit 1",
                    "fail: exit 1; was not allowed to write or link .git/modules/sub/refs/tags/x.lock",
                ),
            ],
        );
        assert_eq!(repo.read("sub/made/a") + &repo.read("sub/made/b"), "x\nx\n");
        repo.shell("rm sub/a").run();
        expect_verdicts(repo, &[("echo x > sub/a", "attention: would change sub/a")]);
    });
}

#[test]
fn a_second_mount_of_the_clone_is_protected_too() {
    let repo = project();
    let can_mount = repo.shell("unshare -rm mount --bind src \"$OUT\"");
    if !sys::IS_LINUX || can_mount.finish().code != Some(0) {
        return;
    }
    repo.registry(&[sh("a", r#"echo x > src/kept; echo y > "$OUT/kept""#)]);
    repo.shell(r#"unshare -rm sh -c 'mount --bind src "$OUT" && "$BIN" run'"#)
        .run();
    assert_eq!(verdict(&repo, "a"), KEPT);
    assert_eq!(repo.read("src/kept"), "kept\n");
}

#[test]
fn ignored_folders_stay_free_in_a_checkout_that_git_distrusts() {
    let repo = project();
    repo.registry(&[sh("a", "echo x > build/old")]);
    repo.call("run")
        .env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
        .run();
    assert_eq!(repo.read("build/old"), "x\n");
}
