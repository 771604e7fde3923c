//! Signals as a descriptor that `poll` can wait on.

use super::check;
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

static NOTIFIER: AtomicI32 = AtomicI32::new(-1);
static STOP_REQUEST: AtomicI32 = AtomicI32::new(0);

extern "C" fn on_signal(signal: libc::c_int) {
    if signal != libc::SIGCHLD {
        STOP_REQUEST.store(signal, SeqCst);
    }
    // SAFETY: `write` is allowed in a handler. It leaves `errno` alone unless the socket is full or gone.
    unsafe { libc::write(NOTIFIER.load(SeqCst), c"!".as_ptr().cast(), 1) };
}

/// Becomes readable when a signal has come. A process has one at a time.
pub struct Signals {
    receiver: UnixStream,
    _sender: UnixStream,
}

impl Signals {
    /// Catches TERM, INT and HUP (unless under `nohup`), and with `children` also the end of a child.
    pub fn catch(children: bool) -> io::Result<Signals> {
        let (receiver, sender) = UnixStream::pair()?;
        receiver.set_nonblocking(true)?;
        sender.set_nonblocking(true)?;
        NOTIFIER.store(sender.as_raw_fd(), SeqCst);
        let handler = on_signal as extern "C" fn(libc::c_int) as libc::sighandler_t;
        // SAFETY: `on_signal` is safe in a handler, and the signal set is initialised before use.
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
        Ok(Signals {
            receiver,
            _sender: sender,
        })
    }

    /// Makes the descriptor quiet until the next signal.
    pub fn acknowledge(&self) {
        let _ = (&self.receiver).read(&mut [0; 256]);
    }

    /// The signal that asked this process to stop, if one has.
    pub fn stop_request(&self) -> Option<i32> {
        Some(STOP_REQUEST.load(SeqCst)).filter(|signal| *signal != 0)
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.receiver.as_fd()
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        NOTIFIER.store(-1, SeqCst);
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
