//! The reader: RFC 8259, with a message for each mistake that people commonly make.
//!
//! A value takes far more memory than the two bytes that can spell it, so every input has a limit on its values.

use super::mistake::{Mistake, decode, text_start};
use super::{Json, Member, Value, quote};
use std::collections::HashSet;

const MAX_DEPTH: usize = 128;
const MAX_VALUES_IN_MESSAGE: usize = 100_000;
/// A file may hold this many values, or one for every [`BYTES_PER_VALUE`] if that is more.
const MAX_VALUES_IN_SMALL_FILE: usize = 500_000;
/// Less than a line of our own indented files, so that we can always read what we wrote.
const BYTES_PER_VALUE: usize = 16;
/// Past this many, further duplicate keys and half surrogate pairs go unreported.
const MAX_MISTAKES: usize = 1000;
/// Up to this many keys are cheaper to compare with each other than to put in a set.
const FEW_KEYS: usize = 16;

/// Reads one value, after an optional byte order mark. Duplicate keys and half surrogate pairs are refused.
pub fn parse(bytes: &[u8]) -> Result<Json, Mistake> {
    Reader::new(bytes)?.read_strictly()
}

/// As [`parse`], with `//` and `/* */` comments allowed.
pub fn parse_with_comments(bytes: &[u8]) -> Result<Json, Mistake> {
    let mut reader = Reader::new(bytes)?;
    reader.allows_comments = true;
    reader.read_strictly()
}

/// As [`parse`], but hands back duplicate keys and half surrogate pairs beside the value.
pub fn parse_loosely(bytes: &[u8]) -> Result<(Json, Vec<Mistake>), Mistake> {
    Reader::new(bytes)?.read()
}

/// As [`parse_loosely`], for what an agent sends: that may have long strings, but few values.
pub fn parse_message(bytes: &[u8]) -> Result<(Json, Vec<Mistake>), Mistake> {
    let mut reader = Reader::new(bytes)?;
    reader.max_values = MAX_VALUES_IN_MESSAGE;
    reader.read()
}

/// The offset of the first byte from `at` on that is neither white space nor in a comment.
pub(super) fn skip_trivia(text: &str, mut at: usize, comments: bool) -> usize {
    loop {
        at += match &text.as_bytes()[at..] {
            [b' ' | b'\t' | b'\n' | b'\r', ..] => 1,
            [b'/', b'/', ..] if comments => {
                text[at..].find(['\r', '\n']).unwrap_or(text.len() - at)
            }
            [b'/', b'*', ..] if comments => match text[at + 2..].find("*/") {
                Some(length) => length + 4,
                None => return at,
            },
            _ => return at,
        };
    }
}

/// How many bytes at the start of a string's text stand for themselves.
fn plain_length(bytes: &[u8]) -> usize {
    let is_special = |byte: &u8| matches!(byte, b'"' | b'\\' | ..0x20);
    bytes.iter().position(is_special).unwrap_or(bytes.len())
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    allows_comments: bool,
    values_read: usize,
    max_values: usize,
    /// Those that do not stop the reading.
    mistakes: Vec<Mistake>,
    /// Those of the objects that are still open. Each object so gets its memory once, at its final size.
    members: Vec<Member>,
}

impl Reader<'_> {
    fn new(bytes: &[u8]) -> Result<Reader<'_>, Mistake> {
        Ok(Reader {
            text: decode(bytes)?,
            at: text_start(bytes),
            allows_comments: false,
            values_read: 0,
            max_values: MAX_VALUES_IN_SMALL_FILE.max(bytes.len() / BYTES_PER_VALUE),
            mistakes: Vec::new(),
            members: Vec::new(),
        })
    }

    fn read(mut self) -> Result<(Json, Vec<Mistake>), Mistake> {
        if self.next_token().is_none() {
            return Err(Mistake::new(0, "the file is empty; it needs a JSON value"));
        }
        let json = self.value(0)?;
        if self.next_token().is_some() {
            return Err(self.unexpected("the end of the file"));
        }
        Ok((json, self.mistakes))
    }

    fn read_strictly(self) -> Result<Json, Mistake> {
        let (json, mistakes) = self.read()?;
        match mistakes.into_iter().next() {
            Some(first) => Err(first),
            None => Ok(json),
        }
    }

    fn note(&mut self, at: usize, message: &str) {
        if self.mistakes.len() < MAX_MISTAKES {
            self.mistakes.push(Mistake::new(at, message));
        }
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn next_token(&mut self) -> Option<u8> {
        self.at = skip_trivia(self.text, self.at, self.allows_comments);
        self.peek()
    }

    fn eat(&mut self, expected: u8) -> bool {
        let found = self.peek() == Some(expected);
        if found {
            self.at += 1;
        }
        found
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let found = self.text[self.at..].starts_with(word);
        if found {
            self.at += word.len();
        }
        found
    }

    fn unexpected(&self, expected: &str) -> Mistake {
        let rest = &self.text[self.at..];
        let starts = |openings: &[&str]| openings.iter().any(|opening| rest.starts_with(opening));
        let message = match rest.chars().next() {
            None => format!("the file ends where {expected} should be; it may be cut short"),
            _ if starts(&["//", "/*", "#"]) => "JSON has no comments; remove this comment".into(),
            _ if starts(&["<<<<<<<", "=======", ">>>>>>>"]) => {
                "a merge conflict marker; resolve the conflict".into()
            }
            Some(mark @ ('\'' | '‘' | '’' | '“' | '”')) => {
                format!("JSON needs straight double quotes; replace {mark} with \"")
            }
            Some(found) if found.is_ascii_graphic() => {
                format!("not JSON: expected {expected}, found '{found}'")
            }
            Some(found) => {
                format!(
                    "not JSON: expected {expected}, found the character U+{:04X}; remove it",
                    found as u32
                )
            }
        };
        Mistake::new(self.at, message)
    }

    fn value(&mut self, depth: usize) -> Result<Json, Mistake> {
        let first = self.next_token();
        let start = self.at;
        self.values_read += 1;
        if self.values_read > self.max_values {
            let message = format!("more values than the limit of {}", self.max_values);
            return Err(Mistake::new(start, message));
        }
        let value = match first {
            Some(b'[' | b'{') if depth == MAX_DEPTH => {
                let message = format!("nested deeper than the limit of {MAX_DEPTH} levels");
                return Err(Mistake::new(start, message));
            }
            Some(b'[') => self.list(depth + 1)?,
            Some(b'{') => self.object(depth + 1)?,
            Some(b'"') => Value::Text(self.string()?),
            Some(b'-' | b'0'..=b'9') => self.number()?,
            _ if self.eat_word("true") => Value::Bool(true),
            _ if self.eat_word("false") => Value::Bool(false),
            _ if self.eat_word("null") => Value::Null,
            _ => {
                let expected = "a value (a \"string\", number, true, false, null, list or object)";
                return Err(self.unexpected(expected));
            }
        };
        Ok(Json {
            value,
            start: start as u32,
            end: self.at as u32,
        })
    }

    fn list(&mut self, depth: usize) -> Result<Value, Mistake> {
        self.at += 1;
        let mut items = Vec::new();
        while self.has_next_item(b']', items.is_empty())? {
            items.push(self.value(depth)?);
        }
        Ok(Value::List(items))
    }

    fn object(&mut self, depth: usize) -> Result<Value, Mistake> {
        self.at += 1;
        let first = self.members.len();
        while self.has_next_item(b'}', self.members.len() == first)? {
            let member = self.member(depth)?;
            self.members.push(member);
        }
        let members = self.members.split_off(first);
        self.note_duplicates(&members);
        Ok(Value::Object(members))
    }

    /// Moves to the start of the next item, or past `closer` if there is none.
    fn has_next_item(&mut self, closer: u8, is_first: bool) -> Result<bool, Mistake> {
        self.next_token();
        if self.eat(closer) {
            return Ok(false);
        }
        if is_first {
            return Ok(true);
        }
        let comma = self.at;
        if !self.eat(b',') {
            return Err(self.unexpected(&format!("a comma or '{}'", char::from(closer))));
        }
        if self.next_token() == Some(closer) {
            return Err(Mistake::new(
                comma,
                "JSON allows no trailing comma; remove it",
            ));
        }
        Ok(true)
    }

    fn member(&mut self, depth: usize) -> Result<Member, Mistake> {
        if self.peek() != Some(b'"') {
            return Err(self.unexpected("a key in double quotes"));
        }
        let key_start = self.at as u32;
        let key = self.string()?;
        self.next_token();
        if !self.eat(b':') {
            return Err(self.unexpected("a colon"));
        }
        let json = self.value(depth)?;
        Ok(Member {
            key,
            key_start,
            json,
        })
    }

    fn note_duplicates(&mut self, members: &[Member]) {
        let mut seen = HashSet::new();
        for (index, member) in members.iter().enumerate() {
            let is_repeated = if members.len() <= FEW_KEYS {
                members[..index]
                    .iter()
                    .any(|earlier| earlier.key == member.key)
            } else {
                !seen.insert(member.key.as_str())
            };
            if is_repeated {
                let message = format!("duplicate key {}; keep one of them", quote(&member.key));
                self.note(member.key_start as usize, &message);
            }
        }
    }

    fn number(&mut self) -> Result<Value, Mistake> {
        let start = self.at;
        self.eat(b'-');
        if !self.eat(b'0') {
            self.digits()?;
        }
        if self.eat(b'.') {
            self.digits()?;
        }
        if self.eat(b'e') || self.eat(b'E') {
            let _signed = self.eat(b'+') || self.eat(b'-');
            self.digits()?;
        }
        Ok(Value::Number(self.text[start..self.at].into()))
    }

    fn digits(&mut self) -> Result<(), Mistake> {
        let count = self.text[self.at..]
            .bytes()
            .take_while(u8::is_ascii_digit)
            .count();
        self.at += count;
        if count == 0 {
            Err(self.unexpected("a digit"))
        } else {
            Ok(())
        }
    }

    fn string(&mut self) -> Result<String, Mistake> {
        let opening = self.at;
        self.at += 1;
        let mut string = String::new();
        loop {
            let rest = &self.text[self.at..];
            let plain = &rest[..plain_length(rest.as_bytes())];
            string.push_str(plain);
            self.at += plain.len();
            match self.peek() {
                Some(b'"') => {
                    self.at += 1;
                    return Ok(string);
                }
                Some(b'\\') => string.push(self.escape()?),
                None | Some(b'\n' | b'\r') => {
                    return Err(Mistake::new(
                        opening,
                        "this string does not end on its line; add the closing \"",
                    ));
                }
                Some(byte) => {
                    return Err(Mistake::new(
                        self.at,
                        format!("a raw control character in a string; write \\u{byte:04x}"),
                    ));
                }
            }
        }
    }

    fn escape(&mut self) -> Result<char, Mistake> {
        let character = match self.text.as_bytes().get(self.at + 1) {
            Some(b'"') => '"',
            Some(b'\\') => '\\',
            Some(b'/') => '/',
            Some(b'b') => '\x08',
            Some(b'f') => '\x0c',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            _ => return self.unicode_escape(),
        };
        self.at += 2;
        Ok(character)
    }

    /// `\u00e9`, or two of them that are a UTF-16 surrogate pair.
    fn unicode_escape(&mut self) -> Result<char, Mistake> {
        let start = self.at;
        let Some(mut code) = self.peek_code_unit() else {
            return Err(Mistake::new(
                start,
                r"not a JSON escape; write a backslash as \\",
            ));
        };
        self.at += 6;
        if let (0xd800..0xdc00, Some(low @ 0xdc00..0xe000)) = (code, self.peek_code_unit()) {
            code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
            self.at += 6;
        }
        let character = char::from_u32(code);
        if character.is_none() {
            self.note(
                start,
                "half of a surrogate pair is not a character; remove it or add the other half",
            );
        }
        Ok(character.unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    fn peek_code_unit(&self) -> Option<u32> {
        let digits = self.text.get(self.at..self.at + 6)?.strip_prefix(r"\u")?;
        let mut code = 0;
        for digit in digits.chars() {
            code = code * 16 + digit.to_digit(16)?;
        }
        Some(code)
    }
}
