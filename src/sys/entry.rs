//! Process start-up, for the binary only.
//!
//! An idle hook is mostly start-up, so this replaces Rust's runtime set-up with the parts we need.
#![allow(unsafe_code)]

mod arena;
#[cfg(all(target_env = "musl", panic = "abort"))]
mod no_unwinder;

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;

#[unsafe(no_mangle)]
extern "C" fn main(count: c_int, arguments: *const *const c_char) -> c_int {
    // SAFETY: these calls take plain numbers and a constant string.
    unsafe {
        // A closed pipe or a file-size limit must be an error that we can report.
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        // Inherited as ignored, this would discard our children's exit codes.
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        for stream in 0..3 {
            // Keep our own files off a closed stream's number. Read-only, so that printing still fails.
            if libc::fcntl(stream, libc::F_GETFD) == -1 {
                libc::open(c"/".as_ptr(), libc::O_RDONLY);
            }
        }
    }
    let arguments = (1..count as usize).map(|index| {
        // SAFETY: the C runtime passes `count` strings that live as long as the process.
        OsStr::from_bytes(unsafe { CStr::from_ptr(*arguments.add(index)) }.to_bytes()).to_owned()
    });
    routines::main(&arguments.collect::<Vec<_>>()).into()
}
