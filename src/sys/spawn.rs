//! Starts a program in a session of its own, confined.
//!
//! std can confine a child only by copying the whole process first, which costs a quarter of a short check's time.

use super::{Ruleset, check, platform, process};
use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

/// What to start. It inherits the caller's working folder.
pub struct Program<'a> {
    pub path: &'a CStr,
    pub arguments: &'a [CString],
    /// Each is `NAME=VALUE`.
    pub environment: Vec<&'a CStr>,
    /// For both standard output and standard error.
    pub output: BorrowedFd<'a>,
    pub ruleset: Option<&'a Ruleset>,
}

/// Starts one program at a time, for the life of the process.
pub struct Spawner {
    input: OwnedFd,
    /// Shared with each child, which leaves `errno` here if it cannot become the program.
    failure: &'static AtomicI32,
}

impl Spawner {
    pub fn new() -> io::Result<Spawner> {
        let (access, sharing) = (
            libc::PROT_READ | libc::PROT_WRITE,
            libc::MAP_SHARED | libc::MAP_ANONYMOUS,
        );
        // SAFETY: a new mapping is zeroed and aligned, and this one is never unmapped.
        let failure = unsafe {
            let page = libc::mmap(
                std::ptr::null_mut(),
                size_of::<AtomicI32>(),
                access,
                sharing,
                -1,
                0,
            );
            check(page as isize)?;
            AtomicI32::from_ptr(page.cast())
        };
        Ok(Spawner {
            input: process::nothing()?,
            failure,
        })
    }

    /// Returns the child's process id. Whether it became the program is known once it has ended.
    pub(super) fn spawn(&self, program: &Program) -> io::Result<libc::pid_t> {
        let end = [std::ptr::null()];
        let arguments: Vec<_> = program
            .arguments
            .iter()
            .map(|argument| argument.as_ptr())
            .chain(end)
            .collect();
        let environment: Vec<_> = program
            .environment
            .iter()
            .map(|variable| variable.as_ptr())
            .chain(end)
            .collect();
        // SAFETY: the pointers lead to C strings and lists that end in null, all of which outlive the calls.
        let become_program = || unsafe {
            check(libc::setsid())?;
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            libc::signal(libc::SIGXFSZ, libc::SIG_DFL);
            for (source, stream) in [
                (self.input.as_raw_fd(), 0),
                (program.output.as_raw_fd(), 1),
                (program.output.as_raw_fd(), 2),
            ] {
                check(libc::dup2(source, stream))?;
            }
            platform::prepare_child(program.ruleset.map(Ruleset::descriptor))?;
            check(libc::execve(
                program.path.as_ptr(),
                arguments.as_ptr(),
                environment.as_ptr(),
            ))
        };
        self.failure.store(0, SeqCst);
        // SAFETY: the child only makes system calls and one atomic store.
        unsafe {
            platform::start_child(&|| {
                self.failure.store(
                    become_program()
                        .err()
                        .and_then(|error| error.raw_os_error())
                        .unwrap_or(0),
                    SeqCst,
                )
            })
        }
    }

    /// Why the last child, which has ended, never became its program.
    pub fn failure(&self) -> Option<io::Error> {
        Some(self.failure.load(SeqCst))
            .filter(|code| *code != 0)
            .map(io::Error::from_raw_os_error)
    }
}
