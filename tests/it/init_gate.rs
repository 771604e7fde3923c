//! `init --gate`: the hooks that it writes, and what later `init`s do with them.

use crate::support::*;

const ALL: &str = "--agent claude --agent codex --agent gemini --agent copilot --agent kimi";
const KIMI: &str = "../home/.kimi-code/config.toml";
/// Each agent's settings, and the stop hook's timeout there.
const SETTINGS: [(&str, &str, &str); 5] = [
    ("claude", ".claude/settings.json", r#""timeout": 130,"#),
    ("codex", ".codex/hooks.json", r#""timeout": 130,"#),
    ("gemini", ".gemini/settings.json", r#""timeout": 130000,"#),
    (
        "copilot",
        ".github/hooks/routines.json",
        r#""timeoutSec": 130,"#,
    ),
    ("kimi", KIMI, "timeout = 130,"),
];

fn all_settings(repo: &Repo) -> [String; 5] {
    SETTINGS.map(|(_, path, _)| repo.read(path))
}

#[test]
fn only_the_stop_hook_waits_and_it_stays_until_it_is_removed() {
    let repo = Repo::new();
    repo.write("Cargo.toml", "[package]\nname = \"a\"\n");
    lacks(
        &repo.ok(&format!("init --gate {ALL}")),
        &["again", "no routine is a gate"],
    );
    has(&repo.read("docs/routines.json"), &[r#""gate": true"#]);
    for (agent, path, timeout) in SETTINGS {
        let text = repo.read(path).replace('\n', ",");
        let (_, from_stop) = text.split_once(&format!(" hook {agent} stop ")).unwrap();
        let stop = from_stop.split(" hook ").next().unwrap();
        has(stop, &["--wait 120 2>/dev/null", timeout]);
        assert_eq!(text.matches("--wait").count(), 1, "{agent}");
        assert_eq!(text.matches(timeout).count(), 1, "{agent}");
    }

    let gated = all_settings(&repo);
    for options in ["", "--gate"] {
        lacks(
            &repo.ok(&format!("init {options} {ALL}")),
            &["updated", "again"],
        );
        assert_eq!(all_settings(&repo), gated);
    }
    repo.ok("init --remove");
    assert_eq!(all_settings(&repo).concat(), "");
}

#[test]
fn hooks_of_0_1_0_are_replaced_and_codex_must_approve_again() {
    let new = Repo::new();
    new.copy_binary("../bin/routines");
    new.ok(&format!("init --gate {ALL}"));
    let old = Repo::with(&[sh("check", "true")]);
    old.copy_binary("../bin/routines");
    for (agent, path, _) in SETTINGS {
        old.write(
            path,
            source_text(&format!("tests/data/0.1.0/on-path/{agent}.txt")),
        );
    }
    let registry = old.read("docs/routines.json");

    let said = old.ok(&format!("init --gate {ALL}"));
    has(
        &said,
        &[
            r#"in docs/routines.json, add "gate": true"#,
            "Codex: approve the changed hooks again",
        ],
    );
    assert_eq!(said.matches("again").count(), 1, "{said}");
    assert_eq!(old.read("docs/routines.json"), registry);
    for (_, path, _) in SETTINGS {
        let hook_lines = |repo: &Repo| {
            let text = repo.read(path);
            let lines = text
                .lines()
                .filter(|line| line.contains(" hook ") || line.contains("timeout"));
            lines.map(String::from).collect::<Vec<_>>()
        };
        assert_eq!(hook_lines(&old), hook_lines(&new), "{path}");
    }
}

#[test]
fn a_tuned_wait_stays_and_a_new_agent_gets_it() {
    let repo = Repo::new();
    repo.ok("init --gate --agent claude");
    let tuned = repo
        .read(".claude/settings.json")
        .replace("--wait 120", "--wait 900");
    repo.write(".claude/settings.json", &tuned);
    repo.ok("init --gate --agent claude");
    assert_eq!(repo.read(".claude/settings.json"), tuned);

    repo.ok("init --agent codex --agent kimi");
    has(
        &repo.read(".codex/hooks.json"),
        &["--wait 900", r#""timeout": 910"#],
    );
    has(&repo.read(KIMI), &["--wait 900", "timeout = 600"]);
}

#[test]
fn the_wait_in_a_users_own_settings_does_not_reach_a_clone() {
    let repo = Repo::new();
    repo.ok("init --gate --agent kimi");
    repo.ok("init --agent claude");
    lacks(&repo.read(".claude/settings.json"), &["--wait"]);
}

#[test]
fn the_gate_cannot_be_removed_alone() {
    has(
        &Repo::new().call("init --gate --remove").refused(),
        &["--gate", "--remove"],
    );
}
