//! The writer. Its text is safe to show on a terminal and in a GitHub Actions log.

use super::{Json, Value};
use crate::text::is_hidden;
use std::fmt::Write;

const WIDTH: usize = 80;

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    write_string(&mut quoted, text);
    quoted
}

fn write_string(out: &mut String, text: &str) {
    out.push('"');
    // The text from here on is not in `out` yet.
    let mut start = 0;
    for (at, &byte) in text.as_bytes().iter().enumerate() {
        let is_plain = matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\' | b'[');
        if is_plain || at < start {
            continue;
        }
        out.push_str(&text[start..at]);
        let character = text[at..].chars().next().unwrap_or_default();
        write_character(out, character);
        start = at + character.len_utf8();
    }
    out.push_str(&text[start..]);
    out.push('"');
}

fn write_character(out: &mut String, character: char) {
    match character {
        '"' => out.push_str("\\\""),
        '\\' => out.push_str("\\\\"),
        '\n' => out.push_str("\\n"),
        '\r' => out.push_str("\\r"),
        '\t' => out.push_str("\\t"),
        // GitHub's runner takes `##[` anywhere in a line as a command.
        '[' if out.ends_with("##") => out.push_str("\\u005b"),
        _ if is_hidden(character) || matches!(character, '\u{2028}' | '\u{2029}') => {
            let _ = write!(out, "\\u{:04x}", character as u32);
        }
        _ => out.push(character),
    }
}

impl Json {
    /// On one line.
    pub fn line(&self) -> String {
        Writer::text_of(self, None)
    }

    /// Indented by two spaces, with a final newline.
    pub fn pretty(&self) -> String {
        self.indented("  ") + "\n"
    }

    /// With each level indented by `unit`.
    pub fn indented(&self, unit: &str) -> String {
        Writer::text_of(self, Some(unit))
    }
}

/// As [`Json::pretty`] for the object `{key: {members}, ...rest}`, with one member in memory at a time.
pub fn pretty_table(
    key: &str,
    members: &mut dyn Iterator<Item = (&str, Json)>,
    rest: &Json,
) -> String {
    let mut writer = Writer::new(Some("  "));
    writer.open('{');
    writer.start_item(0);
    write_string(&mut writer.out, key);
    writer.out += ": ";
    writer.open('{');
    let mut count = 0;
    for (name, json) in members {
        writer.start_item(count);
        writer.member(name, &json);
        count += 1;
    }
    writer.close('}', count);
    for member in rest.members() {
        writer.start_item(1);
        writer.member(&member.key, &member.json);
    }
    writer.close('}', 1);
    writer.out + "\n"
}

struct Writer<'a> {
    out: String,
    /// One level of indentation, or `None` for a single line.
    unit: Option<&'a str>,
    /// A newline, and the indentation of the present level.
    line_start: String,
}

impl Writer<'_> {
    fn new(unit: Option<&str>) -> Writer<'_> {
        Writer {
            out: String::new(),
            unit,
            line_start: String::from(if unit.is_some() { "\n" } else { "" }),
        }
    }

    fn text_of(json: &Json, unit: Option<&str>) -> String {
        let mut writer = Writer::new(unit);
        writer.value(json);
        writer.out
    }

    fn value(&mut self, json: &Json) {
        match &json.value {
            Value::Null => self.out += "null",
            Value::Bool(true) => self.out += "true",
            Value::Bool(false) => self.out += "false",
            Value::Number(digits) => self.out += digits,
            Value::Text(text) => write_string(&mut self.out, text),
            Value::List(items) => {
                self.open('[');
                for (index, item) in items.iter().enumerate() {
                    self.start_item(index);
                    self.value(item);
                }
                self.close(']', items.len());
            }
            Value::Object(members) => {
                self.open('{');
                for (index, member) in members.iter().enumerate() {
                    self.start_item(index);
                    self.member(&member.key, &member.json);
                }
                self.close('}', members.len());
            }
        }
    }

    fn member(&mut self, key: &str, json: &Json) {
        write_string(&mut self.out, key);
        self.out += ": ";
        match self.short_list(json) {
            Some(line) => self.out += &line,
            None => self.value(json),
        }
    }

    /// A list of plain values that fits after its key stays on that line, as common formatters would have it.
    fn short_list(&self, json: &Json) -> Option<String> {
        self.unit?;
        let mut least_width = 0;
        for item in json.as_list()? {
            least_width += item.as_str().map_or(1, str::len);
            if item.as_list().is_some() || item.is_object() || least_width >= WIDTH {
                return None;
            }
        }
        // They count a tab as two columns.
        let column = self.out.rsplit('\n').next()?.replace('\t', "  ").len();
        Some(json.line()).filter(|line| column + line.len() < WIDTH)
    }

    fn open(&mut self, opener: char) {
        self.out.push(opener);
        self.line_start += self.unit.unwrap_or_default();
    }

    fn start_item(&mut self, index: usize) {
        if index > 0 {
            self.out += if self.unit.is_some() { "," } else { ", " };
        }
        self.new_line();
    }

    fn close(&mut self, closer: char, item_count: usize) {
        self.line_start
            .truncate(self.line_start.len() - self.unit.map_or(0, str::len));
        if item_count > 0 {
            self.new_line();
        }
        self.out.push(closer);
    }

    fn new_line(&mut self) {
        self.out += &self.line_start;
    }
}
