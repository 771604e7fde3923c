//! A routine's output stays text: on terminals, in Markdown and under GitHub Actions.

use crate::support::*;
use std::io::Read;

#[test]
fn results_keep_a_tail_and_log_keeps_more() {
    let repo = Repo::with(&[
        sh("lines", "seq \"$COUNT\""),
        sh("wide", &format!("echo {}", "é".repeat(5000))),
    ]);
    has(&repo.call("log lines").refused(), &["has not run here"]);
    repo.call("run").env("COUNT", "100").run();
    assert_eq!(
        repo.row("lines").at("output"),
        (61..=100)
            .map(|line| line.to_string())
            .collect::<Vec<_>>()
            .join("\n")
    );
    assert_eq!(repo.row("wide").at("output"), "é".repeat(4000));
    assert_eq!(repo.ok("log lines").lines().count(), 100);
    repo.call("run").env("COUNT", "2").run();
    assert_eq!(repo.ok("log lines"), "1\n2\n");
}

#[test]
fn escapes_go_and_a_progress_bar_cannot_push_out_the_error() {
    let script = r"printf '\033[31mREAL\033[2J\033]0;title\007 ERROR\000 \377\r\n'; seq 400000 | tr '\n' '\r'; exit 1";
    let repo = Repo::with(&[sh("a", script)]);
    repo.fails("run");
    assert_eq!(repo.row("a").at("output"), "REAL ERROR \u{fffd}\n400000");
}

#[test]
fn registry_text_cannot_drive_a_terminal() {
    let repo = Repo::with(&[sh("a", "echo \u{1b}[2J\nx").replace("a test", r"two\nlines\u009b")]);
    let list = repo.ok("list");
    assert_eq!(list.lines().count(), 2);
    lacks(&(list + &repo.ok("list --json")), &["\u{1b}", "\u{9b}"]);
}

#[test]
fn output_stays_in_its_fence_and_notes_in_their_cell() {
    let repo = Repo::with(&[
        sh("a", "printf 'error: ````\\n# Heading\\n'; exit 1"),
        sh_with("b", "true", r#""requires": ["a|b<i>`"]"#),
    ]);
    repo.fails("run");
    has(
        &repo.read(".routines/summary.md"),
        &[
            "\n`````text\nerror: ````\n# Heading\n`````\n",
            r"| not here yet: a\|b\<i\>\` |",
        ],
    );
}

#[test]
fn under_github_actions_only_our_annotations_are_commands() {
    let injection = r"printf '100%%\n  ::add-mask::x\nsay ##[error]y\n'; exit 1";
    let repo = Repo::with(&[
        sh("a", injection),
        sh("b", "exit 3"),
        sh("c", "exit 75"),
        sh("d", "true"),
    ]);
    repo.write("../out/summary", "earlier\n");
    let in_ci = |words| {
        repo.call(words)
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_STEP_SUMMARY", repo.base.join("out/summary"))
    };
    let printed = [
        in_ci("run").code(1).run(),
        in_ci("status").run(),
        in_ci("status --json").run(),
        in_ci("log a").run(),
    ]
    .concat();
    assert_eq!(
        printed
            .lines()
            .filter(|line| line.trim_start().starts_with("::") || line.contains("##["))
            .collect::<Vec<_>>(),
        [
            "::error title=routine a (fail)::exit 1%0A100%25%0A  : :add-mask::x%0Asay ## [error]y",
            "::warning title=routine b (attention)::needs a look (exit 3)",
            "::notice title=routine c (skipped)::not available here (exit 75)",
        ]
    );
    has(
        &repo.read("../out/summary"),
        &["earlier\n# Routine results", "### a: fail"],
    );
    repo.call("run --name d")
        .env("GITHUB_STEP_SUMMARY", "/no/such/folder")
        .run();
}

#[test]
fn a_terminal_gets_colour_and_a_live_line_and_a_pipe_neither() {
    let repo = Repo::with(&[sh("slow", "sleep 0.3")]);
    let on_terminal = |mut call: Call| {
        let (mut screen, program) = sys::terminal();
        call.command.stdout(program);
        let (run, mut shown) = (call.spawn(), Vec::new());
        let _ = screen.read_to_end(&mut shown);
        assert_eq!(finish(run).code, Some(0));
        String::from_utf8(shown).unwrap()
    };
    has(
        &on_terminal(repo.call("run")),
        &[
            "\r\x1b[K  running slow 0.",
            "\r\x1b[K  slow ",
            "\x1b[32mok\x1b[0m",
        ],
    );
    lacks(
        &on_terminal(repo.call("run").env("NO_COLOR", "1")),
        &["\x1b[32m"],
    );
    lacks(&repo.ok("run"), &["\x1b", "\r"]);
}

#[test]
fn cutting_a_flood_keeps_what_came_after_it_whole() {
    let repo = Repo::with(&[sh(
        "a",
        r"head -c 2000000 /dev/zero | tr '\0' .; printf '\rthe whole error\n'",
    )]);
    repo.ok("run");
    assert_eq!(repo.ok("log a"), "the whole error\n");
}
