//! The clones in which user-level hooks may act, listed in the user's config folder.

use crate::error::{Context, Error, Result, refuse};
use crate::json::{self, Json, object};
use crate::repo::store::Store;
use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

const FILE: &str = "trusted.json";
const VERSION: i64 = 1;
const MAX_BYTES: usize = 8 << 20;

fn store() -> Result<Store> {
    let chosen = env::var_os("XDG_CONFIG_HOME")
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute());
    let config = chosen
        .or_else(|| env::home_dir().map(|home| home.join(".config")))
        .filter(|folder| folder.is_absolute());
    Ok(Store::chosen(
        config
            .ok_or(Error::file("cannot find your config folder; set HOME"))?
            .join("routines"),
    ))
}

/// The trusted clones, and the rest of the file.
fn load(store: &Store) -> Result<(Vec<String>, Json)> {
    let Some(bytes) = store
        .open()?
        .map(|folder| folder.read(FILE, MAX_BYTES))
        .transpose()?
        .flatten()
    else {
        return Ok((Vec::new(), object! {"version": VERSION}));
    };
    let place = store.path().join(FILE).display().to_string();
    let mut list = json::parse(&bytes)
        .map_err(|mistake| Error::file(json::describe(&place, &bytes, vec![mistake])))?;
    match list.take("clones").and_then(Json::into_strings) {
        Some(clones) if list.get("version").and_then(Json::as_i64) == Some(VERSION) => {
            Ok((clones, list))
        }
        _ => refuse!(
            File,
            "{place} is not a version {VERSION} trust list; upgrade routines, or remove the file"
        ),
    }
}

pub fn clones() -> Result<Vec<String>> {
    Ok(load(&store()?)?.0)
}

/// `root` must be canonical.
pub fn is_trusted(root: &Path) -> Result<bool> {
    Ok(clones()?.iter().any(|clone| Path::new(clone) == root))
}

/// Adds or removes `root`, and says whether that changed the list.
pub fn set(root: &Path, trusted: bool) -> Result<bool> {
    if is_trusted(root)? == trusted {
        return Ok(false);
    }
    let Some(name) = root.to_str() else {
        refuse!(
            File,
            "cannot trust {}: its path is not UTF-8",
            root.display()
        )
    };
    let store = store()?;
    let folder = store.create()?;
    let _lock = folder.lock(".lock", Duration::from_secs(10))?;
    let (mut clones, rest) = load(&store)?;
    clones.retain(|clone| Path::new(clone) != root);
    clones.extend(trusted.then(|| name.into()));
    let list = rest.with("clones", Json::list(clones)).pretty();
    folder
        .stage_durably(FILE, list.as_bytes())?
        .commit()
        .on("write", &folder.path().join(FILE))
        .map(|()| true)
}
