//! The MCP server, over its real pipes.

use crate::support::*;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Stdio};

const META: &str = r#""_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}"#;

pub struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
}

impl Client {
    pub fn new(repo: &Repo) -> Client {
        Client::of(repo.call("mcp"))
    }

    fn of(mut call: Call) -> Client {
        call.command.stdin(Stdio::piped());
        let mut server = call.spawn();
        Client {
            answers: BufReader::new(server.stdout.take().unwrap()),
            server,
        }
    }

    fn send(&mut self, line: &str) {
        writeln!(
            self.server.stdin.as_mut().unwrap(),
            "{}",
            line.replace('\n', "")
        )
        .unwrap();
    }

    fn receive(&mut self) -> Json {
        Json::parse(&(&mut self.answers).lines().next().unwrap().unwrap())
    }

    fn ask(&mut self, line: &str) -> Json {
        self.send(line);
        self.receive()
    }

    pub fn tool(&mut self, name: &str, arguments: &str) -> (bool, String) {
        let answer = self.ask(&tool_call(1, name, arguments));
        (
            answer.at("result/isError") == "true",
            answer.at("result/content/0/text").into(),
        )
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let _ = self.server.wait();
    }
}

fn request(id: usize, method: &str, params: &str) -> String {
    format!(r#"{{"jsonrpc": "2.0", "id": {id}, "method": "{method}", "params": {{{params}}}}}"#)
}

fn tool_call(id: usize, name: &str, arguments: &str) -> String {
    request(
        id,
        "tools/call",
        &format!(r#""name": "{name}", "arguments": {arguments}, {META}"#),
    )
}

fn payload(name: &str) -> String {
    source_text(&format!("tests/data/payloads/{name}.json"))
}

#[test]
fn each_agents_handshake_is_answered_in_its_own_revision() {
    let repo = Repo::new();
    for agent in ["claude", "codex", "gemini", "copilot", "kimi"] {
        let (mut client, hello) = (
            Client::new(&repo),
            payload(&format!("{agent}-mcp-initialize")),
        );
        assert_eq!(
            client.ask(&hello).at("result/protocolVersion"),
            Json::parse(&hello).at("params/protocolVersion")
        );
        client.send(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        let result = client
            .ask(&payload("codex-mcp-tools-list"))
            .find("result")
            .unwrap()
            .clone();
        assert_eq!(
            (result.keys(), result.at("tools/4/name")),
            (vec!["tools"], "RoutinesRun")
        );
    }
    assert_eq!(
        Client::new(&repo)
            .ask(&request(1, "initialize", r#""protocolVersion": "1999""#))
            .at("result/protocolVersion"),
        "2025-11-25"
    );
}

#[test]
fn the_handshake_and_the_tools_cost_a_session_little() {
    let hello = request(1, "initialize", r#""protocolVersion": "2025-11-25""#);
    let input = format!("{hello}\n{}\n", request(2, "tools/list", ""));
    let answers = Repo::new().call("mcp").input(input).run();
    has(&answers, &["\"instructions\"", "RoutinesRun"]);
    // Half of what 0.1.0 sent.
    assert!(answers.len() <= 2153, "{} bytes", answers.len());
}

#[test]
fn the_stateless_revision_needs_no_handshake() {
    let repo = Repo::new();
    let mut client = Client::new(&repo);
    for name in [
        "claude-mcp-server-discover",
        "codex-mcp-server-discover",
        "copilot-mcp-discover",
    ] {
        let answer = client.ask(&payload(name));
        assert_eq!(answer.find("id"), Json::parse(&payload(name)).find("id"));
        assert_eq!(
            [
                "result/supportedVersions/0",
                "result/resultType",
                "result/cacheScope"
            ]
            .map(|path| answer.at(path)),
            ["2026-07-28", "complete", "public"]
        );
    }
    let listed = client.ask(&request(1, "tools/list", META));
    let hints = |tool: &Json| {
        // One that is left out has the protocol's default.
        let defaults = [
            ("readOnlyHint", "f"),
            ("destructiveHint", "t"),
            ("openWorldHint", "t"),
        ];
        let mut letters = String::new();
        for (hint, default) in defaults {
            let path = format!("annotations/{hint}");
            letters += tool.find(&path).map_or(default, |_| &tool.at(&path)[..1]);
        }
        letters
    };
    assert_eq!(
        listed
            .find("result/tools")
            .unwrap()
            .items()
            .iter()
            .map(hints)
            .collect::<Vec<_>>(),
        ["fff", "ttf", "ftf", "ttf", "fft"]
    );
    has(
        listed.at("result/tools/0/description"),
        &["built-in cron tools"],
    );
    let refusal = client.ask(&request(
        1,
        "tools/list",
        &META.replace("2026-07-28", "2099-01-01"),
    ));
    assert_eq!(
        [refusal.at("error/code"), refusal.at("error/data/requested")],
        ["-32022", "2099-01-01"]
    );
}

#[test]
fn a_malformed_message_gets_an_error_and_the_server_carries_on() {
    let repo = Repo::new();
    let mut client = Client::new(&repo);
    for (line, code) in [
        ("{oops".into(), "-32700"),
        ("[]".into(), "-32600"),
        (
            r#"{"jsonrpc": "2.0", "id": null, "method": "ping"}"#.into(),
            "-32600",
        ),
        (r#"{"id": 1, "method": "ping"}"#.into(), "-32600"),
        (request(1, "tools/list", ""), "-32602"),
        (request(1, "resources/list", META), "-32601"),
        (tool_call(1, "Nothing", "{}"), "-32602"),
        (tool_call(1, "CronList", "[]"), "-32602"),
        ("x".repeat(17 << 20), "-32600"),
    ] {
        assert_eq!(client.ask(&line).at("error/code"), code);
    }
    assert_eq!(
        client
            .ask(&tool_call(9, "CronCreate", r#"{"prompt": "\ud83d"}"#))
            .at("id"),
        "9"
    );
    assert_eq!(
        client
            .ask(r#"{"jsonrpc": "2.0", "id": 12345678901234567890, "method": "ping"}"#)
            .at("id"),
        "12345678901234567890"
    );
}

#[test]
fn batches_are_answered_under_the_revision_that_has_them() {
    let repo = Repo::with(&[sh("a", "true")]);
    let mut client = Client::new(&repo);
    client.ask(&request(
        1,
        "initialize",
        r#""protocolVersion": "2025-03-26""#,
    ));
    let batch = format!(
        r#"[{}, {{"jsonrpc": "2.0", "method": "x"}}, {}]"#,
        request(2, "ping", ""),
        tool_call(3, "RoutinesRun", "{}")
    );
    assert_eq!(
        client
            .ask(&batch)
            .items()
            .iter()
            .map(|answer| answer.at("id"))
            .collect::<Vec<_>>(),
        ["2", "3"]
    );
}

#[test]
fn the_cron_tools_share_the_commands_store() {
    let repo = Repo::new();
    let mut client = Client::new(&repo);
    let (failed, created) = client.tool(
        "CronCreate",
        r#"{"cron": "7 9 * * *", "prompt": "hello", "recurring": false, "in": null}"#,
    );
    assert!(!failed && created.contains("recurring: false"));
    assert_eq!(client.tool("CronList", "{}").1 + "\n", repo.ok("cron list"));
    let id = crate::cron_tasks::id_of(&created);
    assert_eq!(
        client.tool("CronDelete", &format!(r#"{{"id": "{id}"}}"#)),
        (false, format!("Deleted cron job {id}."))
    );
    for (arguments, cause) in [
        (r#"{"cron": "61 * * * *", "prompt": "x"}"#, "minute"),
        (r#"{"cron": "@daily"}"#, "needs the argument \"prompt\""),
        (r#"{"cron": "@daily", "in": "1m", "prompt": "x"}"#, "either"),
        (
            r#"{"cron": "@daily", "prompt": "x", "recuring": false}"#,
            "did you mean recurring?",
        ),
        (
            r#"{"cron": "@daily", "prompt": "x", "keep": "yes"}"#,
            "boolean",
        ),
    ] {
        let (failed, message) = client.tool("CronCreate", arguments);
        assert!(failed && message.contains(cause), "{message}");
    }
    client.ask(&request(1, "initialize", ""));
    let from_codex = payload("codex-mcp-tools-call")
        .replace("cron_list", "CronCreate")
        .replace("{}", r#"{"in": "1m", "prompt": "x"}"#);
    let id = crate::cron_tasks::id_of(client.ask(&from_codex).at("result/content/0/text"));
    assert_eq!(
        Json::parse(&repo.read(&format!(".git/routines/cron/{id}.json"))).at("owner"),
        "00000000-0000-4000-8000-000000000005"
    );
}

#[test]
fn a_long_run_blocks_no_other_request() {
    let repo = Repo::with(&[sh("slow", &format!("{GATE}; echo broken; exit 1"))]);
    let mut client = Client::new(&repo);
    client.send(&tool_call(7, "RoutinesRun", "{}"));
    eventually(|| {
        client
            .tool("RoutinesStatus", "{}")
            .1
            .contains("running: slow")
    });
    repo.open_gate();
    let answer = client.receive();
    assert_eq!(
        [answer.at("id"), answer.at("result/isError")],
        ["7", "false"]
    );
    has(
        answer.at("result/content/0/text"),
        &["1 of 1 need a look", "--- slow (fail) ---\nbroken"],
    );
    let (failed, message) = client.tool("RoutinesRun", r#"{"name": "--help"}"#);
    assert!(
        failed && message.contains("no routine named --help"),
        "{message}"
    );
}

#[test]
fn a_run_goes_on_when_it_is_cancelled_or_its_client_goes() {
    for ending in ["cancels", "leaves", "kills the server's group"] {
        let repo = Repo::with(&[sh("slow", GATE)]);
        let mut call = repo.call("mcp");
        call.command.process_group(0);
        let mut client = Client::of(call);
        client.send(&tool_call(7, "RoutinesRun", r#"{"name": "slow"}"#));
        eventually(|| repo.row("slow").at("running") == "true");
        if ending == "cancels" {
            client.send(
                r#"{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}}"#,
            );
            assert_eq!(client.ask(&request(8, "ping", "")).at("id"), "8");
            repo.open_gate();
            repo.settle();
            assert_eq!(client.ask(&request(9, "ping", "")).at("id"), "9");
        } else if ending != "leaves" {
            repo.shell(&format!("kill -s KILL -- -{}", client.server.id()))
                .run();
        }
        drop(client);
        repo.open_gate();
        repo.settle();
        assert_eq!(repo.row("slow").at("status"), "ok", "{ending}");
    }
}

#[test]
fn a_run_that_outlasts_the_wait_is_answered_and_goes_on() {
    let repo = Repo::with(&[sh("slow", GATE)]);
    let mut client = Client::new(&repo);
    let (failed, text) = client.tool("RoutinesRun", r#"{"wait": "1s"}"#);
    assert!(
        !failed && text.starts_with("The run of slow has not ended"),
        "{text}"
    );
    repo.open_gate();
    eventually(|| repo.row("slow").at("status") == "ok");
    assert_eq!(client.ask(&request(8, "ping", "")).at("id"), "8");
    let (failed, text) = client.tool("RoutinesRun", r#"{"wait": "soon"}"#);
    assert!(failed && text.contains("must be a duration"), "{text}");
}

#[test]
fn with_no_name_findings_run_again_and_are_told_by_their_excerpts() {
    let script = r#"test -e "$OUT/mended" && exit; echo 'error: no total'; yes 'test ... ok' | head -99; exit 1"#;
    let repo = Repo::with(&[sh("fine", "true"), sh("broken", script)]);
    let mut client = Client::of(repo.call("mcp").at("2027-03-01T12:00:00Z"));
    let mut run = || client.tool("RoutinesRun", "{}").1;
    has(
        &run(),
        &[
            "Ran fine, broken.\n",
            "--- broken (fail) ---\nerror: no total",
        ],
    );
    repo.write("../out/mended", "");
    has(
        &run(),
        &["Ran broken.\n", "routines: none of 2 need a look"],
    );
    has(
        &run(),
        &["Nothing ran: no routine is due or needs a look.\n"],
    );
}

#[test]
fn a_message_with_too_many_values_is_refused_and_the_server_carries_on() {
    let repo = Repo::new();
    let mut client = Client::new(&repo);
    client.ask(&request(
        1,
        "initialize",
        r#""protocolVersion": "2025-03-26""#,
    ));
    let zeros = |count: usize| format!("[{}0]", "0,".repeat(count - 1));
    assert_eq!(
        client.ask(&zeros(8_000_000)).at("error/message"),
        "message:1:200000: more values than the limit of 100000"
    );
    assert_eq!(
        client.ask(&zeros(101)).at("error/message"),
        "the batch has more requests than the limit of 100"
    );
    assert_eq!(client.ask(&zeros(100)).items().len(), 100);
}

#[test]
fn runs_go_on_after_the_binary_is_replaced() {
    if !sys::IS_LINUX {
        return eprintln!("not checked: only Linux can start a program whose file is gone");
    }
    let repo = Repo::with(&[sh("a", "true")]);
    repo.copy_binary("../bin/copy");
    let mut client = Client::of(repo.program(repo.base.join("bin/copy")).args(["mcp"]));
    client.ask(&request(1, "ping", ""));
    repo.shell("rm ../bin/copy").run();
    repo.copy_binary("../bin/copy");
    let (failed, text) = client.tool("RoutinesRun", "{}");
    assert!(!failed, "{text}");
    assert_eq!(repo.row("a").at("status"), "ok");
}
