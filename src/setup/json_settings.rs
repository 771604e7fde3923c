//! Puts our entries into an agent's JSON settings and takes them out, leaving every other byte.

use crate::agents::wiring::hook_caller;
use crate::json::{self, Flaw, Json, Member, edit};

const SECTIONS: [&str; 2] = ["hooks", "mcpServers"];

pub struct Settings {
    pub comments: bool,
}

impl Settings {
    fn parse(&self, text: &str) -> Result<Json, Flaw> {
        let top =
            if self.comments { json::parse_with_comments(text.as_bytes()) } else { json::parse(text.as_bytes()) }?;
        if top.is_object() { Ok(top) } else { Err(flaw(&top, "the settings must be an object".into())) }
    }

    /// The commands of our hooks in `text`.
    pub fn hook_commands(&self, text: &str) -> Result<Vec<String>, Flaw> {
        Ok(if is_blank(text) { Vec::new() } else { calls(&self.parse(text)?, "hooks") })
    }

    /// `text` with `template` in it. Entries that already make the same calls stay as the user has tuned them.
    pub fn add(&self, text: &str, template: &Json) -> Result<String, Flaw> {
        let section = template.members().last().map_or("", |member| &member.key);
        if !is_blank(text) && calls(&self.parse(text)?, section) == calls(template, section) {
            return Ok(text.into());
        }
        let mut text = self.strip_sections(text, &[section])?;
        if is_blank(&text) {
            return Ok(template.pretty());
        }
        let mut additions = Vec::new();
        plan(&self.parse(&text)?, template, &mut Vec::new(), &mut additions)?;
        for (path, key, json) in additions {
            let top = self.parse(&text)?;
            text = edit::append(&text, path.iter().fold(&top, |json, key| json.get(key).unwrap_or(json)), key, json);
        }
        Ok(text)
    }

    /// `text` without our entries and the containers that held nothing else. It is empty if nothing else was there.
    pub fn strip(&self, text: &str) -> Result<String, Flaw> {
        self.strip_sections(text, &SECTIONS)
    }

    fn strip_sections(&self, text: &str, sections: &[&str]) -> Result<String, Flaw> {
        let mut text = String::from(text);
        while !is_blank(&text) {
            let top = self.parse(&text)?;
            let in_scope = |member: &Member| sections.contains(&member.key.as_str());
            if is_all_ours(&top)
                && top.members().iter().all(|member| in_scope(member) || member.key == "version")
                && json::parse(text.as_bytes()).is_ok()
            {
                return Ok(String::new());
            }
            let mut scoped = top.members().iter().enumerate().filter(|(_, member)| in_scope(member));
            let Some((container, index)) = scoped.find_map(|(index, _)| outermost_of_ours(&text, &top, index)) else {
                break;
            };
            text = edit::remove(&text, container, index);
        }
        Ok(text)
    }
}

fn flaw(json: &Json, message: String) -> Flaw {
    Flaw { at: json.start as usize, message }
}

fn is_blank(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim().is_empty()
}

/// A container's items, each with its key if it has one.
fn items(json: &Json) -> Vec<(Option<&str>, &Json)> {
    let members = json.members().iter().map(|member| (Some(member.key.as_str()), &member.json));
    json.as_list().unwrap_or_default().iter().map(|item| (None, item)).chain(members).collect()
}

/// What `json` calls, if it is one of our hook handlers or our server.
fn call(key: Option<&str>, json: &Json) -> Option<String> {
    let command = json.text("command").or(json.text("bash"))?;
    let arguments = json
        .get("args")
        .filter(|arguments| key == Some("routines") && arguments.any_text(&|argument| argument.ends_with("mcp")));
    arguments
        .map(|arguments| format!("{command} {}", arguments.line()))
        .or_else(|| hook_caller(command).map(|_| command.into()))
}

/// Our calls in a section, in a fixed order.
fn calls(top: &Json, section: &str) -> Vec<String> {
    let (mut found, mut pending) = (Vec::new(), Vec::from_iter(top.get(section).map(|json| (None, json))));
    while let Some((key, json)) = pending.pop() {
        match call(key, json) {
            Some(call) => found.insert(found.partition_point(|earlier| *earlier < call), call),
            None => pending.extend(items(json)),
        }
    }
    found
}

fn is_all_ours(container: &Json) -> bool {
    let mut items = items(container);
    // These only describe the entries beside them.
    items.retain(|(key, _)| !matches!(key, Some("matcher" | "version")));
    !items.is_empty() && items.iter().all(|(key, json)| call(*key, json).is_some() || is_all_ours(json))
}

/// The largest thing at or below item `index` of `container` that holds our entries and no word of the user's.
fn outermost_of_ours<'a>(text: &str, container: &'a Json, index: usize) -> Option<(&'a Json, usize)> {
    let (key, json) = items(container)[index];
    let has_no_comments = || json.reread(text.as_bytes()).is_some();
    if call(key, json).is_some() || (is_all_ours(json) && has_no_comments()) {
        return Some((container, index));
    }
    (0..items(json).len()).find_map(|index| outermost_of_ours(text, json, index))
}

/// The keys that lead to a container, and what to append to it.
type Addition<'a> = (Vec<&'a str>, Option<&'a str>, &'a Json);

fn plan<'a>(
    existing: &Json,
    template: &'a Json,
    path: &mut Vec<&'a str>,
    additions: &mut Vec<Addition<'a>>,
) -> Result<(), Flaw> {
    for (key, wanted) in items(template) {
        let Some((key, found)) = key.and_then(|key| Some((key, existing.get(key)?))) else {
            additions.push((path.clone(), key, wanted));
            continue;
        };
        if call(Some(key), wanted).is_some() {
            return Err(flaw(found, format!("another server is called \"{key}\"; rename it")));
        }
        if std::mem::discriminant(&found.value) != std::mem::discriminant(&wanted.value) {
            return Err(flaw(found, format!("\"{key}\" has the wrong type for this agent's settings; correct it")));
        }
        path.push(key);
        plan(found, wanted, path, additions)?;
        path.pop();
    }
    Ok(())
}
