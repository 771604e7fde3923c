//! The seccomp program that picks out write-like calls. Reads never leave the kernel.
//!
//! Making a folder is not watched: git tracks no folder, and a signal can interrupt any call that waits.

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long, sock_filter,
};

pub const WRITE_FLAGS: libc::c_int = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
/// `renameat`, which `libc` does not name on every processor.
pub const RENAMEAT: c_long = native::RENAMEAT;
pub const ARCHITECTURE: u32 = native::ARCHITECTURE;

/// Which uses of a call wait for the listener.
enum When {
    Always,
    /// The argument at this index has one of these bits.
    Has(u32, libc::c_int),
}

const WATCHED: &[(c_long, When)] = &[
    (libc::SYS_openat, When::Has(2, WRITE_FLAGS)),
    // Its flags are in memory, which a filter cannot read.
    (libc::SYS_openat2, When::Always),
    (libc::SYS_truncate, When::Always),
    (libc::SYS_unlinkat, When::Always),
    (RENAMEAT, When::Always),
    (libc::SYS_renameat2, When::Always),
    (libc::SYS_linkat, When::Always),
    (libc::SYS_symlinkat, When::Always),
];

#[cfg(target_arch = "x86_64")]
mod native {
    use super::*;

    pub const ARCHITECTURE: u32 = 0xc000_003e;
    pub const RENAMEAT: c_long = 264;
    pub const EXIT_GROUP_32_BIT: u32 = 252;
    pub(super) const OLDER_CALLS: &[(c_long, When)] = &[
        (libc::SYS_open, When::Has(1, WRITE_FLAGS)),
        (libc::SYS_creat, When::Always),
        (libc::SYS_unlink, When::Always),
        (libc::SYS_rmdir, When::Always),
        (libc::SYS_rename, When::Always),
        (libc::SYS_link, When::Always),
        (libc::SYS_symlink, When::Always),
    ];
}

#[cfg(target_arch = "aarch64")]
mod native {
    use super::*;

    pub const ARCHITECTURE: u32 = 0xc000_00b7;
    pub const RENAMEAT: c_long = 38;
    pub const EXIT_GROUP_32_BIT: u32 = 248;
    pub(super) const OLDER_CALLS: &[(c_long, When)] = &[];
}

// Offsets in the kernel's `seccomp_data`. Both processors are little-endian, so an argument's low half comes first.
const NUMBER_OFFSET: u32 = 0;
const ARCHITECTURE_OFFSET: u32 = 4;
const ARGUMENTS_OFFSET: u32 = 16;

pub fn program() -> Vec<sock_filter> {
    let allow = verdict(libc::SECCOMP_RET_ALLOW);
    let notify = verdict(libc::SECCOMP_RET_USER_NOTIF);
    let mut steps = vec![
        load(ARCHITECTURE_OFFSET),
        branch(BPF_JEQ, ARCHITECTURE, 4, 0),
        // A 32-bit program numbers its calls differently. We only hear of its exit, so as to say that it ran.
        load(NUMBER_OFFSET),
        branch(BPF_JEQ, native::EXIT_GROUP_32_BIT, 0, 1),
        notify,
        allow,
        load(NUMBER_OFFSET),
        // Writes through io_uring would pass unseen. Programs fall back to ordinary calls, as they do in Docker.
        branch(BPF_JEQ, libc::SYS_io_uring_setup as u32, 0, 1),
        verdict(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
    ];
    for (number, when) in WATCHED.iter().chain(native::OLDER_CALLS) {
        let body = match *when {
            When::Always => vec![notify],
            When::Has(index, bits) => vec![
                load(ARGUMENTS_OFFSET + 8 * index),
                branch(BPF_JSET, bits as u32, 0, 1),
                notify,
                allow,
            ],
        };
        steps.push(branch(BPF_JEQ, *number as u32, 0, body.len() as u8));
        steps.extend(body);
    }
    steps.push(allow);
    steps
}

fn load(offset: u32) -> sock_filter {
    sock_filter {
        code: (BPF_LD | BPF_W | BPF_ABS) as u16,
        jt: 0,
        jf: 0,
        k: offset,
    }
}

/// Skips one number of steps if the comparison holds, and another if not.
fn branch(comparison: u32, value: u32, skip_if_true: u8, skip_if_false: u8) -> sock_filter {
    sock_filter {
        code: (BPF_JMP | comparison | BPF_K) as u16,
        jt: skip_if_true,
        jf: skip_if_false,
        k: value,
    }
}

fn verdict(action: u32) -> sock_filter {
    sock_filter {
        code: (BPF_RET | BPF_K) as u16,
        jt: 0,
        jf: 0,
        k: action,
    }
}
