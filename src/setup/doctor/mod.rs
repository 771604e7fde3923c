//! `doctor`: why did nothing run?
//!
//! It only looks, and each problem names its fix.

mod hooks;
mod machine;
mod routines;
mod state;

use crate::error::Result;
use crate::registry::Registry;
use crate::repo::{Project, holds};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Ok,
    Note,
    Problem,
}

/// What was found so far, a line each.
#[derive(Default)]
struct Diagnosis {
    lines: Vec<(Level, String)>,
}

pub fn examine(project: &Project) -> Vec<(Level, String)> {
    let mut diagnosis = Diagnosis::default();
    let registry = diagnosis.require(Registry::load(project));
    if let Some(registry) = &registry {
        routines::examine(&mut diagnosis, project, registry);
    }
    if let Some(hold) = holds::peek(project) {
        for line in hold.details(project) {
            diagnosis.problem(line);
        }
    }
    hooks::examine(&mut diagnosis, project);
    machine::examine(&mut diagnosis, project);
    state::examine(&mut diagnosis, project, &registry.unwrap_or_default());
    diagnosis.lines
}

impl Diagnosis {
    fn ok(&mut self, line: String) {
        self.lines.push((Level::Ok, line));
    }

    fn note(&mut self, line: String) {
        self.lines.push((Level::Note, line));
    }

    fn problem(&mut self, line: String) {
        self.lines.push((Level::Problem, line));
    }

    /// The value, or else `None` and a problem for each line of the error.
    fn require<T>(&mut self, result: Result<T>) -> Option<T> {
        if let Err(error) = &result {
            for line in error.message().lines() {
                self.problem(line.into());
            }
        }
        result.ok()
    }
}
