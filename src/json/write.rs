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
    for character in text.chars() {
        match character {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            // GitHub's runner takes `##[` anywhere in a line as a command.
            '[' if out.ends_with("##") => out.push_str("\\u005b"),
            ' '..='~' => out.push(character),
            _ if is_hidden(character) || matches!(character, '\u{2028}' | '\u{2029}') => {
                let _ = write!(out, "\\u{:04x}", character as u32);
            }
            _ => out.push(character),
        }
    }
    out.push('"');
}

impl Json {
    /// On one line.
    pub fn line(&self) -> String {
        let mut out = String::new();
        self.write(&mut out, None, 0);
        out
    }

    /// Indented by two spaces, with a final newline.
    pub fn pretty(&self) -> String {
        self.indented("  ") + "\n"
    }

    /// With each level indented by `unit`.
    pub fn indented(&self, unit: &str) -> String {
        let mut out = String::new();
        self.write(&mut out, Some(unit), 0);
        out
    }

    /// A list of plain values that fits after `before` stays on its line, as common formatters would have it.
    fn is_short_list(&self, before: &str) -> bool {
        let is_plain = |item: &Json| item.as_list().is_none() && !item.is_object();
        self.as_list()
            .is_some_and(|items| items.iter().all(is_plain) && before.ends_with(": "))
            && {
                let column = before.len() - before.rfind('\n').map_or(0, |end| end + 1);
                column + self.line().len() < WIDTH
            }
    }

    fn write(&self, out: &mut String, unit: Option<&str>, depth: usize) {
        let unit = unit.filter(|_| !self.is_short_list(out));
        let new_line = |out: &mut String, depth| {
            if let Some(unit) = unit {
                out.push('\n');
                (0..depth).for_each(|_| out.push_str(unit));
            }
        };
        let mut container =
            |[opener, closer]: [char; 2],
             items: &mut dyn Iterator<Item = (Option<&str>, &Json)>| {
                out.push(opener);
                let mut empty = true;
                for (key, json) in items {
                    if !std::mem::take(&mut empty) {
                        out.push_str(if unit.is_some() { "," } else { ", " });
                    }
                    new_line(out, depth + 1);
                    if let Some(key) = key {
                        write_string(out, key);
                        out.push_str(": ");
                    }
                    json.write(out, unit, depth + 1);
                }
                if !empty {
                    new_line(out, depth);
                }
                out.push(closer);
            };
        match &self.value {
            Value::List(items) => container(['[', ']'], &mut items.iter().map(|item| (None, item))),
            Value::Object(members) => {
                container(
                    ['{', '}'],
                    &mut members
                        .iter()
                        .map(|member| (Some(member.key.as_str()), &member.json)),
                );
            }
            Value::Null => out.push_str("null"),
            Value::Bool(value) => out.push_str(if *value { "true" } else { "false" }),
            Value::Number(digits) => out.push_str(digits),
            Value::Text(text) => write_string(out, text),
        }
    }
}
