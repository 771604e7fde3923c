//! What goes into an agent's settings to make it call us, and how we know those entries again.

use super::{AGENT_NAMES, Event};
use crate::json::{Json, object};
use crate::text::shell_word;
use std::path::PathBuf;

pub const TIMEOUT_S: i64 = 10;
/// A teammate may lack the binary, or have another platform's, and some agents block the prompt when a hook fails.
pub const NEVER_FAIL: &str = " 2>/dev/null || true";

const CLIMB_TO_SETTINGS: &str =
    r#"until grep -qs '"routines"' .mcp.json; do [ . -ef / ] && exit 1; cd ..; done; "#;

/// Something to put in a file.
pub struct Wiring {
    /// From the clone's top, or absolute for a user's own settings.
    pub path: PathBuf,
    pub content: Content,
}

pub enum Content {
    /// Members to merge in. The last one names the section that they belong to.
    Json {
        template: Json,
        comments: bool,
    },
    Toml(String),
    Paragraph(String),
    Workflow(String),
}

/// How settings name this program.
#[derive(Default)]
pub struct Launcher {
    /// Its path from the clone's top, when it lies in the clone.
    pub in_clone: Option<String>,
    /// Shell text that gives the clone's top from any folder in it.
    pub top_by_git: String,
    /// A shell word for it that leads into no clone.
    pub outside_clones: String,
}

impl Wiring {
    pub fn json(path: &str, template: Json) -> Wiring {
        Wiring {
            path: path.into(),
            content: Content::Json {
                template,
                comments: false,
            },
        }
    }
}

impl Launcher {
    /// The program as a shell word, where the shell text `top` gives the clone's top.
    pub fn program(&self, top: &str) -> String {
        self.in_clone.as_ref().map_or("routines".into(), |path| {
            format!("{top}/{}", shell_word(path))
        })
    }

    /// The command and arguments that start the MCP server. For a binary in the clone, the shell text `approach` runs
    /// first, and `top` then gives the clone's top.
    pub fn server(&self, approach: &str, top: &str) -> (&'static str, Json) {
        match self.in_clone {
            Some(_) => (
                "sh",
                Json::list([
                    "-c".into(),
                    format!("{approach}exec {} mcp", self.program(top)),
                ]),
            ),
            None => ("routines", Json::list(["mcp"])),
        }
    }
}

/// What to type in the clone's top folder to start the program, which may lie at `in_clone`.
pub fn typed_from_top(in_clone: Option<&str>) -> String {
    in_clone.map_or("routines".into(), |path| shell_word(&format!("./{path}")))
}

pub fn guarded(program: &str, agent: &str, event: Event) -> String {
    format!("{program} hook {agent} {}{NEVER_FAIL}", event.name())
}

/// The shape that most agents share: for each event, a list of groups of handlers.
pub fn hook_groups(events: [(Event, &str); 3], handlers: impl Fn(Event) -> Json) -> Json {
    let groups = |all: Json, (event, name): (Event, &str)| {
        all.with(name, Json::list([object! {"hooks": handlers(event)}]))
    };
    object! {"hooks": events.into_iter().fold(object! {}, groups)}
}

/// The command of a hook whose exit code and standard error are its answer, and so cannot be guarded in that way.
pub fn waiter(program: &str, agent: &str) -> String {
    format!("command -v {program} >/dev/null || exit 0; exec {program} hook {agent} idle")
}

pub fn mcp_servers((command, arguments): (&str, Json), more: Json) -> Json {
    object! {"mcpServers": object! {"routines": object! {"command": command, "args": arguments}.with_all(&more)}}
}

/// `.mcp.json`, which Claude Code, Copilot and Kimi all read. Claude reads it even from a repository nested in ours,
/// where asking git for the top would lead to that repository's files.
pub fn shared_mcp(launcher: &Launcher) -> Wiring {
    Wiring::json(
        ".mcp.json",
        mcp_servers(
            launcher.server(CLIMB_TO_SETTINGS, "."),
            object! {"type": "stdio", "alwaysLoad": true},
        ),
    )
}

/// Whether this is how [`Launcher::server`] starts the server.
pub fn is_our_server(command: &str, arguments: &[&str]) -> bool {
    let is_ours = |script: &str| {
        script
            .trim_start_matches(CLIMB_TO_SETTINGS)
            .strip_prefix("exec ")
            .and_then(|rest| rest.strip_suffix(" mcp"))
            .and_then(program_in)
            .is_some()
    };
    matches!((command, arguments), ("routines", ["mcp"]))
        || matches!((command, arguments), ("sh", ["-c", script]) if is_ours(script))
}

/// The program that `command` calls, if the command is exactly one of ours. A path starts with `.` for the clone's top.
pub fn our_hook(command: &str) -> Option<PathBuf> {
    let (caller, rest) = command.rsplit_once(" hook ")?;
    let (agent, event) = rest
        .split_once(' ')
        .filter(|(agent, _)| AGENT_NAMES.contains(agent))?;
    match event
        .strip_suffix(NEVER_FAIL)
        .map(|event| event.trim_end_matches(" --user"))
    {
        Some(event) => Event::named(event).and(program_in(caller)),
        None => caller
            .rsplit_once("; exec ")
            .filter(|(_, program)| command == waiter(program, agent))
            .and_then(|(_, program)| program_in(program)),
    }
}

/// Whether the `present` calls make all the `wanted` ones. A user may have put more shell text around a hook of ours.
pub fn makes_all(present: &[String], wanted: &[String]) -> bool {
    let wraps = |call: &str, wanted: &str| {
        call.contains(wanted) && our_hook(wanted).is_some() && our_hook(call).is_none()
    };
    wanted.iter().all(|wanted| {
        present
            .iter()
            .any(|call| call == wanted || wraps(call, wanted))
    })
}

/// Undoes [`Launcher::program`] and [`shell_word`]; `None` for any other shell text.
fn program_in(text: &str) -> Option<PathBuf> {
    let text = text
        .strip_prefix("\"$")
        .and_then(|rest| rest.split_once('"'))
        .map_or(text.into(), |(_, path)| format!(".{path}"));
    let unquoted = text.replace(r"'\''", "\0");
    let is_one_word = unquoted
        .split('\'')
        .step_by(2)
        .all(|bare| bare.is_empty() || shell_word(bare) == bare);
    (is_one_word && (text == "routines" || text.contains('/')))
        .then(|| unquoted.replace('\'', "").replace('\0', "'").into())
}
