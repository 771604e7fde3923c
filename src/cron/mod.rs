//! Scheduled prompts: cron expressions, the tasks that belong to a clone, and their delivery.

pub mod create;
pub mod delivery;
mod describe;
pub mod envelope;
pub mod expression;
pub mod listing;
pub mod schedule;
pub mod store;
pub mod task;
pub mod wait;

/// Whether the kill switch is on: nothing is created or fired, while list and delete still work.
pub fn is_disabled() -> bool {
    crate::is_switched_on("ROUTINES_DISABLE_CRON")
}

/// The agent session that this command runs in, where the agent says.
pub fn ambient_session() -> Option<String> {
    let variables = [
        "CLAUDE_CODE_SESSION_ID",
        "CODEX_THREAD_ID",
        "COPILOT_AGENT_SESSION_ID",
    ];
    variables
        .iter()
        .find_map(|name| std::env::var(name).ok().filter(|id| is_session_id(id)))
}

/// Whether `id` is short enough to be stored as a session's. It is never used as a path.
pub fn is_session_id(id: &str) -> bool {
    (1..=256).contains(&id.len())
}
