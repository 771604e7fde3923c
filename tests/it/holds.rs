//! Holds on other people's commits, with real git: none from ordinary work, and one however a fork's commits arrive.

use crate::hooks::{captured, claude, context};
use crate::support::*;

/// `change NAME` makes a commit. Every repository here commits under the same name and address.
const CHANGE: &str = r#"set -e; exec 2>>"$OUT/stderr" >&2; export GIT_EDITOR=true
    change() { echo "$1" > "$1"; git add "$1"; git commit -qm "$1"; }"#;

/// A clone of `../origin` that we have met. `../mate` pushes there, and `../fork` has the pull request number 7.
fn team() -> Repo {
    let repo = Repo::with(&[sh_with(
        "a",
        r#"echo ran >> "$OUT/ran""#,
        r#""inputs": ["."]"#,
    )]);
    repo.commit();
    git(
        &repo,
        r#"git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q; git branch -qu origin/main
        git clone -q ../origin ../mate; cd ../mate
        git checkout -qb feature; change f1; change f2; git push -q origin feature
        git clone -q ../origin ../fork; cd ../fork
        git checkout -qb pr; change p1; change p2; git tag v9; git push -q origin pr:refs/pull/7/head"#,
    );
    assert!(runs(&repo, "."));
    repo
}

#[track_caller]
fn git(repo: &Repo, script: &str) {
    let ended = repo.shell(&format!("{CHANGE}\n{script}")).finish();
    assert_eq!(
        ended.code,
        Some(0),
        "{script}\n{}",
        repo.read("../out/stderr")
    );
}

/// Whether `run --due` starts the routine in `folder`, once it is due.
fn runs(repo: &Repo, folder: &str) -> bool {
    let before = repo.read("../out/ran");
    repo.write(&format!("{folder}/scratch"), before.len().to_string());
    let ended = repo.call("run --due").within(folder).finish();
    std::fs::remove_file(repo.root.join(folder).join("scratch")).unwrap();
    let has_run = repo.read("../out/ran") != before;
    assert_eq!(
        (ended.code, ended.stderr.contains("checks are held")),
        (Some(if has_run { 0 } else { 2 }), !has_run),
        "{}",
        ended.stderr
    );
    has_run
}

const MATE_MOVES_MAIN: &str = "(cd ../mate; git checkout -q main; change m1; git push -q)";
const PRUNE: &str = "git -C ../mate push -q origin :feature; git fetch -q --prune";

#[test]
fn ordinary_work_holds_nothing() {
    for script in [
        "change a; change b",
        "change a; git commit -q --amend -m other",
        "change a; git revert --no-edit HEAD",
        "change a; echo x > a; git stash; change b; git stash pop; git commit -qam c",
        "git checkout -q --detach; change a",
        &format!("change a; change b; {MATE_MOVES_MAIN}; git pull -q --rebase"),
        &format!("change a; change b; {MATE_MOVES_MAIN}; git fetch -q; git rebase --apply origin/main"),
        &format!("change a; {MATE_MOVES_MAIN}; git pull -q --no-rebase"),
        &format!("{MATE_MOVES_MAIN}; git pull -q"),
        "change a; change b; GIT_SEQUENCE_EDITOR='sed -i.old 2s/pick/squash/' git rebase -i origin/main",
        &format!("change m1; echo x > m1; git commit -qam mine; {MATE_MOVES_MAIN}; git fetch -q; git merge origin/main || git commit -qam both"),
        "git fetch -q; change a; git cherry-pick origin/feature",
        "git fetch -q; git merge --squash origin/feature; git commit -qm squashed",
        &format!("git fetch -q; git checkout -q feature; {PRUNE}"),
        &format!("git fetch -q; git checkout -q --detach origin/feature; {PRUNE}"),
        &format!("git fetch -q; change a; git merge --no-edit origin/feature; {PRUNE}"),
        &format!("git pull -q origin feature; {PRUNE}"),
        &format!("git fetch -q; git checkout -q feature; (cd ../mate; change f3; git push -q origin feature); git pull -q; {PRUNE}"),
        "git fetch -q; git checkout -q feature; (cd ../mate; git commit -q --amend -m f; git push -qf origin feature); git fetch -q",
        "git worktree add -q ../tree; (cd ../tree; change a; change b); git worktree remove ../tree; git merge tree",
        &format!(
            "git worktree add -q ../tree; {MATE_MOVES_MAIN}; (cd ../tree; change a; change b; git pull -q --rebase origin main)
            git worktree remove ../tree; git checkout -q tree"
        ),
        "(cd ../mate; git checkout -q --detach; change r1; git tag -am r v1; git push -q origin v1); git fetch -q --tags; git checkout -q v1",
        "change a; git reflog expire --expire=now --all; change b",
        "git checkout -qb old; change a; git checkout -q main; git reflog expire --expire=now --all; git checkout -q old",
        "git remote add upstream ../fork; git fetch -q upstream; git checkout -q pr",
        "git remote add fork ../fork; git fetch -q fork; change a",
        "git remote rename origin hub; git fetch -q hub; git checkout -q feature",
    ] {
        let repo = team();
        git(&repo, script);
        assert!(runs(&repo, "."), "{script}");
    }
}

#[test]
fn the_mcp_tool_is_held_with_a_name_or_without() {
    let repo = team();
    git(
        &repo,
        "git fetch -q origin pull/7/head:pr; git checkout -q pr",
    );
    let mut client = crate::mcp::Client::new(&repo);
    for arguments in ["{}", r#"{"name": "a"}"#] {
        let (failed, text) = client.tool("RoutinesRun", arguments);
        assert!(failed && text.contains("checks are held"), "{text}");
    }
    assert_eq!(repo.read("../out/ran"), "ran\n");
}

#[test]
fn a_forks_commits_are_held_however_they_arrive() {
    for script in [
        "git fetch -q origin pull/7/head:pr; git checkout -q pr",
        "git fetch -q origin pull/7/head; git checkout -q FETCH_HEAD",
        "git fetch -q origin pull/7/head; git checkout -qb pr FETCH_HEAD; change mine",
        "git fetch -q origin pull/7/head; git reset -q --hard FETCH_HEAD",
        "git fetch -q origin pull/7/head:refs/remotes/origin/pr7; git checkout -q origin/pr7",
        "git config --add remote.origin.fetch '+refs/pull/*/head:refs/remotes/origin/pr/*'; git fetch -q; git checkout -q pr/7",
        "git config branch.main.merge refs/pull/7/head; git pull -q",
        "git pull -q origin pull/7/head",
        "git pull -q ../fork pr",
        "change a; git pull -q --no-rebase ../fork pr",
        "change a; git pull -q --rebase ../fork pr",
        "git remote add fork ../fork; git fetch -q fork; git checkout -q pr",
        "git remote add fork ../fork; git fetch -q fork; git checkout -q v9",
        "git remote add fork ../fork; git fetch -q fork; git merge --no-ff --no-edit fork/pr",
        "git remote add fork ../fork; git fetch -q fork; git cherry-pick --ff main..fork/pr",
        "git remote add fork ../fork; git fetch -q fork; git checkout -q pr; git remote remove fork",
        "git fetch -q ../fork tag v9; git checkout -q v9",
        "git -C ../fork push -q ../clone pr; git checkout -q pr",
        "git -C ../fork bundle create ../out/bundle pr; git pull -q ../out/bundle pr",
    ] {
        let repo = team();
        git(&repo, script);
        assert!(!runs(&repo, "."), "{script}");
    }
}

#[test]
fn what_a_hook_has_seen_outlasts_the_reflogs() {
    let forget = "git checkout -q --detach; git branch -qD feature; git reflog expire --expire=now --all; change later";
    let repo = team();
    git(&repo, "git fetch -q; git checkout -q feature; change mine");
    claude(&repo, "stop", "s", "").run();
    repo.settle();
    git(&repo, &format!("{PRUNE}; {forget}"));
    assert!(runs(&repo, "."));

    git(
        &repo,
        "git fetch -q origin pull/7/head:pr; git checkout -q pr; git fetch -q",
    );
    claude(&repo, "stop", "s", "").run();
    git(&repo, "git reflog expire --expire=now --all; change on-top");
    assert!(!runs(&repo, "."));
}

#[test]
fn some_clones_have_no_holds() {
    for clone in [
        "git clone -q --single-branch ../origin ../other",
        r#"git clone -q --depth 1 "file://$OUT/../origin" ../other"#,
        "git clone -q ../origin ../other; git -C ../other remote remove origin",
        "git clone -q -c core.logAllRefUpdates=false ../origin ../other",
    ] {
        let repo = team();
        git(&repo, clone);
        assert!(runs(&repo, "../other"));
        git(&repo, "cd ../other; git pull -q ../fork pr");
        assert!(runs(&repo, "../other"), "{clone}");
    }
}

#[test]
fn the_first_checkout_is_accepted_but_enables_no_user_level_hook() {
    let repo = team();
    git(
        &repo,
        "git clone -q ../origin ../cloud; cd ../cloud; git pull -q origin pull/7/head",
    );
    assert!(runs(&repo, "../cloud"));
    repo.write("../cloud/changed", "");
    let before = repo.read("../out/ran");
    assert_eq!(
        repo.call("hook kimi start --user").within("../cloud").run(),
        ""
    );
    assert_eq!(repo.read("../out/ran"), before);
}

#[test]
fn the_model_hears_once_and_the_person_gets_the_fix() {
    let repo = team();
    git(&repo, "git pull -q ../fork pr");
    let cause = "checks are held: HEAD has 2 commits that are not on origin and were not made here";
    let answer = claude(&repo, "start", "s", "").run();
    assert_eq!(
        context(&answer),
        format!("routines: {cause}. It is for the user to release them")
    );
    assert_eq!(
        Json::parse(&answer).at("systemMessage"),
        format!("routines: {cause}. If you trust that code, run `routines trust`")
    );
    for event in ["prompt", "stop", "prompt"] {
        assert_eq!(claude(&repo, event, "s", "").run(), "");
    }
    has(&repo.ok("run --due --background"), &[cause]);
    has(
        &repo.call("doctor").code(1).run(),
        &[cause, "\"p2\"", "\"p1\""],
    );
    has(&repo.ok("status"), &[cause, "\"p2\"", "\"p1\""]);
    has(&repo.ok("status --brief"), &[cause]);
    assert_eq!(repo.read("../out/ran"), "ran\n");
    // A person who asks for a run gets it.
    repo.ok("run a");
    assert_eq!(repo.read("../out/ran"), "ran\nran\n");
}

#[test]
fn trust_accepts_this_head_in_every_worktree_and_can_be_taken_back() {
    let repo = team();
    git(
        &repo,
        "git fetch -q ../fork pr:pr; git worktree add -q ../tree pr; git worktree add -q --detach ../second pr",
    );
    assert!(runs(&repo, ".") && !runs(&repo, "../tree"));
    has(
        &repo.call("trust").within("../tree").run(),
        &["routines: accepted "],
    );
    git(&repo, "cd ../tree; change mine");
    assert!(runs(&repo, "../tree") && runs(&repo, "../second"));
    repo.ok("trust --remove");
    assert!(runs(&repo, ".") && !runs(&repo, "../tree") && !runs(&repo, "../second"));

    repo.call("trust").within("../second").run();
    git(
        &repo,
        "(cd ../fork; change p3); cd ../second; git pull -q ../fork pr",
    );
    assert!(!runs(&repo, "../second"));
    repo.ok("trust --always");
    assert!(runs(&repo, "../second"));
    repo.ok("trust --remove");
    assert!(!runs(&repo, "../second"));
}

#[test]
fn a_hold_ends_when_the_commits_reach_the_teams_branch() {
    let repo = team();
    git(&repo, "git pull -q ../fork pr");
    assert!(!runs(&repo, "."));
    git(&repo, "git -C ../fork push -q origin pr:main; git fetch -q");
    assert!(runs(&repo, "."));
}

#[test]
fn kimis_trust_covers_the_worktrees_but_no_folder_that_poses_as_one() {
    let repo = Repo::with(&[sh("a", "exit 1")]);
    repo.commit();
    git(
        &repo,
        "git worktree add -q ../first; git worktree add -q ../second",
    );
    repo.call("trust").within("../first").run();
    git(
        &repo,
        r#"git worktree remove ../first; git clone -q . ../stranger; mkdir -p ../stranger/.git/worktrees/x
        echo "$PWD/.git" > ../stranger/.git/worktrees/x/gitdir"#,
    );
    has(
        &captured(&repo, "kimi", "start", "SessionStart")
            .args(["--user"])
            .run(),
        &["a: fail"],
    );
    has(
        &repo
            .call("hook kimi start --user")
            .within("../second")
            .run(),
        &["a: fail"],
    );
    assert_eq!(
        repo.call("hook kimi start --user")
            .within("../stranger")
            .run(),
        ""
    );
}

#[test]
fn trust_refuses_where_gits_folder_is_read_only() {
    let mut repo = team();
    git(&repo, "git pull -q ../fork pr");
    repo.drop_privileges();
    repo.shell("chmod -R a-w .git").run();
    let is_held = !runs(&repo, ".");
    let refusal = repo.call("trust").finish();
    repo.shell("chmod -R u+w .git").run();
    assert!(is_held && refusal.code == Some(2));
    has(&refusal.stderr, &["git's folder is read-only"]);
}
