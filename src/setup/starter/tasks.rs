//! A project's named tasks: package scripts, make targets and just recipes.
//!
//! Makefiles and justfiles are read line by line, not parsed. Both sides of a condition count, and what is not
//! understood stays in the text, where it is an unknown program.

use super::folder::Folder;
use super::projects::{JUSTFILES, Kind, MAKEFILES};
use super::shell::{is_among, words};

/// How deep variables may refer to each other.
const MAX_EXPANSIONS: usize = 5;
const MAX_TEXT_BYTES: usize = 1 << 16;

pub struct Task {
    pub name: String,
    /// Tasks that run with it.
    pub needs: Vec<String>,
    pub script: String,
}

pub fn read(folder: &Folder, kind: Kind) -> Vec<Task> {
    let names = match kind {
        Kind::Node => return scripts(folder),
        Kind::Make => MAKEFILES,
        Kind::Just => JUSTFILES,
        Kind::Cargo | Kind::Python | Kind::Go => return Vec::new(),
    };
    recipes(
        &folder.texts(folder.first_of(names).unwrap_or_default()),
        kind,
    )
}

fn scripts(folder: &Folder) -> Vec<Task> {
    let package = folder.package_json();
    let mut tasks = Vec::new();
    let Some(scripts) = package.get("scripts") else {
        return tasks;
    };
    for member in scripts.members() {
        let name = member.key.clone();
        let mut needs = words(&format!("pre{name} post{name}"));
        needs.retain(|need| scripts.get(need).is_some());
        let script = member.json.as_str().unwrap_or_default().into();
        // This is what `npm init` leaves.
        if !scripts
            .text(&name)
            .is_some_and(|text| text.contains("no test specified"))
        {
            tasks.push(Task {
                name,
                needs,
                script,
            });
        }
    }
    tasks
}

/// A target with several rules gives several tasks of one name.
fn recipes(text: &str, kind: Kind) -> Vec<Task> {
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
        let mut names = words(&variables.expand(head.trim_start_matches('@')));
        let mut script = variables.expand(&script);
        if kind == Kind::Just {
            let Some(parameters) = defaults_of(names.get(1..).unwrap_or_default()) else {
                continue;
            };
            script = parameters.expand(&script);
            names.truncate(1);
        }
        // Another file may add to any rule.
        script += included;
        let mut needs = words(&variables.expand(needs));
        needs.retain(|need| !is_among(need, ": | &&"));
        for name in names {
            tasks.push(Task {
                name,
                needs: needs.clone(),
                script: script.clone(),
            });
        }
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
        .split_whitespace()
        .last()?;
    Some((name, value))
}

/// What a recipe's parameters stand for when it gets no arguments; `None` if it needs some.
fn defaults_of(parameters: &[String]) -> Option<Variables> {
    let mut defaults = Variables::default();
    for parameter in parameters {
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
