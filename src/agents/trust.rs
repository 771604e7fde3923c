//! The clones in which user-level hooks may act, listed in the user's config folder.
//!
//! A list that cannot be read is an error, and is never overwritten.

use crate::error::{Context, Error, Result, refuse};
use crate::json::{self, Json, object};
use crate::repo::Project;
use crate::repo::store::Store;
use std::env;
use std::path::PathBuf;
use std::time::Duration;

const FILE: &str = "trusted.json";
const VERSION: i64 = 1;
const MAX_BYTES: usize = 8 << 20;
const PATIENCE: Duration = Duration::from_secs(10);

struct List {
    clones: Vec<String>,
    /// The file's other members, which are written back as they are.
    rest: Json,
}

fn store() -> Result<Store> {
    let chosen = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
    let usual = env::home_dir().map(|home| home.join(".config"));
    for config in [chosen, usual].into_iter().flatten() {
        if config.is_absolute() {
            return Ok(Store::personal(config.join("routines")));
        }
    }
    refuse!(File, "cannot find your config folder; set HOME")
}

fn load(store: &Store) -> Result<List> {
    let bytes = match store.open()? {
        Some(folder) => folder.read(FILE, MAX_BYTES)?,
        None => None,
    };
    let Some(bytes) = bytes else {
        return Ok(List {
            clones: Vec::new(),
            rest: object! {"version": VERSION},
        });
    };
    let place = store.path().join(FILE).display().to_string();
    let mut rest = json::parse(&bytes)
        .map_err(|mistake| Error::file(json::describe(&place, &bytes, vec![mistake])))?;
    let version = rest.get("version").and_then(Json::as_i64);
    match rest.take("clones").and_then(Json::into_strings) {
        Some(clones) if version == Some(VERSION) => Ok(List { clones, rest }),
        _ => refuse!(
            File,
            "{place} is not a version {VERSION} trust list; upgrade routines, or remove the file"
        ),
    }
}

pub fn clones() -> Result<Vec<String>> {
    Ok(load(&store()?)?.clones)
}

/// Whether the project is listed, in any of its worktrees.
pub fn is_trusted(project: &Project) -> Result<bool> {
    let roots = project.roots_in_worktrees();
    Ok(clones()?.iter().any(|clone| roots.contains(&clone.into())))
}

/// Adds the project to the list, or removes it, for all of its worktrees.
pub fn set(project: &Project, trusted: bool) -> Result<()> {
    if is_trusted(project)? == trusted {
        return Ok(());
    }
    // The main worktree outlives the others.
    let roots = project.roots_in_worktrees();
    let root = &roots[0];
    let Some(name) = root.to_str() else {
        refuse!(
            File,
            "cannot trust {}: its path is not UTF-8",
            root.display()
        )
    };
    let store = store()?;
    let folder = store.create()?;
    let _lock = folder.lock(".lock", PATIENCE)?;
    let mut list = load(&store)?;
    list.clones.retain(|clone| !roots.contains(&clone.into()));
    if trusted {
        list.clones.push(name.into());
    }
    let text = list.rest.with("clones", Json::list(list.clones)).pretty();
    let staged = folder.stage_durably(FILE, text.as_bytes())?;
    staged.commit().on("write", &folder.path().join(FILE))
}
