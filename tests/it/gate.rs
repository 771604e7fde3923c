//! The gate, with the payloads that the real agents send: which turns it continues, and what it waits for.

use crate::support::*;
use std::path::PathBuf;

const AGENTS: [&str; 5] = ["claude", "codex", "gemini", "copilot", "kimi"];
/// It fails with the lines of the file `errors`. While `$OUT/hold` exists, it does not end.
const CHECK: &str = r#"echo >> "$OUT/runs"; errors=$(cat errors)
    while [ -e "$OUT/hold" ]; do sleep 0.02; done
    echo "$errors"; [ -z "$errors" ]"#;
const UNFINISHED: &str = "the gate check had not finished when the turn ended";

/// One session of an agent.
struct Session<'a> {
    repo: &'a Repo,
    agent: &'a str,
    /// Where the agent is now.
    folder: PathBuf,
}

/// What a stop hook printed, taken apart as the agent does.
#[derive(Debug, Default, PartialEq)]
struct Ending {
    continuation: Option<String>,
    for_person: Option<String>,
}

/// A clone whose gate has a result, for these `errors`.
fn gated(errors: &[&str]) -> Repo {
    let repo = Repo::with(&[sh_with("check", CHECK, r#""gate": true"#)]);
    set_errors(&repo, "errors", errors);
    repo.commit();
    repo.call("run").finish();
    repo
}

fn set_errors(repo: &Repo, path: &str, errors: &[&str]) {
    let mut text = String::new();
    for name in errors {
        text += &format!("error: {name} is broken\n");
    }
    repo.write(path, text);
}

fn runs(repo: &Repo) -> usize {
    repo.read("../out/runs").len()
}

fn hold(repo: &Repo) {
    repo.write("../out/hold", "");
}

fn release(repo: &Repo) {
    std::fs::remove_file(repo.base.join("out/hold")).unwrap();
}

impl<'a> Session<'a> {
    /// One that has started, and is in its first turn.
    fn begin(repo: &'a Repo, agent: &'a str) -> Session<'a> {
        let folder = repo.root.clone();
        let session = Session {
            repo,
            agent,
            folder,
        };
        session.hook("start", session.payload("start")).run();
        session.prompt("hello");
        session
    }

    /// The captured payload for `start`, `prompt`, `stop`, or a stop that follows a continuation: `again`.
    fn payload(&self, event: &str) -> String {
        let name = match (self.agent, event) {
            ("copilot", "start") => "sessionStart",
            ("copilot", "prompt") => "userPromptSubmitted",
            ("copilot", "stop") => "agentStop",
            ("copilot", _) => "agentStop-continued",
            (_, "start") => "SessionStart",
            ("gemini", "prompt") => "BeforeAgent",
            ("gemini", "stop") => "AfterAgent",
            ("gemini", _) => "AfterAgent-continued",
            (_, "prompt") => "UserPromptSubmit",
            (_, "stop") => "Stop",
            ("kimi", _) => "Stop-continued",
            _ => "Stop-active",
        };
        let payload = source_text(&format!("tests/data/payloads/{}-{name}.json", self.agent));
        payload.replace("/home/user/project", self.folder.to_str().unwrap())
    }

    fn hook(&self, words: &str, payload: String) -> Call {
        let words = format!("hook {} {words}", self.agent);
        self.repo.call(&words).input(payload)
    }

    fn prompt(&self, text: &str) -> String {
        let mut payload = self.payload("prompt");
        for captured in ["hello", "first", "USER_PROMPT"] {
            payload = payload.replace(&quote(captured), &quote(text));
        }
        self.hook("prompt", payload).run()
    }

    /// Ends the turn. Where the agent sends a continuation back as a prompt, that happens too.
    fn end(&self, event: &str) -> Ending {
        let ending = self.read(&self.hook("stop --wait 60", self.payload(event)).run());
        if let Some(text) = &ending.continuation
            && matches!(self.agent, "gemini" | "copilot")
        {
            assert_eq!(self.prompt(text), "", "{}", self.agent);
        }
        ending
    }

    fn is_continued(&self, event: &str) -> bool {
        self.end(event).continuation.is_some()
    }

    fn read(&self, printed: &str) -> Ending {
        let (model_path, person_path) = match self.agent {
            "claude" => ("hookSpecificOutput/additionalContext", "systemMessage"),
            "kimi" => ("hookSpecificOutput/permissionDecisionReason", "message"),
            "copilot" => ("reason", "message"),
            _ => ("reason", "systemMessage"),
        };
        let mut ending = Ending::default();
        for json in printed.lines().map(Json::parse) {
            if json.find(model_path).is_some() {
                ending.continuation = Some(json.at(model_path).into());
            }
            if json.find(person_path).is_some() {
                ending.for_person = Some(json.at(person_path).into());
            }
        }
        ending
    }
}

#[test]
fn a_turn_that_breaks_a_check_is_continued_once() {
    for agent in AGENTS {
        let repo = gated(&[]);
        let session = Session::begin(&repo, agent);
        set_errors(&repo, "errors", &["apple"]);
        let ending = session.end("stop");
        let parts = [
            "this turn brought a new failure",
            "> error: apple is broken",
            "routines run check",
        ];
        has(&ending.continuation.unwrap(), &parts);
        let line = (agent != "kimi").then_some("routines: check failed: error: apple is broken");
        assert_eq!(ending.for_person.as_deref(), line, "{agent}");

        repo.write("attempt", "one");
        assert_eq!(session.end("again"), Ending::default(), "{agent}");
        assert_eq!(session.prompt("go on"), "", "{agent}");
        repo.write("attempt", "two");
        assert_eq!(session.end("stop"), Ending::default(), "{agent}");
        assert_eq!(runs(&repo), 4, "{agent}");
    }
}

#[test]
fn a_failure_without_output_continues_the_turn_too() {
    let repo = Repo::with(&[sh_with("check", "[ ! -e broken ]", r#""gate": true"#)]);
    repo.ok("run");
    let session = Session::begin(&repo, "claude");
    repo.write("broken", "");
    has(&session.end("stop").continuation.unwrap(), &["check: fail"]);
}

#[test]
fn an_old_failure_continues_nothing_until_a_new_one_joins_it() {
    for agent in AGENTS {
        let repo = gated(&["apple"]);
        let session = Session::begin(&repo, agent);
        repo.write("other", "");
        assert_eq!(session.end("stop"), Ending::default(), "{agent}");
        assert_eq!(runs(&repo), 2, "{agent}");

        session.prompt("go on");
        set_errors(&repo, "errors", &["apple", "pear"]);
        has(
            &session.end("stop").continuation.unwrap(),
            &["joined", "pear"],
        );
    }
}

#[test]
fn a_failure_that_comes_back_after_a_pass_is_new() {
    let repo = gated(&[]);
    let session = Session::begin(&repo, "claude");
    for _ in 0..2 {
        set_errors(&repo, "errors", &["apple"]);
        assert!(session.is_continued("stop"));
        set_errors(&repo, "errors", &[]);
        assert!(!session.is_continued("again"));
        // The undoing was checked before the turn ended.
        has(&repo.ok("status --brief"), &["none of 1 need a look"]);
        session.prompt("go on");
    }
}

#[test]
fn a_snoozed_failure_continues_nothing_until_a_new_one_joins_it() {
    for agent in AGENTS {
        let repo = gated(&[]);
        let session = Session::begin(&repo, agent);
        set_errors(&repo, "errors", &["apple"]);
        repo.fails("run");
        repo.ok("snooze check");
        assert_eq!(session.end("stop"), Ending::default(), "{agent}");

        session.prompt("go on");
        set_errors(&repo, "errors", &["apple", "pear"]);
        assert!(session.is_continued("stop"), "{agent}");
    }
}

#[test]
fn a_turn_that_changed_nothing_runs_nothing() {
    for agent in AGENTS {
        let repo = gated(&[]);
        let session = Session::begin(&repo, agent);
        set_errors(&repo, "errors", &["apple"]);
        set_errors(&repo, "errors", &[]);
        assert_eq!(session.end("stop"), Ending::default(), "{agent}");
        assert_eq!(runs(&repo), 1, "{agent}");
    }
}

#[test]
fn what_the_user_broke_between_turns_is_not_the_agents_doing() {
    for agent in AGENTS {
        let repo = gated(&[]);
        let session = Session::begin(&repo, agent);
        session.end("stop");
        set_errors(&repo, "errors", &["apple"]);
        session.prompt("go on");
        repo.call("run --due").finish();
        repo.settle();
        repo.write("other", "");
        assert!(!session.is_continued("stop"), "{agent}");
    }
}

#[test]
fn a_turn_is_not_blamed_for_what_was_never_checked_before_it() {
    let repo = gated(&[]);
    let session = Session::begin(&repo, "claude");
    set_errors(&repo, "errors", &["apple"]);
    hold(&repo);
    let by_hand = repo.call("run").spawn();
    eventually(|| runs(&repo) == 2);
    session.prompt("go on");
    repo.write("other", "");
    release(&repo);
    finish(by_hand);
    let text = session.end("stop").continuation.unwrap();
    has(&text, &["the cause may be older", "apple"]);
    lacks(&text, &["this turn brought"]);
}

#[test]
fn with_a_full_disk_no_turn_is_continued_and_the_person_hears_why() {
    for agent in AGENTS {
        // With a result on record, only the session's memory remains to be written.
        for has_result in [false, true] {
            let repo = gated(&[]);
            let session = Session::begin(&repo, agent);
            set_errors(&repo, "errors", &["apple"]);
            if has_result {
                repo.fails("run");
            }
            let script = format!(r#"ulimit -f 0; exec "$BIN" hook {agent} stop"#);
            let printed = repo.shell(&script).input(session.payload("stop")).run();
            let ending = session.read(&printed);
            assert_eq!(ending.continuation, None, "{agent}");
            if agent != "kimi" {
                has(
                    &ending.for_person.unwrap(),
                    &["the turn was not checked", "large"],
                );
            }
        }
    }
}

#[test]
fn a_turn_is_continued_at_most_three_times_and_the_next_prompt_tells_the_rest() {
    for agent in AGENTS {
        let repo = gated(&[]);
        let session = Session::begin(&repo, agent);
        let limit = if agent == "kimi" { 1 } else { 3 };
        for (count, name) in ["apple", "pear", "plum", "fig"][..=limit]
            .iter()
            .enumerate()
        {
            set_errors(&repo, "errors", &[name]);
            let event = if count == 0 { "stop" } else { "again" };
            assert_eq!(session.is_continued(event), count < limit, "{agent} {name}");
        }
        has(&session.prompt("go on"), &["is broken"]);
        set_errors(&repo, "errors", &["lime"]);
        assert!(session.is_continued("stop"), "{agent}");
    }
}

#[test]
fn a_scheduled_prompt_that_continues_the_turn_starts_no_new_one() {
    for agent in ["gemini", "copilot"] {
        let repo = gated(&[]);
        let session = Session::begin(&repo, agent);
        for name in ["apple", "pear", "plum"] {
            set_errors(&repo, "errors", &[name]);
            assert!(session.is_continued("again"), "{agent}");
        }
        let time = repo.shell("date -u +%Y-%m-%dT%H:%M:%SZ").run();
        repo.call("cron create --in 1s water").at(time.trim()).run();
        eventually(|| {
            session
                .end("stop")
                .continuation
                .is_some_and(|text| text.contains("water"))
        });
        set_errors(&repo, "errors", &["fig"]);
        assert!(!session.is_continued("again"), "{agent}");
    }
}

#[test]
fn compacting_or_steering_in_the_middle_of_a_turn_starts_no_new_one() {
    for (agent, event, old, new) in [
        ("claude", "start", "startup", "compact"),
        (
            "kimi",
            "prompt",
            r#""is_steer": false"#,
            r#""is_steer": true"#,
        ),
    ] {
        let repo = gated(&[]);
        let session = Session::begin(&repo, agent);
        set_errors(&repo, "errors", &["apple"]);
        session
            .hook(event, session.payload(event).replace(old, new))
            .run();
        assert!(session.is_continued("stop"), "{agent}");
    }
}

#[test]
fn two_stop_hooks_at_once_continue_the_turn_once() {
    let repo = gated(&[]);
    let session = Session::begin(&repo, "codex");
    set_errors(&repo, "errors", &["apple"]);
    hold(&repo);
    let hooks = [0, 1].map(|_| {
        session
            .hook("stop --wait 60", session.payload("stop"))
            .spawn()
    });
    eventually(|| runs(&repo) == 2);
    release(&repo);
    let printed = hooks.map(|hook| finish(hook).stdout).concat();
    assert_eq!(
        printed.matches("brought a new failure").count(),
        1,
        "{printed}"
    );
}

#[test]
fn the_gate_does_not_queue_behind_a_hooks_run() {
    let repo = gated(&[]);
    let slow = sh_with(
        "slow",
        &format!(r#"touch "$OUT/began"; {GATE}"#),
        r#""timeout_s": 600"#,
    );
    repo.registry(&[sh_with("check", CHECK, r#""gate": true"#), slow]);
    let session = Session::begin(&repo, "claude");
    eventually(|| repo.exists("../out/began"));
    set_errors(&repo, "errors", &["apple"]);
    assert!(session.is_continued("stop"));
    repo.open_gate();
    repo.settle();
}

#[test]
fn the_gate_waits_for_a_run_by_hand_and_then_checks_the_files_as_they_are() {
    let repo = gated(&[]);
    let session = Session::begin(&repo, "claude");
    hold(&repo);
    let by_hand = repo.call("run").spawn();
    eventually(|| runs(&repo) == 2);
    repo.write("other", "");
    let impatient = session
        .hook("stop --wait 0.3", session.payload("stop"))
        .run();
    has(&impatient, &[UNFINISHED]);
    assert_eq!(runs(&repo), 2);

    set_errors(&repo, "errors", &["apple"]);
    let hook = session
        .hook("stop --wait 60", session.payload("stop"))
        .spawn();
    release(&repo);
    assert_eq!(finish(by_hand).code, Some(0));
    has(
        &session.read(&finish(hook).stdout).continuation.unwrap(),
        &["apple"],
    );
}

#[test]
fn a_gate_that_outlasts_the_wait_is_news_and_so_is_its_result() {
    for agent in AGENTS {
        let repo = gated(&[]);
        let session = Session::begin(&repo, agent);
        set_errors(&repo, "errors", &["apple"]);
        hold(&repo);
        let ending = session.read(
            &session
                .hook("stop --wait 0.2", session.payload("stop"))
                .run(),
        );
        assert_eq!(ending.continuation, None, "{agent}");
        if agent != "kimi" {
            has(&ending.for_person.unwrap(), &[UNFINISHED]);
        }
        has(&session.prompt("go on"), &[UNFINISHED]);
        release(&repo);
        repo.settle();
        has(&session.prompt("go on"), &["apple is broken"]);
    }
}

#[test]
fn only_a_gate_whose_last_three_runs_all_took_longer_is_not_waited_for() {
    for (durations, is_waited_for) in [("90, 90, 90", false), ("90, 1, 90", true), ("90, 90", true)]
    {
        let script = "[ ! -e broken ] || { sleep 1; exit 1; }";
        let repo = Repo::with(&[sh_with("check", script, r#""gate": true"#)]);
        repo.ok("run");
        let state = repo.read(".routines/state.json");
        let (before, rest) = state.split_once(r#""durations""#).unwrap();
        let (_, after) = rest.split_once(']').unwrap();
        repo.write(
            ".routines/state.json",
            format!(r#"{before}"durations": [{durations}]{after}"#),
        );

        let session = Session::begin(&repo, "claude");
        repo.write("broken", "");
        let ending = session.end("stop");
        assert_eq!(ending.continuation.is_some(), is_waited_for, "{durations}");
        assert_eq!(
            ending.for_person.unwrap().contains(UNFINISHED),
            !is_waited_for
        );
        repo.settle();
        assert_eq!(repo.row("check").at("status"), "fail", "{durations}");
    }
}

#[test]
fn at_the_end_of_a_headless_turn_only_gates_start() {
    for (attended, other_runs) in [("0", 1), ("1", 2)] {
        let other = sh_with("other", r#"echo >> "$OUT/other""#, r#""inputs": ["."]"#);
        let repo = Repo::with(&[sh_with("check", CHECK, r#""gate": true"#), other]);
        set_errors(&repo, "errors", &[]);
        repo.call("run").at("2020-01-01T00:00:00Z").run();
        set_errors(&repo, "errors", &["apple"]);
        let session = Session {
            repo: &repo,
            agent: "claude",
            folder: repo.root.clone(),
        };
        let stop = session.hook("stop --wait 60", session.payload("stop"));
        let printed = stop.env("CLAUDE_CODE_SESSION_ATTENDED", attended).run();
        has(&session.read(&printed).continuation.unwrap(), &["apple"]);
        repo.settle();
        assert_eq!(repo.read("../out/other").len(), other_runs, "{attended}");
    }
}

#[test]
fn the_gate_follows_the_agent_into_a_new_worktree() {
    for agent in AGENTS {
        let repo = gated(&["apple"]);
        let mut session = Session::begin(&repo, agent);
        repo.shell("git worktree add -q ../second").run();
        session.folder = repo.base.join("second");
        repo.write("../second/other", "");
        assert!(!session.is_continued("stop"), "{agent}");

        session.prompt("go on");
        set_errors(&repo, "../second/errors", &["apple", "pear"]);
        has(&session.end("stop").continuation.unwrap(), &["pear"]);
    }
}

#[test]
fn in_the_worktree_that_the_agent_moves_to_only_its_own_failures_count() {
    for (errors, is_continued) in [(&["apple"][..], false), (&["apple", "pear"], true)] {
        let repo = gated(&[]);
        repo.shell("git worktree add -q ../second").run();
        set_errors(&repo, "../second/errors", &["apple"]);
        repo.call("run").within("../second").code(1).run();

        let mut session = Session::begin(&repo, "claude");
        session.folder = repo.base.join("second");
        repo.write("../second/other", "");
        set_errors(&repo, "../second/errors", errors);
        assert_eq!(session.is_continued("stop"), is_continued, "{errors:?}");
    }
}

#[test]
fn a_subagents_events_are_silent_and_leave_the_turn_as_it_is() {
    for agent in ["claude", "codex", "kimi"] {
        let repo = gated(&[]);
        let session = Session::begin(&repo, agent);
        set_errors(&repo, "errors", &["apple"]);
        for event in ["start", "prompt", "stop"] {
            let payload = session.payload(event).replace(r#""agent_id": "main","#, "");
            let payload = payload.replacen('{', r#"{"agent_id": "agent-1","#, 1);
            assert_eq!(session.hook(event, payload).run(), "", "{agent} {event}");
        }
        assert_eq!(runs(&repo), 1, "{agent}");
        assert!(session.is_continued("stop"), "{agent}");
    }
}
