//! Knows our own hooks and server among the entries of an agent's settings.
//!
//! An entry is ours only if `init` could have written it, now or in an earlier release. To recognise a new spelling,
//! add a row to one of the tables here, and keep the old rows.

use crate::agents::wiring::{self, CLIMB_TO_SETTINGS, HIDE_FROM_POWERSHELL, NEVER_FAIL};
use crate::agents::{Agent, Event};
use crate::text::shell_word;
use std::path::PathBuf;

/// The name of our MCP server in settings.
pub const SERVER: &str = "routines";
pub const SERVER_IS_TAKEN: &str = "another server is called \"routines\", or ours has settings of yours; rename or remove it, or leave out --mcp";

/// The text before and after `PROGRAM hook AGENT EVENT [OPTION]...`.
const FRAMES: &[(&str, &str)] = &[("", NEVER_FAIL)];

/// What may follow the event. `N` is any number.
const OPTIONS: &[&str] = &["", "--user", "--wait N", "--user --wait N"];

/// The ways to say "the clone's top" at the start of the program's path.
const TOPS: &[&str] = &[
    r#""$CLAUDE_PROJECT_DIR""#,
    r#""${COPILOT_PROJECT_DIR:-.}""#,
    wiring::TOP_BY_GIT,
];

/// What an entry of the settings runs.
#[derive(Debug, PartialEq)]
pub enum Call {
    /// A hook's shell text.
    Hook(String),
    /// The command and arguments of the server that has our name.
    Server(Vec<String>),
}

/// A hook, or the server that has our name, at a byte offset in its file.
pub struct Entry {
    pub at: usize,
    pub call: Call,
    /// Whether it has a separate command for Windows.
    pub has_windows_command: bool,
}

impl Call {
    pub fn is_ours(&self) -> bool {
        match self {
            Call::Hook(command) => hook_program(command).is_some(),
            Call::Server(words) => is_our_server(words),
        }
    }

    /// Whether it seems to run us, even if it was written or changed by hand.
    pub fn runs_us(&self) -> bool {
        match self {
            Call::Hook(command) => self.is_ours() || command.contains("routines hook "),
            Call::Server(_) => self.is_ours(),
        }
    }
}

impl Entry {
    /// Whether it does what `wanted` does. A user may have put more shell text around a hook of ours.
    fn covers(&self, wanted: &Entry) -> bool {
        match (&self.call, &wanted.call) {
            (Call::Hook(command), Call::Hook(inner)) if !self.call.is_ours() => {
                command.contains(posix_part(inner))
            }
            _ => {
                self.call == wanted.call
                    && (self.has_windows_command || !wanted.has_windows_command)
            }
        }
    }
}

/// Whether the `present` entries already do all that the `wanted` ones would.
pub fn covers_all(present: &[Entry], wanted: &[Entry]) -> bool {
    wanted
        .iter()
        .all(|wanted| present.iter().any(|entry| entry.covers(wanted)))
}

/// `command` without the text that hides it from PowerShell, if it has that.
fn posix_part(command: &str) -> &str {
    let (opening, closing) = HIDE_FROM_POWERSHELL;
    command
        .strip_prefix(opening)
        .and_then(|rest| rest.strip_suffix(closing))
        .unwrap_or(command)
}

/// The program that a hook of ours calls, where `.` is the clone's top. `None` for any other command.
pub fn hook_program(command: &str) -> Option<PathBuf> {
    let command = posix_part(command);
    let (before, after) = command.rsplit_once(" hook ")?;
    let (agent, after) = after.split_once(' ')?;
    Agent::named(agent)?;
    for (opening, closing) in FRAMES {
        if let Some(program) = before.strip_prefix(opening)
            && after
                .strip_suffix(closing)
                .is_some_and(is_event_and_options)
        {
            return program_path(program);
        }
    }
    let (_, program) = before.rsplit_once("; exec ")?;
    program_path(program).filter(|_| command == wiring::waiter(program, agent))
}

/// The seconds of `--wait` in a hook's command, even in one that was changed by hand.
pub fn wait_s(command: &str) -> Option<u32> {
    let (_, call) = command.rsplit_once(" hook ")?;
    let (_, after) = call.split_once(" --wait ")?;
    after.split(' ').next()?.parse().ok()
}

fn is_event_and_options(text: &str) -> bool {
    let (event, options) = text.split_once(' ').unwrap_or((text, ""));
    let mut shape = Vec::new();
    for word in options.split(' ') {
        let is_number = word.parse::<u32>().is_ok();
        shape.push(if is_number { "N" } else { word });
    }
    Event::named(event).is_some() && OPTIONS.contains(&shape.join(" ").as_str())
}

fn is_our_server(words: &[String]) -> bool {
    match words {
        [program, argument] => program == "routines" && argument == "mcp",
        [shell, option, script] if shell == "sh" && option == "-c" => {
            let call = script.strip_prefix(CLIMB_TO_SETTINGS).unwrap_or(script);
            call.strip_prefix("exec ")
                .and_then(|rest| rest.strip_suffix(" mcp"))
                .is_some_and(|program| program_path(program).is_some())
        }
        _ => false,
    }
}

/// The path that the shell text `program` names, if it is our bare name or one quoted path.
fn program_path(program: &str) -> Option<PathBuf> {
    let below_top = TOPS.iter().find_map(|top| program.strip_prefix(top));
    let path = match below_top {
        Some(below) => format!(".{}", unquote(below)?),
        None => unquote(program)?,
    };
    (path == "routines" || path.contains('/')).then(|| path.into())
}

/// Undoes [`shell_word`]. `None` if anything outside quotes means more to a shell than itself.
fn unquote(word: &str) -> Option<String> {
    let mut pieces = Vec::new();
    for piece in word.split(r"'\''") {
        // An escaped quote stands inside quotes, so each piece after the first starts inside them.
        let first_bare = if pieces.is_empty() { 0 } else { 1 };
        for bare in piece.split('\'').skip(first_bare).step_by(2) {
            if !bare.is_empty() && shell_word(bare) != bare {
                return None;
            }
        }
        pieces.push(piece.replace('\'', ""));
    }
    Some(pieces.join("'"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_init_could_have_written_is_ours() {
        let cases = [
            ("routines hook claude start", Some("routines")),
            ("routines hook claude stop --wait 120", Some("routines")),
            ("/opt/r hook kimi stop --user --wait 5", Some("/opt/r")),
            ("./bin/r hook gemini prompt", Some("./bin/r")),
            (
                r#""$CLAUDE_PROJECT_DIR"/'it'\''s $''x/a hook b' hook claude stop"#,
                Some("./it's $x/a hook b"),
            ),
            (
                r#""$(git rev-parse --show-toplevel)"/'a'\''b'/'c d' hook codex stop"#,
                Some("./a'b/c d"),
            ),
            ("notifier hook claude stop", None),
            ("a; routines hook claude stop", None),
            ("nice bin/routines hook claude stop", None),
            (r"'a'\''b'; bin/routines hook claude stop", None),
            (r#""$HOME"/bin/routines hook claude stop"#, None),
            ("routines hook emacs stop", None),
            ("routines hook claude later", None),
            ("routines hook claude stop --state mine", None),
            ("routines hook claude stop --wait 1; mine", None),
        ];
        for (call, program) in cases {
            let command = format!("{call}{NEVER_FAIL}");
            assert_eq!(hook_program(&command), program.map(PathBuf::from), "{call}");
            let hidden = wiring::hide_from_powershell(&command);
            assert_eq!(hook_program(&hidden), program.map(PathBuf::from), "{call}");
            assert_eq!(hook_program(call), None, "{call}");
        }
    }
}
