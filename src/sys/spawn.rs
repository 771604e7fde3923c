//! Starts a program in a session of its own.
//!
//! std can do that only by copying the whole process first, which costs a quarter of a short check's time.

use super::{check, platform};
use std::ffi::{CString, OsString, c_char};
use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;

/// What to start.
pub struct Program {
    pub path: PathBuf,
    pub arguments: Vec<OsString>,
    /// Each is `NAME=VALUE`.
    pub environment: Vec<OsString>,
    pub folder: PathBuf,
    pub input: OwnedFd,
    /// For both standard output and standard error.
    pub output: OwnedFd,
}

/// A process that was started, and that nobody has waited for.
pub struct Leader(pub(super) libc::pid_t);

impl Program {
    /// On Linux the program is killed if the calling thread ends first.
    pub fn spawn(self) -> io::Result<Leader> {
        let path = CString::new(self.path.as_os_str().as_encoded_bytes())?;
        let folder = CString::new(self.folder.as_os_str().as_encoded_bytes())?;
        let arguments = StringList::new(&self.arguments)?;
        let environment = StringList::new(&self.environment)?;
        // A successful `execve` closes this pipe; a failed one leaves `errno` in it.
        let (mut failure, failure_writer) = io::pipe()?;

        // SAFETY: the pointers lead to C strings and to lists that end in null, all of which outlive the calls.
        let become_program = || unsafe {
            check(libc::setsid())?;
            check(libc::chdir(folder.as_ptr()))?;
            check(libc::dup2(self.input.as_raw_fd(), 0))?;
            check(libc::dup2(self.output.as_raw_fd(), 1))?;
            check(libc::dup2(self.output.as_raw_fd(), 2))?;
            platform::die_with_parent();
            unblock_default_signals();
            check(libc::execve(
                path.as_ptr(),
                arguments.as_ptr(),
                environment.as_ptr(),
            ))
        };
        let child = || {
            let code = become_program()
                .err()
                .and_then(|error| error.raw_os_error());
            let code = code.unwrap_or(libc::EINVAL).to_ne_bytes();
            // SAFETY: the pointer and length describe `code`.
            unsafe { libc::write(failure_writer.as_raw_fd(), code.as_ptr().cast(), code.len()) };
        };
        // SAFETY: `child` only makes system calls. With all signals blocked, no handler of ours runs in it.
        let process = with_signals_blocked(|| unsafe { platform::start_child(&child) })?;

        drop(failure_writer);
        let mut code = [0; 4];
        if failure.read_exact(&mut code).is_err() {
            return Ok(Leader(process));
        }
        // SAFETY: the status pointer may be null.
        unsafe { libc::waitpid(process, std::ptr::null_mut(), 0) };
        Err(io::Error::from_raw_os_error(i32::from_ne_bytes(code)))
    }
}

/// Strings in the form that `execve` takes.
struct StringList {
    pointers: Vec<*const c_char>,
    _strings: Vec<CString>,
}

impl StringList {
    fn new(texts: &[OsString]) -> io::Result<StringList> {
        let strings = texts
            .iter()
            .map(|text| CString::new(text.as_encoded_bytes()));
        let strings = strings.collect::<Result<Vec<_>, _>>()?;
        let mut pointers: Vec<_> = strings.iter().map(|string| string.as_ptr()).collect();
        pointers.push(std::ptr::null());
        Ok(StringList {
            pointers,
            _strings: strings,
        })
    }

    fn as_ptr(&self) -> *const *const c_char {
        self.pointers.as_ptr()
    }
}

pub(super) fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    let mut all = MaybeUninit::uninit();
    let mut before = MaybeUninit::uninit();
    // SAFETY: each set is filled in before it is read.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let result = work();
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut());
        result
    }
}

/// For a new child: drops every handler and every ignored signal, and only then lets signals in.
fn unblock_default_signals() {
    let mut none = MaybeUninit::uninit();
    // SAFETY: the calls take plain numbers, and the set is filled in before it is read.
    unsafe {
        for signal in 1..=platform::last_signal() {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::sigemptyset(none.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, none.as_ptr(), std::ptr::null_mut());
    }
}
