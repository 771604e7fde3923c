//! Carries out each step of `init`, or in a dry run only describes it.
//!
//! Several `init`s may run at once, and those in different clones share the user's own settings. So an editor locks
//! the folders that it works in before it reads, and keeps them until it is done.

use super::starter;
use super::user_file::{self, UserFile};
use crate::agents::trust;
use crate::agents::wiring::Wiring;
use crate::error::{Context, Error, Result, refuse};
use crate::repo::project::{Project, REGISTRY};
use crate::repo::undo;
use crate::sys::files;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(30);

/// What was done, and what could not be. One file's trouble does not stop the others.
#[derive(Default)]
pub struct Report {
    pub changes: Vec<String>,
    pub advice: Vec<String>,
    pub errors: Vec<Error>,
}

pub struct Editor<'a> {
    project: &'a Project,
    dry_run: bool,
    locks: Vec<(PathBuf, File)>,
    report: Report,
}

impl<'a> Editor<'a> {
    /// Waits for any other `init` in this checkout.
    pub fn open(project: &'a Project, dry_run: bool) -> Result<Editor<'a>> {
        let mut editor = Editor {
            project,
            dry_run,
            locks: Vec::new(),
            report: Report::default(),
        };
        editor.lock(user_file::checkout(project))?;
        if !dry_run && let Ok(Some(state)) = project.store.open() {
            undo::clear_old_records(&project.store, &state);
        }
        Ok(editor)
    }

    pub fn finish(self) -> Report {
        self.report
    }

    pub fn advise(&mut self, advice: String) {
        if !self.report.advice.contains(&advice) {
            self.report.advice.push(advice);
        }
    }

    /// Reports the error of a step, if any, and says whether the step worked.
    fn record(&mut self, step: Result<()>) -> bool {
        let Err(error) = step else {
            return true;
        };
        if !self.report.errors.contains(&error) {
            self.report.errors.push(error);
        }
        false
    }

    /// Locks the folder itself, because a lock file would be litter among the user's files.
    fn lock(&mut self, folder: &Path) -> Result<()> {
        if self.dry_run || self.locks.iter().any(|(held, _)| held == folder) {
            return Ok(());
        }
        let file = File::open(folder).on("open", folder)?;
        // Some network file systems cannot lock a folder. There we go on, and each write is still whole.
        if let Ok(false) = files::lock_within(&file, PATIENCE) {
            refuse!(
                Busy,
                "another process keeps {} locked; try again",
                folder.display()
            );
        }
        self.locks.push((folder.into(), file));
        Ok(())
    }

    /// Waits for any other `init` that works on the user-level settings at `path`, and says whether they may be edited.
    pub fn lock_user_settings(&mut self, path: &Path) -> bool {
        let locked = self.lock_folder_of(path);
        self.record(locked)
    }

    fn lock_folder_of(&mut self, path: &Path) -> Result<()> {
        let mut folder = user_file::resolve(self.project, path)?;
        folder.pop();
        if !self.dry_run {
            fs::create_dir_all(&folder).on("make", &folder)?;
        }
        self.lock(&folder)
    }

    /// Notes a change: with `past` if it was made, and with `verb` in a dry run.
    fn note(&mut self, verb: &str, past: &str, what: &str) {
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
        let what = format!("{}: {why}", self.project.show(path));
        match (&file.text, new) {
            (None, _) => self.note("create", "created", &what),
            (_, None) => self.note("remove", "removed", &what),
            _ => self.note("update", "updated", &what),
        }
        Ok(())
    }

    /// Writes a starter registry, unless there is a registry. `is_gated` makes the project's checks gates.
    pub fn start_registry(&mut self, is_gated: bool) {
        let path = &self.project.registry;
        if path.symlink_metadata().is_err() && !self.project.is_left_out_of_checkout(path) {
            let written = self.write_starter(is_gated);
            self.record(written);
        }
    }

    fn write_starter(&mut self, is_gated: bool) -> Result<()> {
        let path = Path::new(REGISTRY);
        let file = UserFile::read(self.project, path)?;
        let starter = starter::read(self.project.root(), is_gated);
        let text = starter
            .registry
            .indented(&user_file::json_indent(self.project))
            + "\n";
        self.change(&file, path, Some(&text), "a starter registry")?;
        for line in starter.account {
            self.report.changes.push(format!("- {line}"));
        }
        Ok(())
    }

    /// Puts `wiring` in its file. `why` names it for the user.
    pub fn add(&mut self, wiring: &Wiring, why: &str) {
        let is_at_top = user_file::checkout(self.project) == self.project.root();
        if wiring.path.starts_with(".github") && !is_at_top {
            self.advise(format!(
                "{why} cannot be set up here: .github counts only at the checkout's top"
            ));
            return;
        }
        let added = self.try_add(wiring, why);
        self.record(added);
    }

    fn try_add(&mut self, wiring: &Wiring, why: &str) -> Result<()> {
        let file = UserFile::read(self.project, &wiring.path)?;
        let new = file.with(&wiring.content)?;
        if file.text.as_ref() == Some(&new) {
            return Ok(());
        }
        if !self.dry_run {
            file.prepare_undo(&wiring.content, &new)?;
        }
        self.change(&file, &wiring.path, Some(&new), why)
    }

    /// Takes all our entries out of the file of `wiring`, and names those that have to stay.
    pub fn take_out(&mut self, wiring: &Wiring) {
        let taken = self.try_take_out(wiring);
        self.record(taken);
    }

    fn try_take_out(&mut self, wiring: &Wiring) -> Result<()> {
        let mut file = UserFile::read(self.project, &wiring.path)?;
        let original = file.without(&wiring.content)?;
        if original != file.text {
            let why = "took out what init put there";
            self.change(&file, &wiring.path, original.as_deref(), why)?;
            if !self.dry_run {
                file.forget_undo(&wiring.content)?;
            }
            file.text = original;
        }
        for reason in file.explain_entries_left(&wiring.content)? {
            self.advise(reason);
        }
        Ok(())
    }

    pub fn set_trust(&mut self, trusted: bool) {
        let set = self.try_set_trust(trusted);
        self.record(set);
    }

    fn try_set_trust(&mut self, trusted: bool) -> Result<()> {
        if trust::is_trusted(self.project)? == trusted {
            return Ok(());
        }
        if !self.dry_run {
            trust::set(self.project, trusted)?;
        }
        let what = "this clone for user-level hooks";
        if trusted {
            self.note("trust", "trusted", what);
        } else {
            self.note("stop trusting", "stopped trusting", what);
        }
        Ok(())
    }
}
