//! Works out how settings should name this program.
//!
//! Settings in a clone are committed, so they never hold a path of this machine. User-level settings run in every
//! folder, so they never lead into a clone.

use crate::agents::Agent;
use crate::agents::wiring::{Launcher, TOP_BY_GIT};
use crate::error::{Context, Result, refuse};
use crate::registry::program;
use crate::repo::git;
use crate::sys::process::own_path;
use crate::text::shell_word;
use std::path::{Component, Path, PathBuf};

/// `given` is the path of `--bin`: from the clone's top, or absolute. `installed` is the one that hooks already call.
pub fn choose(root: &Path, given: Option<&Path>, installed: Option<&Path>) -> Result<Launcher> {
    let own = own_path().to("find this program's path")?;
    let own_in_clone = own.strip_prefix(root).ok();
    let in_clone = match (given, own_in_clone, installed) {
        (Some(path), _, _) => Some(from_top(root, path)?),
        (None, Some(path), _) => Some(behind_launcher(root, path)),
        // An `init` from a copy elsewhere must not take the clone's binary from teammates.
        (None, None, Some(path)) => Some(from_top(root, path)?),
        (None, None, None) => None,
    };
    let is_in_a_clone = own_in_clone.is_some() || git::top(&own).is_some();
    let outside_clones = if is_in_a_clone || is_on_path(root) {
        "routines".into()
    } else {
        shell_word(&own.to_string_lossy())
    };
    Ok(Launcher {
        in_clone: in_clone.as_deref().map(plain_text).transpose()?,
        top_by_git: top_by_git(root),
        outside_clones,
        gate_wait_s: None,
    })
}

/// What would keep the hooks of `agents` from finding the binary.
pub fn advice(root: &Path, launcher: &Launcher, agents: &[&Agent]) -> Vec<String> {
    let mut advice = Vec::new();
    let is_called_by_name = agents.iter().any(|agent| match agent.folder {
        Some(_) => launcher.in_clone.is_none(),
        None => launcher.outside_clones == "routines",
    });
    if is_called_by_name && !is_on_path(root) {
        advice.push(
            "put routines on PATH: hooks call it by name, and do nothing until it is there".into(),
        );
    }
    let Some(path) = &launcher.in_clone else {
        return advice;
    };
    if !root.join(path).exists() {
        advice.push(format!(
            "copy the binary to {path}: hooks do nothing until it is there"
        ));
    }
    if git::ignores(root, path) {
        advice.push(format!(
            "git ignores {path}, so teammates will not get it; add it with `git add -f`"
        ));
    }
    advice
}

fn is_on_path(root: &Path) -> bool {
    program::find("routines".as_ref(), root, None).is_some()
}

fn plain_text(path: &Path) -> Result<String> {
    match path.to_str() {
        // `#>` would end the comment that hides a hook from PowerShell.
        Some(text) if !text.contains(char::is_control) && !text.contains("#>") => Ok(text.into()),
        _ => refuse!(
            File,
            "{path:?} cannot be written into settings; move the program to a plainer path"
        ),
    }
}

/// Shell text that gives `root` from any folder in its checkout.
fn top_by_git(root: &Path) -> String {
    let Some(top) = git::top(root) else {
        return ".".into();
    };
    if top == root {
        return TOP_BY_GIT.into();
    }
    let below = root.strip_prefix(top).unwrap_or(root);
    format!("{TOP_BY_GIT}/{}", shell_word(&below.to_string_lossy()))
}

/// `path` from the clone's top, with no `.` in it.
fn from_top(root: &Path, path: &Path) -> Result<PathBuf> {
    let mut real = path.to_path_buf();
    // The clone may be reached through a symlink. The program itself need not exist yet.
    if path.is_absolute()
        && let (Some(folder), Some(name)) = (path.parent(), path.file_name())
        && let Ok(folder) = folder.canonicalize()
    {
        real = folder.join(name);
    }
    let mut parts: Vec<_> = real
        .strip_prefix(root)
        .unwrap_or(path)
        .components()
        .collect();
    parts.retain(|part| *part != Component::CurDir);
    let stays_inside = parts
        .iter()
        .all(|part| matches!(part, Component::Normal(_)));
    if parts.is_empty() || !stays_inside {
        refuse!(
            File,
            "--bin must be a path inside the clone, from its top, such as bin/routines; not {}",
            path.display()
        );
    }
    Ok(parts.into_iter().collect())
}

/// A mixed team keeps `routines-TARGET` files beside a launcher called `routines`, which is the one to call.
fn behind_launcher(root: &Path, path: &Path) -> PathBuf {
    let launcher = path.with_file_name("routines");
    let name = path.file_name().unwrap_or_default();
    let is_one_of_several = name.as_encoded_bytes().starts_with(b"routines-");
    if is_one_of_several && root.join(&launcher).is_file() {
        launcher
    } else {
        path.into()
    }
}
