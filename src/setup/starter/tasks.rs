//! A project's named tasks: package scripts, make targets and just recipes.
//!
//! Makefiles and justfiles are read line by line, not parsed. Both sides of a condition count, and what is not
//! understood stays in the text, where it is an unknown program.

use super::folder::Folder;
use super::projects::{JUSTFILES, Kind, MAKEFILES};
use super::shell::{self, words};
use crate::text::is_among;

/// How deep variables may refer to each other.
const MAX_EXPANSIONS: usize = 5;
const MAX_TEXT_BYTES: usize = 1 << 16;

pub struct Task {
    pub name: String,
    /// Tasks that run with it.
    pub needs: Vec<String>,
    pub script: String,
}

/// The tasks called `wanted`, in which `*` stands for any ending. A target with several rules gives several.
pub fn named(folder: &Folder, kind: Kind, wanted: &str) -> Vec<Task> {
    let files = match kind {
        Kind::Node => return scripts(folder, wanted),
        Kind::Make => MAKEFILES,
        Kind::Just => JUSTFILES,
        Kind::Cargo | Kind::Python | Kind::Go => return Vec::new(),
    };
    let text = folder.texts(folder.first_of(files).unwrap_or_default());
    recipes(&text, kind, wanted)
}

fn scripts(folder: &Folder, wanted: &str) -> Vec<Task> {
    let package = folder.package_json();
    let mut tasks = Vec::new();
    let Some(scripts) = package.get("scripts") else {
        return tasks;
    };
    for member in scripts.members() {
        let name = member.key.clone();
        let script = String::from(member.json.as_str().unwrap_or_default());
        let is_wanted = match wanted.split_once('*') {
            Some((start, _)) => name.starts_with(start),
            None => name == wanted,
        };
        // That is what `npm init` leaves.
        if is_wanted && !script.contains("no test specified") {
            let mut needs = words(&format!("pre{name} post{name}"));
            needs.retain(|need| scripts.get(need).is_some());
            tasks.push(Task {
                name,
                needs,
                script,
            });
        }
    }
    tasks
}

fn recipes(text: &str, kind: Kind, wanted: &str) -> Vec<Task> {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let mut variables = Variables::default();
    variables.add("MAKE", "make");
    let mut rules: Vec<(&str, &str, String)> = Vec::new();
    let mut included = "";
    for line in text.lines() {
        let is_recipe = line.starts_with('\t') || (kind == Kind::Just && line.starts_with(' '));
        let statement = line.split('#').next().unwrap_or_default();
        if is_recipe {
            if let Some((_, _, script)) = rules.last_mut() {
                *script += line.trim_start_matches([' ', '\t', '@', '-', '+']);
                script.push('\n');
            }
        } else if let Some((name, value)) = assignment(statement, kind) {
            variables.add(name, value);
        } else if is_among(
            statement.split(' ').next().unwrap_or_default(),
            "include -include import",
        ) {
            included = statement;
        } else if let Some((head, rest)) = statement.split_once(':') {
            let (needs, script) = rest.split_once(';').unwrap_or((rest, ""));
            rules.push((head, needs, format!("{script}\n")));
        }
    }

    let mut tasks = Vec::new();
    for (head, needs, script) in rules {
        let head = variables.expand(head.trim_start_matches('@'));
        let (names, parameters) = match kind {
            Kind::Just => head.split_once(' ').unwrap_or((&head, "")),
            _ => (head.as_str(), ""),
        };
        if !is_among(wanted, names) {
            continue;
        }
        let Some(parameters) = defaults_of(parameters) else {
            continue;
        };
        let mut needs = words(&variables.expand(needs));
        needs.retain(|need| !is_among(need, ": | &&"));
        tasks.push(Task {
            name: wanted.into(),
            needs,
            // Another file may add to any rule.
            script: parameters.expand(&variables.expand(&script)) + included,
        });
    }
    tasks
}

/// The name and value in `A = b`, `export A ?= b`, `test: A += b` or `a := "b"`.
fn assignment(line: &str, kind: Kind) -> Option<(&str, &str)> {
    let (left, value) = match kind {
        Kind::Just => line.split_once(":=")?,
        _ => line
            .split_once('=')
            .filter(|(left, _)| !left.contains(';'))?,
    };
    let name = left
        .trim_end_matches([':', '?', '+', '!'])
        .split_ascii_whitespace()
        .last()?;
    Some((name, value))
}

/// What a recipe's parameters stand for when it gets no arguments; `None` if it needs some.
fn defaults_of(parameters: &str) -> Option<Variables> {
    let mut defaults = Variables::default();
    for parameter in shell::commands(parameters).pop().unwrap_or_default() {
        let (name, value) = match parameter.split_once('=') {
            Some(pair) => pair,
            None => (parameter.strip_prefix('*')?, ""),
        };
        defaults.add(name.trim_start_matches(['*', '+', '$']), value);
    }
    Some(defaults)
}

/// Names and values. A variable that is set several times holds all its values.
#[derive(Default)]
struct Variables(Vec<(String, String)>);

impl Variables {
    fn add(&mut self, name: &str, value: &str) {
        let value = value.trim().replace(['"', '\''], "");
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, values)) => *values += &format!(" {value}"),
            None => self.0.push((name.into(), value)),
        }
    }

    fn expand(&self, text: &str) -> String {
        let mut text = text.replace("{{ ", "{{").replace(" }}", "}}");
        for _ in 0..MAX_EXPANSIONS {
            if !text.contains('$') && !text.contains('{') {
                break;
            }
            for (name, value) in &self.0 {
                if text.len() > MAX_TEXT_BYTES || !text.contains(name.as_str()) {
                    continue;
                }
                for (opener, closer) in [("$(", ")"), ("${", "}"), ("{{", "}}")] {
                    text = text.replace(&[opener, name, closer].concat(), value);
                }
            }
        }
        text
    }
}
