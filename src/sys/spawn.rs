//! Starts a program in a session of its own.
//!
//! std can do that only by copying the whole process first, which costs a quarter of a short check's time.

use super::{check, platform, process};
use std::ffi::{CString, OsStr, OsString, c_char, c_int};
use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;
use std::sync::Arc;

/// A name and its value.
pub type Variable = (OsString, OsString);

/// What to start. It gets no input.
pub struct Program {
    pub path: PathBuf,
    pub arguments: Vec<OsString>,
    /// They replace those of `basis`. Of two with one name, the later counts.
    pub variables: Vec<Variable>,
    pub folder: PathBuf,
    /// For both standard output and standard error.
    pub output: OwnedFd,
    pub basis: Arc<Basis>,
}

/// What many programs have in common, prepared once.
pub struct Basis {
    /// Each name with its `NAME=VALUE`.
    environment: Vec<(OsString, CString)>,
    input: OwnedFd,
    /// Those that may have a handler, or be ignored.
    signals_to_reset: Vec<c_int>,
}

impl Basis {
    /// With `signals_are_settled`, this process sets no further handler, so a child need not reset every signal.
    pub fn new(variables: Vec<Variable>, signals_are_settled: bool) -> io::Result<Basis> {
        let mut environment = Vec::new();
        for (name, value) in variables {
            let assignment = assignment(&name, &value)?;
            environment.push((name, assignment));
        }
        let mut signals_to_reset = Vec::from_iter(1..=platform::last_signal());
        if signals_are_settled {
            signals_to_reset.retain(|signal| !has_default_action(*signal));
        }
        Ok(Basis {
            environment,
            input: process::null_input()?,
            signals_to_reset,
        })
    }
}

/// A process that was started, and that nobody has waited for.
pub struct Leader(pub(super) libc::pid_t);

impl Program {
    /// On Linux the program is killed if the calling thread ends first.
    pub fn spawn(self) -> io::Result<Leader> {
        let path = CString::new(self.path.as_os_str().as_encoded_bytes())?;
        let folder = CString::new(self.folder.as_os_str().as_encoded_bytes())?;
        let mut arguments = Vec::new();
        for argument in &self.arguments {
            arguments.push(CString::new(argument.as_encoded_bytes())?);
        }
        let mut assignments = Vec::new();
        for (at, (name, value)) in self.variables.iter().enumerate() {
            if !has_name(&self.variables[at + 1..], name) {
                assignments.push(assignment(name, value)?);
            }
        }
        let mut environment = Vec::new();
        for (name, assignment) in &self.basis.environment {
            if !has_name(&self.variables, name) {
                environment.push(assignment.as_ptr());
            }
        }
        environment.extend(pointers(&assignments));
        let argument_pointers = pointers(&arguments);
        // A successful `execve` closes this pipe; a failed one leaves `errno` in it.
        let (mut failure, failure_writer) = io::pipe()?;

        // SAFETY: the pointers lead to C strings and to lists that end in null, all of which outlive the calls.
        let become_program = || unsafe {
            check(libc::setsid())?;
            check(libc::chdir(folder.as_ptr()))?;
            check(libc::dup2(self.basis.input.as_raw_fd(), 0))?;
            check(libc::dup2(self.output.as_raw_fd(), 1))?;
            check(libc::dup2(self.output.as_raw_fd(), 2))?;
            platform::die_with_parent();
            reset_and_unblock(&self.basis.signals_to_reset);
            check(libc::execve(
                path.as_ptr(),
                argument_pointers.as_ptr(),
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

fn has_name(variables: &[Variable], name: &OsStr) -> bool {
    variables.iter().any(|(other, _)| other == name)
}

fn assignment(name: &OsStr, value: &OsStr) -> io::Result<CString> {
    let parts = [name.as_encoded_bytes(), b"=", value.as_encoded_bytes()];
    Ok(CString::new(parts.concat())?)
}

/// The list that `execve` takes, which ends in null.
fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    let mut pointers: Vec<_> = strings.iter().map(|string| string.as_ptr()).collect();
    pointers.push(std::ptr::null());
    pointers
}

fn has_default_action(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction` for the call to fill in, and null changes nothing.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_DFL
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

/// For a new child: gives `signals` their default action, and only then lets any signal in.
fn reset_and_unblock(signals: &[c_int]) {
    let mut none = MaybeUninit::uninit();
    // SAFETY: the calls take plain numbers, and the set is filled in before it is read.
    unsafe {
        for &signal in signals {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::sigemptyset(none.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, none.as_ptr(), std::ptr::null_mut());
    }
}
