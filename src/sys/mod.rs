//! The only `unsafe` and platform code: small safe wrappers that know nothing about routines.
#![allow(unsafe_code)]

pub mod files;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod platform;
pub mod process;
pub mod signals;
pub mod spawn;
pub mod stat;
pub mod streams;
pub mod tree;
pub mod user;

pub use platform::{RELEASE_TARGET, Ruleset, become_reaper, hide_process};

/// Whether this kind of system can confine at all.
pub const HAS_SANDBOX: bool = cfg!(target_os = "linux");

/// Turns the C convention of -1 and `errno` into a result.
fn check<T: PartialEq + From<i8>>(returned: T) -> std::io::Result<T> {
    if returned == T::from(-1) {
        Err(std::io::Error::last_os_error())
    } else {
        Ok(returned)
    }
}
