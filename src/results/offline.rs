//! How tools say that there is no network.

use crate::text::last_line;

/// In lower case, from curl, git, ssh, cargo, npm, Node, pip, uv, gh, Go, Java and Python's HTTP libraries.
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
    "network is down",
    "no route to host",
    "tunnel connection failed",
    "connect tunnel failed",
    "spurious network error",
    "you're using offline mode",
    "urlopen error timed out",
    "eai_again",
    "getaddrinfo enotfound",
    "enetunreach",
    "enetdown",
    "ehostunreach",
    "unknownhostexception",
];
/// These may as well mean that the project's own server is down, so they count only with `network`.
const UNREACHED: &[&str] = &[
    "connection refused",
    "connection timed out",
    "connect timed out",
    "resolving timed out",
    "operation timed out",
    "server misbehaving",
    "i/o timeout",
    "tls handshake timeout",
    "couldn't connect to server",
    "could not connect to server",
    "error connecting to",
    "failed to establish a new connection",
    "from proxy after connect",
    "econnrefused",
    "connect etimedout",
    "fetch failed",
];
/// A bad certificate is a finding, whatever else is said.
const CERTIFICATE: &[&str] = &[
    "certificate",
    "cert_has_expired",
    "self_signed_cert",
    "unable_to_verify_leaf",
    "err_tls_cert",
];

/// Whether `output` says so. `code` is `None` after a timeout. Without `network`, only the last line counts.
pub fn is_offline(output: &str, code: Option<i32>, network: bool) -> bool {
    let last = last_line(output);
    let anywhere = || mentions(output, OFFLINE) || mentions(output, UNREACHED);
    let says_so = match code {
        // pip exits 0 with an empty list once it has used up its retries.
        Some(0) => network && output.contains("Retry(total=0,") && anywhere(),
        _ if network => !mentions(last, &["assert"]) && anywhere(),
        Some(_) => !reports_a_test(last) && mentions(last, OFFLINE),
        None => false,
    };
    says_so && !mentions(output, CERTIFICATE)
}

/// A failed assertion may quote any message at all.
pub fn reports_a_test(line: &str) -> bool {
    mentions(line, &["assert"]) || line.starts_with("FAIL")
}

fn mentions(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}
