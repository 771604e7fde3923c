//! The system calls of seccomp_unotify(2): installing the filter, reading a waiting call, and answering it.

use super::{Answer, OpenFlags, Pending, SystemCall, filter};
use crate::sys::check;
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// `SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP`, from Linux 6.6. It makes a watched call three times as fast.
const SYNC_WAKE_UP: usize = 1;
const CURRENT_FOLDER: u64 = libc::AT_FDCWD as u64;
const REMOVE_FOLDER: u64 = libc::AT_REMOVEDIR as u64;

/// Readable when a call is waiting.
pub struct Listener(OwnedFd);

impl Listener {
    /// Watches the calling thread, and all that it starts, for good. Other threads are not affected.
    pub(super) fn install() -> io::Result<Listener> {
        if fs::read_link("/proc/self").ok() != Some(std::process::id().to_string().into()) {
            return Err(io::Error::other("/proc does not show our processes"));
        }
        let mut steps = filter::program();
        let program = libc::sock_fprog {
            len: steps.len() as u16,
            filter: steps.as_mut_ptr(),
        };
        // SAFETY: `program` and its steps outlive the call.
        let install = |flags: libc::c_ulong| unsafe {
            check(libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                flags,
                &raw const program,
            ))
        };
        // SAFETY: the call takes plain numbers.
        check(unsafe { libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize) })?;
        // Without `SPEC_ALLOW`, older kernels slow all of a filtered program down.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // From Linux 5.19, a signal need not interrupt a call that we have received.
        let installed = install(flags | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
            .or_else(|_| install(flags));
        let descriptor = installed.map_err(|error| match error.raw_os_error() {
            Some(libc::EBUSY) => io::Error::other("another program already watches this one"),
            _ => io::Error::other(format!("seccomp refused a listener: {error}")),
        })? as libc::c_int;
        // SAFETY: the kernel has just given us this descriptor, and the request takes a plain number.
        unsafe {
            libc::ioctl(
                descriptor,
                libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS,
                SYNC_WAKE_UP,
            );
            Ok(Listener(OwnedFd::from_raw_fd(descriptor)))
        }
    }

    /// The waiting call, once the listener is readable. `None` if its caller has gone, or will ask again.
    pub fn receive(&self) -> Option<Pending> {
        // SAFETY: the kernel wants the structure zeroed, and fills it in.
        let notice = unsafe {
            let mut notice: libc::seccomp_notif = std::mem::zeroed();
            check(libc::ioctl(
                self.0.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_RECV,
                &raw mut notice,
            ))
            .ok()?;
            notice
        };
        let call = match Caller(notice.pid).decode(&notice.data) {
            Ok(call) => call,
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => SystemCall::Unreadable,
            // A bad address or descriptor, which the kernel will refuse too.
            Err(_) => SystemCall::Harmless,
        };
        // What we have read is the caller's only if it still waits: its number may have gone to another process.
        // SAFETY: the request reads one id, which outlives the call.
        check(unsafe {
            libc::ioctl(
                self.0.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_ID_VALID,
                &raw const notice.id,
            )
        })
        .ok()?;
        Some(Pending {
            id: notice.id,
            process: notice.pid,
            call,
        })
    }

    /// Lets the caller go on. An answer to a caller that has gone is dropped.
    pub fn answer(&self, pending: &Pending, answer: Answer) {
        let mut response = libc::seccomp_notif_resp {
            id: pending.id,
            val: 0,
            error: 0,
            flags: 0,
        };
        match answer {
            Answer::Proceed => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Answer::Done => {}
            Answer::Fail(error) => response.error = -error.raw_os_error().unwrap_or(libc::EACCES),
            Answer::Substitute(file, flags) => {
                let addition = libc::seccomp_notif_addfd {
                    id: pending.id,
                    flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
                    srcfd: file.as_raw_fd() as u32,
                    newfd: 0,
                    newfd_flags: (flags.0 & libc::O_CLOEXEC) as u32,
                };
                // SAFETY: `addition` outlives the call. Success answers the caller too.
                match check(unsafe {
                    libc::ioctl(
                        self.0.as_raw_fd(),
                        libc::SECCOMP_IOCTL_NOTIF_ADDFD,
                        &raw const addition,
                    )
                }) {
                    Ok(_) => return,
                    Err(error) => return self.answer(pending, Answer::Fail(error)),
                }
            }
        }
        // SAFETY: `response` outlives the call.
        unsafe {
            libc::ioctl(
                self.0.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_SEND,
                &raw mut response,
            )
        };
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// The thread that made a call.
struct Caller(u32);

impl Caller {
    fn decode(&self, data: &libc::seccomp_data) -> io::Result<SystemCall> {
        if data.arch != filter::ARCHITECTURE {
            return Ok(SystemCall::UnwatchedExit);
        }
        let (number, [first, second, third, fourth, fifth]) =
            newest_form(data.nr.into(), data.args);
        Ok(match number {
            libc::SYS_openat | libc::SYS_openat2 => {
                let mut flags = third.to_ne_bytes();
                if number == libc::SYS_openat2 {
                    self.read(third, &mut flags)?;
                }
                let flags = u64::from_ne_bytes(flags) as libc::c_int;
                if flags & filter::WRITE_FLAGS == 0 {
                    return Ok(SystemCall::Harmless);
                }
                SystemCall::Open {
                    path: self.path(first, second)?,
                    flags: OpenFlags(flags),
                }
            }
            libc::SYS_truncate => SystemCall::Truncate {
                path: self.path(CURRENT_FOLDER, first)?,
                length: second,
            },
            libc::SYS_unlinkat if third & REMOVE_FOLDER != 0 => SystemCall::RemoveFolder {
                path: self.path(first, second)?,
            },
            libc::SYS_unlinkat => SystemCall::Unlink {
                path: self.path(first, second)?,
            },
            libc::SYS_symlinkat => SystemCall::Symlink {
                path: self.path(second, third)?,
            },
            libc::SYS_linkat => SystemCall::Link {
                from: self.path(first, second)?,
                to: self.path(third, fourth)?,
                follows: fifth as libc::c_int & libc::AT_SYMLINK_FOLLOW != 0,
            },
            libc::SYS_renameat2 if fifth as u32 & libc::RENAME_EXCHANGE != 0 => {
                SystemCall::Exchange {
                    one: self.path(first, second)?,
                    other: self.path(third, fourth)?,
                }
            }
            libc::SYS_renameat2 => SystemCall::Rename {
                from: self.path(first, second)?,
                to: self.path(third, fourth)?,
                replaces: fifth as u32 & libc::RENAME_NOREPLACE == 0,
            },
            _ => SystemCall::Unreadable,
        })
    }

    /// The path at `address`, taken from the caller's descriptor `folder` if it is relative.
    fn path(&self, folder: u64, address: u64) -> io::Result<PathBuf> {
        let mut bytes = [0; libc::PATH_MAX as usize];
        // Most paths are short, and a long read costs more.
        let mut count = self.read(address, &mut bytes[..256])?;
        if !bytes[..count].contains(&0) {
            count = self.read(address, &mut bytes)?;
        }
        let length = bytes[..count]
            .iter()
            .position(|byte| *byte == 0)
            .ok_or(io::ErrorKind::InvalidFilename)?;
        let path = Path::new(OsStr::from_bytes(&bytes[..length]));
        if path.is_absolute() {
            return Ok(path.into());
        }
        let link = match folder as libc::c_int {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.0),
            descriptor => format!("/proc/{}/fd/{descriptor}", self.0),
        };
        Ok(fs::read_link(link)?.join(path))
    }

    /// Copies the caller's memory from `address` on, as far as it is mapped.
    fn read(&self, address: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let ours = libc::iovec {
            iov_base: buffer.as_mut_ptr().cast(),
            iov_len: buffer.len(),
        };
        let theirs = libc::iovec {
            iov_base: address as *mut libc::c_void,
            iov_len: buffer.len(),
        };
        // SAFETY: `ours` describes `buffer`. Only the kernel uses the other address, in the caller's memory.
        let count = unsafe {
            libc::process_vm_readv(
                self.0 as libc::pid_t,
                &raw const ours,
                1,
                &raw const theirs,
                1,
                0,
            )
        };
        Ok(check(count)? as usize)
    }
}

/// A call as the most general call that means the same.
fn newest_form(number: libc::c_long, arguments: [u64; 6]) -> (libc::c_long, [u64; 5]) {
    let [first, second, third, fourth, fifth, _] = arguments;
    match number {
        filter::RENAMEAT => (libc::SYS_renameat2, [first, second, third, fourth, 0]),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_open => (libc::SYS_openat, [CURRENT_FOLDER, first, second, 0, 0]),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_creat => {
            let flags = libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC;
            (
                libc::SYS_openat,
                [CURRENT_FOLDER, first, flags as u64, 0, 0],
            )
        }
        #[cfg(target_arch = "x86_64")]
        libc::SYS_unlink => (libc::SYS_unlinkat, [CURRENT_FOLDER, first, 0, 0, 0]),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_rmdir => (
            libc::SYS_unlinkat,
            [CURRENT_FOLDER, first, REMOVE_FOLDER, 0, 0],
        ),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_rename => (
            libc::SYS_renameat2,
            [CURRENT_FOLDER, first, CURRENT_FOLDER, second, 0],
        ),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_link => (
            libc::SYS_linkat,
            [CURRENT_FOLDER, first, CURRENT_FOLDER, second, 0],
        ),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_symlink => (libc::SYS_symlinkat, [first, CURRENT_FOLDER, second, 0, 0]),
        _ => (number, [first, second, third, fourth, fifth]),
    }
}
