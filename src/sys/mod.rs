//! The only `unsafe` and platform code: small wrappers that are safe for every caller, and know nothing about routines.
#![allow(unsafe_code)]

pub mod files;
#[cfg_attr(all(target_os = "linux", not(portable)), path = "linux.rs")]
#[cfg_attr(any(not(target_os = "linux"), portable), path = "portable.rs")]
mod platform;
pub mod process;
pub mod signals;
pub mod spawn;
pub mod stat;
pub mod streams;
pub mod tree;
pub mod user;
pub mod watch;

pub use platform::{RELEASE_TARGET, birth_time, is_free_of_symlinks, is_suspended, mounts};

/// Turns the C convention of -1 and `errno` into a result.
fn check<T: PartialEq + From<i8>>(returned: T) -> std::io::Result<T> {
    if returned == T::from(-1) {
        Err(std::io::Error::last_os_error())
    } else {
        Ok(returned)
    }
}

/// A mounted file system, or a part of one.
pub struct Mount {
    pub device: String,
    /// The folder of the file system that is mounted.
    pub root: std::path::PathBuf,
    /// Where it appears.
    pub place: std::path::PathBuf,
}
