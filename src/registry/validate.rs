//! Turns the registry's JSON into routines, finding all of its mistakes in one pass.

use super::guard::Policy;
use super::{Cadence, Handoff, Registry, Routine};
use crate::json::{self, Json, Mistake, Value, quote};
use crate::text;
use std::collections::HashSet;

const MAX_ROUTINES: usize = 10_000;
const MAX_TIMEOUT_S: f64 = 3600.0;
/// For `policy` and `allow_words`, each of whose entries is compared with every argument.
const MAX_RULES: usize = 1000;
/// Each job takes a descriptor, and macOS allows 256.
pub const MAX_JOBS: usize = 128;
const TOP_KEYS: &[&str] = &["routines", "jobs", "policy", "handoff"];
const ROUTINE_KEYS: &[&str] = &[
    "name",
    "cadence",
    "timeout_s",
    "command",
    "why",
    "requires",
    "ci",
    "attention_codes",
    "network",
    "env",
    "writes",
    "confine",
    "allow_words",
];
const NAME_RULE: &str =
    "lower case letters, digits and -, at most 40, starting with a letter or digit";

pub fn registry(bytes: &[u8]) -> Result<Registry, Vec<Mistake>> {
    let (top, mistakes) = json::parse_loosely(bytes).map_err(|mistake| vec![mistake])?;
    let mut checker = Checker {
        mistakes,
        subject: None,
    };
    let registry = checker.registry(&top);
    if checker.mistakes.is_empty() {
        Ok(registry)
    } else {
        Err(checker.mistakes)
    }
}

struct Checker<'a> {
    mistakes: Vec<Mistake>,
    /// The routine being read.
    subject: Option<&'a str>,
}

impl<'a> Checker<'a> {
    fn flag(&mut self, at: u32, message: String) {
        let message = self
            .subject
            .map(|name| format!("routine {name}: "))
            .unwrap_or_default()
            + &message;
        self.mistakes.push(Mistake {
            at: at as usize,
            message,
        });
    }

    /// Flags keys that look like a slip for one of `known`, and `required` keys that are missing without one.
    fn keys(&mut self, object: &Json, known: &[&str], required: &[(&str, &str)]) {
        let mut meant = Vec::new();
        for member in object
            .members()
            .iter()
            .filter(|member| !known.contains(&member.key.as_str()))
        {
            if let Some(key) = text::nearest(&member.key, known.iter().copied(), 1) {
                self.flag(
                    member.key_start,
                    format!(
                        "unknown key {}; did you mean \"{key}\"?",
                        quote(&member.key)
                    ),
                );
                meant.push(key);
            }
        }
        for (key, fix) in required
            .iter()
            .filter(|(key, _)| object.get(key).is_none() && !meant.contains(key))
        {
            self.flag(object.start, format!("\"{key}\" is missing; {fix}"));
        }
    }

    /// The member `key`, converted. One that does not convert is flagged with what it `must` do.
    fn field<T>(
        &mut self,
        object: &'a Json,
        key: &str,
        must: &str,
        convert: impl Fn(&'a Json) -> Option<T>,
    ) -> Option<T> {
        let json = object.get(key)?;
        let converted = convert(json);
        if converted.is_none() {
            self.flag_value(json, key, must);
        }
        converted
    }

    fn flag_value(&mut self, json: &Json, key: &str, must: &str) {
        let found = json.line();
        let shown = text::head(&found, 60);
        self.flag(
            json.start,
            format!(
                "{key} must {must}, not {shown}{}",
                if shown == found { "" } else { "…" }
            ),
        );
    }

    fn switch(&mut self, object: &'a Json, key: &str) -> Option<bool> {
        self.field(object, key, "be true or false", Json::as_bool)
    }

    fn section(&mut self, top: &'a Json, key: &str, known: &[&str]) -> Option<&'a Json> {
        let section = self.field(top, key, "be an object", |json| {
            json.is_object().then_some(json)
        })?;
        self.keys(section, known, &[]);
        Some(section)
    }

    fn registry(&mut self, top: &'a Json) -> Registry {
        self.keys(
            top,
            TOP_KEYS,
            &[("routines", "the registry needs a list under \"routines\"")],
        );
        let jobs = self.field(top, "jobs", "be a whole number from 1 to 128", |json| {
            json.as_i64()
                .map(|jobs| jobs as usize)
                .filter(|jobs| (1..=MAX_JOBS).contains(jobs))
        });
        let policy = self
            .section(top, "policy", &["allow", "deny"])
            .map(|policy| self.policy(policy))
            .unwrap_or_default();
        let handoff = self
            .section(top, "handoff", &["file", "limits"])
            .map(|handoff| self.handoff(handoff));
        let mut entries = self
            .field(top, "routines", "be a list of routines", Json::as_list)
            .unwrap_or_default();
        if let Some(excess) = entries.get(MAX_ROUTINES) {
            self.flag(
                excess.start,
                format!(
                    "{} routines are more than the limit of 10,000",
                    entries.len()
                ),
            );
            entries = &[];
        }
        let mut names = HashSet::new();
        let routines = entries
            .iter()
            .map(|entry| self.routine(entry, &policy, &mut names))
            .collect();
        Registry {
            routines,
            jobs: jobs.unwrap_or(1),
            handoff,
        }
    }

    fn policy(&mut self, policy: &'a Json) -> Policy {
        let prefixes = |json| each(json, command).filter(|prefixes| prefixes.len() <= MAX_RULES);
        Policy {
            allow: self.field(
                policy,
                "allow",
                r#"be a list of at most 1,000 argument lists, such as [["cargo"]]"#,
                prefixes,
            ),
            deny: self
                .field(
                    policy,
                    "deny",
                    "be a list of at most 1,000 words",
                    rule_words,
                )
                .unwrap_or_default(),
        }
    }

    fn handoff(&mut self, handoff: &'a Json) -> Handoff {
        let limit = |json: &Json| {
            json.as_i64()
                .filter(|bytes| *bytes > 0)
                .map(|bytes| bytes as u64)
        };
        let limits = |json| pairs(json, is_inside, limit);
        Handoff {
            file: self.field(
                handoff,
                "file",
                "be a path inside the repository",
                inner_path,
            ),
            limits: self
                .field(
                    handoff,
                    "limits",
                    "map paths inside the repository to sizes in bytes",
                    limits,
                )
                .unwrap_or_default(),
        }
    }

    fn routine(
        &mut self,
        entry: &'a Json,
        policy: &Policy,
        names: &mut HashSet<&'a str>,
    ) -> Routine {
        self.subject = None;
        if !entry.is_object() {
            self.flag_value(entry, "a routine", "be an object");
            return Routine::default();
        }
        let name = entry.get("name").and_then(|json| {
            match json.as_str().filter(|name| is_name(name)) {
                Some(name) if names.insert(name) => return Some(name),
                Some(name) => self.flag(
                    json.start,
                    format!("routine {name} is listed twice; keep one or rename it"),
                ),
                None => self.flag_value(json, "a routine name", &format!("be {NAME_RULE}")),
            }
            None
        });
        self.subject = name;
        let required = [
            ("name", NAME_RULE),
            ("cadence", "give \"daily\" or \"weekly\""),
            ("timeout_s", "give a number of seconds, at most 3600"),
            ("command", "give a list of strings"),
            ("why", "say why the repository calls for it"),
        ];
        self.keys(entry, ROUTINE_KEYS, &required);
        let cadence = |json: &Json| {
            [Cadence::Daily, Cadence::Weekly]
                .into_iter()
                .find(|known| json.as_str() == Some(known.name()))
        };
        let timeout = |json: &Json| {
            json.as_f64()
                .filter(|seconds| *seconds > 0.0 && *seconds <= MAX_TIMEOUT_S)
        };
        let why = |json: &Json| {
            json.as_str()
                .filter(|why| !why.trim().is_empty())
                .map(String::from)
        };
        let codes = |json| {
            each(json, |code| {
                code.as_i64()
                    .filter(|code| (1..=255).contains(code))
                    .map(|code| code as i32)
            })
        };
        let variable = |name: &str| !name.is_empty() && !name.contains(['=', '\0']);
        let env = |json| {
            pairs(json, variable, |value| {
                value
                    .as_str()
                    .filter(|value| !value.contains('\0'))
                    .map(String::from)
            })
        };
        let writes = |json| {
            each(json, |folder| {
                inner_path(folder).filter(|folder| is_writable(folder))
            })
        };
        let writes_rule = r#"list folders inside the repository, other than its top and .git (for those, set "confine": false)"#;
        let command_rule =
            r#"be a list of strings that are not empty and hold no NUL, such as ["cargo", "test"]"#;
        let routine = Routine {
            name: name.unwrap_or_default().into(),
            cadence: self
                .field(
                    entry,
                    "cadence",
                    r#"be one of "daily" and "weekly""#,
                    cadence,
                )
                .unwrap_or_default(),
            timeout_s: self
                .field(
                    entry,
                    "timeout_s",
                    "be a number of seconds, at most 3600 and above 0",
                    timeout,
                )
                .unwrap_or_default(),
            command: self
                .field(entry, "command", command_rule, command)
                .unwrap_or_default(),
            why: self
                .field(entry, "why", "say why the repository calls for it", why)
                .unwrap_or_default(),
            requires: self
                .field(
                    entry,
                    "requires",
                    "list paths inside the repository",
                    |json| each(json, inner_path),
                )
                .unwrap_or_default(),
            ci: self.switch(entry, "ci").unwrap_or(false),
            attention_codes: self
                .field(
                    entry,
                    "attention_codes",
                    "list exit codes from 1 to 255",
                    codes,
                )
                .unwrap_or_else(|| vec![3]),
            network: self.switch(entry, "network").unwrap_or(false),
            env: self
                .field(entry, "env", "map variable names to strings", env)
                .unwrap_or_default(),
            writes: self
                .field(entry, "writes", writes_rule, writes)
                .unwrap_or_default(),
            confine: self.switch(entry, "confine").unwrap_or(true),
        };
        let harmless = self
            .field(
                entry,
                "allow_words",
                "be a list of at most 1,000 words",
                rule_words,
            )
            .unwrap_or_default();
        if let Some(arguments) = entry
            .get("command")
            .and_then(Json::as_list)
            .filter(|_| !routine.command.is_empty())
        {
            for (index, objection) in policy.objections(&routine.command, &harmless) {
                self.flag(arguments[index].start, objection);
            }
        }
        routine
    }
}

fn is_name(name: &str) -> bool {
    let allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    (1..=40).contains(&name.len()) && !name.starts_with('-') && name.bytes().all(allowed)
}

fn each<T>(json: &Json, convert: impl Fn(&Json) -> Option<T>) -> Option<Vec<T>> {
    json.as_list()?.iter().map(convert).collect()
}

fn pairs<T>(
    json: &Json,
    is_key: impl Fn(&str) -> bool,
    convert: impl Fn(&Json) -> Option<T>,
) -> Option<Vec<(String, T)>> {
    let Value::Object(members) = &json.value else {
        return None;
    };
    members
        .iter()
        .map(|member| {
            is_key(&member.key)
                .then(|| member.key.clone())
                .zip(convert(&member.json))
        })
        .collect()
}

fn words(json: &Json) -> Option<Vec<String>> {
    each(json, |word| {
        word.as_str()
            .filter(|word| !word.is_empty() && !word.contains('\0'))
            .map(String::from)
    })
}

fn rule_words(json: &Json) -> Option<Vec<String>> {
    words(json).filter(|words| words.len() <= MAX_RULES)
}

fn command(json: &Json) -> Option<Vec<String>> {
    words(json).filter(|words| !words.is_empty())
}

fn is_inside(path: &str) -> bool {
    !path.trim().is_empty()
        && !path.starts_with('/')
        && !path.contains(char::is_control)
        && path
            .split('/')
            .all(|part| part != ".." && part.len() <= 255)
}

fn inner_path(json: &Json) -> Option<String> {
    json.as_str()
        .filter(|path| is_inside(path))
        .map(String::from)
}

fn is_writable(folder: &str) -> bool {
    folder.split('/').any(|part| !matches!(part, "" | "."))
        && !folder
            .split('/')
            .any(|part| part.eq_ignore_ascii_case(".git"))
}
