//! Errors in a store that another user owns, as one `sudo routines run` leaves it. They name the owner and the fix.

use crate::error::{Context, Error, ErrorKind, Result};
use crate::sys::user;
use crate::text;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// As [`Context::on`], for a `path` in the store at `store`.
pub fn explain<T>(result: io::Result<T>, verb: &str, path: &Path, store: &Path) -> Result<T> {
    let error = match result.on(verb, path) {
        Err(error) if error.kind() == ErrorKind::Denied => error,
        other => return other,
    };
    let Some(owner) = other_owner(path, store) else {
        return Err(error);
    };
    let owner = user::name(owner).unwrap_or_else(|| format!("user {owner}"));
    let store = text::shell_word(&store.to_string_lossy());
    let fix = format!("sudo chown -R {} {store}", user::own_id());
    let message = format!("{error}; it belongs to {owner}, so take it back with `{fix}`");
    Err(Error::new(ErrorKind::Denied, message))
}

/// The other user who owns `path`, or a folder between it and `store`.
fn other_owner(path: &Path, store: &Path) -> Option<u32> {
    for place in path
        .ancestors()
        .take_while(|place| place.starts_with(store))
    {
        if let Ok(about) = place.symlink_metadata()
            && about.uid() != user::own_id()
        {
            return Some(about.uid());
        }
    }
    None
}
