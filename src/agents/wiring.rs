//! What goes into an agent's settings to make it call us, and how we know those entries again.

use super::{AGENT_NAMES, EVENT_NAMES, Event};
use crate::json::{Json, object};
use crate::text::shell_word;
use std::path::PathBuf;

pub const TIMEOUT_S: i64 = 10;
/// A teammate may lack the binary, or have another platform's, and some agents block the prompt when a hook fails.
pub const NEVER_FAIL: &str = " 2>/dev/null || true";

/// Something to put in a file.
pub struct Wiring {
    /// From the clone's top, or absolute for a user's own settings.
    pub path: PathBuf,
    pub content: Content,
}

pub enum Content {
    /// Members to merge in. The last one names the section that they belong to.
    Json {
        template: Json,
        comments: bool,
    },
    Toml(String),
    Paragraph(String),
    Workflow(String),
}

/// How settings name this program.
#[derive(Default)]
pub struct Launcher {
    /// Its path from the clone's top, when it lies in the clone.
    pub in_clone: Option<String>,
    /// Shell text that gives the clone's top from any folder in it.
    pub top_by_git: String,
    /// A shell word for it that leads into no clone.
    pub outside_clones: String,
}

impl Wiring {
    pub fn json(path: &str, template: Json) -> Wiring {
        Wiring { path: path.into(), content: Content::Json { template, comments: false } }
    }
}

impl Launcher {
    /// The program as a shell word, where the shell text `top` gives the clone's top.
    pub fn program(&self, top: &str) -> String {
        self.in_clone.as_ref().map_or("routines".into(), |path| format!("{top}/{}", shell_word(path)))
    }

    /// The command and arguments that start the MCP server from any folder in the clone.
    pub fn server(&self) -> (&'static str, Json) {
        match self.in_clone {
            Some(_) => ("sh", Json::list(["-c".into(), format!("exec {} mcp", self.program(&self.top_by_git))])),
            None => ("routines", Json::list(["mcp"])),
        }
    }
}

pub fn guarded(program: &str, agent: &str, event: Event) -> String {
    format!("{program} hook {agent} {}{NEVER_FAIL}", event.name())
}

/// The shape that most agents share: for each event, a list of groups of handlers.
pub fn hook_groups(events: [(Event, &str); 3], handlers: impl Fn(Event) -> Json) -> Json {
    let groups =
        |all: Json, (event, name): (Event, &str)| all.with(name, Json::list([object! {"hooks": handlers(event)}]));
    object! {"hooks": events.into_iter().fold(object! {}, groups)}
}

pub fn mcp_servers(launcher: &Launcher, more: Json) -> Json {
    let (command, arguments) = launcher.server();
    object! {"mcpServers": object! {"routines": object! {"command": command, "args": arguments}.with_all(&more)}}
}

/// `.mcp.json`, which Claude Code, Copilot and Kimi all read.
pub fn shared_mcp(launcher: &Launcher) -> Wiring {
    Wiring::json(".mcp.json", mcp_servers(launcher, object! {"type": "stdio", "alwaysLoad": true}))
}

/// The shell text before `hook AGENT EVENT`, if `command` calls one of our hooks.
pub fn hook_caller(command: &str) -> Option<&str> {
    let (caller, rest) = command.rsplit_once(" hook ")?;
    let mut words = rest.split(|character: char| !character.is_ascii_alphabetic());
    (AGENT_NAMES.contains(&words.next()?) && EVENT_NAMES.contains(&words.next()?)).then_some(caller)
}
