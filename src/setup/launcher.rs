//! Works out how settings should name this program.

use crate::agents::wiring::Launcher;
use crate::error::{Context, Result, refuse};
use crate::registry::program;
use crate::repo::git;
use crate::sys::process::own_path;
use crate::text::shell_word;
use std::path::{Component, Path, PathBuf};

/// `chosen` is the path given with `--bin`: from the clone's top, or absolute. `installed` is the one that hooks
/// already call.
pub fn launcher(root: &Path, chosen: Option<&Path>, installed: Option<&Path>) -> Result<Launcher> {
    let own = own_path().to("find this program's path")?;
    let in_clone = match chosen.or(installed.filter(|_| !own.starts_with(root))) {
        Some(path) => Some(chosen_path(root, path)?),
        None => own
            .strip_prefix(root)
            .ok()
            .map(|path| behind_launcher(root, path)),
    };
    let in_clone = in_clone.map(|path| {
        path.to_str()
            .filter(|path| !path.contains(char::is_control))
            .map(String::from)
            .ok_or(path)
    });
    let in_clone = match in_clone.transpose() {
        Ok(path) => path,
        Err(path) => {
            refuse!(
                File,
                "{path:?} cannot be written into settings; move the program to a plainer path"
            )
        }
    };
    let top_by_git = match git::top(root)
        .and_then(|top| root.strip_prefix(top).ok())
        .map(Path::to_string_lossy)
    {
        Some(below) if below.is_empty() => r#""$(git rev-parse --show-toplevel)""#.into(),
        Some(below) => format!(
            r#""$(git rev-parse --show-toplevel)"/{}"#,
            shell_word(&below)
        ),
        None => ".".into(),
    };
    let is_in_a_clone = own.starts_with(root) || git::top(&own).is_some();
    let outside_clones = if is_in_a_clone || is_on_path(root) {
        "routines".into()
    } else {
        shell_word(&own.to_string_lossy())
    };
    Ok(Launcher {
        in_clone,
        top_by_git,
        outside_clones,
    })
}

pub fn is_on_path(root: &Path) -> bool {
    program::find("routines".as_ref(), root, None).is_some()
}

fn chosen_path(root: &Path, path: &Path) -> Result<PathBuf> {
    let real = path
        .parent()
        .filter(|_| path.is_absolute())
        .and_then(|folder| Some(folder.canonicalize().ok()?.join(path.file_name()?)));
    let parts = || {
        real.as_deref()
            .unwrap_or(path)
            .strip_prefix(root)
            .unwrap_or(path)
            .components()
            .filter(|part| *part != Component::CurDir)
    };
    if parts().next().is_none() || parts().any(|part| !matches!(part, Component::Normal(_))) {
        refuse!(
            File,
            "--bin must be a path inside the clone, from its top, such as bin/routines; not {}",
            path.display()
        );
    }
    Ok(parts().collect())
}

/// A mixed team keeps `routines-TARGET` files beside a launcher called `routines`, which is the one to call.
fn behind_launcher(root: &Path, path: &Path) -> PathBuf {
    let launcher = path.with_file_name("routines");
    let is_one_of_several = path
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"routines-"));
    if is_one_of_several && root.join(&launcher).is_file() {
        launcher
    } else {
        path.into()
    }
}
