//! How a command can end. Exit codes are chosen here and nowhere else.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Done,
    /// A routine or check failed, or `doctor` found a problem.
    Failed,
    /// A built-in check found something that needs a look.
    NeedsALook,
    /// The command could not do its work, and has said why.
    Refused,
    /// The same for a hook. An agent would take exit 2 as an order to block the user's prompt.
    HookRefused,
    /// The idle hook has a prompt, and Claude Code must start a turn.
    WakeAgent,
}

impl Ending {
    pub fn code(self) -> u8 {
        match self {
            Ending::Done | Ending::HookRefused => 0,
            Ending::Failed => 1,
            Ending::Refused | Ending::WakeAgent => 2,
            Ending::NeedsALook => 3,
        }
    }
}

/// The endings that the man page lists.
pub const DOCUMENTED: [(Ending, &str); 4] = [
    (Ending::Done, "Done; for run, no routine failed"),
    (
        Ending::Failed,
        "A routine or check failed, or doctor found a problem",
    ),
    (
        Ending::Refused,
        "A wrong argument, a bad registry or an unusable state folder",
    ),
    (Ending::NeedsALook, "check handoff: something needs a look"),
];
