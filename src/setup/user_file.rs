//! A user's file that `init` changes. It is replaced in one step, and one that does not parse is left alone.

use super::json_settings::Settings;
use super::marked::{PLUGIN_STAMP, WORKFLOW_STAMP};
use super::ours::{Call, Entry};
use super::{marked, toml_settings};
use crate::agents::wiring::Content;
use crate::error::{Context, Error, Result, refuse};
use crate::json::{self, Mistake};
use crate::repo::undo::Patch;
use crate::repo::{Project, git};
use crate::sys::files::{self, Staged};
use crate::text::fingerprint;
use std::path::{Path, PathBuf};
use std::{fs, io};

const MAX_BYTES: usize = 8 << 20;

pub struct UserFile<'a> {
    project: &'a Project,
    /// With symlinks resolved, so that they stay symlinks.
    path: PathBuf,
    /// `None` when there is no file.
    pub text: Option<String>,
}

/// The top of the checkout that holds `project`. No file of the project may lead out of it.
pub fn checkout(project: &Project) -> &Path {
    git::top(project.root()).unwrap_or(project.root())
}

/// Where `path` really is, whether or not it exists. It is from the clone's top, or absolute for the user's own settings.
pub fn resolve(project: &Project, path: &Path) -> Result<PathBuf> {
    let whole = project.root().join(path);
    let existing = whole
        .ancestors()
        .find(|part| part.symlink_metadata().is_ok())
        .unwrap_or(&whole);
    let mut real = existing.canonicalize().on("follow", existing)?;
    real.extend(whole.strip_prefix(existing).unwrap_or(path));
    if path.is_relative() && !real.starts_with(checkout(project)) {
        refuse!(
            File,
            "{} leads out of the clone, to {}; it was left alone",
            path.display(),
            real.display()
        );
    }
    Ok(real)
}

/// One level of indentation for a new JSON file. The project's formatter will want that of its `package.json`.
pub fn json_indent(project: &Project) -> String {
    let package = UserFile::read(project, "package.json".as_ref());
    json::edit::indent_unit(package.as_ref().map_or("", UserFile::present)).into()
}

/// The hooks in a plugin. A line that a formatter has quoted another way counts as a hook written by hand.
fn plugin_entries(text: &str) -> Vec<Entry> {
    let mut entries = Vec::new();
    let mut at = 0;
    for line in text.split_inclusive('\n') {
        if line.contains(" hook ") {
            let value = line.split_once(": ").map_or(line, |(_, value)| value);
            let parsed = json::parse(value.trim_end().trim_end_matches(',').as_bytes());
            let command = parsed.ok().and_then(json::Json::into_string);
            let call = Call::Hook(command.unwrap_or(line.into()));
            entries.push(Entry {
                at,
                call,
                has_windows_command: false,
            });
        }
        at += line.len();
    }
    entries
}

impl<'a> UserFile<'a> {
    pub fn read(project: &'a Project, path: &Path) -> Result<UserFile<'a>> {
        let mut file = UserFile {
            project,
            path: resolve(project, path)?,
            text: None,
        };
        if let Some(bytes) = files::read(&file.path, MAX_BYTES).on("read", &file.path)? {
            let text = json::decode(&bytes).map_err(|mistake| file.error(&bytes, mistake))?;
            file.text = Some(text.into());
        }
        Ok(file)
    }

    fn present(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    /// `mistake` with its line and column in `source`.
    fn error(&self, source: &[u8], mut mistake: Mistake) -> Error {
        // It may have been found in a partly edited text.
        mistake.at = mistake.at.min(source.len());
        let place = self.project.show(&self.path);
        Error::file(json::describe(&place, source, vec![mistake]))
    }

    /// Its hooks, and the server that has our name. `content` tells the file's format.
    pub fn entries(&self, content: &Content) -> Result<Vec<Entry>> {
        let text = self.present();
        let entries = match *content {
            Content::Json { comments, .. } => Settings { comments }.entries(text),
            Content::Toml(_) => toml_settings::entries(text),
            Content::Plugin(_) => Ok(plugin_entries(text)),
            Content::Paragraph(_) | Content::Workflow(_) => Ok(Vec::new()),
        };
        entries.map_err(|mistake| self.error(text.as_bytes(), mistake))
    }

    /// For each entry that runs us, its place and why `init --remove` does not take it out.
    pub fn explain_entries_left(&self, content: &Content) -> Result<Vec<String>> {
        let mut reasons = Vec::new();
        for entry in self.entries(content)? {
            let reason = match entry.call {
                _ if !entry.call.runs_us() => continue,
                Call::Hook(_) => "this hook was written or changed by hand",
                Call::Server(_) => "this server has settings of yours",
            };
            let mistake = Mistake {
                at: entry.at,
                message: format!("{reason}, so it was left alone; remove it yourself"),
            };
            reasons.push(self.error(self.present().as_bytes(), mistake).to_string());
        }
        Ok(reasons)
    }

    /// The file's text with `content` in it.
    pub fn with(&self, content: &Content) -> Result<String> {
        let text = self.present();
        let added = match content {
            &Content::Json {
                ref template,
                comments,
            } => Settings { comments }.add(text, template, &json_indent(self.project)),
            Content::Toml(tables) => toml_settings::add(text, tables),
            Content::Paragraph(body) => marked::add_paragraph(text, body),
            Content::Workflow(body) => marked::write_file(text, WORKFLOW_STAMP, body),
            Content::Plugin(body) => marked::write_file(text, PLUGIN_STAMP, body),
        };
        added.map_err(|mistake| self.error(text.as_bytes(), mistake))
    }

    /// The file's text as it would be had we never touched it; `None` if there would be no file.
    pub fn without(&self, content: &Content) -> Result<Option<String>> {
        let stripped = self.strip(content, self.present())?;
        if stripped == self.present() {
            return Ok(self.text.clone());
        }
        let patch = Patch::load(&self.project.store, &self.patch_name(&stripped));
        if let Some(original) = patch.and_then(|patch| patch.apply(&stripped)) {
            return Ok(Some(original));
        }
        Ok((!stripped.is_empty()).then_some(stripped))
    }

    fn strip(&self, content: &Content, text: &str) -> Result<String> {
        let stripped = match *content {
            Content::Json { comments, .. } => Settings { comments }.strip(text),
            Content::Toml(_) => toml_settings::strip(text),
            Content::Paragraph(_) => marked::strip_paragraph(text),
            Content::Workflow(_) => Ok(marked::strip_file(text, WORKFLOW_STAMP)),
            Content::Plugin(_) => Ok(marked::strip_file(text, PLUGIN_STAMP)),
        };
        stripped.map_err(|mistake| self.error(text.as_bytes(), mistake))
    }

    /// A patch is named after the text that it fits, so it is never applied to a file that was edited since.
    fn patch_name(&self, stripped: &str) -> String {
        fingerprint([&self.project.show(&self.path), stripped])
    }

    /// Saves the patch, if any, that [`UserFile::without`] will need once the file holds `new`.
    pub fn prepare_undo(&self, content: &Content, new: &str) -> Result<()> {
        let store = &self.project.store;
        let original = self.without(content)?;
        let stripped = self.strip(content, new)?;
        let name = self.patch_name(&stripped);
        Patch::forget(store, &name);
        let Some(original) = original else {
            return Ok(());
        };
        // An empty patch tells an empty file from no file.
        if (original != stripped || original.is_empty())
            && let Some(patch) = Patch::between(&stripped, &original)
        {
            patch.save(&store.create()?, &name)?;
        }
        Ok(())
    }

    pub fn forget_undo(&self, content: &Content) -> Result<()> {
        let stripped = self.strip(content, self.present())?;
        Patch::forget(&self.project.store, &self.patch_name(&stripped));
        Ok(())
    }

    /// Writes `text`, or with `None` removes the file.
    pub fn write(&self, text: Option<&str>) -> Result<()> {
        match text {
            Some(text) => self.replace(text).on("write", &self.path),
            None => self.remove().on("remove", &self.path),
        }
    }

    fn replace(&self, text: &str) -> io::Result<()> {
        if let Some(folder) = self.path.parent() {
            fs::create_dir_all(folder)?;
        }
        let old = self.path.metadata().ok();
        // Only a new file in the clone is sure to hold no keys.
        let is_shared = old.is_none() && self.path.starts_with(self.project.root());
        let mode = if is_shared { 0o666 } else { 0o600 };
        Staged::remove_leftovers(&self.path);
        let staged = Staged::new(self.path.clone(), text.as_bytes(), mode)?;
        if let Some(old) = old {
            files::copy_access(&old, staged.file())?;
        }
        files::sync(staged.file())?;
        staged.commit()
    }

    /// Also removes the folders in the clone that this leaves empty.
    fn remove(&self) -> io::Result<()> {
        fs::remove_file(&self.path)?;
        let root = self.project.root();
        for folder in self.path.ancestors().skip(1) {
            if folder == root || !folder.starts_with(root) || fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(())
    }
}
