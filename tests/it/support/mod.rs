//! A scratch clone, and a builder that expects exit 0 and an empty standard error unless told otherwise.

mod json;
#[path = "../../../src/seeded.rs"]
mod seeded;
mod story;
#[path = "../../../src/sys/testing.rs"]
pub mod sys;
mod unwatched;

pub use json::{Json, quote};
pub use seeded::Seeded;
pub use story::*;
pub use unwatched::as_if_watched;

use std::ffi::OsStr;
use std::fs;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

const NOBODY: u32 = 65534;

pub fn binary() -> PathBuf {
    Path::new(
        &std::env::var_os("ROUTINES_TEST_BINARY").unwrap_or(env!("CARGO_BIN_EXE_routines").into()),
    )
    .canonicalize()
    .unwrap()
}

/// A path in this repository.
pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn source_text(path: &str) -> String {
    fs::read_to_string(source(path)).unwrap()
}

/// A registry entry. `fields` are more members, and may replace the cadence and the timeout.
pub fn entry(name: &str, command: &[&str], fields: &str) -> String {
    let command: Vec<_> = command.iter().map(|argument| quote(argument)).collect();
    let defaults = [r#""cadence": "daily""#, r#""timeout_s": 60"#]
        .into_iter()
        .filter(|field| !fields.contains(&field[..9]));
    let fields: String = defaults
        .chain([fields])
        .filter(|field| !field.is_empty())
        .map(|field| format!(", {field}"))
        .collect();
    format!(
        r#"{{"name": "{name}", "command": [{}], "why": "a test"{fields}}}"#,
        command.join(", ")
    )
}

pub fn sh(name: &str, script: &str) -> String {
    sh_with(name, script, "")
}

pub fn sh_with(name: &str, script: &str, fields: &str) -> String {
    entry(name, &["sh", "-c", script], fields)
}

#[track_caller]
pub fn has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[track_caller]
pub fn lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} is in:\n{text}");
    }
}

/// The limit only keeps a failure from hanging.
#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(
            began.elapsed() < Duration::from_secs(30),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Shell text that waits until the test calls [`Repo::open_gate`].
pub const GATE: &str = r#"while [ -d "$OUT" ] && [ ! -e "$OUT/gate" ]; do sleep 0.02; done"#;

/// A git clone with `home`, `tmp` and `out` folders beside it. Routines find `out` as `$OUT`.
pub struct Repo {
    pub base: PathBuf,
    pub root: PathBuf,
    user: Option<u32>,
}

impl Repo {
    pub fn new() -> Repo {
        Repo::named("clone")
    }

    pub fn named(name: &str) -> Repo {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let folder = format!(
            "routines.test.{}.{}",
            std::process::id(),
            COUNT.fetch_add(1, Ordering::Relaxed)
        );
        let base = std::env::temp_dir().canonicalize().unwrap().join(folder);
        for folder in ["home", "tmp", "out", "bin", name] {
            fs::create_dir_all(base.join(folder)).unwrap();
        }
        let repo = Repo {
            root: base.join(name),
            base,
            user: None,
        };
        repo.shell("git init -q -b main --template= .").run();
        repo
    }

    pub fn with(routines: &[String]) -> Repo {
        let repo = Repo::new();
        repo.registry(routines);
        repo
    }

    pub fn registry(&self, routines: &[String]) {
        self.write(
            "docs/routines.json",
            format!("{{\"routines\": [\n{}\n]}}\n", routines.join(",\n")),
        );
    }

    /// From here on, a test that runs as root acts as an ordinary user.
    pub fn drop_privileges(&mut self) {
        if sys::is_root() {
            self.copy_binary("../bin/routines");
            self.shell(&format!("chown -R {NOBODY} ..")).run();
            self.user = Some(NOBODY);
        }
    }

    /// By a child process: a file that this process had open for writing could not be run at once.
    pub fn copy_binary(&self, path: &str) {
        self.shell(r#"mkdir -p "$(dirname "$2")" && cp "$1" "$2""#)
            .args(["sh".as_ref(), binary().as_os_str(), path.as_ref()])
            .run();
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// A missing file reads as empty.
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_default()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let mut names: Vec<_> = fs::read_dir(self.root.join(folder))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    pub fn open_gate(&self) {
        self.write("../out/gate", "");
    }

    pub fn commit(&self) {
        self.shell("git add -A && git commit -q -m test").run();
    }

    pub fn program(&self, program: impl AsRef<OsStr>) -> Call {
        let mut command = Command::new(program);
        command
            .env_clear()
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let search_path = format!(
            "{}:/usr/bin:/bin:/usr/local/bin",
            self.base.join("bin").display()
        );
        command.envs([
            ("PATH", &*search_path),
            ("TZ", "UTC"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("EMAIL", "test@example.invalid"),
        ]);
        command.envs([("GIT_AUTHOR_NAME", "test"), ("GIT_COMMITTER_NAME", "test")]);
        command.envs(
            [("HOME", "home"), ("TMPDIR", "tmp"), ("OUT", "out")]
                .map(|(name, folder)| (name, self.base.join(folder))),
        );
        command.env("BIN", self.binary());
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        Call {
            command,
            input: None,
            code: 0,
            complaint: None,
        }
    }

    fn binary(&self) -> PathBuf {
        if self.user.is_some() {
            self.base.join("bin/routines")
        } else {
            binary()
        }
    }

    /// A script, which finds the binary as `$BIN`.
    pub fn shell(&self, script: &str) -> Call {
        self.program("/bin/sh").args(["-c", script])
    }

    /// The binary with `words` as its first arguments.
    pub fn call(&self, words: &str) -> Call {
        self.program(self.binary()).args(words.split_whitespace())
    }

    #[track_caller]
    pub fn ok(&self, words: &str) -> String {
        self.call(words).run()
    }

    #[track_caller]
    pub fn fails(&self, words: &str) -> String {
        self.call(words).code(1).run()
    }

    /// The row of `status --json` for one routine.
    #[track_caller]
    pub fn row(&self, name: &str) -> Json {
        Json::parse(&self.ok("status --json"))
            .items()
            .iter()
            .find(|row| row.at("name") == name)
            .unwrap()
            .clone()
    }

    pub fn state(&self) -> Json {
        Json::parse(&self.read(".routines/state.json"))
    }

    /// Waits until no run holds the lock.
    pub fn settle(&self) {
        eventually(|| {
            !self
                .call("doctor")
                .finish()
                .stdout
                .contains("a run is going")
        });
    }
}

impl Drop for Repo {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.base);
    }
}

pub struct Call {
    pub command: Command,
    input: Option<Vec<u8>>,
    code: i32,
    complaint: Option<String>,
}

pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Call {
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Call {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Call {
        self.command.env(name, value);
        self
    }

    pub fn at(self, time: &str) -> Call {
        self.env("ROUTINES_NOW", time)
    }

    /// Starts in `folder`, which is taken from the clone's top.
    pub fn within(mut self, folder: impl AsRef<Path>) -> Call {
        self.command
            .current_dir(self.command.get_current_dir().unwrap().join(folder));
        self
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Call {
        Call {
            input: Some(input.into()),
            ..self
        }
    }

    pub fn code(self, code: i32) -> Call {
        Call { code, ..self }
    }

    pub fn complains(self, complaint: &str) -> Call {
        Call {
            complaint: Some(complaint.into()),
            ..self
        }
    }

    pub fn spawn(mut self) -> Child {
        let Some(input) = self.input else {
            return self.command.spawn().unwrap();
        };
        let mut child = self.command.stdin(Stdio::piped()).spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        std::thread::spawn(move || pipe.write_all(&input));
        child
    }

    pub fn finish(self) -> Finished {
        finish(self.spawn())
    }

    /// Checks the expectations and returns standard output.
    #[track_caller]
    pub fn run(mut self) -> String {
        let (code, complaint, label) = (
            self.code,
            self.complaint.take(),
            format!("{:?}", self.command.get_args().collect::<Vec<_>>()),
        );
        let ended = self.finish();
        assert_eq!(
            ended.code,
            Some(code),
            "{label}\n{}{}",
            ended.stdout,
            ended.stderr
        );
        let is_expected = |line: &str| !sys::IS_LINUX && line.contains("run unconfined");
        match complaint {
            Some(complaint) => has(&ended.stderr, &[&complaint]),
            None => assert!(
                ended.stderr.lines().all(is_expected),
                "{label}\n{}",
                ended.stderr
            ),
        }
        as_if_watched(&ended.stdout)
    }

    /// Expects exit 2 with nothing on standard output, and returns the message.
    #[track_caller]
    pub fn refused(self) -> String {
        let ended = self.finish();
        assert_eq!(
            (ended.code, ended.stdout.as_str()),
            (Some(2), ""),
            "{}",
            ended.stderr
        );
        assert!(ended.stderr.starts_with("routines: "), "{}", ended.stderr);
        ended.stderr
    }
}

pub fn finish(child: Child) -> Finished {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Finished {
        code: output.status.code(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// What `call` shows on a terminal that gives no size, and so counts as 80 by 24.
pub fn on_terminal(call: Call) -> String {
    let mut call = call.env("NO_COLOR", "1");
    let (mut screen, program) = sys::terminal();
    call.command.stdout(program);
    let child = call.spawn();
    let mut shown = Vec::new();
    let _ = screen.read_to_end(&mut shown);
    let ended = finish(child);
    assert_eq!(ended.code, Some(0), "{}", ended.stderr);
    as_if_watched(&String::from_utf8(shown).unwrap().replace("\r\n", "\n"))
}
