//! Signals as a descriptor that `poll` can wait on.

use super::check;
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

static BELL: AtomicI32 = AtomicI32::new(-1);
static STOP_REQUEST: AtomicI32 = AtomicI32::new(0);

extern "C" fn ring(signal: libc::c_int) {
    if signal != libc::SIGCHLD {
        STOP_REQUEST.store(signal, SeqCst);
    }
    // SAFETY: `write` is allowed in a handler. It leaves `errno` alone unless the bell is full or gone.
    unsafe { libc::write(BELL.load(SeqCst), c"!".as_ptr().cast(), 1) };
}

/// Becomes readable when a signal has come. A process has one at a time.
pub struct Signals {
    heard: UnixStream,
    _bell: UnixStream,
}

impl Signals {
    /// Catches TERM, INT and HUP (unless under `nohup`), and with `children` also the end of a child.
    pub fn catch(children: bool) -> io::Result<Signals> {
        let (heard, bell) = UnixStream::pair()?;
        heard.set_nonblocking(true)?;
        bell.set_nonblocking(true)?;
        BELL.store(bell.as_raw_fd(), SeqCst);
        let handler = ring as extern "C" fn(libc::c_int) as libc::sighandler_t;
        // SAFETY: `ring` is safe in a handler, and the signal set is initialised before use.
        unsafe {
            libc::signal(libc::SIGTERM, handler);
            libc::signal(libc::SIGINT, handler);
            if libc::signal(libc::SIGHUP, handler) == libc::SIG_IGN {
                libc::signal(libc::SIGHUP, libc::SIG_IGN);
            }
            if children {
                libc::signal(libc::SIGCHLD, handler);
            }
            let mut none = std::mem::zeroed();
            libc::sigemptyset(&raw mut none);
            check(libc::sigprocmask(
                libc::SIG_SETMASK,
                &raw const none,
                std::ptr::null_mut(),
            ))?;
        }
        Ok(Signals { heard, _bell: bell })
    }

    /// Makes the descriptor quiet until the next signal.
    pub fn acknowledge(&self) {
        let _ = (&self.heard).read(&mut [0; 256]);
    }

    /// The signal that asked this process to stop, if one has.
    pub fn stop_request(&self) -> Option<i32> {
        Some(STOP_REQUEST.load(SeqCst)).filter(|signal| *signal != 0)
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.heard.as_fd()
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        BELL.store(-1, SeqCst);
    }
}

/// Ends this process by `signal`, so that a calling shell knows that it was interrupted.
pub fn die_by(signal: i32) {
    // SAFETY: the calls take plain numbers.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// Asks a child that has not been waited for to stop.
pub fn terminate(child: &std::process::Child) {
    // SAFETY: the call takes plain numbers.
    unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGTERM) };
}
