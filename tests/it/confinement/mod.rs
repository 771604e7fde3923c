//! A routine behaves as it does by hand, and yet changes nothing.
//!
//! Where nothing can be watched, only the tests in `unwatched` have anything to check.

mod beside_others;
mod new_files;
mod places;
mod protected;
mod unwatched;

use crate::support::*;

/// Shell text that tells the test how far the routine has come, then waits at the gate.
fn pause() -> String {
    format!(r#"touch "$OUT/paused"; {GATE}"#)
}

/// A committed clone that also holds an untracked file, an ignored one, an ignored folder and a `.env`.
fn project() -> Repo {
    let repo = Repo::new();
    repo.write("src/kept", "kept\n");
    repo.write("gen.txt", "old\n");
    repo.write(
        ".gitignore",
        ".env\n*.log\nbuild/\n/nest/\n/docs/routines.json\n",
    );
    repo.commit();
    repo.write("draft", "draft\n");
    repo.write("old.log", "log\n");
    repo.write("build/old", "built\n");
    repo.write(".env", "A=1\n");
    repo
}

/// Runs `test` on a new [`project`] as the present user and, if that is root, as an ordinary one too.
fn as_each_user(test: fn(&Repo)) {
    if !sys::IS_LINUX {
        return;
    }
    test(&project());
    if sys::is_root() {
        let mut repo = project();
        repo.drop_privileges();
        test(&repo);
    }
}

/// What git shows, its refs, index and settings, and the bytes of every file that it does not ignore.
fn picture(repo: &Repo) -> String {
    let script = r#"export GIT_OPTIONAL_LOCKS=0; git status --porcelain -uall; git for-each-ref; git ls-files -s
        git config --local -l; git ls-files -z -co --exclude-standard | xargs -0 cksum .env 2>/dev/null; true"#;
    repo.shell(script).run()
}

/// The status and note of a routine's last result. The random name of a folder in `removed/` is left out.
fn verdict(repo: &Repo, name: &str) -> String {
    let row = repo.row(name);
    let note = row.at("note");
    let note = note
        .split_once("/removed/")
        .map_or(note, |(start, _)| start);
    format!("{}: {note}", row.at("status"))
}

/// Runs each script as a routine, expects its verdict, and expects the clone to be as it was.
#[track_caller]
fn expect_verdicts(repo: &Repo, cases: &[(&str, &str)]) {
    let mut routines = Vec::new();
    for (index, (script, _)) in cases.iter().enumerate() {
        let words = r#""allow_words": ["add", "tag"]"#;
        routines.push(sh_with(&format!("try-{index}"), script, words));
    }
    repo.registry(&routines);
    let before = picture(repo);
    let run = repo.call("run").finish();
    assert_eq!(run.stderr, "");
    let mut wrong = Vec::new();
    for (index, (script, expected)) in cases.iter().enumerate() {
        let name = format!("try-{index}");
        let got = verdict(repo, &name);
        // Shells and tools differ in the code with which they fail.
        if got.replace("exit 2", "exit 1") != *expected {
            let output = repo.call(&format!("log {name}")).finish().stdout;
            wrong.push(format!("{script}\n  {got}\n  not {expected}\n{output}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(picture(repo), before);
}
