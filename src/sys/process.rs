//! This process: its signals, priority and environment, and starting its program again.

use super::{check, platform};
use std::ffi::{CString, OsString};
use std::fs::{self, File};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

pub use platform::{become_reaper, hide};

/// Sets the signals that our caller may have left in a state that we cannot work with.
pub fn reset_signals() {
    // SAFETY: the calls take plain numbers.
    unsafe {
        // A limit on file sizes must be an error that we can report.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        // Inherited as ignored, this would discard our children's exit codes.
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
    }
}

/// Leaves the caller's session, so that its terminal's signals no longer reach us.
pub fn start_session() {
    // SAFETY: the call takes nothing.
    unsafe { libc::setsid() };
}

/// Lets this process, and all that it starts, give way to other work.
pub fn lower_priority() {
    // SAFETY: the call takes a plain number.
    unsafe { libc::nice(10) };
}

/// The path that this program was started from. Another file may have taken its place since.
pub fn own_path() -> io::Result<PathBuf> {
    platform::own_path()
}

/// A path that starts the running program, even if its file has been replaced. It holds for this process alone.
pub fn own_image() -> io::Result<PathBuf> {
    platform::own_image()
}

/// A command that starts the running program again.
pub fn own_command() -> io::Result<Command> {
    let mut command = Command::new(own_image()?);
    command.arg0("routines");
    Ok(command)
}

/// Makes `command` start in a session of its own, with no descriptor but its three standard streams.
///
/// An agent waits until every copy of a hook's pipes is closed, and may kill the hook's process group.
pub fn detach(command: &mut Command) {
    for entry in fs::read_dir("/dev/fd").into_iter().flatten().flatten() {
        if let Ok(descriptor @ 3..) = entry.file_name().to_string_lossy().parse() {
            // SAFETY: the call takes plain numbers, and the descriptor stays open in this process.
            unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
    // SAFETY: `setsid` may be called between fork and exec.
    unsafe { command.pre_exec(|| check(libc::setsid()).map(drop)) };
}

/// The null device; in a bare chroot, which has none, a pipe that has ended.
pub fn null_input() -> io::Result<OwnedFd> {
    match File::open("/dev/null") {
        Ok(null) => Ok(null.into()),
        Err(_) => Ok(io::pipe()?.0.into()),
    }
}

/// Blanks variables' values in place, since the system shows the original block even after `unsetenv`.
///
/// It does nothing unless this is the process's only thread.
pub fn erase_variables(names: &[OsString]) {
    if names.is_empty() || !platform::is_only_thread() {
        return;
    }
    for name in names {
        let Ok(name) = CString::new(name.as_encoded_bytes()) else {
            continue;
        };
        // SAFETY: `getenv` gives null or a writable C string, and there is no other thread to read it.
        unsafe {
            let value = libc::getenv(name.as_ptr());
            if !value.is_null() {
                value.write_bytes(0, libc::strlen(value));
            }
        }
    }
}
