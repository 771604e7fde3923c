//! Standard streams that are non-blocking, full or flooded.

use crate::support::*;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

const MORNING: &str = "2027-01-04T09:00:00Z";
const NOON: &str = "2027-01-04T12:00:00Z";
/// Lets the program reach the stream before we do. A slower start cannot fail a test.
const HEAD_START: Duration = Duration::from_millis(300);

/// Our end and the program's end, which is non-blocking.
fn non_blocking_pair() -> (UnixStream, UnixStream) {
    let (ours, theirs) = UnixStream::pair().unwrap();
    theirs.set_nonblocking(true).unwrap();
    (ours, theirs)
}

/// What `call` prints when its standard output is full at first.
fn printed_when_full(mut call: Call) -> String {
    let (mut ours, mut theirs) = non_blocking_pair();
    let mut filler = 0;
    while let Ok(count) = theirs.write(&[b'.'; 1024]) {
        filler += count;
    }
    call.command.stdout(OwnedFd::from(theirs));
    let child = call.spawn();
    std::thread::sleep(HEAD_START);
    let mut printed = String::new();
    ours.read_to_string(&mut printed).unwrap();
    let ended = finish(child);
    assert_eq!((ended.code, ended.stderr.as_str()), (Some(0), ""));
    printed.split_off(filler)
}

fn repo_with_a_due_prompt() -> Repo {
    let repo = Repo::new();
    repo.call("cron create --in 1m water-the-plants")
        .at(MORNING)
        .run();
    repo
}

#[test]
fn mcp_waits_for_its_reader() {
    let repo = Repo::new();
    let pings = "{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"ping\"}\n".repeat(10_000);
    let printed = printed_when_full(repo.call("mcp").input(pings));
    assert!(printed == "{\"jsonrpc\": \"2.0\", \"id\": 1, \"result\": {}}\n".repeat(10_000));
}

#[test]
fn commands_and_hooks_wait_for_their_reader() {
    for words in ["cron poll", "cron wait", "cron list", "hook claude prompt"] {
        let repo = repo_with_a_due_prompt();
        has(
            &printed_when_full(repo.call(words).at(NOON)),
            &["water-the-plants"],
        );
    }
}

#[test]
fn a_prompt_is_awaited_on_a_non_blocking_input() {
    let repo = Repo::new();
    let (mut ours, theirs) = non_blocking_pair();
    let mut call = repo.call("cron create --in 1m -").at(MORNING);
    call.command.stdin(OwnedFd::from(theirs));
    let child = call.spawn();
    std::thread::sleep(HEAD_START);
    ours.write_all(b"water the plants").unwrap();
    drop(ours);
    assert_eq!(finish(child).code, Some(0));
    has(
        &repo.call("cron poll").at(NOON).run(),
        &["water the plants"],
    );
}

#[test]
fn a_hook_answers_any_large_payload_within_256_mib() {
    let cap = if sys::IS_LINUX {
        "ulimit -v 262144;"
    } else {
        ""
    };
    for payload in [
        format!("[{}0]", "0,".repeat(8_000_000)),
        format!("[{}0]", r#"{"a":{"a":{"a":0}}},"#.repeat(800_000)),
        format!("\"{}\"", r"\ud83d".repeat(2_600_000)),
    ] {
        let repo = repo_with_a_due_prompt();
        repo.write("../out/payload", payload);
        let hook = repo.shell(&format!(
            r#"{cap} "$BIN" hook claude prompt < "$OUT/payload""#
        ));
        has(&hook.at(NOON).run(), &["water-the-plants"]);
    }
}

#[test]
fn a_payload_with_a_long_prompt_is_still_read() {
    let repo = Repo::new();
    repo.call("cron create --in 1m --session mine pinned-prompt")
        .at(MORNING)
        .run();
    let prompt = "a line\\n".repeat(1_000_000);
    repo.write(
        "../out/payload",
        format!(r#"{{"prompt": "{prompt}", "session_id": "mine"}}"#),
    );
    let hook = repo.shell(r#""$BIN" hook claude prompt < "$OUT/payload""#);
    has(&hook.at(NOON).run(), &["pinned-prompt"]);
}
