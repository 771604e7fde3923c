//! Codex CLI. It drops an answer that has any key it does not know.

use super::wiring::{self, Content, Launcher, Wiring};
use super::{Agent, COMMON_EVENTS, PersonChannel, block, common_context};
use crate::json::{Json, object, quote};

pub const AGENT: Agent = Agent {
    name: "codex",
    title: "Codex",
    folder: Some(".codex"),
    approval: "trust the folder, then approve the hooks on its review screen; `codex exec` silently skips hooks until then",
    reapproval: Some(
        "approve the changed hooks again on its review screen; until then it skips them",
    ),
    hooks,
    mcp,
    project_variable: None,
    max_bytes: 10_000,
    // Codex has no cap of its own.
    max_continuations: 8,
    context: common_context,
    is_context_reliable: true,
    continuation: block,
    is_impostor: |_| false,
    discards_start: |_| false,
    echoes_continuation: false,
    person_channel: PersonChannel::SystemMessage,
    is_attended: |_| true,
    woken_process: None,
};

fn hooks(launcher: &Launcher) -> Wiring {
    let program = launcher.program(&launcher.top_by_git);
    let handlers = |event| {
        Json::list([
            object! {"type": "command", "command": launcher.guarded_posix(&program, "codex", event), "commandWindows": wiring::ON_WINDOWS, "timeout": launcher.timeout_s(event)},
        ])
    };
    Wiring::json(
        ".codex/hooks.json",
        wiring::hook_groups(COMMON_EVENTS, handlers),
    )
}

fn mcp(launcher: &Launcher) -> Wiring {
    let (command, arguments) = launcher.server("", &launcher.top_by_git);
    let tables = format!(
        "[mcp_servers.routines]\ncommand = {}\nargs = {}\n",
        quote(command),
        arguments.line()
    );
    Wiring {
        path: ".codex/config.toml".into(),
        content: Content::Toml(tables),
    }
}
