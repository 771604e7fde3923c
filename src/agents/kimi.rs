//! Kimi Code. Its hooks are per user and run in every folder, so they act only in trusted clones.

use super::wiring::{self, Content, Launcher, Wiring};
use super::{Agent, COMMON_EVENTS, PersonChannel, common_context};
use crate::json::{object, quote};
use std::env;
use std::path::PathBuf;

/// It refuses settings with a longer one.
const MAX_TIMEOUT_S: i64 = 600;

pub const AGENT: Agent = Agent {
    name: "kimi",
    title: "Kimi Code",
    folder: None,
    approval: "trust the folder when it asks; in each other clone, run `routines trust`",
    reapproval: None,
    hooks,
    mcp: wiring::shared_mcp,
    project_variable: None,
    max_bytes: 40_000,
    max_continuations: 1,
    context: common_context,
    is_context_reliable: true,
    continuation: |text| object! {"hookSpecificOutput": object! {"permissionDecision": "deny", "permissionDecisionReason": text}},
    is_impostor: |_| false,
    discards_start: |_| false,
    echoes_continuation: false,
    // It shows a prompt hook's `message`, but sends that to the model too.
    person_channel: PersonChannel::None,
    is_attended: |_| true,
    woken_process: None,
};

fn hooks(launcher: &Launcher) -> Wiring {
    let tables = COMMON_EVENTS.map(|(event, name)| {
        let command = format!(
            "{} hook kimi {} --user{}{}",
            launcher.outside_clones,
            event.name(),
            launcher.options(event),
            wiring::NEVER_FAIL
        );
        format!(
            "[[hooks]]\nevent = \"{name}\"\ncommand = {}\ntimeout = {}\n",
            quote(&command),
            launcher.timeout_s(event).min(MAX_TIMEOUT_S)
        )
    });
    let moved_home = env::var_os("KIMI_CODE_HOME")
        .filter(|home| !home.is_empty())
        .map(PathBuf::from);
    let home =
        moved_home.unwrap_or_else(|| env::home_dir().unwrap_or("/".into()).join(".kimi-code"));
    Wiring {
        path: home.join("config.toml"),
        content: Content::Toml(tables.join("\n")),
    }
}
