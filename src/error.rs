//! The one error type: a message for the user with its place, cause and fix.

use crate::sys::files;
use std::fmt;
use std::io;
use std::path::Path;

/// What went wrong, ready to show. Several mistakes take a line each.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(pub(crate) String);

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Returns an [`Error`] made from a format string.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::error::Error(format!($($message)*)))
    };
}
pub(crate) use refuse;

/// Says what was being done when the system refused.
pub trait Context<T> {
    /// `cannot VERB PATH: CAUSE`
    fn on(self, verb: &str, path: &Path) -> Result<T>;
    /// `cannot ACTION: CAUSE`
    fn to(self, action: &str) -> Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn on(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|error| describe(&format!("{verb} {}", path.display()), &error))
    }

    fn to(self, action: &str) -> Result<T> {
        self.map_err(|error| describe(action, &error))
    }
}

fn describe(action: &str, error: &io::Error) -> Error {
    if files::refused_symlink(error) {
        return Error(format!(
            "cannot {action}: it is a symlink, which is not followed here; remove it"
        ));
    }
    Error(format!("cannot {action}: {error}"))
}
