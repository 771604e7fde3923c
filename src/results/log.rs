//! Each routine's last output, when it is longer than the tail in its result.

use super::outcome::Outcome;
use crate::error::Result;
use crate::repo::Project;
use crate::repo::store::Folder;

pub const MAX_LOG_BYTES: usize = 1 << 20;
const FOLDER: &str = "logs";

fn file(name: &str) -> String {
    format!("{name}.log")
}

pub fn write(state: &Folder, name: &str, output: &str) -> Result<()> {
    state
        .create_child(FOLDER)?
        .replace(&file(name), format!("{output}\n").as_bytes())
}

/// A log that cannot be removed is only litter, since no result points to it.
pub fn remove(state: &Folder, name: &str) {
    if let Ok(Some(logs)) = state.child(FOLDER)
        && !name.contains('/')
    {
        let _ = logs.remove(&file(name));
    }
}

/// The output of the run that gave `last`.
pub fn read(project: &Project, name: &str, last: &Outcome) -> Result<String> {
    let logs = if last.has_log {
        project.store.open_child(FOLDER)?
    } else {
        None
    };
    Ok(
        match logs
            .map(|logs| logs.read(&file(name), MAX_LOG_BYTES))
            .transpose()?
            .flatten()
        {
            Some(bytes) => String::from_utf8_lossy(&bytes).trim_end().into(),
            None => last.output.clone(),
        },
    )
}
