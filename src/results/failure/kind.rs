//! What one line of output is, judged by itself.
//!
//! The rules are tried in order, and the first that fits decides.

use super::signs::Signs;
use super::words::{self, Sign, bare, ends_in, has_any, is_number, opens_with};
use crate::text;
use crate::text::is_among;

/// How much of a line is judged.
const JUDGED_BYTES: usize = 400;
pub const PASS_MARKS: &str = "✓✔√✅○↓↩";
pub const FAIL_MARKS: &str = "✗✘✖×✕❌●⨯";
const WARNING_MARKS: &str = "⚠‼";
const BARS: &str = "|│";
/// What a frame around a message is drawn with.
const FRAME: &str = "├┊╵";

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
    /// Names the report below it. Only its context shows that.
    Title,
    /// Quoted source code.
    Source,
    Warning,
    Note,
    Pass,
    Progress,
    Plain,
}

pub fn of(line: &str) -> Kind {
    let line = words::after_any(text::head(line, JUDGED_BYTES).trim(), FRAME).trim_start();
    if bare(line).is_empty() {
        return Kind::Blank;
    }
    // A logger may put its level before each line of quoted code.
    let after_level = line
        .split_once("] ")
        .filter(|(level, _)| level.starts_with('[') && words::has_letter(level));
    if has_gutter(line) || after_level.is_some_and(|(_, rest)| has_gutter(rest.trim_start())) {
        return Kind::Source;
    }
    let tokens = words::split(line);
    let mark = mark_of(&tokens);
    let signs = Signs::of(line);
    if mark == Some(Sign::Pass)
        || has_any(line, "# TODO|# SKIP|# skip")
        || [": Passed", " [OK]"]
            .iter()
            .any(|ending| line.ends_with(ending))
        || clears_file(&tokens)
        || finds_file_in_order(line, &signs)
    {
        Kind::Pass
    } else if tokens.len() > 4 && !words::has_letter(line) && !opens_with(line, "+-[{0123456789") {
        // One symbol for each test.
        Kind::Progress
    } else if is_place(line, tokens[0], &signs) {
        Kind::Place
    } else if is_total(line, &tokens, mark, &signs) {
        Kind::Total
    } else if line.contains(": *** [") {
        // It has a position, but that of the recipe which ran the failing command.
        Kind::Verdict
    } else if line == "● Console" {
        Kind::Note
    } else if has_any(line, ": Entering |: Leaving ") {
        Kind::Progress
    } else if mark == Some(Sign::Error) || has_any(line, "DATA RACE|: data race") {
        Kind::Error
    } else if mark == Some(Sign::Warning) {
        Kind::Warning
    } else {
        by_words(line, tokens[0], &signs)
    }
}

fn by_words(line: &str, first: &str, signs: &Signs) -> Kind {
    let is_failure = signs.has_error_label || signs.has_failed;
    let is_entry = is_entry(first, signs);
    // As in `cp: cannot stat 'a'`.
    let is_program = ends_in(first, ":") && !first.as_bytes()[0].is_ascii_uppercase();
    let is_complaint = signs.has_trouble && is_program && signs.first.is_none();
    // As in `no such key at cart.pl line 7`. After `#`, a position only says where a step is defined.
    let is_located_sentence = signs.after_position.is_some() && !line.contains(" # ");
    // As in `loading config: permission denied`.
    let is_stopped_step = signs.has_trouble && line.contains(": ");
    let is_note = signs.label == Some(Sign::Note) && !signs.has_error_label;
    let is_warning = signs.label == Some(Sign::Warning);
    if signs.has_pass_label && !signs.has_error_label && !is_entry && !signs.has_value {
        Kind::Pass
    } else if (is_warning || is_note) && signs.has_code {
        // A linter that leads or ends with a rule's code tends to fail on it, whatever its level.
        Kind::Trouble
    } else if is_warning {
        Kind::Warning
    } else if is_note {
        Kind::Note
    } else if signs.first == Some(Sign::Progress) && !is_failure && !is_stopped_step {
        Kind::Progress
    } else if is_failure && !is_specific(first, signs) && is_verdict(line, signs) {
        Kind::Verdict
    } else if signs.has_error_label || signs.has_code || is_entry || is_complaint {
        Kind::Error
    } else if signs.first == Some(Sign::Value) || is_changed(line) || first == "E" {
        Kind::Value
    } else if is_failure || signs.has_trouble || is_located_sentence {
        Kind::Trouble
    } else if signs.has_value {
        Kind::Value
    } else if signs.has_path && signs.words == 1 {
        Kind::Path
    } else if is_step(line, first) {
        Kind::Progress
    } else {
        Kind::Plain
    }
}

/// As in `reading... [ 40%] cart`. Only asked of a line that shows no sign of trouble.
fn is_step(line: &str, first: &str) -> bool {
    let is_compiler_call = line.contains(" -c ") && line.contains(" -o ");
    is_compiler_call
        || (line.contains("... [") && line.contains("%]"))
        || is_among(first, "updating Updating")
}

/// What a symbol says that comes before the first word, or right after a position.
fn mark_of(tokens: &[&str]) -> Option<Sign> {
    if tokens.starts_with(&["not", "ok"]) {
        return Some(Sign::Error);
    } else if tokens[0] == "ok" {
        return Some(Sign::Pass);
    }
    for token in tokens {
        let token = &token.trim_start_matches('[');
        if opens_with(token, PASS_MARKS) {
            // After a position, a tick says that the fault can be fixed.
            return (!words::is_bare_position(tokens[0])).then_some(Sign::Pass);
        } else if opens_with(token, FAIL_MARKS) {
            return Some(Sign::Error);
        } else if opens_with(token, WARNING_MARKS) || *token == "!" {
            return Some(Sign::Warning);
        } else if words::has_letter(token) && !ends_in(token, ":]") {
            break;
        }
    }
    None
}

/// Whether the line names a file, and says only that it is in order: `cart.json valid`, `cart.md: no issues found`.
fn clears_file(tokens: &[&str]) -> bool {
    let is_clear = match tokens[1..] {
        [word] | ["is", word] => is_among(word, "valid validates ok"),
        ["no", noun] | ["no", noun, "found"] => is_among(noun, "issues problems errors violations"),
        _ => false,
    };
    // After a position, the same words are a message about that line.
    is_clear && words::is_path(tokens[0]) && words::position_in(tokens[0]).is_none()
}

/// As in `no change for cart.toml`.
fn finds_file_in_order(line: &str, signs: &Signs) -> bool {
    const PHRASES: &str = "no change|No change|unchanged|Unchanged|already well|already formatted|already sorted|is up to date|is clean";
    let has_fault = signs.label.is_some() || signs.has_trouble || signs.after_position.is_some();
    signs.has_path && !has_fault && has_any(line, PHRASES)
}

/// Whether `line` starts like `12 | code`, `> 12 | code`, `12  code` or `| ^^^`.
fn has_gutter(line: &str) -> bool {
    let numbered = words::after_any(line, ">❯ ");
    let rest = words::after_any(numbered, words::DIGITS);
    // A diff has two columns of numbers.
    let has_bar = opens_with(words::after_any(rest, "0123456789 "), BARS);
    if rest.len() < numbered.len() {
        let has_gap = rest.starts_with("  ") || opens_with(rest, "\t");
        (has_bar || has_gap) && !has_any(rest, " ERROR | WARNING |  error ")
    } else {
        has_bar && opens_with(words::after_any(rest, "|│ "), "^~-_─╰+")
    }
}

fn is_place(line: &str, first: &str, signs: &Signs) -> bool {
    let Some(words_after) = signs.after_position else {
        return first == "at" && ends_in(line, ")");
    };
    let is_frame =
        is_among(first, "at from File") || (line.contains(":in ") && !line.contains("': "));
    let has_no_message = (words_after == 0 && signs.words <= 4)
        || (words_after == 2 && line.contains(": in "))
        || line.contains(" +0x");
    is_frame
        || (has_no_message && signs.label.is_none() && !signs.has_failed && !signs.has_pass_label)
}

fn is_total(line: &str, tokens: &[&str], mark: Option<Sign>, signs: &Signs) -> bool {
    // `✖ 3 problems` is a total, but `✖ adds 3 files` is a test.
    let is_failed_test =
        mark == Some(Sign::Error) && !tokens.get(1).is_some_and(|word| is_number(word));
    // So is a file's line in a summary, which gives several.
    let least = if signs.has_path { 2 } else { 1 };
    let is_row =
        opens_with(line, BARS) && ends_in(line, BARS) && !signs.has_path && !signs.has_failed;
    if is_row && tokens.iter().filter(|token| is_number(bare(token))).count() >= 2 {
        return true;
    }
    if let [noun, ":", number] = tokens
        && is_number(number)
        && words::is_counted(&noun.to_ascii_lowercase())
    {
        return true;
    }
    // As in `Found 1 error in cart.ts:7`, which reads otherwise once there are two.
    if tokens[0] == "Found" && signs.totals > 0 {
        return true;
    }
    // `- total: 900` is part of a diff.
    signs.totals >= least && !is_failed_test && !is_specific(tokens[0], signs) && !is_changed(line)
}

/// Whether the line leads with a position or a number such as `2)`, as an entry in a list of failures does.
fn is_entry(first: &str, signs: &Signs) -> bool {
    signs.after_position.is_some_and(|words| words > 0)
        || words::is_bare_position(first)
        || first.strip_suffix(')').is_some_and(is_number)
}

fn is_specific(first: &str, signs: &Signs) -> bool {
    is_entry(first, signs)
        || signs.after_position.is_some()
        || signs.has_value
        || signs.has_exception
        || signs.has_code
}

pub fn is_changed(line: &str) -> bool {
    opens_with(line, "+-") && !line.starts_with("--") && !line.starts_with("->")
}

/// Whether a line about a failure only passes on that of a command, as `make` and package managers do.
fn is_verdict(line: &str, signs: &Signs) -> bool {
    const PHRASES: &str = "exit code|exit status|exited with|non-zero|command failed|build fail|script|npm err|\
        elifecycle|failed with|test failed|tests failed|check failed|checks failed|...failed";
    let names_something =
        signs.has_path || signs.first == Some(Sign::Error) || has_any(line, "_|:| > ");
    signs.words == 1
        || (signs.words <= 3 && !names_something)
        || has_any(&line.to_ascii_lowercase(), PHRASES)
}
