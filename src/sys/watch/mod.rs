//! Watching a program's writes: each system call that would change a file waits until we have answered it.
//!
//! The watch is put on a thread of ours, and whatever that thread starts inherits it. If the listener is closed, as
//! when we die, every watched call fails.

#[cfg(all(target_os = "linux", not(portable)))]
mod filter;
#[cfg_attr(all(target_os = "linux", not(portable)), path = "listener.rs")]
#[cfg_attr(any(not(target_os = "linux"), portable), path = "no_listener.rs")]
mod listener;
mod mailbox;

use super::spawn::{Leader, Program, with_signals_blocked};
use super::streams::wait_readable;
use mailbox::Mailbox;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub use listener::Listener;

/// A call that waits for our answer.
#[cfg_attr(any(not(target_os = "linux"), portable), allow(dead_code))]
pub struct Pending {
    id: u64,
    pub process: u32,
    pub call: SystemCall,
}

/// What a program asks for. Paths are absolute, but their symlinks are not resolved.
#[cfg_attr(any(not(target_os = "linux"), portable), allow(dead_code))]
pub enum SystemCall {
    Open {
        path: PathBuf,
        flags: OpenFlags,
    },
    Truncate {
        path: PathBuf,
        length: u64,
    },
    Unlink {
        path: PathBuf,
    },
    RemoveFolder {
        path: PathBuf,
    },
    Rename {
        from: PathBuf,
        to: PathBuf,
        replaces: bool,
    },
    Exchange {
        one: PathBuf,
        other: PathBuf,
    },
    Link {
        from: PathBuf,
        to: PathBuf,
        follows: bool,
    },
    Symlink {
        path: PathBuf,
    },
    /// One that changes nothing, or that the kernel will refuse.
    Harmless,
    /// The caller's memory is closed to us.
    Unreadable,
    /// The exit of a 32-bit program, whose other calls we never hear of.
    UnwatchedExit,
}

/// The flags of `open`.
#[derive(Clone, Copy)]
pub struct OpenFlags(libc::c_int);

#[cfg_attr(any(not(target_os = "linux"), portable), allow(dead_code))]
pub enum Answer {
    /// The kernel carries the call out.
    Proceed,
    /// The call succeeds without the kernel doing anything.
    Done,
    /// The `open` gives this file.
    Substitute(File, OpenFlags),
    Fail(io::Error),
}

impl Answer {
    pub fn denied() -> Answer {
        Answer::Fail(io::Error::from_raw_os_error(libc::EACCES))
    }

    /// Tools that cannot make a hard link for this reason make a copy instead.
    pub fn cannot_link() -> Answer {
        Answer::Fail(io::Error::from_raw_os_error(libc::EXDEV))
    }
}

impl OpenFlags {
    fn has(self, flags: libc::c_int) -> bool {
        self.0 & flags == flags
    }

    pub fn creates(self) -> bool {
        self.has(libc::O_CREAT)
    }

    /// Whether it fails on anything that is already there.
    pub fn is_exclusive(self) -> bool {
        self.has(libc::O_CREAT | libc::O_EXCL)
    }

    pub fn follows_symlink(self) -> bool {
        !self.has(libc::O_NOFOLLOW) && !self.is_exclusive()
    }

    /// Opens the existing file `path` as these flags ask. A symlink is never followed, since we are not watched.
    pub fn open(self, path: &Path) -> io::Result<File> {
        let access = self.0 & (libc::O_WRONLY | libc::O_RDWR);
        File::options()
            .read(access != libc::O_WRONLY)
            .write(access != libc::O_RDONLY)
            .custom_flags(self.0 & (libc::O_APPEND | libc::O_TRUNC) | libc::O_NOFOLLOW)
            .open(path)
    }
}

/// The listener that hears watched calls, and the thread that starts watched programs.
pub struct Watch {
    pub listener: Listener,
    starter: Starter,
}

/// Our end of that thread, which ends when this is dropped.
struct Starter(Arc<Mail>);

#[derive(Default)]
struct Mail {
    listener: Mailbox<io::Result<Listener>>,
    /// `None` ends the thread.
    program: Mailbox<Option<Program>>,
    leader: Mailbox<io::Result<Leader>>,
}

impl Watch {
    /// Sets the watch up, and proves it with a real call. The error says why it does not work here.
    pub fn start() -> io::Result<Watch> {
        let (mut proof, proof_writer) = io::pipe()?;
        let starter = Starter(Arc::default());
        let mail = starter.0.clone();
        // The thread keeps them blocked, so that no signal handler runs under the watch.
        with_signals_blocked(|| std::thread::Builder::new().spawn(move || start_programs(&mail)))?;

        let listener = starter.0.listener.take()?;
        let not_working = || io::Error::other("a trial write was not seen");
        if !wait_readable(&[Some(listener.as_fd())], Some(Duration::from_secs(5)))[0] {
            return Err(not_working());
        }
        let pending = listener.receive().ok_or_else(not_working)?;
        let SystemCall::Open { flags, .. } = pending.call else {
            return Err(io::Error::other("a program's memory cannot be read"));
        };
        let substitute = std::os::fd::OwnedFd::from(proof_writer).into();
        listener.answer(&pending, Answer::Substitute(substitute, flags));
        io::Read::read_exact(&mut proof, &mut [0])
            .map_err(|_| io::Error::other("it needs Linux 5.14 or later"))?;
        Ok(Watch { listener, starter })
    }

    /// Starts `program` under the watch.
    pub fn spawn(&self, program: Program) -> io::Result<Leader> {
        self.starter.0.program.put(Some(program));
        self.starter.0.leader.take()
    }
}

impl Drop for Starter {
    fn drop(&mut self) {
        self.0.program.put(None);
    }
}

/// The whole life of the watched thread.
fn start_programs(mail: &Mail) {
    mail.listener.put(Listener::install());
    // No folder can be opened for writing, unless the watch steps in.
    if let Ok(mut file) = File::options().write(true).open("/") {
        let _ = io::Write::write_all(&mut file, b"!");
    }
    while let Some(program) = mail.program.take() {
        mail.leader.put(program.spawn());
    }
}
