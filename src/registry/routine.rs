//! One recurring check, as the registry describes it.

use crate::repo::patterns::Inputs;
use crate::text;

/// One recurring check.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Routine {
    /// Unique, and safe as a file name.
    pub name: String,
    /// How often it is due.
    pub cadence: Cadence,
    /// Seconds after which it is stopped.
    pub timeout_s: f64,
    /// The program and its arguments, with `{python}` and `{routines}` as written.
    pub command: Vec<String>,
    /// Why the repository calls for it.
    pub why: String,
    /// Paths without which it is skipped.
    pub requires: Vec<String>,
    /// Whether `run --ci` runs it.
    pub ci: bool,
    /// Exit codes that mean attention.
    pub attention_codes: Vec<i32>,
    /// Whether an offline message anywhere in a failure's output means skipped.
    pub network: bool,
    /// Variables to add.
    pub env: Vec<(String, String)>,
    /// Variables to pass on although they look like credentials.
    pub keep_env: Vec<String>,
    /// Folders in the project that it may write.
    pub writes: Vec<String>,
    /// Whether its writes are watched.
    pub confine: bool,
    /// Whether it is skipped where they cannot be.
    pub requires_confinement: bool,
    /// The folder to run in, from the project's root.
    pub cwd: Option<String>,
    /// Whether a new failure continues the agent's turn.
    pub gate: bool,
    /// The files that its result speaks for.
    pub(crate) inputs: Option<Inputs>,
    /// Every file apart from `writes`.
    pub(crate) all_files: Inputs,
    /// What is wrong with each key that we do not know. With any, it cannot start.
    pub(crate) unknown_keys: Vec<String>,
}

/// How often a routine is due.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cadence {
    /// At each session's start, at most once a minute.
    Session,
    /// An hour after it last started.
    Hourly,
    /// On each new UTC date.
    #[default]
    Daily,
    /// Seven UTC dates after it last completed.
    Weekly,
    /// Thirty UTC dates after it last completed.
    Monthly,
}

impl Cadence {
    pub(super) const ALL: [Cadence; 5] = [
        Cadence::Session,
        Cadence::Hourly,
        Cadence::Daily,
        Cadence::Weekly,
        Cadence::Monthly,
    ];

    /// As the registry spells it.
    pub fn name(self) -> &'static str {
        match self {
            Cadence::Session => "session",
            Cadence::Hourly => "hourly",
            Cadence::Daily => "daily",
            Cadence::Weekly => "weekly",
            Cadence::Monthly => "monthly",
        }
    }
}

impl Routine {
    /// The files whose change outdates its result; `None` if files do not matter.
    pub(crate) fn scope(&self, has_finding: bool) -> Option<&Inputs> {
        match &self.inputs {
            Some(inputs) if inputs.is_empty() => None,
            Some(inputs) => Some(inputs),
            None if has_finding && !self.network => Some(&self.all_files),
            None => None,
        }
    }

    /// The `PATH` that it sets for itself.
    pub(crate) fn search_path(&self) -> Option<&str> {
        let (_, value) = self.env.iter().find(|(name, _)| name == "PATH")?;
        Some(value)
    }

    /// Stands for everything that decides what the routine does and what its exit means.
    ///
    /// It is stored, so a field that is not given must not change it.
    pub(crate) fn definition(&self) -> String {
        let mut settings: String = self
            .attention_codes
            .iter()
            .map(|code| char::from(*code as u8))
            .collect();
        settings.extend([self.network, self.confine].map(|is_on| if is_on { 'y' } else { 'n' }));
        let mut parts: Vec<&str> = self.command.iter().map(String::as_str).collect();
        parts.push(&settings);
        for (name, value) in &self.env {
            parts.extend([name.as_str(), value]);
        }
        parts.push(&settings);
        parts.extend(self.writes.iter().map(String::as_str));
        if self.requires_confinement {
            parts.push("/required");
        }
        let lists = [
            ("/cwd", self.cwd.as_ref().map(std::slice::from_ref)),
            ("/inputs", self.inputs.as_ref().map(Inputs::patterns)),
            (
                "/keep_env",
                Some(&self.keep_env[..]).filter(|names| !names.is_empty()),
            ),
            (
                "/unknown",
                Some(&self.unknown_keys[..]).filter(|keys| !keys.is_empty()),
            ),
        ];
        for (label, list) in lists {
            if let Some(list) = list {
                parts.push(label);
                parts.extend(list.iter().map(String::as_str));
            }
        }
        text::fingerprint(parts)
    }
}

#[cfg(test)]
impl Routine {
    /// A daily routine called `a`, with more `fields`, each after a comma.
    pub(crate) fn for_test(fields: &str) -> Routine {
        let cadence = if fields.contains("cadence") {
            ""
        } else {
            r#", "cadence": "daily""#
        };
        let routine = format!(
            r#"{{"name": "a", "timeout_s": 60, "command": ["check"], "why": "A test"{cadence}{fields}}}"#
        );
        let registry = format!(r#"{{"routines": [{routine}]}}"#);
        super::validate::registry(registry.as_bytes())
            .unwrap()
            .routines
            .remove(0)
    }
}
