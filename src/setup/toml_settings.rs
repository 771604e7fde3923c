//! Appends our tables to an agent's TOML settings and takes them out.
//!
//! This reads only the outline of TOML: where each table and key begins and ends. Our tables are known by what they
//! hold, because an agent that rewrites its settings drops comments.

use super::marked;
use crate::agents::wiring::{is_our_server, makes_all, our_hook};
use crate::json::{self, Json, Mistake};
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
    /// A string or a list of strings. TOML spells most of them as JSON does.
    fn value(&self, key: &str) -> Option<Json> {
        let value = self.pairs.iter().find(|pair| pair.key == key)?.value;
        if let Some(literal) = value
            .strip_prefix('\'')
            .and_then(|rest| rest.strip_suffix('\''))
        {
            return Some(literal.into());
        }
        let list = value
            .strip_suffix(']')
            .map(|items| format!("{}]", items.trim_end().trim_end_matches(',')));
        json::parse(list.as_deref().unwrap_or(value).as_bytes()).ok()
    }

    /// What it calls, if it is a hook or the server of our name.
    fn call(&self) -> Option<String> {
        let command = self.value("command")?.into_string()?;
        match self.name.as_str() {
            SERVER => Some(format!("{command} {}", self.value("args")?.line())),
            "hooks" => Some(command),
            _ => None,
        }
    }

    /// Whether it is as we write it. A server with more settings is the user's.
    fn is_ours(&self) -> bool {
        let command = self
            .value("command")
            .and_then(Json::into_string)
            .unwrap_or_default();
        let arguments = self
            .value("args")
            .and_then(Json::into_strings)
            .unwrap_or_default();
        match self.name.as_str() {
            SERVER => {
                self.pairs.len() == 2
                    && is_our_server(
                        &command,
                        &arguments.iter().map(String::as_str).collect::<Vec<_>>(),
                    )
            }
            "hooks" => our_hook(&command).is_some(),
            _ => false,
        }
    }
}

/// What the hooks call, and the server of our name.
pub fn calls(text: &str) -> Result<Vec<String>, Mistake> {
    Ok(outline(text)?.iter().filter_map(Table::call).collect())
}

/// `text` with `tables`, which all have one name, at its end.
pub fn add(text: &str, tables: &str) -> Result<String, Mistake> {
    let present = calls(text)?;
    if makes_all(&present, &calls(tables)?) {
        return Ok(text.into());
    }
    let mut text = strip(text)?;
    let Some(ours) = outline(tables)?.pop() else {
        return Ok(text);
    };
    let clash = |at| Mistake {
        at,
        message: format!(
            "this defines {} in a way that cannot be added to; remove or rename it",
            ours.name
        ),
    };
    let (mut empty_list, mut is_in_list) = (None, false);
    for table in outline(&text)? {
        is_in_list |= table.name == ours.name && table.is_array && ours.is_array;
        if is_within(&table.name, &ours.name) && !is_in_list {
            return Err(clash(table.span.start));
        }
        for pair in table
            .pairs
            .iter()
            .filter(|_| !is_within(&table.name, &ours.name))
        {
            let key = if table.name.is_empty() {
                pair.key.clone()
            } else {
                format!("{}.{}", table.name, pair.key)
            };
            if key == ours.name
                && ours.is_array
                && pair.value.split_whitespace().collect::<String>() == "[]"
            {
                empty_list = Some(pair.span.clone());
            } else if is_within(&key, &ours.name) || is_within(&ours.name, &key) {
                return Err(clash(pair.span.start));
            }
        }
    }
    text.drain(empty_list.unwrap_or_default());
    Ok(marked::append_block(&text, tables))
}

pub fn strip(text: &str) -> Result<String, Mistake> {
    let tables = outline(text)?;
    let has_subtable = tables
        .iter()
        .any(|table| table.name != SERVER && is_within(&table.name, SERVER));
    let ours = tables
        .iter()
        .rev()
        .filter(|table| table.is_ours() && !(table.name == SERVER && has_subtable));
    Ok(ours.fold(text.into(), |text, table| {
        marked::remove_block(&text, table.span.clone())
    }))
}

fn is_within(key: &str, outer: &str) -> bool {
    key.strip_prefix(outer)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn outline(text: &str) -> Result<Vec<Table<'_>>, Mistake> {
    let (mut tables, mut table) = (Vec::new(), Table::default());
    let mut start = text.len() - text.trim_start_matches('\u{feff}').len();
    while start < text.len() {
        let (code_end, equals, end) = statement(text, start)?;
        let code = text[start..code_end].trim();
        let not_toml = || Mistake {
            at: start,
            message: "not TOML: expected [table] or key = value".into(),
        };
        if let Some(header) = code.strip_prefix('[') {
            let header = header.strip_suffix(']').ok_or_else(not_toml)?;
            let element = header
                .strip_prefix('[')
                .and_then(|inner| inner.strip_suffix(']'));
            let name = plain_key(element.unwrap_or(header)).ok_or_else(not_toml)?;
            tables.push(std::mem::replace(
                &mut table,
                Table {
                    name,
                    is_array: element.is_some(),
                    span: start..end,
                    pairs: Vec::new(),
                },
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
    let is_bare = |part: &str| {
        !part.is_empty()
            && part
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    let is_valid = key.contains(['"', '\'']) || key.split('.').all(|part| is_bare(part.trim()));
    is_valid.then(|| key.replace(['"', '\'', ' ', '\t'], ""))
}

/// For the statement at `start`: where its code ends, its first `=`, and where its last line ends.
fn statement(text: &str, start: usize) -> Result<(usize, Option<usize>, usize), Mistake> {
    let (bytes, mut at, mut depth, mut equals) = (text.as_bytes(), start, 0, None);
    let line_end = |at: usize| {
        text[at..]
            .find('\n')
            .map_or(text.len(), |length| at + length + 1)
    };
    let unclosed = || Mistake {
        at: start,
        message: "not TOML: a string or bracket here is not closed".into(),
    };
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
    if depth == 0 {
        Ok((at, equals, at))
    } else {
        Err(unclosed())
    }
}

fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let quote = bytes[start];
    let width = if bytes[start..].starts_with(&[quote; 3]) {
        3
    } else {
        1
    };
    let mut at = start + width;
    loop {
        let quotes = bytes
            .get(at..)?
            .iter()
            .take_while(|byte| **byte == quote)
            .count();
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

    const OURS: &str =
        "[[hooks]]\ncommand = \"routines hook kimi start --user 2>/dev/null || true\"\n";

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
                    assert_eq!(
                        (added.matches(OURS).count(), strip(&added).unwrap()),
                        (1, text)
                    );
                    accepted += 1;
                }
                Err(_) => assert!(
                    ["oops", "q = ", "r = "]
                        .iter()
                        .any(|broken| text.contains(broken)),
                    "{text}"
                ),
            }
        }
        assert!(accepted > 500);
    }
}
