//! Puts our entries into an agent's JSON settings and takes them out, leaving every other byte.

use super::ours::{self, Call, Entry, SERVER};
use crate::json::{self, Json, Mistake, edit};

const HOOKS: &str = "hooks";
const SERVERS: &str = "mcpServers";
/// A server with any other key is the user's.
const SERVER_KEYS: [&str; 4] = ["command", "args", "type", "alwaysLoad"];
/// Codex's and Copilot's names for a hook's command on Windows.
const WINDOWS_KEYS: [&str; 2] = ["commandWindows", "powershell"];
/// These only describe the entries beside them, and go with the last of those.
const DESCRIBING_KEYS: [&str; 2] = ["matcher", "version"];

/// One agent's kind of JSON.
pub struct Settings {
    pub comments: bool,
}

/// A value in a container, with its key if it has one.
#[derive(Clone, Copy)]
struct Item<'a> {
    key: Option<&'a str>,
    json: &'a Json,
}

/// Something to append to the container that the keys in `path` lead to.
struct Addition<'a> {
    path: Vec<&'a str>,
    item: Item<'a>,
}

impl Settings {
    fn parse(&self, text: &str) -> Result<Json, Mistake> {
        let top = if self.comments {
            json::parse_with_comments(text.as_bytes())?
        } else {
            json::parse(text.as_bytes())?
        };
        if !top.is_object() {
            return Err(mistake(&top, "the settings must be an object".into()));
        }
        Ok(top)
    }

    /// All hooks in `text`, and the server that has our name.
    pub fn entries(&self, text: &str) -> Result<Vec<Entry>, Mistake> {
        if is_blank(text) {
            return Ok(Vec::new());
        }
        Ok(entries(&self.parse(text)?))
    }

    /// `text` with `template` in it. Entries that already make those calls stay as the user has tuned them.
    ///
    /// A new file is indented by `indent`.
    pub fn add(&self, text: &str, template: &Json, indent: &str) -> Result<String, Mistake> {
        if ours::covers_all(&self.entries(text)?, &entries(template)) {
            return Ok(text.into());
        }
        let section = if template.get(HOOKS).is_some() {
            HOOKS
        } else {
            SERVERS
        };
        let mut text = self.strip_sections(text, &[section])?;
        if is_blank(&text) {
            return Ok(template.indented(indent) + "\n");
        }
        for addition in additions(&self.parse(&text)?, template, &[])? {
            // Each edit moves the offsets, so the text is read again.
            let top = self.parse(&text)?;
            let mut container = &top;
            for key in addition.path {
                container = container.get(key).unwrap_or(container);
            }
            text = edit::append(&text, container, addition.item.key, addition.item.json);
        }
        Ok(text)
    }

    /// `text` without our entries and the containers that held nothing else. It is empty if nothing else was there.
    pub fn strip(&self, text: &str) -> Result<String, Mistake> {
        self.strip_sections(text, &[HOOKS, SERVERS])
    }

    fn strip_sections(&self, text: &str, sections: &[&str]) -> Result<String, Mistake> {
        let mut text = String::from(text);
        while !is_blank(&text) {
            let top = self.parse(&text)?;
            let has_other_keys = top
                .members()
                .iter()
                .any(|member| member.key != "version" && !sections.contains(&member.key.as_str()));
            let has_comments = json::parse(text.as_bytes()).is_err();
            if holds_only_ours(&top) && !has_other_keys && !has_comments {
                return Ok(String::new());
            }
            let Some((container, index)) = next_to_remove(&text, &top, Some(sections)) else {
                break;
            };
            text = edit::remove(&text, container, index);
        }
        Ok(text)
    }
}

fn mistake(json: &Json, message: String) -> Mistake {
    let at = json.start as usize;
    Mistake { at, message }
}

fn is_blank(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim().is_empty()
}

fn items(container: &Json) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    for json in container.as_list().unwrap_or_default() {
        items.push(Item { key: None, json });
    }
    for member in container.members() {
        items.push(Item {
            key: Some(&member.key),
            json: &member.json,
        });
    }
    items
}

impl Item<'_> {
    /// What it runs, if it is a hook or the server that has our name.
    fn call(self) -> Option<Call> {
        let command = self.json.text("command").or(self.json.text("bash"))?;
        match self.json.get("args") {
            None => Some(Call::Hook(command.into())),
            Some(arguments) if self.key == Some(SERVER) => {
                let mut words = arguments.clone().into_strings()?;
                words.insert(0, command.into());
                Some(Call::Server(words))
            }
            Some(_) => None,
        }
    }

    fn is_ours(self) -> bool {
        let Some(call) = self.call() else {
            return false;
        };
        let members = self.json.members();
        let is_tuned_server = matches!(call, Call::Server(_))
            && members
                .iter()
                .any(|member| !SERVER_KEYS.contains(&member.key.as_str()));
        call.is_ours() && !is_tuned_server
    }
}

fn entries(top: &Json) -> Vec<Entry> {
    let mut found = Vec::new();
    let mut pending = items(top);
    pending.retain(|item| matches!(item.key, Some(HOOKS | SERVERS)));
    while let Some(item) = pending.pop() {
        let at = item.json.start as usize;
        let has_windows_command = WINDOWS_KEYS.iter().any(|key| item.json.get(key).is_some());
        match item.call() {
            Some(call) => found.push(Entry {
                at,
                call,
                has_windows_command,
            }),
            None => pending.extend(items(item.json)),
        }
    }
    found.reverse();
    found
}

/// Whether it holds an entry of ours, at any depth, and nothing else.
fn holds_only_ours(container: &Json) -> bool {
    let mut items = items(container);
    items.retain(|item| !item.key.is_some_and(|key| DESCRIBING_KEYS.contains(&key)));
    !items.is_empty()
        && items
            .iter()
            .all(|item| item.is_ours() || holds_only_ours(item.json))
}

/// The first and largest thing in `container` that holds our entries and no word of the user's, as its own container
/// and its index there. With `only_keys`, other members of `container` are passed over.
fn next_to_remove<'a>(
    text: &str,
    container: &'a Json,
    only_keys: Option<&[&str]>,
) -> Option<(&'a Json, usize)> {
    for (index, item) in items(container).into_iter().enumerate() {
        if only_keys.is_some_and(|keys| !keys.contains(&item.key.unwrap_or_default())) {
            continue;
        }
        if item.is_ours() || (holds_only_ours(item.json) && !has_comments(text, item.json)) {
            return Some((container, index));
        }
        if let Some(found) = next_to_remove(text, item.json, None) {
            return Some(found);
        }
    }
    None
}

fn has_comments(text: &str, json: &Json) -> bool {
    let source = &text[json.start as usize..json.end as usize];
    json::parse(source.as_bytes()).is_err()
}

/// What `template` has and `existing` lacks. Both are at `path` in their files.
fn additions<'a>(
    existing: &Json,
    template: &'a Json,
    path: &[&'a str],
) -> Result<Vec<Addition<'a>>, Mistake> {
    let mut missing = Vec::new();
    for item in items(template) {
        let found = item.key.and_then(|key| existing.get(key));
        let (Some(key), Some(found)) = (item.key, found) else {
            let path = path.to_vec();
            missing.push(Addition { path, item });
            continue;
        };
        if key == SERVER {
            return Err(mistake(found, ours::SERVER_IS_TAKEN.into()));
        }
        if std::mem::discriminant(&found.value) != std::mem::discriminant(&item.json.value) {
            let message =
                format!("\"{key}\" has the wrong type for this agent's settings; correct it");
            return Err(mistake(found, message));
        }
        missing.extend(additions(found, item.json, &[path, &[key]].concat())?);
    }
    Ok(missing)
}
