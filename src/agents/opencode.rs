//! OpenCode. It has no command hooks, so a plugin of ours, `opencode.js`, makes the payloads and reads the answers.

use super::wiring::{Content, Launcher, Wiring};
use super::{Agent, Event, PersonChannel};
use crate::json::{object, quote};

pub const AGENT: Agent = Agent {
    name: "opencode",
    title: "OpenCode",
    folder: Some(".opencode"),
    approval: "start it anew; it asks for no approval",
    reapproval: None,
    hooks,
    mcp,
    project_variable: None,
    max_bytes: 40_000,
    max_continuations: 8,
    context: |_, text| object! {"text": text},
    is_context_reliable: true,
    continuation: |text| object! {"text": text},
    is_impostor: |_| false,
    discards_start: |_| false,
    echoes_continuation: false,
    person_channel: PersonChannel::SystemMessage,
    is_attended: |payload| !payload.is_true("headless"),
    woken_process: None,
};

fn hooks(launcher: &Launcher) -> Wiring {
    let program = launcher.program(".");
    let mut script = String::from("const commands = {\n");
    for event in [Event::Start, Event::Prompt, Event::Stop] {
        let command = launcher.guarded_posix(&program, "opencode", event);
        script += &format!("  {}: {},\n", event.name(), quote(&command));
    }
    script += concat!("};\n", include_str!("opencode.js"));
    Wiring {
        path: ".opencode/plugins/routines.js".into(),
        content: Content::Plugin(script),
    }
}

/// A plugin too, since the user's settings may be in any of several files.
fn mcp(launcher: &Launcher) -> Wiring {
    let (command, arguments) = launcher.server("", &launcher.top_by_git);
    let script = format!(
        r#"const routines = {{ type: "local", command: ["{command}", ...{}] }};
const config = async (settings) => (settings.mcp = {{ routines, ...settings.mcp }});
const setup = async ({{ mcp }}) => void (await mcp?.transform((all) => all.get("routines") ?? all.set("routines", routines)));
export default {{ id: "routines-mcp", server: async () => ({{ config }}), setup }};
"#,
        arguments.line()
    );
    Wiring {
        path: ".opencode/plugins/routines-mcp.js".into(),
        content: Content::Plugin(script),
    }
}
