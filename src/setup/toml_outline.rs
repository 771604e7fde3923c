//! Reads the outline of a TOML file: where each table and key begins and ends.
//!
//! Values stay text, apart from the strings and lists of strings that our own tables hold.

use crate::json::{self, Json, Mistake};
use std::ops::Range;

/// A table, or the keys before the first one.
#[derive(Default)]
pub struct Table<'a> {
    /// The parts of its dotted name, without their quotes.
    pub name: Vec<String>,
    /// Whether its header has double brackets.
    pub is_array: bool,
    pub header: Range<usize>,
    pub pairs: Vec<Pair<'a>>,
}

/// `key = value`
pub struct Pair<'a> {
    pub key: Vec<String>,
    pub value: &'a str,
    pub statement: Statement,
}

/// A header, a pair or an empty line. A pair may span several lines.
pub struct Statement {
    /// With its comment and its line end.
    pub lines: Range<usize>,
    /// Where its comment starts, if it has one.
    pub comment: Option<usize>,
    first_equals: Option<usize>,
}

impl Table<'_> {
    /// A string or a list of strings. TOML spells most of them as JSON does.
    pub fn value(&self, key: &str) -> Option<Json> {
        let value = self.pairs.iter().find(|pair| pair.key == [key])?.value;
        let Some(items) = value.strip_suffix(']') else {
            return string(value).map(Json::from);
        };
        let list = format!("{}]", items.trim_end().trim_end_matches(','));
        json::parse(list.as_bytes()).ok()
    }
}

/// The tables of `text`. The first has no name, and holds the keys before any header.
pub fn read(text: &str) -> Result<Vec<Table<'_>>, Mistake> {
    let mut tables = Vec::new();
    let mut table = Table::default();
    let mut start = text.len() - text.trim_start_matches('\u{feff}').len();
    while start < text.len() {
        let unclosed = not_toml(start, "a string or bracket here is not closed");
        let unexpected = not_toml(start, "expected [table] or key = value");
        let statement = statement(text, start).ok_or(unclosed)?;
        let code = text[statement.code()].trim();
        start = statement.lines.end;
        if code.starts_with('[') {
            tables.push(table);
            table = header(code, statement.lines).ok_or(unexpected)?;
        } else if !code.is_empty() {
            table.pairs.push(pair(text, statement).ok_or(unexpected)?);
        }
    }
    tables.push(table);
    Ok(tables)
}

fn not_toml(at: usize, cause: &str) -> Mistake {
    let message = format!("not TOML: {cause}");
    Mistake { at, message }
}

impl Statement {
    fn code(&self) -> Range<usize> {
        self.lines.start..self.comment.unwrap_or(self.lines.end)
    }
}

fn header<'a>(code: &str, lines: Range<usize>) -> Option<Table<'a>> {
    let inner = between(code, '[', ']')?;
    let array_name = between(inner, '[', ']');
    Some(Table {
        name: key_parts(array_name.unwrap_or(inner))?,
        is_array: array_name.is_some(),
        header: lines,
        pairs: Vec::new(),
    })
}

fn pair(text: &str, statement: Statement) -> Option<Pair<'_>> {
    let code = statement.code();
    let equals = statement.first_equals?;
    let key = key_parts(&text[code.start..equals])?;
    let value = text[equals + 1..code.end].trim();
    let is_value = value.starts_with(|first| "0123456789\"'[{+-".contains(first))
        || ["true", "false", "inf", "nan"].contains(&value);
    is_value.then_some(Pair {
        key,
        value,
        statement,
    })
}

fn between(text: &str, opener: char, closer: char) -> Option<&str> {
    text.strip_prefix(opener)?.strip_suffix(closer)
}

fn string(quoted: &str) -> Option<String> {
    match between(quoted, '\'', '\'') {
        Some(literal) => Some(literal.into()),
        None => json::parse(quoted.as_bytes()).ok()?.into_string(),
    }
}

/// `a . "b.c"` has the parts `a` and `b.c`.
fn key_parts(key: &str) -> Option<Vec<String>> {
    let mut parts = Vec::new();
    let mut rest = key.trim();
    loop {
        let length = if rest.starts_with(['"', '\'']) {
            string_end(rest.as_bytes(), 0)?
        } else {
            rest.bytes()
                .take_while(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte))
                .count()
        };
        let (part, after) = rest.split_at(length);
        if part.is_empty() {
            return None;
        }
        // A key with an escape that JSON lacks keeps its quotes. It is none of ours either way.
        let unquoted = string(part).unwrap_or(part.into());
        parts.push(unquoted);
        if after.is_empty() {
            return Some(parts);
        }
        rest = after.trim_start().strip_prefix('.')?.trim_start();
    }
}

/// The statement at `start`; `None` if a string or bracket in it is not closed.
fn statement(text: &str, start: usize) -> Option<Statement> {
    let bytes = text.as_bytes();
    let mut at = start;
    let mut depth = 0;
    let mut first_equals = None;
    let mut comment = None;
    while at < bytes.len() {
        match bytes[at] {
            b'\n' if depth == 0 => break,
            b'#' => {
                if depth == 0 {
                    comment = Some(at);
                }
                at += text[at..].find('\n').unwrap_or(text.len() - at);
                continue;
            }
            b'"' | b'\'' => {
                at = string_end(bytes, at)?;
                continue;
            }
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            b'=' if first_equals.is_none() => first_equals = Some(at),
            _ => {}
        }
        at += 1;
    }
    (depth == 0).then_some(Statement {
        lines: start..text.len().min(at + 1),
        comment,
        first_equals,
    })
}

/// The offset just past the string that opens at `start`.
fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let quote = bytes[start];
    let is_multiline = bytes[start..].starts_with(&[quote; 3]);
    let mut at = start + if is_multiline { 3 } else { 1 };
    loop {
        let byte = *bytes.get(at)?;
        let quotes = bytes[at..]
            .iter()
            .take_while(|next| **next == quote)
            .count();
        match byte {
            // Up to two quotes of the text may come just before the closing three.
            _ if is_multiline && quotes >= 3 => return Some(at + quotes),
            _ if !is_multiline && quotes >= 1 => return Some(at + 1),
            b'\n' if !is_multiline => return None,
            b'\\' if quote == b'"' => at += 2,
            _ => at += 1,
        }
    }
}
