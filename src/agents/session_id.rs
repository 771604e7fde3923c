//! The ids that agents give their sessions. One is stored and compared, but never used as a path.

const MAX_BYTES: usize = 256;
/// Where agents name the session for the commands that they run.
const VARIABLES: &[&str] = &[
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_THREAD_ID",
    "COPILOT_AGENT_SESSION_ID",
];

/// The agent session that this command runs in, where the agent says.
pub fn ambient_session() -> Option<String> {
    for variable in VARIABLES {
        if let Ok(id) = std::env::var(variable)
            && is_session_id(&id)
        {
            return Some(id);
        }
    }
    None
}

/// Whether `id` is short enough to be stored as a session's.
pub fn is_session_id(id: &str) -> bool {
    (1..=MAX_BYTES).contains(&id.len())
}
