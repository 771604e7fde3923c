//! A routine cannot change the clone. These tests need Landlock; without it they check that its absence is reported.

use crate::support::*;

/// Each must fail in a confined routine.
const ATTEMPTS: &[&str] = &[
    "echo x > new",
    "echo x > src/new",
    "echo x >> src/kept",
    ": > src/kept",
    "rm src/kept",
    "mv src/kept src/moved",
    "mv src/kept \"$OUT\"",
    "ln src/kept \"$OUT/hard\"",
    "mkdir made",
    "rmdir empty",
    "ln -s src link",
    "mkfifo pipe",
    "echo x > .env",
    "echo x > only-ignored/new",
    "git 'commit' --allow-empty -m x",
    "git tag x",
    "git config a.b c",
    "echo x >> \"$(git rev-parse --git-dir)/HEAD\"",
];

fn can_confine(repo: &Repo) -> bool {
    if !sys::IS_LINUX {
        has(&repo.call("doctor").finish().stdout, &["confinement: off"]);
    }
    sys::IS_LINUX
}

fn project() -> Repo {
    let repo = Repo::with(
        &ATTEMPTS
            .iter()
            .enumerate()
            .map(|(index, attempt)| sh(&format!("try-{index}"), attempt))
            .collect::<Vec<_>>(),
    );
    repo.write("src/kept", "kept\n");
    repo.write(".gitignore", ".env\n*.log\nbuild\n/nest/\n");
    repo.commit();
    repo
}

#[track_caller]
fn assert_nothing_changes(repo: &Repo, folder: &str) {
    repo.shell("mkdir -p empty only-ignored; touch .env only-ignored/a.log")
        .within(folder)
        .run();
    let output = repo.call("run").within(folder).code(1).run();
    assert_eq!(
        output.matches("looks like a blocked write").count(),
        ATTEMPTS.len(),
        "{output}"
    );
    assert_eq!(
        repo.shell("git status --porcelain; git tag; cat src/kept .env")
            .within(folder)
            .run(),
        "kept\n"
    );
}

#[test]
fn the_clone_and_its_git_data_are_read_only_for_any_user() {
    let mut repo = project();
    if can_confine(&repo) {
        assert_nothing_changes(&repo, ".");
        assert_eq!(repo.row("try-0").at("confined"), "true");
        has(repo.row("try-0").at("note"), &["\"writes\""]);
        repo.drop_privileges();
        assert_nothing_changes(&repo, ".");
    }
}

#[test]
fn linked_worktrees_are_guarded_too() {
    let repo = project();
    if can_confine(&repo) {
        for folder in ["../beside", "nest/inside"] {
            repo.shell(&format!("git worktree add -q {folder}")).run();
            assert_nothing_changes(&repo, folder);
        }
    }
}

#[test]
fn ignored_folders_writes_state_and_the_outside_stay_writable() {
    let mut repo = project();
    let script = r#"set -e; touch build/a src/build/a .routines/a "$OUT/a" "$HOME/a" made/deep/a; echo x > /dev/null
        for folder in build src/build .routines "$OUT" "$HOME"; do mv "$folder/a" made; done
        mkdir "$TMPDIR/sealed"; touch "$TMPDIR/sealed/a"; chmod 500 "$TMPDIR/sealed"; echo "$TMPDIR"; git status >/dev/null; git diff"#;
    repo.registry(&[
        sh_with("a", script, r#""writes": ["made/deep", "made"]"#),
        sh("b", r#"[ -z "$(ls "$TMPDIR")" ]"#),
    ]);
    repo.shell("mkdir build src/build").run();
    repo.drop_privileges();
    repo.ok("run");
    assert!(
        repo.ok("log a")
            .starts_with(repo.base.join("tmp/routines-").to_str().unwrap())
    );
    assert!(repo.names_in("../tmp").is_empty());
}

#[test]
fn links_nested_checkouts_and_tracked_files_never_widen_it() {
    let repo = project();
    if !can_confine(&repo) {
        return;
    }
    let setup = r#"ln -s src build; ln -s src alias; ln -s "$PWD" ../shortcut; ln src/kept ../hard; git init -q --template= nest/a/clone
        git worktree add -q nest/tree; mkdir -p deep/build; touch deep/build/tracked; git add -f deep/build/tracked"#;
    repo.shell(setup).run();
    let targets = [
        "build/kept",
        "alias/kept",
        "../shortcut/src/kept",
        "../hard",
        "nest/a/clone/x",
        "nest/tree/src/kept",
        "deep/build/tracked",
    ];
    let attempt = |(index, target)| {
        sh_with(
            &format!("try-{index}"),
            &format!("echo x >> {target}"),
            r#""writes": ["alias", "alias/sub", "nest", "nest/tree/src"]"#,
        )
    };
    repo.registry(
        &targets
            .into_iter()
            .enumerate()
            .map(attempt)
            .collect::<Vec<_>>(),
    );
    for words in ["run", "run --state ..", "run --state ."] {
        let output = repo
            .call(words)
            .env("TMPDIR", repo.root.join("src"))
            .code(1)
            .run();
        assert_eq!(
            output.matches("blocked write").count(),
            targets.len(),
            "{output}"
        );
    }
    assert_eq!(repo.names_in("src"), ["kept"]);
}

#[test]
fn one_routines_writes_are_not_anothers() {
    let repo = Repo::with(&[
        sh_with("a", "touch made/a", r#""writes": ["made"]"#),
        sh("b", "touch made/b"),
    ]);
    if can_confine(&repo) {
        repo.fails("run");
        assert_eq!(repo.names_in("made"), ["a"]);
    }
}

#[test]
fn confine_false_runs_outside_and_says_so() {
    let repo = Repo::with(&[sh_with("a", "touch new", r#""confine": false"#)]);
    repo.ok("run");
    assert_eq!(
        (repo.exists("new"), repo.row("a").at("confined")),
        (true, "false")
    );
    has(
        &repo.ok("status"),
        &["ran unconfined (\"confine\" is false in the registry): a"],
    );
}

#[test]
fn without_landlock_routines_run_and_say_why_they_are_unconfined() {
    let repo = Repo::with(&[sh("a", "touch new")]);
    let denied = |words| {
        let mut call = repo.call(words);
        sys::occupy_listener(&mut call.command);
        call
    };
    denied("run").complains("routines run unconfined: ").run();
    assert_eq!(
        (repo.exists("new"), repo.row("a").at("confined")),
        (true, "false")
    );
    has(&repo.ok("status"), &["ran unconfined", "Landlock"]);
    has(
        &denied("doctor").code(1).run(),
        &["confinement: off", "Landlock"],
    );
}

#[test]
fn tools_get_their_folders_and_caches() {
    let repo = Repo::with(&[sh(
        "a",
        r#"echo "${CARGO_TARGET_DIR-unset} $RUFF_CACHE_DIR $PYTEST_ADDOPTS"; echo x > Cargo.lock; touch target/x"#,
    )]);
    if can_confine(&repo) {
        repo.write("Cargo.toml", "");
        repo.call("run").env("PYTEST_ADDOPTS", "-x").code(1).run();
        has(
            &repo.ok("log a"),
            &[".routines/.cache/cargo ", "cache/ruff ", "cache/pytest -x"],
        );
        assert!(!repo.exists("target") && !repo.exists("Cargo.lock"));
        repo.write(".gitignore", "/target\nCargo.lock\n");
        repo.ok("run");
        assert!(repo.ok("log a").starts_with("unset ") && repo.read("Cargo.lock") == "x\n");
    }
}

#[test]
fn a_clone_in_a_folder_that_an_outer_checkout_ignores_is_guarded() {
    let repo = project();
    if can_confine(&repo) {
        repo.write(
            "nest/inner/docs/routines.json",
            format!("{{\"routines\": [{}]}}", sh("a", "touch new")),
        );
        has(&repo.fails("-C nest/inner run"), &["blocked write"]);
    }
}

#[test]
fn a_lock_file_made_for_cargo_is_no_requirement_met_and_goes_if_unused() {
    let repo = Repo::with(&[sh_with("a", "true", r#""requires": ["Cargo.lock"]"#)]);
    repo.write("Cargo.toml", "");
    repo.write(".gitignore", "Cargo.lock\n");
    has(&repo.ok("run"), &["not here yet: Cargo.lock"]);
    assert!(!repo.exists("Cargo.lock"));
}

#[test]
fn ignored_folders_stay_writable_in_a_checkout_that_git_distrusts() {
    let repo = Repo::with(&[sh("a", "touch build/a")]);
    repo.write("build/.gitignore", "*");
    repo.call("run")
        .env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
        .run();
    assert!(repo.exists("build/a"));
}
