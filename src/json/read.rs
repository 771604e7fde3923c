//! The reader: RFC 8259, with a message for each mistake that people commonly make.

use super::mistake::{BOM, Mistake, decode};
use super::{Json, Member, Value, quote};

const MAX_DEPTH: usize = 128;

/// Reads one value, after an optional byte order mark. Duplicate keys and half surrogate pairs are refused.
pub fn parse(bytes: &[u8]) -> Result<Json, Mistake> {
    strictly(read(bytes, Dialect::default())?)
}

/// As [`parse`], with `//` and `/* */` comments allowed.
pub fn parse_with_comments(bytes: &[u8]) -> Result<Json, Mistake> {
    strictly(read(bytes, Dialect { comments: true })?)
}

/// As [`parse`], but hands back duplicate keys and half surrogate pairs beside the value.
pub fn parse_loosely(bytes: &[u8]) -> Result<(Json, Vec<Mistake>), Mistake> {
    read(bytes, Dialect::default())
}

fn strictly((json, mistakes): (Json, Vec<Mistake>)) -> Result<Json, Mistake> {
    mistakes.into_iter().next().map_or(Ok(json), Err)
}

#[derive(Default)]
struct Dialect {
    comments: bool,
}

fn read(bytes: &[u8], dialect: Dialect) -> Result<(Json, Vec<Mistake>), Mistake> {
    let at = if bytes.starts_with(BOM) { BOM.len() } else { 0 };
    let mut reader = Reader {
        text: decode(bytes)?,
        at,
        dialect,
        mistakes: Vec::new(),
    };
    if reader.next_token().is_none() {
        return Err(Mistake::new(0, "the file is empty; it needs a JSON value"));
    }
    let json = reader.value(0)?;
    match reader.next_token() {
        None => Ok((json, reader.mistakes)),
        Some(_) => Err(reader.unexpected("the end of the file")),
    }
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
    dialect: Dialect,
    mistakes: Vec<Mistake>,
}

impl Reader<'_> {
    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn next_token(&mut self) -> Option<u8> {
        self.at = skip_trivia(self.text, self.at, self.dialect.comments);
        self.peek()
    }

    fn eat(&mut self, expected: u8) -> bool {
        let found = self.peek() == Some(expected);
        self.at += usize::from(found);
        found
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let found = self.text[self.at..].starts_with(word);
        self.at += if found { word.len() } else { 0 };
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
        let start = self.at as u32;
        let value = match first {
            Some(b'[' | b'{') if depth == MAX_DEPTH => {
                return Err(Mistake::new(
                    self.at,
                    format!("nested deeper than the limit of {MAX_DEPTH} levels"),
                ));
            }
            Some(b'[') => Value::List(self.sequence(b']', |reader| reader.value(depth + 1))?),
            Some(b'{') => {
                let members = self.sequence(b'}', |reader| reader.member(depth + 1))?;
                self.note_duplicates(&members);
                Value::Object(members)
            }
            Some(b'"') => Value::Text(self.string()?),
            Some(b'-' | b'0'..=b'9') => self.number()?,
            _ if self.eat_word("true") => Value::Bool(true),
            _ if self.eat_word("false") => Value::Bool(false),
            _ if self.eat_word("null") => Value::Null,
            _ => {
                return Err(self.unexpected(
                    "a value (a \"string\", number, true, false, null, list or object)",
                ));
            }
        };
        Ok(Json {
            value,
            start,
            end: self.at as u32,
        })
    }

    fn sequence<T>(
        &mut self,
        closer: u8,
        item: impl Fn(&mut Self) -> Result<T, Mistake>,
    ) -> Result<Vec<T>, Mistake> {
        let mut items = Vec::new();
        self.at += 1;
        self.next_token();
        while !self.eat(closer) {
            if !items.is_empty() {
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
            }
            items.push(item(self)?);
            self.next_token();
        }
        Ok(items)
    }

    fn member(&mut self, depth: usize) -> Result<Member, Mistake> {
        if self.peek() != Some(b'"') {
            return Err(self.unexpected("a key in double quotes"));
        }
        let (key_start, key) = (self.at as u32, self.string()?);
        self.next_token();
        if !self.eat(b':') {
            return Err(self.unexpected("a colon"));
        }
        Ok(Member {
            key,
            key_start,
            json: self.value(depth)?,
        })
    }

    fn note_duplicates(&mut self, members: &[Member]) {
        let mut seen = None;
        for (index, member) in members.iter().enumerate() {
            // Most objects are small, and comparing a few keys is cheaper than a set.
            let repeated = match members.len() {
                ..=16 => members[..index]
                    .iter()
                    .any(|earlier| earlier.key == member.key),
                _ => !seen
                    .get_or_insert_with(std::collections::HashSet::new)
                    .insert(member.key.as_str()),
            };
            if repeated {
                let message = format!("duplicate key {}; keep one of them", quote(&member.key));
                self.mistakes
                    .push(Mistake::new(member.key_start as usize, message));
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
                Some(b'"') => break self.at += 1,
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
        Ok(string)
    }

    fn escape(&mut self) -> Result<char, Mistake> {
        let start = self.at;
        let wrong = || Mistake::new(start, r"not a JSON escape; write a backslash as \\");
        let letter = *self.text.as_bytes().get(start + 1).ok_or_else(wrong)?;
        if let Some(index) = br#""\/bfnrt"#.iter().position(|known| *known == letter) {
            self.at += 2;
            return Ok(b"\"\\/\x08\x0c\n\r\t"[index].into());
        }
        let mut code = self.code_unit().ok_or_else(wrong)?;
        self.at += 6;
        if let (0xd800..0xdc00, Some(low @ 0xdc00..0xe000)) = (code, self.code_unit()) {
            code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
            self.at += 6;
        }
        Ok(char::from_u32(code).unwrap_or_else(|| {
            self.mistakes.push(Mistake::new(
                start,
                "half of a surrogate pair is not a character; remove it or add the other half",
            ));
            char::REPLACEMENT_CHARACTER
        }))
    }

    fn code_unit(&self) -> Option<u32> {
        let digits = self
            .text
            .as_bytes()
            .get(self.at..self.at + 6)?
            .strip_prefix(br"\u")?;
        digits.iter().try_fold(0, |code, digit| {
            Some(code * 16 + char::from(*digit).to_digit(16)?)
        })
    }
}
