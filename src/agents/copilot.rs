//! GitHub Copilot CLI. Its hooks get a file of their own, and it takes context only as a top-level key.

use super::wiring::{self, Launcher, Wiring};
use super::{Agent, Event, PersonChannel, block};
use crate::json::{Json, object};

const EVENTS: [(Event, &str); 3] = [
    (Event::Start, "sessionStart"),
    (Event::Prompt, "userPromptSubmitted"),
    (Event::Stop, "agentStop"),
];

pub const AGENT: Agent = Agent {
    name: "copilot",
    title: "Copilot CLI",
    folder: Some(".github/hooks"),
    approval: "trust the folder, and choose to remember that; `copilot -p` silently skips hooks until then",
    reapproval: None,
    hooks,
    mcp: wiring::shared_mcp,
    project_variable: Some("COPILOT_PROJECT_DIR"),
    max_bytes: 40_000,
    max_continuations: 8,
    context: |_, text| object! {"additionalContext": text},
    is_context_reliable: true,
    continuation: block,
    is_impostor: |_| false,
    discards_start: |_| false,
    echoes_continuation: true,
    person_channel: PersonChannel::ProgressLine,
    is_attended: |_| true,
    woken_process: None,
};

fn hooks(launcher: &Launcher) -> Wiring {
    let program = launcher.program(r#""${COPILOT_PROJECT_DIR:-.}""#);
    let events = EVENTS.into_iter().fold(object! {}, |events, (event, name)| {
        let handler =
            object! {"type": "command", "bash": launcher.guarded_posix(&program, "copilot", event), "powershell": wiring::ON_WINDOWS, "timeoutSec": launcher.timeout_s(event)};
        events.with(name, Json::list([handler]))
    });
    Wiring::json(
        ".github/hooks/routines.json",
        object! {"version": 1, "hooks": events},
    )
}
