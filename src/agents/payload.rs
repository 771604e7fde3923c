//! What an agent sends a hook on standard input. None of it is trusted, and all of it may be missing.

use crate::agents::is_session_id;
use crate::error::{Result, refuse};
use crate::json::{self, Json};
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

    /// Half a surrogate pair is let through, since JavaScript may have cut a prompt there.
    fn parse(bytes: &[u8]) -> Option<Payload> {
        let (json, _) = json::parse_message(bytes).ok()?;
        Some(Payload(json))
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.get(key).is_some()
    }

    pub fn session(&self) -> Option<&str> {
        self.0
            .text("session_id")
            .or(self.0.text("sessionId"))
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
        self.session().is_some() && matches!(self.source(), Some("startup" | "new"))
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
        self.0.get("is_steer").and_then(Json::as_bool) == Some(true)
    }

    /// Whether this turn end follows one that a hook continued.
    pub fn is_continued(&self) -> bool {
        self.0.get("stop_hook_active").and_then(Json::as_bool) == Some(true)
    }
}
