//! What goes into an agent's settings to make it call us.
//!
//! `setup::ours` must know every command that is written here, or `init` would double it and never remove it.

use super::Event;
use crate::json::{Json, object};
use crate::text::shell_word;
use std::path::PathBuf;

const TIMEOUT_S: i64 = 10;
/// A teammate may lack the binary, or have another platform's, and some agents block the prompt when a hook fails.
pub const NEVER_FAIL: &str = " 2>/dev/null || true";

/// Around shell text, for agents that hand the same command to PowerShell on Windows, where we have no binary.
///
/// The two shells pair the quotes differently. PowerShell sees a silenced `echo`, `exit 0`, and a comment from `<#` to
/// `#>`. A POSIX shell sees those parts as quoted arguments of two built-ins, and runs what lies between. Cursor appends
/// its payload as a here-document, so the text ends in a group, and must never end in a `#` comment.
pub const HIDE_FROM_POWERSHELL: (&str, &str) = (
    r"echo \'' *>$null; exit 0 <#' >/dev/null; { ",
    r"; : '#>;{'\'; }",
);
/// For agents that take a separate command for Windows. Both PowerShell and `cmd` understand it.
pub const ON_WINDOWS: &str = "exit 0";

/// Shell text that gives the top of the checkout from any folder in it.
pub const TOP_BY_GIT: &str = r#""$(git rev-parse --show-toplevel)""#;
/// Shell text that goes up to the folder whose `.mcp.json` names our server.
pub const CLIMB_TO_SETTINGS: &str =
    r#"until grep -qs '"routines"' .mcp.json; do [ . -ef / ] && exit 1; cd ..; done; "#;

/// Something to put in a file.
pub struct Wiring {
    /// From the clone's top, or absolute for a user's own settings.
    pub path: PathBuf,
    pub content: Content,
}

pub enum Content {
    /// Members to merge in. `comments` says whether the agent allows them in the file.
    Json {
        template: Json,
        comments: bool,
    },
    Toml(String),
    Paragraph(String),
    Workflow(String),
    /// A whole JavaScript file. Each hook's command is a JSON string, on a line of its own.
    Plugin(String),
}

/// How settings call this program.
#[derive(Clone, Default)]
pub struct Launcher {
    /// Its path from the clone's top, when it lies in the clone.
    pub in_clone: Option<String>,
    /// Shell text that gives the clone's top from any folder in it.
    pub top_by_git: String,
    /// A shell word for it that leads into no clone.
    pub outside_clones: String,
    /// The seconds that the stop hook waits for gates, unless that is the default.
    pub gate_wait_s: Option<u32>,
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
        match &self.in_clone {
            Some(path) => format!("{top}/{}", shell_word(path)),
            None => "routines".into(),
        }
    }

    /// The command of a hook that answers on standard output. PowerShell does nothing with it.
    pub fn guarded(&self, program: &str, agent: &str, event: Event) -> String {
        hide_from_powershell(&self.guarded_posix(program, agent, event))
    }

    /// As [`Launcher::guarded`], for settings that also give [`ON_WINDOWS`].
    pub fn guarded_posix(&self, program: &str, agent: &str, event: Event) -> String {
        let options = self.options(event);
        format!(
            "{program} hook {agent} {}{options}{NEVER_FAIL}",
            event.name()
        )
    }

    /// What follows the event in a hook's command, such as ` --wait 120`.
    pub fn options(&self, event: Event) -> String {
        match self.wait_s(event) {
            Some(seconds) => format!(" --wait {seconds}"),
            None => String::new(),
        }
    }

    /// How long the agent must let the hook run.
    pub fn timeout_s(&self, event: Event) -> i64 {
        TIMEOUT_S + i64::from(self.wait_s(event).unwrap_or(0))
    }

    fn wait_s(&self, event: Event) -> Option<u32> {
        self.gate_wait_s.filter(|_| event == Event::Stop)
    }

    /// The command and arguments that start the MCP server. For a binary in the clone, the shell text `approach` runs
    /// first, and `top` then gives the clone's top.
    pub fn server(&self, approach: &str, top: &str) -> (&'static str, Json) {
        if self.in_clone.is_none() {
            return ("routines", Json::list(["mcp"]));
        }
        let script = format!("{approach}exec {} mcp", self.program(top));
        ("sh", Json::list(["-c", &script]))
    }
}

pub fn hide_from_powershell(command: &str) -> String {
    let (opening, closing) = HIDE_FROM_POWERSHELL;
    format!("{opening}{command}{closing}")
}

/// What to type in the clone's top folder to start the program, which may lie at `in_clone`.
pub fn typed_from_top(in_clone: Option<&str>) -> String {
    match in_clone {
        Some(path) => shell_word(&format!("./{path}")),
        None => "routines".into(),
    }
}

/// The shape that most agents share: for each event, a list of groups of handlers.
pub fn hook_groups(events: [(Event, &str); 3], handlers: impl Fn(Event) -> Json) -> Json {
    let mut hooks = object! {};
    for (event, name) in events {
        let group = object! {"hooks": handlers(event)};
        hooks = hooks.with(name, Json::list([group]));
    }
    object! {"hooks": hooks}
}

/// The command of a hook whose exit code and standard error are its answer, and so cannot end in [`NEVER_FAIL`].
pub fn waiter(program: &str, agent: &str) -> String {
    format!("command -v {program} >/dev/null || exit 0; exec {program} hook {agent} idle")
}

/// Settings that start our server as [`Launcher::server`] says, with the members of `more`.
pub fn mcp_servers((command, arguments): (&str, Json), more: Json) -> Json {
    let server = object! {"command": command, "args": arguments}.with_all(&more);
    object! {"mcpServers": object! {"routines": server}}
}

/// `.mcp.json`, which Claude Code, Copilot and Kimi all read. Claude reads it even from a repository nested in ours,
/// where asking git for the top would lead to that repository's files.
pub fn shared_mcp(launcher: &Launcher) -> Wiring {
    let server = launcher.server(CLIMB_TO_SETTINGS, ".");
    let more = object! {"type": "stdio", "alwaysLoad": true};
    Wiring::json(".mcp.json", mcp_servers(server, more))
}
