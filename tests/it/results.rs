//! What an exit and its output are taken to mean.

use crate::support::*;

/// The status and note of a routine that prints `output` and exits with `code`.
fn verdict(repo: &Repo, output: &str, code: i32, fields: &str) -> String {
    repo.registry(&[entry(
        "a",
        &[
            "sh",
            "-c",
            &format!("printf '%s\\n\\n' \"$0\"; exit {code}"),
            &format!("{output} "),
        ],
        fields,
    )]);
    repo.call("run").finish();
    let row = repo.row("a");
    format!("{}: {}", row.at("status"), row.at("note"))
}

const NETWORK: &str = r#""network": true"#;

#[test]
fn exit_codes_give_statuses_and_notes() {
    let repo = Repo::new();
    assert_eq!(verdict(&repo, "Could not resolve host", 0, NETWORK), "ok: ");
    assert_eq!(
        verdict(&repo, "", 3, ""),
        "attention: needs a look (exit 3)"
    );
    assert_eq!(
        verdict(&repo, "", 75, ""),
        "skipped: not available here (exit 75)"
    );
    assert_eq!(verdict(&repo, "", 2, ""), "fail: exit 2");
    assert_eq!(
        verdict(&repo, "", 1, r#""attention_codes": [1]"#),
        "attention: needs a look (exit 1)"
    );
    assert_eq!(
        verdict(&repo, "", 3, r#""attention_codes": []"#),
        "fail: exit 3"
    );
    assert_eq!(
        verdict(&repo, "", 0, r#""requires": ["docs", "x", "y/z"]"#),
        "skipped: not here yet: x, y/z"
    );
    repo.registry(&[sh("a", "kill -9 $$")]);
    has(&repo.fails("run"), &["fail", "exit -9"]);
}

#[test]
fn real_tools_offline_messages_are_skips() {
    let repo = Repo::new();
    for message in [
        "curl: (6) Could not resolve host: r.invalid",
        "ssh: Could not resolve hostname r.invalid: Temporary failure in name resolution",
        "As a reminder, you're using offline mode (--offline)",
        "npm error code EAI_AGAIN",
        "cause: dns error",
        "dial udp 10.0.0.1:53: connect: network is unreachable",
        "urllib.error.URLError: <urlopen error [Errno -2] Name or service not known>",
        "Max retries exceeded (Failed to resolve 'r.invalid')",
        "fatal: unable to access 'https://r.invalid/': CONNECT tunnel failed, response 403",
        "ssh: connect to host r.invalid port 22: Network is down",
        "java.net.UnknownHostException: r.invalid",
    ] {
        let buried = format!("{message}\nsee the log");
        assert_eq!(
            verdict(&repo, message, 1, ""),
            "skipped: looks offline (exit 1)",
            "{message}"
        );
        assert_eq!(
            verdict(&repo, &buried, 1, NETWORK),
            "skipped: looks offline (exit 1)",
            "{message}"
        );
        assert_eq!(verdict(&repo, &buried, 1, ""), "fail: exit 1", "{message}");
    }
    for message in [
        "curl: (7) Couldn't connect to server",
        "connect ECONNREFUSED 127.0.0.1:9",
        "TypeError: fetch failed",
        "ssh: connect to host r.invalid port 22: Operation timed out",
        "curl: (28) Resolving timed out after 5000 milliseconds",
        "error connecting to r.invalid",
        "dial tcp 192.0.2.1:443: i/o timeout",
        "dial tcp: lookup r.invalid on 192.0.2.1:53: server misbehaving",
        "java.net.SocketTimeoutException: Connect timed out",
        "[Errno 111] Connection refused",
    ] {
        assert_eq!(
            verdict(&repo, message, 1, NETWORK),
            "skipped: looks offline (exit 1)",
            "{message}"
        );
        assert_eq!(
            verdict(&repo, message, 1, ""),
            "fail: exit 1",
            "the project's own server may be down: {message}"
        );
    }
    let pip = "Retrying (Retry(total=0, connect=None)) after: Failed to establish a new connection";
    assert_eq!(
        verdict(&repo, pip, 0, NETWORK),
        "skipped: looks offline (exit 0)"
    );
    assert_eq!(
        verdict(
            &repo,
            "EAI_AGAIN",
            1,
            r#""network": true, "attention_codes": [1]"#
        ),
        "skipped: looks offline (exit 1)"
    );
    assert_eq!(
        verdict(&repo, "EAI_AGAIN", 3, NETWORK),
        "attention: needs a look (exit 3)"
    );
}

#[test]
fn a_change_behind_exit_0_is_no_pass_and_words_alone_are_no_change() {
    let repo = Repo::with(&[sh("a", "echo new > generated; git diff --exit-code")]);
    repo.write("generated", "old\n");
    repo.commit();
    if sys::IS_LINUX {
        repo.ok("run");
        assert_eq!(repo.row("a").at("status"), "attention");
        assert_eq!(repo.row("a").at("note"), "would change generated");
    }
    for harmless in [
        "Failed to lint a.py: Permission denied",
        "find: '/proc/1/fd': Permission denied",
        "ok 3 - reports permission denied",
    ] {
        assert_eq!(verdict(&repo, harmless, 0, ""), "ok: ");
    }
}

#[test]
fn an_offline_timeout_is_a_skip_only_with_network() {
    let script = "echo 'Network is unreachable'; sleep 60";
    let repo = Repo::with(&[
        sh_with("a", script, r#""timeout_s": 1, "network": true"#),
        sh_with("b", script, r#""timeout_s": 1"#),
    ]);
    repo.fails("run --jobs 2");
    assert_eq!(
        [repo.row("a").at("note"), repo.row("b").at("status")],
        ["looks offline (timeout)", "timeout"]
    );
}

#[test]
fn failed_assertions_and_certificates_are_never_offline() {
    let repo = Repo::new();
    for fields in ["", NETWORK] {
        assert_eq!(
            verdict(
                &repo,
                "AssertionError: 'oops' != 'Could not resolve host'",
                1,
                fields
            ),
            "fail: exit 1"
        );
        assert_eq!(
            verdict(
                &repo,
                "<urlopen error [SSL: CERTIFICATE_VERIFY_FAILED] expired>",
                1,
                fields
            ),
            "fail: exit 1"
        );
        assert_eq!(
            verdict(
                &repo,
                "certificate has expired\nTypeError: fetch failed",
                1,
                fields
            ),
            "fail: exit 1"
        );
    }
}

#[test]
fn a_missing_module_is_a_skip_only_until_the_routine_has_completed() {
    let no_numpy = "ModuleNotFoundError: No module named 'numpy.linalg'";
    let no_pytest = "/usr/bin/python3: No module named pytest";
    for (output, fields, expected) in [
        (no_numpy, "", "skipped: missing dependency numpy (exit 1)"),
        (no_pytest, "", "skipped: missing dependency pytest (exit 1)"),
        (
            no_pytest,
            r#""attention_codes": [1]"#,
            "skipped: missing dependency pytest (exit 1)",
        ),
        (
            "ModuleNotFoundError: No module named 'kit.absent'",
            "",
            "fail: exit 1",
        ),
        (
            "ModuleNotFoundError: No module named 'own'",
            "",
            "fail: exit 1",
        ),
        (
            &format!("{no_numpy}\nFAILED (errors=1)"),
            "",
            "fail: exit 1",
        ),
    ] {
        let repo = Repo::new();
        repo.write("kit/__init__.py", "");
        repo.write("src/own.py", "");
        assert_eq!(verdict(&repo, output, 1, fields), expected);
        repo.fails("run --strict");
        assert_eq!(verdict(&repo, "", 0, ""), "ok: ");
        assert_eq!(verdict(&repo, output, 1, ""), "fail: exit 1");
    }
}

#[test]
fn a_program_that_cannot_start_is_a_skip_that_fails_strict() {
    let repo = Repo::with(&[
        entry("typo", &["pyhton"], ""),
        entry("crlf", &["./check"], ""),
    ]);
    repo.shell(r"printf '#!/bin/sh\r\ntrue\r\n' > check; chmod +x check")
        .run();
    has(
        &repo.ok("run"),
        &["skipped", "cannot start pyhton: it is not on PATH"],
    );
    has(repo.row("typo").at("output"), &["cannot start pyhton: "]);
    has(repo.row("crlf").at("output"), &["CR LF"]);
    repo.fails("run --strict");
}

#[test]
fn a_skip_leaves_the_earlier_finding_on_show_until_a_pass() {
    let repo = Repo::with(&[sh("a", "echo \"said $CODE\"; exit $CODE")]);
    repo.call("run").env("CODE", "1").code(1).run();
    for _ in 0..2 {
        repo.call("run --failed").env("CODE", "75").run();
        has(
            &repo.ok("status --brief"),
            &["1 of 1 need a look; skipped: a", "a: fail at", "said 1"],
        );
    }
    has(
        &repo.ok("status"),
        &["is unresolved", "--- a (fail) ---\nsaid 1"],
    );
    assert_eq!(repo.row("a").at("unresolved/output"), "said 1");
    has(
        &repo.read(".routines/summary.md"),
        &["### a: fail", "said 1", "## Skipped", "said 75"],
    );
    repo.call("run --failed").env("CODE", "0").run();
    has(&repo.ok("status --brief"), &["none of 1 need a look."]);
    assert_eq!(
        repo.ok("run --failed"),
        "routines: no recorded result needs a look\n"
    );
}

#[test]
fn the_brief_is_never_a_false_all_clear() {
    let repo = Repo::with(&[sh("a", "exit 75"), sh("b", "true")]);
    has(
        &repo.ok("status --brief"),
        &["routines: 0 of 2 checked", "never run here: a, b"],
    );
    repo.ok("run --name a");
    has(
        &repo.ok("status --brief"),
        &["routines: 0 of 2 checked", "skipped: a; never run here: b"],
    );
    repo.ok("run");
    has(
        &repo.call("status --brief").at("2099-01-01T00:00:00Z").run(),
        &["1 of 2 checked, with no finding so far; skipped: a; due again: b"],
    );
}

#[test]
fn the_brief_stays_within_2000_bytes_with_counts_first() {
    let script = format!("echo {}; exit $(($CODE))", "é".repeat(300));
    let routine = |index: usize| {
        sh_with(
            &format!("{index:040}"),
            &script,
            &format!(r#""env": {{"CODE": "{}"}}"#, [1, 75][index % 2]),
        )
    };
    let repo = Repo::with(&(0..60).map(routine).collect::<Vec<_>>());
    repo.fails("run");
    let brief = repo.ok("status --brief");
    assert!(
        brief.len() <= 2000 && brief.starts_with("routines: 30 of 60 need a look; skipped: "),
        "{brief}"
    );
    has(
        &brief,
        &[
            &format!(". {}", "é".repeat(50)),
            &format!("  and {} more\n", 32 - brief.lines().count()),
        ],
    );
}

#[test]
fn strict_excuses_only_the_skips_that_were_foreseen() {
    let offline = "echo 'lookup r.invalid: no such host'; exit 1";
    for (script, fields, code) in [
        ("exit 75", "", 0),
        (offline, NETWORK, 0),
        ("true", r#""requires": ["docs/later.md"]"#, 0),
        (offline, "", 1),
        ("true", r#""requires": ["node_modules"]"#, 1),
        ("true", r#""requires": ["node_modules/.bin/tsc"]"#, 1),
        ("true", r#""requires": ["local.ini"]"#, 1),
        ("no-such-tool", "", 1),
        ("true", r#""cwd": "absent""#, 1),
        ("true", r#""enabled": false"#, 1),
    ] {
        let repo = Repo::with(&[sh_with("a", script, fields)]);
        repo.write(".gitignore", "node_modules/\nlocal.ini\n");
        has(&repo.ok("run"), &["skipped"]);
        assert_eq!(
            repo.call("run --strict").finish().code,
            Some(code),
            "{script} {fields}"
        );
    }
}

#[test]
fn a_missing_tool_behind_a_wrapper_is_a_skip_that_names_it_and_is_tried_again() {
    for script in [
        "no-such-tool",
        "env no-such-tool",
        "no-such-tool; code=$?; echo 'it ended'; exit $code",
    ] {
        let story = Story::new(script, "");
        story.call("run").run();
        assert_eq!(
            story.field("note"),
            "cannot start no-such-tool: not found (exit 127)"
        );
        story.wait(HOUR);
        assert_eq!(story.call("due").run(), "a\n");
    }
}

#[test]
fn a_failure_that_names_a_removed_variable_points_to_keep_env() {
    let script = r#"echo "APP_KEY is '$APP_KEY'"; test -n "$APP_KEY""#;
    let repo = Repo::with(&[
        sh("a", script),
        sh_with("b", script, r#""keep_env": ["APP_KEY"]"#),
    ]);
    repo.call("run")
        .env("APP_KEY", "made-up-value")
        .code(1)
        .run();
    assert_eq!(
        repo.row("a").at("note"),
        "exit 1; it names APP_KEY, which we remove as a credential; \"keep_env\" passes it on"
    );
    assert_eq!(
        [repo.row("b").at("status"), repo.row("b").at("output")],
        ["ok", "APP_KEY is '***'"]
    );
}
