//! What is remembered of each agent session, in `sessions/`. A record is named by a hash, never by the session's id.
//!
//! A record that cannot be read counts as empty, so the worst that can happen is that news is told again.

use crate::error::{Context, Result};
use crate::json::{self, Json, object};
use crate::repo::{Folder, Project};
use crate::results::failure::Identity;
use crate::text;
use crate::time::Time;
use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::time::Duration;

const FOLDER: &str = "sessions";
const MAX_BYTES: usize = 256 << 20;
const KEEP: Duration = Duration::from_secs(14 * 24 * 3600);
/// How long a hook waits for a lock that others hold briefly.
pub const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Memory {
    pub model: Heard,
    pub person: Heard,
    pub turn: Turn,
    /// The failures that have continued a turn, by routine.
    pub gated: HashMap<String, Told>,
    /// How many turn ends in a row have followed a continuation. Other tools' use up an agent's limit too.
    pub continuations: u64,
    /// How our last continuation began, since some agents send it back as a prompt.
    pub continuation_opening: Option<String>,
    /// Whether the run that the session's start wanted is still to be started.
    pub owes_start: bool,
}

/// What one listener has been told.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Heard {
    pub failures: HashMap<String, Told>,
    /// The fingerprints of skips and problems.
    pub notices: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Told {
    /// A fingerprint of the worktree, and the id of the time without a pass there.
    pub worktree: String,
    pub failing_id: String,
    pub identity: Identity,
    pub as_flaky: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Turn {
    pub began: Option<Time>,
    /// A fingerprint of the worktree that the baselines are for.
    pub worktree: String,
    pub gates: HashMap<String, Baseline>,
    /// How often a gate has continued it.
    pub continued: u64,
    /// The gates that had no result when it ended.
    pub unfinished: Vec<String>,
}

/// A gate as the turn began.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Baseline {
    pub content: Option<String>,
    pub failure: Identity,
    /// Whether `failure` comes from a run on the files as the turn found them.
    pub is_certain: bool,
}

pub struct Session<'a> {
    project: &'a Project,
    key: String,
}

/// A session's memory, locked: an agent may run two of our hooks at once.
pub struct Locked {
    file: File,
    pub memory: Memory,
}

impl<'a> Session<'a> {
    pub fn new(project: &'a Project, agent: &str, id: Option<&str>) -> Session<'a> {
        Session {
            project,
            key: text::fingerprint([agent, id.unwrap_or_default()]),
        }
    }

    /// Without the lock.
    pub fn peek(&self) -> Memory {
        let json = self.read("json").and_then(|bytes| json::parse(&bytes).ok());
        json.and_then(Memory::from_json).unwrap_or_default()
    }

    pub fn lock(&self) -> Result<Locked> {
        let file = self
            .folder_for_writing()?
            .lock(&self.name("json"), PATIENCE)?;
        Ok(Locked {
            file,
            memory: self.peek(),
        })
    }

    /// Makes the caller this session's only waiter, and gives its token.
    pub fn become_waiter(&self) -> Result<String> {
        let token = text::random_id();
        self.folder_for_writing()?
            .open(&self.name("waiter"))?
            .write_all(token.as_bytes())
            .to("record the waiter")?;
        Ok(token)
    }

    pub fn is_waiter(&self, token: &str) -> bool {
        self.read("waiter")
            .is_some_and(|current| current == token.as_bytes())
    }

    fn name(&self, kind: &str) -> String {
        format!("{}.{kind}", self.key)
    }

    fn read(&self, kind: &str) -> Option<Vec<u8>> {
        let Ok(Some(folder)) = self.project.store.open_child(FOLDER) else {
            return None;
        };
        folder.read(&self.name(kind), MAX_BYTES).ok()?
    }

    fn folder_for_writing(&self) -> Result<Folder> {
        let folder = self.project.store.create()?.create_child(FOLDER)?;
        folder.prune(KEEP);
        Ok(folder)
    }
}

impl Locked {
    /// In place, since the lock is on this very file.
    pub fn save(&self, memory: &Memory) -> Result<()> {
        let text = memory.to_json().line();
        let written = self.file.write_all_at(text.as_bytes(), 0);
        let length = if written.is_ok() { text.len() } else { 0 };
        self.file
            .set_len(length as u64)
            .and(written)
            .to("record what was said")
    }
}

impl Memory {
    fn to_json(&self) -> Json {
        object! {
            "model": self.model.to_json(),
            "person": self.person.to_json(),
            "began": self.turn.began.map(|began| began.to_string()),
            "worktree": &self.turn.worktree,
            "gates": write_map(&self.turn.gates, Baseline::to_json),
            "continued": self.turn.continued as i64,
            "unfinished": Json::list(&self.turn.unfinished),
            "gated": write_map(&self.gated, Told::to_json),
            "continuations": self.continuations as i64,
            "continuation_opening": self.continuation_opening.as_ref(),
            "owes_start": self.owes_start,
        }
    }

    fn from_json(mut json: Json) -> Option<Memory> {
        Some(Memory {
            model: Heard::from_json(json.take("model")?)?,
            person: Heard::from_json(json.take("person")?)?,
            turn: Turn {
                began: json.text("began").and_then(Time::parse),
                worktree: json.text("worktree")?.into(),
                gates: read_map(json.get("gates")?, Baseline::from_json)?,
                continued: json.get("continued")?.as_i64()? as u64,
                unfinished: json.take("unfinished")?.into_strings()?,
            },
            gated: read_map(json.get("gated")?, Told::from_json)?,
            continuations: json.get("continuations")?.as_i64()? as u64,
            continuation_opening: json.text("continuation_opening").map(String::from),
            owes_start: json.get("owes_start")?.as_bool()?,
        })
    }
}

impl Heard {
    fn to_json(&self) -> Json {
        object! {"failures": write_map(&self.failures, Told::to_json), "notices": Json::list(&self.notices)}
    }

    fn from_json(mut json: Json) -> Option<Heard> {
        Some(Heard {
            failures: read_map(json.get("failures")?, Told::from_json)?,
            notices: json.take("notices")?.into_strings()?,
        })
    }
}

impl Told {
    fn to_json(&self) -> Json {
        object! {
            "worktree": &self.worktree,
            "failing_id": &self.failing_id,
            "identity": self.identity.to_text(),
            "as_flaky": self.as_flaky,
        }
    }

    fn from_json(json: &Json) -> Option<Told> {
        Some(Told {
            worktree: json.text("worktree")?.into(),
            failing_id: json.text("failing_id")?.into(),
            identity: Identity::parse(json.text("identity")?),
            as_flaky: json.get("as_flaky")?.as_bool()?,
        })
    }
}

impl Baseline {
    fn to_json(&self) -> Json {
        object! {"content": self.content.as_ref(), "failure": self.failure.to_text(), "is_certain": self.is_certain}
    }

    fn from_json(json: &Json) -> Option<Baseline> {
        Some(Baseline {
            content: json.text("content").map(String::from),
            failure: Identity::parse(json.text("failure")?),
            is_certain: json.get("is_certain")?.as_bool()?,
        })
    }
}

fn write_map<T>(map: &HashMap<String, T>, write: fn(&T) -> Json) -> Json {
    let mut json = object! {};
    for (name, value) in map {
        json = json.with(name, write(value));
    }
    json
}

fn read_map<T>(json: &Json, read: fn(&Json) -> Option<T>) -> Option<HashMap<String, T>> {
    let mut map = HashMap::new();
    for member in json.members() {
        map.insert(member.key.clone(), read(&member.json)?);
    }
    Some(map)
}
