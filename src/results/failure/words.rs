//! The vocabulary that tools share, and the shapes of paths and positions.
//!
//! A word belongs here only if unrelated tools use it alike.

/// What a word suggests about its line.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    /// A failure, where it stands as a label; in a sentence it may be part of a test's name.
    Error,
    /// Something is amiss, in a sentence.
    Trouble,
    Warning,
    /// Advice or chatter.
    Note,
    Pass,
    /// One side of a comparison.
    Value,
    /// A step that is under way or over.
    Progress,
}

/// `word` is in lower case.
pub fn sign(word: &str) -> Option<Sign> {
    Some(match word {
        "error" | "err" | "errored" | "fail" | "failed" | "failure" | "fatal" | "panic"
        | "panicked" | "exception" | "traceback" | "critical" | "severe" | "assertion"
        | "aborted" | "segmentation" | "crashed" => Sign::Error,
        "cannot" | "can't" | "couldn't" | "doesn't" | "unable" | "not" | "denied" | "refused"
        | "missing" | "invalid" | "undefined" | "unexpected" | "unknown" | "unresolved"
        | "mismatch" | "broken" | "killed" | "timed" | "timeout" | "such" | "wrong" | "illegal"
        | "differ" | "differs" | "violation" | "uncaught" | "unhandled" | "incorrectly"
        | "unbound" => Sign::Trouble,
        "warning" | "warn" | "warnings" | "deprecated" | "deprecation" => Sign::Warning,
        "note" | "help" | "hint" | "info" | "information" | "notice" | "debug" | "trace" => {
            Sign::Note
        }
        "ok" | "pass" | "passed" | "success" | "successful" | "succeeded" | "skip" | "skipped"
        | "ignored" | "xfail" | "xpass" | "pending" => Sign::Pass,
        "expected" | "expecting" | "expect" | "actual" | "received" | "got" | "want" | "wanted"
        | "left" | "right" | "assert" | "obtained" | "but" => Sign::Value,
        "compiling" | "checking" | "building" | "built" | "downloading" | "downloaded"
        | "installing" | "running" | "run" | "ran" | "start" | "starting" | "started"
        | "finished" | "done" | "collecting" | "scanning" | "linting" | "loading" | "entering"
        | "leaving" | "subtest" | "linking" | "fetching" | "resolving" | "blocking"
        | "processing" | "analyzing" | "completed" => Sign::Progress,
        _ => return None,
    })
}

/// Whether tools report totals of `word`, which is in lower case.
pub fn is_counted(word: &str) -> bool {
    matches!(
        word.strip_suffix('s').unwrap_or(word),
        "error"
            | "warning"
            | "failure"
            | "failed"
            | "failing"
            | "fail"
            | "passed"
            | "passing"
            | "pas"
            | "test"
            | "file"
            | "problem"
            | "issue"
            | "example"
            | "offense"
            | "violation"
            | "assertion"
            | "skipped"
            | "suite"
            | "spec"
            | "check"
            | "vulnerability"
            | "vulnerabilitie"
            | "total"
            | "subtest"
            | "finding"
            | "package"
            | "module"
            | "case"
            | "run"
            | "fixable"
    )
}

/// Whether `word`, in lower case, is a unit of time or memory.
pub fn is_unit(word: &str) -> bool {
    matches!(
        word.strip_suffix('s').unwrap_or(word),
        "" | "m"
            | "n"
            | "u"
            | "µ"
            | "μ"
            | "h"
            | "sec"
            | "second"
            | "millisecond"
            | "msec"
            | "min"
            | "minute"
            | "kb"
            | "mb"
            | "gb"
            | "kib"
            | "mib"
            | "gib"
            | "wallclock"
    ) && !word.is_empty()
}

/// `token` without the brackets, quotes and punctuation around it.
pub fn bare(token: &str) -> &str {
    token.trim_matches(|character: char| !character.is_alphanumeric())
}

pub fn is_number(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit())
        && word
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b".,".contains(&byte))
}

/// Whether `token` looks like a file: `src/cart`, or `cart.rs`.
pub fn is_path(token: &str) -> bool {
    let token = bare(token);
    let has_extension = token.rsplit_once('.').is_some_and(|(_, extension)| {
        (1..=6).contains(&extension.len())
            && extension.starts_with(char::is_alphabetic)
            && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
    });
    let has_folder = token.contains('/') && token.contains(char::is_alphabetic);
    (has_extension || has_folder || token.ends_with("file"))
        && !token.starts_with("http")
        && token != "file"
}

/// Where the position starts in a token such as `cart.rs:10:5`, `cart.ts(7,24)` or `Cart.java:[7,24]`.
pub fn position_in(token: &str) -> Option<usize> {
    for (at, _) in token.match_indices([':', '(']) {
        let after = token[at + 1..].trim_start_matches('[');
        if after.starts_with(|first: char| first.is_ascii_digit()) && is_path(&token[..at]) {
            return Some(at);
        }
    }
    None
}

/// Whether `token` is a line and column alone, such as `5:10`.
pub fn is_bare_position(token: &str) -> bool {
    let parts = token.trim_end_matches(':').split_once(':');
    parts.is_some_and(|(line, column)| is_number(line) && is_number(column))
}

/// Whether `word` is a rule's or an error's code, such as `F821` or `SC2086`.
pub fn is_code(word: &str) -> bool {
    let digits = word.trim_start_matches(|letter: char| letter.is_ascii_uppercase());
    (1..=4).contains(&(word.len() - digits.len()))
        && (3..=5).contains(&digits.len())
        && is_number(digits)
}

/// Whether `text` points into code that is not the project's own.
pub fn is_in_library(text: &str) -> bool {
    const MARKS: &[&str] = &[
        "node_modules/",
        "node:",
        "-packages/",
        "/usr/",
        "/rustc/",
        "/gems/",
        "vendor/",
        ".cargo/",
        "java.base/",
        "org.junit",
        "/lib/python",
        "<frozen",
        "(<anonymous>)",
    ];
    MARKS.iter().any(|mark| text.contains(mark))
}
