//! What the words of one line suggest.
//!
//! A word such as "error" counts where it stands as a label, and not inside a name, a path or a test's title.

use super::words::{self, Sign, bare, ends_in, is_number, opens_with};
use crate::text::is_among;
use std::ops::Range;

#[derive(Default)]
pub struct Signs {
    pub words: usize,
    /// What the first word suggests.
    pub first: Option<Sign>,
    /// The first word that stands as a label: an error, a warning or a note.
    pub label: Option<Sign>,
    pub has_error_label: bool,
    pub has_pass_label: bool,
    /// It has the word "failed", as a label or not.
    pub has_failed: bool,
    pub has_trouble: bool,
    pub has_value: bool,
    pub has_code: bool,
    pub has_path: bool,
    pub has_exception: bool,
    /// How many totals it gives.
    pub totals: usize,
    /// How many words follow the first position in a file.
    pub after_position: Option<usize>,
}

/// A word and its neighbours.
struct Word<'a> {
    /// As printed, between spaces.
    token: &'a str,
    /// Without punctuation.
    text: &'a str,
    lower: &'a str,
    /// The tokens around it, in lower case.
    before: &'a str,
    after: &'a str,
}

impl Signs {
    pub fn of(line: &str) -> Signs {
        let lower_line = line.to_ascii_lowercase();
        let lower_tokens = words::split(&lower_line);
        let mut signs = Signs::default();
        let mut before = "";
        // A total's noun comes within two words of its number: `3 failed`, `3 unused files`.
        let mut since_number = usize::MAX;
        for (at, token) in words::split(line).into_iter().enumerate() {
            let range = main_word(token);
            let word = Word {
                token,
                text: &token[range.clone()],
                lower: &lower_tokens[at][range],
                before,
                after: lower_tokens.get(at + 1).copied().unwrap_or_default(),
            };
            before = lower_tokens[at];
            if word.text.is_empty() {
                since_number = usize::MAX;
                continue;
            }
            signs.note_position(&word);
            signs.note_meaning(&word);
            let is_counted = since_number < 2 && words::is_counted(word.lower);
            signs.totals += usize::from(is_counted || word.gives_total(signs.words));
            since_number = if word.is_amount(signs.words == 0) {
                0
            } else {
                since_number.saturating_add(1)
            };
            let ends_message = word.after.is_empty() && opens_with(token, "[");
            signs.has_code |= (signs.words < 2 || word.before == "|" || ends_message)
                && words::is_code(word.text);
            signs.has_path |= words::is_path(token);
            signs.words += 1;
        }
        signs.has_value |= words::has_any(line, " != | !== | == | should be ");
        signs
    }

    fn note_position(&mut self, word: &Word) {
        if let Some(count) = &mut self.after_position {
            *count += 1;
        } else if let Some(at) = words::position_in(word.token) {
            // As in `cart.c:7:message`.
            let has_message = words::has_letter(&word.token[at..]) && !word.token.ends_with(":in");
            self.after_position = Some(usize::from(has_message));
        } else if word.before == "line" && self.has_path && is_number(word.text) {
            self.after_position = Some(0);
        }
    }

    fn note_meaning(&mut self, word: &Word) {
        let is_first = self.words == 0;
        let class = word.class_sign(is_first || self.after_position.is_some());
        self.has_exception |= class == Some(Sign::Error);
        let sign = match word.text {
            "ASSERT" => Some(Sign::Error),
            // Migrations echo their SQL.
            "NOT" if is_among(bare(word.after), "null exists") => None,
            _ => class.or_else(|| words::sign(word.lower)),
        };
        // A log's line starts with its time.
        if is_first || (self.words == 1 && words::is_clock(bare(word.before))) {
            self.first = sign;
        }
        match sign {
            Some(Sign::Pass) => self.has_pass_label |= word.is_pass_label(is_first),
            Some(label @ (Sign::Error | Sign::Warning | Sign::Note)) => {
                if class.is_some() || word.is_label() || (is_first && word.can_open(label)) {
                    self.label = self.label.or(sign);
                    self.has_error_label |= label == Sign::Error;
                }
                self.has_failed |= word.lower == "failed";
            }
            Some(Sign::Trouble) => self.has_trouble = true,
            Some(Sign::Value) => {
                self.has_value |= word.is_set_apart() || !is_among(word.lower, "left right but");
            }
            Some(Sign::Progress) | None => {}
        }
    }
}

impl Word<'_> {
    /// Class names such as `KeyError:` and `DeprecationWarning:` count like their last word.
    fn class_sign(&self, may_end_line: bool) -> Option<Sign> {
        let ends_line = may_end_line && self.after.is_empty() && !self.text.starts_with("test");
        if !ends_line && !ends_in(self.token, ":") {
            return None;
        }
        let is_class = |suffix: &str| self.text != suffix && self.text.ends_with(suffix);
        if is_class("Error") || is_class("Exception") {
            Some(Sign::Error)
        } else if is_class("Warning") {
            Some(Sign::Warning)
        } else {
            None
        }
    }

    fn is_label(&self) -> bool {
        self.is_shouted()
            || self.is_set_apart()
            || (self.follows_label() && self.before != "subtest:")
            // As in `CMake Warning at CMakeLists.txt:3`.
            || (self.text == "Warning" && self.after == "at")
            || self.before == "npm"
            || self.lower == "panicked"
    }

    /// Whether this is a label at the start of a line. After `#` it may as well start a title or a comment.
    fn can_open(&self, sign: Sign) -> bool {
        let is_capitalised = self.text != self.lower;
        let is_clear = self.after.is_empty() || (sign != Sign::Note && self.text.len() > 3);
        is_capitalised || (is_clear && self.before != "#")
    }

    fn is_pass_label(&self, is_first: bool) -> bool {
        let ends_result =
            self.after.is_empty() || opens_with(self.after, "([") || is_number(self.after);
        (self.is_shouted() && self.before != "not")
            || (is_first && (self.lower == "ok" || self.is_set_apart()))
            || ((is_first || self.follows_label()) && ends_result)
    }

    fn is_shouted(&self) -> bool {
        self.text.len() > 1 && !self.text.bytes().any(|byte| byte.is_ascii_lowercase())
    }

    /// As in `error:`, `[error]`, `(error)` and `error[E0308]:`.
    fn is_set_apart(&self) -> bool {
        ends_in(self.token, ":]!")
            || (opens_with(self.token, "(") && ends_in(self.token, ")"))
            || self.token.contains("]:")
    }

    /// Whether a label, a position or a row of dots leads to this word.
    fn follows_label(&self) -> bool {
        ends_in(self.before, ":]")
            || self.before.ends_with("..")
            || words::has_any(self.token, "...|***")
            || words::is_bare_position(self.before)
            || words::position_in(self.before).is_some()
    }

    /// As in `3 failed` and `Failed 3/20 tests`, but not the ordinals in `3) test` and `3/20 test`.
    fn is_amount(&self, is_first: bool) -> bool {
        let amount = match self.text.split_once('/') {
            Some((amount, _)) if !is_first => amount,
            _ => self.text,
        };
        is_number(amount) && !ends_in(self.token, "):")
    }

    /// As in `Failures: 3`, `# fail 3`, `failures=3`, `Total time` and `issues found`, where the number may be left out.
    fn gives_total(&self, words_before: usize) -> bool {
        let noun = bare(self.before);
        if let Some((name, number)) = self.lower.split_once('=') {
            words::is_counted(name) && is_number(number)
        } else if is_number(self.text) {
            let is_labelled = ends_in(self.before, ":")
                || self.after == "|"
                || (self.after.is_empty() && words_before == 1);
            is_labelled && words::is_counted(noun) && noun != "error"
        } else {
            (words_before == 0 && self.text == "Total")
                || self.lower == "found" && is_among(noun, "issues problems errors violations")
        }
    }
}

/// Where the word is in `token`: `error` in `error[E0308]:`, `ok` in `totals...ok`, and `ERROR` in `ERROR:db:gone`
/// and in `==4711==ERROR:`.
fn main_word(token: &str) -> Range<usize> {
    let whole = bare(token);
    let offset = token.len()
        - token
            .trim_start_matches(|next: char| !next.is_alphanumeric())
            .len();
    let bytes = whole.as_bytes();
    let mut start = 0;
    let mut end = 0;
    while end < bytes.len() {
        match bytes[end] {
            b'[' | b'(' => break,
            b':' if end > start + 3 && bytes[start..end].iter().all(u8::is_ascii_uppercase) => {
                break;
            }
            b'=' if bytes[..end].ends_with(b"=") => start = end + 1,
            b'.' if bytes[..end].ends_with(b"..") => start = end + 1,
            _ => {}
        }
        end += 1;
    }
    offset + start..offset + end
}
