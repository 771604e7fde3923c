//! What an exit code and its output mean. When in doubt a failure stays a failure.

use super::outcome::{Outcome, Status};
use super::registry::Routine;
use crate::text::last_line;
use std::path::Path;

const EXIT_ATTENTION: i32 = 3;
pub const EXIT_SKIPPED: i32 = 75;

/// In lower case, from curl, git, ssh, cargo, npm, node, pip, uv, go and Python's HTTP libraries.
const OFFLINE: &[&str] = &[
    "could not resolve host",
    "could not resolve proxy",
    "couldn't resolve host",
    "temporary failure in name resolution",
    "name or service not known",
    "nodename nor servname provided",
    "no address associated with hostname",
    "failed to lookup address information",
    "failed to resolve '",
    "no such host",
    "dns error",
    "network is unreachable",
    "no route to host",
    "connection refused",
    "connection timed out",
    "couldn't connect to server",
    "could not connect to server",
    "failed to establish a new connection",
    "tunnel connection failed",
    "spurious network error",
    "you're using offline mode",
    "urlopen error timed out",
    "eai_again",
    "getaddrinfo enotfound",
    "econnrefused",
    "enetunreach",
    "ehostunreach",
    "connect etimedout",
    "fetch failed",
];
const CERTIFICATE: &[&str] =
    &["certificate", "cert_has_expired", "self_signed_cert", "unable_to_verify_leaf", "err_tls_cert"];
const BLOCKED_WRITE: &[&str] = &["permission denied", "permissiondenied", "eacces", "invalid cross-device link"];

/// `code` is `None` after a timeout.
pub fn classify(routine: &Routine, root: &Path, code: Option<i32>, output: &str, confined: bool) -> Outcome {
    let outcome = |status, note: String| Outcome { status, note, code, ..Outcome::default() };
    let ending = code.map_or("timeout".into(), |code| format!("exit {code}"));
    let offline = || outcome(Status::Skipped, format!("looks offline ({ending})"));
    if code == Some(0) {
        // pip exits 0 with an empty list once it has used up its retries.
        let gave_up = routine.network && output.contains("Retry(total=0,") && looks_offline(output);
        // ruff drops all of a file's lints when it cannot save a fix, and still exits 0.
        let lost_lints = confined && output.contains("Failed to lint") && mentions(output, BLOCKED_WRITE);
        return match (gave_up, lost_lints) {
            (true, _) => offline(),
            (_, true) => {
                outcome(Status::Attention, "exit 0, but a blocked write left files unchecked; add --no-fix".into())
            }
            _ => outcome(Status::Ok, String::new()),
        };
    }
    let offline_anywhere = routine.network && code.is_none_or(|code| code > 0) && looks_offline(output);
    let last = last_line(output);
    let mut finding = match code {
        // A tool's general failure code may be an attention code too, but 3 is always meant.
        Some(code) if routine.attention_codes.contains(&code) && (code == EXIT_ATTENTION || !offline_anywhere) => {
            outcome(Status::Attention, format!("needs a look ({ending})"))
        }
        Some(EXIT_SKIPPED) => return outcome(Status::Skipped, format!("not available here ({ending})")),
        _ if offline_anywhere => return offline(),
        None => outcome(Status::Timeout, "ran past its timeout and was stopped".into()),
        Some(code) if code < 0 || reports_a_test(last) => outcome(Status::Fail, ending),
        Some(_) => match missing_module(last).filter(|module| !is_own_module(root, module)) {
            Some(module) => {
                let skipped = outcome(Status::Skipped, format!("missing dependency {module} ({ending})"));
                // Without an exception's name, it is the module of `python -m` itself that is missing.
                return Outcome { could_not_start: !last.contains("Error"), ..skipped };
            }
            None if looks_offline(last) && !mentions(output, CERTIFICATE) => return offline(),
            None => outcome(Status::Fail, ending),
        },
    };
    if confined && mentions(output, BLOCKED_WRITE) && !output.contains("(publickey") {
        finding
            .add_note("this looks like a blocked write: list the folder under \"writes\", or set \"confine\": false");
    }
    finding
}

fn mentions(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}

fn looks_offline(text: &str) -> bool {
    mentions(text, OFFLINE) && !mentions(text, CERTIFICATE)
}

/// A failed assertion may quote any message at all.
fn reports_a_test(line: &str) -> bool {
    mentions(line, &["assert"]) || line.starts_with("FAIL")
}

fn missing_module(line: &str) -> Option<&str> {
    let name = line.split_once(": No module named ")?.1.trim_start_matches('\'');
    name.split(|character: char| !character.is_alphanumeric() && character != '_')
        .next()
        .filter(|name| !name.is_empty())
}

fn is_own_module(root: &Path, module: &str) -> bool {
    [root, &root.join("src")]
        .iter()
        .any(|folder| folder.join(module).is_dir() || folder.join(format!("{module}.py")).exists())
}
