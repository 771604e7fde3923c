//! Copies of this process that outlive or watch over their parent.

use super::{check, platform};
use std::ffi::{CString, OsStr};
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A forked copy of this process. Dropping it waits for its end.
pub struct Forked(libc::pid_t);

impl Drop for Forked {
    fn drop(&mut self) {
        // SAFETY: the status pointer may be null.
        while check(unsafe { libc::waitpid(self.0, std::ptr::null_mut(), 0) })
            .is_err_and(|error| error.kind() == io::ErrorKind::Interrupted)
        {}
    }
}

/// Runs `work` in a copy of this process, in a session of its own.
///
/// The copy keeps only the descriptors in `keep`, reads nothing, and prints to `output` or nowhere. `work` may use
/// no other open file, and no lock that another thread could hold.
pub fn fork(keep: &[RawFd], output: Option<&File>, work: impl FnOnce()) -> io::Result<Forked> {
    let nothing = nothing()?;
    // SAFETY: the child leaves through `_exit`, so it never drops the owners of the descriptors that it closes.
    unsafe {
        let child = check(libc::fork())?;
        if child != 0 {
            return Ok(Forked(child));
        }
        libc::setsid();
        libc::dup2(nothing.as_raw_fd(), 0);
        for stream in [1, 2] {
            libc::dup2(output.map_or(nothing.as_raw_fd(), File::as_raw_fd), stream);
        }
        close_all_but(keep);
        libc::_exit(catch_unwind(AssertUnwindSafe(work)).is_err().into())
    }
}

/// As [`fork`], but the copy is nobody's child: agents kill what still hangs under a hook.
pub fn detach(keep: &[RawFd], output: &File, work: impl FnOnce()) -> io::Result<()> {
    let (mut failure, report) = io::pipe()?;
    let kept_at_first = [keep, &[output.as_raw_fd(), report.as_raw_fd()]].concat();
    let parent = fork(&kept_at_first, None, || {
        match fork(keep, Some(output), work) {
            Ok(child) => std::mem::forget(child),
            Err(error) => drop(io::Write::write_all(
                &mut &report,
                error.to_string().as_bytes(),
            )),
        }
    })?;
    drop((parent, report));
    match io::read_to_string(&mut failure)? {
        reason if reason.is_empty() => Ok(()),
        reason => Err(io::Error::other(reason)),
    }
}

/// The null device; in a bare chroot, which has none, a pipe that has ended.
pub fn nothing() -> io::Result<OwnedFd> {
    File::options()
        .read(true)
        .write(true)
        .open("/dev/null")
        .map(OwnedFd::from)
        .or_else(|_| Ok(io::pipe()?.0.into()))
}

fn close_all_but(keep: &[RawFd]) {
    let mut bounds = [keep, &[2, RawFd::MAX]].concat();
    bounds.sort_unstable();
    for pair in bounds.windows(2) {
        let (first, last) = (pair[0] + 1, pair[1] - 1);
        if first <= last && !platform::close_range(first, last) {
            // SAFETY: the caller never uses these descriptors again.
            unsafe {
                for descriptor in first..=last.min(libc::getdtablesize().min(65_536)) {
                    libc::close(descriptor);
                }
            }
        }
    }
}

/// Blanks a variable's value in place, since `/proc` shows the original block even after `unsetenv`.
///
/// Only for a process with one thread.
pub fn erase_variable(name: &OsStr) {
    let Ok(name) = CString::new(name.as_encoded_bytes()) else {
        return;
    };
    // SAFETY: `getenv` gives null or a writable C string, and no other thread reads it.
    unsafe {
        let value = libc::getenv(name.as_ptr());
        if !value.is_null() {
            value.write_bytes(0, libc::strlen(value));
        }
    }
}

/// The path that this program was started from.
pub fn own_path() -> io::Result<std::path::PathBuf> {
    std::env::current_exe().or_else(|_| platform::started_as().canonicalize())
}
