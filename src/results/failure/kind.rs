//! What one line of output is, judged by itself.
//!
//! A word such as "error" counts where it stands as a label, and not inside a name, a path or a test's title.

use super::words::{self, Sign, bare, is_number};
use crate::text;

/// How much of a line is judged.
const JUDGED_BYTES: usize = 400;
const PASS_MARKS: [char; 6] = ['✓', '✔', '√', '✅', '○', '↓'];
const FAIL_MARKS: [char; 8] = ['✗', '✘', '✖', '×', '✕', '❌', '●', '⨯'];

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    /// Empty, or without a letter or digit.
    Blank,
    /// Reports a failure, or says something about a position in a file.
    Error,
    /// A sentence that may report a failure.
    Trouble,
    /// Says that something failed, but not what.
    Verdict,
    Total,
    /// One side of a comparison, or a line that a diff changes.
    Value,
    /// A position with no message, such as a stack frame.
    Place,
    /// A file's name alone.
    Path,
    /// Quoted source code.
    Source,
    Warning,
    Note,
    Pass,
    Progress,
    Plain,
}

/// What the words of a line suggest.
#[derive(Default)]
struct Signs {
    /// The first word that stands as a label.
    label: Option<Sign>,
    first: Option<Sign>,
    words: usize,
    has_failed: bool,
    has_trouble: bool,
    has_value: bool,
    has_pass_label: bool,
    has_error_label: bool,
    has_count: bool,
    has_code: bool,
    has_path: bool,
    has_exception: bool,
    /// How many words follow the first position in a file.
    after_position: Option<usize>,
}

pub fn of(line: &str) -> Kind {
    let line = text::head(line, JUDGED_BYTES).trim();
    if !line.contains(char::is_alphanumeric) {
        return Kind::Blank;
    }
    if has_gutter(line) {
        return Kind::Source;
    }
    let tokens: Vec<&str> = line.split_whitespace().collect();
    let signs = Signs::of(line, &tokens);
    let marks = text::head(line, line.find(char::is_alphanumeric).unwrap_or(0));
    let has_fail_mark = marks.contains(FAIL_MARKS) || line.starts_with("not ok");
    if marks.contains(PASS_MARKS) || line.contains("# TODO") || line.contains("# SKIP") {
        return Kind::Pass;
    }
    if is_place(line, &tokens, &signs) {
        return Kind::Place;
    }
    let is_located = signs.after_position.is_some() || words::is_bare_position(tokens[0]);
    let is_numbered = tokens[0].strip_suffix(')').is_some_and(is_number);
    let is_specific =
        is_located || is_numbered || signs.has_value || signs.has_exception || signs.has_code;
    let first_word = bare(&line[marks.len()..])
        .split(' ')
        .next()
        .unwrap_or_default();
    let names_failure = is_specific || signs.has_path || (has_fail_mark && !is_number(first_word));
    if signs.has_count && !names_failure {
        return Kind::Total;
    }
    if has_fail_mark {
        return if line == "● Console" {
            Kind::Note
        } else {
            Kind::Error
        };
    }
    if signs.has_pass_label
        && !signs.has_error_label
        && !is_located
        && !signs.has_value
        && !is_numbered
    {
        return Kind::Pass;
    }
    match signs.label {
        Some(Sign::Warning) => return Kind::Warning,
        Some(Sign::Note) if !signs.has_error_label => {
            return if signs.has_code {
                Kind::Warning
            } else {
                Kind::Note
            };
        }
        _ => {}
    }
    if signs.first == Some(Sign::Progress) && !signs.has_error_label && !signs.has_failed {
        return Kind::Progress;
    }
    let is_failure = signs.has_error_label || signs.has_failed;
    if is_failure && !is_specific && is_verdict(line, &signs) {
        return Kind::Verdict;
    }
    // As in `cp: cannot stat 'a'`.
    let is_complaint = signs.has_trouble && tokens[0].ends_with(':') && signs.first.is_none();
    if signs.has_error_label || is_located || is_numbered || is_complaint || signs.has_code {
        Kind::Error
    } else if signs.first == Some(Sign::Value) || is_changed(line) || tokens[0] == "E" {
        Kind::Value
    } else if is_failure || signs.has_trouble {
        Kind::Trouble
    } else if signs.has_value {
        Kind::Value
    } else if signs.has_path && signs.words == 1 {
        Kind::Path
    } else {
        Kind::Plain
    }
}

impl Signs {
    fn of(line: &str, tokens: &[&str]) -> Signs {
        let mut signs = Signs::default();
        let mut before = "";
        let mut lower_before = String::new();
        let mut after_number = usize::MAX;
        for (at, &token) in tokens.iter().enumerate() {
            // `error[E0308]:` and `FAIL(3)` are their first word.
            let whole = bare(token);
            let word = whole.split(['[', '(']).next().unwrap_or_default();
            let word = word.rsplit("...").next().unwrap_or_default();
            let lower = word.to_lowercase();
            if word.is_empty() {
                before = token;
                continue;
            }
            let is_last = at + 1 == tokens.len();
            signs.note_position(&lower_before, token);
            let sign = signs.sign_of(word, &lower, token, is_last);
            let is_shouted = word.len() > 1 && !word.contains(char::is_lowercase);
            let is_set_apart =
                token.ends_with([':', ']', '!']) || token.contains("]:") || token.ends_with("):");
            let follows_label = before.ends_with([':', ']'])
                || before.ends_with("..")
                || token.contains("...")
                || token.starts_with("***")
                || words::is_bare_position(before)
                || words::position_in(before).is_some();
            let is_first = signs.words == 0;
            match sign {
                Some(Sign::Pass) => {
                    let is_result = is_last
                        || tokens[at + 1].starts_with(['(', '['])
                        || is_number(tokens[at + 1]);
                    signs.has_pass_label |= is_shouted && before != "not"
                        || (is_first && lower == "ok")
                        || ((follows_label || is_first) && is_result);
                }
                Some(Sign::Error | Sign::Warning | Sign::Note) => {
                    let is_opening = is_first
                        && (word.starts_with(char::is_uppercase)
                            || !line.starts_with('#') && tokens.len() < 3
                            || sign != Some(Sign::Note) && lower.len() > 4);
                    let is_label = is_shouted
                        || is_set_apart
                        || is_opening
                        || (follows_label && !before.starts_with("Subtest"))
                        || before == "npm"
                        || signs.has_exception
                        || lower == "panicked";
                    if is_label {
                        signs.label = signs.label.or(sign);
                        signs.has_error_label |= sign == Some(Sign::Error);
                    }
                    signs.has_failed |= lower == "failed";
                }
                Some(Sign::Trouble) => signs.has_trouble = true,
                Some(Sign::Value) => {
                    signs.has_value |= !["left", "right", "but"].contains(&&*lower) || is_set_apart
                }
                _ => {}
            }
            if words::is_counted(&lower) && after_number < 2 {
                signs.has_count = true;
            }
            if is_number(word)
                && words::is_counted(&lower_before)
                && (before.ends_with(':') || is_last && signs.words == 1)
                && lower_before != "error"
            {
                signs.has_count = true;
            }
            if let Some((name, number)) = lower.split_once('=') {
                signs.has_count |= words::is_counted(name) && is_number(number);
            }
            after_number = if is_number(word) && !token.ends_with([')', ':']) {
                0
            } else {
                after_number.saturating_add(1)
            };
            if is_first {
                signs.first = sign;
            }
            signs.has_code |= signs.words < 2 && words::is_code(word);
            signs.has_path |= words::is_path(token);
            signs.words += 1;
            before = token;
            lower_before = lower;
        }
        signs.has_value |= [" != ", " !== ", " == "]
            .iter()
            .any(|sign| line.contains(sign));
        signs
    }

    fn note_position(&mut self, before: &str, token: &str) {
        if let Some(count) = &mut self.after_position {
            *count += 1;
        } else if let Some(at) = words::position_in(token) {
            // As in `cart.c:7:message`.
            let has_message = token[at..].contains(char::is_alphabetic) && !token.ends_with(":in");
            self.after_position = Some(usize::from(has_message));
        } else if before == "line" && self.has_path && is_number(bare(token)) {
            self.after_position = Some(0);
        }
    }

    /// Class names such as `KeyError:` and `DeprecationWarning:` count like their last word.
    fn sign_of(&mut self, word: &str, lower: &str, token: &str, is_last: bool) -> Option<Sign> {
        let stands_alone = token.ends_with(':')
            || (is_last
                && (self.words == 0 || self.after_position.is_some())
                && !word.starts_with("test"));
        let is_class =
            |suffix: &str| stands_alone && word.len() > suffix.len() && word.ends_with(suffix);
        if is_class("Error") || is_class("Exception") {
            self.has_exception = true;
            Some(Sign::Error)
        } else if is_class("Warning") {
            Some(Sign::Warning)
        } else {
            words::sign(lower)
        }
    }
}

/// Whether `line` starts like `12 | code`, `> 12 | code` or `| ^^^`.
fn has_gutter(line: &str) -> bool {
    let numbered = line.trim_start_matches(['>', '❯', ' ']);
    let rest = numbered.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let has_number = rest.len() < numbered.len();
    let is_bar = rest.trim_start().starts_with(['|', '│']);
    // A table's row has more bars.
    (is_bar && (has_number || line.matches(['|', '│']).count() == 1))
        || (has_number && rest.starts_with("  ") && !rest.contains("error"))
}

fn is_place(line: &str, tokens: &[&str], signs: &Signs) -> bool {
    let is_frame = ["at", "from", "File"].contains(&tokens[0])
        || line.contains(":in ") && !line.contains("': ");
    match signs.after_position {
        Some(after) => {
            is_frame
                || (signs.label.is_none()
                    && !signs.has_failed
                    && (after == 0 && signs.words <= 4
                        || line.contains(": in ") && after == 2
                        || line.contains(" +0x")))
        }
        None => tokens[0] == "at" && line.ends_with(')'),
    }
}

fn is_changed(line: &str) -> bool {
    line.starts_with(['+', '-']) && !line.starts_with("--") && !line.starts_with("->")
}

/// Whether a line about a failure only passes on that of a command, as `make` and package managers do.
fn is_verdict(line: &str, signs: &Signs) -> bool {
    const PHRASES: &[&str] = &[
        "exit code",
        "exit status",
        "exited with",
        "non-zero",
        "command failed",
        "build fail",
        "script",
        "*** [",
        "npm err",
        "elifecycle",
        "failed with",
        "test failed",
        "tests failed",
        "check failed",
        "checks failed",
        "...failed",
    ];
    let lower = line.to_lowercase();
    (signs.words <= 3 && !signs.has_path && signs.first != Some(Sign::Error))
        && !line.contains(['_', ':'])
        || signs.words == 1
        || PHRASES.iter().any(|phrase| lower.contains(phrase))
}
