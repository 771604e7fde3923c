//! The answers of `linux.rs` on other Unix systems, where we cannot see past a process group.

use super::Mount;
use std::ffi::CStr;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Only the Linux artifacts run on the CI runners that we set up.
pub const RELEASE_TARGET: Option<&str> = None;

/// # Safety
/// `work` must not allocate, lock or unwind.
pub(super) unsafe fn start_child(work: &dyn Fn()) -> io::Result<libc::pid_t> {
    // SAFETY: the child runs only `work`, and leaves through `_exit`.
    unsafe {
        let child = super::check(libc::fork())?;
        if child == 0 {
            work();
            libc::_exit(127);
        }
        Ok(child)
    }
}

pub(super) fn die_with_parent() {}

pub(super) fn last_signal() -> libc::c_int {
    31
}

pub fn become_reaper() {}

pub fn hide(_: &CStr) {}

#[cfg(target_os = "macos")]
pub(super) fn is_only_thread() -> bool {
    unsafe extern "C" {
        /// From Apple's `pthread.h`: whether a second thread was ever started.
        safe fn pthread_is_threaded_np() -> libc::c_int;
    }
    pthread_is_threaded_np() == 0
}

#[cfg(not(target_os = "macos"))]
pub(super) fn is_only_thread() -> bool {
    false
}

pub(super) fn own_path() -> io::Result<PathBuf> {
    // macOS gives the path as it was typed.
    std::env::current_exe()?.canonicalize()
}

pub(super) fn own_image() -> io::Result<PathBuf> {
    own_path()
}

pub fn is_suspended(_: u32) -> bool {
    false
}

pub(super) fn descendants() -> Vec<libc::pid_t> {
    Vec::new()
}

pub fn mounts() -> Vec<Mount> {
    Vec::new()
}

pub fn birth_time(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.created().ok()
}

pub fn is_free_of_symlinks(_: &Path) -> bool {
    false
}
