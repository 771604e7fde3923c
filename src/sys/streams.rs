//! Waiting on descriptors, and the standard streams without buffering.

use std::fs::File;
use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, RawFd};
use std::time::Duration;

/// Waits until some of `sources` can be read or have ended, and says which. A signal ends the wait early.
pub fn wait_readable(sources: &[Option<BorrowedFd>], limit: Option<Duration>) -> Vec<bool> {
    poll(
        sources
            .iter()
            .map(|source| source.map_or(-1, |source| source.as_raw_fd())),
        libc::POLLIN,
        limit,
    )
}

/// Sleeps for `limit`, but returns `true` at once when nobody reads `output` any more.
pub fn wait_hangup(output: &File, limit: Duration) -> bool {
    poll([output.as_raw_fd()].into_iter(), 0, Some(limit))[0]
}

fn poll(
    descriptors: impl Iterator<Item = RawFd>,
    events: libc::c_short,
    limit: Option<Duration>,
) -> Vec<bool> {
    let mut watched: Vec<_> = descriptors
        .map(|fd| libc::pollfd {
            fd,
            events,
            revents: 0,
        })
        .collect();
    let milliseconds = limit.map_or(-1, |limit| {
        limit.as_micros().div_ceil(1000).min(i32::MAX as u128) as i32
    });
    // SAFETY: the pointer and length describe `watched`.
    unsafe {
        libc::poll(
            watched.as_mut_ptr(),
            watched.len() as libc::nfds_t,
            milliseconds,
        )
    };
    watched.iter().map(|entry| entry.revents != 0).collect()
}

/// A standard stream. Unlike std's, it reports a closed descriptor as an error, and it waits for the other end even
/// when our parent has left it non-blocking, as Node does.
#[derive(Clone, Copy)]
pub enum Stream {
    Input,
    Output,
    Error,
}

impl Stream {
    /// The stream as a file that stays open. Read and write through the `Stream`, since the file does not wait.
    pub fn file(self) -> ManuallyDrop<File> {
        // SAFETY: descriptors 0 to 2 are open for the life of the process, and this file is never dropped.
        ManuallyDrop::new(unsafe { File::from_raw_fd(self as RawFd) })
    }

    fn wait_for(self, event: libc::c_short) {
        poll([self as RawFd].into_iter(), event, None);
    }
}

impl AsFd for Stream {
    fn as_fd(&self) -> BorrowedFd<'_> {
        // SAFETY: descriptors 0 to 2 are open for the life of the process.
        unsafe { BorrowedFd::borrow_raw(*self as RawFd) }
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.file().read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    self.wait_for(libc::POLLIN)
                }
                result => return result,
            }
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match self.file().write(bytes) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    self.wait_for(libc::POLLOUT)
                }
                result => return result,
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The columns and rows of the terminal on standard output.
pub fn terminal_size() -> Option<(usize, usize)> {
    let mut size = libc::winsize {
        ws_row: 0,
        ws_col: 0,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    // SAFETY: the request fills in one `winsize`.
    unsafe { libc::ioctl(1, libc::TIOCGWINSZ, &raw mut size) };
    (size.ws_col > 0).then_some((size.ws_col.into(), size.ws_row.into()))
}
