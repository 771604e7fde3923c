//! Cursor. One event name that it does not know voids its whole hooks file.

use super::wiring::{self, Launcher, Wiring};
use super::{Agent, Event, PersonChannel};
use crate::json::{Json, object};

const EVENTS: [(Event, &str); 3] = [
    (Event::Start, "sessionStart"),
    (Event::Prompt, "beforeSubmitPrompt"),
    (Event::Stop, "stop"),
];

pub const AGENT: Agent = Agent {
    name: "cursor",
    title: "Cursor",
    folder: Some(".cursor"),
    approval: "open the clone's top folder and trust it",
    reapproval: None,
    hooks,
    mcp,
    project_variable: Some("CURSOR_PROJECT_DIR"),
    max_bytes: 10_000,
    // Its default `loop_limit`.
    max_continuations: 5,
    context: |_, text| object! {"continue": true, "additional_context": text},
    // It does not wait for the start hook, and a prompt hook's context is undocumented.
    is_context_reliable: false,
    continuation: |text| object! {"followup_message": text},
    is_impostor: |_| false,
    discards_start: |_| false,
    echoes_continuation: true,
    // It shows a `user_message` only when the prompt is blocked.
    person_channel: PersonChannel::None,
    is_attended: |_| true,
    woken_process: None,
};

fn hooks(launcher: &Launcher) -> Wiring {
    let program = launcher.program(".");
    let mut events = object! {};
    for (event, name) in EVENTS {
        let command = launcher.guarded(&program, "cursor", event);
        let handler = object! {"command": command, "timeout": launcher.timeout_s(event)};
        events = events.with(name, Json::list([handler]));
    }
    let settings = object! {"version": 1, "hooks": events};
    Wiring::json(".cursor/hooks.json", settings)
}

fn mcp(launcher: &Launcher) -> Wiring {
    let servers = wiring::mcp_servers(launcher.server("", "."), object! {"type": "stdio"});
    Wiring::json(".cursor/mcp.json", servers)
}
