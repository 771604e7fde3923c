//! The platform code of the black-box tests. It is not part of the library or the binary.
#![allow(unsafe_code)]

use std::fs::File;
use std::os::fd::FromRawFd;
use std::process::Command;

pub use libc::{SIGHUP, SIGINT, SIGKILL, SIGTERM};

pub const IS_LINUX: bool = cfg!(target_os = "linux");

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

#[cfg(target_os = "linux")]
pub fn has_landlock() -> bool {
    // SAFETY: the version query takes no attributes.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, 1u32) >= 3 }
}

/// Makes Landlock's first system call fail for `command`, as on a kernel without it.
#[cfg(target_os = "linux")]
pub fn deny_landlock(command: &mut Command) {
    let step = |code: u32, jf, k| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    let mut filter = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(
            libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K,
            1,
            libc::SYS_landlock_create_ruleset as u32,
        ),
        step(
            libc::BPF_RET | libc::BPF_K,
            0,
            libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32,
        ),
        step(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ALLOW),
    ];
    // SAFETY: the closure only makes system calls, and `program` outlives them.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, move || {
            let program = libc::sock_fprog {
                len: 4,
                filter: filter.as_mut_ptr(),
            };
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize);
            match libc::prctl(
                libc::PR_SET_SECCOMP,
                libc::SECCOMP_MODE_FILTER as usize,
                &raw const program,
            ) {
                0 => Ok(()),
                _ => Err(std::io::Error::last_os_error()),
            }
        });
    }
}

#[cfg(not(target_os = "linux"))]
pub fn has_landlock() -> bool {
    false
}

#[cfg(not(target_os = "linux"))]
pub fn deny_landlock(_: &mut Command) {}
