//! Appends our tables to an agent's TOML settings and takes them out.
//!
//! Our tables are known by what they hold, because an agent that rewrites its settings drops comments.

use super::marked;
use super::ours::{self, Call, Entry};
use super::toml_outline::{self, Pair, Table};
use crate::json::Mistake;

const HOOKS: [&str; 1] = ["hooks"];
const SERVER: [&str; 2] = ["mcp_servers", ours::SERVER];
/// Any other key below a hook of ours is a line that the user added at the end of the file.
const HOOK_KEYS: [&str; 4] = ["event", "matcher", "command", "timeout"];

/// All hooks in `text`, and the server that has our name.
pub fn entries(text: &str) -> Result<Vec<Entry>, Mistake> {
    let mut entries = Vec::new();
    for table in toml_outline::read(text)? {
        if let Some(call) = call(&table) {
            let at = table.header.start;
            entries.push(Entry {
                at,
                call,
                has_windows_command: false,
            });
        }
    }
    Ok(entries)
}

/// `text` with `tables`, which all have one name, at its end.
pub fn add(text: &str, tables: &str) -> Result<String, Mistake> {
    if ours::covers_all(&entries(text)?, &entries(tables)?) {
        return Ok(text.into());
    }
    let new = toml_outline::read(tables)?.pop().unwrap_or_default();
    check_room(&toml_outline::read(text)?, &new)?;
    let mut text = strip(text)?;
    if new.is_array {
        text = without_empty_list(&text, &new.name)?;
    }
    Ok(marked::append_block(&text, tables))
}

/// `text` without the lines of our tables.
pub fn strip(text: &str) -> Result<String, Mistake> {
    let tables = toml_outline::read(text)?;
    check_added_lines(&tables)?;
    let mut stripped = String::from(text);
    // From the end, so that the offsets still to come stay true.
    for (index, table) in tables.iter().enumerate().rev() {
        if !is_ours(&tables, index) {
            continue;
        }
        for pair in table.pairs.iter().rev() {
            if !is_added_line(table, pair) {
                stripped.drain(pair.statement.lines.clone());
            }
        }
        stripped = marked::remove_block(&stripped, table.header.clone());
    }
    Ok(stripped)
}

/// What `table` runs, if it is a hook or the server that has our name.
fn call(table: &Table) -> Option<Call> {
    let command = table.value("command")?.into_string()?;
    if table.name == HOOKS {
        return Some(Call::Hook(command));
    }
    let mut words = table.value("args")?.into_strings()?;
    words.insert(0, command);
    (table.name == SERVER).then_some(Call::Server(words))
}

/// Whether the table at `index` is as we write it. With a sub-table, or as a server with more keys, it is the user's.
fn is_ours(tables: &[Table], index: usize) -> bool {
    let table = &tables[index];
    if !call(table).is_some_and(|call| call.is_ours()) {
        return false;
    }
    // In an array of tables, a sub-table belongs to the last element before it.
    let first_candidate = if table.is_array { index + 1 } else { 0 };
    let has_sub_table = tables[first_candidate..]
        .iter()
        .take_while(|other| !(table.is_array && other.name == table.name))
        .any(|other| other.name != table.name && other.name.starts_with(&table.name));
    let is_tuned_server = table.name == SERVER && table.pairs.len() > 2;
    !has_sub_table && !is_tuned_server
}

fn is_added_line(table: &Table, pair: &Pair) -> bool {
    table.name == HOOKS && !HOOK_KEYS.iter().any(|key| pair.key == [*key])
}

/// Lines added below a hook of ours join the table above once ours is gone, and TOML allows no key twice.
fn check_added_lines(tables: &[Table]) -> Result<(), Mistake> {
    let mut keys_above = Vec::new();
    for (index, table) in tables.iter().enumerate() {
        if !is_ours(tables, index) {
            keys_above = table.pairs.iter().map(|pair| &pair.key).collect();
            continue;
        }
        for pair in table.pairs.iter().filter(|pair| is_added_line(table, pair)) {
            if keys_above.contains(&&pair.key) {
                let key = pair.key.join(".");
                return Err(Mistake {
                    at: pair.statement.lines.start,
                    message: format!(
                        "without our hook above it, this line would set {key} a second time; move or remove it"
                    ),
                });
            }
            keys_above.push(&pair.key);
        }
    }
    Ok(())
}

/// Refuses if the user's part of `tables` defines `new`, or what would hold it, in a way that rules `new` out.
fn check_room(tables: &[Table], new: &Table) -> Result<(), Mistake> {
    let name = new.name.join(".");
    let mut is_array = false;
    for (index, table) in tables.iter().enumerate() {
        if !table.name.starts_with(&new.name) {
            check_pairs(table, new)?;
            continue;
        }
        is_array |= table.is_array && table.name == new.name;
        let message = match new.is_array {
            true if !is_array => format!(
                "this makes {name} a table, but the agent wants a list; write it as [[{name}]]"
            ),
            false if !is_ours(tables, index) => ours::SERVER_IS_TAKEN.into(),
            _ => continue,
        };
        let at = table.header.start;
        return Err(Mistake { at, message });
    }
    Ok(())
}

/// TOML lets no header add to what `key = value` has defined.
fn check_pairs(table: &Table, new: &Table) -> Result<(), Mistake> {
    for pair in &table.pairs {
        let key = [table.name.as_slice(), &pair.key].concat();
        let overlaps = key.starts_with(&new.name) || new.name.starts_with(&key);
        if overlaps && !(new.is_array && key == new.name && is_empty_list(pair)) {
            let key = key.join(".");
            return Err(Mistake {
                at: pair.statement.lines.start,
                message: format!(
                    "{key} is written inline, so TOML allows no table to be added to it; give its entries headers of their own"
                ),
            });
        }
    }
    Ok(())
}

fn is_empty_list(pair: &Pair) -> bool {
    pair.value.split_whitespace().collect::<String>() == "[]"
}

/// `text` without a top-level `name = []`, which `[[name]]` may not follow. Its comment stays.
fn without_empty_list(text: &str, name: &[String]) -> Result<String, Mistake> {
    let tables = toml_outline::read(text)?;
    let mut text = String::from(text);
    if let Some(pair) = tables[0].pairs.iter().find(|pair| pair.key == name) {
        let lines = &pair.statement.lines;
        text.drain(lines.start..pair.statement.comment.unwrap_or(lines.end));
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seeded::Seeded;

    const OURS: &str =
        "[[hooks]]\ncommand = \"routines hook kimi start --user 2>/dev/null || true\"\n";

    #[test]
    fn any_settings_are_refused_or_get_their_bytes_back() {
        let sound = [
            "a = 1\n",
            "# [x\n",
            "[t.\"u v\"] # c\n",
            "s = \"\"\"\n[[hooks]]\n\\\"\"\"\"\n",
            "l = [\n 1, # ]\n]\n",
            "\n",
            "p = 'é\\'\n",
            "\"ho oks\" = []\n",
            "['hooks.x']\n",
            "[[hooks]]\ncommand = \"x\"\n",
        ];
        let broken = ["oops\n", "q = \"\n", "r = [\n"];
        let lines = [sound.as_slice(), &broken].concat();
        let mut random = Seeded(9);
        let mut accepted = 0;
        for _ in 0..2000 {
            let text: String = (0..random.below(5)).map(|_| random.pick(&lines)).collect();
            let Ok(added) = add(&text, OURS) else {
                assert!(broken.iter().any(|line| text.contains(line)), "{text}");
                continue;
            };
            assert_eq!(added.matches(OURS).count(), 1);
            assert_eq!(strip(&added).unwrap(), text);
            accepted += 1;
        }
        assert!(accepted > 500);
    }
}
