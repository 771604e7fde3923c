//! Which program a command names.

use crate::sys::{files, process};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// `argument`, with `{python}` or `{routines}` replaced by the program that it stands for.
pub fn expand(argument: &str, root: &Path) -> OsString {
    let program = match argument {
        "{python}" => Some(root.join(".venv/bin/python"))
            .filter(|python| python.exists())
            .or(Some("python3".into())),
        "{routines}" => process::own_path().ok(),
        _ => None,
    };
    program.map_or(argument.into(), PathBuf::into_os_string)
}

/// The executable file that `program` names from `folder`, by `search_path` or else our own `PATH`.
pub fn find(program: &OsStr, folder: &Path, search_path: Option<&str>) -> Option<PathBuf> {
    if program.as_encoded_bytes().contains(&b'/') {
        return Some(folder.join(program)).filter(|path| files::is_executable(path));
    }
    let search_path = search_path
        .map(OsString::from)
        .or_else(|| std::env::var_os("PATH"))
        .unwrap_or("/usr/bin:/bin".into());
    std::env::split_paths(&search_path)
        .map(|entry| folder.join(entry).join(program))
        .find(|path| files::is_executable(path))
}
