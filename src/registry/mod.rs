//! The registry: which checks a repository calls for.

mod guard;
pub mod program;
pub mod validate;

use crate::error::{Context, Error, Result};
use crate::repo::Project;
use crate::sys::files;
use crate::{json, text};

const MAX_BYTES: usize = 8 << 20;

/// A validated `docs/routines.json`.
#[derive(Debug, Clone, Default)]
pub struct Registry {
    /// In the order of the file.
    pub routines: Vec<Routine>,
    /// How many routines run at once.
    pub jobs: usize,
    pub(crate) handoff: Option<Handoff>,
}

/// One recurring check.
#[derive(Debug, Clone, Default)]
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
    /// Folders in the clone that it may write.
    pub writes: Vec<String>,
    /// Whether it runs in the sandbox.
    pub confine: bool,
}

/// How often a routine is due, in UTC dates.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Cadence {
    /// On each new date.
    #[default]
    Daily,
    /// Seven dates after it last completed.
    Weekly,
}

/// What `check handoff` looks at.
#[derive(Debug, Clone, Default)]
pub struct Handoff {
    pub file: Option<String>,
    pub limits: Vec<(String, u64)>,
}

impl Cadence {
    /// As the registry spells it.
    pub fn name(self) -> &'static str {
        match self {
            Cadence::Daily => "daily",
            Cadence::Weekly => "weekly",
        }
    }
}

impl Registry {
    /// Reads the project's registry. The error lists every mistake in it.
    pub fn load(project: &Project) -> Result<Registry> {
        Registry::load_if_present(project)?.ok_or_else(|| {
            let place = project.registry.display();
            Error::file(format!(
                "no routine registry at {place}; make one with `routines init`, or give --registry"
            ))
        })
    }

    pub(crate) fn load_if_present(project: &Project) -> Result<Option<Registry>> {
        let path = &project.registry;
        let Some(bytes) = files::read(path, MAX_BYTES).on("read the registry", path)? else {
            return match path.read_link() {
                Ok(target) => Err(Error::file(format!(
                    "{} is a symlink to {}, which is missing",
                    path.display(),
                    target.display()
                ))),
                Err(_) => Ok(None),
            };
        };
        validate::registry(&bytes)
            .map(Some)
            .map_err(|mistakes| Error::file(json::describe(&project.show(path), &bytes, mistakes)))
    }

    /// The places in [`Registry::routines`] of the routines called `names`.
    pub(crate) fn positions(&self, names: &[String]) -> Result<Vec<usize>> {
        let known = || self.routines.iter().map(|routine| routine.name.as_str());
        let places: std::collections::HashMap<_, _> = known().zip(0..).collect();
        let unknown: Vec<_> = names
            .iter()
            .map(String::as_str)
            .filter(|name| !places.contains_key(name))
            .collect();
        let Some(first) = unknown.first() else {
            return Ok(names.iter().map(|name| places[name.as_str()]).collect());
        };
        Err(Error::file(format!(
            "no routine named {}; see routines list{}",
            unknown.join(", "),
            text::suggestion(first, known())
        )))
    }
}

impl Routine {
    /// The `PATH` that it sets for itself.
    pub(crate) fn search_path(&self) -> Option<&str> {
        self.env
            .iter()
            .find(|(name, _)| name == "PATH")
            .map(|(_, value)| value.as_str())
    }

    /// Stands for everything that decides what the routine does and what its exit means.
    pub(crate) fn definition(&self) -> String {
        let settings = self
            .attention_codes
            .iter()
            .map(|code| char::from(*code as u8));
        let settings: String = settings
            .chain([self.network, self.confine].map(|on| if on { 'y' } else { 'n' }))
            .collect();
        let variables = self.env.iter().flat_map(|(name, value)| [name, value]);
        let parts = self
            .command
            .iter()
            .chain([&settings])
            .chain(variables)
            .chain([&settings])
            .chain(&self.writes);
        text::fingerprint(parts.map(String::as_str))
    }
}
