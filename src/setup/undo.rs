//! What taking our entries out cannot work out for itself: that a list was there but empty, say, or that a file had
//! no final newline. Only that small difference is kept, in the state folder, and only where there is one.

use crate::error::Result;
use crate::json::{self, Json, object};
use crate::repo::Project;
use crate::text;
use std::path::Path;

const FOLDER: &str = "init";

/// The record for one file whose content, without our entries, is `stripped`.
pub struct Undo<'a> {
    project: &'a Project,
    name: String,
    stripped: &'a str,
}

impl<'a> Undo<'a> {
    pub fn new(project: &'a Project, path: &Path, stripped: &'a str) -> Undo<'a> {
        Undo {
            project,
            name: text::fingerprint([&project.show(path), stripped]),
            stripped,
        }
    }

    /// The file as it was before our entries; `None` if there was no file.
    pub fn original(&self) -> Option<String> {
        self.recorded()
            .or_else(|| (!self.stripped.is_empty()).then(|| self.stripped.into()))
    }

    fn recorded(&self) -> Option<String> {
        let record = json::parse(
            &self
                .project
                .store
                .open_child(FOLDER)
                .ok()??
                .read(&self.name, 8 << 20)
                .ok()??,
        )
        .ok()?;
        let offset = |key| {
            record
                .get(key)
                .and_then(Json::as_i64)
                .map(|offset| offset as usize)
        };
        Some(
            [
                self.stripped.get(..offset("start")?)?,
                record.text("text")?,
                self.stripped.get(offset("end")?..)?,
            ]
            .concat(),
        )
    }

    /// Makes [`Undo::original`] give `original`.
    pub fn record(&self, original: Option<&str>) -> Result<()> {
        self.forget();
        let Some(original) =
            original.filter(|original| self.original().as_deref() != Some(original))
        else {
            return Ok(());
        };
        let same = |pairs: &mut dyn Iterator<Item = (char, char)>| {
            pairs
                .take_while(|(a, b)| a == b)
                .map(|(a, _)| a.len_utf8())
                .sum()
        };
        let start: usize = same(&mut original.chars().zip(self.stripped.chars()));
        let ending: usize = same(
            &mut original[start..]
                .chars()
                .rev()
                .zip(self.stripped[start..].chars().rev()),
        );
        let record = object! {"start": start as i64, "end": (self.stripped.len() - ending) as i64, "text": &original[start..original.len() - ending]};
        self.project
            .store
            .create()?
            .create_child(FOLDER)?
            .replace(&self.name, record.line().as_bytes())
    }

    pub fn forget(&self) {
        if let Ok(Some(folder)) = self.project.store.open_child(FOLDER) {
            let _ = folder.remove(&self.name);
        }
    }
}
