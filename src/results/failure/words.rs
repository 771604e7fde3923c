//! The vocabulary that tools share, and the shapes of paths and positions.
//!
//! A word belongs here only if unrelated tools use it alike.

use crate::text;
use crate::text::is_among;

/// How much of a line is split, since its tokens take eight times its memory.
pub const SPLIT_BYTES: usize = 16 << 10;
/// How much of a path or a heading counts. It may be gone over many times.
pub const NAME_BYTES: usize = 300;
/// What an arrow to a position starts with.
pub const ARROWS: &str = "-╭┌,";
pub const DIGITS: &str = "0123456789";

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
        | "unbound" | "leak" | "would" | "missed" | "exceeded" | "exceeds" | "forbidden"
        | "incompatible" => Sign::Trouble,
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
    const NOUNS: &str = "error warning failure failed failing fail passed passing test file problem issue example \
        offense violation assertion skipped suite spec check vulnerability total subtest finding package module case run fixable";
    is_among(word.strip_suffix('s').unwrap_or(word), NOUNS)
        || is_among(word, "pass vulnerabilities")
}

/// Whether `word`, in lower case, is a unit of time or memory.
pub fn is_unit(word: &str) -> bool {
    const UNITS: &str =
        "m n u µ μ h sec second millisecond msec min minute kb mb gb kib mib gib wallclock";
    word == "s" || is_among(word.strip_suffix('s').unwrap_or(word), UNITS)
}

/// Whether `text` contains one of `phrases`, which have `|` between them.
pub fn has_any(text: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| text.contains(phrase))
}

/// Whether `text` starts with one of `characters`.
pub fn opens_with(text: &str, characters: &str) -> bool {
    text.starts_with(|first| characters.contains(first))
}

/// Whether `text` ends with one of `characters`.
pub fn ends_in(text: &str, characters: &str) -> bool {
    text.ends_with(|last| characters.contains(last))
}

/// `text` from the first character that is not one of `characters`.
pub fn after_any<'a>(text: &'a str, characters: &str) -> &'a str {
    text.trim_start_matches(|next| characters.contains(next))
}

pub fn has_letter(text: &str) -> bool {
    text.contains(char::is_alphabetic)
}

/// The tokens at the start of `line`: what stands between its spaces.
pub fn split(line: &str) -> Vec<&str> {
    text::head(line, SPLIT_BYTES).split_whitespace().collect()
}

/// `token` without the brackets, quotes and punctuation around it.
pub fn bare(token: &str) -> &str {
    token.trim_matches(|character: char| !character.is_alphanumeric())
}

pub fn is_number(word: &str) -> bool {
    opens_with(word, DIGITS)
        && word
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b".,".contains(&byte))
}

/// Whether `token` looks like a file: `src/cart`, or `cart.rs`.
pub fn is_path(token: &str) -> bool {
    let token = bare(token);
    let has_folder = token.contains('/') && has_letter(token);
    (has_extension(token) || has_folder || token.ends_with("file"))
        && !token.starts_with("http")
        && token != "file"
}

pub fn has_extension(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(_, extension)| {
        (1..=6).contains(&extension.len())
            && !opens_with(extension, DIGITS)
            && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

/// Where the position starts in a token such as `cart.rs:10:5`, `cart.ts(7,24)` or `Cart.java:[7,24]`.
pub fn position_in(token: &str) -> Option<usize> {
    for (at, _) in text::head(token, NAME_BYTES).match_indices([':', '(', '[']) {
        let after = &token[at + 1..];
        let after = after.strip_prefix('[').unwrap_or(after);
        // `test_sum[7]` has a parameter, not a position.
        let is_parameter = opens_with(&token[at..], "[") && !ends_in(token, ",:");
        let is_file = |name| is_path(name) || (token.starts_with('.') && has_letter(name));
        if opens_with(after, DIGITS) && !is_parameter && is_file(&token[..at]) {
            return Some(at);
        }
    }
    None
}

pub fn has_path(line: &str) -> bool {
    split(line)
        .iter()
        .any(|token| is_path(token) || position_in(token).is_some())
}

pub fn has_position(line: &str) -> bool {
    split(line).iter().any(|token| position_in(token).is_some())
}

/// Whether `token` is a line and column alone, such as `5:10`.
pub fn is_bare_position(token: &str) -> bool {
    let parts = token.trim_end_matches(':').split_once(':');
    parts.is_some_and(|(line, column)| is_number(line) && is_number(column))
}

/// Whether `word` is a rule's or an error's code, such as `F821` or `SC2086`.
pub fn is_code(word: &str) -> bool {
    let word = word.split(':').next().unwrap_or_default();
    let digits = word.trim_start_matches(|letter: char| letter.is_ascii_uppercase());
    let letters = word.len() - digits.len();
    (1..=4).contains(&letters)
        && (2..=5).contains(&digits.len())
        && word.len() >= 4
        && is_number(digits)
}

/// Whether `text` points into code that is not the project's own.
pub fn is_in_library(text: &str) -> bool {
    const MARKS: &str = "node_modules/|node:|-packages/|/usr/|/rustc/|/gems/|vendor/|.cargo/|java.base/|org.junit|\
        /lib/python|/go/src/|/pkg/mod/|<frozen|(<anonymous>)|(index |(native)";
    has_any(text, MARKS)
}

/// Whether `word` is a time of day, such as `12:30:05.120`.
pub fn is_clock(word: &str) -> bool {
    word.matches(':').count() == 2 && word.split(':').all(is_number)
}
