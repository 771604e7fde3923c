//! What broke, on one line: for the brief, and for the person.

use crate::results::failure::without_rule;
use crate::results::outcome::Outcome;
use crate::text::{head, last_line, one_line};

const SEPARATOR: &str = " | ";
/// The output's last line is shown if it is among this many best ones.
const TELLING_LINES: usize = 4;

/// At most `bytes`. Empty if there was no output.
pub fn gist(finding: &Outcome, bytes: usize) -> String {
    if !finding.would_change.is_empty() {
        return clip(&one_line(&finding.note), bytes);
    }
    let mut best: Vec<&str> = Vec::new();
    for line in finding.failure.best_lines() {
        let line = without_rule(line.trim());
        if best.first().is_none_or(|first| adds_to(first, line)) {
            best.push(line);
        }
    }
    best.truncate(TELLING_LINES);
    // The best line may only name a file or a test, so the next one comes too.
    let mut lines: Vec<_> = best.iter().take(2).copied().collect();
    // That one may only announce a comparison, or give one side of it.
    if let [_, second, third, ..] = best[..]
        && (second.ends_with(':') || (is_side(second) && is_side(third)))
    {
        lines.push(third);
    }
    // A script tends to end with its conclusion.
    let last = last_line(&finding.output);
    if best.contains(&last) && !lines.contains(&last) {
        lines.push(last);
        if joined(&lines).len() > bytes {
            lines.remove(1);
        }
    }
    clip(&joined(&lines), bytes)
}

/// Whether `line` says more than `first` does. Test runners name a failed test several times before they say why.
fn adds_to(first: &str, line: &str) -> bool {
    let is_new = |word: &str| word != "Error:" && !first.contains(word.trim_end_matches(':'));
    // Python gives the error after its frames.
    let is_traceback = line.starts_with("Traceback (") || line.starts_with("File \"");
    let is_frame = line.starts_with("at ") || line.starts_with("at: ");
    let is_banner = line.starts_with("⎯⎯") || line.starts_with("──") || line.starts_with("===");
    let is_aside = is_traceback || is_frame || is_banner || is_bookkeeping(line);
    line.split_whitespace().any(is_new) && !is_aside
}

/// Whether `line` is a field of a report, such as `duration_ms: 2.3`, that says nothing of what went wrong.
fn is_bookkeeping(line: &str) -> bool {
    let name = line.split_once(": ").map_or("", |(name, _)| name);
    matches!(
        name,
        "duration_ms" | "duration" | "location" | "operator" | "severity" | "stack" | "type"
    )
}

/// Whether `line` is one side of a comparison, such as `expected: 900`.
fn is_side(line: &str) -> bool {
    let name = line.split_once(':').map_or("", |(name, _)| name);
    matches!(
        name,
        "expected" | "Expected" | "actual" | "Actual" | "Received"
    )
}

fn joined(lines: &[&str]) -> String {
    let line = lines.join(SEPARATOR);
    let words: Vec<_> = line.split_whitespace().collect();
    one_line(&words.join(" "))
}

fn clip(line: &str, bytes: usize) -> String {
    if line.len() <= bytes {
        return line.into();
    }
    format!("{}…", head(line, bytes - "…".len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::failure::Failure;

    #[test]
    fn real_test_runners_gists_name_the_error() {
        for (case, expected) in [
            (
                "vitest",
                "× total applies the discount 11ms | → expected 1100 to be 900 // Object.is equality",
            ),
            (
                "node-test",
                "not ok 12 - total applies the discount | Expected values to be strictly equal: | 1100 !== 900",
            ),
            (
                "tape",
                "not ok 7 should be strictly equal | expected: 900 | actual: 1100",
            ),
            (
                "playwright",
                "✘ 8 tests/cart.spec.js:9:1 › applies the discount (119ms) | Error: expect(received).toBe(expected) // Object.is equality",
            ),
        ] {
            let cases = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/failures");
            let output = std::fs::read_to_string(format!("{cases}/{case}/first.txt")).unwrap();
            let finding = Outcome {
                failure: Failure::of_output(&output),
                output,
                ..Outcome::default()
            };
            assert_eq!(gist(&finding, 160), expected);
        }
    }

    #[test]
    fn gists() {
        for (output, expected) in [
            ("", ""),
            ("3 dead links", "3 dead links"),
            (
                "cart.js\n  2:10  error  no total",
                "cart.js | 2:10 error no total",
            ),
            (
                "saw red\nsaw green\nsaw blue\nsaw gold\nit is stale",
                "saw red | saw green | it is stale",
            ),
            (
                "saw red\nsaw green\nthe page is stale, and by very much",
                "saw red | the page is stale, and by v…",
            ),
        ] {
            let finding = Outcome {
                output: output.into(),
                failure: Failure::of_output(output),
                ..Outcome::default()
            };
            assert_eq!(gist(&finding, 40), expected);
        }
    }
}
