//! Small helpers for text. They cut only between characters, so no input makes them panic.

use std::hash::{BuildHasher, RandomState};

/// The longest start of `text` within `bytes`, cut between characters.
pub fn head(text: &str, bytes: usize) -> &str {
    let mut end = bytes.min(text.len());
    while !text.is_char_boundary(end) {
        end -= 1;
    }
    &text[..end]
}

/// The longest end of `text` within `bytes`, cut between characters.
pub fn tail(text: &str, bytes: usize) -> &str {
    let mut start = text.len().saturating_sub(bytes);
    while !text.is_char_boundary(start) {
        start += 1;
    }
    &text[start..]
}

/// The last line that is not blank, trimmed.
pub fn last_line(text: &str) -> &str {
    text.trim_end()
        .rsplit('\n')
        .next()
        .unwrap_or_default()
        .trim_start()
}

/// The line ending that `text` uses.
pub fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// Whether a terminal would act on `character`, or reorder text for it, instead of showing it.
pub fn is_hidden(character: char) -> bool {
    (character.is_control() && !matches!(character, '\n' | '\t'))
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with hidden characters spelled out, such as `\u{1b}`.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_hidden(character) {
            shown.extend(character.escape_default())
        } else {
            shown.push(character)
        }
    }
    shown
}

/// As [`visible`], and on one line.
pub fn one_line(text: &str) -> String {
    visible(text).replace('\n', "\\n")
}

/// Our own tags, and those that agents wrap a hook's text in.
const RESERVED_TAGS: &[&str] = &[
    "cron-fire",
    "prompt",
    "system-reminder",
    "system_reminder",
    "hook_context",
    "hook_result",
    "hook_prompt",
    "task-notification",
];

/// `text` as it is, except for what could open or close a reserved tag, or drive a terminal.
pub fn escape_for_agent(text: &str) -> String {
    let text = visible(&text.replace("\r\n", "\n"));
    let mut pieces = text.split('<');
    let mut escaped = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        escaped += if names_reserved_tag(piece) {
            "&lt;"
        } else {
            "<"
        };
        escaped += piece;
    }
    escaped
}

fn names_reserved_tag(after_bracket: &str) -> bool {
    let from_name =
        after_bracket.trim_start_matches(|next: char| next == '/' || next.is_whitespace());
    let ends_name = |next: char| !next.is_ascii_alphanumeric() && next != '-' && next != '_';
    let name = from_name.split(ends_name).next().unwrap_or_default();
    RESERVED_TAGS
        .iter()
        .any(|tag| tag.eq_ignore_ascii_case(name))
}

/// `text` as one word of a POSIX shell.
pub fn shell_word(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte);
    if !text.is_empty() && text.bytes().all(is_plain) {
        return text.into();
    }
    // The empty quotes after `$` keep agents from expanding it as a variable when they load their settings.
    format!("'{}'", text.replace('\'', r"'\''").replace('$', "$''"))
}

/// The closest of `known` within `most` slips: a character added, dropped or changed, or two swapped. Case is free.
pub fn nearest<'a>(
    word: &str,
    known: impl IntoIterator<Item = &'a str>,
    most: usize,
) -> Option<&'a str> {
    let known: Vec<_> = known.into_iter().collect();
    for slips in 0..=most {
        for name in &known {
            if is_within(word.as_bytes(), name.as_bytes(), slips) {
                return Some(name);
            }
        }
    }
    None
}

/// `; did you mean NAME?`, or nothing.
pub fn suggestion<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(word, known, 2)
        .map(|name| format!("; did you mean {name}?"))
        .unwrap_or_default()
}

/// Whether at most `slips` slips turn `left` into `right`.
fn is_within(mut left: &[u8], mut right: &[u8], slips: usize) -> bool {
    let is_same = |left: &u8, right: &u8| left.eq_ignore_ascii_case(right);
    while !left.is_empty() && !right.is_empty() && is_same(&left[0], &right[0]) {
        left = &left[1..];
        right = &right[1..];
    }
    if left.is_empty() || right.is_empty() || slips == 0 {
        return left.len() + right.len() <= slips;
    }
    let is_swap = match (left, right) {
        ([a, b, ..], [c, d, ..]) => is_same(a, d) && is_same(b, c),
        _ => false,
    };
    // One character was changed, added or dropped, or two were swapped.
    is_within(&left[1..], &right[1..], slips - 1)
        || is_within(&left[1..], right, slips - 1)
        || is_within(left, &right[1..], slips - 1)
        || (is_swap && is_within(&left[2..], &right[2..], slips - 1))
}

/// Sixteen hex digits that stand for `parts` (64-bit FNV-1a). They are stored, so the method must not change.
pub fn fingerprint<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    for part in parts {
        // No text holds the byte 0xff, so it marks where a part ends.
        for byte in part.bytes().chain([0xff]) {
            hash = (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }
    format!("{hash:016x}")
}

/// Eight unpredictable hex digits.
pub fn random_id() -> String {
    // The standard library seeds its hashers from the system.
    let random = RandomState::new().hash_one(std::process::id());
    format!("{:08x}", random as u32)
}

/// `names` with commas, as many as fit in about `bytes`, and how many more there are. The first is always there.
pub fn name_list(names: &[impl AsRef<str>], bytes: usize) -> String {
    let mut list = String::new();
    for (shown, name) in names.iter().map(AsRef::as_ref).enumerate() {
        if shown == 0 {
            list += tail(name, bytes);
        } else if list.len() + 2 + name.len() <= bytes {
            list.extend([", ", name]);
        } else {
            return format!("{list} and {} more", names.len() - shown);
        }
    }
    list
}

/// Whether `word` is in `list`, whose words are set apart by white space.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

pub fn is_among_any_case(word: &str, list: &[impl AsRef<str>]) -> bool {
    list.iter()
        .any(|listed| listed.as_ref().eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_slip_of_each_kind_is_near_and_two_are_not() {
        for typed in ["require", "requiress", "requirez", "reqiures", "REQUIRES"] {
            assert_eq!(
                nearest(typed, ["name", "requires"], 1),
                Some("requires"),
                "{typed}"
            );
        }
        assert_eq!(nearest("requi", ["requires"], 2), None);
        assert_eq!(nearest("id", ["ci"], 1), None);
    }

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(
            (head("aéé", 4), tail("ééa", 4), head("é", 1), tail("é", 1)),
            ("aé", "éa", "", "")
        );
    }

    #[test]
    fn stored_fingerprints_do_not_change() {
        assert_eq!(fingerprint([]), "cbf29ce484222325");
        assert_eq!(fingerprint(["a"]), "089bc907b544c769");
        assert_ne!(fingerprint(["a", "b"]), fingerprint(["ab"]));
    }
}
