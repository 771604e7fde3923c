//! `init`: what it writes works, and `--remove` gives every byte back.

use crate::support::*;

const ALL: &str = "--agent claude --agent codex --agent gemini --agent copilot --agent kimi --agent cursor --agent opencode --mcp --ci";
const KIMI: &str = "../home/.kimi-code/config.toml";

/// Every file of the user's with its content.
fn snapshot(repo: &Repo) -> String {
    let files = "find . ../home -type f ! -path './.git/*' ! -path './.routines/*' ! -path './docs/*' ! -path './my tools/*' ! -path '../home/.config/*'";
    repo.shell(&format!(
        r#"{files} | sort | while read -r file; do echo "== $file"; cat "$file"; done"#
    ))
    .run()
}

#[test]
fn init_is_repeatable_and_remove_gives_every_byte_back() {
    let theirs = "{\n\t\"hooks\": {\n\t\t\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"lint\"}]}]\n\t},\n\t\"z\": 1.50\n}";
    let cases: [&[(&str, &str)]; 4] = [
        &[],
        &[
            (".claude/settings.json", theirs),
            ("AGENTS.md", "# Rules\n"),
            (KIMI, "model = \"x\" # mine\n"),
            (".mcp.json", r#"{"mcpServers":{"a":{"command":"a"}}}"#),
        ],
        &[
            (".claude/settings.json", "{}"),
            (".codex/hooks.json", "{ \"hooks\": {\"Stop\": [ ]} }\n"),
            (
                ".cursor/hooks.json",
                r#"{"version": 1, "hooks": {"stop": [], "beforeSubmitPrompt": []}}"#,
            ),
            (".mcp.json", ""),
            ("AGENTS.md", "no newline"),
            (KIMI, "hooks = []\n[a]\nb = 1"),
        ],
        &[
            (
                ".gemini/settings.json",
                "\u{feff}// mine\r\n{\r\n  \"a\": 1, /* b */\r\n  \"mcpServers\": { // none\r\n  } // last\r\n}\r\n",
            ),
            ("AGENTS.md", "\u{feff}one\r\n\r\n"),
            (".codex/config.toml", "[mcp_servers.a]\r\ncommand = 'a'\r\n"),
        ],
    ];
    for files in cases {
        let repo = Repo::new();
        files
            .iter()
            .for_each(|(path, content)| repo.write(path, content));
        let before = snapshot(&repo);
        has(
            &repo.ok(&format!("init {ALL} --dry-run")),
            &["would create docs/routines.json", "would trust"],
        );
        assert!(snapshot(&repo) == before && !repo.exists(".routines") && !repo.exists("docs"));
        repo.ok("init --agent gemini");
        has(
            &repo.ok(&format!("init {ALL}")),
            &["hooks for Codex", "review screen"],
        );
        let after = snapshot(&repo);
        assert_eq!(after.matches(" hook ").count(), 23, "{after}");
        has(&repo.ok(&format!("init {ALL}")), &["nothing to change"]);
        assert_eq!(snapshot(&repo), after);
        for (path, _) in files.iter().filter(|(_, content)| content.contains('\r')) {
            assert!(
                !repo.read(path).replace("\r\n", "").contains('\n'),
                "{path}"
            );
        }
        repo.ok("init --remove");
        assert_eq!(snapshot(&repo), before);
        assert!(repo.exists("docs/routines.json"));
    }
}

#[test]
fn remove_keeps_what_the_user_added_since_and_what_others_still_need() {
    let repo = Repo::new();
    repo.ok("init --agent claude --agent copilot --mcp --ci");
    let settings = repo
        .read(".claude/settings.json")
        .replacen("\"hooks\": [", "\"hooks\": [{\"command\": \"mine\"},", 1)
        .replace(": 10", ": 20");
    repo.write(".claude/settings.json", &settings);
    repo.write(
        ".github/workflows/routines.yml",
        repo.read(".github/workflows/routines.yml") + "# mine\n",
    );
    has(&repo.ok("init --agent claude"), &["nothing to change"]);
    repo.ok("init --remove --agent claude");
    assert_eq!(
        Json::parse(&repo.read(".claude/settings.json")),
        Json::parse(r#"{"hooks": {"SessionStart": [{"hooks": [{"command": "mine"}]}]}}"#)
    );
    assert!(repo.exists(".mcp.json") && repo.exists("AGENTS.md"));
    repo.ok("init --remove");
    assert!(
        !repo.exists(".mcp.json")
            && !repo.exists("AGENTS.md")
            && repo.exists(".github/workflows/routines.yml")
    );
}

#[test]
fn a_file_that_does_not_parse_or_leads_elsewhere_is_left_alone() {
    for (path, content, cause) in [
        (
            ".claude/settings.json",
            "{\"a\": 1,}",
            ".claude/settings.json:1:8: JSON allows no trailing comma",
        ),
        (".codex/hooks.json", "{\"hooks\": []}", "wrong type"),
        (
            ".mcp.json",
            r#"{"mcpServers": {"routines": {"url": "x"}}}"#,
            "another server",
        ),
        (
            ".codex/config.toml",
            "mcp_servers = { a = { command = \"a\" } }\n",
            ".codex/config.toml:1:1: mcp_servers is written inline",
        ),
        (
            ".codex/config.toml",
            "[mcp_servers.'routines'.env]\nA = 'b'\n",
            "or ours has settings of yours",
        ),
        (KIMI, "[hooks.x]\na = 1\n", "this makes hooks a table"),
        (
            KIMI,
            "a = 1\n\"hooks\" = [{ command = 'a' }]\n",
            "config.toml:2:1: hooks is written inline",
        ),
        (KIMI, "a = \"open\n", "not TOML"),
        (
            ".github/workflows/routines.yml",
            "name: mine\n",
            "did not write this file",
        ),
    ] {
        let repo = Repo::new();
        repo.write(path, content);
        has(
            &repo
                .call(&format!("init {ALL}"))
                .code(2)
                .complains(cause)
                .run(),
            &["hooks for Gemini"],
        );
        assert_eq!(repo.read(path), content);
    }
    let repo = Repo::new();
    repo.shell(r#"ln -s "$OUT" .claude; echo rules > CLAUDE.md; chmod 640 CLAUDE.md; ln -s CLAUDE.md AGENTS.md"#).run();
    repo.call("init")
        .code(2)
        .complains("leads out of the clone")
        .run();
    assert!(repo.names_in("../out").is_empty() && repo.root.join("AGENTS.md").is_symlink());
    has(
        &repo.shell("ls -l CLAUDE.md; cat CLAUDE.md").run(),
        &["-rw-r-----", "routines:begin"],
    );
}

#[test]
fn installed_commands_work_in_odd_paths_and_are_harmless_without_the_binary() {
    let repo = Repo::named("it's a \"clone\" $x");
    let program = "my tools/it's $HOME";
    repo.registry(&[sh("a", "exit 1")]);
    repo.copy_binary(program);
    repo.program(repo.root.join(program))
        .args(format!("init {ALL}").split(' '))
        .run();
    lacks(
        &snapshot(&repo).replace(&repo.read(KIMI), ""),
        &[repo.base.to_str().unwrap()],
    );
    lacks(&repo.read(KIMI), &["my tools"]);
    lacks(&repo.call("doctor").finish().stdout, &["my tools"]);
    let command = |file, path| String::from(Json::parse(&repo.read(file)).at(path));
    let starts = [
        (
            command(
                ".claude/settings.json",
                "hooks/SessionStart/0/hooks/0/command",
            ),
            "docs",
        ),
        (
            command(".codex/hooks.json", "hooks/SessionStart/0/hooks/0/command"),
            "docs",
        ),
        (
            command(
                ".gemini/settings.json",
                "hooks/SessionStart/0/hooks/0/command",
            ),
            ".",
        ),
        (
            command(".cursor/hooks.json", "hooks/sessionStart/0/command"),
            ".",
        ),
        (
            command(".github/hooks/routines.json", "hooks/sessionStart/0/bash"),
            ".",
        ),
    ];
    let run = |command: &str, folder| {
        repo.shell(command)
            .within(folder)
            .env("CLAUDE_PROJECT_DIR", &repo.root)
            .run()
    };
    starts
        .iter()
        .for_each(|(command, folder)| has(&run(command, *folder), &["a: fail"]));
    repo.shell("git init -q --template= docs/nested").run();
    let ping = r#"{"jsonrpc": "2.0", "id": 1, "method": "ping"}"#;
    has(
        &repo
            .shell(&command(".mcp.json", "mcpServers/routines/args/1"))
            .within("docs/nested")
            .input(ping)
            .run(),
        &["\"result\""],
    );
    std::fs::remove_file(repo.root.join(program)).unwrap();
    starts
        .iter()
        .for_each(|(command, folder)| assert_eq!(run(command, *folder), ""));
    assert_eq!(
        run(
            &command(".claude/settings.json", "hooks/Stop/0/hooks/1/command"),
            "."
        ),
        ""
    );
}

#[test]
fn agents_are_detected_and_a_moved_binary_replaces_the_old_entries() {
    let repo = Repo::new();
    let init = |words: &str| repo.call(words).env("PATH", repo.base.join("bin")).run();
    has(
        &init("init --dry-run"),
        &["hooks for Claude Code", "put routines on PATH"],
    );
    repo.shell("mkdir .gemini; touch ../bin/codex ../bin/kimi; chmod +x ../bin/*")
        .run();
    repo.write(
        ".codex/hooks.json",
        r#"{"description": "python3 -m kit routines run --due"}"#,
    );
    let output = init("init");
    has(
        &output,
        &[
            "hooks for Gemini",
            "hooks for Codex",
            "remove the `kit routines` hook from .codex/hooks.json",
        ],
    );
    lacks(&output, &["Claude", "Kimi"]);
    has(
        &init("init --bin ./tools/routines"),
        &["copy the binary to tools/routines"],
    );
    let settings = repo.read(".gemini/settings.json");
    assert_eq!(
        (
            settings.matches(" hook ").count(),
            settings.matches("./tools/routines hook").count()
        ),
        (3, 3)
    );
    has(
        &repo.call("init --bin ../routines").refused(),
        &["inside the clone"],
    );
}

#[test]
fn kimis_hooks_stay_while_another_clone_is_trusted() {
    let repo = Repo::new();
    repo.ok("init --agent kimi");
    repo.ok("-C ../out trust");
    repo.ok("init --remove");
    has(&repo.read(KIMI), &["hook kimi start --user"]);
    repo.ok("-C ../out init --remove");
    assert!(!repo.exists(KIMI));
}

#[test]
fn entries_that_only_resemble_ours_are_never_touched() {
    let repo = Repo::new();
    let hooks = r#"{"hooks": {"Stop": [{"hooks": [{"command": "notifier hook claude stop"}, {"command": "a; routines hook claude stop 2>/dev/null || true"}]}]}}"#;
    repo.write(".claude/settings.json", hooks);
    repo.write(
        ".mcp.json",
        r#"{"mcpServers": {"routines": {"command": "routines", "args": ["mcp"], "env": {"A": "b"}}}}"#,
    );
    repo.write(
        ".codex/config.toml",
        "[mcp_servers.routines]\ncommand = 'routines'\nargs = [\n  \"mcp\",\n]\nenv_vars = [\"A\"]\n",
    );
    repo.write(
        "AGENTS.md",
        "Text from <!-- routines:begin --> up to <!-- routines:end --> is generated.\n",
    );
    let before = snapshot(&repo);
    lacks(
        &repo.ok("init --agent claude --agent codex --mcp"),
        &["the MCP server"],
    );
    repo.ok("init --remove");
    assert_eq!(snapshot(&repo), before);
}

#[test]
fn init_from_another_copy_keeps_the_clones_binary_and_an_edited_workflow() {
    let repo = Repo::new();
    repo.copy_binary("bin/routines");
    repo.write("CLAUDE.md", "Rules");
    repo.shell(
        "bin/routines init --agent claude --ci; echo '# mine' >> .github/workflows/routines.yml",
    )
    .run();
    has(&repo.read("AGENTS.md"), &["`CLAUDE.md`"]);
    has(&repo.ok("init --agent claude --ci"), &["nothing to change"]);
    repo.shell("rm bin/routines").run();
    repo.ok("init --agent claude");
    lacks(&repo.read(".claude/settings.json"), &["bin/routines"]);
}

#[test]
fn init_refuses_set_ups_that_would_misfire() {
    let repo = Repo::new();
    has(
        &repo.call("-C ../home init").refused(),
        &["your home folder"],
    );
    has(
        &repo.call("init --state elsewhere").refused(),
        &["neither --registry nor --state"],
    );
    repo.write("service/docs/routines.json", r#"{"routines": []}"#);
    has(
        &repo.ok("-C service init --agent copilot --ci"),
        &["the daily workflow cannot be set up here"],
    );
    assert!(repo.names_in("../home").is_empty() && !repo.exists("service/.github"));
}

#[test]
fn inits_at_once_all_succeed_and_lose_nothing() {
    let repo = Repo::new();
    let settings = "api_key = \"made-up\"\n";
    repo.shell("for n in 0 1 2 3; do git init -q --template= ../out/$n; done")
        .run();
    for _ in 0..15 {
        repo.write(KIMI, settings);
        for clone in 0..4 {
            repo.write(&format!("../out/{clone}/AGENTS.md"), "# Rules\n");
        }
        let outputs = in_four_clones_twice(&repo, "init --agent kimi");
        assert_eq!(outputs.matches("config.toml: hooks for Kimi").count(), 1);
        assert_eq!(outputs.matches("updated AGENTS.md").count(), 4);
        assert!(repo.read(KIMI).starts_with(settings));
        assert_eq!(repo.read(KIMI).matches("[[hooks]]").count(), 3);

        in_four_clones_twice(&repo, "init --remove");
        assert_eq!(repo.read(KIMI), settings);
        assert_eq!(repo.read("../out/0/AGENTS.md"), "# Rules\n");
    }
    assert_eq!(repo.names_in("../home/.kimi-code"), ["config.toml"]);
    assert_eq!(repo.names_in("../out/0"), [".git", "AGENTS.md", "docs"]);
}

/// Runs eight calls at once, and returns all that they print.
fn in_four_clones_twice(repo: &Repo, words: &str) -> String {
    let mut children = Vec::new();
    for clone in [0, 1, 2, 3, 0, 1, 2, 3] {
        children.push(repo.call(&format!("-C ../out/{clone} {words}")).spawn());
    }
    let mut outputs = String::new();
    for child in children {
        let ended = finish(child);
        assert_eq!(ended.code, Some(0), "{}", ended.stderr);
        outputs += &ended.stdout;
    }
    outputs
}

#[test]
fn what_a_killed_init_left_goes_with_the_next_write() {
    let repo = Repo::new();
    repo.write(".claude/.0123456789abcdef.settings.json.tmp", "{");
    repo.write(".claude/.mine.settings.json.tmp", "{");
    repo.ok("init --agent claude");
    assert_eq!(
        repo.names_in(".claude"),
        [".mine.settings.json.tmp", "settings.json"]
    );
}

#[test]
fn no_text_of_the_users_is_stored_and_the_file_still_comes_back() {
    let cases = [
        (KIMI, "hooks = []\napi_key = \"zebra\""),
        (KIMI, "'hooks' = [ ] # zebra\nhost = \"zebra\"\n"),
        (KIMI, "hooks=[]\r\n[providers.zebra]\r\nkey = 'zebra'"),
        (
            ".gemini/settings.json",
            r#"{"hooks": {"AfterAgent": []}, "key": "zebra", "mcpServers": {}}"#,
        ),
    ];
    for (path, content) in cases {
        let repo = Repo::new();
        repo.write(path, content);
        repo.ok("init --agent kimi --agent gemini --mcp");
        let holders = repo.shell("grep -rl zebra ..").run();
        assert_eq!(holders.lines().count(), 1, "{holders}");
        assert_eq!(
            repo.read(path).matches("zebra").count(),
            content.matches("zebra").count()
        );
        repo.ok("init --remove");
        assert_eq!(repo.read(path), content);
    }
}

#[test]
fn every_agents_empty_lists_come_back() {
    let repo = Repo::new();
    repo.ok(&format!("init {ALL}"));
    let files = repo.shell("grep -rl ' hook ' --include='*.json' .").run();
    assert_eq!(files.lines().count(), 5);
    for path in files.lines() {
        let settings = Json::parse(&repo.read(path));
        let events = settings.find("hooks").unwrap().keys().join("\": [], \"");
        repo.write(path, format!("{{\"hooks\": {{\"{events}\": []}}}}"));
    }
    repo.ok("init --remove");
    let before = snapshot(&repo);
    repo.ok(&format!("init {ALL}"));
    repo.ok("init --remove");
    assert_eq!(snapshot(&repo), before);
}

#[test]
fn lines_added_after_our_last_table_stay() {
    let repo = Repo::new();
    let added = "# mine\nmodel = \"x\"\nlist = [\n  1,\n]\n\n[a]\nb = 1\n";
    repo.write(KIMI, "theme = 1\n");
    repo.ok("init --agent kimi");
    repo.write(KIMI, repo.read(KIMI) + added);
    repo.ok("init --remove");
    assert_eq!(repo.read(KIMI), format!("theme = 1\n{added}"));

    repo.ok("init --agent kimi");
    let clashing = repo.read(KIMI) + "b = 2\n";
    repo.write(KIMI, &clashing);
    repo.call("init --remove")
        .code(2)
        .complains("this line would set b a second time")
        .run();
    assert_eq!(repo.read(KIMI), clashing);
}

#[test]
fn quoted_keys_are_not_taken_for_ours() {
    let repo = Repo::new();
    let kimi = "\"ho oks\" = []\n'hooks.a' = 1\n";
    let codex = "[\"mcp_servers.routines\"]\ncommand = \"routines\"\nargs = [\"mcp\"]\n";
    repo.write(KIMI, kimi);
    repo.write(".codex/config.toml", codex);
    repo.ok("init --agent kimi --agent codex --mcp");
    has(&repo.read(KIMI), &[kimi, "[[hooks]]"]);
    has(
        &repo.read(".codex/config.toml"),
        &[codex, "[mcp_servers.routines]"],
    );
    repo.ok("init --remove");
    assert_eq!(repo.read(KIMI), kimi);
    assert_eq!(repo.read(".codex/config.toml"), codex);
}

#[test]
fn remove_names_the_entries_that_it_leaves() {
    let repo = Repo::new();
    repo.ok("init --agent codex --mcp");
    let server = repo.read(".codex/config.toml") + "\n[mcp_servers.routines.env]\nA = \"b\"\n";
    let hooks = r#"{"hooks": {"Stop": [{"command": "nice routines hook codex stop"}]}}"#;
    repo.write(".codex/config.toml", &server);
    repo.write(".codex/hooks.json", hooks);
    let expected = format!(
        "routines: in {}
  removed AGENTS.md: took out what init put there
Still to do:
  .codex/hooks.json:1:21: this hook was written or changed by hand, so it was left alone; remove it yourself
  .codex/config.toml:1:1: this server has settings of yours, so it was left alone; remove it yourself
",
        repo.root.display()
    );
    assert_eq!(repo.ok("init --remove"), expected);
    assert_eq!(repo.read(".codex/config.toml"), server);
    assert_eq!(repo.read(".codex/hooks.json"), hooks);
}
