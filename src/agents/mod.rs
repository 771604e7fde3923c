//! Coding agents: one small adapter each, over shared logic for what a hook says.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod kimi;
mod opencode;
pub mod payload;
mod plain;
mod session_id;
pub mod trust;
mod vscode;
pub mod wiring;

pub use session_id::{ambient_session, is_session_id};

use crate::json::{Json, object};
use payload::Payload;
use wiring::{Launcher, Wiring};

pub const AGENTS: &[&Agent] = &[
    &claude::AGENT,
    &codex::AGENT,
    &gemini::AGENT,
    &copilot::AGENT,
    &kimi::AGENT,
    &cursor::AGENT,
    &opencode::AGENT,
];
pub const PLAIN: &Agent = &plain::AGENT;
/// What `hook` takes.
pub const CALLER_NAMES: &[&str] = &[
    AGENTS[0].name,
    AGENTS[1].name,
    AGENTS[2].name,
    AGENTS[3].name,
    AGENTS[4].name,
    AGENTS[5].name,
    AGENTS[6].name,
    PLAIN.name,
];
/// What `init` takes.
pub const AGENT_NAMES: &[&str] = CALLER_NAMES.split_at(AGENTS.len()).0;
pub const EVENT_NAMES: &[&str] = &["start", "prompt", "stop", "idle"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Event {
    Start,
    Prompt,
    Stop,
    Idle,
}

/// All that differs between agents.
pub struct Agent {
    /// As typed, and also its program's name.
    pub name: &'static str,
    pub title: &'static str,
    /// The folder that shows it is used in a clone. Without one, its hooks are per user and it is never assumed.
    pub folder: Option<&'static str>,
    /// What the user must still do before hooks run.
    pub approval: &'static str,
    /// What the user must do again whenever a hook has changed.
    pub reapproval: Option<&'static str>,
    pub hooks: fn(&Launcher) -> Wiring,
    pub mcp: fn(&Launcher) -> Wiring,
    /// The variable that names the folder it was started in.
    pub project_variable: Option<&'static str>,
    /// The most text that it passes on whole.
    pub max_bytes: usize,
    /// How many times in a row a turn may be continued.
    pub max_continuations: u64,
    pub context: fn(Event, &str) -> Json,
    /// Whether context is sure to reach the model. If not, scheduled prompts wait for the turn's end.
    pub is_context_reliable: bool,
    pub continuation: fn(&str) -> Json,
    /// Whether another agent is running this one's entry, and would discard the answer.
    pub is_impostor: fn(&Payload) -> bool,
    /// Whether the answer to this start event would be discarded.
    pub discards_start: fn(&Payload) -> bool,
    /// Whether it sends a continuation back as a prompt event.
    pub echoes_continuation: bool,
    pub person_channel: PersonChannel,
    /// Whether a person is there. A session that gives no sign counts as attended.
    pub is_attended: fn(&Payload) -> bool,
    /// If a sleeping hook can wake it, the variable that names its process.
    pub woken_process: Option<&'static str>,
}

/// How a hook shows text to the person, and not to the model.
pub enum PersonChannel {
    None,
    /// The key `systemMessage` of the answer.
    SystemMessage,
    /// An object of its own, on a line before the answer.
    ProgressLine,
}

impl Agent {
    /// What a hook prints to carry both parts, as far as this agent has a channel for them.
    pub fn answer(&self, for_model: Option<Json>, for_person: Option<&str>) -> String {
        let mut lines = Vec::new();
        match (&self.person_channel, for_person) {
            (PersonChannel::SystemMessage, Some(text)) => {
                lines.push(for_model.unwrap_or(object! {}).with("systemMessage", text));
            }
            (PersonChannel::ProgressLine, Some(text)) => {
                lines.push(object! {"type": "progress", "message": text});
                lines.extend(for_model);
            }
            _ => lines.extend(for_model),
        }
        let mut printed = String::new();
        for json in &lines {
            match json.as_str() {
                Some(bare_text) => printed += bare_text,
                None => printed += &json.line(),
            }
            printed.push('\n');
        }
        printed
    }

    /// Who sent `payload` to this agent's hook, and will read the answer.
    pub fn sender(&self, payload: &Payload) -> &Agent {
        if vscode::is_calling(self, payload) {
            &vscode::AGENT
        } else {
            self
        }
    }

    /// The file in the state folder whose time says when a hook of this agent last fired.
    pub fn fired_file(&self) -> String {
        format!(".fired-{}", self.name)
    }

    pub fn named(name: &str) -> Option<&'static Agent> {
        AGENTS.iter().copied().find(|agent| agent.name == name)
    }
}

/// Whether a person is there for this command. The sign, if any, is in the environment of the agent that runs it.
pub fn is_ambient_attended() -> bool {
    let payload = Payload::default();
    AGENTS.iter().all(|agent| (agent.is_attended)(&payload))
}

impl Event {
    pub fn named(name: &str) -> Option<Event> {
        [Event::Start, Event::Prompt, Event::Stop, Event::Idle]
            .into_iter()
            .find(|event| event.name() == name)
    }

    pub fn name(self) -> &'static str {
        EVENT_NAMES[self as usize]
    }
}

/// The names that Claude Code gave the events, which Codex and Kimi share.
const COMMON_EVENTS: [(Event, &str); 3] = [
    (Event::Start, "SessionStart"),
    (Event::Prompt, "UserPromptSubmit"),
    (Event::Stop, "Stop"),
];

fn nested_context(event_name: &str, text: &str) -> Json {
    object! {"hookSpecificOutput": object! {"hookEventName": event_name, "additionalContext": text}}
}

fn common_context(event: Event, text: &str) -> Json {
    nested_context(COMMON_EVENTS[event as usize].1, text)
}

fn block(text: &str) -> Json {
    object! {"decision": "block", "reason": text}
}
