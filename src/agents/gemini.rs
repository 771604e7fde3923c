//! Gemini CLI. It reads its settings in the folder where it starts, and runs hooks there.

use super::wiring::{self, Content, Launcher, Wiring};
use super::{Agent, Event, PersonChannel, block, nested_context};
use crate::json::{Json, object};

const EVENTS: [(Event, &str); 3] = [
    (Event::Start, "SessionStart"),
    (Event::Prompt, "BeforeAgent"),
    (Event::Stop, "AfterAgent"),
];

pub const AGENT: Agent = Agent {
    name: "gemini",
    title: "Gemini CLI",
    folder: Some(".gemini"),
    approval: "start it in the clone's top folder and trust the folder",
    reapproval: None,
    hooks,
    mcp,
    project_variable: Some("GEMINI_PROJECT_DIR"),
    max_bytes: 40_000,
    max_continuations: 8,
    context: |event, text| nested_context(EVENTS[event as usize].1, text),
    is_context_reliable: true,
    continuation: block,
    is_impostor: |_| false,
    discards_start: |payload| payload.source() == Some("clear"),
    echoes_continuation: true,
    person_channel: PersonChannel::SystemMessage,
    is_attended: |_| true,
    woken_process: None,
};

fn settings(template: Json) -> Wiring {
    Wiring {
        path: ".gemini/settings.json".into(),
        content: Content::Json {
            template,
            comments: true,
        },
    }
}

fn hooks(launcher: &Launcher) -> Wiring {
    let handlers = |event: Event| {
        let (name, command) = (
            format!("routines-{}", event.name()),
            launcher.guarded(&launcher.program("."), "gemini", event),
        );
        Json::list([
            object! {"name": name, "type": "command", "command": command, "timeout": launcher.timeout_s(event) * 1000},
        ])
    };
    settings(wiring::hook_groups(EVENTS, handlers))
}

fn mcp(launcher: &Launcher) -> Wiring {
    settings(wiring::mcp_servers(launcher.server("", "."), object! {}))
}
