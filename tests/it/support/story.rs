//! An agent's sessions in a clone, on a clock that the test moves.

use super::{Call, Json, Repo, eventually, sh_with, sys};
use std::cell::{Cell, RefCell};
use std::fs::File;

/// Counts its runs, and fails while a file in `src` says "broken".
pub const CHECK: &str = r#"echo run >> "$OUT/runs"; ! grep -r broken src"#;
pub const ON_SRC: &str = r#""inputs": ["src"]"#;
/// In minutes.
pub const HOUR: i64 = 60;
pub const DAY: i64 = 24 * HOUR;

pub struct Story {
    pub repo: Repo,
    minutes: Cell<i64>,
    /// The worktree that the agent is in, from the clone's top.
    place: RefCell<String>,
}

impl Story {
    /// A clone with `src/a`, and a routine `a` that has `fields`, all committed.
    pub fn new(script: &str, fields: &str) -> Story {
        Story::with(&[sh_with("a", script, fields)])
    }

    pub fn with(routines: &[String]) -> Story {
        let repo = Repo::with(routines);
        repo.write("src/a", "fine\n");
        // Where writes cannot be watched, the first session would hear of that too.
        repo.write(".routines/.told-unconfined", "");
        repo.write(".gitignore", ".routines\n");
        repo.commit();
        Story {
            repo,
            minutes: Cell::new(10 * DAY + 9 * HOUR),
            place: RefCell::new(".".into()),
        }
    }

    pub fn wait(&self, minutes: i64) {
        self.minutes.set(self.minutes.get() + minutes);
    }

    pub fn move_to(&self, worktree: &str) {
        self.place.replace(worktree.into());
    }

    pub fn now(&self) -> String {
        let minutes = self.minutes.get();
        let day = minutes / DAY;
        format!(
            "2030-{:02}-{:02}T{:02}:{:02}:00Z",
            day / 28 + 1,
            day % 28 + 1,
            minutes % DAY / HOUR,
            minutes % HOUR
        )
    }

    pub fn call(&self, words: &str) -> Call {
        self.repo
            .call(words)
            .at(&self.now())
            .within(&*self.place.borrow())
    }

    pub fn payload(&self, session: &str) -> String {
        let folder = self
            .repo
            .root
            .join(&*self.place.borrow())
            .canonicalize()
            .unwrap();
        format!(r#"{{"session_id": "{session}", "source": "startup", "cwd": {folder:?}}}"#)
    }

    pub fn hook(&self, event: &str, session: &str) -> Call {
        self.call(&format!("hook claude {event}"))
            .env("CLAUDE_PROJECT_DIR", &self.repo.root)
            .input(self.payload(session))
    }

    /// What the model hears at one event. The run that it started has ended on return.
    #[track_caller]
    pub fn event(&self, event: &str, session: &str) -> String {
        let answer = self.hook(event, session).run();
        self.settle();
        for_model(&answer)
    }

    /// What the model hears at `event` ten minutes from now and at a prompt after it, however slow the machine is.
    #[track_caller]
    pub fn hears(&self, event: &str, session: &str) -> String {
        self.wait(10);
        let first = self.event(event, session);
        let first = first.replace("routines: Still running: a.", "");
        first + &self.event("prompt", session)
    }

    pub fn settle(&self) {
        let path = self
            .repo
            .root
            .join(&*self.place.borrow())
            .join(".routines/.lock");
        if let Ok(lock) = File::open(path) {
            eventually(|| !sys::is_locked(&lock));
        }
    }

    /// How often a routine has counted itself.
    pub fn runs(&self) -> usize {
        self.repo.read("../out/runs").lines().count()
    }

    pub fn rows(&self) -> Json {
        Json::parse(&self.call("status --json").run())
    }

    /// A field of the first routine's status.
    pub fn field(&self, name: &str) -> String {
        self.rows().items()[0].at(name).into()
    }

    /// The process of the run in progress.
    pub fn running_process(&self) -> i32 {
        Json::parse(&self.repo.read(".routines/run.lock"))
            .at("pid")
            .parse()
            .unwrap()
    }
}

/// The part of a hook's answer that the model sees.
pub fn for_model(answer: &str) -> String {
    let path = "hookSpecificOutput/additionalContext";
    let answer = Json::parse(if answer.is_empty() { "{}" } else { answer });
    answer
        .find(path)
        .map(|_| answer.at(path).into())
        .unwrap_or_default()
}
