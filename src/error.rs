//! The one error type: a kind for the caller, and a message for the user with its place, cause and fix.

use crate::sys::files;
use std::fmt;
use std::io;
use std::path::Path;

/// What went wrong, ready to show. Several mistakes take a line each.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// Where the fault lies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument, name or variable is wrong, or asks for what cannot be done.
    Usage,
    /// A file is missing, misplaced, or holds something wrong.
    File,
    /// We may not write there.
    Denied,
    /// Another process holds a lock for too long.
    Busy,
    /// The system refused for any other reason, such as a full disk.
    System,
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        let message = message.into();
        Error { kind, message }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Usage, message)
    }

    pub(crate) fn file(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::File, message)
    }

    /// Where the fault lies.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The text for the user.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Returns an [`Error`] of a kind, made from a format string.
macro_rules! refuse {
    ($kind:ident, $($message:tt)*) => {
        return Err($crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)*)))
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
        return Error::file(format!(
            "cannot {action}: it is a symlink, which is not followed here; remove it"
        ));
    }
    let kind = match error.kind() {
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => ErrorKind::Denied,
        _ => ErrorKind::System,
    };
    Error::new(kind, format!("cannot {action}: {error}"))
}
