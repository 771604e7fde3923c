//! `current` against a plain read of every file, over seeded sequences of edits and git commands.

use crate::support::{Json, Repo, Seeded, entry};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Each routine's name and `inputs`. [`is_input`] says the same without patterns.
const ROUTINES: [(&str, &str); 4] = [
    ("all", r#"["."]"#),
    ("src", r#"["/src"]"#),
    ("text", r#"["*.txt", "!docs"]"#),
    ("lib", r#"["/lib/", "/keep.txt"]"#),
];

fn is_input(routine: &str, path: &Path) -> bool {
    match routine {
        "src" => path.starts_with("src"),
        "text" => path.extension() == Some("txt".as_ref()) && !path.starts_with("docs"),
        "lib" => path.starts_with("lib") || path == Path::new("keep.txt"),
        _ => true,
    }
}

const FOLDERS: &[&str] = &[".", ".", "src", "src", "src/deep", "docs", "far", "lib"];
const NAMES: &[&[u8]] = &[
    b"a.txt",
    b"a.txt",
    b"b",
    b"b",
    b"big.bin",
    b"noise.log",
    b"-n \"caf\xc3\xa9\" *\\.txt",
    b"? line\nbreak\ttab",
    // Some file systems refuse this one, and then the step does nothing.
    b"not\xffutf8",
];

/// Scripts with two paths and a digit as their arguments. Every file has the same size.
const EDITS: &[&str] = &[
    r#"[ ! -L "$1" ] && echo $3 >"$1""#,
    r#"[ ! -L "$1" ] && echo $3 >"$1""#,
    r#"[ ! -L "$1" ] && echo $3 >"$1" && echo $3 >"$OUT/new" && mv "$OUT/new" "$2""#,
    r#"[ ! -L "$1" ] && touch -r "$1" "$OUT/time" && echo $3 >"$1" && touch -r "$OUT/time" "$1""#,
    r#"cp "$1" "$OUT/old" && echo x >"$1" && cat "$OUT/old" >"$1""#,
    r#"touch -c "$1" && chmod g+w "$1""#,
    r#"if [ -x "$1" ]; then chmod -x "$1"; else chmod +x "$1"; fi"#,
    r#"mv "$1" "$2""#,
    r#"rm "$1""#,
    r#"ln -sf target$3 "$1""#,
    r#"if [ -d src/moved ]; then rm -r src/moved; else mv src/deep src/moved; fi"#,
    r#"git add -- "$1""#,
    r#"git rm -q --cached -- "$1""#,
    r#"git update-index --assume-unchanged -- "$1" && [ ! -L "$1" ] && echo $3 >"$1""#,
];

const HISTORY: &[&str] = &[
    "git add -A",
    "git add -A; git commit -qm step",
    "git stash -u",
    "git stash pop",
    "git reset -q --hard",
    "git checkout -qf main",
    "git checkout -qf other",
    "git merge -q main || git merge -q other",
    "cd lib && git add -A && git commit -qm step",
];

/// Stands in for LFS: the index holds a checksum, and the bytes lie elsewhere.
const FILTER: &str = r#"
    echo '*.bin filter=large' >.gitattributes
    git config filter.large.clean 'cat >"$OUT/$$"; sum=$(cksum <"$OUT/$$"); mv "$OUT/$$" "$OUT/$sum"; echo "$sum"'
    git config filter.large.smudge 'cat "$OUT/$(cat)"'"#;
const COMMIT: &str = "git add -A && git commit -qm first && git branch other";
const INNER: &str = "(cd lib && git init -q --template= . && git add -A && git commit -qm first)";

fn repository(setup: &str) -> Repo {
    let routines = ROUTINES.map(|(name, inputs)| {
        let fields = format!(r#""inputs": {inputs}"#);
        entry(name, &["true"], &fields)
    });
    let repo = Repo::with(&routines);
    for folder in FOLDERS {
        for name in ["keep.txt", "a.txt", "b", "big.bin"] {
            repo.write(&format!("{folder}/{name}"), "0\n");
        }
    }
    repo.write(".gitignore", "*.log\n");
    repo.write("lib/.gitignore", "*.log\n");
    repo.shell(&format!("set -e; exec 2>&1; {setup}")).run();
    repo
}

/// Every path below `folder`, except in the folders called one of `skipped`.
fn walk(folder: &Path, skipped: &[&str], found: &mut Vec<(PathBuf, fs::Metadata)>) {
    for entry in fs::read_dir(folder).unwrap() {
        let entry = entry.unwrap();
        if skipped.iter().any(|name| entry.file_name() == *name) {
            continue;
        }
        let about = entry.metadata().unwrap();
        if about.is_dir() {
            walk(&entry.path(), skipped, found);
        }
        found.push((entry.path(), about));
    }
}

/// Each file's kind and bytes.
type Content = BTreeMap<PathBuf, (&'static str, Vec<u8>)>;

fn read_plainly(repo: &Repo) -> Content {
    let mut found = Vec::new();
    let skipped = [".git", ".routines", "noise.log", "worktree"];
    walk(&repo.root, &skipped, &mut found);
    let mut content = Content::new();
    for (path, about) in found {
        let held = if about.is_dir() {
            continue;
        } else if about.is_symlink() {
            let target = fs::read_link(&path).unwrap();
            ("link", target.as_os_str().as_bytes().to_vec())
        } else if about.mode() & 0o100 != 0 {
            ("program", fs::read(&path).unwrap())
        } else {
            ("file", fs::read(&path).unwrap())
        };
        content.insert(path.strip_prefix(&repo.root).unwrap().into(), held);
    }
    content
}

fn inputs_of(routine: &str, content: &Content) -> Content {
    let mut inputs = content.clone();
    inputs.retain(|path, _| is_input(routine, path));
    inputs
}

/// The ctimes of the index and of everything in the object store.
fn git_data(repo: &Repo) -> BTreeSet<(PathBuf, i64, i64)> {
    let index = repo.root.join(".git/index");
    let mut found = Vec::from_iter(index.metadata().map(|about| (index, about)));
    walk(&repo.root.join(".git/objects"), &[], &mut found);
    let mut times = BTreeSet::new();
    for (path, about) in found {
        times.insert((path, about.ctime(), about.ctime_nsec()));
    }
    times
}

/// The value of `current` for each routine.
fn currents(repo: &Repo) -> Vec<String> {
    let rows = Json::parse(&repo.ok("status --json"));
    Vec::from_iter(rows.items().iter().map(|row| row.at("current").into()))
}

fn random_path(repo: &Repo, random: &mut Seeded) -> PathBuf {
    let folder = Path::new(random.pick(FOLDERS));
    fs::create_dir_all(repo.root.join(folder)).unwrap();
    folder.join(OsStr::from_bytes(random.pick(NAMES)))
}

/// After every step, each result must be current exactly if its inputs are what they were at the last run.
fn compare(repo: &Repo, scripts: &[&[&str]], seed: u64) {
    let steps = std::env::var("ROUTINES_TEST_STEPS").map_or(100, |steps| steps.parse().unwrap());
    let scripts = scripts.concat();
    let mut random = Seeded(seed);
    let mut answers = BTreeMap::from([(true, 0), (false, 0)]);
    repo.ok("run");
    let mut checked = read_plainly(repo);
    for step in 0..steps {
        let script = random.pick(&scripts);
        let paths = [(); 2].map(|()| random_path(repo, &mut random));
        let digit = random.below(3).to_string();
        // A step that does not apply fails, and what it leaves is as good a case as any.
        let call = repo.shell(script).args(["sh"]).args(&paths).args([digit]);
        call.spawn().wait_with_output().unwrap();

        let now = read_plainly(repo);
        let before = git_data(repo);
        let found = currents(repo);
        let label = format!("step {step}: {script} {paths:?}");
        assert_eq!(git_data(repo), before, "{label}");
        for (index, (name, _)) in ROUTINES.iter().enumerate() {
            let is_same = inputs_of(name, &now) == inputs_of(name, &checked);
            assert_eq!(found[index], is_same.to_string(), "{name}, {label}");
            *answers.get_mut(&is_same).unwrap() += 1;
        }
        if random.below(4) > 0 {
            // Only a file that has rested gets into the cache, so both cases are needed.
            if random.below(8) == 0 {
                std::thread::sleep(Duration::from_millis(120));
            }
            repo.call("run").finish();
            checked = now;
        }
    }
    assert!(answers.values().all(|count| *count > 40), "{answers:?}");
}

#[test]
fn current_agrees_with_a_plain_read_with_a_filter_and_a_linked_worktree() {
    let worktree = "git worktree add -q --detach worktree";
    let repo = repository(&format!("{FILTER}; {COMMIT}; {worktree}"));
    compare(&repo, &[EDITS, HISTORY, &["echo $3 >worktree/a.txt"]], 1);
}

#[test]
fn current_agrees_with_a_plain_read_with_a_submodule() {
    let add = "git submodule -q add ./lib lib; git submodule -q absorbgitdirs";
    let repo = repository(&format!("{INNER}; {add}; {COMMIT}"));
    let inside = ["echo $3 >lib/keep.txt", "cd lib && git checkout -qf HEAD~"];
    compare(&repo, &[EDITS, HISTORY, &inside], 2);
}

#[test]
fn current_agrees_with_a_plain_read_in_a_sparse_checkout() {
    let sparse = [
        "git sparse-checkout set --cone --sparse-index docs src",
        "git sparse-checkout set --cone --sparse-index docs src lib",
        "git sparse-checkout set --cone --no-sparse-index docs src far",
    ];
    let repo = repository(&format!("{COMMIT}; git sparse-checkout set docs src lib"));
    compare(&repo, &[EDITS, HISTORY, &sparse], 3);
}

#[test]
fn current_agrees_with_a_plain_read_before_the_first_commit() {
    compare(&repository(INNER), &[EDITS], 4);
}

#[test]
fn an_edit_of_the_same_size_right_after_a_look_is_seen() {
    let repo = repository(COMMIT);
    for round in 1..10 {
        repo.write("b", "x\n");
        let modified = repo.root.join("b").metadata().unwrap().modified().unwrap();
        repo.ok("run --name all");
        repo.write("b", format!("{round}\n"));
        let file = fs::File::open(repo.root.join("b")).unwrap();
        file.set_modified(modified).unwrap();
        assert_eq!(repo.row("all").at("current"), "false");
    }
}

/// Even a lock that came and went would move the time of git's folder.
#[test]
fn looking_takes_no_lock() {
    let repo = repository(COMMIT);
    repo.ok("run");
    repo.shell("touch -t 200001010000 .git a.txt").run();
    let modified = || repo.root.join(".git").metadata().unwrap().mtime();
    let before = modified();
    repo.ok("run --due");
    assert_eq!(currents(&repo), ["true"; 4]);
    assert_eq!(modified(), before);
}

#[test]
fn an_edit_that_cannot_be_read_is_seen() {
    let mut repo = repository(COMMIT);
    repo.drop_privileges();
    for path in ["src/b", "src"] {
        repo.shell(&format!("chmod 0 {path}")).run();
        repo.ok("run --name all");
        assert_eq!(repo.row("all").at("current"), "true");
        std::thread::sleep(Duration::from_millis(20));
        repo.shell(&format!("chmod 700 {path}; echo $$ >src/b; chmod 0 {path}"))
            .run();
        assert_eq!(repo.row("all").at("current"), "false");
        repo.shell(&format!("chmod 700 {path}")).run();
    }
}

#[test]
fn without_git_nothing_is_called_current() {
    let repo = repository(COMMIT);
    repo.ok("run");
    let status = repo.call("status --json").env("PATH", "/nowhere").finish();
    assert_eq!(Json::parse(&status.stdout).at("0/current"), "null");
    repo.shell("rm -rf .git").run();
    assert_eq!(currents(&repo), ["null"; 4]);
}
