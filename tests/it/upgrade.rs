//! Files that 0.1.0 really wrote keep working. `tests/data/0.1.0/make.sh` made them.

use crate::support::*;

/// When the stored state was last written.
const THEN: &str = "2026-03-02T09:20:00Z";
const INIT: &str =
    "init --mcp --agent claude --agent codex --agent gemini --agent copilot --agent kimi";
const KIMI: &str = "../home/.kimi-code/config.toml";
const TRUST_LIST: &str = "../home/.config/routines/trusted.json";

/// Each stored settings file, and where it belongs.
const SETTINGS: [(&str, &str); 8] = [
    ("claude", ".claude/settings.json"),
    ("codex", ".codex/hooks.json"),
    ("gemini", ".gemini/settings.json"),
    ("copilot", ".github/hooks/routines.json"),
    ("kimi", KIMI),
    ("mcp", ".mcp.json"),
    ("codex-mcp", ".codex/config.toml"),
    ("paragraph", "AGENTS.md"),
];

fn stored(name: &str) -> String {
    source_text(&format!("tests/data/0.1.0/{name}"))
}

/// A clone with 0.1.0's registry, and the stored folders and files `names` in its state folder.
fn with_state(names: &[&str]) -> Repo {
    let repo = Repo::new();
    repo.write("docs/routines.json", stored("registry.json"));
    repo.write("work/routines/.gitignore", "*\n");
    for name in names {
        let copy = repo.program("cp").args(["-R"]);
        copy.args([source("tests/data/0.1.0").join(name)])
            .args(["work/routines"])
            .run();
    }
    repo
}

/// A trusted clone with all five agents set up, as in the stored folder `kind`.
fn with_agents(kind: &str) -> Repo {
    let repo = with_state(&[]);
    for (name, path) in SETTINGS {
        repo.write(path, stored(&format!("{kind}/{name}.txt")));
    }
    let root = repo.root.to_str().unwrap();
    let trusted = stored("trusted.json").replace("/home/user/project", root);
    repo.write(TRUST_LIST, trusted);
    repo.copy_binary("../bin/routines");
    if kind == "in-clone" {
        repo.copy_binary("bin/routines");
    }
    repo
}

/// Checks that `new` holds all that `old` does. It may have more keys.
#[track_caller]
fn assert_keeps(new: &Json, old: &Json) {
    match old {
        Json::Object(members) => {
            for (key, value) in members {
                let found = new.find(key);
                assert_keeps(
                    found.unwrap_or_else(|| panic!("no {key} in {new:?}")),
                    value,
                );
            }
        }
        Json::List(items) => {
            assert_eq!(new.items().len(), items.len());
            for (new, old) in new.items().iter().zip(items) {
                assert_keeps(new, old);
            }
        }
        _ => assert_eq!(new, old),
    }
}

/// The hooks' commands in a settings file. TOML spells them as JSON does.
fn commands(settings: &str) -> Vec<String> {
    let mut commands = Vec::new();
    for line in settings.lines().filter(|line| line.contains(" hook ")) {
        let (_, value) = line.split_once(": ").or(line.split_once(" = ")).unwrap();
        let Json::Text(command) = Json::parse(value.trim_end_matches(',')) else {
            panic!("not a command: {line}");
        };
        commands.push(command);
    }
    commands
}

#[test]
fn results_and_logs_are_all_there() {
    let repo = with_state(&["state/state.json", "state/logs"]);
    let old = Json::parse(&stored("status.json"));
    let status = || Json::parse(&repo.call("status --json").at(THEN).run());
    assert_keeps(&status(), &old);

    // A run saves the state anew.
    repo.call("run --name passes").at(THEN).run();
    assert_keeps(&status().items()[1], &old.items()[1]);
    assert_keeps(&status().items()[2], &old.items()[2]);
    has(&repo.ok("log fails"), &[&stored("state/logs/fails.log")]);
}

#[test]
fn tasks_of_each_kind_are_listed_and_fire_once() {
    let repo = with_state(&["state/cron"]);
    let old = Json::parse(&stored("tasks.json"));
    let list = |time| Json::parse(&repo.call("cron list --json").at(time).run());
    assert_keeps(&list(THEN), &old);
    // One task had just fired.
    assert_eq!(repo.call("cron poll").at(THEN).finish().stdout, "");
    assert_keeps(&list(THEN), &old);

    let later = "2026-03-02T13:00:00Z";
    let fired = repo.call("cron poll").at(later).run();
    has(&fired, &["\nkept\n", "\nonce\n", "\nsecond line\n"]);
    assert_eq!(fired.matches("<cron-fire").count(), 3);
    let pinned = repo.call("cron poll --session mine").at(later).run();
    has(&pinned, &["\npinned\n"]);
    assert_eq!(pinned.matches("<cron-fire").count(), 1);

    let left = list(later);
    let prompts: Vec<_> = left.items().iter().map(|task| task.at("prompt")).collect();
    assert_eq!(prompts, ["recurring", "kept", "pinned"]);
}

#[test]
fn old_hooks_and_servers_work_through_the_shell() {
    for kind in ["on-path", "in-clone"] {
        let repo = with_agents(kind);
        repo.fails("run");
        let run = |command: &str, input: &str| {
            let call = repo.shell(command).env("CLAUDE_PROJECT_DIR", &repo.root);
            // Nobody attends this session, so the waiter ends at once.
            let attended = if command.ends_with("idle") { "0" } else { "1" };
            call.env("CLAUDE_CODE_SESSION_ATTENDED", attended)
                .input(input)
                .run()
        };
        for (agent, path) in &SETTINGS[..5] {
            let commands = commands(&repo.read(path));
            assert_eq!(commands.len(), if *agent == "claude" { 5 } else { 3 });
            for (index, command) in commands.iter().enumerate() {
                // The guard would hide a refused argument.
                let unguarded = command.replace(" 2>/dev/null || true", "");
                if command.contains(" start ") {
                    has(&run(command, r#"{"session_id": "a"}"#), &["fails"]);
                }
                run(&unguarded, &format!(r#"{{"session_id": "{index}"}}"#));
            }
        }
        let codex = repo
            .read(".codex/config.toml")
            .replace("[mcp_servers.routines]\ncommand =", "\"command\":");
        let codex = Json::parse(&format!("{{{}}}", codex.replace("args =", ", \"args\":")));
        let shared = Json::parse(&repo.read(".mcp.json"));
        let gemini = Json::parse(&repo.read(".gemini/settings.json"));
        let in_json = [&shared, &gemini].map(|top| top.find("mcpServers/routines").unwrap());
        for server in [&codex, in_json[0], in_json[1]] {
            let count = server.find("args").unwrap().items().len();
            let arguments = (0..count).map(|index| server.at(&format!("args/{index}")));
            let call = repo.program("env").args([server.at("command")]);
            let ping = r#"{"jsonrpc": "2.0", "id": 1, "method": "ping"}"#;
            has(&call.args(arguments).input(ping).run(), &["\"result\""]);
        }
        repo.settle();
    }
}

#[test]
fn init_updates_old_entries_to_what_a_new_clone_gets() {
    for kind in ["on-path", "in-clone"] {
        for options in ["", "--bin tools/routines"] {
            let old = with_agents(kind);
            let new = with_agents(kind);
            for (_, path) in SETTINGS {
                std::fs::remove_file(new.root.join(path)).unwrap();
            }
            let program = if kind == "in-clone" {
                "bin/routines"
            } else {
                "routines"
            };
            new.shell(&format!("{program} {INIT} {options}")).run();
            old.ok(&format!("{INIT} {options}"));
            for (_, path) in SETTINGS {
                // Only a new AGENTS.md gets a heading, and an old one keeps its line breaks.
                let updated = old.read(path);
                let fresh = new
                    .read(path)
                    .replace("# Instructions for coding agents", "");
                // Hooks that are replaced come after the server that stays.
                if path == ".gemini/settings.json" {
                    assert_keeps(&Json::parse(&updated), &Json::parse(&fresh));
                    assert_keeps(&Json::parse(&fresh), &Json::parse(&updated));
                    continue;
                }
                assert_eq!(
                    Vec::from_iter(updated.split_whitespace()),
                    Vec::from_iter(fresh.split_whitespace()),
                    "{kind} {options} {path}"
                );
            }
        }
    }
}

#[test]
fn remove_takes_out_all_old_entries() {
    for kind in ["on-path", "in-clone"] {
        let repo = with_agents(kind);
        has(&repo.ok("init --remove"), &["stopped trusting"]);
        for (_, path) in SETTINGS {
            assert!(!repo.exists(path), "{kind} {path}");
        }
    }
}

#[test]
fn an_old_copy_of_a_key_is_deleted_and_a_harmless_record_still_restores() {
    for first in [
        "init --agent codex",
        "init --remove --agent codex",
        "run --name passes",
    ] {
        let repo = with_state(&["undo/init"]);
        repo.write(".claude/settings.json", stored("undo/claude.txt"));
        repo.shell("grep -rq made-up-key .").run();
        repo.ok(first);
        repo.shell("grep -r made-up-key .").code(1).run();
        repo.ok("init --remove");
        assert_eq!(
            repo.read(".claude/settings.json"),
            "{\"hooks\": {\"Stop\": []}}\n"
        );
    }
}

#[test]
fn an_old_copy_of_a_key_is_deleted_from_a_state_folder_that_is_no_longer_in_use() {
    let repo = with_state(&["undo/init"]);
    repo.write(".routines/.gitignore", "*\n");
    repo.ok("run --name passes");
    repo.shell("grep -r made-up-key .").code(1).run();
}
