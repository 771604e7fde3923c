//! Carries out each step of `init`, or in a dry run only describes it.

use super::starter;
use super::user_file::UserFile;
use crate::agents::trust;
use crate::agents::wiring::Wiring;
use crate::error::{Error, Result};
use crate::repo::git;
use crate::repo::project::{Project, REGISTRY};
use std::path::Path;

/// What was done, and what could not be. One file's trouble does not stop the others.
#[derive(Default)]
pub struct Report {
    pub changes: Vec<String>,
    pub advice: Vec<String>,
    pub errors: Vec<Error>,
}

pub struct Editor<'a> {
    pub project: &'a Project,
    pub dry_run: bool,
    pub report: Report,
}

impl Editor<'_> {
    pub fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) {
        if let Some(error) = step(self)
            .err()
            .filter(|error| !self.report.errors.contains(error))
        {
            self.report.errors.push(error);
        }
    }

    /// Notes a change, in the past tense or as one that would be made.
    fn note(&mut self, [verb, past]: [&str; 2], what: String) {
        self.report.changes.push(if self.dry_run {
            format!("would {verb} {what}")
        } else {
            format!("{past} {what}")
        });
    }

    fn change(&mut self, file: &UserFile, path: &Path, new: Option<&str>, why: &str) -> Result<()> {
        if !self.dry_run {
            file.write(new)?;
        }
        let verbs = match (&file.text, new) {
            (None, _) => ["create", "created"],
            (_, None) => ["remove", "removed"],
            _ => ["update", "updated"],
        };
        self.note(verbs, format!("{}: {why}", self.project.show(path)));
        Ok(())
    }

    pub fn start_registry(&mut self) -> Result<()> {
        if self.project.registry.symlink_metadata().is_ok() {
            return Ok(());
        }
        self.change(
            &UserFile::read(self.project, REGISTRY.as_ref())?,
            REGISTRY.as_ref(),
            Some(&starter::registry(self.project.root())),
            "a starter registry",
        )
    }

    pub fn add(&mut self, wiring: &Wiring, why: &str) {
        let root = self.project.root();
        if wiring.path.starts_with(".github") && git::top(root).is_some_and(|top| top != root) {
            return self.report.advice.push(format!(
                "{why} cannot be set up here: .github counts only at the checkout's top"
            ));
        }
        self.attempt(|editor| {
            let file = UserFile::read(editor.project, &wiring.path)?;
            let new = file.with(wiring)?;
            if file.text.as_ref() == Some(&new) {
                return Ok(());
            }
            if !editor.dry_run {
                file.prepare_undo(&wiring.content, &new)?;
            }
            editor.change(&file, &wiring.path, Some(&new), why)
        });
    }

    pub fn take_out(&mut self, wiring: &Wiring) {
        self.attempt(|editor| {
            let file = UserFile::read(editor.project, &wiring.path)?;
            let old = file.without(&wiring.content)?;
            if old == file.text {
                return Ok(());
            }
            editor.change(
                &file,
                &wiring.path,
                old.as_deref(),
                "took out what init put there",
            )?;
            if editor.dry_run {
                Ok(())
            } else {
                file.forget_undo(&wiring.content)
            }
        });
    }

    pub fn set_trust(&mut self, trusted: bool) -> Result<()> {
        let root = self.project.root();
        if if self.dry_run {
            trust::is_trusted(root)? != trusted
        } else {
            trust::set(root, trusted)?
        } {
            self.note(
                if trusted {
                    ["trust", "trusted"]
                } else {
                    ["stop trusting", "stopped trusting"]
                },
                "this clone for user-level hooks".into(),
            );
        }
        Ok(())
    }
}
