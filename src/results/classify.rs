//! What an exit code and its output mean. When in doubt a failure stays a failure.

use super::outcome::{Outcome, Status};
use crate::registry::Routine;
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
    "tunnel connection failed",
    "spurious network error",
    "you're using offline mode",
    "urlopen error timed out",
    "eai_again",
    "getaddrinfo enotfound",
    "enetunreach",
    "ehostunreach",
];
/// These may as well mean that the project's own server is down, so they count only with `network`.
const UNREACHED: &[&str] = &[
    "connection refused",
    "connection timed out",
    "couldn't connect to server",
    "could not connect to server",
    "failed to establish a new connection",
    "econnrefused",
    "connect etimedout",
    "fetch failed",
];
const CERTIFICATE: &[&str] = &[
    "certificate",
    "cert_has_expired",
    "self_signed_cert",
    "unable_to_verify_leaf",
    "err_tls_cert",
];
const BLOCKED_WRITE: &[&str] = &[
    "permission denied",
    "permissiondenied",
    "eacces",
    "invalid cross-device link",
];

/// The forms in which tools report a refused system call, as opposed to merely naming the error.
const REPORTED_REFUSAL: &[&str] = &[": permission denied", "] permission denied"];
const BLOCKED_NOTE: &str =
    "this looks like a blocked write: list the folder under \"writes\", or set \"confine\": false";

/// `code` is `None` after a timeout.
pub fn classify(
    routine: &Routine,
    root: &Path,
    code: Option<i32>,
    output: &str,
    confined: bool,
) -> Outcome {
    let outcome = |status, note: String| Outcome {
        status,
        note,
        code,
        ..Outcome::default()
    };
    let ending = code.map_or("timeout".into(), |code| format!("exit {code}"));
    let is_attention = code.is_some_and(|code| routine.attention_codes.contains(&code));
    // A tool's general failure code may be an attention code too, but 3 is always meant.
    let may_be_excused = code.is_none_or(|code| {
        code >= 0 && code != EXIT_SKIPPED && !(is_attention && code == EXIT_ATTENTION)
    });
    if may_be_excused && is_offline(routine, code, output) {
        return outcome(Status::Skipped, format!("looks offline ({ending})"));
    }
    let last = last_line(output);
    let module =
        missing_module(last).filter(|module| !reports_a_test(last) && !is_own_module(root, module));
    let mut finding = match (code, module) {
        // `generate; git diff --exit-code` passes when nothing could be generated, and ruff drops a file's lints.
        (Some(0), _)
            if confined && output.lines().any(|line| reports_blocked_write(line, root)) =>
        {
            return outcome(Status::Attention, format!("exit 0, but {BLOCKED_NOTE}"));
        }
        (Some(0), _) => return outcome(Status::Ok, String::new()),
        (Some(_), Some(module)) if may_be_excused => {
            let skipped = outcome(
                Status::Skipped,
                format!("missing dependency {module} ({ending})"),
            );
            // Without an exception's name, it is the module of `python -m` itself that is missing.
            return Outcome {
                could_not_start: !last.contains("Error"),
                ..skipped
            };
        }
        _ if is_attention => outcome(Status::Attention, format!("needs a look ({ending})")),
        (Some(EXIT_SKIPPED), _) => {
            return outcome(Status::Skipped, format!("not available here ({ending})"));
        }
        (Some(_), _) => outcome(Status::Fail, ending),
        (None, _) => outcome(
            Status::Timeout,
            "ran past its timeout and was stopped".into(),
        ),
    };
    if confined && mentions(output, BLOCKED_WRITE) && !output.contains("(publickey") {
        finding.add_note(BLOCKED_NOTE);
    }
    finding
}

fn mentions(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}

fn is_offline(routine: &Routine, code: Option<i32>, output: &str) -> bool {
    let (last, anywhere) = (last_line(output), || {
        mentions(output, OFFLINE) || mentions(output, UNREACHED)
    });
    let says_so = match code {
        // pip exits 0 with an empty list once it has used up its retries.
        Some(0) => routine.network && output.contains("Retry(total=0,") && anywhere(),
        _ if routine.network => !mentions(last, &["assert"]) && anywhere(),
        Some(_) => !reports_a_test(last) && mentions(last, OFFLINE),
        None => false,
    };
    says_so && !mentions(output, CERTIFICATE)
}

/// A failed assertion may quote any message at all.
fn reports_a_test(line: &str) -> bool {
    mentions(line, &["assert"]) || line.starts_with("FAIL")
}

/// A line whose paths are all absolute and outside the clone is about something else, such as `find /proc`.
fn reports_blocked_write(line: &str, root: &Path) -> bool {
    let mut paths = line
        .split([' ', '\'', '"', '`', '‘'])
        .skip(1)
        .filter(|word| word.starts_with('/'));
    mentions(line, REPORTED_REFUSAL)
        && (line.contains(&*root.to_string_lossy()) || paths.next().is_none())
}

fn missing_module(line: &str) -> Option<&str> {
    let name = line
        .split_once(": No module named ")?
        .1
        .trim_start_matches('\'');
    name.split(|character: char| !character.is_alphanumeric() && character != '_')
        .next()
        .filter(|name| !name.is_empty())
}

fn is_own_module(root: &Path, module: &str) -> bool {
    [root, &root.join("src")]
        .iter()
        .any(|folder| folder.join(module).is_dir() || folder.join(format!("{module}.py")).exists())
}
