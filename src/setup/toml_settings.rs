//! Appends our tables to an agent's TOML settings and takes them out.
//!
//! This reads only the outline of TOML: where each table and key begins and ends. Our tables are known by what they
//! hold, because an agent that rewrites its settings drops comments.

use super::marked;
use crate::agents::wiring::hook_caller;
use crate::json::Flaw;
use std::ops::Range;

const SERVER: &str = "mcp_servers.routines";

/// A table, or the keys before the first one.
#[derive(Default)]
struct Table<'a> {
    name: String,
    is_array: bool,
    /// From its header to the end of its last key's line.
    span: Range<usize>,
    pairs: Vec<Pair<'a>>,
}

struct Pair<'a> {
    key: String,
    value: &'a str,
    span: Range<usize>,
}

impl Table<'_> {
    fn value(&self, key: &str) -> Option<&str> {
        self.pairs.iter().find(|pair| pair.key == key).map(|pair| pair.value)
    }

    /// What it calls, if it is ours.
    fn call(&self) -> Option<String> {
        let command = self.value("command")?;
        match self.name.as_str() {
            SERVER => self
                .value("args")
                .filter(|arguments| arguments.contains("mcp"))
                .map(|arguments| format!("{command} {arguments}")),
            "hooks" => hook_caller(command).and(command.get(1..command.len() - 1)).map(String::from),
            _ => None,
        }
    }
}

/// The commands in our tables.
pub fn calls(text: &str) -> Result<Vec<String>, Flaw> {
    Ok(outline(text)?.iter().filter_map(Table::call).collect())
}

/// `text` with `tables`, which all have one name, at its end.
pub fn add(text: &str, tables: &str) -> Result<String, Flaw> {
    if calls(text)? == calls(tables)? {
        return Ok(text.into());
    }
    let mut text = strip(text)?;
    let Some(ours) = outline(tables)?.pop() else { return Ok(text) };
    let clash = |at| Flaw {
        at,
        message: format!("this defines {} in a form that cannot be added to; rewrite it as tables", ours.name),
    };
    let mut empty_list = None;
    for table in outline(&text)? {
        if table.name == ours.name && !(table.is_array && ours.is_array) {
            return Err(clash(table.span.start));
        }
        for pair in table.pairs.iter().filter(|_| !is_within(&table.name, &ours.name)) {
            let key = if table.name.is_empty() { pair.key.clone() } else { format!("{}.{}", table.name, pair.key) };
            if key == ours.name && ours.is_array && pair.value == "[]" {
                empty_list = Some(pair.span.clone());
            } else if is_within(&key, &ours.name) || is_within(&ours.name, &key) {
                return Err(clash(pair.span.start));
            }
        }
    }
    text.drain(empty_list.unwrap_or_default());
    Ok(marked::append_block(&text, tables))
}

pub fn strip(text: &str) -> Result<String, Flaw> {
    let tables = outline(text)?;
    let has_server = tables.iter().any(|table| table.name == SERVER && table.call().is_some());
    let ours =
        tables.iter().rev().filter(|table| table.call().is_some() || (has_server && is_within(&table.name, SERVER)));
    Ok(ours.fold(text.into(), |text, table| marked::remove_block(&text, table.span.clone())))
}

fn is_within(key: &str, outer: &str) -> bool {
    key.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn outline(text: &str) -> Result<Vec<Table<'_>>, Flaw> {
    let (mut tables, mut table) = (Vec::new(), Table::default());
    let mut start = text.len() - text.trim_start_matches('\u{feff}').len();
    while start < text.len() {
        let (code_end, equals, end) = statement(text, start)?;
        let code = text[start..code_end].trim();
        let not_toml = || Flaw { at: start, message: "not TOML: expected [table] or key = value".into() };
        if let Some(header) = code.strip_prefix('[') {
            let header = header.strip_suffix(']').ok_or_else(not_toml)?;
            let element = header.strip_prefix('[').and_then(|inner| inner.strip_suffix(']'));
            let name = plain_key(element.unwrap_or(header)).ok_or_else(not_toml)?;
            tables.push(std::mem::replace(
                &mut table,
                Table { name, is_array: element.is_some(), span: start..end, pairs: Vec::new() },
            ));
        } else if !code.is_empty() {
            let equals = equals.ok_or_else(not_toml)?;
            let value = text[equals + 1..code_end].trim();
            if !value.starts_with(|first: char| first.is_ascii_digit() || "\"'[{+-".contains(first))
                && !["true", "false", "inf", "nan"].contains(&value)
            {
                return Err(not_toml());
            }
            table.pairs.push(Pair {
                key: plain_key(&text[start..equals]).ok_or_else(not_toml)?,
                value,
                span: start..end,
            });
            table.span.end = end;
        }
        start = end;
    }
    tables.push(table);
    Ok(tables)
}

/// A dotted key without its quotes and spaces.
fn plain_key(key: &str) -> Option<String> {
    let is_bare =
        |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    let is_valid = key.contains(['"', '\'']) || key.split('.').all(|part| is_bare(part.trim()));
    is_valid.then(|| key.replace(['"', '\'', ' ', '\t'], ""))
}

/// For the statement at `start`: where its code ends, its first `=`, and where its last line ends.
fn statement(text: &str, start: usize) -> Result<(usize, Option<usize>, usize), Flaw> {
    let (bytes, mut at, mut depth, mut equals) = (text.as_bytes(), start, 0, None);
    let line_end = |at: usize| text[at..].find('\n').map_or(text.len(), |length| at + length + 1);
    let unclosed = || Flaw { at: start, message: "not TOML: a string or bracket here is not closed".into() };
    while at < bytes.len() {
        match bytes[at] {
            b'#' | b'\n' if depth == 0 => return Ok((at, equals, line_end(at))),
            b'#' => at = line_end(at) - 1,
            b'"' | b'\'' => at = string_end(bytes, at).ok_or_else(unclosed)? - 1,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            b'=' => equals = equals.or(Some(at)),
            _ => {}
        }
        at += 1;
    }
    if depth == 0 { Ok((at, equals, at)) } else { Err(unclosed()) }
}

fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let quote = bytes[start];
    let width = if bytes[start..].starts_with(&[quote; 3]) { 3 } else { 1 };
    let mut at = start + width;
    loop {
        let quotes = bytes.get(at..)?.iter().take_while(|byte| **byte == quote).count();
        at += match *bytes.get(at)? {
            _ if quotes >= width => return Some(at + if width == 3 { quotes } else { 1 }),
            b'\n' if width == 1 => return None,
            b'\\' if quote == b'"' => 2,
            _ => 1,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seeded::Seeded;

    const OURS: &str = "[[hooks]]\ncommand = \"routines hook kimi start\"\n";

    #[test]
    fn any_settings_are_refused_or_get_their_bytes_back() {
        let lines = [
            "a = 1\n",
            "# [x\n",
            "[t.\"u v\"] # c\n",
            "s = \"\"\"\n[[hooks]]\n\\\"\"\"\"\n",
            "l = [\n 1, # ]\n]\n",
            "\n",
            "p = 'é\\'\n",
            "[[hooks]]\ncommand = \"x\"\n",
            "oops\n",
            "q = \"\n",
            "r = [\n",
        ];
        let (mut random, mut accepted) = (Seeded(9), 0);
        for _ in 0..2000 {
            let text: String = (0..random.below(5)).map(|_| random.pick(&lines)).collect();
            match add(&text, OURS) {
                Ok(added) => {
                    assert_eq!((calls(&added).unwrap().len(), strip(&added).unwrap()), (1, text));
                    accepted += 1;
                }
                Err(_) => assert!(["oops", "q = ", "r = "].iter().any(|broken| text.contains(broken)), "{text}"),
            }
        }
        assert!(accepted > 500);
    }
}
