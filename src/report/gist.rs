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
    let is_new = |word: &str| !first.contains(word.trim_end_matches(':'));
    // Python gives the error after its frames.
    let is_traceback = line.starts_with("Traceback (") || line.starts_with("File \"");
    line.split_whitespace().any(is_new) && !is_traceback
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
