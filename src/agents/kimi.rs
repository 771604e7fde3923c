//! Kimi Code. Its hooks are per user and run in every folder, so they act only in trusted clones.

use super::wiring::{self, Content, Launcher, TIMEOUT_S, Wiring};
use super::{Agent, COMMON_EVENTS, common_context};
use crate::json::{object, quote};
use std::env;
use std::path::PathBuf;

pub const AGENT: Agent = Agent {
    name: "kimi",
    title: "Kimi Code",
    folder: None,
    approval: "trust the folder when it asks; in each other clone, run `routines trust`",
    hooks,
    mcp: wiring::shared_mcp,
    project_variable: None,
    max_bytes: 40_000,
    max_continuations: 1,
    context: common_context,
    continuation: |text| object! {"hookSpecificOutput": object! {"permissionDecision": "deny", "permissionDecisionReason": text}},
    is_impostor: |_| false,
    discards_start: |_| false,
    echoes_continuation: false,
    person_key: None,
    is_attended: |_| true,
    woken_process: None,
};

fn hooks(launcher: &Launcher) -> Wiring {
    let tables = COMMON_EVENTS.map(|(event, name)| {
        let command = format!(
            "{} hook kimi {} --user{}",
            launcher.outside_clones,
            event.name(),
            wiring::NEVER_FAIL
        );
        format!(
            "[[hooks]]\nevent = \"{name}\"\ncommand = {}\ntimeout = {TIMEOUT_S}\n",
            quote(&command)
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
