//! The platform code of the black-box tests. It is not part of the library or the binary.
#![allow(unsafe_code)]

use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd};
use std::process::Command;

pub use libc::{SIGHUP, SIGINT, SIGKILL, SIGTERM};

/// A negative `target` is a process group.
pub fn signal(target: i32, signal: i32) {
    // SAFETY: the call takes plain numbers.
    assert_eq!(unsafe { libc::kill(target, signal) }, 0);
}

/// A zombie does not count.
pub fn is_alive(pid: i32) -> bool {
    let is_zombie = std::fs::read_to_string(format!("/proc/{pid}/stat"))
        .is_ok_and(|line| line.contains(") Z "));
    // SAFETY: signal 0 only asks.
    !is_zombie && unsafe { libc::kill(pid, 0) } == 0
}

/// Whether a run holds its lock on `file`.
pub fn is_locked(file: &File) -> bool {
    // SAFETY: all zeros is a valid `flock` that covers the whole file, and it outlives the call.
    unsafe {
        let mut lock: libc::flock = std::mem::zeroed();
        lock.l_type = libc::F_WRLCK as libc::c_short;
        assert_eq!(
            libc::fcntl(file.as_raw_fd(), libc::F_OFD_GETLK, &raw mut lock),
            0
        );
        lock.l_type != libc::F_UNLCK as libc::c_short
    }
}

pub fn is_root() -> bool {
    // SAFETY: the call takes nothing.
    unsafe { libc::geteuid() == 0 }
}

/// The screen's side and the program's side of a new terminal.
pub fn terminal() -> (File, File) {
    let (mut screen, mut program) = (0, 0);
    // SAFETY: the optional arguments may be null, and both descriptors are new. Only the copies, which close on exec, stay.
    unsafe {
        assert_eq!(
            libc::openpty(
                &raw mut screen,
                &raw mut program,
                std::ptr::null_mut(),
                std::ptr::null_mut(),
                std::ptr::null_mut()
            ),
            0
        );
        (
            File::from_raw_fd(screen).try_clone().unwrap(),
            File::from_raw_fd(program).try_clone().unwrap(),
        )
    }
}

/// Whether the binary under test can watch writes, and see past a process group.
pub const IS_LINUX: bool = cfg!(all(target_os = "linux", not(portable)));

/// Puts `command` under a seccomp listener that never hears a call, as WSL and some container runtimes do.
#[cfg(target_os = "linux")]
pub fn occupy_listener(command: &mut Command) {
    let allow = libc::sock_filter {
        code: (libc::BPF_RET | libc::BPF_K) as u16,
        jt: 0,
        jf: 0,
        k: libc::SECCOMP_RET_ALLOW,
    };
    // SAFETY: the closure only makes system calls, and `program` outlives them.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, move || {
            let mut filter = [allow];
            let program = libc::sock_fprog {
                len: 1,
                filter: filter.as_mut_ptr(),
            };
            let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize);
            let listener = libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                flags,
                &raw const program,
            );
            // It counts only while it is open. If there is one already, that serves as well.
            libc::fcntl(listener as i32, libc::F_SETFD, 0);
            Ok(())
        });
    }
}

#[cfg(not(target_os = "linux"))]
pub fn occupy_listener(_: &mut Command) {}
