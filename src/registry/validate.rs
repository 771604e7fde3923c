//! Turns the registry's JSON into routines, finding all of its mistakes in one pass.
//!
//! An unknown key in a routine is not one of them. It may come from a newer release, so it stops that routine alone.

mod prompts;

use super::guard::Policy;
use super::{Cadence, Contents, Handoff, MAX_JOBS, Routine, fields};
use crate::json::{self, Json, Mistake, quote};
use crate::repo::patterns::Inputs;
use crate::text;
use std::collections::HashSet;

const MAX_ROUTINES: usize = 10_000;
const TOP_KEYS: &[&str] = &["routines", "jobs", "policy", "handoff", "prompts"];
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
    "inputs",
    "cwd",
    "gate",
    "keep_env",
];
const NAME_RULE: &str =
    "lower case letters, digits and -, at most 40, starting with a letter or digit";
const CADENCES: &str = r#"one of "session", "hourly", "daily", "weekly" and "monthly""#;

pub fn registry(bytes: &[u8]) -> Result<Contents, Vec<Mistake>> {
    let (top, mistakes) = json::parse_loosely(bytes).map_err(|mistake| vec![mistake])?;
    let mut checker = Checker {
        mistakes,
        subject: None,
    };
    let contents = checker.registry(&top);
    if checker.mistakes.is_empty() {
        Ok(contents)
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
    fn registry(&mut self, top: &'a Json) -> Contents {
        self.flag_slips(top, TOP_KEYS);
        self.require(
            top,
            "routines",
            "the registry needs a list under \"routines\"",
        );
        let jobs = self.field(top, "jobs", "be a whole number from 1 to 128", |json| {
            json.as_i64()
                .map(|jobs| jobs as usize)
                .filter(|jobs| (1..=MAX_JOBS).contains(jobs))
        });
        let policy = self.policy(top).unwrap_or_default();
        let handoff = self.handoff(top);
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
        let mut routines = Vec::new();
        for entry in entries {
            self.subject = None;
            if entry.is_object() {
                self.subject = self.unique_name(entry, &mut names);
                routines.push(self.routine(entry, &policy));
            } else {
                self.flag_value(entry, "a routine", "be an object");
            }
        }
        Contents {
            routines,
            jobs: jobs.unwrap_or(1),
            handoff,
            prompts: self.prompts(top),
        }
    }

    fn policy(&mut self, top: &'a Json) -> Option<Policy> {
        let policy = self.section(top, "policy", &["allow", "deny"])?;
        let allow_rule = r#"be a list of at most 1,000 argument lists, such as [["cargo"]]"#;
        Some(Policy {
            allow: self.field(policy, "allow", allow_rule, fields::commands),
            deny: self
                .field(
                    policy,
                    "deny",
                    "be a list of at most 1,000 words",
                    fields::words,
                )
                .unwrap_or_default(),
        })
    }

    fn handoff(&mut self, top: &'a Json) -> Option<Handoff> {
        let handoff = self.section(top, "handoff", &["file", "limits"])?;
        let limits_rule = "map paths inside the repository to sizes in bytes";
        Some(Handoff {
            file: self.field(
                handoff,
                "file",
                "be a path inside the repository",
                fields::path,
            ),
            limits: self
                .field(handoff, "limits", limits_rule, fields::size_limits)
                .unwrap_or_default(),
        })
    }

    fn unique_name(&mut self, entry: &'a Json, names: &mut HashSet<&'a str>) -> Option<&'a str> {
        let json = entry.get("name")?;
        match fields::name(json) {
            Some(name) if names.insert(name) => return Some(name),
            Some(name) => self.flag(
                json.start,
                format!("routine {name} is listed twice; keep one or rename it"),
            ),
            None => self.flag_value(json, "a routine name", &format!("be {NAME_RULE}")),
        }
        None
    }

    fn routine(&mut self, entry: &'a Json, policy: &Policy) -> Routine {
        self.require(entry, "name", NAME_RULE);
        self.require(entry, "cadence", "give one such as \"daily\" or \"weekly\"");
        self.require(entry, "timeout_s", "give a number of seconds, at most 3600");
        self.require(entry, "command", "give a list of strings");
        self.require(entry, "why", "say why the repository calls for it");

        let cadence = self.field(entry, "cadence", &format!("be {CADENCES}"), |json| {
            Cadence::ALL
                .into_iter()
                .find(|known| json.as_str() == Some(known.name()))
        });
        let timeout_s = self.field(
            entry,
            "timeout_s",
            "be a number of seconds, at most 3600 and above 0",
            fields::timeout,
        );
        let why = self.field(
            entry,
            "why",
            "say why the repository calls for it",
            fields::prose,
        );
        let requires = self.field(
            entry,
            "requires",
            "list paths inside the repository",
            fields::paths,
        );
        let attention_codes = self.field(
            entry,
            "attention_codes",
            "list exit codes from 1 to 255",
            fields::exit_codes,
        );
        let env = self.field(
            entry,
            "env",
            "map variable names to strings",
            fields::variables,
        );
        let keep_env = self.field(
            entry,
            "keep_env",
            "list names of variables",
            fields::variable_names,
        );
        let writes_rule = r#"list folders inside the repository, other than its top and .git (for those, set "confine": false)"#;
        let writes = self
            .field(entry, "writes", writes_rule, fields::writable_folders)
            .unwrap_or_default();
        let requires_confinement = entry.text("confine") == Some("required");
        let confine = self.field(
            entry,
            "confine",
            r#"be true, false or "required""#,
            |json| json.as_bool().or(requires_confinement.then_some(true)),
        );
        let gate = self.switch(entry, "gate");
        let all_files = Inputs::all(&writes);
        let inputs = self
            .inputs(entry, &writes)
            .or_else(|| gate.then(|| all_files.clone()));

        Routine {
            name: self.subject.unwrap_or_default().into(),
            cadence: cadence.unwrap_or_default(),
            timeout_s: timeout_s.unwrap_or_default(),
            command: self.command(entry, policy).unwrap_or_default(),
            why: why.unwrap_or_default(),
            requires: requires.unwrap_or_default(),
            ci: self.switch(entry, "ci"),
            attention_codes: attention_codes.unwrap_or_else(|| vec![3]),
            network: self.switch(entry, "network"),
            env: env.unwrap_or_default(),
            keep_env: keep_env.unwrap_or_default(),
            writes,
            confine: confine.unwrap_or(true),
            requires_confinement,
            cwd: self.field(
                entry,
                "cwd",
                "be a folder inside the repository",
                fields::path,
            ),
            gate,
            inputs,
            all_files,
            unknown_keys: unknown_keys(entry, ROUTINE_KEYS),
        }
    }

    fn command(&mut self, entry: &'a Json, policy: &Policy) -> Option<Vec<String>> {
        let harmless = self.field(
            entry,
            "allow_words",
            "be a list of at most 1,000 words",
            fields::words,
        );
        let rule =
            r#"be a list of strings that are not empty and hold no NUL, such as ["cargo", "test"]"#;
        let command = self.field(entry, "command", rule, fields::command)?;
        let arguments = entry.get("command")?.as_list()?;
        for (index, objection) in policy.objections(&command, &harmless.unwrap_or_default()) {
            self.flag(arguments[index].start, objection);
        }
        Some(command)
    }

    fn inputs(&mut self, entry: &'a Json, writes: &[String]) -> Option<Inputs> {
        let rule = r#"be a list of at most 1,000 .gitignore patterns, such as ["src", "*.toml"]"#;
        let patterns = self.field(entry, "inputs", rule, fields::words)?;
        match Inputs::new(&patterns, writes) {
            Ok(inputs) => Some(inputs),
            Err(cause) => {
                self.flag(entry.get("inputs")?.start, format!("inputs: {cause}"));
                None
            }
        }
    }

    fn section(&mut self, top: &'a Json, key: &str, known: &[&str]) -> Option<&'a Json> {
        let section = self.field(top, key, "be an object", |json| {
            json.is_object().then_some(json)
        })?;
        self.flag_slips(section, known);
        Some(section)
    }

    fn switch(&mut self, object: &'a Json, key: &str) -> bool {
        self.field(object, key, "be true or false", Json::as_bool)
            .unwrap_or(false)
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

    fn require(&mut self, object: &Json, key: &str, fix: &str) {
        if object.get(key).is_some() {
            return;
        }
        let slip = object
            .members()
            .iter()
            .find(|member| text::nearest(&member.key, [key], 1).is_some());
        match slip {
            Some(member) => self.flag(member.key_start, slip_message(&member.key, key)),
            None => self.flag(object.start, format!("\"{key}\" is missing; {fix}")),
        }
    }

    /// Flags the keys that look like a slip for one of `known`.
    fn flag_slips(&mut self, object: &Json, known: &[&str]) {
        for member in object.members() {
            if !known.contains(&member.key.as_str())
                && let Some(meant) = text::nearest(&member.key, known.iter().copied(), 1)
            {
                self.flag(member.key_start, slip_message(&member.key, meant));
            }
        }
    }

    fn flag_value(&mut self, json: &Json, key: &str, must: &str) {
        let found = json.line();
        let shown = text::head(&found, 60);
        let cut = if shown == found { "" } else { "…" };
        self.flag(json.start, format!("{key} must {must}, not {shown}{cut}"));
    }

    fn flag(&mut self, at: u32, message: String) {
        let subject = self
            .subject
            .map(|name| format!("routine {name}: "))
            .unwrap_or_default();
        let mistake = Mistake {
            at: at as usize,
            message: subject + &message,
        };
        // A slip for a required key is found twice in a row.
        if self.mistakes.last() != Some(&mistake) {
            self.mistakes.push(mistake);
        }
    }
}

fn slip_message(typed: &str, meant: &str) -> String {
    format!("unknown key {}; did you mean \"{meant}\"?", quote(typed))
}

fn unknown_keys(entry: &Json, known: &[&str]) -> Vec<String> {
    let mut complaints = Vec::new();
    for key in entry.members().iter().map(|member| member.key.as_str()) {
        let is_note = ["comment", "description", "note"].contains(&key)
            || key.starts_with(['$', '_'])
            || key.starts_with("x-");
        if is_note || known.contains(&key) || complaints.len() == 5 {
            continue;
        }
        let key = text::head(key, 60);
        complaints.push(match text::nearest(key, known.iter().copied(), 1) {
            Some(meant) => slip_message(key, meant),
            None => format!("unknown key {}; remove it, or upgrade routines", quote(key)),
        });
    }
    complaints
}
