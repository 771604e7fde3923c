//! A user's file that `init` changes. It is replaced in one step, and one that does not parse is left alone.

use super::json_settings::Settings;
use super::undo::Undo;
use super::{marked, toml_settings};
use crate::agents::wiring::{Content, Wiring};
use crate::error::{Context, Error, Result, refuse};
use crate::json::{self, Mistake};
use crate::repo::Project;
use crate::sys::files::{self, Staged};
use std::fs;
use std::path::{Path, PathBuf};

const MAX_BYTES: usize = 8 << 20;

pub struct UserFile<'a> {
    project: &'a Project,
    /// With symlinks resolved, so that they stay symlinks.
    path: PathBuf,
    /// `None` when there is no file.
    pub text: Option<String>,
}

impl<'a> UserFile<'a> {
    /// `path` is from the clone's top, or absolute for the user's own settings.
    pub fn read(project: &'a Project, path: &Path) -> Result<UserFile<'a>> {
        let whole = project.root().join(path);
        let existing = whole
            .ancestors()
            .find(|part| part.symlink_metadata().is_ok())
            .unwrap_or(&whole);
        let mut real = existing.canonicalize().on("follow", existing)?;
        real.extend(whole.strip_prefix(existing).unwrap_or(path));
        if path.is_relative()
            && !real.starts_with(crate::repo::git::top(project.root()).unwrap_or(project.root()))
        {
            refuse!(
                File,
                "{} leads out of the clone, to {}; it was left alone",
                path.display(),
                real.display()
            );
        }
        let bytes = files::read(&real, MAX_BYTES).on("read", &whole)?;
        let decode = |bytes: Vec<u8>| {
            json::decode(&bytes).map(String::from).map_err(|mistake| {
                Error::file(json::describe(&project.show(&whole), &bytes, vec![mistake]))
            })
        };
        Ok(UserFile {
            project,
            path: real,
            text: bytes.map(decode).transpose()?,
        })
    }

    fn present(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    fn explain<T>(&self, result: std::result::Result<T, Mistake>) -> Result<T> {
        result.map_err(|mut mistake| {
            mistake.at = mistake.at.min(self.present().len());
            Error::file(json::describe(
                &self.project.show(&self.path),
                self.present().as_bytes(),
                vec![mistake],
            ))
        })
    }

    /// The commands of all hooks in it.
    pub fn hook_commands(&self, content: &Content) -> Result<Vec<String>> {
        self.explain(match content {
            Content::Json { comments, .. } => Settings {
                comments: *comments,
            }
            .hook_commands(self.present()),
            _ => toml_settings::calls(self.present()),
        })
    }

    fn stripped(&self, content: &Content, text: &str) -> Result<String> {
        self.explain(match content {
            Content::Json { comments, .. } => Settings {
                comments: *comments,
            }
            .strip(text),
            Content::Toml(_) => toml_settings::strip(text),
            Content::Paragraph(_) => marked::strip_paragraph(text),
            Content::Workflow(_) => Ok(marked::strip_file(text)),
        })
    }

    /// The file without our entries.
    pub fn without(&self, content: &Content) -> Result<Option<String>> {
        let stripped = self.stripped(content, self.present())?;
        Ok(if stripped == self.present() {
            self.text.clone()
        } else {
            Undo::new(self.project, &self.path, &stripped).original()
        })
    }

    /// The file with `wiring` in it.
    pub fn with(&self, wiring: &Wiring) -> Result<String> {
        self.explain(match &wiring.content {
            Content::Json { template, comments } => Settings {
                comments: *comments,
            }
            .add(self.present(), template),
            Content::Toml(tables) => toml_settings::add(self.present(), tables),
            Content::Paragraph(body) => marked::add_paragraph(self.present(), body),
            Content::Workflow(body) => marked::write_file(self.present(), body),
        })
    }

    /// Notes what [`UserFile::without`] will need once the file holds `new`.
    pub fn prepare_undo(&self, content: &Content, new: &str) -> Result<()> {
        Undo::new(self.project, &self.path, &self.stripped(content, new)?)
            .record(self.without(content)?.as_deref())
    }

    pub fn forget_undo(&self, content: &Content) -> Result<()> {
        self.stripped(content, self.present())
            .map(|stripped| Undo::new(self.project, &self.path, &stripped).forget())
    }

    /// Writes `text`, or with `None` removes the file and the folders that this leaves empty.
    pub fn write(&self, text: Option<&str>) -> Result<()> {
        let Some(text) = text else {
            fs::remove_file(&self.path).on("remove", &self.path)?;
            let folders = self.path.ancestors().skip(1).take_while(|folder| {
                folder.starts_with(self.project.root()) && *folder != self.project.root()
            });
            folders.for_each(|folder| drop(fs::remove_dir(folder)));
            return Ok(());
        };
        let write = || {
            self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let old = self.path.metadata().ok();
            // An agent keeps its keys in the user's own settings.
            let is_shared = old.is_none() && self.path.starts_with(self.project.root());
            let staged = Staged::new(
                self.path.clone(),
                text.as_bytes(),
                if is_shared { 0o666 } else { 0o600 },
            )?;
            old.map_or(Ok(()), |old| files::copy_access(&old, staged.file()))?;
            staged.file().sync_all()?;
            staged.commit()
        };
        write().on("write", &self.path)
    }
}
