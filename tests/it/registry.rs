//! Loading the registry: what is accepted, and how each mistake is named.

use crate::support::*;

#[track_caller]
fn refusal(content: impl AsRef<[u8]>) -> String {
    let repo = Repo::new();
    repo.write("docs/routines.json", content);
    repo.call("run").refused()
}

fn of_one(routine: &str) -> String {
    format!("{{\"routines\": [{routine}]}}")
}

#[test]
fn the_python_tools_registries_load_unchanged() {
    let repo = Repo::new();
    repo.write(
        "docs/routines.json",
        source_text("tests/data/python/eight-routines.json"),
    );
    let list = repo.ok("list");
    assert_eq!(list.lines().count(), 16);
    has(
        &list,
        &[
            "leaderboard            daily      60 s  {python} -m kit leaderboard check  (needs kit/leaderboard.py)  [ci]\n                       The leaderboard",
        ],
    );
    let json = Json::parse(&repo.ok("list --json"));
    assert_eq!(
        [
            json.at("7/name"),
            json.at("7/ci"),
            json.at("7/command/2"),
            json.at("7/attention_codes/0")
        ],
        ["repo-tests", "false", "unittest", "3"]
    );
    repo.write(
        "docs/routines.json",
        source_text("tests/data/python/registry.json"),
    );
    has(
        &repo.ok("list"),
        &[
            "too-slow               daily     1.5 s  {python}",
            "(naïve ✓)",
        ],
    );
}

#[test]
fn a_byte_order_mark_any_line_ends_and_unrelated_keys_are_fine() {
    let repo = Repo::new();
    for ending in ["\r\n", "\r", "\n"] {
        let routine = sh_with("a", "true", r#""owner": "x""#);
        repo.write(
            "docs/routines.json",
            format!("\u{feff}{{\"$schema\": \"s\",{ending}\"about\": 1, \"routines\": [{routine}]}}{ending}"),
        );
        assert_eq!(repo.ok("due"), "a\n");
    }
}

#[test]
fn syntax_mistakes_are_named_with_their_place() {
    for (content, message) in [
        (
            &b"{\n  \"routines\": [],\n}"[..],
            "docs/routines.json:2:17: JSON allows no trailing comma",
        ),
        (b"{\n  // daily\n}", ":2:3: JSON has no comments"),
        (b" \n", ":1:1: the file is empty"),
        (b"{\"about\": \"caf\xe9\"}", ":1:15: the file is not UTF-8"),
        (b"\xff\xfe{\0}\0", "UTF-16"),
        (b"{'routines': []}", "straight double quotes"),
        (b"{\n<<<<<<< HEAD\n", ":2:1: a merge conflict marker"),
        (b"{\"routines\": [", "cut short"),
        (
            br#"{"routines": [], "routines": []}"#,
            ":1:18: duplicate key \"routines\"",
        ),
        (br#"{"routines": [], "about": "\ud800"}"#, "surrogate"),
        (b"[]", "the registry needs a list under \"routines\""),
        (&[b'['; 100_000], "limit of 128"),
    ] {
        has(&refusal(content), &[message]);
    }
}

#[test]
fn bad_fields_are_refused() {
    let long_path = format!(r#""requires": ["{}"]"#, "x".repeat(300));
    for (field, message) in [
        (
            r#""cadence": "yearly""#,
            "routine a: cadence must be one of",
        ),
        (r#""cadence": ["daily"]"#, "cadence must be one of"),
        (
            r#""timeout_s": 0"#,
            "timeout_s must be a number of seconds, at most 3600",
        ),
        (r#""timeout_s": 3601"#, "timeout_s must"),
        (r#""timeout_s": true"#, "timeout_s must"),
        (r#""timeout_s": 1e999"#, "timeout_s must"),
        (
            r#""ci": "false""#,
            "ci must be true or false, not \"false\"",
        ),
        (r#""confine": "always""#, "true, false or \"required\""),
        (r#""cwd": "../other""#, "cwd must be a folder inside"),
        (r#""inputs": "src""#, "inputs must be a list"),
        (r#""keep_env": ["A=B"]"#, "keep_env must list names"),
        (r#""gate": 1"#, "gate must be true or false"),
        (
            r#""requires": ["/etc"]"#,
            "requires must list paths inside the repository",
        ),
        (r#""requires": ["a/../../b"]"#, "requires must"),
        (r#""requires": ["a\nb"]"#, "requires must"),
        (&long_path, "requires must"),
        (r#""attention_codes": [0]"#, "from 1 to 255"),
        (r#""env": {"A=B": "c"}"#, "env must"),
        (r#""writes": ["."]"#, "writes must"),
        (r#""writes": [".git/hooks"]"#, "writes must"),
    ] {
        has(&refusal(of_one(&sh_with("a", "true", field))), &[message]);
    }
    for command in [&[][..], &["a", ""], &["a\0"]] {
        has(
            &refusal(of_one(&entry("a", command, ""))),
            &["command must be a list of strings"],
        );
    }
    for name in ["Has Space", "-a", "", &"a".repeat(41)] {
        has(
            &refusal(of_one(&sh(name, "true"))),
            &["lower case letters, digits and -, at most 40"],
        );
    }
    has(
        &refusal(of_one(&sh("a", "true").replace("a test", " "))),
        &["say why the repository calls for it"],
    );
}

#[test]
fn all_mistakes_come_at_once_in_order() {
    let routines = [
        sh_with("a", "true", r#""ci": 1, "ci": true"#),
        sh("a", "true"),
        "5".into(),
        r#"{"name": "b"}"#.into(),
    ];
    let message = refusal(format!(
        "{{\"jobs\": 0, \"routines\": [\n{}]}}",
        routines.join(",\n")
    ));
    let lines: Vec<_> = message
        .lines()
        .map(|line| line.split(':').nth(2).unwrap())
        .collect();
    assert_eq!(
        lines,
        ["1", "2", "2", "3", "4", "5", "5", "5", "5"],
        "{message}"
    );
    has(
        &message,
        &["routine a is listed twice", "routine b: \"why\" is missing"],
    );
}

#[test]
fn limits_are_named() {
    has(&refusal(vec![b' '; (8 << 20) + 1]), &["limit of 8 MiB"]);
    has(
        &refusal(of_one(&vec!["{}"; 10_001].join(","))),
        &["limit of 10,000"],
    );
}

#[test]
fn the_guard_refuses_outward_words() {
    for command in [
        &["git", "PUSH"][..],
        &["npm", "publish"],
        &["tool", "--push=true"],
        &["{python}", "-m", "pip", "install", "x"],
        &["{python}", "-m", "kit", "hfsync"],
        &["{python}", "-m", "kit.submission_release"],
        &["sh", "-c", "make&&git push"],
        &[
            "env",
            "A=1",
            "/bin/bash",
            "-eo",
            "pipefail",
            "-c",
            "git commit -m x",
        ],
    ] {
        has(
            &refusal(of_one(&entry("a", command, ""))),
            &["looks like an outward action", "allow_words"],
        );
    }
}

#[test]
fn the_guard_passes_harmless_commands() {
    let repo = Repo::with(&[
        entry("a", &["cargo", "test", "--release"], ""),
        entry(
            "b",
            &["gh", "release", "list"],
            r#""allow_words": ["release"]"#,
        ),
        entry("c", &["grep", "hfsync", "git push"], ""),
        sh("d", "grep 'push' file # never push"),
    ]);
    assert_eq!(repo.ok("due"), "a\nb\nc\nd\n");
}

#[test]
fn policy_limits_commands_and_allow_words_cannot_lift_it() {
    let registry = |command: &[&str]| {
        let policy = r#"{"allow": [["{python}", "-m", "kit.*"], ["make"]], "deny": ["clean"]}"#;
        format!(
            "{{\"policy\": {policy}, \"routines\": [{}]}}",
            entry("a", command, r#""allow_words": ["clean"]"#)
        )
    };
    has(
        &refusal(registry(&["{python}", "-m", "kitchen"])),
        &["policy.allow"],
    );
    has(&refusal(registry(&["{python}"])), &["policy.allow"]);
    has(&refusal(registry(&["make", "clean"])), &["policy.deny"]);
    let repo = Repo::new();
    repo.write(
        "docs/routines.json",
        registry(&["{python}", "-m", "kit.stale", "x"]),
    );
    assert_eq!(repo.ok("due"), "a\n");
}

#[test]
fn an_unknown_key_stops_its_routine_alone_and_notes_are_fine() {
    let notes = r#""comment": 1, "description": 1, "note": 1, "$a": 1, "_a": 1, "x-a": 1"#;
    let repo = Repo::with(&[
        sh_with("off", "true", r#""enabled": false"#),
        sh_with("slip", "true", r#""CI": true, "require": []"#),
        sh_with("noted", "true", notes),
    ]);
    repo.ok("run");
    assert_eq!(
        repo.row("off").at("note"),
        "cannot start: unknown key \"enabled\"; remove it, or upgrade routines"
    );
    assert_eq!(
        repo.row("slip").at("note"),
        "cannot start: unknown key \"CI\"; did you mean \"ci\"?; unknown key \"require\"; did you mean \"requires\"?"
    );
    assert_eq!(repo.row("noted").at("status"), "ok");
}

#[test]
fn cwd_is_where_it_runs_while_other_paths_stay_from_the_top() {
    let fields = r#""cwd": "backend", "inputs": ["/backend"], "requires": ["backend/check"]"#;
    let repo = Repo::with(&[entry("a", &["./check"], fields)]);
    repo.shell(r"mkdir backend; printf '#!/bin/sh\npwd\n' > backend/check; chmod +x backend/check")
        .run();
    repo.ok("run --strict");
    assert_eq!(
        repo.row("a").at("output"),
        repo.root.join("backend").to_str().unwrap()
    );
}
