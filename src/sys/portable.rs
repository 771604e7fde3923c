//! The answers of `linux.rs` on other Unix systems: no confinement, and no view past a process group.

use std::ffi::CStr;
use std::io;
use std::os::fd::RawFd;
use std::path::Path;

/// Only the Linux artifacts run on the CI runners that we set up.
pub const RELEASE_TARGET: Option<(&str, &str)> = None;

/// A ruleset cannot exist here.
pub enum Ruleset {}

impl Ruleset {
    pub fn new() -> Result<Ruleset, String> {
        Err("confinement needs Linux with Landlock".into())
    }

    pub fn allow(&self, _: &Path, _: &[(u64, u64)]) -> io::Result<()> {
        match *self {}
    }

    pub fn descriptor(&self) -> RawFd {
        match *self {}
    }
}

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

pub(super) fn prepare_child(_: Option<RawFd>) -> io::Result<()> {
    Ok(())
}

pub fn become_reaper() {}

pub fn hide_process(_: &CStr) {}

pub(super) fn close_range(_: RawFd, _: RawFd) -> bool {
    false
}

pub(super) fn descendants() -> Vec<libc::pid_t> {
    Vec::new()
}

pub(super) fn started_as() -> &'static Path {
    Path::new("routines")
}
