//! Answers one routine's write-like calls: finds the facts, asks the policy, and carries its verdict out.

use super::copies::Copies;
use super::new_files::{FileId, NewFiles, is_born_since};
use super::places::Places;
use super::policy::{self, Action, Area, Occupant, Verdict};
use crate::repo::ignores::Ignores;
use crate::results::execution::WriteReport;
use crate::sort;
use crate::sys::files::is_real_folder;
use crate::sys::watch::{Answer, OpenFlags, Pending, SystemCall};
use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Enough to show what a routine is up to.
const MAX_REFUSALS: usize = 100;

/// What one routine may do beyond the general rules.
pub struct Allowance {
    /// Its `writes`, as absolute paths.
    pub folders: Vec<PathBuf>,
    /// Whether a call that we cannot read may go ahead.
    pub unreadable_calls: bool,
}

pub struct Writes<'a> {
    places: &'a Places,
    allowance: Allowance,
    started: SystemTime,
    ignores: Ignores,
    copies: Copies,
    new_files: NewFiles,
    would_change: HashSet<PathBuf>,
    refused: HashSet<PathBuf>,
    missed_calls: bool,
}

impl<'a> Writes<'a> {
    /// Private copies go in the folder `copies`.
    pub fn new(places: &'a Places, allowance: Allowance, copies: PathBuf) -> Writes<'a> {
        let started = SystemTime::now();
        Writes {
            places,
            allowance,
            started,
            ignores: Ignores::default(),
            copies: Copies::new(copies, started),
            new_files: NewFiles::default(),
            would_change: HashSet::new(),
            refused: HashSet::new(),
            missed_calls: false,
        }
    }

    pub fn answer(&mut self, pending: &Pending) -> Answer {
        let places = self.places;
        let followed = |path: &Path, follows| places.resolve(path, pending.process, follows);
        let itself = |path: &Path| followed(path, false);
        match &pending.call {
            SystemCall::Open { path, flags } => {
                self.open(&followed(path, flags.follows_symlink()), *flags)
            }
            SystemCall::Truncate { path, length } => self.truncate(&followed(path, true), *length),
            SystemCall::Unlink { path } => self.unlink(&itself(path)),
            SystemCall::RemoveFolder { path } => self.remove_folder(&itself(path)),
            SystemCall::Rename { from, to, replaces } => {
                self.rename(&itself(from), &itself(to), *replaces)
            }
            SystemCall::Exchange { one, other } => self.exchange(&itself(one), &itself(other)),
            SystemCall::Link { from, to, follows } => {
                self.link(&followed(from, *follows), &itself(to))
            }
            SystemCall::Symlink { path } => self.make(&itself(path), None),
            SystemCall::Harmless => Answer::Proceed,
            SystemCall::UnwatchedExit => {
                self.missed_calls = true;
                Answer::Proceed
            }
            SystemCall::Unreadable => {
                self.missed_calls = true;
                if self.allowance.unreadable_calls {
                    Answer::Proceed
                } else {
                    Answer::denied()
                }
            }
        }
    }

    /// To be called often while the routine runs.
    pub fn tick(&mut self) {
        self.new_files.identify();
    }

    /// Ends our own child processes, so that they do not count as the routine's.
    pub fn rest(&mut self) {
        self.ignores.rest();
    }

    /// Once nothing of the routine is left: compares the copies, and clears its new files away.
    pub fn finish(mut self, routine: &str) -> WriteReport {
        self.ignores.rest();
        let cleared = self
            .new_files
            .clear_away(self.places, routine, self.started);
        let compared = self.copies.finish();
        self.would_change.extend(compared.different);
        self.would_change.extend(cleared.remade);
        let show = |paths: Vec<PathBuf>| {
            let mut shown: Vec<_> = paths.iter().map(|path| self.places.show(path)).collect();
            sort::ascending(&mut shown);
            shown
        };
        WriteReport {
            would_change: show(Vec::from_iter(self.would_change)),
            rewritten: show(compared.same),
            refused: show(Vec::from_iter(self.refused)),
            moved: cleared.moved.len(),
            moved_to: self.places.show(&cleared.destination),
            left: show(cleared.left),
            missed_calls: self.missed_calls,
        }
    }

    fn open(&mut self, path: &Path, flags: OpenFlags) -> Answer {
        let area = self.area(path);
        if area == Area::Free {
            return Answer::Proceed;
        }
        match path.symlink_metadata() {
            // The kernel refuses these, or they hold no content: a folder, a device, a named pipe.
            Ok(about) if flags.is_exclusive() || !about.is_file() => Answer::Proceed,
            Err(error) if error.kind() != io::ErrorKind::NotFound => Answer::Fail(error),
            Err(error) if !flags.creates() => Answer::Fail(error),
            Err(_) => self.create(path, area, None),
            Ok(_) => match self.judge(Action::Write, path) {
                Verdict::Allow | Verdict::AllowNew => Answer::Proceed,
                Verdict::Redirect => match self.copies.open(path, flags) {
                    Ok(copy) => Answer::Substitute(copy, flags),
                    Err(error) => self.failed_copy(path, error),
                },
                Verdict::Refuse | Verdict::RefuseChange => Answer::denied(),
            },
        }
    }

    fn truncate(&mut self, path: &Path, length: u64) -> Answer {
        if !path.is_file() {
            return Answer::Proceed;
        }
        match self.judge(Action::Write, path) {
            Verdict::Allow | Verdict::AllowNew => Answer::Proceed,
            Verdict::Redirect => match self.copies.truncate(path, length) {
                Ok(()) => Answer::Done,
                Err(error) => self.failed_copy(path, error),
            },
            Verdict::Refuse | Verdict::RefuseChange => Answer::denied(),
        }
    }

    /// A read-only file fails as it would by hand. For any other cause, a tool must not pass because it could not write.
    fn failed_copy(&mut self, path: &Path, error: io::Error) -> Answer {
        if error.kind() != io::ErrorKind::PermissionDenied {
            self.would_change.insert(path.into());
        }
        Answer::Fail(error)
    }

    fn unlink(&mut self, path: &Path) -> Answer {
        if self.area(path) == Area::Free || is_real_folder(path) {
            return Answer::Proceed;
        }
        if self.judge(Action::Remove, path) != Verdict::Allow {
            return Answer::denied();
        }
        self.new_files.forget(path);
        Answer::Proceed
    }

    /// An empty folder holds no work, but git knows no repository without `refs` and `objects`.
    fn remove_folder(&mut self, path: &Path) -> Answer {
        let is_reserved = self.places.area(path, &[]) == Area::Reserved;
        if is_reserved && is_real_folder(path) && !is_born_since(path, self.started) {
            self.note_refusal(path);
            return Answer::denied();
        }
        Answer::Proceed
    }

    /// A call that makes `path`, and that the kernel refuses if something is there.
    fn make(&mut self, path: &Path, file: Option<FileId>) -> Answer {
        let area = self.area(path);
        if area == Area::Free || path.symlink_metadata().is_ok() {
            return Answer::Proceed;
        }
        self.create(path, area, file)
    }

    /// Nothing is at `path`.
    fn create(&mut self, path: &Path, area: Area, file: Option<FileId>) -> Answer {
        if !path.parent().is_some_and(Path::is_dir) {
            return Answer::Proceed;
        }
        if policy::decide(Action::Write, area, Occupant::Nothing) == Verdict::Refuse {
            self.note_refusal(path);
            return Answer::denied();
        }
        self.new_files.add(path, file);
        Answer::Proceed
    }

    fn link(&mut self, from: &Path, to: &Path) -> Answer {
        if self.judge(Action::Link, from) != Verdict::Allow {
            return Answer::cannot_link();
        }
        self.make(to, FileId::of(from))
    }

    fn rename(&mut self, from: &Path, to: &Path, replaces: bool) -> Answer {
        let Ok(source) = from.symlink_metadata() else {
            return Answer::Proceed;
        };
        let target = to.symlink_metadata().ok();
        let is_doomed =
            target.is_some_and(|target| !replaces || target.is_dir() != source.is_dir());
        if from == to || is_doomed {
            return Answer::Proceed;
        }
        if source.is_dir() {
            return self.rename_folder(from, to);
        }
        if self.judge(Action::Remove, from) != Verdict::Allow {
            return Answer::denied();
        }
        let file = self.new_files.before_move(from);
        match self.judge(Action::Write, to) {
            Verdict::Allow => Answer::Proceed,
            Verdict::AllowNew => {
                self.new_files.add(to, file);
                Answer::Proceed
            }
            Verdict::Redirect => match self.copies.replace(to, from) {
                Ok(()) => Answer::Done,
                Err(error) => self.failed_copy(to, error),
            },
            Verdict::Refuse | Verdict::RefuseChange => Answer::denied(),
        }
    }

    /// Moving a folder removes each file in it, and makes another.
    fn rename_folder(&mut self, from: &Path, to: &Path) -> Answer {
        if self.places.are_within(from) || self.area(to) == Area::Reserved {
            self.note_refusal(from);
            return Answer::denied();
        }
        if self.area(to) == Area::Free
            && (self.area(from) == Area::Free || self.is_ignored_folder(from))
        {
            return Answer::Proceed;
        }
        let files = files_below(from);
        if !self.may_remove_all(&files) {
            return Answer::denied();
        }
        let stays_in_checkout = self.area(to) != Area::Free;
        for path in files {
            let file = self.new_files.before_move(&path);
            if stays_in_checkout {
                let new_path = to.join(path.strip_prefix(from).unwrap_or(&path));
                self.new_files.add(&new_path, file);
            }
        }
        Answer::Proceed
    }

    fn exchange(&mut self, one: &Path, other: &Path) -> Answer {
        let files = [files_below(one), files_below(other)].concat();
        let holds_places = self.places.are_within(one) || self.places.are_within(other);
        if holds_places || !self.may_remove_all(&files) {
            Answer::denied()
        } else {
            Answer::Proceed
        }
    }

    fn may_remove_all(&mut self, files: &[PathBuf]) -> bool {
        files
            .iter()
            .all(|file| self.judge(Action::Remove, file) == Verdict::Allow)
    }

    /// The policy's verdict. A refusal is noted here.
    fn judge(&mut self, action: Action, path: &Path) -> Verdict {
        let area = self.area(path);
        if area == Area::Free {
            return Verdict::Allow;
        }
        let occupant = self.occupant(path, area);
        let verdict = policy::decide(action, area, occupant);
        match verdict {
            Verdict::RefuseChange => drop(self.would_change.insert(path.into())),
            Verdict::Refuse => self.note_refusal(path),
            Verdict::Allow | Verdict::AllowNew | Verdict::Redirect => {}
        }
        verdict
    }

    fn note_refusal(&mut self, path: &Path) {
        if self.refused.len() < MAX_REFUSALS {
            self.refused.insert(path.into());
        }
    }

    fn area(&mut self, path: &Path) -> Area {
        let area = self.places.area(path, &self.allowance.folders);
        if area == Area::Checkout
            && path
                .parent()
                .is_some_and(|folder| self.is_ignored_folder(folder))
        {
            return Area::Free;
        }
        area
    }

    fn is_ignored_folder(&mut self, folder: &Path) -> bool {
        let top = self.places.checkout_of(folder);
        top.is_some_and(|top| self.ignores.covers_folder(top, folder) == Some(true))
    }

    fn occupant(&mut self, path: &Path, area: Area) -> Occupant {
        let about = match path.symlink_metadata() {
            Ok(about) => about,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Occupant::Nothing,
            Err(_) => return Occupant::Work,
        };
        if self.new_files.has(path) {
            return Occupant::Own;
        }
        // git shows no socket or named pipe.
        if !about.is_file() && !about.is_symlink() && !about.is_dir() {
            return Occupant::Ignored;
        }
        let top = self
            .places
            .checkout_of(path)
            .filter(|_| area == Area::Checkout);
        let is_ignored = top.is_some_and(|top| self.ignores.covers(top, path) == Some(true));
        let holds_secrets = path
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b".env"));
        match (is_ignored, holds_secrets) {
            (false, _) => Occupant::Work,
            (true, true) => Occupant::Secrets,
            (true, false) => Occupant::Ignored,
        }
    }
}

/// Everything but folders at or below `top`.
fn files_below(top: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut pending = vec![top.to_owned()];
    while let Some(path) = pending.pop() {
        match path.symlink_metadata() {
            Ok(about) if about.is_dir() => {
                pending.extend(
                    fs::read_dir(path)
                        .into_iter()
                        .flatten()
                        .flatten()
                        .map(|entry| entry.path()),
                );
            }
            Ok(_) => files.push(path),
            Err(_) => {}
        }
    }
    files
}
