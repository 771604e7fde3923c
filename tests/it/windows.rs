//! Hooks that are silent in PowerShell still work in sh. `make test-shells` runs them in PowerShell itself.

use crate::support::*;

const CLAUDE: &str = ".claude/settings.json";

fn start_hook(repo: &Repo) -> String {
    let settings = Json::parse(&repo.read(CLAUDE));
    settings.at("hooks/SessionStart/0/hooks/0/command").into()
}

#[test]
fn each_hook_has_a_way_out_for_windows() {
    let repo = Repo::new();
    repo.ok("init --agent claude --agent codex --agent copilot");
    assert_eq!(
        start_hook(&repo),
        r"echo \'' *>$null; exit 0 <#' >/dev/null; { routines hook claude start 2>/dev/null || true; : '#>;{'\'; }"
    );
    let codex = repo.read(".codex/hooks.json");
    assert_eq!(codex.matches(r#""commandWindows": "exit 0""#).count(), 3);
    let copilot = repo.read(".github/hooks/routines.json");
    assert_eq!(copilot.matches(r#""powershell": "exit 0""#).count(), 3);
}

#[test]
fn a_payload_in_an_appended_here_document_arrives_as_text() {
    let repo = Repo::with(&[sh("a", "true")]);
    repo.ok("init --agent claude");
    repo.write("../bin/routines", "#!/bin/sh\ncat\n");
    repo.shell("chmod +x ../bin/routines").run();
    let payload = "{\"prompt\": \"$(touch ran)\"}\n";
    let script = format!("{} <<'END'\n{payload}END", start_hook(&repo));
    assert_eq!(repo.shell(&script).run(), payload);
    assert!(!repo.exists("ran"));
}

#[test]
fn a_users_own_windows_command_and_wrapping_stay() {
    let repo = Repo::new();
    let init = "init --agent codex --agent gemini";
    repo.ok(init);
    let codex = repo.read(".codex/hooks.json");
    repo.write(".codex/hooks.json", codex.replace("exit 0", "wsl mine"));
    let old = source_text("tests/data/0.1.0/on-path/gemini.txt");
    let wrapped = old.replace("routines hook", "nice routines hook");
    repo.write(".gemini/settings.json", wrapped);
    has(&repo.ok(init), &["nothing to change"]);
}

#[test]
fn a_path_that_would_end_the_comment_is_refused() {
    let repo = Repo::new();
    let refusal = repo.call("init --bin a#>b/routines").refused();
    has(&refusal, &["plainer path"]);
}
