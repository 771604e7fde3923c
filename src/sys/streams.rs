//! Waiting on descriptors, and the standard streams without buffering.

use std::fs::File;
use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, RawFd};
use std::time::{Duration, Instant};

/// Waits until some of `sources` can be read or have ended, and says which. A signal ends the wait early.
pub fn wait_readable(sources: &[Option<BorrowedFd>], limit: Option<Duration>) -> Vec<bool> {
    let descriptors: Vec<_> = sources
        .iter()
        .map(|source| source.map_or(-1, |source| source.as_raw_fd()))
        .collect();
    let events = poll(&descriptors, libc::POLLIN, limit);
    events.iter().map(|events| *events != 0).collect()
}

/// Sleeps for `limit`, but returns `true` at once when nobody reads `output` any more.
pub fn wait_hangup(output: &File, limit: Duration) -> bool {
    let began = Instant::now();
    let output = [output.as_raw_fd()];
    // macOS reports a hang-up only when asked for one. It also ends this wait for `/dev/null`, and for a socket whose
    // reader merely sends nothing, so only the question about writing decides.
    poll(&output, libc::POLLHUP, Some(limit));
    let events = poll(&output, libc::POLLOUT, Some(Duration::ZERO))[0];
    if events & (libc::POLLHUP | libc::POLLERR) != 0 {
        return true;
    }
    std::thread::sleep(limit.saturating_sub(began.elapsed()));
    false
}

/// The events that each descriptor has.
fn poll(
    descriptors: &[RawFd],
    events: libc::c_short,
    limit: Option<Duration>,
) -> Vec<libc::c_short> {
    let mut watched: Vec<_> = descriptors
        .iter()
        .map(|&fd| libc::pollfd {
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
    watched.iter().map(|entry| entry.revents).collect()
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
        poll(&[self as RawFd], event, None);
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

#[cfg(test)]
mod tests {
    use super::*;
    use std::net::Shutdown;
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;

    fn file(descriptor: impl Into<OwnedFd>) -> File {
        File::from(descriptor.into())
    }

    #[test]
    fn only_a_reader_that_has_left_is_a_hangup() {
        let (pipe_reader, pipe) = io::pipe().unwrap();
        let (socket_reader, socket) = UnixStream::pair().unwrap();
        socket_reader.shutdown(Shutdown::Write).unwrap();
        let pipe = file(pipe);
        let socket = file(socket);
        let null = File::create("/dev/null").unwrap();
        for output in [&pipe, &socket, &null] {
            assert!(!wait_hangup(output, Duration::from_millis(1)), "{output:?}");
        }
        drop((pipe_reader, socket_reader));
        for output in [&pipe, &socket] {
            assert!(wait_hangup(output, Duration::from_secs(30)), "{output:?}");
        }
    }
}
