//! `doctor` names each reason why nothing would run, with its fix.

use crate::support::*;

fn problems(call: Call) -> String {
    let ended = call.finish();
    let problems: Vec<_> = ended
        .stdout
        .lines()
        .filter(|line| line.starts_with("problem"))
        .collect();
    assert_eq!(ended.code, Some((!problems.is_empty()).into()));
    problems
        .into_iter()
        .filter(|line| sys::IS_LINUX || !line.contains("confinement"))
        .collect()
}

#[test]
fn problems_go_as_their_fixes_are_followed() {
    let repo = Repo::new();
    has(
        &problems(repo.call("doctor")),
        &[
            "no routine registry",
            "hooks: none are set up",
            "routines init",
        ],
    );
    repo.ok("init --agent claude");
    has(
        &problems(repo.call("doctor")),
        &["its hooks call routines, which was not found; put it on PATH"],
    );
    repo.copy_binary("../bin/routines");
    assert_eq!(problems(repo.call("doctor")), "");
    repo.ok("run");
    has(&repo.call("doctor").finish().stdout, &["nothing is due"]);
    has(
        &problems(repo.call("doctor").env("ROUTINES_DISABLE", "1")),
        &["hooks do nothing; unset it"],
    );
}

#[test]
fn programs_settings_and_state_are_examined() {
    let mut repo = Repo::with(&[entry("a", &["pyhton"], "")]);
    repo.write(
        ".claude/settings.local.json",
        r#"{"disableAllHooks": true}"#,
    );
    repo.write(".gemini/settings.json", "{");
    repo.write(".routines/state.json", "[");
    repo.write(".git/routines/cron/00000001.json", "");
    repo.drop_privileges();
    repo.shell("chmod 500 .routines").run();
    let found = problems(repo.call("doctor"));
    repo.shell("chmod 700 .routines").run();
    has(
        &found,
        &[
            "pyhton was not found",
            "disableAllHooks",
            ".gemini/settings.json:1:2",
            "damaged .routines/state.json",
            "cannot be written",
            "cron delete 00000001",
        ],
    );
}

#[test]
fn each_agents_hooks_are_examined() {
    let repo = Repo::with(&[sh("a", "true")]);
    repo.ok("init --agent codex --agent kimi --bin bin/routines");
    repo.ok("trust --remove");
    repo.write(
        ".claude/settings.json",
        r#"{"hooks": {"Stop": [{"command": "routines hook claude stop"}]}}"#,
    );
    repo.write(".gemini/settings.json", "{}");
    // Without the machine's PATH, no installed agent is found.
    let ended = repo.call("doctor").env("PATH", "/nowhere").finish();
    let mut lines = String::new();
    for line in ended.stdout.lines().filter(|line| line.contains("hook")) {
        lines += &format!("{line}\n");
    }
    let expected = "\
problem  Claude Code: the start hook is missing; run `routines init --agent claude`
problem  Codex: its hooks call ./bin/routines, which was not found; put the binary there and make it executable
note     Gemini CLI: no hooks; if you use it here, run `routines init --agent gemini`
note     Kimi Code: its hooks do not act in this clone; run `routines trust`
";
    assert_eq!(lines, expected);
    assert_eq!(ended.code, Some(1));
}

#[test]
fn it_says_when_each_agents_hook_last_fired() {
    for state in [".routines", "work/routines"] {
        let repo = Repo::with(&[sh("a", "true")]);
        repo.write(&format!("{state}/.gitignore"), "*\n");
        repo.copy_binary("../bin/routines");
        repo.ok("init --agent claude --agent codex");
        let doctor = || repo.call("doctor").finish().stdout;
        let fire = |agent| repo.call(&format!("hook {agent} stop")).input("{}").run();
        let never = "note     Codex: hooks are set up, but none has fired here; trust the folder";
        fire("claude");
        has(&doctor(), &[never]);

        fire("codex");
        repo.shell(&format!("TZ=UTC touch -t 202001020304 {state}/.fired-*"))
            .run();
        let lines = [
            "ok       Claude Code: a hook last fired at 2020-01-02T03:04:00Z\n",
            "note     Codex: a hook last fired at 2020-01-02T03:04:00Z, before its settings changed; approve",
        ];
        has(&doctor(), &lines);

        fire("codex");
        has(&doctor(), &[lines[0], "ok       Codex: a hook last fired"]);
        lacks(&doctor(), &["Codex: a hook last fired at 2020"]);
    }
}

#[test]
fn a_hook_makes_no_state_folder_to_say_that_it_fired() {
    let repo = Repo::new();
    let before = repo.names_in(".");
    for event in ["start", "prompt", "stop"] {
        repo.call(&format!("hook codex {event}")).input("{}").run();
    }
    assert_eq!(repo.names_in("."), before);
}

#[test]
fn a_registry_prompt_that_cannot_fire_is_a_problem() {
    let repo = Repo::new();
    let prompts = r#"[{"name": "odd", "cron": "@daily", "prompt": "x", "colour": 1},
        {"name": "torn", "cron": "@daily", "prompt": "x"}, {"name": "fine", "cron": "@daily", "prompt": "x"}]"#;
    let registry = format!(r#"{{"routines": [], "prompts": {prompts}}}"#);
    repo.write("docs/routines.json", registry);
    repo.write(".git/routines/cron/prompt-torn.json", "{");
    let found = problems(repo.call("doctor"));
    has(
        &found,
        &["prompt odd: ", "colour", "delete prompt-torn.json"],
    );
    lacks(&found, &["fine", "cron delete"]);
}
