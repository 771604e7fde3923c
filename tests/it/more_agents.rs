//! Cursor, VS Code, OpenCode and `hook plain`. The payloads of the first two follow their docs and source.

use crate::cron_tasks::plant;
use crate::support::*;

const DUE: &str = "2027-01-04T08:01:30Z";
const EVENTS: [&str; 3] = ["SessionStart", "UserPromptSubmit", "Stop"];
const CURSOR_EVENTS: [&str; 3] = ["sessionStart", "beforeSubmitPrompt", "stop"];
const COPILOT_EVENTS: [&str; 3] = ["sessionStart", "userPromptSubmitted", "agentStop"];
const PLUGIN: &str = ".opencode/plugins/routines.js";

fn schedule(repo: &Repo, prompt: &str) {
    let once = r#", "recurring": false"#;
    plant(repo, "00000001", "1 8 * * *", prompt, once);
}

/// A clone with a finding, and with the hooks of every agent whose files an editor reads.
fn shared_clone() -> Repo {
    let repo = Repo::with(&[sh("links", "echo FINDING; exit 3")]);
    repo.copy_binary("bin/routines");
    repo.ok("init --agent claude --agent copilot --agent cursor --bin bin/routines");
    repo.call("run").at(DUE).run();
    repo
}

fn commands(repo: &Repo, file: &str, list: &str, key: &str) -> Vec<String> {
    let settings = Json::parse(&repo.read(file));
    let handlers = settings.find(list).unwrap().items();
    handlers.iter().map(|each| each.at(key).into()).collect()
}

/// All that is printed when an editor runs Claude's entries for the event, and then its `own`.
fn fire(repo: &Repo, event: usize, own: Vec<String>, payload: &str) -> String {
    let list = format!("hooks/{}/0/hooks", EVENTS[event]);
    let claudes = commands(repo, ".claude/settings.json", &list, "command");
    let mut printed = String::new();
    for command in claudes.iter().chain(&own) {
        let call = repo.shell(command).env("CLAUDE_PROJECT_DIR", &repo.root);
        printed += &call.input(payload).at(DUE).run();
    }
    printed
}

fn vscode(repo: &Repo, event: usize) -> String {
    let list = format!("hooks/{}", COPILOT_EVENTS[event]);
    let own = commands(repo, ".github/hooks/routines.json", &list, "bash");
    let name = EVENTS[event];
    let fields = [
        r#""source": "new""#,
        r#""prompt": "hello""#,
        r#""stop_hook_active": false"#,
    ][event];
    let payload = format!(
        r#"{{"timestamp": "{DUE}", "hook_event_name": "{name}", "session_id": "s", {fields}}}"#
    );
    fire(repo, event, own, &payload)
}

fn cursor(repo: &Repo, event: usize, fields: &str) -> String {
    let name = CURSOR_EVENTS[event];
    let list = format!("hooks/{name}");
    let own = commands(repo, ".cursor/hooks.json", &list, "command");
    let payload = format!(
        r#"{{"conversation_id": "c", "hook_event_name": "{name}", "cursor_version": "3.20.17", {fields}}}"#
    );
    fire(repo, event, own, &payload)
}

#[test]
fn vscode_gets_everything_once_where_it_reads_it() {
    let repo = shared_clone();
    for (event, name) in EVENTS.into_iter().enumerate() {
        schedule(&repo, name);
        let printed = vscode(&repo, event);
        assert_eq!(printed.lines().count(), 1, "{printed}");
        let answer = Json::parse(&printed);
        assert_eq!(answer.at("hookSpecificOutput/hookEventName"), name);
        let text = if name == "Stop" {
            assert_eq!(answer.at("hookSpecificOutput/decision"), "block");
            answer.at("hookSpecificOutput/reason")
        } else {
            answer.at("hookSpecificOutput/additionalContext")
        };
        has(text, &[&format!("<prompt>\n{name}\n</prompt>")]);
        assert_eq!(text.contains("> FINDING"), event == 0, "{text}");
        assert_eq!(answer.find("systemMessage").is_some(), event == 0);
        assert_eq!(vscode(&repo, event), "");
    }
}

#[test]
fn cursor_gets_findings_as_context_and_prompts_only_as_a_follow_up() {
    let repo = shared_clone();
    let prompt = r#""prompt": "hello""#;
    schedule(&repo, "TASK");
    let printed = cursor(&repo, 0, r#""session_id": "c""#);
    assert_eq!(printed.lines().count(), 1, "{printed}");
    has(Json::parse(&printed).at("additional_context"), &["FINDING"]);
    lacks(&printed, &["TASK"]);
    assert_eq!(cursor(&repo, 1, prompt), "");

    repo.registry(&[sh("other", "echo LATER; exit 3")]);
    repo.call("run").at(DUE).run();
    let answer = Json::parse(&cursor(&repo, 1, prompt));
    assert_eq!(answer.keys(), ["continue", "additional_context"]);
    has(answer.at("additional_context"), &["> LATER"]);

    for dropped in [
        r#""status": "aborted", "loop_count": 0"#,
        r#""status": "error", "loop_count": 0"#,
        r#""status": "completed", "loop_count": 5"#,
    ] {
        assert_eq!(cursor(&repo, 2, dropped), "", "{dropped}");
    }
    let completed = r#""status": "completed", "loop_count": 4"#;
    let answer = Json::parse(&cursor(&repo, 2, completed));
    assert_eq!(answer.keys(), ["followup_message"]);
    has(
        answer.at("followup_message"),
        &["<prompt>\nTASK\n</prompt>"],
    );
    assert_eq!(cursor(&repo, 2, completed), "");
}

#[test]
fn plain_prints_bare_text_once_for_each_session_and_leaves_its_input_alone() {
    let repo = shared_clone();
    let hook = |words: &str| repo.call(&format!("hook plain {words}")).at(DUE).run();
    let news = hook("start --session a");
    assert!(news.starts_with("routines: 1 check needs a look"), "{news}");
    has(&news, &["\n> FINDING\n"]);
    assert_eq!(hook("prompt --session a"), "");
    assert_eq!(hook("prompt --session b"), news);
    schedule(&repo, "TASK");
    has(&hook("stop --session a"), &["<prompt>\nTASK\n</prompt>"]);
    let script = repo.shell("bin/routines hook plain stop; cat");
    assert_eq!(script.input("typed").at(DUE).run(), "typed");
    has(
        &repo.call("init --agent plain").refused(),
        &["not a choice"],
    );
    has(
        &repo.call("hook codex stop --session a").finish().stderr,
        &["--session is only for `hook plain`"],
    );
}

#[test]
fn opencodes_plugin_keeps_its_wait_and_an_edit() {
    let repo = Repo::with(&[sh("a", "true")]);
    repo.copy_binary("my bin/routines");
    let init = repo.call("init --agent opencode --gate --bin");
    init.args(["my bin/routines"]).run();
    has(&repo.ok("init --agent opencode"), &["nothing to change"]);
    repo.ok("init --agent cursor");
    for file in [PLUGIN, ".cursor/hooks.json"] {
        has(&repo.read(file), &["'my bin/routines'", "stop --wait 120"]);
    }
    has(
        &repo.call("doctor").finish().stdout,
        &["OpenCode: hooks are set up", "Cursor: hooks are set up"],
    );
    let edited = repo.read(PLUGIN) + "// mine\n";
    repo.write(PLUGIN, &edited);
    repo.ok("init --agent opencode");
    has(&repo.ok("init --remove"), &[PLUGIN, "left alone"]);
    assert_eq!(repo.read(PLUGIN), edited);
    assert!(!repo.exists(".cursor"));
}
