//! What an agent sends a hook on standard input. None of it is trusted, and all of it may be missing.

use crate::agents::is_session_id;
use crate::error::{Result, refuse};
use crate::json::{self, Json, object};
use crate::sys::streams::{Stream, wait_readable};
use std::io::Read;
use std::os::fd::AsFd;
use std::path::Path;
use std::time::{Duration, Instant};

const MAX_BYTES: usize = 16 << 20;
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Payload(Json);

impl Payload {
    pub fn read() -> Result<Payload> {
        let began = Instant::now();
        let mut input = Stream::Input;
        let mut bytes = Vec::new();
        let mut buffer = [0; 4096];
        while let Some(left) = PATIENCE.checked_sub(began.elapsed())
            && wait_readable(&[Some(input.as_fd())], Some(left))[0]
            && let Ok(count @ 1..) = input.read(&mut buffer)
        {
            // Most payloads come in one piece, some time before the stream is closed.
            if bytes.is_empty()
                && let Some(payload) = Payload::parse(&buffer[..count])
            {
                return Ok(payload);
            }
            bytes.extend(&buffer[..count]);
            if bytes.len() > MAX_BYTES {
                refuse!(
                    File,
                    "the hook's payload is larger than the limit of 16 MiB"
                );
            }
        }
        let payload = Payload::parse(String::from_utf8_lossy(&bytes).as_bytes());
        Ok(payload.unwrap_or(Payload(Json::default())))
    }

    /// For a caller that sends none.
    pub fn of_session(id: Option<&str>) -> Payload {
        Payload(object! {"session_id": id})
    }

    /// Half a surrogate pair is let through, since JavaScript may have cut a prompt there.
    fn parse(bytes: &[u8]) -> Option<Payload> {
        let (json, _) = json::parse_message(bytes).ok()?;
        Some(Payload(json))
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.get(key).is_some()
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.0.get(key).and_then(Json::as_bool) == Some(true)
    }

    pub fn session(&self) -> Option<&str> {
        self.0
            .text("session_id")
            .or(self.0.text("sessionId"))
            .or(self.0.text("conversation_id"))
            .filter(|id| is_session_id(id))
    }

    pub fn folder(&self) -> Option<&Path> {
        self.0
            .text("cwd")
            .map(Path::new)
            .filter(|folder| folder.is_absolute())
    }

    pub fn source(&self) -> Option<&str> {
        self.0.text("source")
    }

    /// Whether the session has just begun, and was not resumed or compacted.
    pub fn is_new_session(&self) -> bool {
        // Cursor has no start event for other sessions.
        let is_new = matches!(self.source(), Some("startup" | "new")) || self.has("cursor_version");
        self.session().is_some() && is_new
    }

    /// A subagent's events carry its parent's session id. Kimi Code names the parent too, as `main`.
    pub fn is_from_subagent(&self) -> bool {
        self.0
            .text("agent_id")
            .is_some_and(|id| !matches!(id, "" | "main"))
    }

    pub fn prompt(&self) -> Option<&str> {
        self.0.text("prompt")
    }

    /// Whether this prompt was typed into a turn that is under way. Only Kimi Code says so.
    pub fn is_steering(&self) -> bool {
        self.is_true("is_steer")
    }

    /// Whether the turn ended because the user stopped it or it failed. Only Cursor calls a hook then.
    pub fn is_cut_short(&self) -> bool {
        matches!(self.0.text("status"), Some("aborted" | "error"))
    }

    /// How many times in a row hooks have continued this turn, given the count at the previous turn end.
    pub fn continuations(&self, previous: u64) -> u64 {
        match self.0.get("loop_count").and_then(Json::as_i64) {
            Some(count) => count.unsigned_abs(),
            None if self.is_true("stop_hook_active") => previous + 1,
            None => 0,
        }
    }
}
