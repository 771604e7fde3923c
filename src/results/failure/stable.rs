//! Hashes a line without what differs from run to run.
//!
//! Of the numbers that `numbers` lets through, some are shown by their neighbours to be times, ids or totals.

use super::words::{self, DIGITS, Sign, bare, ends_in, is_number, opens_with};
use super::{kind, numbers};
use crate::text;
use crate::text::is_among;

pub const HASH_BITS: u32 = 39;

/// Words before a number that is a position, a time or an id.
const LABELS: &str = "line lines col column row pid process thread goroutine seed port time duration duration_ms \
    elapsed took attempt worker offset test tests l p ln";
const CALENDAR: &str =
    "mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec";
/// What comes right before such a number within a token.
const PREFIXES: &str = "thread- [gw #l ==";

/// A hash of `line` under `heading`, the file that it speaks of. It is stored, so a change makes old failures new once.
pub fn hash(heading: &str, line: &str, root: &str) -> u64 {
    hash_of(&stable(heading, root), &stable(line, root))
}

/// A hash of only the plain words in `line`. The same message about another file or name has the same gist.
pub fn gist(line: &str) -> u64 {
    let mut plain = String::new();
    for token in words::split(line) {
        // A label such as `AssertionError:` may be the only word.
        let word = token.trim_end_matches(':');
        if word.bytes().all(|byte| byte.is_ascii_alphabetic()) || words::is_code(bare(token)) {
            plain.push_str(token);
        }
    }
    hash_of("", &plain)
}

fn hash_of(heading: &str, line: &str) -> u64 {
    let digits = text::fingerprint([heading, line]);
    u64::from_str_radix(&digits, 16).unwrap_or_default() % (1 << HASH_BITS)
}

/// The words of `line` that a second run would repeat. `root` is the worktree's path.
fn stable(line: &str, root: &str) -> String {
    let line = match root {
        "" | "/" => line.to_ascii_lowercase(),
        _ => line.replace(root, "").to_ascii_lowercase(),
    };
    let line = if line.starts_with("{\"") {
        without_record_times(&line)
    } else {
        line
    };
    let line = numbers::zeroed(&line);
    let mut texts = words::split(&line);
    drop_environment(&mut texts);
    let mut is_comparison = kind::is_changed(line.trim_start());
    // Numbers before the first word are ordinals or positions. A line with no word is a value.
    let first_word = texts.iter().position(|text| words::has_letter(text));
    let mut kept = String::new();
    let mut before = "";
    for (at, &text) in texts.iter().enumerate() {
        let token = Token {
            text,
            word: bare(text),
            before,
            after: texts.get(at + 1).copied().unwrap_or_default(),
        };
        before = text;
        // In `expected 3 files`, the number is a value and not a total.
        is_comparison |= words::sign(token.word) == Some(Sign::Value);
        let varies = token.is_padding()
            || token.is_time()
            || token.is_measurement()
            || token.is_id()
            || token.is_position()
            || token.is_ordinal()
            || (!is_comparison && token.is_tally())
            || (!is_comparison && at < first_word.unwrap_or(0) && token.after_number().is_some());
        if !varies {
            let end = words::position_in(text).unwrap_or(text.len());
            push_path(&mut kept, &text[..end]);
            kept.push(' ');
        }
    }
    kept + &line[text::head(&line, words::SPLIT_BYTES).len()..]
}

/// An echoed command's environment, as in `$ SEED=7 sh cart.sh`, may have random values in any order.
fn drop_environment(texts: &mut Vec<&str>) {
    while let ["$" | ">>>", setting, _, ..] = texts[..]
        && setting.contains('=')
    {
        texts.remove(1);
    }
}

/// A line of JSON has no spaces to set its timestamps apart, nor a duration that ends a quoted line.
fn without_record_times(record: &str) -> String {
    let mut kept = String::new();
    for part in record.split('"') {
        let is_timestamp = starts_with_date(part) && part.contains(':') && !part.contains(' ');
        if !is_timestamp {
            kept.push_str(part.strip_suffix("\\n").unwrap_or(part));
        }
        kept.push_str(if part.contains(' ') { " \"" } else { "\"" });
    }
    kept
}

fn starts_with_date(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [b'1' | b'2', _, _, _, b'-' | b'/', _, _, b'-' | b'/', ..]
    )
}

/// Text between spaces, and its neighbours, in lower case.
struct Token<'a> {
    text: &'a str,
    /// Without punctuation.
    word: &'a str,
    before: &'a str,
    after: &'a str,
}

impl Token<'_> {
    /// What follows the leading number, if there is one: `ms` in `1.5ms`.
    fn after_number(&self) -> Option<&str> {
        opens_with(self.word, DIGITS).then(|| words::after_any(self.word, "0123456789."))
    }

    fn is_bracketed(&self) -> bool {
        opens_with(self.text, "([") && ends_in(self.text, ")]")
    }

    /// A rule, an underline, a bracket that alignment has set apart, or progress such as `..F.`.
    fn is_padding(&self) -> bool {
        let is_progress =
            self.text.contains("..") && words::after_any(self.text, ".fewcsx*").is_empty();
        is_progress
            || self.word.is_empty() && (self.text.len() > 3 || opens_with(self.text, "[]()^~"))
    }

    /// `2026-01-31`, `jan 31`, `12:30:05`, and a position of the same shape, such as `12:30`.
    fn is_time(&self) -> bool {
        let is_calendar = |word: &str| word.len() == 3 && is_among(word, CALENDAR);
        let Some(rest) = self.after_number() else {
            return is_calendar(self.word);
        };
        let is_clock =
            opens_with(rest, ":") && ends_in(rest, DIGITS) && !opens_with(self.text, "{\"");
        starts_with_date(self.word) || is_clock || is_calendar(bare(self.before))
    }

    /// `1.5s`, `1m30s`, either half of `12 ms`, and `[ 40%]`.
    fn is_measurement(&self) -> bool {
        match self.after_number() {
            None => words::is_unit(self.word) && is_number(bare(self.before)),
            Some("") => words::is_unit(bare(self.after)) || self.text.ends_with("%]"),
            Some(rest) => {
                let unit = rest.bytes().take_while(|byte| !byte.is_ascii_digit());
                words::is_unit(&rest[..unit.count()])
            }
        }
    }

    /// `line 12`, `pid 4711`, and the number in `thread 'main' (4711) panicked`.
    fn is_id(&self) -> bool {
        let is_aside = self.is_bracketed() && self.word.len() > 2 && !self.after.is_empty();
        self.after_number().is_some_and(|rest| {
            is_among(bare(self.before), LABELS) || (is_aside && rest.is_empty())
        })
    }

    /// `L12` and `l.12`.
    fn is_position(&self) -> bool {
        self.word.strip_prefix('l').is_some_and(|line| {
            is_number(line.trim_start_matches('.')) || words::is_bare_position(line)
        })
    }

    /// `#2`, `not ok 2`, and `(failed - 2)`.
    fn is_ordinal(&self) -> bool {
        match self.after_number() {
            Some("") if self.after.is_empty() => self.before == "-" && ends_in(self.text, ")"),
            Some("") => self.before == "ok" || opens_with(self.text, "#"),
            _ => false,
        }
    }

    /// Either half of `3 errors`, and seconds with no unit, such as `(0.00412)`.
    fn is_tally(&self) -> bool {
        if is_number(self.word) {
            let fraction = words::after_any(self.word, DIGITS);
            let is_seconds = self.is_bracketed() && fraction.len() > 3;
            is_seconds || words::is_counted(bare(self.after))
        } else {
            words::is_counted(self.word) && is_number(bare(self.before))
        }
    }
}

/// Adds `token` without the random names of temporary files and folders.
fn push_path(kept: &mut String, token: &str) {
    let mut is_temporary = false;
    let mut follows_temporary = false;
    let is_path = token.contains("/");
    for component in token.split('/') {
        let name = bare(component);
        let is_random = follows_temporary || (is_path && name.starts_with("tmp")) || is_uuid(name);
        // macOS has `/var/folders/ab/RANDOM/T/`.
        follows_temporary =
            is_path && (is_among(name, "tmp temp folders") || (is_temporary && name == "t"));
        is_temporary |= follows_temporary;
        if !is_random {
            push_name(kept, component, is_temporary);
            kept.push('/');
        }
    }
}

/// Adds `name` without its addresses, hashes and ports. In a temporary path no number counts.
fn push_name(kept: &mut String, name: &str, is_temporary: bool) {
    for part in name.split_inclusive(|character: char| !character.is_alphanumeric()) {
        let word = bare(part);
        let is_random_number = is_number(word)
            && (is_temporary || PREFIXES.split(' ').any(|prefix| kept.ends_with(prefix)));
        if !is_random_number && !is_identifier(word) {
            kept.push_str(part);
        }
    }
}

/// Whether `word` is an address, a hash or a count of seconds since 1970.
fn is_identifier(word: &str) -> bool {
    let (digits, shortest) = match word.strip_prefix("0x") {
        Some(digits) => (digits, 5),
        None if is_number(word) => (word, 10),
        None => (word, 7),
    };
    digits.len() >= shortest && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_uuid(name: &str) -> bool {
    name.as_bytes().windows(16).any(|middle| {
        matches!(
            middle,
            [
                b'-',
                _,
                _,
                _,
                _,
                b'-',
                b'0'..=b'9',
                _,
                _,
                _,
                b'-',
                _,
                _,
                _,
                _,
                b'-'
            ]
        )
    })
}
