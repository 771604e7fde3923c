//! Puts our entries into an agent's JSON settings and takes them out, leaving every other byte.

use crate::agents::wiring::{is_our_server, makes_all, our_hook};
use crate::json::{self, Json, Member, Mistake, edit};

const SERVER: &str = "routines";
const SECTIONS: [&str; 2] = ["hooks", "mcpServers"];

pub struct Settings {
    pub comments: bool,
}

impl Settings {
    fn parse(&self, text: &str) -> Result<Json, Mistake> {
        let top = if self.comments {
            json::parse_with_comments(text.as_bytes())
        } else {
            json::parse(text.as_bytes())
        }?;
        if top.is_object() {
            Ok(top)
        } else {
            Err(mistake(&top, "the settings must be an object".into()))
        }
    }

    /// The commands of all hooks in `text`.
    pub fn hook_commands(&self, text: &str) -> Result<Vec<String>, Mistake> {
        Ok(if is_blank(text) {
            Vec::new()
        } else {
            calls(&self.parse(text)?, "hooks")
        })
    }

    /// `text` with `template` in it. Entries that already make those calls stay as the user has tuned them.
    pub fn add(&self, text: &str, template: &Json) -> Result<String, Mistake> {
        let section = template.members().last().map_or("", |member| &member.key);
        let present = if is_blank(text) {
            Vec::new()
        } else {
            calls(&self.parse(text)?, section)
        };
        if makes_all(&present, &calls(template, section)) {
            return Ok(text.into());
        }
        let mut text = self.strip_sections(text, &[section])?;
        if is_blank(&text) {
            return Ok(template.pretty());
        }
        let mut additions = Vec::new();
        plan(
            &self.parse(&text)?,
            template,
            &mut Vec::new(),
            &mut additions,
        )?;
        for (path, key, json) in additions {
            let top = self.parse(&text)?;
            text = edit::append(
                &text,
                path.iter()
                    .fold(&top, |json, key| json.get(key).unwrap_or(json)),
                key,
                json,
            );
        }
        Ok(text)
    }

    /// `text` without our entries and the containers that held nothing else. It is empty if nothing else was there.
    pub fn strip(&self, text: &str) -> Result<String, Mistake> {
        self.strip_sections(text, &SECTIONS)
    }

    fn strip_sections(&self, text: &str, sections: &[&str]) -> Result<String, Mistake> {
        let mut text = String::from(text);
        while !is_blank(&text) {
            let top = self.parse(&text)?;
            let in_scope = |member: &Member| sections.contains(&member.key.as_str());
            if is_all_ours(&top)
                && top
                    .members()
                    .iter()
                    .all(|member| in_scope(member) || member.key == "version")
                && json::parse(text.as_bytes()).is_ok()
            {
                return Ok(String::new());
            }
            let mut scoped = items(&top)
                .enumerate()
                .filter(|(_, (key, _))| key.is_some_and(|key| sections.contains(&key)));
            let Some((container, index)) =
                scoped.find_map(|(index, item)| outermost_of_ours(&text, &top, index, item))
            else {
                break;
            };
            drop(scoped);
            text = edit::remove(&text, container, index);
        }
        Ok(text)
    }
}

fn mistake(json: &Json, message: String) -> Mistake {
    Mistake {
        at: json.start as usize,
        message,
    }
}

fn is_blank(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim().is_empty()
}

/// A value in a container, with its key if it has one.
type Item<'a> = (Option<&'a str>, &'a Json);

fn items(json: &Json) -> impl Iterator<Item = Item<'_>> {
    let members = json
        .members()
        .iter()
        .map(|member| (Some(member.key.as_str()), &member.json));
    json.as_list()
        .unwrap_or_default()
        .iter()
        .map(|item| (None, item))
        .chain(members)
}

fn command(json: &Json) -> Option<&str> {
    json.text("command").or(json.text("bash"))
}

/// Whether this is a hook handler or a server as we write them. A server with more settings is the user's.
fn is_ours((key, json): Item) -> bool {
    let Some(command) = command(json) else {
        return false;
    };
    match json.get("args").and_then(Json::as_list) {
        None => our_hook(command).is_some(),
        Some(arguments) => {
            key == Some(SERVER)
                && is_our_server(
                    command,
                    &arguments
                        .iter()
                        .filter_map(Json::as_str)
                        .collect::<Vec<_>>(),
                )
                && json.members().iter().all(|member| {
                    ["command", "args", "type", "alwaysLoad"].contains(&member.key.as_str())
                })
        }
    }
}

/// What the hooks in a section call, and the server of our name.
fn calls(top: &Json, section: &str) -> Vec<String> {
    let (mut found, mut pending) = (
        Vec::new(),
        Vec::from_iter(top.get(section).map(|json| (None, json))),
    );
    while let Some((key, json)) = pending.pop() {
        match (command(json), json.get("args")) {
            (None, _) => pending.extend(items(json)),
            (Some(command), None) => found.push(command.into()),
            (Some(command), Some(arguments)) => found
                .extend((key == Some(SERVER)).then(|| format!("{command} {}", arguments.line()))),
        }
    }
    found
}

fn is_all_ours(container: &Json) -> bool {
    // These only describe the entries beside them.
    let mut items = items(container)
        .filter(|(key, _)| !matches!(key, Some("matcher" | "version")))
        .peekable();
    items.peek().is_some() && items.all(|item| is_ours(item) || is_all_ours(item.1))
}

/// The largest thing at or below `item`, at `index` in `container`, that holds our entries and no word of the user's.
fn outermost_of_ours<'a>(
    text: &str,
    container: &'a Json,
    index: usize,
    item: Item<'a>,
) -> Option<(&'a Json, usize)> {
    let has_no_comments = || item.1.reread(text.as_bytes()).is_some();
    if is_ours(item) || (is_all_ours(item.1) && has_no_comments()) {
        return Some((container, index));
    }
    items(item.1)
        .enumerate()
        .find_map(|(index, inner)| outermost_of_ours(text, item.1, index, inner))
}

/// The keys that lead to a container, and what to append to it.
type Addition<'a> = (Vec<&'a str>, Option<&'a str>, &'a Json);

fn plan<'a>(
    existing: &Json,
    template: &'a Json,
    path: &mut Vec<&'a str>,
    additions: &mut Vec<Addition<'a>>,
) -> Result<(), Mistake> {
    for (key, wanted) in items(template) {
        let Some((key, found)) = key.and_then(|key| Some((key, existing.get(key)?))) else {
            additions.push((path.clone(), key, wanted));
            continue;
        };
        if key == SERVER {
            return Err(mistake(
                found,
                format!("another server is called \"{key}\"; rename it, or leave out --mcp"),
            ));
        }
        if std::mem::discriminant(&found.value) != std::mem::discriminant(&wanted.value) {
            return Err(mistake(
                found,
                format!("\"{key}\" has the wrong type for this agent's settings; correct it"),
            ));
        }
        path.push(key);
        plan(found, wanted, path, additions)?;
        path.pop();
    }
    Ok(())
}
