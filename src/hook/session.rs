//! Small records about each agent session, in `sessions/`. They are named by a hash, never by the session's id.

use crate::error::{Context, Result};
use crate::repo::Project;
use crate::repo::store::Folder;
use crate::text;
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::FileExt;
use std::time::Duration;

const FOLDER: &str = "sessions";
const MAX_BYTES: usize = 1 << 20;
const KEEP: Duration = Duration::from_secs(14 * 24 * 3600);
/// How long a hook waits for a lock that others hold briefly.
pub const PATIENCE: Duration = Duration::from_millis(500);

pub struct Session<'a> {
    project: &'a Project,
    key: String,
}

/// The fingerprints of what a session has been told, locked: an agent may run two of our hooks at once.
pub struct Told {
    file: File,
    pub earlier: String,
}

impl<'a> Session<'a> {
    pub fn new(project: &'a Project, agent: &str, id: Option<&str>) -> Session<'a> {
        Session {
            project,
            key: text::fingerprint([agent, id.unwrap_or_default()]),
        }
    }

    fn name(&self, record: &str) -> String {
        format!("{}.{record}", self.key)
    }

    /// A record that cannot be read counts as empty.
    fn read(&self, record: &str) -> String {
        let bytes = self
            .project
            .store
            .open_child(FOLDER)
            .ok()
            .flatten()
            .and_then(|folder| folder.read(&self.name(record), MAX_BYTES).ok()?);
        String::from_utf8(bytes.unwrap_or_default()).unwrap_or_default()
    }

    fn folder_for_writing(&self) -> Result<Folder> {
        let folder = self.project.store.create()?.create_child(FOLDER)?;
        folder.prune(KEEP);
        Ok(folder)
    }

    /// Whether the record holds just these. One that holds more must be rewritten, or a fault that was mended and has
    /// come back would pass for old news.
    pub fn was_told(&self, fingerprints: &[String]) -> bool {
        self.read("told") == fingerprints.join("\n")
    }

    pub fn lock_told(&self) -> Result<Told> {
        let file = self
            .folder_for_writing()?
            .lock(&self.name("told"), PATIENCE)?;
        let mut earlier = String::new();
        let _ = (&file).take(MAX_BYTES as u64).read_to_string(&mut earlier);
        Ok(Told { file, earlier })
    }

    /// Counts a turn end that followed a continuation, and returns how many have in a row. Other tools' continuations
    /// use up an agent's cap too.
    pub fn count_continuation(&self) -> Result<u64> {
        let file = self.folder_for_writing()?.open(&self.name("stops"))?;
        let count = file.metadata().map(|about| about.len() + 1);
        count
            .and_then(|count| file.set_len(count).map(|()| count))
            .to("count continuations")
    }

    pub fn reset_continuations(&self) {
        self.remove("stops");
    }

    /// Notes that the session began before all results were in. Without the note, it only loses a second try.
    pub fn note_awaiting(&self) {
        let _ = self
            .folder_for_writing()
            .and_then(|folder| folder.open(&self.name("awaiting")));
    }

    /// Whether that was noted, once.
    pub fn take_awaiting(&self) -> bool {
        self.remove("awaiting")
    }

    fn remove(&self, record: &str) -> bool {
        self.project
            .store
            .open_child(FOLDER)
            .ok()
            .flatten()
            .is_some_and(|folder| folder.remove(&self.name(record)) == Ok(true))
    }

    /// Makes the caller this session's only waiter. The result says whether it still is.
    pub fn become_waiter(&self) -> Result<impl Fn() -> bool> {
        let (token, name) = (text::random_id(), self.name("waiter"));
        self.folder_for_writing()?
            .open(&name)?
            .write_all(token.as_bytes())
            .to("record the waiter")?;
        Ok(move || self.read("waiter") == token)
    }
}

impl Told {
    pub fn write(&self, fingerprints: &str) -> Result<()> {
        self.file
            .write_all_at(fingerprints.as_bytes(), 0)
            .and_then(|()| self.file.set_len(fingerprints.len() as u64))
            .to("record what was said")
    }
}
