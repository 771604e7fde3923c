//! Which program a command names.

use super::Routine;
use crate::sys::{files, process};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// As a whole argument, this stands for the running program.
pub const OWN_PROGRAM: &str = "{routines}";

/// The folder that `routine` runs in.
pub fn folder(routine: &Routine, root: &Path) -> PathBuf {
    root.join(routine.cwd.as_deref().unwrap_or_default())
        .components()
        .collect()
}

/// `argument`, with `{python}` or `{routines}` replaced by the program that it stands for.
///
/// Python comes from the nearest `.venv` between the routine's `folder` and `root`.
pub fn expand(argument: &str, folder: &Path, root: &Path) -> OsString {
    match argument {
        "{python}" => {
            let folders = folder
                .ancestors()
                .take_while(|folder| folder.starts_with(root));
            let python = folders
                .map(|folder| folder.join(".venv/bin/python"))
                .find(|python| python.exists());
            python.unwrap_or("python3".into()).into()
        }
        OWN_PROGRAM => process::own_path().unwrap_or("routines".into()).into(),
        _ => argument.into(),
    }
}

/// The executable file that `program` names from `folder`, by `search_path` or else our own `PATH`.
pub fn find(program: &OsStr, folder: &Path, search_path: Option<&str>) -> Option<PathBuf> {
    if program.as_encoded_bytes().contains(&b'/') {
        return Some(folder.join(program)).filter(|path| files::is_executable(path));
    }
    let search_path = search_path
        .map(OsString::from)
        .or_else(|| std::env::var_os("PATH"));
    std::env::split_paths(&search_path.unwrap_or("/usr/bin:/bin".into()))
        .map(|entry| folder.join(entry).join(program))
        .find(|path| files::is_executable(path))
}
