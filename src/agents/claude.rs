//! Claude Code.

use super::payload::Payload;
use super::wiring::{self, Launcher, Wiring};
use super::{Agent, COMMON_EVENTS, Event, PersonChannel, common_context};
use crate::json::{Json, object};
use std::env;

/// A waiter that times out wakes nothing, and the next turn's end starts another.
const WAITER_TIMEOUT_S: i64 = 7 * 24 * 3600;

pub const AGENT: Agent = Agent {
    name: "claude",
    title: "Claude Code",
    folder: Some(".claude"),
    approval: "start it in the clone's top folder and accept the folder-trust dialog",
    reapproval: None,
    hooks,
    mcp: wiring::shared_mcp,
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    max_bytes: 10_000,
    max_continuations: 8,
    context: common_context,
    is_context_reliable: true,
    // A `block` continues the turn too, but is shown as an error and reaches the model twice.
    continuation: |text| common_context(Event::Stop, text),
    is_impostor,
    discards_start: |_| false,
    echoes_continuation: false,
    person_channel: PersonChannel::SystemMessage,
    is_attended,
    woken_process: Some("CLAUDE_PID"),
};

fn hooks(launcher: &Launcher) -> Wiring {
    let program = launcher.program(r#""$CLAUDE_PROJECT_DIR""#);
    let handlers = |event| {
        let answer = object! {"type": "command", "command": launcher.guarded(&program, "claude", event), "timeout": launcher.timeout_s(event)};
        let waiter = object! {
            "type": "command",
            "command": wiring::hide_from_powershell(&wiring::waiter(&program, "claude")),
            "async": true,
            "asyncRewake": true,
            "rewakeMessage": "From routines:",
            "rewakeSummary": "A scheduled prompt is due",
            "timeout": WAITER_TIMEOUT_S,
        };
        Json::list(
            [Some(answer), (event != Event::Prompt).then_some(waiter)]
                .into_iter()
                .flatten(),
        )
    };
    Wiring::json(
        ".claude/settings.json",
        wiring::hook_groups(COMMON_EVENTS, handlers),
    )
}

/// Copilot and Cursor run Claude's entries too. Only Copilot's payload has a timestamp.
fn is_impostor(payload: &Payload) -> bool {
    let is_own_session = || {
        env::var_os("COPILOT_CLI").is_none()
            && env::var("CLAUDE_CODE_SESSION_ID").is_ok_and(|id| Some(&*id) == payload.session())
    };
    payload.has("cursor_version") || (payload.has("timestamp") && !is_own_session())
}

fn is_attended(_: &Payload) -> bool {
    env::var_os("CLAUDE_CODE_SESSION_ATTENDED").is_none_or(|attended| attended != "0")
        && !env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entry| entry.starts_with("sdk-"))
}
