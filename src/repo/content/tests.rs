//! What the binary does not show. The seeded comparison with a plain read is among the black-box tests.

use super::scratch::Scratch;
use super::{Cache, Snapshot, Unknown};
use crate::repo::Project;
use crate::repo::patterns::Inputs;
use std::fs;
use std::time::{Duration, SystemTime};

const PATIENCE: Duration = Duration::from_secs(60);
const COMMIT: &str = "git add -A; git commit -qm test";

fn all() -> Inputs {
    Inputs::all(&[])
}

fn only(patterns: &[&str]) -> Inputs {
    let patterns = Vec::from_iter(patterns.iter().map(|pattern| pattern.to_string()));
    Inputs::new(&patterns, &[]).unwrap()
}

/// Long enough for the cache to trust the files, and for the clock of file times to move on.
fn rest() {
    std::thread::sleep(Duration::from_millis(150));
}

impl Scratch {
    fn project(&self) -> Project {
        let project = Project::find(&self.root).unwrap();
        project.with_state(self.root.join("state"))
    }

    fn look_at(&self, inputs: &Inputs) -> Snapshot {
        Snapshot::take(&self.project(), &[inputs], PATIENCE, Cache::Update).unwrap()
    }

    fn look(&self) -> Snapshot {
        self.look_at(&all())
    }

    /// The paths that `script` changes. The digest must agree on whether there are any.
    #[track_caller]
    fn changed_by(&self, script: &str) -> Vec<String> {
        let before = self.look();
        self.shell(script);
        let after = self.look();
        let changed = after.changed_since(&before, &all());
        let is_equal = before.digest(&all()) == after.digest(&all());
        assert_eq!(is_equal, changed.is_empty(), "{script}");
        changed
    }
}

#[test]
fn changes_are_named() {
    let scratch = Scratch::new("named", "mkdir d; echo 1 >a; echo 1 >b; echo 1 >d/c");
    let cases: &[(&str, &[&str])] = &[
        (COMMIT, &[]),
        ("touch a; chmod g+w b; mkdir empty", &[]),
        ("echo 2 >a; rm b; echo 1 >new", &["a", "b", "new"]),
        ("chmod +x a", &["a"]),
        ("rm a; ln -s 2 a", &["a"]),
        ("rm a; mkfifo a", &["a"]),
        ("rm a; mkdir a; echo 1 >a/x", &["a", "a/x"]),
        ("mv d e; ln -s e d", &["d", "d/c", "e/c"]),
        (COMMIT, &[]),
        ("rm new; git init -q new; echo 1 >new/x", &["new", "new/x"]),
        ("echo 1 >state/x; git add -f state", &[]),
    ];
    for (script, expected) in cases {
        assert_eq!(scratch.changed_by(script), *expected, "{script}");
    }
}

#[test]
fn a_submodule_counts_even_without_its_git_folder() {
    let script = format!("git init -q lib; cd lib; echo 1 >a; {COMMIT}; cd ..; {COMMIT}");
    let scratch = Scratch::new("bare-submodule", &script);
    assert_eq!(scratch.changed_by("rm -rf lib/.git"), [""; 0]);
    assert_eq!(scratch.changed_by("echo 2 >lib/a"), ["lib/a"]);
    assert_eq!(
        scratch.changed_by("mkdir lib/.git; echo 3 >lib/a"),
        ["lib/a"]
    );
    assert_eq!(scratch.changed_by("rm -r lib; echo >lib"), ["lib", "lib/a"]);
}

#[test]
fn a_huge_file_stands_by_its_stat_data() {
    let scratch = Scratch::new("huge", "dd if=/dev/null of=huge bs=1048576 seek=65");
    assert_eq!(scratch.changed_by("true"), [""; 0]);
    rest();
    assert_eq!(scratch.changed_by("touch huge"), ["huge"]);
}

#[test]
fn a_write_is_seen_even_if_it_was_undone() {
    let files = "mkdir d e; for name in a b old d/c e/f; do echo 1 >$name; done";
    let scratch = Scratch::new("touched", &format!("{files}; {COMMIT}; rm old; echo 1 >u"));
    scratch.look();
    rest();
    let start = SystemTime::now();
    rest();
    assert_eq!(scratch.look().touched_since(start, None, &all()), [""; 0]);

    scratch.shell("echo 2 >a; echo 1 >a; rm -r d u; echo 1 >e/new");
    // The second look stands for one that another process made meanwhile.
    for _ in 0..2 {
        let touched = scratch.look().touched_since(start, None, &all());
        assert_eq!(touched, ["a", "d/c", "e/new", "u"]);
    }
    assert_eq!(
        scratch.look().touched_since(start, None, &only(&["e"])),
        ["e/new"]
    );
}

#[test]
fn a_write_is_seen_even_if_its_time_lags_the_clock() {
    let scratch = Scratch::new("lagging", "echo 1 >a; echo 1 >b");
    rest();
    let earlier = scratch.look();
    scratch.shell("echo 2 >a; echo 1 >a");
    let start = SystemTime::now();
    assert_eq!(
        scratch.look().touched_since(start, Some(&earlier), &all()),
        ["a"]
    );
}

#[test]
fn patterns_without_a_file_are_named() {
    let files = "mkdir src; touch src/a.py gone x.log; echo '*.log' >.gitignore";
    let scratch = Scratch::new("unmatched", &format!("{files}; {COMMIT}; rm gone"));
    let inputs = only(&["src", "*.py", "!none", "gone", "*.log", "scr"]);
    let unmatched = scratch.look_at(&inputs).unmatched(&inputs);
    assert_eq!(unmatched, ["gone", "*.log", "scr"]);
}

#[test]
fn a_narrow_look_vouches_for_nothing_else() {
    let scratch = Scratch::new("narrow", "echo 1 >a; echo 1 >b");
    rest();
    let whole = scratch.look();
    let cache = fs::read(scratch.root.join("state/content")).unwrap();
    scratch.shell("echo 2 >b");
    let a = only(&["a"]);
    let narrow = scratch.look_at(&a);
    assert_eq!(narrow.digest(&a), whole.digest(&a));
    assert_ne!(narrow.digest(&all()), whole.digest(&all()));
    assert_eq!(fs::read(scratch.root.join("state/content")).unwrap(), cache);
}

#[test]
fn the_cache_is_written_only_when_asked_and_changed() {
    let scratch = Scratch::new("cache", "echo 1 >a");
    rest();
    Snapshot::take(&scratch.project(), &[&all()], PATIENCE, Cache::Read).unwrap();
    assert!(!scratch.root.join("state").exists());
    scratch.look();
    // The link keeps a new file from getting the old one's number.
    scratch.shell("ln state/content state/link");
    scratch.look();
    scratch.shell("[ state/content -ef state/link ]");
}

#[test]
fn a_damaged_cache_is_not_believed() {
    let scratch = Scratch::new("damaged", "echo 1 >a");
    rest();
    let digest = scratch.look().digest(&all());
    let path = scratch.root.join("state/content");
    let whole = fs::read(&path).unwrap();
    for index in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[index] ^= 1;
        for damaged in [&flipped, &whole[..index]] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(scratch.look().digest(&all()), digest, "{index}");
        }
    }
    for script in ["mkfifo state/content", "mkdir state/content"] {
        scratch.shell(&format!("rm state/content; {script}"));
        assert_eq!(scratch.look().digest(&all()), digest, "{script}");
    }
}

#[test]
fn what_cannot_be_known_says_why() {
    let registry = "mkdir -p inner/docs; touch inner/docs/routines.json";
    let scratch = Scratch::new("unknown", registry);
    let why = |patience| {
        let project = Project::find(scratch.root.join("inner")).unwrap();
        Snapshot::take(&project, &[&all()], patience, Cache::Read).err()
    };
    assert_eq!(why(PATIENCE), None);
    // Git waits for ever on this.
    scratch.shell("mkfifo .gitignore");
    assert_eq!(why(Duration::from_millis(50)), Some(Unknown::OutOfTime));
    scratch.shell("rm .gitignore; echo '*' >.gitignore");
    assert_eq!(why(PATIENCE), Some(Unknown::Ignored));
    scratch.shell("echo damaged >.git/index");
    assert_eq!(why(PATIENCE), Some(Unknown::GitRefused));
    scratch.shell("rm -rf .git");
    assert_eq!(why(PATIENCE), Some(Unknown::OutsideGit));
}

#[test]
fn a_sparse_index_gains_no_objects() {
    let files = "mkdir in out; echo 1 >in/a; echo 1 >out/a";
    let sparse = "git sparse-checkout set --cone --sparse-index in; echo 2 >in/a; git add in";
    let scratch = Scratch::new("sparse", &format!("{files}; {COMMIT}; {sparse}"));
    let objects = scratch.shell("git count-objects");
    assert_eq!(scratch.changed_by("echo 3 >in/a"), ["in/a"]);
    let outside = scratch.changed_by("mkdir out; touch out/a out/b");
    assert_eq!(outside, ["out/a", "out/b"]);
    assert_eq!(scratch.shell("git count-objects"), objects);
}

#[test]
fn a_pattern_reaches_into_a_submodule_that_it_does_not_name() {
    let inner = format!("git init -q lib; cd lib; echo 1 >a.py; {COMMIT}; cd ..");
    let scratch = Scratch::new("reach", &format!("{inner}; {COMMIT}"));
    let inputs = only(&["*.py"]);
    let before = scratch.look_at(&inputs);
    scratch.shell("echo 2 >lib/a.py");
    let changed = scratch.look_at(&inputs).changed_since(&before, &inputs);
    assert_eq!(changed, ["lib/a.py"]);
}
