//! Changes that wait in a state folder, and their move to the repository's folder, here called home.
//!
//! A record must arrive exactly once: if a killed move were simply repeated, it would undo what another worktree has done
//! with the record since. The folders may be on different file systems, so a move takes four steps.
//!
//! | Step | Killed after it, the record is |
//! | --- | --- |
//! | 1. Copy it to a hidden file at home | still `NAME.json` here |
//! | 2. Rename it to `NAME.moving` | `NAME.moving`, for as long as the hidden copy exists |
//! | 3. Rename the copy to `NAME.json` | at home, and `NAME.moving` means nothing |
//! | 4. Remove `NAME.moving` | at home |

use super::{Contents, MAX_RECORD_BYTES, file_name, record_name};
use crate::error::{Context, Result};
use crate::repo::store::Folder;
use crate::text;

/// A waiting record with exactly this content stands for a deletion.
pub const DELETION: &[u8] = b"{\"deleted\": true}\n";
const MOVING: &str = ".moving";

fn moving_name(name: &str) -> String {
    format!("{name}{MOVING}")
}

/// Named by the content, so that it is found again even if the worktree was moved after a kill.
fn copy_name(name: &str, bytes: &[u8]) -> String {
    let fingerprint = text::fingerprint([&*String::from_utf8_lossy(bytes)]);
    format!(".{name}.{fingerprint}.arriving")
}

fn changed_names(folder: &Folder) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for file in folder.names()? {
        let name = record_name(&file, ".json").or(record_name(&file, MOVING));
        names.extend(name.map(String::from));
    }
    Ok(names)
}

/// A folder that cannot be listed counts, so that the attempt to move its changes reports why.
pub fn has_changes(folder: &Folder) -> bool {
    !changed_names(folder).is_ok_and(|names| names.is_empty())
}

/// Adds the changes that wait in `folder` to `contents`.
pub fn read_into(contents: &mut Contents, folder: &Folder, home: Option<&Folder>) -> Result<()> {
    for name in changed_names(folder)? {
        if let Some(bytes) = folder.read(&file_name(&name), MAX_RECORD_BYTES).transpose() {
            contents.insert(name, bytes);
        } else if let Some(bytes) = folder.read(&moving_name(&name), MAX_RECORD_BYTES)?
            && home.is_some_and(|home| home.has(&copy_name(&name, &bytes)))
        {
            contents.insert(name, Ok(bytes));
        }
    }
    Ok(())
}

/// Moves every change from `folder` to `home`. The caller holds the locks of both.
pub fn move_over(folder: &Folder, home: &Folder) -> Result<()> {
    for name in changed_names(folder)? {
        finish_move(&name, folder, home)?;
        let file = file_name(&name);
        // A file that cannot be read stays, and shows as a damaged record.
        let Ok(Some(bytes)) = folder.read(&file, MAX_RECORD_BYTES) else {
            continue;
        };
        let copy = home.stage_durably(&copy_name(&name, &bytes), &bytes)?;
        copy.commit().on("write in", home.path())?;
        home.sync()?;
        folder.rename(&file, &moving_name(&name))?;
        folder.sync()?;
        finish_move(&name, folder, home)?;
    }
    Ok(())
}

/// Steps 3 and 4, if a move of `name` has come that far.
fn finish_move(name: &str, folder: &Folder, home: &Folder) -> Result<()> {
    let Some(bytes) = folder.read(&moving_name(name), MAX_RECORD_BYTES)? else {
        return Ok(());
    };
    let copy = copy_name(name, &bytes);
    if home.has(&copy) {
        home.rename(&copy, &file_name(name))?;
    }
    // A deletion that has arrived already hides the record, so only its own file is left to clear away.
    if home
        .read(&file_name(name), MAX_RECORD_BYTES)
        .is_ok_and(|bytes| bytes.as_deref() == Some(DELETION))
    {
        home.remove(&file_name(name))?;
    }
    home.sync()?;
    folder.remove(&moving_name(name)).map(drop)
}
