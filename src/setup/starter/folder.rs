//! One folder of the clone, for reading. What is missing or cannot be read counts as empty.

use crate::json::{self, Json};
use crate::repo::git;
use crate::sort;
use crate::sys::files;
use std::path::Path;

const MAX_BYTES: usize = 1 << 20;

#[derive(Clone, PartialEq)]
pub struct Folder<'a> {
    pub root: &'a Path,
    /// From the root, and empty for the root itself.
    pub path: String,
}

impl<'a> Folder<'a> {
    pub fn top(root: &'a Path) -> Folder<'a> {
        let path = String::new();
        Folder { root, path }
    }

    /// The path from the root of `name`, which may hold `.` and `..`.
    pub fn path_of(&self, name: &str) -> String {
        let mut parts = Vec::new();
        for part in self.path.split('/').chain(name.split('/')) {
            match part {
                "" | "." => {}
                ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
                _ => parts.push(part),
            }
        }
        parts.join("/")
    }

    pub fn enter(&self, name: &str) -> Folder<'a> {
        Folder {
            root: self.root,
            path: self.path_of(name),
        }
    }

    /// Whether `other` is this folder or lies below it.
    pub fn holds(&self, other: &Folder) -> bool {
        Path::new(&other.path).starts_with(&self.path)
    }

    pub fn has(&self, name: &str) -> bool {
        self.root.join(self.path_of(name)).exists()
    }

    /// The first of `names`, which spaces part, that is here.
    pub fn first_of<'n>(&self, names: &'n str) -> Option<&'n str> {
        names.split_ascii_whitespace().find(|name| self.has(name))
    }

    pub fn ignores(&self, name: &str) -> bool {
        git::ignores(self.root, &self.path_of(name))
    }

    /// The text of all of `names`, which spaces part.
    pub fn texts(&self, names: &str) -> String {
        let mut texts = String::new();
        for name in names.split_ascii_whitespace() {
            texts += &self.text(name);
            texts.push('\n');
        }
        texts
    }

    pub fn text(&self, name: &str) -> String {
        let bytes = files::read(&self.root.join(self.path_of(name)), MAX_BYTES);
        String::from_utf8_lossy(&bytes.ok().flatten().unwrap_or_default()).into()
    }

    pub fn package_json(&self) -> Json {
        match json::parse_loosely(self.text("package.json").as_bytes()) {
            Ok((package, _)) => package,
            Err(_) => Json::default(),
        }
    }

    /// The names in it, in order and without symlinks.
    pub fn names(&self) -> Vec<String> {
        let mut names = Vec::new();
        let Ok(entries) = self.root.join(&self.path).read_dir() else {
            return names;
        };
        for entry in entries.flatten() {
            if entry.file_type().is_ok_and(|kind| !kind.is_symlink()) {
                names.extend(entry.file_name().into_string());
            }
        }
        sort::ascending(&mut names);
        names
    }
}
