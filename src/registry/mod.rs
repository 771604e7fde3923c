//! The registry: which checks a repository calls for. A [`Registry`] can only be had by validating a file.

mod fields;
pub(crate) mod guard;
pub mod program;
mod routine;
mod validate;

pub use routine::{Cadence, Routine};

use crate::cron::registered::RegistryPrompt;
use crate::error::{Context, Error, Result, refuse};
use crate::repo::Project;
use crate::sys::files;
use crate::{json, text};
use std::collections::HashMap;

const MAX_BYTES: usize = 8 << 20;
/// Each job takes a descriptor, and macOS allows 256.
pub const MAX_JOBS: usize = 128;

/// A validated `docs/routines.json`. Its fields, those of [`Contents`], can be read but not changed.
///
/// ```compile_fail
/// fn rename(registry: &mut routines::Registry) {
///     registry.routines[0].name = "../elsewhere".into();
/// }
/// ```
#[derive(Debug, Clone, Default)]
pub struct Registry(Contents);

/// What a [`Registry`] holds.
#[derive(Debug, Clone, Default)]
pub struct Contents {
    /// In the order of the file.
    pub routines: Vec<Routine>,
    /// How many routines run at once.
    pub jobs: usize,
    pub(crate) handoff: Option<Handoff>,
    pub(crate) prompts: Vec<RegistryPrompt>,
}

/// What `check handoff` looks at.
#[derive(Debug, Clone, Default)]
pub struct Handoff {
    pub file: Option<String>,
    pub limits: Vec<(String, u64)>,
}

impl std::ops::Deref for Registry {
    type Target = Contents;

    fn deref(&self) -> &Contents {
        &self.0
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

    /// `None` only if the project has none. One that is there but out of reach is an error.
    pub(crate) fn load_if_present(project: &Project) -> Result<Option<Registry>> {
        let path = &project.registry;
        let Some(bytes) = files::read(path, MAX_BYTES).on("read the registry", path)? else {
            if let Ok(target) = path.read_link() {
                refuse!(
                    File,
                    "{} is a symlink to {}, which is missing",
                    path.display(),
                    target.display()
                );
            }
            if project.is_left_out_of_checkout(path) {
                let place = project.show(path);
                refuse!(
                    File,
                    "{place} is tracked, but this sparse checkout leaves it out; run `git sparse-checkout add docs`"
                );
            }
            return Ok(None);
        };
        match validate::registry(&bytes) {
            Ok(contents) => Ok(Some(Registry(contents))),
            Err(mistakes) => Err(Error::file(json::describe(
                &project.show(path),
                &bytes,
                mistakes,
            ))),
        }
    }

    /// The project's scheduled prompts, for callers that need nothing else of its registry.
    pub(crate) fn prompts_of(project: &Project) -> Result<Vec<RegistryPrompt>> {
        match Registry::load_if_present(project) {
            Ok(registry) => Ok(registry.unwrap_or_default().0.prompts),
            Err(error) => refuse!(File, "the registry's prompts cannot be read: {error}"),
        }
    }

    /// The places in [`Contents::routines`] of the routines called `names`.
    pub(crate) fn positions(&self, names: &[String]) -> Result<Vec<usize>> {
        let known = || self.routines.iter().map(|routine| routine.name.as_str());
        let places: HashMap<_, _> = known().zip(0..).collect();
        let mut positions = Vec::new();
        let mut unknown = Vec::new();
        for name in names {
            match places.get(name.as_str()) {
                Some(position) => positions.push(*position),
                None => unknown.push(name.as_str()),
            }
        }
        if let Some(first) = unknown.first() {
            let suggestion = text::suggestion(first, known());
            refuse!(
                Usage,
                "no routine named {}; see routines list{suggestion}",
                unknown.join(", ")
            );
        }
        Ok(positions)
    }

    /// The routine called `name`.
    pub(crate) fn named(&self, name: &str) -> Result<&Routine> {
        Ok(&self.routines[self.positions(&[name.into()])?[0]])
    }
}
